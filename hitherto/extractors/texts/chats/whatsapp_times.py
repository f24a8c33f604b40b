"""The times that head WhatsApp's messages, which are spelt as the phone's locale spells them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from hitherto.errors import FileError, quoted

MARKS = "\u200e\u200f\u061c\ufeff\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
"""Invisible characters: those that set the direction of writing, and the byte-order mark."""

_LINE = re.compile(
    rf"^[{MARKS}]*+\[?[{MARKS}]*+(\d[^\]\n]{{7,60}}?)(?:\]|\s[{MARKS}]*[-\u2013])[{MARKS}]*\s",
    re.MULTILINE,
)
_UNMARKED = dict.fromkeys(map(ord, MARKS))
_DATE = r"(?P<a>\d{1,4})(?P<mark>[./-]) ?(?P<b>\d\d?)[./-] ?(?P<c>\d{1,4})(?!\d)"
_CLOCK = r"(?P<hour>\d\d?)(?:[:.]|\sh\s)(?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
_STAMPS = [
    re.compile(rf"{first}(?P<between>\D+){second}(?P<after>\D*)")
    for first, second in ((_DATE, _CLOCK), (_CLOCK, _DATE))
]
_PUNCTUATION = re.compile(r"[\s.,_\u060c]")
# As the Unicode locale data has them, in lower case and without their stops and spaces.
_BEFORE_NOON = (
    "am vorm vm fm ap de dop pd sa pg öö rn sf to πμ дп priekšp priešpiet претпл ص قظ "
    "قبل\u200cازظهر "
    "上午 早上 清晨 凌晨 午夜 午前 오전 पूर्वाह्न ก่อนเที่ยง לפנה״צ morgens vormittags"
).split()
_AFTER_NOON = (
    "pm nachm nm em ip du odp pop md ch ptg ös in ym tk μμ пп pēcp popiet попл م بظ بعدازظهر "
    "下午 中午 傍晚 晚上 午後 오후 अपराह्न หลังเที่ยง אחה״צ mittags nachmittags abends"
).split()
_HOURS: dict[str, int | None] = {
    **dict.fromkeys(("", *"klo kl à às um uhr h г ч น".split())),
    **dict.fromkeys(map(str.casefold, _BEFORE_NOON), 0),
    **dict.fromkeys(map(str.casefold, _AFTER_NOON), 12),
}
_YEAR_FIRST = ("오전", "오후")
_BUDDHIST_ERA = 543
_PERSIAN_YEARS = range(1380, 1430)


class MessageHead(NamedTuple):
    """The start of a message's line, up to its speaker, with its time read in both orders."""

    found: re.Match[str]
    line: int
    mark: str
    """What stands between the numbers of its date."""
    dayfirst: datetime | None
    monthfirst: datetime | None

    def time(self, dayfirst: bool) -> datetime | None:
        """Its time with the day first or the month first; or None if there is no such time."""
        return self.dayfirst if dayfirst else self.monthfirst

    def __str__(self) -> str:
        return quoted(self.found[1].translate(_UNMARKED))


def heads_in(text: str) -> Iterator[MessageHead]:
    """The head of each message in a text. A time in an unknown language heads no message."""
    line, start = 1, 0
    for found in _LINE.finditer(text):
        if stamp := _stamp(found):
            words = _words(stamp)
            if all(word in _HOURS for word in words):
                line, start = line + text.count("\n", start, found.start()), found.start()
                times = (_time(stamp, words, dayfirst) for dayfirst in (True, False))
                yield MessageHead(found, line, stamp["mark"], *times)


def unknown_time(text: str) -> str | None:
    """The time that heads a text, if it is in a language that is not known here."""
    found = _LINE.match(text)
    stamp = found and _stamp(found)
    unknown = stamp and any(not w.isascii() and w not in _HOURS for w in _words(stamp))
    return stamp[0] if stamp and unknown else None


def times_of(name: str, heads: list[MessageHead], dayfirst: bool | None) -> list[datetime | None]:
    """The time of each head, or None for one that does not exist.

    Without `dayfirst`, the order is worked out for each mark that divides a date's numbers. An
    order that fails where the other would always work is refused.
    """
    by_mark = defaultdict(list)
    for head in heads:
        by_mark[head.mark].append(head)
    orders = {}
    for mark, own in by_mark.items():
        orders[mark] = order = _order(name, own) if dayfirst is None else dayfirst
        wrong = next((head for head in own if not head.time(order)), None)
        if wrong and all(head.time(not order) for head in own):
            raise FileError(
                f"{name}, line {wrong.line}: {wrong} is not a time that exists",
                f"give `--{'month' if order else 'day'}first`",
            )
    return [head.time(orders[head.mark]) for head in heads]


def _order(name: str, heads: list[MessageHead]) -> bool:
    """Whether the day comes first, judged by which order gives real, past dates that run forwards.

    If both do equally well, the chat is refused, unless its dates are written with points.
    """
    by_order = {dayfirst: [head.time(dayfirst) for head in heads] for dayfirst in (True, False)}
    if by_order[True] == by_order[False] or heads[0].mark == ".":
        return by_order[True].count(None) <= by_order[False].count(None)
    tomorrow = datetime.now() + timedelta(days=1)
    faults = {
        dayfirst: (
            times.count(None),
            any(at > tomorrow for at in filter(None, times)),
            any(a - b > timedelta(days=1) for a, b in pairwise(filter(None, times))),
        )
        for dayfirst, times in by_order.items()
    }
    if faults[True] == faults[False]:
        unclear = next(head for head in heads if head.dayfirst != head.monthfirst)
        raise FileError(
            f"{name}, line {unclear.line}: {unclear} may have its day or its month first",
            "give `--dayfirst` or `--monthfirst`",
        )
    return faults[True] < faults[False]


def _stamp(found: re.Match[str]) -> re.Match[str] | None:
    """The date and the clock time in the start of a line, in either order."""
    text = found[1].translate(_UNMARKED)
    return _STAMPS[0].fullmatch(text) or _STAMPS[1].fullmatch(text)


def _words(stamp: re.Match[str]) -> list[str]:
    """The words between and after the date and the clock time, such as `pm` or `um`."""
    return [_PUNCTUATION.sub("", stamp[part]).casefold() for part in ("between", "after")]


def _time(stamp: re.Match[str], words: list[str], dayfirst: bool) -> datetime | None:
    a, b, c, hour, minute, second = (
        int(stamp[n] or 0) for n in ("a", "b", "c", "hour", "minute", "second")
    )
    year_first = len(stamp["a"]) == 4 or (words[0] in _YEAR_FIRST and len(stamp["c"]) < 4)
    year, month, day = (a, b, c) if year_first else (c, b, a) if dayfirst else (c, a, b)
    for word in words:
        if (hours := _HOURS[word]) is not None:
            hour = hour % 12 + hours
    try:
        on = _gregorian(year, month, day)
        return datetime(on.year, on.month, on.day, hour, minute, second)
    except ValueError:
        return None


def _gregorian(year: int, month: int, day: int) -> date:
    """The Gregorian date for a year, month and day that may be of another calendar.

    Thai and Persian phones count the years otherwise, which shows in the number.
    """
    if year in _PERSIAN_YEARS and 1 <= month <= 12 and 1 <= day <= 30 + (month <= 6):
        years = year - 1399  # which began on 20 March 2020; 8 years in 33 are leap years
        days = 365 * years + (8 * years + 26) // 33 + 30 * (month - 1) + min(month - 1, 6)
        return date(2020, 3, 20) + timedelta(days + day - 1)
    if 52 <= year < 100:  # 2552 is 2009, WhatsApp's first year
        year += 2500
    if 100 <= year < 1970:
        raise ValueError("it is of some other calendar")
    return date(year - _BUDDHIST_ERA if year > 2500 else year + 2000 * (year < 100), month, day)
