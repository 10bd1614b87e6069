"""Input at each limit of docs/reference/limits.md is read. Past it, more runs or the run stops.

With ALL_LIMITS set, the cases that take seconds are run too.
"""

import json
import os
import re

import pytest

MIB = 1 << 20
MEMORY_CAP = 2048 * MIB
NODE = '{"name": "a", "scripts": {"test": "true"}, "x": %s}'
GRADLE = {"a/settings.gradle": "", "a/src/test/java/ATest.java": ""}
PYTHON = {"a/pyproject.toml": '[project]\nname = "a"\n', "a/test_a.py": ""}
CRATE = '[package]\nname = "a"\n[package.metadata]\nx = '
POM = "<project><artifactId>%s</artifactId>%s</project>"


def padded(text, size):
    return text + " " * (size - len(text))


def chain(links, name, link):
    """Files 0 to `links`, of which each but the last names the next."""
    return {name(at): link(at + 1) if at < links else "" for at in range(links + 1)}


def numbered(first, pattern):
    return lambda at: pattern % at if at else first


def cmake_chain(links):
    files = chain(links, numbered("a/CMakeLists.txt", "a/%d.cmake"), "include({}.cmake)".format)
    files["a/CMakeLists.txt"] = "project(a)\nenable_testing()\n" + files["a/CMakeLists.txt"]
    return files


def gradle_chain(first):
    link = 'apply from: "{}.gradle"'.format
    return lambda links: GRADLE | chain(links, numbered(first, "a/%d.gradle"), link)


def msbuild_chain(links):
    link = '<Import Project="{}.props"/>'.format
    files = chain(links, numbered("a/A.csproj", "a/%d.props"), link)
    return {file: f"<Project>{inner}</Project>" for file, inner in files.items()}


def maven_chain(links):
    link = "<parent><artifactId>p{0}</artifactId><relativePath>{0}.xml</relativePath></parent>"
    files = chain(links, numbered("a/pom.xml", "a/%d.xml"), link.format)
    return {file: POM % (f"p{at}", inner) for at, (file, inner) in enumerate(files.items())}


def requirements_chain(links):
    return PYTHON | chain(links, numbered("a/requirements.txt", "a/%d.txt"), "-r {}.txt".format)


def build_chain(links):
    link = 'includeBuild("../{}")'.format
    return GRADLE | chain(links, numbered("a/settings.gradle", "%d/settings.gradle"), link)


def wildcard_scripts(count):
    scripts = {f"s{at}": "" for at in range(999)} | {"test": "run-s" + " x*" * count}
    return {"a/package.json": json.dumps({"name": "a", "scripts": scripts})}


def repeated_words(count):
    files = {"a/CMakeLists.txt": "project(a)\nenable_testing()\n" + "include(x.cmake)\n" * 101}
    return files | {"a/x.cmake": "message(" + " a" * (count // 100 + count % 100 - 1) + ")"}


def toml_tables(count):
    keys = "".join(f"k{at}.a.a.a.a = 0\n" for at in range((count - 3) // 4))
    headers = "".join(f"[t{at}]\n" for at in range((count - 3) % 4))
    return {"a/Cargo.toml": f"{CRATE}0\n{keys}{headers}"}


def long_variable(uses):
    start = f"project(a)\nenable_testing()\nset(A {'a' * MIB})\n"
    return {"a/CMakeLists.txt": start + "x(${A})\n" * uses}


def long_imports(count):
    names = ", ".join(f"n{at}" for at in range(count))
    return PYTHON | {"a/a.py": f"from {'a' * 2000} import {names}"}


# By name: the limit, and the files of the project `a` for a size.
QUICK = {
    "json-nesting": (200, lambda n: {"a/package.json": NODE % ("[" * (n - 1) + "]" * (n - 1))}),
    "xml-nesting": (200, lambda n: {"a/pom.xml": POM % ("a", "<a>" * (n - 1) + "</a>" * (n - 1))}),
    "script-nesting": (200, lambda n: GRADLE | {"a/build.gradle": "a {\n" * n + "}\n" * n}),
    "script-line": (16384, lambda n: GRADLE | {"a/build.gradle": "a" * n}),
    "cmake-chain": (200, cmake_chain),
    "gradle-chain": (200, gradle_chain("a/build.gradle")),
    "settings-chain": (200, gradle_chain("a/settings.gradle")),
    "maven-chain": (200, maven_chain),
    "msbuild-chain": (200, msbuild_chain),
    "requirements-chain": (200, requirements_chain),
    "project-path": (1024, lambda n: GRADLE | {"a/settings.gradle": f"include '{':' * n}'"}),
    "script-wildcards": (1000, wildcard_scripts),
    "script-size": (8 * MIB, lambda n: {"a/go.mod": padded("module a\n//", n)}),
}
SLOW = {
    "source-size": (128 * MIB, lambda n: PYTHON | {"a/a.go": padded("//", n)}),
    "document-size": (128 * MIB, lambda n: {"a/pom.xml": padded(POM % ("a", ""), n)}),
    "builds-chain": (200, build_chain),
    "toml-tables": (50_000, toml_tables),
    "cmake-repeats": (2_000_000, repeated_words),
    "json-values": (4_000_000, lambda n: {"a/package.json": NODE % f"[{'0,' * (n - 6)}0]"}),
    "xml-values": (4_000_000, lambda n: {"a/pom.xml": POM % ("a", "<a/>" * (n - 2))}),
    "toml-values": (4_000_000, lambda n: {"a/Cargo.toml": f"{CRATE}[{'0,' * (n - 6)}0]"}),
    "yaml-values": (4_000_000, lambda n: {"a/pubspec.yaml": "name: a\nx:\n" + "- 0\n" * (n - 5)}),
}
# Limits on work, which no count of the input gives exactly: a size far below, and one past it.
WORK = {
    "script-rereading": (100, 3000, lambda n: GRADLE | {"a/build.gradle": f"'{'a' * 40}'," * n}),
    "variables": (2, 1200, long_variable),
    "mentions": (100, 3000, long_imports),
}
EXACT = QUICK | SLOW if os.environ.get("ALL_LIMITS") else QUICK
CASES = WORK | {name: (limit, limit + 1, make) for name, (limit, make) in EXACT.items()}


def plan(sandbox, binary):
    # AddressSanitizer reserves terabytes.
    cap = [] if b"__asan_init" in binary.read_bytes() else ["prlimit", f"--data={MEMORY_CAP}"]
    return sandbox.run(*cap, "testwake", "plan", "--json")


def plan_after_editing_another_project(sandbox, binary, files):
    for file, content in (files | {"b/go.mod": "module b\n", "b/data.txt": ""}).items():
        sandbox.write(file, content)
    sandbox.git("add", ".")
    sandbox.git("commit", "-m", "base")
    sandbox.write("b/data.txt", "edited")
    outcome = plan(sandbox, binary)
    assert outcome.code == 0, outcome
    return outcome, {each["path"]: each["affected"] for each in outcome.json["projects"]}


@pytest.mark.parametrize("case", CASES)
def test_past_a_limit_a_project_depends_on_everything(sandbox, binary, case):
    within, past, files_for = CASES[case]
    outcome, affected = plan_after_editing_another_project(sandbox, binary, files_for(within))
    assert (affected["a"], affected["b"], "limit" in outcome.stderr) == (False, True, False), (
        outcome
    )

    outcome, affected = plan_after_editing_another_project(sandbox, binary, files_for(past))
    assert affected["a"], outcome
    assert re.search(r"\ba[/:]", outcome.stderr)
    assert "the limit of" in outcome.stderr


@pytest.mark.skipif(not os.environ.get("ALL_LIMITS"), reason="it hashes 128 MiB")
@pytest.mark.parametrize(("start", "is_source"), [("\x7fELF\0", False), ("#!/bin/sh\n\0", True)])
def test_a_large_executable_is_a_source_only_if_it_is_a_script(sandbox, binary, start, is_source):
    sandbox.write("a/tool", padded(start, 128 * MIB + 1))
    sandbox.run("chmod", "+x", "a/tool")
    outcome, affected = plan_after_editing_another_project(sandbox, binary, PYTHON)
    assert (affected["a"], "a/tool: larger" in outcome.stderr) == (is_source, is_source), outcome


def test_a_chain_of_tsconfigs_needs_no_limit(sandbox, binary):
    link = '{{"extends": "./{}.json"}}'.format
    files = chain(1000, numbered("a/tsconfig.json", "a/%d.json"), link)
    files["a/1000.json"] = '{"compilerOptions": {"paths": {"data": ["../b/data.txt"]}}}'
    files |= {"a/package.json": NODE % 0, "a/a.ts": 'import "data"'}
    assert plan_after_editing_another_project(sandbox, binary, files)[1]["a"]


def test_an_ignore_file_past_its_limit_stops_the_run(sandbox, binary):
    files = {".gitignore": padded("#", 8 * MIB)}
    assert plan_after_editing_another_project(sandbox, binary, files)[1]["b"]
    sandbox.write(".gitignore", padded("#", 8 * MIB + 1))
    outcome = plan(sandbox, binary)
    assert outcome.code == 2
    assert ".gitignore: larger than the limit of 8 MiB; split it" in outcome.stderr


def test_a_glob_of_many_commas_is_refused_before_it_fills_memory(sandbox, binary):
    sandbox.write("registry.toml", f'ignore = ["{"a" * 100_000}{{{"," * 100_000}}}"]')
    outcome = plan(sandbox, binary)
    assert outcome.code == 2
    assert "alternatives" in outcome.stderr
