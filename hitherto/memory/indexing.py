"""Storing a space's search indexes, as its writers do from time to time."""

from __future__ import annotations

from hitherto.graph.transactions.open_store import Graph
from hitherto.interrupts import uninterrupted


def store_indexes(graph: Graph, space: str, most: int | None) -> None:
    """Store those for recall and for names, unless they are behind by more than `most` rows."""
    with uninterrupted():  # another thread could be left with half a module
        from hitherto.extractors.names.index import NAMES
        from hitherto.graph.search.indexes import SearchIndexes
        from hitherto.memory.recall.index.segments import RECALL

    for kind in (RECALL, NAMES):
        SearchIndexes.of(graph, kind).store(space, most)
