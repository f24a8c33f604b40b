"""`backup`: copying a whole store to a new directory."""

from __future__ import annotations

from pathlib import Path

from hitherto.errors import StoreError
from hitherto.graph.access import Access
from hitherto.graph.transactions.open_store import Graph


def backup(access: Access, path: Path) -> None:
    """Copy the whole store to a new directory. Writers wait meanwhile, and readers do not."""
    graph = access.whole_store("copied")
    with graph.write_lock, graph.reading() as snapshot:
        if graph.path:
            graph.store.backup(path)
            return
        copy = Graph.acquire(path, graph.store.settings, read_only=False)
        try:
            if copy.store.head.seq or copy.store.settings != graph.store.settings:
                raise StoreError(f"there is already a store at {path}", "name a new directory")
            with copy.writing() as transaction:
                transaction.start_over(snapshot.reader.ledger())
        finally:
            copy.release()
