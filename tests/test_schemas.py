"""docs/schemas against what testwake writes, and against what its registry reader accepts."""

import json
import re

import tomllib
from jsonschema import Draft7Validator
from referencing import Registry, Resource

from harness import TOP
from harness.scenario import use


def closed(node):
    """The published schemas let later versions add fields. Here an unknown field is a fault."""
    return {"additionalProperties": False} | node if "properties" in node else node


SCHEMAS = {
    file.stem: json.loads(file.read_text(), object_hook=closed)
    for file in (TOP / "docs/schemas").glob("*.json")
}
COMMON = Registry().with_resource("common.json", Resource.from_contents(SCHEMAS["common"]))
# By schema. Each line prints one document, and they run in this order.
DOCUMENTS = [
    ("plan", "plan --json"),
    ("plan", "plan --json --shard 1/2"),
    ("matrix", "plan --matrix"),
    ("matrix", "plan --matrix --shards 2 --out $OUTSIDE/plan.json"),
    ("plan-file", "--version >&2; cat $OUTSIDE/plan.json"),
    ("test", "--json --plan $OUTSIDE/plan.json --shard 1/2 | tee $OUTSIDE/1.json"),
    ("test", "--json --plan $OUTSIDE/plan.json --shard 2/2 | tee $OUTSIDE/2.json"),
    ("merge", "merge --json $OUTSIDE/[12].json"),
    ("merge", "merge --json $OUTSIDE/1.json"),
    ("test", "--json --all"),
    ("test", "hook run --json"),
    ("batch", "batch topic --json"),
    ("why", "why cart --json"),
    ("graph", "graph --json"),
    ("related", "related money/code.txt --json"),
    ("history", "history --json"),
    ("history", "history cart --json"),
    ("replay", "replay --json"),
    ("doctor", "doctor --json"),
    ("resume", "resume cart --json"),
    ("keygen", "keygen $OUTSIDE/key --json"),
    ("cache-stats", "--cache-stats --json"),
    ("clear", "--cache-clear --json"),
    ("clear", "history --clear --json"),
    ("init", "init --json -C $(mktemp -d -p $OUTSIDE)"),
]
EVERY_KEY = """
version = 1
discover = true
base = "main"
ignore = ["docs/**", "!docs/a"]
shared = ["tools"]
quarantine = ["a"]
trace = true
reuse = "observe"
unit = "file"
audit = 0.5
env = { ignore = ["A*"], only = ["B"] }
cache = { namespace = "n", max_size = "1.5 GiB", failures = 0, remote_timeout = "1m30s" }
runs.r = { command = "t {names}", projects = ["b"], folder = "b", separator = "," }
packages.b = { path = "b", type = "go", build = false, timeout = 90, trace = false, reuse = "on" }
defaults = { timeout = "1m", go = { retries = 1 } }
tasks.t = { command = "t", projects = ["a"], after = ["^t"], outputs = ["o"], cache = false }
packages."a*" = { outputs = ["dist"], not_depends_on = ["b"] }
[packages.a]
path = "a"
replace = true
test = "t"
depends_on = ["b"]
inputs = ["x/**"]
always = true
cache = false
locks = ["db"]
retries = 2
quarantine = true
"""
MISTAKES = [
    "version = 2",
    "reuse = true",
    "audit = 2",
    'ignore = [""]',
    'cache.max_size = "2 pints"',
    'cache.failures = "soon"',
    "cache.trusted_keys = []",
    "packages.a.test = true",
    'tasks.test.command = "t"',
    "tasks.t.command = false",
    "tasks.t.projects = []",
    'defaults.path = "a"',
    'defaults.go.type = "go"',
    "packages.a.retries = 1000",
    'packages.a.inputs = ["!x"]',
    'runs.r = { command = "t", projects = ["a"] }',
    'runs.r.command = "t {paths}"',
]


def faults(schema, document):
    validator = Draft7Validator(SCHEMAS[schema], registry=COMMON)
    return [f"{each.json_path}: {each.message}" for each in validator.iter_errors(document)]


def check_documents(sandbox, documents):
    """Gives the names of all their fields."""
    fields = set()
    for schema, words in documents:
        outcome = sandbox.shell(f"testwake {words}")
        assert outcome.code < 2, outcome
        assert not faults(schema, outcome.json), words
        assert faults(schema, outcome.json | {"unheard_of": 1})
        fields |= set(re.findall(r'"(\w+)":', outcome.stdout))
    return fields


def test_each_command_writes_what_its_schema_says(sandbox):
    use(sandbox, "shop")
    sandbox.shell(
        "configure_project cart 'quarantine = true'; configure_project money 'build = \"true\"';"
        "configure_project blog 'inputs = [\"money/*\"]'; put cart/code.txt bug; commit"
    )
    fields = check_documents(sandbox, DOCUMENTS)
    assert {"quarantined", "idle", "results", "retyped", "cure", "subject", "line"} <= fields
    assert {schema for schema, _ in DOCUMENTS} == set(SCHEMAS) - {"common", "registry"}


def test_builds_and_tasks_are_in_the_schemas(sandbox):
    use(sandbox, "shop")
    sandbox.shell("configure_project money 'build = \"true\"'; commit")
    plan = sandbox.shell("testwake plan --all --json").json
    assert [(each["path"], each["task"]) for each in plan["builds"]] == [("money", "build")]
    documents = [
        ("plan", "plan --all --json"),
        ("plan", "plan --all --json --task build"),
        ("why", "why money --json --task build"),
        ("test", "--all --json"),
        ("test", "run build --all --json"),
    ]
    assert {"builds", "task", "after"} <= check_documents(sandbox, documents)
    builds = sandbox.shell("edit cart/code.txt; testwake --all --json").json["builds"]
    assert [each["cached"] for each in builds] == [True]


def test_units_and_test_files_are_in_the_schemas(sandbox):
    use(sandbox, "pytest-units")
    sandbox.shell("testwake --all; put app/lib/core.py 'WORD = \"bug\"'")
    documents = [
        ("plan", "plan --json"),
        ("why", "why app --json"),
        ("why", "why app tests/test_c.py --json"),
        ("related", "related app/lib/core.py --json"),
        ("plan-file", "plan --shards 2 --out $OUTSIDE/plan.json >&2; cat $OUTSIDE/plan.json"),
        ("test", "related app/lib/core.py --run --json"),
        ("history", "history app --json"),
    ]
    assert {"units", "reuse", "how", "widened", "kind"} <= check_documents(sandbox, documents)


def test_fields_and_statuses_that_few_runs_give_are_in_the_schemas():
    for schema in SCHEMAS.values():
        Draft7Validator.check_schema(schema)
    known = json.dumps([schema for name, schema in SCHEMAS.items() if name != "registry"])
    writers = [f"report/{name}.cpp" for name in ("json", "related", "history", "github")]
    for file in (*writers, "ci/plan_file.cpp", *(TOP / "src/cli").glob("*.cpp")):
        for field in re.findall(r'\.set\("(\w+)"', (TOP / "src" / file).read_text()):
            assert f'"{field}": {{' in known, f"{file} writes {field}"
    parts = SCHEMAS["common"]["definitions"]
    for file, schema in (
        ("result", parts["status"]),
        ("units", parts["unit"]["properties"]["status"]),
    ):
        names = re.search(r"Names\{(.*?)\}", (TOP / f"src/model/{file}.cpp").read_text(), re.S)[1]
        assert json.loads(f"[{names}]") == schema["enum"]


def test_the_registry_schema_has_the_keys_that_the_reader_accepts(sandbox):
    top = SCHEMAS["registry"]
    tables = {"": top}
    for name, table in top["properties"].items():
        if "properties" in table:
            tables[f"{name}."] = table
        elif table.get("type") == "object":
            tables[f"{name}.any."] = table["additionalProperties"]
    assert len(tables) == 7
    for start, table in tables.items():
        sandbox.write("registry.toml", f"{start}zzzzzzzzzzzz = 1\n")
        refusal = sandbox.run("testwake", "graph").stderr
        assert set(refusal.split("The keys here are ")[1].strip().split(", ")) == set(
            table["properties"]
        )
        for key, schema in table["properties"].items():
            assert top["definitions"].get(key, schema)["description"], key


def test_the_registry_schema_and_the_reader_agree_on_values(sandbox):
    sandbox.shell("edit a/code.txt b/code.txt")
    for content in (EVERY_KEY, *MISTAKES):
        sandbox.write("registry.toml", f"#:schema ./registry.json\n{content}\n")
        outcome = sandbox.run("testwake", "graph")
        found = faults("registry", tomllib.loads(content))
        assert (outcome.code, bool(found)) == ((2, True) if content in MISTAKES else (0, False)), (
            content,
            found,
            outcome.stderr,
        )
