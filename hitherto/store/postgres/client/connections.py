"""A process's connections to one store: pooled, made again when lost, and dropped by a fork.

No connection has any state between transactions, so a pooler may stand in between.
"""

from __future__ import annotations

import ctypes
import os
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from weakref import WeakSet

import psycopg
from psycopg.pq import TransactionStatus
from psycopg_pool import ConnectionPool, PoolClosed, PoolTimeout

from hitherto.errors import BusyError, StoreError
from hitherto.store.postgres.client.failures import ConnectionLost, NotPrimary, failure, unreachable
from hitherto.store.postgres.client.url import UrlOptions

Result = list[tuple[Any, ...]]
BEGIN_WRITING = "BEGIN ISOLATION LEVEL READ COMMITTED"

_SETTINGS: dict[str, Any] = {
    "autocommit": True,
    "prepare_threshold": None,
    "cursor_factory": psycopg.RawCursor,
}
_MOST_WAITED = 30  # seconds, for a turn to use the pool
_LOOK_AGAIN = 0.25
_CONNECTIONS_PER_TURN = 4  # as when a writer reads another space, and stores its search index


def connect(options: UrlOptions) -> psycopg.Connection[Any]:
    """A connection outside the pool. If there can be none, the error says why, at once."""
    try:
        return psycopg.connect(options.conninfo, **_SETTINGS)
    except psycopg.Error as error:
        raise unreachable(options.shown, error) from None


class _Turns:
    """Limits how many threads use the pool. One that has a turn never waits for another.

    Readers and writers take turns apart, so that writers who wait for a space keep no reader out.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._changed = threading.Condition()
        self._sessions: dict[bool, Counter[int]] = {False: Counter(), True: Counter()}

    def take(self, thread: int, writes: bool) -> None:
        own, other = self._sessions[writes], self._sessions[not writes]
        with self._changed:
            is_next = thread in own or thread in other or len(own) < self._size
            if not (is_next or self._changed.wait_for(lambda: len(own) < self._size, _MOST_WAITED)):
                doing = "writing" if writes else "reading"
                message = f"{self._size} threads of this process have long been {doing}"
                raise BusyError(message, "try again, or raise `pool_size` in the URL")
            own[thread] += 1

    def give_back(self, thread: int, writes: bool) -> None:
        own = self._sessions[writes]
        with self._changed:
            own[thread] -= 1
            if not own[thread]:
                del own[thread]
                self._changed.notify_all()


class Connections:
    """Gives out sessions. The pool, and its threads, start with the first."""

    def __init__(self, options: UrlOptions) -> None:
        self.options = options
        self.schema = f'"{options.schema}"'
        self.is_inherited = False
        self.turns = _Turns(options.pool_size)
        self._made: WeakSet[psycopg.Connection[Any]] = WeakSet()
        self._refusal: psycopg.Error | None = None
        owner = self

        class Watched(psycopg.Connection[Any]):
            """Tells of each attempt to connect, which the pool makes on a thread of its own."""

            @classmethod
            def connect(cls, *arguments: Any, **settings: Any) -> Any:
                try:
                    owner._made.add(connection := super().connect(*arguments, **settings))
                except psycopg.Error as error:
                    owner._refusal = error
                    raise
                owner._refusal = None
                return connection

        self.pool: ConnectionPool[Any] = ConnectionPool(
            options.conninfo,
            connection_class=Watched,
            kwargs=_SETTINGS,
            min_size=0,
            max_size=2 * options.pool_size * _CONNECTIONS_PER_TURN,
            open=False,
            name="hitherto-postgres",
            reconnect_timeout=_LOOK_AGAIN,
            num_workers=1,
        )

    def start(self, query: str, writes: bool = False) -> tuple[Session, list[Result]]:
        """A session, and the results of its first statements. The caller must close it.

        If the connection proves lost they are sent again, so they must be harmless to repeat.
        """
        deadline, is_drained = None, False
        while True:
            session = Session(self, writes)
            try:
                session.connection = self._connection(deadline)
                return session, session.run(query)
            except NotPrimary:
                session.close()
                if is_drained:
                    raise
                self.pool.drain()
                is_drained = True
            except ConnectionLost:
                session.close()
                if deadline is None:
                    deadline = time.monotonic() + self.options.reconnect_seconds
                elif time.monotonic() > deadline:
                    raise
                else:
                    time.sleep(_LOOK_AGAIN / 5)
            except BaseException:
                session.close()
                raise

    def once(self, query: str) -> list[Result]:
        """The results of statements that leave no transaction open, and are harmless to repeat."""
        session, results = self.start(query)
        session.close()
        return results

    def abandon(self) -> None:
        """In a forked child, let go of the parent's sockets without a word to the server.

        A copy left open would keep the parent's locks alive after it.
        """
        self.is_inherited = True
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self.pool))  # whose threads are not here
        nothing = os.open(os.devnull, os.O_RDWR)
        for connection in list(self._made):
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(connection))
            with suppress(psycopg.Error):
                os.dup2(nothing, connection.fileno(), inheritable=False)
        os.close(nothing)

    def close(self) -> None:
        """Close the idle connections, and each of the others when its session ends."""
        self.pool.close()

    def _connection(self, deadline: float | None) -> psycopg.Connection[Any]:
        """A connection from the pool, once the server can be reached."""
        deadline = deadline or time.monotonic() + self.options.reconnect_seconds
        while True:
            try:
                if self.pool.closed:
                    self.pool.open()
                connection: psycopg.Connection[Any] = self.pool.getconn(_LOOK_AGAIN)
                return connection
            except PoolTimeout:
                if time.monotonic() > deadline:
                    cause = self._refusal or psycopg.Error("the server does not answer")
                    raise unreachable(self.options.shown, cause) from None
            except (PoolClosed, psycopg.OperationalError):
                raise StoreError("the store is closed") from None


class Session:
    """One connection, for one transaction. Every failure of it is a `StoreError`."""

    connection: psycopg.Connection[Any] | None = None
    _thread: int | None = None

    def __init__(self, connections: Connections, writes: bool) -> None:
        """Wait for a turn to use the pool."""
        self.schema = connections.schema
        self._connections, self._writes = connections, writes
        self.lost: ConnectionLost | None = None
        connections.turns.take(thread := threading.get_ident(), writes)
        self._thread = thread

    @property
    def is_inherited(self) -> bool:
        """Whether it belongs to the process that this one was forked from."""
        return self._connections.is_inherited

    def run(self, query: str, parameters: Sequence[object] | None = None) -> list[Result]:
        """Send statements in one round trip, and return the rows of each that gives any."""
        if self.is_inherited:
            raise StoreError("this call was begun before a fork, and belongs to the parent")
        if self.connection is None:
            raise self.lost or StoreError("this read or write has ended")
        try:
            cursor, results = self.connection.execute(query.encode(), parameters), []
            while True:
                if cursor.pgresult and cursor.pgresult.nfields:
                    results.append(cursor.fetchall())
                if not cursor.nextset():
                    return results
        except psycopg.Error as error:
            problem = failure(self._connections.options.shown, error, self.connection.closed)
        if isinstance(problem, ConnectionLost):
            self.lost = problem
            self.connection.close()
            self.close()
        raise problem

    def all(self, query: str, parameters: Sequence[object] | None = None) -> Result:
        """The rows of one statement."""
        return self.run(query, parameters)[0]

    def close(self) -> None:
        """Roll back whatever is open, and give the connection back. Doing so again is harmless."""
        if self.is_inherited:
            return
        connection, self.connection = self.connection, None
        thread, self._thread = self._thread, None
        try:
            if connection and connection.pgconn.transaction_status != TransactionStatus.IDLE:
                with suppress(psycopg.Error):
                    connection.rollback()
        finally:
            if connection:
                if connection.pgconn.transaction_status != TransactionStatus.IDLE:
                    connection.close()
                self._connections.pool.putconn(connection)
            if thread is not None:
                self._connections.turns.give_back(thread, self._writes)
