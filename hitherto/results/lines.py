"""A series as the lines of a chart."""

from __future__ import annotations

from hitherto.ontology.time.period import Period
from hitherto.results.rows import Rows, shown

Line = dict[Period, float]
Name = tuple[str, str]
"""What tells a line apart: the cells of the columns that are not numbers, and its own column."""

_MOST_LINES = 8


def lines_of(rows: Rows) -> dict[Name, Line]:
    """By name, the numbers of each column for each period. The other columns tell lines apart."""
    if "period" not in rows.columns or not all(isinstance(row["period"], Period) for row in rows):
        return {}
    others = [name for name in rows.columns if name not in ("period", "certain")]
    kinds = {name: {type(row[name]) for row in rows} - {type(None)} for name in others}
    numbers = [name for name in others if kinds[name] and kinds[name] <= {int, float}]
    lines: dict[Name, Line] = {}
    for row in rows:
        keys = " ".join(shown(row[name]) or "null" for name in others if name not in numbers)
        for name in (name for name in numbers if row[name] is not None):
            if row["period"] in (line := lines.setdefault((keys, name), {})):
                return {}
            line[row["period"]] = row[name]
    return lines


def largest(lines: dict[Name, Line]) -> list[Name]:
    """The few lines that a chart has room for: those that reach furthest from zero."""
    return sorted(lines, key=lambda name: -max(map(abs, lines[name].values())))[:_MOST_LINES]
