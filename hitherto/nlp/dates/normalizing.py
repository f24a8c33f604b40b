"""One spelling for the many ways of wording a time: digits for numbers, and no filler."""

from __future__ import annotations

import re

from hitherto.nlp.dates.written import MONTH_NUMBERS, WEEKDAYS

_ONES = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth""".split()
_NUMBERS = {
    **{word: str(number) for number, word in enumerate(_ONES, 1)},
    **{word: str(10 * number) for number, word in enumerate(_TENS, 2)},
    **{word: f"{number}th" for number, word in enumerate(_ORDINALS, 1)},
    "thirtieth": "30th",
}
_NUMBER = re.compile(
    rf"\b(?:({'|'.join(_TENS)})[- ](?={'|'.join([*_ONES[:9], *_ORDINALS[:9]])}))?"
    rf"({'|'.join(_NUMBERS)})\b"
)
_SHORT_DAYS = {
    day[:length]: day for day in WEEKDAYS for length in (3, 4, 5) if length < 4 or day[0] == "t"
}
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"['\u2019]s?(?!\w)|[,()]|\.(?!\d)", " "),
        (r"\b(the|calendar|around|about|roughly|approximately|sometime|back(?= in))\b", " "),
        (r"(?<=\d)(st|nd|rd)\b", "th"),
        (r"(?<=[a-z]{3})(?=\d)|(?<=\bmid)-", " "),
        (r"\s+", " "),
        (r"\b2 thousand(?: and)? (\d\d?)\b", lambda m: str(2000 + int(m[1]))),
        (r"\b2 thousand\b", "2000"),
        (r"\b(a )?couple( of)?\b", "2"),
        (r"\ban? (?=hour|minute|day|week|fortnight|month|quarter|year|decade|century)", "1 "),
        (r"\bthis (?=past|coming|upcoming|next|last)", ""),
        (r"\bupcoming\b", "coming"),
        (r"\bfollowing\b", "next"),
        (r"\b(prior|preceding)\b(?! to)", "previous"),
        (r"\b(current|same)\b", "this"),
        (r"\bw/c\b", "week of"),
        (r"\b(till|til|thru|through|up to|up until)\b", "until"),
        (r"\b(beginning|start) of\b", "early"),
        (r"\bmiddle of\b", "mid"),
        (r"\bend of\b", "late"),
        (r"\b([1-4])th quarter\b", r"q\1"),
        (r"\b([12])th half\b", r"h\1"),
        (r"\b(?:year of|year|cy) ?(?=\d{4}\b)", ""),
        (r"\b(\d{3}0) s\b", r"\1s"),
        (r"\bcenturies\b", "century"),
        (r"\b(hour|minute|day|week|fortnight|month|quarter|year|decade)s\b(?! (day|eve))", r"\1"),
        (rf"\b({'|'.join(_SHORT_DAYS)})\b", lambda m: _SHORT_DAYS[m[1]]),
    )
]
_SPOKEN_YEAR = re.compile(rf"\b(nineteen|twenty) (?=(?:{'|'.join([*_ONES[9:], *_TENS])})\b)")


_SHORT_RANGE = re.compile(
    r"(?<![\d/-])(\d{4})( ?[-/\u2013\u2014] ?| to | until )'?(\d\d)\b(?![-/:.\u2013]\d)"
    rf"(?![ /.-](?:of )?(?:{'|'.join(MONTH_NUMBERS)})\b)"
)


def respelt(text: str) -> str:
    """A text in the spelling that the date rules match: lower case, digits and singular units."""
    text = re.sub(r"[\u2013\u2014~]", "-", _SHORT_RANGE.sub(_years_in_full, text.lower()))
    text = re.sub(r"\b(\d{3}0)['\u2019]s", r"\1s", text)
    text = _SPOKEN_YEAR.sub(lambda century: f"{_NUMBERS[century[1]]}\0", text)
    text = _NUMBER.sub(_digits, text).replace("\0", "")
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    return " ".join(text.split())


def _years_in_full(short: re.Match[str]) -> str:
    """Spell out 2015-18 as "2015 to 2018".

    2008-12 stays a month, unless a long dash, a spaced one or a word joins them.
    """
    first, joint, digits = int(short[1]), short[2], int(short[3])
    length = (digits - first) % 100
    month = joint in "-/" and 1 <= digits <= 12
    crosses_a_century = digits < first % 100
    if month or not length or (crosses_a_century and length > 50):
        return short[0]
    return f"{first} to {first + length}"


def _digits(number: re.Match[str]) -> str:
    return (_NUMBERS[number[1]][0] if number[1] else "") + _NUMBERS[number[2]]
