"""Finds the functions whose work may be kept, so that a later test gets it without running it."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from testwake_syntax import dotted, last_name, parameters, text_in, words

if TYPE_CHECKING:
    from testwake_known import Known
    from testwake_syntax import Function, Reading

# In place of a name: whoever loads the file may get what is kept.
EVERYONE = "*"
_CHANGING = words(
    """add append appendleft clear discard extend insert pop popitem put register remove set
    setdefault update __setitem__ __setattr__"""
)
_BY_NAME = ("getattr", "hasattr", "setattr", "__setattr__")
_REMOVING = words("clear discard pop popitem remove")
_CALL = "()"
# Starts a place that is a variable and no attribute.
_VARIABLE = "$"
_GETTERS = ("get", "setdefault")
_FRESH = ("list", "dict", "set", "bytearray", "deque", "defaultdict", "sorted")
# Python calls these only while the value is missing.
_ON_A_MISS = ("__getattr__", "__missing__", "__get__", "_missing_")
_RUNNERS = ("pytest.fixture", "pytest.hookimpl", "pytest_asyncio.fixture")


def _places(root: str, steps: list[str]) -> set[str]:
    """A method's result may be anything, so only what is set on it is a place."""
    if _CALL in steps[1:]:
        return set(steps[: steps.index(_CALL, 1)]) - {_CALL}
    return set(steps) - {_CALL} or (set() if root in ("self", "cls") else {_VARIABLE + root})


class Body:
    """A function, with the places that it tests and fills: variables and attributes."""

    def __init__(self, node: Function, reading: Reading, outer: Body | None, known: Known) -> None:
        self.node, self.reading, self.known = node, reading, known
        self.given = {each.arg for each in parameters(node)}
        self.local = self.given | reading.own_variables()
        self.around: set[str] = outer.around | outer.local if outer else set()
        # Variables that end with the outer call, since no inner function outlives that.
        self.passing: set[str] = set()
        if outer and not outer.hands_on_functions():
            self.passing = (outer.passing | outer.local - outer.given) - self.local
        self.index = 0
        self.is_for_pytest = any(known.meaning(each) in _RUNNERS for each in node.decorator_list)
        # Variables that surely hide a global. A class's body has a scope of its own.
        self.hidden = set() if "ClassDef" in reading.tokens else self.local - reading.inner
        self.hidden = (self.hidden | outer.hidden if outer else self.hidden) - reading.outer
        if self.is_for_pytest or node.name.startswith("test"):
            # pytest looks for their fixtures among the globals.
            self.hidden -= self.given
        # Each place, with the last line that fills it.
        self.filled: dict[str, int] = {}
        # Names under which other code finds what this has put into a module or a class.
        self.lasting: set[str] = set()
        self.fills_an_argument = False
        for target in reading.targets:
            if type(target) is not ast.Name or target.id in reading.outer:
                self._fill(target, target.lineno, type(getattr(target, "ctx", 0)) is ast.Del)
        for call in reading.calls:
            for each in self._without_alias(call):
                if (name := last_name(each.func)) in _CHANGING or name == "setattr":
                    self._fill(each, call.lineno, name in _REMOVING)

    def _without_alias(self, call: ast.Call) -> list[ast.Call]:
        """As after `add = self.items.append`."""
        values = self.reading.values.get(call.func.id, []) if type(call.func) is ast.Name else []
        if values and all(type(each) is ast.Attribute for each in values):
            return [ast.Call(each, call.args, call.keywords) for each in values]
        return [call]

    def hands_on_functions(self) -> bool:
        reading = self.reading
        inner = {each.name for each in reading.functions}
        is_decorated = any(each.decorator_list for each in reading.functions)
        is_handed = not inner.isdisjoint(map(last_name, reading.handed_on(self.local)))
        return (
            is_decorated or is_handed or "Lambda" in reading.tokens or "ClassDef" in reading.tokens
        )

    def _chain(self, node: ast.AST, depth: int = 0) -> list[tuple[str, list[str]]]:
        """The variables that an expression may start from, each with the attributes on the way."""
        steps: list[str] = []
        while type(node) is not ast.Name:
            if type(node) is ast.Attribute:
                steps.append(node.attr)
            elif type(node) is ast.Subscript:
                steps += filter(None, [text_in(node.slice)])
            elif type(node) is ast.Call:
                name, given = last_name(node.func), node.args
                if name in _BY_NAME and len(given) > 1:
                    steps.append(text_in(given[1]) or "__dict__")
                    node = given[0]
                elif type(node.func) is ast.Attribute:
                    steps += filter(None, map(text_in, given[:1] if name == "get" else ()))
                    steps += [_CALL] * (name not in _GETTERS and bool(steps or depth))
                    node = node.func.value
                else:
                    root = {"type": "cls", "globals": "globals"}.get(name, "self")
                    inner = "__dict__" if name == "vars" else name + "()"
                    return [] if name in _FRESH and not steps else [(root, [*steps, inner])]
                continue
            elif type(node) is ast.BoolOp:
                node = node.values[0]
                continue
            elif type(node) not in (ast.NamedExpr, ast.Await):
                return [("self", steps)] if steps else []
            node = node.value  # type: ignore[attr-defined]
        values = self.reading.values.get(node.id, []) if node.id in self.local and depth < 3 else []
        found = [
            (root, steps + more) for each in values for root, more in self._chain(each, depth + 1)
        ]
        return found if values and node.id not in self.given else [*found, (node.id, steps)]

    def places(self, node: ast.AST) -> set[str]:
        return {each for root, steps in self._chain(node) for each in _places(root, steps)}

    def _fill(self, node: ast.AST, line: int, only_removes: bool) -> None:
        known = self.known
        for root, steps in self._chain(node):
            is_global = root not in self.local and root not in self.around
            if not steps and (root in self.passing or (is_global and root in known.modules)):
                continue
            if not only_removes:
                self.filled.update(dict.fromkeys(_places(root, steps), line))
                self.fills_an_argument |= root in self.given and root not in ("self", "cls")
            if _CALL in steps:
                continue
            if root == "globals":
                self.lasting.add(EVERYONE)
            elif root == "cls" or "__class__" in steps:
                self.lasting.update(set(steps) - {"__class__"})
            elif is_global and root in known.modules:
                # What a test leaves in another module is compared, as a change to the process.
                self.lasting.update([] if self.node.name.startswith("test") else steps[-1:])
            elif is_global and (root in known.meanings or root in self.reading.outer):
                origin = known.meanings.get(root, "").rpartition(".")[2]
                self.lasting.add(origin if root in known.imported and origin else root)

    def callees(self) -> set[str]:
        return {last_name(each.func) for each in self.reading.calls}

    def fills_what_it_tests(self, others: dict[str, list[Body]]) -> bool:
        filled = dict(self.filled)
        for call in self.reading.calls:
            name = last_name(call.func)
            if dotted(call.func) in (name, "self." + name, "cls." + name):
                for callee in others.get(name, ()):
                    inner = [each for deeper in callee.callees() for each in others.get(deeper, ())]
                    for body in (callee, *(each for each in inner if each.node.name[0] == "_")):
                        places = body.filled.keys() - {_VARIABLE + each for each in body.local}
                        filled.update(dict.fromkeys(places, call.lineno))
                    given = [*call.args, *(each.value for each in call.keywords)]
                    for each in given if callee.fills_an_argument else ():
                        filled.update(dict.fromkeys(self.places(each), call.lineno))
            elif name == "setdefault" and self.places(call):
                return True
        # A cache of its own class, as in `store.save(key, value)` after `store.find(key)`.
        told = {
            dotted(call.func.value): call.lineno
            for call in self.reading.calls
            if type(call.func) is ast.Attribute and len(call.args) + len(call.keywords) > 1
        }
        told = {name: line for name, line in told.items() if self._may_last(name)}
        conditions = self.reading.conditions if filled or told else []
        if self.node.name == "__init__":
            # Its object is new, unless it starts by asking.
            conditions = conditions[:1]
        for condition in conditions:
            for node in ast.walk(condition):
                if not isinstance(node, (ast.Name, ast.Attribute, ast.Call)):
                    continue
                lines = [filled.get(place, 0) for place in self.places(node)]
                for each in self.reading.values.get(last_name(node), [node]):
                    asked = each.value if type(each) is ast.Await else each
                    if type(asked) is ast.Call and type(asked.func) is ast.Attribute and asked.args:
                        line = told.get(dotted(asked.func.value), 0)
                        lines += [line] * (line > asked.lineno)
                if max(lines, default=0) >= node.lineno:
                    return True
        return False

    def _may_last(self, name: str) -> bool:
        root = name.partition(".")[0]
        return name not in ("", "self", "cls") and root not in self.known.modules

    def takers(self, others: dict[str, list[Body]], lazy: set[str]) -> list[str] | None:
        """None if nothing is kept. Else whoever runs it gets that, and whoever uses these names."""
        name, known = self.node.name, self.known
        found = set(self.lasting)
        is_wrapped = not all(map(known.only_wraps, self.node.decorator_list))
        if name in lazy or (is_wrapped and not self.is_for_pytest and not name.startswith("test")):
            found.add(EVERYONE if name.endswith("__") else name)
        if name in _ON_A_MISS and self.filled:
            found.add(EVERYONE)
        if found or self.fills_what_it_tests(others):
            return sorted(found)
        return None
