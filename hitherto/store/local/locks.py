"""Named locks for the transactions of one process, which refuse to deadlock or to pile up."""

from __future__ import annotations

import threading
import time
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from hitherto.errors import BusyError
from hitherto.store.port import deadlock

STALLED = 2.0
"""The seconds after which a lock's holder is no longer expected to let go soon."""
MOST_WAITING = 64
"""How many may wait for a lock whose holder has stalled. The others are told to try again."""
_LOOK_AGAIN = 0.1


@dataclass(eq=False)
class _Claimant:
    """One owner that holds a lock, or waits for it."""

    owner: object
    exclusive: bool
    since: float = 0
    granted: threading.Event | None = None


@dataclass
class _NamedLock:
    holders: list[_Claimant] = field(default_factory=list)
    waiting: list[_Claimant] = field(default_factory=list)

    def stalled(self) -> bool:
        return any(time.monotonic() - holder.since > STALLED for holder in self.holders)

    def blockers(self, request: _Claimant) -> Iterator[object]:
        """The owners whose hold on the lock excludes a request."""
        for holder in self.holders:
            if holder.owner is not request.owner and (holder.exclusive or request.exclusive):
                yield holder.owner

    def grant(self) -> None:
        """Give the lock to those who wait, in order.

        Once it has stalled, one who could share it no longer waits behind one who cannot.
        """
        for request in list(self.waiting):
            if next(self.blockers(request), None) is None:
                request.since = time.monotonic()
                self.holders.append(request)
                if request.granted:
                    request.granted.set()
                self.waiting.remove(request)
            elif not self.stalled():
                return


class LockTable:
    """Shared and exclusive locks by name. An owner keeps all that it takes until `release`."""

    def __init__(self) -> None:
        self._mutex = threading.RLock()
        self._locks: dict[Hashable, _NamedLock] = {}
        self._names: dict[object, list[Hashable]] = {}
        self._awaited: dict[object, tuple[_NamedLock, _Claimant]] = {}

    def acquire(self, owner: object, name: Hashable, exclusive: bool) -> None:
        """Wait for a lock. Raises `BusyError` if it would deadlock, or too many are waiting."""
        request = _Claimant(owner, exclusive)
        with self._mutex:
            self._names.setdefault(owner, []).append(name)
            lock = self._locks.setdefault(name, _NamedLock())
            holds = any(holder.owner is owner for holder in lock.holders)
            lock.waiting.insert(0 if holds else len(lock.waiting), request)
            lock.grant()
            if request.since:
                return
            request.granted = threading.Event()
            self._awaited[owner] = lock, request
        try:
            while not request.granted.wait(_LOOK_AGAIN):
                with self._mutex:
                    self._reconsider(lock, request)
        finally:
            with self._mutex:
                self._withdraw(owner)

    def release(self, owner: object) -> None:
        """Give up all of an owner's locks. If that is interrupted, it can be called again."""
        with self._mutex:
            for name in self._names.get(owner, ()):
                if lock := self._locks.get(name):
                    lock.holders = [one for one in lock.holders if one.owner is not owner]
                    lock.waiting = [one for one in lock.waiting if one.owner is not owner]
                    lock.grant()
                    if not lock.holders and not lock.waiting:
                        del self._locks[name]
            self._names.pop(owner, None)
            self._awaited.pop(owner, None)

    def is_taken(self, name: Hashable) -> bool:
        """Whether anyone holds a lock, or waits for it."""
        return name in self._locks

    def _reconsider(self, lock: _NamedLock, request: _Claimant) -> None:
        """Grant a request that has waited for a while, refuse it, or leave it waiting."""
        if next(lock.blockers(request), None) is None:
            lock.grant()
        if request in lock.holders:
            return
        if self._waits_for_itself(request.owner):
            self._withdraw(request.owner)
            raise deadlock()
        if lock.stalled() and lock.waiting.index(request) >= MOST_WAITING:
            message = f"a long write holds the space, and {MOST_WAITING} others are waiting for it"
            raise BusyError(message, "nothing was written; try again")

    def _withdraw(self, owner: object) -> None:
        """End an owner's wait, whether or not it has been granted."""
        if awaited := self._awaited.pop(owner, None):
            lock, request = awaited
            if request in lock.waiting:
                lock.waiting.remove(request)
                lock.grant()

    def _waits_for_itself(self, owner: object) -> bool:
        seen: set[object] = set()
        reached = [owner]
        while reached:
            if awaited := self._awaited.get(reached.pop()):
                lock, request = awaited
                blockers = {*lock.blockers(request)} - seen
                seen |= blockers
                reached += blockers
        return owner in seen
