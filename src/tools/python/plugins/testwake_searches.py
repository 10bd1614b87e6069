"""Some functions look at every module or test file. No test depends on a file for that."""

from __future__ import annotations

import functools
import re
import sys
from typing import TYPE_CHECKING, Any

from testwake_importlib_bootstrap import IMPORTS
from testwake_marks import SEARCH, SERVING, send

if TYPE_CHECKING:
    import pytest

_FINDING_HOOKS = ("pytest_collect_file", "pytest_collect_directory")


def _run_in(context: str, holder: object, name: str) -> None:
    function: Any = getattr(holder, name, None)
    if function is None:
        return

    @functools.wraps(function)
    def in_context(*arguments: object, **named: object) -> object:
        __tracebackhide__ = True
        IMPORTS.contexts.enter(context)
        try:
            return function(*arguments, **named)
        finally:
            IMPORTS.contexts.leave()

    setattr(holder, name, in_context)


def run_in_search(holder: object, function: str) -> None:
    _run_in(SEARCH, holder, function)


def overlook(module: str, function: str) -> None:
    run_in_search(sys.modules.get(module), function)


def overlook_search_for_conftests(plugins: Any) -> None:
    """pytest asks of each test file whether it is a folder, outside any hook for that file."""
    if hasattr(plugins, "_get_directory"):
        _run_in(SEARCH, plugins, "_get_directory")
        plugins._get_directory = functools.lru_cache(None)(plugins._get_directory)
    _run_in(SEARCH, plugins, "_set_initial_conftests")


def overlook_sources_in_report(module: str, kind: str, method: str) -> None:
    """It reads all sources to say something of each, which fails no run that their tests pass."""
    _run_in(SERVING, getattr(sys.modules.get(module), kind, None), method)


def say_what_is_found(config: pytest.Config, finds_sources: bool) -> None:
    """Once all conftest.py files are loaded. Other names may come and go where pytest looks."""
    patterns = {"conftest.py", "__init__.py", *config.getini("python_files")}
    if config.pluginmanager.has_plugin("doctest"):
        patterns.update(config.getoption("doctestglob", None) or ["test*.txt"])
    if finds_sources or config.getoption("doctestmodules", None):
        patterns.update(("*.py", "*.pyw"))
    for name in _FINDING_HOOKS:
        hook = getattr(config.pluginmanager.hook, name, None)
        for each in hook.get_hookimpls() if hook else ():
            if not str(each.function.__module__).startswith("_pytest."):
                patterns.add("*")
    for pattern in patterns:
        send("finds/" + re.sub(r"\[.*\]|\?", "*", pattern.rpartition("/")[2]))
