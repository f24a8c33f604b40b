"""Resolving the words for a time against when they were said. It gives None rather than guess."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import tzinfo
from typing import Literal, NamedTuple

from hitherto.errors import InvalidError
from hitherto.nlp.dates import written
from hitherto.nlp.dates.calendar import first_day, holding, last_day, one_day
from hitherto.nlp.dates.normalizing import respelt
from hitherto.nlp.dates.readings import ReferenceDay, readings
from hitherto.ontology.time.instants import DAY, to_wall_clock
from hitherto.ontology.time.period import Period, instant_period, parse_bound, shifted, window

Tense = Literal["past", "future"] | None

_LONGEST = 120
_LEAD = re.compile(r"(?:in|on|at|during|over|for|of) ")
_SINCE = re.compile(
    r"(?:since|from|as of|as early as|no earlier "
    r"than|(?:starting|beginning)(?: on| in| from)?) (.+)"
    r"|(.+) (?:onwards?|(?:or|and) (?:later|after))"
)
_UNTIL = re.compile(
    r"(?:until|by|no later than|as late as) (.+)|(.+) (?:or|and) (?:earlier|before)"
)
_BEYOND = re.compile(r"(after|later than|before|earlier than|prior to) (.+)")
_JOINT = re.compile(r" (?:to|until|and) | ?- ?")
_CLOCK = re.compile(r"(.+?) (?:at )?(\d\d?)(?::(\d\d))? ?([ap]) ?m|(.+?) (?:at )?(\d\d?):(\d\d)()")
_SHORT = re.compile(r"(\d+) (hour|minute) (ago|later|from now)|in (\d+) (hour|minute)")


class DateSpan(NamedTuple):
    """From one period to another, either of which may be open. A single period is both."""

    start: Period | None
    end: Period | None

    @property
    def period(self) -> Period:
        """The whole span as one period."""
        return self.start if self.start and self.start == self.end else window(*self)


def resolve(
    wording: str,
    now: int,
    zone: tzinfo,
    tense: Tense = None,
    dayfirst: bool | None = None,
    clock: tzinfo | None = None,
) -> DateSpan | None:
    """What some words for a time mean. With no tense, "March" and "Friday" are the nearest ones.

    `clock` is the speaker's, where that is not the calendar's `zone`. It says which day today is.
    """
    if len(wording) > _LONGEST:
        return None
    try:
        if instant := _instant(wording, now, clock or zone, tense, dayfirst):
            instant = instant_period(instant.first) if clock else instant
            return DateSpan(instant, instant)
        today = to_wall_clock(now, clock or zone) // DAY
        text = respelt(wording)
        tense = "past" if text.startswith("since ") else tense
        found = _chosen(_spans(text, ReferenceDay(today, dayfirst, today)), today, tense)
        return found and DateSpan(*(side and parse_bound(side.text, zone) for side in found))
    except InvalidError:
        return None


def _instant(
    wording: str, now: int, zone: tzinfo, tense: Tense, dayfirst: bool | None
) -> Period | None:
    """The period for words that are finer than a day: "now", "2 hours ago", "Friday at 3pm"."""
    with suppress(InvalidError):
        if ":" in wording and (literal := written.literal(wording.strip(), dayfirst)):
            return parse_bound(literal, zone)
    text = respelt(wording)
    if text in ("now", "just now", "right now"):
        return instant_period(now)
    if short := _SHORT.fullmatch(text):
        count = int(short[1] or short[4]) * (-1 if short[3] == "ago" else 1)
        return shifted(now, count, short[2] or short[5], zone)
    if clock := _CLOCK.fullmatch(text):
        day, hour, minute, half = clock.groups()[:4] if clock[1] else clock.groups()[4:]
        hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
        if (found := resolve(day, now, zone, tense, dayfirst)) and found.start == found.end:
            return parse_bound(f"{found.start}T{hours:02d}:{minute or '00'}", zone)
    return None


def _spans(text: str, at: ReferenceDay) -> list[DateSpan]:
    """Every span that a text may mean: a period, a range, or one that is open at an end."""
    if found := _single(text, at):
        return [DateSpan(period, period) for period in found]
    if spans := next(filter(None, _ranges(text, at)), None):
        return spans
    if since := _SINCE.fullmatch(text):
        return [DateSpan(period, None) for period in _single(since[1] or since[2], at)]
    if until := _UNTIL.fullmatch(text):
        return [DateSpan(None, period) for period in _single(until[1] or until[2], at)]
    if beyond := _BEYOND.fullmatch(text):
        if beyond[1] in ("after", "later than"):
            return [DateSpan(_beside(period, 1), None) for period in _single(beyond[2], at)]
        return [DateSpan(None, _beside(period, -1)) for period in _single(beyond[2], at)]
    return []


def _single(text: str, at: ReferenceDay) -> list[Period]:
    """Every period that a text may mean, with or without a leading "in" or "on"."""
    lead = _LEAD.match(text)
    return readings(text, at) or (readings(text[lead.end() :], at) if lead else [])


def _ranges(text: str, at: ReferenceDay) -> Iterator[list[DateSpan]]:
    """For each place where a text can be split into a range, the spans that it may then mean.

    Each side takes from the other what it leaves out: "3 to 12 September", "May-June 2020".
    """
    body = re.sub("^(from|between|in|since) ", "", text)
    for joint in _JOINT.finditer(body):
        left, right = body[: joint.start()], body[joint.end() :]
        if (joint[0] == " and " and not text.startswith("between ")) or (
            re.fullmatch(r"\d\d?[-/]?", left) and not re.search("[a-z]{3}", right)
        ):
            continue
        left, right = (re.sub(r"^\d\d?$", r"\g<0>th", side) for side in (left, right))
        starts, ends = _single(left, at), _single(right, at)
        if re.fullmatch(r"\d+th", right) and any(first_day(p) != last_day(p) for p in starts):
            continue  # only a range that starts on a day can end on a bare day
        spans = []
        if len(starts) == 1 or (len(ends) != 1 and not re.fullmatch(r"\d+th", left)):
            for start in starts:
                later = _single(right, at._replace(near=first_day(start)))
                spans += [DateSpan(start, end) for end in later if end.last >= start.first][:1]
        else:
            for end in ends:
                earlier = _single(left, at._replace(near=last_day(end)))
                spans += [DateSpan(start, end) for start in earlier if start.first <= end.last][-1:]
        yield spans


def _beside(period: Period, step: int) -> Period:
    """The year or month that is next to a year or month; otherwise the day that is next to it."""
    day = last_day(period) + 1 if step > 0 else first_day(period) - 1
    same = [unit for unit in ("year", "month") if holding(first_day(period), unit) == period]
    return holding(day, same[0]) if same else one_day(day)


def _chosen(spans: list[DateSpan], today: int, tense: Tense) -> DateSpan | None:
    """The span that is nearest to today, preferring those that agree with the tense."""

    def distance(span: DateSpan) -> tuple[bool, int]:
        sides = list(filter(None, span))
        ahead, behind = first_day(sides[0]) - today, today - last_day(sides[-1])
        against = (tense == "past" and ahead > 0) or (tense == "future" and behind > 0)
        return against, max(ahead, behind)

    return min(spans, key=distance, default=None)
