"""Many runs at once on a cache that is too small for them."""

from harness.faults import UnitWorkspace, Workspace, size_of

RUNS = 32
MAX_SIZE = 40_000


def worktrees_of(workspace, count):
    trees = [workspace.sandbox.top / f"tree{number}" for number in range(count)]
    for tree in trees:
        workspace.sandbox.git("worktree", "add", "--detach", tree)
    return trees


def run_at_once(workspace, trees, runs, wave):
    jobs = []
    for tree in trees:
        workspace.sandbox.cwd = tree
        workspace.edit()
    for number in range(runs):
        workspace.sandbox.cwd = trees[number % len(trees)]
        # Pairs of runs want the same keys.
        variant = f"VARIANT={wave} {number // (2 * len(trees))}"
        jobs.append((workspace.start("--json", variables=[variant]), workspace.truly_failing()))
    for job, truth in jobs:
        outcome = workspace.judge(job.finish(), truth)
        assert "warning" not in outcome.stderr, outcome


def test_runs_from_several_worktrees_during_eviction(sandbox, rounds):
    shop = Workspace(sandbox, settings=f'cache.max_size = "{MAX_SIZE}B"')
    shop.share()
    sandbox.env["NOISE"] = "4000"
    shop.expect_right("--all")
    first_results = list(shop.cache.rglob("*.result"))
    trees = worktrees_of(shop, 4)
    for wave in range(max(1, rounds // 100)):
        run_at_once(shop, trees, RUNS, wave)
        shop.expect_recovery()
        assert size_of(shop.cache) < 2 * MAX_SIZE
    assert not any(result.exists() for result in first_results)
    shop.expect_sound_history()


def test_runs_by_unit(sandbox, rounds):
    app = UnitWorkspace(sandbox)
    trees = worktrees_of(app, 2)
    for _ in range(max(1, rounds // 500)):
        run_at_once(app, trees, min(max(2, rounds // 100), 8), 0)
        app.expect_recovery(variables=["VARIANT=0 0"])


def test_eviction_keeps_what_selects_a_project(sandbox):
    shop = Workspace(sandbox, settings='cache.max_size = "1B"')
    shop.expect_right("--all")
    assert not list(shop.cache.rglob("*.result"))
    shop.put("core/data.txt", "bug!")
    shop.expect_right()
