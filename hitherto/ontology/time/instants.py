"""Instants are whole microseconds since 1970, UTC. This is the calendar arithmetic on them.

`datetime` stops at year 1, so other years borrow the same place in the 400-year cycle.
"""

from __future__ import annotations

from datetime import UTC, date, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from hitherto.errors import InvalidError, quoted

BEGINNING = -(2**62)
FOREVER = 2**62
LATEST = FOREVER - 1
"""An instant after every real one, at which whatever has no end still holds."""

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=UTC)
_TICK = timedelta(microseconds=1)
_CYCLE_DAYS = 146_097
_FIRST = (datetime.min - _EPOCH) // _TICK
_LAST = (datetime.max - _EPOCH) // _TICK


def find_zone(name: str) -> tzinfo:
    """The time zone with this IANA name. An unknown name is refused."""
    if name.upper() == "UTC":
        return UTC
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        hint = 'use an IANA name, such as "Europe/Oslo"'
        raise InvalidError(f"{quoted(name)} is not a time zone", hint) from None


def day_number(year: int, month: int = 1, day: int = 1) -> int:
    """Days since 1970-01-01. Months past December run on into later years."""
    years, month = divmod(month - 1, 12)
    cycles, year = divmod(year + years - 2000, 400)
    return (date(2000 + year, month + 1, day) - _EPOCH.date()).days + cycles * _CYCLE_DAYS


def calendar_date(days: int) -> tuple[int, int, int]:
    """The year, month and day of a day number."""
    cycles, days = divmod(days, _CYCLE_DAYS)
    day = _EPOCH + timedelta(days)
    return day.year + 400 * cycles, day.month, day.day


def week_one(year: int) -> int:
    """The day number of the Monday that opens an ISO year."""
    fourth = day_number(year, 1, 4)
    return fourth - weekday(fourth)


def weekday(days: int) -> int:
    """The day of the week of a day number. Monday is 0."""
    return (days + 3) % 7


def from_wall_clock(wall_time: int, zone: tzinfo) -> int:
    """The instant at which the zone's clocks first show this time."""
    offset = zone.utcoffset(_EPOCH + _within_datetime(wall_time) * _TICK)
    return wall_time - (offset or timedelta()) // _TICK


def to_wall_clock(instant: int, zone: tzinfo) -> int:
    """What the zone's clocks show at an instant, in microseconds since they showed 1970."""
    moment = (_EPOCH + _within_datetime(instant) * _TICK).replace(tzinfo=UTC)
    return instant + (moment.astimezone(zone).utcoffset() or timedelta()) // _TICK


def from_datetime(aware: datetime) -> int:
    """The instant of a `datetime` that has a time zone."""
    return (aware - _UTC_EPOCH) // _TICK


def to_datetime(instant: int) -> datetime | None:
    """An instant as a `datetime` in UTC; None outside the years that `datetime` can hold."""
    return _UTC_EPOCH + instant * _TICK if _FIRST <= instant <= _LAST else None


def year_text(year: int) -> str:
    """A year in four digits, after a minus sign if it is negative."""
    return f"{year:05d}" if year < 0 else f"{year:04d}"


def day_text(days: int) -> str:
    """A day number as an ISO date, such as `2019-03-05`."""
    year, month, day = calendar_date(days)
    return f"{year_text(year)}-{month:02d}-{day:02d}"


def instant_text(instant: int) -> str:
    """An instant as ISO 8601 in UTC, with a fraction of a second only where there is one."""
    days, time = divmod(instant, DAY)
    return f"{day_text(days)}T{(_EPOCH + time * _TICK).time().isoformat()}Z"


def _within_datetime(instant: int) -> int:
    """The nearest instant that `datetime` can hold in every time zone."""
    return min(max(instant, _FIRST + 2 * DAY), _LAST - 2 * DAY)
