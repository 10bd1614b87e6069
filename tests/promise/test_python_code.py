"""The promise below the file, on generated Python: the tests that fail are those that have to."""

import json
import random
import sys

import pytest

MODULES, PER_MODULE, STEPS = 3, 6, 3
# Each way to define `{name}`, which is worth `{value}`, with the expression that gets that.
KINDS = [
    ("{name} = {value}", "{name}"),
    ("def {name}(): return {value}", "{name}()"),
    ("def {name}(given={value}): return given", "{name}()"),
    ("{name} = lambda: {value}", "{name}()"),
    ("@functools.cache\ndef {name}(): return {value}", "{name}()"),
    ("@wrap\ndef {name}(): return {value}", "{name}()"),
    ("@once\ndef {name}(): return {value}", "{name}()"),
    ("def {name}(): yield {value}", "next({name}())"),
    ("class {name}:\n    field = {value}", "getattr({name}(), 'fi' + 'eld')"),
    ("class {name}:\n    def __int__(self): return {value}", "int({name}())"),
    ("@dataclasses.dataclass\nclass {name}:\n    field: int = {value}", "{name}().field"),
    (
        "class Of{name}:\n    @functools.cached_property\n    def got(self): return {value}\n"
        "{name} = Of{name}()",
        "{name}.got",
    ),
    (
        "_{name} = None\ndef {name}():\n    global _{name}\n"
        "    if _{name} is None: _{name} = [{value}]\n    return _{name}[0]",
        "{name}()",
    ),
    ("def {name}():\n    '''{number}'''", "int({name}.__doc__)"),
]
HEAD = """\
import dataclasses, functools
def wrap(function): return lambda: function()
def once(function):
    held = []
    def wrapper():
        if not held: held.append(function())
        return held[0]
    return wrapper
"""


class Program:
    """Each definition is a number of its own plus some earlier definitions."""

    def __init__(self, rng):
        self.rng = rng
        count = MODULES * PER_MODULE
        self.kinds = [rng.choice(KINDS) for _ in range(count)]
        self.numbers = [1] * count
        self.uses = [self.draw_uses(at) for at in range(count)]
        self.comments = [0] * MODULES
        self.tested = [rng.randrange(count) for _ in range(2 * count)]
        self.expected = [self.value(at) for at in self.tested]

    def draw_uses(self, at):
        return self.rng.sample(range(at), min(at, self.rng.choice([0, 1, 1, 2])))

    def value(self, at):
        is_sum = "{value}" in self.kinds[at][0]
        return self.numbers[at] + is_sum * sum(map(self.value, self.uses[at]))

    def expression(self, at, module):
        home = at // PER_MODULE
        return self.kinds[at][1].format(name=f"n{at}" if home == module else f"m{home}.n{at}")

    def write(self, sandbox):
        for module in range(MODULES):
            lines = ["# A comment."] * self.comments[module]
            lines += [*(f"import m{each}" for each in range(module)), HEAD]
            for at in range(module * PER_MODULE, (module + 1) * PER_MODULE):
                terms = [self.expression(each, module) for each in self.uses[at]]
                number = self.numbers[at]
                value = " + ".join([str(number), *terms])
                lines.append(self.kinds[at][0].format(name=f"n{at}", value=value, number=number))
            sandbox.write(f"m{module}.py", "\n".join(lines) + "\n")
            tests = [
                f"def test_{place}(): assert {self.expression(at, None)} == {self.expected[place]}"
                for place, at in enumerate(self.tested)
                if at // PER_MODULE == module
            ]
            sandbox.write(f"test_m{module}.py", "\n".join([f"import m{module}", *tests, ""]))

    def failing(self):
        pairs = enumerate(zip(self.tested, self.expected, strict=True))
        return {f"test_{place}" for place, (at, value) in pairs if self.value(at) != value}

    def edit(self):
        at = self.rng.randrange(len(self.kinds))
        step = self.rng.choice(["number", "number", "uses", "kind", "comment"])
        if step == "number":
            self.numbers[at] += 1
        elif step == "uses":
            self.uses[at] = self.draw_uses(at)
        elif step == "kind":
            self.kinds[at] = self.rng.choice(KINDS)
        else:
            self.comments[at // PER_MODULE] += 1
        return f"{step} of n{at}"


def test_generated_python(sandbox, seed, pytestconfig):
    if seed % 12 and pytestconfig.getoption("seeds") == "0:25":
        pytest.skip("three of the usual seeds fit the time")
    program = Program(random.Random(seed))
    python = pytestconfig.getoption("python") or sys.executable
    by_test = seed % 5 != 4
    sandbox.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    sandbox.write(".gitignore", "__pycache__\n.pytest_cache\n")
    sandbox.write(
        "registry.toml",
        ('reuse = "on"\nunit = "test"\n' if by_test else "")
        + f"audit = 0\npackages.app.path = '.'\n"
        f"packages.app.test = {json.dumps(f'{python} -m pytest -q --tb=no')}\n",
    )
    program.write(sandbox)
    sandbox.shell("branch_off")
    steps = []
    for _ in range(1 + STEPS):
        outcome = sandbox.run("testwake", "--all", "--json")
        failing = program.failing()
        assert outcome.code == bool(failing), (steps, outcome)
        if by_test:
            units = outcome.json["projects"][0]["units"]
            failed = {unit["name"].split("::")[1] for unit in units if unit["status"] == "failed"}
            assert failed == failing, (steps, outcome)
        if not by_test or program.rng.random() < 0.5:
            program.expected = [program.value(at) for at in program.tested]
        steps += [program.edit(), program.edit()]
        program.write(sandbox)
