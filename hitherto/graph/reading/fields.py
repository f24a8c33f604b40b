"""The fields of a statement, as a query reads them."""

from __future__ import annotations

from collections.abc import Callable
from datetime import tzinfo
from operator import attrgetter
from typing import Any

from hitherto.graph.query_tree import STATEMENT_COLUMNS
from hitherto.graph.reading.links import LinkReader
from hitherto.graph.reading.view import View
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.fold.spells import grounds
from hitherto.ontology.time.instants import DAY, FOREVER
from hitherto.ontology.time.period import ALWAYS, Period, instant_period, parse_bound
from hitherto.ontology.time.validity import Truth, Validity

_STORED = {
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
        case "id":
            return lambda version: version.id or None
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
            return lambda version: _sources(view, version)
        case "days":
            return lambda version: days_of(version.validity, view.zone, view.now)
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


def _sources(view: View, version: Version) -> tuple[str, ...]:
    """A statement's sources. A derived fact has those of the statements that `why` lists."""
    if version.id:
        return view.sources(version)
    return tuple({name: None for one in grounds(version, view.when) for name in view.sources(one)})


def days_of(validity: Validity, zone: tzinfo, now: int) -> int | None:
    """The days from the first instant of its start to that of its end, or to `now` if earlier.

    It is None if either bound is unknown.
    """
    start, end = (t and parse_bound(t, zone) for t in (validity.valid_from, validity.valid_to))
    if validity.momentary:
        return 0
    if not start or start is ALWAYS or (validity.ended and not end):
        return None
    until = FOREVER if not end else end.last + 1 if validity.ended == "through" else end.first
    if until > now:
        return max(0, (now - start.first) // DAY)
    return max(0, round((until - start.first) / DAY))  # a day may have 23 or 25 hours
