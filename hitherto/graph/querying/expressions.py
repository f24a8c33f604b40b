"""Conditions and orderings, compiled to functions of a row."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from hitherto.errors import InvalidError, quoted
from hitherto.graph.query_tree import RELATIONS, Aggregate, Constant, Expression, Field, StatementId
from hitherto.graph.reading.view import View, chronological
from hitherto.ontology.claims.content import EntityRef, Mention, value_text
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import name_key
from hitherto.ontology.time.period import Period, to_period
from hitherto.ontology.time.validity import Truth
from hitherto.results.rows import StatementRef

Cells = tuple[Any, ...]
Getter = Callable[[Cells], Any]
Condition = Callable[[Cells], Truth]
Scope = Callable[[Field | Aggregate], Getter]
"""Says where in a row each field or aggregate is to be found."""

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SURE = (Truth.NO, Truth.CERTAINLY)


class Conditions:
    """Compiles the expressions of `where` and `having` to functions of a row."""

    def __init__(self, view: View, scope: Scope) -> None:
        self._view = view
        self._scope = scope
        self._named: dict[object, set[Any]] = {}

    def compile(self, expression: Expression) -> Condition:
        """The function that says how surely a row meets an expression.

        Only a relation in time can be merely possible.
        """
        if isinstance(expression, Constant | Field | Aggregate):
            flag = self._value(expression)
            return lambda row: _SURE[_boolean(flag(row))]
        name = expression.operator
        if name in ("and", "or", "not"):
            parts = [self.compile(operand) for operand in expression.operands]
            if name == "not":
                return lambda row: parts[0](row).negated()
            pick = min if name == "and" else max
            return lambda row: pick([part(row) for part in parts])
        left, *others = map(self._value, expression.operands)
        if name == "in":
            return lambda row: _SURE[any(self._equal(left(row), other(row)) for other in others)]
        [right] = others
        if name in RELATIONS:
            return lambda row: related(left(row), name, right(row))
        test = self._test(name)
        return lambda row: _SURE[test(left(row), right(row))]

    def _value(self, expression: Expression) -> Getter:
        if isinstance(expression, Constant):
            return lambda _: expression.value
        assert isinstance(expression, Field | Aggregate), "the grammar keeps conditions apart"
        return self._scope(expression)

    def _test(self, name: str) -> Callable[[Any, Any], bool]:
        if name == "=":
            return self._equal
        if name == "!=":
            return lambda a, b: not self._equal(a, b)
        if name == "~":
            return self._contains
        return lambda a, b: self._ordered(a, _ORDERINGS[name], b)

    def _equal(self, a: Any, b: Any) -> bool:
        """Whether two values are equal. A list equals each member, and an entity its names."""
        if a is None or b is None:
            return a is b
        for one, other in ((a, b), (b, a)):
            if isinstance(one, tuple) and not isinstance(other, tuple):
                return any(self._equal(item, other) for item in one)
            if isinstance(one, EntityRef) and isinstance(other, str | Mention):
                return one in self._lookup(other)
            if isinstance(one, Version) and isinstance(other, str | StatementId):
                return one in self._lookup(StatementId(other) if isinstance(other, str) else other)
            if isinstance(one, str) and isinstance(other, Mention | StatementId):
                return one == other.id or any(one == found.id for found in self._lookup(other))
        a, b = self._alike(a, b)
        return bool(sort_key(a)[:2] == sort_key(b)[:2] if isinstance(a, Period) else _same(a, b))

    def _ordered(self, a: Any, holds: Callable[[Any, Any], bool], b: Any) -> bool:
        """Whether an ordering holds of two values. With a null it never does."""
        if a is None or b is None:
            return False
        if isinstance(a, str) or isinstance(b, str):
            a, b = (x.name if isinstance(x, EntityRef) else x for x in (a, b))
        first, second = map(sort_key, self._alike(a, b))
        if first[0] != second[0]:
            raise InvalidError(f"{self._shown(a)} cannot be compared with {self._shown(b)}")
        return holds(first, second)

    def _contains(self, whole: Any, part: Any) -> bool:
        """The operator `~`: whether one value's text is within another's, whatever its case."""
        if isinstance(whole, tuple):
            return any(self._contains(item, part) for item in whole)
        if whole is None or part is None:
            return False
        # The guards keep surrounding space, which is part of the text sought.
        return name_key(f"|{self._text(part)}|")[1:-1] in name_key(f"|{self._text(whole)}|")[1:-1]

    def _alike(self, a: Any, b: Any) -> tuple[Any, Any]:
        """Two values made comparable. Beside a period, `2019` is a year, `"2019-03"` a month."""
        if isinstance(a, Period) != isinstance(b, Period):
            return tuple(to_period(x, self._view.zone, self._view.now) for x in (a, b))  # type: ignore[return-value]
        return a, b

    def _lookup(self, given: str | Mention | StatementId) -> set[Any]:
        """The statements or entities that an id or a name leads to, cached."""
        if given not in self._named:
            if isinstance(given, StatementId):
                self._named[given] = set(self._view.statements(given.id))
            else:
                mention = Mention(given) if isinstance(given, str) else given
                spaces = self._view.entities.values()
                self._named[given] = {ref for entities in spaces for ref in entities.find(mention)}
        return self._named[given]

    def _text(self, value: Any) -> str:
        return self._view.text(value) if isinstance(value, Version) else value_text(value)

    def _shown(self, value: Any) -> str:
        return quoted(value) if isinstance(value, str) else self._text(value)


def related(a: Version, relation: str, b: Version) -> Truth:
    """How surely one statement is `before`, `after` or `during` another, or `overlaps` it."""
    if a == b:
        return _SURE[relation in ("during", "overlaps")]
    truth: Truth = getattr(a.validity, relation)(b.validity)
    return truth


def sort_key(value: Any) -> tuple[Any, ...]:
    """A rank for the value's type, and then its place among those of that type."""
    match value:
        case bool():
            return 0, value
        case int() | float():
            return 1, value
        case str():
            return 2, value
        case Period():
            return 3, value.first
        case EntityRef():
            return 4, value.name, value.id, value.space
        case Version():
            return 5, chronological(value.validity), value.id, value.space
        case StatementRef():
            return 6, value.text, value.id
        case tuple():
            return 7, value
    return (8,)


def _same(a: Any, b: Any) -> bool:
    """Whether two values are equal, where `true` is not 1."""
    return bool(a == b) and isinstance(a, bool) == isinstance(b, bool)


def _boolean(value: Any) -> bool:
    if value is not None and not isinstance(value, bool):
        raise InvalidError(f"{quoted(value)} is not true or false", "compare it with something")
    return bool(value)
