"""Properties as predicates with a subject and an object, and as rules where they are derived."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from hitherto.exchange.rdf.classes import Classes, check_count
from hitherto.exchange.rdf.individuals import DIFFERENT, SAME, Individuals
from hitherto.exchange.rdf.literals import value_type, value_type_named
from hitherto.exchange.rdf.naming import Described, free_name
from hitherto.exchange.rdf.triples import Triples
from hitherto.exchange.rdf.vocabulary import (
    BUILT_IN,
    OWL,
    RDF,
    RDFS,
    XSD,
    A,
    RdfLiteral,
    RdfTerm,
    inverse_derivation,
    inverse_of,
    is_blank,
    local_name,
    shortened,
    subject_and_object,
)
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.claims.content import VALUE_TYPES
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.label import with_roles
from hitherto.ontology.schema.predicate import Predicate

_DOMAIN, _RANGE, _INVERSE_OF = RDFS + "domain", RDFS + "range", OWL + "inverseOf"
_FUNCTIONAL, _INVERSE_FUNCTIONAL = OWL + "FunctionalProperty", OWL + "InverseFunctionalProperty"
_SYMMETRIC, _TRANSITIVE = OWL + "SymmetricProperty", OWL + "TransitiveProperty"
_OF_VALUES, _OF_THINGS = OWL + "DatatypeProperty", OWL + "ObjectProperty"
_TRAITS = _FUNCTIONAL, _INVERSE_FUNCTIONAL, _SYMMETRIC, _TRANSITIVE
_KINDS = RDF + "Property", OWL + "AnnotationProperty", _OF_VALUES, _OF_THINGS, *_TRAITS
_ANY_LITERAL = RDFS + "Literal"
_DATATYPES = XSD, _ANY_LITERAL, RDF, OWL + "real", OWL + "rational"
_TURNED = {_FUNCTIONAL: _INVERSE_FUNCTIONAL, _INVERSE_FUNCTIONAL: _FUNCTIONAL}


class Storage(NamedTuple):
    """Where a property's triples go: a predicate, and the roles for their subjects and objects."""

    predicate: Predicate
    subject: str
    object: str


@dataclass
class _Property:
    """A property while its declaration is worked out. Its `domain` and `range` are types' ids."""

    described: Described
    traits: set[str]
    domain: str | None
    range: str | None
    pairs: list[tuple[str, RdfTerm]]
    inverse: _Property | None = None
    """The one that is derived from it, and whose triples are among its `pairs`."""

    @property
    def iri(self) -> str:
        """What the file calls it."""
        return self.described.iri


def declared_properties(triples: Triples) -> set[str]:
    """The IRIs that a file says, or implies, are properties."""
    found: set[str] = set()
    for subject in triples.subjects():
        inverses = triples.nodes(subject, _INVERSE_OF)
        is_typed = any(type in _KINDS for type in triples.nodes(subject, A))
        if (
            is_typed
            or inverses
            or triples.nodes(subject, _DOMAIN)
            or triples.nodes(subject, _RANGE)
        ):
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
    """The properties that a file declares or uses, as declarations."""

    def __init__(
        self, triples: Triples, classes: Classes, individuals: Individuals, ontology: Ontology
    ) -> None:
        self._triples, self._classes, self._individuals = triples, classes, individuals
        self._ontology, self._stored = ontology, storage_by_iri(ontology)
        self._names: set[str] = set()

    def declarations(self, declared: set[str]) -> tuple[list[Declare], list[Declare]]:
        """Take the triples that describe some properties, and those that are only used.

        Returns the new declarations; and those of the store's, with what the file adds to them.
        """
        iris = sorted((declared | self._individuals.pairs.keys()) - {SAME, DIFFERENT})
        check_count(len(iris), "properties")
        properties = {iri: self._taken(iri) for iri in iris}
        derived = self._pair_inverses(properties)
        new: list[Declare] = []
        amended: list[Declare] = []
        for property in (one for one in properties.values() if one.iri not in derived):
            if stored := self._stored.get(property.iri):
                amended += self._amended(property, stored)
            else:
                self._widen(property)
                new += self._new(property)
        return sorted(new, key=lambda one: one.kind == "rule"), amended

    def _taken(self, iri: str) -> _Property:
        triples, pairs = self._triples, self._individuals.pairs.get(iri, [])
        described = Described(triples, iri)
        traits = set(map(str, triples.take(iri, A, lambda term: term in _KINDS)))
        range = self._value_type(iri, traits, [object for _, object in pairs])
        domain = self._classes.for_a_role(iri, _DOMAIN)
        return _Property(
            described, traits, domain, range or self._classes.for_a_role(iri, _RANGE), list(pairs)
        )

    def _value_type(self, iri: str, traits: set[str], objects: list[RdfTerm]) -> str | None:
        """The type of value that a property has, by its range or else by its triples; if any."""
        triples, classes = self._triples, self._classes.ids
        literals = [term for term in objects if isinstance(term, RdfLiteral)]
        if len(literals) < len(objects) and _OF_VALUES not in traits:
            return None
        ranges = triples.nodes(iri, _RANGE)
        if datatypes := [
            one for one in ranges if one.startswith(_DATATYPES) and one != RDF + "List"
        ]:
            triples.take(iri, _RANGE, datatypes.__contains__)
            if datatypes != [_ANY_LITERAL]:
                return value_type(datatypes)
        hints = [p for p in triples.properties(iri) if local_name(p) == "rangeIncludes"]
        ranges = ranges or [one for hint in hints for one in triples.nodes(iri, hint)]
        named = {value_type_named(local_name(one)) for one in ranges}
        if named and None not in named:
            triples.take(iri, _RANGE)
            return named.pop() if len(named) == 1 else "text"
        is_of_things = _OF_THINGS in traits or any(
            one in classes for one in triples.nodes(iri, _RANGE)
        )
        if datatypes or _OF_VALUES in traits or (literals and not is_of_things):
            return value_type(literal.datatype for literal in literals)
        return None

    def _pair_inverses(self, properties: dict[str, _Property]) -> set[str]:
        """Have one of each pair of inverses stand for both. Returns the IRIs of the others."""
        derived: set[str] = set()
        for one in properties.values():
            for iri in self._triples.nodes(one.iri, _INVERSE_OF):
                other = properties.get(iri)
                if other is None or {one.range, other.range} & {*VALUE_TYPES}:
                    continue
                base, inverse = (one, other) if self._is_base(one, other) else (other, one)
                if other is one:
                    one.traits.add(_SYMMETRIC)
                elif not self._are_paired(base, inverse):
                    is_free = not (base.inverse or inverse.inverse or {one.iri, iri} & derived)
                    if not is_free or inverse.iri in self._stored:
                        continue
                    self._pair(base, inverse)
                    derived.add(inverse.iri)
                self._triples.take_one(one.iri, _INVERSE_OF, iri)
        return derived

    def _is_base(self, one: _Property, other: _Property) -> bool:
        """Whether a property that calls itself another's inverse is the one to be stored."""
        if (one.iri in self._stored) != (other.iri in self._stored):
            return one.iri in self._stored
        return one.inverse is other or one.iri in self._triples.nodes(other.iri, _INVERSE_OF)

    def _are_paired(self, base: _Property, inverse: _Property) -> bool:
        stored = [self._stored.get(one.iri) for one in (base, inverse)]
        if stored[0] and stored[1]:
            return stored[0].predicate is stored[1].predicate
        return base.inverse is inverse

    def _pair(self, base: _Property, inverse: _Property) -> None:
        base.inverse = inverse
        base.traits |= {_TURNED.get(trait, trait) for trait in inverse.traits}
        base.pairs += [(term, node) for node, term in inverse.pairs if isinstance(term, str)]
        base.domain, base.range = base.domain or inverse.range, base.range or inverse.domain

    def _widen(self, property: _Property) -> None:
        """Widen a new property's types until all of its triples fit. Symmetry makes them one."""
        individuals, above_all = self._individuals, self._classes.above_all
        types = declared = [property.domain, property.range]
        if _SYMMETRIC in property.traits and property.range not in VALUE_TYPES:
            types = [above_all(filter(None, declared))] * 2
        for pair in property.pairs:
            for side, node in enumerate(pair):
                is_entity = isinstance(node, str) and types[side] not in VALUE_TYPES
                if is_entity and not individuals.narrow(str(node), types[side]):
                    wider = above_all([types[side], individuals.type_of(str(node))])
                    is_mutual = _SYMMETRIC in property.traits
                    types = [wider if is_mutual or n == side else types[n] for n in (0, 1)]
        for which, old, new in zip((_DOMAIN, _RANGE), declared, types, strict=True):
            if old not in (None, new):
                self._classes.count_widened(property.iri, which, new)
        property.domain, property.range = types

    def _new(self, property: _Property) -> Iterator[Declare]:
        """A new property's predicate, with the rules that derive its closure and its inverse."""
        name = stored = self._name(property.described.identifier(), property.iri)
        label = _label(property.described, property.domain, property.range)
        declared = Declare(name, "fact", None, label, iri=property.iri)
        declared = replace(declared, description=property.described.description)
        if _TRANSITIVE in property.traits and property.range not in VALUE_TYPES:
            stored = self._name(f"{name}_directly", property.iri)
            steps = (
                f"if {stored}(?subject, ?object)",
                f"if {name}(?subject, ?via), {name}(?via, ?object)",
            )
            yield replace(declared, kind="rule", derivations=steps)
        elif _TRANSITIVE in property.traits:
            self._triples.add(property.iri, A, _TRANSITIVE)
        yield self._with_rules(replace(declared, name=stored), property, "subject", "object")
        yield from self._inverse_rule(property, name, property.domain, property.range)

    def _amended(self, property: _Property, stored: Storage) -> Iterator[Declare]:
        """A predicate of the store's, with the rules that it lacks, and an inverse that is new.

        If its object may be anything, and the file has only values for it, it takes values.
        """
        predicate, subject, object = stored
        declared, roles = predicate.declared, predicate.roles
        if property.range in VALUE_TYPES and roles[object].type is None:
            label = with_roles(
                declared.label or "",
                lambda r: replace(r, type=property.range) if r.id == object else r,
            )
            declared = replace(declared, label=label)
        for side, type, role in (
            (_DOMAIN, property.domain, subject),
            (_RANGE, property.range, object),
        ):
            if type not in (None, *VALUE_TYPES) and not self._classes.fits(roles[role].type, type):
                self._classes.count_widened(property.iri, side, roles[role].type)
        closures = (r for r in self._ontology.rules.values() if r.declared.iri == declared.iri)
        closure = next(closures, None)
        if _TRANSITIVE in property.traits and closure is None:
            self._triples.add(property.iri, A, _TRANSITIVE)
        declared = replace(
            declared, description=declared.description or property.described.description
        )
        if (
            declared := self._with_rules(declared, property, subject, object)
        ) != predicate.declared:
            yield declared
        yield from self._inverse_rule(
            property, (closure or predicate).id, roles[subject].type, roles[object].type
        )

    def _with_rules(
        self, declared: Declare, property: _Property, subject: str, object: str
    ) -> Declare:
        """A declaration with the rules of a property. One that it cannot have is put back."""
        roles = Predicate(declared).roles
        if _SYMMETRIC in property.traits:
            if roles[subject].type == roles[object].type and len(roles) == 2:
                declared = replace(declared, symmetric=True)
            elif not declared.symmetric:
                self._triples.add(property.iri, A, _SYMMETRIC)
        for trait, one, per in (
            (_FUNCTIONAL, object, subject),
            (_INVERSE_FUNCTIONAL, subject, object),
        ):
            if trait in property.traits and not declared.one and declared.kind == "fact":
                declared = replace(declared, one=(one,), per=(per,))
            elif trait in property.traits and declared.one != (one,) and not declared.symmetric:
                self._triples.add(property.iri, A, trait)
        return declared

    def _inverse_rule(
        self, property: _Property, name: str, domain: str | None, range: str | None
    ) -> Iterator[Declare]:
        if inverse := property.inverse:
            yield Declare(
                self._name(inverse.described.identifier(), inverse.iri),
                "rule",
                label=_label(inverse.described, range, domain),
                description=inverse.described.description,
                derivations=(inverse_derivation(name, "subject", "object"),),
                iri=inverse.iri,
            )

    def _name(self, wanted: str, iri: str) -> str:
        """A name that no other predicate has."""
        name = free_name(wanted, lambda name: name in self._names or self._ontology.named(name))
        self._names.add(name)
        if name != wanted:
            self._triples.report.notices.append(
                f"`{wanted}` is taken, so {shortened(iri)} is `{name}`"
            )
        return name


def _label(described: Described, domain: str | None, range: str | None) -> str:
    subject, object = (f":{type}" if type else "" for type in (domain, range))
    return f"{{subject{subject}}} {described.wording()} {{object{object}}}"
