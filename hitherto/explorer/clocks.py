"""What the two sliders need: the times that they should span, and what a typed period means."""

from __future__ import annotations

from collections.abc import Collection

from hitherto.explorer.context import ExplorerContext, Json
from hitherto.graph.reading.fields import bound
from hitherto.graph.reading.view import View
from hitherto.nlp.dates.time_clauses import ClauseReader
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.instants import DAY, FOREVER, to_wall_clock

_TICKS = 60


def period(context: ExplorerContext, clause: str, text: str) -> Json:
    """The last instant of a period, and the number of its day in the store's zone."""
    with context.viewing(When()) as view:
        last = ClauseReader(view.zone, view.now).period(clause, text).last
        return {"instant": last // 1000, "day": to_wall_clock(last, view.zone) // DAY}


def extents(view: View, versions: Collection[Version]) -> Json:
    """The span of some versions' validity, and a few of the times at which they changed."""
    changes = {one.learned_at for one in versions} | {one.replaced_at for one in versions}
    learned = sorted({instant // 1000 for instant in changes - {FOREVER}})
    texts = {text for v in versions for text in (v.validity.valid_from, v.validity.valid_to)}
    periods = filter(None, (bound(view, text) for text in texts - {"always"}))
    edges = [instant // 1000 for p in periods for instant in (p.first, p.last)] or learned
    return {
        "valid": [min(edges), max(edges)] if edges else None,
        "learned": [*learned[:-1][:: len(learned) // _TICKS + 1], *learned[-1:]],
    }
