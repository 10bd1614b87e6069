"""A repository, a home folder and a cache that nothing else on the machine can influence."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harness import TOP

# Only a hang takes this long. No test asserts how fast something is.
PATIENCE_SECONDS = 180
# Apart from every exit code of testwake's own, so that a finding never passes for a failed test.
SANITIZER_EXIT_CODE = 97
KNOWN_LEAKS = TOP / "tests/harness/known-leaks.txt"
KNOWN_RACES = TOP / "tests/harness/known-races.txt"

GIT_CONFIG = """\
[user]
name = Tester
email = tester@example.invalid
[init]
defaultBranch = main
[advice]
detachedHead = false
[maintenance]
auto = false
[protocol "file"]
allow = always
[uploadpack]
allowFilter = true
"""


@dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str
    # What the `check` and `note` programs recorded, in order.
    ran: list[str]

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def json(self):
        return json.loads(self.stdout)

    def __str__(self):
        return f"{self.output[-6000:]}[exit {self.code}, ran {self.ran}]"


class Job:
    """A running command. Its output goes to files, which a leftover child cannot hold up."""

    def __init__(self, sandbox, command, **options):
        self._record = sandbox.outside / "ran"
        self._files = [tempfile.TemporaryFile(dir=sandbox.top) for _ in range(2)]  # noqa: SIM115
        defaults = {"stdin": subprocess.DEVNULL, "stdout": self._files[0], "stderr": self._files[1]}
        self.process = subprocess.Popen(
            command, cwd=sandbox.cwd, env=sandbox.env, start_new_session=True, **defaults | options
        )

    def finish(self):
        code = self.process.wait(PATIENCE_SECONDS)
        streams = []
        for file in self._files:
            file.seek(0)
            streams.append(file.read().decode(errors="replace"))
        ran = self._record.read_text().splitlines() if self._record.exists() else []
        self._record.unlink(missing_ok=True)
        outcome = Outcome(code if code >= 0 else 128 - code, *streams, ran)
        assert code != SANITIZER_EXIT_CODE, f"a sanitizer found a fault:\n{outcome.stderr}"
        return outcome

    def close(self):
        # SIGTERM first, so that testwake can end the process groups that it made.
        for ending in (signal.SIGTERM, signal.SIGKILL):
            if self.process.poll() is None:
                os.killpg(self.process.pid, ending)
                with suppress(subprocess.TimeoutExpired):
                    self.process.wait(10)
        for file in self._files:
            file.close()


class Sandbox:
    def __init__(self, binary, top):
        self.top = top
        self.cwd = top / "repo"
        self.outside = top / "outside"
        self._jobs = []
        home, programs = top / "home", top / "bin"
        for folder in (self.cwd, self.outside, home, programs):
            folder.mkdir()
        (programs / "testwake").symlink_to(binary)
        (home / ".gitconfig").write_text(GIT_CONFIG)
        search = [programs, TOP / "tests/harness/bin", Path(sys.executable).parent]
        self.env = {
            "PATH": os.pathsep.join([*map(str, search), os.environ["PATH"]]),
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "OUTSIDE": str(self.outside),
            "SOURCE": str(TOP),
            "TESTWAKE_CACHE_DIR": str(top / "cache"),
            # A random draw would now and then run a test that is expected to be left out.
            "TESTWAKE_NO_AUDIT": "1",
            "GIT_CONFIG_NOSYSTEM": "1",
            # Guarding the globals takes a quarter of a short run. The unit tests guard them.
            "ASAN_OPTIONS": f"exitcode={SANITIZER_EXIT_CODE}:report_globals=0",
            "LSAN_OPTIONS": f"suppressions={KNOWN_LEAKS}:print_suppressions=0",
            # It halts, so that a run that a signal ends later cannot hide a finding.
            "TSAN_OPTIONS": (
                f"exitcode={SANITIZER_EXIT_CODE}:halt_on_error=1:atexit_sleep_ms=0"
                f":suppressions={KNOWN_RACES}"
            ),
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_EXIT_CODE}:print_stacktrace=1",
        }
        self.git("init")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for job in self._jobs:
            job.close()

    def write(self, path, content):
        file = self.cwd / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content)

    def start(self, *command, **options):
        self._jobs.append(Job(self, command, **options))
        return self._jobs[-1]

    def run(self, *command, **options):
        return self.start(*command, **options).finish()

    def processes(self):
        """The command lines of all that run with this sandbox's variables, whoever started them."""
        mark = f"OUTSIDE={self.outside}".encode()
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if mark in (process / "environ").read_bytes().split(b"\0"):
                    found.append((process / "cmdline").read_bytes().split(b"\0")[:-1])
        return found

    def shell(self, line):
        """Runs a line of bash. Its `cd` and `export` last, as they would in a terminal."""
        state = self.top / "shell-state"
        outcome = self.run("bash", TOP / "tests/harness/shell.sh", state, line)
        self.env = dict(pair.split("=", 1) for pair in state.read_text().split("\0") if pair)
        self.cwd = Path(self.env["PWD"])
        for name in ("SHLVL", "_"):
            self.env.pop(name, None)
        return outcome

    def git(self, *arguments, **env):
        done = subprocess.run(
            ["git", *arguments], cwd=self.cwd, env=self.env | env, capture_output=True, check=False
        )
        assert done.returncode == 0, f"git {arguments}: {done.stderr}"
        return done.stdout.decode(errors="replace").removesuffix("\n")

    def change_by_git(self, base):
        """The paths that would differ from `base` if everything were committed now."""
        index = self.top / "trial-index"
        shutil.copy2(self.cwd / self.git("rev-parse", "--git-path", "index"), index)
        self.git("add", "--all", GIT_INDEX_FILE=index)
        options = ["--cached", "--name-only", "--no-renames", "-z"]
        return set(self.git("diff", *options, base, GIT_INDEX_FILE=index).split("\0")) - {""}
