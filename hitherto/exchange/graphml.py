"""GraphML: entities and statements as nodes, participants and links as edges."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import chain
from typing import Any, BinaryIO
from urllib.parse import quote
from xml.sax.saxutils import XMLGenerator
from xml.sax.xmlreader import AttributesImpl

from hitherto.exchange.exported_graph import FIELDS, ExportedGraph
from hitherto.ontology.claims.content import EntityRef
from hitherto.ontology.fold.rows import Version
from hitherto.results.rows import shown

_KEYS = {
    "node": (*(name for name in FIELDS if name != "id"), "label", "name", "type", "aliases"),
    "edge": ("relation", "role", "position"),
}
_TYPES = {"certain": "boolean", "confidence": "double", "importance": "int", "position": "int"}


def write_graphml(exported: ExportedGraph, file: BinaryIO) -> None:
    """Write the graph as directed GraphML. A statement's values are its `value.ROLE` attributes."""
    xml = XMLGenerator(file, "utf-8", short_empty_elements=True)

    def element(tag: str, attributes: dict[str, str], data: Mapping[str, Any]) -> None:
        xml.startElement(tag, AttributesImpl(attributes))
        for key, value in data.items():
            if text := shown(value):
                xml.startElement("data", AttributesImpl({"key": key}))
                xml.characters(text)
                xml.endElement("data")
        xml.endElement(tag)
        xml.ignorableWhitespace("\n")

    def edge(source: Version, target: Version | EntityRef, **data: Any) -> None:
        element("edge", {"source": _node(source), "target": _node(target)}, data)

    xml.startDocument()
    xml.startElement("graphml", AttributesImpl({"xmlns": "http://graphml.graphdrawing.org/xmlns"}))
    values = exported.value_roles
    for owner, keys in _KEYS.items():
        for key in (*keys, *(f"value.{role}" for role in sorted(values) if owner == "node")):
            named = {"attr.name": key, "attr.type": _TYPES.get(key, "string")}
            element("key", {"id": key, "for": owner, **named}, {})
    xml.startElement("graph", AttributesImpl({"edgedefault": "directed"}))
    for entity, aliases in exported.entities():
        data = {"kind": "entity", "label": entity.name, "name": entity.name, "type": entity.type}
        element("node", {"id": _node(entity)}, {**data, "aliases": aliases, "space": entity.space})
    for version in chain.from_iterable(exported.statements()):
        fields = exported.fields(version)
        fields["label"] = fields["text"]
        del fields["id"]
        for role, value in exported.values(version):
            fields.setdefault(f"value.{role}", []).append(value)
        element("node", {"id": _node(version)}, fields)
        for position, (role, entity) in enumerate(exported.participants(version)):
            edge(version, entity, relation="participant", role=role, position=position)
    for tail, kind, head in exported.links():
        edge(tail, head, relation=kind)
    xml.endElement("graph")
    xml.endElement("graphml")
    xml.endDocument()


def _node(thing: Version | EntityRef) -> str:
    """The id of a node: its kind, its space and its own id."""
    kind = "statement" if isinstance(thing, Version) else "entity"
    return ":".join((kind, quote(thing.space, safe=""), quote(thing.id, safe="")))
