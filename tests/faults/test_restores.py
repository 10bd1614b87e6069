"""A restore that meets damage, forgery, a full disk or a kill is a miss, and loses nothing."""

import hashlib
import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from harness.machines import expect
from harness.records import CHECKSUM_BYTES, Entry, number, seal, text
from harness.scenario import use

FILE, SYMLINK, EMPTY_FOLDER = range(3)
SOURCES = ("code.js", "deep/more.js", "last.js")
PEAK_MEMORY = """\
import resource, subprocess
subprocess.run(["testwake", "run", "build", "--all"], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def contents_of(folder):
    files = [each for each in folder.rglob("*") if each.is_file()]
    return {str(each.relative_to(folder)): each.read_bytes() for each in files}


def sha256(content):
    return hashlib.sha256(content.encode()).digest()


class Library:
    """Its build copies src/ into dist/, where a person keeps a file too."""

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.cache = Path(sandbox.env["TESTWAKE_CACHE_DIR"])
        self.dist = sandbox.cwd / "lib/dist"
        use(sandbox, "built")
        sandbox.write("lib/dist/notes.md", "mine")
        self.put("one")
        sandbox.shell("builds 'mkdir -p dist' 'cp -r src/. dist' && branch_off")

    def put(self, word, copies=1):
        for name in SOURCES:
            self.sandbox.write(f"lib/src/{name}", f"{word} {name}\n" * copies)

    def build(self, *variables):
        return self.sandbox.run("env", *variables, "testwake", "run", "build", "--all")

    def expect_built(self, ran, warning=None):
        expect(self.build(), ran, warning=warning)
        assert contents_of(self.dist) == contents_of(self.dist.with_name("src")) | {
            "notes.md": b"mine"
        }

    def await_a_restore(self, copies=1):
        """The cache has the outputs of today's sources, and the disk has others."""
        self.put("one", copies)
        self.expect_built("build")
        self.put("two")
        self.expect_built("build")
        self.put("one", copies)

    def blob_of(self, source):
        digest = hashlib.sha256((self.dist.with_name("src") / source).read_bytes()).hexdigest()
        (blob,) = self.cache.rglob(f"{digest}.blob")
        return blob

    def forge_outputs(self, files):
        """Gives each entry of the build these outputs: a path, a kind, and a content or target."""
        forged = b"testwake outputs 1\n" + number(len(files))
        for path, kind, content in sorted(files):
            forged += text(path) + number(kind) + number(0o644) + number(len(content))
            forged += text(b"" if kind == EMPTY_FOLDER else sha256(content))
            forged += text(content if kind == SYMLINK else "")
        # The other fields are left empty, and zeros stand for that in lists and texts alike.
        forged += bytes(200)
        for entry in Entry.holding(self.cache, "lib/dist/code.js"):
            entry.outputs = forged
            entry.save()

    def forge_ledger(self, files):
        """Adds the claim that the build has made these files, with the bytes that they have."""
        (ledger,) = self.cache.rglob("*.made")
        title, _, rest = ledger.read_bytes()[:-CHECKSUM_BYTES].partition(b"\n")
        count, rest = int.from_bytes(rest[:8], "little"), rest[8:]
        for path in files:
            rest += text(path) + number(0) + text(sha256((self.sandbox.cwd / path).read_text()))
        ledger.write_bytes(seal(title + b"\n" + number(count + len(files)) + rest))


@pytest.fixture
def library(sandbox):
    return Library(sandbox)


DAMAGE = {
    "flipped": lambda file: file.write_bytes(
        file.read_bytes()[:-9] + b"\xa5" + file.read_bytes()[-8:]
    ),
    "cut": lambda file: os.truncate(file, file.stat().st_size // 2),
    "emptied": lambda file: os.truncate(file, 0),
    "removed": Path.unlink,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_blob_is_a_miss_and_is_stored_again(library, damage):
    library.await_a_restore()
    DAMAGE[damage](library.blob_of(SOURCES[-1]))
    library.expect_built("build")
    shutil.rmtree(library.dist / "deep")
    (library.dist / SOURCES[-1]).unlink()
    library.expect_built("")


def test_nothing_is_replaced_unless_all_can_be(library):
    library.sandbox.shell("""builds '[ -z "$TESTWAKE_OUTAGE" ]' 'cp -r src/. dist'""")
    library.await_a_restore()
    before = contents_of(library.dist)
    DAMAGE["flipped"](library.blob_of(SOURCES[-1]))
    expect(library.build("TESTWAKE_OUTAGE=1"), "build", code=1)
    assert contents_of(library.dist) == before


def test_a_test_gets_a_real_build_when_the_restore_fails(library):
    library.sandbox.shell("tests 'note app' 'grep one ../lib/dist/last.js'")
    library.await_a_restore()
    DAMAGE["flipped"](library.blob_of(SOURCES[-1]))
    assert expect(library.sandbox.run("testwake", "--all"), "build app").ran == ["build", "app"]


@pytest.mark.parametrize("kind", ["result", "made"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_or_ledger_is_a_miss(library, kind, damage):
    library.await_a_restore()
    for file in list(library.cache.rglob(f"*.{kind}")):
        DAMAGE[damage](file)
    is_seen = kind == "result" and damage != "removed"
    library.expect_built("build", warning="damaged" if is_seen else None)
    library.expect_built("")


PAYLOAD = "one code.js\n"
# No action can have made these, so the entry counts as damaged.
MALFORMED = {
    "parent": [("../outside/planted.tmp", FILE, PAYLOAD)],
    "parent-within": [("lib/dist/../../../outside/planted.tmp", FILE, PAYLOAD)],
    "absolute": [("{outside}/planted.tmp", FILE, PAYLOAD)],
    "git": [(".git/hooks/planted.tmp", FILE, PAYLOAD)],
    "git-in-capitals": [(".GIT/hooks/planted.tmp", FILE, PAYLOAD)],
    "nested-git": [("lib/dist/.git/planted.tmp", FILE, PAYLOAD)],
    "null-byte": [("lib/planted.sh\0.tmp", FILE, PAYLOAD)],
}
FORGERIES = MALFORMED | {
    "not-ignored": [("lib/planted.sh", FILE, PAYLOAD)],
    "tracked": [("app/test.sh", FILE, PAYLOAD)],
    "tracked-folder": [("app", SYMLINK, "lib")],
    "a-persons-file": [("lib/dist/notes.md", FILE, PAYLOAD)],
    "through-its-own-link": [
        ("lib/dist/a", SYMLINK, "../../../outside"),
        ("lib/dist/a/planted.tmp", FILE, PAYLOAD),
    ],
    "through-chained-links": [
        ("lib/dist/a", SYMLINK, "b"),
        ("lib/dist/b", SYMLINK, "../../.git"),
        ("lib/dist/a/hooks/planted.tmp", FILE, PAYLOAD),
    ],
    "through-a-link-on-disk": [("way-out.tmp/planted.tmp", FILE, PAYLOAD)],
    "folder-through-a-link": [("way-out.tmp/planted.tmp", EMPTY_FOLDER, "")],
}


def test_a_forged_entry_is_well_formed(library):
    """Otherwise the next test would show nothing."""
    library.expect_built("build")
    library.forge_outputs([("lib/dist/planted.tmp", FILE, PAYLOAD)])
    expect(library.build(), "")
    assert (library.dist / "planted.tmp").read_text() == PAYLOAD


@pytest.mark.parametrize("forgery", FORGERIES)
def test_a_forged_entry_writes_nothing_out_of_bounds(library, sandbox, forgery):
    (sandbox.cwd / "way-out.tmp").symlink_to(sandbox.outside)
    library.expect_built("build")
    files = FORGERIES[forgery]
    library.forge_outputs([(path.format(outside=sandbox.outside), *rest) for path, *rest in files])
    library.expect_built("build", warning="damaged" if forgery in MALFORMED else None)
    assert list(sandbox.top.rglob("planted*")) == []
    assert sandbox.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "victim",
    [
        "../outside/mine.tmp",
        "lib/dist/../../../outside/mine.tmp",
        "{outside}/mine.tmp",
        "way-out.tmp/mine.tmp",
        ".git/mine.tmp",
        "lib/dist/.git/mine.tmp",
        "app/test.sh",
        "app/untracked.sh",
    ],
)
def test_a_forged_ledger_removes_nothing_out_of_bounds(library, sandbox, victim):
    victim = victim.format(outside=sandbox.outside)
    (sandbox.cwd / "way-out.tmp").symlink_to(sandbox.outside)
    sandbox.write(victim, "mine")
    expect(library.build(), "build")
    library.forge_ledger([victim])
    (library.dist / "code.js").unlink()
    assert library.build().code == 0
    assert (sandbox.cwd / victim).read_text() == "mine"
    assert (library.dist / "code.js").read_text() == PAYLOAD


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_a_restore_is_stopped_at_each_write(library, saboteur, fault):
    library.sandbox.env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
    library.await_a_restore()
    harmed = 0
    for call in range(1, 20):
        library.put(["two", "one"][call % 2])
        outcome = library.build(f"LD_PRELOAD={saboteur}", f"TESTWAKE_FAULT={fault} {call}")
        assert outcome.code in (0, 128 + signal.SIGKILL), outcome
        left = contents_of(library.dist)
        harmed += bool(outcome.ran) or any(".testwake-draft" in name for name in left)
        versions = {left[name].split()[0] for name in SOURCES if name in left}
        assert len(versions) <= 1, "the outputs of two runs are mixed"
        # A run on a full disk may have made room in the cache.
        assert library.build().ran == [] or fault == "full"
        library.expect_built("")
    assert harmed >= len(SOURCES)


def test_no_room_for_the_drafts(sandbox, small_disk):
    (sandbox.cwd / "lib").mkdir()
    disk = small_disk(sandbox.cwd / "lib/dist")
    library = Library(sandbox)
    library.await_a_restore(copies=10_000)
    disk.fill(pages_left=40)
    library.build()
    assert list(library.dist.rglob(".testwake-draft*")) == []
    assert (library.dist / "notes.md").read_text() == "mine"
    disk.empty()
    assert library.build().code == 0
    library.expect_built("")


def test_no_room_for_the_blobs(sandbox, small_disk):
    small_disk(Path(sandbox.env["TESTWAKE_CACHE_DIR"]))
    library = Library(sandbox)
    library.put("one", copies=100_000)
    expect(library.build(), "build", warning="No space left")
    (library.dist / SOURCES[-1]).unlink()
    shutil.rmtree(library.dist / "deep")
    assert library.build().code == 0
    assert contents_of(library.dist).keys() == {*SOURCES, "notes.md"}


def test_simultaneous_restores(library, sandbox, rounds):
    library.await_a_restore(copies=10_000)
    for word, copies in itertools.islice(itertools.cycle([("one", 10_000), ("two", 1)]), rounds):
        library.put(word, copies)
        jobs = [sandbox.start("testwake", "run", "build", "--all") for _ in range(3)]
        for job in jobs:
            job.process.wait()
        for outcome in [job.finish() for job in jobs]:
            assert outcome.code == 0, outcome
        assert library.build().code == 0
        library.expect_built("")


def test_an_output_is_never_held_whole(sandbox):
    """Not when it is stored, uploaded, restored or downloaded."""
    size = 300_000_000
    use(sandbox, "built")
    # AddressSanitizer would otherwise keep what was freed.
    sandbox.env["ASAN_OPTIONS"] += ":quarantine_size_mb=1"
    sandbox.shell("share && configure 'cache.share_outputs = true' && branch_off")
    sandbox.env["TESTWAKE_REMOTE_TIMEOUT"] = "120s"
    # The binary's own size counts too.
    at_rest = int(expect(sandbox.run(sys.executable, "-c", PEAK_MEMORY), "build").stdout)
    sandbox.shell(f"builds 'rm -rf dist' 'mkdir dist' 'yes 1234567890 | head -c {size} >dist/big'")
    for ran, then in (("build", ""), ("", "$TESTWAKE_CACHE_DIR"), ("", "$TESTWAKE_CACHE_DIR")):
        peak = int(expect(sandbox.run(sys.executable, "-c", PEAK_MEMORY), ran).stdout)
        assert peak - at_rest < size * 0.25
        assert (sandbox.cwd / "lib/dist/big").stat().st_size == size
        sandbox.shell(f"rm -r lib/dist {then}")
