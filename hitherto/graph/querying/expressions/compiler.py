"""Expressions, compiled to functions of a row."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

from hitherto.errors import InvalidError, quoted
from hitherto.graph.expression_tree import (
    COMPARISONS,
    PERIOD,
    RELATIONS,
    Constant,
    Expression,
    Operation,
    fields_in,
)
from hitherto.graph.query_tree import Cells
from hitherto.graph.querying.expressions.comparing import SURE, Comparer
from hitherto.graph.querying.expressions.functions import Functions
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.content import EntityRef
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.fold.spells import judged, related
from hitherto.ontology.time.clauses import VALIDITY_CLAUSES, When
from hitherto.ontology.time.instants import DAY
from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import Truth

Getter = Callable[[Cells], Any]
Condition = Callable[[Cells], Truth]
Scope = Callable[[Expression], Getter | None]
"""Reads an expression that rows have ready, as they do every field; gives None for any other."""

_TESTS = (*COMPARISONS, *RELATIONS, *VALIDITY_CLAUSES, "~", "like", "is", "in", "and", "or", "not")
_AS_VALUE = {Truth.NO: False, Truth.POSSIBLY: None, Truth.CERTAINLY: True}


class Compiler:
    """Compiles expressions to functions of the rows of one scope."""

    def __init__(self, view: View, scope: Scope) -> None:
        self._view = view
        self._scope = scope

    @cached_property
    def _comparer(self) -> Comparer:
        return Comparer(self._view)

    def value(self, expression: Expression) -> Getter:
        """The function that gives an expression's value. A condition that only may hold is null."""
        if isinstance(expression, Constant):
            return lambda _: expression.value
        if (ready := self._scope(expression)) is not None:
            return ready
        assert isinstance(expression, Operation), "a scope has or refuses all else"
        if expression.operator in _TESTS:
            condition = self.condition(expression)
            return lambda row: _AS_VALUE[condition(row)]
        function = Functions(self._view, self._comparer).named(expression.operator)
        operands = list(map(self.value, expression.operands))
        return lambda row: function(*[operand(row) for operand in operands])

    def condition(self, expression: Expression) -> Condition:
        """The function that says how surely a row meets an expression.

        Only what rests on dates can be merely possible.
        """
        is_test = isinstance(expression, Operation) and expression.operator in _TESTS
        if not is_test or self._scope(expression) is not None:
            flag = self.value(expression)
            return lambda row: SURE[_boolean(flag(row))]
        assert isinstance(expression, Operation)
        name, (first, *others) = expression.operator, expression.operands
        if name == "not":
            inner = self.condition(first)
            return lambda row: inner(row).negated()
        if name in COMPARISONS:
            return self._comparison(expression, name, others[0])
        if name == "in":
            parts = [self._comparison(expression, "=", option) for option in others]
            return lambda row: max([part(row) for part in parts], default=Truth.NO)
        if name in ("and", "or"):
            parts, pick = (
                list(map(self.condition, expression.operands)),
                min if name == "and" else max,
            )
            return lambda row: pick([part(row) for part in parts])
        left, right, test = self.value(first), self.value(others[0]), self._test(expression)
        return lambda row: test(left(row), right(row))

    def _comparison(self, whole: Operation, sign: str, b: Expression) -> Condition:
        a = whole.operands[0]
        left, right, compare = self.value(a), self.value(b), self._comparer.compare
        fixed = _fixedness(a), _fixedness(b)
        leaning = fixed[1] - fixed[0] or min(fixed)
        if sign not in ("=", "!=") and Constant(None) in (a, b):
            self._view.notice(f"`{sign} null` is never true; write `= null` or `!= null`")
        return lambda row: compare(left(row), sign, right(row), leaning, whole)

    def _test(self, operation: Operation) -> Callable[[Any, Any], Truth]:
        """The test of two values that an operator other than a comparison stands for."""
        name = operation.operator
        if name in RELATIONS:
            return lambda a, b: Truth.NO if a is None or b is None else related(a, name, b)
        if name in VALIDITY_CLAUSES:
            return lambda statement, period: self._meets(statement, operation, period)
        if name == "is":
            fits = self._view.ontology.fits
            return lambda one, type: SURE[isinstance(one, EntityRef) and fits(one.type, type)]
        match operation.operands[1]:
            case Constant(str(sought)) if sought.endswith("*") or sought.startswith(("*", "^")):
                self._view.notice(f'`{name}` takes `*` and `^` as they are; try `like "Jo%"`')
        matches = self._comparer.like if name == "like" else self._comparer.contains
        return lambda a, b: SURE[matches(a, b)]

    def _meets(
        self, statement: Version | None, clause: Operation, period: Version | Period | None
    ) -> Truth:
        """How surely a statement meets a validity clause whose period is a row's own."""
        if period is None:
            return Truth.NO
        if statement is None:  # it is on another side of an `or`
            return Truth.CERTAINLY
        if isinstance(period, Version):
            return related(
                period, "overlaps" if clause.operator == "valid_during" else "during", statement
            )
        if clause.operator == "as_of" and period.last - period.first > 2 * DAY:
            self._view.notice(
                f"`{clause}` is given dates that are coarser than a day, and takes the last "
                "instant of each; `valid-during` takes all of it"
            )
        clauses: dict[str, Any] = {clause.operator: period}
        return judged(When(**clauses), statement)


def _fixedness(expression: Expression) -> int:
    """2 for what the query itself gives, 1 for the period of a series, and 0 for what is stored."""
    fields = set(fields_in(expression))
    return int(fields == {PERIOD}) if fields else 2


def _boolean(value: Any) -> bool:
    if value is not None and not isinstance(value, bool):
        raise InvalidError(f"{quoted(value)} is not true or false", "compare it with something")
    return bool(value)
