"""Values with spans of time, from which those that may overlap another are found quickly."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Generic, TypeVar

T = TypeVar("T")
_FANOUT = 8


class Intervals(Generic[T]):
    """An interval tree of values, which are best given in order of time. `near` keeps the order."""

    def __init__(self, values: Sequence[T], spans: Iterable[tuple[int, int]]) -> None:
        """Each value has a span: its first instant, and the one after its last."""
        self._values = values
        self._spans = list(spans)

    def is_of(self, values: Sequence[T]) -> bool:
        """Whether it was made of this very list, which has not grown since."""
        return values is self._values and len(values) == len(self._spans)

    def near(self, start: int, end: int) -> Iterator[T]:
        """Every value that starts before `end`, and ends after `start`."""
        return self._search(len(self._levels) - 1, 0, start, end)

    @cached_property
    def _levels(self) -> list[list[tuple[int, int]]]:
        """A tree, leaves first, in which each node spans its children."""
        levels = [self._spans]
        while len(spans := levels[-1]) > _FANOUT:
            groups = (spans[i : i + _FANOUT] for i in range(0, len(spans), _FANOUT))
            levels.append([(min(group)[0], max(end for _, end in group)) for group in groups])
        return levels

    def _search(self, level: int, first: int, after: int, before: int) -> Iterator[T]:
        for node, (start, end) in enumerate(self._levels[level][first : first + _FANOUT], first):
            if start < before and after < end:
                if level:
                    yield from self._search(level - 1, node * _FANOUT, after, before)
                else:
                    yield self._values[node]
