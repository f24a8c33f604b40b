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
    answer: Future[T] = Future()
    graph.waiting_writes.append((work, answer))
    try:
        with graph.write_lock:
            while not answer.done():
                _commit_waiting(graph)
    finally:
        answer.cancel()  # an interrupted caller's job must not be done later
    return answer.result()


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
            for work, answer in jobs:
                if len(jobs) == 1:
                    results[answer] = work(transaction)
                    continue
                try:
                    with transaction.savepoint():
                        result = work(transaction)
                    results[answer] = result
                except Exception as error:
                    answer.set_exception(error)
                transaction.now += 1
    except BaseException as error:
        if graph.store.head == head:
            results = {}
        interrupted = StoreError("a write that shared this one's commit was interrupted")
        for _, answer in jobs:
            if not answer.done() and answer not in results:
                answer.set_exception(error if isinstance(error, Exception) else interrupted)
        if not isinstance(error, Exception):
            raise
    finally:
        for answer, result in results.items():
            answer.set_result(result)
