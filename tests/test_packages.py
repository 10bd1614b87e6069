"""`cmake --install` and scripts/package, on the release build among the binaries under test."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import TOP
from harness.needs import need
from harness.sandbox import Sandbox
from harness.scenario import use
from harness.waiting import wait_until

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
    endings = {"deb": "deb", "tarball": "tar.gz", "npm": "tgz", "wheel": "whl"}
    return {kind: next(folder.glob(f"*.{ending}")) for kind, ending in endings.items()}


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


def pin(sandbox, packages, installer):
    """Installs a package in the sandbox's repository, and makes its program the `testwake`."""
    if installer == "pip":
        line = f"""{sys.executable} -m venv --without-pip .venv
            {sys.executable} -m pip --python .venv install --no-index {packages["wheel"]}"""
    else:
        need(sandbox, installer)
        line = f"""echo '{{"private": true}}' > package.json
            {installer} add --offline --save-dev {packages["npm"]}"""
    outcome = sandbox.shell(f"printf '.venv\\nnode_modules\\n' >> .git/info/exclude; {line}")
    assert outcome.code == 0, outcome
    programs = sandbox.cwd / (".venv/bin" if installer == "pip" else "node_modules/.bin")
    (sandbox.top / "bin/testwake").unlink()
    (sandbox.top / "bin/testwake").symlink_to(programs / "testwake")
    return programs / "testwake"


@pytest.mark.parametrize("installer", ["npm", "pip"])
def test_a_pinned_package_runs_the_example_with_the_same_keys(build, packages, installer, tmp_path):
    with Sandbox(build / "testwake", tmp_path) as sandbox:
        need(sandbox, "go")
        need(sandbox, "make")
        shutil.copytree(TOP / "examples/polyglot", sandbox.cwd, dirs_exist_ok=True)
        program = pin(sandbox, packages, installer)
        assert list(program.resolve().parents[1].rglob("copyright"))
        outcome = sandbox.shell("testwake --all --json")
        tested = [each for each in outcome.json["projects"] if each["status"] == "passed"]
        assert (outcome.code, len(tested)) == (0, 5), outcome
        # Only testwake in the place of `go` can have named these.
        assert any(each.get("units") for each in tested), outcome
        again = sandbox.shell(f"{build}/testwake --all --json")
        assert sum(bool(each.get("cached")) for each in again.json["projects"]) == 5, again


@pytest.mark.parametrize("installer", ["npm", "pnpm", "pip"])
def test_a_pinned_package_passes_on_variables_exit_codes_and_signals(
    build, packages, installer, tmp_path
):
    with Sandbox(build / "testwake", tmp_path) as sandbox:
        use(sandbox, "app")
        program = pin(sandbox, packages, installer)
        sandbox.write("app/test.sh", 'note "path=${NODE_PATH-none}"')
        assert sandbox.run(program, "--project", "app").ran == ["path=none"]
        assert sandbox.run(build / "testwake", "--project", "app").ran == []
        sandbox.env["NODE_PATH"] = "/one:/two"
        assert sandbox.run(program, "--project", "app").ran == ["path=/one:/two"]
        sandbox.write("app/test.sh", "false")
        assert sandbox.run(program).code == 1
        sandbox.write("app/test.sh", "touch $OUTSIDE/started; await never")
        job = sandbox.start(program, "--json", "--project", "app")
        wait_until((sandbox.outside / "started").exists)
        job.process.terminate()
        outcome = job.finish()
        assert outcome.code == 128 + signal.SIGTERM
        assert "cancelled" in [each["status"] for each in outcome.json["projects"]]


def test_the_binary_is_stripped_and_has_its_licence_and_docs(prefix):
    assert ".symtab" not in output_of("readelf", "--sections", prefix / "bin/testwake")
    for file in ("LICENSE", "README.md", "docs/guides/install.md"):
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
    for name in ("git2", "ssl", "seccomp", "cli11", "fmt", "sqlite3", "hiredis"):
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
    assert recommends.strip() == "git, libcurl4 | libcurl3-gnutls"


@pytest.mark.usefixtures("self_contained")
def test_the_binary_needs_no_newer_glibc_than_ubuntu_22_04_has(build, packages):
    if _glibc_minor(os.confstr("CS_GNU_LIBC_VERSION")) > 36:
        pytest.skip("needs a build on Debian 12 or older: later headers ask for later functions")
    newest = _glibc_minor(output_of("readelf", "--version-info", build / "testwake"))
    assert newest <= 35
    assert f"-manylinux_2_{newest}_" in packages["wheel"].name


def _glibc_minor(text):
    return max(map(int, re.findall(r"(?i)glibc[_ ]2\.(\d+)", text)))
