"""Calls and their results as bytes, in the current version of the protocol.

Any value but a number, a text or None is sent as a member of one tagged union, and a struct's
fields go by name. So only the types listed here can be made from bytes, and a field that is added
with a default breaks no other release.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal, Union

import msgspec

from hitherto import errors
from hitherto.errors import Error, InvalidError, Place, quoted
from hitherto.extractors.texts.places import FileListing
from hitherto.files import Upload, uploaded
from hitherto.graph.rights import Rights
from hitherto.handle.connection import VERSION
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.claims.content import EntityRef, Mention
from hitherto.ontology.schema.fillers import is_entity, to_mention
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.instants import BEGINNING, FOREVER
from hitherto.ontology.time.period import Period
from hitherto.results.memory import (
    Answer,
    ChatTurn,
    Ingested,
    Item,
    Learned,
    Note,
    Recalled,
    Remembered,
)
from hitherto.results.names import Candidate, NameMatch
from hitherto.results.rdf import RdfReport
from hitherto.results.rows import JsonObject, Rows, StatementRef
from hitherto.results.tables import ImportReport
from hitherto.store.port import Settings

MEDIA_TYPE = "application/vnd.hitherto+msgpack"
CONNECTION = "connection."
"""Put before the name of a call of `Connection`, to tell it from a public call."""
UNDECODABLE = (msgspec.DecodeError, ArithmeticError, TypeError, ValueError)
"""What decoding raises for bytes that are not of this protocol."""

_STRUCTS = (
    *(Answer, Candidate, ChatTurn, ImportReport, Ingested, Learned, NameMatch, Note, Recalled),
    *(Item, RdfReport, Remembered, Settings, EntityRef, StatementRef, Period),
    *(Declare, FileListing, Mention, Upload, When, bytes),
)
_ERRORS = {
    name: cls
    for name, cls in vars(errors).items()
    if isinstance(cls, type) and issubclass(cls, Error)
}
_PLAIN = frozenset([str, bool, int, float, type(None)])
_FROM_TEXT: dict[str, Any] = {
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "decimal": Decimal,
}


class _Tagged(msgspec.Struct, tag_field="is", gc=False):
    pass


class _PackedList(_Tagged, tag="list"):
    items: list[_Value]


class _PackedTuple(_Tagged, tag="tuple"):
    items: list[_Value]


class _PackedDict(_Tagged, tag="dict"):
    pairs: list[tuple[_Value, _Value]]


class _PackedText(_Tagged, tag="written"):
    """A value as its text. MessagePack's own timestamp would lose a `datetime`'s offset."""

    kind: Literal["datetime", "date", "decimal"]
    text: str


class _PackedRows(_Tagged, tag="rows"):
    columns: list[str]
    cells: list[list[_Value]]
    notices: list[str]


class _PackedError(_Tagged, tag="error"):
    type: str
    message: str
    hint: str | None
    place: dict[str, Any] | None


_TAGGED_STRUCTS = {
    struct: msgspec.defstruct(struct.__name__, [("value", struct)], bases=(_Tagged,), tag=True)
    for struct in _STRUCTS
}
_STRUCT_TAGS = frozenset(_TAGGED_STRUCTS.values())
_Value: Any = Union[(*_PLAIN, *_Tagged.__subclasses__())]
_decode_value = msgspec.msgpack.Decoder(_Value).decode


class Request(msgspec.Struct, kw_only=True):
    """One call, with the rights that it asks for. On the wire its arguments are packed."""

    version: int = VERSION
    call: str
    args: list[_Value] = []
    kwargs: dict[str, _Value] = {}
    rights: Rights = Rights()
    transaction: str | None = None
    """The id that `begin` gave, if the call is inside a transaction."""
    receipt: str | None = None
    """Given to a call that may be sent again, so that it is done only once."""


def decode_request(data: bytes) -> Request:
    """The request in some bytes, with its arguments unpacked."""
    request = msgspec.msgpack.decode(data, type=Request)
    request.args = list(map(unpacked, request.args))
    request.kwargs = {name: unpacked(value) for name, value in request.kwargs.items()}
    return request


def encode_reply(result: object) -> bytes:
    """A call's result, or its error, as bytes."""
    return encoded(packed(result))


def decode_reply(data: bytes) -> Any:
    """The result or the error in some bytes."""
    return unpacked(_decode_value(data))


def encoded(value: object) -> bytes:
    """MessagePack, with its failures put into words."""
    try:
        return msgspec.msgpack.encode(value)
    except (UnicodeError, OverflowError) as error:
        raise InvalidError(
            f"a value is not valid Unicode, or is too large a number: {error}"
        ) from None


def packed(value: Any) -> Any:
    """A value as a member of the union. A path becomes its content, so no server opens one."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if tagged := _TAGGED_STRUCTS.get(kind):
        return tagged(value)
    match value:
        case list():
            return _PackedList(list(map(packed, value)))
        case Rows():
            return _PackedRows(
                value.columns, [list(map(packed, row)) for row in value], value.notices
            )
        case Error():
            name, message, hint, place = error_fields(value)
            return _PackedError(name, message, hint, place._asdict() if place else None)
        case tuple():
            return _PackedTuple(list(map(packed, value)))
        case Mapping():
            return _PackedDict([(packed(key), packed(item)) for key, item in value.items()])
        case date():
            return _PackedText(
                "datetime" if isinstance(value, datetime) else "date", value.isoformat()
            )
        case Decimal():
            return _PackedText("decimal", str(value))
        case Path():
            return packed(uploaded(value))
        case Integral():
            return int(value)
        case Real():
            return float(value)
        case str():
            return str.__str__(value)  # an enum's own `str` is its name
        case _ if is_entity(value):
            return packed(to_mention(value))
        case set() | frozenset():
            return packed(sorted(value, key=str))
        case Iterable():
            return packed(list(value))
    raise InvalidError(
        f"{kind.__name__} {quoted(value)} cannot be sent to a store in another process"
    )


def unpacked(value: Any) -> Any:
    """The value that was `packed`."""
    if type(value) in _PLAIN:
        return value
    if type(value) in _STRUCT_TAGS:
        return checked_struct(value.value)
    match value:
        case _PackedList():
            return list(map(unpacked, value.items))
        case _PackedTuple():
            return tuple(map(unpacked, value.items))
        case _PackedDict():
            return {unpacked(key): unpacked(item) for key, item in value.pairs}
        case _PackedText():
            return _FROM_TEXT[value.kind](value.text)
        case _PackedRows():
            return Rows(value.columns, [list(map(_cell, r)) for r in value.cells], value.notices)
    error = _ERRORS.get(value.type, Error)(value.message, value.hint)
    error.place = value.place and Place(**value.place)
    return error


def _cell(value: Any) -> Any:
    return JsonObject(unpacked(value)) if type(value) is _PackedDict else unpacked(value)


def checked_struct(struct: object) -> object:
    """A struct from another process, unless it is a period that no literal could give."""
    if isinstance(struct, Period) and not BEGINNING <= struct.first <= struct.last <= FOREVER:
        raise InvalidError(f"{quoted(struct)} is not a period")
    return struct


def error_fields(error: Error) -> tuple[str, str, str | None, Place | None]:
    """An error's public class by name, its message, its hint and its place, all fit to send."""
    place = error.place and error.place._replace(text=sendable(error.place.text))
    return public_name(error), sendable(error.message), error.hint and sendable(error.hint), place


def public_name(error: Error) -> str:
    """The name of an error's class, or of its nearest base that is public."""
    return next(cls.__name__ for cls in type(error).__mro__ if cls in _ERRORS.values())


def sendable(text: str) -> str:
    """Text with any lone surrogate spelt out. An error may quote one, and UTF-8 cannot carry it."""
    return text.encode(errors="backslashreplace").decode()
