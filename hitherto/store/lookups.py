"""The ways in which rows are found. Each files a row, within its space, under some terms."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic

from hitherto.ontology import claims, records
from hitherto.ontology.claims import Claim, stem
from hitherto.ontology.instants import FOREVER
from hitherto.ontology.names import name_key
from hitherto.ontology.rows import (
    Declaration,
    Linkage,
    Listing,
    Merger,
    Naming,
    R,
    Support,
    Version,
)

ALL = ""
"""The term under which some lookups file every row. No id or name is empty."""

ONTOLOGY = "ontology"
MERGES = "merges"
RETRACTIONS = "retractions"
MATCHES = "matches"
EDITIONS = "editions"


@dataclass(frozen=True, eq=False)
class Lookup(Generic[R]):
    code: str
    row: type[R]
    terms: Callable[[R], Iterable[str]]
    current_only: bool = False
    """A row leaves it on being replaced, so that a search costs the same however long the past."""

    def filed_under(self, row: R) -> Iterable[str]:
        return () if self.current_only and row.replaced_at != FOREVER else self.terms(row)


def about(kind: str, *ids: str) -> str:
    """The term for the claims about one entity, link, record or conversation."""
    return "\x1f".join((kind, *ids))


def record_term(kind: type, *id: str) -> str:
    """The term for all the records of a kind, or for those with one id."""
    return about(kind.__name__, *id)


def feed_term(predicate: str, feed: str) -> str:
    """The term for a feed's editions, and for its listings."""
    return about("feed", predicate, feed)


def subjects(claim: Claim) -> tuple[str, ...]:
    """A claim on a statement has none: it is found through its support."""
    act = claim.act
    if isinstance(act, claims.StatementAct):
        return ()
    if isinstance(act, claims.NamingAct):
        return (about("entity", act.entity),)
    match act:
        case claims.Declare():
            return (ONTOLOGY,)
        case claims.Merge() | claims.Unmerge():
            return (MERGES,)
        case claims.RetractSource():
            return (RETRACTIONS,)
        case claims.Link() | claims.Unlink():
            link = about("link", act.tail, act.kind, act.head)
            return link, about("link source", claim.origin.source or "")
        case claims.Suggest() | claims.Distinguish():
            return (MATCHES,)
        case claims.Snapshot():
            return (about("snapshot", act.predicate),)
        case claims.Edition():
            return EDITIONS, feed_term(act.predicate, act.feed)
        case claims.Erased():
            return ()
    terms = record_term(type(act)), record_term(type(act), act.id)
    if isinstance(act, records.Message) and act.conversation:
        return *terms, about("conversation", act.conversation)
    if isinstance(act, records.Chunk):
        return *terms, about("page", act.document, str(act.edition), str(act.page))
    return terms


def _stems(row: Support) -> Iterable[str]:
    return (
        (stem(row.id),)
        if row.statement == row.id
        else {stem(row.id), stem(row.statement or row.id)}
    )


def _feed(listing: Listing) -> tuple[str]:
    assert listing.row.edition
    return (feed_term(listing.row.edition.predicate, listing.row.edition.feed),)


CLAIMS = Lookup("a", Claim, subjects)
VERSIONS = Lookup("b", Version, lambda row: (ALL, row.id))
VERSIONS_BY_ENTITY = Lookup("c", Version, lambda row: {id for _, id in row.content.entities})
SUPPORTS_BY_STEM = Lookup("d", Support, _stems)
SUPPORTS_BY_UNIT = Lookup("e", Support, lambda row: (row.unit,) if row.unit else ())
SUPPORTS_BY_SOURCE = Lookup("f", Support, lambda row: (row.source,) if row.source else ())
SUPPORTS_BY_UNSEEN = Lookup("g", Support, lambda row: set(row.unseen))
NAMINGS = Lookup("h", Naming, lambda row: (ALL, row.id))
NAMINGS_BY_NAME = Lookup("i", Naming, lambda row: map(name_key, row.names))
MERGERS = Lookup("j", Merger, lambda row: (ALL, row.entity, row.root))
LINKAGES = Lookup("k", Linkage, lambda row: {ALL, row.tail, row.head})
DECLARATIONS = Lookup("l", Declaration, lambda row: (ALL,))
LISTINGS = Lookup("m", Listing, lambda row: (row.row.id,))
LISTINGS_BY_FEED = Lookup("n", Listing, _feed)
CURRENT_LISTINGS = Lookup("o", Listing, _feed, current_only=True)

LOOKUPS: dict[type, list[Lookup[Any]]] = {
    Claim: [CLAIMS],
    Version: [VERSIONS, VERSIONS_BY_ENTITY],
    Support: [SUPPORTS_BY_STEM, SUPPORTS_BY_UNIT, SUPPORTS_BY_SOURCE, SUPPORTS_BY_UNSEEN],
    Naming: [NAMINGS, NAMINGS_BY_NAME],
    Listing: [LISTINGS, LISTINGS_BY_FEED, CURRENT_LISTINGS],
    Merger: [MERGERS],
    Linkage: [LINKAGES],
    Declaration: [DECLARATIONS],
}
"""By row type. The first of each files every derived row, under few enough others to search."""
