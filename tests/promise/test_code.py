"""The promise below the file: after any edit to a program, the verdict is that of a full run."""

import json
import random
import sys
from collections import defaultdict

import pytest

from harness.needs import need
from promise.in_go import Go
from promise.in_javascript import JavaScript
from promise.in_python import Python
from promise.program import Author

BY_TEST = 'reuse = "on"\nunit = "test"\n'
# Each has a language, its settings, and the number of edits.
MODES = {
    "python": (Python, "", 4),
    "python-by-test": (Python, BY_TEST, 6),
    "javascript": (JavaScript, "", 3),
    "javascript-by-test": (JavaScript, BY_TEST, 3),
    "go-by-test": (Go, BY_TEST, 3),
}


def seen_under(sandbox, *command):
    file = sandbox.outside / "seen"
    file.write_text("")
    outcome = sandbox.run(*command)
    return outcome, dict(line.split() for line in file.read_text().splitlines())


@pytest.mark.parametrize("language", MODES)
def test_the_verdict_is_that_of_a_full_run(sandbox, language, slow_seed, pytestconfig):
    renderer, settings, edits = MODES[language]
    for each in renderer.needs:
        need(sandbox, each)
    command = renderer.command.replace(
        "$PYTHON", pytestconfig.getoption("python") or sys.executable
    )
    # Python takes a .pyc for fresh if the source has the same size and second.
    sandbox.env |= {"SEEN": str(sandbox.outside / "seen"), "PYTHONDONTWRITEBYTECODE": "1"}
    sandbox.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    project = f"packages.app = {{ path = '.', test = {json.dumps(command)} }}\n"
    sandbox.write("registry.toml", f"{settings}audit = 0\n{project}")
    author = Author(random.Random(f"{language} {slow_seed}"))
    # All that each test has seen when testwake ran it.
    seen_before, steps = defaultdict(set), []
    for run in range(1 + edits):
        steps.append(author.edit() if run else "the first version")
        for name, text in renderer(author.program).files().items():
            sandbox.write(name, text)
        if not run:
            sandbox.shell("branch_off")
        # By default, --all would reuse nothing by its reads.
        outcome, seen = seen_under(sandbox, "testwake", *([] if run else ["--all"]))
        for test, value in seen.items():
            seen_before[test].add(value)
        if not run:
            assert outcome.code == 0 and len(seen) == len(author.program.checks), str(outcome)
            continue
        full, truth = seen_under(sandbox, "sh", "-c", command)
        story = f"after {steps}, with --seeds {slow_seed}\n{outcome}\n{full}"
        assert outcome.code == bool(full.code), story
        # A file that does not load may end a run early.
        if not steps[-1].startswith("break"):
            unseen = {test for test, value in truth.items() if value not in seen_before[test]}
            assert not unseen, f"the tests {unseen} have never run on this, {story}"
