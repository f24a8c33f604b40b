"""Indexes kept in memory, which follow a graph's commits."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Generic, Protocol, TypeVar, cast

from hitherto.graph.transactions.gc_tuning import loading
from hitherto.graph.transactions.open_store import Graph
from hitherto.ontology.claims.claim import NO_SPACE
from hitherto.ontology.fold.rows import Changes, StoredRow
from hitherto.store.port import Reader

_MOST_ENTRIES = 64
_LONGEST_BACKLOG = 200_000


class CachedIndex(Protocol):
    """An index in memory of some spaces, built from a reader and then updated by commits."""

    def __init__(self, reader: Reader, spaces: Sequence[str]) -> None: ...

    def update(self, removed: Iterable[StoredRow], added: Iterable[StoredRow]) -> None:
        """Take in one commit's changes. It is given the rows of its own spaces alone."""


IndexT = TypeVar("IndexT", bound=CachedIndex)


class _CacheEntry(Generic[IndexT]):
    """A cached index, and the commits that it has yet to see. `behind` counts their rows."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.index: IndexT | None = None
        self.backlog: list[Changes] = []
        self.behind = 0


class IndexCache(Generic[IndexT]):
    """Keeps one index of a kind for each set of spaces that was lately asked about.

    An index catches up with commits when it is next asked for.
    """

    def __init__(self, graph: Graph, kind: type[IndexT]) -> None:
        self._store = graph.store
        self._kind = kind
        self._lock = threading.Lock()
        self._entries: dict[tuple[str, ...], _CacheEntry[IndexT]] = {}

    @staticmethod
    def of(graph: Graph, kind: type[IndexT]) -> IndexCache[IndexT]:
        """A graph's cache for one kind of index, which is made on first use."""
        if kind not in graph.observers:
            graph.observers.setdefault(kind, IndexCache(graph, kind))
        return cast("IndexCache[IndexT]", graph.observers[kind])

    def __call__(self, changes: Changes | None) -> None:
        """Add a commit to the backlog of each index that it touches.

        A change to the ontology, or a backlog too long to keep, drops the index instead.
        """
        touched = {row.space for row in changes.added} if changes and self._entries else {NO_SPACE}
        with self._lock:
            for spaces, entry in list(self._entries.items()):
                if changes and not touched.isdisjoint(spaces):
                    entry.backlog.append(changes)
                    entry.behind += len(changes.added)
                if NO_SPACE in touched or entry.behind > _LONGEST_BACKLOG:
                    del self._entries[spaces]

    @contextmanager
    def committed(self, spaces: Sequence[str]) -> Iterator[IndexT]:
        """The index of some spaces, up to date with every commit, and locked for the block.

        The caller must be reading or writing the graph, so that no commit comes between.
        """
        key = tuple(spaces)
        with self._lock:
            entry = self._entries.pop(key) if key in self._entries else _CacheEntry[IndexT]()
            self._entries[key] = entry  # last, as the most recently used
            if len(self._entries) > _MOST_ENTRIES:
                del self._entries[next(iter(self._entries))]
        with entry.lock:
            # Taken out while it changes, so that an interrupted update is never used.
            index, backlog = entry.index, entry.backlog
            entry.index, entry.backlog, entry.behind = None, [], 0
            if index is None:
                with loading():
                    index = self._kind(self._store, key)
            else:
                for changes in backlog:
                    index.update(_within(key, changes.removed), _within(key, changes.added))
            entry.index = index
            yield index


def _within(spaces: Sequence[str], rows: Iterable[StoredRow]) -> list[StoredRow]:
    return [row for row in rows if row.space in spaces]
