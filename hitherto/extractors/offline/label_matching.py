"""Matching a plain clause against labels: which one it says, in what aspect, and of whom."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hitherto.extractors.proposals import is_first_person
from hitherto.nlp.english.idioms import CONTRARIES, TRAIT, wording_of
from hitherto.nlp.english.phrasing import Aspect, phrasings
from hitherto.nlp.english.relatives import relative_of
from hitherto.nlp.spelling import is_given_name
from hitherto.ontology.schema.label import Role
from hitherto.ontology.schema.predicate import Predicate

_NOT_NAMES = frozenset(
    """i me my we us our you your he him his she her it its they them their this that these those
    there here who what which when where why how nobody everybody everyone someone anyone no not
    never and or but because so than to in on at for with from since until as by about last next
    apparently sometimes is are was were do does did much too very a an being having all both
    everything nothing something anything home ok okay up out""".split()
)
_COMMON_NOUNS = frozenset(
    """night work school town fear hope peace denial bed time general person college university
    things stuff""".split()
)
_PARTICLES = frozenset("of the de da del van von der la le bin &".split())
_AFTER_A_NAME = (
    "before|until|with|in|near|as|for|on|at|to|from|after|during|over|where|when|which|who|so|since"
)
_AFTER_ANYTHING = r",| \(|:| (?:and|so|since|when|more than)\b"
_CUT = re.compile(rf"{_AFTER_ANYTHING}| (?:{_AFTER_A_NAME})\b")
_MOST_CUTS = 12


class LabelMatch(NamedTuple):
    """A predicate that a clause says, with the words that fill its roles."""

    predicate: Predicate
    fillers: dict[str, object]
    aspect: Aspect
    rest: str
    """What follows in the clause."""


def match(clause: str, predicates: Iterable[Predicate], caseless: bool) -> LabelMatch | None:
    """The label that says the longest start of a clause. `caseless` text has no capitals."""
    tried = [
        (predicate, phrasing)
        for predicate in predicates
        for phrasing in phrasings(predicate.declared.label or "", predicate.kind).fitting(clause)
    ]
    tried.sort(key=lambda pair: pair[1].paraphrase)
    for head, rest in _cuts(clause) if tried else ():
        for predicate, (aspect, pattern, paraphrase) in tried:
            if found := pattern.fullmatch(head):
                proper = (
                    paraphrase and aspect != "holds" and wording_of(predicate) not in CONTRARIES
                )
                fillers = _fillers(predicate, found, proper, caseless)
                if fillers and _may_stop_before(rest, [*fillers.values()][-1], paraphrase):
                    return LabelMatch(predicate, fillers, aspect, rest)
    return None


def _cuts(clause: str) -> Iterator[tuple[str, str]]:
    """The ways to cut a clause into a start and a rest, the longest start first."""
    yield clause, ""
    for cut in reversed(list(_CUT.finditer(clause))[:_MOST_CUTS]):
        yield clause[: cut.start()], clause[cut.start() :]


def _may_stop_before(rest: str, last: object, paraphrase: bool) -> bool:
    """Whether a match may end at its last filler, with `rest` still to come.

    A name is whole before a preposition, but not "waiting for", nor "joined Ana for lunch".
    """
    if not rest or re.match(_AFTER_ANYTHING, rest):
        return True
    text = str(last)
    if not text.islower():
        occasion = re.match(" (for|at|on|in) [a-z]", rest)
        return not (paraphrase and occasion and is_given_name(text.lower()))
    place = " (in|on|at|with|near) [a-z]" if text.endswith("ing") else " (at|in) [A-Z]"
    return bool(re.match(place, rest))


def _fillers(
    predicate: Predicate, found: re.Match[str], proper: bool, caseless: bool
) -> dict[str, object] | None:
    """The fillers of a match by role, or None if some words cannot fill theirs."""
    fillers: dict[str, object] = {}
    for position, (name, role) in enumerate(predicate.roles.items()):
        if (text := found[name]) is not None:
            parts = re.split(",? and |, ", text) if role.many else [text]
            given = [
                filler(role, part, proper or position == 0, caseless and position > 0)
                for part in parts
            ]
            if None in given:
                return None
            fillers[name] = given if role.many else given[0]
    return fillers


def filler(role: Role, text: str, proper: bool, caseless: bool) -> str | None:
    """The words as what fills a role, or None if they cannot.

    A typed role takes a proper name or a relative. An untyped one also takes a short noun phrase.
    """
    if role.type in ("number", "date") or (is_first_person(text) and not role.takes_value):
        return text
    if role.type == "boolean":
        return text if text.lower() in ("true", "false") else None
    if role.type in ("Trait", "Amount"):
        shape = TRAIT if role.type == "Trait" else re.compile(r"\d[\d.]* ?[a-z]+")
        return text if shape.fullmatch(text) else None
    if role.type in (None, "Person", "Pet") and text.startswith("my ") and relative_of(text):
        return text if proper else None
    bare = re.sub(r"^(?:the|an?) ", "", text)
    words = bare.split()
    if len(words) > 6 or not re.search(r"[^\W\d]", bare) or not all(map(_may_be_in_a_name, words)):
        return None
    if role.type == "Phrase":
        return text if len(words) < 4 and bare not in _COMMON_NOUNS else None
    if role.type != "text" and (role.type or proper):
        if caseless and bare == text and len(words) < 3:
            return None if _COMMON_NOUNS.intersection(words) else bare
        inner = [word for word in words[1:-1] if word not in _PARTICLES]
        possessive = words[-1].endswith("'s") and role.type in (None, "Person")
        if possessive or any(word.islower() for word in (words[0], *inner, words[-1])):
            return None
    return bare


def _may_be_in_a_name(word: str) -> bool:
    return word.lower() not in _NOT_NAMES or (len(word) > 1 and word.isupper())
