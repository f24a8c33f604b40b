"""Values with validities, from which those that may overlap some others are found quickly."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Generic, TypeVar

from hitherto.ontology.time.validity import Validity

T = TypeVar("T")
_FANOUT = 8


class Intervals(Generic[T]):
    """An interval tree of values. Add them all first, in order of time; `near` keeps that order."""

    def __init__(self) -> None:
        self._values: list[T] = []
        self._spans: list[tuple[int, int]] = []

    def add(self, validity: Validity, value: T) -> None:
        """Add a value, with the widest span that its validity allows."""
        self._values.append(value)
        self._spans.append((validity.start_min, validity.end_max))

    def near(self, others: Sequence[Validity]) -> Iterable[T]:
        """Every value that may overlap all of the others, and perhaps a few more."""
        if not others or len(self._values) <= _FANOUT:
            return self._values
        after = max(other.start_min for other in others)
        before = min(other.end_max for other in others)
        return self._search(len(self._levels) - 1, 0, after, before)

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
