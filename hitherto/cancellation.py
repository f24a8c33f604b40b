"""Stopping a read whose caller no longer wants its result."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from hitherto.errors import Error

_cancelled: ContextVar[threading.Event | None] = ContextVar("cancelled", default=None)


@contextmanager
def cancelled_by(event: threading.Event) -> Iterator[None]:
    """Inside the block, a read stops at its next check once the event is set."""
    token = _cancelled.set(event)
    try:
        yield
    finally:
        _cancelled.reset(token)


def check_wanted() -> None:
    """Raise if this thread's read has been cancelled."""
    if (event := _cancelled.get()) and event.is_set():
        raise Error("this was cancelled")
