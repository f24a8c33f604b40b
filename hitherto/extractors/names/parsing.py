"""A name taken apart: its words, what only qualifies it, and what tells it from its siblings."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from anyascii import anyascii

from hitherto.ontology.names import name_key

LEGAL_FORMS = frozenset(
    """inc incorporated corp corporation co company ltd limited llc llp lp plc gmbh ag kg sa sas
    sarl srl spa bv nv ab asa oy pty pte""".split()
)
TITLES = frozenset("mr mrs ms miss mx dr prof professor sir dame rev hon phd md esq".split())
_SPELLINGS = {
    "st": "saint",
    "mt": "mount",
    "ft": "fort",
    "centre": "center",
    "intl": "international",
    "univ": "university",
    "dept": "department",
    "bros": "brothers",
    "assn": "association",
    "junior": "jr",
    "senior": "sr",
    "grey": "gray",
    "bin": "ibn",
}
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
_NUMBERS = {word: str(number) for number, word in enumerate(_ORDINALS, 1)} | {
    "x" * tens + ones: str(10 * tens + number)
    for tens in range(4)
    for number, ones in enumerate(["", *"i ii iii iv v vi vii viii ix".split()])
}
_LATIN = re.compile("[\u00c0-\u024f\u1e00-\u1eff\u02b0-\u036f\u2010-\u201f]")
_WORD = re.compile(r"\d+|[^\W\d_]+(?:\+\+|[+#](?!\w))?")
_BRACKETS = re.compile(r'\(([^()]*)\)|"([^"]*)"')
_DOTTED = re.compile(r"\b(?:[a-z]\.){2,}")


class Name(NamedTuple):
    words: tuple[str, ...]
    qualifiers: tuple[str, ...]
    """What is in brackets or quotes: "(politician)", or a nickname."""
    numbers: frozenset[str]
    """Its numbers, however written, and any "Jr." or "Sr."."""
    personal: tuple[str, ...]
    """Its words as a person's: given names first, each initial apart, and no title."""
    title: str
    capitals: frozenset[str]
    """The words written wholly in capitals, which may be acronyms."""


@lru_cache(maxsize=1 << 14)
def parsed(name: str) -> Name:
    text = _LATIN.sub(lambda letter: anyascii(letter[0]), name_key(name)).lower()
    text = re.sub(r"['`]|(?<=\d),(?=\d{3})|(?<=\d)(st|nd|rd|th)\b", "", text).replace("&", " and ")
    aside = " ".join(a or b for a, b in _BRACKETS.findall(text))
    plain = _BRACKETS.sub(" ", text) if _WORD.search(_BRACKETS.sub(" ", text)) else text
    words = _words(_DOTTED.sub(lambda run: f"{run[0].replace('.', '')} ", plain))
    for position, word in enumerate(words):
        initial = len(word) == 1 and f"{word}." in plain
        if word in _NUMBERS and (position or word in _ORDINALS) and not initial:
            words[position] = _NUMBERS[word]
    numbers = frozenset(w.lstrip("0") or "0" for w in words if w.isdigit() or w in ("jr", "sr"))
    capitals = frozenset(map(str.lower, re.findall(r"\b[A-Z]{2,6}\b", name.replace(".", ""))))
    title = next((word for word in words if word in TITLES), "")
    return Name(tuple(words), tuple(_words(aside)), numbers, _personal(plain), title, capitals)


def _words(text: str) -> list[str]:
    return [_SPELLINGS.get(word, word) for word in _WORD.findall(text)]


def _personal(text: str) -> tuple[str, ...]:
    parts = [
        [w for w in _words(part) if w not in (*TITLES, "jr", "sr", "ii", "iii", "iv")]
        for part in text.split(",")
    ]
    return tuple(word for part in reversed(parts) for word in part)
