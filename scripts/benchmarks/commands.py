"""What testwake adds to the commands that it runs."""

import os
import subprocess
from pathlib import Path

from timing import TESTWAKE, medians, row
from workspaces import commit_as_base, put


def measure_start(scratch: Path, runs: int) -> None:
    """Starting, tracing and storing a command, against a shell loop that only starts it."""
    count = 500
    top = scratch / "commands"
    for number in range(count):
        put(top / f"p{number}/file", "")
    tables = (f'packages.p{n} = {{ path = "p{n}", test = "cat file" }}' for n in range(count))
    put(top / "registry.toml", "\n".join(tables))
    commit_as_base(top)
    commands = {
        "testwake": [TESTWAKE, "--all", "--update-cache", "-j1"],
        "bare": ["sh", "-c", 'for each in p*; do cd "$each"; sh -c "cat file"; cd ..; done'],
    }
    ours, bare = (each.milliseconds / count for each in medians(commands, top, runs).values())
    row("Through testwake", "Bare", "Added")
    row(*(f"{each:.2f} ms" for each in (ours, bare, ours - bare)))


def measure_tracing(top: Path, options: list[str], runs: int) -> None:
    """`--no-cache` runs the same commands untraced."""
    commands = {mode: [TESTWAKE, mode, *options] for mode in ("--update-cache", "--no-cache")}
    traced, untraced = (each.milliseconds for each in medians(commands, top, runs).values())
    row("Traced", "Untraced", "Ratio")
    row(f"{traced / 1000:.2f} s", f"{untraced / 1000:.2f} s", f"{traced / untraced:.2f}x")


def measure_plan(top: Path, options: list[str], runs: int) -> None:
    # Without a store, a plan would skip the keys.
    Path(os.environ["TESTWAKE_CACHE_DIR"], "store-v1").mkdir(parents=True)
    files = subprocess.check_output(["git", "ls-files", "-z"], cwd=top).count(0)
    commands = {"plan": [TESTWAKE, "plan", *options], "git": ["git", "status", "--porcelain"]}
    row("Files", "Plan", "git status")
    row(
        f"{files:,}",
        *(f"{each.milliseconds:.0f} ms" for each in medians(commands, top, runs).values()),
    )
