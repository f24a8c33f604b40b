"""The port's reads of rows. Each is one round trip, or none if its rows were fetched ahead."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, cast

from hitherto.ontology.claims.claim import NO_SPACE, Claim
from hitherto.ontology.fold.rows import Merger, Naming, R, StoredRow, Version
from hitherto.store.keyed_changes import PAGE
from hitherto.store.lookups import (
    ALL,
    CLAIMS,
    LISTING_ALL,
    MERGERS,
    NAMINGS,
    VERSIONS_BY_ENTITY,
    Lookup,
)
from hitherto.store.port import EVER, Filter, Head, Prefetch, RowsByKey
from hitherto.store.postgres import layout
from hitherto.store.postgres.cache import Gains, SpaceCache
from hitherto.store.postgres.client.connections import Session
from hitherto.store.postgres.client.literals import number, numbers, text
from hitherto.store.postgres.layout import CODE_MASK, KINDS, MARKS, decoded, facet_of, key_heading

MOST_AHEAD = 128
"""The rows under a heading are fetched ahead only if there are no more than so many."""
FEW_GAINS = 2000
"""A space that has gained no more rows than this is caught up with in one round trip."""

_MOST_KEPT = 1000  # headings or rows of a read; a larger one is not made twice
_FIRST_PAGE = 200
_GAINED: tuple[type, ...] = Claim, Version, Naming, Merger
_BY_ENTITY = VERSIONS_BY_ENTITY.code


class PostgresReads(ABC):
    """The port's `Reader`, less `spaces`."""

    session: Session
    """Its own, on which the lookups that all spaces share are read."""

    @abstractmethod
    def source(self, space: str) -> tuple[Session, SpaceCache]:
        """The session on which a space is read, and the cache that is true of it there."""

    def prefetch(self, space: str, wanted: Prefetch) -> None:
        """Fetch what is wanted and is not at hand, with all that it leads to."""
        session, cache = self.source(space)
        headings = [
            heading
            for lookup, terms in wanted.terms.items()
            if terms and cache.marks & MARKS[lookup.row]
            for heading in layout.headings(lookup, space, terms)
        ]
        headings += [key_heading(Claim if key < 0 else Version, key) for key in wanted.keys]
        # What was fetched for one purpose may not have been followed for another.
        followed = cache.followed.setdefault((tuple(wanted.then), wanted.where), set())
        if unread := [heading for heading in headings if heading not in followed]:
            steps = _steps(wanted.then, cache.marks)
            _fetch(session, cache, space, unread, wanted.where, steps, MOST_AHEAD)
            followed.update(unread)

    def rows(
        self, lookup: Lookup[R], space: str, terms: Collection[str], where: Filter = EVER
    ) -> list[R]:
        """The rows filed under any of the terms, each once."""
        return list(self.keyed(lookup, space, terms, where).values())

    def keyed(
        self, lookup: Lookup[R], space: str, terms: Collection[str], where: Filter = EVER
    ) -> dict[int, R]:
        """By key, the rows filed under any of the terms."""
        if not terms:
            return {}
        if lookup.shared:
            found = self._shared(lookup, terms)
        elif not _may_have((source := self.source(space))[1], lookup, terms):
            return {}
        elif ALL in terms and lookup in LISTING_ALL:
            found = _scanned(*source, space, lookup.row, where)
        else:
            found = _filed(*source, space, layout.headings(lookup, space, terms), where)
        unwanted, terms_of = frozenset(terms).isdisjoint, lookup.terms
        return {
            key: row
            for key, row in cast("dict[int, R]", found).items()
            if not unwanted(terms_of(row)) and (where is EVER or where.keeps(row))
        }

    def pages(
        self, lookup: Lookup[R], space: str, term: str, since: Head | None = None
    ) -> Iterator[dict[int, R]]:
        """The rows under a term by their keys, a page at a time; or those added since a head."""
        kind, since, cache = lookup.row, since or Head(), self.source(space)[1]
        if not _may_have(cache, lookup, [term]):
            return
        if kind in _GAINED and cache.head.rows - since.rows <= FEW_GAINS:
            pages: Any = [self.gains(space, since, _GAINED).rows[kind]]
        else:
            [heading] = [None] if term == ALL else layout.headings(lookup, space, [term])
            after = since.last_seq if kind is Claim else since.last_key
            pages = self.paged(kind, space, heading, after, size=PAGE)
        for page in pages:
            if own := {key: row for key, row in page.items() if term in lookup.filed_under(row)}:
                yield own

    def count(
        self, lookup: Lookup[Any], space: str, term: str, predicate: str | None, cap: int
    ) -> int:
        """How many rows are filed under a term, up to `cap`; or more, where the head can tell."""
        session, cache = self.source(space)
        if not _may_have(cache, lookup, [term]):
            return 0
        is_marked = term == ALL or (lookup is CLAIMS and term in MARKS)
        if is_marked and cap == 1 and predicate is None:
            return 1
        [heading] = [None] if term == ALL else layout.headings(lookup, space, [term])
        facet = facet_of(predicate) if term == ALL or lookup is VERSIONS_BY_ENTITY else None
        if (known := cache.counts.get((heading, facet))) is not None:
            return min(cap, known)
        if (known := cache.counts.get(key := (lookup, heading, facet, cap))) is None:
            sought = f"{KINDS[lookup.row]}, {number(heading)}, {number(facet)}, {cap:d}"
            [(known,)] = session.all(f"SELECT {session.schema}._count({text(space)}, {sought})")
            cache.grow(100)
            cache.counts[key] = known
        return int(known)

    def latest_claims(self, space: str, term: str, before: Claim, count: int) -> list[Claim]:
        """The last few claims under a term that arrived before another, the newest first."""
        [heading], found = layout.headings(CLAIMS, space, [term]), list[Claim]()
        for page in self.paged(Claim, space, heading, 0, before.seq, True, count) if count else ():
            found += [claim for claim in page.values() if term in CLAIMS.terms(claim)]
            if len(found) >= count:
                break
        return found[:count]

    def by_key(self, kind: type[R], space: str, keys: Collection[int]) -> dict[int, R]:
        """Those of a space's rows of one type that have these keys."""
        if not keys:
            return {}
        session, cache = self.source(space)
        at_hand = cache.rows
        found = {key: row for key in keys if (row := at_hand.get(key))}
        unread = [key for key in keys if key not in found and (key < 0) == (kind is Claim)]
        found |= _filed(session, cache, space, [key_heading(kind, key) for key in unread], EVER)
        return {key: row for key, row in found.items() if isinstance(row, kind)}

    def claims(self, space: str, seqs: Collection[int]) -> list[Claim]:
        """A space's claims with these sequence numbers."""
        return list(self.by_key(Claim, space, [-seq for seq in seqs]).values())

    def ledger(self, space: str, newest_first: bool = False) -> Iterator[Claim]:
        """A space's claims, in order of arrival or against it."""
        for page in self.paged(Claim, space, backwards=newest_first):
            yield from page.values()

    def derived(self, space: str) -> Iterator[StoredRow]:
        """All of a space's rows but its claims."""
        kinds: list[type[StoredRow]] = [kind for kind in KINDS if kind is not Claim]
        for kind in kinds:
            for page in self.paged(kind, space, size=PAGE):
                yield from page.values()

    def paged(
        self,
        kind: type[R],
        space: str,
        heading: int | None = None,
        after: int = 0,
        before: int = sys.maxsize,
        backwards: bool = False,
        size: int = _FIRST_PAGE,
    ) -> Iterator[dict[int, R]]:
        """The rows of a type, or under a heading, in order of key and in ever larger pages."""
        while self.source(space)[1].marks & MARKS[kind]:
            session = self.source(space)[0]
            sought = (
                f"{KINDS[kind]}, {number(heading)}, {after:d}, {before:d}, {backwards}, {size:d}"
            )
            found = session.all(f"SELECT * FROM {session.schema}._page({text(space)}, {sought})")
            yield decoded(kind, found)
            if len(found) < size:
                return
            after, before = (after, found[-1][0]) if backwards else (found[-1][0], before)
            size = min(PAGE, 4 * size)

    def gains(self, space: str, since: Head, kinds: Sequence[type]) -> Gains:
        """The rows of some types that a space has gained since a head, and its revisions."""
        session, cache = self.source(space)
        if (gains := cache.gains.get(since)) is None or not gains.rows.keys() >= {*kinds}:
            wanted = numbers(KINDS[kind] for kind in kinds if cache.marks & MARKS[kind])
            sought = f"{wanted}, {since.version:d}, {since.last_key:d}, {since.last_seq:d}"
            found = session.all(f"SELECT * FROM {session.schema}._gained({text(space)}, {sought})")
            by_kind: dict[type | None, list[tuple[int, str]]] = defaultdict(list)
            for code, key, body in found:
                by_kind[layout.KIND_BY_NUMBER.get(code)].append((key, body))
            rows: dict[type, RowsByKey] = {kind: decoded(kind, by_kind[kind]) for kind in kinds}
            gains = Gains(rows, {key: int(replaced_at) for key, replaced_at in by_kind[None]})
            cache.grow(sum(len(body) for _, _, body in found))
            cache.gains[since] = gains
            for own in rows.values():
                cache.rows.update(own)
        return gains

    def revisions(self, space: str, since: Head) -> dict[int, int]:
        """By key, the new `replaced_at` of each row that has changed since a head."""
        is_few = self.source(space)[1].head.rows - since.rows <= FEW_GAINS
        return self.gains(space, since, _GAINED if is_few else ()).revisions

    def _shared(self, lookup: Lookup[Any], terms: Collection[str]) -> RowsByKey:
        """The rows under a lookup that all spaces share, each fetched from its own space."""
        headings, found = numbers(layout.headings(lookup, NO_SPACE, terms)), RowsByKey()
        query = f"""SELECT home, array_agg(key) FROM {self.session.schema}._filing
            WHERE space = {text(NO_SPACE)} AND heading = ANY ({headings}) GROUP BY home"""
        for home, keys in self.session.all(query):
            own = [key_heading(lookup.row, key) for key in keys]
            found |= _fetch(self.session, SpaceCache(Head(), 0), home, own, EVER)
        return found


def _may_have(cache: SpaceCache, lookup: Lookup[Any], terms: Collection[str]) -> bool:
    """False if a space's head shows that nothing was ever filed under any of some terms."""
    if lookup is CLAIMS:
        return any(cache.marks & MARKS.get(term, MARKS[Claim]) for term in terms)
    return bool(cache.marks & MARKS[lookup.row])


def _steps(then: Sequence[Any], marks: int) -> list[tuple[int, int]]:
    """The steps of a prefetch, with those that merges call for, and none that finds nothing."""
    steps: list[Any] = []
    for step in then:
        steps += [MERGERS] * {NAMINGS: 1, VERSIONS_BY_ENTITY: 2}.get(step, 0)  # roots, and members
        steps.append(step)
    return [layout.FOLLOWS[step] for step in steps if marks & MARKS[getattr(step, "row", Claim)]]


def _bounds(where: Filter) -> str:
    """A filter, as the last arguments of `_read` and `_scan`."""
    return (
        f"{number(facet_of(where.predicate))}, {where.learned_from:d}, {where.learned_by:d}, "
        f"{where.replaced_after:d}, {where.start_by:d}, {where.reach_after:d}"
    )


def _scanned(
    session: Session, cache: SpaceCache, space: str, kind: type, where: Filter
) -> RowsByKey:
    """A space's rows of one type that pass a filter."""
    if (rows := cache.buckets.get((kind, where))) is None:
        sought = f"{text(space)}, {KINDS[kind]}, {_bounds(where)}"
        rows = decoded(
            kind, found := session.all(f"SELECT * FROM {session.schema}._scan({sought})")
        )
        if len(rows) <= _MOST_KEPT:
            cache.grow(100 + sum(len(body) for _, body in found))
            cache.buckets[kind, where] = rows
    return rows


def _filed(
    session: Session, cache: SpaceCache, space: str, headings: list[int], where: Filter
) -> RowsByKey:
    """The rows under some headings. Some may not pass the filter."""
    found: RowsByKey = {}
    unread, buckets = [], cache.buckets
    for heading in headings:
        bucket = buckets.get((heading, where) if heading & CODE_MASK == _BY_ENTITY else heading)
        if bucket is None:
            unread.append(heading)
        else:
            found.update(bucket)
    return found | _fetch(session, cache, space, unread, where) if unread else found


def _fetch(
    session: Session,
    cache: SpaceCache,
    space: str,
    headings: list[int],
    where: Filter,
    steps: Sequence[tuple[int, int]] = (),
    most: int | None = None,
) -> RowsByKey:
    """Fetch the rows under some headings, and those that some steps lead to, and keep them."""
    sources, targets = numbers(s for s, _ in steps), numbers(t for _, t in steps)
    sought = f"{numbers(headings)}, {sources}, {targets}, {number(most)}, {_bounds(where)}"
    found = session.all(f"SELECT * FROM {session.schema}._read({text(space)}, {sought})")
    if most is None and len(found) > _MOST_KEPT:
        kind = layout.KIND_BY_CODE[headings[0] & CODE_MASK]
        return decoded(kind, [(key, body) for _, _, key, body in found if body])
    bodies: dict[int, list[tuple[int, str]]] = {}
    counts: dict[tuple[object, ...], int] = {}
    facet, size = facet_of(where.predicate), 0
    for heading, filed, key, body in found:
        if most is None or filed <= most:
            if (own := bodies.get(heading)) is None:
                own = bodies[heading] = []
                counts[heading, facet if heading & CODE_MASK == _BY_ENTITY else None] = filed
            if body:
                own.append((key, body))
                size += len(body)
    cache.grow(size + 200 * len(bodies))
    rows: RowsByKey = {}
    for heading, own in bodies.items():
        code = heading & CODE_MASK
        bucket: RowsByKey = decoded(layout.KIND_BY_CODE[code], own) if own else {}
        rows.update(bucket)
        cache.buckets[(heading, where) if code == _BY_ENTITY else heading] = bucket
    cache.rows.update(rows)
    cache.counts.update(counts)
    return rows
