"""Kùzu itself: the Cypher that reads and writes rows, with the guards that 0.11.3 needs.

The schema's Cypher is in `tables.py` and `migrations.py`, and `cypher.py` runs a caller's own.
"""

from __future__ import annotations

import importlib.util  # noqa: F401  (Kùzu's Arrow scan fails unless this is imported)
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import kuzu

from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import StoredRow
from hitherto.store.kuzu.tables import (
    CLAIM,
    DERIVED,
    KEY_BASE,
    PARTICIPANT,
    REPLACEMENT,
    SCHEMA,
    KuzuCells,
    KuzuColumns,
    KuzuTable,
    RowTable,
)
from hitherto.store.port import Head

Writes = Mapping[KuzuTable, Iterable[KuzuColumns]]
"""The rows for each table, a page at a time."""

BULK = 1000
"""From this many rows, `COPY` and the checkpoint that it forces beat one `CREATE` a row."""

_KEY_LOOKUPS = 200  # above this many keys, one scan of a small table is quicker
_SCANNED_PER_LOOKUP = 600  # the claims that a scan passes in the time of one look-up
_PAGE = 100_000
_BUFFER_POOL = 2**30
_ADDRESS_SPACE = 2**38


class Engine:
    """One Kùzu database. Its failures are `RuntimeError`s, which the backend puts into words."""

    def __init__(self, path: Path | None, read_only: bool = False, create: bool = False) -> None:
        self._path = path
        self._read_only = read_only
        self._lock = threading.RLock()
        self._open()
        if create:
            self._execute(";".join(["BEGIN TRANSACTION", *SCHEMA, "COMMIT"]))

    def _open(self) -> None:
        self.database = kuzu.Database(
            str(self._path or ":memory:"),
            # In memory the pool holds the data itself. Either way it is a cap, not a reservation.
            buffer_pool_size=_BUFFER_POOL * (1 if self._path else 16),
            max_db_size=_ADDRESS_SPACE,
            read_only=self._read_only,
        )
        self._connection = kuzu.Connection(self.database)
        self._prepared: dict[str, kuzu.PreparedStatement] = {}

    def close(self) -> None:
        """Close the connection and the database."""
        with self._lock:
            self._prepared = {}
            self._connection.close()
            self.database.close()

    def head(self) -> Head:
        """How far the ledger in Kùzu has come."""
        [(seq, recorded_at)] = self._all("MATCH (c:Claim) RETURN max(c.seq), max(c.recorded_at)")
        return Head(seq, recorded_at) if seq else Head()

    def last_key(self) -> int:
        """The highest key that any derived row has, or 0 if there is none."""
        keys = [self._all(f"MATCH (n:{table.name}) RETURN max(n.key)")[0][0] for table in DERIVED]
        return int(max(key or KEY_BASE for key in keys) - KEY_BASE)

    def claims(self, seqs: Collection[int]) -> list[Claim]:
        """The claims with these sequence numbers: by key, or by one scan if that is quicker."""
        if len(seqs) > _KEY_LOOKUPS and len(seqs) * _SCANNED_PER_LOOKUP > max(seqs):
            query = f"UNWIND $keys AS key MATCH (n:Claim) WHERE n.key = key RETURN {_own(CLAIM)}"
            found = self._all(query, {"keys": [KEY_BASE + seq for seq in seqs]})
        else:
            query = f"MATCH (n:Claim {{key: $key}}) RETURN {_own(CLAIM)}"
            found = [cells for seq in seqs for cells in self._all(query, {"key": KEY_BASE + seq})]
        return cast("list[Claim]", list(map(CLAIM.row, found)))

    def claims_with_reason(self) -> list[Claim]:
        """Every claim that has a `because`, found by a scan."""
        query = f"""MATCH (n:Claim) WHERE n.origin CONTAINS '"because":' RETURN {_own(CLAIM)}"""
        return cast("list[Claim]", list(map(CLAIM.row, self._all(query))))

    def ledger(self, after: int, last: int) -> Iterator[Claim]:
        """The claims after one sequence number and up to another, in order."""
        for start in range(after, last, _PAGE):
            page = self._between(CLAIM, _own(CLAIM), start, min(last, start + _PAGE))
            yield from cast("Iterator[Claim]", map(CLAIM.row, sorted(page)))

    def scan(self, table: RowTable, after: int) -> Iterator[tuple[int, StoredRow]]:
        """The derived rows written after a sequence number, with their keys; void ones too."""
        columns, written = f"n.key, {_own(table)}", f"AND n.written > {after}"
        for start in range(0, self.last_key(), _PAGE):
            for key, *cells in self._between(table, columns, start, start + _PAGE, written):
                yield key - KEY_BASE, table.row(cells)

    def participants(self) -> Iterator[KuzuCells]:
        """Every participant edge: its statement's key, its entity's key, role and position."""
        edges = "MATCH (s:Statement)-[p:PARTICIPANT]->(e:Entity)"
        return map(tuple, self._all(f"{edges} RETURN s.key, e.key, p.role, p.position"))

    def write(self, inserts: Writes, updates: Writes, bulk: bool) -> None:
        """Update and insert rows in one transaction. After a failure, call `recover` first."""
        with self._lock:
            self._execute("BEGIN TRANSACTION")
            for table, pages in updates.items():
                (self._load if bulk else self._each)(_update(table, bulk), REPLACEMENT, pages)
            for table, pages in inserts.items():
                (self._load if bulk else self._each)(_insert(table, bulk), table, pages)
            self._execute("COMMIT")

    def alter(self, script: str) -> None:
        """Run a script that changes the schema. It is for migrations alone."""
        with self._lock:
            self._execute(script)

    def checkpoint(self) -> None:
        """Move what is in Kùzu's log into its main file."""
        with self._lock:
            self._execute("CHECKPOINT")

    def recover(self) -> None:
        """Roll back a failed transaction, and reopen a database that is on disk.

        Kùzu's state can be wrong after such a failure, until it is opened again.
        """
        with self._lock:
            with suppress(RuntimeError):
                self._execute("ROLLBACK")
            if self._path:
                self.close()
                self._open()

    def _each(self, query: str, table: KuzuTable, pages: Iterable[KuzuColumns]) -> None:
        """Run a query once for each row, with the row's cells as its parameters."""
        for page in pages:
            for row in zip(*page, strict=True):
                cells = [cell.decode() if type(cell) is bytes else cell for cell in row]
                self._execute(query, dict(zip(table.columns, cells, strict=True)))

    def _load(self, query: str, table: KuzuTable, pages: Iterable[KuzuColumns]) -> None:
        """Run a query once, with all of the rows as the Arrow table `$rows`."""
        import pyarrow

        schema = pyarrow.schema([(name, type.lower()) for name, type in table.columns.items()])
        if batches := [pyarrow.record_batch(page, schema) for page in pages if page]:
            self._connection.execute(query, {"rows": pyarrow.Table.from_batches(batches)})

    def _between(
        self, table: KuzuTable, columns: str, after: int, last: int, condition: str = ""
    ) -> list[list[Any]]:
        """Some columns of the rows whose keys are after `after` and up to `last`."""
        keys = f"n.key > {KEY_BASE + after} AND n.key <= {KEY_BASE + last}"
        return self._all(f"MATCH (n:{table.name}) WHERE {keys} {condition} RETURN {columns}")

    def _all(self, query: str, parameters: dict[str, Any] | None = None) -> list[list[Any]]:
        with self._lock, self._execute(query, parameters) as result:
            return cast("list[list[Any]]", result.get_all())

    def _execute(self, query: str, parameters: dict[str, Any] | None = None) -> kuzu.QueryResult:
        if not parameters:
            return cast(kuzu.QueryResult, self._connection.execute(query))
        # Passing text with parameters would prepare it each time, and leak what was prepared.
        if query not in self._prepared:
            self._prepared[query] = kuzu.PreparedStatement(self._connection, query)
        return cast(kuzu.QueryResult, self._connection.execute(self._prepared[query], parameters))


def _own(table: RowTable) -> str:
    """The list for a `RETURN` of the columns from which a table's rows are made."""
    return ", ".join(f"n.{name}" for name in table.own)


@cache
def _update(table: KuzuTable, bulk: bool) -> str:
    key, *changed = names = REPLACEMENT.columns
    load, given = (f"LOAD FROM $rows WITH {', '.join(names)}", "") if bulk else ("", "$")
    changes = ", ".join(f"n.{name} = {given}{name}" for name in changed)
    return f"{load} MATCH (n:{table.name} {{key: {given}{key}}}) SET {changes}"


@cache
def _insert(table: KuzuTable, bulk: bool) -> str:
    if bulk:
        return f"COPY {table.name} FROM $rows"
    if table is PARTICIPANT:
        return """MATCH (s:Statement {key: $statement}), (e:Entity {key: $entity})
            CREATE (s)-[:PARTICIPANT {role: $role, position: $position}]->(e)"""
    return f"CREATE (:{table.name} {{{', '.join(f'{name}: ${name}' for name in table.columns)}}})"
