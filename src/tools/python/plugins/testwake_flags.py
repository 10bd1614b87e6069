"""Puts a call at the start of each function, which notes that it ran.

What is called is a constant of the code, so no namespace gains a name. It is a placeholder until
the code is linked, so that the code can be kept in a file. No line number changes.
"""

from __future__ import annotations

import ast
from types import CodeType
from typing import TYPE_CHECKING, Any

from testwake_syntax import docstring, last_name

if TYPE_CHECKING:
    from collections.abc import Callable

    from testwake_memos import Body
    from testwake_outline import Outline

_PLACEHOLDER = "\0testwake "
_LOOKUPS = ("get", "getattr", "hasattr", "isinstance", "id", "type", "len")


def _constant(name: object) -> ast.expr:
    """The compiler warns of a call of a literal, and takes this choice away only later."""
    value = ast.Constant(f"{_PLACEHOLDER}{name}")
    return ast.IfExp(ast.Constant(True), value, value)


def _call(name: str, index: int, place: ast.AST) -> ast.expr:
    call = ast.Call(_constant(name), [ast.Constant(f"{_PLACEHOLDER}{index}")], [])
    for each in ast.walk(call):
        _put(each, place)
    return call


def _put(node: Any, place: Any) -> Any:
    node.lineno = node.end_lineno = place.lineno
    node.col_offset = node.end_col_offset = place.col_offset
    return node


def _note(name: str, index: int, place: ast.AST) -> ast.stmt:
    return _put(ast.Expr(_call(name, index, place)), place)  # type: ignore[no-any-return]


def _between(first: str, last: str, index: int, block: list[ast.stmt]) -> list[ast.stmt]:
    guarded = ast.Try(block, [], [], [_note(last, index, block[-1])])
    return [_note(first, index, block[0]), _put(guarded, block[0])]


def _only_looks_up(node: ast.AST) -> bool:
    return not any(
        isinstance(each, (ast.Await, ast.Yield, ast.YieldFrom, ast.For, ast.While, ast.With))
        or (isinstance(each, ast.Call) and last_name(each.func) not in _LOOKUPS)
        or (isinstance(each, (ast.Attribute, ast.Subscript)) and type(each.ctx) is ast.Store)
        for each in ast.walk(node)
    )


def _keeping(index: int, block: list[ast.stmt], outer: set[str]) -> list[ast.stmt]:
    """Leaves out the way to a value that is there already, since that is taken very often."""

    def is_free(node: ast.AST) -> bool:
        stored = (each for each in ast.walk(node) if isinstance(each, ast.Name))
        return _only_looks_up(node) and not any(
            each.id in outer and type(each.ctx) is ast.Store for each in stored
        )

    working = [at for at, each in enumerate(block) if not is_free(each)]
    if not working:
        return block
    first, last = working[0], working[-1] + 1
    only = block[first]
    is_choice = isinstance(only, ast.If) and not only.orelse and is_free(only.test)
    # What is looked up before the choice is looked up by those who find the value too.
    if last == first + 1 and is_choice:
        only.body = _between("keep", "kept", index, only.body)  # type: ignore[attr-defined]
        return block
    return [*block[:first], *_between("keep", "kept", index, block[first:last]), *block[last:]]


def _flag(body: Body, takers: list[str] | None, tells_apart: bool) -> None:
    node, index = body.node, body.index
    start = int(docstring(node.body) is not None)
    block, place = node.body[start:], node.body[min(start, len(node.body) - 1)]
    if tells_apart and block:
        if takers == []:
            block = _keeping(index, block, body.reading.outer)
        elif takers is not None:
            block = _between("keep", "kept", index, block)
        can_wait = body.reading.yields or isinstance(node, ast.AsyncFunctionDef)
        if can_wait and not body.is_for_pytest:
            block = _between("open", "close", index, block)
    node.body[start:] = [_note("ran", index, place), *block]


def add_flags(outline: Outline, tells_apart: bool) -> None:
    """Changes the outline's tree. With `tells_apart`, it also notes what is kept or still open."""
    # Inner functions first, since an outer one's statements are searched.
    for body in reversed(outline.bodies):
        _flag(body, outline.facts["keepers"].get(body.index), tells_apart)


def link(code: CodeType, calls: dict[str, Callable[[int], object]], first_key: int) -> CodeType:
    def linked(value: object) -> object:
        if type(value) is CodeType:
            return link(value, calls, first_key)
        if type(value) is not str or not value.startswith(_PLACEHOLDER):
            return value
        name = value[len(_PLACEHOLDER) :]
        return calls.get(name) or first_key + int(name)

    return code.replace(co_consts=tuple(map(linked, code.co_consts)))
