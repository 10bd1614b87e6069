"""One real checkout's tests, run in full, through testwake, and by the runner's own choice."""

import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from timing import TESTWAKE


@dataclass(frozen=True)
class Runner:
    native: str
    counts: str
    unit: str
    # Each match is a number of tests or files, or else stands for one.
    ran: str
    first_failure: str


RUNNERS = {
    "pytest": Runner(
        "pytest-testmon", "tests", "test", r"(\d+) (?:x?passed|x?failed)(?=.* in [\d.]+s)", "-x"
    ),
    "vitest": Runner("vitest --changed", "files", "file", r"Test Files .*\((\d+)\)", "--bail=1"),
    "go": Runner("go's cache", "packages", "file", r"(?m)^(?:ok  |FAIL)\t\S+\t\d()", "-failfast"),
}
PROJECT = "suite"
GO_PACKAGES = "./..."
# In place of a count, where testwake ran the command and listed no units.
WHOLE_PROJECT = -1
# Go caches no result that read a file younger than this.
GO_YOUNG_FILE_SECONDS = 2


@dataclass
class Run:
    passed: bool
    seconds: float
    ran: int = 0
    timed_out: bool = False
    failed_files: list[str] = field(default_factory=list)


@dataclass
class Suite:
    top: Path
    kind: str
    command: list[str]
    unit: str
    scratch: Path
    limit: float = 600

    def git(self, *words: str) -> str:
        return subprocess.check_output(["git", *words], cwd=self.top, text=True)

    def tracked(self, globs: list[str]) -> list[str]:
        """A glob with a leading `!` excludes."""
        specs = [f":(glob,exclude){g[1:]}" if g[0] == "!" else f":(glob){g}" for g in globs]
        return self.git("ls-files", "-z", "--", *specs).split("\0")[:-1]

    def configure(self) -> None:
        registry = self.top / "registry.toml"
        if self.git("status", "--porcelain") or self.tracked([registry.name]):
            raise SystemExit(f"{self.top} has changes or its own registry.toml. Use a fresh clone.")
        exclude = self.top / self.git("rev-parse", "--git-path", "info/exclude").strip()
        exclude.parent.mkdir(exist_ok=True)
        exclude.touch()
        if "/registry.toml" not in exclude.read_text().splitlines():
            exclude.write_text(exclude.read_text() + "\n/registry.toml\n")
        registry.write_text(
            f'reuse = "on"\nunit = "{self.unit}"\naudit = 0\n\n[packages.{PROJECT}]\npath = "."\n'
            f"test = {json.dumps(shlex.join(self.command), ensure_ascii=False)}\n"
        )
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ |= {
            "NO_COLOR": "1",
            "TESTWAKE_CACHE_DIR": f"{self.memories[0]}/testwake",
            "TESTMON_DATAFILE": f"{self.memories[0]}/testmon",
        }

    @property
    def memories(self) -> list[Path]:
        """The folders in which testwake and testmon remember earlier runs."""
        git_folder = self.git("rev-parse", "--absolute-git-dir").strip()
        return [self.scratch / "memory", Path(git_folder, "testwake")]

    def forget(self) -> None:
        for folder in self.memories:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()

    def remember(self) -> None:
        for number, folder in enumerate(self.memories):
            shutil.copytree(folder, self.scratch / f"warm{number}")

    def recall(self) -> None:
        self.forget()
        for number, folder in enumerate(self.memories):
            shutil.copytree(self.scratch / f"warm{number}", folder, dirs_exist_ok=True)

    def check_out(self, commit: str) -> None:
        """Compiles too, untimed, so that no tool pays for it. Vitest keeps nothing compiled."""
        self.git("checkout", "--quiet", "--detach", commit)
        settled = time.monotonic() + GO_YOUNG_FILE_SECONDS
        if self.kind == "go":
            self.require(self.execute(self.with_options("-count=1", "-exec=true"))[0], "Compiling")
            time.sleep(max(0, settled - time.monotonic()))
        if self.kind == "pytest":
            self.execute(["python3", "-m", "compileall", "-q", *self.tracked(["**/*.py"])])
            self.require(self.execute(self.with_options("--collect-only"))[0], "Collecting")

    def warm_up(self, commit: str) -> Run:
        """Leaves each tool knowing this commit and no other. Returns testwake's run."""
        self.check_out(commit)
        self.forget()
        if self.kind == "go":
            subprocess.run(["go", "clean", "-testcache"], check=True)
        if self.kind != "vitest":
            self.require(self.native("HEAD"), RUNNERS[self.kind].native)
        return self.require(self.testwake("--all"), "testwake")

    def require(self, run: Run, what: str) -> Run:
        if not run.passed:
            output = "".join((self.scratch / n).read_text(errors="replace") for n in ("out", "err"))
            commit = self.git("rev-parse", "--short", "HEAD").strip()
            raise SystemExit(f"{output[-4000:]}\n{what} failed at {commit}, with no fault seeded.")
        return run

    def with_options(self, *options: str) -> list[str]:
        at = self.command.index(GO_PACKAGES) if self.kind == "go" else len(self.command)
        new = [each for each in options if each not in self.command]
        return [*self.command[:at], *new, *self.command[at:]]

    def execute(self, command: list[str]) -> tuple[Run, int, str]:
        """Also returns the exit code and the standard output."""
        with (self.scratch / "out").open("w") as out, (self.scratch / "err").open("w") as err:
            started = time.perf_counter()
            process = subprocess.Popen(
                command,
                cwd=self.top,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
            # `wait` with a timeout polls, which would round the time up.
            signal.signal(signal.SIGALRM, lambda *_: stop(process, signal.SIGTERM))
            signal.setitimer(signal.ITIMER_REAL, self.limit)
            try:
                code = process.wait()
            finally:
                seconds = time.perf_counter() - started
                if process.poll() is None:
                    stop(process, signal.SIGTERM)
                    process.wait()
                signal.setitimer(signal.ITIMER_REAL, 0)
                stop(process, signal.SIGKILL)
        timed_out = seconds >= self.limit
        run = Run(code == 0 and not timed_out, seconds, timed_out=timed_out)
        return run, code, (self.scratch / "out").read_text(errors="replace")

    def bare(self, command: list[str]) -> Run:
        run, code, output = self.execute(command)
        run.ran = sum(int(each or 1) for each in re.findall(RUNNERS[self.kind].ran, output))
        # pytest's code for "no test was selected".
        run.passed |= self.kind == "pytest" and code == 5
        return run

    def full(self, first_failure: bool = False, only: list[str] | None = None) -> Run:
        options = ["-count=1"] if self.kind == "go" else []
        options += [RUNNERS[self.kind].first_failure] if first_failure else []
        command = self.with_options(*options)
        if only and self.kind == "go":
            command.remove(GO_PACKAGES)
            only = [f"./{Path(each).parent if each.endswith('.go') else each}" for each in only]
        return self.bare([*command, *dict.fromkeys(only or [])])

    def native(self, base: str, first_failure: bool = False) -> Run:
        options = {
            # Without the second option, `-k` and `-m` turn testmon's selection off.
            "pytest": ["--testmon", "--testmon-forceselect"],
            "vitest": ["--passWithNoTests", "--changed", base],
            "go": [],
        }[self.kind]
        # Go's -failfast is part of its cache key.
        if first_failure and self.kind != "go":
            options.append(RUNNERS[self.kind].first_failure)
        return self.bare(self.with_options(*options))

    def testwake(self, *options: str) -> Run:
        run, code, output = self.execute([TESTWAKE, "--json", *options])
        if run.timed_out:
            return run
        if code not in (0, 1):
            raise SystemExit(f"{(self.scratch / 'err').read_text()}testwake exited with {code}.")
        (project,) = json.loads(output)["projects"]
        units = project.get("units", [])
        fresh = [each for each in units if not each["cached"] and each["status"] != "skipped"]
        run.ran = len(fresh)
        if not units and project["affected"] and not project["cached"]:
            run.ran = WHOLE_PROJECT
        failed = {each["file"] for each in fresh if each["status"] == "failed"}
        run.failed_files = sorted(each for each in failed if each and (self.top / each).exists())
        return run


def stop(process: subprocess.Popen[bytes], how: signal.Signals) -> None:
    """testwake gets time to end its own commands, which are in other process groups."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, how)
    if how != signal.SIGKILL:
        signal.signal(signal.SIGALRM, lambda *_: stop(process, signal.SIGKILL))
        signal.setitimer(signal.ITIMER_REAL, 10)
