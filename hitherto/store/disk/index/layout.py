"""How the index is laid out in SQLite: its tables, its filings, and rows as checked bytes.

Kùzu has no secondary index, and its quickest query takes a fifth of a millisecond. The index holds
the same rows, and answers every read but Cypher in microseconds.
"""

from __future__ import annotations

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, repeat
from operator import attrgetter
from typing import Any
from zlib import crc32

import msgspec

from hitherto.compression import compressed, decompressed
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import Listing, R, StoredRow, Support, Version
from hitherto.store.disk.durability import CHECKSUM_SIZE, SOUND, with_checksum
from hitherto.store.hashing import hashed, hashed_in
from hitherto.store.lookups import LOOKUPS, Lookup
from hitherto.store.port import RowsByKey, facets

LAYOUT = 4
"""Raise this when the schema, the lookups or the rows change: old indexes are then rebuilt."""

# A row is in `row`, or else in the `block` whose id is its key shifted by `BLOCK_BITS`. A filing's
# heading is the hash of a space and a term, and its facet tells the lookup and the predicate.
# Hashes can collide, so a reader tests each row that it finds. `extent` has an entry for each row
# or block of the kinds in `LISTED`, which no lookup lists.
SCHEMA = f"""
    CREATE TABLE position (version, last_key, last_seq, claims, residue, rows, filings, closed);
    INSERT INTO position VALUES (0, 0, 0, 0, 0, 0, 0, FALSE);
    CREATE TABLE head (space PRIMARY KEY, version, epoch, recorded_at, rows, last_key, last_seq)
        WITHOUT ROWID;
    CREATE TABLE row (key INTEGER PRIMARY KEY, kind, learned, replaced, start, reach, body);
    CREATE TABLE block (id INTEGER PRIMARY KEY, kind, body);
    CREATE TABLE filing (heading, facet, key, PRIMARY KEY (heading, facet, key)) WITHOUT ROWID;
    CREATE TABLE extent (space, kind, number, recorded_at, PRIMARY KEY (space, kind, number))
        WITHOUT ROWID;
    CREATE TABLE revision (space, version, key, replaced, PRIMARY KEY (space, version, key))
        WITHOUT ROWID;
    CREATE TABLE vector (key UNIQUE, body);
    CREATE TABLE vector_model (name);
    CREATE TABLE search (space, kind, segment, name, body, UNIQUE (space, kind, segment, name));
    PRAGMA user_version = {LAYOUT};
"""
KINDS = {kind: number for number, kind in enumerate(LOOKUPS)}
"""The number that each type of row has in the column `kind`."""
LISTED = Claim, Support, Listing
SELDOM_READ = Claim, Support
"""Runs of these are compressed as blocks, to a quarter of their size."""
ALL_PACKED_FROM = 400_000
"""The rows of one commit after which runs of every type are. That slows look-ups of them."""
BLOCK_BITS = 5
BLOCK = 2**BLOCK_BITS
"""The rows in a block."""

_LARGEST_BLOCK = 2**15  # bytes, all of which are unpacked to read one row
_PREDICATES = 2**16
_PREDICATE = attrgetter("content.predicate")
_CORRUPT = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_encode = msgspec.msgpack.Encoder().encode
_split = msgspec.msgpack.Decoder(list[msgspec.Raw]).decode
_DECODE: dict[type, Callable[[Any], Any]] = {
    row: msgspec.msgpack.Decoder(row).decode for row in LOOKUPS
}


class IndexDamaged(sqlite3.DatabaseError):
    """The index does not hold what was written to it."""


def is_damage(error: BaseException) -> bool:
    """Whether an error shows that the index is damaged, and not that a disk is full or the like."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, IndexDamaged) or code in _CORRUPT


def encoded(row: StoredRow) -> bytes:
    """A row as the column `body` holds it: MessagePack, and then a checksum."""
    return with_checksum(_encode(row))


def decoded(kind: type[R], bodies: Mapping[int, Any]) -> dict[int, R]:
    """By key, the rows in some cells of `body`. Raises `IndexDamaged` unless all are sound."""
    decode = _DECODE[kind]
    try:
        return {
            key: decode(body[:-CHECKSUM_SIZE]) if crc32(body) == SOUND else _unsound()
            for key, body in bodies.items()
        }
    except (msgspec.DecodeError, TypeError):
        raise IndexDamaged("a cell is not the row that it should be") from None


def is_sound(body: object) -> bool:
    """Whether a cell of `body` passes its checksum."""
    return type(body) is bytes and crc32(body) == SOUND


def block_keys(id: int) -> range:
    """The keys of a block's rows."""
    return range(id << BLOCK_BITS, (id + 1) << BLOCK_BITS)


def packed(rows: RowsByKey) -> Iterator[tuple[int, bytes]]:
    """The id and body of each block that some rows of one type and space fill."""
    runs = Counter([key >> BLOCK_BITS for key in rows])
    for id in sorted(id for id, count in runs.items() if count == BLOCK):
        if len(data := _encode([rows[key] for key in block_keys(id)])) <= _LARGEST_BLOCK:
            yield id, with_checksum(compressed(data))


def unpacked(kind: type[R], body: Any, keys: Iterable[int]) -> dict[int, R]:
    """Some of a block's rows, by key. Raises `IndexDamaged` unless the block is sound."""
    parts = _split(decompressed(body[:-CHECKSUM_SIZE])) if is_sound(body) else _unsound()
    decode = _DECODE[kind]
    try:
        return {key: decode(parts[key % BLOCK]) for key in keys}
    except msgspec.DecodeError:
        raise IndexDamaged("a row is filed under the wrong heading") from None


@lru_cache(maxsize=1024)
def facet_range(lookup: Lookup[Any], predicate: str | None) -> tuple[int, int]:
    """The first and last facet of a lookup's filings: of those with a predicate, or of all."""
    if lookup.row is not Version:
        return lookup.code, lookup.code
    first = lookup.code * _PREDICATES
    if predicate is None:
        return first, first + _PREDICATES - 1
    return (own := first + hashed(predicate) % _PREDICATES), own


def kind_of(rows: RowsByKey) -> type[StoredRow]:
    """The type of some rows, of which there is at least one."""
    return type(next(iter(rows.values())))


def filings(rows: RowsByKey, ever: bool = False) -> list[tuple[int, int, int]]:
    """The filings of rows of one type and space; with `ever`, also those they had while current."""
    found: list[tuple[int, int, int]] = []
    example = next(iter(rows.values()))
    for lookup in (lookup for lookup in LOOKUPS[type(example)] if not lookup.paged_only):
        terms_of = lookup.filed_under if lookup.current_only and not ever else lookup.terms
        by_row = list(map(terms_of, rows.values()))
        if not (terms := list(chain.from_iterable(by_row))):
            continue
        counts = list(map(len, by_row))
        keys = chain.from_iterable(map(repeat, rows, counts))
        own: Iterable[int] = repeat(lookup.code)
        if lookup.row is Version:
            predicates = list(map(_PREDICATE, rows.values()))
            facet_of = {name: facet_range(lookup, name)[0] for name in set(predicates)}
            own = chain.from_iterable(map(repeat, map(facet_of.__getitem__, predicates), counts))
        found += zip(hashed_in(lookup.space_of(example), terms), own, keys, strict=False)
    return found


def cells(rows: RowsByKey) -> list[tuple[Any, ...]]:
    """Rows of one type, as the table `row` holds them."""
    kind = KINDS[kind_of(rows)] if rows else None
    return [
        (key, kind, row.learned_at, row.replaced_at, *facets(row)[1:], encoded(row))
        for key, row in rows.items()
    ]


def _unsound() -> Any:
    raise IndexDamaged("a row fails its checksum")
