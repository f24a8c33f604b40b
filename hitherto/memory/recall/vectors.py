"""The vectors of one model, a row for each item of an index.

They are rounded to bytes, so their products are whole numbers that come out the same in any order.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hitherto.arrays import GrowingArray
from hitherto.errors import InvalidError

Bytes = NDArray[np.int8]
Numbers = NDArray[np.intp]


def rounded(given: Any, count: int) -> Bytes:
    """An embedder's vectors as bytes. One that is not finite becomes zeros."""
    matrix = np.asarray(given, np.float32)
    if matrix.ndim != 2 or len(matrix) != count or not matrix.size:
        raise InvalidError(f"the embedder did not give one vector for each of {count} texts")
    matrix = np.where(np.isfinite(matrix).all(axis=1, keepdims=True), matrix, 0)
    scale = 127 / np.maximum(np.abs(matrix).max(axis=1, keepdims=True), 1e-30)
    return np.asarray(np.rint(matrix * scale), np.int8)


class Vectors:
    """A growing matrix of vectors, with their norms and their packed signs."""

    def __init__(self, model: str, dimensions: int) -> None:
        self.model = model
        self.dimensions = dimensions
        self._matrix = GrowingArray(np.int8, dimensions)
        self._norms = GrowingArray(np.float64)
        self._signs = [GrowingArray(np.uint64) for _ in range(-(-dimensions // 64))]

    def __len__(self) -> int:
        return len(self._norms)

    def extend(self, rows: Bytes) -> None:
        """Add the vectors of the next items."""
        self._matrix.extend(rows)
        self._norms.extend(_norms(rows))
        for column, signs in zip(self._signs, _signs(rows).T, strict=True):
            column.extend(signs)

    def cosines(self, questions: Bytes, numbers: Numbers) -> NDArray[np.float64]:
        """The cosine of each question, by row, with each item. One with no vector yet gets 0."""
        found = np.zeros((len(questions), len(numbers)))
        known = numbers < len(self)
        items = self._matrix.values[numbers[known]].astype(np.float32)
        norms = np.outer(_norms(questions), self._norms.values[numbers[known]])
        found[:, known] = questions.astype(np.float32) @ items.T / norms
        return found

    def blank(self, numbers: Numbers) -> NDArray[np.bool_]:
        """Whether the embedder gave each of these items no vector."""
        found = np.zeros(len(numbers), bool)
        known = numbers < len(self)
        found[known] = self._norms.values[numbers[known]] <= 1
        return found

    def agreement(self, question: Bytes, size: int) -> NDArray[np.int16]:
        """For every item, how many of its signs are the question's: a quick stand-in for cosine."""
        found = np.zeros(size, np.int16)
        for column, signs in zip(self._signs, _signs(question[None])[0], strict=True):
            found[: len(self)] += np.bitwise_count(column.values ^ ~signs)
        return found


def _norms(rows: Bytes) -> NDArray[np.float64]:
    squares = np.einsum("ij,ij->i", rows, rows, dtype=np.int32)
    return np.asarray(np.sqrt(np.maximum(squares, 1)), np.float64)


def _signs(rows: Bytes) -> NDArray[np.uint64]:
    """Whether each component is positive, packed 64 to a word."""
    bits = np.packbits(rows > 0, axis=1)
    return np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64)
