"""Small faults in sources and data files. A seed and a number always give the same fault."""

import ast
import contextlib
import io
import os
import random
import re
import time
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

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
ATTEMPTS = 200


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


def replaced(file: str, text: str, found: re.Match[str], new: str) -> Fault:
    line = text.count("\n", 0, found.start()) + 1
    content = text[: found.start()] + new + text[found.end() :]
    return Fault(file, f"line {line}: {found[0].strip()} to {new.strip()}", content.encode())


def in_source(file: str, content: bytes, chance: random.Random) -> Fault | None:
    text = content.decode()
    places = list(OPERATOR_OR_NUMBER.finditer(code_only(file, text)))
    if not places:
        return None
    found = chance.choice(places)
    return replaced(file, text, found, SWAPS.get(found[0]) or str(int(found[0]) + 1))


def in_data(file: str, content: bytes, chance: random.Random) -> Fault | None:
    if b"\0" not in content:
        with contextlib.suppress(UnicodeDecodeError):
            text = content.decode()
            words = list(re.finditer(r"[A-Za-z0-9]+", text))
            if not words:
                return None
            found = chance.choice(words)
            return replaced(file, text, found, found[0] + ("1" if found[0].isdigit() else "x"))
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


def choose(suite: Suite, files: list[str], is_data: bool, seed: str) -> Fault:
    chance = random.Random(seed)
    for _ in range(ATTEMPTS):
        file = chance.choice(files)
        if (suite.top / file).is_symlink():
            continue
        fault = (in_data if is_data else in_source)(file, (suite.top / file).read_bytes(), chance)
        if fault and (is_data or compiles(suite, fault)):
            # A .pyc knows its source by size and whole seconds, so no two faults share a second.
            time.sleep(1.05 - time.time() % 1)
            return fault
    raise SystemExit(f"No fault fits {files[0]} and the like. Widen --sources or --data.")
