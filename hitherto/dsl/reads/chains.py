"""Chains, such as `owns+(?a, ?b)`, as the rules that derive their pairs."""

from __future__ import annotations

from msgspec.structs import replace

from hitherto.dsl.syntax import Node
from hitherto.dsl.terms import Terms
from hitherto.errors import counted
from hitherto.graph.query_tree import RULE_TIME, Context, Group, Pattern, Rule, Var
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.claims.content import Status
from hitherto.ontology.schema.declarations import Ontology, Predicate

_IN_A_RULE = Context(together=RULE_TIME)
_VIA = "#via"


def chain_of(
    node: Node, terms: Terms, ontology: Ontology, status: Status | None
) -> tuple[Pattern, Rule]:
    """The pattern of a chain whose statements have a status, and the rule that it matches."""
    with terms.at(name := node.children[0]):
        link = ontology.readable(name.text)
    roles = [role.name for role in link.roles.values() if not role.takes_value]
    if len(roles) != 2:
        message = f"a chain needs two roles for entities, and {link.signature} has {len(roles)}"
        raise terms.error(node, message, "declare a rule that picks two, and follow that")
    if len(node.children) > 3:
        message = f"a chain takes 2 arguments, not {counted(len(node.children) - 1, 'argument')}"
        raise terms.error(node, message, f"write {link.name}+({', '.join(roles)})")
    pair = Predicate(Declare(link.name, "rule", label=f"{{{roles[0]}}} … {{{roles[1]}}}"))
    own = f"{link.name}+" if status == "actual" else f"{link.name}+ {status or 'any'}"
    rule = replace(closure(own, pair, link.name, status), is_chain=True)
    return replace(terms.pattern_of(pair, node), predicate=own), rule


def closure(name: str, pair: Predicate, link: str, status: Status | None = "actual") -> Rule:
    """The rule that joins one or more statements of `link`, whose roles `pair` has too.

    It adds a link at the end that is not known, so that only the one end is ever asked about.
    """
    first, last = pair.roles

    def pattern(predicate: str, start: str, end: str) -> Pattern:
        context = _IN_A_RULE if predicate == name else replace(_IN_A_RULE, status=status)
        return Pattern(predicate, ((first, Var(start)), (last, Var(end))), f"#{start}", "", context)

    one = Group((pattern(link, first, last),))
    forwards = Group((pattern(name, first, _VIA), pattern(link, _VIA, last)))
    backwards = Group((pattern(link, first, _VIA), pattern(name, _VIA, last)))
    return Rule(name, pair, (one, forwards), (one, backwards))


def with_closure(rule: Rule) -> list[Rule]:
    """A rule that says that it is transitive, as a closure of its other derivations; else itself.

    As it is written, it would derive every pair among the entities that are reached from one.
    """
    others = tuple(one for one in rule.derivations if not _is_transitivity(rule, one))
    if len(others) in (0, len(rule.derivations)):
        return [rule]
    step = replace(rule, name=f"{rule.name} in one step", derivations=others)
    return [closure(rule.name, rule.predicate, step.name), step]


def _is_transitivity(rule: Rule, derivation: Group) -> bool:
    """Whether a derivation is just `r(?a, ?m), r(?m, ?b)`, in either order."""
    roles = rule.predicate.roles
    if len(roles) != 2 or any(role.takes_value or role.optional for role in roles.values()):
        return False
    ends = []
    for part in derivation.required:
        if not isinstance(part, Pattern) or (part.predicate, part.context) != (
            rule.name,
            _IN_A_RULE,
        ):
            return False
        ends.append(tuple(dict(part.arguments).get(role) for role in roles))
    first, last = map(Var, roles)
    vias = {end for pair in ends for end in pair if isinstance(end, Var)} - {first, last}
    is_plain = len(ends) == 2 and derivation == Group(derivation.required)
    return is_plain and any(set(ends) == {(first, via), (via, last)} for via in vias)
