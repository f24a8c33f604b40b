"""What the known names say about how telling a word is."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence

from hitherto.extractors.names.index import NameIndex
from hitherto.extractors.names.parsing import Name

_FEW = 50  # so few names say little about which words are common


class WordFrequencies:
    """Counts the words of all known names, and of the shortlist for one mention."""

    def __init__(self, indexes: Sequence[NameIndex], mention: Name, near: Iterable[Name]) -> None:
        self._indexes = indexes
        self._near = {name.vocabulary for name in near} - {mention.vocabulary}
        self._rarities: dict[str, float] = {}
        self._counts: dict[str, int] = {}
        self._count(mention.vocabulary.union(*self._near))
        self.size = sum(index.size for index in indexes)
        self.caution = 1 + _FEW / (self.size + _FEW)
        """2 in an empty store, and near 1 in a large one."""

    def count(self, word: str) -> int:
        """Returns how many names have the word."""
        if word not in self._counts:
            self._count([word])
        return self._counts[word]

    def _count(self, words: Collection[str]) -> None:
        counts = zip(*(index.frequencies(words) for index in self._indexes), strict=True)
        self._counts |= zip(words, map(sum, counts), strict=True)

    def rarity(self, word: str) -> float:
        """Returns 1 for a word that one name has, falling to 0 for one that every name has."""
        if word not in self._rarities:
            commonness = math.log(max(1, self.count(word)), self.size + 4 * _FEW)
            self._rarities[word] = (1 - commonness) ** 4
        return self._rarities[word]

    def others_have(self, words: set[str], besides: Name) -> bool:
        """Whether another name on the shortlist has all these words."""
        return any(words <= other and other != besides.vocabulary for other in self._near)

    def discounted(self, factor: float) -> float:
        """Returns the factor in a large store, and nearer 1 the fewer names there are."""
        return 1 - (1 - factor) * (2 - self.caution)
