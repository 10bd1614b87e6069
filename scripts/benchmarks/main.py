"""Measures testwake, and prints the rows of docs/performance.md."""

import argparse
import os
import tempfile
from pathlib import Path

import commands
import growth
import order
import outputs
import peers
import saves
import units

GENERATED = {
    "peers": peers.measure,
    "outputs": outputs.measure,
    "start": commands.measure_start,
    "growth": growth.measure,
    "saves": saves.measure,
    "order": order.measure,
}
IN_THIS_REPOSITORY = {"plan": commands.measure_plan, "tracing": commands.measure_tracing}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--runs", type=int, default=7, help="timed runs of each command")
    parser.add_argument(
        "name",
        nargs="?",
        choices=[*GENERATED, *IN_THIS_REPOSITORY, "units"],
        help="plan and tracing time the repository that you are in, and units has its own --help;"
        " the default is the rest",
    )
    parser.add_argument("options", nargs=argparse.REMAINDER, help="for testwake, or for units")
    given = parser.parse_args()
    os.environ.pop("CI", None)
    with tempfile.TemporaryDirectory(prefix="testwake-benchmark-") as scratch:
        os.environ["TESTWAKE_CACHE_DIR"] = f"{scratch}/cache"
        if given.name == "units":
            units.measure(Path(scratch), given.options)
            return
        if given.name in IN_THIS_REPOSITORY:
            IN_THIS_REPOSITORY[given.name](Path.cwd(), given.options, given.runs)
            return
        for name in [given.name] if given.name else GENERATED:
            GENERATED[name](Path(scratch), given.runs)
            print()


if __name__ == "__main__":
    main()
