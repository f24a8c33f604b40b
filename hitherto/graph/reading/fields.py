"""The fields of a statement, as a query reads them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from hitherto.graph.expression_tree import STATEMENT_COLUMNS
from hitherto.graph.reading.links import LinkReader
from hitherto.graph.reading.view import View
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.fold.spells import grounds
from hitherto.ontology.time.instants import DAY, FOREVER
from hitherto.ontology.time.period import ALWAYS, Period, instant_period, parse_bound
from hitherto.ontology.time.validity import Truth

ITSELF = "#itself"
"""A field that no query can name. Of a statement it gives an `Itself`, and of an entity that."""


@dataclass(frozen=True, slots=True)
class Itself:
    """A statement in a cell, whole. A bare version there would become a `StatementRef`."""

    version: Version


_STORED: dict[str, Callable[[Version], Any]] = {
    "id": lambda version: version.id or None,
    ITSELF: Itself,
    "space": attrgetter("space"),
    "ended": lambda version: version.validity.ended if version.id else _derived_end(version),
    "kind": attrgetter("content.kind"),
    "status": attrgetter("content.status"),
    "confidence": attrgetter("confidence"),
    "importance": attrgetter("importance"),
    "learned_at": lambda version: instant_period(version.learned_at),
    "recorded_at": lambda version: instant_period(version.recorded_at),
}


def statement_field(view: View, name: str) -> Callable[[Version], Any]:
    """The function that reads one field of a statement, such as `text` or `valid_from`."""
    if name in _STORED:
        return _STORED[name]
    zone = view.zone
    match name:
        case "text":
            return view.text
        case "predicate":
            own = view.ontologies
            return lambda one: own[one.space].predicate_name(one.content.predicate) or None
        case "valid_from":
            return lambda version: (text := version.validity.valid_from) and parse_bound(text, zone)
        case "valid_to":
            return lambda version: (text := version.validity.valid_to) and parse_bound(text, zone)
        case "certain":
            return lambda version: view.judge(version) is Truth.CERTAINLY
        case "sources":
            return lambda version: _sources(view, version)
        case "days":
            return lambda version: _days(view, version)
    return LinkReader(view).story


def statement_cells(view: View) -> Callable[[Version], tuple[Any, ...]]:
    """The function that reads a statement's `STATEMENT_COLUMNS` and `certain`."""
    fields = [statement_field(view, name) for name in (*STATEMENT_COLUMNS, "certain")]
    return lambda version: tuple([field(version) for field in fields])


def bound(view: View, text: str | None) -> Period | None:
    """The period for a stored `valid_from` or `valid_to`, in the store's time zone."""
    return None if text is None else parse_bound(text, view.zone)


def _derived_end(version: Version) -> str | None:
    """How a derived fact ends. Nothing supersedes one, whatever became of its statements."""
    validity = version.validity
    if validity.ended == "superseded":
        return "until" if validity.valid_to else "unknown"
    return validity.ended


def _sources(view: View, version: Version) -> tuple[str, ...]:
    """A statement's sources. A derived fact has those of the statements that `why` lists."""
    if version.id:
        return view.sources(version)
    return tuple({name: None for one in grounds(version, view.when) for name in view.sources(one)})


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
