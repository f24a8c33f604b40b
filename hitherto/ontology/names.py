"""What counts as a name, an identifier and a piece of text, and when two names are one."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

import msgspec

from hitherto.errors import InvalidError, LimitError, quoted

MAX_NAME = 500
MAX_TEXT = 1_000_000
DEFAULT_SPACE = "default"
IDENTIFIER = r"[^\W\d]\w*"

_IDENTIFIER = re.compile(IDENTIFIER)
_BARE_ID = re.compile(r"(?:\w+(?:-\w+)*:)?\w+(?:[-~]\w+)*")
_IRI = re.compile(r'[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x20<>"{}|^`\\]*')
_LONGEST_IRI = 2000
_encode = msgspec.json.Encoder().encode


def name_key(name: str) -> str:
    """The form in which names are compared: without case, surrounding space or Unicode form."""
    name = name.strip()
    if name.isascii():
        return name.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).casefold())


def checked_text(value: object, what: str, limit: int = MAX_TEXT) -> str:
    """The value, refused unless it is valid text within the limit. Errors call it `what`."""
    if not isinstance(value, str):
        raise InvalidError(f"{what} must be text, not {type(value).__name__} {quoted(value)}")
    if len(value) > limit:
        raise LimitError(f"{what} has {len(value):,} characters; the limit is {limit:,}")
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            raise InvalidError(f"{what} {quoted(value)} is not valid Unicode") from None
    return str.__str__(value)  # an enum's own `str` is its name


def checked_name(value: object, what: str = "a name") -> str:
    """A name, id, source or space, stripped. It is refused if empty, too long or with a NUL."""
    name = checked_text(value, what, MAX_NAME).strip()
    if not name:
        raise InvalidError(f"{what} cannot be empty")
    if "\0" in name:
        raise InvalidError(f"{what} cannot hold a NUL character, as {quoted(name)} does")
    return name


def checked_identifier(value: str, what: str) -> str:
    """The value, refused unless it can name a type, a predicate or a role."""
    if not _IDENTIFIER.fullmatch(checked_text(value, what, MAX_NAME)) or value == "_":
        hint = "use letters, digits and underscores, and do not start with a digit"
        raise InvalidError(f"{quoted(value)} cannot name {what}", hint)
    return value


def checked_iri(value: str) -> str:
    """The value, refused unless it has the form of an absolute IRI."""
    if not _IRI.fullmatch(checked_text(value, "an IRI", _LONGEST_IRI)):
        hint = "it starts with a scheme and has no spaces, as http://example.org/knows does"
        raise InvalidError(f"{quoted(value)} is not an IRI", hint)
    return value


def written(text: str) -> str:
    """Text as a string literal of the language."""
    return json.dumps(text, ensure_ascii=False)


def written_id(sigil: str, id: str) -> str:
    """An id as the language spells it, after `@` or `#`."""
    return sigil + (id if _BARE_ID.fullmatch(id) else written(id))


def digest(*parts: object) -> str:
    """Twelve hex digits that depend on the parts alone, in every process and release."""
    return blake2b(_encode(parts), digest_size=6).hexdigest()


def several(given: object) -> list[Any]:
    """An argument as a list: one thing is a list of one, and None is an empty one."""
    if isinstance(given, Iterable) and not isinstance(given, str | bytes):
        return list(given)
    return [] if given is None else [given]
