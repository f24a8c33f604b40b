"""Ranking the known names against a new one, with the vetoes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from hitherto.extractors.names.index import NameIndex
from hitherto.extractors.names.likeness import DOUBTED, UNLIKE, Likeness
from hitherto.extractors.names.parsing import LEGAL_FORMS, Name, parsed
from hitherto.extractors.names.people import compare_people
from hitherto.extractors.names.spelling import is_given_name
from hitherto.extractors.names.things import compare_things
from hitherto.ontology.content import Mention
from hitherto.ontology.rows import Naming
from hitherto.ontology.schema import Ontology

_PERSON_TYPES = ("Person", "Human", "People")
_NOT_PERSONAL = LEGAL_FORMS | {"the", "of", "and", "saint"}
_COMMONEST_SURNAME = 0.015
_FEW = 50  # so few names say little about which words are common
_CONTRASTIVE = frozenset(
    """north south east west northern southern eastern western new old upper lower
    women womens men mens youth""".split()
)


def scored(
    indexes: Sequence[NameIndex], ontology: Ontology, mention: Mention
) -> Iterator[tuple[Naming, Likeness]]:
    """Each entity with a name like this one, unless it is of another type."""
    name, fits = parsed(mention.name or ""), ontology.fits
    size = sum(index.size for index in indexes)
    caution = 1 + _FEW / (size + _FEW)

    def count(word: str) -> int:
        return sum(index.frequencies.get(word, 0) for index in indexes)

    def rarity(word: str) -> float:
        return (1 - math.log(max(1, count(word)), size + 4 * _FEW)) ** 3

    for index in indexes:
        near = index.near(name, lambda type: fits(type, mention.type) or fits(mention.type, type))
        for text, naming in near:
            type = mention.type if fits(mention.type, naming.type) else naming.type
            other = parsed(text)
            if any(fits(type, person) for person in _PERSON_TYPES) or (
                type is None
                and _look_personal(name, other)
                and count(name.personal[-1]) <= max(5, size * _COMMONEST_SURNAME)
            ):
                numbers = (set(filter(str.isdigit, n.personal)) for n in (name, other))
                likeness = _doubted(compare_people(name, other), set.__ne__(*numbers))
            else:
                likeness = compare_things(name, other, rarity, caution)
                likeness = _doubted(likeness, _singled_out(name, other))
            siblings = name.numbers - other.numbers and other.numbers - name.numbers
            yield naming, UNLIKE if siblings else likeness


def _look_personal(a: Name, b: Name) -> bool:
    """For names of no type: they end alike, and one has a given name, an initial or a title."""
    if not all(1 < len(n.personal) < 5 and _NOT_PERSONAL.isdisjoint(n.words) for n in (a, b)):
        return False
    return a.personal[-1] == b.personal[-1] and any(
        name.title
        or name.numbers & {"jr", "sr"}
        or is_given_name(name.personal[0])
        or min(map(len, name.personal[1:-1]), default=2) == 1
        for name in (a, b)
    )


def _singled_out(a: Name, b: Name) -> bool:
    """Only one has a number, or a word such as "West", which may be what tells them apart."""
    only = {*a.words, *a.qualifiers} ^ {*b.words, *b.qualifiers}
    return a.numbers != b.numbers or not only.isdisjoint(_CONTRASTIVE)


def _doubted(likeness: Likeness, doubt: bool) -> Likeness:
    if not doubt or likeness.score == 1:
        return likeness
    return likeness._replace(score=min(likeness.score, DOUBTED))
