"""Which parts of a Go file's outline an edit changes, and who then has to be compiled again."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import TOP
from harness.needs import TOOLCHAIN_VARIABLES

F = "func F(n int) int {\n if n < 0 { return 0 }\n switch n { case 1: return 5 }\n return n\n}"
HEAD = "load the package clause or a directive"

# The source, what is replaced in it and by what, and the parts that then differ, come or go.
EDITS = {
    "comment": (F, "if n", "// why\n\n if /* so */ n", []),
    "layout": ("var a = []int{1, 2}", "1, 2}", "\n1,\n2,\n}", []),
    "go:generate": (F, "func", "//go:generate tool\nfunc", []),
    "branch": (F, "return 0", "return 1", ["body a branch of the function F #1"]),
    "case": (F, "return 5", "return 6", ["body a branch of the function F #2"]),
    "condition": (F, "case 1", "case 2", ["body the function F"]),
    "parameters": (
        "func G(a, b int) {}",
        "a, b",
        "b, a",
        ["name the signature of G", "body the function G"],
    ),
    "iota": (
        "const (A = iota; B)",
        "; B",
        "; C; B",
        ["name the constant B", "name the constant C"],
    ),
    "repeated value": (
        "const (A = 1; B)",
        "1",
        "2",
        ["name the constant A", "name the constant B"],
    ),
    "last constant": ("const (A = iota; B)", "B", "B; C", ["name the constant C"]),
    "tag": ('type T struct{ A int `json:"a"` }', '"a"', '"b"', ["name the type T"]),
    "table": ('var v = map[string]int{"a": 1}', "1", "2", ["name the variable v"]),
    "call": (F + "\nvar v = F(1)", "F(1)", "F(2)", ["load the variable v"]),
    "index": ("var v = []int{1}[0]", "[0]", "[1]", ["load the variable v"]),
    "good pattern": (
        'import "regexp"\nvar v = regexp.MustCompile("a")',
        '"a"',
        '"b"',
        ["name the variable v"],
    ),
    "bad pattern": (
        'import "regexp"\nvar v = regexp.MustCompile("a")',
        '"a"',
        '"("',
        ["load the variable v", "name the variable v"],
    ),
    "init": (
        "",
        "",
        "func init() {}",
        ["load the signature of init #1", "body the function init #1"],
    ),
    "hidden builtin": ("", "", "const max = 1", ["load the constant max"]),
    "other import": (
        'import "math/rand"\nfunc G() { rand.Read(nil) }',
        "math",
        "crypto",
        ["body the function G"],
    ),
    "directive": (F, "func", "//go:noinline\nfunc", [HEAD]),
    "moved directive": (
        "//go:embed a\nvar a string\nvar b string",
        "//go:embed a\nvar a string",
        "var a string\n//go:embed a",
        [HEAD],
    ),
}

# The same, and whether importers have to be compiled again.
FACES = {
    "body": (F, "return 0", "return 1", False),
    "helper": (F, "func", "func helper() {}\nfunc", False),
    "signature": (F, "(n int)", "(n int, _ int)", True),
    "inferred type": ("var V = v()\nfunc v() int { return 0 }", "int", "uint", True),
    "print wrapper": ("func P(a ...any) { p(a...) }\nfunc p(a ...any) {}", "{}", "{ _ = a }", True),
}

ORDER = """var t T
var a = f()
var b = g()
type T int
func (T) M() { _ = b }
func f() int { if false { _ = t }; return 0 }
func g() int { return 0 }"""

# The same, and whether all importers run though no code that they ran has changed.
KEYS = {
    "an earlier variable": (ORDER, "_ = t", "t++", False),
    "a later variable": (ORDER, "_ = t", "_ = b", True),
    "one through a method": (ORDER, "_ = t", "t.M()", True),
}


def package(folder, name, source, imports=()):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "a.go").write_text(f"package {name}\n{source}\n")
    return {
        "Name": name,
        "Folder": str(folder),
        "Local": True,
        "Files": ["a.go"],
        "Imports": imports,
    }


def prepare(outliner, packages, **settings):
    request = outliner.with_name("request.json")
    request.write_text(
        json.dumps({"Memory": str(outliner.parent), "Packages": packages} | settings)
    )
    return json.loads(subprocess.check_output([outliner, "prepare", request]))


@pytest.fixture(scope="module")
def outliner(tmp_path_factory):
    if not shutil.which("go"):
        pytest.skip("needs go on PATH")
    top = tmp_path_factory.mktemp("outliner")
    sources = sorted((TOP / "src/tools/go/plugins").glob("*.go"))
    environment = os.environ | TOOLCHAIN_VARIABLES["go"]
    subprocess.run(["go", "build", "-o", top / "outliner", *sources], env=environment, check=True)
    return top / "outliner"


@pytest.fixture(scope="module")
def prepared(outliner):
    """What the outliner says of every case, before and after its edit."""
    top = outliner.parent
    answers = []
    for is_edited in (False, True):
        standard = ("regexp", "math/rand", "crypto/rand")
        packages = {path: {"Name": Path(path).name, "Standard": True} for path in standard}
        for number, (source, old, new, _) in enumerate(
            [*EDITS.values(), *FACES.values(), *KEYS.values()]
        ):
            text = source.replace(old, new, 1) if is_edited else source
            packages[f"p{number}"] = package(top / f"p{number}", "p", text)
            packages[f"user{number}"] = package(top / f"user{number}", "user", "", [f"p{number}"])
        named = [path for path in packages if path.startswith("user")]
        answers.append(prepare(outliner, packages, Named=named))
    return answers


def parts_of(answer, number):
    (file,) = [each for each in answer["Files"] if each["Package"] == f"p{number}"]
    rows = [line.split("\t") for line in Path(file["Outline"]).read_text().splitlines()[1:]]
    return {(f"{kind} {name}", digest) for kind, name, digest, *_ in rows}


def test_an_edit_changes_these_parts(prepared):
    before, after = prepared
    found = {
        name: sorted({part for part, _ in parts_of(before, number) ^ parts_of(after, number)})
        for number, name in enumerate(EDITS)
    }
    assert found == {name: sorted(case[-1]) for name, case in EDITS.items()}


def test_importers_are_compiled_again_if_an_edit_could_break_them(prepared):
    found = {}
    for number, name in enumerate(FACES, len(EDITS)):
        before, after = (each["Binaries"][f"user{number}"]["Checks"] for each in prepared)
        assert before != after
        found[name] = before[0] != after[0]
    assert found == {name: case[-1] for name, case in FACES.items()}


def test_a_branch_that_never_runs_may_change_the_order_of_initialisation(prepared):
    found = {}
    for number, name in enumerate(KEYS, len(EDITS) + len(FACES)):
        before, after = (each["Binaries"][f"user{number}"]["Key"] for each in prepared)
        found[name] = before != after
    assert found == {name: case[-1] for name, case in KEYS.items()}


@pytest.mark.parametrize(
    ("go", "language", "has_directive"),
    [("go1.24.2", "1.21", False), ("go1.24.2", "1.22.0", True), ("go1.21.5", "1.21", True)],
)
def test_no_line_directive_changes_what_a_loop_means(
    outliner, tmp_path, go, language, has_directive
):
    loop = package(tmp_path, "p", "func F() { for n := range `a` { _ = &n } }")
    answer = prepare(outliner, {"p": loop | {"Language": language}}, GoVersion=go)
    (copy,) = json.loads(Path(answer["Overlay"]).read_text())["Replace"].values()
    assert ("line " in Path(copy).read_text()) == has_directive
