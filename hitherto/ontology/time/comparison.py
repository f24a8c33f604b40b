"""Comparing dates. Each is a range, so a comparison holds certainly, possibly or not at all."""

from __future__ import annotations

from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import Truth

MIRRORED = {"=": "=", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
"""Each operator, with the one that says the same once its sides are swapped."""
_OPPOSITE = {"!=": "=", "<=": ">", ">=": "<"}


def compared_with_period(value: Period, operator: str, period: Period) -> Truth:
    """How surely a date is within a period (`=`), before all of it (`<`) or after all of it (`>`).

    `!=`, `>=` and `<=` are the opposites of those.
    """
    if operator in _OPPOSITE:
        return compared_with_period(value, _OPPOSITE[operator], period).negated()
    if operator == "<":
        return Truth.of(value.first < period.first, value.last < period.first)
    if operator == ">":
        return Truth.of(value.last > period.last, value.first > period.last)
    is_within = period.first <= value.first and value.last <= period.last
    return Truth.of(_overlap(value, period), is_within)


def compared_alike(a: Period, operator: str, b: Period) -> Truth:
    """How surely a comparison holds of two stored dates, whichever is written first.

    Equal ones are one date. Of two others that overlap, either may be the earlier.
    """
    if operator in _OPPOSITE:
        return compared_alike(a, _OPPOSITE[operator], b).negated()
    if (a.first, a.last) == (b.first, b.last):
        return Truth.of(operator == "=", True)
    if operator == "=":
        return Truth.of(_overlap(a, b), False)
    earlier, later = (a, b) if operator == "<" else (b, a)
    return Truth.of(earlier.first < later.last, earlier.last < later.first)


def narrower(a: Period, b: Period) -> Period:
    """The more precise of two dates, whichever is given first."""
    return min(a, b, key=lambda period: (period.last - period.first, period))


def _overlap(a: Period, b: Period) -> bool:
    return a.first <= b.last and b.first <= a.last
