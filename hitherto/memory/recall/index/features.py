"""What is known of an item besides its words, as numbers."""

from __future__ import annotations

import re
from enum import IntEnum
from typing import NamedTuple

from hitherto.nlp.english.changes import CUE_WORDS
from hitherto.nlp.english.cues import FIRST_PERSON
from hitherto.ontology.claims.content import DEFAULT_IMPORTANCE
from hitherto.ontology.time.instants import BEGINNING, FOREVER

_TIME_WORDS = re.compile(
    r"\b(yesterday|today|tonight|tomorrow|ago|since|recently|last|next|week(end)?s?|months?|years?"
    r"|(mon|tues|wednes|thurs|fri|satur|sun)day|(19|20)\d\d)\b",
    re.IGNORECASE,
)
_RECOUNTS = re.compile(
    r"\b(I|we) (just |recently |also )?(\w+ed|went|got|had|took|made|saw|was)\b", re.IGNORECASE
)
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]+")
_YEAR = re.compile(r"\b(?:1[0-9]|20)\d\d\b")


class ItemKind(IntEnum):
    """The kinds of item that recall ranks. Statements come first, so `<= EVENT` picks them."""

    FACT = 0
    EVENT = 1
    NOTE = 2
    MESSAGE = 3
    CHUNK = 4


class ItemFeatures(NamedTuple):
    """An item's validity, its place in a session and the style of its text: columns of the index.

    A `session` or a year of 0 means that it has none.
    """

    kind: ItemKind
    start_min: int = BEGINNING
    start_max: int = BEGINNING
    end_min: int = FOREVER
    end_max: int = FOREVER
    momentary: bool = False
    importance: int = DEFAULT_IMPORTANCE
    dated: bool = False
    session: int = 0
    """One day of a conversation, or one edition of a document."""
    part_of: int = 0
    """The `ident` of its conversation, or of its document."""
    first_seq: int = 0
    """For a revised message, the sequence number of its first version."""
    speaker: str = ""
    asks: bool = False
    personal: bool = False
    recounts: bool = False
    names: int = 0
    cues_a_change: bool = False
    first_year: int = 0
    last_year: int = 0


def of_message(text: str, words: list[str], at: int) -> ItemFeatures:
    """The features of a message that its text and its time give. It counts as an event at `at`."""
    return ItemFeatures(
        *(ItemKind.MESSAGE, at, at, at + 1, at + 1, True),
        dated=bool(_TIME_WORDS.search(text)),
        asks="?" in text[-80:],
        personal=bool(FIRST_PERSON.search(text)),
        recounts=bool(_RECOUNTS.search(text)),
        names=len(_NAME.findall(text)),
        cues_a_change=not CUE_WORDS.isdisjoint(words),
    )


def of_chunk(text: str) -> ItemFeatures:
    """The features of a chunk that its text gives: the first and last years that it names."""
    years = list(map(int, _YEAR.findall(text))) or [0]
    return ItemFeatures(
        ItemKind.CHUNK, dated=any(years), first_year=min(years), last_year=max(years)
    )
