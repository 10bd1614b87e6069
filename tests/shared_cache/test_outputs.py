"""Outputs between machines, with `share_outputs`."""

import random
import shutil
from pathlib import Path

import pytest
from test_contract import BACKENDS, Backend, every_backend

from harness.machines import expect, new_machine, run_all
from harness.scenario import use

PIECE = 2 << 20
NOISE = random.Random(0).randbytes(2 * PIECE + 1000)


@pytest.fixture(autouse=True)
def workspace(sandbox):
    """The build's outputs take three pieces, which no compression makes smaller."""
    use(sandbox, "built")
    (sandbox.outside / "noise").write_bytes(NOISE)
    more = 'cp "$OUTSIDE/noise" dist/large; echo last >dist/small; ln -s code.js dist/link'
    sandbox.shell(f"echo '{more}' >>lib/build.sh && tests 'check ../lib/dist/link'")
    sandbox.shell("configure 'cache.share_outputs = true' && commit")
    sandbox.env["TESTWAKE_REMOTE"] = (sandbox.outside / "shared").as_uri()


@pytest.fixture
def backend(request, sandbox, server):
    kind = BACKENDS[request.param][0]
    Backend(sandbox, request.param, kind and server(kind)).aim()


def build(sandbox, ran, write=False, warning=None):
    permission = f"TESTWAKE_REMOTE_WRITE={int(write)}"
    outcome = sandbox.run("env", permission, "testwake", "run", "build", "--all")
    expect(outcome, ran, warning=warning)
    dist = sandbox.cwd / "lib/dist"
    assert sorted(each.name for each in dist.iterdir()) == ["code.js", "large", "link", "small"]
    is_whole = (dist / "large").read_bytes() == NOISE
    assert is_whole
    assert ((dist / "small").read_text(), (dist / "link").readlink()) == ("last\n", Path("code.js"))


def pieces(sandbox):
    blobs = (sandbox.outside / "shared").rglob("*")
    return sorted(each for each in blobs if each.is_file() and each.stat().st_size > PIECE // 2)


def make_key(sandbox, name):
    """Signs with a new key from now on, and returns its public half."""
    file = sandbox.outside / name
    public = sandbox.run("testwake", "keygen", file, "--json").json["public_key"]
    sandbox.env["TESTWAKE_REMOTE_SIGNING_KEY"] = file.read_text().strip()
    return public


@every_backend
@pytest.mark.usefixtures("backend")
def test_signed_outputs_of_several_pieces_reach_another_machine(sandbox):
    sandbox.env["TESTWAKE_REMOTE_TRUSTED_KEYS"] = make_key(sandbox, "main")
    build(sandbox, "build", write=True)
    del sandbox.env["TESTWAKE_REMOTE_SIGNING_KEY"]
    new_machine(sandbox)
    expect(run_all(sandbox), "app")
    build(sandbox, "")


def test_more_pieces_than_travel_at_once(sandbox):
    sandbox.shell("builds 'mkdir -p dist' 'seq 5000000 >dist/large' && commit")
    command = ["testwake", "run", "build", "--all"]
    expect(sandbox.run("env", "TESTWAKE_REMOTE_WRITE=1", *command), "build")
    first = sandbox.cwd
    new_machine(sandbox)
    expect(sandbox.run(*command), "")
    assert sandbox.run("cmp", "lib/dist/large", first / "lib/dist/large").code == 0


def test_a_second_restore_needs_no_download(sandbox):
    build(sandbox, "build", write=True)
    new_machine(sandbox)
    build(sandbox, "")
    shutil.rmtree(sandbox.outside / "shared")
    shutil.rmtree(sandbox.cwd / "lib/dist")
    build(sandbox, "")


def test_outputs_that_are_in_place_are_not_downloaded(sandbox):
    build(sandbox, "build", write=True)
    for piece in pieces(sandbox):
        piece.unlink()
    shutil.rmtree(sandbox.env["TESTWAKE_CACHE_DIR"])
    build(sandbox, "")


def test_a_reader_uploads_nothing(sandbox):
    build(sandbox, "build")
    assert pieces(sandbox) == []


@pytest.mark.parametrize("signs", [True, False])
def test_an_untrusted_writers_outputs_are_not_taken(sandbox, signs):
    trusted = make_key(sandbox, "main")
    make_key(sandbox, "other")
    if not signs:
        del sandbox.env["TESTWAKE_REMOTE_SIGNING_KEY"]
    build(sandbox, "build", write=True)
    assert pieces(sandbox)
    new_machine(sandbox)
    sandbox.env["TESTWAKE_REMOTE_TRUSTED_KEYS"] = trusted
    build(sandbox, "build", warning="trusted")


@pytest.mark.parametrize("harm", ["removed", "altered", "swapped"])
def test_a_missing_or_altered_piece_is_a_miss(sandbox, harm):
    build(sandbox, "build", write=True)
    piece, other = pieces(sandbox)
    content = piece.read_bytes()
    piece.unlink()
    if harm == "altered":
        piece.write_bytes(content[:1000] + bytes([content[1000] ^ 1]) + content[1001:])
    elif harm == "swapped":
        shutil.copy(other, piece)
    new_machine(sandbox)
    build(sandbox, "build", write=True, warning=None if harm == "removed" else "damaged")
    # That run has mended it.
    new_machine(sandbox)
    build(sandbox, "")


def test_any_missing_blob_is_at_worst_a_miss(sandbox):
    expect(run_all(sandbox, write=True), "build app")
    for blob in sorted((sandbox.outside / "shared").glob("*/??/*")):
        content = blob.read_bytes()
        blob.unlink()
        new_machine(sandbox)
        outcome = sandbox.run("testwake", "run", "test", "build", "--all")
        assert outcome.code == 0, outcome
        build(sandbox, "")
        blob.write_bytes(content)


@pytest.mark.parametrize(("writer", "reader"), [(True, True), (True, False), (False, True)])
def test_both_sides_need_the_setting(sandbox, writer, reader):
    def set_sharing(wanted):
        line = f"cache.share_outputs = {str(wanted).lower()}"
        sandbox.shell(f"sed -i '1c {line}' registry.toml && commit")

    # Otherwise the two sides' keys would differ anyway.
    sandbox.shell("""sed -i '1a ignore = ["registry.toml"]' registry.toml""")
    set_sharing(writer)
    expect(run_all(sandbox, write=True), "build app")
    assert bool(pieces(sandbox)) == writer
    new_machine(sandbox)
    sandbox.env["HOME"] = str(sandbox.top / "home")
    set_sharing(reader)
    build(sandbox, "" if writer and reader else "build")
    expect(run_all(sandbox), "")
