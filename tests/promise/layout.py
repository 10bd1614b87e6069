"""A random workspace: what its registry declares, and what its tests really read."""

import json
import os
import shlex
import sys
from dataclasses import dataclass

from promise import reader

# Some nest, and some sort between a folder and its content or share a prefix with it.
PROJECT_FOLDERS = [
    "a",
    "a/in",
    "a/in/most",
    "a-b",
    "a.b",
    "libs/x",
    "libs/x y",
    "libs/été",
    "z/z/z",
]
UNHELD_FOLDERS = ["", "libs", "tools", "tools/sub"]


@dataclass
class Project:
    name: str
    path: str
    depends_on: list[str]
    input_folders: list[str]
    has_tests: bool


class Layout:
    def __init__(self, rng):
        paths = rng.sample(PROJECT_FOLDERS, rng.randint(3, 7))
        names = [f"p{number}" for number in range(len(paths))]
        self.subfolders = [f"{path}/{name}" for path in paths for name in ("src", "data")]
        self.held_folders = paths + self.subfolders
        self.shared = rng.sample(self.subfolders, rng.choice([0, 0, 1]))
        self.ignored_suffixes = rng.choice([[], [".md"]])
        self.projects = {
            name: Project(
                name,
                path,
                depends_on=[other for other in names if other != name and rng.random() < 0.15],
                input_folders=rng.sample([*self.subfolders, "tools"], rng.choice([0, 0, 1])),
                has_tests=name == "p0" or rng.random() < 0.85,
            )
            for name, path in zip(names, paths, strict=True)
        }

    def tested(self):
        return [name for name, project in self.projects.items() if project.has_tests]

    def registry(self, reads_folder):
        def assign(key, value):
            return f"{key} = {json.dumps(value, ensure_ascii=False)}"

        lines = [
            # The reader asks git for every file, which tracing would make an input of all.
            assign("trace", False),
            assign("shared", [f"{folder}/**" for folder in self.shared]),
            assign("ignore", [f"**/*{suffix}" for suffix in self.ignored_suffixes]),
        ]
        for name, project in self.projects.items():
            test = [sys.executable, "-IS", reader.__file__, f"{reads_folder}/{name}.json"]
            lines += [
                f"[packages.{name}]",
                assign("path", project.path),
                assign("test", project.has_tests and shlex.join(test)),
                assign("depends_on", project.depends_on),
                assign("inputs", [f"{folder}/**" for folder in project.input_folders]),
            ]
        return "\n".join(lines) + "\n"

    def reads(self, name):
        """The reader's orders. They are kept apart from the registry, and could go beyond it."""
        used = self._with_dependencies(name)
        return {
            "name": name,
            "way_to_root": os.path.relpath(".", self.projects[name].path),
            "folders": [project.path for project in used] + self.shared,
            "folders_above": [folder for project in used for folder in _above(project.path)],
            "held_folders": [project.path for project in self.projects.values()],
            "ignored_suffixes": self.ignored_suffixes,
            "despite_ignore": [folder for project in used for folder in project.input_folders],
        }

    def _with_dependencies(self, name):
        names = [name]
        for each in names:
            names += [other for other in self.projects[each].depends_on if other not in names]
        return [self.projects[each] for each in names]


def _above(path):
    while path:
        path = os.path.dirname(path)
        yield path
