"""Opening recall's index together with the view that it is of."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from hitherto.graph.access import Access
from hitherto.graph.reading.view import View
from hitherto.graph.search.indexes import SearchIndex, SearchIndexes
from hitherto.memory.recall.index.memory_index import MemoryIndex
from hitherto.memory.recall.index.segments import RECALL
from hitherto.ontology.time.clauses import When
from hitherto.store.port import Reader


class UnstoredIndex:
    """Builds the index of a state that has none stored, such as a past one, and keeps the last."""

    def __init__(self) -> None:
        self._built: tuple[Reader, SearchIndex] | None = None

    def of(self, view: View) -> SearchIndex:
        """The index of what a view reads."""
        if self._built is None or self._built[0] is not view.reader:
            self._built = view.reader, SearchIndex.of_reader(RECALL, view.reader, view.spaces)
        return self._built[1]


@contextmanager
def opened_index(
    access: Access, when: When, unstored: UnstoredIndex | None = None
) -> Iterator[tuple[View, MemoryIndex]]:
    """Yield a view and its index: the stored index, unless the view is of another state.

    A caller that opens it several times gives the same `unstored`, so that none is built twice.
    """
    indexes = SearchIndexes.of(access.graph, RECALL)
    with indexes.reading(access, access.spaces) as snapshot:
        view = access.view(snapshot, when)
        # In a transaction, only the space that it has locked is sure to stay as it is.
        is_locked = len(access.spaces) == 1 and not access.rights.read_only
        if view.reader is snapshot.stored or (is_locked and view.snapshot.is_unchanged):
            search = indexes.at(view.snapshot.stored, view.spaces)
        else:
            search = (unstored or UnstoredIndex()).of(view)
        yield view, MemoryIndex(search, access.space)
