"""How alike the names of two things are: the weight of the words that they share, against the rest.

A word that only one name has counts against them. Where each has a word that the other lacks,
they disagree, and that counts for much more.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hitherto.extractors.names.likeness import Likeness
from hitherto.extractors.names.parsing import LEGAL_FORMS, Name
from hitherto.extractors.names.spelling import is_plural, is_slip

SMALL_WORDS = frozenset("the of and for at in de du la le el al der di del fc afc".split())
_SMALL = 0.1
_QUALIFIER = 0.12
_ANY = 0.1  # even two common words that disagree count for something
_ALONE = {"aside": 0.06, "inner": 0.25, "first": 0.4, "last": 0.5}
_LONGEST_RUN = 6


@dataclass(eq=False)
class _Word:
    text: str
    weight: float
    qualifier: bool
    acronym: bool
    alone: float
    """What it counts for if the other name lacks it."""


def compare_things(a: Name, b: Name, rarity: Callable[[str], float], caution: float) -> Likeness:
    """`rarity` is 0 for a word that every name has, and at most 1. `caution` is at least 1."""
    x, y = _weighed(a, rarity), _weighed(b, rarity)
    shared, reasons = 0.0, {}
    for matches in (_same, _run_together, _misspelt, _acronyms):
        for left, right in ((x, y), (y, x)):
            for word, others, worth, reason in matches(left, right):
                group = (word, *others)
                weight = max(word.weight, sum(other.weight for other in others))
                shared += weight * (_QUALIFIER if all(w.qualifier for w in group) else 1)
                left.remove(word)
                for other in others:
                    right.remove(other)
                reasons[reason] = worth
    if not shared:
        return Likeness(0.0, "")
    extra = caution * sum(word.weight * word.alone for word in (*x, *y))
    disagreement = sum(
        min(
            sum(w.weight + _ANY * (w.weight != _SMALL) for w in side if w.qualifier == qualifier)
            for side in (x, y)
        )
        for qualifier in (False, True)
    )
    score = shared / (shared + extra + disagreement) * min(reasons.values())
    if unmatched := " ".join(word.text for word in (*x, *y)):
        reasons[f"but for: {unmatched}"] = 1
    return Likeness(score, ", ".join(reasons))


_Matches = Iterator[tuple[_Word, list[_Word], float, str]]


def _weighed(name: Name, rarity: Callable[[str], float]) -> list[_Word]:
    """The last word says what a thing is ("New York Times"), unless it follows "of" or "at"."""

    def word(text: str, place: str) -> _Word:
        small = text in SMALL_WORDS or (text in LEGAL_FORMS and place != "first")
        weight = _SMALL if small else rarity(text)
        return _Word(text, weight, place == "aside", text in name.capitals, _ALONE[place])

    places = ["inner"] * len(name.words)
    if name.words:
        places[0] = "first"
    if len(name.words) > 1 and name.words[-2] not in SMALL_WORDS:
        places[-1] = "last"
    return [*map(word, name.words, places), *(word(text, "aside") for text in name.qualifiers)]


def _same(left: list[_Word], right: list[_Word]) -> _Matches:
    for word in list(left):
        if other := next((other for other in right if other.text == word.text), None):
            yield word, [other], 1.0, "the same words"


def _misspelt(left: list[_Word], right: list[_Word]) -> _Matches:
    for word in list(left):
        for other in right:
            if is_plural(word.text, other.text) or is_slip(word.text, other.text):
                yield word, [other], 0.93, "another spelling"
                break


def _run_together(left: list[_Word], right: list[_Word]) -> _Matches:
    for word in list(left):
        for run in _runs(right, word):
            if "".join(other.text for other in run) == word.text and not word.text.isdigit():
                yield word, run, 1.0, "other spacing"
                break


def _acronyms(left: list[_Word], right: list[_Word]) -> _Matches:
    for word in [word for word in left if word.acronym]:
        for run in _runs(right, word):
            if word.text in (initials([w.text for w in run]), "".join(w.text[0] for w in run)):
                # Two letters fit too many names to stand alone.
                yield (
                    word,
                    run,
                    0.8
                    if len(word.text) < 3 and len(right) == len(run) and len(left) == 1
                    else 0.92,
                    "an acronym",
                )
                break


def initials(words: list[str] | tuple[str, ...]) -> str:
    return "".join(word[0] for word in words if word not in SMALL_WORDS)


def _runs(words: list[_Word], like: _Word) -> Iterator[list[_Word]]:
    for start, first in enumerate(words):
        if first.text[0] == like.text[0]:
            for stop in range(start + 2, min(len(words), start + _LONGEST_RUN) + 1):
                yield words[start:stop]
