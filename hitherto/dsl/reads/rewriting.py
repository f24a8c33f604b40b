"""Rewriting a recursive rule, so that its work from one entity follows the answer.

Asked about one entity, many rules as they are written would derive every pair among the entities
that they reach from it. A closure adds a link at a time, and derives only that entity's pairs.
"""

from __future__ import annotations

from msgspec.structs import replace

from hitherto.dsl.reads.chains import IN_A_RULE, closure, pair_pattern
from hitherto.graph.query_tree import Group, Pattern, Rule, Var, always_bound
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.schema.predicate import Predicate


def rewritten(rule: Rule) -> list[Rule]:
    """The rules that derive the same facts as one, the first of them under its name."""
    roles = rule.predicate.roles.values()
    if len(roles) != 2 or any(role.takes_value or role.optional for role in roles):
        return [rule]
    return _as_transitive(rule) or _as_linear(rule, kept=1) or _as_linear(rule, kept=0) or [rule]


def _as_transitive(rule: Rule) -> list[Rule]:
    """A rule with the derivation `r(?a, ?m), r(?m, ?b)`, as the closure of its others."""
    first, last = rule.predicate.roles

    def is_transitivity(derivation: Group) -> bool:
        ends = [_ends(rule, part) for part in derivation.required]
        vias = {name for pair in ends for name in pair} - {first, last}
        is_plain = len(ends) == 2 and derivation == Group(derivation.required)
        return is_plain and any(set(ends) == {(first, via), (via, last)} for via in vias)

    others = tuple(one for one in rule.derivations if not is_transitivity(one))
    if len(others) in (0, len(rule.derivations)):
        return []
    step = replace(rule, name=f"{rule.name} in one step", derivations=others)
    return [closure(rule.name, rule.predicate, step.name), step]


def _as_linear(rule: Rule, kept: int) -> list[Rule]:
    """A rule with a derivation that takes a step, and hands the role at `kept` on to itself.

    That is as good as can be when that role is known. For the other, it becomes a closure of the
    step, joined with the other derivations.
    """
    roles = list(rule.predicate.roles.values())
    found = [(one, *step) for one in rule.derivations if (step := _step(rule, one, kept))]
    if len(found) != 1 or len(rule.derivations) == 1:
        return []
    [(recursive, via, rest)], moved = found, roles[1 - kept]
    names = (moved.id, via) if kept else (via, moved.id)
    label = " … ".join(
        f"{{{name}:{moved.type}}}" if moved.type else f"{{{name}}}" for name in names
    )
    pair = Predicate(Declare(rule.name, "rule", label=label))
    step_rule = Rule(f"a step of {rule.name}", pair, (rest,))
    steps = closure(f"steps of {rule.name}", pair, step_rule.name)
    others = tuple(one for one in rule.derivations if one is not recursive)
    base = replace(rule, name=f"{rule.name} without a step", derivations=others)
    ends = (via, roles[1].id) if kept else (roles[0].id, via)
    joined = pair_pattern(steps.name, pair, *names), pair_pattern(base.name, rule.predicate, *ends)
    unrolled = (*others, Group(joined))
    forwards, backwards = (unrolled, rule.derivations) if kept else (rule.derivations, unrolled)
    return [replace(rule, derivations=forwards, backwards=backwards), base, steps, step_rule]


def _step(rule: Rule, derivation: Group, kept: int) -> tuple[str, Group] | None:
    """The variable by which a derivation goes on to its own rule, and the rest of the derivation.

    It is None unless the rest binds that and the other role, and has nothing to do with `kept`.
    """
    roles = list(rule.predicate.roles)
    for part in derivation.required:
        if (ends := _ends(rule, part)) and ends[kept] == roles[kept]:
            via = ends[1 - kept]
            rest = replace(
                derivation, required=tuple(p for p in derivation.required if p is not part)
            )
            is_bound = {via, roles[1 - kept]} <= always_bound(rest)
            if (
                is_bound
                and via not in roles
                and via.isidentifier()
                and roles[kept] not in rest.names()
            ):
                return via, rest
    return None


def _ends(rule: Rule, part: object) -> tuple[str, ...]:
    """The two variables of a plain pattern of the rule itself; or else nothing."""
    if not isinstance(part, Pattern) or (part.predicate, part.context) != (rule.name, IN_A_RULE):
        return ()
    terms = [dict(part.arguments).get(role) for role in rule.predicate.roles]
    names = tuple(term.name for term in terms if isinstance(term, Var))
    return names if len(names) == 2 else ()
