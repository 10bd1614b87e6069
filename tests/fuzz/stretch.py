"""Looks for input on which testwake's time or memory grows faster than the input.

    python3 tests/fuzz/stretch.py BINARY [COUNT] [PART-OF-NAME...]

Each case repeats one fragment, COUNT times and four times as often. `№` in a fragment is its
number, and `→` the next number. A case is slow if the larger run takes over eight times as much.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

NODE = {"package.json": '{"workspaces": ["m/*"]}', "m/a/package.json": '{"name": "a"}'}
GRADLE = {"settings.gradle": 'include "a", "b"', "a/src/test/A": "", "b/src/test/B": ""}
CRATE = {"Cargo.toml": '[package]\nname = "a"\n[features]\nf = []\n'}
CARGO = {"Cargo.toml": '[workspace]\nmembers = ["m/*"]\n'}
CARGO |= {f"m/{name}/Cargo.toml": f'[package]\nname = "{name}"\n' for name in "ab"}
PYTHON = {"pyproject.toml": '[project]\nname = "a"\n', "test_a.py": ""}
UV = {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["m"]\n'}
UV |= {"m/pyproject.toml": '[project]\nname = "m"\n', "m/test_a.py": ""}
CATALOG = GRADLE | {"gradle/libs.versions.toml": '[libraries]\na = "g:a:1"\n'}
TESTS = {"m/a/a.test.js": ""}


def numbered(pattern, at):
    return pattern.replace("№", str(at)).replace("→", str(at + 1))


def text(file, template, others=None):
    """One file, in which each «fragment» is repeated."""

    def make(count):
        parts = template.replace("»", "«").split("«")
        parts[1::2] = ["".join(numbered(part, at) for at in range(count)) for part in parts[1::2]]
        return (others or {}) | {file: "".join(parts)}

    return make


def files(each, others=None):
    """A file is dearer than a line, so there are an eighth as many."""
    return lambda count: (
        (others or {})
        | {
            numbered(file, at): numbered(content, at)
            for at in range(count // 8)
            for file, content in each.items()
        }
    )


def gradle(template, file="a/build.gradle"):
    return text(file, template, GRADLE)


def cmake(template, others=None):
    return text("a/CMakeLists.txt", "project(a)\nenable_testing()\n" + template, others)


def msbuild(template):
    return text("a/A.csproj", f"<Project>{template}</Project>")


def maven(template):
    pom = "<project><groupId>g</groupId><artifactId>%s</artifactId>%s</project>"
    return text("pom.xml", pom % ("a", template), {"m/pom.xml": pom % ("m", "")})


def scripts(template):
    content = '{"workspaces": ["m/*"], "scripts": {' + template + ' "z": "jest"}}'
    return text("package.json", content, NODE | TESTS)


def rust(template):
    return text("src/lib.rs", template, CRATE)


def source(file, template):
    return text(f"m/a/{file}", template, NODE)


SIBLING = "<project><groupId>g</groupId><artifactId>m№</artifactId>%s</project>"
LAYER = '[package]\nname = "c№"\n' + "".join(
    f'[target.{side}№.dependencies]\nc→ = {{ path = "../c→" }}\n' for side in "xy"
)
CASES = {
    "gradle-strings": gradle('x = [«"a", »]'),
    "gradle-long-strings": gradle('x = [«"' + "a" * 200 + '", »]'),
    "gradle-projects": gradle('«project(":b") { dependencies { api project(":a") } }\n»'),
    "gradle-subprojects": gradle('«subprojects { file("../x№") }\n»', "build.gradle"),
    "gradle-definitions": gradle('«def x№ = project(":b")\n"extra["\n»'),
    "gradle-holes": gradle("file('../«$a${»')"),
    "gradle-includes": gradle('«include "m№"\n»', "settings.gradle"),
    "gradle-deep-include": gradle('include "«:a»"', "settings.gradle"),
    "gradle-builds": gradle(
        '«pluginManagement { includeBuild("b№") }\nmodule("g:m№")\n»', "settings.gradle"
    ),
    "gradle-build-chain": files({"b№/settings.gradle": 'includeBuild("../b→")', "b№/src/A": ""}),
    "gradle-modules": files(
        {"m№/build.gradle": 'api project(":m→")\nlibs.a'}, {"settings.gradle": "include names"}
    ),
    "catalog-uses": text("a/build.gradle", "«api libs.a\n»", CATALOG),
    "catalog-line": text("a/build.gradle", "«api libs.a; »", CATALOG),
    "catalog-comments": text("a/build.gradle", '«/* "a"\n»', CATALOG),
    "catalog-names": text("settings.gradle", 'include "a"\n«n№ { from(x) }\n»', CATALOG),
    "catalog-aliases": text("gradle/libs.versions.toml", '[libraries]\n«a-№ = "g:a:1"\n»', GRADLE),
    "swift-packages": text("Package.swift", '«.package(path: x№)\n"../x№"\n»'),
    "cmake-append": cmake("«list(APPEND A x№)\n»"),
    "cmake-set": cmake('«set(A "${A} x№")\n»'),
    "cmake-paths": cmake('«set(A "${A} ../x№")\n»'),
    "cmake-argument": cmake('set(A a b)\nx("«${A}»")'),
    "cmake-nested": cmake('x("«${»«}»")'),
    "cmake-include": cmake("«include(x.cmake)\n»", {"a/x.cmake": "set(A b)\n"}),
    "cmake-reinclude": lambda count: cmake(
        "«include(x.cmake)\n»", {"a/x.cmake": "set(A b)\n" * count}
    )(count),
    "msbuild-set": msbuild("<PropertyGroup>«<A>$(A);x№</A>»</PropertyGroup>"),
    "msbuild-maybe": msbuild('<PropertyGroup Condition="x">«<A>$(A);x№</A>»</PropertyGroup>'),
    "msbuild-properties": msbuild("<PropertyGroup><A>«$(B№)»</A></PropertyGroup>"),
    "msbuild-calls": msbuild("<PropertyGroup><A>«$([M]::Combine(x№))»</A></PropertyGroup>"),
    "msbuild-items": msbuild('<ItemGroup>«<C Include="../x№/*.cs"/>»</ItemGroup>'),
    "maven-profiles": maven(
        "<profiles>«<profile><id>p№</id><modules><module>m</module></modules></profile>»"
        "«<profile><id>d№</id><activation><activeByDefault>true</activeByDefault></activation>"
        "</profile>»</profiles>"
    ),
    "maven-properties": maven("<properties>«<p№>${p→}/${p→}</p№>»</properties>"),
    "maven-list-chain": files(
        {"m№/pom.xml": SIBLING % "<modules><module>../m→</module></modules>"}
    ),
    "maven-use-chain": files(
        {
            "m№/pom.xml": SIBLING
            % "<modules><module>../m→</module></modules><dependencies><dependency>"
            "<groupId>g</groupId><artifactId>m→</artifactId></dependency></dependencies>"
        }
    ),
    "scripts-chain": scripts('"test": "npm run s0", «"s№": "npm run s→", »'),
    "scripts-test-chain": scripts('«"test:№": "npm run test:→ && vitest", »'),
    "scripts-steps": scripts('«"s№": "tsc", »"test": "«npm run s№ && »jest",'),
    "scripts-run-s": scripts('«"s№": "tsc", »"test": "run-s «s№ »",'),
    "scripts-wildcards": scripts('«"test:№": "run-s test:*", »'),
    "scripts-releases": text(
        "package.json",
        '{"workspaces": ["m/*"], "devDependencies": {"t": "*"}, '
        '"scripts": {"release0": "t"«, "release→": "npm run release№"»}}',
        NODE | {"m/t/package.json": '{"name": "t", "bin": "t.js"}'},
    ),
    "config-chain": files(
        {"c№.js": 'require("./c→")'},
        scripts('"test": "jest",')(0) | {"jest.config.js": 'require("./c0")'},
    ),
    "tsconfig-lists": source("tsconfig.json", '{"include": [«"../x№", »"a"]}'),
    "rust-cfg-line": rust('«#[cfg(feature = "f")] »fn a() {}'),
    "rust-cfg-lines": rust('«#[cfg(feature = "f")]\n»mod a;'),
    "rust-cfg-open": rust("«#[cfg»"),
    "rust-cfg-nested": rust("«#[cfg(a,»"),
    "rust-modules": rust("mod «a» {«mod a;»}"),
    "cargo-gates": text(
        "Cargo.toml",
        '[package]\nname = "a"\n[features]\n«f→ = ["f№"]\n'
        '»«[[test]]\nrequired-features = ["f→"]\n»',
    ),
    "cargo-optional": text(
        "m/a/Cargo.toml",
        '[package]\nname = "a"\n[dependencies]\n«d№ = { optional = true }\n»'
        '[features]\ndefault = [«"d№/x", »]\n',
        CARGO,
    ),
    "cargo-diamonds": files({"m/c№/Cargo.toml": LAYER}, CARGO),
    "cargo-members": files(
        {"m/c№/Cargo.toml": '[package]\nname = "c№"\n[dependencies]\nx = "1"\n'}, CARGO
    ),
    "toml-dotted": text("Cargo.toml", '[package]\nname = "a"\n«k№.a = 1\nk№.b = 1\n»'),
    "toml-tables": text("Cargo.toml", '[package]\nname = "a"\n«[t№.a]\n[t№]\n»'),
    "toml-arrays": text("Cargo.toml", '[package]\nname = "a"\n«[[t№]]\n[t№.a]\n»'),
    "yaml-keys": text("pubspec.yaml", "name: a\n«k№: &a№ [b]\nl№: *a№\n»"),
    "yaml-flow": text("pubspec.yaml", "name: a\nx: [«{a: b}, »]"),
    "xml-attributes": maven('<x «a№="b" »/>'),
    "go-replacements": text(
        "go.mod", "module a\n«require b v1\nreplace b => ./x№\n»", {"go.work": "use ."}
    ),
    "make-rules": text("Makefile", "«test: a№\n\tb \\\n c\n»", PYTHON),
    "uv-sources": text(
        "pyproject.toml",
        '[project]\nname = "a"\ndependencies = [«"d№", »]\n'
        '[tool.uv.sources]\n«d№ = { path = "x" }\n»',
    ),
    "requirements": text("requirements.txt", "«d№[a]>=1 # b\n-e ../x№\n»", PYTHON),
    "setup-py": text("setup.py", "setup(«'a№', »)"),
    "js-classes": source("a.js", "x = «/[»"),
    "js-templates": source("a.js", "x = «`${»"),
    "js-comments": source("a.js", "x = «/* '\n»"),
    "js-requires": source("a.js", "«r№ = createRequire(u); f('a');\n»"),
    "js-joins": source("a.js", "x = __dirname« + '/..'»«.join('a')»"),
    "js-aliases": source("vite.config.js", "x = {alias: {'«a»': [«'./a№', »]}}"),
    "js-one-folder": files({"m/a/f№/a.js": 'read("../../b")', "m/b/№.js": ""}, NODE),
    "python-names": source("a.py", "from «a.»a import «b№, »c"),
    "c-includes": source("a.c", "«#include <»"),
    "shell-words": source("a.sh", "«a»« b»"),
    "shell-open": source("a.sh", "«$(`a`/ »\n«cd a№\n»"),
    "shell-heredocs": source("a.sh", "cat «<<E№ »\n«E№\n»"),
    "ignore-rules": text(".gitignore", "«**/a№/*b\n»", NODE),
    "npm-lock-chain": text(
        "package-lock.json",
        '{"lockfileVersion": 3, "packages": {"m/a": {"dependencies": {"p0": "1"}}'
        '«, "node_modules/p№": {"peerDependencies": {"p→": "1", "q→": "1"}}'
        ', "node_modules/q№": {"peerDependencies": {"p→": "1", "q→": "1", "p0": "1"}}»}}',
        NODE,
    ),
    "npm-lock-deep": text(
        "package-lock.json",
        '{"lockfileVersion": 3, "packages": {"«node_modules/a/»b": '
        '{"peerDependencies": {«"p№": "1", »"q": "1"}}}}',
        NODE,
    ),
    "pnpm-lock-members": text(
        "pnpm-lock.yaml",
        "lockfileVersion: '6.0'\nimporters:\n«  m/w№:\n"
        "    dependencies: {p0: '1', w: 'link:../w→'}\n»"
        "packages:\n«  /p№@1:\n    dependencies: {p→: '1', p0: '1'}\n  /p→@1: {}\n»",
        NODE,
    ),
    "yarn-lock-chain": text(
        "yarn.lock", '«p№@1, p→@1:\n  version "1"\n  dependencies:\n    p→ 1\n»', NODE
    ),
    "yarn-lock-ranges": text("yarn.lock", '«p@№, »q:\n  version "1"\n  bin:\n«    b№ x\n»', NODE),
    "bun-lock-chain": text(
        "bun.lock",
        '{"lockfileVersion": 1, "workspaces": {"m/a": {}}, "packages": {'
        '«"p№": ["p№@1", {"peerDependencies": {"p→": "1"}}], »}}',
        NODE,
    ),
    "cargo-lock-chain": text(
        "Cargo.lock",
        '«[[package]]\nname = "p→"\nversion = "1"\nsource = "r"\ndependencies = ["p№"]\n»'
        '[[package]]\nname = "p0"\nsource = "r"\n[[package]]\nname = "a"\n',
        CARGO,
    ),
    "uv-lock-chain": text(
        "uv.lock",
        'version = 1\n«[[package]]\nname = "p→"\ndependencies = [{ name = "p№" }]\n'
        '[package.optional-dependencies]\nx = []\n»[[package]]\nname = "p0"\n',
        UV,
    ),
    "uv-lock-extras": text(
        "uv.lock",
        'version = 1\n[[package]]\nname = "p"\n'
        'dependencies = [{ name = "p", extra = [«"e№", »] }]\n'
        "[package.optional-dependencies]\n«e№ = []\n»",
        UV,
    ),
    "poetry-lock-chain": text(
        "poetry.lock",
        '«[[package]]\nname = "p-→"\n[package.dependencies]\np-№ = "1"\n»'
        '[[package]]\nname = "p-0"\n[metadata]\nlock-version = "2.0"\n',
        PYTHON,
    ),
    "many-workspaces": files(
        {
            "w№/package.json": '{"workspaces": ["a"]}',
            "w№/a/package.json": '{"name": "a№"}',
            "w№/package-lock.json": '{"lockfileVersion": 3, "packages": {"a": {}}}',
        }
    ),
}


def cost(binary, contents):
    """The seconds in user mode and the peak MiB of a run that reads every file."""
    with tempfile.TemporaryDirectory() as top:
        for file, content in contents.items():
            Path(top, file).parent.mkdir(parents=True, exist_ok=True)
            Path(top, file).write_text(content)
        subprocess.run(["git", "init", "-q", top], check=True)
        limited = ["prlimit", "--cpu=60", f"--data={2 << 30}", binary, "related", file]
        run = subprocess.Popen(
            limited, cwd=top, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(run.pid, 0)
    return usage.ru_utime, usage.ru_maxrss / 1024, status


def main(binary, count="4000", *wanted):
    faults = 0
    for name, make in CASES.items():
        if wanted and not any(part in name for part in wanted):
            continue
        small, large = (cost(Path(binary).resolve(), make(times * int(count))) for times in (1, 4))
        # Short runs are mostly noise.
        is_slow = large[0] > max(8 * small[0], 0.25) or large[1] > 8 * small[1]
        verdict = "FAILED" if small[2] or large[2] else "SLOW" if is_slow else ""
        faults += bool(verdict)
        print(
            f"{name:20} {small[0]:6.2f} s {large[0]:6.2f} s {large[1]:6.0f} MiB  {verdict}",
            flush=True,
        )
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
