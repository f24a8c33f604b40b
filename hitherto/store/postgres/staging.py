"""A large transaction's changes, written to the tables as it goes. Nobody else sees them yet."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Sequence

from hitherto.errors import StoreError
from hitherto.ontology.fold.rows import Changes, StoredRow
from hitherto.store.keyed_changes import KeyedChanges, find_keys, with_keys
from hitherto.store.port import Head
from hitherto.store.postgres.cache import SpaceCache
from hitherto.store.postgres.client.connections import Session
from hitherto.store.postgres.reader import PostgresReads
from hitherto.store.postgres.snapshot import LockedSnapshot
from hitherto.store.postgres.writer import PostgresWriter, Written

_MANY_ROWS = Head(rows=sys.maxsize)


def keyed_against(
    stored: PostgresReads, changes: Changes, new_keys: Callable[[int], Sequence[int]]
) -> KeyedChanges:
    """Some changes to the rows that are stored, with their keys."""

    def keys_of(rows: Collection[StoredRow]) -> dict[StoredRow, int]:
        if len(keys := find_keys(rows, stored.keyed)) < len(rows):
            raise StoreError("the store has lost a row", "run `hitherto check --repair`")
        return keys

    return with_keys(changes, keys_of, new_keys)


class PostgresStaging(PostgresReads):
    """The port's `Staging`. Its savepoints are PostgreSQL's own."""

    def __init__(
        self,
        session: Session,
        committed: LockedSnapshot,
        writer: PostgresWriter,
        new_keys: Callable[[int], Sequence[int]],
        lock_again: Callable[[], None],
    ) -> None:
        """`lock_again` takes the locks that rolling back to a savepoint has let go of."""
        self.session, self._committed, self._writer = session, committed, writer
        self._new_keys, self._lock_again = new_keys, lock_again
        self._savepoints: list[Written] = []
        self._caches: dict[str, SpaceCache] = {}

    def source(self, space: str) -> tuple[Session, SpaceCache]:
        """The transaction's session for the spaces that it writes, with a cache of its own."""
        change = self._writer.written.spaces.get(space)
        if not (change or self._committed.holds(space)):
            return self._committed.source(space)
        if space not in self._caches:
            marks = self._committed.marks(space) | (change.marks if change else 0)
            self._caches[space] = SpaceCache(_MANY_ROWS, marks)
        return self.session, self._caches[space]

    def spaces(self) -> list[str]:
        """The spaces that have claims here, or had them before."""
        own = (space for space, change in self._writer.written.spaces.items() if change.last_seq)
        return sorted({*own, *self._committed.spaces()})

    def add(self, changes: Changes) -> None:
        """Take more changes."""
        self._committed.has_written = True
        try:
            self._writer.apply(keyed_against(self, changes, self._new_keys))
            self._writer.send()
        finally:
            self._caches = {}

    def savepoint(self) -> int:
        """A mark to which it can be rolled back."""
        self.session.run(f"SAVEPOINT s{len(self._savepoints)}")
        self._savepoints.append(self._writer.written.copy())
        return len(self._savepoints) - 1

    def roll_back(self, savepoint: int) -> None:
        """Undo all that has been added since a mark. If that fails, it cannot be committed."""
        self._writer.written, self._caches = self._savepoints[savepoint].copy(), {}
        try:
            self.session.run(f"ROLLBACK TO s{savepoint}")
            self._lock_again()
        except StoreError:
            self.session.close()
