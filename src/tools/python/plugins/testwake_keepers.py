"""Finds the modules that may keep what a call reads, so that later tests get it without a read."""

from __future__ import annotations

import sys
from opcode import opmap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType, FrameType
    from typing import Any

Function = type(lambda: None)
Module = type(sys)
_UNCHANGING = (str, bytes, int, float, tuple, frozenset, type(None), Function, type(len))
_UNCHANGING_FROM = ("pathlib", "re", "logging", "typing", "enum", "_pytest")
_DESCRIPTORS = (staticmethod, classmethod, property)
_STORING_CALLS = frozenset(("setattr", "globals", "vars"))
# These call a test, a fixture or a hook.
_RUNNERS = (
    "_pytest.python",
    "_pytest.fixtures",
    "_pytest.runner",
    "_pytest.main",
    "_pytest.config",
)
_SOURCE_READERS = ("linecache", "hypothesis.internal.constants_ast")
_STANDARD_LIBRARY = sys.modules["os"].__file__.rpartition("/")[0] + "/"  # type: ignore[union-attr]
_verdicts: dict[tuple[str, CodeType], bool] = {}


def is_installed(path: str) -> bool:
    return "/site-packages" in path or "/dist-packages" in path


def is_standard(path: str) -> bool:
    return path.startswith((_STANDARD_LIBRARY, "<")) and not is_installed(path)


def is_own(path: str) -> bool:
    """Whether the path may be the repository's. The tracer has the last word."""
    return not (is_installed(path) or (path + "/").startswith((_STANDARD_LIBRARY, "<")))


def caller(depth: int) -> FrameType | None:
    try:
        return sys._getframe(depth + 1)
    except ValueError:
        return None


def is_in(frame: FrameType | None, packages: tuple[str, ...]) -> bool:
    return frame is not None and f"{frame.f_globals.get('__name__')}.".startswith(packages)


def _can_change(value: object, names: tuple[str, ...], depth: int = 0) -> bool:
    kind = type(value)
    if issubclass(kind, (Module, type)):
        own: Any = object.__getattribute__(value, "__dict__")
        home = own if issubclass(kind, Module) else _globals_of(own.get("__module__"))
        if depth > 2 or not is_own(home.get("__file__") or "<"):
            return False
        return any(_can_change(own[name], names, depth + 1) for name in names if name in own)
    if issubclass(kind, _UNCHANGING + _DESCRIPTORS):
        return False
    return kind.__module__.partition(".")[0] not in _UNCHANGING_FROM


def _globals_of(name: object) -> dict[str, Any]:
    module = sys.modules.get(name) if isinstance(name, str) else None
    return object.__getattribute__(module, "__dict__") if type(module) is Module else {}


def _definitions(scope: dict[str, Any]) -> Iterator[object]:
    for value in list(scope.values()):
        yield value
        if issubclass(type(value), type):
            for member in list(object.__getattribute__(value, "__dict__").values()):
                yield member.__func__ if type(member) is staticmethod else member


def assigns_global(scope: dict[str, Any], name: str) -> bool:
    """Whether one of the module's own functions may."""
    for value in _definitions(scope):
        inner: Any = value.__func__ if type(value) is classmethod else value
        while type(inner) is Function:
            code = inner.__code__
            if name in code.co_names and opmap["STORE_GLOBAL"] in code.co_code[::2]:
                return True
            inner = vars(inner).get("__wrapped__")
    return False


def _is_memoised(code: CodeType, scope: dict[str, Any]) -> bool:
    for value in _definitions(scope):
        inner: Any = value
        while type(inner).__name__ == "_lru_cache_wrapper":
            inner = inner.__wrapped__
        if type(inner) is not Function or inner.__code__ is not code:
            continue
        if inner is not value or any(_can_change(each, ()) for each in inner.__defaults__ or ()):
            return True
    return False


def _may_keep(code: CodeType, scope: dict[str, Any]) -> bool:
    is_method = code.co_argcount > 0 and code.co_varnames[0] in ("self", "cls")
    operations = code.co_code[::2]
    assigns_outer = code.co_freevars and opmap["STORE_DEREF"] in operations
    if assigns_outer or (is_method and not code.co_name.startswith("test")):
        return True
    stores = ("STORE_GLOBAL", "STORE_NAME", "STORE_ATTR", "STORE_SUBSCR")
    names = code.co_names
    if any(opmap[store] in operations for store in stores) or _STORING_CALLS.intersection(names):
        return True
    return _is_memoised(code, scope) or any(
        _can_change(scope[name], names) for name in names if name in scope
    )


def _keeps(frame: FrameType) -> bool:
    code = frame.f_code
    # Code objects of two files may be equal.
    key = (code.co_filename, code)
    if key not in _verdicts:
        _verdicts[key] = True
        _verdicts[key] = code.co_name == "<module>" or _may_keep(code, frame.f_globals)
    if _verdicts[key] or not code.co_freevars:
        return _verdicts[key]
    # Closures of one code hold different things, and most decorators hold only a function.
    held = frame.f_locals
    return any(_can_change(held.get(name), code.co_names) for name in code.co_freevars)


def _is_library(name: str, file: str) -> bool:
    return name == "gettext" or (
        is_installed(file) and not name.startswith(("_pytest.", "pluggy."))
    )


def keepers_of(frame: FrameType | None) -> list[str]:
    """The names of the modules, from this frame up to the test or to the import that it is in."""
    found: list[str] = []
    # A library counts if the repository's code called it, and not if it called the test.
    libraries: list[str] = []
    while frame is not None:
        name = str(frame.f_globals.get("__name__"))
        file = frame.f_code.co_filename
        is_import = frame.f_code.co_name == "<module>" and not file.startswith("<")
        if name in _RUNNERS:
            return found
        if name in _SOURCE_READERS:
            return []
        if is_import or is_own(file):
            found += libraries
            libraries.clear()
            if _keeps(frame):
                found.append(name)
        elif _is_library(name, file) and _keeps(frame):
            libraries.append(name)
        frame = None if is_import else frame.f_back
    # A library's own thread works for whoever called the library.
    return found + libraries
