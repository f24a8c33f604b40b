"""The ontology as Pydantic classes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, NamedTuple, Union, get_args, get_origin

from msgspec.structs import replace
from pydantic import BaseModel, ConfigDict, PrivateAttr

from hitherto.errors import InvalidError, listed
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.claims.content import TYPE_OF_VALUE, Mention
from hitherto.ontology.schema.label import Role, parse_label, with_roles

_VALUE_TYPES = TYPE_OF_VALUE | {date: "date", datetime: "date"}
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


class Entity(BaseModel):
    """An entity. Subclass it to declare an entity type, as in `class Person(Entity): ...`.

    A subclass's base is its parent type, and the class keyword `description` says what it means. An
    instance has a `name` and may have an `id`. With no `id`, it is found by its name.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    id: str | None = None

    _description: ClassVar[str | None] = None

    def __init_subclass__(cls, description: str | None = None, **config: Any) -> None:
        super().__init_subclass__(**config)
        cls._description = description

    def __str__(self) -> str:
        return self.name

    def _as_mention(self) -> Mention:
        """This entity as a mention, whose type is the name of its class."""
        return Mention(self.name, self.id, None if type(self) is Entity else type(self).__name__)


class StatementModel(BaseModel):
    """The base of `Fact` and `Event`. Its fields are its roles.

    One that `find` returns also has a statement's columns: `id`, `text`, `valid_from` and so on.
    Where a role has such a name, `statement_id` and the like still give the column.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", arbitrary_types_allowed=True)

    _kind: ClassVar[Literal["fact", "event"]]
    _declared: ClassVar[Declare | None] = None
    _columns: Mapping[str, Any] = PrivateAttr(default_factory=dict)

    def __init_subclass__(
        cls,
        label: str | None = None,
        predicate: str | None = None,
        one: str | Sequence[str] = (),
        per: str | Sequence[str] = (),
        description: str | None = None,
        symmetric: bool = False,
        where: str | None = None,
        **config: Any,
    ) -> None:
        """Keep what a subclass declares. The predicate defaults to its name in snake case."""
        super().__init_subclass__(**config)
        name = predicate or _WORD_BREAK.sub("_", cls.__name__).lower()
        cls._declared = None
        if label is not None:
            rule = _names(one), _names(per)
            cls._declared = Declare(
                name, cls._kind, None, label, *rule, description, symmetric=symmetric, where=where
            )

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and (own := name.removeprefix("statement_")) in self._columns:
            return self._columns[own]
        return super().__getattr__(name)  # type: ignore[misc]


class Fact(StatementModel):
    """Subclass it to declare a predicate for something that holds over a stretch of time.

    `class WorksAt(Fact, label="{person} works at {employer}", one="employer", per="person")`

    Each field is a role. A list takes several fillers, and a field that may be None is optional. An
    instance from `find` also has the statement's `id`, `text`, `valid_from` and so on. The
    arguments below are keywords of the class.

    Args:
        label: the wording, with each field's name in braces.
        predicate: the predicate's name. By default, the class's name in snake case.
        one: the role of which an exclusive rule allows one at a time.
        per: the role for each filler of which it does so.
        description: what it means, for a model that extracts.
        symmetric: whether its two roles are an unordered pair.
        where: a condition that each statement must meet, in the language.
    """

    _kind = "fact"


class Event(StatementModel):
    """Subclass it to declare a predicate for something that happens.

    `class Met(Event, label="{people} met[ in {place}]")`

    Its fields and keywords are those of a `Fact`, without `one` and `per`.
    """

    _kind = "event"


class FieldType(NamedTuple):
    """What a field's annotation says of its role: the type, and how many fillers it takes."""

    item: type
    many: bool
    optional: bool


def field_types(cls: type[StatementModel]) -> dict[str, FieldType]:
    """The type of each of a class's fields, by name. One that no role can have is refused."""
    cls.model_rebuild()
    found = {}
    for name, field in cls.model_fields.items():
        union = get_origin(field.annotation) in (Union, UnionType)
        options: Sequence[Any] = get_args(field.annotation) if union else [field.annotation]
        item, *others = (option for option in options if option is not NoneType)
        if many := get_origin(item) in (list, tuple, set, frozenset, Sequence):
            item = get_args(item)[0]
        entity = isinstance(item, type) and issubclass(item, Entity)
        known = {_VALUE_TYPES.get(option) for option in (item, *others)}
        if others if entity else len(known) > 1 or None in known:
            hint = (
                "use an Entity class, str, int, float, bool or date, a list of one, or one `| None`"
            )
            raise InvalidError(f"{cls.__name__}.{name} has a type that no role can have", hint)
        found[name] = FieldType(item, many, NoneType in options)
    return found


def declarations(cls: object) -> Iterator[Declare]:
    """What a class declares, after the entity types that it rests on."""
    if isinstance(cls, type) and issubclass(cls, Entity):
        if extra := cls.model_fields.keys() - Entity.model_fields.keys():
            hint = "an entity has only a name, so say anything else about it with a fact"
            raise InvalidError(f"{cls.__name__} has the field {listed(sorted(extra))}", hint)
        if cls is not Entity:
            parent = next(base for base in cls.__bases__ if issubclass(base, Entity))
            yield from declarations(parent)
            above = None if parent is Entity else parent.__name__
            yield Declare(cls.__name__, "entity", above, description=cls._description)
    elif isinstance(cls, type) and issubclass(cls, StatementModel):
        fields = field_types(cls)
        for field in fields.values():
            if issubclass(field.item, Entity):
                yield from declarations(field.item)
        declared = declared_by(cls)
        label = _typed_label(cls.__name__, declared.label or "", fields)
        yield replace(declared, label=label)
    else:
        raise InvalidError(f"{cls!r} is not a subclass of Entity, Fact or Event")


def declared_by(cls: type[StatementModel]) -> Declare:
    """A class's declaration, with its label as written. A class with no label is refused."""
    if cls._declared is None:
        hint = f'write class {cls.__name__}(…, label="…")'
        raise InvalidError(f"{cls.__name__} has no label", hint)
    return cls._declared


def _typed_label(owner: str, label: str, fields: dict[str, FieldType]) -> str:
    """The label with each role's type and `+` taken from its field. The two must agree."""
    roles = {role.id: role for role in parse_label(label).roles}
    for name in sorted(roles.keys() ^ fields.keys()):
        has, lacks = ("label", "fields") if name in roles else ("fields", "label")
        raise InvalidError(f"{owner} has `{name}` in its {has}, but not its {lacks}")
    for name, field in fields.items():
        if field.optional != roles[name].optional and not field.many:
            hint = "an optional role is `| None` in its field, and inside `[ ]` in the label"
            raise InvalidError(
                f"{owner}.{name} is optional in one place and not in the other", hint
            )

    def typed(role: Role) -> Role:
        item, many, _ = fields[role.id]
        type = _VALUE_TYPES.get(item) or (None if item is Entity else item.__name__)
        return Role(role.id, type, many)

    return with_roles(label, typed)


def _names(roles: str | Sequence[str]) -> tuple[str, ...]:
    """Role names, from a sequence or from one string with commas."""
    return tuple(role.strip() for role in (roles.split(",") if isinstance(roles, str) else roles))
