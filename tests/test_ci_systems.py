"""Jobs that differ only in their CI system's own variables share their results."""

import configparser

import pytest

from harness import TOP
from harness.scenario import use

SYSTEMS = configparser.ConfigParser(allow_no_value=True)
SYSTEMS.read(TOP / "tests/fixtures/ci-variables.ini")

SHARD_NUMBERS = [
    "CI_NODE_INDEX",
    "SYSTEM_JOBPOSITIONINPHASE",
    "BITBUCKET_PARALLEL_STEP",
    "BUILDKITE_PARALLEL_JOB",
    "CIRCLE_NODE_INDEX",
    "SLURM_ARRAY_TASK_ID",
    "JOB_COMPLETION_INDEX",
    "PARALLEL_SEQ",
]


def run_job(sandbox, names, job, *options, **more):
    # Some name files that testwake writes to.
    values = {name: str(sandbox.outside / f"{job}-{name}") for name in names} | more
    settings = map("=".join, values.items())
    return sandbox.run("env", *settings, "CI=true", "testwake", "--all", *options).ran


@pytest.mark.parametrize("system", SYSTEMS.sections())
def test_jobs_of_one_system_have_the_same_keys(sandbox, system):
    use(sandbox, "app")
    names = [name.upper() for line in SYSTEMS[system] for name in line.split()]
    names = [name for name in names if name not in SHARD_NUMBERS]
    assert run_job(sandbox, names, "first") == ["app"]
    assert run_job(sandbox, names, "second") == []


@pytest.mark.parametrize("name", ["CI_JOB_IMAGE", "CI_ENVIRONMENT_URL", "WORKSPACE", "CI_OWN_FLAG"])
def test_what_may_change_a_test_stays_in_the_key(sandbox, name):
    use(sandbox, "app")
    assert run_job(sandbox, [name], "first", GITLAB_CI="true") == ["app"]
    assert run_job(sandbox, [name], "second", GITLAB_CI="true") == ["app"]


def test_shard_numbers_count_unless_testwake_does_the_splitting(sandbox):
    use(sandbox, "app")
    assert run_job(sandbox, [], "whole") == ["app"]
    assert run_job(sandbox, [], "alone", CIRCLE_NODE_INDEX="0", CIRCLE_NODE_TOTAL="1") == []
    assert run_job(sandbox, SHARD_NUMBERS, "shard", "--shard", "1/1", TF_BUILD="True") == []
    for name in SHARD_NUMBERS:
        assert run_job(sandbox, [name], "node", TF_BUILD="True") == ["app"]
