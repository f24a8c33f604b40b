"""Rules: checking one that is declared, and compiling those that a question uses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from hitherto.dsl.parser import parse
from hitherto.dsl.reads.chains import IN_A_RULE
from hitherto.dsl.reads.group_clauses import Inherited
from hitherto.dsl.reads.groups import Built, GroupBuilder, Use, parts_and_clauses
from hitherto.dsl.reads.rewriting import rewritten
from hitherto.dsl.syntax import Node, parameters_in
from hitherto.dsl.terms import Terms
from hitherto.errors import Error, InvalidError, LimitError, quoted
from hitherto.graph.expression_tree import SHARED_FIELDS, Operation, walk
from hitherto.graph.query_tree import RULE_TIME, Pattern, Rule, Var, always_bound
from hitherto.ontology.schema.declarations import Ontology, declaration_text
from hitherto.ontology.schema.label import Role
from hitherto.ontology.schema.predicate import Predicate

_MAX_DERIVATIONS = 100
_MAX_DEPTH = 40
"""The most rules that may each rest on the next."""


class Rules:
    """The rules and chains that some patterns use, at any remove, compiled from their text."""

    def __init__(self, terms: Terms, ontology: Ontology) -> None:
        self.notices: list[str] = []
        self._terms = terms
        self._ontology = ontology
        self._rules: dict[str, Rule] = {}
        self._uses: dict[str, tuple[Terms, list[Use]]] = {}
        """By rule, its patterns, and the terms of the script that they are in."""

    def compiled(self, names: Iterable[str | None], chains: Iterable[Rule] = ()) -> dict[str, Rule]:
        """By name, the rules among some predicates, and the chains, with all that those use."""
        self._rules |= {chain.name: chain for chain in chains}
        wanted = set(names)
        while True:
            wanted |= {used for rule in self._rules.values() for used in _used(rule)}
            if not (missing := wanted.intersection(self._ontology.rules) - self._rules.keys()):
                break
            for name in sorted(map(str, missing)):
                self._add_stored(self._ontology.rules[name])
        self._check_recursion()
        rules = {one.name: one for rule in self._rules.values() for one in rewritten(rule)}
        reached = _reached(rules)
        return {
            name: replace(rule, recursion=_recursion(name, reached)) for name, rule in rules.items()
        }

    def add(self, id: str, nodes: Sequence[Node], terms: Terms) -> list[Use]:
        """Compile a rule's derivations, and return their patterns. An unsafe one is refused."""
        if len(nodes) > _MAX_DERIVATIONS:
            raise LimitError(f"a rule may have {_MAX_DERIVATIONS} derivations")
        predicate, derivations = self._ontology.rules[id], []
        uses: list[Use] = []
        self._uses[id] = terms, uses
        for node in nodes:
            builder = GroupBuilder(terms, self._ontology)
            built = builder.build(*parts_and_clauses(node), Inherited(IN_A_RULE))
            for role in predicate.roles.values():
                with terms.at(node):
                    self._check_role(role, built, builder.uses)
            parts = (p for g in built.group.subgroups() for c in g.conditions for p in walk(c))
            if any(
                isinstance(part, Operation) and part.operator in SHARED_FIELDS for part in parts
            ):
                uses += [use._replace(within=use.within or "shared_days") for use in builder.uses]
            else:
                uses += builder.uses
            derivations.append(built.group)
            self._rules |= builder.chains
            self.notices += builder.notices
        self._rules[id] = Rule(id, predicate, tuple(derivations))
        return uses

    def _add_stored(self, predicate: Predicate) -> None:
        """Compile a rule from its stored text. An error has its place in that text."""
        if not predicate.declared.derivations:  # it comes later in the script that is being run
            self._rules[predicate.id] = Rule(predicate.id, predicate, ())
            return
        script = declaration_text(predicate.declared)
        try:
            command, *others = parse(script)
            if others:
                raise InvalidError("it is not one statement")
            self.add(
                predicate.id,
                command.operands[2:],
                Terms(script, {}, self._terms.zone, self._terms.now),
            )
        except Error as error:
            error.message = f"in the rule `{predicate.name}`: {error.message}"
            raise

    def _check_role(self, role: Role, built: Built, uses: Sequence[Use]) -> None:
        """Refuse a derivation that leaves a role open, or fills it with what can never fit."""
        found, wanted = (
            built.variables.types.get(role.id),
            role.type if role.takes_value else "entity",
        )
        if not role.optional and role.id not in always_bound(built.group):
            hint = "use it in a pattern outside `not` and `optional`, and on every side of an `or`"
            raise InvalidError(f"this is unsafe: nothing surely gives ?{role.name} a value", hint)
        if found not in (None, wanted):
            typed = f"{{{role.name}}}" if found == "entity" else f"{{{role.name}:{found}}}"
            hint = "use another variable" if found in ("statement", "tenure") else f"write {typed}"
            raise InvalidError(f"?{role.name} has the type {found}, and its role {wanted}", hint)
        fits = self._ontology.fits
        for use in uses:
            predicate = self._ontology.named(use.pattern.predicate or "")
            if predicate is None or use.pattern not in built.group.required:
                continue
            for name, term in use.pattern.arguments:
                own = predicate.roles[name or ""].type
                if term == Var(role.id) and not (fits(own, role.type) or fits(role.type, own)):
                    type = predicate.roles[name or ""].type_name
                    message = f"?{role.name} has the type {type} in `{predicate.name}`"
                    raise InvalidError(f"{message}, so it never fits its role's {role.type_name}")

    def _check_recursion(self) -> None:
        """Refuse a recursion whose result would depend on the order in which it is worked out."""
        reached = _reached(self._rules)
        if _depth(self._rules, reached) > _MAX_DEPTH:
            raise LimitError(f"rules may rest on one another {_MAX_DEPTH} deep")
        for name, (terms, uses) in self._uses.items():
            recursion = _recursion(name, reached)
            for use in uses:
                if use.pattern.predicate in recursion and (cause := _unsettling(use)):
                    rule, used = map(self._ontology.predicate_name, (name, use.pattern.predicate))
                    message = (
                        f"recursion through {cause} is refused: `{rule}` would need all of "
                        f"`{used}` before that is derived"
                    )
                    hint = "test a rule in that way only from one that it does not use"
                    if terms is self._terms:
                        raise terms.error(use.node, message, hint)
                    raise InvalidError(message, hint)


def checked_derivations(
    id: str, derivations: Sequence[Node], terms: Terms, ontology: Ontology
) -> list[str]:
    """Refuse derivations that a rule of the ontology cannot have. Returns any notices."""
    for node in parameters_in(derivations):
        raise terms.error(node, "a rule is stored, so it cannot take a parameter")
    rules = Rules(terms, ontology)
    uses = rules.add(id, derivations, terms)
    rules.compiled(())
    return [*rules.notices, *_notices_of_events(uses, ontology)]


def check_own_rules(name: str, space: str, terms: Terms, ontology: Ontology) -> None:
    """Refuse a shared rule that cannot be worked out together with a space's own."""
    try:
        Rules(terms, ontology).compiled([name])
    except Error as error:
        message = f"with the rules of the space {quoted(space)}, {error.message}"
        raise InvalidError(message, error.hint) from None


def _notices_of_events(uses: Iterable[Use], ontology: Ontology) -> Iterator[str]:
    for use in uses:
        predicate = ontology.predicates.get(use.pattern.predicate or "")
        if predicate and predicate.kind == "event" and use.pattern.context.together == RULE_TIME:
            yield (
                f"`{predicate.name}` is an event, which counts in a rule only while it happens; "
                f"for its ever having happened, write `({predicate.name}(…) anytime)`"
            )


def _unsettling(use: Use) -> str | None:
    """What makes a pattern depend on all of a rule's facts at once, if anything does."""
    context = use.pattern.context
    if use.within:
        return f"`{use.within}`"
    if context.together != RULE_TIME:
        return "a group with a time of its own"
    if not use.pattern.alias.startswith("#"):
        return "a pattern that is named with `as`"
    return "`continuous`" if context.gap is not None else context.source and "`source`"


def _used(rule: Rule) -> set[str]:
    patterns = (p for group in (*rule.derivations, *rule.backwards) for p in group.patterns())
    return {pattern.predicate or "" for pattern in patterns if isinstance(pattern, Pattern)}


def _reached(rules: Mapping[str, Rule]) -> dict[str, set[str]]:
    """By rule, the rules that it uses, at any remove."""
    direct = {name: _used(rule) & rules.keys() for name, rule in rules.items()}
    reached = {}
    for name in rules:
        found, waiting = set[str](), set(direct[name])
        while waiting:
            found |= waiting
            waiting = {used for one in waiting for used in direct[one]} - found
        reached[name] = found
    return reached


def _recursion(name: str, reached: Mapping[str, set[str]]) -> frozenset[str]:
    return frozenset(other for other in reached[name] if name in reached[other])


def _depth(rules: Mapping[str, Rule], reached: Mapping[str, set[str]]) -> int:
    """The most recursions, or rules outside any, that each rest on the next."""
    depths: dict[str, int] = {}
    for name in sorted(rules, key=lambda name: len(reached[name] | {name})):
        below = reached[name] - _recursion(name, reached)
        depths[name] = 1 + max(map(depths.__getitem__, below), default=0)
    return max(depths.values(), default=0)
