"""Makes an npm package and a Python wheel from CPack's tarball. Usage: TARBALL OUTPUT_FOLDER

pip installs the binary itself as the program, and npm a few lines of sh that become it. So no
interpreter starts first, and none stays to pass on signals and exit codes.
"""

import base64
import csv
import hashlib
import io
import json
import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

SUMMARY = "Runs the tests that a change to a monorepo can affect"
PROGRAM = "bin/testwake"
# Yarn gives a script to Node, unless its name ends so.
LAUNCHER = "bin/launcher.bin"
NPM_CPUS = {"x86_64": "x64", "aarch64": "arm64"}
# Those that a manylinux wheel may count on, of the libraries that a self-contained build needs.
C_RUNTIME = re.compile(r"(libc|libm|libdl|libpthread|libgcc_s|ld-linux[-\w]*)\.so\.\d+")


@dataclass
class Build:
    version: str
    processor: str
    # By path below the prefix.
    files: dict[str, bytes]

    def licences(self) -> dict[str, bytes]:
        return {name: self.files[f"share/doc/testwake/{name}"] for name in ("LICENSE", "copyright")}

    def schemas(self) -> dict[str, bytes]:
        start = "share/testwake/schemas/"
        return {
            f"schemas/{path.removeprefix(start)}": content
            for path, content in self.files.items()
            if path.startswith(start)
        }


def read_build(tarball: Path) -> Build:
    name = re.fullmatch(r"testwake-([\d.]+)-linux-(x86_64|aarch64)\.tar\.gz", tarball.name)
    if not name:
        sys.exit(f"{tarball.name} is no tarball of testwake for Linux on x86_64 or aarch64.")
    with tarfile.open(tarball) as archive:
        files = {
            member.name.partition("/")[2]: file.read()
            for member in archive
            if member.isfile() and (file := archive.extractfile(member))
        }
    return Build(name[1], name[2], files)


def mode_of(path: str) -> int:
    return 0o755 if path == LAUNCHER or path.endswith("/testwake") else 0o644


def write_npm_package(build: Build, folder: Path) -> None:
    manifest = {
        "name": "testwake",
        "version": build.version,
        "description": SUMMARY,
        "license": "SEE LICENSE IN copyright",
        "private": True,
        "bin": {"testwake": LAUNCHER},
        "os": ["linux"],
        "cpu": [NPM_CPUS[build.processor]],
        "libc": ["glibc"],
        # Yarn would otherwise leave it in a zip file, from which no program can be started.
        "preferUnplugged": True,
    }
    files = {
        "package.json": json.dumps(manifest, indent=2).encode() + b"\n",
        PROGRAM: build.files[PROGRAM],
        LAUNCHER: Path(__file__).with_name("npm_launcher.sh").read_bytes(),
        **build.licences(),
        **build.schemas(),
    }
    name = f"testwake-{build.version}-linux-{NPM_CPUS[build.processor]}.tgz"
    with tarfile.open(folder / name, "w:gz", compresslevel=6) as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size, member.mode = len(content), mode_of(path)
            archive.addfile(member, io.BytesIO(content))


def wheel_platform(build: Build) -> str:
    """Says which glibc the binary needs, so that pip refuses a system that could not start it."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(build.files[PROGRAM])
        file.flush()
        needs = subprocess.check_output(["readelf", "-dVW", file.name], text=True)
    if not all(map(C_RUNTIME.fullmatch, re.findall(r"\(NEEDED\).*\[(.*)\]", needs))):
        return f"linux_{build.processor}"
    minor = max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs)))
    return f"manylinux_2_{minor}_{build.processor}"


def record_of(files: dict[str, bytes], own_path: str) -> bytes:
    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    for path, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
        rows.writerow([path, f"sha256={digest.decode()}", len(content)])
    rows.writerow([own_path, "", ""])
    return record.getvalue().encode()


def write_wheel(build: Build, folder: Path) -> None:
    name, tag = f"testwake-{build.version}", f"py3-none-{wheel_platform(build)}"
    data, info = f"{name}.data", f"{name}.dist-info"
    metadata = [
        "Metadata-Version: 2.1",
        "Name: testwake",
        f"Version: {build.version}",
        f"Summary: {SUMMARY}",
        "Classifier: Private :: Do Not Upload",
    ]
    wheel = ["Wheel-Version: 1.0", "Generator: testwake", "Root-Is-Purelib: false", f"Tag: {tag}"]
    files = {
        f"{data}/scripts/testwake": build.files[PROGRAM],
        **{f"{data}/data/share/testwake/{path}": text for path, text in build.schemas().items()},
        **{f"{info}/licenses/{path}": text for path, text in build.licences().items()},
        f"{info}/METADATA": "\n".join([*metadata, ""]).encode(),
        f"{info}/WHEEL": "\n".join([*wheel, ""]).encode(),
    }
    files[f"{info}/RECORD"] = record_of(files, f"{info}/RECORD")
    with zipfile.ZipFile(folder / f"{name}-{tag}.whl", "w") as archive:
        for path, content in files.items():
            member = zipfile.ZipInfo(path)
            # pip keeps the execute bit only of what is marked as a regular file.
            member.external_attr = (0o100000 | mode_of(path)) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)


def main() -> None:
    tarball, folder = map(Path, sys.argv[1:])
    build = read_build(tarball)
    write_npm_package(build, folder)
    write_wheel(build, folder)


if __name__ == "__main__":
    main()
