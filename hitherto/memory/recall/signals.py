"""The evidence for each candidate: its words, its meaning, its surroundings, the graph and dates.

Every signal comes from visible items alone, and is about 1 where it is strong.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hitherto.graph.search.segment import Array, Numbers
from hitherto.graph.search.tables import NO_NUMBERS, distinct, looked_up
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
_SAMPLED = 32  # one item in so many shows about how high a score must be
_AT_ONCE = 2**18  # items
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
        self._average = max(1.0, visible.average_length())
        self._graph, self._nearby = self._around(entities)
        self._words, self._mentions = self._matched()
        self._reasoned = NO_NUMBERS
        if question.asks_why and visible.index.reasons.size:
            self._reasoned = visible.explained_by(np.arange(visible.index.reasons.size))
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

    def _around(self, entities: Sequence[int]) -> tuple[tuple[Numbers, Floats], Numbers]:
        """The statements that have the named entities, with scores; and those a step away."""
        if not entities:
            return (NO_NUMBERS, np.zeros(0)), NO_NUMBERS
        visible = self.visible
        statements, counts = np.unique(visible.holding(entities), return_counts=True)
        nearby = distinct(visible.holding(visible.partners(statements, _HUB)))
        return (statements, counts / len(entities)), nearby[~_among(nearby, statements)]

    def _matched(self) -> tuple[Floats, Numbers]:
        """The BM25 score of every item, and the messages that mention a speaker."""
        words, mentions = np.zeros(self._padded), [NO_NUMBERS]
        for word, (found, counts) in self._postings.items():
            for start in range(0, len(found), _AT_ONCE):
                part = slice(start, start + _AT_ONCE)
                np.add.at(words, found[part], self._scores(word, found[part], counts[part]))
            if word in self._speakers:
                mentions.append(found[self.visible.items.kind[found] == ItemKind.MESSAGE])
        return words, distinct(np.concatenate(mentions))

    def _scores(self, word: str, numbers: Numbers, counts: Array) -> Floats:
        """The BM25 scores for a word of some items, which have it so many times.

        In a message, a speaker's name is more often a greeting than a subject, so it is not scored.
        """
        damping = _K1 * (1 - _B + _B * self.visible.lengths(numbers) / self._average)
        scores: Floats = self._rarity_of(word) * counts * (_K1 + 1) / (counts + damping)
        if word in self._speakers:
            scores[self.visible.items.kind[numbers] == ItemKind.MESSAGE] = 0
        return scores

    def _scores_at(self, word: str, numbers: Numbers) -> Floats:
        """The scores for a word of any items. The place that stands for no item gets 0."""
        counts = looked_up(*self._postings[word], numbers)
        return self._scores(word, np.minimum(numbers, self.visible.size - 1), counts)

    def _candidates(self, count: int) -> Numbers:
        """The items to score: all that are visible, or else the best `count` by each cheap test."""
        visible = self.visible
        if len(visible.numbers) <= _ALL_COMPARED:
            return visible.numbers
        scores, (statements, by_graph) = self._words.copy(), self._graph
        scores[statements] += by_graph
        reasoned = 1 + scores[self._reasoned]
        scores[self._nearby] += 0.1
        lists = [self._best(scores, count), self._best_of(self._reasoned, reasoned, count)]
        if self._question.periods or self._spoke.any():
            for start in range(0, len(visible.numbers), _AT_ONCE):
                part = visible.numbers[start : start + _AT_ONCE]
                scores[part] = self._dates(part) + self._spoke[visible.items.speaker[part]]
            lists.append(self._best(scores, count))
        if self.meaning:
            agreement = self.meaning.items.agreement(self.meaning.question[0])
            lists.append(self._best(agreement, count))
            if visible.index.has_important:
                importance = visible.items.importance - DEFAULT_IMPORTANCE
                lists.append(self._best(agreement * importance, count))
        found = np.concatenate(lists)
        if (visible.sessions[found] >= 0).any():
            found = np.concatenate([found, *(side[found] for side in visible.neighbours)])
        return distinct(found[found < visible.size])

    def _best(self, scores: Any, count: int) -> Numbers:
        """The `count` visible items with the highest scores above 0, in no order."""
        scores, mask = scores[: self.visible.size], self.visible.mask
        sample = np.sort(scores[self.visible.numbers[::_SAMPLED]])
        floor = max(0, sample[max(0, len(sample) - 2 * count // _SAMPLED - 8)])
        found = np.flatnonzero(((scores >= floor) if floor else (scores > 0)) & mask)
        if floor and len(found) < count:
            found = np.flatnonzero((scores > 0) & mask)
        return self._best_of(found, scores[found], count)

    def _best_of(self, numbers: Numbers, scores: Any, count: int) -> Numbers:
        """The `count` of some items that have the highest scores, in no order."""
        if len(numbers) <= count:
            return numbers
        least = scores.min()
        if np.count_nonzero(scores > least) >= count:
            least = np.sort(scores[scores > least])[-count]
        above, tied = numbers[scores > least], numbers[scores == least]
        order, place = self.visible.index.tiebreaks(tied), len(tied) + len(above) - count
        return np.concatenate([above, tied[order >= np.partition(order, place)[place]]])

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
        best = self._words.max()

        def words(numbers: Numbers) -> Floats:
            return np.asarray(self._words[numbers] / max(best, 1e-9))

        together = np.zeros(len(own))
        sides = [own] if before is after else [own, before, after, before2]
        for word in self._postings:
            together += np.max([self._scores_at(word, side) for side in sides], axis=0)
        values = {
            "words": words(own),
            "nearby words": together / max(together.max(initial=0), 1e-9),
            "words before": words(before),
            "words after": words(after),
            "words two away": words(before2) + words(after2),
            "words of the sitting": self._of_sessions(words(own)),
        }
        # Where even the best match leaves out most of the question, words should not decide.
        whole = sum(self._rarity_of(word) for word in self._postings.keys() - self._speakers)
        coverage = min(1, round(best / max(_GOOD_MATCH * whole, 1e-9), 9))
        self.values |= {name: value * coverage for name, value in values.items()}
        self.values["mentions"] = _among(own, self._mentions).astype(np.float64)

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
        before, after = self._sides(1)
        own, sessions = _standardised(whole), self.visible.sessions[self.numbers]
        best = np.zeros(sessions.max() + 2)
        np.maximum.at(best, sessions, own)
        self.values |= {
            "meaning": own,
            "meaning without speakers": _standardised(rest),
            "cue": self._cues(keywords),
            "meaning before": looked_up(self.numbers, own, before),
            "meaning after": looked_up(self.numbers, own, after),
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
        age = (self.visible.last_learned() - self._when_said(own)) / (365 * DAY)
        self.values |= {
            "speaker": self._spoke[items.speaker[own]].astype(np.float64),
            "graph": looked_up(*self._graph, own),
            "near in the graph": _among(own, self._nearby).astype(np.float64),
            "dates": self._dates(own),
            "gives a time": items.dated[own] * float(self._question.asks_when),
            "reason": _among(own, self._reasoned).astype(np.float64),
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

    def _when_said(self, numbers: Numbers) -> Array:
        """When some items were learned; but a message, which may be revised, when it was said."""
        items = self.visible.items
        said, learned = (items.cells(name, numbers) for name in ("start_min", "learned_at"))
        return np.where(items.kind[numbers] == ItemKind.MESSAGE, said, learned)

    def _dates(self, numbers: Numbers) -> Floats:
        """How well each item's time fits a period that the question names, from 0 to 1."""
        items, found = self.visible.items, np.zeros(len(numbers))
        if not self._question.periods:
            return found
        kind = items.kind[numbers]
        timed = (kind == ItemKind.MESSAGE) | ((kind <= ItemKind.EVENT) & (items.dated[numbers] > 0))
        for period, (first, last) in zip(self._question.periods, self._question.years, strict=True):
            late = np.maximum(items.cells("start_min", numbers).astype(np.float64) - period.last, 0)
            early = np.maximum(period.first - items.cells("end_max", numbers).astype(np.float64), 0)
            near = np.maximum(0, 1 - (late + 3 * early) / _TOLD_WITHIN)
            spans = (items.first_year[numbers] <= last) & (first <= items.last_year[numbers])
            found = np.maximum(found, np.where(timed, near, spans & (items.last_year[numbers] > 0)))
        return found


def _among(numbers: Numbers, ordered: Numbers) -> Mask:
    """Whether each of some items is one of some others, which are in order."""
    return np.asarray(looked_up(ordered, np.ones(len(ordered), bool), numbers), bool)


def _rarity(having: int | np.integer[Any], total: int | np.integer[Any]) -> float:
    """The inverse document frequency of a word, as in BM25."""
    return float(np.log1p((total - having + 0.5) / (having + 0.5)))


def _standardised(cosines: Floats) -> Floats:
    """Cosines scaled so that four deviations above the mean is 1, whatever the model's range."""
    return np.asarray((cosines - cosines.mean()) / max(cosines.std(), 0.04) / 4)
