"""A role's value, from the words that a text gives for it."""

from __future__ import annotations

import re
from decimal import Decimal

from hitherto.nlp.dates.normalizing import respelt

_SCALES = {"thousand": 3, "k": 3, "million": 6, "billion": 9, "bn": 9, "trillion": 12}
_NUMBER = re.compile(
    rf"[^\d-]*(-?(?:\d{{1,3}}(?:,\d{{3}})+|\d+)(?:\.\d+)?)"
    rf"(?: ?({'|'.join(_SCALES)})\b)?(?:\D|(?<=m)[23]$)*",
    re.IGNORECASE,
)
_FIGURES = re.compile(rf"\d+(?:[.,]\d+)*(?: ?(?:{'|'.join(_SCALES)})\b)?", re.IGNORECASE)
_SPELT = re.compile(r"\b(?:hundred|dozen|half|quarter|twice|once|zero)\b|\d ?m\b", re.IGNORECASE)
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


def number_in(words: str) -> object:
    """The one number in "64 kg" or "$1.8 million"; or else the words, for the role to refuse."""
    found = _NUMBER.fullmatch(words) or (
        not re.search(r"\d", words) and _NUMBER.fullmatch(respelt(words))
    )
    if not found or len(words) > 100 or re.search(r"\bhundred\b|\bhalf\b", words):
        return words
    return Decimal(found[1].replace(",", "")).scaleb(_SCALES.get((found[2] or "").lower(), 0))


def is_miscopied(words: str, text: str) -> bool:
    """Whether some words are a number, and a text has numbers in figures but not that one."""
    number = number_in(words) if re.match(r"\W?\d", words) else None
    if not isinstance(number, Decimal) or not re.search(r"\d", text) or _SPELT.search(text):
        return False
    written = _FIGURES.findall(f"{text} {respelt(text)}")
    same_digits = any(re.sub(r"\D", "", one) == re.sub(r"\D", "", words) for one in written)
    return not same_digits and abs(number) not in map(number_in, written)


def truth_in(words: str) -> object:
    """The boolean for "yes", "no", "true" or "false"; or else the words, for the role to refuse."""
    return _TRUTHS.get(words.strip().lower(), words)
