"""Takes over the compiling of the repository's modules, from Python and from pytest."""

from __future__ import annotations

import sys
from importlib.machinery import SourceFileLoader
from typing import TYPE_CHECKING, Any

import pytest
from _pytest.assertion import rewrite
from testwake_flags import link
from testwake_importlib_bootstrap import IMPORTS
from testwake_keepers import is_own
from testwake_ran import Ran
from testwake_sources import KEYS_PER_FILE, Source, read

if TYPE_CHECKING:
    from types import CodeType, FrameType

    from testwake_job import Job
    from testwake_sources import Rewrite

CONTEXTS = IMPORTS.contexts
# Python keeps the lower ones for debuggers, coverage and profilers.
_TOOL = 4


def _is_from(function: object, *modules: str) -> bool:
    """Another tool may have put its own way of compiling there."""
    return getattr(function, "__globals__", {}).get("__name__") in modules


class Loading:
    def __init__(self, job: Job, config: pytest.Config) -> None:
        self.job, self.config = job, config
        self.sources: dict[str, Source] = {}
        self.by_number: dict[int, Source] = {}
        # By the name whose import has loaded it, or has tried to.
        self.by_import: dict[str, Source] = {}
        IMPORTS.memory = job.memory
        self.ran = Ran(CONTEXTS, self.key_of, tells_apart=not job.alone)
        self.flags = "plain" if job.alone else "apart"
        # Monitoring is free only while each function is noted once.
        if job.alone and sys.version_info >= (3, 12):
            self.flags = "none"
            self._monitor()
        self._take_over()

    def source_of(self, key: int) -> Source:
        return self.by_number[key // KEYS_PER_FILE]

    def key_of(self, frame: FrameType) -> int | None:
        source = self.sources.get(frame.f_code.co_filename)
        return source.key_of(frame.f_code) if source else None

    def _monitor(self) -> None:
        monitoring: Any = vars(sys)["monitoring"]
        sources, add, once = self.sources, self.ran.add, monitoring.DISABLE

        def on_start(code: CodeType, _: int) -> object:
            source = sources.get(code.co_filename)
            if source and (key := source.key_of(code)):
                add(key)
            return once

        monitoring.use_tool_id(_TOOL, "testwake")
        monitoring.register_callback(_TOOL, monitoring.events.PY_START, on_start)
        monitoring.set_events(_TOOL, monitoring.events.PY_START)

    def _load(self, path: str, changing: Rewrite | None, rewriter: str = "") -> CodeType | None:
        """None leaves the file to its usual loader, and so to its bytes."""
        if not path.startswith(self.job.root + "/") or not is_own(path) or CONTEXTS.is_fork:
            return None
        source = self.sources.get(path)
        try:
            IMPORTS.compiling = path
            text = read(path)
            if source and (source.text != text or source.rewriter != rewriter):
                raise ValueError("the file is loaded in two versions")
            source = source or Source(path, text, len(self.by_number) + 1, changing, rewriter)
            self.by_number[source.number] = source
            code = source.prepare(self.job.memory, self.flags)
            if self.flags != "none":
                code = link(code, self.ran.calls(), source.first_key)
        except Exception:
            if path in self.sources:
                self.sources[path].loaders.add(self.ran.whose(CONTEXTS.current()))
                self.sources[path].doubt = "it is loaded in two ways"
            return None
        finally:
            IMPORTS.compiling = ""
        self.sources[path], source.code = source, code
        for name in IMPORTS.loading[-1:]:
            self.by_import.setdefault(name, source)
        source.loaders.add(self.ran.whose(CONTEXTS.current()))
        return code

    def _take_over(self) -> None:
        real_get, real_read = SourceFileLoader.get_code, rewrite._read_pyc
        standard = ("importlib._bootstrap_external", "_frozen_importlib_external")
        hook = self.config.getini("enable_assertion_pass_hook")

        def get_code(loader: Any, name: Any) -> Any:
            __tracebackhide__ = True
            is_usual = type(loader) is SourceFileLoader and name == loader.name
            is_usual = is_usual and _is_from(loader.source_to_code, *standard)
            is_usual = is_usual and _is_from(loader.get_data, *standard)
            code = self._load(loader.path, None) if is_usual else None
            if code is None:
                if known := self.sources.get(loader.path):
                    known.doubt = "it is loaded in two ways"
                return real_get(loader, name)
            source = self.sources[loader.path]
            if name in IMPORTS.loading:
                source.modules.add(name)
            else:
                self.ran.add(("bytes", source.path, "it is run without an import"))
                self.ran.add(source.key("any name"))
            return code

        def with_assertions(tree: Any, text: bytes, path: str) -> None:
            rewrite.rewrite_asserts(tree, text, path, self.config)

        def read_pyc(path: Any, *rest: Any, **named: Any) -> Any:
            steps = (rewrite._rewrite_test, rewrite.rewrite_asserts)
            if all(_is_from(each, rewrite.__name__) for each in steps):
                code = self._load(str(path), with_assertions, f"{pytest.__version__} {hook}")
                if code:
                    return code
            return real_read(path, *rest, **named)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]
        rewrite._read_pyc = read_pyc  # type: ignore[assignment]
