"""Whether a text has some words, however they are spaced or cased."""

from __future__ import annotations

import re

from anyascii import anyascii

from hitherto.nlp.english.relatives import NAME
from hitherto.ontology.names import name_key

_STEM = 4


def squeezed(text: str) -> str:
    """The text in the form that is compared: lower case, single spaces and plain apostrophes."""
    return " ".join(name_key(text).replace("\u2019", "'").split())


def has_phrase(text: str, phrase: str) -> bool:
    """Whether a text has a phrase as whole words."""
    return bool(re.search(rf"(?<![a-z\d]){re.escape(squeezed(phrase))}(?![a-z\d])", squeezed(text)))


def share_named(text: str, term: str) -> float:
    """The share of a term's words that a text has, whatever their accents and endings."""
    if squeezed(term) and not term.isascii() and squeezed(term) in squeezed(text):
        return 1
    there = {word[:_STEM] for word in _words(text)}
    words = [word for word in _words(term) if word not in ("the", "a", "an", "of", "my", "s")]
    return sum(word[:_STEM] in there for word in words) / len(words) if words else 0


def is_named(text: str, term: str) -> bool:
    """Whether a text has at least half of a term's words."""
    return share_named(text, term) >= 0.5


def is_named_apart(text: str, term: str) -> bool:
    """Whether a term is named outside other names: "Tom Finch" does not name Betty Finch."""

    def kept(name: re.Match[str]) -> str:
        return name[0] if 1 in (share_named(name[0], term), share_named(term, name[0])) else ""

    return is_named(re.sub(NAME, kept, text), term)


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z]+|\d+", anyascii(re.sub(r"(?<=\d),(?=\d)", "", text)).lower())
