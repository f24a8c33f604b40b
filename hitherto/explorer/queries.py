"""A query from the page: its rows a block at a time, the clauses that it had, a chart, a file."""

from __future__ import annotations

import io

from hitherto.dsl.parser import parse
from hitherto.dsl.syntax import MEMORY_VERBS, Command
from hitherto.exchange.tabular import write_rows
from hitherto.explorer.cards import paged
from hitherto.explorer.context import ExplorerContext, Json
from hitherto.explorer.links import CellLinker, with_owners, without_owners
from hitherto.ontology.time.clauses import VALIDITY_CLAUSES
from hitherto.results.lines import largest, lines_of
from hitherto.results.rows import Rows

_BLOCK = 1000
_WITHOUT_VALIDITY = {"entities", "matches", *MEMORY_VERBS} - {"recall", "messages", "notes"}


def query(context: ExplorerContext, text: str, block: int = 1) -> Json:
    """A block of a query's rows. It follows each slider that it has no clause of its own for."""
    commands = parse(text)
    rows = context.query(text, context.sliders, with_owners)
    shown, paging = paged(rows, block, _BLOCK)
    assert isinstance(shown, Rows)
    with context.viewing(context.sliders) as view:
        cells = CellLinker(view, commands[-1].verb if commands else "", shown).cells()
    rows = without_owners(rows)
    return {
        "columns": rows.columns,
        "rows": cells,
        "block": paging,
        "notices": rows.notices,
        "clauses": _own_clauses(text, commands[-1]) if commands else {},
        "chart": _chart(rows),
    }


def download(context: ExplorerContext, text: str) -> Json:
    """All of a query's rows, as CSV."""
    rows = context.query(text, context.sliders)
    write_rows(file := io.StringIO(), [rows.columns, *rows])
    return {"csv": file.getvalue()}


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


def _chart(rows: Rows) -> Json | None:
    """The largest lines of a series, each with a number or null for each period."""
    lines = lines_of(rows)
    if len(periods := sorted({row["period"] for row in rows}) if lines else []) < 2:
        return None
    return {
        "periods": [[str(one), one.first // 1000, (one.last + 1) // 1000] for one in periods],
        "lines": [
            {"name": name[0], "column": name[1], "values": list(map(lines[name].get, periods))}
            for name in largest(lines)
        ],
        "line_count": len(lines),
    }
