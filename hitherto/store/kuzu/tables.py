"""The Kùzu schema, and rows as its columns. `docs/reference/cypher.md` describes this format."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any
from zlib import crc32

import msgspec
from msgspec import Struct

from hitherto.ontology.claims.bodies import Assert, ClaimBody
from hitherto.ontology.claims.claim import Claim, Origin
from hitherto.ontology.claims.content import Content, Value
from hitherto.ontology.fold.rows import (
    Declaration,
    Linkage,
    Listing,
    Merger,
    Naming,
    StoredRow,
    Support,
    Version,
)
from hitherto.ontology.time.instants import FOREVER
from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import Validity
from hitherto.store.port import RowsByKey

KuzuCells = Sequence[Any]
KuzuColumns = list[Sequence[Any]]
"""The cells of some rows, a column at a time. JSON is given as bytes."""


_BODY_VERSION = 1
UNCHECKED = -1
"""The checksum of a claim from format 1, which had none."""
KEY_BASE = 2**32
"""Added to every numeric key, because a smaller parameter misses Kùzu's primary-key index."""

_KEYS_A_PAGE = 25_000
_json = msgspec.json.Encoder().encode
_body = msgspec.json.Decoder(ClaimBody).decode
_origin = msgspec.json.Decoder(Origin).decode
_entities = msgspec.json.Decoder(tuple[tuple[str, str], ...]).decode
_values = msgspec.json.Decoder(tuple[tuple[str, Value], ...]).decode
_assertion = msgspec.json.Decoder(Assert).decode
_former = msgspec.json.Decoder(tuple[tuple[str, Period], ...]).decode
_texts = msgspec.json.Decoder(tuple[str, ...]).decode


class Position(Struct, frozen=True):
    """How far a copy of the store's rows has come."""

    version: int = 0
    """The number of its last commit."""
    last_key: int = 0
    last_seq: int = 0
    claims: int = 0
    """How many claims it has."""
    residue: int = 0
    """Whether erased bytes are left in the files: 0 if not, or else `DEFERRED` or `DUE`."""

    def key_ranges(self, kind: type) -> Iterator[range]:
        """All the keys that rows of a type may have, in pages, the oldest first."""
        for low in range(1, (self.last_seq if kind is Claim else self.last_key) + 1, _KEYS_A_PAGE):
            keys = range(low, low + _KEYS_A_PAGE)
            yield range(-keys[-1], -low + 1) if kind is Claim else keys


DEFERRED, DUE = 1, 2


@dataclass(frozen=True, eq=False)
class KuzuTable:
    """The name and the columns of a table in Kùzu."""

    name: str
    definition: str
    """Each column's name and type, and the attribute that it comes from if that is not its name.

    A column of the type JSON is a STRING to Kùzu.
    """

    @cached_property
    def fields(self) -> list[tuple[str, str, str]]:
        """Each column's name, its type, and the attribute of a row that it comes from."""
        parts = [column.split() for column in self.definition.split(",")]
        return [(name, type, next(iter(source), name)) for name, type, *source in parts]

    @cached_property
    def columns(self) -> dict[str, str]:
        """Each column's type as Kùzu has it, by name."""
        return {name: type.replace("JSON", "STRING") for name, type, _ in self.fields}


@dataclass(frozen=True, eq=False)
class RowTable(KuzuTable):
    """A table that holds one type of stored row, and can turn such rows to and from cells."""

    row: Callable[[KuzuCells], StoredRow]
    """Makes a row from its `own` cells."""

    @cached_property
    def own(self) -> list[str]:
        """The columns that hold the row itself, and not the store's bookkeeping."""
        return [name for name in self.columns if name not in _BOOKKEEPING]

    def columns_of(self, keyed: RowsByKey) -> KuzuColumns:
        """The cells of some rows, a column at a time."""
        keys, rows = keyed.keys(), keyed.values()
        found: KuzuColumns = []
        for name, type, source in self.fields:
            if name == "key":
                found.append([KEY_BASE + abs(key) for key in keys])
            elif name == "current":
                found.append([row.replaced_at == FOREVER for row in rows])
            elif name == "body_version":
                found.append([_BODY_VERSION] * len(rows))
            elif name == "checksum":
                own = (found[n] for n, column in enumerate(self.columns) if column in self.own)
                found.append(list(map(checksum, *own)))
            else:
                cells = map(attrgetter(source), rows)
                found.append(list(map(_json, cells) if type == "JSON" else cells))
        return found


def checksum(
    seq: int, space: str, learned_at: int, recorded_at: int, op: str, body: bytes, origin: bytes
) -> int:
    """The CRC-32 of a claim's own cells."""
    return crc32(f"{seq} {learned_at} {recorded_at} {op} {space}".encode() + body + origin)


def _claim(cells: KuzuCells) -> Claim:
    seq, space, learned_at, recorded_at, _, body, origin = cells
    return Claim(seq, space, learned_at, recorded_at, _body(body), _origin(origin))


def _version(cells: KuzuCells) -> Version:
    space, learned_at, replaced_at, id, predicate, entities, values = cells[:7]
    content = Content(predicate, _entities(entities), _values(values), *cells[7:10])
    validity = Validity(*cells[10:18])
    return Version(space, learned_at, replaced_at, id, content, validity, *cells[18:])


def _support(cells: KuzuCells) -> Support:
    space, learned_at, replaced_at, seq, id, statement, source, unit, unseen = cells
    return Support(space, learned_at, replaced_at, seq, id, statement, source, unit, _texts(unseen))


def _naming(cells: KuzuCells) -> Naming:
    space, learned_at, replaced_at, id, name, type, aliases, former = cells
    return Naming(space, learned_at, replaced_at, id, name, type, _texts(aliases), _former(former))


def _listing(cells: KuzuCells) -> Listing:
    space, learned_at, replaced_at, body, standing = cells
    return Listing(space, learned_at, replaced_at, _assertion(body), standing)


_BOOKKEEPING = ("key", "current", "body_version", "checksum")
_DERIVED = "key INT64, current BOOL, space STRING, learned_at INT64, replaced_at INT64"

CLAIM = RowTable(
    "Claim",
    """key INT64, seq INT64, space STRING, learned_at INT64, recorded_at INT64,
    op STRING, body_version INT64, body JSON, origin JSON, checksum INT64""",
    _claim,
)
TABLES: dict[type, RowTable] = {
    Claim: CLAIM,
    Version: RowTable(
        "Statement",
        f"""{_DERIVED}, id STRING, predicate STRING content.predicate,
        entity_json JSON content.entities, value_json JSON content.values,
        kind STRING content.kind, status STRING content.status, label STRING content.label,
        valid_from STRING validity.valid_from, valid_to STRING validity.valid_to,
        ended STRING validity.ended,
        start_min INT64 validity.start_min, start_max INT64 validity.start_max,
        end_min INT64 validity.end_min, end_max INT64 validity.end_max,
        momentary BOOL validity.momentary,
        confidence DOUBLE, importance INT64, recorded_at INT64, change STRING""",
        _version,
    ),
    Support: RowTable(
        "Support",
        f"""{_DERIVED}, seq INT64, id STRING, statement STRING, source STRING,
        unit STRING, unseen JSON""",
        _support,
    ),
    Naming: RowTable(
        "Naming",
        f"{_DERIVED}, id STRING, name STRING, type STRING, aliases JSON, former JSON",
        _naming,
    ),
    Listing: RowTable("Listing", f"{_DERIVED}, body JSON row, standing BOOL", _listing),
    Merger: RowTable("Merger", f"{_DERIVED}, entity STRING, root STRING", lambda c: Merger(*c)),
    Linkage: RowTable(
        "Link", f"{_DERIVED}, tail STRING, kind STRING, head STRING", lambda c: Linkage(*c)
    ),
    Declaration: RowTable(
        "Declaration",
        f"{_DERIVED}, name STRING, kind STRING, text STRING",
        lambda c: Declaration(*c),
    ),
}
DERIVED = [table for table in TABLES.values() if table is not CLAIM]
ENTITY = KuzuTable("Entity", "key STRING, space STRING, id STRING, name STRING, type STRING")
PARTICIPANT = KuzuTable(
    "PARTICIPANT", "statement INT64, entity STRING, role STRING, position INT64"
)
_POSITION = KuzuTable(
    "Position", ", ".join(f"{name} INT64" for name in ("key", *Position.__struct_fields__))
)
REPLACEMENT = KuzuTable("", "key INT64, current BOOL, replaced_at INT64")
"""Not stored: the cells of an update to a derived row, whose other columns never change."""

SCHEMA = [
    *(
        f"CREATE NODE TABLE {table.name} "
        f"({', '.join(map(' '.join, table.columns.items()))}, PRIMARY KEY (key))"
        for table in (*TABLES.values(), ENTITY, _POSITION)
    ),
    "CREATE REL TABLE PARTICIPANT (FROM Statement TO Entity, role STRING, position INT64)",
    "CREATE (:Position {key: 0, version: 0, last_key: 0, last_seq: 0, claims: 0, residue: 0})",
]


def replacement_cells(key: int, row: StoredRow) -> KuzuCells:
    """The cells of `REPLACEMENT` that give a stored row this one's `replaced_at`."""
    return KEY_BASE + key, row.replaced_at == FOREVER, row.replaced_at


def entity_key(space: str, id: str) -> str:
    """The key of an entity's node in `ENTITY`."""
    return f"{space}\0{id}"


def entity_cells(naming: Naming) -> KuzuCells:
    """The cells of an entity's node in `ENTITY`."""
    return entity_key(naming.space, naming.id), naming.space, naming.id, naming.name, naming.type


def participant_cells(versions: RowsByKey) -> list[KuzuCells]:
    """The cells of the `PARTICIPANT` edges from some versions to each of their entities."""
    return [
        (KEY_BASE + key, entity_key(version.space, entity), role, position)
        for key, version in versions.items()
        if isinstance(version, Version)
        for position, (role, entity) in enumerate(version.content.entities)
    ]
