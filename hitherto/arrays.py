"""Arrays that grow at one end, for the indexes that are kept in memory."""

from __future__ import annotations

from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray


class GrowingArray:
    """A NumPy array that can be appended to as cheaply as a list. `shape` is that of one item."""

    def __init__(self, dtype: DTypeLike, *shape: int) -> None:
        self._array = np.zeros((0, *shape), dtype)
        self._size = 0
        self._pending: list[Any] = []
        self.append = self._pending.append

    def __len__(self) -> int:
        return self._size + len(self._pending)

    @property
    def values(self) -> NDArray[Any]:
        """All the items so far. The array shares memory with this one, and is not a copy."""
        if self._pending:
            self.extend(self._pending)
        return self._array[: self._size]

    def extend(self, values: ArrayLike) -> None:
        """Add items at the end, after any that were appended."""
        if self._pending and values is not self._pending:
            self.extend(self._pending)
        new = np.asarray(values, self._array.dtype)
        self._pending.clear()
        if (size := self._size + len(new)) > len(self._array):
            grown = np.zeros((size + size // 4, *self._array.shape[1:]), self._array.dtype)
            grown[: self._size] = self._array[: self._size]
            self._array = grown
        self._array[self._size : size] = new
        self._size = size


class Postings:
    """An inverted index: for each key, the numbers filed under it, in the order of filing."""

    def __init__(self) -> None:
        self._lists: dict[str, array[int]] = {}

    def add(self, number: int, keys: Iterable[str]) -> None:
        """File a number under each of the keys."""
        lists = self._lists
        for key in keys:
            if key in lists:
                lists[key].append(number)
            else:
                lists[key] = array("i", (number,))

    def __getitem__(self, key: str) -> NDArray[np.int32]:
        return np.array(self._lists.get(key, ()), np.int32)
