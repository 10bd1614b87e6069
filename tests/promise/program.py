"""A small program in no language, its random edits, and what all its renderers share."""

import copy
import re
from dataclasses import dataclass, field
from string import Template

MODULES, PER_MODULE, TEST_FILES, TESTS = 3, 6, 2, 8
# A test fails on a value as large as this.
BUG = 1_000_000
KINDS = [
    *("constant", "function", "default", "decorator", "override", "method", "tag", "export"),
    *("memo", "import time", "line", "pragma", "data"),
]
_OPTION = re.compile(r"«(.*?)\|(.*?)»", re.DOTALL)


@dataclass
class Use:
    of: int
    # Each language has several ways to reach another module's name.
    way: int


@dataclass
class Definition:
    at: int
    kind: str
    # Each language has several forms of a kind.
    form: int
    number: int
    uses: list[Use]
    has_option: bool = False
    comments: int = 0
    # If not 0, it is followed by one of the lines that do not compile or load.
    breakage: int = 0

    @property
    def name(self):
        return f"N{self.at}"

    @property
    def module(self):
        return self.at // PER_MODULE


@dataclass
class Check:
    """One test."""

    file: int
    use: Use
    argument: int


@dataclass
class Program:
    definitions: list[Definition] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)


def pick(choices, number):
    return choices[number % len(choices)]


class Author:
    """Draws a program, and then edits it."""

    def __init__(self, rng):
        self.rng, self.program = rng, Program()
        count = MODULES * PER_MODULE
        kinds = KINDS + rng.choices(KINDS, k=count - len(KINDS))
        rng.shuffle(kinds)
        for at, kind in enumerate(kinds):
            made = Definition(at, kind, rng.randrange(2520), rng.randint(1, 9), self._uses(at))
            self.program.definitions.append(made)
        self.program.checks = [self._check(at % TEST_FILES) for at in range(TESTS)]
        self.sound_versions = [copy.deepcopy(self.program)]

    def _uses(self, at):
        # A module cannot ask for its own exports while it loads.
        earlier = [
            each.at
            for each in self.program.definitions[:at]
            if each.kind != "export" or each.module != at // PER_MODULE
        ]
        drawn = self.rng.sample(earlier, min(len(earlier), self.rng.randint(1, 2)))
        return [Use(each, self.rng.randrange(2520)) for each in drawn]

    def _check(self, file):
        use = Use(self.rng.randrange(len(self.program.definitions)), self.rng.randrange(2520))
        return Check(file, use, self.rng.randrange(3))

    def edit(self):
        """Starts from the last version without a planted fault."""
        rng = self.rng
        self.program = program = copy.deepcopy(self.sound_versions[-1])
        step = rng.choice(
            ["number"] * 3 + ["option"] * 5 + ["uses", "comment", "test", "revert", "bug", "break"]
        )
        # Most edits go to what a test uses, or to what that uses.
        one = program.definitions[rng.choice(program.checks).use.of]
        while one.uses and rng.random() < 0.4:
            one = program.definitions[rng.choice(one.uses).of]
        if rng.random() < 0.2:
            one = rng.choice(program.definitions)
        if step in ("number", "bug"):
            one.number += 1 if step == "number" else BUG
        elif step == "option":
            one.has_option = not one.has_option
        elif step == "uses":
            one.uses = self._uses(one.at)
        elif step == "comment":
            one.comments += 1
        elif step == "break":
            one.breakage = rng.randint(1, 2520)
        elif step == "test":
            program.checks.append(self._check(rng.randrange(TEST_FILES)))
        else:
            self.program = copy.deepcopy(rng.choice(self.sound_versions))
        if step not in ("bug", "break"):
            self.sound_versions.append(self.program)
        return step if step in ("test", "revert") else f"{step} of the {one.kind} {one.name}"


class Renderer:
    """A language. Each test appends its number and the value that it sees to the file $SEEN.

    A form is a definition and the expression that uses it. In a definition, `$name` is its name,
    `$n` its number, `$a` and `$b` are uses of earlier ones with the variable `x`, `$top` is a use
    with no variable, and «off|on» is its option. In a use, `$x` is the argument and `$home` the
    module. The number of a `data` form lies in the file NAME.txt beside the module.
    """

    needs: tuple[str, ...] = ()
    command: str
    forms: dict[str, list[tuple[str, str]]]
    broken_lines: tuple[str, ...]
    comment: str

    def __init__(self, program):
        self.program = program

    def reference(self, used, way, module):
        """To a definition, from a module or, with None, from a test."""
        raise NotImplementedError

    def sources(self):
        raise NotImplementedError

    def data_file(self, definition):
        return f"{definition.name}.txt"

    def files(self):
        data = [each for each in self.program.definitions if each.kind == "data"]
        return self.sources() | {self.data_file(each): str(each.number) for each in data}

    def of_module(self, module):
        return [each for each in self.program.definitions if each.module == module]

    def of_test_file(self, file):
        return [(at, each) for at, each in enumerate(self.program.checks) if each.file == file]

    def imports(self, uses, module):
        """The other modules' definitions among these uses, each with its way."""
        found = [(self.program.definitions[use.of], use.way) for use in uses]
        return sorted(
            (each for each in found if each[0].module != module), key=lambda each: each[0].at
        )

    def imports_of_module(self, module):
        return self.imports([use for each in self.of_module(module) for use in each.uses], module)

    def imports_of_test_file(self, file):
        return self.imports([each.use for _, each in self.of_test_file(file)], None)

    def expression(self, use, argument, module=None):
        used = self.program.definitions[use.of]
        return Template(pick(self.forms[used.kind], used.form)[1]).substitute(
            name=self.reference(used, use.way, module),
            plain=used.name,
            home=f"m{used.module}",
            x=argument,
        )

    def text(self, one):
        def term(at, argument):
            has_it = at < len(one.uses)
            return self.expression(one.uses[at], argument, one.module) if has_it else argument

        form = pick(self.forms[one.kind], one.form)[0]
        text = Template(_OPTION.sub(lambda found: found[1 + one.has_option], form)).substitute(
            name=one.name, n=one.number, a=term(0, "x"), b=term(1, "x"), top=term(0, "1")
        )
        broken = [pick(self.broken_lines, one.breakage)] if one.breakage else []
        return "\n".join([*[f"{self.comment} A comment."] * one.comments, text, *broken])
