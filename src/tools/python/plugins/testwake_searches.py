"""Some functions look at every module or test file. No test depends on a file for that."""

from __future__ import annotations

import functools
import sys
from typing import Any

from testwake_importlib_bootstrap import IMPORTS
from testwake_marks import SEARCH, SHARED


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


def overlook(module: str, function: str) -> None:
    _run_in(SEARCH, sys.modules.get(module), function)


def overlook_search_for_conftests(plugins: Any) -> None:
    """pytest asks of each test file whether it is a folder, outside any hook for that file."""
    if hasattr(plugins, "_get_directory"):
        _run_in(SEARCH, plugins, "_get_directory")
        plugins._get_directory = functools.lru_cache(None)(plugins._get_directory)
    load = "_loadconftestmodules" if hasattr(plugins, "_loadconftestmodules") else "_importconftest"
    first_look = getattr(plugins, "_set_initial_conftests", None)
    if first_look is None or not hasattr(plugins, load):
        return

    def look(*arguments: object, **named: object) -> None:
        __tracebackhide__ = True
        _run_in(SHARED, plugins, load)
        try:
            first_look(*arguments, **named)
        finally:
            delattr(plugins, load)

    plugins._set_initial_conftests = look
    _run_in(SEARCH, plugins, "_set_initial_conftests")
