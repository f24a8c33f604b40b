"""An HTML table's rows as `Column: cell; Column: cell`, so that each can be read by itself."""

from __future__ import annotations

from dataclasses import dataclass

_WIDEST = 1000  # columns, past which a cell spans no others


@dataclass(eq=False)
class Cell:
    """A cell of an HTML table: whether it is a heading, what it spans, and its text."""

    header: bool
    columns: int
    rows: int
    """0: all that are left."""
    text: str = ""


class HtmlTable:
    """One table while it is parsed: its open row, its headings, and cells that span rows."""

    def __init__(self) -> None:
        self.row: list[Cell] | None = None
        """The cells so far of the row that is open."""
        self.row_is_hidden = self.in_thead = False
        self._headings: dict[int, list[Cell]] = {}
        self._in_head = True
        """No row has come under the headings yet."""
        self._from_above: dict[int, tuple[Cell, int]] = {}

    def end_group(self) -> None:
        """End a group of rows, such as `thead`. No cell spans from one group into the next."""
        self._from_above, self.in_thead = {}, False

    def unused_headings(self) -> str:
        """The text of headings that have no row under them."""
        headings = map(self._heading, self._headings if self._in_head else ())
        return "; ".join(dict.fromkeys(filter(None, headings)))

    def end_row(self) -> str:
        """End the open row, and return its text.

        A row of headings is remembered, and gives none.
        """
        own, self.row = self.row or [], None
        grid = {} if self.row_is_hidden else self._placed(own)
        self.row_is_hidden = False
        if not any(cell.text for cell in own):
            return ""
        if len(set(grid.values())) == 1 and len(grid) > 1:  # a title, or a note, across the table
            return own[0].text
        if self._are_headings(own):
            if not self._in_head:  # they replace those further up
                self._headings, self._in_head = {}, True
            for column, cell in grid.items():
                above = self._headings.setdefault(column, [])
                above += [cell] * (cell not in above[-1:])
            return ""
        self._in_head = False
        named = dict.fromkeys((self._heading(n), cell) for n, cell in grid.items() if cell.text)
        return "; ".join(f"{name}: {cell.text}" if name else cell.text for name, cell in named)

    def _are_headings(self, cells: list[Cell]) -> bool:
        """Whether a row heads the columns below it.

        Under other headings, a row of figures in heading cells is a row of totals.
        """
        corner = not cells[0].text
        if not all(cell.header for cell in cells[corner:]):
            return False
        is_first = not self._headings or (self._in_head and (self.in_thead or self._spanning()))
        return is_first or all(any(map(str.isalpha, cell.text)) for cell in cells[corner:])

    def _spanning(self) -> bool:
        """Whether a cell of the lowest headings spans others, so that more headings may follow."""
        lowest = (above[-1] for above in self._headings.values())
        return any(cell.columns > 1 or cell.rows != 1 for cell in lowest)

    def _heading(self, column: int) -> str:
        return " ".join(cell.text for cell in self._headings.get(column, ()) if cell.text)

    def _placed(self, own: list[Cell]) -> dict[int, Cell]:
        """By column, the row's cells and those that reach down into it."""
        spans, column = self._from_above, 0
        for cell in own:
            while column in spans:
                column += 1
            for _ in range(max(1, min(cell.columns, _WIDEST - column))):
                spans[column] = cell, cell.rows if column < _WIDEST else 1
                column += 1
        self._from_above = {n: (cell, rows - 1) for n, (cell, rows) in spans.items() if rows != 1}
        return {column: spans[column][0] for column in sorted(spans)}
