"""The queue is the ledger itself: a passage is pending until a claim says it has been extracted.

So a killed ingest resumes where it was, and an erased message is gone from the queue too.
"""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from hitherto.errors import Error, InvalidError, StoreError
from hitherto.graph.reading import records
from hitherto.graph.reading.records import Entry, entries
from hitherto.memory.context import MemoryContext
from hitherto.memory.extraction.extracting import (
    OFFLINE,
    Extracting,
    is_pending,
    records_of,
    still_pending,
)
from hitherto.ontology.claims.records import Extracted, Failure, Passage
from hitherto.progress import Progress
from hitherto.results.memory import Remembered


def extract(
    memory: MemoryContext,
    passages: Sequence[Entry[Passage]],
    wait: bool,
    progress: Progress | None = None,
) -> list[Remembered]:
    """Extract passages now; or, without `wait`, on a background thread.

    Inside a transaction, a model's work always goes to the background, and waits for the commit.
    """
    if wait and memory.model is memory.llm:
        return Extracting(memory).run(passages, progress)
    worker = memory.access.graph.caches.setdefault(
        extract, ThreadPoolExecutor(1, "hitherto-extraction")
    )
    waiting = {passage for passage in passages if passage.record.extract}
    with suppress(StoreError), memory.view() as view:  # they are stored, so it must not raise
        waiting = set(still_pending(view.reader, passages))
    worker.submit(_in_background, memory, passages)
    return [Remembered(passage.record.id, pending=passage in waiting) for passage in passages]


def pending(memory: MemoryContext, again: bool = False) -> list[Entry[Passage]]:
    """The passages that are waiting to be extracted, in the order that they were stored.

    With `again`, also those that only the offline extractor has read, or that are set aside.
    """
    with memory.view() as view:
        reader, space = view.reader, [memory.access.space]
        read = {
            e.record.id: e.claim.seq
            for e in entries(reader, space, Extracted)
            if not (again and e.record.extractor == OFFLINE)
        }
        passages = records.passages(reader, space)
        unread = [
            p for p in passages if p.record.extract and read.get(p.record.id, 0) < p.claim.seq
        ]
        return sorted(still_pending(reader, unread, again), key=lambda p: p.claim.seq)


def set_aside(memory: MemoryContext) -> dict[str, str]:
    """By id, why each passage that the model kept failing on is no longer pending."""
    with memory.view() as view:
        reader, space = view.reader, [memory.access.space]
        ids = {failure.id for failure, _ in entries(reader, space, Failure) if failure.final}
        return {
            failure.id: failure.cause
            for passage in records.passages(reader, space, ids)
            if is_pending(reader, passage, again=True)
            for failure in records_of(reader, passage, Failure)
            if failure.final
        }


def flush(memory: MemoryContext, again: bool, progress: Progress | None) -> list[Remembered]:
    """Wait for the background thread, and then extract whatever is still pending."""
    if memory.model is not memory.llm:
        raise InvalidError("a model cannot be called inside a transaction", "flush after it")
    if again and not memory.llm:
        raise InvalidError("extracting again needs a model", "name one with HITHERTO_MODEL")
    graph = memory.access.graph
    if (worker := graph.caches.get(extract)) and not graph.in_transaction:
        worker.submit(int).result()
    return Extracting(memory, again).run(pending(memory, again), progress)


def _in_background(memory: MemoryContext, passages: Sequence[Entry[Passage]]) -> None:
    with suppress(Error):  # if the store has been closed, they stay pending
        memory.access.graph.wait_for_writer(memory.access.space)  # the one that stored them
        Extracting(memory).run(passages, None)
