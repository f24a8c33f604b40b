"""Pairing the words of two names: the same word, a run of words, a spelling or an acronym.

A name's qualifier is its part in brackets or quotes, or after the comma in "Grand Hotel, Oslo".
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from hitherto.nlp.spelling import is_inflection, is_slip, sound_alike

SMALL_WORDS = frozenset("the of and for at in de du la le el al ul ud der di del fc afc".split())
PREPOSITIONS = frozenset("of for at in de du del der di".split())
_LONGEST_RUN = 6


class WordPosition(Enum):
    """Where a word stands in a name, which decides how much it matters if the other name lacks it.

    The last word matters most, since it says what kind of thing is named: "New York Times" is not
    "New York". A word after a final "of", or in the qualifier, often only says where the thing is,
    and is readily left out.
    """

    FIRST = auto()
    """It usually tells the thing from others of its kind: "Acme" in "Acme Bank"."""
    INNER = auto()
    LAST = auto()
    OF = auto()
    """Last, but after a small word such as "of": "Avon" in "Bank of Avon"."""
    QUALIFIER = auto()


@dataclass(eq=False, slots=True)
class Word:
    """One word of a name. Its `weight` is its rarity, and a `small` one is like "the" or "of"."""

    text: str
    index: int
    position: WordPosition
    weight: float
    small: bool
    capitals: bool
    in_qualifier: bool


class PairKind(StrEnum):
    """How the two sides of a pair agree. The value is the reason that a user is shown."""

    SAME = "the same words"
    SPACING = "other spacing"
    SPELLING = "another spelling"
    SLIP = "a slip"
    ACRONYM = "an acronym"


class Pair(NamedTuple):
    """Words of one name, and the words that stand for them in the other."""

    left: list[Word]
    right: list[Word]
    kind: PairKind

    @property
    def in_qualifier(self) -> bool:
        """Whether both sides are in their names' qualifiers."""
        return self.left[0].in_qualifier and self.right[0].in_qualifier


class Alignment(NamedTuple):
    """The words of two names: those that pair off, and those that are left on each side."""

    pairs: list[Pair]
    main_pairs: list[Pair]
    """The pairs that are neither small words nor in both qualifiers."""
    left: list[Word]
    """The first name's words that are in no pair."""
    right: list[Word]

    @property
    def unpaired(self) -> list[Word]:
        """The words of either name that are in no pair."""
        return self.left + self.right


_Found = Iterator[tuple[Word, list[Word], PairKind]]


def aligned(a: Sequence[Word], b: Sequence[Word]) -> Alignment:
    """Pairs the words of two names, taking the surest kinds of pair first."""
    x, y, pairs = list(a), list(b), []
    for matches in (_same, _run_together, _misspelt, _acronyms):
        for one, other in ((x, y), (y, x)):
            for word, run, kind in matches(one, other) if one and other else ():
                one.remove(word)
                for taken in run:
                    other.remove(taken)
                pairs.append(Pair([word], run, kind) if one is x else Pair(run, [word], kind))
            if matches in (_same, _misspelt):  # these find the same from either side
                break
    main = [p for p in pairs if not (p.in_qualifier or (p.left[0].small and p.right[0].small))]
    return Alignment(pairs, main, x, y)


def initials(words: Sequence[str]) -> str:
    """The first letters of some words, leaving out small ones such as "of"."""
    return "".join(word[0] for word in words if word not in SMALL_WORDS)


def _same(left: list[Word], right: list[Word]) -> _Found:
    for word in list(left):
        for other in right:
            if other.text == word.text:
                yield word, [other], PairKind.SAME
                break


def _misspelt(left: list[Word], right: list[Word]) -> _Found:
    for word in list(left):
        for other in right:
            if is_inflection(word.text, other.text) or sound_alike(word.text, other.text):
                yield word, [other], PairKind.SPELLING
                break
            if is_slip(word.text, other.text):
                yield word, [other], PairKind.SLIP
                break


def _run_together(left: list[Word], right: list[Word]) -> _Found:
    for word in list(left):
        for run in _runs(right, word):
            if "".join(other.text for other in run) == word.text and not word.text.isdigit():
                yield word, run, PairKind.SPACING
                break


def _acronyms(left: list[Word], right: list[Word]) -> _Found:
    for word in [word for word in left if word.capitals]:
        for run in _runs(right, word):
            texts = [other.text for other in run]
            if run[0].in_qualifier == run[-1].in_qualifier and word.text in (
                initials(texts),
                "".join(text[0] for text in texts),
            ):
                yield word, run, PairKind.ACRONYM
                break


def _runs(words: list[Word], like: Word) -> Iterator[list[Word]]:
    """Yields each run of adjacent words that starts with the same letter as `like`."""
    for start, first in enumerate(words):
        if first.text[0] == like.text[0]:
            for last in range(start + 1, min(len(words), start + _LONGEST_RUN)):
                if words[last].index - first.index == last - start:
                    yield words[start : last + 1]
