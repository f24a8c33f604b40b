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
from hitherto.graph.result import Rows
from hitherto.ontology.instants import BEGINNING, FOREVER
from hitherto.ontology.period import Period

_HOMES = {
    "Answer": "memory.answering.asking",
    "BadRow": "extractors.tables.options",
    "Candidate": "extractors.names.resolver",
    "Declare": "ontology.claims",
    "EntityRef": "ontology.content",
    "Hit": "memory.recall.hits",
    "ImportReport": "extractors.tables.options",
    "Ingested": "memory.ingesting",
    "Learned": "memory.answering.learning",
    "Mention": "ontology.content",
    "Named": "graph.views",
    "Note": "memory.notes.writing",
    "Period": "ontology.period",
    "Recalled": "memory.recall.hits",
    "Remembered": "extractors.accepting",
    "Settings": "store.port",
    "StatementRef": "graph.result",
    "Turn": "memory.chatting",
    "Upload": "files",
    "Usage": "extractors.llm",
    "When": "ontology.clauses",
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
        if isinstance(value, msgspec.Struct):
            return {kind.__name__: value}
        parts = (
            value
            if isinstance(value, tuple)
            else (getattr(value, f.name) for f in dataclasses.fields(value))
        )
        return {kind.__name__: list(map(packed, parts))}
    match value:
        case Rows():
            return {
                "Rows": [value.columns, [list(map(packed, row)) for row in value], value.notices]
            }
        case Error():
            known = next(cls for cls in kind.__mro__ if getattr(errors, cls.__name__, None) is cls)
            texts = (text and _valid(text) for text in (value.message, value.hint))
            return {
                "Error": [
                    known.__name__,
                    *texts,
                    value.place and (*value.place[:3], _valid(value.place.text)),
                ]
            }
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
        case Integral() | Real() | str():
            return (
                int(value)
                if isinstance(value, Integral)
                else float(value)
                if isinstance(value, Real)
                else str(value)
            )
        case _ if hasattr(value, "_as_mention"):
            return packed(value._as_mention())
        case Iterable():
            return list(
                map(packed, sorted(value, key=str) if isinstance(value, set | frozenset) else value)
            )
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
            error = next(cls for cls in _errors(Error) if cls.__name__ == body[0])(*body[1:3])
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


@cache
def _type(name: str) -> Any:
    return getattr(import_module(f"hitherto.{_HOMES[name]}"), name)


def _errors(base: type[Error]) -> Iterable[type[Error]]:
    return [base, *(cls for sub in base.__subclasses__() for cls in _errors(sub))]


def _valid(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
