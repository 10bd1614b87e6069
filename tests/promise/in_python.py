"""Writes a program as Python modules with tests for pytest."""

# A form reads best beside its use.
# ruff: noqa: E501

from promise.program import BUG, MODULES, TEST_FILES, Renderer, pick

_HEAD = """\
import dataclasses, enum, functools, importlib, inspect, pathlib, sys, typing
from wrappers import once, twice"""
_WRAPPERS = """\
def twice(function): return lambda x: 2 * function(x)
def once(function):
    held = []
    def wrapper():
        if not held: held.append(function())
        return held[0]
    return wrapper
"""
_TEST_HEAD = f"""\
import importlib, inspect, os, typing
def see(test, value):
    with open(os.environ["SEEN"], "a") as file: print(test, value, file=file)
    assert value < {BUG}"""
_CALL = "$name($x)"
_FILE = "pathlib.Path(__file__).with_name('$name.txt')"
_FORMS = {
    "constant": [
        ("$name = «$n|-$n»", "$name"),
        ("${name}_base = $n\n$name = ${name}_base * «2|3»", "$name"),
        ("$name = {'k': $n, 'f': lambda x: $a«|, 'k': 0»}", "($name['k'] + $name['f']($x))"),
        ("class $name:\n    field = $n«| + 1»", "getattr($name(), 'fi' + 'eld')"),
        ("class $name(enum.Enum):\n    A = $n\n    «|B = 0»", "(len($name) + $name.A.value)"),
    ],
    "function": [
        ("def $name(x):\n    if x «>|<» 1: return $n + $a\n    return $b", _CALL),
        ("def $name(x):\n    «|yield 1»\n    yield $n + $a", "sum($name($x))"),
        ("def $name(x):\n    def inner(): return $n + «$a|$b»\n    return inner", "$name($x)()"),
        ("def $name(x):\n    if x > 9: «pass|yield»\n    return $n", "len(type($name($x)).__name__)"),
    ],
    "default": [
        ("def $name(x, «|z=5, »y=$n): return y + $a", "$name($x, 1)"),
        ("def $name(x, *, y=$n«| + $top»): return y + $a", _CALL),
        ("@dataclasses.dataclass\nclass $name:\n    field: int = $n«| + 1»", "$name().field"),
    ],
    "decorator": [
        ("«|@twice»\ndef $name(x): return $n + $a", _CALL),
        ("@twice\ndef $name(x): return $n + «$a|$b»", _CALL),
        ("class $name:\n    «|@staticmethod»\n    def get(*all): return $n + len(all)", "$name().get()"),
    ],
    "override": [
        (
            "class ${name}_base:\n    def run(self, x): return self.step(x) + $n\n"
            "    def step(self, x): return x\n"
            "class $name(${name}_base):\n    «pass|def step(self, x): return 1 + $a»",
            "$name().run($x)",
        ),
        ("«|def abs(x): return $n»\ndef $name(x): return abs(-x) + $a", _CALL),
    ],
    "method": [
        ("class $name:\n    def __int__(self): return $n + $top\n    «|def __len__(self): return 0»", "int($name() or 0)"),
        ("class $name:\n    «pass|def visit_1(self): return $n»", "getattr($name(), 'visit_%d' % 1, int)()"),
    ],
    "tag": [
        ("def $name():\n    '''$n«|0»'''", "int($name.__doc__)"),
        ("def $name(x: «int|float» = $n): pass", "len(str(inspect.signature($name)))"),
        ("class $name:\n    a: int\n    «|b: str»", "len(typing.get_type_hints($name))"),
    ],
    "export": [
        ("$name = $n\n«|${name}_more = 1»", "($name + hasattr($home, '${plain}_more'))"),
        ("$name = $n\n«|def ${name}_more(): pass»", "sum('$plain' in each for each in vars($home))"),
    ],
    "memo": [
        ("@functools.cache\ndef $name(): return $n«| + 1» + $top", "$name()"),
        ("@once\ndef $name(): return $n«| + 1» + $top", "$name()"),
        (
            "${name}_kept = None\ndef $name():\n    global ${name}_kept\n"
            "    if ${name}_kept is None: ${name}_kept = [$n«| + 1» + $top]\n    return ${name}_kept[0]",
            "$name()",
        ),
        (
            "class ${name}_kind:\n    @functools.cached_property\n"
            "    def got(self): return $n«| + 1» + $top\n$name = ${name}_kind()",
            "$name.got",
        ),
        (
            "class $name:\n    @staticmethod\n    @functools.cache\n    def visit_1(): return $n«| + 1» + $top",
            "getattr($name, 'visit_%d' % 1)()",
        ),
    ],
    "import time": [
        ("def ${name}_make(x): return $n + «$a|$b»\n$name = ${name}_make(1)", "$name"),
        ("$name = [$n]\n«|$name.append($top)»", "sum($name)"),
        (
            "class $name:\n    all = [$n]\n    def __init_subclass__(cls): cls.all.append(1)\n"
            "«|class ${name}_late($name): pass»",
            "sum($name.all)",
        ),
    ],
    "line": [
        ("def $name(x):«|\n»\n    return $n + sys._getframe().f_lineno", _CALL),
        ("«|\n»def $name(x): return $n", "inspect.getsourcelines($name)[1]"),
    ],
    "pragma": [("def $name(): return $n«|  # noqa»", "len(inspect.getsource($name))")],
    "data": [
        (f"def $name(): return int({_FILE}.read_text())«| + 1»", "$name()"),
        (f"$name = int({_FILE}.read_text())«| + 1»", "$name"),
        (f"@functools.cache\ndef $name(): return int({_FILE}.read_text())«| + 1»", "$name()"),
    ],
}  # fmt: skip
# Each is an import, and the reference that it allows.
_WAYS = [
    ("import {home}", "{home}.{name}"),
    ("import {home}", "{home}.{name}"),
    ("from {home} import {name}", "{name}"),
    ("from {home} import {name} as my_{name}", "my_{name}"),
    ("import {home}", "getattr({home}, 'n{at}'.upper())"),
    ("", "importlib.import_module('{home}').{name}"),
    ("import everything", "everything.{name}"),
]


class Python(Renderer):
    command = "$PYTHON -m pytest -q --tb=no -p no:cacheprovider"
    forms = _FORMS
    broken_lines = ("def broken(:", "from os import nothing", "BROKEN = nothing + 1")
    comment = "#"

    @staticmethod
    def _way(used, way, module):
        # Only tests can load all the modules.
        texts = pick(_WAYS if module is None else _WAYS[:-1], way)
        return [each.format(home=f"m{used.module}", name=used.name, at=used.at) for each in texts]

    def reference(self, used, way, module):
        return used.name if used.module == module else self._way(used, way, module)[1]

    def _import_lines(self, imports, module):
        lines = [self._way(used, way, module)[0] for used, way in imports]
        lines += [f"import m{used.module}" for used, _ in imports if used.kind == "export"]
        return list(dict.fromkeys(lines))

    def sources(self):
        files = {"wrappers": [_WRAPPERS]}
        files["everything"] = [f"from m{module} import *" for module in range(MODULES)]
        for module in range(MODULES):
            imports = self._import_lines(self.imports_of_module(module), module)
            files[f"m{module}"] = [_HEAD, *imports, *map(self.text, self.of_module(module))]
        for file in range(TEST_FILES):
            tests = [
                f"def test_{at}(): see({at}, {self.expression(check.use, check.argument)})"
                for at, check in self.of_test_file(file)
            ]
            imports = self._import_lines(self.imports_of_test_file(file), None)
            files[f"test_{file}"] = [_TEST_HEAD, *imports, *tests]
        return {f"{name}.py": "\n".join([*lines, ""]) for name, lines in files.items()}
