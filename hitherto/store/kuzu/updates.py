"""Bringing a Kùzu graph up to date with a store's rows, with its entities and their edges."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, cast

from msgspec.structs import replace

from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import Naming, StoredRow, Version
from hitherto.store.kuzu import tables
from hitherto.store.kuzu.engine import BULK, Engine, compact
from hitherto.store.kuzu.tables import (
    ENTITY,
    KEY_BASE,
    PARTICIPANT,
    TABLES,
    KuzuCells,
    KuzuColumns,
    KuzuTable,
    Position,
)
from hitherto.store.port import RowsByKey

EngineOpener = Callable[[], AbstractContextManager[Engine]]

_Step = Callable[[Engine], None]
_ONE_TRANSACTION = 50_000  # rows
_LEAST_BATCH, _LARGEST_BATCH = 150_000, 750_000
_HEAVIEST_BATCH = 96 * 2**20  # bytes of JSON


@dataclass
class GraphUpdate:
    """Some changes to a graph. The deletions are made first, and the replacements last."""

    inserted: Mapping[type, RowsByKey]
    replaced: Mapping[type, RowsByKey] = field(default_factory=dict)
    """The rows that have another `replaced_at`."""
    deleted: Mapping[type, Collection[int]] = field(default_factory=dict)
    renamed: Mapping[str, Naming | None] = field(default_factory=dict)
    """By key, each entity that has lost a naming, with the first that it has left."""

    @staticmethod
    def of_rows(rows: Iterable[StoredRow]) -> GraphUpdate:
        """The update that fills an empty graph with rows that have no keys yet."""
        kinds: dict[type, RowsByKey] = defaultdict(dict)
        for key, row in enumerate(rows, 1):
            kinds[type(row)][-row.seq if isinstance(row, Claim) else key] = row
        return GraphUpdate(kinds)

    @property
    def count(self) -> int:
        """How many rows it inserts or replaces."""
        return sum(len(rows) for part in (self.inserted, self.replaced) for rows in part.values())


def write_updates(opened: EngineOpener, updates: Iterable[GraphUpdate], end: Position) -> None:
    """Make some updates, in batches of a bounded size, and then record the position."""
    # Each batch costs a checkpoint, whose time grows with the graph, so a larger one takes more.
    batch, most = (
        _Batch(),
        min(_LARGEST_BATCH, max(_LEAST_BATCH, (end.claims + end.last_key) // 30)),
    )
    for update in updates:
        is_full = batch.count > most or batch.size > _HEAVIEST_BATCH
        if is_full or (batch.count and any(update.deleted.values())):
            _run(opened, batch.steps(), batch.count)
            batch = _Batch()
        if any(update.deleted.values()):  # by itself, so that a deleted key can be used again
            _run(opened, [partial(_delete, update)], 0)
        batch.add(update)
    _run(opened, chain(batch.steps(), [lambda engine: engine.set_position(end)]), batch.count)


def _run(opened: EngineOpener, steps: Iterable[_Step], rows: int) -> None:
    """Run steps as one transaction; or, if they have many rows, as one each.

    Kùzu fills its pool with the pages that it touches, and empties it only when it is closed.
    """
    for together in [list(steps)] if rows < _ONE_TRANSACTION else ([step] for step in steps):
        with opened() as engine, engine.transaction():
            for step in together:
                step(engine)


class _Batch:
    """The insertions and replacements of some updates, as columns."""

    def __init__(self) -> None:
        self.count = 0
        self.size = 0
        """The bytes of its JSON, which has all that can be long."""
        self._pages: dict[KuzuTable, list[Any]] = defaultdict(list)
        self._replaced: dict[KuzuTable, dict[int, KuzuCells]] = defaultdict(dict)
        self._entities: dict[str, KuzuCells] = {}

    def add(self, update: GraphUpdate) -> None:
        self.count += update.count
        for kind, rows in update.inserted.items():
            self._add_page(TABLES[kind], TABLES[kind].columns_of(rows))
        self._add_page(
            PARTICIPANT, _columns(tables.participant_cells(update.inserted.get(Version, {})))
        )
        for kind, rows in update.replaced.items():
            cells = {key: tables.replacement_cells(key, row) for key, row in rows.items()}
            self._replaced[TABLES[kind]] |= cells
        new = cast("Iterable[Naming]", update.inserted.get(Naming, {}).values())
        for naming in (*filter(None, update.renamed.values()), *new):
            key = tables.entity_key(naming.space, naming.id)
            self._entities.setdefault(key, tables.entity_cells(naming))

    def steps(self) -> Iterator[_Step]:
        """The writes, in order. Each table's columns are let go of once it is written."""
        edges, bulk = self._pages.pop(PARTICIPANT, []), self.count >= BULK
        while self._pages:
            yield partial(_insert, *self._pages.popitem(), bulk)
        if self._entities:
            yield partial(_add_entities, self._entities, bulk)
        if edges:
            yield partial(_insert, PARTICIPANT, edges, bulk)
        for table, cells in self._replaced.items():
            if cells:
                yield partial(_replace, table, _columns(cells.values()), bulk)

    def _add_page(self, table: KuzuTable, page: KuzuColumns) -> None:
        if page and page[0]:
            for (_, type, _), cells in zip(table.fields, page, strict=True):
                self.size += sum(map(len, cells)) if type == "JSON" else 0
            self._pages[table].append(compact(table, page) if self.count >= BULK else page)


def _delete(update: GraphUpdate, engine: Engine) -> None:
    for kind, keys in update.deleted.items():
        engine.delete(TABLES[kind], [KEY_BASE + abs(key) for key in keys])
    known = engine.entities_among(update.renamed)
    renamed = {key: naming for key, naming in update.renamed.items() if key in known}
    engine.delete(ENTITY, [key for key, naming in renamed.items() if not naming])
    engine.rename(_columns(map(tables.entity_cells, filter(None, renamed.values()))))
    before = engine.position()
    engine.set_position(replace(before, claims=before.claims - len(update.deleted.get(Claim, ()))))


def _insert(table: KuzuTable, pages: list[Any], bulk: bool, engine: Engine) -> None:
    engine.insert(table, pages, bulk)


def _add_entities(entities: Mapping[str, KuzuCells], bulk: bool, engine: Engine) -> None:
    known = engine.entities_among(entities) if engine.count(ENTITY) else set()
    engine.insert(ENTITY, [_columns(entities[key] for key in entities if key not in known)], bulk)


def _replace(table: KuzuTable, replacements: KuzuColumns, bulk: bool, engine: Engine) -> None:
    engine.replace(table, replacements, bulk)


def _columns(rows: Iterable[KuzuCells]) -> KuzuColumns:
    return list(zip(*rows, strict=True))
