"""A tool's result as text of a bounded length."""

from __future__ import annotations

import json

from hitherto.results.rows import Rows

MOST_ROWS, MOST_CHARACTERS = 50, 12_000
_LONGEST_CELL = 2000


def bounded(text: str) -> str:
    """The text, cut off at the limit if it is longer."""
    return text if len(text) <= MOST_CHARACTERS else f"{text[:MOST_CHARACTERS]}\n(cut off)"


def json_lines(rows: Rows) -> str:
    """The first rows that fit, as a JSON object on each line, and then the notices."""
    lines, room = [], MOST_CHARACTERS - 1000
    for row in rows[:MOST_ROWS].to_dicts():
        line = as_json({name: _shortened(cell) for name, cell in row.items()})
        if (room := room - len(line) - 1) < 0:
            break
        lines.append(line)
    if len(lines) < len(rows):
        lines.append(
            f"(the first {len(lines)} of {len(rows):,} rows: narrow it, "
            "or use `return`, `limit` and `offset`)"
        )
    return with_notices(lines or ["No rows."], rows.notices)


def _shortened(cell: object) -> object:
    return (
        f"{cell[:_LONGEST_CELL]}…" if isinstance(cell, str) and len(cell) > _LONGEST_CELL else cell
    )


def with_notices(lines: list[str], notices: list[str]) -> str:
    """Some lines, and then a line for each notice."""
    return "\n".join([*lines, *(f"notice: {notice}" for notice in notices)])


def as_json(value: object) -> str:
    """A value on one line, so that stored text cannot pose as a line of the result."""
    return json.dumps(value, ensure_ascii=False)
