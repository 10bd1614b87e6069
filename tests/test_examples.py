"""The example pipelines, as far as they can be checked without their CI systems."""

import hashlib
import re
import shutil
import tarfile
from pathlib import Path

import pytest
import yaml

from harness import TOP
from harness.needs import need
from harness.scenario import use

EXAMPLES = TOP / "examples"


def test_actionlint_accepts_the_workflows(sandbox):
    need(sandbox, "actionlint")
    shutil.copytree(EXAMPLES / "github", sandbox.cwd / ".github")
    linted = sandbox.run("actionlint")
    assert linted.code == 0, linted


def test_the_gitlab_pipelines_fit_its_schema(sandbox):
    files = sorted((EXAMPLES / "gitlab").glob("*.yml"))
    checked = sandbox.run("check-jsonschema", "--builtin-schema", "vendor.gitlab-ci", *files)
    assert checked.code == 0, checked


def test_the_azure_pipeline_fits_its_schema(sandbox):
    file = EXAMPLES / "azure/azure-pipelines.yml"
    schema = ["--builtin-schema", "vendor.azure-pipelines", "--regex-variant", "nonunicode"]
    checked = sandbox.run("check-jsonschema", *schema, file)
    assert checked.code == 0, checked


def commands_of(file):
    """Each job's testwake command."""
    document = yaml.safe_load((EXAMPLES / file).read_text())
    commands = {}
    for name, job in document.get("jobs", document).items():
        lines = [] if name == "include" else job.get("script", [])
        lines += [step.get("run", "") for step in job["steps"]] if "steps" in job else []
        for line in lines:
            if line.startswith("testwake"):
                commands[name] = line
    return commands


@pytest.mark.parametrize("file", ["github/workflows/shards.yml", "gitlab/shards.yml"])
def test_the_commands_of_a_sharded_pipeline_work_together(sandbox, file):
    use(sandbox, "shop")
    sandbox.shell("edit money/code.txt && commit")
    commands = commands_of(file)
    assert sandbox.shell(commands["plan"]).code == 0
    ran = []
    for index in range(1, 5):
        line = re.sub(r"\${{ matrix.index }}", str(index), commands["shard"])
        line = line.replace("${{ matrix.shard }}", f"{index}/4")
        ran += sandbox.shell(f"export CI_NODE_INDEX={index} CI_NODE_TOTAL=4; {line}").ran
    assert sorted(ran) == ["cart", "money", "store"]
    assert sandbox.shell(commands["result"]).code == 0


def test_the_commands_of_a_release_run(sandbox):
    use(sandbox, "app")
    commands = [commands_of("gitlab/pipeline.yml")["release"]]
    commands += commands_of("github/workflows/release.yml").values()
    assert [sandbox.shell(f"CI=true {line}").ran for line in commands] == [["app"]] * 2


def test_the_action_installs_only_what_has_the_checksum(sandbox):
    need(sandbox, "curl")
    program = sandbox.outside / "testwake"
    program.write_text("#!/bin/sh\necho the installed one\n")
    program.chmod(0o755)
    archive = sandbox.outside / "release.tar.gz"
    with tarfile.open(archive, "w:gz") as packed:
        packed.add(program, "release/bin/testwake")
    for name in ("RUNNER_TEMP", "GITHUB_PATH", "GITHUB_ENV"):
        sandbox.env[name] = str(sandbox.outside / name)
    sandbox.env["GITHUB_WORKSPACE"] = str(sandbox.cwd)

    def install(source, checksum):
        script = EXAMPLES / "github/actions/setup-testwake/install.sh"
        return sandbox.run("env", f"SOURCE={source}", f"SHA256={checksum}", "bash", script)

    assert "needs the input sha256" in install(archive.as_uri(), "").output
    assert "does not have the checksum" in install(archive.as_uri(), "0" * 64).output
    assert "no file, folder or URL" in install("", "").output
    assert not Path(sandbox.env["GITHUB_PATH"]).exists()
    assert install(archive.as_uri(), hashlib.sha256(archive.read_bytes()).hexdigest()).code == 0
    folder = Path(sandbox.env["GITHUB_PATH"]).read_text().strip()
    assert sandbox.run(f"{folder}/testwake").stdout == "the installed one\n"
    assert install(program, "").code == 0
