"""Reads a piece of syntax once, for its digest and for all that the rules ask about it."""

from __future__ import annotations

import ast
import re
import sys
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, Union

if TYPE_CHECKING:
    from collections.abc import Iterable

VARIANT = f"{sys.implementation.cache_tag}.{sys.version_info.micro}"
Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# `&f` is the name of what can be learnt from the object `f` without calling it.
LOOK = "&"
DOCS, TYPES = "__doc__", "__annotations__"
# What code may look up if it mentions one of these.
_REFLECTION = {
    **dict.fromkeys(("eval", "exec"), ("*", ":*")),
    **dict.fromkeys(("globals", "locals"), (":*",)),
    **dict.fromkeys(("__import__", "getmodule", "__globals__", "f_globals"), ("*", ":*")),
    **dict.fromkeys(("get_objects", "get_referrers"), ("*",)),
    **dict.fromkeys(("dir", "getmembers", "help", "pydoc", "doctest", "getdoc"), (DOCS, TYPES)),
    **dict.fromkeys(("get_type_hints", "get_annotations", "signature", "getfullargspec"), (TYPES,)),
}
_BUILT_IN = frozenset(("eval", "exec", "globals", "locals", "dir", "help"))
_LINES = frozenset(("lineno", "f_lineno", "tb_lineno", "co_firstlineno", "__firstlineno__"))
_TYPE_TESTS = ("isinstance", "issubclass", "super")
_GENERICS = frozenset(
    ("Union", "Optional", "Callable", "Type", "List", "Dict", "Tuple", "Iterable")
)
_BY_NAME = ("getattr", "hasattr", "setattr", "delattr", "object")
_WORDS = re.compile(r"[^\W\d]\w*").findall
_IS_PATH = re.compile(r"[\w.:%{}]{1,200}").fullmatch
# Fields whose value is only tested, or is a type.
_NOT_HANDED_ON = frozenset(("test", "type", "exc", "cls", "annotation", "returns", "comparators"))


def digest(text: str) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=12).hexdigest()


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def last_name(node: ast.AST) -> str:
    return node.id if type(node) is ast.Name else node.attr if type(node) is ast.Attribute else ""


def dotted(node: ast.AST) -> str:
    """Empty unless it is a chain of attributes from a name."""
    if type(node) is ast.Attribute:
        start = dotted(node.value)
        return start and f"{start}.{node.attr}"
    return node.id if type(node) is ast.Name else ""


def text_in(node: ast.AST) -> str | None:
    return node.value if type(node) is ast.Constant and type(node.value) is str else None


def docstring(body: list[ast.stmt]) -> str | None:
    return text_in(body[0].value) if body and type(body[0]) is ast.Expr else None


def parameters(function: Function) -> list[ast.arg]:
    given = function.args
    found = (*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg)
    return [each for each in found if each]


def is_generator(function: Function) -> bool:
    left: list[ast.AST] = list(function.body)
    while left:
        node = left.pop()
        if isinstance(node, (ast.Yield, ast.YieldFrom)):
            return True
        if not isinstance(node, (*FUNCTIONS, ast.Lambda)):
            left += ast.iter_child_nodes(node)
    return False


class Reading:
    """It leaves out the bodies of the functions that it meets, and lists those."""

    def __init__(self, nodes: Iterable[Any] = (), hands_on: bool = True) -> None:
        self.tokens: list[str] = []
        self.variables: set[str] = set()
        self.attributes: set[str] = set()
        self.texts: list[str] = []
        # Names and attributes that are used as values, so that any code may come to hold them.
        self.handed: list[ast.expr] = []
        self.functions: list[Function] = []
        self.calls: list[ast.Call] = []
        self.conditions: list[ast.AST] = []
        self.targets: list[ast.expr] = []
        self.values: dict[str, list[ast.expr]] = {}
        self.outer: set[str] = set()
        # Variables of comprehensions, which hide nothing from the code around them.
        self.inner: set[str] = set()
        self.imported: dict[str, str] = {}
        self.yields = False
        self.binds = False
        for node in nodes:
            self.add(node, hands_on)

    def digest(self) -> str:
        return digest("\0".join(self.tokens))

    def add(self, node: Any, hands_on: bool = True) -> None:
        kind = type(node)
        if kind is list:
            self.tokens.append("[")
            for each in node:
                self.add(each, hands_on)
            self.tokens.append("]")
        elif kind in _SPECIAL:
            _SPECIAL[kind](self, node, hands_on)
        elif isinstance(node, ast.AST):
            self._fields(node, True)
        else:
            self.tokens.append(repr(node))

    def _fields(self, node: ast.AST, hands_on: bool) -> None:
        self.tokens.append(type(node).__name__)
        for field in node._fields:
            known = len(self.texts)
            self.add(getattr(node, field, None), hands_on and field not in _NOT_HANDED_ON)
            if field == "annotation" and len(self.texts) > known:
                # A library may evaluate a hint that is in quotes.
                self.variables.update(_WORDS(" ".join(self.texts[known:])))
                self.attributes.update(_WORDS(" ".join(self.texts[known:])))

    def _name(self, node: ast.Name, hands_on: bool) -> None:
        self.tokens.append("$" + node.id)
        if type(node.ctx) is not ast.Load:
            self.targets.append(node)
        elif hands_on:
            self.handed.append(node)
        self.variables.add(node.id)

    def _attribute(self, node: ast.Attribute, hands_on: bool) -> None:
        self.tokens.append("." + node.attr)
        is_read = type(node.ctx) is ast.Load
        if not is_read:
            self.targets.append(node)
        elif hands_on:
            self.handed.append(node)
        if is_read or node.attr != DOCS:
            self.attributes.add(node.attr)
        if node.attr == "modules" and last_name(node.value).endswith("sys"):
            self.attributes.add("__import__")
        self.add(node.value, node.attr == "__dict__")

    def _constant(self, node: ast.Constant, _: bool) -> None:
        self.tokens.append(repr(node.value))
        if type(node.value) is str:
            self.texts.append(node.value)

    def _subscript(self, node: ast.Subscript, hands_on: bool) -> None:
        if type(node.ctx) is not ast.Load:
            self.targets.append(node)
        self.tokens.append("Subscript")
        self.add(node.value, not dotted(node.value))
        self.add(node.slice, hands_on and last_name(node.value) not in _GENERICS)

    def _operation(self, node: ast.BinOp, hands_on: bool) -> None:
        self._fields(node, hands_on or type(node.op) is not ast.BitOr)

    def _comprehension(self, node: ast.comprehension, _: bool) -> None:
        self.inner.update(map(last_name, ast.walk(node.target)))
        self._fields(node, True)

    def _call(self, node: ast.Call, _: bool) -> None:
        self.calls.append(node)
        self.tokens.append("Call")
        name, given = last_name(node.func), node.args
        if name == "vars" and not given:
            self.variables.add("globals")
        self.add(node.func, False)
        by_name = name in _BY_NAME and len(given) > 1 and text_in(given[1]) is not None
        self.add(given[:1], not by_name and name not in _TYPE_TESTS)
        self.add(given[1:], name not in _TYPE_TESTS)
        self.add(node.keywords)

    def _assignment(self, node: Any, _: bool) -> None:
        targets = node.targets if type(node) is ast.Assign else [node.target]
        self.binds = self.binds or type(node) is ast.NamedExpr
        for target in targets:
            if type(target) is ast.Name and node.value:
                self.values.setdefault(target.id, []).append(node.value)
        self._fields(node, True)

    def _choice(self, node: Any, _: bool) -> None:
        if type(node) is ast.BoolOp:
            self.conditions += node.values[:-1]
        else:
            self.conditions.append(node.test if hasattr(node, "test") else node.subject)
        self._fields(node, True)

    def _attempt(self, node: Any, _: bool) -> None:
        """A lookup that may fail is a test too."""
        if type(node) is ast.Try:
            may_fail = bool(node.handlers)
        else:
            may_fail = last_name(getattr(node.items[0].context_expr, "func", node)) == "suppress"
        if may_fail:
            self.conditions += filter(None, (getattr(each, "value", None) for each in node.body))
        self._fields(node, True)

    def _function(self, node: Function, _: bool) -> None:
        self.functions.append(node)
        self.add([type(node).__name__, node.name, docstring(node.body), is_generator(node)])
        self.add([node.decorator_list, node.args, node.returns, getattr(node, "type_params", [])])

    def _import(self, node: Any, _: bool) -> None:
        start = "." * node.level + (node.module or "") if type(node) is ast.ImportFrom else ""
        for each in node.names:
            self.attributes.update(each.name.split("."))
            top = each.name.partition(".")[0]
            place = start + "." * bool(start.strip(".")) + (each.name if each.asname else top)
            self.imported[each.asname or top] = place
        self._fields(node, True)

    def _outer(self, node: Any, _: bool) -> None:
        self.outer.update(node.names)
        self._fields(node, True)

    def _yield(self, node: ast.AST, _: bool) -> None:
        self.yields = True
        self._fields(node, True)

    def own_variables(self) -> set[str]:
        return {each.id for each in self.targets if type(each) is ast.Name} - self.outer

    def sees_lines(self) -> bool:
        return not (_LINES.isdisjoint(self.attributes) and _LINES.isdisjoint(self.texts))

    def handed_on(self, local: set[str]) -> list[ast.expr]:
        """What is only put into a local variable is handed on when that variable is."""
        names = {dotted(each).partition(".")[0] for each in self.handed}
        # An inner function may hand on any of them.
        unhanded = () if self.functions else local - names
        stays = {id(value) for name in unhanded for value in self.values.get(name, ())}
        return [
            each
            for each in self.handed
            if id(each) not in stays and not (type(each) is ast.Name and each.id in local)
        ]

    def names(
        self,
        local: set[str],
        has_star: bool,
        texts_are_code: bool = False,
        hidden: Iterable[str] = (),
    ) -> set[str]:
        """With `import *`, any variable may be another file's. No `hidden` one is the file's."""
        variables, found = set(self.variables), set(self.attributes)
        for text in self.texts:
            if texts_are_code or _IS_PATH(text):
                found.update(_WORDS(text))
            if texts_are_code:
                variables.update(_WORDS(text))
        for name in _REFLECTION.keys() & ((variables - local) | (self.attributes - _BUILT_IN)):
            found.update(_REFLECTION[name])
        found.update(":" + each for each in variables.difference(hidden))
        found.update(LOOK + last_name(each) for each in self.handed_on(local))
        for name, place in self.imported.items():
            if LOOK + name in found:
                found.add(LOOK + place.rpartition(".")[2])
        return found | variables.difference(hidden) if has_star else found


_SPECIAL: dict[type, Any] = {
    ast.Name: Reading._name,
    ast.Attribute: Reading._attribute,
    ast.Constant: Reading._constant,
    ast.Subscript: Reading._subscript,
    ast.Call: Reading._call,
    ast.BinOp: Reading._operation,
    ast.comprehension: Reading._comprehension,
    **dict.fromkeys((ast.Tuple, ast.List), Reading._fields),
    **dict.fromkeys((ast.Assign, ast.AnnAssign, ast.NamedExpr), Reading._assignment),
    **dict.fromkeys((ast.If, ast.IfExp, ast.While, ast.BoolOp), Reading._choice),
    getattr(ast, "Match", ast.If): Reading._choice,
    **dict.fromkeys((ast.Try, ast.With), Reading._attempt),
    **dict.fromkeys(FUNCTIONS, Reading._function),
    **dict.fromkeys((ast.Import, ast.ImportFrom), Reading._import),
    **dict.fromkeys((ast.Global, ast.Nonlocal), Reading._outer),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), Reading._yield),
}
