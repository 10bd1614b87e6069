"""A fixed sample of the tests, on the build that does without seccomp, /proc and inotify."""

import subprocess

import pytest

import test_processes
import test_watch
from harness import TOP
from harness.scenario import play, use
from test_watch import IDLE, Watch

# None of these counts on a trace.
SHARED_SCENARIOS = """
    base/merge-base batches/declared cache/damage cache/edit-that-keeps-size-and-time cache/failures
    cache/no-cache cache/replay cache/secrets cache/shared-between-clones cache/variables ci/targets
    git/every-kind-of-change git/ignore-rules git/odd-names git/remembered-folders git/submodules
    git/worktrees hook/judges-what-is-pushed output/plain-in-a-pipe
    outputs/declared-outputs-with-a-persons-file reports/junit running/background-process
    running/bail running/failed-build running/in-parallel running/inherited-descriptors
    running/locks running/retries running/started-again-by-make running/surroundings
    running/timeout-of-a-build selection/dependents selection/symlinks shards/split
    shards/time-with-an-exponent shared-cache/logs shared-cache/signing sources/javascript-imports
    sources/paths-in-each-language sources/remembered-workspace tasks/make
"""
SCENARIOS = [TOP / f"tests/scenarios/{name}.txt" for name in SHARED_SCENARIOS.split()]
SCENARIOS += sorted((TOP / "tests/portable").glob("*.txt"))

test_each_save = test_watch.test_each_save_runs_what_it_affects_without_a_scan
test_a_stale_run = test_watch.test_a_save_cancels_only_a_run_that_it_makes_stale
test_what_tests_write = test_watch.test_what_tests_write_does_not_keep_it_running
test_a_generator = test_watch.test_what_a_generator_rewrites_is_tested
test_what_git_lists = test_watch.test_it_follows_what_says_which_files_git_lists
test_editors_files = test_watch.test_editors_own_files_start_no_run
test_enter = test_watch.test_enter_runs_again_for_what_no_event_tells_of
test_a_removed_checkout = test_watch.test_it_ends_when_the_checkout_is_removed
test_signals = test_processes.test_a_signal_ends_the_whole_tree_and_stores_nothing


@pytest.mark.parametrize("file", SCENARIOS, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_sampled_scenario(sandbox, usual_binary, file):
    sandbox.env["LINUX_TESTWAKE"] = str(usual_binary)
    play(sandbox, file)


def test_polling_sees_a_save_that_keeps_size_and_time(sandbox):
    use(sandbox, "app")
    sandbox.write("app/code.txt", "fix")
    watch = Watch(sandbox)
    watch.until(IDLE)
    save = (
        "cp -p app/code.txt $OUTSIDE; printf bug > app/code.txt; touch -r $OUTSIDE/code.txt app/*"
    )
    assert "Failing: app" in watch.after(save)[0]
    watch.stop()


def test_the_binary_holds_none_of_linuxs_own_ways(binary):
    symbols = subprocess.check_output(["nm", binary], text=True)
    assert "posix_spawn" in symbols
    assert [word for word in ("inotify", "seccomp") if word in symbols] == []
    assert [place for place in (b"/proc/self", b"/proc/{") if place in binary.read_bytes()] == []
