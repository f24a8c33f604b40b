"""The predicates and rules for properties that the store does not have yet."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from hitherto.exchange.rdf.owl.naming import Described, free_name
from hitherto.exchange.rdf.owl.properties import Property
from hitherto.exchange.rdf.triples import Triples
from hitherto.exchange.rdf.vocabulary import (
    FUNCTIONAL,
    INVERSE_FUNCTIONAL,
    SYMMETRIC,
    TRANSITIVE,
    A,
    inverse_derivation,
    shortened,
)
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.claims.content import VALUE_TYPES
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.label import with_roles
from hitherto.ontology.schema.predicate import Predicate

SUBJECT, OBJECT = "subject", "object"


class PredicateMaker:
    """Makes declarations of properties, under names that are free."""

    def __init__(self, triples: Triples, ontology: Ontology) -> None:
        self._triples, self._ontology = triples, ontology
        self._names: set[str] = set()

    def declarations(self, property: Property) -> Iterator[Declare]:
        """A new property's predicate, with the rules that derive its closure and its inverse."""
        name = stored = self._name(property.described.identifier(), property.iri)
        label = label_of(property.described, property.domain, property.range)
        if self.is_transitive(property):
            stored = self._name(f"{name}_directly", property.iri)
        description = property.described.description
        declared = Declare(stored, "fact", None, label, description=description, iri=property.iri)
        yield self.with_rules(declared, property, SUBJECT, OBJECT)
        if stored != name:
            yield _closure(declared, name)
        yield from self.inverse(property, name, property.domain, property.range)

    def is_transitive(self, property: Property) -> bool:
        """Whether a property needs a closure. If it cannot have one, that triple is put back."""
        if TRANSITIVE in property.traits and property.range in VALUE_TYPES:
            self._triples.add(property.iri, A, TRANSITIVE)
            return False
        return TRANSITIVE in property.traits

    def closure(self, property: Property, stored: Predicate) -> Declare:
        """The closure of a predicate that already has the property's name."""
        name = self._name(f"{stored.name}_transitively", property.iri)
        notice = (
            f"`{stored.name}` was declared before it was transitive, so its closure is `{name}`"
        )
        self._triples.report.notices.append(notice)
        ids = dict(zip(stored.roles, (SUBJECT, OBJECT), strict=False))
        label = with_roles(
            stored.declared.label or "", lambda role: replace(role, id=ids.get(role.id, role.id))
        )
        return _closure(Declare(stored.id, "fact", label=label, iri=stored.declared.iri), name)

    def inverse(
        self, property: Property, name: str, domain: str | None, range: str | None
    ) -> Iterator[Declare]:
        """The rule that turns a predicate round, if its property has a new inverse."""
        if inverse := property.inverse:
            yield Declare(
                self._name(inverse.described.identifier(), inverse.iri),
                "rule",
                label=label_of(inverse.described, range, domain),
                description=inverse.described.description,
                derivations=(inverse_derivation(name, SUBJECT, OBJECT),),
                iri=inverse.iri,
            )

    def with_rules(
        self, declared: Declare, property: Property, subject: str, object: str
    ) -> Declare:
        """A declaration with the rules of a property. One that it cannot have is put back."""
        roles = Predicate(declared).roles
        if SYMMETRIC in property.traits:
            is_pair = roles[subject].type == roles[object].type and len(roles) == 2
            if is_pair:
                declared = replace(declared, symmetric=True)
            elif not declared.symmetric:
                self._triples.add(property.iri, A, SYMMETRIC)
        for trait, one, per in (
            (FUNCTIONAL, object, subject),
            (INVERSE_FUNCTIONAL, subject, object),
        ):
            if trait in property.traits and not declared.one and declared.kind == "fact":
                declared = replace(declared, one=(one,), per=(per,))
            elif trait in property.traits and declared.one != (one,) and not declared.symmetric:
                self._triples.add(property.iri, A, trait)
        return declared

    def _name(self, wanted: str, iri: str) -> str:
        """A name that no other predicate has."""
        name = free_name(wanted, lambda name: name in self._names or self._ontology.named(name))
        self._names.add(name)
        if name != wanted:
            notice = f"`{wanted}` is taken, so {shortened(iri)} is `{name}`"
            self._triples.report.notices.append(notice)
        return name


def label_of(described: Described, domain: str | None, range: str | None) -> str:
    """A property's label, with the roles `subject` and `object`."""
    subject, object = (f":{type}" if type else "" for type in (domain, range))
    return f"{{{SUBJECT}{subject}}} {described.wording()} {{{OBJECT}{object}}}"


def _closure(stored: Declare, name: str) -> Declare:
    steps = (
        f"if {stored.name}(?{SUBJECT}, ?{OBJECT})",
        f"if {name}(?{SUBJECT}, ?via), {name}(?via, ?{OBJECT})",
    )
    return replace(stored, name=name, kind="rule", derivations=steps)
