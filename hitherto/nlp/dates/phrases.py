"""Finding the times in a sentence, and its tense."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo

from hitherto.errors import InvalidError, quoted
from hitherto.nlp.dates.expressions import DateSpan, Tense, resolve
from hitherto.nlp.dates.holidays import NAMED
from hitherto.nlp.dates.normalizing import respelt
from hitherto.nlp.dates.written import MONTH_NUMBERS, WEEKDAYS
from hitherto.ontology.names import checked_text
from hitherto.ontology.time.instants import find_zone
from hitherto.ontology.time.period import Period, to_period

_MOST_WORDS = 14
_LONGEST_SENTENCE = 1000
_UNITS = "(?:hour|minute|day|week|weekend|fortnight|month|quarter|year|decade|century)s?"
_DATELIKE = "|".join([*MONTH_NUMBERS, *WEEKDAYS, *(day[:3] for day in WEEKDAYS), *NAMED])
_CUE = re.compile(
    rf"\d|\b(?:{_DATELIKE}|{_UNITS}|to(?:day|night|morrow)|yesterday|night|morning|afternoon|evening"
    r"|thousand|nineteen)\b",
    re.IGNORECASE,
)
# Alone, these are as likely to be something else: "may", "fall", "the day", "3rd", "1500".
_DOUBTFUL = re.compile(
    rf"(?:(?:the|of|for|to|at|by|over|from) )*(?:{_UNITS}|may|march|mar|jan|sat|sun|wed|fall|spring"
    r"|\d\d?(?:st|nd|rd|th)|(?!19|20)\d{4}|\d\d?/\d)",
    re.IGNORECASE,
)
_RELATIVE_TO_SOMETHING = re.compile(
    rf"\b{_UNITS} (?:before|after|from|into|prior)\b", re.IGNORECASE
)
_RUNS_INTO = re.compile(
    rf"(?:\b(?:\d[\d/.-]*|{_DATELIKE}|{_UNITS})|\d+th(?: and| to)?|than)(?: of)?$"
)
_RUNS_ON = re.compile(rf"(?:of |and )?(?:\d+$|\d+ {_UNITS}|{_UNITS}\b)")
_YEARS = re.compile(r"(?:([a-z]+) )*\d{4}(?:(?:-| to | and )\d{4})?", re.IGNORECASE)
_MEASURE = re.compile(
    r"""\W{0,2}(?:%|[$€£¥]|(?:dollar|euro|pound|buck|franc|kron[ae]r?|yen|yuan|rupee|usd|eur|gbp|people|men
    |women|children|staff|feet|foot|ft|met(?:er|re)|mile|km|kg|g|m|mg|ml|cc|rpm|kcal|calorie|step|word
    |page|point|time|piece|unit|hour|minute|second|year|square|sq|ton|tonne|acre|percent)s?\b)""",
    re.VERBOSE | re.IGNORECASE,
)
_COUNTS_OR_LABELS = re.compile(
    r"""(?i:\b(?:costs?|pa(?:y|ys|id)|spen[dt]s?|earn\w*|owe[sd]?|worth|scored?|weigh\w*|price\w*|total\w*
    |salary|rent|budget|room|flight|number|no|model|version|build|suite|unit|apartment|flat|route|bus
    |page|order|invoice|ticket|extension|ext|pin|code|port|id|error|box)\.?
    (?:\ (?:is|was|of|me|us|about|around|over|only))*)\ $|[$€£¥\#]\ ?$""",
    re.VERBOSE,
)
_DATING_WORDS = ("in", "since", "until", "till", "during", "before", "after", "year")
_PRESENT = re.compile(
    r"""\b(?:am|is|are|(?<!\bto\ )(?<!not\ )(?<!n't\ )(?:end|finish|expire|start|begin|leave|run
    |move|turn|retire|graduate|join|take|become|open|return|go|come|fly|switch|transfer|step|arrive
    |get|launch|marry|marrie|flie)(?:e?s)?)\b
    (?!\ \w+ed\b)|'m\b|'re\b""",
    re.VERBOSE,
)
_FUTURE = re.compile(r"\b(will|shall|won't|going to|gonna|let's|plan(s|ning)? to|due)\b|'ll\b")
_PAST = re.compile(
    r"""\b(was|were|did|had|went|came|left|met|saw|got|took|made|began|bought|sold|won|lost|ran|gave
    |quit|told|said|found|spoke|wrote|flew|paid|sent|broke|became|been)(n't)?\b
    |(?<!\bis\ )(?<!\bare\ )(?<!\bbe\ )\b\w\w+[^e\W]ed\b""",
    re.VERBOSE,
)


def when(
    text: str,
    relative_to: datetime | str | None = None,
    *,
    timezone: str | None = None,
    dayfirst: bool | None = None,
) -> Period | None:
    """Return the period that words such as `last March` mean, or None if they give no one time.

    Args:
        text: an expression of time, or a sentence with one in it.
        relative_to: when it was said; by default, now.
        timezone: the zone of the calendar; by default that of `relative_to`, or else UTC.
        dayfirst: whether 03/04 is 3 April. If it is not given, such a date gives None.
    """
    text = checked_text(text, "the text")
    zone = find_zone(timezone) if timezone else getattr(relative_to, "tzinfo", None) or UTC
    if not isinstance(dayfirst, bool | None):
        raise InvalidError(f"`dayfirst` must be true or false, not {quoted(dayfirst)}")
    clock = to_period(datetime.now(UTC), UTC, 0).first
    now = clock if relative_to is None else to_period(relative_to, zone, clock).first
    if whole := resolve(text, now, zone, None, dayfirst):
        return whole.period
    if len(text) > _LONGEST_SENTENCE:
        return None
    found = dict(times_in(text, now, zone, dayfirst))
    periods = {span.period for span in found.values()}
    if len(periods) != 1 or any(_is_fragment(wording, text) for wording in found):
        return None
    return periods.pop()


def _is_fragment(wording: str, text: str) -> bool:
    """Whether a time is only part of a longer expression, which it does not stand for.

    "Two days after the party on Friday" is not Friday, and "31 June 2023" is not June 2023.
    """
    before, _, after = " ".join(text.split()).partition(wording)
    return bool(
        _RELATIVE_TO_SOMETHING.search(f"{before} | {after}")
        or _RUNS_INTO.search(respelt(before))
        or _RUNS_ON.match(respelt(after))
    )


def times_in(
    sentence: str, now: int, zone: tzinfo, dayfirst: bool | None = None
) -> Iterator[tuple[str, DateSpan]]:
    """Each longest run of words that is a time, from left to right."""
    words = sentence[:_LONGEST_SENTENCE].split()
    cued = [bool(_CUE.search(word)) for word in words]
    tense, start = tense_of(sentence), 0
    while start < len(words):
        for stop in range(min(len(words), start + _MOST_WORDS), start, -1):
            opening, closing = cued[start : min(stop, start + 5)], cued[max(start, stop - 4) : stop]
            if not (any(opening) and any(closing)):
                continue
            wording = " ".join(words[start:stop]).strip(".,;:!?\"'()")
            if _DOUBTFUL.fullmatch(wording) or _is_number(wording, words, start, stop):
                continue
            if span := resolve(wording, now, zone, tense, dayfirst):
                yield wording, span
                start = stop - 1
                break
        start += 1


def _is_number(wording: str, words: list[str], start: int, stop: int) -> bool:
    """Whether what could be a year counts or labels something: "2000 dollars", "room 1984"."""
    years = _YEARS.fullmatch(wording)
    lead = years and (years[1] or "").lower()
    if years is None or (
        lead and lead not in _DATING_WORDS and _CUE.search(wording[:-4].rstrip("0123456789- "))
    ):
        return False
    following = "" if stop == len(words) or not words[stop - 1][-1].isdigit() else words[stop]
    if _MEASURE.match(following):
        return True
    if lead in _DATING_WORDS:
        return False
    before = words[max(0, start - 4) : start]
    determined = bool(before) and before[-1].lower() in ("the", "my", "our", "his", "her", "their")
    counted = re.fullmatch(r"[a-z]{2,}[^su]s\W*", following) and not (determined or lead == "the")
    named = not lead and start > 1 and re.fullmatch(r"[A-Z]\w+", before[-1]) and not following
    return bool(counted or named or _COUNTS_OR_LABELS.search(f"{' '.join(before)} "))


def tense_before(wording: str, clause: str) -> Tense:
    """The tense of the verb that a time goes with. The present, with a time, looks ahead."""
    text = clause.lower().replace("\u2019", "'")
    head = text.partition(wording.lower())[0]
    if re.search(r"\b(since|as of|no longer)\b", f"{head} {wording.lower()}"):
        return "past" if "since" in text else None
    marks: dict[Tense, list[re.Pattern[str]]] = {"past": [_PAST], "future": [_FUTURE, _PRESENT]}
    for part in (head, text):
        verbs = {
            found.start(): tense
            for tense, patterns in marks.items()
            for pattern in patterns
            for found in pattern.finditer(part)
        }
        if verbs:
            return "future" if _FUTURE.search(part) else verbs[max(verbs)]
    return None


def tense_of(sentence: str) -> Tense:
    """The tense of a sentence: future if any word looks ahead, or else past, or else None."""
    text = sentence.lower().replace("\u2019", "'")
    if _FUTURE.search(text):
        return "future"
    return "past" if _PAST.search(text) else None
