"""Leaves test files unloaded, and keeps the effects that loading has on other test files."""

from __future__ import annotations

import contextlib
import sys
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pathlib import Path


class Unloaded:
    def __init__(self, import_mode: str) -> None:
        self.import_mode = import_mode
        self.files: dict[pytest.File, None] = {}
        self.packages: dict[Path, bool] = {}
        self.by_top_name: dict[str, tuple[Path, pytest.Module]] = {}

    def top_of(self, path: Path) -> Path:
        """The outermost package around a module, else the module."""
        for folder in path.parents:
            if folder not in self.packages:
                is_named = folder.name.isidentifier()
                self.packages[folder] = is_named and (folder / "__init__.py").is_file()
            if not self.packages[folder]:
                break
            path = folder
        return path

    def clashes(self, file: pytest.File) -> bool:
        """Two files of one module name are an error, which shows only if both are loaded."""
        if self.import_mode == "importlib" or not isinstance(file, pytest.Module):
            return False
        top = self.top_of(file.path)
        place, earlier = self.by_top_name.get(top.stem, (top, file))
        if place != top:
            with contextlib.suppress(Exception, pytest.skip.Exception):
                _ = earlier.obj
            return True
        loaded = getattr(sys.modules.get(top.stem), "__file__", None)
        return loaded not in (None, str(top), str(top / "__init__.py"))

    def add(self, file: pytest.File) -> None:
        self.files[file] = None
        if self.import_mode == "importlib" or not isinstance(file, pytest.Module):
            return
        top = self.top_of(file.path)
        self.by_top_name.setdefault(top.stem, (top, file))
        folder = str(top.parent)
        if self.import_mode == "prepend" and sys.path[:1] != [folder]:
            sys.path.insert(0, folder)
        elif folder not in sys.path:
            sys.path.append(folder)

    def load(self, file: pytest.File) -> list[pytest.Item]:
        """Not by `genitems`, which remembers the file as empty."""
        del self.files[file]
        report = file.ihook.pytest_make_collect_report(collector=file)
        items = [item for node in report.result for item in file.session.genitems(node)]
        file.ihook.pytest_collectreport(report=report)
        return items
