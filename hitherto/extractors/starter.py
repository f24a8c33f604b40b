"""A small ontology for personal memory, which `remember` uses in a store that declares none."""

from __future__ import annotations

from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.schema.declarations import Ontology


def _fact(name: str, label: str, one: str | None = None) -> Declare:
    """Declare a fact. With `one`, a person has one filler of that role at a time."""
    return Declare(name, "fact", None, label, *(((one,), ("person",)) if one else ()))


STARTER = (
    _fact(
        "works_at", "{person:Person} works at {employer:Organization}[ as {title:text}]", "employer"
    ),
    _fact("lives_in", "{person:Person} lives in {place:Place}", "place"),
    _fact("married_to", "{person:Person} is married to {spouse:Person}", "spouse"),
    _fact("parent_of", "{person:Person} is a parent of {child:Person}"),
    _fact("sibling_of", "{person:Person} is a sibling of {sibling:Person}"),
    _fact("studies_at", "{person:Person} studies at {school:Organization}"),
    _fact("has_pet", "{person:Person} has a pet named {pet:Pet}"),
    _fact("likes", "{person:Person} likes {thing}"),
    _fact("dislikes", "{person:Person} dislikes {thing}"),
    _fact("allergic_to", "{person:Person} is allergic to {allergen}"),
    _fact("speaks", "{person:Person} speaks {language:Language}"),
)
_STARTER_ONTOLOGY = Ontology(STARTER)


def ontology_for(declared: Ontology) -> Ontology:
    """The ontology to extract with: the declared one, or the starter if it has no predicates."""
    return declared if declared.predicates else _STARTER_ONTOLOGY
