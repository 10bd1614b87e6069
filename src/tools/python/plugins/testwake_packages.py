"""Claims what a process really uses of a folder of installed packages.

The folder's names count only by what they mean to Python's start-up and to plug-in hosts, as
meanings.cpp has it. That leaves the names which imports seek, and any other look at all packages.
"""

from __future__ import annotations

import sys
from _imp import extension_suffixes
from posix import listdir

from testwake_keepers import is_own
from testwake_marks import SHARED, claim, probe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

_SUFFIXES = (*extension_suffixes(), ".pyc")
_STANDARD_MODULES = getattr(sys, "stdlib_module_names", ())
_SCRIPTS = (None, "console_scripts", "gui_scripts")
_claimed: set[str] = set()


def holds_packages(folder: str) -> bool:
    return folder.rstrip("/").endswith(("/site-packages", "/dist-packages"))


def probe_for_module(folder: str, name: str) -> None:
    """An import goes by a listing that it has kept, and so makes no call for a missing name."""
    stem = f"{folder}/{name.rpartition('.')[2]}"
    probe(stem + ".py")
    if probe(stem):
        probe(stem + "/__init__.py")
    if name not in _STANDARD_MODULES:
        for suffix in _SUFFIXES:
            probe(stem + suffix)


def claim_all_packages(folder: str) -> None:
    if folder in _claimed:
        return
    _claimed.add(folder)
    claim("list", SHARED, folder)
    for name in listdir(folder):
        if name.endswith("-info"):
            claim("read", SHARED, f"{folder}/{name}/entry_points.txt")


def _seeks_plugins(frame: FrameType | None) -> bool:
    """Whether the scan is for one group of entry points, which the folder's meaning covers."""
    while frame is not None and frame.f_globals.get("__name__") == "importlib.metadata":
        if frame.f_code.co_name == "entry_points":
            return frame.f_locals.get("params", {}).get("group") not in _SCRIPTS
        frame = frame.f_back
    caller = frame.f_globals.get("__name__") if frame is not None else ""
    return caller in ("pluggy._manager", "pluggy.manager", "_pytest.config")


def note_scan(context: Any, found: list[Any], frame: FrameType | None) -> None:
    """importlib.metadata keeps its listings too."""
    homes = [str(vars(package).get("_path")) for package in found]
    if context is not None and context.name and found:
        # Its folder has the version in its name.
        claim("read", SHARED, homes[0] + "/entry_points.txt")
        probe(homes[0])
        return
    if not _seeks_plugins(frame):
        for folder in map(str, sys.path if context is None else context.path):
            if holds_packages(folder) and probe(folder):
                claim_all_packages(folder)
    # Metadata in the repository has no meaning, and more of it would lie beside what is there.
    for home in homes:
        folder = home.rpartition("/")[0]
        if is_own(home) and folder not in _claimed and home.endswith(".dist-info"):
            _claimed.add(folder)
            claim("list", SHARED, folder or ".")
