"""Prints the outline of each named file. See Outlining ahead in docs/development/outlines.md."""

from __future__ import annotations

import ast
import sys
import warnings

from testwake_outline import HEADER, Outline
from testwake_syntax import VARIANT


def outline_of(path: str, source: bytes) -> str:
    try:
        with warnings.catch_warnings():
            # A project may take warnings for errors.
            warnings.simplefilter("error")
            tree = ast.parse(source)
            compile(tree, "<source>", "exec", dont_inherit=True)
        return Outline(path, source, tree).text()
    except (SyntaxError, Warning, ValueError, RecursionError, MemoryError):
        return HEADER + "doubt\tit does not compile cleanly\n"


def main() -> None:
    variant, *files = sys.argv[1:]
    if variant != VARIANT:
        sys.exit("the tests ran under another Python")
    for name in files:
        with open(name, "rb") as file:
            sys.stdout.buffer.write(outline_of(name, file.read()).encode(errors="replace"))
