"""Individuals as entities: their ids, names and types, and which of them are the same."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterator
from typing import NamedTuple

from hitherto.exchange.rdf.owl.blank_nodes import blank_ids
from hitherto.exchange.rdf.owl.classes import Classes
from hitherto.exchange.rdf.triples import Triples
from hitherto.exchange.rdf.vocabulary import (
    BUILT_IN,
    COMMENT,
    DIFFERENT,
    LABEL,
    MODEL,
    RDF,
    RDFS,
    SAME,
    SKOS,
    TOPS,
    A,
    RdfLiteral,
    RdfTerm,
    id_for,
    is_blank,
    local_name,
)
from hitherto.graph.transactions.units import JoinedUnits
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.content import Mention
from hitherto.ontology.names import MAX_NAME, digest, name_key
from hitherto.spool import in_parts

_NAMING = LABEL, SKOS + "prefLabel", SKOS + "altLabel"
_TITLES = "http://purl.org/dc/terms/title", "http://purl.org/dc/elements/1.1/title"
_ANNOTATIONS = COMMENT, RDFS + "seeAlso", RDFS + "isDefinedBy", RDF + "value", RDFS + "member"
"""The built-in properties that can say something of an individual."""
_OF_ANYTHING = A, SAME, DIFFERENT, MODEL + "named", *_NAMING, *_ANNOTATIONS


class _Individual(NamedTuple):
    """An entity as a file has it, but for its type."""

    id: str
    names: list[str]
    """Its name, and then its aliases."""
    is_named: bool
    """Its name is a label's, and not made up from its IRI."""


class Individuals:
    """The things in a file that are not part of its ontology, and the triples between them."""

    def __init__(
        self, triples: Triples, classes: Classes, properties: Container[str], source: str
    ) -> None:
        """Take their triples. `source` tells this file's blank nodes from any other's."""
        self._triples, self._classes, self._blank_ids = triples, classes, blank_ids(triples, source)
        self.by_node: dict[str, _Individual] = {}
        self.pairs: dict[str, list[tuple[str, RdfTerm]]] = defaultdict(list)
        """By property, the subject and the object of each triple about an individual."""
        self._same = JoinedUnits()
        self._types: dict[str, str | None] = {}
        """By the node that stands for those that are the same."""
        subjects = triples.subjects()
        self._constructs = set(filter(self._is_construct, subjects))
        own = [
            subject
            for subject in subjects
            if triples.properties(subject)
            and not (subject in self._constructs or subject in classes.ids or subject in properties)
        ]
        for subject in own:
            self.include(subject)
        for subject in own:
            self._take_pairs(subject)
        for subject, object in self.pairs.get(SAME, ()):
            self._same.join_all([subject, str(object)])

    def include(self, node: str) -> None:
        """Make an entity of a node, unless it has one, and take its labels."""
        if node in self.by_node:
            return
        labels = [text for property in _NAMING for text in self._take_labels(node, property)]
        id = self._blank_ids.get(node) or id_for(node)
        if not 0 < len(id) <= MAX_NAME:
            id = f"e{digest(node)}"
            self._triples.count("IRIs that are too long to keep", (node, A, TOPS[0]))
        names = labels or list(self._other_names(node))
        distinct = {name_key(name): name for name in reversed(names)}
        own = [name for name in dict.fromkeys(names) if distinct[name_key(name)] == name]
        self.by_node[node] = _Individual(id, own or [self.stand_in_name(node)], bool(own))

    def settle_types(self, writer: Writer) -> None:
        """Give each the narrowest of its classes, as far as a type that it has already allows."""
        for nodes in in_parts(self.by_node):
            entities = writer.binder.entities()
            stored = entities.refs([self.by_node[node].id for node in nodes])
            for node, entity in zip(nodes, stored, strict=True):
                self.narrow(node, writer.ontology.type_id(entity.type if entity else None))
        ids, lineage = self._classes.ids, self._classes.lineage
        for node in self.by_node:
            own = map(str, self._triples.take(node, A, lambda term: term in ids or term in TOPS))
            for iri in sorted(own, key=lambda iri: -len(lineage(ids.get(iri)))):
                if not self.narrow(node, ids.get(iri)):
                    self._triples.count("second types of individuals", (node, A, iri))

    def type_of(self, node: str) -> str | None:
        """The id of a node's type, so far."""
        return self._types.get(self._same.top(node))

    def narrow(self, node: str, wanted: str | None) -> bool:
        """Give a node a type, if that is narrower than its own; and say whether it then fits."""
        if self._classes.fits(own := self.type_of(node), wanted):
            return True
        if is_narrower := self._classes.fits(wanted, own):
            self._types[self._same.top(node)] = wanted
        return is_narrower

    def mention(self, node: str) -> Mention:
        """A node's entity, as a statement mentions it."""
        return Mention(id=self.by_node[node].id)

    def name(self, node: str) -> str:
        """What a node's entity is called."""
        return self.by_node[node].names[0]

    def stand_in_name(self, node: str) -> str:
        """What a node that has no label is called."""
        if not is_blank(node):
            name = node if node.startswith("mailto:") or node.endswith("/") else local_name(node)
            return (
                _as_name(RdfLiteral(name[:MAX_NAME]))
                or _as_name(RdfLiteral(node[:MAX_NAME]))
                or "?"
            )
        types = map(local_name, self._triples.nodes(node, A))
        return f"an unnamed {next(types, 'thing')[:100]}"

    def _is_construct(self, node: str) -> bool:
        """Whether a node is OWL's own machinery, such as a restriction, a list or a header."""
        types, properties = self._triples.nodes(node, A), self._triples.properties(node)
        if node.startswith(BUILT_IN) or any(
            t.startswith(BUILT_IN) and t not in TOPS for t in types
        ):
            return True
        is_typed = any(type in self._classes.ids or type in TOPS for type in types)
        return not is_typed and any(
            p.startswith(BUILT_IN) and p not in _OF_ANYTHING for p in properties
        )

    def _take_pairs(self, subject: str) -> None:
        for property in self._triples.properties(subject):
            joins = property in (SAME, DIFFERENT)
            if not joins and property.startswith(BUILT_IN) and property not in _ANNOTATIONS:
                continue
            for object in self._triples.take(subject, property):
                if isinstance(object, RdfLiteral) and joins:
                    self._triples.add(subject, property, object)
                elif object == RDF + "nil" or (object in self._constructs and is_blank(object)):
                    kind = "lists and OWL expressions as values"
                    self._triples.count(kind, (subject, property, object))
                else:
                    self.pairs[property].append((subject, object))
                    if isinstance(object, str):
                        self.include(object)

    def _take_labels(self, node: str, property: str) -> list[str]:
        taken = self._triples.take(node, property, _as_name)
        for label in taken:
            self._triples.count_language((node, property, label))
        return list(filter(None, map(_as_name, taken)))

    def _other_names(self, node: str) -> Iterator[str]:
        """What the likes of `foaf:name` and `dc:title` call a node. They stay statements too."""
        naming = [one for one in self._triples.properties(node) if local_name(one) == "name"]
        names = [name for one in (*naming, *_TITLES) for name in self._triples.objects(node, one)]
        return filter(None, map(_as_name, names[:1]))


def _as_name(term: RdfTerm) -> str | None:
    """A literal's text, if an entity can have that as a name."""
    name = term.text.strip() if isinstance(term, RdfLiteral) else ""
    return name if 0 < len(name) <= MAX_NAME and "\0" not in name else None
