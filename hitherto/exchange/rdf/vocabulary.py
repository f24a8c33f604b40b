"""The namespaces that import and export know, and the IRIs of a store's own things."""

from __future__ import annotations

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.predicate import Predicate

OWN = "urn:hitherto:"
MODEL, TYPE, PREDICATE = OWN + "model:", OWN + "type:", OWN + "predicate:"
ROLE, ENTITY, STATEMENT = OWN + "role:", OWN + "entity:", OWN + "statement:"
SOURCE = OWN + "source:"
OWL = "http://www.w3.org/2002/07/owl#"
PROV = "http://www.w3.org/ns/prov#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
TIME = "http://www.w3.org/2006/time#"
XSD = "http://www.w3.org/2001/XMLSchema#"

PREFIXES = {
    "hitherto": MODEL,
    "type": TYPE,
    "predicate": PREDICATE,
    "role": ROLE,
    "entity": ENTITY,
    "statement": STATEMENT,
    "source": SOURCE,
    "owl": OWL,
    "prov": PROV,
    "rdf": RDF,
    "rdfs": RDFS,
    "skos": SKOS,
    "time": TIME,
    "xsd": XSD,
}
BUILT_IN = RDF, RDFS, OWL, XSD, MODEL
"""The namespaces that describe ontologies, and so give no types or predicates of their own."""

A, LABEL, COMMENT = RDF + "type", RDFS + "label", RDFS + "comment"
SUBCLASS, DOMAIN, RANGE = RDFS + "subClassOf", RDFS + "domain", RDFS + "range"
OF_VALUES, OF_THINGS = OWL + "DatatypeProperty", OWL + "ObjectProperty"
FUNCTIONAL, INVERSE_FUNCTIONAL = OWL + "FunctionalProperty", OWL + "InverseFunctionalProperty"
SYMMETRIC, TRANSITIVE = OWL + "SymmetricProperty", OWL + "TransitiveProperty"
INVERSE_OF, SAME, DIFFERENT = OWL + "inverseOf", OWL + "sameAs", OWL + "differentFrom"
ANY_ENTITY, FORMER_NAME = MODEL + "Entity", MODEL + "formerName"
TOPS = OWL + "Thing", RDFS + "Resource", OWL + "NamedIndividual", ANY_ENTITY
"""The classes that everything belongs to."""

_PLAIN_IRI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://|(?:urn|mailto|tel|tag|did):")


class RdfLiteral(NamedTuple):
    """A literal as it is written, with its datatype's IRI and any language."""

    text: str
    datatype: str = XSD + "string"
    language: str | None = None


RdfTerm = str | RdfLiteral
"""An IRI, a blank node as `_:` and a number, or a literal."""


def is_blank(term: RdfTerm) -> bool:
    """Whether a term is a blank node."""
    return isinstance(term, str) and term.startswith("_:")


def local_name(iri: str) -> str:
    """The last part of an IRI, which is what people call the thing."""
    return unquote(re.split(r"[#/:]", iri.rstrip("#/"))[-1])


def shortened(term: RdfTerm) -> str:
    """A term as a report shows it: a literal in quotes, and an IRI with any known prefix."""
    if isinstance(term, RdfLiteral):
        datatype = "" if term.datatype == XSD + "string" else f"^^{shortened(term.datatype)}"
        return f'"{term.text[:60]}"' + (f"@{term.language}" if term.language else datatype)
    for prefix, namespace in PREFIXES.items():
        if term.startswith(namespace):
            return f"{prefix}:{term.removeprefix(namespace)}"
    return "[]" if is_blank(term) else f"<{term}>"


def own_iri(namespace: str, space: str, id: str) -> str:
    """The IRI of an entity, a statement or a source that has no other."""
    return f"{namespace}{quote(space, safe='')}:{quote(id, safe='')}"


def space_and_id(iri: str, namespace: str) -> tuple[str, str]:
    """The reverse of `own_iri`."""
    space, _, id = iri.removeprefix(namespace).partition(":")
    return unquote(space), unquote(id)


def id_for(iri: str) -> str:
    """An entity's id for its IRI: itself, in `<>` if it could be taken for a key with a prefix."""
    if iri.startswith(ENTITY):
        return space_and_id(iri, ENTITY)[1]
    return iri if _PLAIN_IRI.match(iri) else f"<{iri}>"


def iri_in(id: str) -> str | None:
    """The IRI that `id_for` made an entity's id of, if it did."""
    if id.startswith("<") and id.endswith(">"):
        return id[1:-1]
    return id if _PLAIN_IRI.match(id) else None


def subject_and_object(predicate: Predicate) -> tuple[str, str] | None:
    """The ids of the roles that a triple fills, if the first two are all that it needs."""
    match [*predicate.roles.values()]:
        case [subject, object, *others] if not (subject.takes_value or subject.optional):
            return (subject.id, object.id) if all(role.optional for role in others) else None
    return None


def inverse_derivation(predicate: str, subject: str, object: str) -> str:
    """The one derivation of a rule, with these two roles, that is the inverse of a predicate."""
    return f"if {predicate}(?{object}, ?{subject})"


def inverse_of(rule: Predicate, ontology: Ontology) -> Predicate | None:
    """The predicate that a rule only turns round, if it does."""
    declared, roles = rule.declared, subject_and_object(rule)
    if (
        roles
        and declared.uses
        and declared.derivations == (inverse_derivation(declared.uses[0], *roles),)
    ):
        return ontology.named(declared.uses[0])
    return None
