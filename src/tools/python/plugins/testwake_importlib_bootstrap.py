"""Gives each module a context, and says who imports it, also once it is loaded.

`warnings` skips the frames of files with such a name, so a module's warnings keep their place.
"""

from __future__ import annotations

import builtins
import os
import sys

import testwake_loader
from testwake_keepers import Module, caller, is_in, is_own, is_standard, keepers_of
from testwake_launchers import pass_job_on
from testwake_marks import PASSING, SEARCH, SERVING, SHARED, Contexts, claim, probe, send
from testwake_packages import claim_all_packages, holds_packages, note_scan, probe_for_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

PLUGIN = "testwake_pytest"
_LISTINGS = ("os.listdir", "os.scandir")
_HIDDEN_READS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "sqlite3.connect")
_EVENTS = frozenset(("open", "exec", "os.exec", *_LISTINGS, *_HIDDEN_READS))
_WRITING = os.O_WRONLY | os.O_TRUNC | os.O_EXCL
_FILE_HELPERS = ("os.", "glob.", "pathlib.", "py.", "_pytest._py.")
_IMPORTERS = ("_frozen_importlib_external.", "importlib._bootstrap_external.")
# These read manifests for their own purpose, as reads.cpp has it.
_IS_PACKAGE_MANAGER = os.path.basename(sys.argv[0]) in ("poetry", "pdm", "hatch", "pipenv")
# These seek metadata, the data files of this run's processes, or what `finds` marks name.
_SEARCHERS = ("importlib_metadata.", "coverage.data.", "coverage.sqldata.", "coverage.files.")
_SCANNERS = ("importlib.metadata.", "testwake_packages.")


def _lister(frame: FrameType | None) -> str:
    while frame is not None and is_in(frame, _FILE_HELPERS):
        frame = frame.f_back
    return f"{frame.f_globals.get('__name__')}." if frame is not None else ""


def _path_in(arguments: tuple[Any, ...]) -> str:
    """Without `os`, which the test may have replaced."""
    path = arguments[0] or "."
    path = path.__fspath__() if hasattr(path, "__fspath__") else path
    return path if isinstance(path, str) else bytes(path).decode(errors="surrogateescape")


def _origin_of(module: object) -> str:
    """A namespace package has no file, and may have parts in the repository."""
    scope = vars(module)
    return str(scope.get("__file__") or ("" if "__path__" in scope else "<built in>"))


def _is_import_by_name(frame: FrameType | None) -> bool:
    return frame is not None and frame.f_code.co_name == "_gcd_import"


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
        self.claimed: set[tuple[str, str]] = set()
        # Called when modules have been loaded, and no library is in the middle of its import.
        self.after_load: Callable[[], None] | None = None
        self.loading: list[str] = []
        self.failed: set[str] = set()
        # Called with a module's name, the importing frame, and what a statement takes from it.
        self.on_import: Callable[[str, FrameType | None, Any], None] | None = None
        # The file that is being compiled. That read is the loader's alone, and no data.
        self.compiling = ""
        self.memory = testwake_loader.folder
        # By audit event. Each is called by the hook itself, with the event's arguments.
        self.watchers: dict[str, Callable[..., None]] = {}

    def begin(self) -> None:
        self.contexts.enter(SHARED)
        for name, module in list(sys.modules.items()):
            self.contexts.need(SHARED, self.context_of(name))
            if type(module) is Module and not is_own(_origin_of(module)):
                self.settled.add(name)
        self.active = True

    def context_of(self, name: str) -> str:
        """An installed package is one context, since its files count for every unit."""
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
        frame = caller(3)
        importer = scope.get("__name__") if type(scope) is dict else None
        key = (self.contexts.current(), importer, frame and frame.f_lasti, name, *(wanted or ()))
        if key in self.noted:
            return
        self.noted.add(key)
        if level > 0:
            base = str(scope.get("__package__") or scope["__name__"]).rsplit(".", level - 1)[0]
            name = f"{base}.{name}" if name else base
        if self.on_import:
            self.on_import(name, frame, wanted)
        if wanted and "*" in wanted:
            wanted = getattr(sys.modules.get(name), "__all__", ())
        module = sys.modules.get(name)
        if type(module) is Module and is_standard(_origin_of(module)):
            self.contexts.need(SHARED, self.context_of(name))
            self.settled.add(name)
        below = [f"{name}.{each}" for each in wanted or ()]
        self.note_use([name, *(each for each in below if each in sys.modules)], frame)

    def note_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec":
            file = getattr(arguments[0], "co_filename", "<")
            if self.active and is_own(file):
                self.module_code.setdefault(file, arguments[0])
        elif event == "open":
            if not isinstance(arguments[0], int) and not arguments[2] & _WRITING:
                self.note_open(_path_in(arguments), arguments[1] is None)
        elif event in _LISTINGS:
            if not isinstance(arguments[0], int):
                self.note_listing(_path_in(arguments), caller(3))
        elif self.active and event in _HIDDEN_READS:
            keepers = [self.context_of(keeper) for keeper in keepers_of(caller(3))]
            if keepers:
                self.contexts.split_off(keepers)
        elif event in ("subprocess.Popen", "os.exec"):
            pass_job_on(arguments[1], arguments[-1])

    def note_open(self, path: str, may_be_from_descriptor: bool) -> None:
        if path.endswith(".pyc") or "\0" in path or not is_own(path):
            return
        if path.startswith((testwake_loader.folder, self.memory)) or path == self.compiling:
            return
        current = self.contexts.current()
        if path.endswith(".py"):
            if current == SERVING:
                claim("read", SEARCH, path)
                return
        elif _IS_PACKAGE_MANAGER:
            return
        elif (current, path) not in self.claimed and ("/" in path or not may_be_from_descriptor):
            # Otherwise a manifest or a lockfile would count only by its meaning.
            if path.startswith("/"):
                self.claimed.add((current, path))
            claim("read", SHARED if current in (SEARCH, SERVING, PASSING) else current, path)
        self.claim_for_keepers("read", path, caller(4))

    def note_listing(self, path: str, frame: FrameType | None) -> None:
        lister = _lister(frame)
        if holds_packages(path) and not lister.startswith((*_IMPORTERS, *_SCANNERS)):
            claim_all_packages(path)
        if "\0" in path or not is_own(path) or self.contexts.current() == PASSING:
            return
        if self.contexts.current() == SERVING:
            claim("list", SEARCH, path)
        elif not lister.startswith(_SEARCHERS):
            if self.contexts.current() != SEARCH:
                self.claim_for_keepers("list", path, frame)
        # The mark lasts until a listing, so it would hide the reads after one that fails.
        elif probe(path + "/."):
            send("search")

    def claim_for_keepers(self, verb: str, path: str, frame: FrameType | None) -> None:
        for keeper in set(keepers_of(frame)) if self.active else ():
            claim(verb, self.context_of(keeper), path)

    def note_loaded(self) -> None:
        if self.after_load and all(
            is_own(_origin_of(sys.modules.get(name, sys))) for name in self.loading
        ):
            self.after_load()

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
        from testwake_references import References

        references = References()
        for name, scope in references.scopes.items():
            file = scope.get("__file__")
            if isinstance(file, str) and file in self.module_code:
                context = self.context_of(name)
                claim("read", context, file)
                for other in references.of(self.module_code[file], scope):
                    if other not in self.settled:
                        self.contexts.need(context, self.context_of(other))


IMPORTS = Imports()


def install() -> None:
    bootstrap: Any = sys.modules["_frozen_importlib"]
    external: Any = sys.modules["_frozen_importlib_external"]
    real_import, real_load = builtins.__import__, bootstrap._find_and_load
    real_find, real_scan = external.FileFinder.find_spec, external.PathFinder.find_distributions
    real_fill, settled = external.FileFinder._fill_cache, IMPORTS.settled
    watchers = IMPORTS.watchers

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
        if name.startswith(testwake_loader.PREFIX) and probe(f"{testwake_loader.folder}/{name}.py"):
            return testwake_loader.load(name)
        if not IMPORTS.active:
            module = real_load(name, *rest)
            if name == "_pytest.config" and PLUGIN not in getattr(
                module, "default_plugins", PLUGIN
            ):
                module.default_plugins = (*module.default_plugins, PLUGIN)
            return module
        IMPORTS.guarded(IMPORTS.note_use, [name], caller(1))
        if IMPORTS.on_import and _is_import_by_name(frame := caller(1)):
            IMPORTS.guarded(IMPORTS.on_import, name, frame, ())
        if name in sys.modules:
            return real_load(name, *rest)
        IMPORTS.contexts.enter(IMPORTS.context_of(name))
        IMPORTS.loading.append(name)
        try:
            return real_load(name, *rest)
        except Exception:
            IMPORTS.failed.add(name)
            raise
        finally:
            IMPORTS.loading.remove(name)
            IMPORTS.contexts.leave()
            IMPORTS.guarded(IMPORTS.note_loaded)

    def find_spec(self: Any, name: str, target: Any = None) -> Any:
        if is_own(self.path) or holds_packages(self.path):
            probe_for_module(self.path, name)
        return real_find(self, name, target)

    def in_passing(work: Callable[[], Any]) -> Any:
        IMPORTS.contexts.enter(PASSING)
        try:
            return work()
        finally:
            IMPORTS.contexts.leave()

    def fill_cache(self: Any) -> Any:
        return in_passing(lambda: real_fill(self)) if is_own(self.path) else real_fill(self)

    def find_distributions(*arguments: Any, **named: Any) -> Any:
        found = in_passing(lambda: list(real_scan(*arguments, **named)))
        context = arguments[0] if arguments else named.get("context")
        IMPORTS.guarded(note_scan, context, found, caller(1))
        return iter(found)

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS:
            IMPORTS.guarded(IMPORTS.note_event, event, arguments)
        if event in watchers:
            IMPORTS.guarded(watchers[event], *arguments)

    builtins.__import__ = __import__
    bootstrap._find_and_load = find_and_load
    external.FileFinder.find_spec = find_spec
    external.FileFinder._fill_cache = fill_cache
    external.PathFinder.find_distributions = staticmethod(find_distributions)
    sys.addaudithook(audit)
    send("runtime")
