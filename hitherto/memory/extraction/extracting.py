"""Extracting statements from a batch of passages, which are messages or chunks of documents.

Whatever runs side by side, the graph comes out the same as from one passage at a time.
"""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice

from hitherto.errors import Error, ModelError, StoreError, quoted
from hitherto.extractors.checks.combining import checked
from hitherto.extractors.names.linker import EntityLinker
from hitherto.extractors.offline.extractor import OfflineExtractor
from hitherto.extractors.prompting.briefing import briefing_for
from hitherto.extractors.prompting.extractor import LLMExtractor
from hitherto.extractors.prompting.replies import read_statements
from hitherto.extractors.proposal_writer import ProposalWriter
from hitherto.extractors.proposals import Briefing, Extraction, Extractor, Turn
from hitherto.graph.reading.records import Entry, entries, said_at
from hitherto.graph.reading.view import View
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing.writer import Writer
from hitherto.instruments import EXTRACTIONS, OUTCOME
from hitherto.memory.context import MemoryContext
from hitherto.memory.extraction.leases import Lease
from hitherto.memory.extraction.looking_ahead import (
    SEARCHED,
    in_turn,
    result_of,
    started,
    subjects_of,
)
from hitherto.memory.extraction.pending import (
    Sequel,
    is_pending,
    records_of,
    sequels_of,
    still_pending,
)
from hitherto.memory.extraction.restating import as_first_said, restate
from hitherto.memory.forgetting import follow_passage
from hitherto.nlp.english.changes import remarks_of
from hitherto.nlp.search_terms import terms
from hitherto.ontology.claims.records import (
    Extracted,
    Failure,
    Message,
    Passage,
)
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.starter import ontology_for, starter_lacking, uses_starter
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.period import instant_period
from hitherto.progress import Progress
from hitherto.providers.completions import Malformed, Refused
from hitherto.providers.llm import LLM
from hitherto.results.memory import Remembered
from hitherto.store.port import Aborted

_CALLER = "caller"
"""The extractor of statements that came with their message."""
_PER_COMMIT = 200
_LOOK_AHEAD = 200
_LOOK_AGAIN = 0.2  # seconds, while another worker has a passage
_TRIES_IF_ABORTED = 3
_FAILURES = 3  # after so many in a row, the rest are left for later
_TRIES = {Refused: 2, Malformed: 3}  # after so many of these for one passage, it is set aside
_PLAIN = Turn("User", "I like tea.")

_Found = list[tuple[Briefing, Extraction]] | ModelError


class Extracting:
    """Extracts passages into the space that a handle writes, with its model or else offline."""

    def __init__(
        self, memory: MemoryContext, again: bool = False, slots: threading.Semaphore | None = None
    ) -> None:
        """`slots` bound the calls of all background jobs together. In one of those, a passage that
        fails holds back the rest of its conversation.
        """
        self.failures: dict[Entry[Passage], Error] = {}
        """The error of each passage that was tried and failed."""
        self._in_background = slots is not None
        self._held_back: set[Sequel] = set()
        self._memory = memory.own()
        self._access = self._memory.access
        self._again = again
        self._extractor: Extractor = (
            LLMExtractor(memory.llm, memory.instructions, slots)
            if memory.llm
            else OfflineExtractor()
        )
        self._reports: dict[Entry[Passage], Remembered] = {}

    def run(
        self, passages: Sequence[Entry[Passage]], progress: Progress | None
    ) -> list[Remembered]:
        """Extract those of the passages that are pending, in order, and report on every one."""
        self._reports = {p: Remembered(p.record.id, pending=p.record.extract) for p in passages}
        self._persisting(partial(self._run, progress))
        return [self._reports[passage] for passage in passages]

    def take(self, passage: Entry[Passage], statements: list[object]) -> Remembered:
        """Accept the caller's own statements for a message, even one that has been extracted."""

        def take() -> None:
            briefing = self._briefing(passage, briefed=True)
            found = checked(read_statements(statements, briefing), briefing, complete=False)
            with self._writing([passage]) as (writer, linker):
                self._reports[passage].pending = False
                stored = entries(writer.tx.overlay, [writer.space], Message, [passage.record.id])
                if stored[-1:] == [passage]:
                    self._write(writer, linker, passage, [(briefing, found)], _CALLER)

        self._reports[passage] = Remembered(passage.record.id, pending=True)
        self._persisting(take)
        return self._reports[passage]

    def model_answers(self, like: Entry[Passage]) -> bool:
        """Whether the model answers about a plain text, which is sent as a passage would be."""
        briefing = replace(self._briefing(like), turn=_PLAIN, earlier=(), preceding="")
        call = started(partial(self._extracted, like, briefing))
        return not isinstance(result_of(call, self._access.graph.check_open), ModelError)

    def set_aside(self, passage: Entry[Passage], cause: str) -> None:
        """Record that a passage is no longer pending, and why."""
        self._reports.setdefault(passage, Remembered(passage.record.id))
        with self._access.writing() as writer:
            if is_pending(writer.tx.overlay, passage):
                self._set_aside(writer, passage, cause)

    def _persisting(self, work: Callable[[], None]) -> None:
        """Do work, and again if it is aborted. The store's failure then goes in the reports.

        It is not raised, which would tell the caller that the passages had not been stored.
        """
        for tries_left in reversed(range(_TRIES_IF_ABORTED)):
            try:
                return work()
            except StoreError as error:
                if self._access.graph.in_transaction:
                    raise
                if not (tries_left and isinstance(error, Aborted)):
                    self.failures |= dict.fromkeys(self._unfinished()[:1], error)
                    for passage in self._unfinished():
                        self._report_error(passage, error.message)
                    break
        return None

    def _unfinished(self) -> list[Entry[Passage]]:
        return [p for p, report in self._reports.items() if report.pending and not report.error]

    def _run(self, progress: Progress | None) -> None:
        waiting = deque(self._still_pending(unfinished := self._unfinished()))
        for passage in set(unfinished).difference(waiting):
            self._reports[passage].pending = False
        total = len(waiting)

        def report() -> None:
            if progress:
                progress(total - len(waiting), total)

        if self._memory.llm and waiting:
            self._leasing(self._memory.llm, waiting, report)
        while waiting and not self._memory.llm:
            batch = [waiting.popleft() for _ in range(min(_PER_COMMIT, len(waiting)))]
            with self._writing(batch) as (writer, linker):
                for passage in batch:
                    found = self._extracted(passage, self._briefing(passage))
                    self._accept(writer, linker, passage, found)
            report()

    @contextmanager
    def _writing(self, passages: list[Entry[Passage]]) -> Iterator[tuple[Writer, EntityLinker]]:
        """A transaction for some passages' results. If it fails, their reports start afresh."""
        try:
            with self._access.writing() as writer:
                yield writer, EntityLinker(self._access.graph, writer)
        except StoreError:
            for passage in passages:
                usage = self._reports[passage].usage
                self._reports[passage] = Remembered(passage.record.id, pending=True, usage=usage)
            raise

    def _still_pending(self, passages: Sequence[Entry[Passage]]) -> list[Entry[Passage]]:
        with self._memory.view() as view:
            return still_pending(view.reader, passages, self._again)

    def _leasing(
        self, llm: LLM, waiting: deque[Entry[Passage]], report: Callable[[], None]
    ) -> None:
        """Extract the waiting passages with a model. Those that another worker has are waited for.

        If that worker gives one up, or dies, it is taken over.
        """

        def done(passage: Entry[Passage]) -> None:
            waiting.remove(passage)
            report()

        self._access.check_writes()
        while waiting:
            with Lease(self._access) as lease:
                leased = set(lease.take(waiting))
                left = set(self._still_pending(waiting))  # since another worker may have finished
                for passage in [passage for passage in waiting if passage not in left]:
                    self._reports[passage].pending = False
                    done(passage)
                if not self._with_model(llm, deque(in_turn(waiting, leased)), done):
                    break
            if waiting:
                time.sleep(_LOOK_AGAIN * (1 + len(waiting) // _LOOK_AHEAD))
        for passage in waiting:
            self._report_error(passage, f"the model failed {_FAILURES} times in a row before it")

    def _with_model(
        self, llm: LLM, waiting: deque[Entry[Passage]], done: Callable[[Entry[Passage]], None]
    ) -> bool:
        """Extract passages with a model, and write the results in order. False if it gave up.

        A passage that seems to share nothing with those before it is sent ahead, on another thread.
        If its briefing has changed by its turn, it is sent again.
        """
        calls: dict[Entry[Passage], Future[_Found]] = {}
        briefings: dict[Entry[Passage], Briefing] = {}
        subjects = {passage: subjects_of(passage.record) for passage in waiting}
        failures, width, check = 0, max(1, llm.concurrency), self._access.graph.check_open

        def call_ahead() -> None:
            taken: set[object] = set()
            for passage in islice(waiting, _LOOK_AHEAD if width > 1 else 1):
                free = passage not in calls and taken.isdisjoint(subjects[passage])
                free &= self._held_back.isdisjoint(sequels_of(passage.record))
                if free and (not taken or sum(not c.done() for c in calls.values()) < width):
                    briefings[passage] = self._briefing(passage, briefed=True)
                    calls[passage] = started(partial(self._extracted, passage, briefings[passage]))
                taken |= subjects[passage]

        while waiting and failures < _FAILURES:
            if not self._held_back.isdisjoint(sequels := sequels_of(waiting[0].record)):
                self._held_back |= sequels
                done(waiting.popleft())
                continue
            call_ahead()
            passage = waiting.popleft()
            briefing, found = briefings.pop(passage), result_of(calls.pop(passage), check)
            # The guess at what they share may have been wrong.
            fresh = self._briefing(passage, briefed=True) if len(subjects) > 1 else None
            if fresh is not None and fresh != briefing:
                found = result_of(started(partial(self._extracted, passage, fresh)), check)
            # A refusal is about one text, and says nothing of how the next will fare.
            failed = isinstance(found, ModelError) and not isinstance(found, Refused)
            failures = failures + 1 if failed else 0
            with self._writing([passage]) as (writer, linker):
                self._accept(writer, linker, passage, found)
            if self._in_background and self._reports[passage].pending:
                self._held_back |= sequels
            done(passage)
        return failures < _FAILURES

    def _briefing(self, passage: Entry[Passage], briefed: bool = False) -> Briefing:
        """An extractor's input for a passage, from what was known when that was learned.

        With `briefed`, it includes the known statements that bear on the passage.
        """
        with self._access.reading() as snapshot:
            passage = as_first_said(snapshot.reader, passage)
            when = When(known_at=instant_period(passage.learned_at))
            view = View(snapshot, self._access.spaces, when)
            return briefing_for(view, passage, self._access.strict, briefed)

    def _extracted(self, passage: Entry[Passage], briefing: Briefing) -> _Found:
        """What the extractor finds. A model's error is returned and not raised."""
        try:
            return self._extractor.extract(briefing, self._reports[passage].usage)
        except ModelError as error:
            return error

    def _accept(
        self, writer: Writer, linker: EntityLinker, passage: Entry[Passage], found: _Found
    ) -> None:
        """Write what was found, or record the failure, if the passage is still pending."""
        # Meanwhile it may have been erased, or extracted by another thread.
        pending = is_pending(writer.tx.overlay, passage, self._again)
        if isinstance(found, ModelError):
            self.failures[passage] = found
            self._report_error(passage, found)
            EXTRACTIONS.record(1, {OUTCOME: "failed"})
            if pending:
                self._record_failure(writer, passage, found)
            return
        self._reports[passage].pending = False
        if pending:
            self._write(writer, linker, passage, found, self._extractor.name)

    def _write(
        self,
        writer: Writer,
        linker: EntityLinker,
        passage: Entry[Passage],
        found: list[tuple[Briefing, Extraction]],
        extractor: str,
    ) -> None:
        """Write the proposals, and mark the passage as extracted.

        A space that uses the starter ontology declares it first, if a proposal has a predicate.
        """
        report, stamp = self._reports[passage], Stamp(passage.learned_at)
        fits = any(p.predicate for _, part in found for p in part.proposals.values())
        if fits and uses_starter(writer.ontology, writer.space):
            writer.declare_starter(stamp)
        if not fits and _states_something(passage.record, [part for _, part in found]):
            ontology = ontology_for(writer.ontology, writer.space)
            report.notices.append(_no_predicate_fits(ontology, passage.record, extractor))

        def write(said: Entry[Passage]) -> None:
            for briefing, part in found:
                ProposalWriter(writer, linker, said, briefing, report, self._memory.gate).write(
                    part
                )

        if said_at(passage.claim) == passage.learned_at:
            write(passage)
        else:
            restate(writer, passage, report, write)
        report.notices += follow_passage(writer, passage.claim, [s.id for s in report.statements])
        writer.append(Extracted(report.id, extractor), stamp)
        EXTRACTIONS.record(1, {OUTCOME: "extracted"})

    def _record_failure(self, writer: Writer, passage: Entry[Passage], error: ModelError) -> None:
        """Record a failure that is the passage's own, and set it aside once there are enough."""
        for tries in (tries for kind, tries in _TRIES.items() if isinstance(error, kind)):
            if len(records_of(writer.tx.overlay, passage, Failure)) + 1 >= tries:
                self._set_aside(writer, passage, str(error))
            else:
                writer.append(Failure(passage.record.id, str(error)), writer.tx.stamp())

    def _set_aside(self, writer: Writer, passage: Entry[Passage], cause: str) -> None:
        writer.append(Failure(passage.record.id, cause, final=True), writer.tx.stamp())
        self._report_error(passage, f"{cause}; it is set aside")
        self._reports[passage].pending = False
        EXTRACTIONS.record(1, {OUTCOME: "set_aside"})

    def _report_error(self, passage: Entry[Passage], cause: object) -> None:
        noun = type(passage.record).__name__.lower()
        report = self._reports[passage]
        report.error = f"the {noun} {quoted(report.id)} is stored but not extracted: {cause}"


def _states_something(passage: Passage, parts: Sequence[Extraction]) -> bool:
    """Whether a message has statements, or seems to, and not only changes to earlier ones."""
    if not isinstance(passage, Message) or any(part.changes or part.same for part in parts):
        return False
    clauses = remarks_of(passage.text[:SEARCHED])
    return any(part.proposals for part in parts) or any(len(terms(c.text)) > 1 for c in clauses)


def _no_predicate_fits(ontology: Ontology, message: Passage, extractor: str) -> str:
    starter = ", or `use starter`" if starter_lacking(ontology) else ""
    cause = f"no predicate fits this message, {quoted(message.text, 60)}"
    notice = f"{cause}; declare one with `fact` or `event`{starter}"
    if extractor == OfflineExtractor.name:
        notice += "; if one does fit, word the message like its label, or name a chat model"
    return notice
