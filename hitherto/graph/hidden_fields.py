"""Notices for a role or a variable that has the name of one of a statement's own fields."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from hitherto.graph.query_tree import STATEMENT_COLUMNS, Field, Find, Pattern, Shape, walk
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


def hidden_in_query(ontology: Ontology, find: Find, shape: Shape) -> Iterator[str]:
    """The notices for a column that hides a built-in one, and for a bare name that a role has."""
    positive = [pattern for pattern in find.patterns if not pattern.negated]
    variables = [name for pattern in positive for name in pattern.variables]
    variables += [p.alias for p in positive if isinstance(p, Pattern) and p.alias]
    columns = dict(shape.columns) or {name: Field(name) for name in variables}
    for name, value in columns.items():
        if name not in _HIDDEN_BY_VARIABLES or name not in find.bare_fields:
            continue
        built_in = Field(None, name)
        misread = name == "certain" and value != built_in  # a front end would mark rows by it
        if misread or (value == Field(name) and built_in not in columns.values()):
            own = f"?{value}" if isinstance(value, Field) and value.variable else value
            yield f"{own} {_hides(name)}; `return {own} as own_{name}, {name}` gives both"
    if isinstance(first := positive[0], Pattern) and first.predicate:
        roles = ontology.predicates[first.predicate].roles
        for name in (name for name in _HIDDEN_BY_ROLES if name in roles):
            shown = Field(None, name) in columns.values() and name not in dict(first.arguments)
            if shown or Field(None, name) in walk(shape.where):
                way = f"for the role, write `{name}: ?x` in the pattern, and use ?x"
                yield f"a bare `{name}` is the built-in one, and not the role; {way}"


def has_certainty(rows: Rows) -> bool:
    """Whether some rows have the built-in column `certain`, and not another of that name."""
    return "certain" in rows.columns and not any(_hides("certain") in n for n in rows.notices)


def _hides(name: str) -> str:
    return f"hides the built-in column `{name}`"
