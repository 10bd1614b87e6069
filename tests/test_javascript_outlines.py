"""The JavaScript outliner alone: what an edit changes, the names in use, and what keeps state."""

import json
import re
import shutil
import subprocess

import pytest

from harness import TOP

PLUGINS = TOP / "src/tools/node/plugins"
OUTLINE_ALL = """
const { outline } = require("./outline.cjs");
const { arrayNameOf, withProbes, withoutProbes } = require("./probes.cjs");
const asked = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(asked.map(([format, code]) => {
  const { text, plan } = outline(code, { format, findsState: true });
  const probed = withProbes(code, plan?.probes ?? [], arrayNameOf("0".repeat(64)));
  if (withoutProbes(probed) !== code) throw new Error(probed);
  return [text, plan?.state];
})));
"""

IMPORT = (
    'const __vite_ssr_import_0__ = await __vite_ssr_import__("/a.ts", {"importedNames":["a"]});'
)
BABEL_STAR = """var _a = require("./a");
Object.keys(_a).forEach(function (key) {
  if (key === "default" || key === "__esModule") return;
  if (key in exports && exports[key] === _a[key]) return;
  Object.defineProperty(exports, key, { enumerable: true, get: function () { return _a[key]; } });
});"""

# In the code, «old|new» is the edit. Then come the kinds of the parts that differ, with the names
# that those define, or for a body its title.
EDITS = {
    "comments and layout": (
        "module",
        "«|// Hm.\n»export function f( a«| ») { return «'x'|\"x\"» }",
        [],
    ),
    "a constant": ("module", "const A = «1|2»;", ["name :A"]),
    "a derived constant": ("module", "const A = 1, B = A + «1|2»;", ["evaluated :B"]),
    "a constant from the environment": ("module", "const A = window.«a|b»;", ["load :A"]),
    "an arm that may fail": (
        "module",
        "import {a} from 'a'; const B = «|!»a ? a.x : 1;",
        ["load :B"],
    ),
    "a choice": ("module", "const A = true, B = A ? «1|2» : 3;", ["name :B"]),
    "a table": ("module", "const T = new Set([1«|, 2»]);", ["name :T"]),
    "a shadowed built-in": ("module", "class Set {} const T = new Set([«1|2»]);", ["load :T"]),
    "a call's argument": ("module", "const X = make(«1|2», () => {});", ["load :X"]),
    "a function in a call": (
        "module",
        "const X = make(1, () => { «a|b»() });",
        ["body the function X"],
    ),
    "a new function": ("module", "«|function g() {}»function f() {}", ["name :g"]),
    "moved functions": ("module", "«function g() {}|»go();«|function g() {}»", []),
    "a branch": ("module", "function f(a) { if (a) return «1|2»; }", ["body a branch of f"]),
    "after a return": (
        "module",
        "function f(a) { if (a) return; «|const b = 1;» go(); }",
        ["body a branch of f"],
    ),
    "a late shadow": (
        "module",
        "function f() { if (b) return; «|const b = 1;» go(); }",
        ["body the function f", "body a branch of f"],
    ),
    "a var in a branch": (
        "module",
        "function f() { if (a) { «|var b;» } return b }",
        ["body the function f", "body a branch of f"],
    ),
    "a let in a case": (
        "module",
        "function f() { switch (a) { case 1: return b; case 2: «|let b;» go(); } }",
        ["body the function f", "body a branch of f"],
    ),
    "a length": ("module", "function f(a«|, b») {}", ["name :f", "body the function f"]),
    "a plain default": ("module", "function f(a = «1|2») {}", ["body the function f"]),
    "a default that can fail": ("module", "function f(a = «g|h»()) {}", ["name :f"]),
    "a pattern": ("module", "function f({ a }«| = {}») {}", ["name :f"]),
    "a generator": ("module", "function«|*» f() {}", ["name :f"]),
    "a new method": ("module", "class C { a() {} «|b() {}» }", ["name :C"]),
    "a method": ("module", "class C { a() { «|go()» } }", ["body the function C.a"]),
    "a field": ("module", "class C { a = «f|g»() }", ["name :C"]),
    "a static field": ("module", "class C { static a = «f|g»() }", ["load :C"]),
    "a subclass": (
        "module",
        "import {B} from 'b'; class C extends B { «|a() {}» }",
        ["evaluated :C"],
    ),
    "a new import": ("module", "«|import 'a';»", ["load"]),
    "a new imported name": ("module", "import { a«|, b» } from 'a';", ["evaluated :b"]),
    "a new export": ("module", "«|export »const a = 1;", ["name a a/exists"]),
    "an export that loaders seek": (
        "module",
        "«|export »function then() {}",
        ["load then", "name then/exists"],
    ),
    "Vite's imported names": ("vite", IMPORT.replace('"a"]', '"a"«|,"b"»]'), []),
    "Vite's numbers": (
        "vite",
        '«|const __vite_ssr_import_0__ = await __vite_ssr_import__("node:fs");»'
        + (IMPORT + "function f() { __vite_ssr_import_0__.a }").replace("_0_", "_«0|1»_"),
        ["evaluated"],
    ),
    "Vite 6's export": (
        "vite",
        '«|Object.defineProperty(__vite_ssr_exports__, "a", '
        '{ enumerable: true, get(){ return a }});»',
        ["name a"],
    ),
    "Vite 7's export": (
        "vite",
        '«|__vite_ssr_exportName__("a", () => { try { return a } catch {} });»',
        ["name a"],
    ),
    "esbuild's enum": (
        "vite",
        'var E = ((E2) => { E2[E2["A"] = «0|1»] = "A"; return E2; })(E || {});',
        ["name :E"],
    ),
    "TypeScript's enum": (
        "commonjs",
        'var E; (function (E) { E[E["A"] = «0|1»] = "A"; })(E || (exports.E = E = {}));',
        ["name :E E"],
    ),
    "Babel's enum": (
        "commonjs",
        'let E = exports.E = function (E) { E["A"] = «"a"|"b"»; return E; }({});',
        ["name :E E"],
    ),
    "what only looks like an enum": (
        "commonjs",
        "var E = Math; (function (E) { E.round = «0|1»; })(E || (E = {}));",
        ["body a function"],
    ),
    "TypeScript's export": (
        "commonjs",
        "exports.a = «|exports.b = »void 0;«|exports.b = 1;»",
        ["name b b/exists"],
    ),
    "Babel's constant": ("commonjs", "const A = exports.A = «1|2»;", ["name :A A"]),
    "SWC's export": (
        "commonjs",
        "_export(exports, { a: function() { return a; }«|, get b() { return b; }» });",
        ["name b b/exists"],
    ),
    "a required name": ("commonjs", "const { a«|, b» } = require('./a');", ["name :b"]),
    "an object of exports": ("commonjs", "module.exports = { a: «1|2», b() {} };", ["name a"]),
    "replaced exports": ("commonjs", "module.exports = app; module.exports.a = «1|2»;", ["load"]),
    "a name that Node gives": ("commonjs", "«|var require = 1;»", ["load :require"]),
}  # fmt: skip

# The exports that the code uses, in any of its parts.
USES = {
    "a name": ("module", "import { a as b } from 'a'; () => b()", "a a/exists"),
    "a value": ("module", "import { a } from 'a'; () => f(a)", "a a/all a/exists"),
    "a namespace's member": ("vite", IMPORT + "() => __vite_ssr_import_0__.z.string()", "z string"),
    "a whole namespace": ("vite", IMPORT + "() => Object.keys(__vite_ssr_import_0__)", "*"),
    "a computed member": ("commonjs", "const a = require('./a'); () => a[key]()", "*"),
    "a question about a namespace": (
        "commonjs",
        "const a = require('./a'); a.hasOwnProperty('b')",
        "*",
    ),
    "an import call": ("module", "() => import('./a')", "*"),
    "a mock's original": ("vite", "vi.mock('a', async (original) => original())", "*"),
    "a mock": ("vite", "vi.mock('a', () => ({}))", ""),
    "the runner's loader": ("commonjs", "jest.requireActual('./a')", "*"),
    "eval": ("module", "() => eval(text)", "*"),
    "a sibling through this": ("commonjs", "function f() { return this.b() }", "b"),
    "a check for the main module": ("commonjs", "if (require.main === module) go()", ""),
    "Babel's default": (
        "commonjs",
        "var _a = _interopRequireDefault(require('a')); (0, _a.default)()",
        "default",
    ),
    "a base class": ("commonjs", "const Base = require('./a'); class C extends Base {}", ""),
    "its own exports": ("commonjs", "function f(key) { return exports[key] }", ":/exports"),
    "the mark of a compiled module": (
        "commonjs",
        "Object.defineProperty(exports, '__esModule', { value: true });",
        "",
    ),
    "TypeScript's helper": (
        "commonjs",
        "var __rest = (this && this.__rest) || function () {};",
        "__rest __rest/all",
    ),
    "Babel's export of all": ("commonjs", BABEL_STAR, ""),
    "TypeScript's export of all": ("commonjs", "__exportStar(require('./a'), exports);", ""),
}  # fmt: skip

# How the code may leave something for a later test. An `owned` write is only to what a call of an
# enclosing function has made.
STATES = {
    "a new array": ("module", "function f() { const a = []; a.push(1); return a }", ""),
    "a variable that comes to hold another": (
        "module",
        "function f(b) { let a = []; a = b; a.push(1) }",
        "writes",
    ),
    "an argument": ("module", "function f(a) { a.b = 1 }", "writes"),
    "a constructor": ("module", "class C { constructor() { this.a = 1 } }", ""),
    "a method": ("module", "class C { go() { this.a++ } }", "writes"),
    "a field's value": ("module", "let n = 0; class C { id = n++ }", "writes"),
    "a memo": ("module", "let kept; const f = () => (kept ??= 1)", "writes"),
    "a closure": ("module", "function once() { let n = 0; return () => n++ }", "owned"),
    "a table that is filled at import": ("module", "const T = new Map(); T.set(1, 2)", ""),
    "a pattern of targets": ("module", "let a; function f(b) { [{ a }] = b }", "writes"),
    "a method that is passed on": (
        "module",
        "const s = new Set(); const f = (a) => a.forEach(s.add, s)",
        "writes",
    ),
    "a borrowed method": ("module", "const { assign } = Object", "keeps"),
    "a search": ("module", "const R = /a/; const f = (a) => R.test(a)", ""),
    "a search that goes on": ("module", "const R = /a/g; const f = (a) => R.test(a)", "writes"),
    "a package": ("module", "import { a } from 'a'; const f = () => a()", "writes keeps"),
    "a timer": ("module", "const f = () => setTimeout(f)", "writes keeps"),
    "a late import": ("commonjs", "const f = () => require('./a')", "writes"),
    "a mock": ("module", "import { vi } from 'vitest'; const f = vi.fn()", "keeps"),
    "a test of Vite's": (
        "vite",
        IMPORT.replace("/a.ts", "vitest") + "(0, __vite_ssr_import_0__.test)('', () => {})",
        "",
    ),
    "a plug-in": ("module", "import { chai } from 'vitest'; () => chai.use(f)", "writes keeps"),
    "a runner that is passed on": ("module", "import { it } from 'vitest'; export { it }", "keeps"),
    "a log": ("commonjs", "const f = () => require('fs').appendFileSync('log', '')", "appends"),
    "a test that waits": ("module", "test.each([])('', async () => { expect(await 1) })", ""),
    "a function that waits": ("module", "async function f() { await 1 }", "writes keeps"),
    "a hook of another kind": (
        "module",
        "import { it } from './a'; it(async () => await 1)",
        "writes keeps",
    ),
    "a module that waits": ("module", "await 1", "keeps"),
}  # fmt: skip

DOUBTS = {
    "a syntax error": ("module", "function f() { return 7 + }"),
    "a bad pattern": ("module", "function f() { return /(/ }"),
    "a clash with the wrapper": ("commonjs", "const module = 1"),
}


def versions_of(code):
    """The code before and after its edits."""
    pieces = code.replace("»", "«").split("«")
    return [
        "".join(piece.split("|")[side] if at % 2 else piece for at, piece in enumerate(pieces))
        for side in (0, 1)
    ]


@pytest.fixture(scope="module")
def results():
    if not shutil.which("node"):
        pytest.skip("needs node on PATH")
    cases = [*EDITS.values(), *USES.values(), *STATES.values(), *DOUBTS.values()]
    asked = [(form, each) for form, code, *_ in cases for each in versions_of(code)]
    printed = subprocess.run(
        ["node", "--pending-deprecation", "--throw-deprecation", "-e", OUTLINE_ALL],
        input=json.dumps(asked),
        cwd=PLUGINS,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    return dict(zip(asked, json.loads(printed), strict=True))


@pytest.fixture(scope="module")
def outlines(results):
    return {
        question: [line.split("\t") for line in text.splitlines()[1:]]
        for question, (text, _) in results.items()
    }


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_changes_these_parts(outlines, name):
    form, code, expected = EDITS[name]
    old, new = (
        {(kind, title, digest, defines) for kind, title, digest, _, _, defines, _ in parts}
        for parts in (outlines[form, each] for each in versions_of(code))
    )
    # A new body reaches nobody.
    changed = (old - new) | {part for part in new - old if part[0] != "body"}
    bodies = {f"body {title.split(' #')[0]}" for kind, title, *_ in changed if kind == "body"}
    defined = {kind: set() for kind, *_ in changed if kind != "body"}
    for kind, _, _, defines in changed:
        defined.get(kind, set()).update(set(defines.split()) - {":/exports", "/list"})
    others = {" ".join([kind, *sorted(names)]) for kind, names in defined.items()}
    assert bodies | others == set(expected)


@pytest.mark.parametrize("name", USES)
def test_code_uses_these_exports(outlines, name):
    form, code, expected = USES[name]
    # The first two parts stand for code that is not recorded.
    parts = outlines[form, code][2:]
    parts = [each for each in parts if not re.match("what it exports|the default export", each[1])]
    used = {each for part in parts for each in part[6].split() if not re.match(r":[\w$*]", each)}
    assert used == set(expected.split())


@pytest.mark.parametrize("name", STATES)
def test_code_may_leave_state_in_these_ways(results, name):
    form, code, expected = STATES[name]
    state = results[form, code][1]
    ways = {"writes" if owner < 0 else "owned" for _, owner in state["writes"]}
    assert ways | {way for way in ("keeps", "appends") if state[way]} == set(expected.split())


@pytest.mark.parametrize("name", DOUBTS)
def test_code_that_would_not_compile_is_a_doubt(outlines, name):
    assert outlines[DOUBTS[name]] == [["doubt", "it does not parse"]]


ASK_FOR_OFFER = """
const { offer, offerFor, open } = require("./vitest_handover.cjs");
const code = "f();\\n//# sourceMappingSource=vite-generated\\n//# sourceMappingURL=data:,\\n";
open();
offer("/a.js", code, { ids: ["1"] });
console.log(Boolean(offerFor("/a.js", code + process.argv[1])));
"""


@pytest.mark.parametrize(
    ("added", "is_offered"),
    [("", True), ("\n//# vitestCache=W10=", True), ("\n//# vitestCache=W10=\ng();", False)],
    ids=["nothing", "the comment of Vitest 4.1", "code"],
)
def test_a_worker_gets_probes_only_for_the_code_that_was_outlined(tmp_path, added, is_offered):
    if not shutil.which("node"):
        pytest.skip("needs node on PATH")
    job = {"root": "/", "reused": [], "reused_files": [], "only": [], "batch": []}
    (tmp_path / "job.json").write_text(json.dumps(job))
    unpacked = shutil.copytree(PLUGINS, tmp_path / "plugins/node_modules")
    output = subprocess.check_output(["node", "-e", ASK_FOR_OFFER, added], cwd=unpacked)
    assert json.loads(output) == is_offered
