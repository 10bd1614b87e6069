"""Writes a program as Go packages, with each file of tests in a package of its own."""

# A form reads best beside its use.
# ruff: noqa: E501

import re

from promise.program import BUG, MODULES, TEST_FILES, Renderer

_HEAD = """\
func twice(inner func(int) int) func(int) int { return func(x int) int { return 2 * inner(x) } }
func number(text string) int { n, _ := strconv.Atoi(strings.TrimSpace(text)); return n }
func read(name string) int { text, _ := os.ReadFile("../HOME/" + name + ".txt"); return number(string(text)) }"""
_TEST_HEAD = f"""\
func see(t *testing.T, test, value int) {{
	file, _ := os.OpenFile(os.Getenv("SEEN"), os.O_APPEND|os.O_WRONLY, 0)
	fmt.Fprintln(file, test, value)
	if value >= {BUG} {{ t.Fail() }}
}}"""
_CALL = "$name($x)"
_FORMS = {
    "constant": [
        ("const $name = «$n|-$n»", "$name"),
        ("const ${name}_base = $n\nconst $name = ${name}_base * «2|3»", "$name"),
        ("const (${name}_first = iota + $n; «|${name}_second; »$name)", "$name"),
        ("type $name [«1|2»]int", "len($name{})"),
    ],
    "function": [
        ("func $name(x int) int { if x «>|<» 1 { return $n + $a }; return $b }", _CALL),
        ("func $name(x int) int { switch x { case 0: x += $n«; fallthrough|»\ncase 1: return x + $a }; return $b }", _CALL),
    ],
    "default": [
        ("var $name = map[int]int{0: $n«|, 1: 5»}", "$name[$x]"),
        ("var $name = struct{ F func(int) int }{func(x int) int { return $n + «$a|$b» }}", "$name.F($x)"),
    ],
    "decorator": [("var $name = «|twice»(func(x int) int { return $n + $a })", _CALL)],
    "override": [
        (
            "type ${name}_base struct{}\nfunc (${name}_base) Step(x int) int { return x + $n }\n"
            "type $name struct{ ${name}_base }\n«|func ($name) Step(x int) int { return 1 + $a }»",
            "($name{}).Step($x)",
        ),
        (
            "type ${name}_base struct{}\nfunc (${name}_base) step() int { return $n }\n"
            "type ${name}_kind struct{ ${name}_base }\n«|func (${name}_kind) step() int { return 0 }»\n"
            "func $name() int { return any(${name}_kind{}).(interface{ step() int }).step() }",
            "$name()",
        ),
    ],
    "method": [("type $name int\n«|func ($name) String() string { return fmt.Sprint(100 * $n) }»", "len(fmt.Sprint($name(1)))")],
    "tag": [('type $name struct{ A int `k:"$n«|0»"` }', "len(reflect.TypeOf($name{}).Field(0).Tag)")],
    "export": [("type $name struct{}\nfunc ($name) «more|More»() int { return $n }", "reflect.TypeOf($name{}).NumMethod()")],
    "memo": [
        (
            "var ${name}_once sync.Once\nvar ${name}_kept int\n"
            "func $name() int { ${name}_once.Do(func() { ${name}_kept = $n«| + 1» + $top }); return ${name}_kept }",
            "$name()",
        ),
    ],
    "import time": [
        ("func ${name}_make(x int) int { return $n + «$a|$b» }\nvar $name = ${name}_make(1)", "$name"),
        ("var $name = $n\n«|func init() { $name += $top }»", "$name"),
    ],
    "line": [("func $name() int {«|\n» _, _, line, _ := runtime.Caller(0); return $n + line }", "$name()")],
    "pragma": [("«|//go:embed go.txt»\nvar $name string", "len($name)")],
    "data": [
        ('func $name() int { return read("$name")«| + 1» }', "$name()"),
        ("//go:embed $name.txt\nvar ${name}_text string\nfunc $name() int { return number(${name}_text)«| + 1» }", "$name()"),
    ],
}  # fmt: skip
_STANDARD = ("fmt", "os", "reflect", "runtime", "strconv", "strings", "sync", "testing")


def _file(package, lines):
    text = "\n".join(lines)
    paths = [*_STANDARD, *(f"app/m{module}" for module in range(MODULES))]
    used = [f'"{path}"' for path in paths if re.search(rf"\b{path.split('/')[-1]}\.", text)]
    return f'package {package}\nimport (_ "embed"; {"; ".join(used)})\n{text}\n'


class Go(Renderer):
    needs = ("go",)
    command = "go test -count=1 ./..."
    forms = _FORMS
    broken_lines = (
        'func broken() int { return "" }',
        'func broken() { fmt.Printf("%d") }',
        "var broken = []int{}[number(``)]",
    )
    comment = "//"

    def reference(self, used, _way, module):
        return used.name if used.module == module else f"m{used.module}.{used.name}"

    def data_file(self, definition):
        return f"m{definition.module}/{definition.name}.txt"

    def sources(self):
        files = {"go.mod": "module app\n\ngo 1.19\n"}
        for module in range(MODULES):
            home = f"m{module}"
            texts = map(self.text, self.of_module(module))
            files[f"{home}/all.go"] = _file(home, [_HEAD.replace("HOME", home), *texts])
            files[f"{home}/go.txt"] = "embedded"
        for file in range(TEST_FILES):
            tests = [
                f"func Test{at}(t *testing.T) {{ {'t.Parallel(); ' * (at % 3 == 0)}"
                f"see(t, {at}, {self.expression(check.use, check.argument)}) }}"
                for at, check in self.of_test_file(file)
            ]
            files[f"t{file}/all_test.go"] = _file(f"t{file}", [_TEST_HEAD, *tests])
        return files
