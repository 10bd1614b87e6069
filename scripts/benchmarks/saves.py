"""How long `testwake watch` takes to answer a save, seen from outside."""

import statistics
import subprocess
import time
from collections.abc import Iterable
from pathlib import Path

from timing import TESTWAKE, row
from workspaces import commit_as_base, put, put_layered_packages, put_npm_root

# As in src/cli/watch.cpp.
QUIET_MILLISECONDS = 30
PROJECTS = 1000


def time_of(words: str, lines: Iterable[str]) -> float:
    if not any(words in line for line in lines):
        raise SystemExit(f"`testwake watch` ended before it said `{words}`")
    return time.perf_counter()


def measure(scratch: Path, runs: int) -> None:
    top = scratch / "saves"
    put_npm_root(top)
    put_layered_packages(top, PROJECTS)
    commit_as_base(top)
    folder = top / f"libs/lib{PROJECTS - 1}/source/part0"
    command = [TESTWAKE, "watch", "--base", "HEAD"]
    # A checkout's first scan is not what is measured.
    subprocess.run([TESTWAKE, "plan"], cwd=top, stdout=subprocess.DEVNULL, check=True)
    row("Save", "To the decision", "To the plan")
    with subprocess.Popen(command, cwd=top, stdout=subprocess.PIPE, text=True) as watch:
        lines: Iterable[str] = watch.stdout or []
        try:
            time_of("Watching for changes", lines)
            for kind, name in (("An edit", "module0.js"), ("A new file", "new{}.js")):
                samples = []
                for number in range(3 * runs):
                    started = time.perf_counter()
                    put(folder / name.format(number), f"export const value = {number};\n")
                    moments = [time_of(words, lines) for words in ("which affects", "selected")]
                    samples.append([(each - started) * 1000 for each in moments])
                    time_of("Watching for changes", lines)
                medians = map(statistics.median, zip(*samples, strict=True))
                row(kind, *(f"{each - QUIET_MILLISECONDS:.0f} ms" for each in medians))
        finally:
            watch.terminate()
