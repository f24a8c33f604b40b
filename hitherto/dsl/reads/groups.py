"""Patterns and groups of them, with the variables that each condition may use."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import NamedTuple, cast

from msgspec.structs import replace

from hitherto.dsl.reads.chains import chain_of
from hitherto.dsl.reads.expressions import ExpressionBuilder, Variables
from hitherto.dsl.reads.group_clauses import Inherited, inherited_by, on_own_dates
from hitherto.dsl.syntax import GROUP_CLAUSES, Node
from hitherto.dsl.terms import Terms
from hitherto.errors import LimitError
from hitherto.graph.expression_tree import (
    STATEMENT_FIELDS,
    TENURE_FIELDS,
    Expression,
    Field,
    StatementId,
    conjuncts,
)
from hitherto.graph.query_tree import (
    RULE_TIME,
    Either,
    Group,
    LinkPattern,
    Pattern,
    Rule,
    Var,
)
from hitherto.ontology.claims.bodies import LinkKind
from hitherto.ontology.schema.declarations import Ontology

_MAX_PATTERNS = 50

_Condition = Callable[[dict[str, str]], list[Expression]]
"""Builds conditions, once it is given the types of the variables that they may use."""


class Use(NamedTuple):
    """A pattern where it is written."""

    pattern: Pattern
    node: Node
    within: str | None
    """`not` or `optional`, if it is inside one."""


class Built(NamedTuple):
    """The group of a query or of a derivation, with the names that its rows offer."""

    group: Group
    variables: Variables
    subject: tuple[str, ...]


class _Subject(NamedTuple):
    """The one statement of a part, or one for each side of an `or`; and which fields it has."""

    names: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()


@dataclass(slots=True)
class _Parts:
    """A group whose conditions are not built yet. A plain group inside it is a part of it."""

    within: str | None
    required: list[Pattern | LinkPattern | list[_Parts]] = field(default_factory=list)
    optional: list[_Parts] = field(default_factory=list)
    excluded: list[_Parts] = field(default_factory=list)
    conditions: list[_Condition] = field(default_factory=list)


class GroupBuilder:
    """Builds the group of one query, or of one derivation of a rule."""

    def __init__(self, terms: Terms, ontology: Ontology, has_period: bool = False) -> None:
        """With `has_period`, the query is a series."""
        self.uses: list[Use] = []
        self.chains: dict[str, Rule] = {}
        self.notices: list[str] = []
        self._terms = terms
        self._ontology = ontology
        self._always = ("certain", "period") if has_period else ("certain",)
        self._types: dict[str, str] = {}
        self._statements: dict[str, Inherited] = {}
        self._roles: set[str] = set()
        self._patterns = count()
        self._groups = count(RULE_TIME + 1)

    def build(self, nodes: Sequence[Node], clauses: Mapping[str, Node], outer: Inherited) -> Built:
        """The group of some parts, under clauses. It must find rows, and not only drop them."""
        parts = _Parts(None)
        subject, variables = self._add_group(parts, nodes, clauses, outer)
        group = self._finished(parts, {})
        if not _finds_rows(group):
            word = "optional" if group.optional else "negated"
            hint = "`not` and `optional` can only change the rows that another pattern finds"
            where = "on one side of an `or`, every" if group.required else "every"
            raise self._terms.error(nodes[0], f"{where} pattern is {word}", hint)
        return Built(
            group, variables({name: self._types[name] for name in group.types}), subject.names
        )

    def _add_group(
        self, parts: _Parts, nodes: Sequence[Node], clauses: Mapping[str, Node], outer: Inherited
    ) -> tuple[_Subject, Callable[[dict[str, str]], Variables]]:
        """Add a group's parts to others, and return its subject and the names that it offers."""
        inherited, before = (
            inherited_by(nodes, clauses, outer, self._terms, next(self._groups)),
            set(self._statements),
        )
        subjects = [self._add(parts, node, inherited) for node in nodes]
        positive = [subject for subject in subjects if subject is not None]
        subject = positive[0] if len(positive) == 1 else _Subject()
        own = [name for name in self._statements if name not in before]

        def variables(types: dict[str, str]) -> Variables:
            shared = self._shared([name for name in own if name in types], subject.names)
            return Variables(types, (*subject.fields, *self._always), shared, roles=self._roles)

        def conditions(types: dict[str, str]) -> list[Expression]:
            names = variables(types)._replace(subject=subject.names)
            builder = ExpressionBuilder(self._terms, names, self._ontology)
            return conjuncts(builder.condition(clauses["where"]))

        if "where" in clauses:
            parts.conditions.append(conditions)
        return subject, variables

    def _add(self, parts: _Parts, node: Node, inherited: Inherited) -> _Subject | None:
        """Add one part. It has no subject if it only changes the rows that the others find."""
        match node.kind:
            case "not_pattern" | "optional":
                is_negated = node.kind == "not_pattern"
                inner = _Parts("not" if is_negated else parts.within or "optional")
                (parts.excluded if is_negated else parts.optional).append(inner)
                self._add(inner, node.children[0], inherited)
                return None
            case "either":
                parts.required.append(sides := [_Parts(parts.within) for _ in node.children])
                own = [
                    self._add(s, n, inherited) for s, n in zip(sides, node.children, strict=True)
                ]
                if not all(subject and subject.fields for subject in own):
                    return _Subject()
                names = {name: None for subject in filter(None, own) for name in subject.names}
                return _Subject(tuple(names), min((s.fields for s in filter(None, own)), key=len))
            case "group":
                subject, _ = self._add_group(parts, *parts_and_clauses(node), inherited)
                return subject
        if (number := next(self._patterns)) == _MAX_PATTERNS:
            with self._terms.at(node):
                raise LimitError(f"a query may have {_MAX_PATTERNS} patterns")
        return self._add_pattern(parts, node, inherited, f"#{number}")

    def _add_pattern(self, parts: _Parts, node: Node, inherited: Inherited, name: str) -> _Subject:
        terms, context = self._terms, inherited.context
        pattern: Pattern | LinkPattern
        if node.kind == "linked":
            tail, kind, *plus, head = node.children
            ends = _link_end(tail, terms), _link_end(head, terms)
            pattern = LinkPattern(ends[0], cast(LinkKind, kind.text), ends[1], bool(plus), context)
            subject = _Subject()
        else:
            if node.kind == "chain":
                pattern, rule = chain_of(node, terms, self._ontology, context.status)
                self.chains[rule.name] = rule
                context, subject = replace(context, status=None), _Subject((name,))
            else:
                call = node.children[0] if node.kind == "named" else node
                name = terms.variable(node.children[1]) if node.kind == "named" else name
                pattern = terms.pattern(call, self._ontology, derived=True)
                if predicate := self._ontology.named(pattern.predicate or ""):
                    self._roles.update(role.name for role in predicate.roles.values())
                subject = _Subject(
                    (name,), STATEMENT_FIELDS if context.gap is None else TENURE_FIELDS
                )
            pattern = replace(pattern, alias=name, context=context)
            self.uses.append(Use(pattern, node, parts.within))
        self._note(pattern, node, inherited)
        self._check_order(parts, pattern)
        parts.required.append(pattern)
        for clause in inherited.own_dates:
            parts.conditions.append(partial(on_own_dates, terms, self._ontology, pattern, clause))
        return subject

    def _note(self, pattern: Pattern | LinkPattern, node: Node, inherited: Inherited) -> None:
        """Note the names that a pattern binds. Each must stand for one type of thing throughout."""
        terms = (term for _, term in pattern.arguments) if isinstance(pattern, Pattern) else ()
        variables = [(term.name, term.type) for term in terms if isinstance(term, Var)]
        for name, type in (*variables, *pattern.types.items()):
            if type == "statement":
                self._statements.setdefault(name, inherited)
                type = type if pattern.context.gap is None else "tenure"
            if self._types.setdefault(name, type) != type:
                one, other = _with_article(self._types[name]), _with_article(type)
                message = f"?{name} stands for {one} in one place and {other} in another"
                raise self._terms.error(node, message, "give one of them another name")

    def _check_order(self, parts: _Parts, pattern: Pattern | LinkPattern) -> None:
        """Give a notice if a required pattern seems to go on from an `optional` one."""
        for optional in parts.optional:
            bound = {name for part in parts.required for name in _names(part)}
            for name in pattern.types.keys() & _names(optional) - bound:
                self.notices.append(
                    f"?{name} is required by a pattern after the `optional` one, which is matched "
                    "last; to make both optional, put them in one group"
                )

    def _shared(
        self, statements: list[str], subject: tuple[str, ...]
    ) -> tuple[Expression, ...] | None:
        """Those of a group's statements that hold together, and the windows that cut them."""
        numbers = {name: self._statements[name].context.together for name in statements}
        together = [name for name, number in numbers.items() if number is not None]
        names = together if len({numbers[name] for name in together}) == 1 else subject
        windows = {self._statements[name].window: None for name in names}
        return (*map(Field, names), *filter(None, windows)) or None

    def _finished(self, parts: _Parts, outer: dict[str, str]) -> Group:
        """A group with its conditions, which may use the variables round it."""

        def typed(*some: Pattern | LinkPattern | list[_Parts] | _Parts) -> dict[str, str]:
            return {name: self._types[name] for part in some for name in _names(part)}

        required: list[Pattern | LinkPattern | Either] = []
        for part in parts.required:
            if isinstance(part, list):
                others = outer | typed(*(other for other in parts.required if other is not part))
                required.append(Either(tuple(self._finished(side, others) for side in part)))
            else:
                required.append(part)
        if not (parts.optional or parts.excluded or parts.conditions):
            return Group(tuple(required))
        types, optional = outer | typed(*parts.required), []
        for inner in parts.optional:
            optional.append(self._finished(inner, types))
            types = types | typed(inner)
        excluded = tuple(self._finished(inner, types) for inner in parts.excluded)
        conditions = tuple(one for build in parts.conditions for one in build(types))
        return Group(tuple(required), tuple(optional), excluded, conditions)


def parts_and_clauses(node: Node) -> tuple[list[Node], dict[str, Node]]:
    """The parts of a group or of an `if`, and its clauses by name."""
    clauses = {child.kind: child for child in node.children if child.kind in GROUP_CLAUSES}
    return [child for child in node.children if child.kind not in clauses], clauses


def _names(part: Pattern | LinkPattern | list[_Parts] | _Parts) -> set[str]:
    """The names that a part's rows have."""
    if isinstance(part, Pattern | LinkPattern):
        return set(part.types)
    inner = part if isinstance(part, list) else [*part.required, *part.optional]
    return {name for one in inner for name in _names(one)}


def _finds_rows(group: Group) -> bool:
    return any(
        not isinstance(part, Either) or all(map(_finds_rows, part.branches))
        for part in group.required
    )


def _link_end(node: Node, terms: Terms) -> Var | StatementId | None:
    if node.kind == "anything":
        return None
    if node.kind == "variable":
        return Var(terms.variable(node), "statement")
    return StatementId(terms.id(node))


def _with_article(type: str) -> str:
    return {"entity": "an entity", "text": "text"}.get(type, f"a {type}")
