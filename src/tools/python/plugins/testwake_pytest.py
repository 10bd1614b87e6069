"""pytest's adapter: takes the job, and sets up what the run needs of the rest."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import pytest
import testwake_modes as modes
import testwake_searches as searches
from testwake_conftests import Conftests
from testwake_importlib_bootstrap import IMPORTS
from testwake_job import Job
from testwake_keepers import is_own
from testwake_launchers import VARIABLE
from testwake_units import Units

if TYPE_CHECKING:
    from collections.abc import Generator

    from testwake_process import Process

# Of the first run in this process. A test may start others, whose work is all that test's.
_first: dict[object, Conftests] = {}


def _watch_process(job: Job, plugins: pytest.PytestPluginManager) -> Process | None:
    if job.alone:
        return None
    from testwake_process import Process

    modules = [each for each, _ in plugins.list_plugin_distinfo() if type(each) is type(os)]
    installed = {each.__name__ for each in modules if not is_own(vars(each).get("__file__") or "")}
    process = Process(job, installed)
    IMPORTS.after_load = process.add_new_modules
    return process


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Before any conftest.py, since each may be one project's alone."""
    plugins = early_config.pluginmanager
    if _first or VARIABLE not in os.environ or not modes.is_known_version():
        return
    job = Job()
    _first[plugins] = Conftests(job, _watch_process(job, plugins), plugins)
    IMPORTS.begin()
    searches.overlook_search_for_conftests(plugins)
    plugins.register(_first[plugins], "testwake-conftests")
    if job.records_code and modes.can_record_code(early_config):
        from testwake_code import Code

        plugins.register(Code(job, early_config), "testwake-code")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> Generator[None, Any, None]:
    if VARIABLE in os.environ:
        _take_job(session.config, _first.get(session.config.pluginmanager))
    yield


def pytest_collection_finish(session: pytest.Session) -> None:
    config = session.config
    if config.pluginmanager in _first:
        IMPORTS.guarded(searches.say_what_is_found, config, modes.has_coverage_threshold(config))


def _take_job(config: pytest.Config, conftests: Conftests | None) -> None:
    job = conftests.job if conftests else Job()
    is_worker = hasattr(config, "workerinput")
    is_first = is_worker or job.claim("pytest")
    unsupported = modes.unsupported_reason_in(config)
    if not unsupported and not (is_first and conftests):
        unsupported = "its command starts more than one test run"
    # xdist's workers find the job as this process did.
    if unsupported or is_worker or not config.pluginmanager.has_plugin("dsession"):
        job.hide_from_tests()
    if unsupported or not conftests:
        job.say(declined=unsupported)
        job.flush()
        IMPORTS.after_load = None
        return
    if whole := modes.reason_to_run_whole(config):
        job.leave_nothing_out()
        job.say(whole=whole)
    _overlook_reports(config, conftests.process)
    searches.overlook("inspect", "getmodule")
    searches.overlook("linecache", "checkcache")
    config.pluginmanager.register(Units(job, config, conftests), "testwake-units")


def _overlook_reports(config: pytest.Config, process: Process | None) -> None:
    for module in ("inline_snapshot._core._snapshot_session", "inline_snapshot._snapshot_session"):
        searches.overlook_sources_in_report(module, "SnapshotSession", "show_report")
    if not modes.has_coverage_threshold(config):
        searches.overlook_sources_in_report("pytest_cov.engine", "CovController", "summary")
    elif process and process.job.members:
        process.report_unknown("the coverage that has a threshold")
