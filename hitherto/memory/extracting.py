"""Extracting a batch. Whatever runs side by side, the graph is the same as from one at a time."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

from hitherto.errors import ModelError, quoted
from hitherto.extractors.accepting import Acceptance, Remembered
from hitherto.extractors.briefing import FIRST_PERSON, reading_of, speaker_of
from hitherto.extractors.llm import LLM
from hitherto.extractors.llm_extractor import LLMExtractor
from hitherto.extractors.names.settling import Settler
from hitherto.extractors.offline import OfflineExtractor
from hitherto.extractors.proposals import Extraction, Extractor, Reading
from hitherto.extractors.sentences import pieces
from hitherto.extractors.starter import STARTER
from hitherto.graph.ledger import Entry, entries, latest
from hitherto.graph.scene import Scene
from hitherto.graph.transaction import Stamp
from hitherto.graph.writer import Writer
from hitherto.memory.mind import Mind
from hitherto.memory.words import terms
from hitherto.ontology.clauses import When
from hitherto.ontology.period import instant_period
from hitherto.ontology.records import Chunk, Document, Extracted, Message, Passage
from hitherto.progress import Progress
from hitherto.store.port import Reader

OFFLINE = OfflineExtractor.name
_LONGEST_CALL = 24_000  # characters; a longer message takes several calls
_PER_COMMIT = 200
_LOOK_AHEAD = 200
_FAILURES = 3  # after so many in a row, the rest are left for later

_Found = tuple[Reading, list[Extraction] | ModelError]


def is_pending(view: Reader, entry: Entry[Passage], again: bool = False) -> bool:
    passage, claim = entry
    space = [claim.space]
    if not passage.extract or entry not in entries(view, space, type(passage), [passage.id]):
        return False
    if isinstance(passage, Chunk):
        current = latest(view, space, Document, [passage.document]).get(passage.document)
        if current and current.record.edition != passage.edition:
            return False
    done = entries(view, space, Extracted, [passage.id])
    return all(again and entry.record.extractor == OFFLINE for entry in done)


class Extracting:
    def __init__(self, mind: Mind, again: bool = False) -> None:
        self._mind = mind.own()
        self._access = self._mind.access
        self._again = again
        self._extractor: Extractor = LLMExtractor(mind.llm) if mind.llm else OfflineExtractor()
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
                    self._accept(
                        writer, settler, passage, *self._extracted(passage, self._reading(passage))
                    )
            report()
        return [self._reports[passage] for passage in passages]

    def _with_model(
        self, llm: LLM, waiting: deque[Entry[Passage]], report: Callable[[], None]
    ) -> None:
        """What shares nothing with those before it is called ahead. All are accepted in order."""
        calls: dict[Entry[Passage], Future[_Found]] = {}
        subjects = {passage: _subjects(passage.record) for passage in waiting}
        failures = 0
        threads = ThreadPoolExecutor(width := max(1, llm.concurrency))

        def call_ahead() -> None:
            taken: set[object] = set()
            for passage in islice(waiting, _LOOK_AHEAD if width > 1 else 1):
                free = passage not in calls and taken.isdisjoint(subjects[passage])
                if free and (not taken or sum(not c.done() for c in calls.values()) < width):
                    reading = self._reading(passage)
                    calls[passage] = threads.submit(self._extracted, passage, reading)
                taken |= subjects[passage]

        try:
            while waiting and failures < _FAILURES:
                call_ahead()
                passage = waiting.popleft()
                reading, found = calls.pop(passage).result()
                # The guess at what they share may have been wrong.
                if len(subjects) > 1 and (fresh := self._reading(passage)) != reading:
                    reading, found = self._extracted(passage, fresh)
                failures = failures + 1 if isinstance(found, ModelError) else 0
                with self._access.writing() as writer:
                    settler = Settler(self._access.graph, writer)
                    self._accept(writer, settler, passage, reading, found)
                report()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
        for passage in waiting:
            self._fail(passage, f"the model failed {_FAILURES} times in a row before it")

    def _reading(self, passage: Entry[Passage]) -> Reading:
        with self._access.graph.reading() as snapshot:
            scene = Scene(
                snapshot, self._access.spaces, When(known_at=instant_period(passage.learned_at))
            )
            return reading_of(scene, passage, self._access.strict, briefed=bool(self._mind.llm))

    def _extracted(self, passage: Entry[Passage], reading: Reading) -> _Found:
        usage, turn = self._reports[passage].usage, reading.turn
        parts = (
            replace(reading, turn=turn._replace(text=text))
            for text in pieces(turn.text, _LONGEST_CALL)
        )
        try:
            return reading, [self._extractor.extract(part, usage) for part in parts]
        except ModelError as error:
            return reading, error

    def _accept(
        self,
        writer: Writer,
        settler: Settler,
        passage: Entry[Passage],
        reading: Reading,
        found: list[Extraction] | ModelError,
    ) -> None:
        report = self._reports[passage]
        if isinstance(found, ModelError):
            self._fail(passage, found)
            return
        report.pending = False
        if not is_pending(writer.tx.overlay, passage, self._again):
            return  # meanwhile it was erased, or extracted by another thread
        stamp = Stamp(passage.learned_at)
        if not writer.tx.ontology.predicates and any(
            p.predicate for part in found for p in part.proposals.values()
        ):
            for declared in STARTER:
                writer.declare(declared, stamp)
        acceptance = Acceptance(writer, settler, passage, reading, report, self._mind.gate)
        for part in found:
            acceptance.accept(part)
        writer.append(Extracted(report.id, self._extractor.name), stamp)

    def _fail(self, passage: Entry[Passage], cause: object) -> None:
        noun = type(passage.record).__name__.lower()
        report = self._reports[passage]
        report.error = f"the {noun} {quoted(report.id)} is stored but not extracted: {cause}"


def _subjects(passage: Passage) -> set[object]:
    """A guess at what it may share with others: its conversation, its speaker and its names."""
    found: set[object] = {
        passage.id,
        *terms(" ".join(re.findall(r"\b[^\Wa-z]\w+", passage.text[:_LONGEST_CALL]))),
    }
    if FIRST_PERSON.search(passage.text):
        found.update(terms(speaker_of(passage)))
    if isinstance(passage, Message) and passage.conversation:
        found.add((passage.conversation,))
    return found
