"""A name taken apart: its words, what only qualifies it, and what tells it from its siblings."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from anyascii import anyascii

from hitherto.extractors.names.legal_forms import split_legal_form
from hitherto.ontology.names import name_key

_TITLES = frozenset("mr mrs ms miss mx dr prof professor sir dame rev hon phd md esq".split())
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
_CARDINALS = "one two three four five six seven eight nine ten".split()
_NUMBERS = {
    word: str(number) for words in (_ORDINALS, _CARDINALS) for number, word in enumerate(words, 1)
} | {
    "x" * tens + ones: str(10 * tens + number)
    for tens in range(4)
    for number, ones in enumerate(["", *"i ii iii iv v vi vii viii ix".split()])
}
_LATIN = re.compile("[\u00c0-\u024f\u1e00-\u1eff\u02b0-\u036f\u2010-\u201f]")
_SIMPLE = re.compile(r"[A-Za-z]+(?: [A-Za-z]+)*(?: [0-9]+)?")
_UNSAID = re.compile(r"['`]|(?<=\d),(?=\d{3})|(?<=\d)(st|nd|rd|th)\b")
_CAPITALS = re.compile(r"\b[A-Z]{2,6}\b")
_NO_PART_OF_A_NAME = _TITLES | {"jr", "sr", "ii", "iii", "iv"}
_WORD = re.compile(r"\d+|[^\W\d_]+(?:\+\+|[+#](?!\w))?")
_BRACKETS = re.compile(r'\(([^()]*)\)|"([^"]*)"')
_DOTTED = re.compile(r"\b(?:[a-z]\.)+[a-z]\b(?!\w)\.?")
_MARK = re.compile(r"[@_]|://|\.[a-z]")
_ADDRESS = re.compile(
    r"(?<![\w.+%-])[\w.+%-]*@[\w.-]*\w"  # an e-mail address or a handle
    r"|\b\w+://\S*[\w/]"
    r"|(?<![\w.-])[\w.-]*_[\w.-]*"  # a user name or a key
    r"|(?<![\w.-])[\w.-]+\.[a-z]{2,}\b(?:/\S*\w)?"  # a host or a file
)
_DIRECTED = re.compile(
    r"[/>:\u2192]|[a-z]{3}\s?-+\s?[a-z]{3}|\s(?:to|from|vs?\.?|versus|per|over)\s"
)
_JOINER = re.compile(r"[/;]|\s\+\s")
_LETTER = re.compile(r"(?<=\s)[a-z](?=$|[,)]|\s\()|(?<=\d)[a-z]\b(?!\S*\d)")


class Name(NamedTuple):
    """The parts and features of a name that comparisons use. Its words are in lower case."""

    words: tuple[str, ...]
    """Its words, without a legal form at the end."""
    qualifiers: tuple[str, ...]
    """What is in brackets or quotes, or after the comma in "Grand Hotel, Oslo"."""
    vocabulary: frozenset[str]
    """Its words and qualifiers."""
    numbers: frozenset[str]
    """Its numbers, however written, and any "Jr." or "Sr."."""
    personal: tuple[str, ...]
    """Its words as a person's: given names first, each initial apart, and no title."""
    title: str
    capitals: frozenset[str]
    """The words written wholly in capitals, which may be acronyms."""
    legal_form: frozenset[str]
    addresses: frozenset[str]
    """Any e-mail addresses, handles, hosts and file names in it, with their punctuation."""
    letters: frozenset[str]
    """The letters that end it or follow a number: "Hepatitis B", "(Class A)", "Flat 2b"."""
    is_code: bool
    """It has no space, and has a digit or no lower case: "EUR/USD", "BRK.B", "sku-12a"."""
    directed: bool
    """It relates two things in an order: "EUR/USD", "London to Paris"."""
    parts: int
    """How many things it combines: 2 in "Ampicillin/sulbactam"."""
    inverted: bool
    """It has a comma, so its words may be out of order: "Tides, Bureau of"."""


@lru_cache(maxsize=1 << 14)
def parsed(name: str) -> Name:
    """Take a name apart, with accents dropped, and with one spelling for each number or "St"."""
    if _SIMPLE.fullmatch(name):  # most are, and have nothing to take out
        text = plain = undotted = name.lower()
        bracketed = []
    else:
        text = _LATIN.sub(lambda letter: anyascii(letter[0]), name_key(name)).lower()
        text = _UNSAID.sub("", text).replace("&", " and ")
        bracketed = _words(" ".join(a or b for a, b in _BRACKETS.findall(text)))
        plain = _BRACKETS.sub(" ", text) if _WORD.search(_BRACKETS.sub(" ", text)) else text
        undotted = _DOTTED.sub(lambda run: f"{run[0].replace('.', '')} ", plain)
    words, legal_form = split_legal_form(_words(undotted), name)
    for position, word in enumerate(words):
        initial = len(word) == 1 and f"{word}." in plain
        if word in _NUMBERS and (position or word in _ORDINALS) and not initial:
            words[position] = _NUMBERS[word]
    numbers = frozenset(w.lstrip("0") or "0" for w in words if w.isdigit() or w in ("jr", "sr"))
    head = len(_words(undotted.partition(",")[0])) if "," in plain else len(words)
    cut = head if head > 1 else len(words)
    return Name(
        words=tuple(words[:cut]),
        qualifiers=(*words[cut:], *bracketed),
        vocabulary=frozenset((*words, *bracketed)),
        numbers=numbers,
        personal=_personal(plain),
        title=next((word for word in words if word in _TITLES), ""),
        capitals=frozenset(map(str.lower, _CAPITALS.findall(name.replace(".", "")))),
        legal_form=legal_form,
        addresses=frozenset(map(name_key, _ADDRESS.findall(name) if _MARK.search(name) else ())),
        letters=frozenset(_LETTER.findall(text)).intersection((*words, *bracketed)),
        is_code=" " not in name and (name.isupper() or bool(numbers)),
        directed=bool(_DIRECTED.search(plain)),
        parts=len(_JOINER.split(plain)),
        inverted=head < len(words),
    )


def _words(text: str) -> list[str]:
    return [_SPELLINGS.get(word, word) for word in _WORD.findall(text)]


def _personal(text: str) -> tuple[str, ...]:
    """The words of a person's name, given names first, without titles or a "Jr."."""
    parts = reversed(text.split(","))
    return tuple(
        [word for part in parts for word in _words(part) if word not in _NO_PART_OF_A_NAME]
    )
