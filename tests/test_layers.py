"""Includes point only to lower layers, so that the modules form no cycle."""

import re

from harness import TOP

LAYERS = [
    "base",
    "model formats process",
    "tools",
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
