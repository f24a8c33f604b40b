"""`where`, `return`, `having`, `order by`, `limit` and `offset`, checked against what is bound."""

from __future__ import annotations

from collections.abc import Collection
from datetime import date
from typing import Any, NamedTuple, cast

from hitherto.dsl.syntax import SHAPE, Command, Node
from hitherto.dsl.terms import Terms
from hitherto.errors import listed, suggestion
from hitherto.graph.query_tree import (
    ENTITY_FIELDS,
    RELATIONS,
    STATEMENT_FIELDS,
    Aggregate,
    Constant,
    Expression,
    Field,
    Operation,
    Shape,
    StatementId,
    walk,
)
from hitherto.ontology.claims.content import checked_number
from hitherto.ontology.names import checked_text
from hitherto.ontology.schema.declarations import is_entity, to_mention
from hitherto.ontology.time.period import Period, to_period
from hitherto.results.rows import StatementRef

_FUNCTIONS = ("count", "min", "max", "sum", "avg")
_FIELDS = {"entity": ENTITY_FIELDS, "statement": STATEMENT_FIELDS}


class Variables(NamedTuple):
    """The names that a read's `where`, `return`, `having` and `order by` may use."""

    types: dict[str, str]
    """Each variable that a pattern binds: "entity", "statement" or a type of value."""
    columns: tuple[str, ...]
    """What may be named bare."""


class ShapeBuilder:
    """Builds the `Shape` of one read: how its rows are filtered, grouped, ordered and cut."""

    def __init__(self, terms: Terms, variables: Variables | None) -> None:
        """With no `variables`, the verb has fixed columns, and checks the names itself."""
        self._terms = terms
        self._variables = variables
        self._returned: Collection[str] = ()

    def shape(self, command: Command) -> Shape:
        """The shape that a command's clauses give.

        One that has no parameter or period in it is cached on the command.
        """
        key = self._variables and (*self._variables.types.items(), self._variables.columns)
        if (shape := command.memo.get(key)) is None:
            shape = self._shape(command)
            if all(_fixed(command.clauses[name]) for name in SHAPE if name in command.clauses):
                command.memo[key] = shape
        return cast(Shape, shape)

    def _shape(self, command: Command) -> Shape:
        """Build the shape. `having` and `order by` may use the names that `return` gives."""
        clauses, terms = command.clauses, self._terms

        def parts(name: str) -> tuple[Node, ...]:
            return clauses[name].children if name in clauses else ()

        where = next(map(self._expression, parts("where")), None)
        if any(isinstance(part, Aggregate) for part in walk(where)):
            hint = "test an aggregate with `having`"
            raise terms.error(clauses["where"], "`where` tests single rows", hint)
        columns: dict[str, Field | Aggregate] = {}
        for node in parts("return"):
            if node.kind != "distinct":
                value = self._value(node.children[0] if node.kind == "renamed" else node)
                name = node.children[1].text if node.kind == "renamed" else str(value)
                if name in columns:
                    message = f"two columns are named `{name}`"
                    raise terms.error(node, message, "rename one with `as`")
                columns[name] = value
        self._returned = columns
        having = next(map(self._expression, parts("having")), None)
        order = tuple(
            (self._value(node.children[0]), node.children[1].text == "desc")
            if node.kind == "ordered"
            else (self._value(node), False)
            for node in parts("order_by")
        )
        if not columns and (having or any(isinstance(key, Aggregate) for key, _ in order)):
            hint = "say what to group by with `return`"
            raise terms.error(command, "there are no groups here", hint)
        distinct = any(node.kind == "distinct" for node in parts("return"))
        limit, offset = (next(map(terms.count, parts(name)), None) for name in ("limit", "offset"))
        return Shape(where, tuple(columns.items()), distinct, having, order, limit, offset or 0)

    def _expression(self, node: Node) -> Expression:
        """A condition of `where` or `having`, or one of its operands, as a query tree."""
        match node.kind:
            case "and" | "or" | "not":
                return Operation(node.kind, tuple(map(self._expression, node.children)))
            case "comparison":
                left, operator, right = node.children
                if operator.text in RELATIONS:
                    self._need_statements(operator, left, right)
                return Operation(operator.text, (self._expression(left), self._expression(right)))
            case "in" | "not_in":
                subject, options = node.children
                test = Operation("in", (self._expression(subject), *self._options(options)))
                return test if node.kind == "in" else Operation("not", (test,))
            case "variable" | "column" | "aggregate":
                return self._value(node)
            case "statement_id":
                return Constant(StatementId(self._terms.id(node)))
        return self._constant(node, self._terms.value(node))

    def _options(self, node: Node) -> list[Expression]:
        """The values that follow `in`: a list in brackets, or a parameter that is a list."""
        if node.kind == "options":
            return list(map(self._expression, node.children))
        given = self._terms.value(node)
        if not isinstance(given, list | tuple | set | frozenset):
            raise self._terms.error(node, f"${node.text} must be a list")
        return [self._constant(node, item) for item in given]

    def _constant(self, node: Node, given: object) -> Constant:
        with self._terms.at(node):
            if given is None or isinstance(given, bool | Period):
                return Constant(given)
            if isinstance(given, str):
                return Constant(checked_text(given, "this"))
            if isinstance(given, date):
                return Constant(to_period(given, self._terms.zone, self._terms.now))
            if isinstance(given, StatementRef):
                return Constant(StatementId(given.id))
            if is_entity(given):
                return Constant(to_mention(given))
            return Constant(checked_number(given, "this"))

    def _value(self, node: Node) -> Field | Aggregate:
        if node.kind != "aggregate":
            return self._field(node)
        name, *distinct, argument = node.children
        function = name.text.lower()
        if function not in _FUNCTIONS:
            hint = suggestion(function, _FUNCTIONS, f"there are {listed(_FUNCTIONS)}")
            raise self._terms.error(name, f"there is no function `{name.text}`", hint)
        if argument.kind == "star" and function != "count":
            raise self._terms.error(node, f"`{function}` needs a variable or a column")
        field = None if argument.kind == "star" else self._field(argument)
        return Aggregate(cast(Any, function), field, bool(distinct))

    def _field(self, node: Node) -> Field:
        """The column or the variable that a node names. One that nothing binds is refused."""
        error = self._terms.error
        if node.kind == "column":
            if self._variables and node.text not in (*self._variables.columns, *self._returned):
                raise error(node, f"there is no column `{node.text}`", self._column_hint(node.text))
            return Field(None, node.text)
        variable, _, name = node.text.partition(".")
        types = self._variables.types if self._variables else {}
        if variable not in types:
            if not name and variable in self._returned:
                return Field(None, variable)
            known = [f"?{known}" for known in types]
            otherwise = f"the patterns bind {listed(known) or 'nothing'}"
            hint = suggestion(f"?{variable}", known, otherwise)
            raise error(node, f"nothing gives ?{variable} a value", hint)
        fields = _FIELDS.get(types[variable], ())
        if name and name not in fields:
            hint = suggestion(name, fields, f"it has {listed(fields) or 'none'}")
            raise error(node, f"?{variable} has no field `{name}`", hint)
        return Field(variable, name or None)

    def _column_hint(self, name: str) -> str | None:
        assert self._variables
        if name in self._variables.types:
            return f"write ?{name}"
        if name in STATEMENT_FIELDS and "text" not in self._variables.columns:
            if "days" in self._variables.columns:
                return "a `continuous` row is several statements"
            return f"name a pattern with `as ?s`, and write ?s.{name}"
        known = [*self._variables.columns, *self._returned]
        return suggestion(name, known, f'for text, write "{name}"')

    def _need_statements(self, operator: Node, *sides: Node) -> None:
        """Refuse an operator such as `before`, unless both sides are variables for statements."""
        types = self._variables.types if self._variables else {}
        for side in sides:
            if side.kind != "variable" or types.get(side.text) != "statement":
                hint = "name each pattern with `as ?x`; to compare dates, use `<` and `>`"
                raise self._terms.error(side, f"`{operator.text}` relates two statements", hint)


def _fixed(node: Node) -> bool:
    """Whether a node means the same in every run: it has no parameter and no period in it."""
    return node.kind not in ("parameter", "date", "ago") and all(map(_fixed, node.children))
