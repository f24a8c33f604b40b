"""What a process has read of each space. It is used only by snapshots that have the same head."""

from __future__ import annotations

import threading
from typing import Any, NamedTuple

from hitherto.ontology.claims.claim import Claim
from hitherto.store.port import Head, RowsByKey

MOST_BYTES = 16 * 2**20
"""Of rows as JSON, for all spaces together; and for one space, while a snapshot is reading it."""
_EMPTY_BYTES = 1000  # what even an empty cache weighs


class Gains(NamedTuple):
    """What has happened in a space since a head."""

    rows: dict[type, RowsByKey]
    revisions: dict[int, int]


class SpaceCache:
    """Some of a space's rows, as of one head. Threads share it, and may empty it at any time."""

    def __init__(
        self, head: Head, marks: int, indexed_at: int = 0, declarations: list[Claim] | None = None
    ) -> None:
        self.head, self.marks, self.indexed_at = head, marks, indexed_at
        self.declarations = declarations
        """Its claims on the ontology, if those came with the head."""
        self.manifests: dict[str, bytes | None] = {}
        self.empty()

    def empty(self) -> None:
        """Forget all that can be read again."""
        self.size = _EMPTY_BYTES
        self.buckets: dict[Any, RowsByKey] = {}
        """All the rows under a heading; or, by a heading and a filter, all that pass that."""
        self.rows: RowsByKey = {}
        self.counts: dict[tuple[object, ...], int] = {}
        self.followed: dict[object, set[int]] = {}
        """By the steps and the filter of a prefetch, the headings that it has started from."""
        self.gains: dict[Head, Gains] = {}

    def grow(self, size: int) -> None:
        """Make room for so many more bytes."""
        if self.size > MOST_BYTES:
            self.empty()
        self.size += size


class SpaceCaches:
    """The latest cache of each space that has lately been read."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[str, tuple[SpaceCache, int]] = {}  # the longest unused first
        self._size = 0

    def get(self, space: str) -> SpaceCache | None:
        """A space's cache, whatever its head."""
        return kept[0] if (kept := self._kept.get(space)) else None

    def keep(self, caches: dict[str, SpaceCache]) -> None:
        """Keep the caches that a snapshot has done with, in place of those longest unused."""
        with self._lock:
            for space, cache in caches.items():
                if cache.size > MOST_BYTES // 2:
                    cache.empty()
                size = cache.size
                self._size += size - self._kept.pop(space, (None, 0))[1]
                self._kept[space] = cache, size
            while self._size > MOST_BYTES:
                self._size -= self._kept.pop(next(iter(self._kept)))[1]
