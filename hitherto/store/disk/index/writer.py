"""The index's file, with its one writer and its readers.

SQLite's write-ahead mode gives each reader a snapshot, without a lock that anyone waits for.
"""

from __future__ import annotations

import os
import secrets
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote
from weakref import WeakSet

from msgspec.structs import replace

from hitherto.progress import Stage
from hitherto.store.disk.delta import Commit
from hitherto.store.disk.durability import sync
from hitherto.store.disk.index import layout
from hitherto.store.disk.index.reader import IndexReader
from hitherto.store.disk.index.row_writer import RowWriter
from hitherto.store.kuzu.tables import Position
from hitherto.store.port import RowsByKey

INDEX_FILE = "index.sqlite"

_IDLE_READERS = 8
# The journal has every commit that a power cut could take, so none is synced here.
_WITH_A_LOG = """PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
    PRAGMA journal_size_limit = 8000000"""


class Index:
    """A store's rows in SQLite. One thread at a time may write, and any number read."""

    def __init__(self, path: Path | None, read_only: bool = False) -> None:
        """Open an index, or create one; with no path, in memory. A read-only one never changes."""
        self.path = path
        if path:
            self._uri = uri(path, "mode=ro&immutable=1" if read_only else "mode=rwc")
        else:
            self._uri = f"file:{secrets.token_hex(8)}?mode=memory&cache=shared"
        is_new = not (path and path.exists())
        self._db = connect(self._uri)
        self._idle: list[IndexReader] = []
        self._readers: WeakSet[IndexReader] = WeakSet()
        self._closed = False
        self._writes = 0
        self.own = IndexReader(self._db)
        """The writer's own reads."""
        try:
            if path and not read_only:
                self._db.executescript(_WITH_A_LOG)
            if is_new:
                self._db.executescript(layout.SCHEMA)
            self.position = self.own.position()
        except BaseException:
            self._db.close()
            raise

    def lend(self) -> IndexReader:
        """A reader with a snapshot of the latest commit. Give it back with `take_back`."""
        try:
            reader = self._idle.pop()
        except IndexError:
            reader = IndexReader(connect(self._uri.replace("mode=rwc", "mode=rw")))
            self._readers.add(reader)
        if reader.writes != (writes := self._writes):
            reader.begin()
            reader.writes = writes
        return reader

    def take_back(self, reader: IndexReader) -> None:
        """Keep a reader for the next snapshot, which is the same one until something is written."""
        if self._closed or len(self._idle) >= _IDLE_READERS:
            reader.db.close()
            return
        if reader.writes != self._writes:
            reader.end()
        self._idle.append(reader)

    @contextmanager
    def reading(self) -> Iterator[IndexReader]:
        """A reader that is lent for the block."""
        reader = self.lend()
        try:
            yield reader
        finally:
            self.take_back(reader)

    def connections(self) -> list[sqlite3.Connection]:
        """Every connection that is open."""
        return [self._db, *(reader.db for reader in self._readers)]

    def mark(self, closed: bool) -> None:
        """Record whether a writer has it open: in the main file, since the log may be lost."""
        self._prepare_to_write()
        self._db.execute("UPDATE position SET closed = ?", (closed,))
        self._db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def sync(self) -> None:
        """Force every commit so far to disk."""
        if self.path and (log := Path(f"{self.path}-wal")).exists():
            sync(log)

    def close(self) -> None:
        """Close the connections. One that is lent is closed when it is given back."""
        self._closed = True
        while self._idle:
            self._idle.pop().db.close()
        self._db.close()

    def copy(self, path: Path) -> Index:
        """A copy of the latest commit in a new file, which has no byte of any row deleted."""
        with closing(connect(self._uri)) as source:
            source.execute("VACUUM INTO ?", (uri(path, "mode=rwc"),))
        with closing(connect(uri(path, "mode=rw"))) as copy:
            copy.execute("UPDATE position SET residue = 0")
        return Index(path)

    def load(self, source: IndexReader) -> None:
        """Become a copy of another index."""
        source.db.backup(self._db)
        self.position = self.own.position()

    @contextmanager
    def changing(self, commit: Commit) -> Iterator[None]:
        """Make a commit's changes in a transaction, undone unless the block calls `commit`."""
        self._prepare_to_write()
        staged = commit.staged
        try:
            if staged:
                staged.attach_to(self._db)
            self._db.execute("BEGIN")
            rows = RowWriter(self.own, self.position, commit.version)
            if staged:
                staged.copy_to(rows)
            for delta in () if staged else commit.deltas():
                rows.apply(delta)
            self._next = rows.finish(commit.erasure)
            yield
        finally:
            self._db.rollback()
            if staged:
                staged.detach_from(self._db)

    def commit(self) -> None:
        """Commit the transaction of `changing`."""
        try:
            self._db.execute("COMMIT")
        finally:
            self._writes += 1
        self.position = self._next

    def apply(self, commits: Iterable[Commit]) -> None:
        """Commit some commits that are durable already."""
        for commit in commits:
            with self.changing(commit):
                self.commit()

    def fill(
        self, pages: Iterable[RowsByKey], position: Position, accept_loss: bool = False
    ) -> None:
        """Give an empty index, which nobody reads yet, all the rows of a store at a position."""
        self._db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN")
        rows = RowWriter(self.own, self.position, position.version)
        with Stage("writing the index", position.claims + position.last_key) as stage:
            for page in pages:
                rows.insert(page)
                stage.advance(len(page))
        claims = rows.finish(None).claims
        if (lost := position.claims - claims) > 0 and not accept_loss:
            raise OSError(f"{lost:,} of its {position.claims:,} claims are in no copy")
        self._next = replace(position, claims=claims)
        rows.move_to(self._next)
        self.commit()
        if self.path:
            self._db.executescript(_WITH_A_LOG)

    def keep(self, write: Callable[[IndexReader], bool]) -> bool:
        """Make one of the writes of `caches.py`, as a transaction."""
        self._prepare_to_write()
        self._db.execute("BEGIN")
        try:
            with self._db:
                return write(self.own)
        finally:
            self._writes += 1

    def _prepare_to_write(self) -> None:
        """End the idle readers' snapshots, which would keep SQLite from emptying its log."""
        self._db.rollback()  # in case an interrupt kept the last write from ending
        idle = []
        with suppress(IndexError):
            while True:
                idle.append(self._idle.pop())
        for reader in idle:
            reader.end()
        self._idle += idle


def uri(path: Path, options: str) -> str:
    """SQLite's URI for a file. `Path.as_uri` would make a UNC path's server its authority."""
    return f"file:{quote(os.fsencode(path.absolute()), safe='')}?{options}"


def connect(target: str) -> sqlite3.Connection:
    """A connection to a URI, which any one thread at a time may use."""
    connection = sqlite3.connect(target, uri=True, isolation_level=None, check_same_thread=False)
    try:
        connection.executescript("PRAGMA cache_size = -32000; PRAGMA temp_store = MEMORY")
    except BaseException:
        connection.close()
        raise
    return connection
