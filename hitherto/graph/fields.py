"""The fields of statements and entities, as a query reads them."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from hitherto.graph.query import STATEMENT_COLUMNS
from hitherto.graph.scene import Scene
from hitherto.graph.stories import Stories
from hitherto.ontology.instants import DAY, FOREVER
from hitherto.ontology.period import ALWAYS, Period, instant_period, parse_bound
from hitherto.ontology.rows import Version
from hitherto.ontology.validity import Truth

_STORED = {
    "id": "id",
    "space": "space",
    "ended": "validity.ended",
    "kind": "content.kind",
    "status": "content.status",
    "confidence": "confidence",
    "importance": "importance",
}


def statement_field(scene: Scene, name: str) -> Callable[[Version], Any]:
    match name:
        case "text":
            return scene.text
        case "valid_from":
            return lambda version: bound(scene, version.validity.valid_from)
        case "valid_to":
            return lambda version: bound(scene, version.validity.valid_to)
        case "learned_at":
            return lambda version: instant_period(version.learned_at)
        case "recorded_at":
            return lambda version: instant_period(version.recorded_at)
        case "certain":
            return lambda version: scene.judge(version) is Truth.CERTAINLY
        case "predicate":
            return lambda version: version.content.predicate or None
        case "sources":
            return scene.sources
        case "days":
            return lambda version: _days(scene, version)
        case "story":
            return Stories(scene).story
    return attrgetter(_STORED[name])


def statement_cells(scene: Scene) -> Callable[[Version], tuple[Any, ...]]:
    """Gives a statement's `STATEMENT_COLUMNS` and `certain`."""
    fields = [statement_field(scene, name) for name in (*STATEMENT_COLUMNS, "certain")]
    return lambda version: tuple([field(version) for field in fields])


def bound(scene: Scene, text: str | None) -> Period | None:
    return None if text is None else parse_bound(text, scene.zone)


def _days(scene: Scene, version: Version) -> int | None:
    """From the first instant of its start to that of its end, or to now; None if unknown."""
    validity = version.validity
    start, end = bound(scene, validity.valid_from), bound(scene, validity.valid_to)
    if validity.momentary:
        return 0
    if start is None or start is ALWAYS or (validity.ended and end is None):
        return None
    until = FOREVER if end is None else end.last + 1 if validity.ended == "through" else end.first
    if until > scene.now:
        return max(0, (scene.now - start.first) // DAY)
    return max(0, round((until - start.first) / DAY))  # a day may have 23 or 25 hours
