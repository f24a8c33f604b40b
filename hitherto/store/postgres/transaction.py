"""The port's transaction: advisory locks, and a commit whose outcome is found if it is cut off."""

from __future__ import annotations

import secrets
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol

from hitherto.errors import OutcomeUnknownError, StoreError
from hitherto.interrupts import uninterrupted
from hitherto.ontology.claims.claim import NO_SPACE
from hitherto.ontology.fold.rows import Changes
from hitherto.store.local.locks import LockTable
from hitherto.store.port import Erasure, Staging, StoreSnapshot, deadlock
from hitherto.store.postgres.client.connections import BEGIN_WRITING, Result, Session
from hitherto.store.postgres.client.failures import ConnectionLost
from hitherto.store.postgres.client.literals import numbers, text, texts
from hitherto.store.postgres.layout import BLOCK
from hitherto.store.postgres.schema import SPACE, WRITERS, lock_name
from hitherto.store.postgres.snapshot import (
    HeadsRequest,
    LockedSnapshot,
    PostgresSnapshot,
    SharedParts,
)
from hitherto.store.postgres.staging import PostgresStaging, keyed_against
from hitherto.store.postgres.writer import PostgresWriter


class WrittenParts(SharedParts, Protocol):
    """What the transactions of a store share."""

    queues: LockTable
    """Where this process's threads wait for a space, so that only one needs a connection."""
    lost_tokens: deque[int]
    """Those of transactions whose connections broke. The next one takes one, and so ends that."""


class PostgresTransaction:
    """The port's `StoreTransaction`. It takes a connection with its first lock."""

    def __init__(self, store: WrittenParts) -> None:
        self._store = store
        self._name, self._schema = store.connections.options.schema, store.connections.schema
        self._token = secrets.randbits(63)
        self._taken: list[str] = []
        """The calls with which it has taken its locks."""
        self._watched: set[str] = set()
        """The spaces whose erasure it has locked. Their heads come with every lock."""
        self._clock = self._next = self._end = 0
        self._open: tuple[Session, LockedSnapshot, PostgresWriter] | None = None
        self._staging: PostgresStaging | None = None
        self._after: PostgresSnapshot | None = None
        self._is_over = False

    @property
    def snapshot(self) -> StoreSnapshot:
        """What was committed when the last lock was taken; or, after its own commit, what is."""
        if self._is_over:
            self._after = self._after or PostgresSnapshot.begin(self._store)
            return self._after
        return self._opened()[1]

    def lock(self, space: str) -> None:
        """Wait to be a space's only writer."""
        if self._open is None:  # it holds nothing, so waiting here cannot be part of a deadlock
            self._store.queues.acquire(self, space, exclusive=True)
        # In this order, one who waits for a space holds nothing.
        self._take(f"{self._lock(SPACE, space)} AND {self._lock(*WRITERS, alone=False)}", space)

    def lock_all(self) -> None:
        """Wait to be the only writer of the whole store."""
        self._take(f"{self._schema}._lock_all({lock_name(self._name, *WRITERS)})")
        self._opened()[1].has_all = True

    def lock_erasure(self, space: str, exclusive: bool) -> None:
        """Wait to be the one who erases from a space; or, if not `exclusive`, until nobody can."""
        self._watched.add(space)
        self._take(self._lock("erasure", space, alone=exclusive))

    def now(self) -> int:
        """The time on the server's clock when the last lock was taken."""
        return self._clock

    def next_seq(self) -> int:
        """The next number of its block, which was drawn after the last lock was taken."""
        if self._next == self._end:
            self._start_block(self._opened()[0].all(f"SELECT {self._draw}")[0][0])
        self._next += 1
        return self._next - 1

    def staging(self) -> Staging:
        """Where it can put its changes: in the tables themselves."""
        if self._staging is None:
            self._staging = PostgresStaging(*self._opened(), self._new_keys, self._lock_again)
        return self._staging

    def tables(self) -> tuple[Session, PostgresWriter]:
        """Its session and its writer, for mending the tables."""
        session, committed, writer = self._opened()
        committed.has_written = True
        return session, writer

    def commit(self, changes: Changes, erasure: Erasure | None = None) -> int:
        """Store the changes, and return the commit's number.

        That is the time, unless a head is later: a restored backup never gives one number twice.
        """
        session, committed, writer = self._opened()
        if self._staging:
            self._staging.add(changes)
        else:
            keyed = keyed_against(committed, changes, self._new_keys)
            committed.has_written = True
            writer.apply(keyed)
        version = max(
            [self._clock, *(committed.head(s).version + 1 for s in writer.written.spaces)]
        )
        writer.finish(self._name, version, erasure)
        writer.send()
        committed.close()
        self._is_over = True
        with uninterrupted():
            try:
                session.run("COMMIT")
            except ConnectionLost as error:
                if not self._was_committed(writer, error):
                    raise
        return version

    def close(self) -> None:
        """Roll back unless it has committed, and release the locks."""
        try:
            if self._open:
                if self._open[0].lost and not self._is_over:
                    self._store.lost_tokens.append(self._token)
                    self._is_over = True
                self._open[0].close()
                self._open[1].close()
            if self._after:
                self._after.close()
        finally:
            self._store.queues.release(self)

    @property
    def _draw(self) -> str:
        return f"nextval('{self._schema}._block')"

    def _opened(self) -> tuple[Session, LockedSnapshot, PostgresWriter]:
        if self._open is None:
            self._take("true")
        assert self._open
        return self._open

    def _lock(self, *name: str, alone: bool = True) -> str:
        return f"{self._schema}._lock({lock_name(self._name, *name)}, {alone})"

    def _take(self, locking: str, space: str | None = None) -> None:
        """Take locks, and then read the heads, the clock and a block of numbers: one round trip."""
        request = HeadsRequest(self._store, [NO_SPACE, space or NO_SPACE, *self._watched])
        after = f"SELECT {self._draw}, {self._schema}._clock(), * FROM {request.call}"
        [(is_granted,)], found = self._run(locking, after)
        if not is_granted:
            raise deadlock()
        self._taken.append(locking)
        block, self._clock = found[-1][:2]
        self._start_block(block)
        self._opened()[1].move_on(request.caches([row[2:] for row in found]), space)

    def _run(self, locking: str, after: str) -> list[Result]:
        """Take locks and then run a statement, in a transaction that is begun if need be."""
        if self._open:
            return self._open[0].run(f"SELECT {locking}; {after}")
        self._store.queues.acquire(self, WRITERS, exclusive=False)
        with suppress(IndexError):
            self._token = self._store.lost_tokens.pop()
        begin = f"{BEGIN_WRITING}; SELECT {self._schema}._begin({self._token})"
        session, results = self._store.connections.start(
            f"{begin} AND {locking}; {after}", writes=True
        )
        committed = LockedSnapshot(self._store, session)
        self._open = (
            session,
            committed,
            PostgresWriter(session, lambda s: committed.head(s).version),
        )
        return results

    def _start_block(self, first: int) -> None:
        self._next, self._end = first, first + BLOCK

    def _new_keys(self, count: int) -> Sequence[int]:
        return [self.next_seq() for _ in range(count)]

    def _lock_again(self) -> None:
        """Take all its locks again. Raises if another writer has had any of them meanwhile."""
        session, committed, _ = self._opened()
        heads = f"SELECT space, version FROM {self._schema}._head"
        [(are_granted,)], found = session.run(
            f"SELECT {' AND '.join(self._taken)}; {heads} WHERE {committed.has_all} "
            f"OR space = ANY ({texts(committed.locked)})"
        )
        versions: dict[str, int] = dict(found)
        spaces = versions.keys() | committed.locked
        if not are_granted or any(committed.head(s).version != versions.get(s, 0) for s in spaces):
            raise deadlock()

    def _was_committed(self, writer: PostgresWriter, lost: ConnectionLost) -> bool:
        """Ask on a new connection whether a commit that was never answered was done."""
        unknown = OutcomeUnknownError(
            f"{lost.message}, during a commit, so this write was either done whole or not at all",
            "look before you repeat it",
        )
        if not (claims := writer.written.witnesses):
            raise unknown from None
        seqs, times = numbers(c.seq for c in claims), numbers(c.recorded_at for c in claims)
        sought = f"{self._token}, {text(claims[0].space)}, {seqs}, {times}"
        try:
            query = f"{BEGIN_WRITING}; SELECT {self._schema}._outcome({sought}); COMMIT"
            [[(was_committed,)]] = self._store.connections.once(query)
        except StoreError:
            raise unknown from None
        return bool(was_committed)
