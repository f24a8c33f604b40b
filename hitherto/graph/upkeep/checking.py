"""`check`: comparing what is stored with a fresh fold of each space's ledger, and mending it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from hitherto.errors import StoreError
from hitherto.graph.access import Access
from hitherto.graph.transactions.clock import clock_notices, is_ahead
from hitherto.graph.transactions.gc_tuning import Loading
from hitherto.graph.transactions.open_store import Graph
from hitherto.graph.transactions.transaction import Transaction
from hitherto.graph.upkeep.fresh_fold import refolded
from hitherto.ontology.claims.claim import NO_SPACE, Claim, space_in_words
from hitherto.ontology.fold.rows import Changes
from hitherto.ontology.time.instants import BEGINNING


def check(access: Access, repair: bool, mend_clock: bool) -> list[str]:
    """Say what is damaged, and how each space's rows differ from a fresh fold of its ledger.

    `repair` then writes the store anew from its sound claims. `mend_clock` brings back the claims
    that were recorded in the future. Without either, no writer waits.
    """
    graph = access.whole_store("checked")
    if repair or mend_clock:
        access.check_writes()
    with Loading():
        problems = graph.store.damage()
        if repair:
            graph.store.repair()
        try:
            wrong = dict(_misfolded(graph))
        except StoreError:
            if repair or not problems:
                raise
            return problems  # which say why it cannot all be read
        problems += [text for space in wrong for text in _described(space, wrong[space])]
        problems += _future_times(graph)
        if (repair and wrong) or mend_clock:
            with access.writing() as writer:
                writer.tx.lock_all()
                _mend(writer.tx, set(wrong) if repair else set(), graph.store.now(), mend_clock)
        if repair or mend_clock:
            graph.store_indexes()
    return problems


def _misfolded(graph: Graph) -> Iterator[tuple[str, Changes]]:
    """Each space whose rows are not what its ledger folds to, with the changes that it needs."""
    with graph.reading([NO_SPACE]) as snapshot:
        spaces = snapshot.reader.spaces()
    for space in spaces:
        with graph.reading([NO_SPACE]) as snapshot:
            changes = refolded(snapshot.reader, space, snapshot.ontology)
        if changes.added or changes.removed:
            yield space, changes


def _described(space: str, changes: Changes) -> Iterator[str]:
    where = space_in_words(space)
    for rows, fault in (
        (changes.removed, "that its ledger does not give"),
        (changes.added, "missing"),
    ):
        for kind, count in sorted(Counter(type(row).__name__.lower() for row in rows).items()):
            yield f"{where} has rows of the kind `{kind}` {fault}: {count:,}"


def _future_times(graph: Graph) -> list[str]:
    with graph.reading([NO_SPACE]) as snapshot:
        stored = snapshot.stored
        latest = max((stored.head(s).recorded_at for s in stored.spaces()), default=BEGINNING)
    return clock_notices(latest, graph.store.now())


def _mend(tx: Transaction, misfolded: set[str], clock: int, mend_clock: bool) -> None:
    """Fold some spaces afresh, and with `mend_clock` those that have claims from the future."""
    stored = tx.stored
    spaces = stored.spaces()
    ahead = {s for s in spaces if mend_clock and is_ahead(stored.head(s).recorded_at, clock)}
    times = _true_times(tx, clock) if ahead else {}
    for space in sorted(misfolded | ahead):
        shared = tx.declared_in(NO_SPACE)
        tx.rewrite(refolded(stored, space, shared, lambda claim: _at(claim, times.get(claim.seq))))


def _true_times(tx: Transaction, clock: int) -> dict[int, int]:
    """By `seq`, a time for each claim from the future: that of the next sound claim, or now."""
    recorded = (
        (claim.seq, claim.recorded_at)
        for space in tx.stored.spaces()
        for claim in tx.stored.ledger(space)
    )
    times, following = {}, tx.now
    for seq, recorded_at in sorted(recorded, reverse=True):
        if is_ahead(recorded_at, clock):
            times[seq] = following
        else:
            following = min(following, recorded_at)
    return times


def _at(claim: Claim, recorded_at: int | None) -> Claim:
    """A claim recorded at another time, and learned no later than that."""
    if recorded_at is None:
        return claim
    return replace(claim, recorded_at=recorded_at, learned_at=min(claim.learned_at, recorded_at))
