import os
import zlib
from pathlib import Path

import pytest

from harness import TOP
from harness.sandbox import Sandbox
from harness.scenario import needs_a_toolchain


def pytest_addoption(parser):
    parser.addoption("--binary", action="append", help="a testwake to test; may be repeated")
    parser.addoption("--portable", action="append", default=[], help="for test_portable.py")
    parser.addoption("--seeds", default="0:25", help="the property test's seeds: N or FIRST:END")
    parser.addoption("--python", help="another Python with pytest, for the tests below the file")
    parser.addoption("--rounds", type=int, default=5, help="kills; other faults go in proportion")


def _binaries(config):
    default = os.environ.get("TESTWAKE_BINARY", TOP / "build/dev/testwake")
    return [Path(each).resolve() for each in config.getoption("binary") or [default]]


def pytest_generate_tests(metafunc):
    if "binary" in metafunc.fixturenames:
        paths = _binaries(metafunc.config)
        if metafunc.definition.path.name == "test_portable.py":
            paths = [Path(each).resolve() for each in metafunc.config.getoption("portable")]
        # Faults take many runs, and too long under the sanitizers.
        if metafunc.definition.path.parent.name == "faults":
            paths = paths[:1]
        metafunc.parametrize("binary", paths, ids=[path.parent.name for path in paths])
    # A slow seed starts a real runner several times, so only one in 25 is played.
    for name, stride in (("seed", 1), ("slow_seed", 25)):
        if name in metafunc.fixturenames:
            first, _, end = metafunc.config.getoption("seeds").partition(":")
            seeds = range(int(first), int(end or int(first) + 1), stride)
            metafunc.parametrize(name, seeds, ids="seed{}".format)


def pytest_collection_modifyitems(config, items):
    """Of two binaries the last has the sanitizers, and each test is slower with it."""
    binaries = config.getoption("binary") or []
    if len(binaries) > 1:
        last = Path(binaries[-1]).resolve()
        items[:] = [item for item in items if not _is_repeat(item, last)]


def _is_repeat(item, sanitized):
    given = item.callspec.params if hasattr(item, "callspec") else {}
    if "binary" not in given:
        return False
    is_sanitized = given["binary"] == sanitized
    if item.originalname == "test_scenario":
        is_drawn = zlib.crc32(given["name"].encode()) % 3 == 0
        # Such a scenario mostly waits for the toolchain, so it is played once.
        if needs_a_toolchain(given["name"]):
            return is_sanitized != is_drawn
        return is_sanitized and not is_drawn
    if item.path.parent.name == "shared_cache":
        return is_sanitized and zlib.crc32(item.name.encode()) % 3 != 0
    if "language" in given:
        # It mostly waits for the toolchain, so it is played once.
        return is_sanitized != (given["language"] == "javascript")
    if "seed" in given:
        return is_sanitized and given["seed"] % 10 != 0
    return is_sanitized and item.path.name in ("test_help.py", "test_completions.py")


@pytest.fixture
def usual_binary(pytestconfig):
    return _binaries(pytestconfig)[0]


@pytest.fixture
def sandbox(binary, tmp_path):
    if not binary.is_file():
        pytest.fail(f"{binary} is not built", pytrace=False)
    with Sandbox(binary, tmp_path) as made:
        yield made
