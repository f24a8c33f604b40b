"""The stable order of statements, and the batches in which a query takes them."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from hitherto.graph.reading.view import View
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.spans import chronological

LARGEST_BATCH = 50_000
"""The most rows for which a query reads the store at once."""
_FIRST_BATCH = 500
_CHECK_EVERY = 256


def batch_sizes(may_stop: bool) -> Iterator[int]:
    """The sizes of a query's batches. If it `may_stop` early, for a `limit`, they start small."""
    size = _FIRST_BATCH if may_stop else LARGEST_BATCH
    while True:
        yield size
        size = min(LARGEST_BATCH, 10 * size)


def in_order(view: View, versions: list[Version], may_stop: bool) -> Iterator[list[Version]]:
    """Batches of the versions, in order of start, and then of text. Each has its names read."""
    if len(versions) == 1:
        view.prefetch(versions, keep=True)
        yield versions
        return
    dated = sorted([(chronological(v.validity), v) for v in versions], key=itemgetter(0))
    sizes, start = batch_sizes(may_stop), 0
    while start < len(dated):
        stop = start + next(sizes)
        while stop < len(dated) and dated[stop][0] == dated[stop - 1][0]:
            stop += 1
        view.prefetch([version for _, version in dated[start:stop]], keep=True)
        batch: list[Version] = []
        for _, group in groupby(dated[start:stop], itemgetter(0)):
            tied = [version for _, version in group]
            batch += _by_text(view, tied) if len(tied) > 1 else tied
        yield batch
        start = stop


def sorted_in_time(view: View, versions: list[Version]) -> list[Version]:
    """All of the versions, in that order."""
    return [version for batch in in_order(view, versions, may_stop=False) for version in batch]


def _by_text(view: View, versions: list[Version]) -> list[Version]:
    keys: list[tuple[str, str, str]] = []
    for start in range(0, len(versions), _CHECK_EVERY):
        view.check_time()
        keys += [(view.text(v), v.id, v.space) for v in versions[start : start + _CHECK_EVERY]]
    return [versions[n] for n in sorted(range(len(keys)), key=keys.__getitem__)]
