"""Calls and their results as bytes. Only the types listed here can be made from them."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from importlib import import_module
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import msgspec

from hitherto import errors
from hitherto.errors import Error, InvalidError, Place, quoted
from hitherto.files import uploaded
from hitherto.ontology.time.instants import BEGINNING, FOREVER
from hitherto.ontology.time.period import Period
from hitherto.results.rows import Rows

_HOMES = {
    **dict.fromkeys(
        "Answer Hit Ingested Learned Note Recalled Remembered ChatTurn Usage".split(),
        "results.memory",
    ),
    "BadRow": "results.tables",
    "ImportReport": "results.tables",
    "Candidate": "results.names",
    "NameMatch": "results.names",
    "Declare": "ontology.claims.bodies",
    "EntityRef": "ontology.claims.content",
    "Mention": "ontology.claims.content",
    "Period": "ontology.time.period",
    "Settings": "store.port",
    "StatementRef": "results.rows",
    "Upload": "files",
    "When": "ontology.time.clauses",
}
_ERRORS = {
    name: cls
    for name, cls in vars(errors).items()
    if isinstance(cls, type) and issubclass(cls, Error)
}
_PLAIN = frozenset([str, bool, int, float, bytes, type(None)])
_SPELT: dict[str, Any] = {
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "Decimal": Decimal,
}


def encoded(value: object) -> bytes:
    try:
        return msgspec.msgpack.encode(value)
    except (UnicodeError, OverflowError) as error:
        raise InvalidError(
            f"a value is not valid Unicode, or is too large a number: {error}"
        ) from None


def packed(value: Any) -> Any:
    """As lists and plain values, where a dict of one key says what its value stands for.

    A path becomes its file's content, so that the other side never opens one.
    """
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind is list:
        return list(map(packed, value))
    if kind.__name__ in _HOMES and kind is _type(kind.__name__):
        return {kind.__name__: _packed_record(value)}
    match value:
        case Rows():
            cells = [list(map(packed, row)) for row in value]
            return {"Rows": [value.columns, cells, value.notices]}
        case Error():
            return {"Error": _packed_error(value)}
        case tuple():
            return {"tuple": list(map(packed, value))}
        case Mapping():
            return {"dict": [[packed(key), packed(item)] for key, item in value.items()]}
        case date():
            return {"datetime" if isinstance(value, datetime) else "date": value.isoformat()}
        case Decimal():
            return {"Decimal": str(value)}
        case Path():
            return packed(uploaded(value))
        case Integral():
            return int(value)
        case Real():
            return float(value)
        case str():
            return str(value)
        case _ if hasattr(value, "_as_mention"):
            return packed(value._as_mention())
        case set() | frozenset():
            return packed(sorted(value, key=str))
        case Iterable():
            return packed(list(value))
    raise InvalidError(
        f"{kind.__name__} {quoted(value)} cannot be sent to a store in another process"
    )


def unpacked(value: Any) -> Any:
    if type(value) is list:
        return list(map(unpacked, value))
    if type(value) is not dict:
        return value
    [(name, body)] = value.items()
    match name:
        case "Rows":
            return Rows(body[0], unpacked(body[1]), body[2])
        case "Error":
            error = _ERRORS[body[0]](*body[1:3])
            error.place = body[3] and Place(*body[3])
            return error
        case "tuple":
            return tuple(unpacked(body))
        case "dict":
            return dict(unpacked(body))
        case "datetime" | "date" | "Decimal":
            return _SPELT[name](body)
    kind = _type(name)
    made = (
        msgspec.convert(body, kind) if issubclass(kind, msgspec.Struct) else kind(*unpacked(body))
    )
    if isinstance(made, Period) and not BEGINNING <= made.first <= made.last <= FOREVER:
        raise InvalidError(f"{quoted(made)} is not a period")
    return made


def _packed_record(value: Any) -> Any:
    if isinstance(value, msgspec.Struct):
        return value
    if isinstance(value, tuple):
        return packed(list(value))
    return [packed(getattr(value, field.name)) for field in dataclasses.fields(value)]


def _packed_error(error: Error) -> list[Any]:
    place = error.place and error.place._replace(text=sendable(error.place.text))
    return [public_name(error), sendable(error.message), error.hint and sendable(error.hint), place]


def public_name(error: Error) -> str:
    return next(cls.__name__ for cls in type(error).__mro__ if cls.__module__ == errors.__name__)


def sendable(text: str) -> str:
    """An error may quote a lone surrogate, which UTF-8 cannot carry."""
    return text.encode(errors="backslashreplace").decode()


@cache
def _type(name: str) -> Any:
    return getattr(import_module(f"hitherto.{_HOMES[name]}"), name)
