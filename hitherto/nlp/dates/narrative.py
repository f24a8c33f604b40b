"""The times in a text, where one may depend on another: "In 2014 she joined. A year later…"."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, tzinfo
from functools import lru_cache
from typing import Literal, NamedTuple

from hitherto.errors import InvalidError
from hitherto.nlp.dates.calendar import first_day, holding, last_day, moved
from hitherto.nlp.dates.expressions import DateSpan, Tense, resolve
from hitherto.nlp.dates.languages import in_english
from hitherto.nlp.dates.normalizing import respelt
from hitherto.nlp.dates.phrases import tense_before, times_in
from hitherto.nlp.dates.written import MONTH_NUMBERS
from hitherto.nlp.sentences import SENTENCE_END
from hitherto.ontology.time.instants import DAY
from hitherto.ontology.time.period import Period, parse_bound, window

_UNITS = ("day", "week", "month", "year")
_UNIT = "(?:day|week|month|year|decade)"
_ROUGHLY = "(?:(?:about|around|almost|nearly|over|roughly|just|only|some|more than) )*"
_COUNT = r"(?:a couple of|a few|several|\d+|[a-z]+(?:-[a-z]+)?)"
# Times that are counted from one given earlier: "two years later", "the following month".
_ANAPHORIC = re.compile(
    rf"""\b(?:{_ROUGHLY}{_COUNT} {_UNIT}s? (?:later|earlier|afterwards?|(?:after|before) that)"""
    r"""|(?:(?:later|earlier|in|on) )?"""
    rf"""(?:(?:the|that) same|that|the (?:following|next|previous)) {_UNIT}"""
    rf"""|the {_UNIT} (?:after|before)(?: that|(?=\W*$|,)))\b""",
    re.IGNORECASE,
)
_LENGTH = re.compile(
    rf"\bfor (?:the (?:past|last) )?{_ROUGHLY}({_COUNT} {_UNIT})s?\b(?: now\b)?", re.IGNORECASE
)
_STEPS = {"following": 1, "next": 1, "after": 1, "previous": -1, "before": -1}
_STANDS_ALONE = re.compile(r"yesterday|to(?:day|night|morrow)", re.IGNORECASE)
_ANY_INSTANT = 10**15  # any will do, to tell whether words are a time
_LOOK_BACK = 1500  # characters in which a date to count from is looked for


class TimePhrase(NamedTuple):
    """The words for a time in a clause, and what kind of time they give."""

    wording: str
    kind: Literal["start", "end", "range", "point", "length"]


@lru_cache(maxsize=256)
def time_phrases(clause: str) -> tuple[TimePhrase, ...]:
    """The English words for times in a clause, from left to right."""
    clause = " ".join(clause.split())
    rest = re.sub(r"(?i)\b(?:last|first) day\b(?! of)", "|", clause)  # of a job
    found = [TimePhrase(phrase[0], "point") for phrase in _ANAPHORIC.finditer(clause)]
    found += [TimePhrase(phrase[0], "length") for phrase in _LENGTH.finditer(clause)]
    for phrase in found:
        rest = rest.replace(phrase.wording, "|")
    for wording, span in times_in(rest, _ANY_INSTANT, UTC):
        # A bare year, month or weekday may be part of a name.
        if " " in wording or _STANDS_ALONE.fullmatch(wording) or re.search(r"\d\W\d", wording):
            found.append(TimePhrase(wording, _kind(span)))
    return tuple(sorted(found, key=lambda phrase: clause.find(phrase.wording)))


def is_time(words: str) -> bool:
    """Whether some words are a time and nothing else."""
    return any(phrase.wording == words.strip() for phrase in time_phrases(words))


def _kind(span: DateSpan) -> Literal["start", "end", "range", "point"]:
    if span.start and span.end:
        return "point" if span.start == span.end else "range"
    return "start" if span.start else "end"


@dataclass(frozen=True)
class Narrative:
    """Reads the times of a text that was written at an instant."""

    now: int
    zone: tzinfo
    clock: tzinfo | None = None
    """The writer's, where that is not the calendar's zone."""

    def span(self, wording: str, tense: Tense, before: str = "") -> DateSpan | None:
        """What some words mean, where they follow the text `before`; or None if that is unclear."""
        needs_origin = _ANAPHORIC.search(wording) or _is_bare_month(wording)
        return self._read(wording, tense, self._last_date(before) if needs_origin else None)

    def counted(self, length: str, origin: Period | None = None) -> Period | None:
        """The period in which a length of time, such as "for six years", ends from an origin.

        With no origin, it is the period in which the length began, if it has lasted until now.
        """
        found = _LENGTH.fullmatch(length if length.lower().startswith("for ") else f"for {length}")
        if found and origin:
            return self._from_origin(f"{found[1]} later", origin)
        span = found and self._plain(f"{found[1]} ago", None)
        return span.start if span else None

    def between(self, before: str, after: str) -> Period | None:
        """From the last date of one text to the first of the next, if they are in that order."""
        first = self._last_date(before)
        phrase = next((phrase for _, phrase in _phrases_in(after[:_LOOK_BACK])), None)
        span = phrase and self.span(phrase.wording, "past", before)
        last = span.start or span.end if span else None
        return window(first, last) if first and last and first.last < last.first else None

    def _read(self, wording: str, tense: Tense, origin: Period | None) -> DateSpan | None:
        """What some words mean, where `origin` is the last date that the text gave before them."""
        if anaphoric := _ANAPHORIC.search(wording):
            if origin is None:
                return None
            period = self._from_origin(anaphoric[0], origin)
            part = wording[: anaphoric.start()].strip().removesuffix(" of")
            if period and (within := part and self._plain(f"{part} {period}", None)):
                return within  # "in May of that year"
            return DateSpan(period, period) if period else None
        span = self._plain(wording, tense)
        if span and tense == "past" and _is_bare_month(wording) and origin:
            return self._after(wording, origin, span)
        return span

    def _plain(self, wording: str, tense: Tense) -> DateSpan | None:
        """What some words mean by themselves, in English or in another language."""
        spans = (
            resolve(words, self.now, self.zone, tense, clock=self.clock)
            for words in (wording, in_english(wording))
        )
        return next(filter(None, spans), None)

    def _after(self, wording: str, origin: Period, otherwise: DateSpan) -> DateSpan:
        """A bare month as the next one after the origin, in a story that is over a year ago."""
        span = resolve(wording, origin.first + DAY // 2, self.zone, "future")
        period = span and (span.start or span.end)
        return span if span and period and period.last < self.now - 365 * DAY else otherwise

    def _last_date(self, before: str) -> Period | None:
        """The last date that a text gives, each being read in the light of the one before."""
        last: Period | None = None
        for sentence, phrase in _phrases_in(before[-_LOOK_BACK:]):
            tense = tense_before(phrase.wording, sentence)
            span = None if phrase.kind == "length" else self._read(phrase.wording, tense, last)
            last = (span.end or span.start) if span else last
        return last

    def _from_origin(self, wording: str, origin: Period) -> Period | None:
        """The period that words such as "two years later" mean, counted from an origin.

        It is no more precise than either the origin or the unit that is counted.
        """
        text = respelt(wording.lower().replace("following", "next"))
        words = re.sub(rf"^{_ROUGHLY}", "", text).split()
        unit = next(word for word in words if word in (*_UNITS, "decade"))
        count = next((_STEPS[word] for word in words if word in _STEPS), 0)
        if words[0].isdigit():
            count = int(words[0]) * (-1 if {"earlier", "before"} & {*words} else 1)
        elif words[-1] in ("later", "earlier", "afterward", "afterwards"):
            return None  # "a few years later"
        try:
            own = parse_bound(origin.text, UTC)
            first, last = (moved(day, count, unit) for day in (first_day(own), last_day(own)))
            lengths = {"day": 1, "week": 7, "month": 31, "year": math.inf}
            coarse = next(name for name in _UNITS if last - first < lengths[name])
            barely_moved = abs(first - first_day(own)) < (last - first) / 4
            if coarse != "day" and unit in ("day", "week") and barely_moved:
                return origin
            unit = "day" if unit == "week" and count else "year" if unit == "decade" else unit
            precision = max(coarse, unit, key=_UNITS.index)
            start = holding(first, precision)
            end = holding(last - 3 * (coarse == "month"), precision)
            return parse_bound((start if start == end else window(start, end)).text, self.zone)
        except (InvalidError, ValueError):  # off the end of the calendar
            return None


def _phrases_in(text: str) -> Iterator[tuple[str, TimePhrase]]:
    for sentence in SENTENCE_END.split(text):
        yield from ((sentence, phrase) for phrase in time_phrases(sentence))


def _is_bare_month(wording: str) -> bool:
    """Whether some words name a month, with no year and no "last" or "next" to say which."""
    words = respelt(wording).split()
    relative = {"last", "this", "next", "ago", "past"} & {*words} or re.search(r"\d{4}", wording)
    return not relative and any(word in MONTH_NUMBERS for word in words)
