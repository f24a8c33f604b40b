"""Classes as entity types. Types form a tree, so a class keeps one of its parents."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from hitherto.errors import LimitError
from hitherto.exchange.rdf.owl.naming import Described, free_name
from hitherto.exchange.rdf.triples import Triples
from hitherto.exchange.rdf.vocabulary import (
    BUILT_IN,
    COMMENT,
    DOMAIN,
    LABEL,
    MODEL,
    OWL,
    RANGE,
    RDFS,
    SUBCLASS,
    TOPS,
    TYPE,
    A,
    RdfTerm,
    is_blank,
    local_name,
    shortened,
)
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.claims.content import VALUE_TYPES
from hitherto.ontology.schema.declarations import Ontology

MAX_DECLARATIONS = 20_000
_MAX_DEPTH = 100
_METACLASSES = OWL + "Class", RDFS + "Class"


class Classes:
    """The classes that a file declares or uses, each with the id of its type."""

    def __init__(self, triples: Triples, ontology: Ontology, may_change: bool) -> None:
        """Take the triples that describe them.

        If it `may_change` a type that the store has, that gets any IRI, parent or description that
        it lacks.
        """
        self._triples = triples
        self.ids: dict[str, str] = {}
        """By IRI."""
        self._types = dict(ontology.types)
        self._ontology, self._may_change = ontology, may_change
        self._strays: dict[str, set[str]] = defaultdict(set)
        """By type, those that are below it in the file, and not in the tree."""
        iris = sorted(self._found())
        check_count(len(iris), "classes")
        by_iri = {declared.iri: id for id, declared in ontology.types.items()}
        for iri in sorted(iris, key=lambda iri: (iri not in by_iri, not iri.startswith(TYPE))):
            self._name(iri, by_iri.get(iri))
        self._place({iri: self._take_parents(iri) for iri in iris})

    def declarations(self) -> list[Declare]:
        """The types that are new or have changed, each after its parent."""
        changed = (one for id, one in self._types.items() if one != self._ontology.types.get(id))
        return sorted(changed, key=lambda one: (len(self.lineage(one.name)), one.name))

    def lineage(self, type: str | None) -> list[str]:
        """A type and its ancestors, the nearest first."""
        ids = []
        while type is not None:
            ids.append(type)
            type = self._types[type].parent if type in self._types else None
            if len(ids) > _MAX_DEPTH:
                raise LimitError(f"classes may be {_MAX_DEPTH} deep, and {ids[0]} is deeper")
        return ids

    def fits(self, type: str | None, wanted: str | None) -> bool:
        """As `Ontology.fits`, with the file's types."""
        return wanted is None or wanted in self.lineage(type)

    def above_all(self, types: Iterable[str | None]) -> str | None:
        """The narrowest type that all of some fit, if there is one."""
        first, *others = map(self.lineage, types) if (types := list(types)) else [[]]
        return next((type for type in first if all(type in other for other in others)), None)

    def for_a_role(self, property: str, side: str) -> str | None:
        """Take a property's domain or range, as the narrowest type that has all of its members."""
        wanted: list[str | None] = []
        for term in self._triples.take_nodes(property, side):
            union = self._triples.nodes(term, OWL + "unionOf") if is_blank(term) else []
            members = self._triples.members(union[0]) if union else [term]
            wanted += (self.ids.get(one) if isinstance(one, str) else None for one in members)
            if not union and term not in self.ids and term not in TOPS:
                self._triples.add(property, side, term)
        type = self.above_all([*wanted, *(one for id in wanted for one in self._strays[id or ""])])
        if narrower := [one for one in wanted if one and one != type]:
            self.count_widened(property, side, narrower[0])
        return type

    def count_widened(self, property: str, side: str, type: str) -> None:
        """Count a domain or a range that a role does not get as its type."""
        iri = (type in self._types and self._types[type].iri) or TYPE + type
        self._triples.count("domains and ranges that were widened", (property, side, iri))

    def _found(self) -> set[str]:
        triples, found, datatypes = self._triples, set[RdfTerm](), set[str]()
        stored = {declared.iri for declared in self._ontology.types.values()}
        for subject in triples.subjects():
            types, parents = triples.nodes(subject, A), triples.nodes(subject, SUBCLASS)
            found.update(types, parents)
            if parents or subject in stored or any(type in _METACLASSES for type in types):
                found.add(subject)
            if RDFS + "Datatype" in types:
                datatypes.add(subject)
            for term in triples.nodes(subject, DOMAIN) + triples.nodes(subject, RANGE):
                unions = triples.nodes(term, OWL + "unionOf")
                found.update([term], *map(triples.members, unions))
        iris = (term for term in found - datatypes if isinstance(term, str))
        return {iri for iri in iris if not (is_blank(iri) or iri.startswith(BUILT_IN))}

    def _name(self, iri: str, id: str | None) -> None:
        """Find or make a class's type. One of the same name that has no IRI is taken to be it."""
        triples, ontology = self._triples, self._ontology
        triples.take(iri, A, lambda term: term in _METACLASSES)
        described, is_own = Described(triples, iri), iri.startswith(TYPE)
        name = local_name(iri) if is_own else described.identifier()
        name = triples.take_text(iri, MODEL + "name") or (
            name.title() if name in VALUE_TYPES else name
        )
        namesake = ontology.types.get(ontology.type_id(name) or "")
        if id is None and namesake and (is_own or not self._types[namesake.name].iri):
            id = namesake.name
            if not is_own:
                triples.report.notices.append(f"{shortened(iri)} is taken to be the type {name}")
        if id is None:
            id = free_name(name, lambda name: name in self._types or ontology.has_type(name))
            self._types[id] = Declare(id, "entity")
            if id != name:
                triples.report.notices.append(f"{name} is taken, so {shortened(iri)} is {id}")
        self.ids[iri], old = id, self._types[id]
        if self._is_open(id):
            description = old.description or described.description
            self._types[id] = replace(
                old, description=description, iri=old.iri or (None if is_own else iri)
            )
        if described.description not in (None, self._types[id].description):
            described.count_other(COMMENT, described.description)
        if described.label and _letters(described.label) != _letters(name):
            described.count_other(LABEL, described.label)

    def _is_open(self, id: str) -> bool:
        return self._may_change or id not in self._ontology.types

    def _take_parents(self, iri: str) -> list[str]:
        """The ids of a class's parents, with those of its own namespace first."""
        taken = self._triples.take(iri, SUBCLASS, lambda term: term in self.ids or term in TOPS)
        namespace = iri.removesuffix(local_name(iri))
        parents = [str(term) for term in taken if term in self.ids and term != iri]
        return [self.ids[one] for one in sorted(parents, key=lambda p: not p.startswith(namespace))]

    def _place(self, parents: dict[str, list[str]]) -> None:
        """Give each type the first parent that makes no cycle, and count what that leaves out."""
        above = {self.ids[iri]: own for iri, own in parents.items()}
        for id, own in above.items():
            implied = (
                {one for parent in own for one in self._ancestors(parent, above)} if own[1:] else ()
            )
            nearest = sorted(own, key=lambda parent: parent in implied)
            parent = next((one for one in nearest if id not in self.lineage(one)), None)
            if parent and self._is_open(id) and not self._types[id].parent:
                self._types[id] = replace(self._types[id], parent=parent)
        for iri, own in parents.items():
            lineage = self.lineage(id := self.ids[iri])
            for parent in (one for one in own if one not in lineage):
                other = self._types[parent].iri or TYPE + parent
                self._triples.count("second superclasses", (iri, SUBCLASS, other))
                for ancestor in {parent, *self._ancestors(parent, above)}.difference(lineage):
                    self._strays[ancestor].add(id)

    def _ancestors(self, id: str, above: dict[str, list[str]]) -> set[str]:
        """All that is above a type in the file, by any of its parents."""
        found: set[str] = set()
        waiting = set(above.get(id, ()))
        while waiting:
            found |= waiting
            waiting = {parent for one in waiting for parent in above.get(one, ())} - found
        return found


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def check_count(count: int, what: str) -> None:
    """Refuse more classes, or more properties, than one file may have."""
    if count > MAX_DECLARATIONS:
        raise LimitError(f"a file may have {MAX_DECLARATIONS:,} {what}, and this has {count:,}")
