"""Gives each conftest.py a context, and says which tests need it."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

from testwake_importlib_bootstrap import IMPORTS
from testwake_job import digest_of
from testwake_keepers import is_own
from testwake_marks import SHARED, claim, probe

if TYPE_CHECKING:
    from testwake_job import Job
    from testwake_process import Process

CONTEXTS = IMPORTS.contexts
# pytest calls these in a conftest.py only for the tests below it.
LOCAL_HOOKS = ("pytest_runtest_", "pytest_pycollect_", "pytest_generate_tests", "pytest_pyfunc_")


class Conftests:
    """Most are called `conftest`, so they go by their folder and not by their module's name."""

    def __init__(self, job: Job, process: Process | None, plugins: Any) -> None:
        self.job = job
        self.process = process
        self.known_folders: set[str] = set()
        self.seen_files: set[str] = set()
        self.real_import = plugins._importconftest
        plugins._importconftest = self.load

    def folder_context(self, folder: str) -> str:
        """A conftest.py or an __init__.py above a test file changes it by being there."""
        context = "folder " + os.path.relpath(folder, self.job.root)
        if folder not in self.known_folders:
            self.known_folders.add(folder)
            if len(folder) >= len(self.job.root):
                CONTEXTS.enter(context)
                probe(folder + "/conftest.py")
                probe(folder + "/__init__.py")
                CONTEXTS.leave()
            if folder != os.path.dirname(folder):
                CONTEXTS.need(context, self.folder_context(os.path.dirname(folder)))
        return context

    def load(self, path: Any, *arguments: object, **named: object) -> object:
        __tracebackhide__ = True
        file = str(path)
        if file in self.seen_files:
            return self.real_import(path, *arguments, **named)
        self.seen_files.add(file)
        process, context = self.process, self.folder_context(os.path.dirname(file))
        if process:
            process.test_files.add(file)
            earlier = process.owner
            process.hand_to(self.owner_of(file, process))
        CONTEXTS.enter(context)
        # Under its module's name, all that import `conftest` would need every such file.
        IMPORTS.module_contexts["conftest"] = context
        try:
            module = self.real_import(path, *arguments, **named)
            CONTEXTS.need(context, IMPORTS.context_of(module.__name__))
            return module
        finally:
            CONTEXTS.leave()
            if process:
                process.hand_to(earlier)

    def owner_of(self, file: str, process: Process) -> str | None:
        folder = os.path.relpath(os.path.dirname(file), self.job.root)
        if process.is_in_every_run(folder):
            return None
        return process.owner_of(os.path.relpath(file, self.job.root))

    def pytest_plugin_registered(self, plugin: object) -> None:
        if type(plugin) is not type(sys):
            return
        scope = vars(plugin)
        file = str(scope.get("__file__") or "<")
        hooks = [each for each in scope if each.startswith("pytest_")]
        if os.path.basename(file) != "conftest.py":
            CONTEXTS.need(SHARED, IMPORTS.context_of(scope["__name__"]))
        elif not all(hook.startswith(LOCAL_HOOKS) for hook in hooks):
            CONTEXTS.need(SHARED, self.folder_context(os.path.dirname(file)))
            claim("read", SHARED, file)
            if is_own(file):
                self.note_hooks_for_all(file)

    def note_hooks_for_all(self, file: str) -> None:
        name = os.path.relpath(os.path.realpath(file), self.job.root)
        # It is new, or had no such hook when the tests of other folders passed.
        if name not in self.job.held and not name.startswith("../"):
            self.job.reuse_nothing()
        # A run of the batch's other members would not load it.
        owner = self.owner_of(file, self.process) if self.process else None
        if owner is not None:
            with open(file, encoding="utf-8", errors="replace") as source:
                text = digest_of(source.read())
            self.job.say(changed="pytest's hooks", to=text, by=owner, setting=True)
