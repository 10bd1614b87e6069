"""The promise below the file: a test file that Vitest leaves out would see what it last saw."""

import json
import random
import subprocess
from dataclasses import dataclass

from harness.needs import need

MODULES, ITEMS, TESTS, RUNS = 3, 18, 4, 3

# Each kind's definition, its use, and the text that its option switches on. A and B are uses of
# earlier items, N is a number, and BASE is an earlier class.
KINDS = {
    "constant": ("export const $ = N;", "($ + X)", ""),
    "derived": ("export const $ = N + VALUE;", "($ + X)", ""),
    "imported": ("export const $ = N + ((x) => A)(1);", "($ + X)", ""),
    "branches": (
        "export function $(x) { if (x > 1) return N + A; OPTION return x ? N : B; }",
        "$(X)",
        "x += 1;",
    ),
    "cases": (
        "export function $(x) { switch (x) { case 0: x += N; OPTION case 1: return x + A; }"
        " return B; }",
        "$(X)",
        "break;",
    ),
    "hoisting": (
        "const $own = N;\nexport function $(x) { if (x > 99) { OPTION } return $own ?? 0; }",
        "$(X)",
        "var $own;",
    ),
    "table": ("export const $ = { k: N, get: (x) => A, OPTION };", "($.get(X) + $.k)", "k: 0"),
    "class": (
        "export class $ extends BASE { field = N; OPTION }",
        "new $().run(X)",
        "step(x) { return A; }",
    ),
    "memo": ("let $kept;\nexport const $ = (x) => ($kept ??= N + A);", "$(X)", ""),
    "default": (
        "export function $(x, OPTION y = N + ((x) => A)(0)) { return x + y; }",
        "($(X) + $.length)",
        "z,",
    ),
    "wrapped": ("export const $ = Object.assign((x) => { return N + A; }, {});", "$(X)", ""),
    "effect": ("OPTION\nexport const $ = () => globalThis.b ?? 0;", "$()", "globalThis.b = 7;"),
    "place": (
        "export const $ = (x) => x > 0 ? +/\\.js:(\\d+)/.exec(new Error().stack)[1] : N;",
        "$(X)",
        "",
    ),
    "source": ("export function $() { OPTION return N; }", "String($).length", "/* a note */"),
    "spare": ("OPTION\nexport const $ = N;", "$", "export function $more() {}"),
}  # fmt: skip
ROOT = "class Root { run(x) { return this.step(x) + this.field; } step(x) { return x; } }\n"
# How a test may reach an item.
WAYS = ["$", "$", "$", "lib.$", "all.$", "lib['$'.trim()]", "(await import('./index.js')).$"]
TEST = """import {{ appendFileSync }} from 'node:fs';
import * as lib from './index.js';
import {{ all, {names} }} from './index.js';
test('sees', async () => {{
  appendFileSync(process.env.SEEN, JSON.stringify([{at}, [{uses}]]) + '\\n');
}});
"""
WITHOUT_VITEST = "globalThis.test = (_, run) => run(); import(process.argv[1])"


@dataclass
class Item:
    name: str
    kind: str
    module: int
    numbers: list[int]
    uses: list["Item"]
    has_option: bool = False
    comments: int = 0

    def use(self, argument, way="$"):
        return KINDS[self.kind][1].replace("X", argument).replace("$", way).replace("$", self.name)

    def text(self, earlier):
        text, _, option = KINDS[self.kind]
        text = text.replace("OPTION", option if self.has_option else "")
        for word, kind, otherwise in [("VALUE", "constant", "1"), ("BASE", "class", "Root")]:
            fitting = [each.name for each in earlier if each.kind == kind]
            text = text.replace(word, fitting[-1] if fitting else otherwise)
        for number in self.numbers:
            text = text.replace("N", str(number), 1)
        uses = [each.use("x") for each in self.uses] + ["x", "x"]
        text = text.replace("A", uses[0]).replace("B", uses[1])
        return "// More.\n" * self.comments + text.replace("$", self.name) + "\n"


class Program:
    def __init__(self, sandbox, rng):
        self.sandbox, self.rng, self.items = sandbox, rng, []
        for at in range(ITEMS):
            numbers = [rng.randrange(9), rng.randrange(9)]
            kind = rng.choice(list(KINDS))
            self.items.append(
                Item(f"item{at}", kind, at * MODULES // ITEMS, numbers, self.draw(at))
            )
        for at in range(TESTS):
            used = rng.sample(self.items, 3)
            uses = [each.use(str(rng.randrange(3)), rng.choice(WAYS)) for each in used]
            uses += ["Object.keys(all).length"] if rng.random() < 0.3 else []
            names = ", ".join(each.name for each in used)
            sandbox.write(f"{at}.test.js", TEST.format(at=at, names=names, uses=", ".join(uses)))
        stars = "".join(f"export * from './m{at}.js';\n" for at in range(MODULES))
        sandbox.write("stars.js", stars)
        sandbox.write(
            "index.js", "export * from './stars.js';\nexport * as all from './stars.js';\n"
        )

    def draw(self, count):
        return self.rng.sample(self.items[:count], min(count, self.rng.randrange(3)))

    def edit(self):
        at = self.rng.randrange(ITEMS)
        item, how = (
            self.items[at],
            self.rng.choice(["number", "option", "option", "uses", "comment"]),
        )
        if how == "number":
            item.numbers[self.rng.random() < 0.2] += 10
        elif how == "option":
            item.has_option = not item.has_option
        elif how == "uses":
            item.uses = self.draw(at)
        else:
            item.comments += 1
        return f"{how} of the {item.kind} {item.name}"

    def write(self):
        for module in range(MODULES):
            text = ROOT
            for other in range(module):
                names = ", ".join(each.name for each in self.items if each.module == other)
                text += f"import {{ {names} }} from './m{other}.js';\n"
            for at, item in enumerate(self.items):
                text += item.text(self.items[:at]) if item.module == module else ""
            self.sandbox.write(f"m{module}.js", text)


def taken_from(file):
    lines = file.read_text().splitlines() if file.exists() else []
    file.unlink(missing_ok=True)
    return dict(map(json.loads, lines))


def test_a_test_that_is_left_out_would_see_the_same(sandbox, slow_seed):
    need(sandbox, "vitest")
    rng = random.Random(slow_seed)
    seen_file = sandbox.outside / "seen"
    sandbox.env["SEEN"] = str(seen_file)
    pool = rng.choice(["threads", "forks", "vmThreads"])
    command = f"vitest run --globals --pool={pool} --maxWorkers=1 --no-cache"
    sandbox.write(
        "registry.toml", f'audit = 0\npackages.app = {{ path = ".", test = "{command}" }}\n'
    )
    sandbox.write("package.json", '{"type": "module"}')
    sandbox.write(".gitignore", "node_modules/\n")
    program = Program(sandbox, rng)
    passed_on, steps = {at: [] for at in range(TESTS)}, []
    for run in range(RUNS + 1):
        steps.append([program.edit() for _ in range(3 if run else 0)])
        program.write()
        if not run:
            sandbox.shell("branch_off")
        # By default, --all would reuse nothing by its reads.
        outcome = sandbox.run("testwake", *([] if run else ["--all"]))
        assert outcome.code == 0, f"{steps}\n{outcome}"
        for at, seen in taken_from(seen_file).items():
            passed_on[at].append(seen)
        for at in range(TESTS):
            words = ["node", "-e", WITHOUT_VITEST, f"./{at}.test.js"]
            subprocess.run(words, cwd=sandbox.cwd, env=sandbox.env, check=True)
        for at, seen in taken_from(seen_file).items():
            assert seen in passed_on[at], f"test {at} has never run on this: {steps}\n{outcome}"
