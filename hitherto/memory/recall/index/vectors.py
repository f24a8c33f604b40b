"""The vectors of one model, for the items of an index.

They are rounded to bytes, so their products are whole numbers that come out the same in any order.
The store keeps each under a key. A segment has a matrix with a column for each item: the key of its
vector, a stamp of the model and the label that this was made with, and then its signs.
"""

from __future__ import annotations

import secrets
from collections.abc import Collection, Mapping
from contextlib import suppress
from itertools import islice, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hitherto.errors import InvalidError
from hitherto.graph.reading.view import View
from hitherto.graph.search.segment import Array, Numbers, Segment, piece
from hitherto.graph.search.tables import NO_NUMBERS
from hitherto.memory.recall.index.memory_index import MemoryIndex
from hitherto.memory.recall.index.segments import VECTORS
from hitherto.store.hashing import hashed

Bytes = NDArray[np.int8]

KEY, STAMP, SIGNS = 0, 1, 2
"""The rows of a segment's matrix. The key is 0 for an item that has no vector."""

FAILED_HERE = secrets.randbits(62) | 1
"""It marks the stamp of an item that the embedder gave no vector, so the next process retries."""

_MOST_CACHED_BYTES = 2**26
_IN_CACHE = 2**13  # items whose signs fit in a processor's cache


def rounded(given: Any, count: int) -> Bytes:
    """An embedder's vectors as bytes. One that is not finite becomes zeros."""
    matrix = np.asarray(given, np.float32)
    if matrix.ndim != 2 or len(matrix) != count or not matrix.size:
        raise InvalidError(f"the embedder did not give one vector for each of {count} texts")
    matrix = np.where(np.isfinite(matrix).all(axis=1, keepdims=True), matrix, 0)
    scale = 127 / np.maximum(np.abs(matrix).max(axis=1, keepdims=True), 1e-30)
    return np.asarray(np.rint(matrix * scale), np.int8)


def signs_of(rows: Bytes) -> NDArray[np.int64]:
    """Whether each component is positive, packed 64 to a word, with a column for each vector."""
    bits = np.packbits(rows > 0, axis=1)
    return np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view("<i8").T


def matrix_of(vectors: Collection[bytes]) -> Bytes:
    """Some vectors of one size, as the store keeps them, as a matrix with a row for each."""
    return np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1)


class VectorCache:
    """The vectors of one space that were lately made or read, by key."""

    def __init__(self) -> None:
        self.model = ""
        self.vectors: dict[int, bytes] = {}

    def of(self, model: str) -> dict[int, bytes]:
        """Those of a model. Another model's are dropped."""
        if model != self.model:
            self.model, self.vectors = model, {}
        return self.vectors

    def add(self, model: str, vectors: Mapping[int, bytes], are_stored: bool) -> None:
        """Keep some vectors. The oldest then go if there are too many, and the store has them."""
        (kept := self.of(model)).update(vectors)
        if are_stored and len(kept) * len(next(iter(vectors.values()), b"")) > _MOST_CACHED_BYTES:
            self.vectors = dict(islice(kept.copy().items(), len(kept) // 2, None))


class Vectors:
    """A model's vectors of an index's items, as a view has them."""

    def __init__(self, index: MemoryIndex, view: View, model: str, are_stored: bool) -> None:
        """Unless they `are_stored`, as in a store that is only read, none is ever let go of."""
        self.index, self.view, self.model = index, view, model
        self._are_stored = are_stored

    def stamps(self, segment: Segment) -> tuple[int, ...]:
        """The stamp that a vector must have, for each predicate of a segment's items."""
        predicates = self.view.ontologies[segment.space].predicates
        names = segment.header.labels.get("items.predicate", [""])
        labels = (predicates[name].declared.label if name in predicates else "" for name in names)
        return tuple(hashed(f"{self.model}\0{label}") | 1 for label in labels)

    def expected(self, segment: Segment) -> Array:
        """The stamp that each of a segment's items must have."""
        predicates = piece(segment, "items.predicate", self.index.search.load)
        return np.asarray(np.array(self.stamps(segment))[predicates])

    def matrix(self, segment: Segment) -> Array | None:
        """A segment's matrix, if it has been given one."""
        return self.index.search.load(segment, VECTORS)

    def lacking(self, segment: Segment) -> Numbers:
        """The items of a segment that have yet to be given a vector, by their numbers in it."""
        stamps = self.stamps(segment)
        if segment.notes.get(VECTORS) == stamps:
            return NO_NUMBERS
        if (matrix := self.matrix(segment)) is None:
            return np.arange(segment.size("items"))
        differences = matrix[STAMP] ^ self.expected(segment)
        numbers = np.flatnonzero((differences != 0) & (differences != FAILED_HERE))
        segment.notes[VECTORS] = None if len(numbers) else stamps
        return numbers

    def stored(self, space: str, keys: Collection[int]) -> dict[int, bytes]:
        """Those of a space's vectors that have these keys."""
        cached = self.cache(space).of(self.model)
        found = {key: vector for key in keys if (vector := cached.get(key))}
        if len(found) < len(keys) and (unread := [k for k in keys if k and k not in found]):
            found |= (read := self.view.snapshot.stored.vectors(self.model, space, unread))
            self.cache(space).add(self.model, read, self._are_stored)
        return found

    def size(self) -> int | None:
        """How many components the vectors have; None if no item has one."""
        for segment in self.index.items.segments:
            if (matrix := self.matrix(segment)) is not None:
                for vector in self.stored(segment.space, [int(matrix[KEY, :64].max())]).values():
                    return len(vector)
        return None

    def cache(self, space: str) -> VectorCache:
        """The cache of a space's vectors."""
        cache: VectorCache = self.index.kept_for(space, VectorCache)
        return cache

    def cosines(self, questions: Bytes, numbers: Numbers) -> tuple[NDArray[np.float64], Array]:
        """Each question's cosine with each item, by row; and a mask of those with no vector."""
        items = np.zeros((len(numbers), questions.shape[1]), np.float32)
        for segment, places, own in self.index.items.by_segment(numbers):
            if (matrix := self.matrix(segment)) is not None:
                items[places] = matrix_of(self._of_items(segment, matrix, own, items.shape[1]))
        asked = questions.astype(np.float32)
        norms = _norms(items)
        # `@` would wake BLAS's threads, which on a busy machine cost ten times the work itself.
        products = np.vecdot(asked[:, None], items)
        return products / np.outer(_norms(asked), norms), norms <= 1

    def agreement(self, question: Bytes) -> NDArray[np.int16]:
        """For every item, how many of its signs are the question's: a quick stand-in for cosine."""
        items, opposite = self.index.items, ~signs_of(question[None])
        found = np.zeros(items.size, np.int16)
        for segment, first in zip(items.segments, items.offsets.tolist(), strict=False):
            matrix = self.matrix(segment)
            if matrix is not None and len(matrix) == SIGNS + len(opposite):
                for start in range(0, matrix.shape[1], _IN_CACHE):
                    alike = matrix[SIGNS:, start : start + _IN_CACHE] ^ opposite
                    own = found[first + start : first + start + alike.shape[1]]
                    np.bitwise_count(alike.view(np.uint64)).sum(axis=0, dtype=np.int16, out=own)
        return found

    def _of_items(self, segment: Segment, matrix: Array, own: Numbers, size: int) -> list[bytes]:
        """The vectors of some of a segment's items. One that has none, or has lost it, is zeros."""
        keys, cached = matrix[KEY, own].tolist(), self.cache(segment.space).of(self.model)
        with suppress(KeyError):
            return list(map(cached.__getitem__, keys))
        found = self.stored(segment.space, keys)
        if lost := [n for n, key in zip(own, keys, strict=True) if key and key not in found]:
            forget(segment, matrix, lost)
        return list(map(found.get, keys, repeat(bytes(size))))


def forget(segment: Segment, matrix: Array, numbers: Collection[int] | Numbers) -> None:
    """Have some of a segment's items given their vectors again."""
    changed = matrix.copy()
    changed[STAMP, list(numbers)] = 0
    segment.held[VECTORS], segment.notes[VECTORS] = changed, None


def _norms(rows: NDArray[np.float32]) -> NDArray[np.float64]:
    squares = np.einsum(
        "ij,ij->i", rows, rows, dtype=np.float32 if rows.shape[1] <= 1024 else np.float64
    )
    return np.asarray(np.sqrt(np.maximum(squares, 1).astype(np.float64)))
