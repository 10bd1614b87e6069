"""A cache that cannot be written, and so cannot be told that a pass no longer holds."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness.faults import OUTAGE, UnitWorkspace, Workspace, fresh
from harness.sandbox import Sandbox

NOBODY = 65534
ALL = {"core", "cart", "blog"}


def chmod(mode, *folders):
    subprocess.run(["chmod", "-R", mode, *folders], check=True)


@pytest.fixture
def shop(binary):
    """An ordinary user's, since permissions do not hold root back."""
    # pytest's own folders, and maybe the build's, are closed to other users.
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder)
        with Sandbox(shutil.copy(binary, top), top) as sandbox:
            sandbox.env |= {"PATH": f"{top}/bin:/usr/bin:/bin", "LSAN_OPTIONS": "detect_leaks=0"}
            made = Workspace(sandbox)
            made.share()
            if os.geteuid() == 0:
                subprocess.run(["chown", "-hR", f"{NOBODY}:{NOBODY}", top], check=True)
                made.user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            made.expect_right("--all")
            yield made


def test_it_is_replayed_and_outlasted(shop, rounds):
    chmod("a-w", shop.cache)
    assert not fresh(shop.expect_right("--all"))
    for number in range(max(1, rounds // 50)):
        chmod("a-w", shop.cache, *([shop.state, shop.shared] if number % 2 else []))
        shop.edit()
        shop.expect_right()
        chmod("u+w", shop.cache, shop.state, shop.shared)
        shop.expect_recovery()


def test_a_pass_that_cannot_be_removed_ends_all_the_same(shop):
    chmod("a-w", shop.cache, shop.shared)
    outcome = shop.run("--all", "--update-cache", variables=[OUTAGE])
    assert outcome.code == 1
    assert "results are not being cached" in outcome.stderr
    shop.judge(shop.run("--all", "--json", variables=[OUTAGE]), ALL)
    chmod("u+w", shop.cache)
    shop.sandbox.env["TESTWAKE_REMOTE_WRITE"] = "0"
    shop.judge(shop.run("--all", "--json", variables=[OUTAGE]), ALL)
    shop.expect_right("--all", "--retry-failed")
    shop.expect_recovery("--all")


def test_nothing_is_replayed_where_no_failure_could_be_noted(shop):
    del shop.sandbox.env["TESTWAKE_REMOTE"], shop.sandbox.env["TESTWAKE_REMOTE_WRITE"]
    chmod("a-w", shop.cache, shop.state.parent)
    outcome = shop.judge(shop.run("--all", "--json", variables=[OUTAGE]), ALL)
    assert "a failure cannot be recorded" in outcome.stderr


def test_a_units_pass_on_a_read_only_file_system_ends_too(sandbox, small_disk):
    app = UnitWorkspace(sandbox)
    disk = small_disk(app.cache)
    app.share()
    app.expect_right("--all")
    sandbox.env["TESTWAKE_REMOTE_WRITE"] = "0"
    disk.remount("ro")
    assert app.run("--all", "--update-cache", variables=[OUTAGE]).code == 1
    disk.remount("rw")
    app.put("app/one.txt", "good")
    app.judge(app.run("--json", variables=[OUTAGE]), {"test_server"})
