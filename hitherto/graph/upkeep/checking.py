"""`check`: comparing what is stored with a fresh fold of the ledger."""

from __future__ import annotations

from hitherto.graph.access import Access
from hitherto.graph.transactions.gc_tuning import loading
from hitherto.graph.transactions.transaction import replayed


def check(access: Access, repair: bool) -> list[str]:
    """Fold the ledger afresh, and say how the graph and the index differ from the result.

    With `repair`, the store is then rewritten from that fold.
    """
    graph = access.whole_store("checked")
    with graph.write_lock, loading():
        with graph.reading() as snapshot:
            afresh = replayed(snapshot.reader.ledger(), snapshot.zone, snapshot.now)
            problems = graph.store.discrepancies(afresh.overlay.changes.added)
        if repair:
            with access.writing() as writer:
                writer.tx.overlay = afresh.overlay
                writer.tx.refolders.clear()
    return problems
