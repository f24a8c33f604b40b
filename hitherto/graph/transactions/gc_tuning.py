"""Sparing a load, or a query, the garbage collector's passes over all that it has made so far."""

from __future__ import annotations

import gc
import threading

_SELDOM = 5000, 1_000_000_000
_lock = threading.Lock()


class Loading:
    """A context in which the garbage collector looks only at new objects."""

    __slots__ = ("_before",)

    def __enter__(self) -> None:
        # If the lock is held, another load has seen to it.
        self._before = gc.get_threshold() if _lock.acquire(blocking=False) else None
        if self._before:
            gc.set_threshold(*_SELDOM)

    def __exit__(self, *exception: object) -> None:
        if self._before:
            gc.set_threshold(*self._before)
            _lock.release()
