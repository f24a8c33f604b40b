"""Arithmetic, and the functions on numbers, text and dates."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import partial
from typing import Any

from hitherto.errors import InvalidError
from hitherto.graph.querying.expressions.comparing import Comparer
from hitherto.graph.reading.fields import bound
from hitherto.graph.reading.view import View
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.fold.spells import of_time, shared
from hitherto.ontology.time import spans
from hitherto.ontology.time.instants import DAY, FOREVER, calendar_date, to_wall_clock
from hitherto.ontology.time.period import ALWAYS, Period, boundary_text
from hitherto.ontology.time.validity import Truth, Validity

Number = int | float

ARGUMENTS = {
    **dict.fromkeys(("abs", "lower", "upper", "length"), (1, 1)),
    **dict.fromkeys(("year", "quarter", "month", "day"), (1, 1)),
    **dict.fromkeys(("days", "years"), (2, 2)),
    "round": (1, 2),
    "coalesce": (1, 100),
}
"""The functions that a query may call, each with the fewest and the most arguments it takes."""

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_MOST_PLACES = 400
_EXACT = Context(prec=2 * _MOST_PLACES, rounding=ROUND_HALF_UP)


class Functions:
    """The functions of the language, in one view's time zone."""

    def __init__(self, view: View, comparer: Comparer) -> None:
        self._view = view
        self._comparer = comparer

    def named(self, name: str) -> Callable[..., Any]:
        """The function or the operator with this name. Most give null for a null."""
        if name == "coalesce":
            return lambda *values: next((value for value in values if value is not None), None)
        if name.startswith("shared_"):
            return partial(self._shared, name)
        work = self._on_values(name)
        return lambda *values: None if None in values else work(*values)

    def _on_values(self, name: str) -> Callable[..., Any]:
        text = self._comparer.text
        match name:
            case "+" | "-" | "*" | "/":
                return partial(self._arithmetic, name)
            case "window":
                return self._window
            case "time_before":
                return lambda one: of_time(spans.between(None, one.validity, self._view.zone))
            case "time_after":
                return lambda one: of_time(spans.between(one.validity, None, self._view.zone))
            case "abs":
                return lambda value: abs(self._number(name, value))
            case "round":
                return self._round
            case "lower":
                return lambda value: text(value).lower()
            case "upper":
                return lambda value: text(value).upper()
            case "length":
                return lambda value: len(value if isinstance(value, tuple) else text(value))
            case "days" | "years":
                return partial(self._between, name)
        return partial(self._part, name)

    def _arithmetic(self, sign: str, *values: Any) -> Number | None:
        """An operator on two numbers, or `-` on one. Division by zero gives null."""
        a, b = [self._number(sign, value) for value in (0, *values)][-2:]
        return None if sign == "/" and not b else tidied(_ARITHMETIC[sign](a, b))

    def _round(self, value: Any, places: Any = 0) -> Number:
        """A number to so many decimal places. A half goes away from zero, as in SQL."""
        number = self._number("round", value)
        if type(places) is not int or abs(places) > _MOST_PLACES:
            shown = self._comparer.shown(places)
            raise InvalidError(f"`round` takes a small whole number of places, not {shown}")
        rounded = _EXACT.quantize(Decimal(str(number)), Decimal(1).scaleb(-places))
        return tidied(int(rounded) if isinstance(number, int) else float(rounded))

    def _number(self, name: str, value: Any) -> Number:
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise not_a_number(name, value, self._comparer)
        return value

    def _part(self, unit: str, value: Any) -> int | None:
        """The year, quarter, month or day of a date; None unless all of it is within one."""
        if (period := self._date(unit, value)) == ALWAYS:
            return None
        first, last = (_calendar(unit, self._day(at)) for at in (period.first, period.last))
        return first[-1] if first == last else None

    def _between(self, unit: str, *values: Any) -> int | None:
        """The whole days or years from the first instant of one date to that of another."""
        if ALWAYS in (dates := [self._date(unit, value) for value in values]):
            return None
        start, end = (to_wall_clock(date.first, self._view.zone) for date in dates)
        sign, (start, end) = 1 if start <= end else -1, sorted((start, end))
        if unit == "days":
            return sign * ((end - start) // DAY)
        (first, *since), (last, *until) = (
            (*calendar_date(t // DAY), t % DAY) for t in (start, end)
        )
        return sign * (last - first - (until < since))

    def _date(self, name: str, value: Any) -> Period:
        if not isinstance(value, Period | str | int):
            hint = "a statement's dates are its `valid_from` and `valid_to`"
            raise InvalidError(f"`{name}` needs a date, not {self._comparer.shown(value)}", hint)
        return self._comparer.period(value)

    def _day(self, instant: int) -> int:
        return to_wall_clock(instant, self._view.zone) // DAY

    def _window(self, start: Version | Period, end: Version | Period) -> Version | None:
        """The time from the start of one statement or period to the end of another, if any."""
        if isinstance(start, Version) and start == end:
            return start
        opening, closing = (
            side.validity if isinstance(side, Version) else spans.of_window(side, self._view.zone)
            for side in (start, end)
        )
        if opening.start_min >= closing.end_max:
            return None
        starts, ends = (opening.start_min, opening.start_max), (closing.end_min, closing.end_max)
        # Only a statement's own bound can be a handover.
        valid_from = opening.valid_from if isinstance(start, Version) else None
        valid_to = closing.valid_to if isinstance(end, Version) else None
        ended = closing.ended if valid_to else None
        return of_time(Validity.between(starts, ends, valid_from, valid_to, ended))

    def _shared(self, name: str, *operands: Version | Period | None) -> Period | int | None:
        """`shared_from`, `shared_to` or `shared_days` of some statements, within some windows."""
        view = self._view
        statements = [one for one in operands if isinstance(one, Version)]
        windows = [spans.of_window(one, view.zone) for one in operands if isinstance(one, Period)]
        cut = (spans.common([validity, *windows]) for validity, _ in shared(statements))
        found = spans.unbroken([one for one in cut if one.start_min < one.end_max], Truth.POSSIBLY)
        if not found:
            return None
        if name == "shared_days":
            return _days(found, view.now)
        if name == "shared_from":
            return bound(view, found[0].valid_from)
        last = found[-1]
        return bound(
            view,
            boundary_text(last.end_min, view.zone) if last.ended == "through" else last.valid_to,
        )


def not_a_number(name: str, value: object, comparer: Comparer) -> InvalidError:
    """The error for a function, or an aggregate, that is given something other than a number."""
    hints = {
        Period: "`days(a, b)` and `years(a, b)` count between dates",
        bool: "to count by a condition, return it as a column beside `count(*)`",
    }
    return InvalidError(
        f"`{name}` needs numbers, not {comparer.shown(value)}", hints.get(type(value))
    )


def tidied(number: Number) -> Number:
    """A result as a stored number would be: an `int` if it is whole and fits in 64 bits."""
    if isinstance(number, int):
        return number if abs(number) < 2**63 else float(number)
    if not math.isfinite(number):
        raise InvalidError("a result is too large to be a number")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _calendar(unit: str, days: int) -> tuple[int, ...]:
    """The numbers that single out a day's year, quarter, month or day."""
    year, month, day = calendar_date(days)
    if unit == "quarter":
        return year, (month + 2) // 3
    return (year, month, day)[: ("year", "month", "day").index(unit) + 1]


def _days(validities: Sequence[Validity], now: int) -> int | None:
    """The days that some validities last, up to now if one is open; None if a bound is unknown."""
    days = 0
    for one in validities:
        if one.momentary:
            continue
        if one.valid_from in (None, ALWAYS.text) or (one.ended and not one.valid_to):
            return None
        if one.end_min == FOREVER:
            days += max(0, (now - one.start_min) // DAY)
        else:
            days += round((one.end_min - one.start_min) / DAY)  # a day may have 23 or 25 hours
    return days
