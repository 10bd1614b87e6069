"""Selection inside one project: the full suite, testwake and the runner's own choice."""

import argparse
import json
import shlex
import signal
import sys
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

import batches
import budgets
import seeding
from suite import GO_PACKAGES, RUNNERS, WHOLE_PROJECT, Suite
from timing import row

Row = dict[str, Any]
TOOLS = ("full", "testwake", "native")
CONFIRM_EVERY = 5


class Log:
    """JSON lines: the settings, then a row for each finished step."""

    def __init__(self, file: Path, settings: Row) -> None:
        self.file = file
        lines = file.read_text().splitlines() if file.exists() else []
        self.rows: list[Row] = [json.loads(line) for line in lines]
        if not self.rows:
            self.add(settings)
        if self.rows[0] != settings:
            raise SystemExit(f"{file} was begun with {self.rows[0]}. Name another file.")

    def add(self, new: Row) -> None:
        self.rows.append(new)
        with self.file.open("a") as out:
            print(json.dumps(new), file=out)
        print(json.dumps(new), file=sys.stderr)

    def having(self, key: str) -> list[Row]:
        return [each for each in self.rows if key in each]


def walk_commits(suite: Suite, log: Log, last: str, count: int, recordings: int) -> None:
    history = suite.git("rev-list", "--first-parent", "--reverse", f"-{count + 1}", last).split()
    if len(history) <= count:
        raise SystemExit(f"{last} has only {len(history) - 1} commits before it. Lower --count.")
    done = {each["commit"] for each in log.having("commit")}
    previous = None
    for parent, commit in pairwise(history):
        if commit in done:
            continue
        if previous != parent:
            suite.warm_up(parent)
        suite.check_out(commit)
        full = suite.require(suite.full(), "The full suite")
        # Before testwake, so that Go's cache holds nothing from testwake's run of this commit.
        native = suite.require(suite.native("HEAD~1"), RUNNERS[suite.kind].native)
        ours = suite.require(suite.testwake("--base", "HEAD~1"), "testwake")
        runs = zip(TOOLS, map(asdict, (full, ours, native)), strict=True)
        log.add({"commit": commit, **dict(runs)})
        previous = commit
    for number in range(len(log.having("recording")), recordings):
        suite.check_out(last)
        suite.forget()
        full = suite.require(suite.full(), "The full suite")
        ours = suite.require(suite.testwake("--all"), "testwake")
        log.add({"recording": number, "full": asdict(full), "testwake": asdict(ours)})


def print_commits(suite: Suite, log: Log) -> None:
    runner, commits = RUNNERS[suite.kind], log.having("commit")
    ours = "files" if suite.kind == "pytest" and suite.unit == "file" else runner.counts
    row(f"{len(commits)} commits", "Median run", "Median time", "Median share", "Total time")
    for tool, name in zip(TOOLS, ("Full suite", "testwake", runner.native), strict=True):
        counts = [each[tool]["ran"] for each in commits]
        ran = median(float("inf") if each == WHOLE_PROJECT else each for each in counts)
        noun = ours if tool == "testwake" else runner.counts
        times = [each[tool]["seconds"] for each in commits]
        share = median(each[tool]["seconds"] / each["full"]["seconds"] for each in commits)
        shown = "the whole project" if ran == float("inf") else f"{ran:g} {noun}"
        row(name, shown, f"{median(times):.2f} s", f"{share:.0%}", f"{sum(times):.0f} s")
    if pairs := log.having("recording"):
        bare, recording = (median(each[tool]["seconds"] for each in pairs) for tool in TOOLS[:2])
        print()
        row("Recording everything", "Bare", "Ratio")
        row(f"{recording:.2f} s", f"{bare:.2f} s", f"{recording / bare:.2f}x")


def try_fault(suite: Suite, fault: seeding.Fault, confirm: bool) -> Row:
    suite.recall()
    with seeding.seeded(suite, fault):
        native = suite.native("HEAD", first_failure=True)
    with seeding.seeded(suite, fault):
        ours = suite.testwake("--base", "HEAD")
    runs = {"testwake": ours, "native": native}
    caught = not ours.passed
    confirm = confirm or native.passed or ours.timed_out
    if caught and confirm and ours.failed_files:
        with seeding.seeded(suite, fault):
            runs["confirmation"] = suite.full(first_failure=True, only=ours.failed_files)
    # A run of no tests fails too, and confirms nothing.
    check = runs.get("confirmation")
    confirmed = check is not None and not check.passed and check.ran > 0
    if not confirmed and (ours.passed or confirm):
        with seeding.seeded(suite, fault):
            runs["full"] = suite.full(first_failure=True)
        caught = not runs["full"].passed
    return {"caught": caught} | {name: asdict(run) for name, run in runs.items()}


def seed_faults(suite: Suite, log: Log, last: str, given: argparse.Namespace) -> None:
    numbers = range(len(log.having("fault")), given.count)
    if not numbers:
        return
    suite.git("checkout", "--quiet", "--detach", last)
    sources, data = suite.tracked(given.sources), suite.tracked(given.data)
    if not sources or not data:
        raise SystemExit(f"{'--data' if sources else '--sources'} matches no tracked file.")
    # A fault that makes the tests hang counts as a failure.
    if given.part == "budget":
        times = budgets.times_of_units(suite)
        suite.limit = 20 + 5 * sum(times.values())
    else:
        suite.limit = 20 + 5 * suite.warm_up(last).seconds
    suite.remember()
    kinds = seeding.kinds_for(suite.kind)
    for number in numbers:
        kind, seed = kinds[number % len(kinds)], f"{given.seed}/{number}"
        fault = seeding.choose(suite, data if kind == seeding.DATA else sources, kind, seed)
        if not fault:
            kind = seeding.OPERATOR
            fault = seeding.choose(suite, sources, kind, seed)
        if not fault:
            raise SystemExit(f"No fault fits {sources[0]} and the like. Widen --sources.")
        if given.part == "budget":
            found = budgets.try_fault(suite, fault, times)
        else:
            found = try_fault(suite, fault, confirm=number % CONFIRM_EVERY == 0)
        about = {"fault": number, "kind": kind, "file": fault.file, "change": fault.change}
        log.add(about | found)


def run_batches(suite: Suite, log: Log, last: str, given: argparse.Namespace) -> None:
    numbers = range(len(log.having("fault")), given.count)
    if not numbers:
        return
    made = batches.Batches(suite, last)
    sources = suite.tracked(given.sources)
    for number in numbers:
        log.add({"fault": number} | made.try_fault(sources, f"{given.seed}/{number}"))


def print_faults(suite: Suite, log: Log) -> None:
    seeded, native = log.having("fault"), RUNNERS[suite.kind].native
    row("Kind", "Seeded", "Full suite catches", "testwake missed", f"{native} missed")
    for name in [*dict.fromkeys(each["kind"] for each in seeded), "All"]:
        group = [each for each in seeded if name in (each["kind"], "All")]
        caught = [each for each in group if each["caught"]]
        missed = (sum(each[tool]["passed"] for each in caught) for tool in TOOLS[1:])
        row(name, len(group), len(caught), *missed)
    for each in seeded:
        for tool, name in (("testwake", "testwake"), ("native", native)):
            if each[tool]["timed_out"]:
                print(f"{name} ran out of time on fault {each['fault']}")
            if each[tool]["passed"] == each["caught"]:
                verdict = "missed" if each["caught"] else "failed, but the full suite passed, on"
                print(f"{name} {verdict} fault {each['fault']}: {each['file']}, {each['change']}")


def parse(options: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench units", description=__doc__)
    add = parser.add_argument
    add("part", choices=["commits", "faults", "budget", "batches"])
    add("checkout", type=Path, help="a clean clone with its dependencies installed")
    add("--runner", required=True, choices=RUNNERS)
    add("--command", required=True, help=f"the full suite: no test paths, but {GO_PACKAGES} for Go")
    add("--rows", required=True, type=Path, help="JSON lines; the same file again resumes")
    add("--last", default="HEAD", help="the newest commit, and the one that gets the faults")
    add("--count", type=int, help="commits (default 30) or faults (default 50)")
    add("--unit", choices=["project", "file", "test"], help="default: the finest for the runner")
    add("--recordings", type=int, default=3, help="commits: timed runs that record everything")
    add("--seed", type=int, default=1)
    for name in ("--sources", "--data"):
        add(name, nargs="+", default=[], metavar="GLOB", help="faults: files; ! excludes")
    given = parser.parse_args(options)
    if given.count is None:
        given.count = 30 if given.part == "commits" else 50
    if given.count < 1:
        parser.error("--count must be at least 1")
    if not (given.checkout / ".git").exists():
        parser.error(f"{given.checkout} is not the top of a git checkout")
    if given.rows.resolve().is_relative_to(given.checkout.resolve()):
        parser.error("--rows must be outside the checkout")
    if given.part != "commits" and not given.sources:
        parser.error(f"{given.part} needs --sources")
    if given.part in ("faults", "budget") and not given.data:
        parser.error(f"{given.part} needs --data")
    if given.runner == "go" and GO_PACKAGES not in shlex.split(given.command):
        parser.error(f"--command must name {GO_PACKAGES}")
    given.unit = given.unit or RUNNERS[given.runner].unit
    return given


def measure(scratch: Path, options: list[str]) -> None:
    given = parse(options)
    top, command = given.checkout.resolve(), shlex.split(given.command)
    suite = Suite(top, given.runner, command, given.unit, scratch)
    suite.configure()
    last = suite.git("rev-parse", "--verify", f"{given.last}^{{commit}}").strip()
    names = ("part", "runner", "command", "unit", "seed", "sources", "data")
    log = Log(given.rows, {"last": last} | {name: vars(given)[name] for name in names})
    start = suite.git("branch", "--show-current") or suite.git("rev-parse", "HEAD")
    # Being cut short must take the seeded fault out again.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        if given.part == "commits":
            walk_commits(suite, log, last, given.count, given.recordings)
        elif given.part == "batches":
            run_batches(suite, log, last, given)
        else:
            seed_faults(suite, log, last, given)
    finally:
        suite.git("checkout", "--quiet", start.strip())
    if given.part == "budget":
        budgets.print_orders(log.having("fault"))
    elif given.part == "batches":
        batches.print_batches(log.having("fault"))
    else:
        (print_commits if given.part == "commits" else print_faults)(suite, log)
