"""Following the renames in our own export, in a store that still has the former names."""

from __future__ import annotations

from collections.abc import Iterator

from hitherto.exchange.rdf.triples import Triples
from hitherto.exchange.rdf.vocabulary import FORMER_NAME, LABEL, MODEL, PREDICATE, ROLE, local_name
from hitherto.graph.writing import evolving
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import RenameDeclared
from hitherto.ontology.names import checked_identifier
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.label import parse_label


def follow_renames(writer: Writer, triples: Triples) -> None:
    """Take the former names of types, predicates and roles, and rename those that have one."""
    renamed = [node for node in triples.subjects() if triples.objects(node, FORMER_NAME)]
    for node in sorted(renamed, key=lambda node: node.startswith(ROLE)):
        former = triples.take_texts(node, FORMER_NAME)
        if change := next(_changes(writer.ontology, triples, node, former), None):
            checked_identifier(change.name, f"a {change.kind}")
            evolving.rename(writer, change, writer.tx.stamp())
            writer.notices.append(f"the {change.kind} `{change.id}` is renamed to `{change.name}`")


def _changes(
    ontology: Ontology, triples: Triples, node: str, former: list[str]
) -> Iterator[RenameDeclared]:
    """A rename for each former name that the store has, if it lacks the node's own name."""
    name = triples.text(node, MODEL + "name") or local_name(node)
    if node.startswith(ROLE):
        owner, _, name = name.rpartition(".")
        if (predicate := ontology.named(owner)) and not predicate.role_named(name):
            for role in filter(None, map(predicate.role_named, former)):
                yield RenameDeclared("role", role.id, name, predicate.id)
    elif node.startswith(PREDICATE):
        words = parse_label(triples.text(node, LABEL) or "").words
        for predicate in filter(None, map(ontology.named, former)):
            if not ontology.named(name) and predicate.label.words == words:
                yield RenameDeclared("predicate", predicate.id, name)
    elif not ontology.has_type(name):
        for old in filter(ontology.has_type, former):
            yield RenameDeclared("type", ontology.type(old), name)
