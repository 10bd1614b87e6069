import os
from pathlib import Path

import pytest

from harness import TOP
from harness.sandbox import Sandbox
from harness.scenario import needs_a_toolchain


def pytest_addoption(parser):
    parser.addoption("--binary", action="append", help="a testwake to test; may be repeated")
    parser.addoption("--seeds", default="0:25", help="the property test's seeds: N or FIRST:END")
    parser.addoption("--rounds", type=int, default=5, help="kills; other faults go in proportion")


def pytest_generate_tests(metafunc):
    if "binary" in metafunc.fixturenames:
        default = os.environ.get("TESTWAKE_BINARY", TOP / "build/dev/testwake")
        paths = [Path(each).resolve() for each in metafunc.config.getoption("binary") or [default]]
        # Faults take many runs, and too long under the sanitizers.
        if metafunc.definition.path.parent.name == "faults":
            paths = paths[:1]
        metafunc.parametrize("binary", paths, ids=[path.parent.name for path in paths])
    if "seed" in metafunc.fixturenames:
        first, _, end = metafunc.config.getoption("seeds").partition(":")
        seeds = range(int(first), int(end or int(first) + 1))
        metafunc.parametrize("seed", seeds, ids="seed{}".format)


def pytest_collection_modifyitems(config, items):
    """A scenario that mostly waits for a real toolchain is played with the last binary only."""
    last = Path((config.getoption("binary") or [""])[-1]).resolve()

    def is_repeat(item):
        given = item.callspec.params if item.originalname == "test_scenario" else None
        return given and given["binary"] != last and needs_a_toolchain(given["name"])

    if len(config.getoption("binary") or []) > 1:
        items[:] = [item for item in items if not is_repeat(item)]


@pytest.fixture
def sandbox(binary, tmp_path):
    if not binary.is_file():
        pytest.fail(f"{binary} is not built", pytrace=False)
    with Sandbox(binary, tmp_path) as made:
        yield made
