"""Reports which of the repository's code each context ran. See docs/development/outlines.md."""

from __future__ import annotations

import atexit
import os
import sys
from itertools import groupby
from typing import TYPE_CHECKING, Any

import pytest
import testwake_searches as searches
from _pytest.nodes import Node
from testwake_importlib_bootstrap import IMPORTS
from testwake_loading import Loading
from testwake_marks import PASSING, claim
from testwake_reach import Reach
from testwake_sights import FORK, Sights
from testwake_sources import KEYS_PER_FILE
from testwake_syntax import VARIANT

if TYPE_CHECKING:
    from collections.abc import Generator

    from testwake_job import Job
    from testwake_ran import Note
    from testwake_sources import Source


class Code:
    def __init__(self, job: Job, config: pytest.Config) -> None:
        self.job = job
        self.loading = Loading(job, config)
        self.sights = Sights(self.loading)
        self.ran, self.sources = self.loading.ran, self.loading.sources
        # Ids are the journal's, which xdist's workers share.
        self.prefix = f"{os.getpid()}."
        self.told: set[tuple[Source, str]] = set()
        self.told_notes: dict[str, set[Note]] = {}
        self.has_reported = False
        # It reads sources only to show a failure, also an expected one.
        searches.run_in_search(Node, "_repr_failure_py")
        atexit.register(self.pytest_unconfigure)

    def _source_of(self, module: object) -> Source | None:
        return (
            self.sources.get(str(vars(module).get("__file__")))
            if type(module) is type(sys)
            else None
        )

    def pytest_plugin_registered(self, plugin: object) -> None:
        if source := self._source_of(plugin):
            source.for_loaders.add(source.key("names"))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        outcome = yield
        source = self.sources.get(str(collector.path))
        if (
            source
            and isinstance(collector, pytest.File)
            and not isinstance(collector, pytest.Package)
        ):
            is_left_out = self.job.leaves_out_file(os.path.relpath(source.path, self.job.root))
            source.is_collected = source.is_collected or type(collector).__name__ != "DoctestModule"
            # No unit of it could show that it has come to hold a test.
            if not is_left_out and (outcome.excinfo or not outcome.get_result().result):
                claim("read", "a file without tests", source.path)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, Any, None]:
        IMPORTS.guarded(self._note_test, item)
        yield

    def _note_test(self, item: pytest.Item) -> None:
        """pytest uses its function and its classes, though it may skip the test."""
        home = self.sources.get(str(item.path))
        if not isinstance(item, pytest.Function):
            self.ran.fresh.update([home.key("any name")] if home else ())
            return
        places = [] if item.cls else [(home, item.originalname)]
        for kind in item.cls.__mro__ if item.cls else ():
            source = self._source_of(sys.modules.get(kind.__module__))
            places += [(source, kind.__qualname__ + each) for each in ("", "." + item.originalname)]
        found = [(source, id) for source, id in places if source and id in source.facts["ids"]]
        self.ran.fresh.update(source.key(id) for source, id in found)
        if home and not any(each is home for each, _ in found):
            self.ran.add(home.key("names"))
        if not item.cls and not item.originalname.startswith("test"):
            # By this project's settings, a new function of any name may be a test.
            origin = self._source_of(sys.modules.get(getattr(item.function, "__module__", "")))
            self.ran.fresh.update(each.key("names") for each in (home, origin) if each)

    def pytest_runtest_logfinish(self) -> None:
        IMPORTS.guarded(self.sights.end_test)

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        """Hooks that come after the tests run code too."""
        if self.has_reported and self.ran.fresh and not IMPORTS.contexts.is_fork:
            self.report(set())
            if IMPORTS.trouble:
                self.job.say(declined=IMPORTS.trouble)
            self.job.flush()

    def report(self, units: set[str]) -> None:
        # It follows the links in paths that tests have read.
        IMPORTS.contexts.enter(PASSING)
        try:
            self._report()
        except Exception as error:
            IMPORTS.trouble = repr(error)
        IMPORTS.contexts.leave()
        self.has_reported = True
        for unit in sorted(units):
            self.job.say(unit=unit, code=True)

    def _report(self) -> None:
        self.ran.settle()
        reach = Reach(self.loading, self.sights)
        by_context, self.ran.by_context = self.ran.by_context, {}
        if self.job.alone:
            self._give_to_loaders(reach.of(set().union(*by_context.values())))
            by_context = {}
        else:
            self._say_failed_imports()
        for source in self.sources.values():
            if source.doubt:
                source.for_loaders |= {("bytes", source.path, source.doubt), source.key("any name")}
            for context in source.loaders:
                by_context.setdefault(context, set()).update(source.for_loaders)
                self._say_outline(source, context)
        for context, notes in by_context.items():
            told = self.told_notes.get(context) if context.startswith("module ") else None
            if notes and notes != told:
                self.told_notes[context] = notes
                self._say_ran(context, reach.of(notes))

    def _say_failed_imports(self) -> None:
        """The test that was to show that a file loads may have caught the error."""
        for name in IMPORTS.failed & self.loading.by_import.keys():
            file = os.path.relpath(self.loading.by_import[name].path, self.job.root)
            self.job.say(changed=f"the import of {name}", to="failed", by=file, setting=False)

    def _give_to_loaders(self, notes: set[Note]) -> None:
        """Nothing tells tests apart, so what ran of a file counts for all that load it."""
        for note in notes:
            if type(note) is int:
                self.loading.source_of(note).for_loaders.add(note)
            elif note[0] in ("bytes", "lines", "fork"):
                for source in self._concerned(note):
                    own = ("bytes", source.path, "the tests fork") if note is FORK else note
                    source.for_loaders.add(own if own[1] else ("lines", source.path))

    def _concerned(self, note: Note) -> list[Source]:
        if note is FORK or not note[1]:
            return list(self.sources.values())
        source = self.sources.get(os.path.normpath(note[1])) or self.sources.get(
            os.path.realpath(note[1])
        )
        return [source] if source else []

    def _say_outline(self, source: Source, context: str) -> None:
        if (source, context) in self.told:
            return
        self.told.add((source, context))
        id, file = f"{self.prefix}{source.number}", os.path.relpath(source.path, self.job.root)
        reader = os.path.realpath(sys.executable)
        self.job.say(
            outline=source.outline,
            id=id,
            file=file,
            variant=VARIANT,
            reader=reader,
            context=context,
        )
        if source.modules & self.sights.in_cycles:
            self.job.say(context=context, ran={id: ""}, strict=True)

    def _say_ran(self, context: str, notes: set[Note]) -> None:
        others = [note for note in notes if type(note) is not int]
        keys = sorted(notes.difference(others))
        ran = {
            f"{self.prefix}{number}": " ".join([str(key % KEYS_PER_FILE) for key in some])
            for number, some in groupby(keys, KEYS_PER_FILE.__rfloordiv__)
        }
        seen: dict[str, str] = {}
        for note in others:
            if note == ("lines", ""):
                seen.update(ran)
            elif note[0] in ("lines", "bytes", "fork"):
                ids = [f"{self.prefix}{each.number}" for each in self._concerned(note)]
                if note[0] == "lines":
                    seen.update({id: ran.get(id, "") for id in ids})
                elif ids:
                    reason = "it forks" if note is FORK else note[2]
                    self.job.say(context=context, ran=dict.fromkeys(ids, ""), bytes=reason)
        if ran:
            self.job.say(context=context, ran=ran)
        if seen:
            self.job.say(context=context, ran=seen, positions=True)
