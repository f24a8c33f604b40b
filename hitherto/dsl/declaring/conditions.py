"""The `where` of a predicate: checking one that is declared, and testing statements against it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import product
from operator import itemgetter
from typing import Any

from hitherto.dsl.printer import printed_node
from hitherto.dsl.reads.expressions import ExpressionBuilder, Variables
from hitherto.dsl.spelling import Speller, command_of
from hitherto.dsl.syntax import Node, parameters_in
from hitherto.dsl.terms import Terms
from hitherto.errors import InvalidError, LimitError, listed, quoted
from hitherto.graph.expression_tree import (
    COMPARISONS,
    Constant,
    Expression,
    Field,
    Operation,
    fields_in,
    walk,
)
from hitherto.graph.query_tree import Cells
from hitherto.graph.querying.expressions.compiler import Compiler, Getter
from hitherto.graph.reading.view import View
from hitherto.graph.transactions.snapshot import Snapshot
from hitherto.graph.transactions.transaction import RoleCondition
from hitherto.ontology.claims.content import EntityRef, value_text
from hitherto.ontology.schema.declarations import declaration_text
from hitherto.ontology.schema.predicate import Predicate
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.period import instant_period

_MAX_COMBINATIONS = 1_000_000
_SAMPLES: dict[str | None, Any] = {"text": "", "number": 1, "boolean": True}
_SAMPLES["date"] = instant_period(0)


class _Requirement:
    """One of the tests that `and` joins into a condition."""

    def __init__(self, node: Node, predicate: Predicate, terms: Terms, view: View) -> None:
        roles = predicate.roles
        types = {id: str(role.type) if role.takes_value else "entity" for id, role in roles.items()}
        builder = ExpressionBuilder(terms, Variables(types, ()), view.ontology)
        self.expression = builder.condition(Node("where", "", (node,), node.span))
        used = {field.variable for field in fields_in(self.expression)}
        self.roles = [role for role in roles.values() if role.id in used]
        self._node, self._predicate, self._ontology = node, predicate, view.ontology
        self._compiler = Compiler(view, self._read)
        self.test = self._compiled(self.expression, is_negated=False)
        """Whether a row may meet it. The row has a filler, or None, for each of its `roles`."""

    def breach(self, fillers: Sequence[tuple[str, Any]]) -> str | None:
        """How some fillers certainly fail it, if they do."""
        choices = [[f for id, f in fillers if id == role.id] or [None] for role in self.roles]
        if math.prod(map(len, choices)) > _MAX_COMBINATIONS:
            raise LimitError(f"a condition can test {_MAX_COMBINATIONS:,} combinations of fillers")
        for row in product(*choices):
            if not self.test(row):
                given = zip(self.roles, map(_shown, row), strict=True)
                said = listed(f"its `{role.name}` is {filler}" for role, filler in given)
                return f"it must have `{self._text()}`" + f", and {said}" * bool(said)
        return None

    def _compiled(self, expression: Expression, is_negated: bool) -> Callable[[Cells], object]:
        """The test for an expression, or for its negation.

        As in SQL's `CHECK`, a comparison of an empty role decides nothing, unless it minds null.
        """
        match expression:
            case Operation(operator="not", operands=[inner]):
                return self._compiled(inner, not is_negated)
            case Operation(operator="and" | "or" as operator, operands=operands):
                parts = [self._compiled(operand, is_negated) for operand in operands]
                joined = all if (operator == "and") != is_negated else any
                return lambda row: joined([part(row) for part in parts])
        test = self._compiler.condition(expression)
        used = () if _minds_null(expression) else {one.variable for one in fields_in(expression)}
        places = [place for place, role in enumerate(self.roles) if role.id in used]
        return lambda row: (
            any(row[place] is None for place in places)
            or (test(row).negated() if is_negated else test(row))
        )

    def _read(self, field: Expression) -> Getter | None:
        """Reads a variable, or a field of one, from a row with a filler for each role."""
        if not isinstance(field, Field):
            return None
        filler, name = (
            itemgetter([r.id for r in self.roles].index(field.variable or "")),
            field.name,
        )
        return filler if name is None else lambda row: getattr(filler(row), name, None)

    def _text(self) -> str:
        declared = self._predicate.declared
        speller = Speller(self._ontology, declared, self._ontology.in_names(declared), in_ids=False)
        return printed_node(speller.respelled(self._node))


def compile_condition(predicate: Predicate, snapshot: Snapshot) -> RoleCondition:
    """The condition of a predicate, from its stored text, for a snapshot's one space."""
    declared = predicate.declared
    terms = Terms(declaration_text(declared), {}, snapshot.zone, snapshot.now)
    view = View(snapshot, list(snapshot.ontologies), When())
    [where] = command_of(declared).clauses["where"].children
    requirements = [_Requirement(node, predicate, terms, view) for node in _joined(where)]

    def breach(fillers: Sequence[tuple[str, Any]]) -> str | None:
        ways = [fillers, predicate.turned(fillers)] if predicate.pair else [fillers]
        return next(filter(None, (one.breach(way) for way in ways for one in requirements)), None)

    roles = (role for one in requirements for role in one.roles)
    return RoleCondition(breach, not all(role.takes_value for role in roles))


def check_condition(where: Node, predicate: Predicate, terms: Terms, snapshot: Snapshot) -> None:
    """Refuse a condition that could not be stored, or that no statement could be tested against."""
    for node in parameters_in([where]):
        raise terms.error(node, "a condition is stored, so it cannot take a parameter")
    view = View(snapshot._replace(notices=()), list(snapshot.ontologies), When())
    for node in _joined(where):
        requirement = _Requirement(node, predicate, terms, view)
        with terms.at(node):
            _check_comparisons(requirement)
            requirement.test(_sample_row(requirement))
            for notice in view.notices:
                raise InvalidError(notice)


def _check_comparisons(requirement: _Requirement) -> None:
    """Refuse to compare an entity with a name or an id, which may come to mean another."""
    entities = {Field(role.id) for role in requirement.roles if not role.takes_value}
    for part in walk(requirement.expression):
        if isinstance(part, Operation) and part.operator in (*COMPARISONS, "in"):
            others = set(part.operands) - entities - {Constant(None)}
            if others and not entities.isdisjoint(part.operands):
                message = "in a condition, an entity can be compared only with another role's"
                raise InvalidError(message, "compare its `.name` or its `.id`")


def _minds_null(expression: Expression) -> bool:
    return any(
        part == Constant(None) or (isinstance(part, Operation) and part.operator == "coalesce")
        for part in walk(expression)
    )


def _sample_row(requirement: _Requirement) -> Cells:
    entity = EntityRef("", "", None, "")
    return tuple(_SAMPLES.get(role.type, entity) for role in requirement.roles)


def _joined(node: Node) -> list[Node]:
    """The tests that `and` joins into a condition."""
    if node.kind != "and":
        return [node]
    return [test for child in node.children for test in _joined(child)]


def _shown(filler: Any) -> str:
    if filler is None:
        return "empty"
    return quoted(filler) if isinstance(filler, str | EntityRef) else value_text(filler)
