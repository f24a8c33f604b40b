"""Changes held in memory over a store, answering the port's reads as if they were committed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Reversible
from itertools import islice
from typing import Any, cast

from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import Changes, R, StoredRow
from hitherto.store.lookups import CLAIMS, Lookup
from hitherto.store.port import EVER, Filter, Head, Reader


class Overlay:
    """A reader of a base with uncommitted changes on top. Dropping it is the rollback.

    With no base, it is a whole store in memory.
    """

    def __init__(self, base: Reader | None = None) -> None:
        self.base = base
        self.changes = Changes()
        self._claims: dict[int, Claim] = {}
        # Rows are filed only when a lookup is first used: a bulk load never pays for it.
        self._arrivals: dict[type, list[StoredRow]] = defaultdict(list)
        self._filed: dict[Lookup[Any], int] = {}
        self._buckets: dict[tuple[Lookup[Any], str, str], dict[StoredRow, None]] = {}

    @property
    def head(self) -> Head:
        """The last claim that was added here, or else the base's head."""
        if last := next(reversed(self._claims.values()), None):
            return Head(last.seq, last.recorded_at)
        return self.base.head if self.base else Head()

    def append(self, claim: Claim) -> None:
        """Add a claim to the ledger."""
        self.changes.added[claim] = None
        self._arrive(claim)

    def apply(self, changes: Changes) -> None:
        """Add and remove rows, on top of the changes so far."""
        self.changes.remove_all(changes.removed)
        restored = changes.added.keys() & self.changes.removed if self.changes.removed else ()
        self.changes.added.update(changes.added)  # at once, which spares hashing each row again
        for row in restored:
            del self.changes.added[row], self.changes.removed[row]
        for row in changes.added:
            self._arrive(row)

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
        own = cast("Reversible[Claim]", self._buckets.get((CLAIMS, space, term), {}))
        found = list(islice((claim for claim in reversed(own) if claim.seq < before.seq), count))
        if self.base and len(found) < count:
            found += self.base.latest_claims(space, term, before, count - len(found))
        return found

    def claims(self, seqs: Collection[int]) -> list[Claim]:
        """The claims with these sequence numbers, whether added here or in the base."""
        stored = [seq for seq in seqs if seq not in self._claims]
        own = [self._claims[seq] for seq in seqs if seq in self._claims]
        return own + (self.base.claims(stored) if self.base and stored else [])

    def claims_with_reason(self, space: str) -> Mapping[int, Claim]:
        """The claims that have a `because`, here or in the base, by their sequence numbers."""
        own = {seq: c for seq, c in self._claims.items() if c.origin.because and c.space == space}
        return {**self.base.claims_with_reason(space), **own} if self.base else own

    def ledger(self, after: int = 0) -> Iterator[Claim]:
        """Every claim after a sequence number: the base's, and then those added here."""
        if self.base:
            yield from self.base.ledger(after)
        yield from [claim for seq, claim in self._claims.items() if seq > after]

    def _arrive(self, row: StoredRow) -> None:
        self._arrivals[type(row)].append(row)
        if isinstance(row, Claim):
            self._claims[row.seq] = row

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
            for row in arrivals[done:]:
                for term in lookup.filed_under(row):
                    self._buckets.setdefault((lookup, row.space, term), {})[row] = None
            self._filed[lookup] = len(arrivals)
