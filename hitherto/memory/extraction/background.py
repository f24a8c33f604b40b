"""One job of the queue: extracting some passages, trying again, and giving up on the hopeless."""

from __future__ import annotations

import logging
import random
import threading
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from contextlib import suppress
from contextvars import copy_context
from itertools import islice
from weakref import WeakValueDictionary

from hitherto.errors import Error, ModelError, quoted
from hitherto.graph.reading.records import Entry
from hitherto.instruments import QUEUE_DEPTH, in_background, measured
from hitherto.memory.context import MemoryContext
from hitherto.memory.extraction.extracting import Extracting
from hitherto.memory.extraction.pending import pending_before, sequels_of
from hitherto.ontology.claims.records import Passage
from hitherto.providers.completions import Malformed, RateLimited, Refused, Rejected
from hitherto.results.rows import printable

FIRST_WAIT, LONGEST_WAIT = 0.5, 300.0
"""The seconds before a second try. They double with each failure, up to the longest."""

_OFFLINE_WIDTH, _OFFLINE_TURN = 4, 200
_CALLS_IN_A_TURN = 4  # for each that the model takes at once
_TRIES_BEFORE_DOUBT = 5
_PROOFS = 2
_FAULTS = 3

_log = logging.getLogger("hitherto.queue")
_slots: WeakValueDictionary[tuple[int, int], threading.Semaphore] = WeakValueDictionary()
"""By graph and model, how many more calls the background may make at once."""
_lock = threading.Lock()


class BackgroundJob:
    """The passages of one call that are extracted in the background, as the scheduler runs them."""

    def __init__(self, memory: MemoryContext, passages: Sequence[Entry[Passage]]) -> None:
        llm, graph = memory.llm, memory.access.graph
        self.space = memory.access.space
        self.keys: Collection[Hashable] = {key for p in passages for key in sequels_of(p.record)}
        self.pool: Hashable = id(llm)
        calls = max(1, llm.concurrency) if llm else 1
        self.width = 2 * calls - 1 if llm else _OFFLINE_WIDTH  # some call while others write
        self.left: dict[Entry[Passage], None] = {}
        """What it has yet to extract, in order."""
        self._memory, self._context = memory, copy_context()
        self._size = _CALLS_IN_A_TURN * calls if llm else _OFFLINE_TURN
        self._awaits_commit = graph.in_transaction
        self._failed_turns = self._faults = 0
        self._tries: Counter[Entry[Passage]] = Counter()
        self._proofs: Counter[Entry[Passage]] = Counter()
        self._is_closed = False
        with _lock:
            self._slots = _slots.setdefault((id(graph), id(llm)), threading.Semaphore(calls))
        self._update(passages, ())

    def turn(self) -> float | None:
        """Extract the next few. Returns the seconds until the next turn, or None if it is done."""
        self._context.run(in_background.set, True)
        with _lock:
            part = list(islice(self.left, 1 if self._faults else self._size))
        try:
            failed = bool(part) and self._context.run(self._extract, part)
        except Exception as error:
            failed = True
            is_exiting = isinstance(error, RuntimeError) and not threading.main_thread().is_alive()
            if self._memory.access.graph.refusal or is_exiting:
                self.close()  # the store is closed, or Python is exiting: they stay pending
            else:
                self._after_error(part[0], error)
        if not self.left:
            return None
        self._failed_turns = self._failed_turns + 1 if failed else 0
        return backoff(self._failed_turns) if failed else 0

    def discard(self, passages: Iterable[Entry[Passage]]) -> None:
        """Drop passages that are no longer pending."""
        self._update((), passages)

    def close(self) -> None:
        """Drop all that is left, which stays pending in the store."""
        with _lock:
            self._is_closed, left = True, list(self.left)
        self.discard(left)

    @measured("extract")
    def _extract(self, part: list[Entry[Passage]]) -> bool:
        """Extract some passages, after any that lead up to them. Returns whether one is left."""
        graph = self._memory.access.graph
        if self._awaits_commit:
            graph.wait_for_writer(self.space)  # the one that stored them
            self._awaits_commit = False
        firsts = {getattr(p.record, "conversation", None): p for p in reversed(part)}.values()
        with self._memory.own().view() as view:  # another process may have been given those
            earlier = [one for first in firsts for one in pending_before(view.reader, first)]
        part = list(dict.fromkeys([*earlier, *part]))
        extracting = Extracting(self._memory, slots=self._slots)
        reports = dict(zip(part, extracting.run(part, None), strict=True))
        graph.check_open()
        for passage, error in extracting.failures.items():
            if reports[passage].pending and self._is_hopeless(extracting, passage, error):
                extracting.set_aside(passage, str(error))
            self._tell(reports[passage].error, reports[passage].pending)
        self._faults = 0
        self._update(earlier, (passage for passage in part if not reports[passage].pending))
        return any(report.pending for report in reports.values())

    def _is_hopeless(self, extracting: Extracting, passage: Entry[Passage], error: Error) -> bool:
        """Whether a failure is the passage's own: twice, the model then answered a plain text.

        So nothing is set aside for an outage, a wrong key or a rate limit, however long it lasts.
        """
        self._tries[passage] += 1
        if isinstance(error, Malformed | Refused):  # `Extracting` counts these itself
            return False
        if isinstance(error, RateLimited) or not isinstance(error, ModelError):
            return False
        if isinstance(error, Rejected) or self._tries[passage] >= _TRIES_BEFORE_DOUBT:
            self._proofs[passage] += extracting.model_answers(passage)
        return self._proofs[passage] >= _PROOFS

    def _after_error(self, passage: Entry[Passage], error: Exception) -> None:
        """Log a turn's error. A fault of our own is traced to one passage, which is set aside."""
        id = quoted(passage.record.id)
        if isinstance(error, Error):
            self._tell(f"{id} is stored but not extracted: {error}", is_pending=True)
            return
        _log.error(
            "in the space %s, extracting from %s on failed", quoted(self.space), id, exc_info=error
        )
        self._faults += 1
        if self._faults >= _FAULTS:
            with suppress(Error):
                cause = f"extraction failed with {type(error).__name__}; the log has the details"
                Extracting(self._memory).set_aside(passage, cause)
                self._faults = 0
                self.discard([passage])

    def _tell(self, failure: str | None, is_pending: bool) -> None:
        """Log a failure: as a warning if it will be tried again, and otherwise as an error."""
        level, outcome = (
            (logging.WARNING, "; it will be tried again") if is_pending else (logging.ERROR, "")
        )
        _log.log(
            level, "in the space %s, %s%s", quoted(self.space), printable(failure or ""), outcome
        )

    def _update(self, first: Iterable[Entry[Passage]], done: Iterable[Entry[Passage]]) -> None:
        """Put passages at the front and take others out, and keep the queue's depth in step."""
        with _lock:
            before = len(self.left)
            if (new := dict.fromkeys(first)) and not self._is_closed:
                self.left = new | self.left
            for passage in done:
                self.left.pop(passage, None)
            change = len(self.left) - before
        if change:
            QUEUE_DEPTH.record(change)


def backoff(failures: int) -> float:
    """The seconds to wait after so many failures in a row. It varies, to spread the tries out."""
    seconds = min(LONGEST_WAIT, FIRST_WAIT * 2.0 ** min(failures - 1, 30))
    return seconds * random.uniform(0.75, 1)
