"""`cmake --install` and scripts/package, on the release build among the binaries under test."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import TOP
from harness.needs import need
from harness.sandbox import Sandbox

# One worker, so that the packages are made once.
pytestmark = pytest.mark.xdist_group("packages")


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def has_setting(build, line):
    cache = build / "CMakeCache.txt"
    return cache.is_file() and line in cache.read_text().splitlines()


@pytest.fixture(scope="module")
def build(pytestconfig):
    for binary in pytestconfig.getoption("binary") or []:
        folder = Path(binary).resolve().parent
        if has_setting(folder, "TESTWAKE_SELF_CONTAINED:BOOL=ON"):
            return folder
    pytest.skip("needs --binary=build/release/testwake")


@pytest.fixture(scope="module")
def self_contained(build):
    if not has_setting(build, "archives_link:INTERNAL=1"):
        pytest.skip("needs a system whose libraries link from their archives")


@pytest.fixture(scope="module")
def packages(build, tmp_path_factory):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("needs dpkg-shlibdeps on PATH")
    folder = tmp_path_factory.mktemp("packages")
    output_of(TOP / "scripts/package", build, folder)
    (deb,), (tarball,) = folder.glob("*.deb"), folder.glob("*.tar.gz")
    return {"deb": deb, "tarball": tarball}


@pytest.fixture(scope="module")
def prefixes(build, packages, tmp_path_factory):
    top = tmp_path_factory.mktemp("prefixes")
    output_of("cmake", "--install", build, "--strip", "--prefix", top / "install")
    output_of("dpkg-deb", "--extract", packages["deb"], top / "deb")
    output_of("tar", "-xzf", packages["tarball"], "-C", top)
    tarball = top / packages["tarball"].name.removesuffix(".tar.gz")
    return {"install": top / "install", "deb": top / "deb/usr", "tarball": tarball}


@pytest.fixture(params=["install", "deb", "tarball"])
def prefix(request, prefixes):
    return prefixes[request.param]


def test_the_binary_runs_the_example_that_comes_with_it(prefix, tmp_path):
    with Sandbox(prefix / "bin/testwake", tmp_path) as sandbox:
        need(sandbox, "go")
        need(sandbox, "make")
        example = prefix / "share/doc/testwake/examples/polyglot"
        shutil.copytree(example, sandbox.cwd, dirs_exist_ok=True)
        outcome = sandbox.shell("testwake --all --json")
        assert [each["status"] for each in outcome.json["projects"]] == ["passed"] * 5, outcome


def test_the_binary_is_stripped_and_has_its_licence_and_docs(prefix):
    assert ".symtab" not in output_of("readelf", "--sections", prefix / "bin/testwake")
    for file in ("LICENSE", "README.md", "docs/install.md"):
        assert (prefix / "share/doc/testwake" / file).is_file()


def test_completions_the_man_page_and_the_schemas_are_in_their_places(prefix):
    for file, words in {
        "bash-completion/completions/testwake": ["completions", "bash"],
        "zsh/site-functions/_testwake": ["completions", "zsh"],
        "zsh/vendor-completions/_testwake": ["completions", "zsh"],
        "fish/vendor_completions.d/testwake.fish": ["completions", "fish"],
        "man/man1/testwake.1": ["manual"],
    }.items():
        assert (prefix / "share" / file).read_text() == output_of(prefix / "bin/testwake", *words)
    for schema in (TOP / "docs/schemas").iterdir():
        assert (prefix / "share/testwake/schemas" / schema.name).read_text() == schema.read_text()


@pytest.mark.usefixtures("self_contained")
def test_the_libraries_in_the_binary_have_their_notices(prefix):
    notices = (prefix / "share/doc/testwake/copyright").read_text()
    for name in ("git2", "ssl", "seccomp", "cli11", "fmt", "sqlite3"):
        package = f"lib{name}-dev"
        assert Path(f"/usr/share/doc/{package}/copyright").read_text() in notices, package
    assert "GCC RUNTIME LIBRARY EXCEPTION" in notices
    assert Path("/usr/share/common-licenses/Apache-2.0").read_text() in notices


@pytest.mark.usefixtures("packages")
def test_files_left_by_an_install_with_sudo_do_not_stop_the_next(build, tmp_path):
    for name in ("copyright", "install_manifest.txt"):
        (build / name).unlink(missing_ok=True)
        # Not even root can write through this.
        (build / name).symlink_to(tmp_path / "missing" / name)
    output_of("cmake", "--install", build, "--prefix", tmp_path)
    assert (tmp_path / "share/doc/testwake/copyright").is_file()


def test_a_library_that_no_package_holds_gives_no_notices(tmp_path):
    (tmp_path / "libown.a").touch()
    command = [TOP / "scripts/lib/notices.sh", tmp_path / "libown.a"]
    done = subprocess.run(command, capture_output=True, check=False)
    assert done.returncode != 0
    assert not done.stdout


@pytest.mark.usefixtures("self_contained")
def test_only_the_c_runtime_is_needed(packages, prefixes):
    dynamic = output_of("readelf", "--dynamic", prefixes["tarball"] / "bin/testwake")
    needed = set(re.findall(r"\(NEEDED\).*\[(lib.*)\]", dynamic))
    assert needed - {"libm.so.6", "libgcc_s.so.1"} == {"libc.so.6"}
    depends = output_of("dpkg-deb", "--field", packages["deb"], "Depends")
    assert re.fullmatch(r"libc6 \(>= [\d.]+\), libgcc-s1 \(>= [\d.]+\)\n", depends)


def test_the_deb_recommends_what_is_used_on_demand(packages):
    recommends = output_of("dpkg-deb", "--field", packages["deb"], "Recommends")
    git, curl, hiredis = recommends.strip().split(", ")
    assert (git, curl) == ("git", "libcurl4 | libcurl3-gnutls")
    assert (
        hiredis in output_of("dpkg-query", "--show", "-f", "${Depends}", "libhiredis-dev").split()
    )
