"""A role's value, from the words that a text gives for it."""

from __future__ import annotations

import re
from decimal import Decimal

from hitherto.extractors.dates.wording import respelt

_SCALES = {"thousand": 3, "k": 3, "million": 6, "billion": 9, "bn": 9, "trillion": 12}
_NUMBER = re.compile(
    rf"[^\d-]*(-?(?:\d{{1,3}}(?:,\d{{3}})+|\d+)(?:\.\d+)?)"
    rf"(?: ?({'|'.join(_SCALES)})\b)?(?:\D|(?<=m)[23]$)*",
    re.IGNORECASE,
)
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


def number_in(words: str) -> object:
    """The one number in "64 kg" or "$1.8 million"; or else the words, for the role to refuse."""
    found = _NUMBER.fullmatch(words) or (
        not re.search(r"\d", words) and _NUMBER.fullmatch(respelt(words))
    )
    if not found or len(words) > 100 or re.search(r"\bhundred\b|\bhalf\b", words):
        return words
    return Decimal(found[1].replace(",", "")).scaleb(_SCALES.get((found[2] or "").lower(), 0))


def truth_in(words: str) -> object:
    return _TRUTHS.get(words.strip().lower(), words)
