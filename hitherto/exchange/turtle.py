"""RDF Turtle: statements as n-ary nodes, with OWL-Time and PROV-O, and the ontology as OWL."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, BinaryIO
from urllib.parse import quote

from hitherto.exchange.exported_graph import ExportedGraph
from hitherto.extras import require
from hitherto.ontology.claims.bodies import LINK_KINDS
from hitherto.ontology.claims.content import KINDS, EntityRef, Value
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.schema.declarations import Predicate
from hitherto.ontology.time.instants import instant_text, to_datetime
from hitherto.ontology.time.period import Period

if TYPE_CHECKING:
    from rdflib import Graph
    from rdflib.term import Node

_PREFIXES = {
    "hitherto": "urn:hitherto:model:",
    "type": "urn:hitherto:type:",
    "predicate": "urn:hitherto:predicate:",
    "role": "urn:hitherto:role:",
    "entity": "urn:hitherto:entity:",
    "statement": "urn:hitherto:statement:",
    "source": "urn:hitherto:source:",
    "owl": "http://www.w3.org/2002/07/owl#",
    "prov": "http://www.w3.org/ns/prov#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "time": "http://www.w3.org/2006/time#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}
_MOST_TRIPLES = 50_000
_RANGES = {"text": "xsd:string", "boolean": "xsd:boolean"}
# The precisions that XSD has a type for. Any other period is given by its text and its bounds.
_PRECISIONS = (
    (re.compile(r"(?!0000)\d{4}"), "xsd:gYear", "time:inXSDgYear"),
    (re.compile(r"(?!0000)\d{4}-\d\d"), "xsd:gYearMonth", "time:inXSDgYearMonth"),
    (re.compile(r"(?!0000)\d{4}-\d\d-\d\d"), "xsd:date", "time:inXSDDate"),
)


def write_turtle(exported: ExportedGraph, file: BinaryIO) -> None:
    """Write the ontology, entities, statements and links as Turtle. It needs the `rdf` extra."""
    triples = _Triples(exported)
    triples.ontology()
    for entity, aliases in exported.entities():
        triples.entity(entity, aliases)
        triples.write_if_many(file)
    for versions in exported.statements():
        for version in versions:
            triples.statement(version)
            triples.write_if_many(file)
    for tail, kind, head in exported.links():
        triples.say(triples.node(tail), f"hitherto:{kind}", triples.node(head))
        triples.write_if_many(file)
    _serialize(triples.graph, file)


def _serialize(graph: Graph, file: BinaryIO) -> None:
    from rdflib import XSD, Literal
    from rdflib.plugins.serializers.turtle import TurtleSerializer

    class Exact(TurtleSerializer):
        """Spells each double out, where rdflib's short form would keep only seven digits."""

        def label(self, node: Node, position: int) -> str:
            if isinstance(node, Literal) and node.datatype == XSD.double:
                return node.n3(graph.namespace_manager)
            return super().label(node, position)

    Exact(graph).serialize(file)


class _Triples:
    """Builds the RDF graph of an export."""

    def __init__(self, exported: ExportedGraph) -> None:
        self._exported = exported
        self._rdf = require("rdflib", "rdf")
        self._start()

    def write_if_many(self, file: BinaryIO) -> None:
        """Write the triples so far, and let go of them, if they are many."""
        if self._count > _MOST_TRIPLES:
            _serialize(self.graph, file)
            self._start()

    def _start(self) -> None:
        self.graph, self._count = self._rdf.Graph(bind_namespaces="none"), 0
        for prefix, namespace in _PREFIXES.items():
            self.graph.bind(prefix, namespace)

    def say(self, subject: Node, property: str, *objects: Node | None) -> None:
        """Add a triple for each of the objects that is not None."""
        for object in objects:
            if object is not None:
                self.graph.add((subject, self._name(property), object))
                self._count += 1

    def node(self, thing: Version | EntityRef) -> Node:
        """The IRI of a statement or an entity, made of its space and its id."""
        kind = "statement" if isinstance(thing, Version) else "entity"
        return self._name(f"{kind}:", thing.space, thing.id)

    def ontology(self) -> None:
        """Add the model's own classes and properties, and the store's types and predicates."""
        ontology = self._exported.view.ontology
        self._class("hitherto:Entity", "prov:Entity")
        self._class("hitherto:Statement", "prov:Entity")
        for kind in KINDS:
            self._class(f"hitherto:{kind.title()}", "hitherto:Statement")
        for property in ("participant", *LINK_KINDS):
            node = self._name(f"hitherto:{property}")
            self.say(node, "rdf:type", self._name("owl:ObjectProperty"))
        for type, parent in ontology.parents.items():
            self._class(f"type:{type}", _type(parent), type)
        for space, own in self._exported.view.ontologies.items():
            for name, predicate in own.predicates.items():
                self._predicate(predicate, self._local_name(space, name))

    def entity(self, entity: EntityRef, aliases: list[str]) -> None:
        """Add an entity, with its type, its name and its other names."""
        node = self.node(entity)
        self.say(node, "rdf:type", self._name(_type(entity.type)))
        self.say(node, "rdfs:label", self._literal(entity.name))
        self.say(node, "skos:altLabel", *map(self._literal, aliases))

    def statement(self, version: Version) -> None:
        """Add a statement, with its fillers, its qualities, its time and its sources."""
        node, content, fields = self.node(version), version.content, self._exported.fields(version)
        predicate = content.predicate and self._local_name(version.space, content.predicate)
        type = f"predicate:{predicate}" if predicate else f"hitherto:{content.kind.title()}"
        self.say(node, "rdf:type", self._name(type))
        self.say(node, "rdfs:label", self._literal(fields["text"]))
        for role, entity in self._exported.view.participants(version):
            property = f"role:{predicate}.{role}" if predicate else "hitherto:participant"
            self.say(node, property, self.node(entity))
        for role, value in content.values:
            self.say(node, f"role:{predicate}.{role}", self._literal(value))
        for name in ("status", "confidence", "importance", "ended", "certain"):
            self.say(node, f"hitherto:{name}", self._literal(fields[name]))
        time = self._time(version, fields["valid_from"], fields["valid_to"])
        self.say(node, "time:hasTime", time)
        self.say(node, "prov:generatedAtTime", self._stamp(version.learned_at, "xsd:dateTime"))
        for name in fields["sources"]:
            source = self._name("source:", version.space, name)
            self.say(node, "prov:wasDerivedFrom", source)
            self.say(source, "rdf:type", self._name("prov:Entity"))
            self.say(source, "rdfs:label", self._literal(name))

    def _class(self, name: str, parent: str, label: str | None = None) -> None:
        self.say(self._name(name), "rdf:type", self._name("owl:Class"))
        self.say(self._name(name), "rdfs:subClassOf", self._name(parent))
        self.say(self._name(name), "rdfs:label", self._literal(label))

    def _local_name(self, space: str, predicate: str) -> str:
        """A predicate's name; after its space's, if the spaces that are read differ on it."""
        view = self._exported.view
        own, usual = (one.predicates[predicate] for one in (view.ontologies[space], view.ontology))
        is_usual = own.declared.label == usual.declared.label
        return predicate if is_usual else f"{quote(space, safe='')}:{predicate}"

    def _predicate(self, predicate: Predicate, local_name: str) -> None:
        name = f"predicate:{local_name}"
        self._class(name, f"hitherto:{predicate.kind.title()}", predicate.declared.label)
        for role in predicate.roles.values():
            property = self._name(f"role:{local_name}.{role.name}")
            types = ["owl:DatatypeProperty" if role.takes_value else "owl:ObjectProperty"]
            types += [] if role.many else ["owl:FunctionalProperty"]
            self.say(property, "rdf:type", *map(self._name, types))
            self.say(property, "rdfs:domain", self._name(name))
            if role.takes_value:
                range = _RANGES.get(role.type or "", "rdfs:Literal")
            else:
                range = _type(role.type)
                self.say(property, "rdfs:subPropertyOf", self._name("hitherto:participant"))
            self.say(property, "rdfs:range", self._name(range))

    def _time(self, version: Version, start: Period | None, end: Period | None) -> Node | None:
        """The interval in which a statement holds, or its instant; or None if it has no dates."""
        if version.validity.momentary or not (start or end):
            return self._instant(start)
        interval: Node = self._rdf.BNode()
        self.say(interval, "rdf:type", self._name("time:ProperInterval"))
        self.say(interval, "time:hasBeginning", self._instant(start))
        self.say(interval, "time:hasEnd", self._instant(end))
        return interval

    def _instant(self, period: Period | None) -> Node | None:
        """An OWL-Time instant somewhere in a period, at the precision that the period has."""
        if period is None:
            return None
        instant: Node = self._rdf.BNode()
        self.say(instant, "rdf:type", self._name("time:Instant"))
        self.say(instant, "hitherto:period", self._literal(period.text))
        if period.first == period.last:
            self.say(instant, "time:inXSDDateTimeStamp", self._stamp(period.first))
            return instant
        for form, _, property in _PRECISIONS:
            if form.fullmatch(period.text):
                self.say(instant, property, self._literal(period))
        self.say(instant, "hitherto:earliest", self._stamp(period.first))
        self.say(instant, "hitherto:latest", self._stamp(period.last))
        return instant

    def _stamp(self, instant: int, type: str = "xsd:dateTimeStamp") -> Node | None:
        """An instant as a literal; or None before the year 1, which few readers can hold."""
        return self._literal(instant_text(instant), type) if to_datetime(instant) else None

    def _literal(self, value: Value | None, type: str | None = None) -> Node | None:
        given: Any = value
        if isinstance(value, Period):
            given = value.text
            type = next((type for form, type, _ in _PRECISIONS if form.fullmatch(given)), None)
        datatype = self._name(type) if type else None
        return None if given is None else self._rdf.Literal(given, None, datatype, normalize=False)

    def _name(self, prefixed: str, *path: str) -> Node:
        """The IRI for a prefixed name, followed by the parts of a path, each escaped."""
        prefix, _, local = prefixed.partition(":")
        rest = ":".join(quote(part, safe="") for part in path)
        name: Node = self._rdf.URIRef(_PREFIXES[prefix] + local + rest)
        return name


def _type(name: str | None) -> str:
    return f"type:{name}" if name else "hitherto:Entity"
