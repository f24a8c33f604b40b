"""Periods: stretches of time that keep the precision they were written with."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date, datetime, tzinfo
from functools import lru_cache

from msgspec import Struct

from hitherto.errors import InvalidError, quoted
from hitherto.ontology.time import instants
from hitherto.ontology.time.instants import (
    BEGINNING,
    DAY,
    HOUR,
    LATEST,
    MINUTE,
    SECOND,
    day_number,
    day_text,
    week_one,
    year_text,
)

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
FIXED_UNITS = {"second": SECOND, "minute": MINUTE, "hour": HOUR, "day": DAY, "week": 7 * DAY}
_MONTH_UNITS = {"month": 1, "quarter": 3, "year": 12}

_LITERAL = re.compile(
    r"""(?P<century>\d\d)XX | (?P<decade>\d{3}0)S
    | (?P<year>-?\d{4}) (?: -Q(?P<quarter>\d) | -W(?P<week>\d\d) | -(?P<month>\d\d)
        (?: -(?P<day>\d\d)
            (?: [T\ ](?P<hour>\d\d):(?P<minute>\d\d)
                (?: :(?P<second>\d\d) (?:\.(?P<fraction>\d{1,9}))? )?
                (?P<offset> Z | [+-](?:[01]\d|2[0-3]) (?: :?[0-5]\d )? )?
            )?
        )?
    )?""",
    re.VERBOSE | re.ASCII,
)
_THREE_NUMBERS = re.compile(r"(\d{1,4})[-/.](\d{1,2})[-/.](\d{1,4})", re.ASCII)
_FORMS = "write it like 2019, 2019-Q2, 2019-03, 2019-W10, 2019-03-05 or 2019-03-05T14:30"


class Period(Struct, frozen=True, array_like=True, order=True, gc=False):
    """A date or a time, with the precision that it was given: `2023-03` is the whole month.

    `str()` gives its literal. It may be given wherever a call takes a time.
    """

    first: int
    """Its first instant, in microseconds since 1970 began in UTC."""
    last: int
    """Its last instant, likewise."""
    text: str
    """Its literal."""

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Period({self.text!r})"

    @property
    def start(self) -> datetime | None:
        """The first instant; None where the period is open, or before year 1."""
        return instants.to_datetime(self.first)

    @property
    def end(self) -> datetime | None:
        """The instant after the close; None where the period is open, or before year 1."""
        return instants.to_datetime(self.last + 1)


ALWAYS = Period(BEGINNING, BEGINNING, "always")
"""The start of what has no start."""


@lru_cache(maxsize=1024)
def instant_period(instant: int) -> Period:
    """The period that is this one instant, written in UTC."""
    return Period(instant, instant, instants.instant_text(instant))


def boundary_text(instant: int, zone: tzinfo) -> str:
    """An instant as a literal: the day that it opens, or else its time."""
    day, time = divmod(instants.to_wall_clock(instant, zone), DAY)
    return instants.instant_text(instant) if time else day_text(day)


def window(start: Period | None, end: Period | None) -> Period:
    """The period from the start of one to the close of another. None leaves that side open."""
    text = f"{str(start or '').partition('..')[0]}..{str(end or '').rpartition('..')[2]}"
    if start and end and start.first > end.last:
        raise InvalidError(f"{text} ends before it starts", f"did you mean {end}..{start}?")
    return Period(start.first if start else BEGINNING, end.last if end else LATEST, text)


def to_period(value: object, zone: tzinfo, now: int) -> Period:
    """A period from what a caller may give: a literal, a year, a `date` or a `datetime`."""
    match value:
        case Period():
            return value
        case str():
            return _read(value.strip(), zone, now)
        case datetime():
            return _of_datetime(value, zone)
        case date():
            return parse_period(value.isoformat(), zone)
        case int() if not isinstance(value, bool) and abs(value) <= 9999:
            return parse_period(year_text(value), zone)
    raise InvalidError(f"{quoted(value)} is not a period", _FORMS)


def is_literal(text: str) -> bool:
    """Whether a text has the form of a literal, even if it names no date, as 2023-02-30 does."""
    return _LITERAL.fullmatch(text.strip().upper()) is not None


def shifted(instant: int, count: int, unit: str, zone: tzinfo) -> Period:
    """The day, week, month, quarter or year so many after the one that holds the instant.

    Shorter units give an instant.
    """
    if FIXED_UNITS.get(unit, DAY) < DAY:
        return parse_period(instants.instant_text(instant + count * FIXED_UNITS[unit]), zone)
    today = instants.to_wall_clock(instant, zone) // DAY
    if unit == "day":
        return parse_period(day_text(today + count), zone)
    if unit == "week":
        thursday = today + 7 * count - instants.weekday(today) + 3
        year = instants.calendar_date(thursday)[0]
        return parse_period(f"{year_text(year)}-W{(thursday - week_one(year)) // 7 + 1:02d}", zone)
    year, month, _ = instants.calendar_date(today)
    year, month = divmod(year * 12 + month - 1 + count * _MONTH_UNITS[unit], 12)
    part = {"year": "", "quarter": f"-Q{month // 3 + 1}", "month": f"-{month + 1:02d}"}[unit]
    return parse_period(year_text(year) + part, zone)


def each(unit: str, within: Period, zone: tzinfo) -> Iterator[Period]:
    """Each day, week, month, quarter or year that a period reaches, in order."""
    period = shifted(within.first, 0, unit, zone)
    yield period
    while period.last < within.last:
        yield (period := shifted(period.last + 1, 0, unit, zone))


@lru_cache(maxsize=1 << 16)
def parse_period(literal: str, zone: tzinfo) -> Period:
    """Read an ISO literal. Calendar periods, and times with no offset, are in the zone."""
    text = literal.upper()
    parts = _LITERAL.fullmatch(text)
    if parts is None:
        raise InvalidError(f"{quoted(literal)} is not a period", _respelling(literal))
    try:
        first, after = _days(parts)
        if parts["hour"]:
            instant = _instant(first, parts, zone)
            return Period(instant, instant, text.replace(" ", "T"))
    except InvalidError as error:
        raise InvalidError(f"{literal} is not a date", error.message) from None
    start, end = (instants.from_wall_clock(day * DAY, zone) for day in (first, after))
    if start >= end:
        raise InvalidError(f"{literal} is not a date", f"the clocks of {zone} skipped it")
    return Period(start, end - 1, text.replace("S", "s"))


@lru_cache(maxsize=1 << 16)
def parse_bound(literal: str, zone: tzinfo) -> Period:
    """Read a stored bound. One that was worded as a season or the like is a range, `A..B`."""
    if literal == ALWAYS.text:
        return ALWAYS
    start, dots, end = literal.partition("..")
    first = parse_period(start, zone)
    return window(first, parse_period(end, zone)) if dots else first


def _of_datetime(value: datetime, zone: tzinfo) -> Period:
    offset = value.utcoffset()
    if offset is None:
        return parse_period(datetime.isoformat(value), zone)
    instant = instants.from_datetime(value)
    if offset.seconds % 60 or offset.microseconds:  # no literal has such an offset
        return instant_period(instant)
    return Period(instant, instant, datetime.isoformat(value).replace("+00:00", "Z"))


def _read(text: str, zone: tzinfo, now: int) -> Period:
    """Read `now`, `today`, `yesterday`, the like of `3 days ago`, or else a literal."""
    match text.lower().split():
        case ["now"]:
            return instant_period(now)
        case ["today"]:
            return shifted(now, 0, "day", zone)
        case ["yesterday"]:
            return shifted(now, -1, "day", zone)
        case [count, unit, "ago"] if count.isdecimal() and len(count) < 12:
            if (unit := unit.removesuffix("s")) in FIXED_UNITS | _MONTH_UNITS:
                return shifted(now, -int(count), unit, zone)
    return parse_period(text, zone)


def _days(parts: re.Match[str]) -> tuple[int, int]:
    """The first day of a literal, and the day after its last."""
    if parts["century"] or parts["decade"]:
        year, length = (int(parts["decade"]), 10) if parts["decade"] else (int(parts[1]) * 100, 100)
        return day_number(year), day_number(year + length)
    year = int(parts["year"])
    if parts["quarter"]:
        quarter = _within(parts["quarter"], 4, "a year has 4 quarters")
        return day_number(year, 3 * quarter - 2), day_number(year, 3 * quarter + 1)
    if parts["week"]:
        weeks = (week_one(year + 1) - week_one(year)) // 7
        week = _within(parts["week"], weeks, f"{parts['year']} has {weeks} weeks")
        return week_one(year) + 7 * (week - 1), week_one(year) + 7 * week
    if not parts["month"]:
        return day_number(year), day_number(year + 1)
    month = _within(parts["month"], 12, "a year has 12 months")
    first, after = day_number(year, month), day_number(year, month + 1)
    if not parts["day"]:
        return first, after
    length = after - first
    day = _within(parts["day"], length, f"{MONTHS[month - 1]} {parts['year']} has {length} days")
    return first + day - 1, first + day


def _within(digits: str, most: int, otherwise: str) -> int:
    """The number, if it is from 1 to `most`. If not, raises with the message `otherwise`."""
    if not 1 <= int(digits) <= most:
        raise InvalidError(otherwise)
    return int(digits)


def _instant(day: int, parts: re.Match[str], zone: tzinfo) -> int:
    """The instant of a literal's time on a day: at its own offset, or else in the zone."""
    hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
    if hour > 23 or minute > 59 or second > 59:
        raise InvalidError("a time of day runs from 00:00:00 to 23:59:59")
    fraction = int((parts["fraction"] or "").ljust(6, "0")[:6])
    wall_time = day * DAY + hour * HOUR + minute * MINUTE + second * SECOND + fraction
    if not parts["offset"]:
        return instants.from_wall_clock(wall_time, zone)
    digits = parts["offset"][1:].replace(":", "").ljust(4, "0")
    offset = int(digits[:2]) * HOUR + int(digits[2:]) * MINUTE
    return wall_time + offset if parts["offset"][0] == "-" else wall_time - offset


def _respelling(literal: str) -> str:
    """A hint for a text that is not a literal, with the dates that it may have meant."""
    if re.fullmatch(r"-?[0-9]{1,3}", literal):
        return f"a year has four digits: write {year_text(int(literal))}"
    if numbers := _THREE_NUMBERS.fullmatch(literal):
        a, b, c = map(int, numbers.groups())
        orders = [(a, b, c)] if a > 999 else [(c, a, b), (c, b, a)] if c > 999 else []
        if spellings := {f"{y}-{m:02d}-{d:02d}": 0 for y, m, d in orders if m <= 12 and d <= 31}:
            return f"write {' or '.join(spellings)}"
    return _FORMS
