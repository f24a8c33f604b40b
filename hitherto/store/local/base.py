"""The part of the port that is the same for every store whose writers are all in one process."""

from __future__ import annotations

import itertools
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Protocol

from hitherto.ontology.fold.rows import Changes
from hitherto.store.local.locks import LockTable
from hitherto.store.port import Erasure, Observation, Settings, Staging, StoreSnapshot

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
    """A store's locks, leases, sequence numbers, keys and clock, all kept in memory."""

    lineage: object = None

    def __init__(self, settings: Settings, read_only: bool) -> None:
        self.settings = settings
        self.read_only = read_only
        self.locks = LockTable()
        self.keys = KeyCounter()
        self.seqs = itertools.count(1)
        self._leasing = threading.Lock()
        self._leased: dict[int, set[int]] = {}

    def now(self) -> int:
        """The time on this machine's clock."""
        return time.time_ns() // 1000

    def transaction(self) -> LocalTransaction:
        """A transaction that holds no lock yet."""
        return LocalTransaction(self)

    def observe(self, spaces: Sequence[str]) -> Observation:
        """A snapshot, with the time and whether any of these spaces is locked."""
        clock, is_locked = self.now(), any(map(self.locks.is_taken, (*spaces, _SOLE_WRITER)))
        return Observation(self.snapshot(), clock, is_locked)

    @contextmanager
    def own_writers_paused(self) -> Iterator[None]:
        """Wait for every transaction to end, and let none start inside the block."""
        with closing(self.transaction()) as transaction:
            transaction.lock_all()
            yield

    def lease(self, space: str, holder: int, seqs: Collection[int], seconds: float) -> set[int]:
        """Lease claims that nobody else has. No holder outlives the store, so none expires."""
        with self._leasing:
            own = self._leased.pop(holder, set())
            free = set(seqs).difference(*self._leased.values())
            if seconds:
                self._leased[holder] = own | free
            return free

    def is_gone(self) -> bool:
        """False, since this process holds it."""
        return False

    def compact_after_erasure(self) -> list[str]:
        """Compact, since others can read and write meanwhile."""
        self.compact()
        return []

    @abstractmethod
    def compact(self) -> None:
        """Destroy the bytes of every row that has been removed."""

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
        self.next_seq, self.now = store.seqs.__next__, store.now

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
