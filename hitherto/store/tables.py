"""The Kùzu schema, and each row as its cells. This is the store's format: see `docs/store.md`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
from msgspec.structs import astuple

from hitherto.ontology.claims import Act, Claim, Origin
from hitherto.ontology.content import Content, Value
from hitherto.ontology.instants import FOREVER
from hitherto.ontology.rows import Declaration, Linkage, Merger, Naming, Row, Support, Version
from hitherto.ontology.validity import Validity

Cells = Sequence[Any]
BODY_VERSION = 1

_encode = msgspec.json.Encoder().encode
_act = msgspec.json.Decoder(Act).decode
_origin = msgspec.json.Decoder(Origin).decode
_entities = msgspec.json.Decoder(tuple[tuple[str, str], ...]).decode
_values = msgspec.json.Decoder(tuple[tuple[str, Value], ...]).decode
_texts = msgspec.json.Decoder(tuple[str, ...]).decode


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    definition: str
    """Its columns. A node's first is its key, a string because integer keys miss Kùzu's index."""

    @cached_property
    def columns(self) -> dict[str, str]:
        return dict(column.split() for column in self.definition.split(","))


@dataclass(frozen=True, eq=False)
class RowTable(Table):
    cells: Callable[[Any], Cells]
    row: Callable[[Cells], Row]
    """From a row to its own cells, which follow `key` (and `current`), and back."""


def _json(value: object) -> str:
    return _encode(value).decode()


def _claim_cells(c: Claim) -> Cells:
    times = c.learned_at, c.recorded_at
    return c.seq, c.space, *times, c.op, BODY_VERSION, _json(c.act), _json(c.origin)


def _claim(cells: Cells) -> Claim:
    seq, space, learned_at, recorded_at, _, _, body, origin = cells
    return Claim(seq, space, learned_at, recorded_at, _act(body), _origin(origin))


def _version_cells(v: Version) -> Cells:
    c = v.content
    return (
        *(v.space, v.learned_at, v.replaced_at, v.id),
        *(c.predicate, _json(c.entities), _json(c.values), c.kind, c.status, c.label),
        *astuple(v.validity),
        *(v.confidence, v.importance, v.recorded_at, v.change),
    )


def _version(cells: Cells) -> Version:
    space, learned_at, replaced_at, id, predicate, entities, values = cells[:7]
    content = Content(predicate, _entities(entities), _values(values), *cells[7:10])
    return Version(
        space, learned_at, replaced_at, id, content, Validity(*cells[10:18]), *cells[18:]
    )


def _with_list(name: str, definition: str, row: Callable[..., Row]) -> RowTable:
    """A table whose last column is a list of strings, kept as JSON."""
    return RowTable(
        name,
        definition,
        lambda row: (*(cells := astuple(row))[:-1], _json(cells[-1])),
        lambda cells: row(*cells[:-1], _texts(cells[-1])),
    )


def _plain(name: str, definition: str, row: Callable[..., Row]) -> RowTable:
    return RowTable(name, definition, astuple, lambda cells: row(*cells))


_DERIVED = "key STRING, current BOOL, space STRING, learned_at INT64, replaced_at INT64"

CLAIM = RowTable(
    "Claim",
    """key STRING, seq INT64, space STRING, learned_at INT64, recorded_at INT64,
    op STRING, body_version INT64, body STRING, origin STRING""",
    _claim_cells,
    _claim,
)
STATEMENT = RowTable(
    "Statement",
    f"""{_DERIVED}, id STRING,
    predicate STRING, entity_json STRING, value_json STRING, kind STRING, status STRING,
    label STRING, valid_from STRING, valid_to STRING, ended STRING,
    start_min INT64, start_max INT64, end_min INT64, end_max INT64, momentary BOOL,
    confidence DOUBLE, importance INT64, recorded_at INT64, change STRING""",
    _version_cells,
    _version,
)
_SUPPORT = "seq INT64, id STRING, statement STRING, source STRING, unit STRING, unseen STRING"
TABLES: dict[type, RowTable] = {
    Claim: CLAIM,
    Version: STATEMENT,
    Support: _with_list("Support", f"{_DERIVED}, {_SUPPORT}", Support),
    Naming: _with_list(
        "Naming", f"{_DERIVED}, id STRING, name STRING, type STRING, aliases STRING", Naming
    ),
    Merger: _plain("Merger", f"{_DERIVED}, entity STRING, root STRING", Merger),
    Linkage: _plain("Link", f"{_DERIVED}, tail STRING, kind STRING, head STRING", Linkage),
    Declaration: _plain(
        "Declaration", f"{_DERIVED}, name STRING, kind STRING, text STRING", Declaration
    ),
}
ENTITY = Table("Entity", "key STRING, space STRING, id STRING, name STRING, type STRING")
PARTICIPANT = Table("PARTICIPANT", "statement STRING, entity STRING, role STRING, position INT64")
REPLACEMENT = Table("", "key STRING, current BOOL, replaced_at INT64")
"""Not stored: the cells of an update to a derived row, whose other columns never change."""

SCHEMA = [
    *(
        f"CREATE NODE TABLE {table.name} ({table.definition}, PRIMARY KEY (key))"
        for table in (*TABLES.values(), ENTITY)
    ),
    "CREATE REL TABLE PARTICIPANT (FROM Statement TO Entity, role STRING, position INT64)",
]


def node_cells(key: int, row: Row) -> Cells:
    if isinstance(row, Claim):
        return str(row.seq), *_claim_cells(row)
    return str(key), row.replaced_at == FOREVER, *TABLES[type(row)].cells(row)


def entity_cells(naming: Naming) -> Cells:
    return f"{naming.space}\0{naming.id}", naming.space, naming.id, naming.name, naming.type


def participant_cells(key: int, version: Version) -> list[Cells]:
    return [
        (str(key), f"{version.space}\0{entity}", role, position)
        for position, (role, entity) in enumerate(version.content.entities)
    ]
