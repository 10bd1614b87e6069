"""Python below the file: every kind of edit fails the tests that it must, and spares others."""

import re
import sys

from harness import TOP

EDIT = re.compile(r"«(.*?)\|(.*?)»", re.DOTALL)
_, *PIECES = re.split(r"(?m)^-- (.*) --\n", (TOP / "tests/fixtures/python-traps.txt").read_text())
TRAPS = dict(zip(PIECES[::2], PIECES[1::2], strict=True))


def write_traps(sandbox, side):
    for name, text in TRAPS.items():
        sandbox.write(name, EDIT.sub(lambda found: found[side], text))


def test_edits_reach_the_tests_that_they_break(sandbox, pytestconfig):
    python = pytestconfig.getoption("python") or sys.executable
    sandbox.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    sandbox.write(".gitignore", "__pycache__\n.pytest_cache\n")
    sandbox.write(
        "registry.toml",
        'reuse = "on"\nunit = "test"\naudit = 0\n'
        f'packages.app = {{ path = ".", test = "{python} -m pytest -q --tb=line" }}\n',
    )
    write_traps(sandbox, 1)
    sandbox.shell("branch_off")
    first = sandbox.run("testwake", "--all")
    assert first.code == 0, first
    write_traps(sandbox, 2)
    outcome = sandbox.run("testwake", "--json")
    units = outcome.json["projects"][0]["units"]
    hit = {unit["name"]: unit["status"] for unit in units if "::test_hit" in unit["name"]}
    # One is inherited by two classes.
    assert len(hit) == "".join(TRAPS.values()).count("def test_hit") + 1, outcome
    assert [name for name, status in hit.items() if status != "failed"] == []
    spared = [unit for unit in units if "::test_spared" in unit["name"]]
    reasons = [unit["reason"] for unit in spared if not unit["cached"]]
    assert len(reasons) < len(spared) / 2
    assert [each for each in reasons if "one unit has to show" not in each] == []
