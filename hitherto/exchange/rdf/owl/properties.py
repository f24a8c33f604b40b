"""What a file says of its properties: their types, their traits and their inverses."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from hitherto.exchange.rdf.literals import value_type, value_type_named
from hitherto.exchange.rdf.owl.classes import Classes, check_count
from hitherto.exchange.rdf.owl.individuals import Individuals
from hitherto.exchange.rdf.owl.naming import Described
from hitherto.exchange.rdf.triples import Triples
from hitherto.exchange.rdf.vocabulary import (
    BUILT_IN,
    DIFFERENT,
    DOMAIN,
    FUNCTIONAL,
    INVERSE_FUNCTIONAL,
    INVERSE_OF,
    OF_THINGS,
    OF_VALUES,
    OWL,
    RANGE,
    RDF,
    RDFS,
    SAME,
    SYMMETRIC,
    TRANSITIVE,
    XSD,
    A,
    RdfLiteral,
    RdfTerm,
    inverse_of,
    is_blank,
    local_name,
    subject_and_object,
)
from hitherto.ontology.claims.content import VALUE_TYPES
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.predicate import Predicate

_TRAITS = FUNCTIONAL, INVERSE_FUNCTIONAL, SYMMETRIC, TRANSITIVE
_KINDS = RDF + "Property", OWL + "AnnotationProperty", OF_VALUES, OF_THINGS, *_TRAITS
_ANY_LITERAL = RDFS + "Literal"
_DATATYPES = XSD, _ANY_LITERAL, RDF, OWL + "real", OWL + "rational"
_TURNED = {FUNCTIONAL: INVERSE_FUNCTIONAL, INVERSE_FUNCTIONAL: FUNCTIONAL}


class Storage(NamedTuple):
    """Where a property's triples go: a predicate, and the roles for their subjects and objects."""

    predicate: Predicate
    subject: str
    object: str


@dataclass
class Property:
    """A property while its declaration is worked out. Its `domain` and `range` are types' ids."""

    described: Described
    traits: set[str]
    domain: str | None
    range: str | None
    pairs: list[tuple[str, RdfTerm]]
    inverse: Property | None = None
    """The one that is derived from it, and whose triples are among its `pairs`."""

    @property
    def iri(self) -> str:
        """What the file calls it."""
        return self.described.iri


def declared_properties(triples: Triples, ontology: Ontology) -> set[str]:
    """The IRIs that a file describes, and that it or the store declares or uses as properties."""
    subjects = triples.subjects()
    used = {property for subject in subjects for property in triples.properties(subject)}
    used.update(storage_by_iri(ontology))
    found = {subject for subject in subjects if subject in used and triples.properties(subject)}
    for subject in subjects:
        inverses = triples.nodes(subject, INVERSE_OF)
        is_typed = any(type in _KINDS for type in triples.nodes(subject, A))
        if is_typed or inverses or triples.nodes(subject, DOMAIN) or triples.nodes(subject, RANGE):
            found.update([subject], inverses)
    return {iri for iri in found if not (is_blank(iri) or iri.startswith(BUILT_IN))}


def storage_by_iri(ontology: Ontology) -> dict[str, Storage]:
    """Where the triples of each property that an ontology knows are stored."""
    found = {
        predicate.declared.iri: Storage(predicate, *roles)
        for predicate in ontology.predicates.values()
        if predicate.declared.iri and (roles := subject_and_object(predicate))
    }
    for rule in ontology.rules.values():
        other = inverse_of(rule, ontology)
        if rule.declared.iri and other and (stored := found.get(other.declared.iri or "")):
            found.setdefault(
                rule.declared.iri, Storage(stored.predicate, stored.object, stored.subject)
            )
    return found


class Properties:
    """The properties that a file declares or uses."""

    def __init__(
        self, triples: Triples, classes: Classes, individuals: Individuals, ontology: Ontology
    ) -> None:
        self._triples, self._classes, self._individuals = triples, classes, individuals
        self._stored = storage_by_iri(ontology)

    def take(self, declared: set[str]) -> list[Property]:
        """Take the triples that describe some properties, and those that are only used.

        One that is to be derived from its inverse is not returned, but is that one's `inverse`.
        """
        iris = sorted((declared | self._individuals.pairs.keys()) - {SAME, DIFFERENT})
        check_count(len(iris), "properties")
        properties = {iri: self._taken(iri) for iri in iris}
        derived = self._pair_inverses(properties)
        return [one for one in properties.values() if one.iri not in derived]

    def _taken(self, iri: str) -> Property:
        triples, pairs = self._triples, self._individuals.pairs.get(iri, [])
        described = Described(triples, iri)
        traits = set(map(str, triples.take(iri, A, lambda term: term in _KINDS)))
        range = self._value_type(iri, traits, [object for _, object in pairs])
        if range is None and triples.take(iri, INVERSE_OF, lambda other: other == iri):
            traits.add(SYMMETRIC)
        domain = self._classes.for_a_role(iri, DOMAIN)
        return Property(
            described, traits, domain, range or self._classes.for_a_role(iri, RANGE), list(pairs)
        )

    def _value_type(self, iri: str, traits: set[str], objects: list[RdfTerm]) -> str | None:
        """The type of value that a property has, by its range or else by its triples; if any."""
        triples, classes = self._triples, self._classes.ids
        literals = [term for term in objects if isinstance(term, RdfLiteral)]
        if len(literals) < len(objects) and OF_VALUES not in traits:
            return None
        ranges = triples.nodes(iri, RANGE)
        if datatypes := [
            one for one in ranges if one.startswith(_DATATYPES) and one != RDF + "List"
        ]:
            triples.take(iri, RANGE, datatypes.__contains__)
            if datatypes != [_ANY_LITERAL]:
                return value_type(datatypes)
        hints = [p for p in triples.properties(iri) if local_name(p) == "rangeIncludes"]
        ranges = ranges or [one for hint in hints for one in triples.nodes(iri, hint)]
        named = {value_type_named(local_name(one)) for one in ranges}
        if named and None not in named:
            triples.take(iri, RANGE)
            return named.pop() if len(named) == 1 else "text"
        is_of_things = OF_THINGS in traits or any(
            one in classes for one in triples.nodes(iri, RANGE)
        )
        if datatypes or OF_VALUES in traits or (literals and not is_of_things):
            return value_type(literal.datatype for literal in literals)
        return None

    def _pair_inverses(self, properties: dict[str, Property]) -> set[str]:
        """Have one of each pair of inverses stand for both. Returns the IRIs of the others."""
        derived: set[str] = set()
        for one in properties.values():
            for iri in self._triples.nodes(one.iri, INVERSE_OF):
                other = properties.get(iri)
                if other is None or {one.range, other.range} & {*VALUE_TYPES}:
                    continue
                base, inverse = (one, other) if self._is_base(one, other) else (other, one)
                if not self._are_paired(base, inverse):
                    is_free = not (base.inverse or inverse.inverse or {one.iri, iri} & derived)
                    if not is_free or inverse.iri in self._stored or self._is_derived(base):
                        continue
                    self._pair(base, inverse)
                    derived.add(inverse.iri)
                self._triples.take_one(one.iri, INVERSE_OF, iri)
        return derived

    def _is_base(self, one: Property, other: Property) -> bool:
        """Whether a property that calls itself another's inverse is the one to be stored."""
        if (one.iri in self._stored) != (other.iri in self._stored):
            return one.iri in self._stored
        return one.inverse is other or one.iri in self._triples.nodes(other.iri, INVERSE_OF)

    def _is_derived(self, property: Property) -> bool:
        """Whether the store has a property as the inverse of another."""
        stored = self._stored.get(property.iri)
        return stored is not None and stored.predicate.declared.iri != property.iri

    def _are_paired(self, base: Property, inverse: Property) -> bool:
        stored = [self._stored.get(one.iri) for one in (base, inverse)]
        if stored[0] and stored[1]:
            is_turned = stored[0].subject == stored[1].object
            return stored[0].predicate is stored[1].predicate and is_turned
        return base.inverse is inverse

    def _pair(self, base: Property, inverse: Property) -> None:
        base.inverse = inverse
        base.traits |= {_TURNED.get(trait, trait) for trait in inverse.traits}
        base.pairs += [(term, node) for node, term in inverse.pairs if isinstance(term, str)]
        base.domain, base.range = base.domain or inverse.range, base.range or inverse.domain

    def widened(
        self, property: Property, types: list[str | None], is_symmetric: bool = False
    ) -> list[str | None]:
        """A domain and a range, widened until all of a property's triples fit.

        Symmetry makes them one. The individuals in those triples take them, if they are narrower.
        """
        individuals, above_all = self._individuals, self._classes.above_all
        takes_values = types[1] in VALUE_TYPES
        is_symmetric = (is_symmetric or SYMMETRIC in property.traits) and not takes_values
        if is_symmetric:
            types = [above_all(filter(None, types))] * 2
        for pair in property.pairs:
            for side, node in enumerate(pair):
                is_entity = isinstance(node, str) and types[side] not in VALUE_TYPES
                if is_entity and not individuals.narrow(str(node), types[side]):
                    wider = above_all([types[side], individuals.type_of(str(node))])
                    types = [wider if is_symmetric or n == side else types[n] for n in (0, 1)]
        return types

    def widen(self, property: Property) -> None:
        """Give a new property its `widened` types, and count what that loses."""
        declared = [property.domain, property.range]
        property.domain, property.range = types = self.widened(property, declared)
        for side, old, new in zip((DOMAIN, RANGE), declared, types, strict=True):
            if old and old != new:
                self.count_widened(property, side, old)

    def count_widened(self, property: Property, side: str, type: str) -> None:
        """Count a domain or a range that a role's type is wider than, or is not."""
        self._classes.count_widened(property.iri, side, type)
