"""The ontology: entity types, and predicates whose labels are their schemas."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import tzinfo
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from msgspec.structs import replace

from hitherto.errors import InvalidError, listed, quoted, suggestion
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.claims.content import (
    TYPE_OF_VALUE,
    VALUE_TYPES,
    Content,
    Draft,
    EntityRef,
    Mention,
    Value,
    checked_value,
)
from hitherto.ontology.names import checked_identifier, checked_name, checked_text, digest, written
from hitherto.ontology.schema.label import Label, Role, check_filler_count, own_label, parse_label

_LONGEST_DESCRIPTION = 500


class Predicate:
    """A declared predicate, parsed and checked: its label, roles and any exclusive rule."""

    def __init__(self, declared: Declare) -> None:
        self.declared = declared
        self.name = checked_identifier(declared.name, "a predicate")
        self.kind: Literal["fact", "event"] = "event" if declared.kind == "event" else "fact"
        self.label = parse_label(declared.label or "")
        self.roles = {role.name: role for role in self.label.roles}
        self.one = frozenset(self.role(name).name for name in declared.one)
        self.per = frozenset(self.role(name).name for name in declared.per)
        if bool(self.one) != bool(self.per):
            raise InvalidError("a rule needs both `one` and `per`")
        if self.one and self.kind == "event":
            raise InvalidError("only a fact can have a `one … per …` rule: events close nothing")
        if both := self.one & self.per:
            raise InvalidError(f"`{min(both)}` is on both sides of the rule")
        if declared.kind == "rule" and (many := [r for r in self.label.roles if r.many]):
            hint = "leave out the `+`, and each filler gets a fact of its own"
            raise InvalidError(f"the role `{many[0].name}` of a rule can have one filler", hint)

    @property
    def signature(self) -> str:
        """Its name and roles, as in `works_at(person, employer)`."""
        return f"{self.name}({', '.join(self.roles)})"

    def role(self, name: str) -> Role:
        """The role with this name. An unknown name is refused, with a suggestion."""
        if name not in self.roles:
            hint = suggestion(name, self.roles, f"its roles are {listed(self.roles)}")
            raise InvalidError(f"`{self.name}` has no role `{name}`", hint)
        return self.roles[name]

    def sides(self, fillers: Sequence[tuple[str, Hashable]]) -> tuple[Hashable, Hashable]:
        """Split fillers by the exclusive rule: those under `per`, and those under `one`."""
        per = frozenset([filler for filler in fillers if filler[0] in self.per])
        return per, frozenset([filler for filler in fillers if filler[0] in self.one])

    def misfits(self, content: Content) -> Iterator[str]:
        """Each way in which stored content does not have this predicate's shape, in words."""
        if content.kind != self.kind:
            yield f"it is of the kind `{content.kind}`"
        counts = Counter(role for role, _ in (*content.entities, *content.values))
        for name in sorted(counts.keys() - self.roles.keys()):
            yield f"it has a role `{name}`"
        for role in self.roles.values():
            if not counts[role.name] and not role.optional:
                yield f"it has no `{role.name}` (put a new role in `[ ]`)"
            if counts[role.name] > 1 and not role.many:
                yield f"it has several `{role.name}`"
            if role.takes_value and any(name == role.name for name, _ in content.entities):
                yield f"its `{role.name}` is an entity"
            for name, value in content.values:
                if name == role.name and TYPE_OF_VALUE[type(value)] != role.type:
                    yield f"its `{name}` is a {TYPE_OF_VALUE[type(value)]} value"

    def check_count(self, role: Role, count: int) -> None:
        """Refuse too few fillers for a role, or too many."""
        if not count and not role.optional:
            raise InvalidError(f"`{self.name}` needs its `{role.name}`", f"write {self.signature}")
        if count > 1 and not role.many:
            hint = "only a role marked `+` takes several"
            raise InvalidError(f"`{role.name}` takes one filler, not {count}", hint)

    def draft(self, fillers: Mapping[str, object], zone: tzinfo, now: int) -> Draft:
        """A checked draft from a caller's fillers, by role. None or `[]` leaves a role empty."""
        for name in fillers.keys() - self.roles.keys():
            self.role(name)
        mentions: list[tuple[str, Mention]] = []
        values: list[tuple[str, Value]] = []
        for name, role in self.roles.items():
            given = fill(role, fillers.get(name), zone, now)
            self.check_count(role, len(given))
            for filler in given:
                if isinstance(filler, Mention):
                    mentions.append((name, filler))
                else:
                    values.append((name, filler))
        return Draft(self.name, tuple(mentions), tuple(values), self.kind)


def fill(role: Role, given: object, zone: tzinfo, now: int) -> list[Mention | Value]:
    """What a caller gave for a role, as distinct mentions or values of the role's type."""
    if given is None:
        return []
    if isinstance(given, list | tuple | set | frozenset):
        check_filler_count(len(given))
        items = given if isinstance(given, list | tuple) else sorted(given, key=str)
        return list(dict.fromkeys(_filler(role, item, zone, now) for item in items))
    return [_filler(role, given, zone, now)]


def _filler(role: Role, given: object, zone: tzinfo, now: int) -> Mention | Value:
    if role.type not in VALUE_TYPES:
        return to_mention(given, role.type, f"`{role.name}`")
    if not isinstance(given, str) and is_entity(given):
        raise InvalidError(f"`{role.name}` takes a {role.type} value, not an entity")
    return checked_value(given, role.type, f"`{role.name}`", zone, now)


def is_entity(given: object) -> bool:
    """Whether a value stands for an entity: a mention, a reference or an `Entity` instance.

    An instance is told by its method, so that Pydantic is not imported.
    """
    return isinstance(given, Mention | EntityRef) or hasattr(given, "_as_mention")


def to_mention(given: object, type: str | None = None, what: str = "an entity") -> Mention:
    """A name, or an entity from an earlier result, as a mention that must fit the type."""
    if isinstance(given, str):
        return Mention(checked_name(given, what), None, type)
    if hasattr(given, "_as_mention"):
        given = given._as_mention()  # noqa: SLF001
    if isinstance(given, EntityRef):
        return Mention(None, given.id, type)
    if isinstance(given, Mention):
        name = None if given.name is None else checked_name(given.name, what)
        id = None if given.id is None else checked_name(given.id, f"the id of {what}")
        return Mention(name, id, given.type or type)
    raise InvalidError(f"{what} must be a name in quotes or an id, not {quoted(given)}")


class Ontology:
    """A set of declarations. It never changes: `with_declared` gives a new one."""

    def __init__(self, declarations: Iterable[Declare] = ()) -> None:
        self.parents: dict[str, str | None] = {}
        self.type_descriptions: dict[str, str | None] = {}
        self.predicates: dict[str, Predicate] = {}
        self.rules: dict[str, Predicate] = {}
        """The predicates whose facts are derived. They are not among `predicates`."""
        for declared in declarations:
            self._take(declared)

    def with_declared(self, declared: Declare) -> Ontology:
        """A copy with one more declaration, which replaces any earlier one of the same thing."""
        result = Ontology()
        result._add(self)
        result._take(declared)
        return result

    def with_own(self, own: Ontology) -> Ontology:
        """This ontology with a space's own on top. Where both have a name, the own one wins."""
        if not (own.parents or own.predicates or own.rules):
            return self
        result = Ontology()
        result._add(self)
        result._add(own)
        return result

    def has(self, declared: Declare) -> bool:
        """Whether the type or the predicate of this name is declared, in any way."""
        if declared.kind == "entity":
            return declared.name in self.parents
        return self.named(declared.name) is not None

    def named(self, name: str) -> Predicate | None:
        """The predicate with this name, stored or derived, if there is one."""
        return self.predicates.get(name) or self.rules.get(name)

    def has_cycle(self) -> bool:
        """Whether a type is its own ancestor, which only `with_own` can bring about."""
        try:
            TopologicalSorter({name: [parent] for name, parent in self.parents.items()}).prepare()
        except CycleError:
            return True
        return False

    def _add(self, other: Ontology) -> None:
        self.parents |= other.parents
        for predicate in (*other.predicates.values(), *other.rules.values()):
            self._put(predicate)
        self.type_descriptions |= other.type_descriptions

    def _put(self, predicate: Predicate) -> None:
        is_rule = predicate.declared.kind == "rule"
        (self.predicates if is_rule else self.rules).pop(predicate.name, None)
        (self.rules if is_rule else self.predicates)[predicate.name] = predicate

    def _take(self, declared: Declare) -> None:
        """Check a declaration and add it in place."""
        checked_text(declared.description or "", "a description", _LONGEST_DESCRIPTION)
        if declared.kind != "entity":
            self._put(Predicate(declared))
            return
        name, parent = declared.name, declared.parent
        for type in filter(None, (name, parent)):
            if checked_identifier(type, "an entity type") in VALUE_TYPES:
                raise InvalidError(f"`{type}` is a type of value, so it cannot be an entity type")
        if parent and self.fits(parent, name):
            raise InvalidError(f"`{name} is {parent}` would make a cycle of types")
        self.parents[name] = parent
        self.type_descriptions[name] = declared.description

    def additions(self, declared: Declare) -> list[Declare]:
        """The declarations to store for this one: the types that it first names, then itself.

        There are none if it changes nothing. A parent or a description that it leaves out is kept.
        """
        named: list[str | None]
        if declared.kind == "entity":
            named = [declared.parent]
            old = self._type(declared.name) if declared.name in self.parents else None
            declared = replace(declared, parent=declared.parent or (old and old.parent))
        else:
            named = [role.type for role in Predicate(declared).roles.values()]
            old = known.declared if (known := self.named(declared.name)) else None
        described = old if old and declared.description is None else declared
        declared = replace(declared, description=described.description or None)
        types = [t for t in dict.fromkeys(named) if t and t not in (*self.parents, *VALUE_TYPES)]
        if old and replace(declared, tenant=old.tenant) == old:
            return []
        return [*(Declare(type, "entity") for type in types), declared]

    def predicate(self, name: str) -> Predicate:
        """The stored predicate with this name. A rule, or an unknown name, is refused."""
        if name in self.rules:
            message = f"`{name}` is a rule, so its facts are derived, and never stored"
            raise InvalidError(message, f"`why {name}(…)` gives the statements that they rest on")
        return self.readable(name)

    def readable(self, name: str) -> Predicate:
        """The stored or derived predicate with this name. An unknown one gets a suggestion."""
        if (predicate := self.named(name)) is None:
            declare = f'declare it first: fact {name} "{{subject}} … {{object}}"'
            hint = suggestion(name, [*self.predicates, *self.rules], declare)
            if name in self.parents:
                hint = f"it is a type: write `entities {name}`, or `where ?x is {name}`"
            raise InvalidError(f"there is no predicate `{name}`", hint)
        return predicate

    def type(self, name: str) -> str:
        """The name of an entity type. One that is not declared is refused, with a suggestion."""
        if name not in self.parents:
            types = f"the types are {listed(sorted(self.parents), limit=10) or 'none'}"
            raise InvalidError(f"there is no type `{name}`", suggestion(name, self.parents, types))
        return name

    def fits(self, type: str | None, wanted: str | None) -> bool:
        """Whether an entity of one type may stand where another is wanted. None wants any."""
        while type is not None and type != wanted:
            type = self.parents.get(type)
        return type == wanted

    def render(self, content: Content, name_of: Callable[[str], str]) -> str:
        """The label with the names filled in, and the status if it is not `actual`."""
        return self.label_of(content).text(content, name_of)

    def label_of(self, content: Content) -> Label:
        """The label of a stored statement: its predicate's, or else its own."""
        declared = self.predicates.get(content.predicate)
        return declared.label if declared else own_label(content.label)

    def unit(self, content: Content, families: Mapping[str, str]) -> str:
        """The key of the content's unit: the claims that can repeat or close one another.

        A unit is folded together. `families` maps each entity that was ever merged to the one that
        stands for its family, as in `Merges`.
        """
        entities, values = content.entities, content.values
        declared = self.predicates.get(content.predicate)
        per = declared.per if declared else None
        kin = {(role, families.get(id, id)) for role, id in entities if not per or role in per}
        fixed = sorted([(role, repr(value)) for role, value in values if not per or role in per])
        return digest(content.predicate, content.label, sorted(kin), fixed)

    def declarations(self) -> Iterator[Declare]:
        """Every declaration: the entity types, the stored predicates and the rules, by name."""
        for name in sorted(self.parents):
            yield self._type(name)
        for predicates in (self.predicates, self.rules):
            yield from (predicates[name].declared for name in sorted(predicates))

    def _type(self, name: str) -> Declare:
        return Declare(name, "entity", self.parents[name], description=self.type_descriptions[name])


def declaration_text(declared: Declare) -> str:
    """A declaration as the language writes it."""
    text = f"{declared.kind} {declared.name}"
    if declared.parent:
        text += f" is {declared.parent}"
    if declared.label is not None:
        text += f" {written(declared.label)}"
    if declared.one:
        text += f" one {', '.join(declared.one)} per {', '.join(declared.per)}"
    for derivation in declared.derivations:
        text += f" {derivation}"
    if declared.description:
        text += f" description {written(declared.description)}"
    return text
