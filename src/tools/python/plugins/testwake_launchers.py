"""tox, nox and their like start tests with few variables. This passes the job on all the same."""

from __future__ import annotations

import os
import sys

import testwake_loader

VARIABLE = "TESTWAKE_UNITS"
_JOB = os.environ[VARIABLE]
_SCRIPT_RUNNERS = ("make", "sh", "bash")


def pass_job_on(words: object, environment: object) -> None:
    # What a test starts is none of the job's business.
    if type(environment) is not dict or "_pytest" in sys.modules or "unittest" in sys.modules:
        return
    line = [str(word) for word in words] if isinstance(words, (list, tuple)) else [str(words)]
    names_pytest = any("pytest" in word or "py.test" in word for word in line)
    if not line or not (names_pytest or os.path.basename(line[0]) in _SCRIPT_RUNNERS):
        return
    environment[VARIABLE] = _JOB
    folders = environment.get("PYTHONPATH", "")
    if folders.partition(":")[0] != testwake_loader.folder:
        environment["PYTHONPATH"] = testwake_loader.folder + (folders and ":" + folders)
