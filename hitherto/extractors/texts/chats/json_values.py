"""JSON from a user's file, with failures put into words."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hitherto.errors import Error, FileError

_SPACE = re.compile(r"[\s\ufeff]*")
_LINES = re.compile(r"\s*\{.*\}[ \t]*\n\s*\{")  # JSON Lines, whatever the file is called
_KINDS: dict[type, str] = {dict: "an object", list: "a list"}


def values_in(name: str, text: str, first_line: int = 1) -> list[Any]:
    """The JSON values in a text: one, or several one after another, as in JSON Lines."""
    decoder, values, end = json.JSONDecoder(), [], 0
    try:
        while (space := _SPACE.match(text, end)) and space.end() < len(text):
            value, end = decoder.raw_decode(text, space.end())
            values.append(value)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise FileError(f"{name}, line {line}: this is not JSON ({error.msg})") from None
    except (RecursionError, ValueError):
        raise FileError(f"{name} is nested too deeply, or holds too long a number") from None
    return values


def values_or_errors(name: str, text: str) -> list[Any]:
    """The JSON values in a text, with an error in place of each broken line of a JSON Lines file.

    If no line holds an object or a list, the first error is raised.
    """
    try:
        return values_in(name, text)
    except FileError:
        if not (name.lower().endswith((".jsonl", ".ndjson")) or _LINES.match(text)):
            raise
    values: list[Any] = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            values += values_in(name, line, number)
        except FileError as error:
            values.append(error)
    return values if any(isinstance(v, dict | list) for v in values) else values_in(name, text)


@contextmanager
def expecting_shape(name: str, kind: str) -> Iterator[None]:
    """Turn the block's failures on data of the wrong shape into "`name` is not `kind`" errors."""
    try:
        yield
    except Error:
        raise
    except KeyError as error:
        raise FileError(f"{name} is not {kind}: something in it lacks {error}") from None
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError, OSError) as error:
        raise FileError(f"{name} is not {kind}: {error}") from None


def expect(kind: type, value: Any, what: str = "it") -> Any:
    """The value, checked to be of a `kind`: `dict` or `list`.

    A value that is an error is raised.
    """
    if isinstance(value, FileError):
        raise value
    if not isinstance(value, kind):
        raise FileError(f"{what} is not {_KINDS[kind]}")
    return value


def text_of(content: Any) -> str:
    """The text of a message whose content is a string, or a list of strings and typed parts."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(str(text) for text in texts if text is not None)
