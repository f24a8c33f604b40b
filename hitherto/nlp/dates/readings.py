"""What a respelt expression can mean, seen from a day.

"Yesterday" has one reading. What recurs, such as "Friday" or "March", has one for each of its
occurrences round that day, in order. What is not understood has none.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from datetime import UTC
from functools import lru_cache
from typing import NamedTuple

from hitherto.errors import InvalidError
from hitherto.nlp.dates import calendar, written
from hitherto.nlp.dates.calendar import (
    dated,
    days,
    first_day,
    holding,
    last_day,
    months,
    moved,
    one_day,
    weekday_from,
    year_of,
)
from hitherto.nlp.dates.holidays import NAMED
from hitherto.nlp.dates.written import MONTH_NUMBERS, WEEKDAYS
from hitherto.ontology.time.instants import calendar_date, day_number, weekday, year_text
from hitherto.ontology.time.period import Period, parse_period, window


class ReferenceDay(NamedTuple):
    """The day from which an expression is read, and whether 03/04 gives the day first."""

    today: int
    dayfirst: bool | None
    near: int
    """The day round which what recurs is looked for."""


Readings = list[Period]
_Rule = Callable[..., Readings]
_RULES: list[tuple[re.Pattern[str], _Rule]] = []

_UNIT = "(day|week|fortnight|month|quarter|year|decade|century)"
_LENGTH = r"((?:\d{1,4} (?:day|week|fortnight|month|quarter|year|decade|century) (?:and (?=\d))?)+)"
_MONTH = f"({'|'.join(MONTH_NUMBERS)})"
_WEEKDAY = f"({'|'.join(WEEKDAYS)})"
_DAY = r"(\d\d?)(?:th)?"
_STEP = "(last|past|previous|this|next|coming)"
_STEPS = {"last": -1, "past": -1, "previous": -1, "this": 0, "next": 1, "coming": 1}
_DAYS = {"yesterday": -1, "last night": -1, "day before": -1, "tomorrow": 1, "day after": 1}
_DAYS |= dict.fromkeys(("today", "tonight", "now", "this date", "present", "date"), 0)


@lru_cache(maxsize=4096)
def readings(text: str, at: ReferenceDay) -> Readings:
    """The periods that a respelt expression can mean, by the first rule that gives any."""
    for pattern, rule in _RULES:
        if found := pattern.fullmatch(text):
            try:
                if meant := rule(at, *found.groups()):
                    return meant
            except (InvalidError, ValueError):  # off the end of the calendar
                continue
    return []


def _rule(pattern: str) -> Callable[[_Rule], _Rule]:
    """Register a function as the rule for a pattern. It is passed the pattern's groups.

    Rules are tried in the order of this file.
    """

    def register(rule: _Rule) -> _Rule:
        _RULES.append((re.compile(pattern), rule))
        return rule

    return register


def _years(at: ReferenceDay, reach: int = 1) -> range:
    return range(year_of(at.near) - reach, year_of(at.near) + reach + 1)


def _nearest(found: Readings, day: int) -> Readings:
    return sorted(found, key=lambda p: max(first_day(p) - day, day - last_day(p)))[:1]


@_rule(r"(?!\d{8}$)(.*\d{4}.*|\d\dxx)")
def _written(at: ReferenceDay, text: str) -> Readings:
    literal = written.literal(re.sub(r"^(\d{4}) (\d\d?) (\d\d?)$", r"\1-\2-\3", text), at.dayfirst)
    return [parse_period(literal, UTC)] if literal else []


@_rule(f"({'|'.join(_DAYS)})")
def _named_day(at: ReferenceDay, name: str) -> Readings:
    return [one_day(at.today + _DAYS[name])]


@_rule("(.+) (?:in )?(?:morning|afternoon|evening|night)")
def _part_of_day(at: ReferenceDay, day: str) -> Readings:
    return readings("today" if day == "this" else day, at)


@_rule(f"(?:{_STEP} )?{_UNIT}")
def _unit(at: ReferenceDay, step: str | None, unit: str) -> Readings:
    return [holding(at.today, unit, _STEPS[step or "this"])]


@_rule(f"{_UNIT} (after next|before last)")
def _unit_but_one(at: ReferenceDay, unit: str, way: str) -> Readings:
    return [holding(at.today, unit, 2 if way == "after next" else -2)]


@_rule(_WEEKDAY)
def _weekday(at: ReferenceDay, name: str) -> Readings:
    ahead = weekday_from(at.near, WEEKDAYS.index(name))
    return [one_day(ahead + step) for step in (-7, 0, 7)]


@_rule("(weekend|work(?:ing)? ?week)")
def _part_of_week(at: ReferenceDay, name: str) -> Readings:
    first, last = (5, 6) if name == "weekend" else (0, 4)
    mondays = (at.near - weekday(at.near) + step for step in (-7, 0, 7))
    return [days(monday + first, monday + last) for monday in mondays]


@_rule(f"(this|next|previous) ({_WEEKDAY[1:-1]}|weekend|work(?:ing)? ?week)")
def _in_week(at: ReferenceDay, step: str, name: str) -> Readings:
    return _within(name, holding(at.today, "week", _STEPS[step]), at)


@_rule(_MONTH)
def _month(at: ReferenceDay, name: str) -> Readings:
    return [months(year, MONTH_NUMBERS[name], MONTH_NUMBERS[name]) for year in _years(at)]


@_rule("([qh])([1-4])")
def _quarter_or_half(at: ReferenceDay, kind: str, number: str) -> Readings:
    if kind == "q":
        return [holding(day_number(year, 3 * int(number)), "quarter") for year in _years(at)]
    return [months(y, 6 * int(number) - 5, 6 * int(number)) for y in _years(at) if number < "3"]


@_rule(r"week (\d\d?)")
def _week_number(at: ReferenceDay, number: str) -> Readings:
    return [parse_period(f"{year_text(year_of(at.near))}-W{int(number):02d}", UTC)]


@_rule(f"({'|'.join(NAMED)})")
def _named(at: ReferenceDay, name: str) -> Readings:
    return [NAMED[name](year) for year in _years(at)]


@_rule(r"(\d\d)th century")
def _century(at: ReferenceDay, number: str) -> Readings:
    return [parse_period(f"{int(number) - 1:02d}XX", UTC)]


@_rule(r"'?(\d0)s")
def _decade(at: ReferenceDay, digits: str) -> Readings:
    year = year_of(at.today)
    return [parse_period(f"{year - (year - int(digits)) % 100}s", UTC)]


@_rule(rf"{_DAY}(?: day)?[-/ ](?:of )?{_MONTH}")
def _day_and_month(at: ReferenceDay, day: str, month: str | int) -> Readings:
    date = month if isinstance(month, int) else MONTH_NUMBERS[month], int(day)
    return [p for year in _years(at, 4 if date == (2, 29) else 1) for p in dated(year, *date)]


@_rule(rf"{_MONTH}[-/ ]{_DAY}")
def _month_and_day(at: ReferenceDay, month: str, day: str) -> Readings:
    return _day_and_month(at, day, month)


@_rule(r"(\d\d?)/(\d\d?)")
def _two_numbers(at: ReferenceDay, a: str, b: str) -> Readings:
    if at.dayfirst is None and a != b and max(int(a), int(b)) <= 12:
        return []
    day, month = (a, b) if int(a) > 12 or (at.dayfirst and int(b) <= 12) else (b, a)
    return _day_and_month(at, day, int(month))


@_rule(r"(\d\d?)th(?: day)?")
def _day_of_month(at: ReferenceDay, day: str, reach: int = 2) -> Readings:
    others = (calendar_date(moved(at.near, step, "month")) for step in range(-reach, reach + 1))
    return [period for year, month, _ in others for period in dated(year, month, int(day))]


@_rule(f"(?:{_STEP} )?{_WEEKDAY} (.+)")
def _weekday_and_date(at: ReferenceDay, _: str | None, name: str, date: str) -> Readings:
    """A date with its weekday, which decides the month, or which of two numbers is the day."""
    orders = [at] if at.dayfirst is not None else [at._replace(dayfirst=x) for x in (False, True)]
    bare = re.fullmatch(_DAY, date)
    options = [_day_of_month(at, bare[1], 14)] if bare else [readings(date, o) for o in orders]
    fitting = {
        tuple(p for p in option if p == one_day(weekday_from(first_day(p), WEEKDAYS.index(name))))
        for option in options
    } - {()}
    if len(fitting) != 1:
        return []
    return list(fitting.pop()) if bare else next(o for o in options if {*o} >= {*min(fitting)})


@_rule(f"{_STEP} (.+)")
def _stepped(at: ReferenceDay, step: str, name: str) -> Readings:
    """The last, this or the next occurrence of what recurs: "last Friday", "next March"."""
    if len(found := readings(name, at._replace(near=at.today))) < 2:
        return []
    if _STEPS[step] < 0:
        return [period for period in found if last_day(period) < at.today][-1:]
    if _STEPS[step] > 0:
        return [period for period in found if first_day(period) > at.today][:1]
    ongoing = [period for period in found if first_day(period) <= at.today <= last_day(period)]
    return ongoing or _nearest(_within(name, holding(at.today, "year"), at), at.today)


@_rule(rf"(?:in )?{_LENGTH}?(ago|later|earlier|hence|from now|time)")
def _from_today(at: ReferenceDay, length: str | None, way: str) -> Readings:
    """A length of time from today: "3 month ago", "2 week later".

    Weeks ahead are counted to the day, as for an appointment. Others keep their precision.
    """
    if length is None:
        return []
    sign = -1 if way in ("ago", "earlier") else 1
    unit = length.split()[-1]
    counted = unit == "fortnight" or (unit == "week" and sign > 0)
    precision = "day" if counted else "year" if unit in ("decade", "century") else unit
    return [holding(_moved(at.today, length, sign), precision)]


@_rule(r"in (\d.+)")
def _ahead(at: ReferenceDay, length: str) -> Readings:
    return readings(f"{length} later", at)


@_rule(rf"(?:{_LENGTH}|{_UNIT} )(before|after|from) (.+)")
def _from_another(at: ReferenceDay, length: str, unit: str, way: str, other: str) -> Readings:
    """A length of time before or after another day: "3 day before christmas"."""
    length, sign = length or f"1 {unit}", -1 if way == "before" else 1
    bases = [base for base in readings(other, at) if first_day(base) == last_day(base)]
    return [one_day(_moved(first_day(base), length, sign)) for base in bases]


@_rule(rf"{_WEEKDAY} (before|after) (.+)")
def _weekday_from_another(at: ReferenceDay, name: str, way: str, other: str) -> Readings:
    starts = (first_day(p) - 7 if way == "before" else last_day(p) + 1 for p in readings(other, at))
    return [one_day(weekday_from(start, WEEKDAYS.index(name))) for start in starts]


@_rule(rf"(?:{_STEP} (\d+)|(\d+) {_STEP}) {_UNIT}")
def _run(at: ReferenceDay, *groups: str | None) -> Readings:
    """A number of units up to today, or from it: "last 3 month", "next 2 week"."""
    words = sorted(filter(None, groups[:4]))
    count, step, unit = int(words[0]), _STEPS[words[1]], str(groups[4])
    if not step or not count:
        return []
    if unit == "quarter":
        return [window(*sorted(holding(at.today, unit, step * n) for n in (1, count)))]
    far = moved(at.today, step * count, unit)
    return [days(at.today + 1, far) if step > 0 else days(far, at.today)]


@_rule(rf"(?:for )?(?:{_LENGTH}|{_UNIT} )(?:starting|beginning|commencing)(?: on| from)? (.+)")
def _starting(at: ReferenceDay, length: str, unit: str, start: str) -> Readings:
    firsts = map(first_day, readings(start, at))
    return [days(first, _moved(first, length or f"1 {unit}", 1) - 1) for first in firsts]


@_rule(rf"(\d\d?th|last) (?:(\d+) )?({_UNIT[1:-1]}|weekend|{_WEEKDAY[1:-1]}) (?:of|in) (.+)")
def _numbered(at: ReferenceDay, which: str, count: str | None, unit: str, whole: str) -> Readings:
    """A numbered part of a period: "2th tuesday of march", "last 2 week of 2020"."""
    found = []
    for period in readings(whole, at):
        parts, size = list(_parts(period, unit)), int(count or 1)
        start = len(parts) - size if which == "last" else (int(which[:-2]) - 1) * size
        if size and len(run := parts[max(0, start) : start + size]) == size:
            found.append(run[0] if size == 1 else days(first_day(run[0]), last_day(run[-1])))
    return found


@_rule("(early|mid|late|earlier|later)(?: in)? (.+)")
def _part(at: ReferenceDay, part: str, whole: str) -> Readings:
    """The early, middle or late part of a period. "Earlier" and "later" stop at today."""
    found = readings(whole, at)
    third = {"earlier": "early", "later": "late"}.get(part, part)
    parts = [calendar.part_of(period, third) for period in found]
    if part == "earlier":
        return [days(first_day(p), min(last_day(p), at.today)) for p in found]
    if part == "later":
        return [days(max(first_day(p), at.today), last_day(p)) for p in parts]
    return parts


@_rule("(?:rest|remainder) of (.+)")
def _rest(at: ReferenceDay, whole: str) -> Readings:
    return [days(at.today, last_day(p)) for p in _nearest(readings(whole, at), at.today)]


@_rule(f"{_UNIT} to date")
def _to_date(at: ReferenceDay, unit: str) -> Readings:
    return [days(first_day(holding(at.today, unit)), at.today)]


@_rule("week of (.+)")
def _week_of(at: ReferenceDay, day: str) -> Readings:
    found = readings(day, at)
    return [holding(first_day(p), "week") for p in found if first_day(p) == last_day(p)]


@_rule("(.+)")
def _one_within_another(at: ReferenceDay, text: str) -> Readings:
    """A period within another: "Tuesday of last week", "next year in March", "Easter 2018"."""
    for gap in re.finditer(r" (?:of |in |on )?|(?<=\d{4})[-/]|[-/](?=\d{4}$)", text):
        left, right = text[: gap.start()], text[gap.end() :]
        for part, whole in ((left, right), (right, left)):
            wholes = readings(whole, at)
            if len(wholes) == 1 and len(found := _within(part, wholes[0], at)) == 1:
                return found
    return []


def _within(text: str, whole: Period, at: ReferenceDay) -> Readings:
    """The occurrences of something that recurs which start within a period."""
    found = readings(text, at._replace(near=(first_day(whole) + last_day(whole)) // 2))
    recurs = len(found) > 1 or text.startswith("week ")
    return [p for p in found if recurs and whole.first <= p.first + _slack(p) <= whole.last]


def _slack(period: Period) -> int:
    """How far into a period the point is that places it within a longer one.

    A week belongs to the month and the year that hold its Thursday. Others go by their start.
    """
    return (period.last - period.first) // 2 if "W" in period.text else 0


def _parts(whole: Period, unit: str) -> Iterator[Period]:
    """Each weekday, weekend or unit of the calendar that a period has, in order."""
    first, last = first_day(whole), last_day(whole)
    if unit in (*WEEKDAYS, "weekend", "week"):
        name = {"weekend": "saturday", "week": "thursday"}.get(unit, unit)
        for day in range(weekday_from(first, WEEKDAYS.index(name)), last + 1, 7):
            yield holding(day, unit) if unit == "week" else days(day, day + (unit == "weekend"))
    else:
        while first <= last:
            yield (part := holding(first, unit))
            first = last_day(part) + 1


def _moved(day: int, length: str, sign: int) -> int:
    """The day that is a length, such as "1 year and 2 month", after a day or before it."""
    for count, unit in re.findall(r"(\d+) (\w+)", length):
        day = moved(day, sign * int(count), unit)
    return day
