"""A caller's own Cypher, kept to reading the graph, in processes of its own.

Some queries crash Kùzu, and some ignore its timeout while they fill the memory. So each runs in a
worker, which is killed when it passes a limit.
"""

from __future__ import annotations

import pickle
import re
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from hitherto.errors import (
    BusyError,
    Error,
    InvalidError,
    LimitError,
    ReadOnlyError,
    StoreError,
    suggestion,
)
from hitherto.ontology.fold.rows import StoredRow
from hitherto.ontology.names import checked_text
from hitherto.store.kuzu import processes

MOST_MEMORY = 2 * 2**30
"""How much one query may add to its worker's memory."""
_KEPT_MEMORY = 2**28  # a worker that a query has grown by more is not used again
_MOST_WORKERS = 8
_LOOK_AGAIN = 0.01
_PROBE_SECONDS, _PROBED_A_SECOND = 60, 2**20
_INERT = re.compile(
    r"""'(?:[^'\\]|\\.)*+' | "(?:[^"\\]|\\.)*+" | `[^`]*+` | //[^\r\n]*+ | /\*.*?(?:\*/|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_PARAMETER = re.compile(r"\$(\w+)")
_OPENING = re.compile(r"\s*(MATCH|OPTIONAL|UNWIND|WITH|RETURN|CALL)\b", re.IGNORECASE)
# A read-only transaction refuses writes, but not files, settings or a second statement.
_OUTSIDE = re.compile(
    r"LOAD\s+(FROM|WITH)\b | ;\s*\S"
    r"| (?<![.$A-Z_])CALL\b (?!\s*(show_tables|table_info|show_connection)\s*\()",
    re.VERBOSE | re.IGNORECASE,
)


class _WorkerDied(StoreError):
    """A worker's process ended without answering."""


class CypherWorker:
    """One process of `cypher_worker.py`, and the graph that it has open."""

    def __init__(self) -> None:
        import psutil

        self._process = processes.started("hitherto.store.kuzu.cypher_worker")
        self._meter = psutil.Process(self._process.pid)
        self._opened: object = None

    @property
    def alive(self) -> bool:
        """Whether its process is running."""
        return self._process.poll() is None

    def open_file(self, path: Path, version: int) -> None:
        """Have it open a graph's file, which must be at the commit with this number."""
        if self._opened != (path, version):
            self._ask("open_file", path, version)
            self._opened = path, version

    def open_rows(self, version: int, rows: Iterable[StoredRow]) -> None:
        """Have it copy the rows of a commit into a graph in memory, unless it has them."""
        if self._opened != version:
            self._ask("open_rows", list(rows))
            self._opened = version

    def probe(self, path: Path, read_only: bool) -> int:
        """Have it read all of a graph that may be damaged, and return the graph's last commit."""
        size = path.stat().st_size
        limits = _PROBE_SECONDS + size / _PROBED_A_SECOND, self._memory() + MOST_MEMORY + size
        return int(self._ask("probe", path, read_only, limits=limits))

    def close_graph(self) -> None:
        """Have it close its graph, so that the file can be written."""
        if self._opened is not None:
            self._opened = None
            self._ask("close")

    def read(
        self, query: str, parameters: Mapping[str, Any], max_rows: int, max_seconds: float
    ) -> tuple[list[str], list[list[Any]]]:
        """Run a query, and return its columns and rows. It is refused if it passes a limit."""
        for name in _PARAMETER.findall(_INERT.sub(" ", query)):
            if name not in parameters:  # Kùzu would drop the condition that has it
                raise InvalidError(f"no value is given for `${name}`", suggestion(name, parameters))
        try:
            packed = pickle.dumps(dict(parameters))
        except (pickle.PicklingError, TypeError, AttributeError, RecursionError) as error:
            raise InvalidError(f"a parameter cannot be given to Kùzu: {error}") from None
        memory = self._memory()
        try:
            answer: tuple[list[str], list[list[Any]]] = self._ask(
                "read", query, packed, max_rows, limits=(max_seconds, memory + MOST_MEMORY)
            )
        except _WorkerDied:
            message = "Kùzu crashed on this query, in a process of its own"
            raise InvalidError(
                message, "the store is unharmed; write the query another way"
            ) from None
        finally:
            if self._memory() > memory + _KEPT_MEMORY:
                self.stop()
        return answer

    def stop(self) -> None:
        """End its process."""
        self._process.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                assert pipe
                pipe.close()

    def _ask(self, *request: object, limits: tuple[float, int] | None = None) -> Any:
        """Send a request, and return its result or raise its error.

        The process is stopped if it passes `limits`, of seconds and bytes, or on an interrupt.
        """
        reply: Future[Any] = Future()
        started = time.monotonic()
        try:
            threading.Thread(target=self._exchange, args=[request, reply], daemon=True).start()
            while not wait([reply], _LOOK_AGAIN).done:
                if limits and time.monotonic() - started > limits[0]:
                    raise LimitError(f"the query ran for more than {limits[0]:g} seconds")
                if limits and self._memory() > limits[1]:
                    raise too_much_memory()
            result = reply.result()
        except BaseException:
            self.stop()
            raise
        if isinstance(result, Error):
            raise result
        return result

    def _exchange(self, request: object, reply: Future[Any]) -> None:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            reply.set_result(pickle.load(self._process.stdout))
        except Exception:  # whatever it was, no answer will come
            reply.set_exception(_WorkerDied("the process that runs Cypher stopped"))

    def _memory(self) -> int:
        import psutil

        try:
            # On Windows, a virtual environment's Python starts the real one as its child.
            children = self._meter.children() if sys.platform == "win32" else []
            return sum(process.memory_info().rss for process in (self._meter, *children))
        except psutil.Error:
            return 0


class CypherWorkers:
    """A store's workers. They are started when needed, and kept for the next query."""

    def __init__(self) -> None:
        self._idle: list[CypherWorker] = []
        self._places = threading.BoundedSemaphore(_MOST_WORKERS)
        self._era = 0
        """Goes up when the open graphs are outdated. A worker lent before that is not kept."""

    @contextmanager
    def worker(self, query: str, max_seconds: float) -> Iterator[CypherWorker]:
        """Lend a worker for a query, which is refused if it would write, or reach outside."""
        words = _INERT.sub(" ", checked_text(query, "a Cypher query", 100_000))
        if not _OPENING.match(words) or _OUTSIDE.search(words):
            raise refusal()
        if not self._places.acquire(timeout=min(max_seconds, threading.TIMEOUT_MAX)):
            raise BusyError(f"{_MOST_WORKERS} Cypher queries are running", "try again")
        try:
            worker, era = next(self._taken(), None) or self._started(), self._era
            try:
                yield worker
            finally:
                if worker.alive and era == self._era:
                    self._idle.append(worker)
                else:
                    worker.stop()
        finally:
            self._places.release()

    def close_graphs(self) -> None:
        """Have the idle workers close their graphs."""
        for worker in list(self._taken()):
            with suppress(Error):
                worker.close_graph()
                self._idle.append(worker)

    def stop_idle(self) -> None:
        """Stop the idle workers. Those that are busy are stopped when they are done."""
        self._era += 1
        for worker in self._taken():
            worker.stop()

    def _taken(self) -> Iterator[CypherWorker]:
        """Take idle workers that are alive, one at a time."""
        with suppress(IndexError):
            while worker := self._idle.pop():
                if worker.alive:
                    yield worker

    def _started(self) -> CypherWorker:
        try:
            return CypherWorker()
        except OSError as error:
            raise StoreError(f"a process for Cypher could not be started: {error}") from None


def probed_version(path: Path, read_only: bool) -> int | None:
    """The last commit of a graph that may be damaged; None unless Kùzu can read all of it."""
    if not path.is_file():
        return None
    worker = CypherWorker()
    try:
        return worker.probe(path, read_only)
    except Error:
        return None
    finally:
        worker.stop()


def refusal() -> ReadOnlyError:
    """The error for a query that does more than read."""
    hint = "start it with MATCH, UNWIND, WITH or RETURN, and write with run()"
    return ReadOnlyError("cypher() runs one query, which only reads the graph", hint)


def too_much_memory() -> LimitError:
    """The error for a query that needs too much memory."""
    return LimitError("the query needs more memory than it may have", "ask for less at once")
