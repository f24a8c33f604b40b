"""What has been retrieved for one question. Only this can be cited, and only by its number."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence

from hitherto.graph.reading.view import View
from hitherto.memory.recall.filters import ItemFilter
from hitherto.memory.recall.lines import Lines
from hitherto.memory.recall.ranking import Ranked
from hitherto.memory.recall.recalling import hits_of, note_as_statement, overtaken_in
from hitherto.ontology.claims.records import ANYTHING
from hitherto.ontology.names import written
from hitherto.results.memory import Hit

_LONGEST = 1500  # characters of one item, in a prompt
_LONGEST_CALL = 300
_MARK = re.compile(r" ?\[(\d{1,6}(?:, ?\d{1,6})*)\]")


class Evidence:
    """The items found for one question, numbered from 1, each with its line for a prompt."""

    def __init__(self, within: ItemFilter) -> None:
        self.within = within
        self.hits: dict[int, Hit] = {}
        self._lines: dict[int, str] = {}
        self._numbers: dict[tuple[str, str, bool], int] = {}
        self._quoted: dict[str, None] = {}

    def add(
        self, view: View, found: Sequence[Ranked], uncertain: Collection[str] = ()
    ) -> list[int]:
        """Add items, and return their numbers.

        `uncertain` has the ids of those that possibly, but not certainly, fit their query.
        """
        found = [note_as_statement(view, one) for one in found]
        lines = Lines(view, [one.row for one in found], overtaken_in(found), _LONGEST)
        numbers = []
        for one, hit in zip(found, hits_of(view, found, self.within), strict=True):
            doubted = hit.id in uncertain
            numbers.append(self._add(hit, lines.of(one.row, uncertain=doubted), doubted))
            self._quoted |= dict.fromkeys(later.message.id for later in one.overtaken_by)
        return numbers

    def add_result(self, call: str, text: str) -> int:
        """Add a tool's result that is no item of the store, and return its number."""
        text = text[:_LONGEST]
        line = f"{written(text)} (from {written(call[:_LONGEST_CALL])})"
        return self._add(Hit(call, "result", text, 0, (call,)), line)

    def lines(self, numbers: Iterable[int]) -> dict[int, str]:
        """The line for a prompt of each of these items, by number."""
        return {number: self._lines[number] for number in numbers}

    def ids(self, numbers: Iterable[int]) -> tuple[str, ...]:
        """The distinct ids of these items. A tool's result has none, and is given as `ANYTHING`."""
        hits = (self.hits[number] for number in numbers)
        return tuple(dict.fromkeys(ANYTHING if hit.kind == "result" else hit.id for hit in hits))

    def shown(self) -> tuple[str, ...]:
        """The ids of every item, and of the messages that their marks quote."""
        return tuple(dict.fromkeys((*self.ids(self.hits), *self._quoted)))

    def _add(self, hit: Hit, line: str, uncertain: bool = False) -> int:
        """Number an item. One found again keeps its number, and the line with the most marks."""
        number = self._numbers.setdefault((hit.id, hit.text, uncertain), len(self._numbers) + 1)
        self.hits.setdefault(number, hit)
        self._lines[number] = max(self._lines.get(number, ""), line, key=len)
        return number


def marks_in(text: str) -> list[int]:
    """The numbers that a text cites, in marks such as `[2]` and `[1, 3]`."""
    return [int(number) for mark in _MARK.findall(text) for number in mark.split(",")]


def renumbered(text: str, cited: Sequence[int]) -> str:
    """The text with its citations numbered from 1 in the order of `cited`. Others are removed."""

    def mark(found: re.Match[str]) -> str:
        numbers = [str(cited.index(number) + 1) for number in marks_in(found[0]) if number in cited]
        return f" [{', '.join(numbers)}]" if numbers else ""

    return _MARK.sub(mark, text).strip()
