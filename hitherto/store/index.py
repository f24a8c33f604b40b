"""A disposable SQLite copy of the graph, which answers look-ups in microseconds.

Kùzu has no secondary index, and its quickest query takes a third of a millisecond. The index
notes the head of the ledger that it reflects, and is rebuilt from Kùzu whenever that differs.
"""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from hitherto.ontology.rows import R, Row
from hitherto.store.lookups import ALL, LOOKUPS, Lookup
from hitherto.store.port import Filter, Head, facets

Keyed = tuple[int, Row]
"""A row with the key that it has in Kùzu and here."""

LAYOUT = 1
"""Raise this when the schema, the lookups or the rows change: old indexes are then rebuilt."""

_SCHEMA = f"""
    CREATE TABLE head (seq, recorded_at, last_key);
    CREATE TABLE row (key INTEGER PRIMARY KEY, learned, replaced, start, reach, body);
    CREATE TABLE filing (
        lookup, space, term, predicate, key, PRIMARY KEY (lookup, space, term, predicate, key)
    ) WITHOUT ROWID;
    PRAGMA user_version = {LAYOUT};
"""
_FILED = "lookup = ? AND space = ? AND term = ?"
_BATCH = 150  # rows to an INSERT, which may have 999 parameters

_encode = msgspec.msgpack.Encoder().encode
_DECODE: dict[type, Callable[[bytes], Any]] = {
    row: msgspec.msgpack.Decoder(row).decode for row in LOOKUPS
}


class Index:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._lock = threading.RLock()  # a connection runs one statement at a time
        seq, recorded_at, self.last_key = connection.execute("SELECT * FROM head").fetchone()
        self.head = Head(seq, recorded_at)

    @staticmethod
    def create(path: Path | None) -> Index:
        """An empty index, in place of any at the path; with no path, in memory."""
        for stale in path.parent.glob(f"{path.name}*") if path else ():
            stale.unlink()
        connection = _connect(path, read_only=False)
        connection.executescript(_SCHEMA)
        connection.execute("INSERT INTO head VALUES (?, ?, 0)", Head())
        return Index(connection)

    @staticmethod
    def open(path: Path, head: Head, read_only: bool) -> Index | None:
        """The index at the path, if it is sound and reflects this head."""
        connection = None
        try:
            connection = _connect(path, read_only)
            if connection.execute("PRAGMA user_version").fetchone() == (LAYOUT,):
                index = Index(connection)
                if index.head == head:
                    return index
        except (sqlite3.Error, TypeError):
            pass
        if connection:
            connection.close()
        return None

    def close(self) -> None:
        self._db.close()

    def rows(self, lookup: Lookup[R], space: str, terms: Collection[str], where: Filter) -> list[R]:
        if not terms:
            return []
        one = len(terms) == 1
        term = next(iter(terms)) if one else msgspec.json.encode(list(terms)).decode()
        parameters: list[object] = [lookup.code, space, term]
        if where.predicate is not None:
            parameters.append(where.predicate)
        parameters += where.learned_from, where.learned_by, where.replaced_after
        parameters += where.start_by, where.reach_after
        with self._lock:
            found = self._db.execute(_select(one, where.predicate is None), parameters).fetchall()
        decode = _DECODE[lookup.row]
        return [decode(body) for (body,) in found]

    def count(
        self, lookup: Lookup[Any], space: str, term: str, predicate: str | None, cap: int
    ) -> int:
        filed, parameters = _FILED, [lookup.code, space, term]
        if predicate is not None:
            filed, parameters = f"{filed} AND predicate = ?", [*parameters, predicate]
        query = f"SELECT count(*) FROM (SELECT 1 FROM filing WHERE {filed} LIMIT ?)"
        with self._lock:
            return int(self._db.execute(query, [*parameters, cap]).fetchone()[0])

    def key_of(self, row: Row) -> int:
        """The key of a row that is in the index. The newest are tried first: they change most."""
        lookup = LOOKUPS[type(row)][0]
        term = min(lookup.terms(row), key=lambda term: term == ALL)
        query = f"""SELECT key, body FROM filing CROSS JOIN row USING (key)
            WHERE {_FILED} AND predicate = ? AND learned = ? ORDER BY filing.key DESC"""
        parameters = lookup.code, row.space, term, facets(row)[0], row.learned_at
        # Equal rows may be encoded differently, so it is the rows that are compared.
        with self._lock, closing(self._db.execute(query, parameters)) as found:
            return int(next(key for key, body in found if _DECODE[type(row)](body) == row))

    @contextmanager
    def writing(self, head: Head, last_key: int) -> Iterator[None]:
        """A transaction that brings the index to a new head."""
        with self._lock:
            self._db.execute("BEGIN")
            with self._db:
                yield
                query = "UPDATE head SET seq = ?, recorded_at = ?, last_key = ?"
                self._db.execute(query, (*head, last_key))
            self.head, self.last_key = head, last_key

    def insert(self, rows: Iterable[Keyed]) -> None:
        bodies, filings = [], []
        for key, row in rows:
            predicate, start, reach = facets(row)
            if filed := _filings(key, row, predicate):
                filings += filed
                bodies.append((key, row.learned_at, row.replaced_at, start, reach, _encode(row)))
        self._insert("row", bodies)
        self._insert("filing", filings)

    def update(self, rows: Sequence[Keyed]) -> None:
        """Store rows that differ from those under their keys only in `replaced_at`."""
        cells = [(row.replaced_at, _encode(row), key) for key, row in rows]
        self._db.executemany("UPDATE row SET replaced = ?, body = ? WHERE key = ?", cells)

    def delete(self, rows: Sequence[Keyed]) -> None:
        filings = [f for key, row in rows for f in _filings(key, row, facets(row)[0])]
        query = f"DELETE FROM filing WHERE {_FILED} AND predicate = ? AND key = ?"
        self._db.executemany(query, filings)
        self._db.executemany("DELETE FROM row WHERE key = ?", [(key,) for key, _ in rows])

    def _insert(self, table: str, rows: Sequence[tuple[object, ...]]) -> None:
        if not rows:
            return
        values = f"({','.join('?' * len(rows[0]))})"
        whole = len(rows) - len(rows) % _BATCH
        if whole:
            batches = (list(chain(*rows[i : i + _BATCH])) for i in range(0, whole, _BATCH))
            many = ",".join([values] * _BATCH)
            self._db.executemany(f"INSERT INTO {table} VALUES {many}", batches)
        self._db.executemany(f"INSERT INTO {table} VALUES {values}", rows[whole:])


def _filings(key: int, row: Row, predicate: str) -> list[tuple[int, str, str, str, int]]:
    return [
        (lookup.code, row.space, term, predicate, key)
        for lookup in LOOKUPS[type(row)]
        for term in lookup.terms(row)
    ]


@cache
def _select(one_term: bool, any_predicate: bool) -> str:
    filed = (
        _FILED
        if one_term
        else "lookup = ? AND space = ? AND term IN (SELECT value FROM json_each(?))"
    )
    if not any_predicate:
        filed += " AND predicate = ?"
    kept = "learned BETWEEN ? AND ? AND replaced > ? AND start <= ? AND reach > ?"
    if one_term:
        return f"SELECT body FROM filing CROSS JOIN row USING (key) WHERE {filed} AND {kept}"
    return f"SELECT body FROM row WHERE key IN (SELECT key FROM filing WHERE {filed}) AND {kept}"


def _connect(path: Path | None, read_only: bool) -> sqlite3.Connection:
    if path and read_only:
        # The store's lock keeps writers away, so SQLite needs no lock or log of its own.
        target = f"{path.absolute().as_uri()}?immutable=1"
    else:
        target = path.absolute().as_uri() if path else "file::memory:"
    connection = sqlite3.connect(target, uri=True, isolation_level=None, check_same_thread=False)
    try:
        connection.executescript("PRAGMA cache_size = -64000; PRAGMA temp_store = MEMORY")
        if not read_only:
            # A commit lost in a power cut only makes the index stale, so none is synced.
            connection.executescript(
                """PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;
                PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8000000"""
            )
    except sqlite3.Error:
        connection.close()
        raise
    return connection
