"""When two words are one: a slip of the fingers, a plural, or a short form of a given name."""

from __future__ import annotations

from functools import cache, lru_cache

from nicknames import NickNamer
from rapidfuzz.distance import OSA

# The library's list is loose, so a pair must also sound alike or be one of these.
_IRREGULAR = {"bob": "r", "bobby": "r", "bill": "w", "billy": "w", "dick": "r", "ted": "e"}
_IRREGULAR |= {"peggy": "m", "betty": "e", "betsy": "e", "ned": "e", "sandy": "a", "sasha": "a"}


def is_slip(a: str, b: str, surname: bool = False) -> bool:
    """Short words, first letters and last letters tell names apart: Mira, Kira, Mila, Miro."""
    longest = max(len(a), len(b))
    if longest < 4 or a[0] != b[0] or not (a + b).isalpha() or not (a + b).isascii():
        return False
    if (edits := OSA.distance(a, b, score_cutoff=2)) != 1:
        return edits == 2 and longest >= 10 and a[:2] == b[:2] and a[-1] == b[-1]
    if sorted(a) == sorted(b) or (a[-1] == b[-1] and _undoubled(a) == _undoubled(b)):
        return True
    return a[-1] == b[-1] and longest >= (6 if surname or len(a) != len(b) else 8)


def is_plural(a: str, b: str) -> bool:
    return min(len(a), len(b)) > 3 and (f"{a}s" == b or f"{b}s" == a)


def is_given_name(word: str) -> bool:
    return bool(_nicknames().nicknames_of(word) or _nicknames().canonicals_of(word))


@lru_cache(maxsize=1 << 14)
def full_forms(word: str) -> frozenset[str]:
    """The given names that this one may be short for."""
    return frozenset(
        full
        for full in _nicknames().canonicals_of(word)
        if len(word) <= len(full)
        and (full[0] in (word[0], _IRREGULAR.get(word)) or word[:3] in full)
        and not _another_gender(word, full)
    )


def _another_gender(short: str, full: str) -> bool:
    return len(short) > 3 and full.removeprefix(short) in ("a", "e", "le", "la", "ne", "na", "ine")


def _undoubled(word: str) -> str:
    return "".join(
        letter for letter, after in zip(word, f"{word[1:]} ", strict=True) if letter != after
    )


@cache
def _nicknames() -> NickNamer:
    return NickNamer()
