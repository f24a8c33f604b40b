"""The content of each statement in our own export, as a draft for the writer."""

from __future__ import annotations

import re

from hitherto.errors import InvalidError
from hitherto.exchange.rdf.literals import value_of
from hitherto.exchange.rdf.owl.individuals import Individuals
from hitherto.exchange.rdf.own_export import OwnStatement
from hitherto.exchange.rdf.vocabulary import RdfLiteral
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.content import Draft, Mention
from hitherto.ontology.schema.label import own_label


def draft_of(statement: OwnStatement, writer: Writer, individuals: Individuals) -> Draft:
    """A statement's draft. One that does not fit its predicate, or its label, is refused."""
    if statement.predicate:
        return _declared(statement, writer, individuals)
    return _own(statement, individuals)


def _declared(statement: OwnStatement, writer: Writer, individuals: Individuals) -> Draft:
    """The draft of a statement of a predicate. Several fillers are in the order of its text."""
    tx, predicate = writer.tx, writer.ontology.predicate(statement.predicate)
    fillers: dict[str, list[tuple[int, object]]] = {}
    for name, term in statement.fillers:
        filler: object
        if isinstance(term, RdfLiteral):
            filler, words = value_of(term, predicate.role(name).type or "", tx.zone), term.text
        else:
            filler, words = individuals.mention(term), individuals.name(term)
        fillers.setdefault(name, []).append((statement.text.find(words), filler))
    in_order = {
        name: [filler for _, filler in sorted(own, key=lambda pair: pair[0])]
        for name, own in fillers.items()
    }
    return predicate.draft(in_order, tx.zone, tx.now)


def _own(statement: OwnStatement, individuals: Individuals) -> Draft:
    """The draft of a statement with a label of its own."""
    label, nodes = statement.label, [(role, str(term)) for role, term in statement.fillers]
    if label is None:
        status, names = (
            statement.qualities.get("status", ""),
            [individuals.name(n) for _, n in nodes],
        )
        label, order = _label_from_text(statement.text, status, names)
        nodes = [(str(number), nodes[place][1]) for number, place in enumerate(order, 1)]
    by_role, roles = dict(nodes), [role.id for role in own_label(label).roles]
    if not label or roles != [str(n + 1) for n in range(len(nodes))] or {*roles} != {*by_role}:
        raise InvalidError("its label does not have a place for each of its entities")
    mentions: list[tuple[str, Mention]] = [(r, individuals.mention(by_role[r])) for r in roles]
    return Draft("", tuple(mentions), kind=statement.kind, label=label)


def _label_from_text(text: str, status: str, names: list[str]) -> tuple[str, list[int]]:
    """The label of its own that a text has, and the place among `names` of each of its entities.

    It is for the exports of format 1, which gave no labels.
    """
    order: list[int] = []

    def placeholder(found: re.Match[str]) -> str:
        if found[0] not in names:
            return found[0] * 2
        order.append(names.index(found[0]))
        return f"{{{len(order)}}}"

    longest_first = sorted(names, key=len, reverse=True)
    pattern = "|".join([*(rf"(?<!\w){re.escape(name)}(?!\w)" for name in longest_first), "[{}]"])
    return re.sub(pattern, placeholder, text.removesuffix(f" ({status})")), order
