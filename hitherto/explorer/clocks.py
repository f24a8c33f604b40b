"""What the two sliders need: the times that they should span, and what a typed period means."""

from __future__ import annotations

from collections.abc import Collection

from hitherto.explorer.context import ExplorerContext, Json
from hitherto.graph.reading.fields import bound
from hitherto.graph.reading.view import View
from hitherto.nlp.dates.time_clauses import ClauseReader
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.instants import FOREVER, to_wall_clock
from hitherto.ontology.time.period import Period

_TICKS = 60


def period(context: ExplorerContext, clause: str, text: str) -> Json:
    """What the store's clocks read at the last instant of a period."""
    with context.viewing(When()) as view:
        last = read_period(view, clause, text).last
        return {"wall_clock": to_wall_clock(last, view.zone) // 1000}


def read_period(view: View, clause: str, text: str) -> Period:
    """What typed text means as the period of a clause, such as "as_of"."""
    return ClauseReader(view.zone, view.now).period(clause, text)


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
