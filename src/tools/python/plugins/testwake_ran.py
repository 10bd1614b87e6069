"""Tells which context ran which part, and which took what another had worked out and kept."""

from __future__ import annotations

import sys
from _thread import _count, get_ident
from collections import Counter
from typing import TYPE_CHECKING, Any
from weakref import ref

from testwake_marks import PASSING, SEARCH, SERVING, SHARED

if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from testwake_marks import Contexts

    # A part's key, or a tuple for anything else that is noted, such as a look at a file's bytes.
    Note = Any

_NOBODYS = (SEARCH, SERVING, PASSING)


def _used_and_filled(caches: list[list[Any]]) -> tuple[list[Note], list[Note]]:
    """Since the last look. It drops the caches that have gone."""
    used, filled = [], []
    caches[:] = [entry for entry in caches if entry[0]() is not None]
    for entry in caches:
        cache, note, before = entry[0](), entry[1], entry[2]
        counts = entry[2] = before if cache is None else type(cache).cache_info(cache)[:2]
        if counts != before:
            used.append(note)
            filled += [note] * (counts[1] != before[1])
    return used, filled


class Ran:
    """Without `tells_apart`, all notes go to the context that is at work in the end."""

    def __init__(
        self, contexts: Contexts, key_of: Callable[[FrameType], int | None], tells_apart: bool
    ) -> None:
        self.contexts, self.key_of, self.tells_apart = contexts, key_of, tells_apart
        self.fresh: set[Note] = set()
        self.add = self.fresh.add
        # Since the last change of context.
        self.recent: set[Note] = set()
        self.by_context: dict[str, set[Note]] = {}
        # All that went into what a function has kept, in any test. Whoever has its note needs that.
        self.kept: dict[Note, set[Note]] = {}
        self.keeping: list[int] = []
        # Generators and coroutines that have started and not ended.
        self.open: list[int] = []
        self.open_before: dict[int, list[list[int]]] = {}
        self.outlasting: set[int] = set()
        # functools' caches that no decorator has made: each with its note and its last counts.
        self.caches: list[list[Any]] = []
        # The same for those on a function that is flagged, with its key as the note.
        self.cached_functions: list[list[Any]] = []
        if tells_apart:
            contexts.on_change = self.change_context

    def calls(self) -> dict[str, Callable[[int], object]]:
        """What flags call."""
        return {
            **{"ran": self.add, "keep": self.keep, "kept": self.end_keeping},
            **{"open": self.open.append, "close": self.open.remove},
        }

    def _take(self) -> None:
        # Another thread may add to it meanwhile.
        notes = self.fresh.copy()
        self.fresh -= notes
        self.recent.update(notes)
        for key in set(self.keeping):
            self.kept[key].update(notes)

    def keep(self, key: int) -> None:
        if self.fresh:
            self._take()
        self.kept.setdefault(key, set())
        self.keeping.append(key)

    def end_keeping(self, key: int) -> None:
        if self.fresh:
            self._take()
        self.keeping.remove(key)

    def watch_cache(self, cache: Any, key: int | None) -> None:
        caches = self.cached_functions if key else self.caches
        caches.append([ref(cache), key or ("cache", id(cache)), (0, 0)])

    def _look_at_caches(self) -> None:
        """A hit runs no code, and nothing shows which part of the recent work was for a miss."""
        # Code may come to such a function by a name that it computes.
        self.recent.update(_used_and_filled(self.cached_functions)[0])
        used, filled = _used_and_filled(self.caches)
        self.recent.update(used)
        for note in filled:
            self.kept.setdefault(note, set()).update(self.recent)
        for note in self.kept.keys() & self.recent if used else ():
            self.kept[note].update(used)

    def _still_running(self) -> list[int]:
        keys = list(self.open)
        for thread, last in sys._current_frames().items() if _count() else ():
            frame: FrameType | None = last
            while frame is not None and thread != get_ident():
                keys += filter(None, [self.key_of(frame)])
                frame = frame.f_back
        return keys

    def whose(self, context: str) -> str:
        context = self.contexts.wholes.get(context, context)
        return SHARED if context in _NOBODYS else context

    def notes_of(self, context: str) -> set[Note]:
        return self.by_context.setdefault(self.whose(context), set())

    def settle(self) -> None:
        """Gives what ran lately to the contexts that are at work."""
        self._take()
        if self.recent:
            if self.caches or self.cached_functions:
                self._look_at_caches()
            working = [stack[-1] for stack in list(self.contexts.stacks.values()) if stack]
            notes = self.recent.copy()
            self.recent -= notes
            for context in working or [SHARED]:
                self.notes_of(context).update(notes)

    def change_context(self, context: str, is_entered: bool) -> None:
        """Before it is entered or left."""
        if context in _NOBODYS:
            return
        self.settle()
        running, earlier = self._still_running(), self.open_before.setdefault(get_ident(), [])
        if is_entered:
            earlier.append(running)
            if running and context.startswith(("unit ", "fixture ")):
                lasting = self.outlasting.intersection(running)
                self.notes_of(context).update(("open", key) for key in lasting)
            return
        before = earlier.pop() if earlier else []
        # A generator or a thread that goes on serves later tests with what it has worked out.
        for key in Counter(running) - Counter(before) if running else ():
            self.outlasting.add(key)
            self.kept.setdefault(("open", key), {key}).update(self.notes_of(context))
