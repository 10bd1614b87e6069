"""Tells the tracer whose reads are whose. include/testwake/model/marks.hpp has the marks."""

from __future__ import annotations

import posix
from _thread import get_ident
from posix import getpid, register_at_fork

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

SHARED = ""
SEARCH = "search"
SERVING = "serving"
PASSING = "passing"
# Tests replace what `os` has, and pyfakefs also finds the plain functions in every module.
_access = posix.access.__call__  # type: ignore[operator]
working_folder = posix.getcwd.__call__  # type: ignore[operator]


def probe(path: str) -> bool:
    try:
        return bool(_access(path, 0))
    except ValueError:
        return False


def send(line: str) -> None:
    probe("/testwake-mark/" + line)


def claim(verb: str, context: str, path: str) -> None:
    send(f"{verb}/{context}\n{path if path.startswith('/') else f'{working_folder()}/{path}'}")


class Contexts:
    """What each thread is working for."""

    def __init__(self) -> None:
        self.stacks: dict[int, list[str]] = {}
        self.main = get_ident()
        self.needs: set[tuple[str, str]] = set()
        self.parts: list[str] = []
        # The context that each part was split off.
        self.wholes: dict[str, str] = {}
        self.count = 0
        # Called with a context, and whether it is about to be entered or left.
        self.on_change: Callable[[str, bool], None] | None = None
        # A forked process stays with whatever started it, however long it lives.
        self.is_fork = False
        register_at_fork(after_in_child=lambda: setattr(self, "is_fork", True))

    def current(self) -> str:
        stack = self.stacks.get(get_ident()) or self.stacks.get(self.main)
        return stack[-1] if stack else SHARED

    def enter(self, context: str) -> None:
        if self.on_change:
            self.on_change(context, True)
        stack = self.stacks.setdefault(get_ident(), [])
        if not self.is_fork and stack[-1:] != [context]:
            send("in/" + context)
        stack.append(context)

    def leave(self) -> None:
        stack = self.stacks[get_ident()]
        if self.on_change:
            self.on_change(stack[-1], False)
        left = stack.pop()
        if not self.is_fork and stack[-1:] != [left]:
            send("in/" + stack[-1] if stack else "out")

    def need(self, context: str, needed: str) -> None:
        if context != needed and (context, needed) not in self.needs:
            self.needs.add((context, needed))
            send(f"need/{context}\n{needed}")

    def split_off(self, keepers: list[str]) -> None:
        """The rest of what this thread does in its context counts for the keepers too."""
        stack = self.stacks.get(get_ident())
        if not stack or self.is_fork:
            return
        self.count += 1
        part = f"a result that is kept #{getpid()}.{self.count}"
        for context in (stack[-1], *keepers):
            self.need(context, part)
        self.parts.append(part)
        self.wholes[part] = self.wholes.get(stack[-1], stack[-1])
        stack[-1] = part
        send("in/" + part)

    def end(self, unit: str) -> None:
        for context in (unit, *self.parts):
            send("done/" + context)
        self.parts.clear()
