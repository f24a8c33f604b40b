"""Notices for a role or a variable that has the name of one of a statement's own fields."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from hitherto.graph.query_tree import STATEMENT_COLUMNS, Field, Find, Pattern, Shape, walk
from hitherto.ontology.schema.declarations import Ontology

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
    """The notices for a column that hides a built-in one, and for a role that `where` misses."""
    positive = [pattern for pattern in find.patterns if not pattern.negated]
    variables = [name for pattern in positive for name in pattern.variables]
    variables += [p.alias for p in positive if isinstance(p, Pattern) and p.alias]
    for name in (name for name in variables if name in _HIDDEN_BY_VARIABLES):
        if name in find.bare_fields and (not shape.columns or (name, Field(name)) in shape.columns):
            way = f"`return ?{name} as own_{name}, {name}` gives both"
            yield f"?{name} hides the built-in `{name}`; {way}"
    if shape.where and isinstance(first := positive[0], Pattern) and first.predicate:
        tested, roles = list(walk(shape.where)), ontology.predicates[first.predicate].roles
        for name in _HIDDEN_BY_ROLES:
            if name in roles and Field(None, name) in tested:
                way = f"for the role, write `{name}: ?x` in the pattern, and test ?x"
                yield f"`{name}` in `where` is the built-in one, and not the role; {way}"
