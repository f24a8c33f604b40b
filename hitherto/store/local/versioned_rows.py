"""One space's rows in memory, each with the commits that added and removed it."""

from __future__ import annotations

import sys
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter, itemgetter
from typing import Any, cast

from msgspec import Struct

from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import Changes, StoredRow
from hitherto.ontology.time.instants import BEGINNING
from hitherto.store.lookups import CLAIMS, LOOKUPS, Lookup
from hitherto.store.port import Head, facets

_NEVER = sys.maxsize
_SEQ = attrgetter("row.seq")
_VERSION = attrgetter("version")


class VersionedRow(Struct, gc=False):
    """A row, which the snapshots of the commits from `added` until `removed` see."""

    row: StoredRow
    key: int
    added: int
    removed: int = _NEVER


class VersionedRows:
    """One space's rows, filed under their lookups. One thread writes while any number read.

    Nothing is taken out of it, so that earlier snapshots stay whole: `purged` makes a copy without
    the removed rows.
    """

    def __init__(self) -> None:
        self.removed = 0
        self._heads = [Head()]
        self._all: list[VersionedRow] = []
        self._live: dict[StoredRow, VersionedRow] = {}
        self._by_key: dict[int, VersionedRow] = {}
        """Its derived rows."""
        self._removals: list[tuple[int, int]] = []
        """The commit and the key of each derived row that has been removed in this epoch."""
        self._ledger: list[VersionedRow] = []
        self._filed: dict[tuple[Lookup[Any], str], dict[str, list[VersionedRow]]] = {}

    def __len__(self) -> int:
        return len(self._live)

    def head(self, version: int) -> Head:
        """The head as of a commit."""
        return self._heads[bisect_right(self._heads, version, key=_VERSION) - 1]

    def filed(
        self, lookup: Lookup[Any], term: str, predicate: str | None
    ) -> list[list[VersionedRow]]:
        """The rows under a term, as one list for a predicate, or a list for each."""
        by_predicate = self._filed.get((lookup, term), {})
        if predicate is None:
            return list(by_predicate.values())
        return [by_predicate[predicate]] if predicate in by_predicate else []

    def every(self, version: int) -> Iterator[StoredRow]:
        """Every row as of a commit."""
        return seen(self._all, version)

    def ledger(self, version: int, newest_first: bool) -> Iterator[Claim]:
        """The claims as of a commit, in order of arrival or against it."""
        ledger = reversed(self._ledger) if newest_first else self._ledger
        return cast("Iterator[Claim]", seen(ledger, version))

    def claim(self, version: int, seq: int) -> Iterator[Claim]:
        """The claim that had a sequence number as of a commit, if any did."""
        ledger = self._ledger
        found = ledger[bisect_left(ledger, seq, key=_SEQ) : bisect_right(ledger, seq, key=_SEQ)]
        return cast("Iterator[Claim]", seen(found, version))

    def claims_before(self, version: int, term: str, seq: int) -> Iterator[Claim]:
        """The claims under a term before a sequence number, as of a commit, the newest first."""
        claims = next(iter(self.filed(CLAIMS, term, "")), [])
        earlier = (claims[n] for n in reversed(range(bisect_left(claims, seq, key=_SEQ))))
        return cast("Iterator[Claim]", seen(earlier, version))

    def by_key(self, version: int, key: int) -> Iterator[StoredRow]:
        """The row that had a key as of a commit, if any did."""
        if key < 0:
            return self.claim(version, -key)
        return seen([self._by_key[key]] if key in self._by_key else [], version)

    def removed_between(self, earlier: int, later: int) -> list[int]:
        """The keys of the derived rows that were removed after one commit, and by another."""
        removals = self._removals
        first, stop = (bisect_right(removals, at, key=itemgetter(0)) for at in (earlier, later))
        return [key for _, key in removals[first:stop]]

    def apply(self, version: int, changes: Changes, new_keys: Callable[[int], range]) -> None:
        """Make a commit's changes. Snapshots of earlier commits do not see them."""
        for row in changes.removed:
            (leaving := self._live.pop(row)).removed = version
            self._removals += [(version, leaving.key)] if leaving.key > 0 else []
        self.removed += len(changes.removed)
        keys = new_keys(len(changes.added))
        claims = self._add(
            VersionedRow(row, -row.seq if isinstance(row, Claim) else key, version)
            for row, key in zip(changes.added, keys, strict=True)
        )
        _, epoch, recorded_at, rows, _, last_seq = self._heads[-1]
        last_seq = max([last_seq, *(claim.seq for claim in claims)])
        if any(isinstance(row, Claim) for row in changes.removed):
            epoch, recorded_at, claims = 0, BEGINNING, list(self.ledger(version, False))
        recorded_at = max([recorded_at, *(claim.recorded_at for claim in claims)])
        rows += len(changes.added) + len(changes.removed)
        head = Head(version, epoch or version, recorded_at, rows, keys.stop - 1, last_seq)
        self._heads.append(head if self else Head())

    def purged(self) -> VersionedRows:
        """A copy for later snapshots, without the rows that have been removed."""
        copy, head = VersionedRows(), self._heads[-1]
        copy._add(VersionedRow(one.row, one.key, 0) for one in self._live.values())
        copy._removals = [removal for removal in self._removals if removal[0] > head.epoch]
        copy._heads.append(head)
        return copy

    def _add(self, rows: Iterable[VersionedRow]) -> list[Claim]:
        """File rows, and return those that are claims. Every list of claims is kept in order."""
        new = list(rows)
        claims = sorted((one for one in new if isinstance(one.row, Claim)), key=_SEQ)
        for one in (*claims, *(one for one in new if not isinstance(one.row, Claim))):
            self._all.append(one)
            self._live[one.row] = one
            if one.key > 0:
                self._by_key[one.key] = one
            predicate = facets(one.row)[0]
            for key in _filings(one.row):
                self._filed.setdefault(key, {}).setdefault(predicate, []).append(one)
        if claims and self._ledger and _SEQ(claims[0]) <= _SEQ(self._ledger[-1]):
            # An erasure has rewritten old claims. Readers go on with the lists that they have.
            self._ledger = sorted([*self._ledger, *claims], key=_SEQ)
            for key in {key for one in claims for key in _filings(one.row)}:
                self._filed[key] = {"": sorted(self._filed[key][""], key=_SEQ)}
        else:
            self._ledger += claims
        return [cast(Claim, one.row) for one in claims]


def _filings(row: StoredRow) -> list[tuple[Lookup[Any], str]]:
    return [(lookup, term) for lookup in LOOKUPS[type(row)] for term in lookup.filed_under(row)]


def seen(rows: Iterable[VersionedRow], version: int) -> Iterator[StoredRow]:
    """The rows that a snapshot of a commit sees."""
    return (one.row for one in rows if one.added <= version < one.removed)
