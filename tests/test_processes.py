"""Signals, simultaneous runs and large output: what a scenario file cannot express."""

import signal
import subprocess
import sys

import pytest

from harness.scenario import use
from harness.waiting import has_ended, wait_until

# The grandchild ignores polite requests, and the test itself answers them with success.
STUBBORN_TEST = """\
trap 'exit 0' INT TERM HUP
sh -c 'trap "" INT TERM HUP; echo $$ >"$OUTSIDE/grandchild"; await never' &
wait
"""


def start_stubborn_test(sandbox, *options):
    sandbox.write("app/test.sh", STUBBORN_TEST)
    use(sandbox, "app")
    job = sandbox.start("testwake", "--json", *options)
    record = sandbox.outside / "grandchild"
    wait_until(lambda: record.exists() and record.read_text().endswith("\n"))
    return job, int(record.read_text())


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_ends_the_whole_tree_and_stores_nothing(sandbox, name):
    job, grandchild = start_stubborn_test(sandbox)
    job.process.send_signal(signal.Signals[name])
    outcome = job.finish()
    assert outcome.code == 128 + signal.Signals[name], outcome
    assert outcome.json["projects"][0]["status"] == "cancelled"
    wait_until(lambda: has_ended(grandchild))
    assert sandbox.run("testwake", "plan", "--json").json["projects"][0]["status"] == "run"


def test_a_timeout_ends_the_whole_tree(sandbox):
    job, grandchild = start_stubborn_test(sandbox, "--timeout", "2s")
    assert job.finish().json["projects"][0]["status"] == "timeout"
    wait_until(lambda: has_ended(grandchild))


def test_an_edit_before_a_queued_test_starts_is_not_stored_under_the_old_key(sandbox):
    use(sandbox, "app")
    sandbox.shell("""configure_project app 'build = "touch $OUTSIDE/building; await saved"'""")
    sandbox.write("app/code.txt", "bug")
    job = sandbox.start("testwake")
    wait_until((sandbox.outside / "building").exists)
    sandbox.write("app/code.txt", "mended")
    (sandbox.outside / "saved").touch()
    assert job.finish().ran == ["app"]
    sandbox.write("app/code.txt", "bug")
    assert sandbox.run("testwake").code == 1


def test_simultaneous_runs_and_clears_agree_on_the_verdict(sandbox):
    use(sandbox, "shop")
    sandbox.write("blog/code.txt", "bug")
    runs, clears = [], []
    for _ in range(5):
        runs.append(sandbox.start("testwake", "--all", "--json"))
        clears.append(sandbox.start("testwake", "--cache-clear", "cart"))
    for job in runs + clears:
        job.process.wait()
    assert [job.finish().code for job in clears] == [0] * 5
    for outcome in (job.finish() for job in runs):
        failed = [each["name"] for each in outcome.json["projects"] if each["status"] != "passed"]
        assert (outcome.code, failed) == (1, ["blog"]), outcome


def test_a_reader_that_goes_away_does_not_turn_a_failure_into_success(sandbox):
    sandbox.write("app/test.sh", "await reader-gone; seq 100000; false")
    use(sandbox, "app")
    job = sandbox.start("testwake", stdout=subprocess.PIPE)
    job.process.stdout.close()
    (sandbox.outside / "reader-gone").touch()
    assert job.finish().code in (1, 128 + signal.SIGPIPE)


PEAK_MEMORY = """\
import resource, subprocess
subprocess.run("testwake", stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def test_a_log_without_line_breaks_is_never_held_whole(sandbox):
    log_bytes = 200_000_000
    sandbox.write("app/test.sh", f"check; head -c {log_bytes} /dev/zero | tr '\\0' .")
    use(sandbox, "app")
    # AddressSanitizer would otherwise keep what was freed.
    sandbox.env["ASAN_OPTIONS"] += ":quarantine_size_mb=1"
    run, replay = (sandbox.run(sys.executable, "-c", PEAK_MEMORY) for _ in range(2))
    assert (run.ran, replay.ran) == (["app"], [])
    # The binary's own size counts too, and is large under the sanitizers.
    sandbox.write("app/test.sh", "check")
    without_a_log = int(sandbox.run(sys.executable, "-c", PEAK_MEMORY).stdout)
    assert int(run.stdout) - without_a_log < log_bytes * 0.25
    assert int(replay.stdout) - without_a_log < log_bytes * 0.25
