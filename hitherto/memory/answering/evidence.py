"""What has been retrieved for one question. Only this can be cited, and only by its number."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from hitherto.graph.scene import Scene
from hitherto.graph.stories import Stories
from hitherto.memory.recall.context import line_of
from hitherto.memory.recall.hits import Hit
from hitherto.memory.recall.outdating import outdated
from hitherto.memory.recall.ranking import Ranked
from hitherto.memory.recall.recalling import hit_of, whole
from hitherto.ontology.names import written
from hitherto.ontology.records import ANYTHING

_LONGEST = 1500  # characters of one item, in a prompt
_MARK = re.compile(r" ?\[(\d{1,6}(?:, ?\d{1,6})*)\]")


class Evidence:
    def __init__(self) -> None:
        self.hits: dict[int, Hit] = {}
        self._lines: dict[int, str] = {}
        self._numbers: dict[tuple[str, str], int] = {}

    def add(self, scene: Scene, found: Sequence[Ranked]) -> list[int]:
        found = [whole(scene, one) for one in found]
        stories, stale = Stories(scene), outdated(scene, [one.row for one in found])
        return [
            self._add(hit_of(scene, one), line_of(scene, stories, one.row, one.row in stale))
            for one in found
        ]

    def add_result(self, call: str, text: str) -> int:
        """What a tool gave that is no item of the store."""
        return self._add(
            Hit(call, "result", text[:_LONGEST], 0, (call,)),
            f"{written(text[:_LONGEST])} (from {written(call)})",
        )

    def lines(self, numbers: Iterable[int]) -> dict[int, str]:
        return {number: self._lines[number] for number in numbers}

    def ids(self, numbers: Iterable[int]) -> tuple[str, ...]:
        hits = (self.hits[number] for number in numbers)
        return tuple(dict.fromkeys(ANYTHING if hit.kind == "result" else hit.id for hit in hits))

    def _add(self, hit: Hit, line: str) -> int:
        number = self._numbers.setdefault((hit.id, hit.text), len(self._numbers) + 1)
        self.hits.setdefault(number, hit)
        self._lines.setdefault(
            number, line if len(line) <= _LONGEST + 300 else f"{line[:_LONGEST]}…{line[-300:]}"
        )
        return number


def marks_in(text: str) -> list[int]:
    return [int(number) for mark in _MARK.findall(text) for number in mark.split(",")]


def renumbered(text: str, cited: Sequence[int]) -> str:
    """With `[1]` for the first thing cited, and no mark for what is not."""

    def mark(found: re.Match[str]) -> str:
        numbers = [str(cited.index(number) + 1) for number in marks_in(found[0]) if number in cited]
        return f" [{', '.join(numbers)}]" if numbers else ""

    return _MARK.sub(mark, text).strip()
