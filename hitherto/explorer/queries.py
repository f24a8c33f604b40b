"""A query from the page: its rows a block at a time, the clauses that it had, a chart, a file."""

from __future__ import annotations

import io

from msgspec.structs import replace

from hitherto.dsl.parser import parse
from hitherto.dsl.reads.time_clauses import when_of
from hitherto.dsl.syntax import MEMORY_VERBS, Command
from hitherto.dsl.terms import Terms
from hitherto.errors import InvalidError
from hitherto.exchange.tabular import write_rows
from hitherto.explorer.cards import paged
from hitherto.explorer.context import ExplorerContext, Json
from hitherto.explorer.links import CellLinker, with_owners, without_owners
from hitherto.graph.query_tree import Series
from hitherto.graph.reading.fields import Itself
from hitherto.ontology.time.clauses import VALIDITY_CLAUSES, When
from hitherto.ontology.time.instants import BEGINNING, LATEST
from hitherto.ontology.time.period import Period, instant_period
from hitherto.results.lines import largest, lines_of, periods_of
from hitherto.results.rows import Row, Rows

_BLOCK = 1000
_WITHOUT_VALIDITY = {"entities", "matches", *MEMORY_VERBS} - {"recall", "messages", "notes"}


def query(context: ExplorerContext, text: str, block: int = 1) -> Json:
    """A block of a query's rows. It follows each slider that it has no clause of its own for."""
    if not (commands := parse(text)):
        raise InvalidError("there is no query here")
    rows = context.query(text, context.sliders, with_owners)
    shown, paging = paged(rows, block, _BLOCK)
    assert isinstance(shown, Rows)
    with context.viewing(context.sliders) as view:
        own, series = when_of(commands[-1], Terms(text, {}, view.zone, view.now))
        cells = CellLinker(view, commands[-1].verb, shown).cells()
        clocks = [_clocks_of(row, own, series) for row in shown]
    rows = without_owners(rows)
    return {
        "columns": rows.columns,
        "rows": cells,
        "clocks": clocks,
        "block": paging,
        "notices": rows.notices,
        "clauses": _own_clauses(text, commands[-1]),
        "chart": _chart(rows),
    }


def download(context: ExplorerContext, text: str) -> Json:
    """All of a query's rows, as CSV."""
    rows = context.query(text, context.sliders)
    write_rows(file := io.StringIO(), [rows.columns, *rows])
    return {"csv": file.getvalue(), "rows": len(rows)}


def _own_clauses(text: str, command: Command) -> dict[str, str]:
    """By the slider that it overrides, each of a query's own clauses as written.

    It is "" where the verb has no use for that slider.
    """
    own = {name: text[slice(*node.span)] for name, node in command.clauses.items()}
    validity = [own[name] for name in (*VALIDITY_CLAUSES, "anytime") if name in own]
    found = {"known_at": own["known_at"]} if "known_at" in own else {}
    if validity or command.verb in _WITHOUT_VALIDITY:
        found["as_of"] = " ".join(validity)
    return found


def _clocks_of(row: Row, own: When, series: Series | None) -> dict[str, str]:
    """Where a row's links put the sliders, so that what they open agrees with the row.

    Within a window, that is the first instant at which the row's first statement surely holds.
    """
    if series:
        period = getattr(row, "period", None)
        own = replace(own, **{series.clause: period if isinstance(period, Period) else None})
    as_of, window = own.as_of, own.valid_during or own.valid_throughout
    if window and not as_of:
        starts = (cell.version.validity.start_max for cell in row if isinstance(cell, Itself))
        instant = min(max(next(starts, window.last), window.first), window.last)
        as_of = instant_period(instant) if BEGINNING < instant < LATEST else None
    periods = {"as-of": as_of, "known-at": own.known_at}
    return {name: str(period) for name, period in periods.items() if period}


def _chart(rows: Rows) -> Json | None:
    """The largest lines of a series, each with a number or null for each period."""
    if not (lines := lines_of(rows)):
        return None
    periods = periods_of(rows)
    return {
        "periods": [[str(one), one.first // 1000, (one.last + 1) // 1000] for one in periods],
        "lines": [
            {"name": name[0], "column": name[1], "values": list(map(lines[name].get, periods))}
            for name in largest(lines)
        ],
        "line_count": len(lines),
    }
