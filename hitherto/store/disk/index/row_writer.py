"""Writing rows to the index's tables, with their filings, within one of SQLite's transactions."""

from __future__ import annotations

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import chain
from operator import attrgetter, itemgetter

from msgspec.structs import astuple

from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.time.instants import BEGINNING
from hitherto.store.disk.delta import Delta
from hitherto.store.disk.index import layout
from hitherto.store.disk.index.layout import BLOCK, BLOCK_BITS, KINDS, block_keys, kind_of
from hitherto.store.disk.index.reader import IndexReader, json_array
from hitherto.store.hashing import hashed, vector_keys
from hitherto.store.keyed_changes import SpaceChange, by_space, paged
from hitherto.store.kuzu.tables import DEFERRED, DUE, Position
from hitherto.store.lookups import LOOKUPS
from hitherto.store.port import Erasure, RowsByKey

_FIRST, _RECORDED = itemgetter(0), attrgetter("recorded_at")
_PARAMETERS = 6000  # to one INSERT, if SQLite allows as many
_FILING = "(heading, facet, key) = (?, ?, ?)"
_EXTENT = "(space, kind, number) = (?, ?, ?)"


class RowWriter:
    """The writes of one commit, on an index that is at a position. `finish` must come last."""

    def __init__(self, reader: IndexReader, before: Position, version: int) -> None:
        self.reader, self.db = reader, reader.db
        self.version = version
        self.spaces: dict[str, SpaceChange] = defaultdict(SpaceChange)
        self.counts: Counter[str] = Counter()
        """How many more `claims`, `rows` and `filings` there are."""
        self._before = before

    def apply(self, delta: Delta) -> None:
        """Make some changes. Those that have been made already do no harm."""
        for apply, kinds in zip((self.delete, self.update, self.insert), delta.parts, strict=True):
            for rows in kinds.values():
                for page in paged(rows.items()):
                    apply(page)

    def insert(self, rows: RowsByKey) -> None:
        """Store rows of one type, and file them under their lookups."""
        if not rows:
            return
        kind, before = kind_of(rows), self._before
        if min(map(abs, rows)) <= (before.last_seq if kind is Claim else before.last_key):
            rows = self.absent(rows)
        for space, own in by_space(rows).items():
            self.counts["filings"] += self._add("filing", sorted(layout.filings(own), key=_FIRST))
            is_packed = kind in layout.SELDOM_READ or self.counts["rows"] >= layout.ALL_PACKED_FROM
            blocks = list(layout.packed(own)) if is_packed and len(own) >= BLOCK else []
            self._add("block", [(id, KINDS[kind], body) for id, body in blocks])
            ids = {id for id, _ in blocks}
            self._store_singly(space, {k: r for k, r in own.items() if k >> BLOCK_BITS not in ids})
            self._list(space, own, list(map(block_keys, sorted(ids))))
            self._count(kind, len(own))
            last = max(map(abs, own))
            if kind is Claim:
                self.spaces[space].join(
                    SpaceChange(max(map(_RECORDED, own.values())), len(own), last_seq=last)
                )
            else:
                self.spaces[space].join(SpaceChange(rows=len(own), last_key=last))

    def update(self, rows: RowsByKey) -> None:
        """Store rows of one type that differ from those under their keys only in `replaced_at`."""
        self._unpack(rows)
        for space, own in by_space(rows).items():
            if any(lookup.current_only for lookup in LOOKUPS[kind_of(own)]):
                self._unfile(own)
                self.counts["filings"] += self._add("filing", layout.filings(own))
            cells = [(row.replaced_at, layout.encoded(row), key) for key, row in own.items()]
            self.db.executemany("UPDATE row SET replaced = ?, body = ? WHERE key = ?", cells)
            self.revise(space, {key: row.replaced_at for key, row in own.items()})

    def delete(self, rows: RowsByKey) -> None:
        """Remove rows of one type, with their filings. One that is gone already is passed over."""
        self._unpack(rows)
        for space, own in by_space(rows).items():
            kind = kind_of(own)
            self._unfile(own)
            self._count(kind, -self._remove("row", "key = ?", [(key,) for key in own]))
            if kind in layout.LISTED:
                self._remove("extent", _EXTENT, [(hashed(space), KINDS[kind], abs(k)) for k in own])
            if kind is Claim:
                self.spaces[space].is_erased = True
            else:
                self.revise(space, dict.fromkeys(own, BEGINNING))

    def revise(self, space: str, replaced: dict[int, int]) -> None:
        """Log the new `replaced_at` of some rows, for the search indexes to catch up with."""
        self.spaces[space].rows += len(replaced)
        start = hashed(space), self.version
        cells = [(*start, *pair) for pair in replaced.items()]
        self.db.executemany("REPLACE INTO revision VALUES (?, ?, ?, ?)", cells)

    def finish(self, erasure: Erasure | None) -> Position:
        """Move the heads and the position on to the commit, and return that position."""
        for space, change in self.spaces.items():
            self._move_head(space, change)
        before, changes = self._before, self.spaces.values()
        residue = before.residue
        if erasure:
            ranges = (vector_keys(space, item) for space, item in erasure.items)
            self._remove("vector", "key BETWEEN ? AND ?", [(r[0], r[-1]) for r in ranges])
            residue = max(residue, DUE if erasure.destroy else DEFERRED)
        position = Position(
            self.version,
            max([before.last_key, *(change.last_key for change in changes)]),
            max([before.last_seq, *(change.last_seq for change in changes)]),
            before.claims + self.counts["claims"],
            residue,
        )
        self.move_to(position)
        return position

    def move_to(self, position: Position) -> None:
        """Record a position, and the counts so far."""
        self.db.execute(
            """UPDATE position SET (version, last_key, last_seq, claims, residue, rows, filings)
            = (?, ?, ?, ?, ?, rows + ?, filings + ?)""",
            (*astuple(position), self.counts["rows"], self.counts["filings"]),
        )
        self.counts.clear()

    def _move_head(self, space: str, change: SpaceChange) -> None:
        """Give the commit's number to a space. Erasure drops its search indexes, or all of it."""
        self.db.execute(
            """INSERT INTO head VALUES (?1, ?2, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (space)
            DO UPDATE SET version = ?2, recorded_at = max(recorded_at, ?3), rows = rows + ?4,
            last_key = max(last_key, ?5), last_seq = max(last_seq, ?6)""",
            (
                space,
                self.version,
                change.recorded_at,
                change.rows,
                change.last_key,
                change.last_seq,
            ),
        )
        if not change.is_erased:
            return
        self.db.execute("DELETE FROM revision WHERE space = ?", (hashed(space),))
        self.db.execute("DELETE FROM search WHERE space = ?", (space,))
        query = "SELECT max(recorded_at) FROM extent WHERE space = ? AND kind = ?"
        [(recorded_at,)] = self.db.execute(query, (hashed(space), KINDS[Claim]))
        if recorded_at is None:
            self.db.execute("DELETE FROM head WHERE space = ?", (space,))
        else:
            query = "UPDATE head SET epoch = version, recorded_at = ? WHERE space = ?"
            self.db.execute(query, (recorded_at, space))

    def absent(self, rows: RowsByKey) -> RowsByKey:
        """Those of some rows whose keys it does not have."""
        present = self.reader.by_key(kind_of(rows), rows)
        return {key: row for key, row in rows.items() if key not in present}

    def _unpack(self, rows: RowsByKey) -> None:
        """Store singly the rows of each block that has one of these, so that they can change."""
        kind, ids = kind_of(rows), json_array({key >> BLOCK_BITS for key in rows})
        query = "SELECT block.id, body FROM json_each(?) CROSS JOIN block ON block.id = value"
        for id, body in self.db.execute(query, (ids,)).fetchall():
            own: RowsByKey = dict(layout.unpacked(kind, body, block_keys(id)))
            space = own[id * BLOCK].space
            self._remove("block", "id = ?", [(id,)])
            self._remove("extent", _EXTENT, [(hashed(space), KINDS[kind], min(map(abs, own)))])
            self._store_singly(space, own)

    def _store_singly(self, space: str, rows: RowsByKey) -> None:
        self._add("row", sorted(layout.cells(rows), key=_FIRST))
        if rows:
            self._list(space, rows, [(key,) for key in rows])

    def _list(self, space: str, rows: RowsByKey, units: Sequence[Sequence[int]]) -> None:
        """Give an entry in `extent` to each of some blocks or single rows, given by their keys."""
        if kind_of(rows) not in layout.LISTED:
            return
        start, are_claims = (hashed(space), KINDS[kind_of(rows)]), kind_of(rows) is Claim
        cells = [
            (*start, -keys[-1], max(map(_RECORDED, map(rows.__getitem__, keys))))
            if are_claims
            else (*start, keys[0], None)
            for keys in units
        ]
        self._add("extent", cells)

    def _unfile(self, rows: RowsByKey) -> None:
        self.counts["filings"] -= self._remove("filing", _FILING, layout.filings(rows, ever=True))

    def _count(self, kind: type, rows: int) -> None:
        self.counts["rows"] += rows
        self.counts["claims"] += rows * (kind is Claim)

    def _remove(self, table: str, condition: str, keys: Collection[tuple[object, ...]]) -> int:
        query = f"DELETE FROM {table} WHERE {condition}"
        return self.db.executemany(query, keys).rowcount if keys else 0

    def _add(self, table: str, rows: Sequence[tuple[object, ...]]) -> int:
        """Insert many rows to a statement, so that SQLite seldom has to ask for the interpreter."""
        if not rows:
            return 0
        allowed = min(_PARAMETERS, self.db.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER))
        values, batch = f"({','.join('?' * len(rows[0]))})", allowed // len(rows[0])
        done = added = 0
        for size in (batch, max(1, batch // 50), 1):
            stop = len(rows) - (len(rows) - done) % size
            if done < stop:
                query = f"INSERT OR IGNORE INTO {table} VALUES {','.join([values] * size)}"
                batches = (list(chain(*rows[i : i + size])) for i in range(done, stop, size))
                added += self.db.executemany(query, batches).rowcount
            done = stop
        return added
