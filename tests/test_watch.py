"""`testwake watch`, with real saves."""

import fcntl
import json
import os
import re
import signal
import subprocess
import termios
from pathlib import Path

import pytest

from harness.scenario import use
from harness.waiting import wait_until

IDLE = "Watching for changes"


class Watch:
    def __init__(self, sandbox, *options, **how):
        self.sandbox = sandbox
        self.log = sandbox.outside / "log"
        self.seen = 0
        with self.log.open("w") as log:
            self.job = sandbox.start(
                "testwake", "watch", "-v", *options, stdout=log, stderr=log, **how
            )

    def until(self, words):
        """What it has printed since the last time, and what has run."""
        wait_until(lambda: words in self.log.read_text()[self.seen :])
        text = self.log.read_text()
        end = text.index(words, self.seen) + len(words)
        news, self.seen = text[self.seen : end], end
        record = self.sandbox.outside / "ran"
        ran = sorted(record.read_text().split()) if record.exists() else []
        record.unlink(missing_ok=True)
        return news, ran

    def after(self, line):
        subprocess.run(
            ["bash", "-ec", line], cwd=self.sandbox.cwd, env=self.sandbox.env, check=True
        )
        return self.until(IDLE)

    def stop(self):
        self.job.process.send_signal(signal.SIGINT)
        assert self.job.finish().code == 130


def run_all_that_is_selected(sandbox):
    sandbox.shell("""configure 'reuse = "off"' && commit && git branch -f main""")


def test_each_save_runs_what_it_affects_without_a_scan(sandbox):
    use(sandbox, "shop")
    run_all_that_is_selected(sandbox)
    watch = Watch(sandbox)
    assert watch.until(IDLE)[1] == ["blog", "cart", "money", "store"]
    news, ran = watch.after("echo bug > draft && mv draft cart/code.txt")
    assert ran == ["cart", "store"]
    assert "which affects cart, store" in news
    # An earlier failure stays in sight, and a save that changes nothing starts nothing.
    news, ran = watch.after("touch money/code.txt; mkdir -p blog/a/b; echo new > blog/a/b/c")
    assert ran == ["blog"]
    assert "Failing: cart" in news
    assert watch.after("echo newer > blog/a/b/c")[1] == ["blog"]
    # As a shell that stands in the folder does, this keeps the old one alive.
    held = os.open(sandbox.cwd / "blog/a/b", os.O_RDONLY)
    assert watch.after("rm -r blog/a; mkdir -p blog/a/b; echo again > blog/a/b/c")[1] == ["blog"]
    assert watch.after("echo and again > blog/a/b/c")[1] == ["blog"]
    os.close(held)
    news, ran = watch.after("echo mended > cart/code.txt")
    assert ran == ["cart", "store"]
    assert "Failing" not in news
    assert "scanning the whole tree" not in watch.log.read_text()
    assert watch.after("mv blog/a store/a")[1] == ["store"]
    assert watch.after("echo moved > store/a/b/c")[1] == ["store"]
    watch.stop()
    # What it stored is what a scan would have led to.
    assert sandbox.run("testwake", "--all").ran == []


def test_a_save_cancels_only_a_run_that_it_makes_stale(sandbox):
    sandbox.write("money/test.sh", 'touch "$OUTSIDE/$(cat code.txt)"; await go; check')
    use(sandbox, "shop")
    sandbox.shell("""sed -i '0,/"check"/s//"sh test.sh"/' registry.toml; put money/code.txt one""")
    watch = Watch(sandbox, "-j4")
    wait_until((sandbox.outside / "one").exists)
    watch.until("--- passed blog")
    sandbox.write("blog/code.txt", "bug")
    assert "Stopping" not in watch.until("decided in")[0]
    sandbox.write("money/code.txt", "two")
    watch.until("Stopping the run")
    wait_until((sandbox.outside / "two").exists)
    (sandbox.outside / "go").touch()
    news, ran = watch.until(IDLE)
    assert ran.count("money") == 1
    assert "Failing: blog" in news
    watch.stop()


@pytest.mark.parametrize("options", [[], ["--no-cache"]], ids=["traced", "untraced"])
def test_what_tests_write_does_not_keep_it_running(sandbox, options):
    sandbox.write("app/test.sh", "echo $$ | tee out.txt $$.log $$.tmp; sleep .2; rm $$.tmp; check")
    sandbox.write("app/out.txt", "")
    use(sandbox, "app")
    watch = Watch(sandbox, *options)
    watch.until(IDLE)
    assert "Failing: app" in watch.after("echo bug > app/code.txt")[0]
    watch.stop()


def test_what_bail_left_out_is_tested_after_the_next_save(sandbox):
    use(sandbox, "shop")
    sandbox.shell("put blog/code.txt bug; put store/code.txt bug")
    watch = Watch(sandbox, "--bail", "-j1")
    first, other = ("blog", "store") if "blog" in watch.until(IDLE)[1] else ("store", "blog")
    assert re.search(f"Failing: .*{other}", watch.after(f"echo mended > {first}/code.txt")[0])
    watch.stop()


def test_lost_events_lead_to_a_scan(sandbox):
    sandbox.write(".gitignore", "*.log\n.env\n")
    use(sandbox, "shop")
    watch = Watch(sandbox)
    watch.until(IDLE)
    watch.job.process.send_signal(signal.SIGSTOP)
    for name in ("0.log", "1.log"):
        sandbox.write(name, "")
    for number in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) + 1):
        os.utime(sandbox.cwd / f"{number % 2}.log")
    sandbox.write("blog/code.txt", "bug")
    watch.job.process.send_signal(signal.SIGCONT)
    news, ran = watch.until(IDLE)
    assert ran == ["blog"]
    assert "scanning the whole tree" in news
    assert watch.after("echo A=1 > store/.env")[1] == ["store"]
    watch.stop()


def test_it_outlasts_a_broken_registry_and_reports_each_run(sandbox):
    use(sandbox, "shop")
    report = sandbox.outside / "reports"
    with report.open("w") as out, (sandbox.outside / "err").open("w") as err:
        job = sandbox.start(
            "testwake", "watch", "--json", "--project", "blog", stdout=out, stderr=err
        )
    wait_until(lambda: report.read_text().endswith("\n"))
    good = (sandbox.cwd / "registry.toml").read_text()
    sandbox.write("registry.toml", "[")
    wait_until(lambda: "registry.toml:1" in (sandbox.outside / "err").read_text())
    # A moved folder calls for a scan, which fails too.
    sandbox.shell("mv cart moved; mv moved cart")
    wait_until(lambda: (sandbox.outside / "err").read_text().count("registry.toml:1") > 1)
    sandbox.write("blog/code.txt", "bug")
    sandbox.write("registry.toml", good)
    wait_until(lambda: report.read_text().count("\n") > 1)
    assert [json.loads(line)["exit_code"] for line in report.read_text().splitlines()][:2] == [0, 1]
    job.process.terminate()
    assert job.finish().code == 143


def test_a_save_is_tested_though_the_tests_rewrote_that_file(sandbox):
    sandbox.write("app/test.sh", "sed -i s/untidy/tidy/ code.txt; check || exit; await go")
    use(sandbox, "app")
    (sandbox.outside / "go").touch()
    watch = Watch(sandbox)
    watch.until(IDLE)
    watch.after("echo untidy > app/code.txt")
    watch.after("echo fine > app/code.txt")
    (sandbox.outside / "go").unlink()
    sandbox.write("app/code.txt", "untidy again")
    wait_until((sandbox.outside / "ran").exists)
    assert "Failing: app" in watch.after("echo bug > app/code.txt; touch $OUTSIDE/go")[0]
    watch.stop()


def test_what_a_generator_rewrites_is_tested(sandbox):
    sandbox.write("money/test.sh", "cmp -s page ../blog/code.txt || cp page ../blog/code.txt")
    use(sandbox, "shop")
    sandbox.shell("""sed -i '0,/"check"/s//"sh test.sh"/' registry.toml; edit money/page""")
    watch = Watch(sandbox)
    watch.until(IDLE)
    assert "Failing: blog" in watch.after("echo bug > money/page")[0]
    watch.stop()


def test_a_save_that_breaks_a_new_edge_tests_its_other_end(sandbox):
    sandbox.write("lib/package.json", '{"name": "lib", "scripts": {"test": "true"}}')
    sandbox.write("app/package.json", '{"name": "app"}')
    sandbox.write("package.json", '{"workspaces": ["app", "lib"]}')
    sandbox.write(
        "registry.toml",
        'packages.lib = { path = "lib", test = "check" }\n'
        'packages.app = { path = "app", test = "check" }\n',
    )
    sandbox.shell("edit {app,lib}/code.txt; branch_off")
    run_all_that_is_selected(sandbox)
    sandbox.write("app/package.json", '{"name": "app", "dependencies": {"lib": "*"}}')
    watch = Watch(sandbox)
    watch.until(IDLE)
    assert watch.after("""echo '{"name": "other"}' > lib/package.json""")[1] == ["app", "lib"]
    watch.stop()


def test_it_follows_what_says_which_files_git_lists(sandbox):
    use(sandbox, "shop")
    run_all_that_is_selected(sandbox)
    sandbox.shell(
        """git init -q cart/sub; put cart/sub/.gitignore hidden; (cd cart/sub; commit)
        git submodule -q add ./cart/sub cart/sub; git submodule -q absorbgitdirs
        put .git/info/exclude a registry.toml; git rm -q --cached registry.toml
        edit blog/deep/a cart/sub/hidden store/deep/b"""
    )
    watch = Watch(sandbox)
    watch.until(IDLE)
    assert watch.after("echo registry.toml > .git/info/exclude")[1] == ["blog"]
    assert watch.after("mkdir -p ~/.config/git; echo b > ~/.config/git/ignore")[1] == ["store"]
    assert "store/deep/b changed" in watch.after(": > ~/.config/git/ignore")[0]
    assert watch.after("git -C cart/sub add -f hidden")[1] == ["cart", "store"]
    assert "Failing: blog" in watch.after("""sed -i '$s/check/false/' registry.toml""")[0]
    watch.stop()


def test_editors_own_files_start_no_run(sandbox):
    use(sandbox, "shop")
    watch = Watch(sandbox)
    watch.until(IDLE)
    typing = "touch money/{.code.txt.swp,code.txt~,'#code.txt#'}; ln -s me money/.#code.txt"
    assert watch.after(f"{typing}; echo more > blog/code.txt")[1] == ["blog"]
    watch.stop()


def test_each_report_holds_what_is_still_failing(sandbox):
    use(sandbox, "shop")
    sandbox.write("blog/code.txt", "bug")
    watch = Watch(sandbox, "--json")
    watch.until(IDLE)
    news, ran = watch.after("echo more > store/code.txt")
    assert ran == ["store"]
    assert '"exit_code": 1' in news
    watch.stop()


def test_enter_runs_again_for_what_no_event_tells_of(sandbox):
    sandbox.write("app/test.sh", "test -e $OUTSIDE/server")
    use(sandbox, "app")
    keyboard, device = os.openpty()
    watch = Watch(sandbox, stdin=device, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
    assert "Failing: app" in watch.until("Enter runs again")[0]
    (sandbox.outside / "server").touch()
    os.write(keyboard, b"\n")
    assert "1 passed" in watch.until(IDLE)[0]
    watch.stop()
    os.close(keyboard)
    os.close(device)


def test_it_ends_when_the_checkout_is_removed(sandbox):
    use(sandbox, "app")
    watch = Watch(sandbox)
    watch.until(IDLE)
    sandbox.cwd.rename(sandbox.outside / "elsewhere")
    assert watch.job.finish().code == 2
    watch.until("has been removed")
