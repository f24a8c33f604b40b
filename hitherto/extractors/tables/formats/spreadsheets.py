"""Reading Excel and OpenDocument workbooks."""

from __future__ import annotations

import io
import warnings
import zipfile
from collections.abc import Collection
from contextlib import closing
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

Grid = list[list[Any]]


def read_spreadsheet(path: Path, data: bytes, columns: Collection[str], sheet: str | None) -> Table:
    """Read one sheet of a workbook as a table.

    Without `sheet`, it is the one whose header names most of `columns`, and a tie is refused.
    """
    book = require("python_calamine", "files").load_workbook(io.BytesIO(data))
    if sheet is not None and sheet not in book.sheet_names:
        message = f"{path.name} has no sheet {quoted(sheet)}"
        raise FileError(message, f"it has {listed(book.sheet_names)}")
    names = [sheet] if sheet else book.sheet_names
    sheets = {name: book.get_sheet_by_name(name) for name in names}
    grids = {name: own.to_python(skip_empty_area=False) for name, own in sheets.items()}
    scores = {
        name: [header_score(row, columns) for row in grid[:HEADER_WITHIN]] or [-1]
        for name, grid in grids.items()
    }
    most = max(map(max, scores.values()))
    name, *others = best = [name for name, own in scores.items() if most in own]
    if others and most > 0:
        message = f"the sheets {listed(map(quoted, best))} of {path.name} all have these columns"
        raise FileError(message, "choose one with `--sheet`")
    if path.suffix.lower() in (".xlsx", ".xlsm") and _has_failed_formulas(data):
        _restore_failures(grids[name], data, name)
    _spread_merged(grids[name], sheets[name].merged_cell_ranges or [], scores[name].index(most))
    return under_header(path.name, "row", enumerate(grids[name], 1), columns)


def _spread_merged(grid: Grid, ranges: list[Any], header: int) -> None:
    """Give a cell that is merged down its column, below the header, to each row that it spans.

    One that is merged across columns is more often a note, and stays where it starts.
    """
    for (top, left), (bottom, _) in ranges:
        if header < top < len(grid) and left < len(grid[top]):
            for row in grid[top + 1 : bottom + 1]:
                row[left] = grid[top][left]


def _has_failed_formulas(data: bytes) -> bool:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        sheets = (name for name in archive.namelist() if "worksheets/" in name)
        return any(b' t="e"' in archive.read(name) for name in sheets)


def _restore_failures(grid: Grid, data: bytes, sheet: str) -> None:
    """Put `#REF!` and the like back into the grid, in the cells whose formulas have failed.

    Calamine gives those as empty cells, so the slower openpyxl finds them.
    """
    openpyxl = require("openpyxl", "files")
    with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it passes over
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        with closing(book):
            book[sheet].reset_dimensions()
            for cell in (cell for row in book[sheet].iter_rows() for cell in row):
                if cell.data_type == "e":
                    grid[cell.row - 1][cell.column - 1] = cell.value
