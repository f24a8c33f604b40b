"""BM25 over the statements and messages that a question's time clauses can see, and only those.

A statement's words are kept in parts: its own, its predicate's and its participants'. The parts
are summed when a question is asked, with the names and merges known at its `known-at`, so that
nothing learned later can change a score.
"""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hitherto.memory.words import terms
from hitherto.ontology.claims import Claim, Message
from hitherto.ontology.clauses import When
from hitherto.ontology.content import value_text
from hitherto.ontology.instants import BEGINNING
from hitherto.ontology.label import own_label
from hitherto.ontology.rows import Merger, Naming, Row, Version
from hitherto.ontology.schema import Ontology
from hitherto.ontology.validity import Validity
from hitherto.store import lookups
from hitherto.store.port import Reader

_K1, _B = 1.2, 0.75
_ENDED = 0.7
"""What has ended counts for this much, unless the question gives a time of its own."""

Floats = NDArray[np.float64]


class Item(NamedTuple):
    space: str
    id: str
    learned_at: int
    is_message: bool


class _Rows:
    """Rows of integers with their words, appended one by one and read as numpy columns."""

    def __init__(self, *columns: str) -> None:
        self._columns = ("learned_at", "replaced_at", *columns)
        self._cells = array("q")
        self._postings: dict[str, array[int]] = defaultdict(partial(array, "i"))
        self._numbers: dict[object, int] = {}
        self.keys: list[Any] = []

    def add(self, key: object, row: Row, words: Iterable[str], *cells: int) -> int:
        number = self._numbers[key] = len(self.keys)
        self.keys.append(key)
        self._cells.extend((row.learned_at, row.replaced_at, *cells))
        for word in words:
            self._postings[word].append(number)
        return number

    def remove(self, key: object) -> None:
        self._cells[self._numbers.pop(key) * len(self._columns) + 1] = BEGINNING

    def columns(self) -> SimpleNamespace:
        table = np.array(self._cells, dtype=np.int64).reshape(-1, len(self._columns))
        return SimpleNamespace(**dict(zip(self._columns, table.T, strict=True)))

    def having(self, word: str) -> NDArray[np.int32]:
        """The number of each row, once for each time that it has the word."""
        return np.array(self._postings.get(word, ()), dtype=np.int32)


class WordIndex:
    def __init__(self, view: Reader, spaces: Sequence[str]) -> None:
        self._spaces = frozenset(spaces)
        bounds = ("start_min", "start_max", "end_min", "end_max", "momentary")
        self._items = _Rows("length", "predicate", "event", "message", *bounds)
        self._namings = _Rows("entity", "length")
        self._mergers = _Rows("entity", "root")
        self._participants = array("i"), array("i")  # items, and their entities
        self._entities: dict[tuple[str, str], int] = {}
        self._predicates: dict[str, int] = {}
        for space in spaces:
            self.update((), view.rows(lookups.VERSIONS, space, [lookups.ALL]))
            self.update((), view.rows(lookups.NAMINGS, space, [lookups.ALL]))
            self.update((), view.rows(lookups.MERGERS, space, [lookups.ALL]))
            self.update((), view.rows(lookups.CLAIMS, space, [lookups.MESSAGES]))

    def update(self, removed: Iterable[Row], added: Iterable[Row]) -> None:
        for row in removed:
            if row.space in self._spaces:
                if isinstance(row, Version):
                    self._items.remove(Item(row.space, row.id, row.learned_at, False))
                elif isinstance(row, Naming | Merger):
                    (self._namings if isinstance(row, Naming) else self._mergers).remove(row)
        for row in added:
            if row.space in self._spaces:
                self._add(row)

    def search(
        self, question: str, when: When, ontology: Ontology, now: int, messages: bool | None, k: int
    ) -> list[tuple[Item, float]]:
        """The best `k`. `messages` keeps only messages, or only statements; None keeps both."""
        items = self._items.columns()
        possibly, certainly = when.holds(items, items.event)
        visible = when.believed(items.learned_at, items.replaced_at) & possibly
        visible &= certainly if when.certainly else True
        visible = (visible if messages is None else visible & (items.message == messages)).astype(
            bool
        )
        if not (total := int(visible.sum())):
            return []
        labels = [
            terms(p.label.words) if (p := ontology.predicates.get(name)) else []
            for name in self._predicates
        ]
        names = _Names(self, when.known)
        lengths = items.length + np.array(list(map(len, labels)))[items.predicate] + names.lengths()
        damping = _K1 * (1 - _B + _B * lengths / max(1.0, lengths[visible].mean()))
        scores = np.zeros(len(visible))
        for word in sorted(set(terms(question))):
            counts = np.bincount(self._items.having(word), minlength=len(visible)) + names.counts(
                word
            )
            if any(in_labels := [label.count(word) for label in labels]):
                counts += np.array(in_labels)[items.predicate]
            found = np.flatnonzero((counts > 0) & visible)
            rarity = np.log1p((total - len(found) + 0.5) / (len(found) + 0.5))
            scores[found] += rarity * counts[found] * (_K1 + 1) / (counts[found] + damping[found])
        if not when.spans:
            scores[(items.event == 0) & (items.end_max <= min(now, when.known))] *= _ENDED
        return self._best(scores, items.learned_at, k)

    def _best(
        self, scores: Floats, learned_at: NDArray[np.int64], k: int
    ) -> list[tuple[Item, float]]:
        """Ties go to what was learned later, and then by id, so the order never depends on ours."""
        found = np.flatnonzero(scores)
        if len(found) > k:
            last = found[np.lexsort((-learned_at[found], -scores[found]))[k - 1]]
            tied = (scores[found] == scores[last]) & (learned_at[found] >= learned_at[last])
            found = found[(scores[found] > scores[last]) | tied]
        ranked = [(self._items.keys[number], float(scores[number])) for number in found.tolist()]
        return sorted(ranked, key=lambda pair: (-pair[1], -pair[0].learned_at, pair[0]))[:k]

    def _add(self, row: Row) -> None:
        if isinstance(row, Version):
            content = row.content
            own = [value_text(value) for _, value in content.values]
            words = (
                terms(" ".join([*own, own_label(content.label).words]))
                if own or content.label
                else []
            )
            item = Item(row.space, row.id, row.learned_at, False)
            number = self._add_item(
                item, row, words, content.predicate, content.kind == "event", row.validity
            )
            for _, entity in content.entities:
                self._participants[0].append(number)
                self._participants[1].append(self._entity(row.space, entity))
        elif isinstance(row, Claim) and isinstance(message := row.act, Message):
            words = terms(f"{message.speaker or ''} {message.text}")
            said = Validity.moment((row.learned_at, row.learned_at), None)
            self._add_item(
                Item(row.space, message.id, row.learned_at, True), row, words, "", True, said
            )
        elif isinstance(row, Naming):
            words = terms(row.name)
            self._namings.add(
                row,
                row,
                {*words, *terms(" ".join(row.aliases))},
                self._entity(row.space, row.id),
                len(words),
            )
        elif isinstance(row, Merger):
            self._mergers.add(
                row, row, (), self._entity(row.space, row.entity), self._entity(row.space, row.root)
            )

    def _add_item(
        self, item: Item, row: Row, words: list[str], predicate: str, event: bool, v: Validity
    ) -> int:
        number = self._predicates.setdefault(predicate, len(self._predicates))
        bounds = v.start_min, v.start_max, v.end_min, v.end_max, v.momentary
        return self._items.add(
            item, row, words, len(words), number, event, item.is_message, *bounds
        )

    def _entity(self, space: str, id: str) -> int:
        return self._entities.setdefault((space, id), len(self._entities))


class _Names:
    """The words that each item has through its participants, as they were known at an instant."""

    def __init__(self, index: WordIndex, known: int) -> None:
        self._namings = index._namings
        self._size = len(index._items.keys)
        self._columns = names = index._namings.columns()
        self._known = (names.learned_at <= known) & (known < names.replaced_at)
        mergers = index._mergers.columns()
        merged = (mergers.learned_at <= known) & (known < mergers.replaced_at)
        self._roots = np.arange(len(index._entities))
        self._roots[mergers.entity[merged]] = mergers.root[merged]
        self._items, entities = (np.array(column, dtype=np.int32) for column in index._participants)
        self._participants = self._roots[entities]

    def lengths(self) -> Floats:
        lengths = np.zeros(len(self._roots))
        lengths[self._columns.entity[self._known]] = self._columns.length[self._known]
        return np.bincount(self._items, lengths[self._participants], self._size).astype(np.float64)

    def counts(self, word: str) -> NDArray[np.intp] | int:
        """Any name of an entity counts, and those of the entities merged into it."""
        namings = self._namings.having(word)
        if not len(namings):
            return 0
        named = np.zeros(len(self._roots), dtype=bool)
        named[self._roots[self._columns.entity[namings[self._known[namings]]]]] = True
        return np.bincount(self._items[named[self._participants]], minlength=self._size)
