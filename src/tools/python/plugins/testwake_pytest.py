"""pytest's adapter. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

import pytest
from testwake_importlib_bootstrap import IMPORTS, PLUGIN
from testwake_job import VARIABLE, Job, digest_of
from testwake_keepers import is_own
from testwake_marks import SEARCH, SHARED, probe
from testwake_searches import overlook, overlook_search_for_conftests
from testwake_unloaded import Unloaded

if TYPE_CHECKING:
    from collections.abc import Generator
    from pathlib import Path

    Wrapper = Generator[None, Any, None]

CONTEXTS = IMPORTS.contexts
KNOWN_VERSIONS = ("7", "8", "9")
# With these, what runs depends on more than files, or a part of the suite gives another verdict.
UNSUPPORTED_OPTIONS = {
    "--lf is on": ("lf",),
    "--stepwise is on": ("stepwise", "stepwise_skip"),
    "testmon is on": ("testmon",),
    "pytest-split is on": ("splits",),
    "--forked is on": ("forked",),
    "pytest runs no tests": ("collectonly", "setuponly", "setupplan", "showfixtures", "looponfail"),
    "tests run in threads": ("tests_per_worker",),
    "snapshots are being updated": ("update_snapshots", "snapshot_update"),
}
# pytest calls these in a conftest.py only for the tests below it.
LOCAL_HOOKS = ("pytest_runtest_", "pytest_pycollect_", "pytest_generate_tests", "pytest_pyfunc_")
LONGEST_CONTEXT = 500
NO_TESTS = pytest.ExitCode.NO_TESTS_COLLECTED
FOLDERS = (pytest.Session, pytest.Package, getattr(pytest, "Directory", pytest.Session))


def unsupported_reason_in(config: pytest.Config) -> str:
    if pytest.__version__.partition(".")[0] not in KNOWN_VERSIONS:
        return f"pytest {pytest.__version__} is a version that testwake does not know"
    coverage = sys.modules.get("coverage")
    is_asked = config.getoption("cov_source", None) and not config.getoption("no_cov", None)
    if is_asked or (coverage and hasattr(coverage, "Coverage") and coverage.Coverage.current()):
        return "coverage is on"
    for plugin in ("pytest_dependency", "pytest_depends"):
        if plugin in sys.modules:
            return f"{plugin} skips a test if another has not run"
    for unsupported, options in UNSUPPORTED_OPTIONS.items():
        if any(config.getoption(option, None) for option in options):
            return unsupported
    return ""


class Units:
    def __init__(self, job: Job, config: pytest.Config) -> None:
        self.job = job
        self.is_worker = hasattr(config, "workerinput")
        self.unloaded = Unloaded(config.getoption("importmode"))
        self.files: dict[Path, str] = {}
        self.cases: dict[pytest.Item, dict[str, object]] = {}
        self.reports: list[pytest.TestReport] | None = None
        self.conftests: dict[str, str] = {}
        self.fixtures: dict[object, str] = {}
        self.ending: set[object] = set()
        self.ends_a_fixture = False

    def file_of(self, path: Path) -> str:
        if path not in self.files:
            self.files[path] = os.path.relpath(path, self.job.root)
        return self.files[path]

    def pytest_plugin_registered(self, plugin: object) -> None:
        if type(plugin) is not type(sys):
            return
        folder, name = os.path.split(vars(plugin).get("__file__") or "")
        context = IMPORTS.context_of(vars(plugin)["__name__"])
        hooks = [each for each in vars(plugin) if each.startswith("pytest_")]
        if name == "conftest.py" and all(hook.startswith(LOCAL_HOOKS) for hook in hooks):
            self.conftests[folder] = context
            return
        CONTEXTS.need(SHARED, context)
        if name == "conftest.py" and is_own(folder):
            file = os.path.relpath(os.path.realpath(f"{folder}/{name}"), self.job.root)
            # It is new, or had no such hook when the tests of other folders passed.
            if file not in self.job.held and not file.startswith("../"):
                self.job.reused.clear()
                self.job.reused_files.clear()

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
        CONTEXTS.enter(SEARCH if is_folder else "file " + file)
        outcome = yield
        is_file = not is_folder and isinstance(collector, pytest.File)
        if is_file and collector not in self.unloaded.files:
            self.note_surroundings(collector.path)
        CONTEXTS.leave()
        module = vars(collector).get("_obj")
        if not is_folder and type(module) is type(sys):
            CONTEXTS.need("file " + file, IMPORTS.context_of(vars(module)["__name__"]))
        if outcome.excinfo is None and outcome.get_result().failed:
            self.job.say(unit=file, file=file, context="file " + file, **{"is": "failed"})

    def note_surroundings(self, path: Path) -> None:
        """A conftest.py or an __init__.py above a test file changes it by being there."""
        probe(str(path))
        for folder in map(str, path.parents):
            if folder in self.conftests:
                CONTEXTS.need(CONTEXTS.current(), self.conftests[folder])
            if len(folder) >= len(self.job.root):
                probe(folder + "/conftest.py")
                probe(folder + "/__init__.py")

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
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        case = self.cases.get(item)
        if case is None:
            IMPORTS.trouble = "a plug-in added a test after collection"
            yield
            return
        context = str(case["context"])
        CONTEXTS.need(context, f"file {case['file']}")
        reports = self.reports = []
        self.ends_a_fixture = False
        CONTEXTS.enter(context)
        outcome = yield
        CONTEXTS.leave()
        CONTEXTS.end(context)
        IMPORTS.noted.clear()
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
        CONTEXTS.enter(context)
        yield
        # It may have asked for others by name, which a test that finds it set up does not see.
        if "getfixturevalue" in getattr(getattr(fixturedef.func, "__code__", 0), "co_names", ()):
            self.need_fixtures(context, request)
        CONTEXTS.leave()

        def begin_teardown() -> None:
            self.ending.add(fixturedef)
            self.ends_a_fixture = True
            CONTEXTS.enter(context)

        fixturedef.addfinalizer(begin_teardown)

    def pytest_fixture_post_finalizer(self, fixturedef: object) -> None:
        if fixturedef in self.ending:
            self.ending.remove(fixturedef)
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
        IMPORTS.guarded(IMPORTS.note_sources)
        IMPORTS.guarded(IMPORTS.note_submodules_in_use)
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


def stop_naming_this_plugin() -> None:
    others = [name for name in os.environ.pop("PYTEST_PLUGINS", "").split(",") if name != PLUGIN]
    if any(others):
        os.environ["PYTEST_PLUGINS"] = ",".join(others)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    overlook_search_for_conftests(early_config.pluginmanager)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> Wrapper:
    stop_naming_this_plugin()
    if VARIABLE in os.environ:
        take_job(session.config)
    yield


def take_job(config: pytest.Config) -> None:
    job = Job()
    is_worker = hasattr(config, "workerinput")
    if is_worker or job.claim("pytest"):
        unsupported = unsupported_reason_in(config)
    else:
        unsupported = "its command starts more than one test run"
    # xdist's workers find the job as this process did.
    if unsupported or is_worker or not config.pluginmanager.has_plugin("dsession"):
        job.hide_from_tests()
    if unsupported:
        job.say(declined=unsupported)
        job.flush()
        return
    IMPORTS.begin()
    overlook("inspect", "getmodule")
    overlook("linecache", "checkcache")
    config.pluginmanager.register(Units(job, config), "testwake-units")
