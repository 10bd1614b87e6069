"""`testwake batch` on six real commits and one seeded fault, beside halving with full runs."""

import json
import random
import subprocess
from typing import Any

import seeding
from suite import Suite
from timing import TESTWAKE, row

Row = dict[str, Any]
BRANCHES = 6
# Commits that are tried for each batch, since some need an earlier one.
CANDIDATES = 10
IDENTITY = ("-c", "user.name=bench", "-c", "user.email=bench@localhost")


def commit_on(suite: Suite, parent: str, *words: str) -> str | None:
    """A detached commit, so that the clone gains no branch."""
    suite.git("checkout", "--quiet", "--detach", parent)
    done = subprocess.run(["git", *IDENTITY, *words], cwd=suite.top, capture_output=True)
    if done.returncode != 0:
        suite.git("reset", "--quiet", "--hard", parent)
        return None
    return suite.git("rev-parse", "HEAD").strip()


def real_branches(suite: Suite, last: str) -> tuple[str, list[str]]:
    """The base, with the registry committed, and commits that apply to it alone and together."""
    history = suite.git("rev-list", "--first-parent", "--reverse", f"-{CANDIDATES + 1}", last)
    first, *commits = history.split()
    suite.git("checkout", "--quiet", "--detach", first)
    suite.git("add", "--force", "registry.toml")
    base = merged = commit_on(suite, first, "commit", "--no-verify", "-m", "Registry") or first
    branches: list[str] = []
    for commit in commits:
        branch = commit_on(suite, base, "cherry-pick", commit)
        more = commit_on(suite, merged, "merge", "--no-edit", branch) if branch else None
        if branch and more and len(branches) < BRANCHES:
            branches.append(branch)
            merged = more
    if len(branches) < BRANCHES:
        raise SystemExit(f"Too few of the commits before {last} apply alone. Try another --last.")
    return base, branches


def runs_of_halving(culprit: int) -> int:
    """The red run, the search, and the run of the rest."""
    runs, low, high = 2, 0, BRANCHES - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if culprit <= middle else (middle + 1, high)
        runs += 1
    return runs


class Batches:
    def __init__(self, suite: Suite, last: str) -> None:
        self.suite = suite
        self.base, self.branches = real_branches(suite, last)
        suite.check_out(self.base)
        self.full = suite.require(suite.full(), "The full suite").seconds
        suite.forget()
        suite.require(suite.testwake("--all"), "testwake")
        suite.remember()

    def try_fault(self, sources: list[str], seed: str) -> Row:
        suite, branches = self.suite, list(self.branches)
        culprit = random.Random(seed).randrange(BRANCHES)
        suite.git("checkout", "--quiet", "--detach", branches[culprit])
        fault = seeding.choose(suite, sources, seeding.OPERATOR, seed)
        if not fault:
            raise SystemExit("No fault fits these sources. Widen --sources.")
        (suite.top / fault.file).write_bytes(fault.content)
        faulty = commit_on(suite, branches[culprit], "commit", "--no-verify", "-am", "Fault")
        branches[culprit] = faulty or branches[culprit]
        suite.git("checkout", "--quiet", "--detach", self.base)
        suite.recall()
        run, _, output = suite.execute(
            [TESTWAKE, "batch", "--json", "--base", self.base, *branches]
        )
        statuses = [each["status"] for each in json.loads(output)["branches"]]
        right = ["failed" if at == culprit else "passed" for at in range(BRANCHES)]
        return {
            "file": fault.file,
            "change": fault.change,
            "caught": not run.passed,
            "right": statuses == right,
            "seconds": run.seconds,
            "halving": runs_of_halving(culprit) * self.full,
        }


def print_batches(rows: list[Row]) -> None:
    red = [each for each in rows if each["caught"]]
    ours, halving = (sum(each[name] for each in red) for name in ("seconds", "halving"))
    row("Batches", "Red", "Right culprit", "testwake", "Halving with full runs")
    row(
        len(rows), len(red), sum(each["right"] for each in red), f"{ours:.0f} s", f"{halving:.0f} s"
    )
