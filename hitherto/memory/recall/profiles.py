"""`profile`: what holds about someone, the most important first."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import numpy as np
from msgspec.structs import replace

from hitherto.graph.reading.view import View
from hitherto.graph.search.segment import Numbers
from hitherto.graph.search.tables import distinct
from hitherto.memory.recall.index.features import ItemKind
from hitherto.memory.recall.index.memory_index import MemoryIndex
from hitherto.memory.recall.overtaking import Overtaking
from hitherto.memory.recall.ranking import Ranked, Ranking
from hitherto.memory.recall.recalling import note_as_statement
from hitherto.memory.recall.visible_items import VisibleItems
from hitherto.nlp.search_terms import terms
from hitherto.ontology.claims.content import EntityRef, Mention
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.period import instant_period
from hitherto.progress import Progress
from hitherto.store.hashing import hashed_in

_HOLDING = ("actual", "negated")
_AT_ONCE = 64


class Profile(Ranking):
    """Ranks the statements that hold about an entity, and then the notes that name it.

    Its question is the entity's name. Unless it is asked `as_of` some time, it is of the present.
    """

    @property
    def ranked_by(self) -> tuple[str, ...]:
        """The kinds of signal that it uses."""
        return "importance", "recency"

    @property
    def by_words_alone(self) -> bool:
        """False, since it has no use for meaning."""
        return False

    def prepare(self, progress: Progress | None = None) -> None:
        """Nothing is embedded."""

    @contextmanager
    def opened(self) -> Iterator[tuple[View, MemoryIndex]]:
        """Yield a view of the time that is asked about, and its index."""
        with super().opened() as (view, index):
            as_of = self.when.as_of or instant_period(view.present)
            yield view.at(replace(self.when, as_of=as_of)), index

    def ranked(self, view: View, index: MemoryIndex, k: int) -> list[Ranked]:
        """The first `k` statements and notes, each with any later message that may overtake it."""
        entities = view.resolve(Mention(self.question))
        visible = self.visible(view, index)
        best = list(islice(self._in_order(view, visible, entities), k))
        if entities or not best:
            self.notices += (text for text in view.notices if text not in view.snapshot.notices)
        overtaken = Overtaking(view, visible).among([one.row for one in best])
        return [one._replace(overtaken_by=overtaken.get(one.row, ())) for one in best]

    def _in_order(
        self, view: View, visible: VisibleItems, entities: list[EntityRef]
    ) -> Iterator[Ranked]:
        items = visible.items
        assert view.when.as_of
        about = distinct(visible.holding(hashed_in(e.space, [e.id])[0] for e in entities))
        about = about[items.cells("end_max", about) > view.when.as_of.last]  # not past events
        seen: set[object] = set()
        for one in _best_first(view, visible.index, about):
            assert isinstance(one.row, Version)
            if one.row.content.status in _HOLDING and view.content_key(one.row) not in seen:
                seen.add(view.content_key(one.row))
                yield one
        known_as = {name for e in entities for name in view.entities[e.space].names_of(e.id)}
        names = known_as or {self.question}
        notes = distinct(np.concatenate([_notes_with(visible, name) for name in names]))
        for one in _best_first(view, visible.index, notes):
            assert isinstance(one.row, Version)
            if any(_has_name(view.text(one.row), name) for name in names):
                yield one


def _has_name(text: str, name: str) -> bool:
    """Whether a text has a name as whole words, in any case; but "will" is not Will."""
    found = re.findall(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.IGNORECASE)
    return any(name.islower() or not spelt.islower() for spelt in found)


def _notes_with(visible: VisibleItems, name: str) -> Numbers:
    """The visible notes that have every word of a name."""
    notes: Numbers = visible.numbers[visible.items.kind[visible.numbers] == ItemKind.NOTE]
    for word in terms(name):
        notes = np.intersect1d(notes, visible.items.having(word))
    return notes


def _best_first(view: View, index: MemoryIndex, numbers: Numbers) -> Iterator[Ranked]:
    """Some items by importance, and then the latest first. They are read as they are needed."""
    importance = index.items.cells("importance", numbers)
    ordered = numbers[np.lexsort((-index.tiebreaks(numbers), -importance))].tolist()
    for start in range(0, len(ordered), _AT_ONCE):
        for row in index.rows(ordered[start : start + _AT_ONCE]):
            statement = note_as_statement(view, Ranked(row, 0, {}, None)).row
            assert isinstance(statement, Version)
            score = statement.importance / 10
            yield Ranked(statement, score, {"importance": score}, None)
