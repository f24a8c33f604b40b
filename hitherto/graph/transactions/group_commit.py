"""Group commit: writes that queue up behind one another share one commit."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from hitherto.errors import StoreError
from hitherto.graph.transactions.open_store import Graph
from hitherto.graph.transactions.transaction import Transaction

T = TypeVar("T")
_LARGEST_GROUP = 64


def write_in_group(graph: Graph, work: Callable[[Transaction], T]) -> T:
    """Do a write, and return its result once the commit is durable.

    Whichever thread gets the write lock does the jobs of all that are waiting, each as a savepoint
    with a "now" of its own.
    """
    if graph.in_transaction:
        with graph.writing() as transaction:
            return work(transaction)
    future: Future[T] = Future()
    graph.waiting_writes.append((work, future))
    try:
        with graph.write_lock:
            while not future.done():
                _commit_waiting(graph)
    finally:
        future.cancel()  # an interrupted caller's job must not be done later
    return future.result()


def _commit_waiting(graph: Graph) -> None:
    """Do a group of the waiting writes in one transaction, and give each its result or error.

    The caller holds the write lock.
    """
    waiting = graph.waiting_writes
    taken = [waiting.popleft() for _ in range(min(_LARGEST_GROUP, len(waiting)))]
    jobs = [job for job in taken if job[1].set_running_or_notify_cancel()]
    results: dict[Future[Any], Any] = {}
    head = graph.store.head
    try:
        with graph.writing() as transaction:
            for work, future in jobs:
                if len(jobs) == 1:
                    results[future] = work(transaction)
                    continue
                try:
                    with transaction.savepoint():
                        result = work(transaction)
                    results[future] = result
                except Exception as error:
                    future.set_exception(error)
                transaction.now += 1
    except BaseException as error:
        if graph.store.head == head:
            results = {}
        interrupted = StoreError("a write that shared this one's commit was interrupted")
        for _, future in jobs:
            if not future.done() and future not in results:
                future.set_exception(error if isinstance(error, Exception) else interrupted)
        if not isinstance(error, Exception):
            raise
    finally:
        for future, result in results.items():
            future.set_result(result)
