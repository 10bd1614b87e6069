"""`locks` between runs."""

import signal

import pytest

from harness.waiting import wait_until

# ROLE tells the runs apart. Whoever finds the folder taken fails.
REGISTRY = """\
[packages]
db = { path = "db", test = "sh ../use.sh", locks = ["db", "port"] }
free = { path = "free", test = 'touch "$OUTSIDE/free-$ROLE"; test -z "$BREAK"' }
"""
USE = """\
mkdir "$OUTSIDE/taken" || exit 1
touch "$OUTSIDE/in-$ROLE"
[ "$ROLE" != first ] || await go
rmdir "$OUTSIDE/taken"
"""


def start(sandbox, role, *options, variables=()):
    return sandbox.start(
        "env", f"ROLE={role}", *variables, "testwake", "--all", "--no-cache", "-j1", *options
    )


def reaches(sandbox, mark):
    wait_until((sandbox.outside / mark).exists)


def write(sandbox, registry, **scripts):
    sandbox.write("registry.toml", registry)
    for name, script in scripts.items():
        sandbox.write(f"{name}.sh", script)
    assert sandbox.shell("edit db/code.txt free/code.txt && commit").code == 0


@pytest.fixture
def holder(sandbox):
    write(sandbox, REGISTRY, use=USE)
    job = start(sandbox, "first")
    reaches(sandbox, "in-first")
    yield job
    (sandbox.outside / "go").touch()
    job.process.wait()


@pytest.mark.parametrize("copy", ["worktree add --quiet", "clone --quiet ."])
def test_a_run_waits_and_does_other_work_meanwhile(sandbox, holder, copy):
    other = sandbox.outside / "other"
    sandbox.git(*copy.split(), str(other))
    variables = [f"TMPDIR={sandbox.outside}", f"TESTWAKE_CACHE_DIR={sandbox.outside}/cache"]
    second = start(sandbox, "second", "-C", str(other), "--timeout", "2s", variables=variables)
    reaches(sandbox, "free-second")
    # The wait does not count towards the timeout.
    assert sandbox.run("sleep", "2.2").code == 0
    (sandbox.outside / "go").touch()
    outcome = second.finish()
    assert (holder.finish().code, outcome.code) == (0, 0), outcome
    assert "waiting for the lock 'db'" in outcome.stderr
    assert f"process {holder.process.pid}" in outcome.stderr


def test_ctrl_c_ends_the_wait(sandbox, holder):
    second = start(sandbox, "second", "--json")
    reaches(sandbox, "free-second")
    second.process.send_signal(signal.SIGINT)
    outcome = second.finish()
    assert outcome.code == 128 + signal.SIGINT
    assert outcome.json["projects"][0]["status"] == "cancelled"
    assert holder.process.poll() is None


def test_bail_ends_the_wait(sandbox, holder):
    outcome = start(sandbox, "second", "--bail", "--json", variables=["BREAK=1"]).finish()
    assert [each["status"] for each in outcome.json["projects"]] == ["cancelled", "failed"]
    assert holder.process.poll() is None


def test_a_kill_releases_the_lock(sandbox, holder):
    second = start(sandbox, "second")
    reaches(sandbox, "free-second")
    (sandbox.outside / "taken").rmdir()
    holder.process.kill()
    assert second.finish().code == 0


def test_a_daemon_does_not_keep_the_lock(sandbox):
    write(sandbox, REGISTRY, use="setsid sh -c 'touch \"$OUTSIDE/up\"; await go' &\nawait up\n")
    assert start(sandbox, "first").finish().code == 0
    outcome = start(sandbox, "second").finish()
    (sandbox.outside / "go").touch()
    assert (outcome.code, "waiting" in outcome.stderr) == (0, False)


def test_a_checkouts_own_lock_does_not_hold_up_another(sandbox):
    write(sandbox, REGISTRY.replace('"db", "port"', '"./db"'), use=USE.replace("taken", "$ROLE"))
    sandbox.git("worktree", "add", "--quiet", str(sandbox.outside / "other"))
    first = start(sandbox, "first")
    reaches(sandbox, "in-first")
    assert start(sandbox, "second", "-C", str(sandbox.outside / "other")).finish().code == 0
    third = start(sandbox, "third")
    reaches(sandbox, "free-third")
    assert not (sandbox.outside / "in-third").exists()
    (sandbox.outside / "go").touch()
    assert (first.finish().code, third.finish().code) == (0, 0)


def test_runs_inside_a_test_take_turns_on_its_lock(sandbox):
    nested = """\
if [ "$ROLE" = inner ]; then mkdir "$OUTSIDE/taken" && sleep 0.3 && rmdir "$OUTSIDE/taken"; exit; fi
inner() { env -i PATH="$PATH" OUTSIDE="$OUTSIDE" ROLE=inner testwake --project db --no-cache; }
inner & inner && wait $!
"""
    write(sandbox, REGISTRY, use=nested)
    outcome = start(sandbox, "outer").finish()
    assert outcome.code == 0, outcome


def test_tests_that_start_runs_for_each_others_locks_do_not_deadlock(sandbox):
    registry = """\
[packages]
db = { path = "db", test = "sh ../cross.sh db free", locks = ["one"] }
free = { path = "free", test = "sh ../cross.sh free db", locks = ["two"] }
"""
    cross = """\
[ "$ROLE" != inner ] || exit 0
touch "$OUTSIDE/$1"; await "$2"; ROLE=inner testwake --project "$2" --no-cache 2>>"$OUTSIDE/said"
"""
    write(sandbox, registry, cross=cross)
    outcome = sandbox.run("testwake", "--all", "--no-cache", "-j2")
    assert outcome.code == 0, outcome
    assert "going on without the lock" in (sandbox.outside / "said").read_text()
