"""Between Pydantic classes and the plain values that the typed calls take and give."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping
from datetime import date, datetime, tzinfo
from functools import cache
from typing import Any, TypeVar

from hitherto.dsl.typed import Found
from hitherto.errors import InvalidError, suggestion
from hitherto.graph.hidden_fields import hidden_by_roles
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.claims.content import EntityRef, Mention
from hitherto.ontology.schema import classes
from hitherto.ontology.schema.classes import Entity, StatementModel
from hitherto.ontology.schema.fillers import to_mention
from hitherto.ontology.time.clauses import TIME_CLAUSES
from hitherto.ontology.time.instants import DAY, find_zone
from hitherto.ontology.time.period import Period

S = TypeVar("S", bound=StatementModel)


@cache
def warn_of_hidden_fields(cls: type) -> None:
    """Log, once for each class, that a role has the name of one of a statement's own fields."""
    roles = cls.model_fields if issubclass(cls, StatementModel) else ()
    way = "`.{0}` is the role, and `.statement_{0}` the built-in"
    for notice in hidden_by_roles(cls.__name__, roles, way):
        logging.getLogger("hitherto").warning(notice)


def split_instance(
    thing: object,
) -> tuple[list[Declare], Mention | dict[str, object], list[Declare]]:
    """Split an instance into the plain values that `add` takes.

    They are the declarations of its class; the entity, or a statement's fillers by role; and the
    declarations of those fillers' types.
    """
    if not isinstance(thing, Entity | StatementModel):
        hint = "give an Entity, a Fact or an Event"
        raise InvalidError(f"cannot add a {type(thing).__name__}", hint)
    declarations = list(classes.declarations(type(thing)))
    warn_of_hidden_fields(type(thing))
    if isinstance(thing, Entity):
        return declarations, to_mention(thing), []
    fillers = {role: getattr(thing, role) for role in type(thing).model_fields}
    items = (
        item
        for given in fillers.values()
        for item in (given if isinstance(given, list | tuple | set) else [given])
    )
    types = dict.fromkeys(type(item) for item in items if isinstance(item, Entity))
    type_declarations = [declared for cls in types for declared in classes.declarations(cls)]
    return declarations, fillers, type_declarations


def find_arguments(
    cls: type[StatementModel], given: Mapping[str, Any]
) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """Split the arguments of `find` into the predicate's name, fillers by role, and clauses.

    A name that is both a role and a clause means the role.
    """
    if not (isinstance(cls, type) and issubclass(cls, StatementModel)):
        raise InvalidError(f"{cls!r} is not a subclass of Fact or Event")
    roles = classes.field_types(cls)
    warn_of_hidden_fields(cls)
    clauses = {name: value for name, value in given.items() if name not in roles}
    if "statement_status" in clauses:
        clauses["status"] = clauses.pop("statement_status")
    for name in clauses.keys() - {*TIME_CLAUSES, "certainly", "status"}:
        hint = suggestion(name, [*roles, *TIME_CLAUSES])
        raise InvalidError(f"{cls.__name__} has no role `{name}`", hint)
    return classes.declared_by(cls).name, {role: given.get(role) for role in roles}, clauses


def type_names(cls: type[StatementModel]) -> list[str]:
    """The names of the `Entity` classes whose instances may fill a class's roles."""
    items = (field.item for field in classes.field_types(cls).values())
    return sorted(
        {sub.__name__ for item in items if issubclass(item, Entity) for sub in _subclasses(item)}
    )


def instances(cls: type[S], found: list[Found], timezone: str) -> Iterator[S]:
    """Make an instance of a class from each statement found, without Pydantic's validation."""
    fields, zone = classes.field_types(cls), find_zone(timezone)
    types = {
        name: {sub.__name__: sub for sub in _subclasses(field.item)}
        for name, field in fields.items()
        if issubclass(field.item, Entity)
    }
    for fillers, columns in found:
        values: dict[str, Any] = {}
        for name, field in fields.items():
            own = [
                _typed(filler, field.item, types.get(name, {}), zone)
                for role, filler in fillers
                if role == name
            ]
            values[name] = own if field.many else next(iter(own), None)
        instance = cls.model_construct(**values)
        instance._columns = columns  # noqa: SLF001
        yield instance


def _typed(
    filler: object, wanted: type[Any], types: Mapping[str, type[Any]], zone: tzinfo
) -> object:
    """A filler as the type that its field wants: an entity's class, a `date` or a `datetime`.

    A period that is not one day, or one instant, stays a period: it is never rounded.
    """
    if isinstance(filler, EntityRef):
        return types.get(filler.type or "", wanted).model_construct(name=filler.name, id=filler.id)
    if isinstance(filler, Period) and filler.start:
        if wanted is datetime and filler.first == filler.last:
            return filler.start
        if wanted is date and 0 < filler.last - filler.first < 2 * DAY:
            return filler.start.astimezone(zone).date()
    return filler


def _subclasses(cls: type[Any]) -> Iterator[type[Any]]:
    for subclass in cls.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)
