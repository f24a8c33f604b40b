"""An open store, shared by every handle and thread in the process that uses its path."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any, ClassVar

from hitherto.errors import StoreError
from hitherto.graph.transactions.locks import SharedLock
from hitherto.graph.transactions.refold import Refolder
from hitherto.graph.transactions.transaction import Snapshot, Transaction, read_ontology, replayed
from hitherto.ontology.fold.rows import Changes
from hitherto.ontology.time.instants import find_zone
from hitherto.store.kuzu.backend import KuzuStore
from hitherto.store.port import Head, Settings, Store

_WARM_SPACES = 32


class Graph:
    """An open store, with the locks that let threads share it.

    One thread writes at a time. Readers run beside a writer, and wait only while it commits.
    """

    # Kùzu loses commits when one process opens a path twice.
    _by_path: ClassVar[dict[Path, Graph]] = {}
    _registry_lock: ClassVar[threading.RLock] = threading.RLock()

    def __init__(self, store: Store, path: Path | None) -> None:
        self.store = store
        self.zone = find_zone(store.settings.timezone)
        self.observers: dict[object, Callable[[Changes | None], None]] = {}
        """Told of each commit before any reader sees it. None: everything may have changed."""
        self.path = path
        self.waiting_writes: deque[tuple[Callable[[Transaction], Any], Future[Any]]] = deque()
        """The writes that will share the next commit, each with the future of its result."""
        self.rewrites = 0
        """Goes up with each erasure, so that slow work can tell that what it read may be gone."""
        self._holders = 0
        self._ontology = read_ontology(store)
        self._refolders: dict[str, Refolder] = {}
        self.write_lock = threading.RLock()
        """Held by whoever is writing, or needs that nobody is."""
        self._lock = SharedLock()
        self._open: tuple[int, Transaction] | None = None
        self._past: tuple[Head, int, Transaction] | None = None

    @classmethod
    def acquire(cls, path: Path | None, settings: Settings, read_only: bool) -> Graph:
        """Open a store, or join those who have it open. Each must `release` it."""
        find_zone(settings.timezone)
        with cls._registry_lock:
            real = path and path.resolve()
            graph = cls._by_path.get(real) if real else None
            if graph is None:
                graph = cls(KuzuStore(real, settings, read_only), real)
            elif graph.store.read_only and not read_only:
                with graph._lock.exclusive():
                    graph.store.make_writable()
                    graph._ontology = read_ontology(graph.store)
                    graph._notify(None)
            if real:
                cls._by_path[real] = graph
            graph._holders += 1
            return graph

    def release(self) -> None:
        """Give up one hold on the store. The last holder to do so closes it."""
        with self._registry_lock:
            self._holders -= 1
            if self._holders:
                return
            if self.path:
                del self._by_path[self.path]
            with self.write_lock, self._lock.exclusive():
                self.store.close()

    @property
    def in_transaction(self) -> bool:
        """Whether the calling thread has a transaction open."""
        return self._own_transaction() is not None

    @contextmanager
    def reading(self) -> Iterator[Snapshot]:
        """A snapshot of what is committed; or, for a thread in a transaction, of that."""
        if own := self._own_transaction():
            yield own.snapshot()
            return
        with self._lock:
            self._check_open()
            now = max(_clock(), self.store.head.recorded_at)
            yield Snapshot(self.store, self._ontology, self.zone, now)

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """A transaction, of which all is committed or none. Inside another, it is a savepoint."""
        if own := self._own_transaction():
            with own.savepoint():
                yield own
            return
        with self.write_lock:
            self._check_open()
            now = max(_clock(), self.store.head.recorded_at + 1)
            transaction = Transaction(self.store, self._ontology, self._refolders, self.zone, now)
            self._open = threading.get_ident(), transaction
            try:
                yield transaction
                self._commit(transaction)
            except BaseException:
                self._refolders.clear()
                raise
            finally:
                self._open = None
                while len(self._refolders) > _WARM_SPACES:
                    del self._refolders[next(iter(self._refolders))]

    def recorded_through(self, now: int) -> int:
        """The last instant up to now at which nothing more can be recorded."""
        open = self._open
        return now if open is None or self.in_transaction else min(now, self.store.head.recorded_at)

    def as_recorded(self, snapshot: Snapshot, instant: int) -> Snapshot:
        """The store as it stood at an instant, folded afresh from the claims recorded by then."""
        head = snapshot.reader.head
        if instant >= head.recorded_at:
            return snapshot
        past = self._past
        if past is None or past[:2] != (head, instant):
            claims = takewhile(lambda c: c.recorded_at <= instant, snapshot.reader.ledger())
            past = self._past = head, instant, replayed(claims, self.zone, snapshot.now)
        return snapshot._replace(reader=past[2].overlay, ontology=past[2].ontology)

    def _commit(self, transaction: Transaction) -> None:
        """Fold and store a transaction. One that has started over rewrites the whole store."""
        self._check_open()
        transaction.fold_pending()
        overlay = transaction.overlay
        if overlay.base and not overlay.changes.added:
            return
        with self._lock.exclusive():
            try:
                write = self.store.commit if overlay.base else self.store.rewrite
                write(overlay.changes, overlay.head)
            finally:
                if self.store.head == overlay.head:  # an interrupted commit may yet be stored
                    self._ontology = transaction.ontology
                    self._notify(overlay.changes if overlay.base else None)

    def _notify(self, changes: Changes | None) -> None:
        """Tell the observers of a commit. None means that everything may have changed."""
        self._past = None
        self.rewrites += changes is None
        for observer in list(self.observers.values()):
            observer(changes)

    def _own_transaction(self) -> Transaction | None:
        """The open transaction, if it is the calling thread's."""
        open = self._open
        return open[1] if open and open[0] == threading.get_ident() else None

    def _check_open(self) -> None:
        if not self._holders:
            raise StoreError("the store is closed")


def _clock() -> int:
    return time.time_ns() // 1000
