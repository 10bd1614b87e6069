"""The ways of running pytest in which nothing may be recorded, or nothing left out."""

from __future__ import annotations

import sys
from importlib.util import find_spec
from typing import Any

import pytest

_KNOWN_VERSIONS = ("7", "8", "9")
# With these, what runs depends on more than files, or reads cannot be told apart.
_UNSUPPORTED_OPTIONS = {
    "--lf is on": ("lf",),
    "--stepwise is on": ("stepwise", "stepwise_skip"),
    "testmon is on": ("testmon",),
    "pytest-split is on": ("splits",),
    "--forked is on": ("forked",),
    "pytest runs no tests": ("collectonly", "setuponly", "setupplan", "showfixtures", "looponfail"),
    "tests run in threads": ("tests_per_worker",),
}


def is_known_version() -> bool:
    return pytest.__version__.partition(".")[0] in _KNOWN_VERSIONS


def unsupported_reason_in(config: pytest.Config) -> str:
    if not is_known_version():
        return f"pytest {pytest.__version__} is a version that testwake does not know"
    for unsupported, options in _UNSUPPORTED_OPTIONS.items():
        if any(config.getoption(option, None) for option in options):
            return unsupported
    return ""


def _running_coverage() -> Any:
    kind = getattr(sys.modules.get("coverage"), "Coverage", None)
    return kind.current() if hasattr(kind, "current") else None  # type: ignore[union-attr]


def has_coverage(config: pytest.Config) -> bool:
    is_asked = config.getoption("cov_source", None) and not config.getoption("no_cov", None)
    return bool(is_asked or _running_coverage())


def has_coverage_threshold(config: pytest.Config) -> bool:
    if not has_coverage(config):
        return False
    # Without a coverage object to ask, there may be one.
    settings = getattr(_running_coverage(), "config", None)
    return bool(config.getoption("cov_fail_under", None) or getattr(settings, "fail_under", True))


def can_record_code(config: pytest.Config) -> bool:
    """Not beside coverage or a debugger, which have to see the code as it is."""
    options = vars(config.known_args_namespace)
    is_covered = options.get("cov_source") and not options.get("no_cov")
    if is_covered or _running_coverage() or options.get("usepdb") or options.get("trace"):
        return False
    if sys.gettrace() or sys.getprofile() or sys.implementation.name != "cpython":
        return False
    if sys.version_info >= (3, 12):
        return not any(map(sys.monitoring.get_tool, range(6)))
    # This library compiles a caller's source again, and before 3.11 compares the instructions.
    is_compared = sys.version_info < (3, 11) and find_spec("executing") is not None
    # Earlier ones do not tell who looks at a frame.
    return sys.version_info >= (3, 9, 5) and not is_compared


def reason_to_run_whole(config: pytest.Config) -> str:
    """With these, a part of the suite gives another verdict or report."""
    if has_coverage(config):
        return "coverage is on"
    for plugin in ("pytest_dependency", "pytest_depends"):
        if plugin in sys.modules:
            return f"{plugin} skips a test if another has not run"
    if any(config.getoption(option, None) for option in ("update_snapshots", "snapshot_update")):
        return "snapshots are being updated"
    return ""
