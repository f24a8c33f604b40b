"""A series as the lines of a chart."""

from __future__ import annotations

from collections import Counter

from hitherto.ontology.claims.content import EntityRef
from hitherto.ontology.time.period import Period
from hitherto.results.rows import Rows, shown

Line = dict[Period, float]
Name = tuple[str, str]
"""What tells a line apart: the cells of the columns that are not numbers, and its own column."""

_MOST_LINES = 8


def lines_of(rows: Rows) -> dict[Name, Line]:
    """By name, the numbers of each column for each period. The other columns tell lines apart.

    There are none unless the rows are a series of at least two periods.
    """
    if len(periods_of(rows)) < 2:
        return {}
    others = [name for name in rows.columns if name not in ("period", "certain")]
    kinds = {name: {type(row[name]) for row in rows} - {type(None)} for name in others}
    numbers = [name for name in others if kinds[name] and kinds[name] <= {int, float}]
    entities = {row[name] for row in rows for name in others if EntityRef in kinds[name]}
    namesakes = Counter(map(shown, entities))

    def label(cell: object) -> str:
        if isinstance(cell, EntityRef) and namesakes[shown(cell)] > 1:
            return f"{shown(cell)} @{cell.id}"
        return shown(cell) or "null"

    lines: dict[Name, Line] = {}
    for row in rows:
        keys = " ".join(label(row[name]) for name in others if name not in numbers)
        for name in (name for name in numbers if row[name] is not None):
            if row["period"] in (line := lines.setdefault((keys, name), {})):
                return {}
            line[row["period"]] = row[name]
    return lines


def periods_of(rows: Rows) -> list[Period]:
    """The periods of a series, in order. A result that is no series has none."""
    if "period" not in rows.columns or not all(isinstance(row["period"], Period) for row in rows):
        return []
    return sorted({row["period"] for row in rows})


def largest(lines: dict[Name, Line]) -> list[Name]:
    """The few lines that a chart has room for: those that reach furthest from zero."""
    return sorted(lines, key=lambda name: -max(map(abs, lines[name].values())))[:_MOST_LINES]
