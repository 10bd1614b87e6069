"""Compiles the repository's files with their outlines, and keeps both between runs.

Python's and pytest's .pyc files are neither read nor written for them, so no other run gets a flag.
"""

from __future__ import annotations

import ast
import marshal
import posix
import sys
from _io import FileIO
from hashlib import blake2b
from types import CodeType
from typing import TYPE_CHECKING, Any

from testwake_flags import add_flags
from testwake_outline import Outline
from testwake_syntax import VARIANT

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    # Changes a file's tree, given its source and path.
    Rewrite = Callable[[ast.Module, bytes, str], None]

# Tests replace what `os` has.
_rename = posix.rename.__call__  # type: ignore[operator]
_random = posix.urandom.__call__  # type: ignore[operator]
# A part's key is its index plus a multiple of this, which tells the file.
KEYS_PER_FILE = 1 << 20


def read(path: str) -> bytes:
    with FileIO(path) as file:
        return file.readall()


def _write(path: str, data: bytes) -> None:
    draft = f"{path}.{_random(6).hex()}"
    with FileIO(draft, "w") as file:
        if file.write(data) != len(data):
            raise OSError("the disk is full")
    _rename(draft, path)


def all_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if type(each) is CodeType:
            yield from all_code(each)


class Source:
    """One file that has been loaded."""

    def __init__(
        self, path: str, text: bytes, number: int, rewrite: Rewrite | None, rewriter: str
    ) -> None:
        """`rewriter` stands for what `rewrite` does."""
        self.path, self.text, self.number = path, text, number
        self.first_key = number * KEYS_PER_FILE
        self.outline = ""
        self.rows = ""
        # The contexts that imported it, and its names as a module.
        self.loaders: set[str] = set()
        self.modules: set[str] = set()
        self.rewrite, self.rewriter = rewrite, rewriter
        # Notes that count for whoever loads it, and why every byte does, if so.
        self.for_loaders: set[Any] = set()
        self.doubt = ""
        self.is_collected = False
        self.plain: CodeType | None = None
        # What its loader was last given.
        self.code: CodeType | None = None
        # ids: the parts that stand for a function, a class or a way of looking at the file.
        # functions: each one's part, by its first line and name.
        # keepers: by part, the names through which others get what it keeps.
        # lines: the parts that may see line numbers, where -1 is the top of the file.
        # handed: parts, each with a dotted name that it uses as a value.
        # conditions: parts that count for whoever loads the file, if the run finds something.
        self.facts: dict[str, Any] = {}

    def key(self, id: str) -> int:
        return self.first_key + int(self.facts["ids"][id])

    def keys_within(self, code: CodeType) -> list[int]:
        """Of a function and those in it. Code that is no function has none."""
        functions = self.facts["functions"]
        found = (functions.get((each.co_firstlineno, each.co_name)) for each in all_code(code))
        return [self.first_key + each for each in found if each is not None]

    def key_of(self, code: CodeType) -> int | None:
        index = self.facts["functions"].get((code.co_firstlineno, code.co_name))
        return None if index is None else self.first_key + int(index)

    def compile(self, tree: ast.Module) -> CodeType:
        if self.rewrite:
            self.rewrite(tree, self.text, self.path)
        return compile(tree, self.path, "exec", dont_inherit=True)

    def without_flags(self, code: CodeType) -> CodeType | None:
        self.plain = self.plain or self.compile(ast.parse(self.text, self.path))
        place = (code.co_firstlineno, code.co_name, code.co_freevars)
        return next(
            (
                each
                for each in all_code(self.plain)
                if (each.co_firstlineno, each.co_name, each.co_freevars) == place
            ),
            None,
        )

    def prepare(self, folder: str, flags: str) -> CodeType:
        """`flags` is `none`, `plain` or `apart`."""
        how = f"{VARIANT} {sys.flags.optimize} {flags} {self.rewriter} {self.path}\0"
        name = blake2b(how.encode(errors="surrogateescape") + self.text, digest_size=16).hexdigest()
        self.outline = f"{folder}/py-{name}.outline"
        try:
            self.rows = read(self.outline).decode()
            self.facts, code = marshal.loads(read(f"{folder}/py-{name}.code"))
            if self.rows.count("\n") == self.facts["rows"]:
                return code  # type: ignore[no-any-return]
        except (OSError, EOFError, ValueError):
            pass
        tree = ast.parse(self.text, self.path)
        outline = Outline(self.path, self.text, tree)
        if flags != "none":
            add_flags(outline, flags == "apart")
        code = self.compile(tree)
        self.rows, self.facts = outline.text(), outline.facts
        self.facts["rows"] = self.rows.count("\n")
        _write(self.outline, self.rows.encode(errors="replace"))
        _write(f"{folder}/py-{name}.code", marshal.dumps((self.facts, code)))
        return code
