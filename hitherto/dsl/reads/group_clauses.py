"""The clauses of a group, and which of them its patterns take from the groups round it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, cast

from msgspec.structs import replace

from hitherto.dsl.reads.expressions import ExpressionBuilder, Variables
from hitherto.dsl.syntax import Node, keyword_text
from hitherto.dsl.terms import Terms
from hitherto.graph.expression_tree import (
    Constant,
    Expression,
    Field,
    Operation,
)
from hitherto.graph.query_tree import (
    RULE_TIME,
    Context,
    LinkPattern,
    Pattern,
)
from hitherto.ontology.claims.content import Status, checked_status
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.time.clauses import VALIDITY_CLAUSES, When
from hitherto.ontology.time.instants import DAY
from hitherto.ontology.time.period import FIXED_UNITS, window

_LONGEST = FIXED_UNITS | {"month": 31 * DAY, "quarter": 92 * DAY, "year": 366 * DAY}
_DATES = ("valid_from", "valid_to", "learned_at", "recorded_at")
_OPEN = Constant(window(None, None))
_RANGES = ("range", "since", "up_to")


class Inherited(NamedTuple):
    """What a pattern takes from the query, and from the groups round it."""

    context: Context = Context()
    window: Expression | None = None
    """The window of the `valid-during` that applies to it, unless that is a row's own."""
    own_dates: tuple[Node, ...] = ()
    """The validity clauses that apply to it, and take a row's own dates."""


def inherited_by(
    nodes: Sequence[Node], clauses: Mapping[str, Node], outer: Inherited, terms: Terms, number: int
) -> Inherited:
    """What a group's patterns take: its own clauses, and those round it that they leave.

    `number` is for its `together`, if it needs one.
    """
    if not clauses:
        return outer
    context, during, own_dates = outer
    if "status" in clauses:
        context = replace(context, status=status_of(clauses["status"], terms))
    if "source" in clauses:
        context = replace(context, source=terms.name(clauses["source"].children[0], "a source"))
    if "continuous" in clauses:
        context = replace(context, gap=_gap(nodes, clauses["continuous"], terms))
    validity = {name: clauses[name] for name in VALIDITY_CLAUSES if name in clauses}
    if validity or "anytime" in clauses:
        check_anytime(clauses, terms)
        own_dates = tuple(filter(_has_variable, validity.values()))
        given = {
            n: terms.clause(n, c.children[0]) for n, c in validity.items() if c not in own_dates
        }
        when = When(**cast(dict[str, Any], given))
        during = Constant(when.valid_during) if when.valid_during else None
        # In a rule, a group with a time of its own is a plain test.
        together = None if context.together == RULE_TIME else context.together
        context = replace(context, validity=when, together=together, is_as_of="as_of" in validity)
    if "together" in clauses and context.together is None:
        context = replace(context, together=number)
    return Inherited(context, during, own_dates)


def _gap(nodes: Sequence[Node], clause: Node, terms: Terms) -> int:
    """The longest gap that `continuous` bridges, in microseconds."""
    if len(nodes) > 1 or nodes[0].kind not in ("call", "star", "named"):
        hint = "among others, put it in a group: `(serves(?p) as ?run continuous)`"
        raise terms.error(clause, "`continuous` takes one pattern", hint)
    number, unit = clause.children or (None, None)
    return terms.count(number) * _LONGEST[unit.text.removesuffix("s")] if number and unit else 0


def on_own_dates(
    terms: Terms,
    ontology: Ontology,
    pattern: Pattern | LinkPattern,
    clause: Node,
    types: dict[str, str],
) -> list[Expression]:
    """The conditions that a validity clause on a row's own dates puts on a pattern."""
    builder = ExpressionBuilder(terms, Variables(types, ()), ontology)

    def date(node: Node) -> Expression:
        if node.kind != "variable":
            return Constant(terms.clause(clause.kind, node))
        value = cast(Field, builder.expression(node))
        if value.name not in _DATES and (value.name or types[value.variable or ""] != "date"):
            hint = "give it a variable for a date, or a field such as ?s.valid_from"
            raise terms.error(node, f"`{keyword_text(clause.kind)}` needs a date", hint)
        return value

    [given] = clause.children
    if given.kind == "variable":
        period = date(given)
    else:
        start = _OPEN if given.kind == "up_to" else date(given.children[0])
        end = _OPEN if given.kind == "since" else date(given.children[-1])
        period = Operation("window", (_side(start, "valid_from"), _side(end, "valid_to")))
    statements = [name for name, type in pattern.types.items() if type == "statement"]
    return [Operation(clause.kind, (Field(name), period)) for name in statements]


def status_of(clause: Node, terms: Terms) -> Status | None:
    """The status that a read asks for. None stands for any status."""
    with terms.at(clause):
        given = terms.value(clause.children[0])
        return None if str(given).lower() == "any" else checked_status(given)


def check_anytime(clauses: Mapping[str, Node], terms: Terms) -> None:
    """Refuse `anytime` beside a validity clause."""
    for name in VALIDITY_CLAUSES if "anytime" in clauses else ():
        if name in clauses:
            message = f"`anytime` and `{keyword_text(name)}` cannot both be given"
            raise terms.error(clauses["anytime"], message)


def _side(date: Expression, natural: str) -> Expression:
    """A side of a window. A statement's bound is given as a time that starts or ends there."""
    if not isinstance(date, Field) or date.name not in ("valid_from", "valid_to"):
        return date
    statement = Field(date.variable)
    if date.name == natural:
        return statement
    return Operation("time_before" if date.name == "valid_from" else "time_after", (statement,))


def _has_variable(clause: Node) -> bool:
    [given] = clause.children
    sides = given.children if given.kind in _RANGES else [given]
    return any(side.kind == "variable" for side in sides)
