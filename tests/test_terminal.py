"""What a person at a terminal sees."""

import fcntl
import os
import re
import struct
import termios
from contextlib import suppress

import pytest

from harness.scenario import use
from harness.waiting import wait_until

COLUMNS = 60
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# A line that is drawn over, not ended. The terminal itself turns "\n" into "\r\n".
REDRAW = re.compile(r"\r(?!\n)")


class Terminal:
    def __init__(self, sandbox):
        self._sandbox = sandbox
        self._shown = b""
        self._screen, self._device = os.openpty()
        os.set_blocking(self._screen, False)
        fcntl.ioctl(self._device, termios.TIOCSWINSZ, struct.pack("4H", 24, COLUMNS, 0, 0))

    def start(self, *options):
        self._job = self._sandbox.start(
            "testwake", *options, stdout=self._device, stderr=self._device
        )

    def shown(self):
        with suppress(BlockingIOError):
            while chunk := os.read(self._screen, 65536):
                self._shown += chunk
        return self._shown.decode(errors="replace")

    def status_line(self):
        """What stands on the line that has not ended yet."""
        return ESCAPE.sub("", self.shown()).rpartition("\n")[2].rpartition("\r")[2]

    def finish(self):
        wait_until(lambda: self.shown() and self._job.process.poll() is not None)
        assert self._job.finish().code == 0, self.shown()
        return self.shown()

    def close(self):
        os.close(self._screen)
        os.close(self._device)


@pytest.fixture
def terminal(sandbox):
    sandbox.env["TERM"] = "xterm-256color"
    made = Terminal(sandbox)
    yield made
    made.close()


def test_the_status_line_names_what_is_running_and_then_goes(sandbox, terminal):
    sandbox.write("app/test.sh", "await release")
    use(sandbox, "app")
    terminal.start()
    wait_until(lambda: "app" in terminal.status_line())
    (sandbox.outside / "release").touch()
    assert REDRAW.search(terminal.finish())
    assert terminal.status_line() == ""


def test_the_status_line_gives_the_time_left_once_a_run_is_on_record(sandbox, terminal):
    sandbox.write("app/test.sh", 'if [ -e "$OUTSIDE/again" ]; then await release; else sleep 3; fi')
    use(sandbox, "app")
    assert sandbox.shell('testwake && touch "$OUTSIDE/again" && edit app/test.sh').code == 0
    terminal.start()
    wait_until(lambda: "left" in terminal.shown())
    (sandbox.outside / "release").touch()
    assert "passed" in terminal.finish()


def test_the_status_line_fits_the_terminal(sandbox, terminal):
    name = "long" * COLUMNS
    sandbox.write("registry.toml", f'packages.{name} = {{ path = ".", test = "await release" }}')
    terminal.start()
    wait_until(lambda: "long" in terminal.status_line())
    assert len(terminal.status_line()) <= COLUMNS
    (sandbox.outside / "release").touch()
    terminal.finish()


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False), ("0", False)])
def test_any_value_of_no_color_turns_colour_off(sandbox, terminal, no_color, coloured):
    use(sandbox, "shop")
    sandbox.env["NO_COLOR"] = no_color
    terminal.start("--base", "unknown")
    assert bool(COLOUR.search(terminal.finish())) == coloured


def test_a_dumb_terminal_gets_plain_lines(sandbox, terminal):
    use(sandbox, "shop")
    sandbox.env["TERM"] = "dumb"
    terminal.start()
    shown = terminal.finish()
    assert not ESCAPE.search(shown)
    assert not REDRAW.search(shown)


def test_passes_are_folded_and_what_did_not_run_is_counted(sandbox, terminal):
    sandbox.write(
        "registry.toml",
        'packages.old = { path = "old", test = "echo old log" }\n'
        'packages.new = { path = "new", test = "echo new log" }\n'
        'packages.idle = { path = "idle", test = false }\n',
    )
    assert sandbox.shell("edit {old,new,idle}/code.txt && testwake --project old").code == 0
    terminal.start("--all")
    shown = ESCAPE.sub("", terminal.finish())
    assert re.findall(r"--- (\S+ \S+)", shown) == ["passed new"]
    assert " log" not in shown
    assert "by replaying 1 project" in shown
    assert "2 passed (1 cached), 0 failed, 0 unaffected, 1 no-tests" in shown
    assert "old log" in sandbox.shell("testwake --all").stdout
