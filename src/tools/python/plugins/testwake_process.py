"""Reports what tests leave changed in their shared process. See docs/development/adapters.md."""

from __future__ import annotations

import contextvars
import gc
import os
import re
import sys
from _locale import LC_ALL, setlocale
from signal import getsignal, valid_signals
from types import ModuleType
from typing import TYPE_CHECKING, Any

from testwake_marks import working_folder
from testwake_state import RUNNERS, Change, State, describe

if TYPE_CHECKING:
    from testwake_job import Job

_ENVIRONMENT = os.environ
# Addresses, ids and the names of temporary files.
_FULL_COLLECTION = 2
_PASSING = re.compile(r"(?:/tmp|pytest-of-)[^\s'\":]*|(?=[a-f-]*\d)[0-9a-f-]{8,}")
_SIGNALS = sorted(valid_signals())


def _scope_of(name: str) -> dict[str, Any]:
    module = sys.modules.get(name)
    return vars(module) if type(module) is ModuleType else {}


def _interpreter_settings() -> dict[str, str]:
    """What lies in no module's namespace. A setting that has its usual value is left out."""
    variables = vars(_ENVIRONMENT)["_data"].copy()
    variables.pop(b"PYTEST_CURRENT_TEST", None)
    found = {"the variable " + repr(name)[2:-1]: repr(text) for name, text in variables.items()}
    try:
        found["the working folder"] = working_folder()
    except OSError:
        found["the working folder"] = "removed"
    found["the locale"] = setlocale(LC_ALL)
    found["the recursion limit"] = str(sys.getrecursionlimit())
    found["the garbage collector"] = str(gc.isenabled())
    found["the signal handlers"] = describe([getsignal(number) for number in _SIGNALS])
    timeout = _scope_of("_socket").get("getdefaulttimeout", lambda: None)()
    if timeout is not None:
        found["the sockets' timeout"] = str(timeout)
    for variable, value in contextvars.copy_context().items():
        if describe(value) not in ("decimal.Context", "_pydecimal.Context"):
            found["the context variable " + variable.name] = describe(value)
        elif _decimal_settings(value) != _decimal_settings(type(value)()):
            found["decimal's context"] = _decimal_settings(value)
    root = _scope_of("logging").get("root")
    if root and root.manager.disable:
        found["logging.disable"] = str(root.manager.disable)
    return found


def _decimal_settings(context: Any) -> str:
    traps = sorted(signal.__name__ for signal, is_on in context.traps.items() if is_on)
    return f"{context.prec} {context.rounding} {context.Emin} {context.Emax} {traps}"


def _loggers() -> dict[str, str]:
    root = _scope_of("logging").get("root")
    found = {}
    for logger in [root, *root.manager.loggerDict.values()] if root else ():
        scope = vars(logger)
        outlets = [
            describe(each) for each in (*scope.get("handlers", ()), *scope.get("filters", ()))
        ]
        outlets = [each for each in outlets if not each.startswith(("_pytest", "logging.Null"))]
        level = 0 if logger is root and root.level == 30 else scope.get("level")
        settings = [level, scope.get("disabled"), not scope.get("propagate", True), outlets]
        if any(settings):
            found[f"the logger {scope['name']}"] = repr(settings)
    return found


def _differing(before: dict[str, str], now: dict[str, str], is_setting: bool) -> list[Change]:
    names = sorted({name for name, _ in before.items() ^ now.items()})
    return [Change(name, now.get(name, "nothing"), is_setting) for name in names]


class Process:
    """Compares the state whenever the work passes from one owner to another."""

    def __init__(self, job: Job, plugins: set[str]) -> None:
        self.job = job
        # Installed plug-ins keep notes on every test.
        self.plugins = tuple(name.partition(".")[0] + "." for name in plugins)
        self.state = State()
        self.modules: dict[str, object] = {}
        self.stubs: list[Change] = []
        # Test files and conftest.py files. Their own names are their own affair.
        self.test_files: set[str] = set()
        self.settings: dict[str, str] = {}
        self.loggers: dict[str, str] = {}
        self.path = list(sys.path)
        # None for the runner, and for set-up that every run has.
        self.owner: str | None = None
        self.may_be_first_user = False
        # A collection may start in the middle of any work, also on another thread.
        self.is_busy = False
        self.told: set[tuple[Change, str]] = set()
        self._compare()
        gc.callbacks.append(self._release_unloaded)

    def _release_unloaded(self, phase: str, about: dict[str, int]) -> None:
        """A test may load a module, drop it, and expect `gc.collect()` to free what it held."""
        is_full = about["generation"] == _FULL_COLLECTION and not self.is_busy
        for name in list(self.state.recent) if phase == "start" and is_full else ():
            if name not in sys.modules:
                self.modules.pop(name, None)
                self.state.forget_module(name)

    def owner_of(self, file: str) -> str:
        """`file` is from the workspace root."""
        around = [
            each for each in self.job.members if not each or f"{file}/".startswith(each + "/")
        ]
        return max(around, key=len) if around else file

    def is_in_every_run(self, folder: str) -> bool:
        members = self.job.members
        start = "" if folder == "." else folder + "/"
        return bool(members) and all(f"{each}/".startswith(start) for each in members)

    def add_new_modules(self) -> None:
        was_busy, self.is_busy = self.is_busy, True
        try:
            self._add_new_modules()
        finally:
            self.is_busy = was_busy

    def _add_new_modules(self) -> None:
        for name in [name for name in list(sys.modules) if name not in self.modules]:
            module = sys.modules.get(name)
            scope = _scope_of(name)
            if getattr(scope.get("__spec__"), "_initializing", False):
                continue
            self.modules[name] = module
            top = name.partition(".")[0]
            if top in RUNNERS or top.startswith(("testwake_", "__")):
                continue
            if scope.get("__spec__") is None and (top == name or top not in sys.modules):
                is_module = issubclass(type(module), ModuleType)
                self.stubs.append(Change(f"the module {name}", describe(module), not is_module))
            # A module may be there under a second name, as `os.path` is.
            if scope.get("__name__") == name and scope.get("__file__") not in self.test_files:
                self.state.add_module(name, scope)

    def _replaced_modules(self) -> list[Change]:
        replaced = [name for name, old in self.modules.items() if sys.modules.get(name) is not old]
        changes = []
        for name in replaced:
            old = self.modules.pop(name)
            if type(old) is not ModuleType or vars(old).get("__file__") not in self.test_files:
                changes.append(Change(f"the module {name}", describe(sys.modules.get(name)), True))
        return changes

    def _path_changes(self) -> list[Change]:
        """pytest itself adds the folder that a test file is imported from."""
        before, self.path = self.path, list(sys.path)
        return [
            Change("sys.path", f"{folder} {folder in self.path}", True)
            for folder in sorted(set(map(str, before)) ^ set(map(str, self.path)))
            if not any(file.startswith(folder + "/") for file in self.test_files)
        ]

    def _take_changes(self) -> list[Change]:
        changes = self._replaced_modules()
        self.add_new_modules()
        settings, loggers = _interpreter_settings(), _loggers()
        changes += _differing(self.settings, settings, True) + self._path_changes() + self.stubs
        changes += _differing(self.loggers, loggers, False) + self.state.take_changes()
        self.settings, self.loggers, self.stubs = settings, loggers, []
        return changes

    def report(self, change: Change, owner: str) -> None:
        value = _PASSING.sub("*", change.value.replace(self.job.root, ""))
        change = Change(change.what, value, change.is_setting)
        if (change, owner) not in self.told:
            self.told.add((change, owner))
            self.job.say(changed=change.what, to=value, by=owner, setting=change.is_setting)

    def report_unknown(self, what: str) -> None:
        """No record has this value, so all tests run."""
        self.job.say(changed=what, to=os.urandom(8).hex(), by=self.owner or "", setting=False)

    def hand_to(self, owner: str | None, may_be_first_user: bool = False) -> None:
        """With `may_be_first_user`, another run may give the same work to another owner."""
        if (owner, may_be_first_user) != (self.owner, self.may_be_first_user):
            self._compare()
            self.owner, self.may_be_first_user = owner, may_be_first_user

    def _compare(self) -> None:
        self.is_busy = True
        try:
            for change in self._take_changes():
                is_notes = not change.is_setting and change.what.startswith(self.plugins)
                if self.owner is not None and not is_notes:
                    is_setting = change.is_setting and not self.may_be_first_user
                    self.report(change._replace(is_setting=is_setting), self.owner)
        except Exception:
            self.report_unknown("something that could not be compared")
        finally:
            self.is_busy = False
