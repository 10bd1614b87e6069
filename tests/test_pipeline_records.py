"""Main's records reach a pull request through the example pipelines, with no server.

Each job is played from its example file, on a machine of its own. Only the CI system's storage is
imitated.
"""

import ctypes
import os
import re
import shutil
import zipfile

import pytest
import yaml

from harness import TOP
from harness.machines import new_machine
from harness.needs import need

EXAMPLES = TOP / "examples"
# The tests print it and write it to a report. No variable holds it, so nothing could mask it.
SECRET = "fetched-while-testing"
TEST_FILE = """\
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
require("node:test")("reads", () => {
  execFileSync("note", ["NAME"]);
  const secret = fs.readFileSync(process.env.OUTSIDE + "/vault", "utf8");
  console.log(secret);
  fs.writeFileSync("NAME.report", secret);
  require("node:assert").notEqual(fs.readFileSync("NAME.txt", "utf8"), "bug");
});
"""


def load(file):
    return yaml.safe_load((EXAMPLES / file).read_text())


class GitHub:
    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.saved = sandbox.outside / "saved"

    def play(self, number, is_main):
        sandbox, temp = self.sandbox, self.sandbox.cwd.parent / "temp"
        temp.mkdir()
        sandbox.env |= {
            "CI": "true",
            "GITHUB_ACTIONS": "true",
            "GITHUB_RUN_ID": str(number),
            "GITHUB_SHA": f"{number:040}",
            "GITHUB_EVENT_NAME": "push" if is_main else "pull_request",
            "GITHUB_REF": "refs/heads/main" if is_main else "refs/pull/1/merge",
            "GITHUB_BASE_REF": "" if is_main else "main",
            "GITHUB_WORKSPACE": str(sandbox.cwd),
            "GITHUB_ACTION_PATH": str(EXAMPLES / "github/actions/setup-testwake"),
            "GITHUB_PATH": str(temp / "path"),
            "GITHUB_ENV": str(temp / "env"),
            "RUNNER_TEMP": str(temp),
        }
        sandbox.env.pop("TESTWAKE_REMOTE", None)
        installed = sandbox.outside / "stand-in"
        installed.write_text("#!/bin/sh\n")
        script = f"SOURCE={installed} SHA256= bash $GITHUB_ACTION_PATH/install.sh"
        assert sandbox.shell(f'{script}; set -a; source "$GITHUB_ENV"').code == 0

        workflow = load(f"github/workflows/{'main' if is_main else 'pull-request'}.yml")
        action = load("github/actions/setup-testwake/action.yml")
        for step in action["runs"]["steps"][1:] + workflow["jobs"]["test"]["steps"]:
            path = step.get("with", {}).get("path", "")
            folder = re.sub(r"\${{ env.(\w+) }}", lambda found: sandbox.env[found[1]], path)
            if step.get("uses", "").startswith("actions/cache/restore@") and self.saved.exists():
                shutil.copytree(self.saved, folder, dirs_exist_ok=True)
            elif step.get("uses", "").startswith("actions/cache/save@"):
                shutil.rmtree(self.saved, ignore_errors=True)
                shutil.copytree(folder, self.saved)
            elif "run" in step:
                variables = [f"{name}={value}" for name, value in step.get("env", {}).items()]
                outcome = sandbox.run("env", *variables, "bash", "-ec", step["run"])
        return outcome


class GitLab:
    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.saved = sandbox.outside / "saved"

    def play(self, number, is_main):
        sandbox = self.sandbox
        job = load("gitlab/pipeline.yml")["main" if is_main else "merge-request"]
        variables = {
            "CI": "true",
            "GITLAB_CI": "true",
            "CI_JOB_ID": number,
            "CI_JOB_TOKEN": f"token-{number}",
            "CI_DEFAULT_BRANCH": "main",
            "CI_API_V4_URL": (sandbox.outside / "api").as_uri(),
            "TMPDIR": sandbox.cwd.parent / "home",
            "CI_PROJECT_ID": 1 if is_main else 2,
        } | job.get("variables", {})
        if is_main:
            variables["CI_COMMIT_BRANCH"] = "main"
        else:
            variables["CI_MERGE_REQUEST_PROJECT_ID"] = 1
            variables["CI_MERGE_REQUEST_TARGET_BRANCH_NAME"] = "main"
        lines = [load("gitlab/testwake.yml")[".testwake"]["before_script"][-1], *job["script"]]
        settings = [f"{name}={value}" for name, value in variables.items()]
        outcome = sandbox.run("env", *settings, "bash", "-eo", "pipefail", "-c", "\n".join(lines))
        for artifact in job.get("artifacts", {}).get("paths", []):
            archive = sandbox.outside / "api/projects/1/jobs/artifacts/main/download"
            archive.parent.mkdir(parents=True, exist_ok=True)
            with zipfile.ZipFile(archive, "w") as packed:
                packed.write(sandbox.cwd / artifact, artifact)
            shutil.unpack_archive(sandbox.cwd / artifact, self.saved)
        return outcome


def readable_content(folder):
    """The bytes of every file, and of every zstd frame in one."""
    zstd = ctypes.CDLL("libzstd.so.1")
    size = ctypes.c_size_t
    zstd.ZSTD_decompress.argtypes = [ctypes.c_char_p, size, ctypes.c_char_p, size]
    zstd.ZSTD_findFrameCompressedSize.argtypes = [ctypes.c_char_p, size]
    zstd.ZSTD_decompress.restype = zstd.ZSTD_findFrameCompressedSize.restype = ctypes.c_ssize_t
    room = ctypes.create_string_buffer(1 << 20)
    found = []
    for file in filter(os.path.isfile, sorted(folder.rglob("*"))):
        found.append(file.read_bytes())
        for frame in re.finditer(rb"(?s)(?=(\x28\xb5\x2f\xfd.*))", found[-1]):
            packed = zstd.ZSTD_findFrameCompressedSize(frame[1], len(frame[1]))
            found.append(room[: max(0, zstd.ZSTD_decompress(room, len(room), frame[1], packed))])
    return b"".join(found)


def set_up(sandbox):
    for program in ("node", "curl", "unzip"):
        need(sandbox, program)
    (sandbox.outside / "vault").write_text(SECRET)
    sandbox.write(".gitignore", "*.report\n")
    sandbox.write("registry.toml", 'audit = 0\npackages.app = {path = "app", test = "node --test"}')
    for name in ("one", "two"):
        sandbox.write(f"app/{name}.test.js", TEST_FILE.replace("NAME", name))
        sandbox.write(f"app/{name}.txt", "fine")
    sandbox.write("scripts/release.sh", 'echo "$GITHUB_SHA $CI_JOB_ID"')
    sandbox.shell("commit")
    return sandbox.cwd


def open_pull_request(sandbox, origin, file, content):
    sandbox.cwd = origin
    new_machine(sandbox)
    sandbox.git("checkout", "--detach")
    sandbox.write(file, content)
    sandbox.git("add", "--all")
    sandbox.git("-c", "user.name=A", "-c", "user.email=a@example.invalid", "commit", "-m", "Step")


@pytest.mark.parametrize("system", [GitHub, GitLab])
def test_a_pull_request_runs_only_what_mains_records_do_not_cover(sandbox, system):
    origin, ci = set_up(sandbox), system(sandbox)
    new_machine(sandbox)
    main = ci.play(1, is_main=True)
    assert (main.code, sorted(main.ran)) == (0, ["one", "two"]), main
    saved = readable_content(ci.saved)
    assert b"one.test.js" in saved
    assert SECRET.encode() not in saved

    for number, (file, content, ran, code) in enumerate(
        [("app/notes.md", "new", [], 0), ("app/two.txt", "bug", ["two"], 1)], start=2
    ):
        open_pull_request(sandbox, origin, file, content)
        outcome = ci.play(number, is_main=False)
        assert (outcome.code, outcome.ran) == (code, ran), outcome
    assert readable_content(ci.saved) == saved


def test_a_copy_of_the_local_cache_serves_another_machine(sandbox):
    origin = set_up(sandbox)
    first = sandbox.env["TESTWAKE_CACHE_DIR"]
    assert sorted(sandbox.run("testwake").ran) == ["one", "two"]
    for file, ran in [("app/notes.md", []), ("app/two.txt", ["two"])]:
        open_pull_request(sandbox, origin, file, "new")
        shutil.copytree(first, sandbox.env["TESTWAKE_CACHE_DIR"])
        outcome = sandbox.run("testwake")
        assert (outcome.code, outcome.ran) == (0, ran), outcome


def test_the_action_lets_git_read_a_checkout_of_another_user(sandbox):
    need(sandbox, "root")
    sandbox.write("registry.toml", 'packages.app = { path = ".", test = "note app" }')
    sandbox.shell("commit")
    new_machine(sandbox)
    sandbox.run("chown", "-hR", "65534", sandbox.cwd)
    assert "dubious ownership" in sandbox.run("git", "status").stderr
    outcome = GitHub(sandbox).play(1, is_main=True)
    assert (outcome.ran, "warning" in outcome.output) == (["app"], False), outcome
