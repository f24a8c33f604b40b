"""When two short texts say the same, and when two short names are one."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from rapidfuzz import fuzz

from hitherto.memory.words import terms

_DENIAL = re.compile(r"\b(not|no|never|nobody|without|avoid|dis\w+)\b|n['\u2019]t\b", re.IGNORECASE)
_LONGEST_TAG = 40
_MISSPELT = 90


class Gist(NamedTuple):
    words: frozenset[str]
    numbers: frozenset[str]
    denies: bool

    @staticmethod
    def of(text: str) -> Gist:
        words = frozenset(terms(text))
        return Gist(words, frozenset(filter(str.isdigit, words)), bool(_DENIAL.search(text)))

    def overlap(self, other: Gist) -> float:
        """The share of the shorter one's words that the other has; 0 if they contradict."""
        clash = self.numbers and other.numbers and self.numbers != other.numbers
        if clash or self.denies != other.denies or not (self.words and other.words):
            return 0
        shorter, longer = sorted((len(self.words), len(other.words)))
        return len(self.words & other.words) / max(shorter, longer / 2)


def settled_tag(tag: str, in_use: Iterable[str]) -> str:
    """The tag in use that this one is a spelling of; or else this one, made plain."""
    words = re.findall(r"[^\W_][\w+#]*", tag.casefold().replace("_", " "))
    plain = " ".join(words)[:_LONGEST_TAG].strip()
    key = _tag_key(plain)
    digits = re.findall(r"[\d+#]+", plain)
    for known in in_use:
        if known == plain or (
            re.findall(r"[\d+#]+", known) == digits
            and key
            and fuzz.ratio(key, _tag_key(known)) >= _MISSPELT
        ):
            return known
    return plain


def _tag_key(tag: str) -> str:
    return "".join(terms(tag))
