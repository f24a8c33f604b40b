"""A disposable SQLite copy of the graph, which answers look-ups in microseconds.

Kùzu has no secondary index, and its quickest query takes a fifth of a millisecond. The index
notes the head of the ledger that it reflects, so that it can catch up from Kùzu.
"""

from __future__ import annotations

import sqlite3
import threading
from collections import ChainMap
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any

import msgspec

from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import R, StoredRow
from hitherto.ontology.names import DEFAULT_SPACE
from hitherto.store.lookups import ALL, CLAIMS, LOOKUPS, Lookup, subjects
from hitherto.store.port import Filter, Head, facets

RowsByKey = dict[int, StoredRow]
"""Rows of one type, by the keys that they have in Kùzu. A claim's is its `seq`, negated."""

DAMAGE = (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeError, TypeError)
"""What reading a damaged index raises."""

LAYOUT = 2
"""Raise this when the schema, the lookups or the rows change: old indexes are then rebuilt."""

# A heading is a lookup, a space, a term and a predicate in one string: SQLite sorts and compares
# one column several times as fast as four.
_SCHEMA = f"""
    CREATE TABLE head (seq, recorded_at, last_key);
    CREATE TABLE row (key INTEGER PRIMARY KEY, learned, replaced, start, reach, body);
    CREATE TABLE filing (heading, key, PRIMARY KEY (heading, key)) WITHOUT ROWID;
    CREATE TABLE vectors (model, space, keys, body);
    CREATE INDEX vectors_by_space ON vectors (model, space);
    PRAGMA user_version = {LAYOUT};
"""
_ANY_PREDICATE = "\U0010ffff"
_FILED = "heading BETWEEN ?1 AND ?1 || ?2"
_KEPT = "learned BETWEEN ?3 AND ?4 AND replaced > ?5 AND start <= ?6 AND reach > ?7"
_UNDER_ONE = f"SELECT key, body FROM filing CROSS JOIN row USING (key) WHERE {_FILED} AND {_KEPT}"
_UNDER_ANY = f"""SELECT row.key, body FROM json_each(?1)
    CROSS JOIN filing ON heading BETWEEN value AND value || ?2
    CROSS JOIN row ON row.key = filing.key WHERE {_KEPT}"""
_PARAMETERS = 30_000  # to one INSERT; SQLite allows 32,766
_COUNTS_KEPT = 1000
_encode = msgspec.msgpack.Encoder().encode
_json = msgspec.json.Encoder().encode
_DECODE: dict[type, Callable[[bytes], Any]] = {
    row: msgspec.msgpack.Decoder(row).decode for row in LOOKUPS
}


class Index:
    """The graph's rows in SQLite, each filed under the terms of its lookups.

    `insert`, `update` and `delete` are called inside `writing`.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._lock = threading.RLock()  # a connection runs one statement at a time
        seq, recorded_at, self.last_key = connection.execute("SELECT * FROM head").fetchone()
        self.head = Head(seq, recorded_at)
        self._counts: dict[tuple[str, str, int], int] = {}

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
    def open(path: Path, read_only: bool) -> Index | None:
        """The index at the path, unless it is missing, unreadable or of another layout."""
        connection = None
        try:
            connection = _connect(path, read_only)
            if connection.execute("PRAGMA user_version").fetchone() == (LAYOUT,):
                return Index(connection)
        except DAMAGE:
            pass
        if connection:
            connection.close()
        return None

    def close(self) -> None:
        """Close the connection, once no statement is running."""
        with self._lock:
            self._db.close()

    def copy(self, path: Path) -> None:
        """Write a copy of the index to a file."""
        with self._lock, closing(sqlite3.connect(path)) as target:
            self._db.backup(target)

    def rows(self, lookup: Lookup[R], space: str, terms: Collection[str], where: Filter) -> list[R]:
        """The rows that are filed under any of the terms and pass the filter, each once."""
        if not terms:
            return []
        prefix, predicate = _prefix(lookup, space), where.predicate or ""
        headings = [f"{prefix}{len(term)} {term}{predicate}" for term in terms]
        one = len(headings) == 1
        parameters = (
            headings[0] if one else _json(headings).decode(),
            _ANY_PREDICATE if where.predicate is None else "",
            where.learned_from,
            where.learned_by,
            where.replaced_after,
            where.start_by,
            where.reach_after,
        )
        with self._lock:
            found = dict(self._db.execute(_UNDER_ONE if one else _UNDER_ANY, parameters))
        return list(map(_DECODE[lookup.row], found.values()))

    def count(
        self, lookup: Lookup[Any], space: str, term: str, predicate: str | None, cap: int
    ) -> int:
        """How many rows are filed under a term, up to `cap`. It is cached until the next write."""
        heading = _heading(lookup, space, term, predicate or "")
        query = f"SELECT count(*) FROM (SELECT 1 FROM filing WHERE {_FILED} LIMIT ?3)"
        parameters = heading, _ANY_PREDICATE if predicate is None else "", cap
        with self._lock:
            if (count := self._counts.get(parameters)) is None:
                if len(self._counts) > _COUNTS_KEPT:
                    self._counts.clear()
                [(count,)] = self._db.execute(query, parameters)
                self._counts[parameters] = count
            return int(count)

    def latest_claims(self, space: str, term: str, before: int, count: int) -> list[Claim]:
        """The last few claims under a term before a sequence number, the newest first."""
        query = """SELECT body FROM filing CROSS JOIN row USING (key)
            WHERE heading = ? AND filing.key > ? ORDER BY filing.key LIMIT ?"""
        with self._lock:
            found = self._db.execute(query, (_heading(CLAIMS, space, term, ""), -before, count))
            return [_DECODE[Claim](body) for (body,) in found]

    def vectors(self, model: str, space: str) -> list[tuple[bytes, bytes]]:
        """The cached blocks of embeddings of a model and a space, each as its keys and vectors."""
        query = "SELECT keys, body FROM vectors WHERE model = ? AND space = ?"
        with self._lock:
            return self._db.execute(query, (model, space)).fetchall()

    def keep_vectors(self, model: str, space: str, keys: bytes, data: bytes) -> None:
        """Cache a block of embeddings, and drop those of every other model."""
        with self._lock:
            self._db.execute("DELETE FROM vectors WHERE model < ?1 OR model > ?1", (model,))
            self._db.execute("INSERT INTO vectors VALUES (?, ?, ?, ?)", (model, space, keys, data))

    def key_of(self, row: StoredRow) -> int:
        """The key of a row that is in the index. The newest are tried first: they change most."""
        lookup = LOOKUPS[type(row)][0]
        term = min(lookup.terms(row), key=lambda term: term == ALL)
        query = """SELECT key, body FROM filing CROSS JOIN row USING (key)
            WHERE heading = ? AND learned = ? ORDER BY filing.key DESC"""
        parameters = _heading(lookup, row.space, term, facets(row)[0]), row.learned_at
        # Equal rows may be encoded differently, so it is the rows that are compared.
        with self._lock, closing(self._db.execute(query, parameters)) as found:
            for key, body in found:
                if _DECODE[type(row)](body) == row:
                    return int(key)
        raise sqlite3.DatabaseError("the index has lost a row")

    def holds_exactly(self, tables: Sequence[RowsByKey]) -> bool:
        """Whether the index is intact, and has these rows and their filings and no others."""
        cells = sorted(cells for rows in tables for cells in _cells(rows))
        filings = sorted(filing for rows in tables for filing in _filings(rows))
        expected = ChainMap(*tables)
        with self._lock:
            if self._db.execute("PRAGMA quick_check").fetchone() != ("ok",):
                return False
            if self._db.execute("SELECT * FROM filing").fetchall() != filings:
                return False
            stored = self._db.execute("SELECT * FROM row ORDER BY key").fetchall()
        return len(stored) == len(cells) and all(
            a == b or (a[:-1] == b[:-1] and _DECODE[type(row := expected[a[0]])](a[-1]) == row)
            for a, b in zip(stored, cells, strict=True)
        )

    @contextmanager
    def writing(self, head: Head, last_key: int) -> Iterator[None]:
        """A transaction that brings the index to a new head."""
        with self._lock:
            self._db.execute("BEGIN")
            with self._db:
                yield
                query = "UPDATE head SET seq = ?, recorded_at = ?, last_key = ?"
                self._db.execute(query, (*head, last_key))
            self.head, self.last_key, self._counts = head, last_key, {}

    def insert(self, rows: RowsByKey) -> None:
        """Store new rows, and file them under their lookups."""
        filings = _filings(rows)
        filings.sort(key=itemgetter(0))
        self._insert("filing", filings)
        self._insert("row", sorted(_cells(rows), key=itemgetter(0)))

    def update(self, rows: RowsByKey) -> None:
        """Store rows that differ from those under their keys only in `replaced_at`."""
        cells = [(row.replaced_at, _encode(row), key) for key, row in rows.items()]
        self._db.executemany("UPDATE row SET replaced = ?, body = ? WHERE key = ?", cells)
        if any(lookup.current_only for lookup in _lookups(rows)):
            self._unfile(rows)
            self._insert("filing", _filings(rows))

    def delete(self, rows: RowsByKey) -> None:
        """Remove rows and their filings."""
        self._unfile(rows)
        self._db.executemany("DELETE FROM row WHERE key = ?", [(key,) for key in rows])

    def _unfile(self, rows: RowsByKey) -> None:
        query = "DELETE FROM filing WHERE heading = ? AND key = ?"
        self._db.executemany(query, _filings(rows, ever=True))

    def _insert(self, table: str, rows: Sequence[tuple[object, ...]]) -> None:
        """Insert many rows to a statement, so that SQLite seldom has to ask for the interpreter."""
        if not rows:
            return
        values, batch = f"({','.join('?' * len(rows[0]))})", _PARAMETERS // len(rows[0])
        done = 0
        for size in (batch, batch // 50, 1):
            stop = len(rows) - (len(rows) - done) % size
            if done < stop:
                query = f"INSERT INTO {table} VALUES {','.join([values] * size)}"
                starts = range(done, stop, size)
                self._db.executemany(query, (list(chain(*rows[i : i + size])) for i in starts))
            done = stop


def _prefix(lookup: Lookup[Any], space: str) -> str:
    """The start that all the headings of one lookup in one space have in common."""
    return lookup.code + (" " if space == DEFAULT_SPACE else f"{len(space)} {space}")


def _heading(lookup: Lookup[Any], space: str, term: str, predicate: str) -> str:
    """A lookup, a space, a term and a predicate as the one string that rows are filed under.

    Lengths, and not separators, divide it, because a name may hold any character.
    """
    return f"{_prefix(lookup, space)}{len(term)} {term}{predicate}"


def _lookups(rows: RowsByKey) -> list[Lookup[Any]]:
    return LOOKUPS[type(next(iter(rows.values())))] if rows else []


def _filings(rows: RowsByKey, ever: bool = False) -> list[tuple[str, int]]:
    """Each row's headings; with `ever`, also those that it had while it was current."""
    found: list[tuple[str, int]] = []
    spaces = {row.space for row in rows.values()}
    predicates = [predicate for predicate, _, _ in map(facets, rows.values())]
    for lookup in _lookups(rows):
        prefixes = {space: _prefix(lookup, space) for space in spaces}
        terms = lookup.filed_under if lookup.current_only and not ever else lookup.terms
        found += [
            (f"{prefixes[row.space]}{len(term)} {term}{predicate}", key)
            for (key, row), predicate in zip(rows.items(), predicates, strict=True)
            for term in terms(row)
        ]
    return found


def _cells(rows: RowsByKey) -> list[tuple[Any, ...]]:
    """The rows as the table `row` holds them. A claim that is filed nowhere is left out."""
    return [
        (key, row.learned_at, row.replaced_at, *facets(row)[1:], _encode(row))
        for key, row in rows.items()
        if not isinstance(row, Claim) or subjects(row)
    ]


def _connect(path: Path | None, read_only: bool) -> sqlite3.Connection:
    if path and read_only:
        # The store's lock keeps writers away, so SQLite needs no lock or log of its own.
        if Path(f"{path}-wal").exists():
            raise sqlite3.DatabaseError("the index was not closed")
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
