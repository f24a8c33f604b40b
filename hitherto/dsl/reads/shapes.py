"""`where`, `return`, `having`, `order by`, `limit` and `offset`, checked against what is bound."""

from __future__ import annotations

from typing import cast

from msgspec.structs import replace

from hitherto.dsl.reads.expressions import ExpressionBuilder, Variables
from hitherto.dsl.syntax import SHAPE, Command, Node
from hitherto.dsl.terms import Terms
from hitherto.graph.expression_tree import PERIOD, SHARED_FIELDS, Constant, Expression, Field, Shape
from hitherto.ontology.schema.declarations import Ontology

_CHANGEABLE = ("parameter", "date", "ago", "is", "is_not")
_WORDS_FOR_VALUES = ("date", "boolean", "null")


def shape_of(
    command: Command, terms: Terms, ontology: Ontology, variables: Variables | None = None
) -> Shape:
    """The shape that a command's clauses give: how its rows are filtered, grouped, ordered and cut.

    With no `variables`, its verb has fixed columns. One that means the same in every run is cached
    on the command.
    """
    key = variables and (*variables.types.items(), variables.columns)
    if (shape := command.memo.get(key)) is None:
        shape = _shape(command, terms, ExpressionBuilder(terms, variables, ontology))
        if variables and not shape.columns:
            shape = replace(shape, columns=_default_columns(variables))
        if is_fixed(command):
            command.memo[key] = shape
    return cast(Shape, shape)


def is_fixed(command: Command) -> bool:
    """Whether the clauses that shape a command's result mean the same in every run."""
    return all(_fixed(command.clauses[name]) for name in SHAPE if name in command.clauses)


def _shape(command: Command, terms: Terms, builder: ExpressionBuilder) -> Shape:
    """Build the shape. `having`, `order by` and `per` may use the names that `return` gives."""
    clauses = command.clauses

    def parts(name: str) -> tuple[Node, ...]:
        return clauses[name].children if name in clauses else ()

    def key(node: Node) -> Expression:
        if node.kind in _WORDS_FOR_VALUES and node.text in builder.returned:
            return builder.returned[node.text]
        if isinstance(expression := builder.expression(node), Constant):
            hint = "give a column's name, and not its position or a text in quotes"
            raise terms.error(node, "this is the same for every row", hint)
        return expression

    where = builder.condition(clauses["where"]) if "where" in clauses else None
    columns: dict[str, Expression] = {}
    for node in parts("return"):
        if node.kind != "distinct":
            value = builder.expression(node.children[0] if node.kind == "renamed" else node)
            name = node.children[1].text if node.kind == "renamed" else str(value)
            if name in columns:
                raise terms.error(node, f"two columns are named `{name}`", "rename one with `as`")
            columns[name] = value
    builder.returned = columns
    having = next(map(builder.expression, parts("having")), None)
    order = tuple(
        (key(node.children[0]), node.children[1].text == "desc")
        if node.kind == "ordered"
        else (key(node), False)
        for node in parts("order_by")
    )
    distinct = any(node.kind == "distinct" for node in parts("return"))
    limit, offset = (next(map(terms.count, parts(name)), None) for name in ("limit", "offset"))
    per = tuple(key(node) for clause in parts("limit")[1:] for node in clause.children)
    shape = Shape(where, tuple(columns.items()), distinct, having, order, limit, offset or 0, per)
    if not columns and (having or shape.aggregates):
        raise terms.error(command, "there are no groups here", "say what to group by with `return`")
    return shape


def _default_columns(variables: Variables) -> tuple[tuple[str, Field], ...]:
    """The columns with no `return`. A variable takes the place of a field of its name."""
    columns = {"period": PERIOD} if "period" in variables.columns else {}
    columns |= {name: Field(name) for name in variables.types if not name.startswith("#")}
    for name in variables.shown:
        columns.setdefault(name, Field(None, name))
    return tuple(columns.items())


def _fixed(node: Node) -> bool:
    """Whether a node means the same in every run: it rests on no parameter, period or type."""
    is_changeable = node.kind in _CHANGEABLE or node.text in SHARED_FIELDS
    return not is_changeable and all(map(_fixed, node.children))
