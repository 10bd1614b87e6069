"""A random workspace of libraries that are built, and of tests that read what the builds make."""

import json
import os
import shlex
import shutil
import sys
from dataclasses import dataclass

from promise import toolchain

LIBRARIES = ("core", "text", "view")
APPS = ("blog", "shop", "wiki")
UNIT_TEST = """\
import runpy

def test_it():
    run_test = runpy.run_path({program!r})["run_test"]
    assert run_test({orders!r}, "..", {name!r}, [{read!r}], {title!r})[1]
"""


@dataclass
class Truth:
    """What a run of everything in a fresh clone gives."""

    # Each library's files, or None if its build fails.
    outputs: dict
    # Each test's and unit's digest, and whether it passes. A blocked one has no digest.
    tests: dict


def files_of(folder):
    def describe(path):
        if path.is_symlink():
            return f"link to {os.readlink(path)}"
        return path.read_text(), bool(path.stat().st_mode & 0o100)

    return {name: describe(folder / name) for name in toolchain.files_in(folder)}


class Factory:
    def __init__(self, sandbox, rng):
        self._sandbox = sandbox
        self.orders = {}
        # How each project's need of each library is declared.
        self.edges = {}
        self._draw_projects(rng)
        self.batch = rng.sample(APPS, 2) if rng.random() < 0.3 else []
        alone = [name for name in APPS if name not in self.batch]
        self.by_unit = rng.choice(alone) if rng.random() < 0.12 else None
        self.reuse = rng.choice(["off", "off", "on"])
        self.second_place = rng.choice([None, "worktree", "machine", "machine"])
        self.shares_outputs = rng.random() < 0.75
        self._write()

    def __str__(self):
        return "\n".join(f"{key}: {value}" for key, value in vars(self).items() if key[0] != "_")

    def tested(self):
        return [name for name, orders in self.orders.items() if orders["reads"]]

    def units(self):
        reads = self.orders[self.by_unit]["reads"] if self.by_unit else []
        return {f"test_{library}.py::test_it": [library, way] for library, way in reads}

    def style(self, library):
        return self.orders[library]["style"]

    def needs(self, name):
        """The libraries that have to be built first, and how each step to them is declared."""
        found = set(self.edges[name].items())
        for library in self.edges[name]:
            found |= self.needs(library)
        return found

    def truth(self):
        clean = self._sandbox.top / "clean"
        shutil.rmtree(clean, ignore_errors=True)
        left_out = shutil.ignore_patterns("dist", "coverage", "*.state", "stage-*", "__pycache__")
        for name in self.orders:
            shutil.copytree(self._sandbox.cwd / name, clean / name, ignore=left_out)
        truth = Truth({}, {})
        for name in LIBRARIES:
            try:
                toolchain.build(clean, name, self.orders)
                truth.outputs[name] = files_of(clean / name / "dist")
            except toolchain.BuildError:
                truth.outputs[name] = None
        for name in self.tested():
            builds = {name, *self.edges[name]} & set(LIBRARIES)
            is_blocked = any(truth.outputs[each] is None for each in builds)
            seen = toolchain.observe(clean, name, self.orders[name]["reads"])
            truth.tests[name] = (None, False) if is_blocked else seen
        for unit, read in self.units().items():
            truth.tests[unit] = toolchain.observe(clean, self.by_unit, [read])
        return truth

    def _draw_projects(self, rng):
        kinds = rng.choice(
            [["manifest"], ["manifest", "manifest", "depends_on", "none"]] * 2 + [["none"]]
        )

        def reading(library):
            ways = ["entry", "index", "index", "map", "source", "size"]
            return [
                library,
                rng.choice(ways + ["listing"] * 4 * (self.style(library) in toolchain.CLEANING)),
            ]

        for at, name in enumerate(LIBRARIES):
            links = [each for each in LIBRARIES[:at] if rng.random() < 0.5]
            self.orders[name] = {
                "style": rng.choice(toolchain.STYLES),
                "state_file": rng.choice(["dist/build.state", "build.state"]),
                "spares_writes": rng.random() < 0.5,
                "links": links,
            }
            self.orders[name]["reads"] = [reading(name)] if rng.random() < 0.3 else []
            self.edges[name] = {each: rng.choice(kinds) for each in links}
        for name in APPS:
            used = rng.sample(LIBRARIES, rng.randint(1, 2))
            self.orders[name] = {"reads": [reading(each) for each in used]}
            self.edges[name] = {each: rng.choice(kinds) for each in used}

    def _write(self):
        sandbox = self._sandbox
        orders_file = sandbox.outside / "orders.json"
        orders_file.write_text(json.dumps(self.orders))
        program = shlex.join([sys.executable, "-IS", toolchain.__file__, str(orders_file)])
        lines = [f'reuse = "{self.reuse}"', "audit = 0", "cache.share_logs = true"]
        lines += [f"cache.share_outputs = {json.dumps(self.shares_outputs)}"]
        if self.batch:
            command = json.dumps(f"{program} . test {{names}}")
            lines += ["[runs.apps]", f"command = {command}", f"projects = {json.dumps(self.batch)}"]
        for name, edges in self.edges.items():
            table = {"depends_on": [each for each in edges if edges[each] == "depends_on"]}
            if name in LIBRARIES:
                table["build"] = f"{program} .. build {name}"
                sandbox.write(f"{name}/src/main", "one\n")
                sandbox.write(f"{name}/src/deep/part", "two\n")
            if name == self.by_unit:
                test = "python -m pytest -q --tb=line -p no:cacheprovider"
                table |= {"test": test, "unit": "file", "reuse": "on"}
            elif name not in self.batch:
                table["test"] = name in self.tested() and f"{program} .. test {name}"
            lines += [f"[packages.{name}]"]
            lines += [f"{key} = {json.dumps(value)}" for key, value in table.items()]
            dependencies = {each: "*" for each in edges if edges[each] == "manifest"}
            manifest = {"name": name, "dependencies": dependencies}
            sandbox.write(f"{name}/package.json", json.dumps(manifest))
            sandbox.write(f"{name}/spec", "one\n")
        for unit, read in self.units().items():
            text = UNIT_TEST.format(
                program=toolchain.__file__,
                orders=str(orders_file),
                name=self.by_unit,
                read=read,
                title=unit,
            )
            sandbox.write(f"{self.by_unit}/{unit.partition('::')[0]}", text)
        sandbox.write("package.json", json.dumps({"private": True, "workspaces": [*self.orders]}))
        sandbox.write("registry.toml", "\n".join(lines))
        sandbox.write(".gitignore", "dist/\ncoverage/\nstage-*/\n*.state\n__pycache__/\n")
        sandbox.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
