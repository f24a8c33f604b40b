"""Adding what a file says of a property to the predicate that the store has for it.

So an ontology and its data give much the same store, whether they come in one file or in several.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from hitherto.errors import ForbiddenError, InvalidError
from hitherto.exchange.rdf.literals import value_type_named
from hitherto.exchange.rdf.owl.predicates import OBJECT, SUBJECT, PredicateMaker, label_of
from hitherto.exchange.rdf.owl.properties import Properties, Property, Storage
from hitherto.exchange.rdf.triples import Triple, Triples
from hitherto.exchange.rdf.vocabulary import (
    COMMENT,
    DOMAIN,
    LABEL,
    RANGE,
    RDF,
    SYMMETRIC,
    A,
    RdfLiteral,
    inverse_derivation,
    inverse_of,
)
from hitherto.graph.writing.stored_fit import StoredStatements
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.claims.content import VALUE_TYPES, Mention
from hitherto.ontology.schema.label import with_roles
from hitherto.ontology.schema.predicate import Predicate

Declarer = Callable[[Sequence[Declare]], object]


class Amender:
    """Changes one predicate, a step at a time, as far as its statements and our rights allow."""

    def __init__(
        self,
        writer: Writer,
        triples: Triples,
        declare: Declarer,
        property: Property,
        stored: Storage,
    ) -> None:
        self._writer, self._triples, self._declare = writer, triples, declare
        self._property, self._id = property, stored.predicate.id
        self._sides = stored.subject, stored.object
        """The roles of the property's subjects and objects."""
        self._is_imported = _is_imported(stored.predicate)

    def run(self, properties: Properties, maker: PredicateMaker) -> None:
        """Fit its types to the file, and give it the words and the rules that it lacks."""
        property = self._property
        if self._predicate.declared.iri == property.iri:
            self._fit_object()
        self._fit_types(properties)
        self._describe()
        ruled = maker.with_rules(self._predicate.declared, property, *self._sides)
        rules = [] if ruled == self._predicate.declared else [ruled]
        closure = next((rule.id for rule in self._closures()), None)
        if closure is None and maker.is_transitive(property):
            rules.append(maker.closure(property, self._predicate))
            closure = rules[-1].name
            through_it = (inverse_derivation(closure, SUBJECT, OBJECT),)
            rules += (replace(rule.declared, derivations=through_it) for rule in self._inverses())
        rules += maker.inverse(property, closure or self._id, *self._types())
        for declared in rules:
            self._try([declared], (declared.iri or property.iri, A, RDF + "Property"))

    @property
    def _predicate(self) -> Predicate:
        return self._writer.ontology.predicates[self._id]

    def _types(self) -> list[str | None]:
        return [self._predicate.roles[role].type for role in self._sides]

    def _closures(self) -> list[Predicate]:
        rules, iri = self._writer.ontology.rules.values(), self._predicate.declared.iri
        return [rule for rule in rules if rule.declared.iri == iri]

    def _inverses(self) -> list[Predicate]:
        """The imported rules that turn it, or its closure, round."""
        ontology, alike = self._writer.ontology, [self._predicate, *self._closures()]
        imported = (rule for rule in ontology.rules.values() if _is_imported(rule))
        return [rule for rule in imported if inverse_of(rule, ontology) in alike]

    def _fit_object(self) -> None:
        """Have it take values or entities as the file's triples do, if nothing stored minds."""
        property, (_, old) = self._property, self._types()
        objects = [object for _, object in property.pairs]
        new = old
        if old is None and property.range in VALUE_TYPES:
            new = property.range
        elif self._is_imported and objects:
            if not any(isinstance(object, RdfLiteral) for object in objects):
                new = property.range if old in VALUE_TYPES else old
            elif property.range in VALUE_TYPES:
                new = property.range if old == "text" else value_type_named(old or "") or old
        if new != old:
            self._try([_retyped(self._predicate, {self._sides[1]: new})])

    def _fit_types(self, properties: Properties) -> None:
        """Narrow its roles to the file's domain and range, and widen them to the file's triples."""
        property, old, fits = self._property, self._types(), self._writer.ontology.fits
        said = [property.domain, property.range]
        if self._is_imported:
            narrowest = [
                new if fits(new, own) and new not in VALUE_TYPES else own
                for new, own in zip(said, old, strict=True)
            ]
            is_symmetric = bool(self._predicate.pair)
            types = properties.widened(property, narrowest, is_symmetric)
            if narrowest != old:
                self._narrow_entities(dict(zip(self._sides, types, strict=True)))
            if not self._retype(types):
                wide = properties.widened(property, old, is_symmetric)
                by_halves = [[types[0], wide[1]], [wide[0], types[1]]]
                is_one_type = is_symmetric or SYMMETRIC in property.traits
                for fallback in [wide] if is_one_type else [*by_halves, wide]:
                    if self._retype(fallback):
                        break
        for side, wanted, before, type in zip(
            (DOMAIN, RANGE), said, old, self._types(), strict=True
        ):
            if lost := [one for one in (wanted, before) if one and not fits(type, one)]:
                properties.count_widened(property, side, lost[0])

    def _retype(self, types: list[str | None]) -> bool:
        """Give its roles some types, and those of the rules that follow it too."""
        if types == self._types():
            return True
        by_role = dict(zip(self._sides, types, strict=True))
        turned = {SUBJECT: by_role[OBJECT], OBJECT: by_role[SUBJECT]}
        changed = [_retyped(one, by_role) for one in (self._predicate, *self._closures())]
        return self._try([*changed, *(_retyped(rule, turned) for rule in self._inverses())])

    def _narrow_entities(self, by_role: Mapping[str, str | None]) -> None:
        """Give the entities of its stored statements their roles' types, if those are narrower."""
        writer, stored = self._writer, StoredStatements(self._writer.tx, self._writer.space)
        used = {pair for one in stored.believed(self._id) for pair in one.content.entities}
        stored.entities.load(id for _, id in used)
        narrowed: dict[str, str | None] = {}
        for role, id in sorted(used, reverse=True):
            entity, wanted = stored.entities.ref(id), by_role[role]
            own = narrowed.get(entity.id, entity.type)
            if writer.ontology.fits(wanted, own) and not writer.ontology.fits(own, wanted):
                narrowed[entity.id] = wanted
        writer.binder.bind(
            [Mention(id=id, type=type) for id, type in narrowed.items()], writer.tx.stamp()
        )

    def _describe(self) -> None:
        """Give it the file's description and label, unless it has others, which are counted."""
        described, own = self._property.described, self._predicate
        if own.declared.iri != described.iri:  # the property is its inverse
            rules = self._writer.ontology.rules.values()
            own = next(rule for rule in rules if rule.declared.iri == described.iri)
        declared, roles = own.declared, [role.type for role in own.roles.values()]
        if described.description and not declared.description:
            declared = replace(declared, description=described.description)
        if self._is_imported and declared.label == label_of(described.unlabelled(), *roles):
            declared = replace(declared, label=label_of(described, *roles))
        if declared != own.declared:
            self._try([declared], (described.iri, LABEL, RdfLiteral(described.label)))
        if described.description not in (None, declared.description):
            described.count_other(COMMENT, described.description)
        if described.label and described.wording() not in (declared.label or ""):
            described.count_other(LABEL, described.label)

    def _try(self, declarations: Sequence[Declare], triple: Triple | None = None) -> bool:
        """Make a change, and say whether it was made. If it is refused, any `triple` is counted."""
        try:
            with self._writer.tx.savepoint():
                self._declare(declarations)
        except (InvalidError, ForbiddenError) as error:
            self._writer.binder.forget()
            if triple:
                self._triples.count("changes to predicates that were refused", triple, error)
            return False
        return True


def _is_imported(predicate: Predicate) -> bool:
    """Whether an import made it. One that a person declared keeps its types and its wording."""
    return bool(predicate.declared.iri) and [*predicate.roles] == [SUBJECT, OBJECT]


def _retyped(predicate: Predicate, types: Mapping[str, str | None]) -> Declare:
    label = with_roles(
        predicate.declared.label or "",
        lambda role: replace(role, type=types.get(role.id, role.type)),
    )
    return replace(predicate.declared, label=label)
