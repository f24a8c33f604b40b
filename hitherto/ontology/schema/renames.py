"""The later names of types, predicates and roles. The first name of each is its id for good."""

from __future__ import annotations

from collections.abc import Container, Mapping

from hitherto.ontology.claims.bodies import RenameDeclared

Scope = tuple[str, str]
"""Where a name is unique: among the types, among the predicates, or in one predicate's roles."""
ScopedName = tuple[Scope, str]

TYPES: Scope = "type", ""
PREDICATES: Scope = "predicate", ""


def roles_of(predicate: str) -> Scope:
    """The scope of the roles of the predicate with this id."""
    return "role", predicate


class Renames:
    """Maps every name that a thing has had to its id, and its id to its current name."""

    def __init__(self, later: Mapping[ScopedName, tuple[str, ...]] | None = None) -> None:
        """`later` has, by scope and id, the names that a thing has been given, the current last."""
        self._later = later or {}
        self._ids = {
            (scope, name): id for (scope, id), names in self._later.items() for name in names
        }

    def __bool__(self) -> bool:
        return bool(self._later)

    def id_of(self, scope: Scope, name: str) -> str:
        """The id that a name leads to. A name that no rename gave is its own."""
        return self._ids.get((scope, name), name)

    def name_of(self, scope: Scope, id: str) -> str:
        """The current name of the thing with this id."""
        return self._later.get((scope, id), (id,))[-1]

    def all_names(self, scope: Scope, id: str) -> list[str]:
        """Every name of the thing with this id, the first one first."""
        return list(dict.fromkeys((id, *self._later.get((scope, id), ()))))

    def with_renamed(self, body: RenameDeclared) -> Renames:
        """These, with one more."""
        key = (body.kind, body.of), body.id
        return Renames({**self._later, key: (*self._later.get(key, ()), body.name)})

    def without(self, scope: Scope, id: str) -> Renames:
        """These, with the later names of one thing set free."""
        return Renames({key: names for key, names in self._later.items() if key != (scope, id)})

    def with_roles_only(self, predicate: str, kept: Container[str]) -> Renames:
        """These, with the later names of all but some of a predicate's roles set free."""
        scope = roles_of(predicate)
        later = {k: names for k, names in self._later.items() if k[0] != scope or k[1] in kept}
        return self if len(later) == len(self._later) else Renames(later)

    def with_own(self, own: Renames, own_ids: Container[ScopedName]) -> Renames:
        """These, with a space's own on top. A name that it has for something else is left out."""
        later = dict(own._later)
        for (scope, id), names in self._later.items():
            taken = {n for n in names if (scope, n) in own_ids or (scope, n) in own._ids} - {id}
            if kept := [name for name in names if name not in taken]:
                later[scope, id] = *kept, *later.get((scope, id), ())
        return Renames(later)
