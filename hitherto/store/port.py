"""The storage port: all that the graph may ask of a store. A store keeps rows; it never folds."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from msgspec import Struct

from hitherto.errors import BusyError
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import Changes, R, StoredRow, Version
from hitherto.ontology.time.instants import BEGINNING, FOREVER
from hitherto.store.lookups import Lookup

SHARING = (
    "An embedded store has one writing process: to share it, run `hitherto serve` and `connect` "
    "from each process, or keep it in PostgreSQL"
)


class Aborted(BusyError):
    """A transaction met a deadlock, or lost its connection. Starting over helps."""


def deadlock() -> Aborted:
    """The error for a lock that was refused because its holder waits for this transaction."""
    message = "this write and another each need a space that the other holds"
    return Aborted(message, "nothing was written; try again")


class Head(NamedTuple):
    """How far one space has come. A space with no claims has the defaults."""

    version: int = 0
    """The number of the commit that last changed it."""
    epoch: int = 0
    """The number of the commit since which its ledger has only grown. Erasure raises it."""
    recorded_at: int = BEGINNING
    """The latest `recorded` of its claims."""
    rows: int = 0
    """About how many rows it has been given, claims and all."""
    last_key: int = 0
    """No row that it is given later has a key as low, unless that is a claim."""
    last_seq: int = 0


class Erasure(Struct, frozen=True):
    """What a commit that removes claims must see to besides."""

    items: frozenset[tuple[str, str]] = frozenset()
    """The spaces and ids whose vectors go."""
    destroy: bool = False
    """The bytes must go too. If the `compact` that follows is cut short, the store finishes it."""


RowsByKey = dict[int, StoredRow]
"""Rows by their keys in the store. A claim's is its `seq`, negated; any other's is above 0."""


class SearchIndexId(NamedTuple):
    """One search index of one space. What is kept of it is dropped when the epoch moves."""

    kind: str
    space: str
    epoch: int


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
        if not (
            self.learned_from <= row.learned_at <= self.learned_by
            and self.replaced_after < row.replaced_at
        ):
            return False
        predicate, start, reach = facets(row)
        return (
            self.predicate in (None, predicate)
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


class Prefetch(NamedTuple):
    """Rows that are about to be read, so that a store across a network can fetch them together."""

    terms: Mapping[Lookup[Any], Collection[str]]
    then: Sequence[Lookup[Any] | type[Claim]] = ()
    """The lookups that are used next, in turn, with the ids that the rows so far have in them.

    `Claim` stands for the claims of supports.
    """
    where: Filter = EVER
    """The filter with which `VERSIONS_BY_ENTITY` is to be read."""
    keys: Collection[int] = ()
    """The keys of more rows to start from, which are versions or claims."""


class Reader(Protocol):
    """The port's reads. A snapshot offers them, and so does a transaction's overlay."""

    def prefetch(self, space: str, wanted: Prefetch) -> None:
        """Take a hint of what will be read. It changes no answer, and may be ignored."""

    def rows(
        self, lookup: Lookup[R], space: str, terms: Collection[str], where: Filter = EVER
    ) -> list[R]:
        """The rows filed under any of the terms, each once, in no promised order."""

    def pages(
        self, lookup: Lookup[R], space: str, term: str, since: Head | None = None
    ) -> Iterator[dict[int, R]]:
        """The rows under a term by their keys, a page at a time; or those added since a head."""

    def count(
        self, lookup: Lookup[Any], space: str, term: str, predicate: str | None, cap: int
    ) -> int:
        """An estimate for planning: no fewer than the rows filed under a term, or else `cap`."""

    def latest_claims(self, space: str, term: str, before: Claim, count: int) -> list[Claim]:
        """The last few claims under a term that arrived before another, the newest first."""

    def claims(self, space: str, seqs: Collection[int]) -> list[Claim]:
        """A space's claims with these sequence numbers, in no promised order."""

    def ledger(self, space: str, newest_first: bool = False) -> Iterator[Claim]:
        """A space's claims, in order of arrival or against it."""

    def derived(self, space: str) -> Iterator[StoredRow]:
        """All of a space's rows but its claims, in no promised order."""

    def spaces(self) -> list[str]:
        """The spaces that have claims, in order. `NO_SPACE` is among them."""


class StoreSnapshot(Reader, Protocol):
    """The store as one commit left it. No later commit changes it, or waits for it."""

    def head(self, space: str) -> Head:
        """How far a space had come."""

    def by_key(self, kind: type[R], space: str, keys: Collection[int]) -> dict[int, R]:
        """Those of a space's rows of one type that have these keys."""

    def revisions(self, space: str, since: Head) -> dict[int, int]:
        """By key, the new `replaced_at` of each row that has changed since a head of this epoch.

        A row that has been removed has `BEGINNING`.
        """

    def all_vectors(self, space: str, items: Collection[str]) -> dict[str, dict[int, bytes]]:
        """By model and key, every embedding that is kept of the items with these ids."""

    def vectors(self, model: str, space: str, keys: Collection[int]) -> dict[int, bytes]:
        """Those of a model's embeddings that are kept under these keys, from `vector_key`."""

    def manifest(self, index: SearchIndexId) -> bytes | None:
        """The list of a search index's segments that was last kept, if one was."""

    def arrays(
        self, index: SearchIndexId, segment: str, names: Collection[str]
    ) -> dict[str, bytes]:
        """Those of a segment's arrays that are kept, and sound."""

    def close(self) -> None:
        """Let go of the snapshot. Doing so again is harmless."""


class Observation(NamedTuple):
    """A snapshot, with what was so just before it was taken.

    A write that the snapshot lacks was therefore open already, or is recorded after the `clock`.
    """

    snapshot: StoreSnapshot
    clock: int
    may_be_written: bool
    """False only if no transaction had locked any of the spaces that were asked about."""


class Staging(Reader, Protocol):
    """Changes of a transaction that have been moved out of memory, and are not yet committed.

    It reads what is committed, with those on top. Nobody else sees them.
    """

    def add(self, changes: Changes) -> None:
        """Take more changes. If it raises, it must be rolled back, or not committed."""

    def savepoint(self) -> int:
        """A mark to which it can be rolled back."""

    def roll_back(self, savepoint: int) -> None:
        """Undo all that has been added since a mark."""


class StoreTransaction(Protocol):
    """Locks that are held until it is closed, and at most one commit.

    A lock that cannot be had, because too many wait for it or it would deadlock, is a `BusyError`.
    """

    @property
    def snapshot(self) -> StoreSnapshot:
        """What is committed. It moves on to the latest commit with each lock that is taken."""

    def lock(self, space: str) -> None:
        """Wait to be a space's only writer. To declare for every space, lock `NO_SPACE`."""

    def lock_all(self) -> None:
        """Wait to be the only writer of the whole store."""

    def lock_erasure(self, space: str, exclusive: bool) -> None:
        """Wait to be the one who erases from a space; or, if not `exclusive`, until nobody can."""

    def now(self) -> int:
        """The time on the store's clock, no earlier than when the last lock was taken."""

    def next_seq(self) -> int:
        """A sequence number above its earlier ones, and all that its snapshot has. Gaps occur."""

    def staging(self) -> Staging | None:
        """Where a large transaction puts its changes; None if the store has nowhere but memory."""

    def commit(self, changes: Changes, erasure: Erasure | None = None) -> int:
        """Apply what is staged and these changes durably, or raise and apply none of it.

        Returns the commit's number. Claims may be among the rows removed: their bytes then remain
        until `compact`. Only an `OutcomeUnknownError` leaves it open whether it was applied.
        """

    def close(self) -> None:
        """Release the locks. Doing so again is harmless."""


class Store(Protocol):
    """The whole port. Any thread may use it at any time."""

    settings: Settings
    read_only: bool
    lineage: object
    """It changes when commits that were once seen may have been undone, as by a restored backup."""

    @property
    def indexed_every(self) -> int | None:
        """The rows that a space gains before its search indexes are stored; None if none are."""

    def now(self) -> int:
        """The time on the clock that all of the store's writers share."""

    def snapshot(self) -> StoreSnapshot:
        """A snapshot of all that is committed. It waits for nobody."""

    def transaction(self) -> StoreTransaction:
        """A transaction that holds no lock yet."""

    def observe(self, spaces: Sequence[str]) -> Observation:
        """A snapshot in which some spaces are about to be read. It waits for nobody."""

    def own_writers_paused(self) -> AbstractContextManager[None]:
        """Wait for this process's transactions to end, and let none start inside the block."""

    def lease(self, space: str, holder: int, seqs: Collection[int], seconds: float) -> set[int]:
        """Lease those of some claims that nobody else has, and return their sequence numbers.

        All that the holder has then lasts for so many seconds. With 0, it is given up.
        """

    def keep_vectors(
        self, model: str, space: str, epoch: int, vectors: Mapping[int, bytes]
    ) -> None:
        """Keep embeddings in place of every other model's, unless the space's epoch has moved."""

    def keep_arrays(
        self, index: SearchIndexId, segment: str, arrays: Mapping[str, bytes], wait: bool
    ) -> bool:
        """Keep arrays of a segment of a search index, and say whether that was done.

        It is not if the epoch has moved, or the store cannot be written; nor, unless it may `wait`,
        while a commit is under way.
        """

    def keep_manifest(
        self, index: SearchIndexId, old: bytes | None, new: bytes, segments: Collection[str]
    ) -> bool:
        """Replace a search index's manifest, if it is still `old`, and say whether that was done.

        The arrays of all but these segments are dropped.
        """

    def cypher(
        self, query: str, parameters: Mapping[str, Any], max_rows: int, max_seconds: float
    ) -> tuple[list[str], list[list[Any]]]:
        """The columns and rows of a query that only reads."""

    def compact(self) -> None:
        """Destroy the bytes of every row that has been removed."""

    def compact_after_erasure(self) -> list[str]:
        """Do as `compact` does; or, where that would stop other spaces, return a notice of it."""

    def damage(self) -> list[str]:
        """In words, where the store's copies of its rows fail their checksums, or differ."""

    def repair(self) -> None:
        """Write the store anew, taking each claim from a copy in which it is sound."""

    def backup(self, path: Path) -> bool:
        """Copy the store's files to a new directory; or return False, if it has none to copy."""

    def is_gone(self) -> bool:
        """Whether it has been deleted since it was opened, and must be opened anew."""

    def make_writable(self) -> None:
        """Open a store that is read-only again, for writing."""

    def abandon(self) -> None:
        """In a forked child, let go of what was inherited, without touching any of it."""

    def close(self) -> None:
        """Release the store's files and its lock. If interrupted, it can be called again."""
