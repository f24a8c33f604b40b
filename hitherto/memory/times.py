"""Time clauses given in words. The layers that cannot import the reader of dates are passed it."""

from __future__ import annotations

from datetime import tzinfo

from hitherto.ontology.period import Period


def period_in_words(text: str, zone: tzinfo, now: int, past: bool) -> Period | None:
    """The period that an expression such as "last month" means, as `hitherto.when` reads it.

    With `past`, "March" and "Friday" are the latest ones, and not the nearest.
    """
    from hitherto.extractors.dates.expressions import resolve

    span = resolve(text, now, zone, "past" if past else None)
    return span.period if span else None
