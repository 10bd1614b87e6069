"""What a tenth of the selected time catches, in --budget's order and in others."""

import json
import random
import re
from collections import Counter
from statistics import mean
from typing import Any

import seeding
from suite import Suite
from timing import TESTWAKE, row

Row = dict[str, Any]
SHARE = 0.1
SHUFFLES = 200
PIECE = re.compile(r"(?m)the budget takes (.+)$")


def units_of(suite: Suite, *options: str) -> list[Row]:
    run, _, output = suite.execute([TESTWAKE, "--json", "--verbose", *options])
    return [] if run.timed_out else json.loads(output)["projects"][0].get("units", [])


def times_of_units(suite: Suite) -> dict[str, float]:
    """Leaves testwake knowing this commit, with no failure in its history."""
    suite.forget()
    units = units_of(suite, "--all")
    if not units or any(each["status"] == "failed" for each in units):
        raise SystemExit("testwake failed, or listed no units, with no fault seeded.")
    return {each["name"]: each["seconds"] for each in units}


def catches(order: list[str], costs: Counter[str], failed: set[str]) -> bool:
    """A file that does not fit is passed over, as --budget does."""
    left = SHARE * costs.total()
    for file in order:
        if costs[file] > left:
            continue
        if file in failed:
            return True
        left -= costs[file]
    return False


def try_fault(suite: Suite, fault: seeding.Fault, times: dict[str, float]) -> Row:
    """One run with time for everything gives the order, and the files that fail."""
    suite.recall()
    with seeding.seeded(suite, fault):
        units = units_of(suite, "--base", "HEAD", "--budget", "24h")
    failed = {each["file"] for each in units if each["status"] == "failed"}
    if not failed:
        return {"caught": False}
    # A test that fails ends early, so the times are those of the green run. They are in ms.
    costs: Counter[str] = Counter()
    for unit in units:
        if not unit["cached"]:
            seconds = times.get(unit["name"], float(unit["seconds"]))
            costs[unit["file"]] += max(round(1000 * seconds), 1)
    files = sorted(costs)
    taken = PIECE.findall((suite.scratch / "err").read_text(errors="replace"))
    chance = random.Random(fault.change)
    shuffled = (chance.sample(files, len(files)) for _ in range(SHUFFLES))
    return {
        "caught": True,
        "files": len(files),
        "--budget": catches([each for each in taken if each in costs], costs, failed),
        "Cheapest first": catches(sorted(files, key=costs.__getitem__), costs, failed),
        "Random": mean(catches(order, costs, failed) for order in shuffled),
        "The best order": catches(sorted(failed), costs, failed),
    }


def print_orders(rows: list[Row]) -> None:
    caught = [each for each in rows if each["caught"]]
    orders = ("--budget", "Cheapest first", "Random", "The best order")
    row("Seeded", "Caught with no budget", *orders)
    row(len(rows), len(caught), *(f"{mean(each[n] for each in caught):.0%}" for n in orders))
