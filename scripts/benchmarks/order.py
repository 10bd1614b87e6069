"""How soon a failure shows in testwake's own order, without its history, and longest first."""

import math
import os
import random
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from timing import TESTWAKE, row
from workspaces import commit_as_base, git, put

COUNT = 40
PER_LAYER = 10
ROUNDS = 30
FRAGILE = (13, 22, 27, 35)
FORGETFUL = "No history"
ORDERS = {"Usual": [], FORGETFUL: [], "Longest first": ["--longest-first"]}
MODES = {"--bail": ["--bail"], "Whole run": []}


def generate(top: Path) -> list[list[int]]:
    """Returns what each project depends on. A test sleeps, and fails if its project is broken."""
    chance = random.Random(1)
    needs: list[list[int]] = []
    tables = []
    for number in range(COUNT):
        start = number - number % PER_LAYER
        needs.append(chance.sample(range(start - PER_LAYER, start), 3) if start else [])
        seconds = chance.lognormvariate(math.log(0.2), 0.8)
        put(top / f"p{number}/code", "")
        tables.append(
            f'[packages.p{number}]\npath = "p{number}"\n'
            f"depends_on = {[f'p{each}' for each in needs[-1]]}\n"
            f"test = 'sleep {seconds:.3f}; test ! -e \"$FAULTS/p{number}\"'\n"
        )
    put(top / "registry.toml", "\n".join(tables))
    commit_as_base(top)
    return needs


def rounds(needs: list[list[int]], has_pattern: bool) -> Iterator[tuple[list[int], int]]:
    """The edited projects, and the one that breaks."""
    chance = random.Random(2)
    edited: list[int] = []
    broken = 0
    for _ in range(ROUNDS):
        if not (has_pattern and edited and chance.random() < 0.4):
            edited = [chance.randrange(PER_LAYER), *chance.sample(range(COUNT), 2)]
            affected = set(edited)
            for number in range(COUNT):
                if affected.intersection(needs[number]):
                    affected.add(number)
            anyone = sorted(affected)
            fragile = sorted(affected.intersection(FRAGILE)) or anyone
            kinds = chance.choices([edited, fragile, anyone], [3, 2, 1])
            broken = chance.choice(kinds[0] if has_pattern else anyone)
        yield edited, broken


def timed_run(top: Path, cache: Path, options: list[str]) -> tuple[float, float]:
    """Seconds until a failure is printed, and until the end."""
    command = [TESTWAKE, "--update-cache", "-j4", *options]
    variables = {**os.environ, "TESTWAKE_CACHE_DIR": str(cache)}
    started = time.perf_counter()
    first = math.nan
    with subprocess.Popen(command, cwd=top, env=variables, stdout=subprocess.PIPE) as process:
        for line in process.stdout or ():
            if line.startswith(b"--- failed") and math.isnan(first):
                first = time.perf_counter() - started
    if process.returncode != (0 if "--all" in options else 1):
        raise SystemExit(f"`{' '.join(command)}` exited with {process.returncode} in {top}")
    return first, time.perf_counter() - started


def measure(scratch: Path, _runs: int) -> None:
    top, faults = scratch / "order", scratch / "faults"
    os.environ["FAULTS"] = str(faults)
    needs = generate(top)
    row("Failures", "Run", *(f"{to}: {order}" for to in ("Failure", "End") for order in ORDERS))
    for model in ("Patterned", "Uniform"):
        # Each order learns from its own runs alone.
        caches = {(m, o): scratch / f"{model}-{m}-{o}" for m in MODES for o in ORDERS}
        times: dict[tuple[str, str], list[tuple[float, float]]] = {each: [] for each in caches}
        for cache in caches.values():
            timed_run(top, cache, ["--all"])
        for turn, (edited, broken) in enumerate(rounds(needs, model == "Patterned")):
            for number in edited:
                put(top / f"p{number}/code", str(turn))
            put(faults / f"p{broken}", "")
            for (mode, order), cache in caches.items():
                if order == FORGETFUL:
                    for file in cache.glob("*/history.sqlite*"):
                        file.unlink()
                times[mode, order].append(timed_run(top, cache, MODES[mode] + ORDERS[order]))
            (faults / f"p{broken}").unlink()
            git(top, "checkout .")
        for mode in MODES:
            means = (
                statistics.mean(each[moment] for each in times[mode, order])
                for moment in (0, 1)
                for order in ORDERS
            )
            row(model, mode, *(f"{each * 1000:.0f} ms" for each in means))
