"""Reading Excel and OpenDocument workbooks."""

from __future__ import annotations

import io
from collections.abc import Collection
from pathlib import Path
from typing import Any

from hitherto.errors import FileError, listed, quoted
from hitherto.extractors.tables.formats.table import (
    HEADER_WITHIN,
    Table,
    header_score,
    under_header,
)
from hitherto.extras import require

_Grid = list[list[Any]]


def read_spreadsheet(path: Path, data: bytes, columns: Collection[str], sheet: str | None) -> Table:
    """Read one sheet of a workbook as a table.

    Without `sheet`, it is the one whose header names most of `columns`, and a tie is refused.
    """
    book = require("python_calamine", "files").load_workbook(io.BytesIO(data))
    if sheet is not None and sheet not in book.sheet_names:
        message = f"{path.name} has no sheet {quoted(sheet)}"
        raise FileError(message, f"it has {listed(book.sheet_names)}")
    names = [sheet] if sheet else book.sheet_names
    sheets = {name: _read_sheet(book, name) for name in names}
    scores = {
        name: [header_score(row, columns) for row in grid[:HEADER_WITHIN]] or [-1]
        for name, (grid, _) in sheets.items()
    }
    most = max(map(max, scores.values()))
    name, *others = best = [name for name, own in scores.items() if most in own]
    if others and most > 0:
        message = f"the sheets {listed(map(quoted, best))} of {path.name} all have these columns"
        raise FileError(message, "choose one with `--sheet`")
    grid, merged = sheets[name]
    _spread_merged(grid, merged, scores[name].index(most))
    return under_header(path.name, "row", enumerate(grid, 1), columns)


def _read_sheet(book: Any, name: str) -> tuple[_Grid, list[Any]]:
    """A sheet's cells, with `#REF!` and the like where formulas failed, and its merged ranges."""
    calamine = require("python_calamine", "files")
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:  # OpenDocument
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    grid = [
        [cell.value if isinstance(cell, calamine.CellError) else cell for cell in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    return grid, merged


def _spread_merged(grid: _Grid, ranges: list[Any], header: int) -> None:
    """Give a cell that is merged down its column, below the header, to each row that it spans.

    One that is merged across columns is more often a note, and stays where it starts.
    """
    for (top, left), (bottom, _) in ranges:
        if header < top < len(grid) and left < len(grid[top]):
            for row in grid[top + 1 : bottom + 1]:
                row[left] = grid[top][left]
