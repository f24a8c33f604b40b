"""The path of every recall: embed, look at what is visible, and sum the signals."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from hitherto.errors import InvalidError, listed, quoted, suggestion
from hitherto.graph.reading.records import said_at
from hitherto.graph.reading.view import View
from hitherto.memory.context import MemoryContext
from hitherto.memory.recall import weights
from hitherto.memory.recall.filters import EVERYTHING, ItemFilter
from hitherto.memory.recall.index.embedding import (
    EmbeddingError,
    catch_up,
    model_of,
    recover,
    wait_for,
)
from hitherto.memory.recall.index.features import ItemKind
from hitherto.memory.recall.index.memory_index import MemoryIndex
from hitherto.memory.recall.index.opening import UnstoredIndex, opened_index
from hitherto.memory.recall.index.vectors import Bytes, Vectors
from hitherto.memory.recall.outdating import is_over, outdated
from hitherto.memory.recall.overtaking import Overtaker, Overtaking
from hitherto.memory.recall.question import QuestionCues, with_name
from hitherto.memory.recall.signals import Meaning, Signals
from hitherto.memory.recall.visible_items import VisibleItems
from hitherto.nlp.keywords import keywords_of
from hitherto.nlp.search_terms import terms
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.claims.content import EntityRef
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import checked_name, checked_text
from hitherto.ontology.time.clauses import When
from hitherto.progress import Progress
from hitherto.store.hashing import hashed_in

By = Literal["words", "meaning"] | None

_ONLY = {
    "statements": (ItemKind.FACT, ItemKind.EVENT),
    "messages": (ItemKind.MESSAGE,),
    "notes": (ItemKind.NOTE,),
    "chunks": (ItemKind.CHUNK,),
}
_CAPITALISED = re.compile(r"\b[A-Z]\w+(?:['\u2019]s)?")
LONGEST_QUESTION = 4000
_CUES = 8
_LEAD = 0.01  # of a later message over what it may have overtaken
_RESERVES = 20  # beyond `k`, to take the places of those found to be outdated


class Ranked(NamedTuple):
    """An item that was found, with its score and what each signal added to that."""

    row: Version | Claim
    score: float
    why: dict[str, float]
    cosine: float | None
    overtaken_by: Sequence[Overtaker] = ()
    """The later messages by which it may be out of date, the latest first."""


@dataclass
class Ranking:
    """Ranks the items of memory for one question.

    Call `prepare`, and then `ranked` inside `opened`.
    """

    memory: MemoryContext
    when: When
    question: str
    only: str | None = None
    by: By = None
    within: ItemFilter = EVERYTHING
    asked_by: str | None = None
    """Who "I" is in the question."""
    notices: list[str] = field(default_factory=list)
    _vectors: Bytes | None = None
    _unstored: UnstoredIndex = field(default_factory=UnstoredIndex)

    def __post_init__(self) -> None:
        self.question = checked_text(self.question, "the question")[:LONGEST_QUESTION]
        if self.asked_by is not None:
            self.question = with_name(self.question, checked_name(self.asked_by, "`asked_by`"))
        if self.only is not None and self.only not in list(_ONLY):
            hint = suggestion(str(self.only), _ONLY, f"use {listed(_ONLY, 'or')}")
            raise InvalidError(f"cannot recall only {quoted(self.only)}", hint)

    @property
    def ranked_by(self) -> tuple[str, ...]:
        """The kinds of signal that the ranking uses, as the caller is told them."""
        meaning = ("meaning",) * (self._vectors is not None)
        return "words", *meaning, "graph", "dates", "importance", "recency"

    @property
    def by_words_alone(self) -> bool:
        """Whether meaning was wanted, and could not be had."""
        wanted = self.memory.embedder is None or bool(terms(self.question))
        return wanted and self._vectors is None

    def prepare(self, progress: Progress | None = None) -> None:
        """Embed the question and any items that have no vector yet.

        If that cannot be done, a notice says why, and the ranking goes on without meaning.
        """
        embedder = self.memory.embedder
        if self.by == "words" or not terms(self.question):
            return
        if embedder is None or self.memory.access.graph.in_transaction:
            cause = "inside a transaction" if embedder else "there is no embedder"
            self.notices.append(f"ranked without meaning: {cause}")
            return
        graph = self.memory.access.graph
        try:
            vectors, _ = catch_up(graph, embedder, self.opened, self._wordings, progress)
            if not vectors[0].any():
                raise EmbeddingError("the embedder gave no vector for the question")
            self._vectors = vectors
        except EmbeddingError as error:
            self.notices.append(f"ranked without meaning: {error}")

    def _wordings(self, view: View, index: MemoryIndex) -> list[str]:
        """The texts to embed: the question, the same without speakers' names, and its cues.

        Names drown the rest of a question. Cues are single keywords, used only if some item is more
        important than the default.
        """
        rest = self._without_speakers(index)
        if not index.has_important:
            return [self.question, rest]
        names = set(terms(" ".join(entity.name for _, entity in self._named(view))))
        cues = [word for term, word in keywords_of(rest).items() if term not in names]
        return [self.question, rest, *cues[:_CUES]]

    def _without_speakers(self, index: MemoryIndex) -> str:
        """The question without the names of the speakers who were known at the time."""
        items, speakers = index.items, index.items.labels("speaker")
        if not any(speakers):
            return self.question
        heard = np.flatnonzero(np.bincount(items.speaker[items.learned_at <= self.when.known]))
        names = set(terms(" ".join(speakers[number] for number in heard.tolist())))
        return _CAPITALISED.sub(
            lambda w: w[0] if names.isdisjoint(terms(w[0])) else "", self.question
        )

    def _named(self, view: View) -> Iterator[tuple[str, EntityRef]]:
        """The entities that the question names, each with its space."""
        for space, entities in view.entities.items():
            yield from ((space, e) for e in entities.named_in(self.question) if terms(e.name))

    def opened(self) -> AbstractContextManager[tuple[View, MemoryIndex]]:
        """Open the view and the index in which it ranks."""
        return opened_index(self.memory.access, self.when, self._unstored)

    def visible(self, view: View, index: MemoryIndex) -> VisibleItems:
        """The items that may be ranked. If its filter keeps none, a notice may say why."""
        kinds = _ONLY.get(self.only or "", tuple(ItemKind))
        visible = VisibleItems(index, view, kinds, self.within)
        if not len(visible.numbers):
            self.notices += self.within.notices(index, view)
        return visible

    def signals(
        self, view: View, index: MemoryIndex, k: int
    ) -> tuple[Signals, QuestionCues] | None:
        """The candidates' signals and the question's cues; or None, if nothing can be found."""
        question = QuestionCues.read(self.question, view.present, view.zone)
        visible = self.visible(view, index)
        if not (k and question.words and len(visible.numbers)):
            return None
        meaning = None
        if self._vectors is not None and self.memory.embedder:
            are_stored = not self.memory.access.graph.store.read_only
            recover(vectors := Vectors(index, view, model_of(self.memory.embedder), are_stored))
            meaning = Meaning(vectors, self._vectors)
        named = [hashed_in(space, [entity.id])[0] for space, entity in self._named(view)]
        signals = Signals(visible, question, meaning, named, k)
        if count := signals.unembedded:
            self.notices.append(f"the embedder gave no vector for {count} of the texts")
        return signals, question

    def ranked(self, view: View, index: MemoryIndex, k: int) -> list[Ranked]:
        """The best `k` items by the weighted sum of their signals.

        What has ended or changed loses score, unless the question or its clauses are about another
        time.
        """
        if (found := self.signals(view, index, k)) is None:
            return []
        signals, question = found
        has_meaning = "meaning" in signals.values
        fitted = weights.WITH_MEANING if has_meaning else weights.WITHOUT_MEANING
        weight_of = weights.CHOSEN | fitted
        values = signals.values | {"ended": np.zeros(len(signals.numbers))}
        if self.by == "meaning" and has_meaning:
            values = {"meaning": values["meaning"], "ended": values["ended"]}
        items = index.items
        current_first = not (self.when.spans or question.about_the_past)
        if current_first:
            is_fact = items.kind[signals.numbers] == ItemKind.FACT
            values["ended"] += is_over(is_fact, items.cells("end_max", signals.numbers), view)
        parts = {name: weight_of.get(name, 0) * value for name, value in values.items()}
        scores = np.round((matrix := np.array(list(parts.values()))).sum(axis=0), 6)
        places = np.flatnonzero(signals.related)
        if len(places) > k + _RESERVES:
            places = places[scores[places] >= np.sort(scores[places])[-k - _RESERVES]]
        order = np.lexsort((-index.tiebreaks(signals.numbers[places]), -scores[places]))
        places = places[order[: k + _RESERVES]].tolist()
        if not (current_first and (items.kind[signals.numbers[places]] == ItemKind.MESSAGE).any()):
            del places[k:]  # only a message can be found to be outdated
        rows = dict(zip(places, index.rows(signals.numbers[places].tolist()), strict=True))
        stale = outdated(view, list(rows.values())) if current_first else {}
        for place, row in rows.items():
            if row in stale and stale[row].wholly:
                matrix[list(parts).index("ended"), place] = weight_of["ended"]
                scores[place] += weight_of["ended"]
        places.sort(key=lambda place: -scores[place])

        def explained(place: int) -> Ranked:
            own = zip(parts, matrix[:, place].tolist(), strict=True)
            why = {name: rounded for name, part in own if part and (rounded := round(part, 4))}
            cosine = float(signals.cosines[place]) if has_meaning else None
            return Ranked(rows[place], round(float(scores[place]), 6), why, cosine)

        best = list(map(explained, places[:k]))
        return self._with_later_messages(view, signals, question, best)[:k]

    def _with_later_messages(
        self, view: View, signals: Signals, question: QuestionCues, best: list[Ranked]
    ) -> list[Ranked]:
        """Mark what may be out of date. Unless the past is asked about, put the news first."""
        visible = signals.visible
        if question.about_the_past:
            search = Overtaking(view, visible)
        else:
            search = Overtaking(view, visible, question.words, signals.meaning)
        overtaken = search.among([one.row for one in best])
        best = [one._replace(overtaken_by=overtaken.get(one.row, ())) for one in best]
        if question.about_the_past or self.when.valid_during or self.when.valid_throughout:
            return best
        return _later_first(best, visible)


def _later_first(best: list[Ranked], visible: VisibleItems) -> list[Ranked]:
    """The hits, with each later message lifted just above what it may have overtaken."""
    hits = {one.row: one for one in best}
    for row in sorted((one.row for one in best if one.overtaken_by), key=_when_said):
        score = hits[row].score
        for later in reversed(hits[row].overtaken_by):
            # A message tells of many things, and may be a hit for another than what has changed.
            if not (visible.mask[later.number] and (later.asked or isinstance(row, Version))):
                continue
            hit = hits.get(later.claim, Ranked(later.claim, 0, {}, None))
            score = max(hit.score, round(score + _LEAD, 6))
            if gain := score - hit.score:
                lift = round(hit.why.get("overtakes", 0) + gain, 4)
                hits[later.claim] = hit._replace(score=score, why=hit.why | {"overtakes": lift})
    return sorted(hits.values(), key=lambda one: -one.score)


def _when_said(row: Version | Claim) -> int:
    return said_at(row) if isinstance(row, Claim) else row.learned_at


def embed_all(memory: MemoryContext, progress: Progress | None) -> int:
    """Embed every item that has no vector yet, and return how many texts that took."""
    if memory.embedder is None:
        return 0
    if memory.access.graph.in_transaction:
        raise InvalidError("nothing can be embedded inside a transaction")
    wait_for(memory.embedder)
    graph, opened = memory.access.graph, partial(opened_index, memory.access, When())
    _, count = catch_up(
        graph, memory.embedder, opened, lambda *_: ["ready"], progress, however_many=True
    )
    return count
