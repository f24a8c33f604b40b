"""The part of an index that one question may see, with the names known at its `known-at`."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hitherto.graph.reading.view import View
from hitherto.memory.recall.features import ItemKind
from hitherto.memory.recall.index import MemoryIndex
from hitherto.memory.recall.vectors import Numbers
from hitherto.nlp.search_terms import terms

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


class VisibleItems:
    """The items of some kinds that fit a view's time clauses and are not forgotten.

    `mask` marks them among all the items of the index, and `numbers` lists them.
    """

    def __init__(self, index: MemoryIndex, view: View, kinds: Collection[ItemKind]) -> None:
        self.index = index
        self.size = index.items.size
        self.items = items = index.items.columns
        when, known = view.when, view.when.known
        self._instant = known
        is_event = (items.kind == ItemKind.EVENT) | (items.kind == ItemKind.MESSAGE)
        possibly, certainly = when.holds(items, is_event)
        believed = when.believed(items.learned_at, items.replaced_at)
        if index.recall_weights.size:
            believed &= (self._recall_weight("forgotten", 0) == 0)[items.ident]
        self.believed: Mask = believed
        """Known and not forgotten, whatever its kind and validity."""
        visible = believed & possibly
        visible &= certainly if when.certainly else True
        if len(kinds) < len(ItemKind):
            visible &= np.isin(items.kind, list(kinds))
        if index.notes.size or (items.kind == ItemKind.NOTE).any():
            is_current = np.zeros(index.ident_count, bool)
            is_current[index.notes.columns.ident[index.notes.known(known)]] = True
            visible &= (items.kind != ItemKind.NOTE) | is_current[items.ident]
        self.mask: Mask = visible
        self.numbers: Numbers = np.flatnonzero(self.mask)
        self._known = index.namings.known(known)
        mergers, merged = index.mergers.columns, index.mergers.known(known)
        self.roots = np.arange(len(index.entities))
        self.roots[mergers.entity[merged]] = mergers.root[merged]
        holders, entities = (column.values for column in index.participants)
        seen = np.flatnonzero(self.mask.take(holders))
        self._holders, self._entities = holders.take(seen), self.roots.take(entities.take(seen))
        predicates = view.ontology.predicates
        self._labels = [
            terms(p.label.words) if (p := predicates.get(str(name))) else []
            for name in index.predicates
        ]

    @cached_property
    def lengths(self) -> Floats:
        """Each item's length in words, with those of a statement's predicate and participants."""
        namings = self.index.namings.columns
        names = np.zeros(len(self.roots))
        names[namings.entity[self._known]] = namings.length[self._known]
        named = np.bincount(self._holders, names[self._entities], self.size)
        labels = np.array(list(map(len, self._labels)))
        lengths: Floats = self.items.length + labels[self.items.predicate] + named
        return lengths

    def strengths(self, numbers: Numbers) -> Floats:
        """The strength of each of these items, which is 1 unless it has decayed."""
        return np.asarray(self._recall_weight("strength", 1000)[self.items.ident[numbers]] / 1000)

    def having(self, word: str) -> tuple[Numbers, Numbers]:
        """The visible items that have a word, and how often. Aliases and reasons count."""
        own = self.index.items.postings[word]
        parts: list[Any] = [own[self.mask[own]]]
        if len(namings := self.index.namings.postings[word]):
            entities = self.index.namings.columns.entity[namings[self._known[namings]]]
            parts.append(self.holding(entities))
        if len(reasons := self.index.reasons.postings[word]):
            parts.append(self.explained_by(reasons))
        if any(labelled := [word in label for label in self._labels]):
            parts.append(self.numbers[np.array(labelled)[self.items.predicate[self.numbers]]])
        found = np.concatenate(parts)
        if len(found) < self.size // 16:
            return np.unique(found, return_counts=True)
        counts = np.bincount(found)
        return (numbers := np.flatnonzero(counts)), counts[numbers]

    def explained_by(self, reasons: Any) -> Numbers:
        """The visible statements for which any of these reasons was known."""
        table, explained = self.index.reasons, np.zeros(self.index.ident_count, bool)
        explained[table.columns.ident[reasons[table.known(self._instant)[reasons]]]] = True
        found: Numbers = self.numbers[explained[self.items.ident[self.numbers]]]
        return found

    def holding(self, entities: Iterable[int] | Numbers) -> Numbers:
        """The visible statements, once for each of these entities that is in them."""
        wanted = np.zeros(len(self.roots), bool)
        wanted[self.roots[np.fromiter(entities, np.intp)]] = True
        holders: Numbers = self._holders[wanted.take(self._entities)]
        return holders

    def partners(self, statements: Numbers, most: int) -> Numbers:
        """The entities of these statements, but for those in more than `most` visible ones."""
        wanted = np.zeros(self.size, bool)
        wanted[statements] = True
        entities = np.unique(self._entities[wanted[self._holders]])
        return (
            entities[np.bincount(self._entities)[entities] <= most] if len(entities) else entities
        )

    @cached_property
    def neighbours(self) -> tuple[Numbers, Numbers]:
        """For each item, the visible one before it and after it in its session; or else `size`."""
        items = self.items
        turns = self.numbers[items.session[self.numbers] >= 0]
        turns = turns[np.lexsort((items.seq[turns], items.learned_at[turns], items.session[turns]))]
        joined = items.session[turns[1:]] == items.session[turns[:-1]]
        before, after = np.full((2, self.size + 1), self.size)
        before[turns[1:][joined]], after[turns[:-1][joined]] = turns[:-1][joined], turns[1:][joined]
        return before, after

    def _recall_weight(self, column: str, default: int) -> NDArray[np.int64]:
        """By `ident`, a column of the latest recall weight that was known, or else the default."""
        table = self.index.recall_weights
        found = np.full(self.index.ident_count, default)
        rows = np.flatnonzero(table.known(self._instant))
        rows = rows[np.argsort(table.columns.learned_at[rows], kind="stable")]
        found[table.columns.ident[rows]] = getattr(table.columns, column)[rows]
        return found
