"""Tracing without root. Only root can set these up, as it takes another user's setuid program."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from harness.sandbox import Sandbox

NOBODY = 65534


@pytest.fixture
def home(binary):
    if os.geteuid() != 0:
        pytest.skip("needs root, to become another user")
    # pytest's own folders, and maybe the build's, are closed to other users.
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder)
        with Sandbox(shutil.copy(binary, top), top) as sandbox:
            sandbox.env["PATH"] = f"{top}/bin:/usr/bin:/bin"
            sandbox.env["LSAN_OPTIONS"] = "detect_leaks=0"
            sandbox.write("other/data.txt", "fine")
            sandbox.write(
                "registry.toml",
                'packages.app = { path = "app", test = "sh test.sh" }\n'
                'packages.other = { path = "other", test = "true" }\n',
            )
            yield sandbox


def as_nobody(sandbox, line):
    sandbox.run("chown", "-hR", f"{NOBODY}:{NOBODY}", sandbox.cwd, sandbox.env["HOME"])
    os.chown(sandbox.top, NOBODY, NOBODY)
    return sandbox.run("sh", "-c", line, user=NOBODY, group=NOBODY, extra_groups=[])


def test_reads_are_seen(home):
    home.write("app/test.sh", 'grep -q fine "$(dirname "$PWD")/$(printf %s%s ot her)/data.txt"')
    assert as_nobody(home, "testwake --all").code == 0
    home.write("other/data.txt", "bug")
    assert as_nobody(home, "testwake --all").code == 1


def test_a_setuid_program_keeps_its_rights(home):
    program = Path(shutil.copy(shutil.which("id"), home.outside))
    program.chmod(0o4755)
    if as_nobody(home, f"{program} -u").stdout != "0\n":
        pytest.skip("setuid has no effect here")
    home.write("app/test.sh", f'[ "$({program} -u)" = 0 ]')
    outcome = as_nobody(home, "testwake --all && testwake why app")
    assert outcome.code == 0, outcome
    assert "untraced" in outcome.stdout
    assert "setuid" in outcome.stdout


def test_a_child_that_cannot_be_read_leaves_the_record_incomplete(home):
    # The kernel closes the memory of a program that its user may run and not read.
    Path(shutil.copy(shutil.which("cat"), home.outside)).chmod(0o711)
    home.write("app/test.sh", '"$OUTSIDE/cat" test.sh')
    outcome = as_nobody(home, "testwake --all && testwake why app")
    assert outcome.code == 0, outcome
    assert "could not be read" in outcome.stdout
