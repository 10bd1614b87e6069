"""Notes what tests see of code other than by running it: its text, lines, docstrings and names."""

from __future__ import annotations

import functools
import inspect
import linecache
import posix
import sys
from types import FrameType, FunctionType
from typing import TYPE_CHECKING, Any

from testwake_importlib_bootstrap import IMPORTS
from testwake_keepers import caller, is_in
from testwake_marks import SEARCH, SERVING, SHARED, working_folder

if TYPE_CHECKING:
    from collections.abc import Callable

    from testwake_loading import Loading

CONTEXTS = IMPORTS.contexts
FORK = ("fork",)
_RUNNERS = ("testwake_", "_pytest.", "pluggy.")
# These take a function's signature, kind or file from its code, and no instruction.
_CODE_READERS = (
    *_RUNNERS,
    "inspect.",
    "asyncio.",
    "unittest.mock.",
    "types.",
    "typing.",
    "doctest.",
)
_IMPORTERS = ("importlib.", "_frozen_importlib.", "pkgutil.", "testwake_")
# These name what they take in a string. pytest's own modules are seen to elsewhere.
_TAKE_BY_NAME = ("unittest.mock.", "mock.mock.", "_pytest.monkeypatch.", "_pytest.pathlib.")
_wait = posix.waitid.__call__  # type: ignore[operator]


def _before(holder: object, name: str, note: Callable[..., None]) -> None:
    real = getattr(holder, name, None)
    if real is None:
        return

    @functools.wraps(real)
    def noting(*arguments: Any, **named: Any) -> Any:
        __tracebackhide__ = True
        IMPORTS.guarded(note, *arguments, *named.values())
        return real(*arguments, **named)

    setattr(holder, name, noting)


class Sights:
    def __init__(self, loading: Loading) -> None:
        self.loading, self.sources, self.add = loading, loading.sources, loading.ran.add
        # Modules of which code that is not recorded may use any name, and such packages.
        self.exposed: set[str] = set()
        self.exposed_packages: set[str] = set()
        self.imported: set[str] = set()
        self.in_cycles: set[str] = set()
        self.has_children = False
        IMPORTS.on_import = self.on_import
        IMPORTS.watchers.update(
            {"open": self.on_open, "object.__getattr__": self.on_attribute, "exec": self.on_exec},
            **{"os.fork": self.on_fork, "os.forkpty": self.on_fork},
        )
        # It keeps the lines, so only the first to ask reads the file.
        _before(linecache, "getlines", self.on_open)
        for name in ("cleandoc", "_finddoc"):
            _before(inspect, name, self.on_docstring)
        if loading.ran.tells_apart:
            _before(functools, "update_wrapper", self.on_wrapper)

    def on_open(self, given: Any, *_: object) -> None:
        path = given.__fspath__() if hasattr(type(given), "__fspath__") else given
        is_source = type(path) is str and path.endswith(".py") and path != IMPORTS.compiling
        if is_source and CONTEXTS.current() not in (SEARCH, SERVING):
            path = path if path[0] == "/" else f"{working_folder()}/{path}"
            self.add(("bytes", path, "it is read as text"))

    def on_exec(self, code: object) -> None:
        """A copy that another has compiled, as `runpy` does, notes nothing of what it uses."""
        source = self.sources.get(getattr(code, "co_filename", ""))
        if source and code is not source.code:
            self.add(source.key("any name"))

    def on_attribute(self, holder: Any, name: str) -> None:
        # Between this and the reader are `guarded` and the hook.
        if type(holder) is FrameType:
            file = holder.f_globals.get("__file__")
            if type(file) is str and file in self.sources and not is_in(caller(3), _RUNNERS):
                self.add(("lines", file))
        elif (
            name == "__code__"
            and type(holder) is FunctionType
            and not is_in(caller(3), _CODE_READERS)
        ):
            self._give_up(holder)

    def _give_up(self, function: FunctionType) -> None:
        """It may be compiled to something else, or sent to another process."""
        code = function.__code__
        source = self.sources.get(code.co_filename)
        if source and (keys := source.keys_within(code)):
            source.for_loaders.update(keys, [("lines", source.path)])
            if self.loading.flags != "none":
                function.__code__ = source.without_flags(code) or code

    def _nearest_source(self) -> Any:
        frame: FrameType | None = sys._getframe(1)
        while frame is not None and not is_in(frame, ("_pytest.", "pluggy.")):
            source = self.sources.get(frame.f_code.co_filename)
            if source or frame.f_code.co_name == "<module>":
                return source
            frame = frame.f_back
        return None

    def on_docstring(self, *_: object) -> None:
        if source := self._nearest_source():
            self.add(source.key("any docstring"))

    def on_wrapper(self, wrapper: object, wrapped: object, *_: object) -> None:
        if type(wrapper).__name__ != "_lru_cache_wrapper" or not self._nearest_source():
            return
        code = wrapped.__code__ if type(wrapped) is FunctionType else None
        source = self.sources.get(code.co_filename) if code else None
        key = source.key_of(code) if source and code else None
        is_flagged = source and key and source.facts["keepers"].get(key - source.first_key)
        self.loading.ran.watch_cache(wrapper, key if is_flagged else None)

    def on_import(self, name: str, frame: FrameType | None, wanted: Any) -> None:
        is_statement = wanted is None or (type(wanted) is tuple and bool(wanted))
        while frame is not None and not is_statement and is_in(frame, _IMPORTERS):
            frame = frame.f_back
        if frame is not None and is_in(frame, _TAKE_BY_NAME):
            return
        names = [name, *(f"{name}.{each}" for each in wanted or ())]
        self.imported.update(names)
        if frame is None or frame.f_code.co_filename not in self.sources:
            self.exposed.update(names)
            self.exposed_packages.update(names[1:] or names if is_statement else ())
            return
        if not is_statement:
            self.add(("names", name))
        for each in names:
            # A package is always loaded before its modules.
            if each in IMPORTS.loading and not is_in(frame, (each + ".",)):
                self.in_cycles.update(IMPORTS.loading[IMPORTS.loading.index(each) :])

    def on_fork(self) -> None:
        self.add(FORK)
        self.has_children = True

    def end_test(self) -> None:
        """A child that lives on may work for any test."""
        if self.has_children:
            try:
                _wait(posix.P_ALL, 0, posix.WEXITED | posix.WNOHANG | posix.WNOWAIT)
                self.loading.ran.notes_of(SHARED).add(FORK)
            except ChildProcessError:
                self.has_children = False
