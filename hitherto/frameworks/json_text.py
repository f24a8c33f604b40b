"""A JSON value as text in which erasure can find names, and in pieces that fit metadata."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from hitherto.errors import InvalidError, LimitError, quoted
from hitherto.ontology.claims.metadata import as_json

_PIECE_BYTES = 12_000  # the rest of a message's metadata is for its labels
_SURROGATE = re.compile("[\ud800-\udfff]")
_WHITESPACE = {r"\n": "\n", r"\r": "\r", r"\t": "\t", r"\f": "\f", r"\\": r"\\"}
_ESCAPE = re.compile(r"\\[nrtf\\]")


def encoded(value: object) -> str:
    """A value as text. What JSON would not give back is refused, except that a tuple is a list."""
    try:
        text = json.dumps(_checked(value), ensure_ascii=False, separators=(",", ":"))
    except RecursionError:
        raise LimitError("this value is nested too deeply to be stored") from None
    # Line breaks stay as they are, or a name that starts a line would be the word "nDana".
    text = _ESCAPE.sub(lambda escape: _WHITESPACE[escape[0]], text)
    return _SURROGATE.sub(lambda lone: f"\\u{ord(lone[0]):x}", text)


def decoded(text: str) -> Any:
    """The value that `encoded` gave this text for."""
    return json.loads(text, strict=False)


def pieces(text: str) -> Iterator[str]:
    """The text in pieces of at most `_PIECE_BYTES` as JSON, cut between phrases where it can be."""
    start = 0
    while start < len(text):
        piece = text[start : start + _PIECE_BYTES - 2]
        while (size := len(as_json(piece).encode())) > _PIECE_BYTES:
            piece = piece[: len(piece) * _PIECE_BYTES // size - 1]
        if start + len(piece) < len(text):
            half = len(piece) // 2
            cut = max(piece.rfind(mark, half) for mark in '\n,."')
            piece = piece[: (cut if cut > 0 else piece.rfind(" ", half)) + 1] or piece
        yield piece
        start += len(piece)


def _checked(value: object) -> object:
    """A copy of a value in plain dicts and lists."""
    if isinstance(value, Mapping):
        for key in (key for key in value if not isinstance(key, str)):
            raise InvalidError(f"the keys of a stored value must be text, and {quoted(key)} is not")
        return {key: _checked(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_checked, value))
    if not isinstance(value, str | int | float | None):
        hint = "give text, numbers, booleans, None, lists and dicts"
        raise InvalidError(f"a {type(value).__name__} cannot be stored as JSON", hint)
    return value
