"""`entity`, `fact`, `event` and `rule`: from a command, or from a class, to a declaration."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

from msgspec.structs import replace

from hitherto.dsl.declaring.conditions import check_condition
from hitherto.dsl.printer import printed_node
from hitherto.dsl.reads.rules import check_own_rules, checked_derivations
from hitherto.dsl.spelling import Speller, command_of, in_current_names, types_tested
from hitherto.dsl.syntax import Command, nodes_in
from hitherto.dsl.terms import Terms
from hitherto.errors import LimitError, quoted
from hitherto.graph.querying.conflicts import first_breach
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.claims.claim import NO_SPACE
from hitherto.ontology.schema.declarations import Ontology, declaration_text
from hitherto.ontology.schema.predicate import Predicate


def run_declaration(
    writer: Writer, command: Command, terms: Terms, stamp: Stamp, script: Sequence[Command]
) -> None:
    """Declare what a command does. A rule may use those that come later in its script."""
    later = (c for c in script if c.verb == command.verb == "rule" and c.span > command.span)
    heads = [Declare(c.operands[0].text, "rule", label=c.operands[1].text) for c in later]
    _declare(writer, _head(command, terms), command, terms, stamp, heads)
    if command.verb != "entity":
        writer.notice_hidden_fields(command.operands[0].text)


def declare_all(writer: Writer, declarations: Iterable[Declare]) -> list[str]:
    """Declare types, predicates and rules that come ready-made, in order, as a script would.

    Returns the writer's notices.
    """
    tx, all_of_them = writer.tx, list(declarations)
    rules = [
        Declare(one.name, "rule", label=one.label) for one in all_of_them if one.kind == "rule"
    ]
    for declared in all_of_them:
        if not (declared.where or declared.derivations):
            _declare_predicate(writer, declared, tx.stamp())
            continue
        terms = Terms(declaration_text(declared), {}, tx.zone, tx.now)
        _declare(writer, declared, command_of(declared), terms, tx.stamp(), rules)
    return writer.notices


def _head(command: Command, terms: Terms) -> Declare:
    """A command's declaration, without its derivations or its condition."""
    clauses = command.clauses
    fields: dict[str, Any] = {
        name: terms.text(clauses[name].children[0], what)
        for name, what in (("description", "a description"), ("iri", "an IRI"))
        if name in clauses
    }
    if command.operands[1:]:
        fields["parent" if command.verb == "entity" else "label"] = command.operands[1].text
    if "one" in clauses:
        fields["one"], fields["per"] = (
            tuple(role.text for role in side.children) for side in clauses["one"].children
        )
    fields |= {"kind": command.verb, "symmetric": "symmetric" in clauses}
    return Declare(command.operands[0].text, **fields)


def _declare(
    writer: Writer,
    head: Declare,
    command: Command,
    terms: Terms,
    stamp: Stamp,
    later_rules: Sequence[Declare],
) -> None:
    """Declare something, with the derivations or the condition that its command has."""
    if head.kind != "rule" and "where" not in command.clauses:
        _declare_predicate(writer, head, stamp)
        return
    ontology = writer.ontology
    with terms.at(command.operands[1]):
        declared = replace(ontology.in_ids(head), where=None, derivations=())
        later = [one for one in later_rules if not ontology.has(one) and one.name != head.name]
        heads = [*map(ontology.in_ids, later), *ontology.additions(declared)]
        ontology = reduce(Ontology.with_change, heads, ontology)
    speller = Speller(ontology, head, declared, in_ids=True)
    if head.kind == "rule":
        nodes = list(map(speller.respelled, command.operands[2:]))
        writer.notices += checked_derivations(declared.name, nodes, terms, ontology)
        calls = (node for node in nodes_in(nodes) if node.kind in ("call", "chain"))
        uses = tuple(dict.fromkeys(call.children[0].text for call in calls))
        declared = replace(declared, derivations=tuple(map(printed_node, nodes)), uses=uses)
        _declare_rule(writer, replace(declared, tests=types_tested(nodes)), terms, stamp)
        return
    where = speller.respelled(command.clauses["where"].children[0])
    snapshot = writer.tx.snapshot([writer.space])._replace(ontologies={writer.space: ontology})
    check_condition(where, Predicate(declared, ontology.renames), terms, snapshot)
    declared = replace(declared, where=printed_node(where), tests=types_tested([where]))
    _declare_predicate(writer, declared, stamp)


def _declare_predicate(writer: Writer, declared: Declare, stamp: Stamp) -> None:
    """Declare a type or a stored predicate, with a notice of a lost condition or a broken rule."""
    before = writer.ontology
    old = None if declared.kind == "entity" else before.named(declared.name)
    writer.declare(declared, stamp)
    if old and old.declared.where not in (None, declared.where):
        lost = in_current_names(before, old.declared).where
        writer.notices.append(f"`{old.name}` has lost the condition `{lost}`")
    new = writer.ontology.named(declared.name) if old else None
    if old and new and new.one and (new.one, new.per) != (old.one, old.per):
        _notice_breach(writer, new)


def _notice_breach(writer: Writer, predicate: Predicate) -> None:
    """Give a notice if stored facts break a predicate's new exclusive rule."""
    view, rule = writer.view(), predicate.exclusive_rule
    try:
        if breach := first_breach(view, predicate.id):
            first, second = (quoted(view.text(fact)) for fact in breach)
            found = f"stored facts break `{rule}`, as {first} and {second} do, and all stand"
            writer.notices.append(f"{found}; `conflicts` lists them")
    except LimitError:
        writer.notices.append(f"there are too many facts to check against `{rule}` now")


def _declare_rule(writer: Writer, declared: Declare, terms: Terms, stamp: Stamp) -> None:
    """Declare a rule. A change to a shared one must suit every space's own rules too."""
    tx = writer.tx
    before = tx.declared_in(NO_SPACE).rules.get(declared.name)
    writer.declare(declared, stamp)
    if before and before.declared != tx.declared_in(NO_SPACE).rules[declared.name].declared:
        for space in tx.overlay.spaces():
            if space != NO_SPACE and tx.declared_in(space).rules:
                check_own_rules(declared.name, space, terms, tx.ontology(space))
