"""The process that runs a caller's Cypher. It answers pickled requests on its standard input."""

from __future__ import annotations

import pickle
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any, cast

import kuzu

from hitherto.errors import Error, InvalidError, LimitError, StoreError
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import StoredRow, Version
from hitherto.store.kuzu.cypher import refusal, too_much_memory
from hitherto.store.kuzu.engine import Engine
from hitherto.store.kuzu.processes import attach_to_parent
from hitherto.store.kuzu.resources import SCANNING_POOL
from hitherto.store.kuzu.tables import DERIVED, Position
from hitherto.store.kuzu.updates import GraphUpdate, write_updates


class _OpenGraph:
    """The one graph that a worker has open. A request names one of its methods."""

    def __init__(self) -> None:
        self._engine: Engine | None = None

    def open_file(self, path: Path, version: int) -> None:
        """Open a graph's file to read. It is refused unless it is at this commit."""
        self.close()
        self._engine = Engine(path, read_only=True)
        if self._engine.position().version != version:
            raise StoreError("the graph is not up to date")

    def open_rows(self, rows: list[StoredRow]) -> None:
        """Make a graph of these rows, in memory."""
        self.close()
        engine = self._engine = Engine(None)
        write_updates(lambda: nullcontext(engine), [GraphUpdate.of_rows(rows)], Position())

    def probe(self, path: Path, read_only: bool) -> int:
        """Read all of a graph's file, and return its last commit. Damage may end the process."""
        with Engine(path, read_only, pool=SCANNING_POOL) as engine:
            position = engine.position()
            for keys in position.key_ranges(Claim):
                engine.claims(keys)
            for keys in position.key_ranges(Version):
                engine.participants(keys)
                for table in DERIVED:
                    engine.derived(table, keys)
            return engine.position().version

    def close(self) -> None:
        """Close the graph, if one is open."""
        if self._engine:
            self._engine.close()
        self._engine = None

    def read(self, query: str, packed: bytes, max_rows: int) -> tuple[list[str], list[list[Any]]]:
        """The columns and rows of a query, with its pickled parameters."""
        assert self._engine
        with kuzu.Connection(self._engine.database) as connection:
            connection.execute("BEGIN TRANSACTION READ ONLY")
            try:
                result = cast(kuzu.QueryResult, connection.execute(query, pickle.loads(packed)))
                with result:
                    if result.get_num_tuples() <= max_rows:
                        return result.get_column_names(), cast("list[list[Any]]", result.get_all())
            except Exception as error:  # Kùzu's values and the caller's can raise anything
                if "read-only" in str(error):
                    raise refusal() from None
                if isinstance(error, MemoryError) or "buffer pool is full" in str(error):
                    raise too_much_memory() from None
                raise InvalidError(f"Kùzu could not run the query: {error}") from None
        raise LimitError(f"the answer has more than {max_rows:,} rows", "add a LIMIT")


def main() -> None:
    """Answer requests until the input ends."""
    replies = attach_to_parent()
    graph = _OpenGraph()
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        method, *arguments = pickle.load(sys.stdin.buffer)
        try:
            reply = getattr(graph, method)(*arguments)
        except Error as error:
            reply = error
        except (RuntimeError, OSError) as error:
            reply = StoreError(f"Kùzu could not open the graph: {error}")
        pickle.dump(reply, replies)
        replies.flush()
        del reply, arguments


if __name__ == "__main__":
    main()
