"""When two words are one: a slip of the fingers, a plural, or a short form of a given name."""

from __future__ import annotations

import re
from functools import cache, lru_cache

from nicknames import NickNamer
from rapidfuzz.distance import OSA

# The library's list is loose, so a pair must also sound alike or be one of these.
_IRREGULAR = {"bob": "r", "bobby": "r", "bill": "w", "billy": "w", "dick": "r", "ted": "e"}
_IRREGULAR |= {"peggy": "m", "betty": "e", "betsy": "e", "ned": "e", "sandy": "a", "sasha": "a"}
_VOWELS = frozenset("aeiouy")
_CHEMICAL = re.compile(
    "(?:[aeioy]ne|[aiy][dt]e|[ao]se|ol|[iy]l|[pt]al|[clrt]in|[lpt]am|mab|nib|vir)s?$|eth"
)
_SOUNDS = {"ph": "f", "ae": "e", "oe": "e", "ou": "o", "q": "k", "c": "k", "w": "v", "z": "s"}
_SOUNDS |= {"th": "t", "dh": "d", "kh": "k", "y": "i"}
_SOUND = re.compile("[ptdk]h|[ao]e|ou|[qwz]|c(?![eiyh])|y(?!ne$)")


def is_slip(a: str, b: str, surname: bool = False) -> bool:
    """Whether one word is likely a typing slip for the other.

    Short words, first letters and last letters tell names apart: Mira, Kira, Mila, Miro.
    """
    longest = max(len(a), len(b))
    if longest < 4 or a[0] != b[0] or not (a + b).isalpha() or not (a + b).isascii():
        return False
    if (edits := OSA.distance(a, b, score_cutoff=2)) != 1:
        return edits == 2 and longest >= 10 and a[:2] == b[:2] and a[-1] == b[-1]
    if sorted(a) == sorted(b) or (a[-1] == b[-1] and _undoubled(a) == _undoubled(b)):
        return True
    return a[-1] == b[-1] and longest >= (6 if surname or len(a) != len(b) else 8)


def is_swap(a: str, b: str) -> bool:
    """Whether two neighbouring letters have changed places."""
    return sorted(a) == sorted(b) and OSA.distance(a, b) == 1


def is_omission(a: str, b: str) -> bool:
    """Whether one word is the other with a letter left out."""
    return len(a) != len(b) and OSA.distance(a, b) == 1


def is_vowel_change(a: str, b: str) -> bool:
    """Whether words differ only in vowels, after a prefix such as "micro" or "macro"."""
    x, y = ([letter for letter in word if letter not in _VOWELS] for word in (a, b))
    return a[:2] == b[:2] and x == y


def is_chemical(word: str) -> bool:
    """Whether a word is formed like a chemical's name, where one letter makes another compound."""
    return bool(_CHEMICAL.search(word))


def sound_alike(a: str, b: str) -> bool:
    """Whether words are two ways to write the same sounds: sulphur and sulfur."""
    return len(a) > 3 and len(b) > 3 and _sounds(a) == _sounds(b)


def is_inflection(a: str, b: str) -> bool:
    """Whether one word is the other's plural or adjective: tides, Victorian, Omani."""
    short, long = (a, b) if len(a) < len(b) else (b, a)
    if len(short) < 4 or not long.startswith(short):
        return False
    ending = long[len(short) :]
    return ending == "s" or short[-1] + ending in ("an", "ni", "qi", "li")


def is_given_name(word: str) -> bool:
    """Whether a word is in the list of given names and their nicknames."""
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
    """Whether the longer name is the shorter with a feminine ending, as Paula is of Paul."""
    return len(short) > 3 and full.removeprefix(short) in ("a", "e", "le", "la", "ne", "na", "ine")


@lru_cache(maxsize=1 << 14)
def _sounds(word: str) -> str:
    """A word respelt by its sounds, with no doubled letters."""
    if not (word.isascii() and word.isalpha()):
        return word
    return _undoubled(_SOUND.sub(lambda letters: _SOUNDS[letters[0]], word))


def _undoubled(word: str) -> str:
    return "".join(
        letter for letter, after in zip(word, f"{word[1:]} ", strict=True) if letter != after
    )


@cache
def _nicknames() -> NickNamer:
    return NickNamer()
