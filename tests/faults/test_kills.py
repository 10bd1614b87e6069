"""Runs that are killed at any moment, and what they leave behind."""

import fcntl
import os
import re
import shutil
import signal
import time
from collections import Counter

from harness.faults import DAY, OUTAGE, UnitWorkspace, shift_times

# More than a run makes that starts with nothing.
MOST_CALLS = 120


def kill_a_run(workspace, seconds, *arguments, **options):
    """How it was killed, and its outcome. A run that ends first is followed by an earlier kill."""
    how = workspace.random.choice(["write"] * 5 + ["SIGKILL"] * 4 + ["SIGTERM"])
    moment = workspace.random.random()
    while True:
        if how == "write":
            fault = f"kill {int(moment * MOST_CALLS)}"
            outcome = workspace.run(*arguments, fault=fault, **options)
        else:
            job = workspace.start(*arguments, **options)
            time.sleep(moment * seconds)
            job.process.send_signal(getattr(signal, how))
            outcome = job.finish()
        if outcome.code in (128 + signal.SIGKILL, 128 + signal.SIGTERM):
            return how, outcome
        assert outcome.code in (0, 1), outcome
        moment *= workspace.random.random()
        workspace.edit()


def seconds_for_a_run(workspace):
    workspace.edit()
    started = time.monotonic()
    workspace.expect_right("--all", "--update-cache")
    return time.monotonic() - started


def kill_while_a_failure_is_recorded(shop, seconds):
    shop.expect_right("--all")
    how, killed = kill_a_run(shop, seconds, "--all", "--update-cache", variables=[OUTAGE])
    shown = set(re.findall(r"--- failed (\w+)", killed.stdout))
    assert shown <= shop.failing(shop.run("--all", "--json", variables=[OUTAGE]).json), killed
    shop.expect_right("--all", "--retry-failed")
    # The outage has left failures in the cache, on contents that will come back.
    for result in shop.cache.rglob("*.result"):
        result.unlink()
    return how


def test_kills(shop, rounds):
    seconds = seconds_for_a_run(shop)
    kills = Counter()
    for number in range(rounds):
        shop.edit()
        # A cache that knows nothing cannot select blog for what it reads.
        options = ["--all"] if number % 10 == 1 else []
        if options:
            shutil.rmtree(shop.cache)
            shutil.rmtree(shop.state)
        if number % 10 == 2:
            shop.sandbox.git("commit", "--all", "--allow-empty", "-m", "more")
        if number % 10 == 3:
            kills[kill_while_a_failure_is_recorded(shop, seconds)] += 1
        else:
            kills[kill_a_run(shop, seconds, *options)[0]] += 1
        if number % 2 == 0:
            shop.edit()
        shop.expect_recovery(*options)
        if number % 10 == 4:
            elsewhere = shop.sandbox.top / f"cache{number}"
            shop.expect_recovery("--all", variables=[f"TESTWAKE_CACHE_DIR={elsewhere}"])
    seconds_for_a_run(shop)
    shop.expect_sound_history()
    print(dict(kills))


def test_kills_by_unit(sandbox, saboteur, rounds):
    app = UnitWorkspace(sandbox, saboteur)
    app.share()
    seconds = seconds_for_a_run(app)
    for _ in range(max(1, rounds // 100)):
        app.put("app/one.txt", app.random.choice(["good", "bug!"]))
        kill_a_run(app, seconds)
        app.put("app/two.txt", app.random.choice(["good", "bug!"]))
        app.expect_recovery()
    app.expect_no_process()


def test_what_killed_runs_leave_is_removed(sandbox, saboteur):
    sandbox.write("app/conftest.py", "import os\nos.system(os.environ.get('TESTWAKE_END', ''))\n")
    app = UnitWorkspace(sandbox, saboteur)
    app.share()
    pid = sandbox.outside / "pid"
    ending = f"TESTWAKE_END=await pid; kill -KILL $(cat {pid}); await never"
    job = app.start("--all", variables=[ending])
    pid.with_suffix(".new").write_text(str(job.process.pid))
    pid.with_suffix(".new").rename(pid)
    assert job.finish().code == 128 + signal.SIGKILL
    assert list(app.temporary.glob("testwake-scratch-*"))

    shelves = [app.shared / f"shared-v1/{number:02x}" for number in range(256)]
    drafts = [app.state / "snapshot", app.cache / f"store-v1/00/{'0' * 64}.result"]
    drafts += [shelf / ("0" * 64) for shelf in shelves]
    for draft in drafts:
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.with_name(f"{draft.name}.1-2-3.tmp").write_text("half")
    kept = [app.temporary / "testwake-backup", app.temporary / "testwake-scratch-in-use"]
    for folder in kept:
        folder.mkdir()
    in_use = os.open(kept[1], os.O_RDONLY)
    fcntl.flock(in_use, fcntl.LOCK_EX)
    shift_times(-2 * DAY, app.cache, app.state, app.shared)
    for folder in app.temporary.iterdir():
        os.utime(folder, (0, 0))
    app.put("app/one.txt", "good")
    app.expect_recovery()
    os.close(in_use)
    assert sorted(app.temporary.iterdir()) == kept
    assert [*app.cache.rglob("*.tmp"), *app.state.rglob("*.tmp")] == []
    assert len(list(app.shared.rglob("*.tmp"))) == len(shelves) - 1
