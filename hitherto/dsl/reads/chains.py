"""Chains, such as `owns+(?a, ?b)`, as the rules that derive their pairs."""

from __future__ import annotations

from functools import partial

from msgspec.structs import replace

from hitherto.dsl.syntax import Node
from hitherto.dsl.terms import Terms
from hitherto.errors import counted
from hitherto.graph.query_tree import RULE_TIME, Context, Group, Pattern, Rule, Var
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.claims.content import Status
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.predicate import Predicate

IN_A_RULE = Context(together=RULE_TIME)
_VIA = "#via"


def chain_of(
    node: Node, terms: Terms, ontology: Ontology, status: Status | None
) -> tuple[Pattern, Rule]:
    """The pattern of a chain whose statements have a status, and the rule that it matches."""
    with terms.at(name := node.children[0]):
        link = ontology.readable(name.text)
    roles = [role.id for role in link.roles.values() if not role.takes_value]
    if len(roles) != 2:
        message = f"a chain needs two roles for entities, and {link.signature} has {len(roles)}"
        raise terms.error(node, message, "declare a rule that picks two, and follow that")
    if len(node.children) > 3:
        message = f"a chain takes 2 arguments, not {counted(len(node.children) - 1, 'argument')}"
        raise terms.error(
            node, message, f"write {link.name}+({', '.join(link.roles[id].name for id in roles)})"
        )
    label = f"{{{roles[0]}}} … {{{roles[1]}}}"
    pair = Predicate(Declare(link.id, "rule", label=label), ontology.renames)
    own = f"{link.id}+" if status == "actual" else f"{link.id}+ {status or 'any'}"
    rule = replace(closure(own, pair, link.id, status), is_chain=True)
    return replace(terms.pattern_of(pair, node), predicate=own), rule


def closure(name: str, pair: Predicate, link: str, status: Status | None = "actual") -> Rule:
    """The rule that joins one or more statements of `link`, whose roles `pair` has too.

    It adds a link at the end that is not known, so that only the one end is ever asked about.
    """
    first, last = pair.roles
    own, step = partial(pair_pattern, name, pair), partial(pair_pattern, link, pair, status=status)
    one = Group((step(first, last),))
    forwards = Group((own(first, _VIA), step(_VIA, last)))
    backwards = Group((step(first, _VIA), own(_VIA, last)))
    return Rule(name, pair, (one, forwards), (one, backwards))


def pair_pattern(
    predicate: str, pair: Predicate, start: str, end: str, status: Status | None = "actual"
) -> Pattern:
    """The pattern, for a derivation, that gives two variables to the roles that `pair` has."""
    arguments = tuple(zip(pair.roles, (Var(start), Var(end)), strict=True))
    return Pattern(predicate, arguments, f"#{start}", "", replace(IN_A_RULE, status=status))
