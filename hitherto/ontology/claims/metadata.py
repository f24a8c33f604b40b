"""Metadata: a caller's own JSON on a message, a note or a document, and the filters on it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from hitherto.errors import InvalidError, LimitError, quoted
from hitherto.ontology.claims.content import checked_number
from hitherto.ontology.names import checked_text

_MAX_BYTES = 16 * 1024
_MAX_DEPTH = 8
NO_METADATA = "{}"

KeyPath = tuple[str, ...]
"""The keys that lead to a value, from the outermost."""


def checked_metadata(value: object, what: str = "`metadata`") -> str:
    """A JSON object as it is stored, refused unless it is within the limits. None is empty."""
    if not isinstance(value, Mapping | None):
        kind = f"{type(value).__name__} {quoted(value)}"
        raise InvalidError(f'{what} must be a JSON object, such as {{"app": "web"}}, not {kind}')
    checker = _Checker(what)
    text = as_json(checker.checked(value or {}, ()))
    checker.check_size(len(text.encode()))
    return text


def check_stored(metadata: str) -> None:
    """Refuse text that is not what `checked_metadata` gives."""
    with suppress(ValueError, RecursionError):
        if checked_metadata(json.loads(metadata)) == metadata:
            return
    raise InvalidError("its metadata is not a JSON object, with its keys in order and no spaces")


def as_json(value: object) -> str:
    """A JSON value as short text, which is the same in whatever order its keys were given."""
    return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"))


def _leaves(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Each innermost value of some JSON, with its keys. The members of a list share theirs."""
    if isinstance(value, dict) and (value or not path):
        for key, inner in value.items():
            yield from _leaves(inner, (*path, key))
    elif isinstance(value, list) and value:
        for inner in value:
            yield from _leaves(inner, path)
    else:
        yield path, value


def _value_term(path: KeyPath, value: object) -> str:
    """The term for metadata that has a value under some keys. 5 and 5.0 have one term."""
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    return as_json([path, whole])


def key_term(path: KeyPath) -> str:
    """The term for metadata that has any value under some keys."""
    return as_json([path])


def terms_in(metadata: str) -> set[str]:
    """The terms by which stored metadata is found."""
    found = list(_leaves(json.loads(metadata)))
    return {key_term(path) for path, _ in found} | {_value_term(*leaf) for leaf in found}


def conditions_of(where: object) -> dict[KeyPath, frozenset[str]]:
    """A filter as the terms that it takes under each key. Metadata must have one from each."""
    conditions: dict[KeyPath, set[str]] = {}
    for path, value in _leaves(json.loads(checked_metadata(where, "`where`"))):
        conditions.setdefault(path, set()).add(_value_term(path, value))
    return {path: frozenset(terms) for path, terms in conditions.items()}


def texts_in(metadata: str) -> list[str]:
    """The keys of stored metadata, and its values that are text."""
    found = (text for path, value in _leaves(json.loads(metadata)) for text in (*path, value))
    return list(dict.fromkeys(text for text in found if isinstance(text, str)))


def without(metadata: str, is_unwanted: Callable[[str], bool]) -> str:
    """Stored metadata, less each text that is unwanted, and all that is under such a key."""

    def is_kept(*values: object) -> bool:
        return not any(isinstance(value, str) and is_unwanted(value) for value in values)

    def rest(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: rest(inner) for key, inner in value.items() if is_kept(key, inner)}
        if isinstance(value, list):
            return [rest(inner) for inner in value if is_kept(inner)]
        return value

    return as_json(rest(json.loads(metadata)))


class _Checker:
    """Copies a caller's value as plain JSON. It stops as soon as a limit is sure to be passed."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._least_bytes = 0

    def checked(self, value: object, path: KeyPath, depth: int = 0) -> Any:
        self._least_bytes += 1 + (len(value) if isinstance(value, str) else 0)
        self.check_size(self._least_bytes)
        place = f"{self._what}, at {quoted('.'.join(path))}," if path else self._what
        if isinstance(value, Mapping | list | tuple) and depth == _MAX_DEPTH:
            raise LimitError(f"{place} is nested too deeply; the limit is {_MAX_DEPTH} levels")
        match value:
            case None | bool():
                return value
            case str():
                return checked_text(value, place)
            case int() | float():
                number = checked_number(value, place)
                return float(value) if isinstance(value, float) else number
            case Mapping():
                keys = (checked_text(key, f"each key of {place.rstrip(',')}") for key in value)
                return {key: self.checked(value[key], (*path, key), depth + 1) for key in keys}
            case list() | tuple():
                return [self.checked(inner, path, depth + 1) for inner in value]
        hint = "give text, a number, true, false, null, a list or an object"
        raise InvalidError(f"{place} has {type(value).__name__} {quoted(value)}", hint)

    def check_size(self, size: int) -> None:
        if size > _MAX_BYTES:
            raise LimitError(
                f"{self._what} is larger than the limit of {_MAX_BYTES:,} bytes of JSON"
            )
