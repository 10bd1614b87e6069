"""No room for the cache, the git folder, temporary files or reports."""

import pytest

from harness.faults import OUTAGE, UnitWorkspace, Workspace, fresh, size_of


def test_room_runs_out_at_any_write(shop, rounds):
    for _ in range(max(2, rounds // 10)):
        shop.edit()
        shop.expect_right(fault=f"full {shop.random.randrange(50)}")
        shop.expect_recovery()
    shop.expect_sound_history()


@pytest.mark.parametrize("place", ["cache", "state", "shared", "temporary"])
def test_a_full_disk(sandbox, small_disk, rounds, place):
    shop = Workspace(sandbox)
    disk = small_disk(getattr(shop, place))
    shop.share()
    if place == "temporary":
        # So long a log goes to a file.
        sandbox.env["NOISE"] = "400000"
    shop.expect_right("--all")
    for number in range(max(1, rounds // 100)):
        disk.fill(pages_left=number % 10)
        shop.edit()
        shop.expect_right()
        disk.empty()
        shop.expect_recovery()


def test_a_failure_on_a_full_disk_ends_local_and_shared_passes(sandbox, small_disk):
    shop = Workspace(sandbox)
    disk = small_disk(shop.cache)
    shop.share()
    shop.expect_right("--all")
    sandbox.env["TESTWAKE_REMOTE_WRITE"] = "0"
    # Else removing the passes would make room.
    for number, entry in enumerate(shop.cache.glob("store-v1/??/*")):
        (shop.cache / f"link{number}").hardlink_to(entry)
    disk.fill()
    assert shop.run("--all", "--update-cache", variables=[OUTAGE]).code == 1
    disk.empty()
    shop.judge(shop.run("--all", "--json", variables=[OUTAGE]), {"core", "cart", "blog"})


def test_a_cache_that_fills_its_disk_makes_room(sandbox, small_disk):
    shop = Workspace(sandbox)
    small_disk(shop.cache)
    sandbox.env["NOISE"] = "200000"
    for version in range(4):
        outcome = shop.expect_right("--all", variables=[f"VERSION={version}"])
    assert "No space left" in outcome.stderr
    assert size_of(shop.cache) < 1 << 20
    shop.expect_recovery("--all")


def test_a_test_that_fails_for_lack_of_room_is_run_again(sandbox, small_disk):
    shop = Workspace(sandbox)
    disk = small_disk(shop.temporary)
    sandbox.write("test.sh", 'cp code.txt "$TMPDIR/$$"')
    disk.fill()
    assert shop.run().code == 1
    disk.empty()
    shop.expect_recovery()


def test_no_room_for_the_journal_of_units(sandbox, small_disk, rounds):
    app = UnitWorkspace(sandbox)
    disk = small_disk(app.temporary)
    app.expect_right("--all")
    for pages in range(max(1, rounds // 100)):
        app.put("app/one.txt", "bug!" if pages % 2 == 0 else "good")
        disk.fill(pages_left=pages)
        outcome = app.run("--json")
        assert outcome.code == 1 or (outcome.code == 0 and not app.truly_failing()), outcome
        disk.empty()
        # A run that could not be taken apart is replayed without its units.
        for _ in range(2):
            outcome = app.run("--json")
            assert outcome.code == bool(app.truly_failing()), outcome
        assert not fresh(outcome)


def test_a_report_that_cannot_be_written_is_an_error(shop):
    shop.put("cart/code.txt", "good")
    with open("/dev/full", "w") as full:
        outcomes = [
            shop.run("--junit", "/dev/full"),
            shop.run("plan", "--shards", "2", "--out", "/dev/full"),
            shop.run("--json", stdout=full),
        ]
        assert shop.run(stdout=full, stderr=full).code == 0
    for outcome in outcomes:
        assert outcome.code == 2, outcome
        assert "No space left on device" in outcome.stderr
    assert not fresh(shop.expect_right())
