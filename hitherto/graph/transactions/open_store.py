"""An open store, shared by every handle and thread in the process that uses its location."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from hitherto.errors import StoreError
from hitherto.fair_share import Call
from hitherto.graph.transactions.clock import clock_notices, now_after
from hitherto.graph.transactions.snapshot import Snapshot
from hitherto.graph.transactions.transaction import (
    WAS_COMMITTED,
    Compaction,
    ConditionCompiler,
    Transaction,
    WriteCaches,
)
from hitherto.ontology.claims.claim import NO_SPACE
from hitherto.ontology.time.instants import find_zone
from hitherto.store.locations import Location
from hitherto.store.port import Aborted, Store, StoreSnapshot

_Indexer = Callable[["Graph", str, int | None], None]
"""Stores a space's search indexes, unless they are behind by more than a number of rows."""

_log = logging.getLogger("hitherto.store")


class Graph:
    """An open store, with each thread's transaction and the caches that the process keeps.

    Each space has one writer at a time. Readers wait for nobody.
    """

    def __init__(self, store: Store, location: Location | None) -> None:
        self.store = store
        self.location = location
        self.zone = find_zone(store.settings.timezone)
        self.refusal: str | None = None
        """Why it can no longer be used, once that is so."""
        self.write_refusal: str | None = None
        """Why it can no longer be written."""
        self.indexer: _Indexer | None = None
        self.compile_condition: ConditionCompiler | None = None
        """The language's, which is a layer above. Only a store that is a copy's target has none."""
        self.forget_caches()

    def forget_caches(self) -> None:
        """Start with no cache, and no thread in a transaction."""
        self.caches: dict[object, Any] = {}
        """What other parts keep about the store, each under a key of its own."""
        self.closers: list[Callable[[], None]] = []
        """Each stops some background work, and is called when the store is closed."""
        self._write_caches = WriteCaches()
        self._transactions: dict[int, Transaction] = {}

    @property
    def in_transaction(self) -> bool:
        """Whether the calling thread has a transaction open."""
        return threading.get_ident() in self._transactions

    def check_open(self) -> None:
        """Raise if the store has been closed, or cannot be used in this process."""
        if self.refusal:
            raise StoreError(self.refusal)

    @contextmanager
    def reading(self, spaces: Sequence[str], to_write: bool = False) -> Iterator[Snapshot]:
        """A snapshot of what is committed; or, for a thread in a transaction, of that.

        With `to_write`, a transaction locks the first space, so that what it reads stays true.
        """
        if own := self._transactions.get(threading.get_ident()):
            if to_write:
                own.lock(spaces[0])
            yield own.snapshot(spaces)
            return
        self.check_open()
        with Call(spaces[0], writes=False):
            stored, clock, is_written = self.store.observe(spaces)
            try:
                yield self._snapshot(stored, spaces, clock, is_written)
            finally:
                stored.close()

    @contextmanager
    def committed(self) -> Iterator[StoreSnapshot]:
        """A snapshot of the store's rows, whether or not this thread is in a transaction."""
        self.check_open()
        stored = self.store.snapshot()
        try:
            yield stored
        finally:
            stored.close()

    @contextmanager
    def writing(self, space: str) -> Iterator[Transaction]:
        """A transaction that has locked a space. All of it is committed, or none.

        Inside another, it is a savepoint.
        """
        thread = threading.get_ident()
        if own := self._transactions.get(thread):
            own.lock(space)
            with own.savepoint():
                yield own
            return
        self.check_writable()
        locks = self.store.transaction()
        with Call(space, writes=True) as call:
            # It ends twice on a failure, so that one Ctrl-C cannot leave it open.
            try:
                transaction = Transaction(locks, self._write_caches, self.zone, space)
                transaction.compile_condition = self.compile_condition
                self.check_writable()
                call.start_writing()
                self._transactions[thread] = transaction
                yield transaction
                self.check_writable()
                grown = transaction.commit()
                del self._transactions[thread]
                locks.close()
            except BaseException:
                self._transactions.pop(thread, None)
                locks.close()
                raise
            if transaction.compaction:
                self._compact(transaction)
            every = self.store.indexed_every or 0
            for name, (before, gained) in grown.items():
                if self.is_index_due(before, before + gained):
                    self._store_indexes(name, most=gained + 4 * every)

    def is_index_due(self, before: int, after: int) -> bool:
        """Whether a space's search indexes are stored as it grows from so many rows to more."""
        every = self.store.indexed_every
        return every is not None and before // every != after // every

    def store_indexes(self, spaces: Collection[str] | None = None) -> None:
        """Store the search indexes of some spaces, or all, however far behind those are."""
        with self.committed() as stored:
            named = stored.spaces() if spaces is None else spaces
            due = [space for space in named if self.is_index_due(0, stored.head(space).rows)]
        for space in due:
            self._store_indexes(space, most=None)

    def check_writable(self) -> None:
        """Raise if the store cannot be written in this process."""
        if refusal := self.refusal or self.write_refusal:
            raise StoreError(refusal)

    def wait_for_writer(self, space: str) -> None:
        """Return once the transaction that holds a space has ended, if one does."""
        with self.writing(space):
            pass

    def close(self) -> None:
        """Close the store, once the other threads' transactions have ended.

        If that is interrupted, it can be called again, and then does not wait.
        """
        paused = ExitStack()
        try:
            if not (self.refusal or self.write_refusal or self.in_transaction):
                paused.enter_context(self.store.own_writers_paused())
        finally:
            self.refusal = "the store is closed"
            paused.close()
            for close in self.closers:
                close()
            self.forget_caches()
            self.store.close()

    def _store_indexes(self, space: str, most: int | None) -> None:
        """Store a space's search indexes. They can be made again, so a failure is only logged."""
        if self.indexer and space != NO_SPACE:
            try:
                self.indexer(self, space, most)
            except StoreError as error:
                _log.warning("a search index could not be brought up to date: %s", error)
            except KeyboardInterrupt as interrupt:
                interrupt.add_note(WAS_COMMITTED)
                raise

    def _snapshot(
        self, stored: StoreSnapshot, spaces: Sequence[str], clock: int, is_written: bool
    ) -> Snapshot:
        declared_in = self._write_caches.ontologies.declared_in
        shared, latest = declared_in(stored, NO_SPACE), stored.head(NO_SPACE).recorded_at
        ontologies = {}
        for space in spaces:
            ontologies[space] = shared.with_own(declared_in(stored, space))
            latest = max(latest, stored.head(space).recorded_at)
        now = now_after(latest, clock)
        settled = min(now, latest) if is_written else now
        notices = clock_notices(latest, clock)
        return Snapshot(stored, ontologies, self.zone, now, stored, settled, notices)

    def _compact(self, committed: Transaction) -> None:
        """Do the compaction that a transaction calls for, and store the indexes that are lost."""
        erased, is_asked = committed.erasure is not None, committed.compaction is Compaction.ASKED
        try:
            if is_asked:
                self.store.compact()
            else:
                for notice in self.store.compact_after_erasure():
                    committed.tell(notice)
        except StoreError as error:
            if erased:
                error.hint = "what was erased is gone from every answer, but `compact` is still due"
            elif committed.appended:
                error.hint = "the rest of the script was committed, and stands"
            if isinstance(error, Aborted):  # which would have the script run again
                raise StoreError(error.message, error.hint) from error
            raise
        except KeyboardInterrupt as interrupt:
            if erased:
                interrupt.add_note(
                    "the erasure stands, and its bytes go at `compact` or when the store is closed"
                )
            raise
        with suppress(StoreError):  # they are made again when they are next used
            self.store_indexes(None if is_asked else committed.rewritten)
