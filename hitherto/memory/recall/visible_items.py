"""The part of an index that one question may see, with the names known at its `known-at`."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hitherto.graph.reading.view import View
from hitherto.graph.search.segment import Array, Numbers
from hitherto.graph.search.tables import among, distinct, looked_up
from hitherto.memory.recall.filters import EVERYTHING, ItemFilter
from hitherto.memory.recall.index.features import ItemKind
from hitherto.memory.recall.index.memory_index import MemoryIndex
from hitherto.nlp.search_terms import terms
from hitherto.ontology.time.clauses import When

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


class VisibleItems:
    """The items of some kinds that fit a view's time clauses and a filter, and are not forgotten.

    `mask` marks them among all the items of the index, and `numbers` lists them.
    """

    def __init__(
        self,
        index: MemoryIndex,
        view: View,
        kinds: Collection[ItemKind],
        within: ItemFilter = EVERYTHING,
    ) -> None:
        self.index = index
        self.items = items = index.items
        self.size = items.size
        when = view.when
        self._instant = known = when.known
        self.believed: Mask = index.search.derived(
            "believed", lambda: self._believed(when), (known, when.learned_range)
        )
        """Known, kept by the filter and not forgotten, whatever its kind and validity."""
        if within:
            self.believed = self.believed & within.mask(index, view)
        is_event = index.of_kinds((ItemKind.EVENT, ItemKind.MESSAGE))
        visible = self.believed & when.holds(items, is_event, certainly=False)
        if when.certainly:
            visible &= when.holds(items, is_event, certainly=True)
        if len(kinds) < len(ItemKind):
            visible &= index.of_kinds(tuple(kinds))
        if len(notes := np.flatnonzero(index.of_kinds((ItemKind.NOTE,)))):
            current = index.notes.ident[index.notes.known(known)]
            visible[notes] &= np.isin(items.cells("ident", notes), current)
        self.mask: Mask = visible
        self.numbers: Numbers = np.flatnonzero(self.mask)
        mergers, merged = index.mergers, index.mergers.known(known)
        order = np.argsort(entities := mergers.entity[merged].astype(np.int64))
        self._merged, self._roots = entities[order], mergers.root[merged][order]
        predicates = view.ontology.predicates
        self._labels = [
            terms(p.label.words) if (p := predicates.get(name)) else []
            for name in items.labels("predicate")
        ]

    def lengths(self, numbers: Numbers) -> Array:
        """Some items' lengths in words, with those of a statement's predicate and participants."""
        return self._lengths.take(numbers)

    def average_length(self) -> float:
        """The mean of the visible items' lengths."""
        return int(self._lengths.take(self.numbers).sum()) / len(self.numbers)

    def last_learned(self) -> int:
        """When the latest of the visible items was learned."""
        return int(self.items.learned_at.take(self.numbers).max())

    def strengths(self, numbers: Numbers) -> Floats:
        """The strength of each of these items, which is 1 unless it has decayed."""
        idents, strengths = self._recall_weights("strength")
        if not len(idents):
            return np.ones(len(numbers))
        return looked_up(idents, strengths / 1000, self.items.cells("ident", numbers), 1)

    def having(self, word: str) -> tuple[Numbers, Array]:
        """The visible items that have a word, and how often. Aliases and reasons count."""
        own, namings = self.items.having(word), self.index.namings
        parts: list[Any] = [own[self.mask[own]]]
        if len(named := namings.having(word)):
            parts.append(self.holding(namings.cells("entity", named[self._known_namings[named]])))
        if len(reasons := self.index.reasons.having(word)):
            parts.append(self.explained_by(reasons))
        found, labelled = np.concatenate(parts), [word in label for label in self._labels]
        if len(found) < self.size // 16 and not any(labelled):
            return np.unique(found, return_counts=True)
        is_labelled, predicates = np.zeros(self.size, bool), self.items.predicate
        for code in np.flatnonzero(labelled).tolist():
            is_labelled |= predicates == code
        counts = (is_labelled & self.mask).astype(np.int32)
        np.add.at(counts, found, np.int32(1))
        return (numbers := np.flatnonzero(counts > 0)), counts.take(numbers)

    def explained_by(self, reasons: Numbers) -> Numbers:
        """The visible statements for which any of these reasons was known."""
        table = self.index.reasons
        explained = table.ident[reasons[table.known(self._instant)[reasons]]]
        found: Numbers = self.numbers[np.isin(self.items.ident[self.numbers], explained)]
        return found

    def holding(self, entities: Iterable[int] | Array) -> Numbers:
        """The visible statements, once for each of these entities that is in them."""
        given = entities if isinstance(entities, np.ndarray) else np.fromiter(entities, np.int64)
        holders = self.items.numbers_under("entities", self._members(given))
        return holders[self.mask.take(holders)]

    def partners(self, statements: Numbers, most: int) -> Array:
        """The entities of these statements, but for those in more than `most` visible ones."""
        wanted = np.zeros(self.size, bool)
        wanted[statements] = True
        members = self._members(self.items.terms_of("entities", wanted))
        holders, places = self.items.filed("entities", members)
        roots, root_places = np.unique(self._root_of(members), return_inverse=True)
        counts = np.bincount(places[self.mask[holders]], minlength=len(members))
        return np.asarray(roots[np.bincount(root_places, counts, len(roots)) <= most])

    @cached_property
    def sessions(self) -> Array:
        """For each visible item, a small number for its session; or -1 if it is in none."""
        if not len(self._turns):
            return np.broadcast_to(np.int8(-1), self.size)
        numbers = np.full(self.size, -1, np.int32)
        numbers[self._turns] = np.unique(self.items.session[self._turns], return_inverse=True)[1]
        return numbers

    @cached_property
    def neighbours(self) -> tuple[Numbers, Numbers]:
        """For each item, the visible one before it and after it in its session; or else `size`."""
        sessions = self.sessions
        turns = self.index.in_order_said(self._turns, first_by=sessions[self._turns])
        joined = sessions[turns[1:]] == sessions[turns[:-1]]
        before, after = np.full((2, self.size + 1), self.size)
        before[turns[1:][joined]], after[turns[:-1][joined]] = turns[:-1][joined], turns[1:][joined]
        return before, after

    @cached_property
    def _turns(self) -> Numbers:
        """The visible items that are in a session."""
        sessions = self.items.session
        return np.flatnonzero((sessions != 0) & self.mask) if sessions.any() else self.numbers[:0]

    @cached_property
    def _known_namings(self) -> Mask:
        known = partial(self.index.namings.known, self._instant)
        return self.index.search.derived("known namings", known, self._instant)

    @cached_property
    def _lengths(self) -> Array:
        items, labels = self.items, list(map(len, self._labels))
        return self.index.search.derived(
            "lengths", lambda: items.length + np.array(labels, np.int32)[items.predicate], labels
        )

    def _believed(self, when: When) -> Mask:
        believed: Mask = when.believed(self.items.learned_at, self.items.replaced_at)
        if self.index.recall_weights.size:
            idents, forgotten = self._recall_weights("forgotten")
            believed &= ~among(self.items.ident, idents[forgotten != 0])
        return believed

    def _root_of(self, entities: Array) -> Array:
        """The entity that each of these counts as."""
        return looked_up(self._merged, self._roots, entities, entities)

    def _members(self, entities: Array) -> Array:
        """The distinct entities that count as the same as any of these, in order."""
        roots = distinct(self._root_of(entities))
        if not len(self._merged):
            return roots
        return distinct(np.concatenate([roots, self._merged[np.isin(self._roots, roots)]]))

    def _recall_weights(self, column: str) -> tuple[Array, Array]:
        """Each `ident` that had a recall weight, in order, and a column of the latest one."""
        table = self.index.recall_weights
        rows = np.flatnonzero(table.known(self._instant))
        rows = rows[np.lexsort((table.key[rows], -table.learned_at[rows]))]
        idents, latest = np.unique(table.ident[rows], return_index=True)
        return idents, getattr(table, column)[rows[latest]]
