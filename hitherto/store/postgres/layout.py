"""How rows are laid out in the tables: kinds, headings, leads and marks. None may ever change.

A heading is the hash of a term, with a lookup's code in its last bits. Hashes can collide, so a
reader tests each row that it finds. A row's leads are the headings of what it refers to, which the
server follows to fetch ahead.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from itertools import chain, repeat
from typing import Any
from zlib import crc32

import msgspec

from hitherto.errors import StoreError
from hitherto.ontology.claims.bodies import stem
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.claims.records import (
    Annotation,
    Chunk,
    Document,
    Failure,
    Message,
    Metadata,
    RecallWeight,
)
from hitherto.ontology.fold import rows
from hitherto.ontology.fold.rows import R, StoredRow, Version
from hitherto.store import lookups
from hitherto.store.hashing import hashed, hashed_in
from hitherto.store.lookups import ALL, CLAIMS, LOOKUPS, NAMINGS, VERSIONS, Lookup, record_term
from hitherto.store.port import RowsByKey, facets

KINDS: dict[type, int] = {
    Claim: 0,
    Version: 1,
    rows.Support: 2,
    rows.Naming: 3,
    rows.Listing: 4,
    rows.Merger: 5,
    rows.Linkage: 6,
    rows.Declaration: 7,
}
KIND_BY_NUMBER = {number: kind for kind, number in KINDS.items()}
CODE_BITS = 6
CODE_MASK = 2**CODE_BITS - 1
BY_KEY = 48
"""This plus a kind is the code of the headings that have a row's key in place of a hash."""
KIND_BY_CODE: dict[int, type] = {
    **{lookup.code: kind for kind, own in LOOKUPS.items() for lookup in own},
    **{BY_KEY + number: kind for kind, number in KINDS.items()},
}
LAST_FACET = 2**31 - 1
BLOCK = 2**16
"""How many numbers a transaction draws at once."""

_SAME_TERMS: list[list[Lookup[Any]]] = [
    [NAMINGS, lookups.MERGERS, lookups.VERSIONS_BY_ENTITY],
    [VERSIONS, lookups.SUPPORTS_BY_STEM, lookups.LINKAGES],
    [lookups.SUPPORTS_BY_SOURCE],
    [CLAIMS],
]
FOLLOWS: dict[object, tuple[int, int]] = {
    Claim: (BY_KEY + KINDS[Claim], BY_KEY + KINDS[Claim]),
    **{lookup: (own[0].code, lookup.code) for own in _SAME_TERMS for lookup in own},
}
"""For each step of a `Prefetch`, the code of the leads that it follows, and its own code."""

MARKS: dict[object, int] = {
    **{kind: 1 << number for kind, number in KINDS.items()},
    lookups.ONTOLOGY: 1 << 16,
    lookups.MERGES: 1 << 17,
    lookups.RETRACTIONS: 1 << 18,
    lookups.REASONED: 1 << 19,
    lookups.EDITIONS: 1 << 20,
    lookups.MATCHES: 1 << 21,
    record_term(Message): 1 << 22,
    record_term(Chunk): 1 << 23,
    record_term(Metadata): 1 << 24,
    record_term(RecallWeight): 1 << 25,
    lookups.REVISED: 1 << 26,
    record_term(Failure): 1 << 27,
}
"""A head has the bit of each kind of row, and of each of these terms, that its space ever had."""

Filing = tuple[int, int, int]
"""A heading, a facet and a key."""

_MOST_LEADS = 16
_encode = msgspec.json.Encoder().encode
_DECODE: dict[type, Callable[[Any], Any]] = {
    kind: msgspec.json.Decoder(kind).decode for kind in KINDS
}


def headings(lookup: Lookup[Any], space: str, terms: Collection[str]) -> list[int]:
    """The headings of some terms."""
    code = lookup.code
    return [hash & ~CODE_MASK | code for hash in hashed_in(space, terms)]


def key_heading(kind: type, key: int) -> int:
    """The heading that stands for one row's key."""
    return abs(key) << CODE_BITS | BY_KEY + KINDS[kind]


@lru_cache(maxsize=1024)
def facet_of(predicate: str | None) -> int | None:
    """The number under which a predicate's versions are filed."""
    return None if predicate is None else hashed(predicate) % LAST_FACET


def decoded(kind: type[R], found: Iterable[tuple[int, str]]) -> dict[int, R]:
    """Some keys and bodies as rows, by the port's keys: a claim's is its `seq`, negated."""
    decode, sign = _DECODE[kind], -1 if kind is Claim else 1
    try:
        return {sign * key: decode(body) for key, body in found}
    except msgspec.DecodeError as error:
        raise StoreError(f"a stored row is damaged: {error}", "run `hitherto check`") from None


def checksum_of(body: bytes) -> int:
    """The checksum of a claim's body, as a signed 32-bit number."""
    return crc32(body) - 2**31


def cells(space: str, kind: type, own: RowsByKey) -> Iterator[tuple[Any, ...]]:
    """Rows of one type and space as `_insert` takes them: from the kind to the body."""
    number = KINDS[kind]
    for key, row in own.items():
        if isinstance(row, Version):
            predicate, start, reach = facets(row)
            middle: tuple[int | None, ...] = None, start, reach, facet_of(predicate)
        else:
            middle = row.recorded_at if isinstance(row, Claim) else None, None, None, None
        leads, body = _leads(space, row), _encode(row)
        last = leads, checksum_of(body) if kind is Claim else None, body
        yield number, abs(key), row.learned_at, row.replaced_at, *middle, *last


def filings(lookup: Lookup[Any], space: str, own: RowsByKey, ever: bool = False) -> set[Filing]:
    """The filings of some rows in a space; with `ever`, also those that they had while current.

    None is under `ALL`, whose rows are found by their kind.
    """
    by_row = list(map(lookup.terms if ever else lookup.filed_under, own.values()))
    if not (terms := list(chain.from_iterable(by_row))):
        return set()
    counts = list(map(len, by_row))
    keys = chain.from_iterable(map(repeat, map(abs, own), counts))
    numbers: Iterable[int] = repeat(0)
    if lookup is lookups.VERSIONS_BY_ENTITY:
        by_version = [facet_of(facets(row)[0]) or 0 for row in own.values()]
        numbers = chain.from_iterable(map(repeat, by_version, counts))
    found = zip(headings(lookup, space, terms), numbers, keys, strict=False)
    return {filing for term, filing in zip(terms, found, strict=True) if term != ALL}


def marks_of(kind: type, own: RowsByKey) -> int:
    """The marks that some rows of one type give to their space's head."""
    terms = {t for row in own.values() if isinstance(row, Claim) for t in CLAIMS.terms(row)}
    return MARKS[kind] + sum(MARKS[term] for term in terms & MARKS.keys())


def _leads(space: str, row: StoredRow) -> list[int]:
    """A row's leads. An item's first has the hash of the id that its vectors are kept under."""
    match row:
        case Version():
            ids = [stem(row.id), row.id] if "~" in row.id else [row.id]
            entities = [id for _, id in row.content.entities[:_MOST_LEADS]]
            return headings(VERSIONS, space, ids) + headings(NAMINGS, space, entities)
        case rows.Support():
            leads = headings(VERSIONS, space, [row.statement or row.id])
            if row.source:
                leads += headings(CLAIMS, space, [record_term(Message, row.source)])
            return [*leads, key_heading(Claim, row.seq)]
        case rows.Naming():
            return headings(NAMINGS, space, [row.id])
        case rows.Merger():
            return headings(NAMINGS, space, [row.entity, row.root])
        case rows.Linkage():
            return headings(VERSIONS, space, [row.tail, row.head])
        case Claim(body=Message(id=id)):
            return headings(lookups.SUPPORTS_BY_SOURCE, space, [stem(id)])
        case Claim(body=Chunk(id=id, document=document)):
            own = headings(lookups.SUPPORTS_BY_SOURCE, space, [stem(id)])
            return own + headings(CLAIMS, space, [record_term(Document, document)])
        case Claim(body=Annotation(id=id)):
            return headings(VERSIONS, space, [stem(id)])
    return []
