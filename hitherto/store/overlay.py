"""Changes held in memory over a store, answering the port's reads as if they were committed."""

from __future__ import annotations

import heapq
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import islice, takewhile
from operator import attrgetter
from typing import Any, cast

from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import Changes, R, StoredRow
from hitherto.store.lookups import CLAIMS, LOOKUPS, Lookup
from hitherto.store.port import EVER, Filter, Head, Prefetch, Reader

_SEQ = attrgetter("seq")
_MADE_UP_KEYS = itertools.count(2**60)


class Overlay:
    """A reader of a base with uncommitted changes on top. Dropping it is the rollback.

    With no base, it holds all of its rows itself. It is for one thread, unless nothing more is
    applied to it and `file_all` has been called.
    """

    def __init__(self, base: Reader | None = None) -> None:
        self.base = base
        self.clear()

    def clear(self) -> None:
        """Forget the changes, as is right once the base has them."""
        self.changes = Changes()
        self._claims: dict[str, dict[int, Claim]] = defaultdict(dict)
        # Rows are filed only when a lookup is first used: a bulk load never pays for it.
        self._arrivals: dict[type, list[StoredRow]] = defaultdict(list)
        self._filed: dict[Lookup[Any], int] = {}
        self._buckets: dict[tuple[Lookup[Any], str, str], dict[StoredRow, None]] = {}

    @property
    def size(self) -> int:
        """How many rows it adds and removes."""
        return len(self.changes.added) + len(self.changes.removed)

    def append(self, claim: Claim) -> None:
        """Add a claim to the ledger."""
        self.changes.added[claim] = None
        self._arrive(claim)

    def apply(self, changes: Changes) -> None:
        """Add and remove rows, on top of the changes so far."""
        self.changes.remove_all(changes.removed)
        for row in changes.removed:
            if isinstance(row, Claim):
                self._claims[row.space].pop(row.seq, None)
        restored = changes.added.keys() & self.changes.removed if self.changes.removed else ()
        self.changes.added.update(changes.added)  # at once, which spares hashing each row again
        for row in restored:
            del self.changes.added[row], self.changes.removed[row]
        for row in changes.added:
            self._arrive(row)

    def prefetch(self, space: str, wanted: Prefetch) -> None:
        """Pass a hint on to the base."""
        if self.base:
            self.base.prefetch(space, wanted)

    def rows(
        self, lookup: Lookup[R], space: str, terms: Collection[str], where: Filter = EVER
    ) -> list[R]:
        """The rows under any of the terms: the base's that are not removed, then those added."""
        found = self.base.rows(lookup, space, terms, where) if self.base else []
        if removed := self.changes.removed:
            found = [row for row in found if row not in removed]
        if not terms or lookup.row not in self._arrivals:
            return found
        self._file(lookup)
        own = {row: None for term in terms for row in self._bucket(lookup, space, term)}
        return found + cast("list[R]", list(own if where is EVER else filter(where.keeps, own)))

    def pages(
        self, lookup: Lookup[R], space: str, term: str, since: Head | None = None
    ) -> Iterator[dict[int, R]]:
        """The base's rows under a term, and then those added here, under keys that are made up."""
        removed = self.changes.removed
        for page in self.base.pages(lookup, space, term, since) if self.base else ():
            yield {key: row for key, row in page.items() if row not in removed} if removed else page
        self._file(lookup)
        own = cast("list[R]", list(self._bucket(lookup, space, term)))
        yield {-row.seq if isinstance(row, Claim) else next(_MADE_UP_KEYS): row for row in own}

    def count(
        self, lookup: Lookup[Any], space: str, term: str, predicate: str | None, cap: int
    ) -> int:
        """The base's count, plus the rows added here, up to `cap`. Removals are not deducted."""
        stored = self.base.count(lookup, space, term, predicate, cap) if self.base else 0
        self._file(lookup)
        return min(cap, stored + len(self._buckets.get((lookup, space, term), ())))

    def latest_claims(self, space: str, term: str, before: Claim, count: int) -> list[Claim]:
        """The last few claims under a term that arrived before another, the newest first."""
        self._file(CLAIMS)
        own = cast("dict[Claim, None]", self._buckets.get((CLAIMS, space, term), {}))
        earlier = (c for c in reversed(own) if c.seq < before.seq and c in self.changes.added)
        found = list(islice(earlier, count))
        while self.base and len(found) < count:
            if not (more := self.base.latest_claims(space, term, before, count - len(found))):
                break
            found, before = [*found, *self._kept(more)], more[-1]
        return found

    def claims(self, space: str, seqs: Collection[int]) -> list[Claim]:
        """A space's claims with these sequence numbers, whether added here or in the base."""
        own = self._claims.get(space, {})
        found = [own[seq] for seq in seqs if seq in own]
        if self.base and (stored := [seq for seq in seqs if seq not in own]):
            found += self._kept(self.base.claims(space, stored))
        return found

    def ledger(self, space: str, newest_first: bool = False) -> Iterator[Claim]:
        """A space's claims, the base's and those added here, in order of arrival or against it."""
        own = sorted(self._claims.get(space, {}).values(), key=_SEQ, reverse=newest_first)
        stored = self._kept(self.base.ledger(space, newest_first) if self.base else ())
        return iter(heapq.merge(stored, own, key=_SEQ, reverse=newest_first))

    def added_claims(self, space: str, after: int = 0) -> list[Claim]:
        """The claims that are held in memory after a sequence number, in order of arrival."""
        newest = reversed(self._claims.get(space, {}).values())
        own = list(takewhile(lambda claim: claim.seq > after, newest))[::-1]
        earlier = self.base.added_claims(space, after) if isinstance(self.base, Overlay) else []
        return [*self._kept(earlier), *own]

    def derived(self, space: str) -> Iterator[StoredRow]:
        """All of a space's rows but its claims: the base's, and then those added here."""
        own = [r for r in self.changes.added if r.space == space and not isinstance(r, Claim)]
        yield from self._kept(self.base.derived(space) if self.base else ())
        yield from own

    def spaces(self) -> list[str]:
        """The spaces that have claims here, or had them in the base."""
        own = (space for space, claims in self._claims.items() if claims)
        return sorted({*own, *(self.base.spaces() if self.base else ())})

    def file_all(self) -> None:
        """File every row now, so that reading changes nothing and threads may share the overlay."""
        for lookups in LOOKUPS.values():
            for lookup in lookups:
                self._file(lookup)

    def _kept(self, rows: Iterable[R]) -> Iterator[R]:
        """Those of the base's rows that have not been removed."""
        removed = self.changes.removed
        return (row for row in rows if row not in removed) if removed else iter(rows)

    def _arrive(self, row: StoredRow) -> None:
        self._arrivals[type(row)].append(row)
        if isinstance(row, Claim):
            self._claims[row.space][row.seq] = row

    def _bucket(self, lookup: Lookup[Any], space: str, term: str) -> Collection[StoredRow]:
        """The added rows under a term, after dropping those that have been removed since."""
        if not (bucket := self._buckets.get((lookup, space, term))):
            return ()
        for row in [row for row in bucket if row not in self.changes.added]:
            del bucket[row]
        return bucket

    def _file(self, lookup: Lookup[Any]) -> None:
        """File under a lookup the rows that have arrived since it was last used."""
        arrivals, done = self._arrivals.get(lookup.row, []), self._filed.get(lookup, 0)
        if done < len(arrivals):
            for row in filter(self.changes.added.__contains__, arrivals[done:]):
                for term in lookup.filed_under(row):
                    self._buckets.setdefault((lookup, lookup.space_of(row), term), {})[row] = None
            self._filed[lookup] = len(arrivals)
