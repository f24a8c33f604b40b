"""A query's rows fitted to a terminal: uncertain rows marked, with bars or a chart."""

from __future__ import annotations

import re

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from hitherto.cli.bars import Scale
from hitherto.cli.charts import chart
from hitherto.graph.hidden_fields import has_certainty
from hitherto.ontology.time.period import Period
from hitherto.results.rows import Row, Rows, shown

_TIMESTAMPS = ("learned_at", "replaced_at", "recorded_at")
_FAINT = ("id", "other_id", "ended", *_TIMESTAMPS)
_UNBROKEN = 20  # a column this narrow, such as a date, is not wrapped
_NARROWEST = 14
_UNCERTAIN = "~"
_LEGEND = f"{_UNCERTAIN} possible, but not certain: the dates are too imprecise to tell"


class Drawing:
    """Rows as a table that fits the terminal. With `bars`, a timeline's rows each get a bar."""

    def __init__(self, rows: Rows, bars: bool = False, console: Console | None = None) -> None:
        self._rows = rows
        self._console = console or Console()
        self._marked = has_certainty(rows)
        others = [name for name in rows.columns if name != "certain"]
        self._columns = others if others and self._marked else rows.columns
        self._scale = None
        if bars and rows and {"text", "valid_from", "valid_to", "ended"} <= {*rows.columns}:
            self._columns = ["text", "valid_from", "valid_to"]
            self._scale = Scale(rows, max(20, min(60, self._console.width * 2 // 5)))

    def print(self, start: int = 0, stop: int | None = None) -> None:
        """Print a range of the rows, with a legend if any of them is uncertain."""
        if page := self._rows[start:stop]:
            self._console.print(self._table(page))
            if any(map(self._uncertain, page)):
                self._console.print(Text(_LEGEND, "yellow"))

    def print_chart(self) -> None:
        """Print a chart of the rows, if they are a series of numbers."""
        if lines := chart(self._rows, self._console.width):
            self._console.print(Text("\n".join(["", *lines]), "cyan"), no_wrap=True)

    def _uncertain(self, row: Row) -> bool:
        return self._marked and row.certain is False

    def height(self, start: int, stop: int) -> int:
        """How many lines of the terminal the table of a range of the rows takes."""
        return len(self._console.render_lines(self._table(self._rows[start:stop])))

    def _table(self, page: Rows) -> Table:
        """Lay some rows out in columns; or, if those cannot fit, one block for each row."""
        cells = {name: [_cell(name, row[name]) for row in page] for name in self._columns}
        widths = {name: max(map(cell_len, [name, *column])) for name, column in cells.items()}
        marks = list(map(self._uncertain, page))
        marked = any(marks)
        room = self._console.width - 2 * marked - (self._scale.width + 2 if self._scale else 0)
        if not _squeeze(widths, room):
            return _stacked(marks, cells)
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        if marked:
            table.add_column("", width=1)
        for name, width in widths.items():
            numeric = {type(row[name]) for row in page} - {type(None)} in (
                {int},
                {float},
                {int, float},
            )
            table.add_column(
                Text(name),
                width=width,
                overflow="fold",
                justify="right" if numeric else "left",
                style="dim" if name in _FAINT else None,
            )
        if self._scale:
            table.add_column(Text(self._scale.axis()), width=self._scale.width, style="cyan")
        for row, *texts in zip(page, *cells.values(), strict=True):
            mark = [_UNCERTAIN if self._uncertain(row) else ""] if marked else []
            bar = [self._scale.bar(row)] if self._scale else []
            table.add_row(
                *map(Text, [*mark, *texts, *bar]), style="yellow" if self._uncertain(row) else ""
            )
        return table


def _squeeze(widths: dict[str, int], room: int) -> bool:
    """Narrow the widest columns, in place, until all fit. Returns whether they do."""
    for floor in (_UNBROKEN, _NARROWEST):
        while sum(widths.values()) + 2 * (len(widths) - 1) > room:
            widest = max(widths, key=widths.__getitem__)
            if widths[widest] <= floor:
                break
            widths[widest] = min(widths[widest] - 1, room)
        else:
            return True
    return False


def _stacked(marks: list[bool], cells: dict[str, list[str]]) -> Table:
    """Lay each row out as a block of names and values, for when the columns do not fit."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for number, uncertain in enumerate(marks):
        if number:
            table.add_row()
        fields = {name: column[number] for name, column in cells.items() if column[number]}
        for name, text in (fields | ({"certain": _UNCERTAIN} if uncertain else {})).items():
            table.add_row(Text(name), Text(text), style="yellow" if uncertain else "")
    return table


def _cell(column: str, value: object) -> str:
    """A cell as text, without a timestamp's needless digits or a large float's last decimals."""
    if column in _TIMESTAMPS and isinstance(value, Period):
        return re.sub(r"T00:00:00Z|\.\d+(?=Z)", "", value.text)
    return shown(round(value, 4) if isinstance(value, float) and abs(value) > 1 else value)
