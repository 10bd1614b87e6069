"""Writes a program as ES modules or as CommonJS, with tests for node:test."""

# A form reads best beside its use.
# ruff: noqa: E501

from promise.program import BUG, MODULES, TEST_FILES, Renderer, pick

_HEAD = """\
const twice = (inner) => (x) => 2 * inner(x);
const read = (name) => +fs.readFileSync(name + '.txt', 'utf8');"""
_TEST_HEAD = f"""\
function see(number, value) {{
  fs.appendFileSync(process.env.SEEN, number + ' ' + value + '\\n');
  if (value >= {BUG}) throw new Error('a bug');
}}"""
_CALL = "$name($x)"
_FORMS = {
    "constant": [
        ("const $name = «$n|-$n»;", "$name"),
        ("const ${name}_base = $n;\nconst $name = ${name}_base * «2|3»;", "$name"),
        ("const $name = { k: $n, f: (x) => $a«|, k: 0» };", "($name.k + $name.f($x))"),
        ("class $name { static field = $n«| + 1»; }", "$name['fi' + 'eld']"),
    ],
    "function": [
        ("function $name(x) { if (x «>|<» 1) return $n + $a; return $b; }", _CALL),
        ("function $name(x) { switch (x) { case 0: x += $n; «|break;» case 1: return x + $a; } return $b; }", _CALL),
        ("const ${name}_own = $n;\nfunction $name(x) { if (x > 1e9) { «|var ${name}_own;» } return ${name}_own ?? 0; }", _CALL),
        ("function* $name(x) { «|yield 1;» yield $n + $a; }", "$name($x).next().value"),
    ],
    "default": [
        ("function $name(x, «|z = 5, »y = $n) { return y + $a; }", "$name($x, 1)"),
        ("function $name({ y = $n«| + $top» } = {}) { return y; }", "$name()"),
        ("function $name(x, y«| = $n») {}", "$name.length"),
    ],
    "decorator": [
        ("const $name = «|twice»((x) => $n + $a);", _CALL),
        ("const $name = twice((x) => $n + «$a|$b»);", _CALL),
    ],
    "override": [
        (
            "class ${name}_base { run(x) { return this.step(x) + $n; } step(x) { return x; } }\n"
            "class $name extends ${name}_base { «|step(x) { return 1 + $a; }» }",
            "new $name().run($x)",
        ),
    ],
    "method": [
        ("class $name { n = $n; «|toJSON() { return $top; }» }", "JSON.stringify(new $name()).length"),
        ("class $name { «|visit1() { return $n; }» }", "(new $name()['visit' + 1]?.() ?? 0)"),
    ],
    "tag": [("class $name { «short|longer» = $n; }", "JSON.stringify(new $name()).length")],
    "export": [
        ("const $name = $n;", "($name + ('${plain}_more' in $home))"),
        ("const $name = $n;", "Object.keys($home).length"),
    ],
    "memo": [
        ("let ${name}_kept;\nconst $name = () => (${name}_kept ??= $n«| + 1» + $top);", "$name()"),
    ],
    "import time": [
        ("function ${name}_make(x) { return $n + «$a|$b»; }\nconst $name = ${name}_make(1);", "$name"),
        ("const $name = [$n];\n«|$name.unshift($top);»", "$name[0]"),
    ],
    "line": [("function $name() {«|\n» return $n + +/js:(\\d+)/.exec(new Error().stack)[1]; }", "$name()")],
    "pragma": [("function $name() { «|/* c8 ignore next */» return $n; }", "String($name).length")],
    "data": [
        ("const $name = () => read('$name')«| + 1»;", "$name()"),
        ("const $name = read('$name')«| + 1»;", "$name"),
    ],
}  # fmt: skip
_WAYS = ["{name}", "{name}", "{home}.{name}", "{home}['n{at}'.toUpperCase()]"]


class JavaScript(Renderer):
    needs = ("node",)
    command = "node --test"
    forms = _FORMS
    broken_lines = ("function broken( {", "const broken = nothing + 1;", "class B extends 1 {}")
    comment = "//"

    def __init__(self, program):
        super().__init__(program)
        self.is_commonjs = program.definitions[0].form % 2 == 0
        self.ending = "cjs" if self.is_commonjs else "mjs"

    def reference(self, used, way, module):
        text = "{name}" if used.module == module else pick(_WAYS, way)
        return text.format(home=f"m{used.module}", name=used.name, at=used.at)

    def _import(self, what, source):
        if self.is_commonjs:
            return f"const {what} = require('{source}');"
        return f"import {what if what[0] == '{' else '* as ' + what} from '{source}';"

    def _import_lines(self, imports):
        lines = [self._import("fs", "node:fs")]
        for used, way in imports:
            home = f"m{used.module}"
            is_named = pick(_WAYS, way) == "{name}"
            taken = [f"{{ {used.name} }}"] * is_named
            taken += [home] * (not is_named or used.kind == "export")
            lines += [self._import(each, f"./{home}.{self.ending}") for each in taken]
        return list(dict.fromkeys(lines))

    def _exports(self, definitions):
        names = [each.name for each in definitions]
        for each in definitions:
            if each.kind == "export" and each.has_option:
                more = f"{each.name}_more"
                names.append(f"{more}: twice" if self.is_commonjs else f"twice as {more}")
        return f"{'module.exports =' if self.is_commonjs else 'export'} {{ {', '.join(names)} }};"

    def sources(self):
        files = {}
        for module in range(MODULES):
            own, imports = self.of_module(module), self.imports_of_module(module)
            texts = map(self.text, own)
            files[f"m{module}"] = [*self._import_lines(imports), _HEAD, *texts, self._exports(own)]
        for file in range(TEST_FILES):
            tests = [
                f"test('{at}', () => see({at}, {self.expression(check.use, check.argument)}));"
                for at, check in self.of_test_file(file)
            ]
            imports = self._import_lines(self.imports_of_test_file(file))
            runner = self._import("{ test }", "node:test")
            files[f"{file}.test"] = [runner, *imports, _TEST_HEAD, *tests]
        return {f"{name}.{self.ending}": "\n".join([*lines, ""]) for name, lines in files.items()}
