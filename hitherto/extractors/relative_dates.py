"""Times as a message words them, resolved against the time of the message."""

from __future__ import annotations

import re
from datetime import tzinfo
from typing import Literal

from hitherto.errors import InvalidError
from hitherto.extractors import written_dates
from hitherto.extractors.written_dates import MONTH_NUMBERS, WEEKDAYS
from hitherto.ontology import instants
from hitherto.ontology.period import Period, instant_period, parse_period, shifted

Tense = Literal["past", "future"] | None

_COUNTS = {"a": 1, "an": 1} | {
    word: number
    for number, word in enumerate(
        "one two three four five six seven eight nine ten eleven twelve".split(), 1
    )
}
_DAYS = {"today": 0, "tonight": 0, "this morning": 0, "this afternoon": 0, "this evening": 0}
_DAYS |= {"yesterday": -1, "last night": -1, "day before yesterday": -2}
_DAYS |= {"tomorrow": 1, "day after tomorrow": 2}
_STEPS = {"last": -1, "this": 0, "next": 1}
_UNIT = "(minute|hour|day|week|month|quarter|year)s?"
_COUNT = rf"(\d{{1,4}}|{'|'.join(_COUNTS)})"
_LEAD = re.compile(r"^(?:(?:back )?(?:in|on|at|since|from|until|till|during) )?(?:the )?")
_YEARLESS = [
    re.compile(form)
    for form in (
        rf"{written_dates.MONTH}(?: {written_dates.DAY})?",
        rf"{written_dates.DAY} (?:of )?{written_dates.MONTH}",
    )
]


def resolve(wording: str, now: int, zone: tzinfo, tense: Tense = None) -> Period | None:
    """None sooner than a guess. With no tense, "March" and "Friday" are the nearest ones."""
    text = " ".join(wording.lower().split()).rstrip(".,")
    try:
        if found := re.fullmatch(f"in {_COUNT} {_UNIT}", text):
            return shifted(now, _count(found[1]), found[2], zone)
        return _resolve(_LEAD.sub("", text), now, zone, tense)
    except InvalidError:
        return None


def _resolve(text: str, now: int, zone: tzinfo, tense: Tense) -> Period | None:
    if text in ("now", "just now", "right now"):
        return instant_period(now)
    if text in _DAYS:
        return shifted(now, _DAYS[text], "day", zone)
    if found := re.fullmatch(f"{_COUNT} {_UNIT} (ago|from now)", text):
        return shifted(now, _count(found[1]) * (-1 if found[3] == "ago" else 1), found[2], zone)
    if found := re.fullmatch("(last|this|next) (week|month|quarter|year)", text):
        return shifted(now, _STEPS[found[1]], found[2], zone)
    if found := re.fullmatch("(.+?) (?:of )?(last|this|next) year", text):
        return _resolve(
            f"{found[1]} {shifted(now, _STEPS[found[2]], 'year', zone)}", now, zone, None
        )
    word, _, rest = text.partition(" ")
    step, name = (word, rest) if word in _STEPS else (None, text)
    if readings := _recurring(name, now, zone):
        return _chosen(readings, now, step, tense)
    literal = written_dates.literal(text)
    return None if literal is None else parse_period(literal, zone)


def _recurring(name: str, now: int, zone: tzinfo) -> list[Period]:
    """The occurrences around now of a weekday, a month or a day of the year, in order."""
    today = instants.to_wall_clock(now, zone) // instants.DAY
    if name in WEEKDAYS:
        ahead = WEEKDAYS.index(name) - instants.weekday(today)
        return [shifted(now, ahead + days, "day", zone) for days in (-7, 0, 7)]
    for form in _YEARLESS:
        if found := form.fullmatch(name):
            rest = f"-{MONTH_NUMBERS[found['month']]:02d}" + (
                f"-{int(found['day']):02d}" if found["day"] else ""
            )
            return [
                parse_period(f"{shifted(now, years, 'year', zone)}{rest}", zone)
                for years in (-1, 0, 1)
            ]
    return []


def _chosen(readings: list[Period], now: int, step: str | None, tense: Tense) -> Period:
    if step == "this":
        return readings[1]
    if step == "last":
        return [period for period in readings if period.last < now][-1]
    if step == "next":
        return next(period for period in readings if period.first > now)
    if tense == "past":
        return [period for period in readings if period.first <= now][-1]
    if tense == "future":
        return next(period for period in readings if period.last >= now)
    return min(readings, key=lambda period: max(period.first - now, now - period.last))


def _count(word: str) -> int:
    return _COUNTS.get(word) or int(word)
