"""What a statement says, apart from when: a predicate or a label, and its fillers."""

from __future__ import annotations

import math
from collections.abc import Callable
from datetime import tzinfo
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, Literal, get_args

from msgspec import Struct

from hitherto.errors import InvalidError, listed, quoted, suggestion
from hitherto.ontology.names import checked_text
from hitherto.ontology.time.period import Period, to_period

Kind = Literal["fact", "event", "note"]
Status = Literal["actual", "planned", "cancelled", "hypothetical", "negated"]
Value = str | bool | int | float | Period

KINDS: tuple[Kind, ...] = get_args(Kind)
STATUSES: tuple[Status, ...] = get_args(Status)
VALUE_TYPES = ("text", "number", "boolean", "date")
TYPE_OF_VALUE: dict[type, str] = {
    str: "text",
    bool: "boolean",
    int: "number",
    float: "number",
    Period: "date",
}
DEFAULT_CONFIDENCE = 1.0
DEFAULT_IMPORTANCE = 5


class Content(Struct, frozen=True, omit_defaults=True, gc=False, cache_hash=True):
    """What a statement says: its predicate, fillers, kind and status.

    With no declared `predicate`, it has a `label` of its own whose roles are "1", "2", and so on.
    """

    predicate: str = ""
    entities: tuple[tuple[str, str], ...] = ()
    """Role and entity id, as asserted: merges are applied by whoever reads them."""
    values: tuple[tuple[str, Value], ...] = ()
    kind: Kind = "fact"
    status: Status = "actual"
    label: str = ""


class Mention(Struct, frozen=True, gc=False, cache_hash=True):
    """An entity as a caller gives it, by name, by id or by both, before it is looked up."""

    name: str | None = None
    id: str | None = None
    type: str | None = None

    def __str__(self) -> str:
        return self.name or self.id or ""


class EntityRef(Struct, frozen=True, gc=False, cache_hash=True):
    """An entity in a result. `str()` gives its name."""

    id: str
    name: str
    type: str | None
    """Its entity type, if it has one."""
    space: str
    """The space that it is in."""

    def __str__(self) -> str:
        return self.name


class Draft(Struct, frozen=True, gc=False):
    """Content that fits the ontology, and whose entities are still mentions."""

    predicate: str
    mentions: tuple[tuple[str, Mention], ...]
    values: tuple[tuple[str, Value], ...] = ()
    kind: Kind = "fact"
    label: str = ""


def checked_value(value: object, type: str, what: str, zone: tzinfo, now: int) -> Value:
    """The value as it is stored in a role of one of the `VALUE_TYPES`."""
    if type == "text":
        return checked_text(value, what)
    if type == "date":
        return to_period(value, zone, now)
    if type == "number":
        return checked_number(value, what)
    if not isinstance(value, bool):
        raise InvalidError(f"{what} must be true or false, not {quoted(value)}")
    return value


def checked_number(value: object, what: str) -> int | float:
    """The value as a finite number. Whole ones become `int`, so that 5 and 5.0 are one value."""
    if isinstance(value, bool) or not isinstance(value, Real | Decimal):
        raise InvalidError(f"{what} must be a number, not {quoted(value)}")
    if isinstance(value, Integral):
        if abs(int(value)) >= 2**63:
            raise InvalidError(f"{what} is too large: a whole number must fit in 64 bits")
        return int(value)
    number = float(value)
    if not math.isfinite(number):
        raise InvalidError(f"{what} must be a finite number, not {number}")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def checked_count(value: object, what: str, least: int = 0) -> int:
    """The value as an `int`, refused unless it is a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InvalidError(f"{what} must be a whole number, {least} or more, not {quoted(value)}")
    return int(value)


def checked_status(value: object) -> Status:
    """The status that the value names, in upper or lower case. Anything else is refused."""
    status = str(value).lower()
    if status not in STATUSES:
        hint = suggestion(status, STATUSES, f"use {listed(STATUSES, 'or')}")
        raise InvalidError(f"{quoted(value)} is not a status", hint)
    return status


def _checked_confidence(value: object) -> float:
    """The value as a confidence, refused unless it is a number from 0 to 1."""
    if not 0 <= (number := checked_number(value, "confidence")) <= 1:
        raise InvalidError(f"confidence runs from 0 to 1, and {number} is outside that")
    return float(number)


def checked_importance(value: object) -> int:
    """The value as an importance, refused unless it is a whole number from 1 to 10."""
    number = checked_number(value, "importance")
    if not isinstance(number, int) or not 1 <= number <= 10:
        raise InvalidError(f"importance is a whole number from 1 to 10, not {number}")
    return number


QUALITIES: dict[str, Callable[[object], Any]] = {
    "status": checked_status,
    "confidence": _checked_confidence,
    "importance": checked_importance,
}


def value_text(value: Value) -> str:
    """A value as it reads in a statement's text. Booleans are `true` and `false`."""
    return str(value).lower() if isinstance(value, bool) else str(value)
