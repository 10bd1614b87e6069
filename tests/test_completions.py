"""The Tab key in real shells, each on a pseudo-terminal."""

import json
import os
import pty
import select
from contextlib import contextmanager

import pytest

from harness.needs import need
from harness.waiting import wait_until

# Each shell, and how it loads the script. zsh does so from $fpath, as it would once installed.
SHELLS = {
    "bash": ("bash --norc --noprofile -i", "source <(testwake completions bash)"),
    "zsh": (
        "zsh -f -i",
        "testwake completions zsh > ~/_testwake; fpath+=(~); bindkey -e;"
        " autoload compinit; compinit -u -D",
    ),
    "fish": ("fish --no-config --private -i", "testwake completions fish | source"),
}
NAMES = [
    "plain",
    "a space",
    "b'single",
    'c"double"',
    "d$(note ran)`note ran`;note ran",
    "e:colon:s",
    "@scope/name",
    "f\nnote ran",
    "g*\\!x=é",
]
# What is typed before Tab, and the last word afterwards.
CASES = [
    *((f"why {name[0]}", name) for name in NAMES),
    ("doc", "doctor"),
    ("hook unin", "uninstall"),
    ("graph --mer", "--mermaid"),
    ("graph --juni", "--juni"),
    ("completions z", "zsh"),
    ("--project pl", "plain"),
    ("plan --project=a", "--project=a space"),
    ("--project=e:c", "--project=e:colon:s"),
    ("--project \\!pl", "!plain"),
    ("resume @scope/", "@scope/name"),
    ("history -j 2 a\\ s", "a space"),
    ("--cache-clear 'b", NAMES[2]),
    ('why "c', NAMES[3]),
    ('why "d', NAMES[4]),
    ("why 'f", NAMES[7]),
    ("--junit regi", "registry.toml"),
    ("--junit=regi", "--junit=registry.toml"),
    ("--files x regi", "registry.toml"),
    ("-C ../outs", "../outside"),
    ("-C '../outside/other one' why el", "elsewhere"),
    ("-qC ~/../outside/other\\ one merge rep", "report 1.json"),
    ("-C ../outside/broken why pl", "pl"),
]
RECORD = """#!/bin/sh
printf '%s\\0' "$@" > "$OUTSIDE/draft" && mv "$OUTSIDE/draft" "$OUTSIDE/words"
"""


def registry(names):
    return "".join(
        f'packages.{json.dumps(name)} = {{ path = ".", test = "check" }}\n' for name in names
    )


@contextmanager
def terminal(sandbox, shell):
    """Gives a function that types keys, and gives the words that `record` then receives."""
    ours, theirs = pty.openpty()
    words = sandbox.outside / "words"
    screen = bytearray()

    def has_recorded():
        while select.select([ours], [], [], 0)[0]:
            screen.extend(os.read(ours, 65536))
        return words.exists()

    def enter(keys):
        words.unlink(missing_ok=True)
        screen.clear()
        os.write(ours, keys.encode())
        try:
            wait_until(has_recorded)
        except AssertionError:
            pytest.fail(f"{keys!r} ran nothing:\n{screen.decode(errors='replace')}")
        assert b"error" not in screen
        return words.read_text().split("\0")[:-1]

    start, load = SHELLS[shell]
    # The job leads a session, so the terminal that it opens becomes its own.
    job = sandbox.start("sh", "-c", f'exec {start} <>"$0" >&0 2>&0', os.ttyname(theirs))
    try:
        enter(f"{load}; record\r")
        yield enter
    finally:
        job.process.kill()
        os.close(ours)
        os.close(theirs)


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_and_names_stay_text(sandbox, shell):
    need(sandbox, shell)
    sandbox.env["TERM"] = "dumb" if shell == "fish" else "vt100"
    # Without this folder, fish starts to read every man page on the machine.
    (sandbox.top / "home/.local/share/fish/generated_completions").mkdir(parents=True)
    sandbox.write("../bin/record", RECORD)
    (sandbox.top / "bin/record").chmod(0o755)
    sandbox.write("registry.toml", registry(NAMES))
    sandbox.write("../outside/other one/registry.toml", registry(["elsewhere"]))
    sandbox.write("../outside/other one/report 1.json", "")
    sandbox.write("../outside/broken/registry.toml", "[packages.plain")
    with terminal(sandbox, shell) as enter:
        # Ctrl-A goes to the start of the line, and in zsh a name may have made two lines.
        found = {
            typed: enter(f"testwake {typed}\t\x01\x01record \r")[-1].rstrip("/")
            for typed, _ in CASES
        }
    assert found == dict(CASES)
    assert not (sandbox.outside / "ran").exists()


def test_asking_for_names_is_silent_and_writes_no_file_of_the_user(sandbox):
    def files():
        return {file for file in sandbox.top.rglob("*") if ".git/testwake" not in str(file)}

    remote = f'cache.remote = "file://{sandbox.outside}/shared"\n'
    sandbox.write("package.json", "{ broken")
    for content, has_names in (
        (remote + registry(["app"]), True),
        ("[oops", False),
        ('packages.app.path = "gone"', False),
    ):
        sandbox.write("registry.toml", content)
        before = files()
        outcome = sandbox.run("testwake", "__complete", "zsh", "--fetch", "--junit=a", "why", "")
        assert (outcome.stderr, outcome.ran, files()) == ("", [], before)
        assert outcome.stdout == ("names\0\0app\0" if has_names else "")
