"""`where` and `conversation`: which items a question is about, before any is ranked."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, TypedDict

import numpy as np

from hitherto.errors import quoted
from hitherto.graph.reading.view import View
from hitherto.graph.search.segment import Array
from hitherto.graph.search.tables import among
from hitherto.memory.recall.index.features import ItemKind
from hitherto.memory.recall.index.memory_index import MemoryIndex
from hitherto.ontology.claims.metadata import KeyPath, conditions_of, key_term, terms_in
from hitherto.ontology.names import checked_name
from hitherto.store.hashing import hashed, hashed_in


class Narrowing(TypedDict, total=False):
    """The arguments of `Database.recall` that a command adds to the verbs `recall` and `messages`.

    It is a plain dict, so that it can be sent to a store in another process.
    """

    where: Mapping[str, Any]
    conversation: str
    asked_by: str


class ItemFilter(NamedTuple):
    """Keeps the items that have some metadata and are of a conversation. By default, all.

    A statement is kept if one of its sources is.
    """

    conditions: tuple[tuple[KeyPath, frozenset[str]], ...] = ()
    conversation: str | None = None

    @staticmethod
    def of(where: object = None, conversation: object = None) -> ItemFilter:
        """The filter for a caller's arguments, which are checked."""
        name = None if conversation is None else checked_name(conversation, "a conversation")
        return ItemFilter(tuple(conditions_of(where).items()), name)

    def __bool__(self) -> bool:
        return bool(self.conditions or self.conversation)

    def keeps(self, metadata: str, conversation: str | None) -> bool:
        """Whether it keeps a source that has this stored metadata, and is of this conversation."""
        own = terms_in(metadata) if self.conditions else set()
        has_all = all(not own.isdisjoint(terms) for _, terms in self.conditions)
        return has_all and self.conversation in (None, conversation)

    def mask(self, index: MemoryIndex, view: View) -> Array:
        """A mask of the index's items that it keeps, by what a view knows."""
        known = view.when.known
        return index.search.derived("filtered", lambda: self._mask(index, view), (self, known))

    def notices(self, index: MemoryIndex, view: View) -> list[str]:
        """A notice for each key that no metadata has, since that is most often a slip."""
        table, known = index.metadata, view.when.known
        return [
            f"nothing has the metadata key {quoted('.'.join(path))}"
            for path, _ in self.conditions
            if not (table.cells("learned_at", table.having(key_term(path))) <= known).any()
        ]

    def _mask(self, index: MemoryIndex, view: View) -> Array:
        items, drawn, known = index.items, index.drawn, view.when.known
        kept = ~index.of_kinds((ItemKind.FACT, ItemKind.EVENT))
        if self.conversation:
            wanted = [hashed_in(space, [self.conversation])[0] for space in view.spaces]
            kept &= index.of_kinds((ItemKind.MESSAGE,)) & np.isin(items.part_of, wanted)
        if self.conditions:
            owners = self._owners(index, known)
            has_it = among(items.ident, owners)
            if (is_chunk := index.of_kinds((ItemKind.CHUNK,))).any():
                has_it |= is_chunk & among(items.part_of, owners)
            kept &= has_it
        rows = np.flatnonzero(among(drawn.source, items.ident[kept]) & drawn.known(known))
        if len(rows):
            statements = among(items.ident, drawn.ident[rows])
            kept |= statements & index.of_kinds((ItemKind.FACT, ItemKind.EVENT))
        return kept

    def _owners(self, index: MemoryIndex, known: int) -> Array:
        """The `ident` of each message, note and document whose metadata meets the conditions."""
        table = index.metadata
        meets = table.known(known)
        for _, terms in self.conditions:
            has_one = np.zeros(table.size, bool)
            has_one[table.numbers_under("words", np.array([*map(hashed, terms)]))] = True
            meets = meets & has_one
        return table.ident[meets]


EVERYTHING = ItemFilter()
