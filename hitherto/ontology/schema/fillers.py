"""What a caller gives for a role, as checked mentions and values."""

from __future__ import annotations

from datetime import tzinfo

from hitherto.errors import InvalidError, quoted
from hitherto.ontology.claims.content import VALUE_TYPES, EntityRef, Mention, Value, checked_value
from hitherto.ontology.names import checked_name
from hitherto.ontology.schema.label import Role, check_filler_count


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
