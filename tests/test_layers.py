"""Includes form no cycle, and what is particular to a toolchain stays in its folder."""

import re
from collections import defaultdict

from harness import TOP

LAYERS = [
    "base",
    "model formats process",
    "policy tools",
    "config git sources graph fingerprint storage trace schedule report ci",
    "cache",
    "engine",
    "cli",
]
LAYER_OF = {module: layer for layer, modules in enumerate(LAYERS) for module in modules.split()}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def modules_and_files():
    return [
        (file.relative_to(root).parts[0], file)
        for root in (TOP / "include/testwake", TOP / "src")
        for file in sorted(root.rglob("*.[ch]pp"))
    ]


def may_include(module, header, folder):
    steps = header.split("/")
    if ".." in steps:
        return (folder / header).resolve().is_relative_to(TOP / "src" / module)
    if steps[0] != "testwake" or steps[1] == module:
        return True
    return LAYER_OF[steps[1]] < LAYER_OF[module]


def test_every_module_has_a_layer():
    modules = {module for module, _ in modules_and_files()}
    assert "base" in modules
    assert modules <= LAYER_OF.keys()


def test_includes_point_to_lower_layers():
    offences = [
        f"{file.relative_to(TOP)} includes {header}"
        for module, file in modules_and_files()
        for header in INCLUDE.findall(file.read_text())
        if not may_include(module, header, file.parent)
    ]
    assert offences == []


def test_the_rule_refuses_peers_higher_layers_and_back_doors():
    folder = TOP / "src/git/inner"
    assert may_include("git", "testwake/model/file_tree.hpp", folder)
    assert may_include("git", "../private.hpp", folder)
    assert not may_include("git", "testwake/config/registry.hpp", folder)
    assert not may_include("git", "testwake/cli/arguments.hpp", folder)
    assert not may_include("git", "../../base/private.hpp", folder)


def folder_includes(module):
    """The pairs of folders in a module of which the first includes a header of the second."""
    top = TOP / "src" / module
    return {
        (file.parent.relative_to(top), included.parent.relative_to(top))
        for file in top.rglob("*.[ch]pp")
        for header in INCLUDE.findall(file.read_text())
        if (included := (file.parent / header).resolve()).is_file()
        and included.parent != file.parent
    }


def on_cycles(arcs):
    reached = defaultdict(set)
    for start, end in arcs:
        reached[start].add(end)
    for middle in list(reached):
        for ends in reached.values():
            if middle in ends:
                ends |= reached[middle]
    return {str(start) for start, ends in reached.items() if start in ends}


def test_the_folders_of_a_module_form_no_cycle():
    assert on_cycles({("a", "b"), ("b", "c"), ("c", "a"), ("c", "d")}) == {"a", "b", "c"}
    assert folder_includes("tools")
    for module in LAYER_OF:
        assert on_cycles(folder_includes(module)) == set(), module


TOOLS = re.findall(r"^Tool (\w+)_tool\(\);", (TOP / "src/tools/table.cpp").read_text(), re.M)


def test_every_folder_of_a_tool_has_a_row():
    folders = {each.name for each in (TOP / "src/tools").iterdir() if each.is_dir()}
    assert folders - {"common"} == set(TOOLS)


def test_only_a_tool_includes_its_own_headers():
    assert [
        f"{start} includes {end}"
        for start, end in folder_includes("tools")
        if end.parts[:1] != start.parts[:1] and set(end.parts[:1]) & set(TOOLS)
    ] == []


# The fields of Tool that hold the names of types, runners, programs and files.
NAMING_FIELD = re.compile(
    r"\.(?:names?|markers|formats|installed|caches|toolchain_files|drivers|lockfiles)"
    r'\s*=\s*("[^"]*"|\{(?:[^{}]|\{[^{}]*\})*\})'
)
# These are also ordinary words, or too short to tell from one, so they count only as a whole
# string, as a command in backquotes, or with a capital.
ORDINARY = {"bun", "bundle", "c++", "cc", "gem", "go", "js", "make", "node", "py", "ts"}


def tool_names():
    names = set(TOOLS)
    for tool in TOOLS:
        for file in (TOP / "src/tools" / tool).rglob("*.cpp"):
            # Elsewhere, `.name` is also a package's or a test's.
            if re.search(
                r"^(?:Tool|Ecosystem|Runner|Adapter|\w+Rules|Lockfiles) \w+\(\) \{",
                text := file.read_text(),
                re.M,
            ):
                for field in NAMING_FIELD.findall(text):
                    names.update(re.findall(r'"\*?([\w.+ -]{2,})"', field))
    return names


def naming_pattern(names):
    plain = "|".join(re.escape(name) for name in names - ORDINARY)
    ordinary = "|".join(re.escape(name) for name in ORDINARY)
    capital = "|".join(re.escape(name.capitalize()) for name in ORDINARY - {"c++", "make"})
    return re.compile(
        rf"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:{plain})(?![a-z])"
        rf"|[\"`](?:{ordinary})[\"`]|`(?:{ordinary}) "
        rf"|(?://|\").*\b(?:{capital})\b"
    )


def test_the_core_names_no_tool():
    names = tool_names()
    assert {"gradle", "vitest", "pytest", "npm", "java", "Cargo.toml", "node_modules"} <= names
    pattern = naming_pattern(names)
    assert [
        f"{file.relative_to(TOP)}:{number}: {line.strip()}"
        for module, file in modules_and_files()
        if module in ("policy", "engine", "trace", "graph", "cache")
        for number, line in enumerate(file.read_text().splitlines(), 1)
        if pattern.search(line)
    ] == []


def test_a_name_is_found_in_code_strings_and_comments():
    pattern = naming_pattern(tool_names())
    for line in (
        "has_gradle_",
        "CargoOwners",
        "isGradle",
        '== "go"',
        "// Go writes it.",
        '"uv.lock"',
    ):
        assert pattern.search(line), line
    for line in ("NodeId node", "// Let it go on.", "make_plan", "trusted", "suggestion"):
        assert not pattern.search(line), line
