"""Extracting a batch. Whatever runs side by side, the graph is the same as from one at a time."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from hitherto.errors import ModelError, quoted
from hitherto.extractors.accepting import Acceptance, Remembered
from hitherto.extractors.checks.combining import checked
from hitherto.extractors.completions import Malformed, Refused
from hitherto.extractors.english.cues import FIRST_PERSON
from hitherto.extractors.llm import LLM
from hitherto.extractors.names.settling import Settler
from hitherto.extractors.offline.extractor import OfflineExtractor
from hitherto.extractors.prompting.briefing import reading_of, speaker_of
from hitherto.extractors.prompting.extractor import LLMExtractor
from hitherto.extractors.prompting.replies import read_statements
from hitherto.extractors.proposals import Extraction, Extractor, Reading
from hitherto.extractors.starter import STARTER
from hitherto.graph.ledger import Entry, entries, latest
from hitherto.graph.scene import Scene
from hitherto.graph.transaction import Stamp
from hitherto.graph.writer import Writer
from hitherto.memory.mind import Mind
from hitherto.memory.words import terms
from hitherto.ontology.clauses import When
from hitherto.ontology.period import instant_period
from hitherto.ontology.records import Chunk, Document, Extracted, Failure, Message, Passage
from hitherto.progress import Progress
from hitherto.store.port import Reader

OFFLINE = OfflineExtractor.name
CALLER = "caller"
"""The extractor of statements that came with their message."""
_SEARCHED = 24_000  # characters in which a passage's names are looked for
_PER_COMMIT = 200
_LOOK_AHEAD = 200
_FAILURES = 3  # after so many in a row, the rest are left for later
_TRIES = {Refused: 2, Malformed: 3}  # after so many of these for one passage, it is set aside

_Found = list[tuple[Reading, Extraction]] | ModelError


def is_pending(view: Reader, entry: Entry[Passage], again: bool = False) -> bool:
    passage, claim = entry
    space = [claim.space]
    if not passage.extract or entry not in entries(view, space, type(passage), [passage.id]):
        return False
    if isinstance(passage, Chunk):
        current = latest(view, space, Document, [passage.document]).get(passage.document)
        if current and current.record.edition != passage.edition:
            return False
    if not again and any(e.record.final for e in entries(view, space, Failure, [passage.id])):
        return False
    done = entries(view, space, Extracted, [passage.id])
    return all(again and entry.record.extractor == OFFLINE for entry in done)


class Extracting:
    def __init__(self, mind: Mind, again: bool = False) -> None:
        self._mind = mind.own()
        self._access = self._mind.access
        self._again = again
        self._extractor: Extractor = (
            LLMExtractor(mind.llm, mind.instructions) if mind.llm else OfflineExtractor()
        )
        self._reports: dict[Entry[Passage], Remembered] = {}

    def run(
        self, passages: Sequence[Entry[Passage]], progress: Progress | None
    ) -> list[Remembered]:
        self._reports = {passage: Remembered(passage.record.id) for passage in passages}
        with self._mind.scene() as scene:
            waiting = deque(p for p in self._reports if is_pending(scene.view, p, self._again))
        for passage in waiting:
            self._reports[passage].pending = True
        total = len(waiting)

        def report() -> None:
            if progress:
                progress(total - len(waiting), total)

        if self._mind.llm:
            self._with_model(self._mind.llm, waiting, report)
        while waiting and not self._mind.llm:
            with self._access.writing() as writer:
                settler = Settler(self._access.graph, writer)
                for passage in [waiting.popleft() for _ in range(min(_PER_COMMIT, len(waiting)))]:
                    found = self._extracted(passage, self._reading(passage))
                    self._accept(writer, settler, passage, found)
            report()
        return [self._reports[passage] for passage in passages]

    def take(self, passage: Entry[Passage], statements: list[object]) -> Remembered:
        """Accept the caller's own statements for a message, even one that has been extracted."""
        report = self._reports[passage] = Remembered(passage.record.id)
        reading = self._reading(passage, briefed=True)
        found = checked(read_statements(statements, reading), reading, complete=False)
        with self._access.writing() as writer:
            if passage in entries(writer.tx.overlay, [writer.space], Message, [report.id]):
                settler = Settler(self._access.graph, writer)
                self._write(writer, settler, passage, [(reading, found)], CALLER)
        return report

    def _with_model(
        self, llm: LLM, waiting: deque[Entry[Passage]], report: Callable[[], None]
    ) -> None:
        """What shares nothing with those before it is called ahead. All are accepted in order."""
        calls: dict[Entry[Passage], Future[_Found]] = {}
        readings: dict[Entry[Passage], Reading] = {}
        subjects = {passage: _subjects(passage.record) for passage in waiting}
        failures = 0
        threads = ThreadPoolExecutor(width := max(1, llm.concurrency))

        def call_ahead() -> None:
            taken: set[object] = set()
            for passage in islice(waiting, _LOOK_AHEAD if width > 1 else 1):
                free = passage not in calls and taken.isdisjoint(subjects[passage])
                if free and (not taken or sum(not c.done() for c in calls.values()) < width):
                    readings[passage] = self._reading(passage, briefed=True)
                    calls[passage] = threads.submit(self._extracted, passage, readings[passage])
                taken |= subjects[passage]

        try:
            while waiting and failures < _FAILURES:
                call_ahead()
                passage = waiting.popleft()
                reading, found = readings.pop(passage), calls.pop(passage).result()
                # The guess at what they share may have been wrong.
                if len(subjects) > 1 and (fresh := self._reading(passage, briefed=True)) != reading:
                    found = self._extracted(passage, fresh)
                # A refusal is about one text, and says nothing of how the next will fare.
                failed = isinstance(found, ModelError) and not isinstance(found, Refused)
                failures = failures + 1 if failed else 0
                with self._access.writing() as writer:
                    settler = Settler(self._access.graph, writer)
                    self._accept(writer, settler, passage, found)
                report()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
        for passage in waiting:
            self._fail(passage, f"the model failed {_FAILURES} times in a row before it")

    def _reading(self, passage: Entry[Passage], briefed: bool = False) -> Reading:
        with self._access.graph.reading() as snapshot:
            scene = Scene(
                snapshot, self._access.spaces, When(known_at=instant_period(passage.learned_at))
            )
            return reading_of(scene, passage, self._access.strict, briefed)

    def _extracted(self, passage: Entry[Passage], reading: Reading) -> _Found:
        try:
            return self._extractor.extract(reading, self._reports[passage].usage)
        except ModelError as error:
            return error

    def _accept(
        self, writer: Writer, settler: Settler, passage: Entry[Passage], found: _Found
    ) -> None:
        # Meanwhile it may have been erased, or extracted by another thread.
        pending = is_pending(writer.tx.overlay, passage, self._again)
        if isinstance(found, ModelError):
            self._fail(passage, found)
            if pending:
                self._count_against(writer, passage, found)
            return
        self._reports[passage].pending = False
        if pending:
            self._write(writer, settler, passage, found, self._extractor.name)

    def _write(
        self,
        writer: Writer,
        settler: Settler,
        passage: Entry[Passage],
        found: list[tuple[Reading, Extraction]],
        extractor: str,
    ) -> None:
        report, stamp = self._reports[passage], Stamp(passage.learned_at)
        if not writer.tx.ontology.predicates and any(
            p.predicate for _, part in found for p in part.proposals.values()
        ):
            for declared in STARTER:
                writer.declare(declared, stamp)
        for reading, part in found:
            Acceptance(writer, settler, passage, reading, report, self._mind.gate).accept(part)
        writer.append(Extracted(report.id, extractor), stamp)

    def _count_against(self, writer: Writer, passage: Entry[Passage], error: ModelError) -> None:
        """Record a failure that is the passage's own, and set it aside once there are enough."""
        report = self._reports[passage]
        for kind, tries in _TRIES.items():
            if isinstance(error, kind):
                before = entries(writer.tx.overlay, [writer.space], Failure, [report.id])
                final = len(before) + 1 >= tries
                writer.append(Failure(report.id, str(error), final), writer.tx.stamp())
                if final:
                    report.pending, report.error = False, f"{report.error}; it is set aside"

    def _fail(self, passage: Entry[Passage], cause: object) -> None:
        noun = type(passage.record).__name__.lower()
        report = self._reports[passage]
        report.error = f"the {noun} {quoted(report.id)} is stored but not extracted: {cause}"


def _subjects(passage: Passage) -> set[object]:
    """A guess at what it may share with others: its conversation, its speaker and its names."""
    found: set[object] = {
        passage.id,
        *terms(" ".join(re.findall(r"\b[^\Wa-z]\w+", passage.text[:_SEARCHED]))),
    }
    if isinstance(passage, Chunk):
        found.add((passage.document,))
    elif passage.speaker or FIRST_PERSON.search(passage.text):
        found.update(terms(speaker_of(passage)))
    if isinstance(passage, Message) and passage.conversation:
        found.add((passage.conversation,))
    return found
