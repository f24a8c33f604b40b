"""The fields of a statement, as a query reads them."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from hitherto.graph.query_tree import STATEMENT_COLUMNS
from hitherto.graph.reading.links import LinkReader
from hitherto.graph.reading.view import View
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.instants import DAY, FOREVER
from hitherto.ontology.time.period import ALWAYS, Period, instant_period, parse_bound
from hitherto.ontology.time.validity import Truth

_STORED = {
    "id": "id",
    "space": "space",
    "ended": "validity.ended",
    "kind": "content.kind",
    "status": "content.status",
    "confidence": "confidence",
    "importance": "importance",
}


def statement_field(view: View, name: str) -> Callable[[Version], Any]:
    """The function that reads one field of a statement, such as `text` or `valid_from`."""
    match name:
        case "text":
            return view.text
        case "valid_from":
            return lambda version: bound(view, version.validity.valid_from)
        case "valid_to":
            return lambda version: bound(view, version.validity.valid_to)
        case "learned_at":
            return lambda version: instant_period(version.learned_at)
        case "recorded_at":
            return lambda version: instant_period(version.recorded_at)
        case "certain":
            return lambda version: view.judge(version) is Truth.CERTAINLY
        case "predicate":
            return lambda version: version.content.predicate or None
        case "sources":
            return view.sources
        case "days":
            return lambda version: _days(view, version)
        case "story":
            return LinkReader(view).story
    return attrgetter(_STORED[name])


def statement_cells(view: View) -> Callable[[Version], tuple[Any, ...]]:
    """The function that reads a statement's `STATEMENT_COLUMNS` and `certain`."""
    fields = [statement_field(view, name) for name in (*STATEMENT_COLUMNS, "certain")]
    return lambda version: tuple([field(version) for field in fields])


def bound(view: View, text: str | None) -> Period | None:
    """The period for a stored `valid_from` or `valid_to`, in the store's time zone."""
    return None if text is None else parse_bound(text, view.zone)


def _days(view: View, version: Version) -> int | None:
    """The days from the first instant of its start to that of its end, or to now.

    It is None if either bound is unknown.
    """
    validity = version.validity
    start, end = bound(view, validity.valid_from), bound(view, validity.valid_to)
    if validity.momentary:
        return 0
    if start is None or start is ALWAYS or (validity.ended and end is None):
        return None
    until = FOREVER if end is None else end.last + 1 if validity.ended == "through" else end.first
    if until > view.now:
        return max(0, (view.now - start.first) // DAY)
    return max(0, round((until - start.first) / DAY))  # a day may have 23 or 25 hours
