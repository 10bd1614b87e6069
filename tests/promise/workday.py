"""The random things that a developer does to sources and to what is built from them."""

import itertools
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from promise import toolchain
from promise.factory import LIBRARIES

SOURCES = ("main", "main", "extra", "deep/part")


@dataclass
class Place:
    """A checkout, and what has been done by hand to its outputs."""

    folder: Path
    env: dict
    has_run: bool = False
    # Each file that a person wrote in a dist/, with its text.
    by_hand: dict = field(default_factory=dict)
    # Incremental builds that would take a spoiled output for up to date.
    misled: set = field(default_factory=set)


class Workday:
    def __init__(self, sandbox, rng, factory):
        self._sandbox, self._rng, self._factory = sandbox, rng, factory
        self._serial = itertools.count()
        self.steps = []
        if factory.second_place == "machine":
            shared = (sandbox.outside / "shared").as_uri()
            sandbox.env |= {"TESTWAKE_REMOTE": shared, "TESTWAKE_REMOTE_WRITE": "1"}
        self.place = Place(sandbox.cwd, sandbox.env)
        self._other_place = None
        self.commit()
        sandbox.git("checkout", "-b", "topic")
        self.base = factory.truth()
        self._earlier = [self._sources()]

    def take_a_step(self):
        weights = {
            self.edit: 6,
            self.comment: 5,
            self.edit_test: 4,
            self.edit_readme: 2,
            self.plant_bug: 3,
            self.break_build: 0.7,
            self.mend: 3,
            self.delete: 2,
            self.revert: 6,
            self.remove_outputs: 3,
            self.remove_an_output: 2,
            self.edit_an_output: 2,
            self.build_by_hand: 3,
            self.leave_a_note: 2,
            self.commit: 1,
            self.merge_if_green: 3,
            self.change_places: 4 if self._factory.second_place else 0,
        }
        self.do(self._rng.choices(list(weights), list(weights.values()))[0])

    def do(self, step, *arguments):
        self.steps.append(f"{step.__name__} {step(*arguments) or ''}")

    def remember_sources(self):
        self._earlier.append(self._sources())

    def edit(self):
        # Few versions, so that earlier states come back and the cache gets to answer.
        return self._write(self._any_source(), self._rng.choice(["one\n", "two\n", "six\n"]))

    def comment(self):
        path = f"{self._rng.choice(LIBRARIES)}/src/main"
        code = (self.place.folder / path).read_text().partition("#")[0]
        return self._write(path, f"{code}# {self._rng.randrange(3)}\n")

    def edit_test(self):
        name = self._rng.choice(self._factory.tested())
        return self._write(f"{name}/spec", f"{self._rng.randrange(9)}\n")

    def edit_readme(self):
        return self._write(f"{self._rng.choice(LIBRARIES)}/readme", f"{self._rng.randrange(9)}\n")

    def plant_bug(self):
        return self._write(self._any_source(), "bug\n")

    def break_build(self):
        return self._write(self._any_source(), "oops\n")

    def mend(self):
        for path, text in self._sources().items():
            if text.startswith(("bug", "oops")):
                self._write(path, "one\n")

    def append_everywhere(self, line):
        for library in LIBRARIES:
            path = f"{library}/src/main"
            self._write(path, f"{(self.place.folder / path).read_text()}{line}\n")
        return line

    def delete(self):
        path = f"{self._rng.choice(LIBRARIES)}/src/{self._rng.choice(SOURCES[2:])}"
        (self.place.folder / path).unlink(missing_ok=True)
        return path

    def revert(self):
        at = self._rng.randrange(len(self._earlier))
        now, then = self._sources(), self._earlier[at]
        for path in now.keys() - then.keys():
            (self.place.folder / path).unlink()
        for path, text in then.items():
            if now.get(path) != text:
                self._write(path, text)
        return f"to the sources of run {at}"

    def remove_outputs(self, *libraries):
        libraries = libraries or self._rng.sample(LIBRARIES, self._rng.randint(1, 3))
        for library in libraries:
            home = self.place.folder / library
            shutil.rmtree(home / "dist", ignore_errors=True)
            (home / "build.state").unlink(missing_ok=True)
            self.place.misled.discard(library)
        for report in self.place.folder.glob("*/coverage"):
            shutil.rmtree(report)
        self.forget_what_is_gone()
        return " ".join(libraries)

    def remove_an_output(self):
        library = self._rng.choice(LIBRARIES)
        path = f"{library}/dist/{self._rng.choice(['main.bin', 'index', 'entry'])}"
        (self.place.folder / path).unlink(missing_ok=True)
        if self._factory.style(library) == "by-state-alone" and path.endswith(".bin"):
            self.place.misled.add(library)
        self.forget_what_is_gone()
        return path

    def edit_an_output(self):
        library = self._rng.choice(LIBRARIES)
        if self._factory.style(library) in toolchain.INCREMENTAL:
            self.place.misled.add(library)
        return self._write_by_hand(f"{library}/dist/main.bin")

    def leave_a_note(self):
        return self._write_by_hand(f"{self._rng.choice(LIBRARIES)}/dist/notes.md")

    def build_by_hand(self):
        libraries = [each for each in LIBRARIES if self._rng.random() < 0.6]
        for library in libraries:
            with suppress(toolchain.BuildError):
                toolchain.build(self.place.folder, library, self._factory.orders)
        self.forget_what_is_gone()
        return " ".join(libraries)

    def commit(self):
        self._sandbox.git("add", "--all")
        # git trusts times to the second, so it could overlook an edit that keeps the size.
        self._sandbox.git("add", "--renormalize", ".")
        self._sandbox.git("commit", "--allow-empty", "--message", "Step")

    def merge_if_green(self):
        """The base stays green, so every failure is one that the change caused."""
        truth = self._factory.truth()
        if all(passed for _, passed in truth.tests.values()) and all(truth.outputs.values()):
            self.commit()
            self._sandbox.git("branch", "--force", "main")
            self.base = truth
            return "merged"
        return None

    def change_places(self):
        """Takes the branch along. The outputs in each place stay as they were left."""
        sandbox, left = self._sandbox, self.place
        self.commit()
        head = sandbox.git("rev-parse", "HEAD")
        self.place, self._other_place = self._other_place or self._new_place(), left
        sandbox.cwd, sandbox.env = self.place.folder, self.place.env
        if self._factory.second_place == "machine":
            sandbox.git("fetch", left.folder, "+main:main", "HEAD")
        sandbox.git("reset", "--hard", head)
        return self.place.folder.name

    def forget_what_is_gone(self):
        self.place.by_hand = {
            path: text
            for path, text in self.place.by_hand.items()
            if toolchain.read(self.place.folder / path) == text
        }

    def _new_place(self):
        sandbox = self._sandbox
        folder = sandbox.top / self._factory.second_place
        if self._factory.second_place == "worktree":
            sandbox.git("worktree", "add", "-b", "other", folder)
            return Place(folder, sandbox.env)
        sandbox.git("clone", ".", folder)
        sandbox.git("-C", folder, "remote", "remove", "origin")
        return Place(folder, sandbox.env | {"TESTWAKE_CACHE_DIR": str(sandbox.top / "cache2")})

    def _sources(self):
        root = self.place.folder
        paths = [*root.glob("*/src/**/*"), *root.glob("*/spec")]
        return {str(each.relative_to(root)): each.read_text() for each in paths if each.is_file()}

    def _any_source(self):
        return f"{self._rng.choice(LIBRARIES)}/src/{self._rng.choice(SOURCES)}"

    def _write(self, path, text):
        self._sandbox.write(path, text)
        return f"{path} {text!r}"

    def _write_by_hand(self, path):
        self.place.by_hand[path] = f"by hand {next(self._serial)}\n"
        return self._write(path, self.place.by_hand[path])
