"""Validities as bars of characters, on one scale."""

from __future__ import annotations

import time

from hitherto.ontology.time.instants import DAY, day_text
from hitherto.ontology.time.period import ALWAYS
from hitherto.results.rows import Row, Rows

_SOLID, _VAGUE, _MOMENT, _UNKNOWN, _GOES_ON = "█░◆?▶"


class Scale:
    """A time axis, `width` characters wide, that spans the validities of a timeline's rows."""

    def __init__(self, rows: Rows, width: int) -> None:
        self.width = width
        bounds = [b for row in rows for b in (row.valid_from, row.valid_to) if b and b != ALWAYS]
        instants = [instant for bound in bounds for instant in (bound.first, bound.last)]
        if not instants or any(not row.ended and not row.valid_to for row in rows):
            instants.append(time.time_ns() // 1000)
        self._first: int = min(instants)
        self._last: int = max(instants)

    def axis(self) -> str:
        """The heading of the bars: the first and last days, or only years if over three apart."""
        first, last = (day_text(instant // DAY) for instant in (self._first, self._last))
        if self._last - self._first > 3 * 365 * DAY:
            first, last = first[:-6], last[:-6]
        return first + last.rjust(self.width - len(first))

    def bar(self, row: Row) -> str:
        """Draw a row's validity: solid where it certainly holds, and shaded where it may."""
        start, end = (None if b == ALWAYS else b for b in (row.valid_from, row.valid_to))
        cells = [" "] * self.width

        def paint(first: int, last: int, mark: str) -> None:
            for position in range(self._position(first), self._position(last) + 1):
                cells[position] = mark

        undated = not row.valid_from or (row.ended and not end)
        paint(
            start.first if start else self._first,
            end.last if end else self._last,
            _VAGUE if undated else _SOLID,
        )
        for bound in filter(None, (start, end if row.ended != "through" else None)):
            if self._position(bound.last) - self._position(bound.first) > 1:
                paint(bound.first, bound.last, _VAGUE)
        if start and end and not row.ended:
            cells[self._position((start.first + start.last) // 2)] = _MOMENT
        if not row.valid_from:
            cells[0] = _UNKNOWN
        if not end:
            cells[-1] = _UNKNOWN if row.ended or not row.valid_from else _GOES_ON
        return "".join(cells)

    def _position(self, instant: int) -> int:
        return (instant - self._first) * self.width // (self._last - self._first + 1)
