"""Remembers what modules hold, and tells what has changed. It runs no code of the objects."""

from __future__ import annotations

import itertools
import sys
from collections import deque
from enum import Enum
from operator import is_
from pathlib import PurePath
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, MethodType, ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from testwake_keepers import assigns_global, is_own, is_standard

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

# They change as tests run, and pytest restores what tests do to `warnings`.
RUNNERS = frozenset(
    ("_pytest", "pytest", "pluggy", "py", "xdist", "execnet", "coverage", "pytest_cov", "warnings")
)
_PASSED_OVER = frozenset(
    (
        # pytest sets these, or fills them as it describes a failure.
        *("sys.stdin", "sys.stdout", "sys.stderr", "builtins._", "inspect.modulesbyfile"),
        *("sys.last_type", "sys.last_value", "sys.last_traceback", "sys.last_exc"),
        # testwake_process compares these in its own way.
        *("sys.path", "sys.modules", "os.environ", "os.environb", "posix.environ"),
    )
)
_PLAIN = (type(None), bool, int, str, bytes, float)
_SEQUENCES = (list, set, deque)
_LARGEST_COMPARED = 5000
_MOST_ITEMS_TOLD = 50
_MISSING = object()


class Change(NamedTuple):
    what: str
    value: str
    is_setting: bool


def _class_scope(kind: object) -> Mapping[str, Any]:
    """A built-in class that has never been used may have none yet."""
    return vars(type)["__dict__"].__get__(kind) or {}


def _home_of(value: Any) -> str:
    value = value.__func__ if type(value) is MethodType else value
    if type(value) is FunctionType:
        return str(value.__module__)
    kind = value if issubclass(type(value), type) else type(value)
    home = _class_scope(kind).get("__module__")
    return home if type(home) is str else "builtins"


def describe(value: Any, depth: int = 0) -> str:
    kind = type(value)
    if value is _MISSING:
        return "nothing"
    if kind in _PLAIN:
        return hex(value) if kind is int and value.bit_length() > 64 else repr(value)
    if issubclass(kind, PurePath):
        return PurePath.__str__(value)
    if issubclass(kind, Enum):
        return str(vars(value).get("_name_"))
    if kind in (tuple, list) and depth < 2:
        return repr([describe(each, depth + 1) for each in value[:_MOST_ITEMS_TOLD]])
    if kind is dict and depth < 2:
        return describe([each for pair in value.items() for each in pair], depth + 1)
    named = value if kind is FunctionType or issubclass(kind, type) else kind
    return f"{_home_of(value)}.{named.__qualname__}"


def _is_from_library(value: object) -> bool:
    """A library that patches another as it loads does so in every run that needs it."""
    if type(value) is not FunctionType and not issubclass(type(value), type):
        return False
    home = sys.modules.get(_home_of(value))
    return type(home) is ModuleType and not is_own(vars(home).get("__file__") or "<")


def _is_standard_module(name: str) -> bool:
    module = sys.modules.get(name)
    return type(module) is ModuleType and is_standard(vars(module).get("__file__") or "<")


class Cell:
    """A namespace or a container, with what it held when last looked at."""

    __slots__ = ("depth", "keys", "kind", "name", "old_keys", "old_values", "values")

    def __init__(self, name: str, kind: str, depth: int, keys: Any, values: Any) -> None:
        self.name, self.kind, self.depth, self.keys, self.values = name, kind, depth, keys, values
        self.remember()

    def remember(self) -> None:
        self.old_keys, self.old_values = list(self.keys), list(self.values)

    def differences(self) -> Iterator[tuple[Any, object, object]]:
        """Each key with its old and its new value. A sequence's items have no key."""
        if self.kind == "sequence":
            old = {id(each): each for each in self.old_values}
            new = {id(each): each for each in list(self.values)}
            yield from ((None, _MISSING, new[each]) for each in new.keys() - old.keys())
            yield from ((None, old[each], _MISSING) for each in old.keys() - new.keys())
            return
        pairs = zip(self.old_keys, self.old_values)
        before = {key if type(key) is str else id(key): (key, value) for key, value in pairs}
        for key, value in list(zip(self.keys, self.values)):
            _, earlier = before.pop(key if type(key) is str else id(key), (key, _MISSING))
            if earlier is not value:
                yield key, earlier, value
        yield from ((key, value, _MISSING) for key, value in before.values())


class State:
    def __init__(self) -> None:
        self.cells: list[Cell] = []
        # By id. Each is kept alive, so that its id is not given out again.
        self.known: dict[int, object] = {}
        # By module that has been added since the last comparison: its cells and ids.
        self.recent: dict[str, tuple[list[Cell], list[int]]] = {}
        self.kinds: dict[type, str] = dict.fromkeys((*_PLAIN, tuple, type(len), property), "")

    def _kind_of(self, kind: type) -> str:
        if issubclass(kind, type):
            return "class"
        if issubclass(kind, dict):
            return "table"
        if kind in _SEQUENCES:
            return "sequence"
        home = str(_class_scope(kind).get("__module__")).partition(".")[0]
        if issubclass(kind, (ModuleType, Enum)) or home in RUNNERS or home in ("logging", "typing"):
            return ""
        slots = (_class_scope(base).get("__dict__") for base in kind.__mro__)
        is_plain = type(next(filter(None, slots), None)) in (
            GetSetDescriptorType,
            MemberDescriptorType,
        )
        return "object" if is_plain else ""

    def add_module(self, name: str, scope: dict[str, Any]) -> None:
        file = str(scope.get("__file__") or "<")
        depth = 3 if is_own(file) else 1 if is_standard(file) else 2
        cells, known = len(self.cells), len(self.known)
        self.cells.append(Cell(name, "module", depth, scope.keys(), scope.values()))
        self._add_members(name, scope, depth, name)
        ids = list(itertools.islice(reversed(self.known), len(self.known) - known))
        self.recent[name] = self.cells[cells:], ids

    def forget_module(self, name: str) -> None:
        """For one that has been added since the last comparison."""
        cells, ids = self.recent.pop(name)
        dropped = set(map(id, cells))
        self.cells = [cell for cell in self.cells if id(cell) not in dropped]
        for each in ids:
            del self.known[each]

    def _add_members(self, name: str, scope: Mapping[Any, Any], depth: int, module: str) -> None:
        kinds = self.kinds
        for key, value in list(scope.items()):
            kind = type(value)
            if kind is FunctionType:
                continue
            # Another metaclass may have a hash of its own.
            sort = kinds.get(kind) if type(kind) is type else self._kind_of(kind)
            if sort is None:
                sort = kinds[kind] = self._kind_of(kind)
            if sort and type(key) is str and not key.startswith("__"):
                self._add(f"{name}.{key}", value, sort, depth, module)

    def _add(self, name: str, value: Any, sort: str, depth: int, module: str) -> None:
        if sort == "class" and _class_scope(value).get("__module__") != module:
            # A package may say that its submodule's class is its own.
            if not module.startswith(f"{_class_scope(value).get('__module__')}."):
                return
        elif sort != "class" and self._is_notes(name, module):
            return
        if id(value) in self.known:
            return
        self.known[id(value)] = value
        if sort == "sequence":
            if len(value) <= _LARGEST_COMPARED:
                self.cells.append(Cell(name, sort, 0, (), value))
        elif sort == "table":
            if dict.__len__(value) <= _LARGEST_COMPARED:
                self.cells.append(Cell(name, sort, 0, dict.keys(value), dict.values(value)))
        else:
            scope = (
                _class_scope(value)
                if sort == "class"
                else object.__getattribute__(value, "__dict__")
            )
            self.cells.append(Cell(name, sort, depth - 1, scope.keys(), scope.values()))
            if depth > 1:
                self._add_members(name, scope, depth - 1, module)

    @staticmethod
    def _is_notes(name: str, module: str) -> bool:
        """A library's caches, and the standard library's private tables."""
        file = str(vars(sys.modules.get(module, sys)).get("__file__") or "<")
        if name in _PASSED_OVER or is_own(file):
            return name in _PASSED_OVER
        return "cache" in name.lower() or (is_standard(file) and "._" in name[len(module) :])

    def take_changes(self) -> list[Change]:
        self.recent = {}
        changed = [
            cell
            for cell in self.cells
            if len(cell.values) != len(cell.old_values)
            or not all(map(is_, cell.values, cell.old_values))
            or (cell.kind == "table" and not all(map(is_, cell.keys, cell.old_keys)))
        ]
        changes: list[Change] = []
        for cell in changed:
            differences = [
                (key, old, new)
                for key, old, new in cell.differences()
                if not (type(new) in _PLAIN and type(old) is type(new) and old == new)
                and RUNNERS.isdisjoint(_home_of(each).partition(".")[0] for each in (old, new))
            ]
            cell.remember()
            if cell.kind in ("table", "sequence"):
                changes += self._of_container(cell, differences)
            else:
                changes += self._of_namespace(cell, differences)
        return changes

    @staticmethod
    def _of_container(cell: Cell, differences: list[tuple[Any, object, object]]) -> list[Change]:
        if "cache" in cell.name.lower() or len(differences) > _MOST_ITEMS_TOLD:
            return [Change(cell.name, "filled", False)] if differences else []
        return [
            Change(cell.name, describe([key, new, old if new is _MISSING else None]), False)
            for key, old, new in differences
        ]

    def _of_namespace(
        self, cell: Cell, differences: list[tuple[Any, object, object]]
    ) -> Iterator[Change]:
        module = cell.name if cell.kind == "module" else ""
        for key, old, new in differences:
            name = f"{cell.name}.{key if type(key) is str else ''}"
            # An import gives a package its submodule, and Python keeps notes under such names.
            is_pythons = old is _MISSING and (sys.modules.get(name) is new or name.endswith("__"))
            # The standard library makes much only when it is first needed.
            is_late = (old is _MISSING or old is None) and _home_of(new) != "builtins"
            is_late = is_late and _is_standard_module(module) and _is_standard_module(_home_of(new))
            if is_pythons or is_late or name in _PASSED_OVER:
                continue
            if module:
                is_own_doing = assigns_global(vars(sys.modules.get(module, sys)), key)
                is_setting = not is_own_doing and (old is not _MISSING or module == "builtins")
            else:
                is_lazy = old is _MISSING or old is None or type(old) in (int, float)
                is_setting = not is_lazy and not name.rpartition(".")[2].startswith("_")
            is_setting = is_setting and not _is_from_library(new)
            # A time or a private counter differs with the part of the suite that runs.
            is_passing = type(new) is float or (type(new) is int and "._" in name and not module)
            value = "a number" if is_passing and not is_setting else describe(new)
            yield Change(name, value, is_setting)
            if cell.depth > 0 and new is not _MISSING:
                self._add_members(cell.name, {key: new}, cell.depth, module)
