"""Kùzu itself. All the Cypher that Hitherto writes is here, with the guards that 0.11.3 needs."""

from __future__ import annotations

import importlib.util  # noqa: F401  (Kùzu's Arrow scan fails unless this is imported)
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import kuzu

from hitherto.ontology.claims import Claim
from hitherto.ontology.rows import Row
from hitherto.store.port import Head
from hitherto.store.tables import (
    CLAIM,
    PARTICIPANT,
    REPLACEMENT,
    SCHEMA,
    Cells,
    RowTable,
    Table,
)

BULK = 1000
"""From this many rows, `COPY` and the checkpoint that it forces beat one `CREATE` a row."""

_KEY_LOOKUPS = 200  # above this many keys, one scan is quicker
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
        with self._lock:
            self._prepared = {}
            self._connection.close()
            self.database.close()

    def head(self) -> Head:
        [(seq, recorded_at)] = self._all("MATCH (c:Claim) RETURN max(c.seq), max(c.recorded_at)")
        return Head(seq, recorded_at) if seq else Head()

    def claims(self, seqs: Collection[int]) -> list[Claim]:
        if len(seqs) > _KEY_LOOKUPS:
            query = f"UNWIND $seqs AS seq MATCH (n:Claim) WHERE n.seq = seq RETURN {_own(CLAIM)}"
            found = self._all(query, {"seqs": list(seqs)})
        else:
            query = f"MATCH (n:Claim {{key: $key}}) RETURN {_own(CLAIM)}"
            found = [cells for seq in seqs for cells in self._all(query, {"key": str(seq)})]
        return cast("list[Claim]", list(map(CLAIM.row, found)))

    def ledger(self, after: int, last: int) -> Iterator[Claim]:
        query = f"MATCH (n:Claim) WHERE n.seq > $after AND n.seq <= $last RETURN {_own(CLAIM)}"
        for start in range(after, last, _PAGE):
            page = self._all(query, {"after": start, "last": min(last, start + _PAGE)})
            yield from cast("Iterator[Claim]", map(CLAIM.row, sorted(page)))

    def scan(self, table: RowTable) -> Iterator[tuple[int, Row]]:
        """Every row of a derived table with its key, the void ones too."""
        with self._lock:
            result = self._execute(f"MATCH (n:{table.name}) RETURN n.key, {_own(table)}")
            with result:
                while result.has_next():
                    key, *cells = result.get_next()
                    yield int(key), table.row(cells)

    def write(
        self, inserts: Mapping[Table, Sequence[Cells]], updates: Mapping[Table, Sequence[Cells]]
    ) -> None:
        """One transaction. After a failure, call `recover` before anything else."""
        bulk = sum(map(len, (*inserts.values(), *updates.values()))) >= BULK
        with self._lock:
            self._execute("BEGIN TRANSACTION")
            for table, rows in updates.items():
                change = "SET n.current = {0}current, n.replaced_at = {0}replaced_at"
                match = f"MATCH (n:{table.name} {{{{key: {{0}}key}}}}) {change}"
                if bulk:
                    load = "LOAD FROM $rows WITH key, current, replaced_at"
                    self._load(f"{load} {match.format('')}", REPLACEMENT, rows)
                else:
                    self._each(match.format("$"), REPLACEMENT, rows)
            for table, rows in inserts.items():
                if bulk:
                    self._load(f"COPY {table.name} FROM $rows", table, rows)
                else:
                    self._each(_create(table), table, rows)
            self._execute("COMMIT")

    def recover(self) -> None:
        """Kùzu's state can be wrong after a failed transaction, until it is opened again."""
        with self._lock:
            with suppress(RuntimeError):
                self._execute("ROLLBACK")
            if self._path:
                self.close()
                self._open()

    def _each(self, query: str, table: Table, rows: Sequence[Cells]) -> None:
        for cells in rows:
            self._execute(query, dict(zip(table.columns, cells, strict=True)))

    def _load(self, query: str, table: Table, rows: Sequence[Cells]) -> None:
        import pyarrow

        if rows:
            types = {"STRING": "string", "INT64": "int64", "BOOL": "bool", "DOUBLE": "double"}
            columns = zip(table.columns.items(), zip(*rows, strict=True), strict=True)
            arrays = {name: pyarrow.array(cells, types[type]) for (name, type), cells in columns}
            self._connection.execute(query, {"rows": pyarrow.table(arrays)})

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
    return ", ".join(f"n.{name}" for name in table.columns if name not in ("key", "current"))


@cache
def _create(table: Table) -> str:
    if table is PARTICIPANT:
        return """MATCH (s:Statement {key: $statement}), (e:Entity {key: $entity})
            CREATE (s)-[:PARTICIPANT {role: $role, position: $position}]->(e)"""
    return f"CREATE (:{table.name} {{{', '.join(f'{name}: ${name}' for name in table.columns)}}})"
