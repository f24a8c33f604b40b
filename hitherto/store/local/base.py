"""The part of the port that is the same for every store whose writers are all in one process."""

from __future__ import annotations

import itertools
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Protocol

from hitherto.ontology.fold.rows import Changes
from hitherto.store.local.locks import LockTable
from hitherto.store.port import Erasure, Settings, Staging, StoreSnapshot

_WRITERS = ("writers",)
"""The lock that every writer shares, and that one takes alone to have the whole store."""
_SOLE_WRITER = ("sole writer",)


class MovableSnapshot(StoreSnapshot, Protocol):
    """A snapshot that its holder can move on."""

    def move_on(self) -> None:
        """Become a snapshot of the latest commit."""


class ClosableStaging(Staging, Protocol):
    """A staging, whose transaction closes it."""

    def close(self) -> None:
        """Delete whatever it has. Doing so again is harmless."""


class KeyCounter:
    """Hands out the keys of derived rows, each above all that were handed out before."""

    def __init__(self, last: int = 0) -> None:
        self._last = last
        self._lock = threading.Lock()

    def take(self, count: int) -> range:
        """The next keys. Those that are not committed leave gaps."""
        with self._lock:
            self._last += count
            return range(self._last - count + 1, self._last + 1)


class LocalStore(ABC):
    """A store's locks, sequence numbers, keys and clock, all kept in memory."""

    def __init__(self, settings: Settings, read_only: bool) -> None:
        self.settings = settings
        self.read_only = read_only
        self.locks = LockTable()
        self.keys = KeyCounter()
        self.seqs = itertools.count(1)

    def now(self) -> int:
        """The time on this machine's clock."""
        return time.time_ns() // 1000

    def transaction(self) -> LocalTransaction:
        """A transaction that holds no lock yet."""
        return LocalTransaction(self)

    def may_be_writing(self, spaces: Collection[str]) -> bool:
        """Whether a transaction has locked any of these spaces, or the whole store."""
        return any(map(self.locks.is_taken, (*spaces, _SOLE_WRITER)))

    @abstractmethod
    def snapshot(self) -> MovableSnapshot:
        """A snapshot of all that is committed."""

    def staging(self, snapshot: StoreSnapshot) -> ClosableStaging | None:
        """A place for the changes of the transaction that has this snapshot; by default, none."""
        return None

    @abstractmethod
    def commit(self, changes: Changes, erasure: Erasure | None, staging: Staging | None) -> int:
        """Store a transaction's changes, or its staging if it has one. It holds their locks."""


class LocalTransaction:
    """The port's `StoreTransaction`, on a `LocalStore`. It takes no snapshot while it waits."""

    def __init__(self, store: LocalStore) -> None:
        self._store = store
        self._snapshot: MovableSnapshot | None = None
        self._staging: ClosableStaging | None = None
        self._is_writer = False
        self.next_seq = store.seqs.__next__

    @property
    def snapshot(self) -> StoreSnapshot:
        """What was committed when the last lock was taken."""
        if self._snapshot is None:
            self._snapshot = self._store.snapshot()
        return self._snapshot

    def lock(self, space: str) -> None:
        """Wait to be a space's only writer."""
        self._take(space, exclusive=True)
        if not self._is_writer:  # second, so that one who waits for a space holds nothing
            self._take(_WRITERS, exclusive=False)
            self._is_writer = True

    def lock_all(self) -> None:
        """Wait to be the only writer of the whole store."""
        self._take(_WRITERS, exclusive=True)
        self._take(_SOLE_WRITER, exclusive=True)
        self._is_writer = True

    def lock_erasure(self, space: str, exclusive: bool) -> None:
        """Wait to be the one who erases from a space; or, if not `exclusive`, until nobody can."""
        self._take(("erasure", space), exclusive)

    def staging(self) -> Staging | None:
        """Where it can put its changes; None if the store has nowhere but memory."""
        self._staging = self._staging or self._store.staging(self.snapshot)
        return self._staging

    def commit(self, changes: Changes, erasure: Erasure | None = None) -> int:
        """Store the changes, and return the commit's number. The snapshot is closed first."""
        if self._staging:
            self._staging.add(changes)
        self._close_snapshot()
        return self._store.commit(changes, erasure, self._staging)

    def close(self) -> None:
        """Release the locks and the snapshot, and delete what was staged."""
        if self._staging:
            self._staging.close()
        self._store.locks.release(self)
        self._close_snapshot()

    def _take(self, name: object, exclusive: bool) -> None:
        self._store.locks.acquire(self, name, exclusive)
        if self._snapshot is not None:
            self._snapshot.move_on()

    def _close_snapshot(self) -> None:
        if self._snapshot is not None:
            self._snapshot.close()
            self._snapshot = None
