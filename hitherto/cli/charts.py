"""A series as a small chart of characters."""

from __future__ import annotations

import math
from collections.abc import Iterator

from hitherto.ontology.time.period import Period
from hitherto.results.lines import Line, Name, largest, lines_of, periods_of
from hitherto.results.rows import Rows

_RISING, _HANGING = " ▁▂▃▄▅▆▇█", " ▀█"
_HEIGHT = 5
_WIDEST_BAR = 4


def chart(rows: Rows, width: int) -> list[str]:
    """The lines of text that draw a series; none, unless its rows give a number for each period.

    Bars stand on zero, or hang from it. The lines of one column share a scale.
    """
    if not (lines := lines_of(rows)):
        return []
    periods, drawn = periods_of(rows), largest(lines)
    scales = {}
    for name in drawn:
        values = [0, *(v for other in drawn if other[1] == name[1] for v in lines[other].values())]
        scales[name] = _Heights(min(values), max(values), _HEIGHT if len(drawn) == 1 else 1)
    labels = [label for name in drawn for label in _labels(name, lines, scales[name], width // 3)]
    margin = max(map(len, labels))
    axis = _Axis(periods, max(10, width - margin - 2))
    bars = [bar for name in drawn for bar in scales[name].bars(axis.columns(lines[name]))]
    text = [f"{label:>{margin}} │{bar}".rstrip() for label, bar in zip(labels, bars, strict=True)]
    notes = list(axis.captions())
    if len(drawn) > 1:
        notes += {f"{name[1]}: {scale}": None for name, scale in scales.items()}
    if len(lines) > len(drawn):
        notes.append(f"the {len(drawn)} largest of {len(lines):,}")
    return [*text, *(f"{'':{margin + 2}}{note}" for note in notes)]


def _labels(name: Name, lines: dict[Name, Line], scale: _Heights, widest: int) -> list[str]:
    """What stands beside each row of a line: its scale if it is alone, or else its name."""
    labels = [""] * (scale.above + scale.below)
    if len(lines) > 1:
        has_one_column = len({column for _, column in lines}) == 1
        labels[0] = (name[0] if has_one_column else " ".join(name).strip())[:widest]
        return labels
    labels[max(0, scale.above - 1)] = "0"
    if scale.high:
        labels[0] = _number(scale.high)
    if scale.low:
        labels[-1] = _number(scale.low)
    return labels


class _Heights:
    """Gives each value its bar, in some rows above zero and some below."""

    def __init__(self, low: float, high: float, height: int) -> None:
        self.low, self.high = low, high
        self._per_row = (max(high, -low) if height == 1 else high - low) / height or 1
        self.below = math.ceil(round(-low / self._per_row, 6))
        self.above = math.ceil(round(high / self._per_row, 6)) or int(not self.below)

    def __str__(self) -> str:
        return f"from {_number(self.low)} to {_number(self.high)}"

    def bars(self, columns: list[float | None]) -> Iterator[str]:
        """The rows of some columns, from the top. Zero is a rule, and no value a blank."""
        for row in reversed(range(self.above)):
            yield "".join(self._mark(v, row, _RISING, "_" if row == 0 else " ") for v in columns)
        for row in range(self.below):
            zero = "‾" if row == 0 and not self.above else " "
            yield "".join(self._mark(v and -v, row, _HANGING, zero) for v in columns)

    def _mark(self, value: float | None, row: int, blocks: str, zero: str) -> str:
        if not value:
            return " " if value is None else zero
        steps = len(blocks) - 1
        level = math.ceil(round(value / self._per_row * steps, 6)) or int(value > 0)
        return blocks[max(0, min(steps, level - row * steps))]


class _Axis:
    """Gives each period its columns, by its time. Where they are too many, several share one."""

    def __init__(self, periods: list[Period], room: int) -> None:
        self._first, self._last = periods[0], periods[-1]
        length = sum(period.last - period.first + 1 for period in periods) / len(periods)
        self._count = max(2, round((self._last.first - self._first.first) / length) + 1)
        self._each = max(1, min(_WIDEST_BAR, room // self._count))
        self._shared = math.ceil(self._count / room)

    def columns(self, line: Line) -> list[float | None]:
        """The value in each column: the largest of its periods', or None if they have none."""
        found: list[float | None] = [None] * math.ceil(self._count / self._shared)
        span = self._last.first - self._first.first
        for period, value in line.items():
            place = round((period.first - self._first.first) * (self._count - 1) / span)
            before = found[place := place // self._shared]
            found[place] = value if before is None else max(before, value, key=abs)
        return [value for value in found for _ in range(self._each)]

    def captions(self) -> Iterator[str]:
        """The first and the last period, and what a column stands for if that is not one."""
        first, width = str(self._first), len(self.columns({}))
        yield f"{first} {str(self._last).rjust(width - len(first) - 1)}"
        if self._shared > 1:
            yield f"each column is the largest of {self._shared:,} periods"


def _number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:,.4g}"
