"""Deciding whether a short text only repeats another. In doubt it does not, and both are kept."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from hitherto.nlp.dates.phrases import tense_of
from hitherto.nlp.search_terms import terms

_POLITENESS = re.compile(
    r"\b(please|always|(be|make) (sure|certain)( to| that)?|remember to|it is (best|important) to"
    r"|(you )?(should|must)|you (need|have) to)\b"
)
_SYNONYMS = {
    "not": r"never|avoid(?:s|ing)?|no|cannot|instead of|rather than",
    "check": r"(?:verif(?:y|ies|ying)|confirm(?:s|ing)?|double-check|validate)",
    "give": r"state|provide|report|mention|include",
    "newest": r"latest|most recent",
    "short": r"brief|concise",
    "answer": r"repl(?:y|ies|ying)|respond(?:ing)?|responses?",
    "each": r"every|all",
    "before": r"prior to",
}
_SYNONYM = re.compile("|".join(rf"\b(?P<{word}>{others})\b" for word, others in _SYNONYMS.items()))
_TOKEN = re.compile(r"['\u2019]s\b|(?<!\w)-(?=\d)|\w+|[<>=+#%$\u00a3\u00a5\u20ac]")

_RELATIONS = frozenset(
    "not to from into than before after over under above below without until since if unless "
    "except or".split()
)
"""Each governs the word after it, which two texts must therefore agree on."""
_PRONOUNS = frozenset("i we he she him her his my our".split())
_QUALIFIERS = frozenset(
    terms(
        """only rarely seldom hardly barely almost sometimes less least may might maybe perhaps
        former formerly ex once stop quit refuse deny doubt hate dislike think believe say claim
        want wish hope plan try pretend fail fake false wrong untrue myth non free nobody nothing
        neither nor nicht kein keine nie pas non nunca n\u00e3o niet
        \u043d\u0435 \u043d\u0435\u0442 \u4e0d \u6ca1 \u306a\u3044"""
    )
) | {"not", "without", "if", "unless", "except", "or", "would", "could"}
"""A text that adds one of these no longer says what it said without it."""
_EMPHASIS = frozenset(
    terms("first again twice early carefully thoroughly really very also just each")
)


class Gist(NamedTuple):
    """What a text says: its stemmed words in order, with one word for each set of synonyms."""

    sequence: tuple[str, ...]
    past: bool

    @staticmethod
    def of(text: str) -> Gist:
        """The gist of a text, without polite phrases such as "please" and "remember to"."""
        plain = re.sub(r"\b(?:ca|wo|(\w+))n['\u2019]t\b", r"\1 not", text.casefold())
        plain = _SYNONYM.sub(lambda found: str(found.lastgroup), _POLITENESS.sub(" ", plain))
        words = (word for token in _TOKEN.findall(plain) for word in _words(token))
        return Gist(tuple(words), tense_of(text) == "past")

    @property
    def words(self) -> frozenset[str]:
        """The words that carry the sense. Any text that this one repeats has them all."""
        return frozenset(self.sequence) - _EMPHASIS - {"'s"}

    def repeats(self, other: Gist) -> bool:
        """Whether the other says all that this does, of the same things in the same roles."""
        words, added = self.words, other.words - self.words
        if not words or not words <= other.words or len(added) > len(words):
            return False
        # "The first edition" has a word of emphasis where "the last edition" has one of sense.
        replaced = added and _EMPHASIS & {*self.sequence} - {*other.sequence}
        if replaced or self.past != other.past or other._is_qualified_by(added):
            return False
        own, theirs = self._among(words), other._among(words)
        return _governed(own) == _governed(theirs) and not _swapped(own, theirs)

    def _among(self, words: frozenset[str]) -> list[str]:
        return [word for word in self.sequence if word in words]

    def _is_qualified_by(self, added: frozenset[str]) -> bool:
        """Whether the added words change what the rest says.

        They do in "Dana never sings", "Dana used to sing" and "Dana's sister sings".
        """
        return not added.isdisjoint(_QUALIFIERS) or any(
            (first == "'s" and second in added) or (first in added and second == "to")
            for first, second in pairwise(self.sequence)
        )


def _words(token: str) -> list[str]:
    """The search terms of a token. Relations, pronouns and symbols are kept as they are."""
    if token[0] in "'\u2019":
        return ["'s"]
    kept = token in _RELATIONS or token in _PRONOUNS or token in ("would", "could")
    return [token] if kept or not token[0].isalnum() else terms(token)


def _governed(words: list[str]) -> set[tuple[str, str]]:
    """Each word of relation, such as "not" or "before", with the word after it."""
    return {pair for pair in pairwise([*words, ""]) if pair[0] in _RELATIONS}


def _swapped(own: list[str], theirs: list[str]) -> bool:
    """Whether two words have changed places round a third. Moving a phrase never does that."""
    place = {word: n for n, word in enumerate(dict.fromkeys(theirs))}
    highest = overtaken = -1
    for n in map(place.__getitem__, dict.fromkeys(own)):
        if n < overtaken:
            return True
        highest, overtaken = (n, overtaken) if n > highest else (highest, n)
    return False
