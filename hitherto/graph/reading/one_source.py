"""The store as it would be if only one source had spoken of statements and links."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable

from hitherto.errors import quoted
from hitherto.graph.reading.records import sources_within
from hitherto.graph.reading.view import View
from hitherto.graph.transactions.refold import Refolder, statements_touching
from hitherto.graph.transactions.units import Units
from hitherto.ontology.claims.bodies import Link, StatementBody, Unlink, stem
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.fold import Fold
from hitherto.ontology.fold.rows import Changes, Linkage, R, Support, Version
from hitherto.ontology.fold.small_folds import fold_link
from hitherto.store import lookups
from hitherto.store.lookups import ALL, SUPPORTS_BY_SOURCE, Lookup, about
from hitherto.store.overlay import Overlay
from hitherto.store.port import EVER, Filter


class SourceReader(Overlay):
    """Reads statements and links by folding one source's claims again, as they are asked for.

    Every other row is the store's. A statement keeps the id that it has there.
    """

    def __init__(self, view: View, source: str) -> None:
        super().__init__(view.reader)
        self._spaces = {space: _SourceFold(view, space, source) for space in view.spaces}
        if not any(fold.has_spoken() for fold in self._spaces.values()):
            view.notice(f"no statement has the source {quoted(source)}")

    def rows(
        self, lookup: Lookup[R], space: str, terms: Collection[str], where: Filter = EVER
    ) -> list[R]:
        """The rows under any of the terms."""
        if lookup.row not in (Version, Support, Linkage):
            return super().rows(lookup, space, terms, where)
        fold = self._spaces[space]
        if lookup.row is Linkage:
            fold.links()
        elif lookup is lookups.VERSIONS_BY_ENTITY:
            fold.about(terms)
        elif ALL in terms:
            fold.predicate(where.predicate)
        else:
            fold.statements(terms)
        return fold.folded.rows(lookup, space, terms, where)


class _SourceFold:
    """What has been folded so far of one source's claims in one space."""

    def __init__(self, view: View, space: str, source: str) -> None:
        self.folded = Overlay()
        self._view = view
        self._space = space
        self._sources = set(sources_within(view.reader, space, source))
        self._link_terms = [about("link source", name) for name in self._sources]
        self._refolder = Refolder(view.reader, space)
        self._stems: set[str] = set()
        self._predicates: set[str | None] = set()

    def has_spoken(self) -> bool:
        """Whether the source has claimed anything of a statement or a link."""
        count, space = self._view.reader.count, self._space
        return any(count(SUPPORTS_BY_SOURCE, space, s, None, 1) for s in self._sources) or any(
            count(lookups.CLAIMS, space, term, None, 1) for term in self._link_terms
        )

    def about(self, entities: Collection[str]) -> None:
        """Fold the statements that have had any of some entities."""
        self.statements(statements_touching(self._view.reader, self._space, entities, ()))

    def predicate(self, name: str | None) -> None:
        """Fold the statements that the source has given a predicate; with None, all of its own."""
        if name in self._predicates:
            return
        self._predicates.add(name)
        reader = self._view.reader
        supports = reader.rows(SUPPORTS_BY_SOURCE, self._space, self._sources)
        bodies = (claim.body for claim in reader.claims(self._space, {s.seq for s in supports}))
        self.statements(
            body.id
            for body in bodies
            if isinstance(body, StatementBody)
            and body.content
            and name in (None, body.content.predicate)
        )

    def statements(self, ids: Iterable[str]) -> None:
        """Fold the statements with these ids, and those that can repeat or close them."""
        if not (stems := set(map(stem, ids)) - self._stems):
            return
        ontology, merges = self._view.ontologies[self._space], self._refolder.merges
        units = Units(ontology, merges.families)
        units.widen(self._view.reader, self._space, stems)
        in_order = sorted(units.supports, key=lambda support: support.learned_at)
        stored_ids = {support.seq: support.statement for support in in_order if support.statement}
        changes = Changes()
        for group in units.groups():
            self._view.check_time()
            if own := [claim for claim in group if claim.origin.source in self._sources]:
                fold = Fold(self._space, ontology, merges, stored_ids)
                fold.feed(self._refolder.bearing_on(own), units.unit_of, changes)
        self._stems.update(stems, units.stem_of.values())
        self.folded.apply(changes)

    def links(self) -> None:
        """Fold all of the source's links."""
        terms, self._link_terms = self._link_terms, []
        by_link: dict[tuple[str, str, str], list[Claim]] = defaultdict(list)
        for claim in self._view.reader.rows(lookups.CLAIMS, self._space, terms):
            if isinstance(link := claim.body, Link | Unlink):
                by_link[link.tail, link.kind, link.head].append(claim)
        changes = Changes()
        for claims in by_link.values():
            fold_link(self._refolder.bearing_on(claims), changes)
        self.folded.apply(changes)
