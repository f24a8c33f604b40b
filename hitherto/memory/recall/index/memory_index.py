"""All that can be recalled from some spaces, at every point in time, as tables of numbers."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from hitherto.graph.search.indexes import SearchIndex
from hitherto.graph.search.segment import Array, Numbers, Segment
from hitherto.memory.recall.index.features import ItemKind
from hitherto.nlp.english.changes import ChangeCache
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.claims.content import DEFAULT_IMPORTANCE
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.instants import SECOND
from hitherto.store import lookups
from hitherto.store.port import Prefetch

_BEHIND_A_HIT = (
    lookups.SUPPORTS_BY_SOURCE,
    Claim,
    lookups.VERSIONS,
    lookups.SUPPORTS_BY_STEM,
    lookups.LINKAGES,
    lookups.NAMINGS,
    lookups.CLAIMS,
)
"""What is read to judge and to show an item: its statements, their names, and their sources."""


class MemoryIndex:
    """Recall's index of some spaces: the items, with the names, merges and weights they need.

    An item's number is its row in `items`. `segments.py` says what the tables hold.
    """

    def __init__(self, search: SearchIndex, space: str) -> None:
        """`space` is the first of those that it has."""
        self.search = search
        self.items, self.namings, self.mergers = map(search.table, ("items", "namings", "mergers"))
        self.notes = search.table("notes")
        """The versions of the notes' statements. A note's item is its annotation."""
        self.recall_weights = search.table("weights")
        self.reasons = search.table("reasons")
        self.metadata = search.table("metadata")
        self.drawn = search.table("drawn")
        """Which source each statement was drawn from, in a space that has messages or chunks."""
        self.changes: ChangeCache = self.kept_for(space, ChangeCache)
        self._rows: dict[int, Version | Claim] = {}

    def kept_for(self, space: str, kind: Any) -> Any:
        """A space's one object of a class, which lasts until something is erased from the space."""
        notes = self.search.notes.setdefault(space, {})
        return notes[kind] if kind in notes else notes.setdefault(kind, kind())

    def of_kinds(self, kinds: tuple[ItemKind, ...]) -> Array:
        """A mask of the items of some kinds."""
        return self.search.derived(f"of {kinds}", lambda: np.isin(self.items.kind, kinds))

    @property
    def has_important(self) -> bool:
        """Whether any item is more important than the default."""
        return self.search.derived(
            "has important", lambda: bool((self.items.importance > DEFAULT_IMPORTANCE).any())
        )

    def rows(self, numbers: Iterable[int]) -> list[Version | Claim]:
        """The stored rows of some items that are believed at some time: versions, or claims."""
        wanted = list(numbers)
        if len(unread := np.array([n for n in wanted if n not in self._rows], np.intp)):
            keys, parts = self.items.cells("key", unread), list(self.items.by_segment(unread))
            for space in {segment.space for segment, _, _ in parts}:
                own = np.concatenate([places for s, places, _ in parts if s.space == space])
                self.search.prefetch(space, Prefetch({}, _BEHIND_A_HIT, keys=keys[own].tolist()))
            for segment, places, _ in parts:
                found = self.rows_by_key(segment, keys[places])
                self._rows |= {int(unread[place]): found[keys[place]] for place in places}
        return [self._rows[number] for number in wanted]

    def rows_by_key(self, segment: Segment, keys: Array) -> dict[int, Version | Claim]:
        """The rows of those of a segment's items that have these keys, unless they were removed."""
        versions = self.search.rows(segment, Version, keys[keys > 0].tolist())
        return {**versions, **self.search.rows(segment, Claim, keys[keys < 0].tolist())}

    def in_order_said(self, passages: Numbers, first_by: Array | None = None) -> Numbers:
        """Some messages or chunks by when they were said, and then by arrival."""
        first_seq, key = self.items.first_seq[passages], self.items.key[passages]
        keys = np.where(first_seq, first_seq, -key), self.items.start_min[passages]
        return passages[np.lexsort(keys if first_by is None else (*keys, first_by))]

    def tiebreaks(self, numbers: Numbers) -> Array:
        """Ties go to what was learned later, and then by id: never by the order of the items."""
        learned_at, by_id = (self.items.cells(name, numbers) for name in ("learned_at", "tiebreak"))
        return np.asarray(learned_at // SECOND << 20 | by_id)
