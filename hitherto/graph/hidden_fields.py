"""Notices for a role or a variable that has the name of one of a statement's own fields."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from hitherto.graph.expression_tree import STATEMENT_COLUMNS, Field, Shape, walk
from hitherto.graph.query_tree import Pattern
from hitherto.ontology.schema.declarations import Ontology
from hitherto.results.rows import Rows

_HIDDEN_BY_ROLES = ("id", "certain", "status")
_HIDDEN_BY_VARIABLES = (*STATEMENT_COLUMNS, "certain", "status")


def hidden_by_roles(owner: str, roles: Iterable[str], way: str) -> list[str]:
    """The notices for a predicate or a class. `way` says how to reach both, with `{0}` a name."""
    return [
        f"the role `{name}` of {owner} hides the built-in `{name}`; {way.format(name)}"
        for name in roles
        if name in _HIDDEN_BY_ROLES
    ]


def hidden_by_columns(shape: Shape, variables: Iterable[str], bare: Collection[str]) -> list[str]:
    """The notices for the columns of a query that hide the fields which may be named `bare`."""
    columns = dict(shape.columns) or {n: Field(n) for n in variables if n in _HIDDEN_BY_VARIABLES}
    notices = []
    for name, value in columns.items():
        if name not in _HIDDEN_BY_VARIABLES or name not in bare:
            continue
        built_in = Field(None, name)
        misread = name == "certain" and value != built_in  # a front end would mark rows by it
        if misread or (value == Field(name) and built_in not in columns.values()):
            own = f"?{value}" if isinstance(value, Field) and value.variable else value
            notices.append(f"{own} {_hides(name)}; `return {own} as own_{name}, {name}` gives both")
    return notices


def mistaken_for_roles(ontology: Ontology, pattern: Pattern, shape: Shape) -> list[str]:
    """The notices for the bare names in a query that are also roles of its one pattern."""
    predicate = ontology.predicates.get(pattern.predicate or "")
    roles = {role.name: role.id for role in predicate.roles.values()} if predicate else {}
    notices = []
    for name in _HIDDEN_BY_ROLES:
        if name in roles:
            bare, unbound = Field(None, name), roles[name] not in dict(pattern.arguments)
            if bare in walk(shape.where) or (unbound and bare in dict(shape.columns).values()):
                way = f"for the role, write `{name}: ?x` in the pattern, and use ?x"
                notices.append(f"a bare `{name}` is the built-in one, and not the role; {way}")
    return notices


def has_certainty(rows: Rows) -> bool:
    """Whether some rows have the built-in column `certain`, and not another of that name."""
    return "certain" in rows.columns and not any(_hides("certain") in n for n in rows.notices)


def _hides(name: str) -> str:
    return f"hides the built-in column `{name}`"
