"""Calendar periods by day number, as a wall calendar shows them: there is no time zone here."""

from __future__ import annotations

from datetime import UTC

from hitherto.errors import InvalidError
from hitherto.ontology.time.instants import (
    DAY,
    calendar_date,
    day_number,
    day_text,
    weekday,
    year_text,
)
from hitherto.ontology.time.period import Period, parse_period, shifted, window

_DAYS_IN = {"day": 1, "week": 7, "fortnight": 14}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12, "decade": 120, "century": 1200}


def first_day(period: Period) -> int:
    """The number of a period's first day."""
    return period.first // DAY


def last_day(period: Period) -> int:
    """The number of a period's last day."""
    return period.last // DAY


def year_of(day: int) -> int:
    """The year that a numbered day is in."""
    return calendar_date(day)[0]


def one_day(day: int) -> Period:
    """A numbered day as a period."""
    return parse_period(day_text(day), UTC)


def days(first: int, last: int) -> Period:
    """The period from one day through another. Monday through Sunday is written as a week."""
    if last - first == 6 and weekday(first) == 0:
        return holding(first, "week")
    return one_day(first) if first == last else window(one_day(first), one_day(last))


def months(year: int, first: int, last: int) -> Period:
    """The period from one month through another. Months past 12 run on into later years."""
    start, end = (holding(day_number(year, month), "month") for month in (first, last))
    return start if first == last else window(start, end)


def dated(year: int, month: int, day: int) -> list[Period]:
    """That day in a list, or an empty list if the calendar does not have it."""
    try:
        return [parse_period(f"{year_text(year)}-{month:02d}-{day:02d}", UTC)]
    except InvalidError:
        return []


def holding(day: int, unit: str, steps: int = 0) -> Period:
    """The unit of the calendar that holds a day, or the one so many steps after that."""
    if unit == "fortnight":
        monday = day - weekday(day) + 14 * steps
        return days(monday, monday + 13)
    if unit == "decade":
        return parse_period(f"{year_of(day) // 10 + steps:03d}0s", UTC)
    if unit == "century":
        return parse_period(f"{year_of(day) // 100 + steps:02d}XX", UTC)
    return shifted(day * DAY, steps, unit, UTC)


def moved(day: int, count: int, unit: str) -> int:
    """The day so many units after another. A month after 31 January is February's last day."""
    if unit in _DAYS_IN:
        return day + count * _DAYS_IN[unit]
    year, month, number = calendar_date(day)
    month += count * _MONTHS_IN[unit]
    return min(day_number(year, month) + number, day_number(year, month + 1)) - 1


def weekday_from(day: int, wanted: int) -> int:
    """The first such weekday on or after a day. Monday is 0."""
    return day + (wanted - weekday(day)) % 7


def part_of(period: Period, part: str) -> Period:
    """A period's `early`, `mid` or `late` part. In a month or a week they overlap, as in speech."""
    first, last = first_day(period), last_day(period)
    length, position = last - first + 1, ("early", "mid", "late").index(part)
    if length > 31:
        year, month, _ = calendar_date(first)
        count = round(length / 30.4375)
        start, stop = count * position // 3, max(1, count * (position + 1) // 3)
        return months(year, month + start, month + stop - 1)
    half, third = (15, 9) if length >= 28 else (length // 2, length // 3)
    middle = first + third, first + 19 if length >= 28 else last - third
    return days(*((first, first + max(0, half - 1)), middle, (first + half, last))[position])
