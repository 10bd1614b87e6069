"""What a test needs of the machine."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import TOP

# These keep each toolchain working under another HOME, and all but the JVM's off the network.
TOOLCHAIN_VARIABLES = {
    "cargo": {
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
        "CARGO_NET_OFFLINE": "true",
    },
    "go": {
        # Shared, or each test would compile the standard library again.
        "GOCACHE": str(TOP / "build/go-cache"),
        "GOPROXY": "off",
        "GOTOOLCHAIN": "local",
    },
    # A short run spends half its time in the optimising compiler.
    "mvn": {
        "MAVEN_OPTS": f"-Dmaven.repo.local={TOP}/build/maven-repository"
        " -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    },
    "gradle": {
        "GRADLE_USER_HOME": str(TOP / "build/gradle-home/.gradle"),
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    },
    "composer": {"COMPOSER_ALLOW_SUPERUSER": "1", "COMPOSER_DISABLE_NETWORK": "1"},
    "npm": {"npm_config_offline": "true", "npm_config_update_notifier": "false"},
}
# CI does not install these. Debian's Gradle is too old to stand for what people use, Debian has no
# actionlint or nextest, and installing Slurm would start its daemons.
OPTIONAL = {"gradle", "actionlint", "slurmctld", "cargo-nextest"}

# Where scripts/test installs Vitest, Jest, Mocha and pnpm.
JS_RUNNERS = TOP / "build/js-runners/node_modules/.bin"


def need(sandbox, what):
    """`what` is a program, `git>=X.Y` or `root`."""
    if what in ("vitest", "jest", "mocha", "pnpm"):
        sandbox.env["PATH"] = f"{JS_RUNNERS}{os.pathsep}{sandbox.env['PATH']}"
    if what == "root":
        if os.geteuid() != 0:
            pytest.skip("needs root")
    elif what.startswith("git>="):
        found = sandbox.git("version")
        if _version(found) < _version(what):
            pytest.skip(f"needs {what}, and this is {found}")
    elif shutil.which(what, path=sandbox.env["PATH"]):
        sandbox.env |= TOOLCHAIN_VARIABLES.get(what, {})
    elif os.environ.get("CI") and what not in OPTIONAL:
        pytest.fail(f"{what} is not on PATH, and CI may not skip its tests", pytrace=False)
    else:
        pytest.skip(f"needs {what} on PATH")


def _version(text):
    return [int(number) for number in re.findall(r"\d+", text)[:2]]
