"""The storage port: all that the graph may ask of a store. A store keeps rows; it never folds."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from msgspec import Struct

from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import Changes, R, StoredRow, Version
from hitherto.ontology.time.instants import BEGINNING, FOREVER
from hitherto.store.lookups import Lookup


class Head(NamedTuple):
    """How far a ledger has come: the sequence number and `recorded` of its last claim."""

    seq: int = 0
    recorded_at: int = BEGINNING


class Settings(Struct, frozen=True):
    """What is fixed when a store is created."""

    timezone: str = "UTC"
    strict: bool = False


class Filter(Struct, frozen=True):
    """Integer bounds on the rows to read. The defaults keep every row ever believed."""

    learned_from: int = BEGINNING
    learned_by: int = FOREVER
    replaced_after: int = BEGINNING
    predicate: str | None = None
    start_by: int = FOREVER
    reach_after: int = BEGINNING

    def keeps(self, row: StoredRow) -> bool:
        """Whether a row is within all of the bounds."""
        predicate, start, reach = facets(row)
        return (
            self.learned_from <= row.learned_at <= self.learned_by
            and self.replaced_after < row.replaced_at
            and self.predicate in (None, predicate)
            and start <= self.start_by
            and self.reach_after < reach
        )


EVER = Filter()


def known_at(instant: int) -> Filter:
    """A filter for the rows that were believed at an instant."""
    return Filter(learned_by=instant, replaced_after=instant)


def facets(row: StoredRow) -> tuple[str, int, int]:
    """What a `Filter` tests of a row: its predicate, its earliest start and its reach.

    The reach is its latest end; but an event's is forever, since it stays in the past.
    """
    if not isinstance(row, Version):
        return "", BEGINNING, FOREVER
    reach = FOREVER if row.content.kind == "event" else row.validity.end_max
    return row.content.predicate, row.validity.start_min, reach


class Reader(Protocol):
    """The port's reads. A store offers them, and so does a transaction's overlay."""

    @property
    def head(self) -> Head:
        """How far the ledger has come."""

    def rows(
        self, lookup: Lookup[R], space: str, terms: Collection[str], where: Filter = EVER
    ) -> list[R]:
        """The rows filed under any of the terms, each once, in no promised order."""

    def count(
        self, lookup: Lookup[Any], space: str, term: str, predicate: str | None, cap: int
    ) -> int:
        """An estimate for planning: no fewer than the rows filed under a term, or else `cap`."""

    def latest_claims(self, space: str, term: str, before: Claim, count: int) -> list[Claim]:
        """The last few claims under a term that arrived before another, the newest first."""

    def claims(self, seqs: Collection[int]) -> list[Claim]:
        """The claims with these sequence numbers, in no promised order."""

    def claims_with_reason(self, space: str) -> Mapping[int, Claim]:
        """The claims that have a `because`, by their sequence numbers."""

    def ledger(self, after: int = 0) -> Iterator[Claim]:
        """Every claim after a sequence number, in order of arrival."""


class Store(Reader, Protocol):
    """The whole port: a reader that can also be written to, checked, copied and closed."""

    settings: Settings
    read_only: bool

    def commit(self, changes: Changes, head: Head) -> None:
        """Apply all of the changes durably, or raise and apply none."""

    def rewrite(self, changes: Changes, head: Head) -> None:
        """Replace everything with the added rows, leaving no byte of the old ones."""

    def cypher(
        self, query: str, parameters: Mapping[str, Any], max_rows: int, max_seconds: float
    ) -> tuple[list[str], list[list[Any]]]:
        """The columns and rows of a query that only reads."""

    def vectors(self, model: str, space: str) -> list[tuple[bytes, bytes]]:
        """The cached blocks of embeddings, each as its keys and vectors. A rewrite drops them."""

    def keep_vectors(self, model: str, space: str, keys: bytes, data: bytes) -> None:
        """Cache a block of embeddings, and drop those of every other model."""

    def discrepancies(self, expected: Collection[StoredRow]) -> list[str]:
        """In words, how what is stored differs from these rows."""

    def backup(self, path: Path) -> None:
        """Copy a store that is on disk to a new directory."""

    def make_writable(self) -> None:
        """Open a store that is on disk again, for writing."""

    def close(self) -> None:
        """Release the store's files and its lock."""
