"""What it means for two values to be equal, to be in order, or for one to match another's text."""

from __future__ import annotations

import fnmatch
import operator
import re
from functools import lru_cache
from typing import Any

from hitherto.errors import InvalidError, quoted
from hitherto.graph.expression_tree import Operation, StatementId
from hitherto.graph.reading.patterns import notice_case
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.content import EntityRef, Mention, value_text
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import name_key
from hitherto.ontology.time.comparison import MIRRORED, compared_alike, compared_with_period
from hitherto.ontology.time.period import Period, to_period
from hitherto.ontology.time.spans import chronological
from hitherto.ontology.time.validity import Truth
from hitherto.results.rows import JsonObject, StatementRef

SURE = (Truth.NO, Truth.CERTAINLY)
"""The truth of a `bool`, by its value."""

_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_KINDS: dict[type, str] = {
    str: "text",
    bool: "a boolean",
    int: "a number",
    float: "a number",
    tuple: "a list",
    JsonObject: "an object",
    **dict.fromkeys((EntityRef, Mention), "an entity"),
}
_LONGEST = 100
_WILDCARDS = {"%": "*", "_": "?", "\\%": "%", "\\_": "_", "*": "[*]", "?": "[?]", "[": "[[]"}
_WILDCARD = re.compile("|".join(map(re.escape, _WILDCARDS)))


class Comparer:
    """Compares values as one view sees them. What can never match gets a notice."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._named: dict[object, set[Any]] = {}
        self._mismatched: set[int] = set()

    def compare(self, a: Any, sign: str, b: Any, leaning: int, whole: Operation) -> Truth:
        """How surely a comparison holds. Null equals only null, and is in no order.

        `leaning` is above 0 if `b` is the one that the query wrote, and below 0 if `a` is. Of two
        dates, that one is the period that the other is measured against; and so is a year that is
        given as a number. `whole` is what a message calls it.
        """
        if leaning < 0:
            a, sign, b, leaning = b, MIRRORED[sign], a, 1
        if sign == "!=":
            return self.compare(a, "=", b, leaning, whole).negated()
        if a is None or b is None:
            return SURE[sign == "=" and a is b]
        if sign == "=" and isinstance(a, tuple) != isinstance(b, tuple):
            pairs = [(one, b) for one in a] if isinstance(a, tuple) else [(a, one) for one in b]
            found = (self.compare(one, sign, other, leaning, whole) for one, other in pairs)
            return max(found, default=Truth.NO)
        if isinstance(a, Period) or isinstance(b, Period):
            if not leaning and (side := isinstance(a, Period) - isinstance(b, Period)):
                return self.compare(a, sign, b, side, whole)
            a, b = self.period(a), self.period(b)
            return (compared_with_period if leaning else compared_alike)(a, sign, b)
        return SURE[
            self._equal(a, b, leaning > 0, whole) if sign == "=" else self._ordered(a, sign, b)
        ]

    def period(self, value: Any) -> Period:
        """A value as a date: `2019` is a year, and `"2019-03"` a month."""
        return to_period(value, self._view.zone, self._view.now)

    def contains(self, whole: Any, part: Any) -> bool:
        """The operator `~`: whether one value's text is within another's, whatever its case."""
        if isinstance(whole, tuple):
            return any(self.contains(item, part) for item in whole)
        return whole is not None and part is not None and self._folded(part) in self._folded(whole)

    def like(self, value: Any, pattern: Any) -> bool:
        """Whether all of a value's text fits a pattern with `%` and `_`, whatever its case."""
        if isinstance(value, tuple):
            return any(self.like(item, pattern) for item in value)
        if value is None or pattern is None:
            return False
        return _like(self._folded(pattern)).match(self._folded(value)) is not None

    def text(self, value: Any) -> str:
        """A value as it reads: an entity's name, a statement's sentence, or a literal."""
        return self._view.text(value) if isinstance(value, Version) else value_text(value)

    def shown(self, value: Any) -> str:
        """A value as a message shows it."""
        return quoted(value) if isinstance(value, str) else quoted(self.text(value))[1:-1]

    def _folded(self, value: Any) -> str:
        # The guards keep surrounding space, which is part of the text sought.
        return name_key(f"|{self.text(value)}|")[1:-1]

    def _equal(self, a: Any, b: Any, is_written: bool, whole: Operation) -> bool:
        """Whether two values are equal. An entity equals its names, and a statement its id."""
        if type(a) is type(b):
            if is_written and isinstance(a, str):
                notice_case(self._view, b, a)
            return bool(a == b)
        for one, other in ((a, b), (b, a)):
            if isinstance(one, EntityRef) and isinstance(other, str | Mention):
                return one in self._lookup(other, is_written and other is b)
            if isinstance(one, Version) and isinstance(other, str | StatementId):
                return one in self._lookup(StatementId(other) if isinstance(other, str) else other)
            if isinstance(one, str) and isinstance(other, Mention | StatementId):
                return one == other.id or any(one == found.id for found in self._lookup(other))
        if _kind(a) == _kind(b):
            return bool(a == b)
        if id(whole) not in self._mismatched:
            self._mismatched.add(id(whole))
            kinds = f"{_kind(a)} with {_kind(b)}"
            text = f"`{str(whole)[:_LONGEST]}` compares {kinds}, which are never equal"
            self._view.notice("; ".join(filter(None, [text, _quoting(a, b)])))
        return False

    def _ordered(self, a: Any, sign: str, b: Any) -> bool:
        if isinstance(a, str) or isinstance(b, str):
            a, b = (x.name if isinstance(x, EntityRef) else x for x in (a, b))
        first, second = sort_key(a), sort_key(b)
        if first[0] != second[0]:
            raise InvalidError(
                f"{self.shown(a)} cannot be compared with {self.shown(b)}", _quoting(a, b)
            )
        return bool(_TESTS[sign](first, second))

    def _lookup(self, given: str | Mention | StatementId, is_written: bool = False) -> set[Any]:
        """The statements or entities that an id or a name leads to, cached.

        A name that the query wrote gets a notice if it leads to none.
        """
        if given not in self._named:
            found: list[Any]
            if isinstance(given, StatementId):
                found = self._view.statements(given.id)
            else:
                mention = Mention(given) if isinstance(given, str) else given
                found = [ref for own in self._view.entities.values() for ref in own.find(mention)]
                if is_written and not found:
                    self._view.notice_unknown(mention, suggest=len(self._named) < 3)
            self._named[given] = set(found)
        return self._named[given]


def sort_key(value: Any) -> tuple[Any, ...]:
    """A rank for the value's type, and then its place among those of that type."""
    match value:
        case bool():
            return 0, value
        case int() | float():
            return 1, value
        case str():
            return 2, value
        case Period():
            return 3, value.first
        case EntityRef():
            return 4, value.name, value.id, value.space
        case Version():
            return 5, chronological(value.validity), value.id, value.space
        case StatementRef():
            return 6, value.text, value.id
        case tuple():
            return 7, tuple(map(sort_key, value))
        case JsonObject():
            return 8, str(value)
    return (9,)


def _kind(value: Any) -> str:
    return _KINDS.get(type(value), "a statement")


def _quoting(stored: Any, written: Any) -> str | None:
    """The hint for a value that is written with quotes that it should not have, or without."""
    if isinstance(written, str) and isinstance(stored, int | float):
        return f"write {_kind(stored)} without quotes"
    return "write text in quotes" if isinstance(stored, str) else None


@lru_cache(maxsize=256)
def _like(pattern: str) -> re.Pattern[str]:
    """A `like` pattern as a regular expression. Those that `fnmatch` makes never backtrack far."""
    return re.compile(fnmatch.translate(_WILDCARD.sub(lambda mark: _WILDCARDS[mark[0]], pattern)))
