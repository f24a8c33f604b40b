"""A declared predicate: its roles, its rules, and what fits it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import tzinfo
from typing import Literal, TypeVar

from msgspec.structs import replace

from hitherto.errors import InvalidError, listed, suggestion
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.claims.content import TYPE_OF_VALUE, Content, Draft, Mention, Value
from hitherto.ontology.names import checked_identifier
from hitherto.ontology.schema.fillers import fill
from hitherto.ontology.schema.label import Role, parse_label
from hitherto.ontology.schema.renames import PREDICATES, TYPES, Renames, roles_of

T = TypeVar("T")


class Predicate:
    """A declared predicate, parsed and checked: its label, roles and rules.

    Claims and rows have its `id`, and people are shown its `name`. The same goes for its roles.
    """

    def __init__(self, declared: Declare, renames: Renames | None = None) -> None:
        renames = renames or Renames()
        self.declared = declared
        self.id = checked_identifier(declared.name, "a predicate")
        self.name = renames.name_of(PREDICATES, self.id)
        self.kind: Literal["fact", "event"] = "event" if declared.kind == "event" else "fact"
        self.label = parse_label(declared.label or "")
        self.roles = {role.id: role for role in self.label.roles}
        """By id."""
        self._role_ids = {id: id for id in self.roles}
        if renames:
            self._name_roles(renames)
        self.one = frozenset(self.role(name).id for name in declared.one)
        self.per = frozenset(self.role(name).id for name in declared.per)
        self.pair = self._symmetric_pair() if declared.symmetric else None
        """If it is symmetric, the two roles whose order does not count."""
        if bool(self.one) != bool(self.per):
            raise InvalidError("a rule needs both `one` and `per`")
        if self.one and self.kind == "event":
            raise InvalidError("only a fact can have a `one … per …` rule: events close nothing")
        if both := self.one & self.per:
            raise InvalidError(f"`{self.roles[min(both)].name}` is on both sides of the rule")
        if declared.kind == "rule" and (many := [r for r in self.roles.values() if r.many]):
            hint = "leave out the `+`, and each filler gets a fact of its own"
            raise InvalidError(f"the role `{many[0].name}` of a rule can have one filler", hint)

    @property
    def signature(self) -> str:
        """Its name and roles, as in `works_at(person, employer)`."""
        return f"{self.name}({', '.join(role.name for role in self.roles.values())})"

    @property
    def exclusive_rule(self) -> str:
        """Its rule as it is written, such as `one employer per person`; or "" if it has none."""
        one, per = (
            ", ".join(self.role(id).name for id in side)
            for side in (self.declared.one, self.declared.per)
        )
        return f"one {one} per {per}" if one else ""

    @property
    def is_two_sided(self) -> bool:
        """Whether its exclusive rule applies to each of a symmetric pair, as in a marriage."""
        return self.pair is not None and len(self.per.intersection(self.pair)) == 1

    def role_id(self, name: str) -> str:
        """The id that a role's name leads to. A name that no role has or had is its own."""
        return self._role_ids.get(name, name)

    def role_named(self, name: str) -> Role | None:
        """The role that has or had this name, if there is one."""
        return self.roles.get(self._role_ids.get(name, ""))

    def role(self, name: str) -> Role:
        """The role that has or had this name. An unknown name is refused, with a suggestion."""
        if (role := self.role_named(name)) is None:
            names = [role.name for role in self.roles.values()]
            hint = suggestion(name, names, f"its roles are {listed(names)}")
            raise InvalidError(f"`{self.name}` has no role `{name}`", hint)
        return role

    def role_names(self, id: str) -> list[str]:
        """Every name of a role, the current one first."""
        names = (name for name, own in reversed(self._role_ids.items()) if own == id)
        return list(dict.fromkeys((self.roles[id].name, *names)))

    def turned(self, fillers: Iterable[tuple[str, T]]) -> list[tuple[str, T]]:
        """Some fillers by role, with its symmetric pair the other way round."""
        other = dict(zip(self.pair, reversed(self.pair), strict=True)) if self.pair else {}
        return [(other.get(role, role), filler) for role, filler in fillers]

    def unordered(self, fillers: Sequence[tuple[str, T]]) -> Sequence[tuple[str, T]]:
        """Some fillers by role, with both of its symmetric pair in the first of those roles."""
        if self.pair is None:
            return fillers
        first, second = self.pair
        return [(first if role == second else role, filler) for role, filler in fillers]

    def sides(self, fillers: Sequence[tuple[str, Hashable]]) -> dict[Hashable, Hashable]:
        """Split fillers by the exclusive rule: by those under `per`, those under `one`.

        There is one entry; or, if it `is_two_sided`, one for each way round.
        """
        per, one, ways = self.per, self.one, [fillers]
        if self.is_two_sided:
            ways.append(self.turned(fillers))
        elif self.pair:
            ways = [self.unordered(fillers)]
            one = one if one.isdisjoint(self.pair) else one.union(self.pair)
        return {
            frozenset([f for f in way if f[0] in per]): frozenset([f for f in way if f[0] in one])
            for way in ways
        }

    def misfits(self, content: Content) -> Iterator[str]:
        """Each way in which stored content does not have this predicate's shape, in words."""
        if content.kind != self.kind:
            yield f"it is of the kind `{content.kind}`"
        counts = Counter(role for role, _ in (*content.entities, *content.values))
        for id in sorted(counts.keys() - self.roles.keys()):
            yield f"it has a role `{id}` (to change a role's name, use `rename role`)"
        for role in self.roles.values():
            if not counts[role.id] and not role.optional:
                yield f"it has no `{role.name}` (put a new role in `[ ]`)"
            if counts[role.id] > 1 and not role.many:
                yield f"it has several `{role.name}`"
            if role.takes_value and any(id == role.id for id, _ in content.entities):
                yield f"its `{role.name}` is an entity"
            for id, value in content.values:
                if id == role.id and TYPE_OF_VALUE[type(value)] != role.type:
                    yield f"its `{role.name}` is a {TYPE_OF_VALUE[type(value)]} value"

    def check_count(self, role: Role, count: int) -> None:
        """Refuse too few fillers for a role, or too many."""
        if not count and not role.optional:
            raise InvalidError(f"`{self.name}` needs its `{role.name}`", f"write {self.signature}")
        if count > 1 and not role.many:
            hint = "only a role marked `+` takes several"
            raise InvalidError(f"`{role.name}` takes one filler, not {count}", hint)

    def by_role_id(self, given: Mapping[str, T]) -> Mapping[str, T]:
        """What is given by any of the roles' names, by their ids. An unknown name is refused."""
        if given.keys() <= self.roles.keys():
            return given
        by_id: dict[str, T] = {}
        for name, value in given.items():
            if (role := self.role(name)).id in by_id:
                raise InvalidError(f"`{role.name}` is given twice, under two of its names")
            by_id[role.id] = value
        return by_id

    def draft(self, fillers: Mapping[str, object], zone: tzinfo, now: int) -> Draft:
        """A checked draft from a caller's fillers, by role. None or `[]` leaves a role empty."""
        fillers = self.by_role_id(fillers)
        mentions: list[tuple[str, Mention]] = []
        values: list[tuple[str, Value]] = []
        for id, role in self.roles.items():
            given = fill(role, fillers.get(id), zone, now)
            self.check_count(role, len(given))
            for filler in given:
                if isinstance(filler, Mention):
                    mentions.append((id, filler))
                else:
                    values.append((id, filler))
        return Draft(self.id, tuple(mentions), tuple(values), self.kind)

    def _name_roles(self, renames: Renames) -> None:
        """Give its roles their later names. In a space's own label, another role may have one."""
        scope = roles_of(self.id)
        for id, role in self.roles.items():
            for name in renames.all_names(scope, id):
                self._role_ids.setdefault(name, id)
            name = renames.name_of(scope, id)
            self.roles[id] = replace(
                role,
                new_name=name if self._role_ids[name] == id else None,
                new_type_name=role.type and renames.name_of(TYPES, role.type),
            )

    def _symmetric_pair(self) -> tuple[str, str]:
        """The two required roles that take one entity each, of one type."""
        by_type: dict[str | None, list[str]] = {}
        for role in self.roles.values():
            if not (role.takes_value or role.many or role.optional):
                by_type.setdefault(role.type, []).append(role.id)
        match [ids for ids in by_type.values() if len(ids) > 1]:
            case [[first, second]]:
                return first, second
            case []:
                hint = "both must be required, and take one entity, as in {a:Person} and {b:Person}"
                raise InvalidError("`symmetric` needs two roles of one type", hint)
        message = f"`symmetric` cannot tell which two roles of {self.signature} are the pair"
        raise InvalidError(message, "give the pair a type that no other role has")
