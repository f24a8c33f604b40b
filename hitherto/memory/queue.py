"""The queue is the ledger itself: a passage is pending until a claim says it has been extracted.

So a killed ingest resumes where it was, and an erased message is gone from the queue too.
"""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from weakref import WeakKeyDictionary

from hitherto.errors import Error, InvalidError
from hitherto.extractors.accepting import Remembered
from hitherto.graph import ledger
from hitherto.graph.graph import Graph
from hitherto.graph.ledger import Entry, entries
from hitherto.memory.extracting import OFFLINE, Extracting, is_pending
from hitherto.memory.mind import Mind
from hitherto.ontology.records import Extracted, Failure, Passage
from hitherto.progress import Progress

_workers: WeakKeyDictionary[Graph, ThreadPoolExecutor] = WeakKeyDictionary()


def extract(
    mind: Mind, passages: Sequence[Entry[Passage]], wait: bool, progress: Progress | None = None
) -> list[Remembered]:
    """Inside a transaction, a model has to wait until that is committed."""
    if wait and mind.model is mind.llm:
        return Extracting(mind).run(passages, progress)
    worker = _workers.setdefault(mind.access.graph, ThreadPoolExecutor(1, "hitherto-extraction"))
    with mind.scene() as scene:
        reports = [Remembered(p.record.id, pending=is_pending(scene.view, p)) for p in passages]
    worker.submit(_in_background, mind, passages)
    return reports


def pending(mind: Mind, again: bool = False) -> list[Entry[Passage]]:
    """With `again`, also those that only the offline extractor has read, or that are set aside."""
    with mind.scene() as scene:
        view, space = scene.view, [mind.access.space]
        read = {
            e.record.id
            for e in entries(view, space, Extracted)
            if not (again and e.record.extractor == OFFLINE)
        }
        waiting = (
            p for p in ledger.passages(view, space) if p.record.extract and p.record.id not in read
        )
        return sorted((p for p in waiting if is_pending(view, p, again)), key=lambda p: p.claim.seq)


def set_aside(mind: Mind) -> dict[str, str]:
    """By id, why each passage that the model kept failing on is no longer pending."""
    with mind.scene() as scene:
        view, space = scene.view, [mind.access.space]
        causes = {
            e.record.id: e.record.cause for e in entries(view, space, Failure) if e.record.final
        }
        waiting = (
            p for p in ledger.passages(view, space, causes) if is_pending(view, p, again=True)
        )
        return {passage.record.id: causes[passage.record.id] for passage in waiting}


def flush(mind: Mind, again: bool, progress: Progress | None) -> list[Remembered]:
    if mind.model is not mind.llm:
        raise InvalidError("a model cannot be called inside a transaction", "flush after it")
    if again and not mind.llm:
        raise InvalidError("extracting again needs a model", "name one with HITHERTO_MODEL")
    if (worker := _workers.get(mind.access.graph)) and not mind.access.graph.in_transaction:
        worker.submit(int).result()
    return Extracting(mind, again).run(pending(mind, again), progress)


def _in_background(mind: Mind, passages: Sequence[Entry[Passage]]) -> None:
    with mind.access.graph.turn:
        pass  # the transaction that stored them may still be open
    with suppress(Error):  # if the store has been closed, they stay pending
        Extracting(mind).run(passages, None)
