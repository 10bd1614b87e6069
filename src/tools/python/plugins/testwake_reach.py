"""Works out, once the tests have run, what else a context depends on for what it has run."""

from __future__ import annotations

import sys
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from testwake_importlib_bootstrap import IMPORTS
from testwake_known import is_quiet_module
from testwake_memos import EVERYONE
from testwake_outline import stem_of
from testwake_syntax import words

if TYPE_CHECKING:
    from collections.abc import Iterator

    from testwake_loading import Loading
    from testwake_ran import Note
    from testwake_sights import Sights
    from testwake_sources import Source

# Their classes and metaclasses do nothing with a subclass that its own users would not see.
_PLAIN_HOMES = words(
    """builtins abc enum typing typing_extensions collections collections.abc unittest.case
    unittest.async_case"""
)
_MISSING = object()


def _scope_of(value: object) -> Any:
    """It runs no code of the object."""
    if issubclass(type(value), type):
        return vars(type)["__dict__"].__get__(value)
    return (
        vars(ModuleType)["__dict__"].__get__(value) if issubclass(type(value), ModuleType) else {}
    )


def _follow(value: object, names: list[str]) -> Any:
    for name in names:
        value = _scope_of(value).get(name, _MISSING)
    return value


def _is_fixture(value: object) -> bool:
    if type(value) is FunctionType:
        return "_pytestfixturefunction" in vars(value)
    return type(value).__name__ == "FixtureFunctionDefinition"


class Reach:
    def __init__(self, loading: Loading, sights: Sights) -> None:
        self.sources = loading.sources
        self.modules: dict[str, Source] = {}
        self.objects: dict[Source, object] = {}
        for name, module in sys.modules.copy().items():
            file = _scope_of(module).get("__file__")
            if type(file) is str and file in self.sources:
                self.sources[file].modules.add(name)
                self.sources[file].loaders.add(IMPORTS.context_of(name))
                self.objects[self.sources[file]] = module
        for source in self.sources.values():
            self.modules.update(dict.fromkeys(source.modules, source))
        # Whoever has a note has these too.
        self.takes: dict[Note, set[Note]] = {
            note: notes.copy() for note, notes in loading.ran.kept.copy().items()
        }
        self.users: dict[str, list[tuple[Source, int, list[str]]]] | None = None
        for source in self.sources.values():
            self._add_source(source, sights)
        for name in sights.exposed_packages:
            for source in self._within(name):
                source.for_loaders.add(source.key("names"))

    def _give(self, source: Source, index: int, notes: list[Note]) -> None:
        if index < 0:
            source.for_loaders.update(notes)
        else:
            self.takes.setdefault(source.first_key + index, set()).update(notes)

    def _within(self, package: str) -> list[Source]:
        if package not in sys.modules and package not in self.modules:
            return []
        return [each for name, each in self.modules.items() if f"{name}.".startswith(package + ".")]

    def _add_source(self, source: Source, sights: Sights) -> None:
        facts, module = source.facts, self.objects.get(source)
        for name in source.modules:
            self.takes["names", name] = {source.key("names")}
        # An outline takes such a name for the standard library's, or for another file's.
        stem = stem_of(source.path)
        is_misnamed = any(
            is_quiet_module(name) or stem not in ("__init__", name.rpartition(".")[2])
            for name in source.modules
        )
        if is_misnamed or source.modules & sights.exposed:
            source.for_loaders.add(source.key("names"))
        if source.modules & sights.imported:
            # Another file may inherit its tests, or be the one that shows that it loads.
            source.for_loaders.add(source.key("names" if source.is_collected else "tests"))
        for index in facts["lines"]:
            self._give(source, index, [("lines", "")])
        for index, place in facts["handed"]:
            if module is None and place[0] in ":.":
                continue
            name = _scope_of(self._find(module, place)).get("__name__")
            if type(name) is str:
                own = [self.modules[name].key("names")] if name in self.modules else []
                # Of a package's modules, only those count that the test loads.
                has_parts = len(self._within(name)) > len(own)
                self._give(source, index, own + [source.key("any name")] * has_parts)
        for index, test, subject in facts["conditions"]:
            if module is None or self._holds(module, test, subject):
                source.for_loaders.add(source.first_key + index)
        for index, names in facts["keepers"].items():
            key = source.first_key + index
            for taker, at in self._takers(source, names) if key in self.takes else ():
                self._give(taker, at, [key])

    @staticmethod
    def _find(module: object, place: str) -> object:
        """`:name` starts from the module's variable, and anything else is as in an import."""
        if place[0] == ":":
            return _follow(module, place[1:].split("."))
        name = place.lstrip(".")
        if level := len(place) - len(name):
            package = str(_scope_of(module).get("__package__")).rsplit(".", level - 1)[0]
            name = f"{package}.{name}" if name else package
        first, *rest = name.split(".")
        return sys.modules.get(name) or _follow(sys.modules.get(first), rest)

    def _holds(self, module: object, test: str, subject: str) -> bool:
        if test == "true":
            return bool(subject) and self._find(module, ":" + subject) is not False
        if test == "imports":
            scope = _scope_of(self._find(module, subject))
            is_open = not scope or "__path__" in scope or "__getattr__" in scope
            return is_open or any(map(_is_fixture, list(scope.values())))
        made: Any = self._find(module, ":" + subject)
        if not issubclass(type(made), type) or type(made).__module__ not in _PLAIN_HOMES:
            return True
        return not all(
            each.__module__ in _PLAIN_HOMES
            or (each.__module__ in self.modules and "__init_subclass__" not in vars(each))
            for each in made.__mro__[1:]
        )

    def _users_of(self, name: str) -> list[tuple[Source, int, list[str]]]:
        if self.users is None:
            self.users = {}
            for source in self.sources.values():
                for index, row in enumerate(source.rows.split("\n")[1:-1]):
                    fields = row.split("\t")
                    for each in fields[6].split():
                        self.users.setdefault(each, []).append((source, index, fields))
        return self.users.get(name, [])

    def _takers(self, home: Source, names: list[str]) -> Iterator[tuple[Source, int]]:
        """The parts that use these names, also through other names. -1 is a file's loading."""
        if EVERYONE in names:
            yield home, -1
        left = [
            (home, form + name) for name in names for form in ("", ":", "=") if name != EVERYONE
        ]
        # The variable may be another module's, which calls it by its private name.
        left += [(each, ":" + name) for name in names for each in self._definers(name)]
        seen = set(left)
        while left:
            scope, name = left.pop()
            for source, index, fields in self._users_of(name):
                if name[0] == ":" and source is not scope:
                    continue
                if fields[0] in ("body", "load"):
                    yield source, index if fields[0] == "body" else -1
                more = {(source, each) for each in fields[5].split() if each[0] != "&"} - seen
                more = {each for each in more if not each[1].endswith("__")}
                seen |= more
                left += more

    def _definers(self, name: str) -> list[Source]:
        return [source for source, module in self.objects.items() if name in _scope_of(module)]

    def of(self, notes: set[Note]) -> set[Note]:
        found, takes = set(notes), self.takes
        left = list(takes.keys() & found)
        while left:
            new = takes[left.pop()] - found
            found |= new
            left += takes.keys() & new
        return found
