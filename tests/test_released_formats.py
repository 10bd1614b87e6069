"""What version 0.1.0 stored still opens.

That version wrote fixtures/released/, in a repository like the one that `released` makes, with
`plan --all --shards 2 --out plan.json`, each shard with `--json`, and then `--all`.
"""

import shutil
from pathlib import Path

import pytest

from harness import TOP
from harness.faults import DAY, shift_times, size_of
from harness.machines import expect
from harness.records import Entry
from harness.scenario import use

FIXTURE = TOP / "tests/fixtures/released"
PLAN = FIXTURE / "plan.json"
# The plan and the reports name the commit, which takes in its time.
COMMIT_TIME = "2020-01-01T00:00:00Z"


@pytest.fixture
def cache(sandbox):
    return Path(sandbox.env["TESTWAKE_CACHE_DIR"])


@pytest.fixture
def released(sandbox, cache):
    for file in (FIXTURE / "workspace").rglob("*.*"):
        sandbox.write(file.relative_to(FIXTURE / "workspace"), file.read_text())
    # The history knows a repository by this name. Nothing is fetched from it.
    sandbox.git("remote", "add", "origin", "https://example.invalid/shop.git")
    sandbox.git("add", "--all")
    sandbox.git("commit", "-m", "Step", GIT_AUTHOR_DATE=COMMIT_TIME, GIT_COMMITTER_DATE=COMMIT_TIME)
    sandbox.git("switch", "-c", "topic")
    shutil.copytree(FIXTURE / "store-v1", cache / "store-v1", copy_function=shutil.copyfile)
    return sandbox


def ask(sandbox, *arguments):
    return expect(sandbox.run("testwake", *arguments, "--json"), "").json


def test_its_results_are_counted(released, cache):
    found = ask(released, "--cache-stats")
    assert [found[key] for key in ("entries", "hits", "misses")] == [3, 3, 3]
    assert found["bytes"] == size_of(cache)


def test_a_run_beside_its_records_gives_no_warning(released):
    expect(released.run("testwake", "why", "blog"), "")
    expect(released.run("testwake", "--all"), "build lib app blog")
    expect(released.run("testwake", "--all"), "")


def test_its_reads_still_select(released):
    released.write("lib/code.txt", "bug")
    expect(released.run("testwake"), "build lib app blog", code=1)


def test_its_results_are_cleared(released, cache):
    ask(released, "--cache-clear", "app")
    assert ask(released, "--cache-stats")["entries"] == 2
    ask(released, "--cache-clear")
    assert size_of(cache) == 0


def test_its_records_are_evicted(released, cache):
    shift_times(-DAY, cache)
    old = [each for each in cache.glob("store-v1/??/*") if each.suffix != ".selecting"]
    registry = 'cache.max_size = "100B"\npackages.new = { path = "app", test = "check" }'
    released.write("registry.toml", registry)
    expect(released.run("testwake"), "app")
    assert [each for each in old if each.exists()] == []


def test_its_history_goes_on(released):
    def runs():
        return {each["name"]: each["runs"] for each in ask(released, "history")["projects"]}

    assert runs() == {"app": 1, "blog": 1, "lib": 1}
    expect(released.run("testwake", "--project", "app"), "build app")
    assert runs() == {"app": 2, "blog": 1, "lib": 1}


def test_its_plan_is_run_and_its_reports_are_merged(released):
    reports = [FIXTURE / "shard-1.json", FIXTURE / "shard-2.json"]
    ours = released.outside / "shard-2.json"
    shard = expect(released.run("testwake", "--plan", PLAN, "--shard", "2", "--json"), "build lib")
    ours.write_text(shard.stdout)
    for given in (reports, [reports[0], ours]):
        merged = ask(released, "merge", *given, "--plan", PLAN)
        assert [each["status"] for each in merged["projects"]] == ["passed"] * 3
        assert {(each["name"], each["status"]) for each in merged["builds"]} == {("lib", "passed")}
    ask(
        released,
        "plan",
        "--all",
        "--shards",
        "2",
        "--out",
        released.outside / "plan",
        "--timings",
        *reports,
    )


def test_a_result_in_its_format_is_not_replayed_even_under_todays_key(sandbox, cache):
    """It does not say which files the run left."""
    use(sandbox, "built")
    sandbox.shell("tests 'note app' 'mkdir -p coverage' 'date >coverage/lcov' && branch_off")
    expect(sandbox.run("testwake", "--all"), "build app")
    for entry in Entry.holding(cache, "app/coverage/lcov"):
        entry.save_header(entry.fields.replace(b"testwake result 5", b"testwake result 4"))
    assert sandbox.run("testwake", "--all").ran == ["app"]
