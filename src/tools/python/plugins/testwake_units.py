"""Leaves out the units that the job skips, and gives each of the others a context and a verdict."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

import pytest
from testwake_importlib_bootstrap import IMPORTS
from testwake_job import digest_of
from testwake_marks import PASSING, SEARCH, probe
from testwake_searches import overlook
from testwake_unloaded import Unloaded

if TYPE_CHECKING:
    from collections.abc import Generator
    from pathlib import Path

    from testwake_conftests import Conftests
    from testwake_job import Job
    from testwake_process import Process

    Wrapper = Generator[None, Any, None]

CONTEXTS = IMPORTS.contexts
LONGEST_CONTEXT = 500
NO_TESTS = pytest.ExitCode.NO_TESTS_COLLECTED
FOLDERS = (pytest.Session, pytest.Package, getattr(pytest, "Directory", pytest.Session))
# A fixture of these scopes outlasts the test file that first asks for it.
WIDE_SCOPES = ("package", "session")


class Units:
    def __init__(self, job: Job, config: pytest.Config, conftests: Conftests) -> None:
        self.job = job
        self.conftests = conftests
        self.process: Process | None = conftests.process
        self.is_worker = hasattr(config, "workerinput")
        self.unloaded = Unloaded(config.getoption("importmode"))
        self.files: dict[Path, str] = {}
        self.cases: dict[pytest.Item, dict[str, object]] = {}
        self.reports: list[pytest.TestReport] | None = None
        self.fixtures: dict[object, str] = {}
        self.ending: dict[object, str | None] = {}
        self.ends_a_fixture = False
        # The context of the unit whose tests are running.
        self.running = ""

    def file_of(self, path: Path) -> str:
        if path not in self.files:
            self.files[path] = os.path.relpath(path, self.job.root)
        return self.files[path]

    def hand_to(self, path: Path | None) -> None:
        if self.process:
            self.process.hand_to(self.process.owner_of(self.file_of(path)) if path else None)

    @staticmethod
    def context_of_folder(folder: pytest.Collector) -> str:
        """pytest also lists the folders above those that it is given, and takes nothing there."""
        session = folder.session
        is_searched = any(map(session.isinitpath, (folder.path, *folder.path.parents)))
        return SEARCH if is_searched or folder is session else PASSING

    def may_stay_unloaded(self, collector: pytest.File) -> bool:
        if collector.session.isinitpath(collector.path):
            return False
        # syrupy would take its snapshots for unused, and fail the run.
        if "syrupy" in sys.modules and (collector.path.parent / "__snapshots__").is_dir():
            return False
        return self.job.leaves_out_file(self.file_of(collector.path))

    @pytest.hookimpl(tryfirst=True, specname="pytest_make_collect_report")
    def pytest_leave_unloaded(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        if isinstance(collector, FOLDERS) or not isinstance(collector, pytest.File):
            return None
        if not self.job.reused_files and not self.job.only:
            return None
        CONTEXTS.enter(SEARCH)
        stays = not self.unloaded.clashes(collector) and self.may_stay_unloaded(collector)
        if stays:
            self.unloaded.add(collector)
        CONTEXTS.leave()
        return pytest.CollectReport(collector.nodeid, "passed", None, []) if stays else None

    def settle_unloaded(self, items: list[pytest.Item]) -> None:
        for collector in list(self.unloaded.files):
            file = self.file_of(collector.path)
            if not self.job.leaves_out_file(file):
                items.extend(self.unloaded.load(collector))
                continue
            self.job.has_left_out = True
            if file in self.job.reused_files:
                self.job.say(reused_file=file)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        is_folder = isinstance(collector, FOLDERS)
        file = self.file_of(collector.path)
        is_file = not is_folder and isinstance(collector, pytest.File)
        if self.process and is_file:
            self.process.test_files.add(str(collector.path))
            if file not in self.job.reused_files:
                self.hand_to(collector.path)
        CONTEXTS.enter(self.context_of_folder(collector) if is_folder else "file " + file)
        outcome = yield
        if is_file and collector not in self.unloaded.files:
            # It may be loaded after all.
            self.hand_to(collector.path)
            probe(str(collector.path))
            CONTEXTS.need("file " + file, self.conftests.folder_context(str(collector.path.parent)))
        CONTEXTS.leave()
        module = vars(collector).get("_obj")
        if not is_folder and type(module) is type(sys):
            CONTEXTS.need("file " + file, IMPORTS.context_of(vars(module)["__name__"]))
        if outcome.excinfo is None and outcome.get_result().failed:
            self.job.say(unit=file, file=file, context="file " + file, **{"is": "failed"})

    @pytest.hookimpl(tryfirst=True)
    def pytest_warning_recorded(self) -> None:
        """pytest reads the source only to show the line. This hook takes no wrapper."""
        CONTEXTS.enter(SEARCH)

    @pytest.hookimpl(trylast=True, specname="pytest_warning_recorded")
    def pytest_warning_shown(self) -> None:
        CONTEXTS.leave()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Wrapper:
        self.settle_unloaded(items)
        self.hand_to(None)
        # It only varies the random examples.
        overlook("hypothesis.internal.conjecture.providers", "_get_local_constants")
        yield
        left_out = []
        for position, item in enumerate(items):
            file = self.file_of(item.path)
            test = item.nodeid.partition("::")[2]
            name = f"{file}::{test}" if self.job.by_test and test else file
            skip_reason = self.job.skip_reason(name, file)
            if skip_reason:
                left_out.append(item)
                self.job.say(unit=name, file=file, context="file " + file, **{"is": skip_reason})
                continue
            is_plain = len(name) < LONGEST_CONTEXT and name.isprintable()
            context = "unit " + (name if is_plain else digest_of(name))
            self.cases[item] = {"unit": name, "file": file, "case": position, "context": context}
            self.job.say(**self.cases[item], **{"is": "found"})
        if left_out:
            self.job.has_left_out = True
            items[:] = [item for item in items if item in self.cases]
            config.hook.pytest_deselected(items=left_out)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item) -> Wrapper:
        case = self.cases.get(item)
        if case is None:
            IMPORTS.trouble = "a plug-in added a test after collection"
            yield
            return
        context = str(case["context"])
        if self.running != context:
            self.end_unit()
            self.hand_to(item.path)
            self.running = context
            CONTEXTS.need(context, f"file {case['file']}")
            CONTEXTS.enter(context)
        reports = self.reports = []
        self.ends_a_fixture = False
        outcome = yield
        if self.cases.get(nextitem, {}).get("context") != context:
            self.end_unit()
        self.reports = None
        if any(report.failed for report in reports):
            verdict = "failed"
        elif outcome.excinfo is not None:
            return
        elif any(report.when == "call" and report.passed for report in reports):
            verdict = "passed"
        else:
            verdict = "skipped" if any(report.skipped for report in reports) else "cancelled"
        seconds = sum(report.duration for report in reports)
        self.job.say(**case, seconds=seconds, **{"is": verdict})

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Wrapper:
        yield
        self.end_unit()
        self.hand_to(None)

    def end_unit(self) -> None:
        if self.running:
            CONTEXTS.leave()
            CONTEXTS.end(self.running)
            IMPORTS.noted.clear()
            self.running = ""

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self.reports is None:
            return
        self.reports.append(report)
        # The last test to use a fixture gets the blame for what any of them did to it.
        if report.failed and report.when == "teardown" and self.ends_a_fixture:
            self.job.note_joint_failure()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: pytest.FixtureRequest) -> Wrapper:
        """A fixture that outlasts its test has a context, which all that request it need."""
        if fixturedef.scope == "function":
            yield
            return
        context = f"fixture {fixturedef.argname} #{digest_of(request.node.nodeid)[:12]}"
        self.fixtures[fixturedef] = context
        CONTEXTS.need(CONTEXTS.current(), context)
        # Whoever comes first sets up a fixture for all, and whoever comes last takes it down.
        process = self.process if fixturedef.scope in WIDE_SCOPES else None
        owner = process.owner if process else None
        if process and not (owner and f"/{owner}/" in self.home_of(fixturedef)):
            process.hand_to(owner, may_be_first_user=True)
        CONTEXTS.enter(context)
        yield
        if process:
            process.hand_to(owner)
        # It may have asked for others by name, which a test that finds it set up does not see.
        if "getfixturevalue" in getattr(getattr(fixturedef.func, "__code__", 0), "co_names", ()):
            self.need_fixtures(context, request)
        CONTEXTS.leave()

        def begin_teardown() -> None:
            self.ending[fixturedef] = process.owner if process else None
            if process:
                process.hand_to(None)
            self.ends_a_fixture = True
            CONTEXTS.enter(context)

        fixturedef.addfinalizer(begin_teardown)

    @staticmethod
    def home_of(fixturedef: Any) -> str:
        return str(getattr(getattr(fixturedef.func, "__code__", None), "co_filename", ""))

    def pytest_fixture_post_finalizer(self, fixturedef: object) -> None:
        if fixturedef in self.ending:
            if (owner := self.ending.pop(fixturedef)) is not None and self.process:
                self.process.hand_to(owner)
            CONTEXTS.leave()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Wrapper:
        if item in self.cases:
            # The second is a doctest's, in pytest 7.
            request = getattr(item, "_request", None) or getattr(item, "fixture_request", None)
            self.need_fixtures(str(self.cases[item]["context"]), request)
        yield

    def need_fixtures(self, context: str, request: Any) -> None:
        for definition in request._fixture_defs.values() if request else ():
            if definition in self.fixtures:
                CONTEXTS.need(context, self.fixtures[definition])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Wrapper:
        IMPORTS.after_load = None
        IMPORTS.guarded(IMPORTS.note_sources)
        if code := session.config.pluginmanager.get_plugin("testwake-code"):
            code.report({str(case["unit"]) for case in self.cases.values()})
        if IMPORTS.trouble:
            self.job.say(declined="pytest's reads could not be told apart: " + IMPORTS.trouble)
        self.job.flush()
        if self.is_worker:
            yield
            return
        status = session.exitstatus
        is_all_left_out = status == NO_TESTS and self.job.any_process_has_left_out()
        if is_all_left_out:
            status = pytest.ExitCode.OK
        # A plug-in may fail the run now, as for an unused snapshot. Beside a failed test, only
        # this shows it.
        tests_failed = status == pytest.ExitCode.TESTS_FAILED
        before = session.exitstatus = pytest.ExitCode.OK if tests_failed else status
        outcome = yield
        explained = tests_failed and outcome.excinfo is None and session.exitstatus == before
        # syrupy puts back the status that the hook was called with.
        if session.exitstatus == pytest.ExitCode.OK or (
            is_all_left_out and session.exitstatus == NO_TESTS
        ):
            session.exitstatus = status
        self.job.say(end=True, explained=explained and not self.job.has_joint_failure())
        self.job.flush()
