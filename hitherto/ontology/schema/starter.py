"""A small ontology for personal memory, which `remember` uses in a store that declares none."""

from __future__ import annotations

from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.names import digest
from hitherto.ontology.schema.declarations import Ontology


def _fact(name: str, label: str, one: str | None = None, symmetric: bool = False) -> Declare:
    """Declare a fact. With `one`, a person has one filler of that role at a time."""
    ones, per = ((one,), ("person",)) if one else ((), ())
    return Declare(name, "fact", None, label, ones, per, symmetric=symmetric)


STARTER = (
    _fact(
        "works_at", "{person:Person} works at {employer:Organization}[ as {title:text}]", "employer"
    ),
    _fact("lives_in", "{person:Person} lives in {place:Place}", "place"),
    _fact("married_to", "{person:Person} is married to {spouse:Person}", "spouse", symmetric=True),
    _fact("parent_of", "{person:Person} is a parent of {child:Person}"),
    _fact("sibling_of", "{person:Person} is a sibling of {sibling:Person}", symmetric=True),
    _fact("studies_at", "{person:Person} studies at {school:Organization}"),
    _fact("has_pet", "{person:Person} has a pet named {pet:Pet}"),
    _fact("likes", "{person:Person} likes {thing}"),
    _fact("dislikes", "{person:Person} dislikes {thing}"),
    _fact("allergic_to", "{person:Person} is allergic to {allergen}"),
    _fact("speaks", "{person:Person} speaks {language:Language}"),
)
_STARTER_ONTOLOGY = Ontology(STARTER)


def tenant_of(space: str) -> str:
    """The mark on what a space's tools or token declare for every space. It hides the name."""
    return digest("tenant", space)


def starter_lacking(declared: Ontology) -> list[Declare]:
    """The starter's predicates whose names are not taken."""
    return [starter for starter in STARTER if not declared.has(starter)]


def uses_starter(declared: Ontology, space: str) -> bool:
    """Whether a space extracts with the starter: any predicates are only other tenants'."""
    ours = None, tenant_of(space)
    return not any(one.declared.tenant in ours for one in declared.predicates.values())


def ontology_for(declared: Ontology, space: str) -> Ontology:
    """The ontology that a space extracts with: the declared one, over the starter if it uses it."""
    if not declared.predicates:
        return _STARTER_ONTOLOGY
    return _STARTER_ONTOLOGY.with_own(declared) if uses_starter(declared, space) else declared
