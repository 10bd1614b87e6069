"""Finds the modules that code reaches without an import, once another test has loaded them."""

from __future__ import annotations

import sys
from opcode import opmap, opname
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Iterator

# How many low bits of each instruction's argument are flags. `dis` would be far too slow.
_ATTRIBUTE_FLAG_BITS = 1 if sys.version_info >= (3, 12) else 0
_GLOBAL_FLAG_BITS = 1 if sys.version_info >= (3, 11) else 0
_ATTRIBUTE_LOADS = [
    opmap[name] for name in ("LOAD_ATTR", "LOAD_METHOD") if opmap.get(name, 256) < 256
]
# Code that has one of these may look a module up by a plain string.
_LOOKUPS = frozenset(("modules", "getattr", "hasattr"))


def _all_code(code: CodeType) -> list[CodeType]:
    found = [code]
    for each in found:
        found += [constant for constant in each.co_consts if type(constant) is CodeType]
    return found


def _may_be_module(code: CodeType, at: int, scope: dict[str, Any]) -> bool:
    """Of what the instruction before `at` has loaded."""
    steps = code.co_code
    at -= 2
    while at > 0 and opname[steps[at]] == "CACHE":
        at -= 2
    operation, argument = opname[steps[at]], steps[at + 1]
    if operation in ("LOAD_GLOBAL", "LOAD_NAME"):
        name = code.co_names[
            argument >> _GLOBAL_FLAG_BITS if operation == "LOAD_GLOBAL" else argument
        ]
        return name not in scope or issubclass(type(scope[name]), ModuleType)
    is_first_argument = operation in ("LOAD_FAST", "LOAD_FAST_BORROW") and argument == 0
    return not (is_first_argument and code.co_varnames[:1] in (("self",), ("cls",)))


def _may_take_from_package(code: CodeType, attribute: str, scope: dict[str, Any]) -> bool:
    """Not where the name is a function's, or an attribute of what is surely no module."""
    # With more names, an argument takes two instructions.
    if len(code.co_names) > 127:
        return True
    steps, index = code.co_code, code.co_names.index(attribute) << _ATTRIBUTE_FLAG_BITS
    for operation in _ATTRIBUTE_LOADS:
        for flag in range(1 << _ATTRIBUTE_FLAG_BITS):
            at = -1
            while (at := steps.find(bytes((operation, index | flag)), at + 1)) >= 0:
                if at % 2 == 0 and _may_be_module(code, at, scope):
                    return True
    return False


class References:
    def __init__(self) -> None:
        self.scopes: dict[str, dict[str, Any]] = {
            name: vars(each)
            for name, each in sys.modules.copy().items()
            if type(each) is ModuleType
        }

    def of(self, module: CodeType, scope: dict[str, Any]) -> Iterator[str]:
        codes = _all_code(module)
        names = {name for code in codes for name in code.co_names}
        texts = {text for code in codes for text in code.co_consts if type(text) is str}
        words = {text for text in texts if text.isidentifier()} if names & _LOOKUPS else set()
        if "modules" in names:
            yield from words & self.scopes.keys()
        for text in texts:
            if "." in text and " " not in text:
                yield from self._named_in(text)
        packages = [scope[each].__name__ for each in names if type(scope.get(each)) is ModuleType]
        yield from packages
        # A function may import a package for itself.
        packages += names
        for package in packages:
            members = self.scopes.get(package, {})
            for name in (names | words) & members.keys() if "__path__" in members else ():
                if f"{package}.{name}" in self.scopes and (
                    name in words
                    or any(
                        name in code.co_names and _may_take_from_package(code, name, scope)
                        for code in codes
                    )
                ):
                    packages.append(f"{package}.{name}")
                    yield packages[-1]

    def _named_in(self, text: str) -> Iterator[str]:
        """As in `monkeypatch.setattr("app.mail.send", ...)`."""
        name = text.partition(":")[0]
        while "." in name and name not in self.scopes:
            name = name.rpartition(".")[0]
        # "app.txt" is no use of `app`.
        if name in self.scopes and ("." in name or text.split(".")[1] in self.scopes[name]):
            yield name
