"""One commit's changes, with the keys that they get, as writes to Kùzu and to the index."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import cast

import msgspec
from msgspec.structs import replace

from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import Changes, Derived, Naming, StoredRow, Version
from hitherto.ontology.time.instants import FOREVER
from hitherto.store.kuzu import tables
from hitherto.store.kuzu.engine import BULK, Engine
from hitherto.store.kuzu.index import Index, RowsByKey
from hitherto.store.kuzu.tables import TABLES, KuzuCells, KuzuColumns, KuzuTable
from hitherto.store.lookups import NAMINGS
from hitherto.store.port import EVER, Head

_PAGE = 100_000
_BYTES_A_ROW = 600


class Delta:
    """One commit's changes, sorted into inserts, updates and rows to void.

    A row that is removed and comes back with another `replaced_at` is updated. One that does not
    come back is made void: replaced at the instant it was learned, so believed at no time.
    """

    def __init__(self, index: Index, changes: Changes, head: Head) -> None:
        count = len(changes.added) + len(changes.removed)
        self.bulk = count >= BULK
        logged = 0 if self.bulk else 3 * len(msgspec.msgpack.encode(list(changes.added)))
        self.size = _BYTES_A_ROW * count + logged
        """About the most that it takes on disk, logs included."""
        self._seq = head.seq
        self._inserted: dict[type, RowsByKey] = defaultdict(dict)
        self._updated: dict[type, RowsByKey] = defaultdict(dict)
        self._voided: dict[type, RowsByKey] = defaultdict(dict)
        leaving = {_opened(row): (index.key_of(row), row) for row in changes.removed}
        new: dict[type, list[StoredRow]] = defaultdict(list)
        for row in changes.added:
            if isinstance(row, Claim):
                self._inserted[Claim][-row.seq] = row
            elif leaving and (old := leaving.pop(_opened(row), None)):
                self._updated[type(row)][old[0]] = row
            else:
                new[type(row)].append(row)
        self.last_key = index.last_key
        for kind, rows in new.items():  # keys that only rise fill the index's pages
            self._inserted[kind] = dict(enumerate(rows, self.last_key + 1))
            self.last_key += len(rows)
        for key, row in leaving.values():
            self._voided[type(row)][key] = row
        self._entities = _first_named(index, self._inserted.get(Naming, {}))

    def write_graph(self, engine: Engine) -> None:
        """Write the changes to Kùzu in one transaction, with new entities and edges."""
        inserts: dict[KuzuTable, Iterable[KuzuColumns]] = {
            TABLES[kind]: self._nodes(kind) for kind in self._inserted
        }
        inserts[tables.ENTITY] = [_columns(map(tables.entity_cells, self._entities))]
        inserts[tables.PARTICIPANT] = (
            _columns(tables.participant_cells(list(page), list(page.values())))
            for page in paged(self._inserted.get(Version, {}).items())
        )
        updates: dict[KuzuTable, Iterable[KuzuColumns]] = {
            TABLES[kind]: [_columns(self._replacements(kind))]
            for kind in self._updated.keys() | self._voided.keys()
        }
        engine.write(inserts, updates, self.bulk)

    def write_index(self, index: Index) -> None:
        """Write the changes to the index, where a void row is simply deleted."""
        for apply, kinds in (
            (index.delete, self._voided),
            (index.update, self._updated),
            (index.insert, self._inserted),
        ):
            for rows in kinds.values():
                for page in paged(rows.items()):
                    apply(page)

    def _nodes(self, kind: type) -> Iterator[KuzuColumns]:
        for page in paged(self._inserted[kind].items()):
            yield TABLES[kind].columns_of(list(page), list(page.values()), self._seq)

    def _replacements(self, kind: type) -> Iterator[KuzuCells]:
        for key, row in self._updated.get(kind, {}).items():
            yield tables.replacement_cells(key, row.replaced_at, self._seq)
        for key, row in self._voided.get(kind, {}).items():
            yield tables.replacement_cells(key, row.learned_at, self._seq)


def paged(rows: Iterable[tuple[int, StoredRow]]) -> Iterator[RowsByKey]:
    """Keyed rows in pages of a fixed size, so that a large write needs little memory at once."""
    rows = iter(rows)
    while page := dict(islice(rows, _PAGE)):
        yield page


def _columns(rows: Iterable[KuzuCells]) -> KuzuColumns:
    return list(zip(*rows, strict=True))


def _opened(row: StoredRow) -> StoredRow:
    """The row as if it had never been replaced, which is the same before and after an update."""
    assert isinstance(row, Derived), "a claim is never removed"
    return replace(row, replaced_at=FOREVER)


def _first_named(index: Index, rows: RowsByKey) -> list[Naming]:
    """One naming of each entity that the store does not have yet."""
    spaces: dict[str, dict[str, Naming]] = defaultdict(dict)
    for naming in cast("Iterable[Naming]", rows.values()):
        spaces[naming.space].setdefault(naming.id, naming)
    for space, namings in spaces.items():
        for stored in index.rows(NAMINGS, space, namings, EVER):
            namings.pop(stored.id, None)
    return [naming for namings in spaces.values() for naming in namings.values()]
