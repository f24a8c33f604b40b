"""Extracting stored passages now or in the background, and `flush`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import cast

from hitherto.errors import InvalidError, StoreError
from hitherto.graph.reading.records import Entry
from hitherto.graph.transactions.open_store import Graph
from hitherto.instruments import measured
from hitherto.memory.context import MemoryContext
from hitherto.memory.extraction.background import BackgroundJob, backoff
from hitherto.memory.extraction.extracting import Extracting
from hitherto.memory.extraction.pending import pending_in, sequels_of, set_aside_in, still_pending
from hitherto.memory.extraction.scheduler import Scheduler
from hitherto.ontology.claims.records import Passage
from hitherto.progress import Progress
from hitherto.results.memory import Remembered

TAKES_UP = "takes up what is pending"
"""The key, among a graph's caches, of what finds pending passages for its queue, if anything."""


def extract(
    memory: MemoryContext,
    passages: Sequence[Entry[Passage]],
    wait: bool,
    progress: Progress | None = None,
) -> list[Remembered]:
    """Extract passages now; or, without `wait`, in the background.

    Inside a transaction, a model's work always goes to the background, and waits for the commit.
    """
    if wait and memory.model is memory.llm:
        return _extract_now(memory, passages, False, progress)
    waiting = [passage for passage in passages if passage.record.extract]
    with suppress(StoreError), memory.view() as view:  # they are stored, so it must not raise
        waiting = still_pending(view.reader, waiting)
    submit(memory, waiting)
    pending = set(waiting)
    return [Remembered(passage.record.id, pending=passage in pending) for passage in passages]


def submit(memory: MemoryContext, passages: Sequence[Entry[Passage]], delay: float = 0) -> None:
    """Have some pending passages of a context's space extracted in the background."""
    if passages:
        _scheduler_of(memory.access.graph).submit(BackgroundJob(memory.own(), passages), delay)


def queued(graph: Graph, space: str) -> set[Entry[Passage]]:
    """A space's passages that this process has in its queue."""
    return {passage for job in _jobs(graph, space) for passage in job.left.copy()}


def pending(memory: MemoryContext, again: bool = False) -> list[Entry[Passage]]:
    """The passages that are waiting to be extracted, in the order that they were stored.

    With `again`, also those that only the offline extractor has read, or that are set aside.
    """
    with memory.view() as view:
        return pending_in(view.reader, memory.access.space, again)


def set_aside(memory: MemoryContext) -> dict[str, str]:
    """By id, why each passage that kept failing is no longer pending."""
    with memory.view() as view:
        return set_aside_in(view.reader, memory.access.space)


@measured("flush")
def flush(memory: MemoryContext, again: bool, progress: Progress | None) -> list[Remembered]:
    """Wait for the space's background work, and then extract whatever is still pending."""
    if memory.model is not memory.llm:
        raise InvalidError("a model cannot be called inside a transaction", "flush after it")
    if again and not memory.llm:
        raise InvalidError("extracting again needs a model", "name one with HITHERTO_MODEL")
    graph, space = memory.access.graph, memory.access.space
    if not graph.in_transaction:
        _scheduler_of(graph).wait(space)
    passages = pending(memory, again)
    reports = _extract_now(memory, passages, again, progress)
    done = {p for p, report in zip(passages, reports, strict=True) if not report.pending}
    for job in (jobs := _jobs(graph, space)):
        job.discard(done.intersection(job.left.copy()))
    _scheduler_of(graph).wake({job for job in jobs if not job.left})
    return reports


def _scheduler_of(graph: Graph) -> Scheduler:
    """A graph's one scheduler, which stops when the graph is closed."""
    if (scheduler := graph.caches.get(Scheduler)) is None:
        scheduler = graph.caches.setdefault(Scheduler, Scheduler())
        graph.closers.append(scheduler.close)
    return cast(Scheduler, scheduler)


def _jobs(graph: Graph, space: str) -> list[BackgroundJob]:
    return cast("list[BackgroundJob]", _scheduler_of(graph).jobs(space))


def _extract_now(
    memory: MemoryContext,
    passages: Sequence[Entry[Passage]],
    again: bool,
    progress: Progress | None,
) -> list[Remembered]:
    """Extract passages on this thread, after what the background has of their conversations.

    In a process that takes up what is pending, one that fails is tried again in the background.
    """
    graph, space = memory.access.graph, memory.access.space
    keys = {key for p in passages if p.record.extract for key in sequels_of(p.record)}
    after = () if graph.in_transaction else [key for key in keys if key[0] == "conversation"]
    with _scheduler_of(graph).holding(space, keys, after):
        reports = Extracting(memory, again).run(passages, progress)
        failed = [p for p, report in zip(passages, reports, strict=True) if report.pending]
        if failed and TAKES_UP in graph.caches:
            known = queued(graph, space)
            submit(memory, [passage for passage in failed if passage not in known], backoff(1))
    return reports
