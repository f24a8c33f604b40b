"""The evidence for each candidate: its words, its meaning, its surroundings, the graph and dates.

Every signal comes from visible items alone, and is about 1 where it is strong.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hitherto.graph.search.segment import Numbers
from hitherto.memory.recall.index.features import ItemKind
from hitherto.memory.recall.index.vectors import Bytes, Vectors
from hitherto.memory.recall.question import QuestionCues
from hitherto.memory.recall.visible_items import Floats, Mask, VisibleItems
from hitherto.nlp.search_terms import terms
from hitherto.ontology.claims.content import DEFAULT_IMPORTANCE
from hitherto.ontology.time.instants import DAY

_K1, _B = 1.0, 0.45
_ALL_COMPARED = 4000
"""Among more items than this, only a shortlist is scored."""
_SHORTLIST = 600
_HUB = 50
_GOOD_MATCH = 0.7  # the share of a question's words, by rarity
_RELATED = 0.15  # a lower cosine is no reason to recall anything
_TIES = ("nearby words", "mentions", "speaker", "graph", "near in the graph", "dates", "reason")
_TYPICAL_LENGTH = 15
_TOLD_WITHIN = 10 * DAY  # what happens is often told some days later


class Meaning(NamedTuple):
    """The vectors of an index's items, and those of a question."""

    items: Vectors
    question: Bytes
    """Of the question, of it without speakers' names, and of each cue."""


class Signals:
    """Picks the candidates for a question, and works out each signal for them.

    `numbers` are the candidates' items, and `values` has an array in that order for each signal.
    """

    def __init__(
        self,
        visible: VisibleItems,
        question: QuestionCues,
        meaning: Meaning | None,
        entities: Sequence[int],
        k: int,
    ) -> None:
        """`entities` are those that the question names."""
        self.visible = visible
        self._question = question
        self.meaning = meaning
        self._padded = visible.size + 1  # the last place stands for no item
        speakers = [
            set(terms(name)) & set(question.words) for name in visible.items.labels("speaker")
        ]
        self._spoke = np.array(list(map(bool, speakers)))
        heard = np.zeros(len(speakers), bool)
        if self._spoke.any():
            heard[visible.items.speaker[visible.mask]] = True
        self._speakers = {
            word for words, seen in zip(speakers, heard, strict=False) if seen for word in words
        }
        self._postings = {word: visible.having(word) for word in question.words}
        self._graph, self._nearby = self._around(entities)
        self._words, self._mentions, self._each = self._matched()
        self._reasoned = np.zeros(self._padded)
        if question.asks_why and visible.index.reasons.size:
            self._reasoned[visible.explained_by(np.arange(visible.index.reasons.size))] = 1
        self.numbers = self._candidates(max(_SHORTLIST, 2 * k))
        self.values: dict[str, Floats] = {}
        self.cosines = np.zeros(len(self.numbers))
        self.unembedded = 0
        """How many candidates the embedder gave no vector."""
        self._of_words()
        self._of_meaning()
        self._of_items()

    @property
    def related(self) -> Mask:
        """Whether anything ties each candidate to the question."""
        related: Mask = (self.cosines > _RELATED) | (self._words[self.numbers] > 0)
        for name in _TIES:
            related |= self.values[name] > 0.05
        return related

    def _around(self, entities: Sequence[int]) -> tuple[Floats, Floats]:
        """Score the statements that have the named entities, and those one step away from them."""
        graph, nearby = np.zeros((2, self._padded))
        if entities:
            statements = self.visible.holding(entities)
            nearby[self.visible.holding(self.visible.partners(statements, _HUB))] = 1
            nearby[statements] = 0
            np.add.at(graph, statements, 1 / len(entities))
        return graph, nearby

    def _matched(self) -> tuple[Floats, Floats, list[tuple[Numbers, Floats]]]:
        """The BM25 scores, the messages that mention a speaker, and the scores for each word.

        In a message, a speaker's name is more often a greeting than a subject, so it is not scored.
        """
        visible = self.visible
        words, mentions = np.zeros((2, self._padded))
        average = max(1.0, visible.average_length())
        each = []
        for word, (found, counts) in self._postings.items():
            damping = _K1 * (1 - _B + _B * visible.lengths(found) / average)
            scores = self._rarity_of(word) * counts * (_K1 + 1) / (counts + damping)
            if word in self._speakers:
                said = visible.items.kind[found] == ItemKind.MESSAGE
                mentions[found[said]] = 1
                found, scores = found[~said], scores[~said]
            words[found] += scores
            each.append((found, scores))
        return words, mentions, each

    def _candidates(self, count: int) -> Numbers:
        """The items to score: all that are visible, or else the best `count` by each cheap test."""
        visible = self.visible
        if len(visible.numbers) <= _ALL_COMPARED:
            return visible.numbers
        lists = [self._best(self._words + self._graph + self._nearby / 10, count)]
        if self._question.asks_why:
            lists.append(self._best(self._reasoned * (1 + self._words + self._graph), count))
        if self._question.periods or self._spoke.any():
            timely = np.zeros(visible.size)
            timely[visible.numbers] = (
                self._dates(visible.numbers) + self._spoke[visible.items.speaker[visible.numbers]]
            )
            lists.append(self._best(timely, count))
        if self.meaning:
            agreement = self.meaning.items.agreement(self.meaning.question[0])
            lists.append(self._best(agreement, count))
            if (importance := visible.items.importance).max() > DEFAULT_IMPORTANCE:
                lists.append(self._best(agreement * (importance - DEFAULT_IMPORTANCE), count))
        found = np.concatenate(lists)
        if (visible.sessions[found] >= 0).any():
            found = np.concatenate([found, *(side[found] for side in visible.neighbours)])
        return np.unique(found[found < visible.size])

    def _best(self, scores: Any, count: int) -> Numbers:
        """The `count` visible items with the highest scores above 0, in no order."""
        found = np.flatnonzero((scores[: self.visible.size] > 0) & self.visible.mask)
        if len(found) <= count:
            return np.asarray(found)
        values = scores[found]
        least = np.sort(values)[-count]
        above, tied = found[values > least], found[values == least]
        order = self.visible.index.tiebreaks(tied)
        return np.concatenate([above, tied[order >= np.sort(order)[len(above) - count]]])

    def _sides(self, steps: int) -> tuple[Numbers, Numbers]:
        """The items so many steps before and after each candidate in its session, or `size`."""
        before = after = self.numbers
        if not (self.visible.sessions[self.numbers] >= 0).any():
            return (np.full(len(before), self.visible.size),) * 2
        for _ in range(steps):
            before, after = self.visible.neighbours[0][before], self.visible.neighbours[1][after]
        return before, after

    def _of_words(self) -> None:
        """Add the signals from the words of each candidate and of its neighbours."""
        own, (before, after), (before2, after2) = self.numbers, self._sides(1), self._sides(2)
        words = self._words / max(self._words.max(), 1e-9)
        together = np.zeros(len(own))
        for found, scores in self._each:
            one = np.zeros(self._padded)
            one[found] = scores
            together += np.max([one[side] for side in (own, before, after, before2)], axis=0)
        values = {
            "words": words[own],
            "nearby words": together / max(together.max(initial=0), 1e-9),
            "words before": words[before],
            "words after": words[after],
            "words two away": words[before2] + words[after2],
            "words of the sitting": self._of_sessions(words[own]),
        }
        # Where even the best match leaves out most of the question, words should not decide.
        whole = sum(self._rarity_of(word) for word in self._postings.keys() - self._speakers)
        coverage = min(1, round(self._words.max() / max(_GOOD_MATCH * whole, 1e-9), 9))
        self.values |= {name: value * coverage for name, value in values.items()}
        self.values["mentions"] = self._mentions[own]

    def _rarity_of(self, word: str) -> float:
        return _rarity(len(self._postings[word][0]), len(self.visible.numbers))

    def _of_sessions(self, alone: Floats) -> Floats:
        """BM25 with each session as one text. A candidate that is in none keeps its own score."""
        visible = self.visible
        sessions = visible.sessions[self.numbers]
        if not (sessions >= 0).any():
            return alone
        turns = visible.numbers[visible.sessions[visible.numbers] >= 0]
        lengths = np.bincount(visible.sessions[turns], visible.lengths(turns) + 1)
        damping = 1.5 * (0.4 + 0.6 * lengths / lengths[lengths > 0].mean())
        scores = np.zeros(len(lengths))
        for word, (found, times) in self._postings.items():
            inside = visible.sessions[found] >= 0
            counts = np.bincount(visible.sessions[found[inside]], times[inside], len(lengths))
            if word not in self._speakers:
                rarity = _rarity(np.count_nonzero(counts), np.count_nonzero(lengths))
                scores += rarity * counts / (counts + damping)
        return np.where(sessions >= 0, scores[sessions] / max(scores.max(), 1e-9), alone)

    def _of_meaning(self) -> None:
        """Add the signals from the vectors of each candidate and of its neighbours."""
        if self.meaning is None or not len(self.numbers):
            return
        cosines, blank = self.meaning.items.cosines(self.meaning.question, self.numbers)
        self.cosines, self.unembedded = cosines[0].copy(), int(blank.sum())
        if blank.any() and not blank.all():  # no vector is no evidence, for or against
            cosines[:, blank] = cosines[:, ~blank].mean(axis=1, keepdims=True)
        whole, rest, *keywords = cosines
        spread = np.zeros(self._padded)
        spread[self.numbers] = _standardised(whole)
        before, after = self._sides(1)
        own, sessions = spread[self.numbers], self.visible.sessions[self.numbers]
        best = np.zeros(sessions.max() + 2)
        np.maximum.at(best, sessions, own)
        self.values |= {
            "meaning": own,
            "meaning without speakers": _standardised(rest),
            "cue": self._cues(keywords),
            "meaning before": spread[before],
            "meaning after": spread[after],
            "meaning of the sitting": np.where(sessions >= 0, best[sessions], own),
        }

    def _cues(self, keywords: Sequence[Floats]) -> Floats:
        """Score important items by their nearness to any one keyword of the question.

        So the name of a dish can recall an allergy.
        """
        nearest = np.max([np.zeros(len(self.numbers)), *map(_standardised, keywords)], axis=0)
        importance = np.maximum(self._importance(self.numbers), 0)
        return np.asarray(np.minimum(nearest, 1) ** 2 * importance)

    def _importance(self, numbers: Numbers) -> Floats:
        """Each item's importance, scaled so that the default is 0."""
        return np.asarray((self.visible.items.importance[numbers] - DEFAULT_IMPORTANCE) / 5)

    def _of_items(self) -> None:
        """Add the signals from the graph, from dates and from each candidate's own features."""
        own, items = self.numbers, self.visible.items
        turn = (items.kind[own] == ItemKind.MESSAGE) & (self.visible.sessions[own] >= 0)
        before, _ = self._sides(1)
        age = (self.visible.last_learned() - items.cells("learned_at", own)) / (365 * DAY)
        self.values |= {
            "speaker": self._spoke[items.speaker[own]].astype(np.float64),
            "graph": self._graph[own],
            "near in the graph": self._nearby[own],
            "dates": self._dates(own),
            "gives a time": items.dated[own] * float(self._question.asks_when),
            "reason": self._reasoned[own],
            "tells news": turn * items.dated[own],
            "length": turn * np.log((np.minimum(items.length[own], 60) + 1) / _TYPICAL_LENGTH),
            "recounts": turn * items.recounts[own],
            "names things": turn * np.log1p(np.minimum(items.names[own], 5)),
            "asks": turn * items.asks[own],
            "answers": turn * (before < items.size) * items.asks.take(before, mode="clip"),
            "impersonal": turn * (1 - items.personal[own]),
            "opens the sitting": (turn & (before == self.visible.size)).astype(np.float64),
            "importance": self._importance(own),
            "recency": 0.5**age,
            "decay": 1 - self.visible.strengths(own),
        }

    def _dates(self, numbers: Numbers) -> Floats:
        """How well each item's time fits a period that the question names, from 0 to 1."""
        items, found = self.visible.items, np.zeros(len(numbers))
        kind = items.kind[numbers]
        timed = (kind == ItemKind.MESSAGE) | ((kind <= ItemKind.EVENT) & (items.dated[numbers] > 0))
        for period, (first, last) in zip(self._question.periods, self._question.years, strict=True):
            late = np.maximum(items.cells("start_min", numbers).astype(np.float64) - period.last, 0)
            early = np.maximum(period.first - items.cells("end_max", numbers).astype(np.float64), 0)
            near = np.maximum(0, 1 - (late + 3 * early) / _TOLD_WITHIN)
            spans = (items.first_year[numbers] <= last) & (first <= items.last_year[numbers])
            found = np.maximum(found, np.where(timed, near, spans & (items.last_year[numbers] > 0)))
        return found


def _rarity(having: int | np.integer[Any], total: int | np.integer[Any]) -> float:
    """The inverse document frequency of a word, as in BM25."""
    return float(np.log1p((total - having + 0.5) / (having + 0.5)))


def _standardised(cosines: Floats) -> Floats:
    """Cosines scaled so that four deviations above the mean is 1, whatever the model's range."""
    return np.asarray((cosines - cosines.mean()) / max(cosines.std(), 0.04) / 4)
