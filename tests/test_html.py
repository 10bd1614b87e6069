"""The page of --html, as Chromium shows it."""

import json
import shutil
from urllib.parse import quote

import pytest

from harness.browser import Browser
from harness.needs import need
from harness.scenario import use

MARKUP = "</script><!--<script><img src=x onerror=console.log(1)>\"'&amp;{data}"
SECRET = "correct-horse-battery"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    started = shutil.which("chromium") and Browser(tmp_path_factory.mktemp("chromium"))
    yield started
    if started:
        started.close()


@pytest.fixture
def page(sandbox, chromium):
    need(sandbox, "chromium")
    yield chromium
    assert chromium.complaints() == []
    assert chromium.requests() == [(sandbox.cwd / "page.html").as_uri()]


def report(sandbox, page, *words, code=0, **view):
    outcome = sandbox.run("testwake", *words, "--html", "page.html")
    assert outcome.code == code, outcome
    page.open(sandbox.cwd / "page.html", **view)
    return outcome


def register(sandbox, projects, more=""):
    """The folders are p0, p1 and so on."""
    for at, (name, keys) in enumerate(projects.items()):
        sandbox.write(f"p{at}/code.txt", "")
        more += f'\n[packages.{json.dumps(name)}]\npath = "p{at}"\n'
        more += "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
    sandbox.write("registry.toml", more)
    assert sandbox.shell("branch_off").code == 0


def test_hostile_names_and_logs_stay_text(sandbox, page):
    sandbox.env["API_TOKEN"] = SECRET
    output = f"{MARKUP}\n\x1b[31mred\x1b[0m \u2028\u202e\0\x07 {SECRET} "
    split_by_colour = f"{SECRET[:7]}\x1b[1m{SECRET[7:]} "
    (sandbox.outside / "log").write_bytes((output + split_by_colour).encode() + b"\xff\xc3")
    register(
        sandbox,
        {
            "__proto__": {"test": f"true {SECRET}", "build": "echo built"},
            "a\u202eb\u2028": {"test": "true", "depends_on": ["p0"]},
            MARKUP: {"test": "cat $OUTSIDE/log; exit 3", "depends_on": ["p1"]},
            "constructor": {"test": "true"},
        },
    )
    file = "p0/<img src=x onerror=console.log(2)>"
    sandbox.write(file, "")
    report(sandbox, page, code=1, fragment="#project=" + quote(MARKUP))
    assert SECRET[7:] not in (sandbox.cwd / "page.html").read_text()
    assert page.texts("h1") == ["Failed"]
    assert page.texts(".tally")[0].startswith("2 passed (0 cached), 1 failed, 1 unaffected")
    assert page.texts("#failures [open] .log") == [
        MARKUP + "\nred \\u2028\\u202e\\u0000\\u0007 *** *** \ufffd\ufffd"
    ]
    middle = "a\\u202eb\\u2028"
    assert page.texts("#list .row > :first-child") == [MARKUP, "__proto__", middle]
    assert page.texts(".path li > :first-child") == [file, "__proto__", middle, MARKUP]
    assert len(page.texts(".arrow.lit")) == 3
    assert page.texts("#changes li")[0] == f" → __proto__ → {middle} → {MARKUP} failed"
    assert "build of __proto__" in page.texts("#timeline .name")
    page.click("#timeline .bar.build")
    assert page.texts("#details .log") == ["built\n"]
    assert (len(page.texts("script")), page.texts("img")) == (2, [])

    # The page is no change, and so the passes are replayed.
    outcome = report(sandbox, page, "--json", code=1)
    assert outcome.json["changed"] == [file]
    assert len(page.texts(".bar.replayed.cached")) == 2

    # The policy refuses what the page does not bring.
    page.value("document.head.appendChild(document.createElement('style')).append('h1{order:7}')")
    assert page.value("getComputedStyle(document.querySelector('h1')).order") == "0"
    assert "Content Security Policy" in str(page.complaints())

    report(sandbox, page, "graph", width=360)
    assert SECRET not in (sandbox.cwd / "page.html").read_text()
    assert page.texts(".node title") == ["__proto__", "constructor", middle, MARKUP]
    assert page.value("document.documentElement.scrollWidth <= innerWidth")


def test_a_thousand_projects_by_keyboard(sandbox, page):
    projects = {
        f"lib{at}": {"depends_on": [f"lib{each}" for each in {at // 2, at // 30} - {at}]}
        for at in range(1000)
    }
    projects["lib0"]["depends_on"] = ["lib2"]
    projects["lib999"]["test"] = "seq 500000; exit 1"
    shared = '[runs.all]\ncommand = "echo once; : {names}"\nprojects = ["*", "!lib999"]'
    register(sandbox, projects, shared)
    sandbox.write("p0/code.txt", "new")
    report(sandbox, page, "-q", "--no-cache", code=1)
    assert (sandbox.cwd / "page.html").read_text().count('"once\\n"') == 1
    [log] = page.texts(".log")
    assert log.startswith("1\n2\n") and log.endswith("\n499999\n500000\n")
    [gap] = page.texts(".gap")
    left_out = sum(len(f"{at}\n") for at in range(1, 500001)) - len(log) + len(gap)
    assert gap == f"{left_out:,} bytes left out. The page keeps up to 256 KiB of this log."
    assert len(page.texts(".node:not(.file)")) == 18
    assert page.texts(".node.failed title") == ["lib999 (failed)"]
    assert len(page.texts(".bar:not(.planning)")) == 2

    page.press("/", *"lib99")
    assert page.texts("#count") == ["11 projects"]
    page.press("ArrowDown", "ArrowDown", "Enter")
    assert page.texts("#details h3") == ["lib99 passed"]
    assert page.texts("#details .log") == ["once\n"]
    assert page.value("location.hash") == "#project=lib99"
    page.press("Escape")
    assert page.texts("#details h3") == []
    page.value("filter.value = 'failed'; filter.dispatchEvent(new Event('input'))")
    assert page.texts("#list .row") == ["lib999failed"]


def test_every_path_from_each_change_to_each_project(sandbox, page):
    sandbox.env |= {"API_TOKEN": "in/secret", "DATA": "../p4/data.txt"}
    sandbox.write("p4/data.txt", "")
    register(
        sandbox,
        {
            "core": {"test": "true", "depends_on": ["web"]},
            "api": {"test": "true", "depends_on": ["core"]},
            "web": {"test": "true", "depends_on": ["api"]},
            "app": {"test": "true", "depends_on": ["api", "ui"]},
            "ui": {"test": "true"},
            "reader": {"test": "cat $DATA"},
        },
    )
    assert sandbox.run("testwake", "--all").code == 0
    for file in ("p0/code.txt", "p0/in/secret", "p4/data.txt", "LICENSE"):
        sandbox.write(file, "new")
    report(sandbox, page, fragment="#project=app")
    assert "secret" not in (sandbox.cwd / "page.html").read_text()
    assert page.texts("#file-list > * > p, #file-list > * > details > summary") == [
        "p0/code.txt selects 4 projects",
        "p0/*** selects 4 projects",
        "p4/data.txt selects 3 projects",
        "LICENSE selects no project",
    ]
    assert page.texts(".reaching summary") == [
        "p4/data.txt through ui",
        "p0/code.txt through core",
        "p0/*** through core",
    ]
    page.click(".path [data-file]")
    assert page.value("location.hash") == "#change=p4%2Fdata.txt"
    assert page.texts("#file-count") == ["1 of 4 changed files"]
    assert sorted(page.texts(".paths li")) == [
        " → reader passed (has tests that were seen to read, list or look for the file)",
        " → ui cached",
        " → ui → app passed",
    ]

    # Only the base has this edge.
    assert sandbox.shell("""sed -i 's/"api", "ui"/"api"/' registry.toml""").code == 0
    report(sandbox, page, "--ignore", "registry.toml", fragment="#change=p4/data.txt")
    assert " → ui → app passed (as it was in the base)" in page.texts(".paths li")


def test_the_page_of_merged_shards(sandbox, page):
    register(
        sandbox,
        {MARKUP: {"test": "exit 3"}, "user": {"test": "true", "depends_on": ["p0"]}},
    )
    reports = [sandbox.outside / f"{index}.json" for index in (1, 2)]
    for index, file in enumerate(reports, 1):
        file.write_text(sandbox.run("testwake", "--all", f"--shard={index}/2", "--json").stdout)
    report(sandbox, page, "merge", *reports, code=1)
    assert page.texts("h1") == ["Failed"]
    assert page.texts("#failures summary") == [f"failed {MARKUP}"]
    assert page.texts("#failures p") == ["Its log is in the output of shard 1."]
    assert page.texts("#timeline .name") == ["Shard 1: 1 project", "Shard 2: 1 project"]
    assert len(page.texts(".arrow")) == 1

    # With no checkout, and without the shard that failed.
    sandbox.cwd = sandbox.outside
    report(sandbox, page, "merge", reports[1], code=1, fragment="#project=user")
    assert page.texts("h1") == ["Failed"]
    assert "no report of shard 1/2" in page.texts(".notice")[-2]
    assert page.texts(".arrow") == []
    assert "shard 2" in page.texts("#details h4")[-1]


def test_a_failure_in_quarantine_is_shown_under_a_pass(sandbox, page):
    register(sandbox, {"shaky": {"test": "echo oops; exit 1", "quarantine": True}})
    report(sandbox, page, "--all", fragment="#project=shaky")
    assert page.texts("h1") == ["Passed"]
    assert "1 failed in quarantine" in page.texts(".tally")[0]
    assert page.texts("#failures summary") == ["quarantined shaky"]
    assert page.texts("#failures .log") == ["oops\n"]
    assert page.texts("#details > .faint") == ["p0 · in quarantine"]


def test_units_and_the_commands_that_write_a_page(sandbox, page):
    use(sandbox, "pytest-units")
    report(sandbox, page, "related", "app/tests/test_b.py", "--run", fragment="#project=app")
    assert page.texts("h1") == ["Passed"]
    assert any("app/tests/test_b.py" in unit for unit in page.texts(".units li:has(.passed)"))
    refused = sandbox.run("testwake", "plan", "--html", "other.html")
    assert refused.code == 2 and "--html is not an option of `plan`" in refused.stderr
    # A run that cannot plan leaves no older verdict.
    sandbox.write("registry.toml", "[")
    assert sandbox.run("testwake", "--html", "page.html").code == 2
    assert (sandbox.cwd / "page.html").read_text() == ""
