"""The named days and seasons of a year. Those that differ widely between countries are left out."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from dateutil.easter import easter

from hitherto.nlp.dates.calendar import months, one_day, weekday_from
from hitherto.ontology.time.instants import day_number
from hitherto.ontology.time.period import Period


def _day(month: int, day: int, year: int) -> Period:
    return one_day(day_number(year, month, day))


def _weekday(month: int, earliest: int, weekday: int, year: int) -> Period:
    return one_day(weekday_from(day_number(year, month, earliest), weekday))


def _from_easter(days: int, year: int) -> Period:
    sunday = easter(year)
    return one_day(day_number(year, sunday.month, sunday.day) + days)


def _season(month: int, year: int) -> Period:
    return months(year, month, month + 2)


NAMED: dict[str, Callable[[int], Period]] = {
    # The meteorological seasons of the northern hemisphere.
    "spring": partial(_season, 3),
    "summer": partial(_season, 6),
    "autumn": partial(_season, 9),
    "fall": partial(_season, 9),
    "winter": partial(_season, 12),
    **dict.fromkeys(
        ("new year", "new years", "new year day", "new years day"), partial(_day, 1, 1)
    ),
    **dict.fromkeys(("valentine day", "valentines day"), partial(_day, 2, 14)),
    "st patrick day": partial(_day, 3, 17),
    "good friday": partial(_from_easter, -2),
    **dict.fromkeys(("easter", "easter sunday"), partial(_from_easter, 0)),
    "easter monday": partial(_from_easter, 1),
    "may day": partial(_day, 5, 1),
    "memorial day": partial(_weekday, 5, 25, 0),
    "labor day": partial(_weekday, 9, 1, 0),
    "halloween": partial(_day, 10, 31),
    **dict.fromkeys(("thanksgiving", "thanksgiving day"), partial(_weekday, 11, 22, 3)),
    "black friday": partial(_weekday, 11, 23, 4),
    "christmas eve": partial(_day, 12, 24),
    **dict.fromkeys(("christmas", "christmas day", "xmas"), partial(_day, 12, 25)),
    "boxing day": partial(_day, 12, 26),
    **dict.fromkeys(("new year eve", "new years eve"), partial(_day, 12, 31)),
}
