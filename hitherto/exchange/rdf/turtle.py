"""Turtle: statements as n-ary nodes, with OWL-Time and PROV-O, and the ontology as OWL."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count
from typing import Any, BinaryIO
from urllib.parse import quote

from hitherto.exchange.exported_graph import ExportedGraph
from hitherto.exchange.rdf.literals import literal_of, precision_of
from hitherto.exchange.rdf.vocabulary import (
    ANY_ENTITY,
    COMMENT,
    DOMAIN,
    ENTITY,
    FORMER_NAME,
    FUNCTIONAL,
    INVERSE_FUNCTIONAL,
    INVERSE_OF,
    LABEL,
    MODEL,
    OF_THINGS,
    OF_VALUES,
    OWL,
    PREDICATE,
    PREFIXES,
    PROV,
    RANGE,
    RDFS,
    ROLE,
    SAME,
    SKOS,
    SOURCE,
    STATEMENT,
    SUBCLASS,
    SYMMETRIC,
    TIME,
    TRANSITIVE,
    TYPE,
    XSD,
    A,
    RdfLiteral,
    RdfTerm,
    inverse_of,
    iri_in,
    is_blank,
    own_iri,
    subject_and_object,
)
from hitherto.extras import require
from hitherto.graph.querying.usage import former_names
from hitherto.ontology.claims.bodies import LINK_KINDS
from hitherto.ontology.claims.content import KINDS, EntityRef, Mention, Value
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.label import Role
from hitherto.ontology.schema.predicate import Predicate
from hitherto.ontology.time.instants import instant_text, to_datetime
from hitherto.ontology.time.period import Period

_Said = Iterator[tuple[str, str, RdfTerm | None]]
"""Triples. One with no object is left out."""

_RANGES = {"text": XSD + "string", "boolean": XSD + "boolean"}
_IN_XSD = {"gYear": "inXSDgYear", "gYearMonth": "inXSDgYearMonth", "date": "inXSDDate"}


def write_turtle(exported: ExportedGraph, file: BinaryIO) -> None:
    """Write the ontology, entities, statements and links as Turtle. It needs the `rdf` extra."""
    library = require("pyoxigraph", "rdf")

    @lru_cache(maxsize=10_000)
    def node(given: str) -> Any:
        if is_blank(given):
            return library.BlankNode(given[2:])
        try:
            return library.NamedNode(given)
        except ValueError:  # an id that only looks like an IRI
            return library.NamedNode(f"{ENTITY}:{quote(given, safe='')}")

    def term(given: RdfTerm) -> Any:
        if isinstance(given, str):
            return node(given)
        return library.Literal(given.text, datatype=node(given.datatype))

    triples = (
        library.Triple(node(subject), node(property), term(object))
        for subject, property, object in _ExportedTriples(exported).all()
        if object is not None
    )
    library.serialize(triples, file, library.RdfFormat.TURTLE, prefixes=PREFIXES)


class _ExportedTriples:
    """Says an export as triples, a subject at a time."""

    def __init__(self, exported: ExportedGraph) -> None:
        self._exported, self._view = exported, exported.view
        self._blanks = (f"_:b{number}" for number in count())
        self._sources: set[str] = set()
        self._classes = {declared.iri for declared in self._view.ontology.types.values()}
        self._declared = {declared.iri for declared in self._view.ontology.declarations()}

    def all(self) -> _Said:
        """The model's own classes, the ontology, the entities, the statements and the links."""
        yield MODEL + "store", MODEL + "timezone", _literal(str(self._view.zone))
        yield from _class(ANY_ENTITY, PROV + "Entity")
        yield from _class(MODEL + "Statement", PROV + "Entity")
        for kind in (*KINDS, "rule"):
            yield from _class(MODEL + kind.title(), MODEL + "Statement")
        yield from ((MODEL + name, A, OF_THINGS) for name in ("participant", *LINK_KINDS))
        yield from self._ontology()
        for entity, aliases in self._exported.entities():
            yield from self._entity(entity, aliases)
        for versions in self._exported.statements():
            for version in versions:
                yield from self._statement(version)
        for tail, link, head in self._exported.links():
            yield self._node(tail), MODEL + link, self._node(head)

    def _ontology(self) -> _Said:
        view, ontology = self._view, self._view.ontology
        for id, declared in ontology.types.items():
            iri, name = self._type(id), ontology.type_name(id)
            yield from _class(iri, self._type(declared.parent), name)
            yield iri, COMMENT, _literal(declared.description)
            yield iri, MODEL + "name", _literal(name if declared.iri else None)
            yield from _former(iri, former_names(ontology, declared))
        said = set()
        for space, own in view.ontologies.items():
            for predicate in own.all_predicates():
                if (name := self._local_name(space, predicate.id)) not in said:
                    said.add(name)
                    yield from self._predicate(own, predicate, name)
                    yield from self._property(own, predicate)

    def _predicate(self, ontology: Ontology, predicate: Predicate, name: str) -> _Said:
        """A predicate or a rule as a class, with a property for each of its roles."""
        iri, declared = PREDICATE + name, self._exported.spell(ontology, predicate.declared)
        yield from _class(iri, MODEL + declared.kind.title(), declared.label)
        yield iri, COMMENT, _literal(declared.description)
        yield iri, MODEL + "property", declared.iri
        yield from _former(iri, former_names(ontology, predicate.declared))
        for field, value in (
            ("one", " ".join(declared.one)),
            ("per", " ".join(declared.per)),
            ("symmetric", declared.symmetric),
            ("where", declared.where),
            ("derivations", "\n".join(declared.derivations)),
        ):
            yield iri, MODEL + field, _literal(value or None)
        for role in predicate.roles.values():
            property = f"{ROLE}{name}.{role.name}"
            yield from self._typed(property, role)
            yield property, A, None if role.many else FUNCTIONAL
            yield property, DOMAIN, iri
            yield from _former(property, predicate.role_names(role.id)[1:])
            yield (
                property,
                RDFS + "subPropertyOf",
                None if role.takes_value else MODEL + "participant",
            )

    def _property(self, ontology: Ontology, predicate: Predicate) -> _Said:
        """A predicate or a rule that has an IRI, as that property of plain OWL."""
        iri, roles = predicate.declared.iri, subject_and_object(predicate)
        if not (iri and roles) or iri in self._classes:
            return
        used = filter(None, map(ontology.named, predicate.declared.uses))
        if predicate.id in predicate.declared.uses and any(
            p.declared.iri == iri and p is not predicate for p in used
        ):
            yield iri, A, TRANSITIVE
            return
        subject, object = (predicate.roles[id] for id in roles)
        yield from self._typed(iri, object)
        yield iri, DOMAIN, subject.type and self._type(subject.type)
        yield iri, LABEL, _literal(" ".join(predicate.label.words.split()))
        yield iri, COMMENT, _literal(predicate.declared.description)
        rule = {*predicate.one}, {*predicate.per}
        yield iri, A, FUNCTIONAL if rule == ({object.id}, {subject.id}) else None
        yield iri, A, INVERSE_FUNCTIONAL if rule == ({subject.id}, {object.id}) else None
        yield iri, A, predicate.pair and SYMMETRIC
        if other := inverse_of(predicate, ontology):
            yield iri, INVERSE_OF, other.declared.iri

    def _typed(self, property: str, role: Role) -> _Said:
        """The kind and the range of a property whose objects fill a role."""
        yield property, A, OF_VALUES if role.takes_value else OF_THINGS
        values = _RANGES.get(role.type or "", RDFS + "Literal")
        yield property, RANGE, values if role.takes_value else self._type(role.type)

    def _entity(self, entity: EntityRef, aliases: list[str]) -> _Said:
        """An entity, with its type, its names, and the IRIs of those that are merged into it."""
        node, entities = self._node(entity), self._view.entities[entity.space]
        yield node, A, self._type(entity.type)
        yield node, LABEL, _literal(entity.name)
        yield from ((node, SKOS + "altLabel", _literal(alias)) for alias in aliases)
        others = filter(None, map(iri_in, entities.members([entity.id])))
        yield from ((node, SAME, iri) for iri in sorted({*others} - {node}))
        for naming in entities.owners(Mention(id=entity.id)) if aliases else ():
            names = [*(name for name, _ in naming.former), naming.name] if naming.former else []
            for name, since in zip(names, [None, *(on for _, on in naming.former)], strict=False):
                yield node, MODEL + "named", (named := next(self._blanks))
                yield named, LABEL, _literal(name)
                yield named, MODEL + "period", _literal(since and since.text)

    def _statement(self, version: Version) -> _Said:
        """A statement, with its fillers, its qualities, its time and its sources."""
        node, content, fields = self._node(version), version.content, self._exported.fields(version)
        name = content.predicate and self._local_name(version.space, content.predicate)
        yield node, A, PREDICATE + name if name else MODEL + content.kind.title()
        yield node, LABEL, _literal(fields["text"])
        yield node, MODEL + "label", _literal(content.label or None)
        for role, entity in self._exported.participants(version):
            yield node, f"{ROLE}{name}.{role}" if name else ROLE + role, self._node(entity)
            yield node, MODEL + "participant", None if name else self._node(entity)
        for role, value in self._exported.values(version):
            yield node, f"{ROLE}{name}.{role}", _literal(value)
        for field in ("status", "confidence", "importance", "ended", "certain"):
            yield node, MODEL + field, _literal(fields[field])
        yield node, PROV + "generatedAtTime", _stamp(version.learned_at, "dateTime")
        start, latest = fields["valid_from"], version.validity.start_max
        is_explained = start is not None and latest >= start.last
        if not is_explained and latest < min(version.learned_at, version.validity.end_max - 1):
            yield node, MODEL + "startedBy", _stamp(latest)
        sources = {own_iri(SOURCE, version.space, one): one for one in fields["sources"]}
        yield from ((node, PROV + "wasDerivedFrom", source) for source in sources)
        yield from self._time(version, start, fields["valid_to"])
        for source in [source for source in sources if source not in self._sources]:
            self._sources.add(source)
            yield source, A, PROV + "Entity"
            yield source, LABEL, _literal(sources[source])
        yield from self._plain_triples(version)

    def _plain_triples(self, version: Version) -> _Said:
        """A statement as a triple of its predicate's IRI, if it has one and the statement holds."""
        view, content = self._view, version.content
        predicate = view.ontologies[version.space].predicates.get(content.predicate)
        if not (predicate and predicate.declared.iri and content.status == "actual"):
            return
        validity, roles = version.validity, subject_and_object(predicate)
        is_current = validity.start_min <= view.present and (
            validity.momentary or view.present < validity.end_max
        )
        if roles and (is_current or view.when.spans):
            fillers: list[tuple[str, RdfTerm]] = [
                (r, self._node(e)) for r, e in view.participants(version)
            ]
            fillers += [(role, literal_of(value)) for role, value in content.values]
            for subject in (str(term) for role, term in fillers if role == roles[0]):
                yield from (
                    (subject, predicate.declared.iri, t) for r, t in fillers if r == roles[1]
                )

    def _time(self, version: Version, start: Period | None, end: Period | None) -> _Said:
        """The interval in which a statement holds, or its instant; unless it has no dates."""
        node = self._node(version)
        if version.validity.momentary:
            yield from self._instant(node, "hasTime", start)
        elif start or end:
            yield node, TIME + "hasTime", (interval := next(self._blanks))
            yield interval, A, TIME + "ProperInterval"
            yield from self._instant(interval, "hasBeginning", start)
            yield from self._instant(interval, "hasEnd", end)

    def _instant(self, owner: str, property: str, period: Period | None) -> _Said:
        """An OWL-Time instant somewhere in a period, at the precision that the period has."""
        if period is None:
            return
        yield owner, TIME + property, (instant := next(self._blanks))
        yield instant, A, TIME + "Instant"
        yield instant, MODEL + "period", _literal(period.text)
        if period.first == period.last:
            yield instant, TIME + "inXSDDateTimeStamp", _stamp(period.first)
            return
        if precision := precision_of(period):
            yield instant, TIME + _IN_XSD[precision], _literal(period)
        yield instant, MODEL + "earliest", _stamp(period.first)
        yield instant, MODEL + "latest", _stamp(period.last)

    def _node(self, thing: Version | EntityRef) -> str:
        """The IRI of a statement or an entity: the one it came with, or one of its space and id.

        An entity that has the IRI of a class or a property gets another, to be told from that.
        """
        if isinstance(thing, Version):
            return own_iri(STATEMENT, thing.space, thing.id)
        iri = iri_in(thing.id)
        return iri if iri and iri not in self._declared else own_iri(ENTITY, thing.space, thing.id)

    def _type(self, name: str | None) -> str:
        ontology = self._view.ontology
        declared = ontology.types.get(id := ontology.type_id(name) or "")
        return (declared and declared.iri) or (
            f"{TYPE}{ontology.type_name(id)}" if id else ANY_ENTITY
        )

    def _local_name(self, space: str, id: str) -> str:
        """A predicate's name; after its space's, if the spaces that are read differ on it."""
        own, usual = (
            one.readable(id) for one in (self._view.ontologies[space], self._view.ontology)
        )
        is_usual = own is usual or (own.declared.label, own.signature) == (
            usual.declared.label,
            usual.signature,
        )
        return own.name if is_usual else f"{quote(space, safe='')}:{own.name}"


def _class(iri: str, parent: str, label: str | None = None) -> _Said:
    yield iri, A, OWL + "Class"
    yield iri, SUBCLASS, parent
    yield iri, LABEL, _literal(label)


def _former(iri: str, names: Iterable[str]) -> _Said:
    return ((iri, FORMER_NAME, _literal(name)) for name in names)


def _literal(value: Value | None) -> RdfLiteral | None:
    return None if value is None else literal_of(value)


def _stamp(instant: int, type: str = "dateTimeStamp") -> RdfLiteral | None:
    """An instant as a literal; or None before the year 1, which few readers can hold."""
    return RdfLiteral(instant_text(instant), XSD + type) if to_datetime(instant) else None
