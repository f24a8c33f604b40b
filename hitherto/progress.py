"""Telling a caller how far long work has come."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Self, TypeVar

T = TypeVar("T")
Progress = Callable[[int, int], None]
"""A callback that is given how much is done, and the total."""

log = logging.getLogger("hitherto.progress")
"""Gets a record at the level INFO as a `Stage` goes on, with the stage as its attribute `stage`."""

_REPORTS = 500
_QUIET = 1.0  # the seconds for which a stage says nothing
_BETWEEN_RECORDS = 0.25


class Stage:
    """A part of some long work, as a context manager. Once it has lasted a second, it is logged."""

    def __init__(self, label: str, total: int) -> None:
        """`total` is about how much there is to do, or 0 if that is not known."""
        self.label, self.total = label, total
        self.done = 0
        self.is_over = False
        self._due = time.monotonic() + _QUIET
        self._is_logged = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.is_over = True
        if self._is_logged:
            log.info("%s: over", self.label, extra={"stage": self})

    def advance(self, amount: int) -> None:
        """Note that more is done."""
        self.done += amount
        if (now := time.monotonic()) >= self._due:
            self._due, self._is_logged = now + _BETWEEN_RECORDS, True
            share = f"{min(1, self.done / self.total):.0%}" if self.total else f"{self.done:,}"
            log.info("%s: %s", self.label, share, extra={"stage": self})


def tracked(items: Iterable[T], progress: Progress | None, total: int = 0) -> Iterator[T]:
    """Yield the items, and report progress some 500 times at most, and once at the end.

    `total` is their number, if they have no length.
    """
    if progress is None:
        yield from items
        return
    total = len(items) if isinstance(items, Sized) else total
    step = total // _REPORTS + 1
    for done, item in enumerate(items):
        if not done % step:
            progress(done, total)
        yield item
    progress(total, total)
