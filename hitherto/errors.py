"""Every failure that Hitherto reports. Each names a cause and, if known, a place and a fix."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from typing import NamedTuple

_EXCERPT = 100


class Place(NamedTuple):
    """A stretch of one line of a script. Lines and columns count from 1."""

    line: int
    column: int
    length: int
    text: str

    def excerpt(self) -> str:
        """The line, cut down if it is long, with carets under the stretch."""
        skip = max(0, self.column - 1 - _EXCERPT // 2) if len(self.text) > _EXCERPT else 0
        shown = self.text[skip : skip + _EXCERPT].replace("\t", " ")
        indent = self.column - 1 - skip
        return f"  {shown}\n  {' ' * indent}{'^' * max(1, min(self.length, len(shown) - indent))}"


class Error(Exception):
    """The base of every error. A write that raises one has changed nothing.

    The exceptions are `ModelError`, which keeps the message, and `OutcomeUnknownError`.

    `message` gives the cause. Where they are known, `hint` gives a fix, and `place` the stretch of
    a script that is at fault. `str()` joins all three.
    """

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.place: Place | None = None

    def __str__(self) -> str:
        if self.place is None:
            return f"{self.message}; {self.hint}" if self.hint else self.message
        head = f"line {self.place.line}, column {self.place.column}: {self.message}"
        return "\n".join(filter(None, [head, self.place.excerpt(), self.hint]))


class ParseError(Error):
    """The text is not in the language."""


class InvalidError(Error, ValueError):
    """A value, a statement or a request breaks a rule of the model or of the ontology."""


class NotFoundError(Error, LookupError):
    """A call names an entity, a statement, a source or another item that does not exist."""


class AmbiguousError(Error):
    """A write names something that more than one entity or statement fits."""


class LimitError(Error):
    """The input, the result or the time taken is past a stated limit."""


class ReadOnlyError(Error):
    """A write was given to something that only reads."""


class ForbiddenError(Error):
    """A client asked for what its token, or its server's settings, do not allow."""


class StoreError(Error):
    """The store cannot be opened, read or written."""


class StoreLockedError(StoreError):
    """Another process holds the store."""


class BusyError(StoreError):
    """Nothing was done, because too much is waiting or a connection broke. Try the call again."""


class OutcomeUnknownError(StoreError):
    """The database was lost during a commit, and has not come back to say whether that was done."""


class FileError(Error):
    """A file or a table cannot be read, or a file cannot be written."""


class ModelError(Error):
    """A model gave no usable reply, or its reply could not be written. The message is kept."""


def quoted(text: object, limit: int = 60) -> str:
    """Quote someone's text for a message: cut to the limit, with unprintable characters escaped."""
    text = str(text)
    shown = text if len(text) <= limit else f"{text[: limit - 1]}…"
    return '"' + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in shown) + '"'


def counted(number: int, noun: str) -> str:
    """A number with its noun: `1 row`, or `2,000 rows`."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(items: Iterable[str], last: str = "and", limit: int | None = None) -> str:
    """Join words into a phrase: `a, b and c`, or `a, b and 5 more` past the limit."""
    words = list(items)
    if limit is not None and len(words) > limit:
        words[limit:] = [f"{len(words) - limit} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def suggestion(word: str, known: Iterable[str], otherwise: str | None = None) -> str | None:
    """A hint that names the nearest known word, if one is near."""
    spellings = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(word[:100].lower(), spellings, n=1, cutoff=0.7)
    return f"did you mean `{spellings[nearest[0]]}`?" if nearest else otherwise
