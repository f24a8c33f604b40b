"""The stable order of statements, and the batches in which a query takes them."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import Any

from hitherto.graph.reading.view import View
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.spans import chronological

LARGEST_BATCH = 50_000
"""The most rows for which a query reads the store at once."""
_FIRST_BATCH = 500


def batch_sizes(may_stop: bool) -> Iterator[int]:
    """The sizes of a query's batches. If it `may_stop` early, for a `limit`, they start small."""
    size = _FIRST_BATCH if may_stop else LARGEST_BATCH
    while True:
        yield size
        size = min(LARGEST_BATCH, 10 * size)


def in_order(view: View, versions: list[Version], may_stop: bool) -> Iterator[list[Version]]:
    """Batches of the versions, in order of start, and then of text. Each has its names read."""
    if len(versions) <= _FIRST_BATCH or not may_stop:
        view.prefetch(versions, keep=True)
        yield [versions[n] for n in _positions(view, versions)] if len(versions) > 1 else versions
        return
    versions = sorted(versions, key=_start)
    sizes, start = batch_sizes(may_stop), 0
    while start < len(versions):
        last = _start(versions[min(start + next(sizes), len(versions)) - 1])
        batch = versions[start : (start := bisect_right(versions, last, start, key=_start))]
        yield from in_order(view, batch, may_stop=False)


def sorted_in_time(view: View, versions: list[Version]) -> list[Version]:
    """All of the versions, in that order."""
    return next(in_order(view, versions, may_stop=False))


def sort_rows(view: View, rows: list[tuple[Any, ...]]) -> None:
    """Put rows in the order of the statements in their last cells, whose names have been read."""
    if len(rows) == 2 and (first := _start(rows[0][-1])) != (second := _start(rows[1][-1])):
        if first > second:  # most keys of a join have no more
            rows.reverse()
    else:
        rows[:] = [rows[n] for n in _positions(view, [row[-1] for row in rows])]


def _positions(view: View, versions: list[Version]) -> Iterable[int]:
    """The positions of some statements, in their order."""
    keys: list[Any] = [chronological(version.validity) for version in versions]
    if len(set(keys)) == len(keys):
        return sorted(range(len(keys)), key=keys.__getitem__)
    # Sorts are stable, so each breaks the ties of the next.
    positions, texts = (
        list(range(len(keys))),
        view.texts(versions, keep=len(versions) > _FIRST_BATCH),
    )
    if len(set(texts)) < len(texts):
        positions.sort(key=[(version.id, version.space) for version in versions].__getitem__)
    positions.sort(key=texts.__getitem__)
    positions.sort(key=keys.__getitem__)
    return positions


def _start(version: Version) -> int:
    return chronological(version.validity)
