"""Writes that queue up behind one another share a commit."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, TypeVar

from hitherto.errors import StoreError
from hitherto.graph.transactions.transaction import Transaction

if TYPE_CHECKING:
    from hitherto.graph.transactions.open_store import Graph

T = TypeVar("T")
_Job = tuple[Callable[[Transaction], Any], Future[Any]]
_LARGEST = 64


class GroupCommit:
    """Whichever thread gets the turn does the jobs of all that are waiting, each as a savepoint
    with a "now" of its own. None is answered until the commit is durable.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._waiting: deque[_Job] = deque()

    def do(self, work: Callable[[Transaction], T]) -> T:
        if self._graph.in_transaction:
            with self._graph.writing() as transaction:
                return work(transaction)
        answer: Future[T] = Future()
        self._waiting.append((work, answer))
        try:
            with self._graph.write_lock:
                while not answer.done():
                    self._lead()
        finally:
            answer.cancel()  # an interrupted caller's job must not be done later
        return answer.result()

    def _lead(self) -> None:
        taken = [self._waiting.popleft() for _ in range(min(_LARGEST, len(self._waiting)))]
        jobs = [job for job in taken if job[1].set_running_or_notify_cancel()]
        results: dict[Future[Any], Any] = {}
        head = self._graph.store.head
        try:
            with self._graph.writing() as transaction:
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
            if self._graph.store.head == head:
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
