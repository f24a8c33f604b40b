"""A series as a small chart of characters."""

from __future__ import annotations

import math
from collections.abc import Iterator

from hitherto.ontology.time.period import Period
from hitherto.results.rows import Rows, shown

Line = dict[Period, float]

_BLOCKS = " ▁▂▃▄▅▆▇█"
_HEIGHT = 5
_MOST_LINES = 8
_WIDEST_BAR = 4
_WIDEST_LABEL = 24


def chart(rows: Rows, width: int) -> list[str]:
    """The lines of text that draw a series; none, unless its rows give a number for each period.

    One number gets columns that stand on zero. Several get a line each, on a scale of their own.
    """
    lines = _lines(rows)
    periods = sorted({period for line in lines.values() for period in line})
    if len(periods) < 2:
        return []
    drawn = dict(sorted(lines.items(), key=lambda item: -max(item[1].values()))[:_MOST_LINES])
    if len(drawn) == 1:
        [line] = drawn.values()
        low, high = _range(line)
        labels = [_number(high), *[""] * (_HEIGHT - 2), _number(low)]
    else:
        labels = [f"{name[:_WIDEST_LABEL]}, to {_number(_range(drawn[name])[1])}" for name in drawn]
    margin = max(map(len, labels))
    axis = _Axis(periods, max(10, width - margin - 2))
    height = _HEIGHT if len(drawn) == 1 else 1
    bars = [bar for line in drawn.values() for bar in _bars(axis.columns(line), line, height)]
    text = [f"{label:>{margin}} │{bar}".rstrip() for label, bar in zip(labels, bars, strict=True)]
    notes = [f"the {len(drawn)} highest of {len(lines):,}"] if len(lines) > len(drawn) else []
    return [*text, *(f"{'':{margin + 2}}{note}" for note in (*axis.captions(), *notes))]


class _Axis:
    """Gives each period its columns, by its time. Where they are too many, several share one."""

    def __init__(self, periods: list[Period], room: int) -> None:
        self._first, self._last = periods[0], periods[-1]
        length = sum(period.last - period.first + 1 for period in periods) / len(periods)
        self._count = max(2, round((self._last.first - self._first.first) / length) + 1)
        self._each = max(1, min(_WIDEST_BAR, room // self._count))
        self._shared = math.ceil(self._count / room)

    def columns(self, line: Line) -> list[float | None]:
        """The value in each column: the highest of its periods', or None if they have none."""
        found: list[float | None] = [None] * math.ceil(self._count / self._shared)
        span = self._last.first - self._first.first
        for period, value in line.items():
            place = round((period.first - self._first.first) * (self._count - 1) / span)
            before = found[place := place // self._shared]
            found[place] = value if before is None else max(before, value)
        return [value for value in found for _ in range(self._each)]

    def captions(self) -> Iterator[str]:
        """The first and the last period, and what a column stands for if that is not one."""
        first, width = str(self._first), len(self.columns({}))
        yield f"{first} {str(self._last).rjust(width - len(first) - 1)}"
        if self._shared > 1:
            yield f"each column is the highest of {self._shared:,} periods"


def _lines(rows: Rows) -> dict[str, Line]:
    """By name, the numbers of each column for each period. The other columns tell lines apart."""
    if "period" not in rows.columns or not all(isinstance(row["period"], Period) for row in rows):
        return {}
    others = [name for name in rows.columns if name not in ("period", "certain")]
    kinds = {name: {type(row[name]) for row in rows} - {type(None)} for name in others}
    numbers = [name for name in others if kinds[name] and kinds[name] <= {int, float}]
    lines: dict[str, Line] = {}
    for row in rows:
        keys = [shown(row[name]) or "null" for name in others if name not in numbers]
        for name in (name for name in numbers if row[name] is not None):
            label = " ".join([*keys, name] if len(numbers) > 1 or not keys else keys)
            if row["period"] in (line := lines.setdefault(label, {})):
                return {}
            line[row["period"]] = row[name]
    return lines


def _range(line: Line) -> tuple[float, float]:
    return min(0, *line.values()), max(0, *line.values())


def _bars(columns: list[float | None], line: Line, height: int) -> Iterator[str]:
    """The rows of some columns, from the top. A value above the lowest always shows."""
    low, high = _range(line)
    steps = len(_BLOCKS) - 1
    levels = [
        0 if value is None else math.ceil((value - low) / (high - low or 1) * steps * height)
        for value in columns
    ]
    for row in reversed(range(height)):
        yield "".join(_BLOCKS[max(0, min(steps, level - row * steps))] for level in levels)


def _number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:,.4g}"
