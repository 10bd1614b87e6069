"""Workspaces whose true verdict is known, and the means to harm a run in them."""

import os
import random
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from harness.needs import need
from harness.waiting import wait_until

HOUR = 3600
DAY = 24 * HOUR
# No key covers it, so it stands for a server that has gone down. Every test then fails.
OUTAGE = "TESTWAKE_OUTAGE=1"

REGISTRY = """\
[packages]
core = { path = "core", test = "sh ../test.sh code.txt" }
cart = { path = "cart", test = "sh ../test.sh code.txt ../core/code.txt", depends_on = ["core"] }
blog = { path = "blog", test = "sh ../test.sh code.txt ../co$(echo re)/data.txt" }
"""
SHELL_TEST = """\
[ -z "$NOISE" ] || head -c "$NOISE" /dev/urandom | base64
! grep -h bug "$@" && [ -z "$TESTWAKE_OUTAGE" ]
"""
PYTHON_TESTS = """\
import os, pathlib

def check(name):
    assert "bug" not in pathlib.Path(name).read_text()

def test_one(): check("one.txt")
def test_two(): check("two.txt")
def test_server(): assert "TESTWAKE_OUTAGE" not in os.environ
"""


class Workspace:
    """Three projects. Only tracing shows that blog reads a file of core's."""

    READERS = (
        ("core/code.txt", {"core", "cart"}),
        ("core/data.txt", {"blog"}),
        ("cart/code.txt", {"cart"}),
        ("blog/code.txt", {"blog"}),
    )

    def __init__(self, sandbox, saboteur=None, settings=""):
        self.sandbox = sandbox
        self.saboteur = saboteur
        self.random = random.Random(0)
        # How to start a command as someone else.
        self.user = {}
        self.cache = Path(sandbox.env["TESTWAKE_CACHE_DIR"])
        self.state = sandbox.cwd / ".git/testwake"
        self.temporary = sandbox.top / "tmp"
        self.shared = sandbox.top / "shared"
        self.temporary.mkdir(exist_ok=True)
        sandbox.env["TMPDIR"] = str(self.temporary)
        sandbox.env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
        for file, _ in self.READERS:
            sandbox.write(file, "good 0000")
        self.write_projects(settings)
        sandbox.git("add", "--all")
        sandbox.git("commit", "-m", "base")
        sandbox.git("switch", "-c", "topic")

    def write_projects(self, settings):
        self.sandbox.write("registry.toml", f"{settings}\n{REGISTRY}")
        self.sandbox.write("test.sh", SHELL_TEST)

    def share(self):
        self.shared.mkdir(exist_ok=True)
        self.sandbox.env |= {"TESTWAKE_REMOTE": self.shared.as_uri(), "TESTWAKE_REMOTE_WRITE": "1"}

    def put(self, file, word):
        """Keeps the size and the modification time. Earlier contents come back now and then."""
        path = self.sandbox.cwd / file
        before = path.stat()
        path.write_text(f"{word} {self.random.randrange(30):04}")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def edit(self):
        for file, _ in self.random.sample(self.READERS, 2):
            self.put(file, self.random.choice(["good", "good", "bug!"]))

    def truly_failing(self):
        cwd = self.sandbox.cwd
        return {
            name
            for file, names in self.READERS
            for name in names
            if "bug" in (cwd / file).read_text()
        }

    @staticmethod
    def failing(report):
        return {each["name"] for each in report["projects"] if each["status"] == "failed"}

    def start(self, *arguments, fault=None, variables=(), **options):
        if fault:
            variables = [*variables, f"LD_PRELOAD={self.saboteur}", f"TESTWAKE_FAULT={fault}"]
        command = ["env", *variables, "testwake", *arguments]
        return self.sandbox.start(*command, **self.user | options)

    def run(self, *arguments, **options):
        return self.start(*arguments, **options).finish()

    def judge(self, outcome, truth):
        assert outcome.code == bool(truth), outcome
        assert self.failing(outcome.json) == truth, outcome
        return outcome

    def expect_right(self, *arguments, **options):
        return self.judge(self.run("--json", *arguments, **options), self.truly_failing())

    def expect_recovery(self, *arguments, **options):
        """The next run is right, the one after it is cached, and neither warns."""
        for _ in range(2):
            outcome = self.expect_right(*arguments, **options)
            assert "warning" not in outcome.stderr, outcome
        assert not fresh(outcome), outcome

    def expect_no_process(self):
        """A killed run's commands are ended, and what served them ends then."""
        with suppress(AssertionError):
            wait_until(lambda: not self.sandbox.processes())
        assert self.sandbox.processes() == []

    def expect_sound_history(self):
        with closing(sqlite3.connect(self.cache / "store-v1/history.sqlite")) as history:
            assert history.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert all(each["runs"] for each in self.run("history", "--json").json["projects"])


class UnitWorkspace(Workspace):
    """One project under pytest, whose tests are reused one by one."""

    READERS = (("app/one.txt", {"test_one"}), ("app/two.txt", {"test_two"}))

    def write_projects(self, settings):
        need(self.sandbox, "pytest")
        self.sandbox.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        self.sandbox.write(".gitignore", "__pycache__\n")
        self.sandbox.write("app/test_app.py", PYTHON_TESTS)
        self.sandbox.write(
            "registry.toml",
            f'{settings}\nreuse = "on"\nunit = "test"\naudit = 0\npackages.app = '
            '{ path = "app", test = "python -m pytest -q -s --tb=line -p no:cacheprovider" }\n',
        )

    @staticmethod
    def failing(report):
        units = report["projects"][0].get("units", [])
        return {each["name"].split("::")[-1] for each in units if each["status"] == "failed"}


def fresh(outcome):
    """The projects that ran."""
    projects = outcome.json["projects"]
    return {each["name"] for each in projects if each["affected"] and not each["cached"]}


def shift_times(seconds, *folders):
    for path in [path for folder in folders for path in folder.rglob("*")]:
        before = path.lstat()
        os.utime(path, (before.st_atime, before.st_mtime + seconds), follow_symlinks=False)


def size_of(folder):
    return sum(path.stat().st_size for path in folder.glob("store-v1/??/*"))
