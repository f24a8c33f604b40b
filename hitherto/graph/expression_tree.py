"""The expressions of a query tree, the fields that they read, and the shape of a result."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from hitherto.ontology.claims.content import Mention, Value, value_text
from hitherto.ontology.names import written, written_id
from hitherto.ontology.time.clauses import VALIDITY_CLAUSES


class QueryNode(Struct, frozen=True):
    """The base class of the nodes of a query tree."""


class StatementId(QueryNode, frozen=True):
    """A statement that is named by its id, written `#id`."""

    id: str


class Constant(QueryNode, frozen=True):
    """A value, an entity, a statement or null, as written in an expression."""

    value: Value | Mention | StatementId | None

    def __str__(self) -> str:
        match self.value:
            case None:
                return "null"
            case str(text) | Mention(name=str(text)):
                return written(text)
            case Mention(id=id) | StatementId(id=id):
                return written_id("@" if isinstance(self.value, Mention) else "#", id or "")
        return value_text(self.value)


class Field(QueryNode, frozen=True):
    """A reference to part of a row: `?variable`, `?variable.name`, or a bare `name`."""

    variable: str | None
    name: str | None = None

    def __str__(self) -> str:
        is_hidden = self.name and self.variable and self.variable[0] == "#"
        return ".".join(filter(None, (None if is_hidden else self.variable, self.name)))


CERTAIN, PERIOD = Field(None, "certain"), Field(None, "period")
REPEAT = Field(None, "#repeat")
"""Whether a row only says again, under `as-of`, what an earlier one has said."""


class Aggregate(QueryNode, frozen=True):
    """A function of all the rows of a group. With no argument, it is `count(*)`."""

    function: str
    argument: Expression | None
    distinct: bool = False

    def __str__(self) -> str:
        return f"{self.function}({'distinct ' * self.distinct}{self.argument or '*'})"


class Operation(QueryNode, frozen=True):
    """An operator or a function, with its operands.

    A validity clause, such as `as_of`, tests a statement against one of the row's dates, or a
    `window` of two, in which a statement stands for its start or its end.
    One of `SHARED_FIELDS` takes statements, and the windows that cut them.
    """

    operator: str
    operands: tuple[Expression, ...]

    def __str__(self) -> str:
        name, parts = self.operator, [_operand_text(self, one) for one in self.operands]
        if name in SHARED_FIELDS:
            return name
        if name in VALIDITY_CLAUSES:
            return f"{name.replace('_', '-')} {parts[1]}"
        if name == "window":
            return "..".join(parts)
        if name == "in":
            return f"{parts[0]} in [{', '.join(parts[1:])}]"
        if name not in _OPERATORS:
            return f"{name}({', '.join(parts)})"
        return f" {name} ".join(parts) if parts[1:] else f"{name}{' ' * name.isalpha()}{parts[0]}"


Expression = Constant | Field | Aggregate | Operation
RELATIONS = ("before", "after", "during", "overlaps")
COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
_ARITHMETIC = ("+", "-", "*", "/")
AGGREGATES = ("count", "min", "max", "sum", "avg", "median", "collect")
_OPERATORS = (*RELATIONS, *COMPARISONS, *_ARITHMETIC, "~", "like", "is", "in", "and", "or", "not")


def _operand_text(operation: Operation, operand: Expression) -> str:
    is_nested = isinstance(operand, Operation) and operand.operator in _OPERATORS
    return f"({operand})" if is_nested and operation.operator in _OPERATORS else str(operand)


class Shape(QueryNode, frozen=True, dict=True):
    """What is done to the rows that a question finds."""

    where: Expression | None = None
    columns: tuple[tuple[str, Expression], ...] = ()
    distinct: bool = False
    having: Expression | None = None
    order: tuple[tuple[Expression, bool], ...] = ()
    """Each key, and whether it descends."""
    limit: int | None = None
    offset: int = 0
    per: tuple[Expression, ...] = ()
    """If there are any, `limit` and `offset` apply to each group of rows that agree on these."""

    def after_where(self) -> list[Expression]:
        """The expressions that are worked out for the rows that `where` keeps."""
        returned = [expression for _, expression in self.columns]
        having = [self.having] if self.having else []
        return [*returned, *having, *(key for key, _ in self.order), *self.per]

    @cached_property
    def aggregates(self) -> list[Aggregate]:
        """The distinct aggregates that it uses."""
        parts = (part for expression in self.after_where() for part in walk(expression))
        return list({part: None for part in parts if isinstance(part, Aggregate)})

    @property
    def keys(self) -> list[Expression]:
        """What its rows are grouped by: the columns that depend on a row, and on no aggregate."""
        found: dict[Expression, None] = {}
        for _, column in self.columns:
            kinds = set(map(type, walk(column)))
            if Field in kinds and Aggregate not in kinds:
                found[column] = None
        return list(found)


STATEMENT_COLUMNS = ("id", "text", "valid_from", "valid_to", "ended", "learned_at")
STATEMENT_FIELDS = (
    *STATEMENT_COLUMNS,
    *("certain", "kind", "predicate", "status", "confidence", "importance"),
    *("sources", "recorded_at", "days", "story", "space"),
)
TENURE_FIELDS = ("valid_from", "valid_to", "ended", "learned_at", "certain", "days")
"""The fields of a row of `continuous`, which may join several statements."""
SHARED_FIELDS = ("shared_from", "shared_to", "shared_days")
ENTITY_FIELDS = ("id", "name", "type", "space")


def walk(expression: Expression | None) -> Iterator[Expression]:
    """The expression and all that is inside it, but not the arguments of aggregates."""
    if expression is not None:
        yield expression
        for operand in expression.operands if isinstance(expression, Operation) else ():
            yield from walk(operand)


def fields_in(expression: Expression | None) -> Iterator[Field]:
    """The fields that an expression reads, in the arguments of aggregates too."""
    for part in walk(expression):
        if isinstance(part, Aggregate):
            yield from fields_in(part.argument)
        elif isinstance(part, Field):
            yield part


def conjuncts(condition: Expression | None) -> list[Expression]:
    """The conditions that `and` joins into this one."""
    if isinstance(condition, Operation) and condition.operator == "and":
        return [part for operand in condition.operands for part in conjuncts(operand)]
    return [condition] if condition else []
