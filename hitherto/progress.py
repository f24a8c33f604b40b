"""Telling a caller how far long work has come."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

T = TypeVar("T")
Progress = Callable[[int, int], None]
"""A callback that is given how much is done, and the total."""

_REPORTS = 500


def tracked(items: Collection[T], progress: Progress | None) -> Iterator[T]:
    """Yield the items, and report progress some 500 times at most, and once at the end."""
    if progress is None:
        yield from items
        return
    step = len(items) // _REPORTS + 1
    for done, item in enumerate(items):
        if not done % step:
            progress(done, len(items))
        yield item
    progress(len(items), len(items))
