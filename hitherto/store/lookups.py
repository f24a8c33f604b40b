"""The ways in which rows are found. Each files a row, within its space, under some terms."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Generic

from hitherto.ontology.claims import bodies, records
from hitherto.ontology.claims.base import BaseBody
from hitherto.ontology.claims.bodies import stem
from hitherto.ontology.claims.claim import NO_SPACE, Claim
from hitherto.ontology.fold.rows import (
    Declaration,
    Linkage,
    Listing,
    Merger,
    Naming,
    R,
    StoredRow,
    Support,
    Version,
)
from hitherto.ontology.names import name_key
from hitherto.ontology.time.instants import FOREVER

ALL = ""
"""The term under which some lookups file every row. No id or name is empty."""

ONTOLOGY = "ontology"
MERGES = "merges"
RETRACTIONS = "retractions"
MATCHES = "matches"
EDITIONS = "editions"
REASONED = "reasoned"
"""The term for the claims on statements that have a `because`."""
REVISED = "revised"
"""The term for the later versions of messages. Only the first is filed under a conversation."""


@dataclass(frozen=True, eq=False)
class Lookup(Generic[R]):
    """A secondary index on one type of row. `terms` gives what a row is filed under.

    `code` tells the lookups apart in the stored index.
    """

    code: int
    row: type[R]
    terms: Callable[[R], Collection[str]]
    current_only: bool = False
    """A row leaves it on being replaced, so that a search costs the same however long the past."""
    shared: bool = False
    """It files the rows of every space together, under `NO_SPACE`."""
    paged_only: bool = False
    """Its one term is `ALL`, and only `pages` reads it, so a store need not file under it."""

    def space_of(self, row: StoredRow) -> str:
        """The space in which a row is looked for."""
        return NO_SPACE if self.shared else row.space

    def filed_under(self, row: R) -> Collection[str]:
        """The terms under which a row is found: none, if it has left a `current_only` lookup."""
        return () if self.current_only and row.replaced_at != FOREVER else self.terms(row)


def about(kind: str, *ids: str) -> str:
    """The term for the claims about one entity, link, record or conversation."""
    return "\x1f".join((kind, *ids))


def record_term(kind: type[BaseBody], *id: str) -> str:
    """The term for all the records of a kind, or for those with one id."""
    return about(str(kind.__struct_config__.tag).capitalize(), *id)


def feed_term(predicate: str, feed: str) -> str:
    """The term for a feed's editions, and for its listings."""
    return about("feed", predicate, feed)


def _subjects(claim: Claim) -> tuple[str, ...]:
    """The terms that a claim is filed under. One on a statement is found by its support instead."""
    if isinstance(claim.body, bodies.StatementBody):
        return (REASONED,) if claim.origin.because else ()
    if source := claim.origin.source:
        return *_body_terms(claim), about("source", source)
    return _body_terms(claim)


def _body_terms(claim: Claim) -> tuple[str, ...]:
    """The terms that follow from the body of a claim that is not on a statement."""
    body = claim.body
    if isinstance(body, bodies.NamingBody):
        return (about("entity", body.entity),)
    if isinstance(body, bodies.OntologyBody):
        return (ONTOLOGY,)
    match body:
        case bodies.Merge() | bodies.Unmerge():
            return (MERGES,)
        case bodies.RetractSource():
            return (RETRACTIONS,)
        case bodies.Link() | bodies.Unlink():
            link = about("link", body.tail, body.kind, body.head)
            ends = {about("linked", body.tail), about("linked", body.head)}
            return link, about("link source", claim.origin.source or ""), *ends
        case bodies.Suggest() | bodies.Distinguish():
            return (MATCHES,)
        case bodies.OldSnapshot():
            return (about("snapshot", body.predicate),)
        case bodies.Edition():
            return EDITIONS, feed_term(body.predicate, body.feed)
        case bodies.Erased():
            return ()
    assert isinstance(body, records.Record)
    terms = record_term(type(body)), record_term(type(body), body.id)
    if isinstance(body, records.Message):
        if body.said_at is not None:
            return *terms, REVISED
        return (*terms, about("conversation", body.conversation)) if body.conversation else terms
    if isinstance(body, records.Chunk):
        page = about("page", body.document, str(body.edition), str(body.page))
        return *terms, page, about("document", body.document)
    return *terms, *(about("drawn from", id) for id in {*records.drawn_from(body)})


def _spaces_read(claim: Claim) -> Collection[str]:
    """The other spaces that a trace or a lesson could see."""
    return {*claim.body.reads} if isinstance(claim.body, records.Trace | records.Lesson) else ()


def _stems(row: Support) -> Collection[str]:
    """The stems of the id that a support's claim gave, and of the statement that it went to."""
    if row.statement == row.id:
        return (stem(row.id),)
    return {stem(row.id), stem(row.statement or row.id)}


def _feed(listing: Listing) -> tuple[str]:
    assert listing.row.edition
    return (feed_term(listing.row.edition.predicate, listing.row.edition.feed),)


CLAIMS = Lookup(1, Claim, _subjects)
VERSIONS = Lookup(2, Version, lambda row: (ALL, row.id))
VERSIONS_BY_ENTITY = Lookup(3, Version, lambda row: {id for _, id in row.content.entities})
SUPPORTS_BY_STEM = Lookup(4, Support, _stems)
SUPPORTS_BY_UNIT = Lookup(5, Support, lambda row: row.unit.split() if row.unit else ())
SUPPORTS_BY_SOURCE = Lookup(6, Support, lambda row: (row.source,) if row.source else ())
SUPPORTS_BY_UNSEEN = Lookup(7, Support, lambda row: set(row.unseen))
NAMINGS = Lookup(8, Naming, lambda row: (ALL, row.id))
NAMINGS_BY_NAME = Lookup(9, Naming, lambda row: [*map(name_key, row.names)])
MERGERS = Lookup(10, Merger, lambda row: (ALL, row.entity, row.root))
LINKAGES = Lookup(11, Linkage, lambda row: {ALL, row.tail, row.head})
DECLARATIONS = Lookup(12, Declaration, lambda row: (ALL,))
LISTINGS = Lookup(13, Listing, lambda row: (row.row.id,))
LISTINGS_BY_FEED = Lookup(14, Listing, _feed)
CURRENT_LISTINGS = Lookup(15, Listing, _feed, current_only=True)
READERS = Lookup(16, Claim, _spaces_read, shared=True)
SUPPORTS = Lookup(17, Support, lambda row: (ALL,), paged_only=True)

LISTING_ALL: set[Lookup[Any]] = {VERSIONS, NAMINGS, MERGERS, LINKAGES, DECLARATIONS, SUPPORTS}
"""The lookups that file every row under `ALL`."""

LOOKUPS: dict[type, list[Lookup[Any]]] = {
    Claim: [CLAIMS, READERS],
    Version: [VERSIONS, VERSIONS_BY_ENTITY],
    Support: [SUPPORTS_BY_STEM, SUPPORTS_BY_UNIT, SUPPORTS_BY_SOURCE, SUPPORTS_BY_UNSEEN, SUPPORTS],
    Naming: [NAMINGS, NAMINGS_BY_NAME],
    Listing: [LISTINGS, LISTINGS_BY_FEED, CURRENT_LISTINGS],
    Merger: [MERGERS],
    Linkage: [LINKAGES],
    Declaration: [DECLARATIONS],
}
"""By row type. The first of each files every derived row, under few enough others to search.

For all but claims, supports and listings, it also files them under `ALL`.
"""
