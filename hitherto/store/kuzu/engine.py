"""Kùzu itself: the Cypher that reads and writes rows, with the guards that 0.11.3 needs.

The schema's Cypher is in `tables.py` and `migrations.py`, and `cypher.py` runs a caller's own.
"""

from __future__ import annotations

import importlib.util  # noqa: F401  (Kùzu's Arrow scan fails unless this is imported)
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self, cast

import msgspec
from msgspec.structs import asdict

from hitherto.interrupts import uninterrupted
from hitherto.ontology.claims.claim import Claim
from hitherto.store.kuzu import resources
from hitherto.store.kuzu.tables import (
    CLAIM,
    ENTITY,
    KEY_BASE,
    PARTICIPANT,
    REPLACEMENT,
    SCHEMA,
    UNCHECKED,
    KuzuCells,
    KuzuColumns,
    KuzuTable,
    Position,
    RowTable,
    checksum,
)
from hitherto.store.port import RowsByKey

with uninterrupted():
    import kuzu

BULK = 500
"""From this many rows, `COPY` and the checkpoint that it forces beat one `CREATE` a row."""

_CLAIM_CELLS = """n.seq, encode(n.space), n.learned_at, n.recorded_at, encode(n.op),
    encode(n.body), encode(n.origin), n.checksum"""  # as bytes, since damage may not be UTF-8


class GraphInUse(RuntimeError):
    """Another process has the graph's file open."""


class Engine:
    """One Kùzu database, for one thread. Its failures are `RuntimeError`s.

    Kùzu can crash if Ctrl-C strikes while it is running, so that is held back during each call.
    """

    def __init__(
        self, path: Path | None, read_only: bool = False, growth: int = 0, pool: int | None = None
    ) -> None:
        """Open or create a database, which is to grow by no more than about `growth` bytes.

        `pool` is the memory for its pages, if that is to be less than the most that is allowed.
        """
        is_new = path is None or not (read_only or path.exists())
        size = growth + (path.stat().st_size if path and not is_new else 0)
        self._prepared: dict[str, kuzu.PreparedStatement] = {}
        # Left to the collector, it would close late, and write to whatever is then at the path.
        with ExitStack() as failing:
            with uninterrupted():
                self.database = _opened(path, read_only, size, pool)
                self._connection = kuzu.Connection(self.database)
                failing.callback(self.close)
            if is_new:
                self.alter(";".join(["BEGIN TRANSACTION", *SCHEMA, "COMMIT"]))
            failing.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the database, and give back the memory that it took."""
        with uninterrupted():
            self._prepared = {}
            self._connection.close()
            self.database.close()
        resources.return_freed_memory()

    def position(self) -> Position:
        """How far the graph has come."""
        fields = ", ".join(f"n.{name}" for name in Position.__struct_fields__)
        for cells in self.all(f"MATCH (n:Position) RETURN {fields}"):
            return Position(*cells)
        raise RuntimeError("the graph does not say how far it has come")

    def set_position(self, position: Position) -> None:
        """Record how far the graph has come."""
        fields = ", ".join(f"n.{name} = {value}" for name, value in asdict(position).items())
        self.all(f"MATCH (n:Position) SET {fields}")

    def claims(self, keys: range) -> dict[int, Claim | None]:
        """The claims with a range of keys. One that fails its checksum is None."""
        return {
            -key: _checked_claim(*cells) for key, *cells in self._range(CLAIM, _CLAIM_CELLS, keys)
        }

    def derived(self, table: RowTable, keys: range) -> RowsByKey:
        """The rows with a range of keys, in a table that a fold gives."""
        columns = ", ".join(f"n.{name}" for name in table.own)
        return {key: table.row(cells) for key, *cells in self._range(table, columns, keys)}

    def participants(self, keys: range) -> Iterator[KuzuCells]:
        """The edges of the statements with a range of keys, as `PARTICIPANT` has their cells."""
        edges = f"MATCH (n:Statement)-[p:PARTICIPANT]->(e:Entity) WHERE {_among(keys)}"
        return map(tuple, self.all(f"{edges} RETURN n.key, e.key, p.role, p.position"))

    def count(self, table: KuzuTable) -> int:
        """How many rows a table has."""
        pattern = "()-[n:PARTICIPANT]->()" if table is PARTICIPANT else f"(n:{table.name})"
        return int(self.all(f"MATCH {pattern} RETURN count(*)")[0][0])

    def entities_among(self, keys: Collection[str]) -> set[str]:
        """Those of some entities' keys that have a node."""
        return {key for [key] in self._by_key(ENTITY, list(keys), "RETURN n.key")}

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit the block's writes together. After a failure, the engine must be closed."""
        self.all("BEGIN TRANSACTION")
        yield
        self.all("COMMIT")

    def insert(self, table: KuzuTable, pages: Iterable[KuzuColumns], bulk: bool) -> None:
        """Insert rows. All the inserts of one transaction must agree on `bulk`."""
        if bulk:
            self._load(f"COPY {table.name} FROM $rows", table, pages)
        elif table is PARTICIPANT:
            query = """MATCH (s:Statement {key: $statement}), (e:Entity {key: $entity})
                CREATE (s)-[:PARTICIPANT {role: $role, position: $position}]->(e)"""
            self._each(query, table, pages)
        else:
            cells = ", ".join(f"{name}: ${name}" for name in table.columns)
            self._each(f"CREATE (:{table.name} {{{cells}}})", table, pages)

    def replace(self, table: KuzuTable, replacements: KuzuColumns, bulk: bool) -> None:
        """Give some rows another `replaced_at`, from the columns of `REPLACEMENT`."""
        key, *changed = names = REPLACEMENT.columns
        load, given = (f"LOAD FROM $rows WITH {', '.join(names)}", "") if bulk else ("", "$")
        changes = ", ".join(f"n.{name} = {given}{name}" for name in changed)
        query = f"{load} MATCH (n:{table.name} {{key: {given}{key}}}) SET {changes}"
        (self._load if bulk else self._each)(query, REPLACEMENT, [replacements])

    def rename(self, entities: KuzuColumns) -> None:
        """Give some entities' nodes the cells of these columns of `ENTITY`."""
        cells = ", ".join(f"n.{name} = ${name}" for name in list(ENTITY.columns)[1:])
        self._each(f"MATCH (n:Entity {{key: $key}}) SET {cells}", ENTITY, [entities])

    def delete(self, table: KuzuTable, keys: Sequence[int | str]) -> None:
        """Delete some nodes, with their edges. Their bytes stay in the file."""
        self._by_key(table, keys, "DETACH DELETE n")

    def alter(self, script: str) -> None:
        """Run some statements, such as those that change the schema."""
        for statement in script.split(";"):
            self.all(statement)

    def all(self, query: str, parameters: dict[str, Any] | None = None) -> list[list[Any]]:
        """The rows of one statement."""
        # Passing text with parameters would prepare it each time, and leak what was prepared.
        if parameters and query not in self._prepared:
            with uninterrupted():
                self._prepared[query] = kuzu.PreparedStatement(self._connection, query)
        return self._rows(query, parameters)

    def _rows(self, query: str, parameters: dict[str, Any] | None) -> list[list[Any]]:
        """Run a statement. Its result is closed at once: one that outlives Kùzu crashes it."""
        with uninterrupted():
            result = self._connection.execute(self._prepared.get(query, query), parameters)
            with cast(kuzu.QueryResult, result) as rows:
                return cast("list[list[Any]]", rows.get_all())

    def _by_key(self, table: KuzuTable, keys: Sequence[int | str], action: str) -> list[list[Any]]:
        """The rows that an action gives for each node `n` with one of these keys."""
        if len(keys) < BULK:
            query = f"MATCH (n:{table.name} {{key: $key}}) {action}"
            return [cells for key in keys for cells in self.all(query, {"key": key})]
        query = f"LOAD FROM $rows WITH key MATCH (n:{table.name} {{key: key}}) {action}"
        return self._load(query, KuzuTable("", f"key {table.columns['key']}"), [[keys]])

    def _each(self, query: str, table: KuzuTable, pages: Iterable[KuzuColumns]) -> None:
        """Run a query once for each row, with the row's cells as its parameters."""
        for page in pages:
            for row in zip(*page, strict=True):
                cells = [cell.decode() if type(cell) is bytes else cell for cell in row]
                self.all(query, dict(zip(table.columns, cells, strict=True)))

    def _load(self, query: str, table: KuzuTable, pages: Iterable[KuzuColumns]) -> list[list[Any]]:
        """Run a query once, with all of the rows as the Arrow table `$rows`."""
        with uninterrupted():
            import pyarrow
        batches = [compact(table, page) for page in pages if len(page) and len(page[0])]
        if not batches:
            return []
        return self._rows(query, {"rows": pyarrow.Table.from_batches(batches)})

    def _range(self, table: KuzuTable, columns: str, keys: range) -> list[list[Any]]:
        """The number and some columns of each row with a range of keys, in order."""
        query = f"MATCH (n:{table.name}) WHERE {_among(keys)} RETURN n.key - {KEY_BASE}, {columns}"
        return sorted(self.all(query), key=lambda cells: cells[0])


def compact(table: KuzuTable, page: Any) -> Any:
    """Some rows' columns as an Arrow batch, which takes far less memory, and is for `bulk` only."""
    with uninterrupted():  # it imports pandas, which an interrupt leaves broken for good
        import pyarrow

        if isinstance(page, pyarrow.RecordBatch):
            return page
        schema = pyarrow.schema([(name, type.lower()) for name, type in table.columns.items()])
        return pyarrow.record_batch(page, schema)


def _among(keys: range) -> str:
    """The condition that the node `n` is a row with one of a range of keys."""
    first, last = sorted((abs(keys[0]), abs(keys[-1])))
    return f"n.key >= {KEY_BASE + first} AND n.key <= {KEY_BASE + last}"


def _opened(path: Path | None, read_only: bool, size: int, pool: int | None) -> kuzu.Database:
    try:
        return kuzu.Database(
            cast(str, resources.file_name(path)) if path else ":memory:",
            buffer_pool_size=min(pool or sys.maxsize, resources.buffer_pool(path is None, size)),
            max_db_size=resources.address_space(size),
            read_only=read_only,
            max_num_threads=0 if read_only or path is None else 1,  # each would buffer a node group
        )
    except RuntimeError as error:
        if "Could not set lock" in str(error):
            raise GraphInUse(str(error)) from None
        raise resources.explained(error) from None


def _checked_claim(*cells: Any) -> Claim | None:
    """The claim of `_CLAIM_CELLS`, or None if they are damaged."""
    seq, space, learned_at, recorded_at, op, body, origin, stated = cells
    try:
        own = seq, space.decode(), learned_at, recorded_at, op.decode(), body, origin
        return cast(Claim, CLAIM.row(own)) if stated in (UNCHECKED, checksum(*own)) else None
    except (UnicodeError, msgspec.DecodeError):
        return None
