"""A SIGKILL of testwake ends what it had started, except daemons."""

import os
import signal

import pytest

from harness.scenario import use
from harness.waiting import has_ended, wait_until

# A stubborn child, one in a group of its own, one that lost its parent, and a daemon.
FAMILY = """\
stay='trap "" INT TERM HUP; cd "$OUTSIDE"; echo $$ >"$0.new"; mv "$0.new" "$0"; await end'
sh -c "$stay" child &
timeout 60 sh -c "$stay" grouped &
(sh -c "$stay" orphan &)
setsid sh -c "$stay" daemon >/dev/null 2>&1 &
exec sh -c "$stay" command
"""
WAYS = {
    "traced": ("true", []),
    "no-cache": ("true", ["--no-cache"]),
    "untraced": ("configure_project app 'trace = false'", []),
    "build": ("configure_project app 'build = \"sh test.sh\"'", []),
    "nested": (
        "mv app/test.sh app/family.sh && put app/test.sh 'testwake --project inner' && "
        "put inner/code.txt fine && printf '%s\\n' '[packages.inner]' 'path = \"inner\"' "
        "'test = \"sh ../app/family.sh\"' >>registry.toml",
        [],
    ),
}


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
@pytest.mark.parametrize("way", WAYS)
def test_a_kill_ends_the_commands(sandbox, way, kill):
    change, options = WAYS[way]
    sandbox.write("app/test.sh", FAMILY)
    use(sandbox, "app")
    assert sandbox.shell(change).code == 0
    job = sandbox.start("testwake", "--project", "app", *options)
    marks = [sandbox.outside / name for name in ("command", "child", "grouped", "orphan", "daemon")]
    try:
        wait_until(lambda: all(mark.exists() for mark in marks))
        *members, daemon = (int(mark.read_text()) for mark in marks)
        assert os.getpgid(job.process.pid) == job.process.pid
        kill(job.process.pid, signal.SIGKILL)
        wait_until(lambda: all(has_ended(member) for member in members))
        assert not has_ended(daemon)
    finally:
        (sandbox.outside / "end").touch()
