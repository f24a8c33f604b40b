"""One generation of a store: the Kùzu database of record, and the index that mirrors it."""

from __future__ import annotations

from collections import defaultdict
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from hitherto.ontology.claims import Claim
from hitherto.ontology.instants import FOREVER
from hitherto.ontology.rows import Changes, Derived, Naming, Row, Version
from hitherto.store import tables
from hitherto.store.engine import Engine
from hitherto.store.index import Index, Keyed
from hitherto.store.lookups import NAMINGS
from hitherto.store.port import EVER, Head
from hitherto.store.tables import ENTITY, PARTICIPANT, TABLES, Cells, Table

GRAPH_FILE = "graph.kuzu"
INDEX_FILE = "index.sqlite"
_REBUILD_BATCH = 50_000


class Generation:
    """Kùzu only ever gains rows. One that a refold takes back is left there, void: replaced at
    the instant it was learned, so believed at no time. The next generation leaves it out.
    """

    def __init__(self, folder: Path | None, read_only: bool = False, create: bool = False) -> None:
        self._index_path = folder / INDEX_FILE if folder else None
        self._read_only = read_only
        self.engine = Engine(folder / GRAPH_FILE if folder else None, read_only, create)
        try:
            self.index = Index.create(self._index_path) if create else self._open_index()
        except BaseException:
            self.engine.close()
            raise

    def close(self) -> None:
        try:
            self.index.close()
        finally:
            self.engine.close()

    def commit(self, changes: Changes, head: Head) -> None:
        """Kùzu commits first. If the index then fails, it is only stale."""
        inserted, updated, voided = self._keyed(changes)
        last_key = max([self.index.last_key, *(key for key, _ in inserted[-1:])])
        inserts, updates = self._inserts(inserted), _updates(updated, voided)
        tried = False
        try:
            with self.index.writing(head, last_key):
                self.index.delete(voided)
                self.index.update(updated)
                self.index.insert(inserted)
                tried = True
                self.engine.write(inserts, updates)
        except BaseException as error:
            if not tried:
                raise
            self.engine.recover()
            if self.engine.head() != head:
                raise
            self.rebuild_index(in_memory=True)  # the write is stored, whatever was raised
            if not isinstance(error, Exception):
                raise

    def rebuild_index(self, in_memory: bool = False) -> None:
        self.index.close()
        self.index = self._built_index(in_memory)

    def _open_index(self) -> Index:
        index = self._index_path and Index.open(
            self._index_path, self.engine.head(), self._read_only
        )
        return index or self._built_index()

    def _built_index(self, in_memory: bool = False) -> Index:
        index = Index.create(None if in_memory or self._read_only else self._index_path)
        head, last_key = self.engine.head(), 0
        claims = ((-claim.seq, claim) for claim in self.engine.ledger(0, head.seq))
        scans = [self.engine.scan(table) for row, table in TABLES.items() if row is not Claim]
        for rows in (claims, *scans):
            while batch := list(islice(rows, _REBUILD_BATCH)):
                last_key = max(last_key, *(key for key, _ in batch))
                with index.writing(Head(), last_key):
                    index.insert([(k, row) for k, row in batch if row.learned_at < row.replaced_at])
        with index.writing(head, last_key):
            return index

    def _keyed(self, changes: Changes) -> tuple[list[Keyed], list[Keyed], list[Keyed]]:
        """The rows to insert, to give another `replaced_at`, and to void. Claims' keys are < 0."""
        leaving = {_opened(row): (self.index.key_of(row), row) for row in changes.removed}
        claims: list[Keyed] = []
        inserted: list[Keyed] = []
        updated: list[Keyed] = []
        first_key = self.index.last_key + 1
        for row in changes.added:
            if isinstance(row, Claim):
                claims.append((-row.seq, row))
            elif leaving and (old := leaving.pop(_opened(row), None)):
                updated.append((old[0], row))
            else:
                inserted.append((first_key + len(inserted), row))
        return claims + inserted, updated, list(leaving.values())

    def _inserts(self, rows: list[Keyed]) -> dict[Table, list[Cells]]:
        cells: dict[Table, list[Cells]] = defaultdict(list)
        entities: dict[str, dict[str, Naming]] = defaultdict(dict)
        edges: list[Cells] = []
        for key, row in rows:
            cells[TABLES[type(row)]].append(tables.node_cells(key, row))
            if isinstance(row, Version):
                edges += tables.participant_cells(key, row)
            elif isinstance(row, Naming):
                entities[row.space].setdefault(row.id, row)
        for space, named in entities.items():
            old = {naming.id for naming in self.index.rows(NAMINGS, space, named, EVER)}
            cells[ENTITY] += [tables.entity_cells(n) for id, n in named.items() if id not in old]
        return cells | {PARTICIPANT: edges}


def _opened(row: Row) -> Row:
    assert isinstance(row, Derived), "a claim is never removed"
    return replace(row, replaced_at=FOREVER)


def _updates(updated: list[Keyed], voided: list[Keyed]) -> dict[Table, list[Cells]]:
    cells: dict[Table, list[Cells]] = defaultdict(list)
    for key, row in updated:
        cells[TABLES[type(row)]].append((str(key), row.replaced_at == FOREVER, row.replaced_at))
    for key, row in voided:
        cells[TABLES[type(row)]].append((str(key), False, row.learned_at))
    return cells
