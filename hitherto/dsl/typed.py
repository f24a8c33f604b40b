"""The typed calls. Like the language, they end in the one writer and the one executor."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import date, datetime
from typing import Any, TypeVar

from hitherto.errors import InvalidError, suggestion
from hitherto.graph import identity
from hitherto.graph.access import Access
from hitherto.graph.fields import statement_field
from hitherto.graph.planner import Plan
from hitherto.graph.query import STATEMENT_COLUMNS, Field, Find, Pattern, Term
from hitherto.graph.scene import Scene
from hitherto.graph.writer import Writer
from hitherto.ontology import classes
from hitherto.ontology.claims import Origin
from hitherto.ontology.classes import Entity, FieldType, Statement
from hitherto.ontology.clauses import TIME_CLAUSES, When
from hitherto.ontology.content import (
    QUALITIES,
    EntityRef,
    checked_status,
)
from hitherto.ontology.instants import DAY
from hitherto.ontology.names import checked_name, checked_text
from hitherto.ontology.period import ALWAYS, Period, to_period
from hitherto.ontology.rows import Version
from hitherto.ontology.schema import fill, to_mention
from hitherto.ontology.validity import Timing

S = TypeVar("S", bound=Statement)

_OPTIONS = (
    *("valid_from", "until", "through", "on", "learned", "source", "because", "id"),
    *QUALITIES,
)
_COLUMNS = (*STATEMENT_COLUMNS, "certain", "status", "confidence", "importance", "sources")


def define(writer: Writer, *defined: object) -> None:
    for cls in defined:
        for declared in classes.declarations(cls):
            writer.declare(declared, writer.tx.stamp())


def add(writer: Writer, thing: object, options: Mapping[str, Any]) -> str:
    """Returns the id. A class that the store has not met is defined on the way."""
    given = {name: value for name, value in options.items() if value is not None}
    allowed = ("learned", "source") if isinstance(thing, Entity) else _OPTIONS
    for name in options.keys() - set(allowed):
        raise InvalidError(
            f"`add` has no option `{name}` for this",
            suggestion(name, allowed, f"it takes {', '.join(allowed)}"),
        )
    tx = writer.tx
    source, because, id = (
        check(given[name], name) if name in given else None
        for name, check in (
            ("source", checked_name),
            ("because", checked_text),
            ("id", checked_name),
        )
    )
    stamp = tx.stamp(given.get("learned"), Origin(source, because=because))
    if isinstance(thing, Entity):
        define(writer, type(thing))
        return identity.add(writer, to_mention(thing), stamp).id
    if not isinstance(thing, Statement):
        raise InvalidError(
            f"cannot add a {type(thing).__name__}", "give an Entity, a Fact or an Event"
        )
    name = classes.declared_by(type(thing)).name
    if name not in tx.ontology.predicates:
        define(writer, type(thing))
    fillers = {role: getattr(thing, role) for role in type(thing).model_fields}
    draft = tx.ontology.predicate(name).draft(fillers, tx.zone, tx.now)
    narrower = {mention.type for _, mention in draft.mentions} - {None, *tx.ontology.parents}
    define(writer, *(cls for cls in _subclasses(Entity) if cls.__name__ in narrower))
    qualities: dict[str, Any] = {
        name: check(given[name]) for name, check in QUALITIES.items() if name in given
    }
    writer.assert_(draft, stamp, _timing(writer, given), id, **qualities)
    return writer.last_id()


def _timing(writer: Writer, given: Mapping[str, Any]) -> Timing:
    def period(name: str) -> Period:
        return to_period(given[name], writer.tx.zone, writer.tx.now)

    endings = [name for name in ("on", "until", "through") if name in given]
    if len(endings) > 1 or ("on" in given and "valid_from" in given):
        raise InvalidError("give one of `until` and `through`; or `on`, alone")
    if "on" in given:
        return Timing(period("on"), None, "on")
    start = (
        None
        if "valid_from" not in given
        else ALWAYS
        if given["valid_from"] == "always"
        else period("valid_from")
    )
    if given.get("until") == "unknown":
        return Timing(start, None, "unknown")
    if "through" in given:
        return Timing(start, period("through"), "through")
    return Timing(start, period("until"), "until") if endings else Timing(start)


def find(access: Access, cls: type[S], given: Mapping[str, Any]) -> list[S]:
    if not (isinstance(cls, type) and issubclass(cls, Statement)):
        raise InvalidError(f"{cls!r} is not a subclass of Fact or Event")
    fields = classes.field_types(cls)
    with access.graph.reading() as snapshot:
        predicate = snapshot.ontology.predicate(classes.declared_by(cls).name)
        options = {name: value for name, value in given.items() if name not in fields}
        for name in options.keys() - {*TIME_CLAUSES, "certainly", "status"}:
            raise InvalidError(
                f"{cls.__name__} has no role `{name}`", suggestion(name, [*fields, *TIME_CLAUSES])
            )
        status = options.pop("status", None) or "actual"
        scene = access.scene(snapshot, When.read(snapshot.zone, snapshot.now, **options))
        arguments: list[tuple[str | None, Term]] = [
            (name, term)
            for name in fields
            for term in fill(predicate.role(name), given.get(name), snapshot.zone, snapshot.now)
        ]
        pattern = Pattern(predicate.name, tuple(arguments), "found")
        plan = Plan(
            scene, Find((pattern,), None if status == "any" else checked_status(status)), None
        )
        versions = list(map(plan.scope(Field("found")), plan.rows()))
        scene.check_size(len(versions))
        return list(_instances(scene, cls, fields, versions))


def _instances(
    scene: Scene, cls: type[S], fields: dict[str, FieldType], versions: list[Version]
) -> Iterator[S]:
    columns = {name: statement_field(scene, name) for name in _COLUMNS}
    types = {
        name: {sub.__name__: sub for sub in _subclasses(field.item)}
        for name, field in fields.items()
        if issubclass(field.item, Entity)
    }
    for version in versions:
        fillers = dict.fromkeys((*scene.participants(version), *version.content.values))
        values: dict[str, Any] = {}
        for name, field in fields.items():
            found = [
                _typed(scene, filler, field.item, types.get(name, {}))
                for role, filler in fillers
                if role == name
            ]
            values[name] = found if field.many else next(iter(found), None)
        instance = cls.model_construct(**values)
        instance._columns = {name: read(version) for name, read in columns.items()}
        yield instance


def _typed(
    scene: Scene, filler: object, wanted: type[Any], types: Mapping[str, type[Any]]
) -> object:
    """A period that is not one day, or one instant, stays a period: it is never rounded."""
    if isinstance(filler, EntityRef):
        return types.get(filler.type or "", wanted).model_construct(name=filler.name, id=filler.id)
    if isinstance(filler, Period) and filler.start:
        if wanted is datetime and filler.first == filler.last:
            return filler.start
        if wanted is date and 0 < filler.last - filler.first < 2 * DAY:
            return filler.start.astimezone(scene.zone).date()
    return filler


def _subclasses(cls: type[Any]) -> Iterator[type[Any]]:
    for subclass in cls.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)
