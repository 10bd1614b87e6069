"""A clock that jumps. The saboteur moves testwake's, and shift_times that of the files."""

from harness.faults import DAY, HOUR, OUTAGE, UnitWorkspace, Workspace, fresh, shift_times

YEAR = 365 * DAY
JUMPS = [YEAR, -YEAR, 2, -2, HOUR, -HOUR, 30 * YEAR, -30 * YEAR]


def test_jumps_before_and_during_runs(shop, rounds):
    for number in range(max(2, rounds // 10)):
        jump = JUMPS[number % len(JUMPS)]
        shop.edit()
        shop.expect_right(fault=f"clock {shop.random.choice([0, 0, 5, 15, 30])} {jump}")
        moved = (shop.cache, shop.state, shop.shared, shop.sandbox.cwd / "core")
        shift_times(jump, *moved)
        if number % 3 == 0:
            shop.edit()
        shop.expect_recovery()
    shop.expect_sound_history()


def test_a_failure_does_not_outlast_a_jump(shop):
    for jump in (YEAR, -YEAR):
        failed = shop.run("--all", "--update-cache", variables=[OUTAGE], fault=f"clock 0 {jump}")
        assert failed.code == 1
        assert fresh(shop.expect_right("--all")) == {"core", "cart", "blog"}
    replay = shop.run("--all", fault=f"clock 0 {-YEAR}").stdout
    assert "cached" in replay
    assert "cached -" not in replay


def test_entries_from_the_future_do_not_crowd_out_new_ones(sandbox):
    shop = Workspace(sandbox, settings='cache.max_size = "100KB"')
    sandbox.env["NOISE"] = "10000"
    for version in range(3):
        shop.expect_right("--all", variables=[f"VERSION={version}"])
    shift_times(YEAR, shop.cache)
    shop.expect_recovery("--all")


def test_records_of_units(sandbox, saboteur, rounds):
    app = UnitWorkspace(sandbox, saboteur)
    app.expect_right("--all")
    for jump in JUMPS[: max(1, rounds // 100)]:
        app.put("app/one.txt", "good")
        app.expect_right(fault=f"clock 0 {jump}")
        app.put("app/two.txt", "bug!" if jump > 0 else "good")
        app.expect_recovery()
