"""Writing a feed's editions, as their differences from the editions on either side.

`ontology/fold/feeds.py` says what the claims mean.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Mapping
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from hitherto.graph.transactions.transaction import Stamp, Transaction
from hitherto.ontology.claims.bodies import Absent, Assert, Edition, RetractSource
from hitherto.ontology.claims.claim import Claim, Origin, fold_order
from hitherto.ontology.fold.rows import Listing
from hitherto.ontology.time.instants import BEGINNING, FOREVER
from hitherto.store import lookups
from hitherto.store.lookups import CLAIMS, feed_term
from hitherto.store.port import known_at


class ListedRow(NamedTuple):
    """A row of an edition that is being loaded."""

    body: Assert
    origin: Origin


class StoredEdition(NamedTuple):
    """An edition in the ledger, with its source and whether that has been retracted since."""

    edition: Edition
    source: str | None
    retracted: bool

    @property
    def instant(self) -> int:
        """The first instant of its date, which is when it was learned."""
        return self.edition.date.first


class Feed:
    """The stored editions of one feed of one predicate. It does not see later writes."""

    def __init__(self, tx: Transaction, space: str, predicate: str, name: str) -> None:
        self._tx = tx
        self._space = space
        self._term = feed_term(predicate, name)
        self._rows: dict[int, dict[str, Listing]] = {}
        self._claims = sorted(tx.fold_pending().rows(CLAIMS, space, [self._term]), key=fold_order)
        retractions = latest_retractions(tx, space)
        last_issues = {claim.learned_at: claim for claim in self._claims}
        self.editions = [_stored(claim, retractions) for claim in last_issues.values()]
        """Oldest first. One that was issued again is here as it was last."""
        self._live = [edition for edition in self.editions if not edition.retracted]

    def around(
        self, instant: int
    ) -> tuple[StoredEdition | None, StoredEdition | None, StoredEdition | None]:
        """The editions before an instant, at it and after it, but for retracted ones."""
        live = self._live
        first = bisect_left(live, instant, key=attrgetter("instant"))
        after = bisect_right(live, instant, key=attrgetter("instant"))
        return (
            live[first - 1] if first else None,
            live[first] if first < after else None,
            live[after] if after < len(live) else None,
        )

    def rows(self, edition: StoredEdition | None) -> dict[str, Listing]:
        """What an edition lists, by id."""
        if edition is None:
            return {}
        if edition.instant not in self._rows:
            reader = self._tx.overlay
            later = next((e.instant for e in self.editions if e.instant > edition.instant), None)
            if later is None:
                found = reader.rows(lookups.CURRENT_LISTINGS, self._space, [self._term])
            else:
                where = known_at(later - 1)
                found = reader.rows(lookups.LISTINGS_BY_FEED, self._space, [self._term], where)
            self._rows[edition.instant] = {listing.row.id: listing for listing in found}
        return self._rows[edition.instant]

    def publish(self, edition: Edition, source: str | None, rows: Mapping[str, ListedRow]) -> None:
        """Add an edition, or replace the one of its date. The same one again adds nothing."""
        instant = edition.date.first
        earlier, old, later = self.around(instant)
        between = self._between(earlier, later)
        if any(e.retracted for e in between) or (old and old.edition != edition):
            own = before = after = {*rows, *self._ids([earlier, *between, later])}
        else:
            before = _differing(rows, self.rows(earlier))
            after = _differing(rows, self.rows(later)) if later else set()
            if old:
                own = _differing(rows, self.rows(old))
                if not own and source == old.source:
                    return
                before, after = before & own, after & own
            else:
                listings = self.rows(earlier).items()
                lapsed = {id for id, x in listings if not x.standing and x.learned_at <= instant}
                own = before | after | lapsed
        stamp = Stamp(instant, Origin(source))
        self._restate(earlier, before, again=len(between) > bool(old))
        self._tx.append(self._space, edition, stamp)
        for id in sorted(own - rows.keys()):
            self._tx.append(self._space, Absent(id, edition), stamp)
        for id, (body, origin) in rows.items():
            if id in own:
                self._tx.append(self._space, body, Stamp(instant, origin))
        self._restate(later, after, again=len(between) > bool(old))

    def restate_neighbours(self, sources: Collection[str | None]) -> None:
        """Write out in full the editions beside those of some sources, which are about to go."""
        lost = {claim.learned_at for claim in self._claims if claim.origin.source in sources}
        self._live = [edition for edition in self._live if edition.source not in sources]
        needed: dict[StoredEdition | None, set[str]] = {}
        for window in dict.fromkeys(map(self.around, sorted(lost))):
            earlier, _, later = window
            if any(window):
                ids = self._ids([earlier, *self._between(earlier, later), later])
                for edition in window:
                    needed.setdefault(edition, set()).update(ids)
        for edition, ids in needed.items():
            self._restate(edition, ids, again=True)

    def _between(
        self, earlier: StoredEdition | None, later: StoredEdition | None
    ) -> list[StoredEdition]:
        """The editions strictly between two, retracted ones too. None leaves that side open."""
        after = earlier.instant if earlier else BEGINNING - 1
        before = later.instant if later else FOREVER
        return [edition for edition in self.editions if after < edition.instant < before]

    def _ids(self, editions: Iterable[StoredEdition | None]) -> set[str]:
        return {id for edition in editions for id in self.rows(edition)}

    def _restate(self, stored: StoredEdition | None, ids: Iterable[str], again: bool) -> None:
        """Claim what a stored edition says of some rows; with `again`, even if a claim does."""
        if stored is None:
            return
        edition, listings = stored.edition, self.rows(stored)
        stamp = Stamp(stored.instant, Origin(stored.source))
        for id in sorted(ids):
            if id not in listings:
                self._tx.append(self._space, Absent(id, edition), stamp)
            elif again or listings[id].row.edition != edition:
                self._tx.append(self._space, replace(listings[id].row, edition=edition), stamp)


def restate_neighbours(tx: Transaction, space: str, sources: Collection[str | None]) -> None:
    """Write out in full every edition that is stored as a difference from these sources' ones.

    Call this before the sources are retracted or erased, so that the other editions stay whole.
    """
    claims = tx.fold_pending().rows(CLAIMS, space, [lookups.EDITIONS])
    lost = (claim.body for claim in claims if claim.origin.source in sources)
    for predicate, name in sorted({(e.predicate, e.feed) for e in lost if isinstance(e, Edition)}):
        Feed(tx, space, predicate, name).restate_neighbours(sources)


def latest_retractions(tx: Transaction, space: str) -> dict[str | None, Claim]:
    """By source, the last claim that retracts it."""
    claims = sorted(tx.overlay.rows(CLAIMS, space, [lookups.RETRACTIONS]), key=fold_order)
    return {c.body.source: c for c in claims if isinstance(c.body, RetractSource)}


def same_details(row: Assert, other: Assert) -> bool:
    """Whether two editions that list one row agree on the rest of what they say of it."""
    details = row.timing, row.confidence, row.importance
    return details == (other.timing, other.confidence, other.importance)


def _differing(rows: Mapping[str, ListedRow], listings: Mapping[str, Listing]) -> set[str]:
    """The ids of the rows that only one of two editions lists, or whose details differ."""
    changed = (
        id for id, x in listings.items() if id in rows and not same_details(rows[id].body, x.row)
    )
    return {*(rows.keys() ^ listings.keys()), *changed}


def _stored(claim: Claim, retractions: Mapping[str | None, Claim]) -> StoredEdition:
    assert isinstance(claim.body, Edition)
    retraction = retractions.get(claim.origin.source)
    retracted = retraction is not None and fold_order(retraction) > fold_order(claim)
    return StoredEdition(claim.body, claim.origin.source, retracted)
