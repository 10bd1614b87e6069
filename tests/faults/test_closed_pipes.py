"""Nobody reads what testwake prints."""

import os
import signal
import subprocess

import pytest

from harness.waiting import wait_until


@pytest.fixture
def closed_pipe():
    read_end, write_end = os.pipe()
    os.close(read_end)
    yield write_end
    os.close(write_end)


def test_the_verdict_stands(shop, closed_pipe, rounds):
    # More than a pipe holds.
    shop.sandbox.env["NOISE"] = "100000"
    commands = [["test"], ["--json"], ["plan"], ["plan", "--json"]]
    for streams in [["stdout", "stderr"], ["stdout"], ["stderr"]][: max(1, rounds // 100)]:
        for command in commands:
            shop.edit()
            outcome = shop.run(*command, "-v", **dict.fromkeys(streams, closed_pipe))
            assert outcome.code == ("plan" not in command and bool(shop.truly_failing())), outcome
        shop.expect_recovery()


def test_output_does_not_go_to_a_file_that_takes_a_closed_streams_number(shop):
    shop.put("core/code.txt", "bug!")
    assert shop.sandbox.run("sh", "-c", "testwake -v <&- >&- 2>&-").code == 1
    shop.expect_recovery()
    shop.expect_sound_history()


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
@pytest.mark.parametrize("is_busy", [False, True], ids=["idle", "busy"])
def test_watch_ends(shop, stream, is_busy):
    outside = shop.sandbox.outside
    if is_busy:
        shop.sandbox.write("test.sh", 'echo $$ >> "$OUTSIDE/tests"; await never')
    with (outside / "log").open("w") as log:
        streams = {"stdout": log, "stderr": log, stream: subprocess.PIPE}
        job = shop.start("watch", *(["--json"] if stream == "stdout" else []), **streams)
    if is_busy:
        wait_until((outside / "tests").exists)
    else:
        wait_until(lambda: "Watching for changes" in (outside / "log").read_text())
    getattr(job.process, stream).close()
    assert job.finish().code == 128 + signal.SIGPIPE
    for test in (outside / "tests").read_text().split() if is_busy else []:
        assert not os.path.exists(f"/proc/{test}/cwd")
