"""The history's file when it is locked, damaged, newer, unwritable or large."""

import sqlite3
from contextlib import closing

import pytest

from harness.scenario import use


@pytest.fixture
def file(sandbox):
    use(sandbox, "shop")
    assert warnings_of_a_run(sandbox) == []
    return sandbox.top / "cache/store-v1/history.sqlite"


def warnings_of_a_run(sandbox):
    outcome = sandbox.run("testwake", "--all", "--update-cache")
    assert (outcome.code, len(outcome.ran)) == (0, 4), outcome
    return outcome.stderr.splitlines()


def runs_of_blog(sandbox):
    return sandbox.run("testwake", "history", "blog", "--json").json["projects"][0]["runs"]


def execute(file, script):
    with closing(sqlite3.connect(file)) as database:
        database.executescript(script)


def test_damage_heals_with_one_warning(sandbox, file):
    for damage in (
        lambda: file.write_text("no database" * 100),
        lambda: file.write_bytes(file.read_bytes()[:5000]),
        lambda: execute(file, "DROP TABLE failures; DROP TABLE results"),
        lambda: execute(file, "UPDATE results SET status = 'odd'"),
    ):
        damage()
        [warning] = warnings_of_a_run(sandbox)
        assert "is damaged" in warning
        assert runs_of_blog(sandbox) == 1


def test_a_newer_file_is_left_alone_and_cached_runs_do_not_look(sandbox, file):
    execute(file, "DROP TABLE results; PRAGMA user_version = 2")
    before = file.read_bytes()
    [warning] = warnings_of_a_run(sandbox)
    assert "a newer testwake" in warning
    assert sandbox.run("testwake", "history", "--clear").code == 2
    assert file.read_bytes() == before
    for command in ("plan", "test"):
        assert sandbox.run("testwake", command, "--all").stderr == ""


def test_a_run_goes_on_without_a_locked_or_unwritable_file(sandbox, file):
    with closing(sqlite3.connect(file)) as database:
        database.execute("BEGIN EXCLUSIVE")
        assert warnings_of_a_run(sandbox) == []
        shown = sandbox.run("testwake", "history")
        assert (shown.code, "has locked" in shown.stderr) == (2, True), shown
    # Unlike permissions, this stops root too.
    journal = file.with_name("history.sqlite-journal")
    journal.symlink_to("nowhere/journal")
    assert len(warnings_of_a_run(sandbox)) == 1
    journal.unlink()
    assert runs_of_blog(sandbox) == 1


def test_32_runs_at_once_leave_a_sound_file(sandbox, file):
    file.unlink()
    jobs = [sandbox.start("testwake", "--project", "blog", "--update-cache") for _ in range(32)]
    for job in jobs:
        job.process.wait()
    for outcome in (job.finish() for job in jobs):
        assert (outcome.code, outcome.stderr) == (0, ""), outcome
    warnings_of_a_run(sandbox)
    assert 1 < runs_of_blog(sandbox) <= 33


def test_old_results_make_room(sandbox, file):
    copy = """
        WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {})
        INSERT INTO results SELECT NULL, {}, project, time, status, seconds, key, zeroblob({})
        FROM results, copies WHERE id <= 4;"""
    execute(file, copy.format(10, "'other'", 1 << 20) + copy.format(60, "repository", 0))
    assert warnings_of_a_run(sandbox) == []
    assert runs_of_blog(sandbox) == 50
    with closing(sqlite3.connect(file)) as database:
        [(kept,)] = database.execute("SELECT sum(length(passed)) FROM results")
    assert 0 < kept <= 32 << 20
