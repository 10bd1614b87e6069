"""Plays a scenario file: a script, then `-- path --` files. See docs/development/testing.md."""

import re
import shlex

import pytest

from harness import TOP
from harness.expectations import Expectations
from harness.needs import need

TOOLCHAIN_LINE = (
    r"^needs .*\b(cargo|cmake|composer|go|gradle|jest|mvn|node|npm|pnpm|pytest|ruby|tox|vitest)\b"
)


def play(sandbox, file):
    script, *sections = re.split(r"^-- (.+) --\n", file.read_text(), flags=re.MULTILINE)
    for path, content in zip(sections[::2], sections[1::2], strict=True):
        sandbox.write(path, content)
    lines = [
        (number, line)
        for number, line in enumerate(script.splitlines(), 1)
        if line.strip() and not line.startswith("#")
    ]
    command = outcome = None
    for (number, line), (_, following) in zip(lines, [*lines[1:], (0, "")], strict=False):
        try:
            if line.startswith("$ "):
                command, outcome = line, None
                outcome = sandbox.shell(line[2:])
                assert outcome.code == 0 or following.startswith("exit "), "the command failed"
            else:
                _obey(sandbox, outcome, *shlex.split(line))
        except (AssertionError, ValueError) as fault:
            place = f"{file.relative_to(TOP)}:{number}"
            report = f"{place}: {line}\n{fault}\n\n{command}\n{outcome}\nKept in {sandbox.top}"
            raise pytest.fail.Exception(report, pytrace=False) from None


def use(sandbox, fixture):
    play(sandbox, TOP / f"tests/fixtures/{fixture}.txt")


def needs_a_toolchain(scenario):
    script = (TOP / f"tests/scenarios/{scenario}.txt").read_text().partition("\n-- ")[0]
    for fixture in re.findall(r"^use (\S+)$", script, flags=re.MULTILINE):
        script += (TOP / f"tests/fixtures/{fixture}.txt").read_text()
    return re.search(TOOLCHAIN_LINE, script, flags=re.MULTILINE) is not None


def _obey(sandbox, outcome, keyword, *words):
    if keyword == "needs":
        for what in words:
            need(sandbox, what)
    elif keyword == "use":
        use(sandbox, *words)
    else:
        method = keyword.replace("-", "_")
        assert hasattr(Expectations, method), "unknown keyword; a command starts with `$ `"
        assert outcome, "there is no command before this expectation"
        getattr(Expectations(sandbox, outcome), method)(*words)
