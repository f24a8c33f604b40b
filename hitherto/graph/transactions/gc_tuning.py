"""Sparing a load, or a join, the garbage collector's passes over all that it has made so far."""

from __future__ import annotations

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SELDOM = 5000, 1_000_000_000
_lock = threading.Lock()


@contextmanager
def loading() -> Iterator[None]:
    """Have the garbage collector look only at new objects, until the block ends."""
    if not _lock.acquire(blocking=False):  # another load has seen to it
        yield
        return
    before = gc.get_threshold()
    try:
        gc.set_threshold(*_SELDOM)
        yield
    finally:
        gc.set_threshold(*before)
        _lock.release()
