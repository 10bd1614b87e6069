"""Small faults in sources and data files. A seed and a number always give the same fault."""

import ast
import contextlib
import functools
import io
import os
import random
import re
import time
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from fault_kinds import BY_RUNNER, Kind
from suite import Suite

OPPOSITES = [
    (" == ", " != "),
    (" === ", " !== "),
    (" < ", " >= "),
    (" > ", " <= "),
    (" + ", " - "),
    (" += ", " -= "),
    (" && ", " || "),
    (" and ", " or "),
    (" True", " False"),
    (" true", " false"),
]
SWAPS = dict(OPPOSITES) | {second: first for first, second in OPPOSITES}
OPERATOR_OR_NUMBER = re.compile("|".join(map(re.escape, SWAPS)) + r"|(?<![\w.])\d+(?![\w.])")
STRING_OR_COMMENT = re.compile(
    r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`"""
)
# Most of a binary fixture is payload that no test looks at.
HEADER_BYTES = 64
ATTEMPTS = 300
DATA = "data"
OPERATOR = "operator"


@dataclass
class Fault:
    file: str
    change: str
    content: bytes


def code_only(file: str, text: str) -> str:
    """Blanks strings and comments, and keeps every offset."""
    if not file.endswith(".py"):
        return STRING_OR_COMMENT.sub(lambda found: "_" * len(found[0]), text)
    lines = io.StringIO(text).readlines()
    kept = [["_" if each.strip() else each for each in line] for line in lines]
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type in (tokenize.NAME, tokenize.NUMBER, tokenize.OP):
            kept[token.start[0] - 1][token.start[1] : token.end[1]] = token.string
    return "".join("".join(line) for line in kept)


def replaced(file: str, text: str, place: tuple[int, int], new: str) -> Fault:
    start, end = place
    line = text.count("\n", 0, start) + 1
    content = text[:start] + new + text[end:]
    return Fault(file, f"line {line}: {text[start:end]!r} to {new!r}", content.encode())


def altered(value: str) -> str:
    if value.isdecimal():
        return str(int(value) + 1)
    return SWAPS.get(value) or SWAPS.get(f" {value}", f" {value}x")[1:]


def of_kind(kind: Kind, file: str, content: bytes, chance: random.Random) -> Fault | None:
    text = content.decode()
    places = list(re.finditer(kind.pattern, text, re.MULTILINE))
    if not places:
        return None
    found = chance.choice(places)
    new = altered(found["place"]) if kind.new is None else found.expand(kind.new)
    return replaced(file, text, found.span("place"), new)


def in_operator(file: str, content: bytes, chance: random.Random) -> Fault | None:
    text = content.decode()
    places = list(OPERATOR_OR_NUMBER.finditer(code_only(file, text)))
    if not places:
        return None
    found = chance.choice(places)
    return replaced(file, text, found.span(), altered(found[0]))


def in_data(file: str, content: bytes, chance: random.Random) -> Fault | None:
    if b"\0" not in content:
        with contextlib.suppress(UnicodeDecodeError):
            text = content.decode()
            words = list(re.finditer(r"[A-Za-z0-9]+", text))
            if not words:
                return None
            found = chance.choice(words)
            return replaced(file, text, found.span(), altered(found[0]))
    at = chance.randrange(min(len(content), HEADER_BYTES))
    flipped = content[:at] + bytes([content[at] ^ 0xFF]) + content[at + 1 :]
    return Fault(file, f"byte {at} inverted", flipped)


@contextlib.contextmanager
def seeded(suite: Suite, fault: Fault) -> Iterator[None]:
    path = suite.top / fault.file
    content, before = path.read_bytes(), path.stat()
    try:
        path.write_bytes(fault.content)
        yield
    finally:
        path.write_bytes(content)
        # Go's cache knows a data file by its time and size.
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        # A faulty test may have written snapshots or left files behind.
        if touched := suite.git("diff", "--name-only", "-z").split("\0")[:-1]:
            suite.git("--literal-pathspecs", "checkout", "--quiet", "--", *touched)
        suite.git("clean", "--force", "-d", "--quiet")


def compiles(suite: Suite, fault: Fault) -> bool:
    if suite.kind == "pytest":
        try:
            return bool(ast.parse(fault.content))
        except SyntaxError:
            return False
    command = ["go", "build", "-o", os.devnull, f"./{Path(fault.file).parent}"]
    if suite.kind == "vitest":
        command = [str(suite.top / "node_modules/.bin/esbuild"), f"./{fault.file}"]
        if not os.path.exists(command[0]):
            raise SystemExit(f"{command[0]} is missing. Install esbuild, which parses the faults.")
    with seeded(suite, fault):
        return suite.execute(command)[0].passed


def choose(suite: Suite, files: list[str], kind: str, seed: str) -> Fault | None:
    """None if no file has a place for this kind."""
    chance = random.Random(seed)
    others = {DATA: in_data, OPERATOR: in_operator}
    make = others.get(kind) or functools.partial(of_kind, BY_RUNNER[suite.kind][kind])
    for _ in range(ATTEMPTS):
        file = chance.choice(files)
        if (suite.top / file).is_symlink():
            continue
        fault = make(file, (suite.top / file).read_bytes(), chance)
        if fault and (kind == DATA or compiles(suite, fault)):
            # A .pyc knows its source by size and whole seconds, so no two faults share a second.
            time.sleep(1.05 - time.time() % 1)
            return fault
    return None


def kinds_for(runner: str) -> list[str]:
    """They are seeded in turn. Operators come most often, as they reach every function."""
    return [DATA, OPERATOR, *BY_RUNNER[runner], DATA, OPERATOR, OPERATOR]
