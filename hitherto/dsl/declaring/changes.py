"""`rename`, `drop` and `adopt`: from a command to a change of the ontology."""

from __future__ import annotations

from typing import Literal

from hitherto.dsl.syntax import Command, keyword_text
from hitherto.dsl.terms import Terms
from hitherto.errors import InvalidError
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing import evolving
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Adopt, Drop, RenameDeclared
from hitherto.ontology.schema.declarations import Ontology
from hitherto.results.rows import Rows


def run_change(writer: Writer, command: Command, terms: Terms, stamp: Stamp) -> Rows:
    """Make the change that a command asks for. `adopt` gives the labels that it took, counted."""
    ontology, (first, *others) = writer.ontology, command.operands
    verb, _, kind = command.verb.partition("_")
    if verb == "adopt":
        with terms.at(first):
            predicate = ontology.predicate(first.text)
        label, zone = predicate.declared.label or "", str(writer.tx.zone)
        adopted = evolving.adopt(writer, Adopt(predicate.id, predicate.kind, label, zone), stamp)
        return Rows(("label", "count"), sorted(adopted.items()))
    if kind == "role":
        with terms.at(others[0]):
            predicate = ontology.readable(others[0].text)
        with terms.at(first):
            change = RenameDeclared(
                "role", predicate.role(first.text).id, others[1].text, predicate.id
            )
        evolving.rename(writer, change, stamp)
        writer.notice_hidden_fields(predicate.name)
        return Rows()
    with terms.at(first):
        what, id = _named(ontology, command, kind)
    if verb == "drop":
        evolving.drop(writer, Drop(what, id), stamp)
    else:
        evolving.rename(writer, RenameDeclared(what, id, others[0].text), stamp)
    return Rows()


def _named(
    ontology: Ontology, command: Command, kind: str
) -> tuple[Literal["type", "predicate"], str]:
    """The type or the predicate that a command names. It must be of the kind that it says."""
    name = command.operands[0].text
    if kind == "entity":
        return "type", ontology.type(name)
    predicate = ontology.readable(name)
    if (actual := predicate.declared.kind) != kind:
        verb = keyword_text(command.verb).replace(kind, actual)
        raise InvalidError(f"`{name}` is declared with `{actual}`", f"write `{verb} {name}`")
    return "predicate", predicate.id
