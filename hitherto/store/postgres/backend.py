"""The port in PostgreSQL: one schema, which any number of processes read and write."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from hitherto.errors import InvalidError, StoreError
from hitherto.ontology.claims.claim import NO_SPACE
from hitherto.ontology.fold.rows import Changes
from hitherto.store.local.locks import LockTable
from hitherto.store.locations import PostgresUrl
from hitherto.store.port import Observation, Settings
from hitherto.store.postgres import compaction, soundness
from hitherto.store.postgres.cache import SpaceCaches
from hitherto.store.postgres.client.connections import Connections
from hitherto.store.postgres.client.failures import StoreGone
from hitherto.store.postgres.client.literals import numbers
from hitherto.store.postgres.client.url import options_of
from hitherto.store.postgres.keeping import Keeper
from hitherto.store.postgres.schema import SPACE, WRITERS, lock_name, open_schema
from hitherto.store.postgres.snapshot import BEGIN_READING, HeadsRequest, PostgresSnapshot
from hitherto.store.postgres.transaction import PostgresTransaction

INDEXED_EVERY = 128
"""A space's search indexes are stored each time that it has been given this many more rows.

That is often, since any process may be asked about a space that it has never seen.
"""

_BYTES_REMAIN = "what was erased is gone from every answer, but its bytes stay until `compact`"
_PATIENCE, _PATIENCE_AFTER_ERASURE = 30, 2  # seconds


class PostgresStore(Keeper):
    """The `Store` of the port, in PostgreSQL."""

    def __init__(self, url: PostgresUrl, settings: Settings, read_only: bool) -> None:
        """Open or create the store at a URL. `settings` are for a new one."""
        self._options = options_of(url)
        self.facts = open_schema(self._options, settings, not read_only)
        self.settings, self.read_only = self.facts.settings, read_only
        self.lineage: object = None
        self._start_afresh()

    @property
    def indexed_every(self) -> int | None:
        """`INDEXED_EVERY`; but a store that is only read keeps no search index."""
        return None if self.read_only else INDEXED_EVERY

    def now(self) -> int:
        """The time on the server's clock."""
        [[(clock,)]] = self.connections.once(f"SELECT {self.connections.schema}._clock()")
        return int(clock)

    def snapshot(self) -> PostgresSnapshot:
        """A snapshot of all that is committed."""
        return PostgresSnapshot.begin(self)

    def observe(self, spaces: Sequence[str]) -> Observation:
        """A snapshot that has some spaces' heads, with the time and whether any is locked."""
        names = [WRITERS, *((SPACE, space) for space in spaces)]
        locks = numbers(lock_name(self._options.schema, *name) for name in names)
        request = HeadsRequest(self, [NO_SPACE, *spaces])
        session, [[(clock, is_locked)], heads] = self.connections.start(
            f"{BEGIN_READING}; SELECT * FROM {self.connections.schema}._observe({locks}); "
            f"COMMIT AND CHAIN; {request.query}"
        )
        return Observation(request.snapshot(session, heads), clock, is_locked)

    def transaction(self) -> PostgresTransaction:
        """A transaction that holds no lock yet."""
        return PostgresTransaction(self)

    @contextmanager
    def own_writers_paused(self) -> Iterator[None]:
        """Wait for this process's transactions to end, and let none start inside the block."""
        owner = object()
        try:
            self.queues.acquire(owner, WRITERS, exclusive=True)
            yield
        finally:
            self.queues.release(owner)

    def cypher(
        self, query: str, parameters: Mapping[str, Any], max_rows: int, max_seconds: float
    ) -> tuple[list[str], list[list[Any]]]:
        """Refuse, and point to the views."""
        schema = self._options.schema
        hint = f"in PostgreSQL, read the SQL views, such as {schema}.statement and {schema}.entity"
        raise InvalidError("Cypher is for embedded stores", hint)

    def compact(self) -> None:
        """Write the tables anew. Every other call on the store waits meanwhile."""
        compaction.compact(self.connections, _PATIENCE)

    def compact_after_erasure(self) -> list[str]:
        """Compact if that is quick, and can be done now; or else give a notice that it is due."""
        try:
            if compaction.size_of(self.connections) > compaction.QUICK_BYTES:
                return [f"{_BYTES_REMAIN}, which stops a store of this size for a while"]
            compaction.compact(self.connections, _PATIENCE_AFTER_ERASURE)
        except StoreError as error:
            return [f"{_BYTES_REMAIN}: {error.message}"]
        return []

    def damage(self) -> list[str]:
        """In words, where columns, filings or heads do not follow from the rows' bodies."""
        return [problem for own in soundness.damage(self).values() for problem in own]

    def repair(self) -> None:
        """Write each damaged space anew from its rows' bodies."""
        for space in soundness.damage(self):
            with closing(self.transaction()) as transaction:
                transaction.lock(space)
                soundness.refile(*transaction.tables(), space)
                transaction.commit(Changes())

    def backup(self, path: Path) -> bool:
        """Return False, since it has no files of its own."""
        return False

    def is_gone(self) -> bool:
        """Whether its schema has been dropped, or has another store in it now."""
        try:
            self.snapshot().close()
        except StoreGone:
            return True
        return False

    def make_writable(self) -> None:
        """Allow writes."""
        self.read_only = False

    def abandon(self) -> None:
        """In a forked child, leave the connections to the parent, and make new ones when needed."""
        self.connections.abandon()
        self._start_afresh()

    def close(self) -> None:
        """Close the connections."""
        self.connections.close()
        self.caches = SpaceCaches()

    def _start_afresh(self) -> None:
        self.connections = Connections(self._options)
        self.caches, self.queues = SpaceCaches(), LockTable()
        self.lost_tokens: deque[int] = deque()
