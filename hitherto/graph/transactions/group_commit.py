"""Group commit: writes that queue up behind one another in a space share one commit."""

from __future__ import annotations

import random
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from hitherto.errors import StoreError
from hitherto.graph.transactions.open_store import Graph
from hitherto.graph.transactions.transaction import Transaction
from hitherto.store.port import Aborted

T = TypeVar("T")
_Job = tuple[Callable[[Transaction], Any], Future[Any]]
_LARGEST_GROUP = 64
_TRIES = 5


def write_in_group(
    graph: Graph, space: str, work: Callable[[Transaction], T], alone: bool = False
) -> T:
    """Do a write, and return its result once the commit is durable.

    Whichever thread gets the space's lock does the jobs of all that are waiting, each as a
    savepoint with a "now" of its own, unless it is to be `alone`. A write that meets a deadlock,
    or loses its connection, starts over.
    """
    if graph.in_transaction:
        with graph.writing(space) as transaction:
            return work(transaction)
    waiting = deque() if alone else _queue(graph, space)
    for attempt in range(1, _TRIES):
        try:
            return _write(graph, space, work, waiting)
        except Aborted:
            time.sleep(random.uniform(0, 0.05 * attempt))
    return _write(graph, space, work, waiting)


def _write(graph: Graph, space: str, work: Callable[[Transaction], T], waiting: deque[_Job]) -> T:
    future: Future[T] = Future()
    try:
        waiting.append((work, future))
        while not future.done():
            _commit_waiting(graph, space, waiting)
    except StoreError:
        if future.cancel():  # or else another thread has taken the job, and will give its result
            raise
    finally:
        future.cancel()  # an interrupted caller's job must not be done later
    return future.result()


def _queue(graph: Graph, space: str) -> deque[_Job]:
    """A space's waiting writes. The queue lasts while any thread is using it."""
    if (queues := graph.caches.get(_queue)) is None:
        queues = graph.caches.setdefault(_queue, WeakValueDictionary())
    queue: deque[_Job] = queues.setdefault(space, deque())
    return queue


def _commit_waiting(graph: Graph, space: str, waiting: deque[_Job]) -> None:
    """Do a group of the waiting writes in one transaction, and give each its result or error."""
    jobs: list[_Job] = []
    results: dict[Future[Any], Any] = {}
    try:
        with graph.writing(space) as transaction:
            while waiting and len(jobs) < _LARGEST_GROUP:
                jobs.append(waiting[0])
                if not waiting.popleft()[1].set_running_or_notify_cancel():
                    jobs.pop()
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
        for future, result in results.items():
            future.set_result(result)
    except BaseException as error:
        message = "a write that shared this one's commit was interrupted"
        interrupted = StoreError(message, "this one may have been stored, or not")
        for _, future in jobs:
            if not future.done():
                future.set_exception(error if isinstance(error, Exception) else interrupted)
        if not jobs or not isinstance(error, Exception):
            raise
