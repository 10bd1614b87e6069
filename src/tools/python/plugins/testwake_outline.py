"""Divides a Python file into the parts that docs/development/outlines.md describes.

A function has a body, a definition, a docstring and annotations, each a part. A class has one name
for all that its objects can do, since installed code may ask them for anything. Some bodies are no
code: the run says that a test ran them if it finds that the test may look at what they stand for.
"""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING, Any
from zlib import crc32

from testwake_known import Known, is_quiet_module
from testwake_memos import Body
from testwake_syntax import DOCS, FUNCTIONS, LOOK, TYPES, Reading, digest, docstring, dotted
from testwake_syntax import parameters as parameters_of

if TYPE_CHECKING:
    from collections.abc import Iterable

    from testwake_syntax import Function

HEADER = "testwake outline 1\n"
# Python, unittest and pytest look for these in a module.
_IS_SOUGHT = re.compile(
    r"(?i)pytest|set_?up|tear_?down|collect_ignore|load_tests|__(?!(all|version|author)__)\w+__$"
).match
_ALL, _EXPORTS = "__all__", "__all__.items"
# `from m import f` uses `=f`, which any file's definition changes, and `m.f`, which an import in m
# does. So a file that comes to import a name does not change it for all others that do.
_ORIGINAL = "="
_HAS_TESTS = re.compile(rb"(?m)^\s*(?:async )?def test|pytest").search
_DEFINES_TESTS = re.compile(rb"(?m)^\s*(?:async )?def test").search
_SPECIAL = {"names": [":*"], "any name": ["*", ":*"], "any docstring": [DOCS], "tests": []}


def _forms(*names: str) -> list[str]:
    return [form + name for name in names for form in ("", ":", LOOK, _ORIGINAL)]


def stem_of(path: str) -> str:
    return "".join(path.rpartition("/")[2].partition(".")[0].split())


def _start_of(node: Any) -> int:
    return int(min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))))


class Outline:
    def __init__(self, path: str, source: bytes, tree: ast.Module) -> None:
        self.stem = stem_of(path)
        self.lines = source.splitlines()
        self.known = Known(tree)
        self.rows: list[str] = []
        self.bodies: list[Body] = []
        self.tests: list[str] = []
        # The names that are imported from each module which may have effects.
        self.loaded: dict[str, list[str]] = {}
        # Functions that code at the top hands to something which may call them once, and later.
        self.lazy: set[str] = set()
        # What the run has to know. testwake_sources.Source describes it.
        self.facts: dict[str, Any] = {"ids": {}, "lines": [], "handed": [], "conditions": []}
        # pytest and its plug-ins may take any new function of a test file for a test.
        self.has_tests = _HAS_TESTS(source) is not None
        self.unused = _unused_constants(tree) if _DEFINES_TESTS(source) else set()
        self._statements(tree.body, [])
        for module, names in self.loaded.items():
            # A name may be a module with effects of its own, or a fixture.
            index = self._row("body", "the imports from " + module, digest(" ".join(names)))
            self.facts["conditions"] += [(index, "imports", module)] if names else []
        for name, uses in _SPECIAL.items():
            text = " ".join(self.tests) if name == "tests" else ""
            label = name if name.startswith("any") else f"the file's {name}"
            self.facts["ids"][name] = self._row("body", label, digest(text), None, (), uses)
        by_name: dict[str, list[Body]] = {}
        for body in self.bodies:
            by_name.setdefault(body.node.name, []).append(body)
        takers = {body.index: body.takers(by_name, self.lazy) for body in self.bodies}
        self.facts["keepers"] = {at: names for at, names in takers.items() if names is not None}
        self.facts["functions"] = {
            (_start_of(each.node), each.node.name): each.index for each in self.bodies
        }

    def text(self) -> str:
        return HEADER + "".join(self.rows)

    def _row(
        self,
        kind: str,
        id: str,
        text: str = "-",
        node: Any = None,
        defines: Iterable[str] = (),
        uses: Iterable[str] = (),
    ) -> int:
        lines, layout = "", "-"
        if node:
            first, last = _start_of(node), node.end_lineno
            if kind != "body" and isinstance(node, FUNCTIONS):
                last = max(node.lineno, _start_of(node.body[0]) - 1)
            lines = f"{first}-{last}"
            layout = f"{first}.{crc32(b'|'.join(self.lines[first - 1 : last])):x}"
        names = (" ".join(sorted(set(each))) for each in (defines, uses))
        self.rows.append("\t".join((kind, id, text, lines, layout, *names)) + "\n")
        return len(self.rows) - 1

    def _part(
        self,
        kind: str,
        id: str,
        reading: Reading,
        node: Any,
        defines: Iterable[str] = (),
        uses: Iterable[str] = (),
        texts_are_code: bool = False,
    ) -> int:
        """For code that runs when the file is loaded."""
        names = reading.names(set(), self.known.has_star, texts_are_code)
        self._note_sights(-1, reading, set())
        if kind == "load":
            self.lazy.update(each.id for each in reading.handed if type(each) is ast.Name)
            if ast.Lambda.__name__ in reading.tokens:
                self.lazy.update(reading.variables)
        return self._row(kind, id, reading.digest(), node, defines, names.union(uses))

    def _note_sights(self, index: int, reading: Reading, local: set[str]) -> None:
        if reading.sees_lines():
            self.facts["lines"].append(index)
        known = self.known
        for name in sorted(set(map(dotted, reading.handed_on(local)))):
            root, dot, rest = name.partition(".")
            if root in reading.imported:
                self.facts["handed"].append((index, reading.imported[root] + dot + rest))
            elif root and root not in local and (known.has_star or root in known.meanings):
                self.facts["handed"].append((index, ":" + name))

    def _add_body(
        self, node: Function, name: str, uses: list[str], outer: Body | None = None
    ) -> Body:
        has_docstring = docstring(node.body) is not None and not node.name.startswith("test")
        reading = Reading(node.body[has_docstring:])
        reading.imported = {**(outer.reading.imported if outer else {}), **reading.imported}
        body = Body(node, reading, outer, self.known)
        names = reading.names(body.local | body.around, self.known.has_star, False, body.hidden)
        names.update(uses)
        body.index = self._row("body", "the function " + name, reading.digest(), node, (), names)
        self._note_sights(body.index, reading, body.local)
        self.bodies.append(body)
        for inner in reading.functions:
            self._add_body(inner, f"{name}.{inner.name}", [], body)
        return body

    def _effect(self, node: ast.stmt, owners: list[str]) -> None:
        reading = Reading([node])
        name = ", ".join(sorted(reading.values)[:3]) or "code"
        label = f"the top-level {name}" if not owners else f"the {name} of {'.'.join(owners)}"
        self._part("load", label, reading, node)
        for function in reading.functions:
            self._add_body(function, ".".join([*owners, function.name]), [])

    def _statements(self, body: list[ast.stmt], owners: list[str]) -> None:
        if docstring(body) is not None:
            self._docstring("the module", body, [":" + DOCS])
        for node in body:
            if isinstance(node, FUNCTIONS):
                self._function(node, owners)
            elif isinstance(node, ast.ClassDef):
                self._class(node, owners)
            elif isinstance(node, (ast.Import, ast.ImportFrom)):
                self._import(node)
            elif isinstance(node, ast.If) and self._branch(node):
                self._statements(node.orelse, owners)
            elif not _is_idle(node) and not self._constant(node):
                self._effect(node, owners)

    def _docstring(
        self, name: str, body: list[ast.stmt], defines: list[str], uses: Iterable[str] = ()
    ) -> None:
        text = docstring(body)
        place = None if text is None else body[0]
        defines = [*defines, DOCS, ":" + LOOK]
        self._row("name", "the docstring of " + name, digest(repr(text)), place, defines, uses)

    def _branch(self, node: ast.If) -> bool:
        """One that an import does not take."""
        is_main = ast.unparse(node.test) == "__name__ == '__main__'"
        if not is_main and self.known.meaning(node.test) != "typing.TYPE_CHECKING":
            return False
        if is_main and "__name__" in self.known.meanings:
            return False
        label = "the branch for " + ("__main__" if is_main else "TYPE_CHECKING")
        if not is_main:
            self._part("evaluated", label + " #test", Reading([node.test]), None)
        reading = Reading(node.body)
        names = reading.names(set(), self.known.has_star)
        index = self._row("body", label, reading.digest(), node, (), names)
        self.facts["conditions"].append((index, "true", "" if is_main else dotted(node.test)))
        for function in reading.functions:
            self._add_body(function, f"{function.name} #branch", [])
        return True

    def _constant(self, node: ast.stmt) -> bool:
        names = _assigned(node)
        reading = Reading([node]) if names else None
        if not reading or any(map(_IS_SOUGHT, names)) or not self.known.is_pure(reading):
            return False
        if not self.unused.isdisjoint(names):
            # pytest gives fixtures and plug-ins the module, and they may seek any name there.
            self._part("load", "the unused name " + ", ".join(names), reading, None)
        reading.variables -= {each for each in names if reading.tokens.count("$" + each) == 1}
        if names == [_ALL]:
            self._row(
                "name", "the exports", "-", None, [_EXPORTS], Reading([node]).names(set(), True)
            )
            reading.texts.clear()
        is_literal = type(node) is ast.Assign and type(node.value) is ast.Constant
        kind = "name" if is_literal and "Tuple" not in reading.tokens else "evaluated"
        self._part(kind, "the name " + ", ".join(names), reading, node, _forms(*names))
        return True

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        start = "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else ""
        for each in node.names:
            module, name = start or each.name, each.asname or each.name.partition(".")[0]
            if not is_quiet_module(module) and module not in self.loaded:
                self.loaded[module] = []
                self._row("load", "the import of " + module)
            label, text = f"the import of {name} #{module}", digest(f"{start} {each.name}")
            origin = start.rpartition(".")[2]
            uses = [] if is_quiet_module(module) or not start else [f"{origin}.{each.name}"]
            if name == "*":
                self._row("load", label, text, node, (), [_ALL, *uses])
                self._row("evaluated", label + " exports", text, None, (), [_EXPORTS])
                continue
            uses += [_ORIGINAL + each.name] if uses else []
            uses += [LOOK + each.name] if uses and each.asname else []
            defines = [name, ":" + name, f"{self.stem}.{name}"]
            if each.asname not in (None, each.name) or self.stem == "__init__":
                defines += _forms(name)
            defines += [] if start else each.name.split(".")[1:]
            is_sought = start == "__future__" or (start and _IS_SOUGHT(name))
            self._row("load" if is_sought else "evaluated", label, text, node, defines, uses)
        if start and not is_quiet_module(start):
            self.loaded[start] += [each.name for each in node.names]

    def _function(self, node: Function, owners: list[str]) -> None:
        name, known = ".".join([*owners, node.name]), self.known
        is_test = node.name.startswith("test")
        is_special = node.name.endswith("__") and bool(owners)
        body = self._add_body(node, name, [":" + each for each in (node.name, *owners)])
        self.facts["ids"][name] = body.index
        looks = [LOOK + each for each in owners]
        given = parameters_of(node)
        hints = [each.annotation for each in given] + [node.returns]
        types = Reading([hints, getattr(node, "type_params", [])], hands_on=False)
        reading = Reading([node.decorator_list, node.args.defaults, node.args.kw_defaults])
        counts = [len(node.args.posonlyargs), len(node.args.args), bool(node.args.vararg)]
        reading.add([type(node).__name__, body.reading.yields, counts, types.digest()])
        reading.add([each.arg for each in given])
        is_harmless = all(map(known.is_harmless, node.decorator_list)) and known.is_pure(reading)
        label = "the definition of " + name
        if not is_harmless or not known.is_pure(types) or (not owners and _IS_SOUGHT(node.name)):
            reading.add([hints, docstring(node.body)], hands_on=False)
            self._part("load", label, reading, node, (), types.names(set(), known.has_star, True))
        else:
            defaults = filter(None, (*node.args.defaults, *node.args.kw_defaults))
            is_plain = not node.decorator_list and all(
                type(each) is ast.Constant for each in defaults
            )
            defines = _forms(*owners) if is_special else _forms(node.name)
            if owners and not is_special:
                defines = [*defines[:-1], *([] if is_test else looks)]
            kind = "name" if is_plain and not self.has_tests else "evaluated"
            self._part(kind, label, reading, node, defines, texts_are_code=is_test)
            if not is_special:
                looks.append(LOOK + node.name)
            if types.variables or types.texts:
                defines = [*looks, TYPES]
                self._part("evaluated", "the types of " + name, types, None, defines, (), True)
            if docstring(node.body) is not None:
                self._docstring(name, node.body, [] if is_test else looks)
        if is_test:
            self.tests.append(name)

    def _class(self, node: ast.ClassDef, owners: list[str]) -> None:
        known, owners = self.known, [*owners, node.name]
        name = ".".join(owners)
        header = [node.bases, node.keywords, node.decorator_list, getattr(node, "type_params", [])]
        shape = Reading(header, hands_on=False)
        is_plain = known.has_plain_header(node) and known.is_pure(shape)
        if not is_plain or _IS_SOUGHT(node.name):
            self._part("load", "the making of " + name, Reading(header, hands_on=False), None)
        bases = [LOOK + each for each in shape.variables | shape.attributes]
        self._docstring(name, node.body, [LOOK + each for each in owners], bases)
        lineage = " ".join([node.name, *map(dotted, node.bases)]).lower()
        for member in node.body:
            if isinstance(member, FUNCTIONS):
                self._function(member, owners)
                if not (member.name.startswith("test") and "test" in lineage):
                    shape.add([member.name, list(map(known.meaning, member.decorator_list))])
            elif isinstance(member, ast.ClassDef):
                self._class(member, owners)
                shape.add(member.name)
            elif _assigned(member) and known.is_pure(Reading([member])):
                shape.add(member)
            elif not _is_idle(member):
                self._effect(member, owners)
        # A member's own name is no use of what else has that name.
        shape.variables -= {
            each for each in shape.own_variables() if shape.tokens.count("$" + each) == 1
        }
        defines = _forms(*owners) + ["__subclasses__"] * bool(node.bases)
        self._part("evaluated", "the class " + name, shape, node, defines)
        uses = [":" + each for each in owners]
        self.facts["ids"][name] = self._row("body", f"the class {name} #used", "-", None, (), uses)
        if not is_plain:
            # A metaclass or a decorator is shown all of it.
            uses += [LOOK + node.name]
            is_decorated = not all(map(known.only_wraps, node.decorator_list))
            kind = "load" if is_decorated else "body"
            members = digest(" ".join(getattr(each, "name", "") for each in node.body))
            index = self._row(kind, f"the class {name} #shown", members, None, (), uses)
            self.facts["conditions"] += [] if is_decorated else [(index, "shown", name)]


def _is_idle(node: ast.stmt) -> bool:
    return type(node) is ast.Pass or (type(node) is ast.Expr and type(node.value) is ast.Constant)


def _unused_constants(tree: ast.Module) -> set[str]:
    names = {name for each in tree.body for name in _assigned(each)}
    for node in ast.walk(tree) if names else ():
        if type(node) is ast.Name and type(node.ctx) is ast.Load:
            names.discard(node.id)
    return names


def _assigned(node: ast.stmt) -> list[str]:
    """Empty unless it only binds names."""
    targets: list[ast.expr] = []
    if isinstance(node, (ast.Assign, ast.AnnAssign)):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    flat = [one for each in targets for one in (each.elts if type(each) is ast.Tuple else [each])]
    names = [each.id for each in flat if type(each) is ast.Name]
    return names if len(names) == len(flat) else []
