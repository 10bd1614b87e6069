"""Prints each argument that this Python does not satisfy.

An argument is a requirement, or the absolute path of a package that must be installed as editable.
"""

from __future__ import annotations

import importlib
import json
import os
import re
import sys
from importlib import metadata
from typing import Any
from urllib.parse import unquote, urlparse


def parse(written: str) -> Any:
    """pytest brings `packaging`, and pip has a copy of it."""
    for module in ("packaging.requirements", "pip._vendor.packaging.requirements"):
        try:
            return importlib.import_module(module).Requirement(written)
        except ImportError:
            continue
    raise ValueError(written)


def is_installed(written: str) -> bool:
    try:
        wanted = parse(re.sub(r"\s+--.*", "", written))
        if wanted.marker and not wanted.marker.evaluate():
            return True
        return bool(wanted.specifier.contains(metadata.version(wanted.name), prereleases=True))
    except (ValueError, metadata.PackageNotFoundError):
        return False


def editable_folders() -> set[str]:
    folders = set()
    # Not the current folder, where a mere build leaves metadata.
    for package in metadata.distributions(path=sys.path[1:]):
        origin = json.loads(package.read_text("direct_url.json") or "{}")
        if origin.get("dir_info", {}).get("editable"):
            folders.add(os.path.realpath(unquote(urlparse(origin["url"]).path)))
        # `setup.py develop` leaves the metadata beside the sources.
        home = os.path.realpath(str(package.locate_file("")))
        folders.add(os.path.dirname(home) if os.path.basename(home) == "src" else home)
    return folders


def main() -> None:
    editable = editable_folders() if any(map(os.path.isabs, sys.argv[1:])) else set()
    for each in sys.argv[1:]:
        if not os.path.isabs(each):
            if not is_installed(each):
                print(each)
        elif os.path.realpath(each) not in editable:
            print("-e", os.path.relpath(each))


main()
