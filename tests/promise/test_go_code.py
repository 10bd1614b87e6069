"""The promise below the file, for Go: a test that is left out would see what it saw last."""

import random
import re

import pytest

from harness.needs import need

EDITS = 3
SIZE = 5

# A test writes down what it sees, and always passes.
TEST = """
func Test{name}(t *testing.T) {{
	{parallel}
	seen, _ := os.OpenFile(os.Getenv("OUTSIDE")+"/seen", os.O_APPEND|os.O_WRONLY, 0)
	fmt.Fprintln(seen, "{name}", {value})
}}
"""


def draw_value(rng, below, prefix=""):
    """An expression of `n` that uses only definitions with a lower number."""
    other = rng.randrange(below) if below else 0
    forms = ["@C#", "@V#", "@F#(n-1)", "@F#(n+1)", "@M#()", "@T#{n}.Get()", "@Size(@T#{n})"]
    form = rng.choice(forms) if below else "n"
    return form.replace("@", prefix).replace("#", str(other))


def draw_definitions(rng, at):
    def value():
        return f"{draw_value(rng, at)} + {rng.randint(1, 9)}"

    start = rng.choice([f"C{at} + 1", f"func(n int) int {{ return {value()} }}(1)"])
    return [
        f"const C{at} = {f'C{rng.randrange(at)}' if at else 1} + 2",
        f"var V{at} = {start}",
        f'type T{at} struct {{ N int `json:"x"` }}',
        f"func (t T{at}) Get() int {{ n := t.N; return n + {value()} }}",
        f"func F{at}(n int) int {{\nif n > 1 {{ return {value()} }}\n"
        f"switch n {{ case 1: return {value()} }}\nreturn {value()}\n}}",
        f"var m{at} int",
        f"func M{at}() int {{ if m{at} == 0 {{ n := 1; m{at} = n + {value()} }}; return m{at} }}",
    ]


def set_up(sandbox, rng):
    sandbox.write("go.mod", "module example.com/app\n\ngo 1.19")
    sandbox.write("registry.toml", rng.choice(["", 'reuse = "on"\nunit = "test"\n']) + "audit = 0")
    size = "func Size(v any) int { j, _ := json.Marshal(v); return len(j) + len(fmt.Sprint(v)) }"
    sandbox.write("lib/size.go", f'package lib\nimport ("encoding/json"; "fmt")\n{size}')
    for at in range(SIZE):
        sandbox.write(
            f"lib/part{at}.go", "\n".join(["package lib", *draw_definitions(rng, at), ""])
        )
    for package in "AB":
        lines = [f'package {package}\nimport ("example.com/app/lib"; "fmt"; "os"; "testing")']
        for number in range(3):
            value = re.sub(r"\bn\b", str(rng.randrange(3)), draw_value(rng, SIZE, "lib."))
            parallel = rng.choice(["", "", "t.Parallel()"])
            lines.append(TEST.format(name=f"{package}{number}", value=value, parallel=parallel))
        sandbox.write(f"{package}/all_test.go", "\n".join(lines))
    sandbox.shell("branch_off")


def edit(sandbox, rng, step):
    at = rng.randrange(SIZE)
    file = sandbox.cwd / f"lib/part{at}.go"
    text = file.read_text()
    kind = rng.choice(["number"] * 5 + ["tag", "method", "init", "comment", "operator"])
    if kind == "number":
        place = rng.choice([found.end() for found in re.finditer(r" \+ \d", text)])
        file.write_text(text[:place] + "0" + text[place:])
    elif kind == "method":
        method = f'func (T{at}) String() string {{ return "{"x" * step}" }}'
        sandbox.write(f"lib/method{at}.go", f"package lib\n{method}")
    elif kind == "init":
        sandbox.write(f"lib/init{step}.go", f"package lib\nfunc init() {{ V{at}++ }}")
    else:
        old, new = {"tag": ('"x', '"xx'), "comment": ("\n", "\n//\n"), "operator": (">", "<")}[kind]
        file.write_text(text.replace(old, new, 1))
    return f"{kind} in {file.name}"


def seen_under(sandbox, *command):
    seen = sandbox.outside / "seen"
    seen.write_text("")
    outcome = sandbox.run(*command)
    assert outcome.code == 0, str(outcome)
    return dict(line.split() for line in seen.read_text().splitlines())


def test_no_edit_to_go_code_goes_unnoticed(sandbox, seed, pytestconfig):
    if seed != 0 and pytestconfig.getoption("seeds") == "0:25":
        pytest.skip("one of the usual seeds fits the time")
    need(sandbox, "go")
    rng = random.Random(seed)
    set_up(sandbox, rng)
    seen = seen_under(sandbox, "testwake")
    steps = []
    for step in range(EDITS):
        steps.append(edit(sandbox, rng, step))
        seen |= seen_under(sandbox, "testwake")
        truth = seen_under(sandbox, "go", "test", "-count=1", "-vet=off", "./...")
        assert seen == truth, f"after {steps}. Repeat with --seeds {seed}"
