"""Scoring the known names that are like a new one, as people's names or as those of things."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from hitherto.extractors.names.designators import checked
from hitherto.extractors.names.frequencies import WordFrequencies
from hitherto.extractors.names.index import NameIndex
from hitherto.extractors.names.legal_forms import LEGAL_FORMS
from hitherto.extractors.names.likeness import Likeness
from hitherto.extractors.names.parsing import Name, parsed
from hitherto.extractors.names.people import compare_people
from hitherto.extractors.names.things import compare_things, weighed
from hitherto.nlp.spelling import is_given_name
from hitherto.ontology.claims.content import Mention
from hitherto.ontology.fold.rows import Naming
from hitherto.ontology.schema.declarations import Ontology

_PERSON_TYPES = ("Person", "Human", "People")
_NOT_PERSONAL = LEGAL_FORMS | {"the", "of", "and", "saint"}
_COMMONEST_SURNAME = 0.015


def scored(
    indexes: Sequence[NameIndex], ontology: Ontology, mention: Mention
) -> Iterator[tuple[Naming, Likeness]]:
    """Each entity of a fitting type that has a name like the mention's, with how alike they are."""
    name, fits = parsed(mention.name or ""), ontology.fits
    person = any(fits(mention.type, type) or fits(type, mention.type) for type in _PERSON_TYPES)
    near = [
        (parsed(text), naming)
        for index in indexes
        for text, naming in index.near(
            name, lambda type: fits(type, mention.type) or fits(mention.type, type), person
        )
    ]
    frequencies = WordFrequencies(indexes, name, (other for other, _ in near))
    words = weighed(name, frequencies)
    commonest_surname = max(5, frequencies.size * _COMMONEST_SURNAME)
    for other, naming in near:
        type = mention.type if fits(mention.type, naming.type) else naming.type
        personal = any(fits(type, person_type) for person_type in _PERSON_TYPES) or (
            type is None
            and _look_personal(name, other)
            and frequencies.count(name.personal[-1]) <= commonest_surname
        )
        if personal:
            likeness = compare_people(name, other)
        else:
            likeness = compare_things(name, words, other, frequencies)
        yield naming, checked(likeness, name, other, personal)


def _look_personal(a: Name, b: Name) -> bool:
    """Whether two names of no type look like people's.

    They must end alike, and one must have a given name, an initial or a title.
    """
    if a.legal_form or b.legal_form:
        return False
    if not all(1 < len(n.personal) < 5 and _NOT_PERSONAL.isdisjoint(n.personal) for n in (a, b)):
        return False
    return a.personal[-1] == b.personal[-1] and any(
        name.title
        or name.numbers & {"jr", "sr"}
        or is_given_name(name.personal[0])
        or min(map(len, name.personal[1:-1]), default=2) == 1
        for name in (a, b)
    )
