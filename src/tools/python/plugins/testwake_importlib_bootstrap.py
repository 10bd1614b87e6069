"""Gives each module a context, and says who imports it, also once it is loaded.

`warnings` skips the frames of files with such a name, so a module's warnings keep their place.
"""

from __future__ import annotations

import builtins
import os
import sys
from opcode import opmap

from testwake_keepers import Module, is_own, is_standard, keepers_of
from testwake_marks import SHARED, Contexts, claim, probe, send

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType, FrameType
    from typing import Any

PLUGIN = "testwake_pytest"
_LISTINGS = ("os.listdir", "os.scandir")
_HIDDEN_READS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "sqlite3.connect")
_EVENTS = frozenset(("open", "exec", *_LISTINGS, *_HIDDEN_READS))
_WRITING = os.O_WRONLY | os.O_TRUNC | os.O_EXCL
_FILE_HELPERS = ("os.", "glob.", "pathlib.", "py.", "_pytest._py.")
# Not all of pytest: it also runs the generators that are given to `parametrize`, such as a glob.
_SEARCHERS = (
    "_frozen_importlib_external.",
    "importlib._bootstrap_external.",
    "importlib.metadata.",
    "importlib_metadata.",
    "_pytest.config.",
    "_pytest.main.",
    "_pytest.pathlib.",
)


def _is_in(frame: FrameType, packages: tuple[str, ...]) -> bool:
    return f"{frame.f_globals.get('__name__')}.".startswith(packages)


def _is_search(frame: FrameType | None) -> bool:
    """Any new file would change these listings. What an import looks for is probed instead."""
    while frame is not None and _is_in(frame, _FILE_HELPERS):
        frame = frame.f_back
    return frame is not None and _is_in(frame, _SEARCHERS)


def _path_in(arguments: tuple[Any, ...]) -> str:
    """Without `os`, which the test may have replaced."""
    path = arguments[0] or "."
    path = path.__fspath__() if hasattr(path, "__fspath__") else path
    return path if isinstance(path, str) else bytes(path).decode(errors="surrogateescape")


def _origin_of(module: object) -> str:
    """A namespace package has no file, and may have parts in the repository."""
    scope = vars(module)
    return str(scope.get("__file__") or ("" if "__path__" in scope else "<built in>"))


def _caller(depth: int) -> FrameType | None:
    try:
        return sys._getframe(depth + 1)
    except ValueError:
        return None


def _attributes_used(code: CodeType) -> Iterator[str]:
    names, steps, wanted = code.co_names, code.co_code, opmap["IMPORT_FROM"]
    imported = set()
    if len(names) < 256 and wanted in steps[::2]:
        imported = {names[steps[at + 1]] for at in range(0, len(steps), 2) if steps[at] == wanted}
    yield from (name for name in names if name not in imported)
    for constant in code.co_consts:
        if type(constant) is type(code):
            yield from _attributes_used(constant)


class Imports:
    def __init__(self) -> None:
        self.contexts = Contexts()
        # Until pytest has taken the job, all is shared.
        self.active = False
        self.trouble = ""
        self.noted: set[object] = set()
        # Outside modules that every unit needs anyway. Most imports are of these.
        self.settled: set[str] = set()
        self.module_contexts: dict[str, str] = {}
        self.module_code: dict[str, CodeType] = {}

    def begin(self) -> None:
        self.contexts.enter(SHARED)
        for name, module in list(sys.modules.items()):
            self.contexts.need(SHARED, self.context_of(name))
            if type(module) is Module and not is_own(_origin_of(module)):
                self.settled.add(name)
        self.active = True

    def context_of(self, name: str) -> str:
        """An installed package is one context, since the key covers all of it."""
        if name not in self.module_contexts:
            parent = name.rpartition(".")[0]
            top = name.partition(".")[0]
            folders = getattr(sys.modules.get(top), "__path__", None) if parent else None
            if isinstance(folders, list) and folders and not any(map(is_own, folders)):
                return self.module_contexts.setdefault(name, "module " + top)
            self.module_contexts[name] = "module " + name
            if parent:
                self.contexts.need("module " + name, self.context_of(parent))
        return self.module_contexts[name]

    def note_use(self, names: list[str], frame: FrameType | None) -> None:
        keepers = [self.context_of(keeper) for keeper in keepers_of(frame)]
        current = self.contexts.current()
        for context in {self.context_of(name) for name in names}:
            for keeper in keepers:
                self.contexts.need(keeper, context)
            if current not in keepers and (current, context) not in self.noted:
                self.noted.add((current, context))
                send("use/" + context)

    def note_import(self, name: str, scope: Any, wanted: Any, level: int) -> None:
        frame = _caller(3)
        key = (self.contexts.current(), id(scope), frame and frame.f_lasti, name, *(wanted or ()))
        if key in self.noted:
            return
        self.noted.add(key)
        if level > 0:
            base = str(scope.get("__package__") or scope["__name__"]).rsplit(".", level - 1)[0]
            name = f"{base}.{name}" if name else base
        if wanted and "*" in wanted:
            wanted = getattr(sys.modules.get(name), "__all__", ())
        module = sys.modules.get(name)
        if type(module) is Module and is_standard(_origin_of(module)):
            self.contexts.need(SHARED, self.context_of(name))
            self.settled.add(name)
        below = [f"{name}.{each}" for each in wanted or ()]
        self.note_use([name, *(each for each in below if each in sys.modules)], frame)

    def note_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        frame = _caller(3)
        if event in _LISTINGS and _is_search(frame):
            # The mark lasts until a listing, so it would hide the reads after one that fails.
            if isinstance(arguments[0], int) or probe(_path_in(arguments) + "/."):
                send("search")
        elif not self.active:
            return
        elif event == "exec":
            file = getattr(arguments[0], "co_filename", "<")
            if is_own(file):
                self.module_code.setdefault(file, arguments[0])
        elif event in _HIDDEN_READS:
            keepers = [self.context_of(keeper) for keeper in keepers_of(frame)]
            if keepers:
                self.contexts.split_off(keepers)
        elif not isinstance(arguments[0], int):
            path = _path_in(arguments)
            if "\0" in path or "/__pycache__/" in path or not is_own(path):
                return
            if event == "open" and arguments[2] & _WRITING:
                return
            for keeper in set(keepers_of(frame)):
                claim("read" if event == "open" else "list", self.context_of(keeper), path)

    def guarded(self, note: Any, *arguments: Any) -> None:
        """Nothing here may fail a test."""
        try:
            note(*arguments)
        except (RecursionError, OSError):
            return
        except Exception as error:
            self.trouble = repr(error)

    def note_sources(self) -> None:
        """A module may be loaded without an import, as under --import-mode=importlib."""
        for name, module in sys.modules.copy().items():
            file = vars(module).get("__file__") if type(module) is Module else None
            if isinstance(file, str) and file in self.module_code:
                claim("read", self.context_of(name), file)

    def note_submodules_in_use(self) -> None:
        """`package.part` works without an import once another test has imported it."""
        modules = {
            name: vars(each) for name, each in sys.modules.copy().items() if type(each) is Module
        }
        for name, scope in modules.items():
            code = self.module_code.get(scope.get("__file__") or "")
            used = set(_attributes_used(code)) if code else set()
            packages = [scope[each].__name__ for each in used if type(scope.get(each)) is Module]
            for package in packages:
                self.contexts.need(self.context_of(name), self.context_of(package))
            packages += used
            for package in packages:
                if "__path__" not in modules.get(package, ()):
                    continue
                for part in (f"{package}.{each}" for each in used & modules[package].keys()):
                    if part in modules:
                        self.contexts.need(self.context_of(name), self.context_of(part))
                        packages.append(part)


IMPORTS = Imports()


def install() -> None:
    bootstrap: Any = sys.modules["_frozen_importlib"]
    finder: Any = sys.modules["_frozen_importlib_external"].FileFinder
    real_import, real_load = builtins.__import__, bootstrap._find_and_load
    real_find, settled = finder.find_spec, IMPORTS.settled

    def __import__(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        __tracebackhide__ = True
        module = real_import(name, globals, locals, fromlist, level)
        if IMPORTS.active and (globals.get("__package__") if level else name) not in settled:
            IMPORTS.guarded(IMPORTS.note_import, name, globals, fromlist, level)
        return module

    def find_and_load(name: str, *rest: Any) -> Any:
        __tracebackhide__ = True
        if not IMPORTS.active:
            if name == "_pytest" and name not in sys.modules and "TESTWAKE_UNITS" in os.environ:
                others = os.environ.get("PYTEST_PLUGINS")
                os.environ["PYTEST_PLUGINS"] = f"{others},{PLUGIN}" if others else PLUGIN
            return real_load(name, *rest)
        IMPORTS.guarded(IMPORTS.note_use, [name], _caller(1))
        if name in sys.modules:
            return real_load(name, *rest)
        IMPORTS.contexts.enter(IMPORTS.context_of(name))
        try:
            return real_load(name, *rest)
        finally:
            IMPORTS.contexts.leave()

    def find_spec(self: Any, name: str, target: Any = None) -> Any:
        if is_own(self.path):
            stem = f"{self.path}/{name.rpartition('.')[2]}"
            probe(stem + ".py")
            if probe(stem):
                probe(stem + "/__init__.py")
        return real_find(self, name, target)

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS:
            IMPORTS.guarded(IMPORTS.note_event, event, arguments)

    builtins.__import__ = __import__
    bootstrap._find_and_load = find_and_load
    finder.find_spec = find_spec
    sys.addaudithook(audit)
