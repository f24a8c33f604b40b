"""`check` and `backup`."""

from __future__ import annotations

from pathlib import Path

from hitherto.errors import InvalidError, StoreError
from hitherto.graph.access import Access
from hitherto.graph.collector import loading
from hitherto.graph.graph import Graph
from hitherto.graph.transaction import replayed


def check(access: Access, repair: bool) -> list[str]:
    """Fold the ledger afresh, and say how the graph and the index differ from the result."""
    graph = _outside_transaction(access, "checked")
    with graph.turn, loading():
        with graph.reading() as snapshot:
            afresh = replayed(snapshot.view.ledger(), snapshot.zone, snapshot.now)
            problems = graph.store.discrepancies(afresh.overlay.changes.added)
        if repair:
            with access.writing() as writer:
                writer.tx.overlay = afresh.overlay
                writer.tx.refolders.clear()
    return problems


def backup(access: Access, path: Path) -> None:
    """Writers wait while it is copied. Readers do not."""
    graph = _outside_transaction(access, "copied")
    with graph.turn, graph.reading() as snapshot:
        if graph.path:
            graph.store.backup(path)
            return
        copy = Graph.acquire(path, graph.store.settings, read_only=False)
        try:
            if copy.store.head.seq or copy.store.settings != graph.store.settings:
                raise StoreError(f"there is already a store at {path}", "name a new directory")
            with copy.writing() as transaction:
                transaction.start_over(snapshot.view.ledger())
        finally:
            copy.release()


def _outside_transaction(access: Access, done: str) -> Graph:
    access.rights.check_unconfined(f"having a store {done}")
    if access.graph.in_transaction:
        raise InvalidError(f"a store cannot be {done} inside a transaction")
    return access.graph
