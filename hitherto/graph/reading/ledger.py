"""Reading whole ledgers: several spaces' as one, and the items that their rows are."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import attrgetter

from hitherto.ontology.claims.bodies import StatementBody, stem
from hitherto.ontology.claims.claim import NO_SPACE, Claim
from hitherto.ontology.claims.records import Record
from hitherto.ontology.fold.rows import StoredRow, Version
from hitherto.store.port import Reader

_RECORDED = attrgetter("recorded_at", "seq")


def ledgers(reader: Reader, spaces: Iterable[str]) -> Iterator[Claim]:
    """The claims of some spaces, in the order in which they were recorded."""
    # The counts of erasures join `NO_SPACE` without its lock, and so in any order.
    own = (
        sorted(reader.ledger(space), key=_RECORDED) if space == NO_SPACE else reader.ledger(space)
        for space in spaces
    )
    return iter(heapq.merge(*own, key=_RECORDED))


def all_rows(reader: Reader, space: str) -> Iterator[StoredRow]:
    """A space's claims, and then the rows that are derived from them."""
    return chain(reader.ledger(space), reader.derived(space))


def item_ids(row: StoredRow) -> set[str]:
    """The id under which a row's vectors are kept, if it is of a statement or is a record."""
    if isinstance(row, Claim):
        return {stem(row.body.id)} if isinstance(row.body, StatementBody | Record) else set()
    return {stem(row.id)} if isinstance(row, Version) else set()
