"""Reading CSV, TSV and other text whose cells are divided by a separator."""

from __future__ import annotations

import csv
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from hitherto.errors import FileError
from hitherto.extractors.tables.formats.table import (
    HEADER_WITHIN,
    Numbered,
    Table,
    header_score,
    under_header,
)
from hitherto.files import MAX_BYTES
from hitherto.spool import Spool

_SEPARATORS = ",;\t|"


def read_delimited(path: Path, lines: Spool[str], columns: Collection[str]) -> Table:
    """Read lines as a table, with the separator that gives a header with most of `columns`."""
    opening = "".join(islice(lines, 2 * HEADER_WITHIN))[:100_000].splitlines()[: 2 * HEADER_WITHIN]

    def fit(separator: str) -> tuple[int, int]:
        rows = [[cell.strip('" ') for cell in line.split(separator)] for line in opening]
        return max(((header_score(row, columns), len(row)) for row in rows), default=(0, 0))

    separator = max(_SEPARATORS, key=fit)
    if separator == "\t" and any('"' in line for line in lines):
        return _tab_separated(path, lines, columns)
    return _table(path, lines, columns, separator, quoted=True)


def _tab_separated(path: Path, lines: Spool[str], columns: Collection[str]) -> Table:
    """Read a TSV file that has quotes, which may enclose cells or be part of their text.

    Spreadsheets quote cells, but databases and most scripts do not. So the quotes are text if they
    break CSV's rules, or if they would join the cells of whole rows.
    """
    as_written = _table(path, lines, columns, "\t", quoted=False)
    whole = all(len(cells) == len(as_written.header) for _, cells in as_written.rows)
    try:
        unquoted = _table(path, lines, columns, "\t", quoted=True)
    except FileError:
        if not whole:
            raise
    else:
        if not whole or not any("\t" in cell for _, cells in unquoted.rows for cell in cells):
            return unquoted
    notice = "its quotes do not enclose cells, so they are kept as text"
    return as_written._replace(notices=(notice,))


def _table(
    path: Path, lines: Spool[str], columns: Collection[str], separator: str, quoted: bool
) -> Table:
    # The limit is the whole process's, and is only ever raised. A file has a limit of its own.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    reader = csv.reader(
        lines,
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )

    def rows() -> Iterator[Numbered]:
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            hint = 'check its quotes: one inside a quoted cell is written twice, as ""'
            message = f"{path.name}, line {line}: this row cannot be read ({error})"
            raise FileError(message, hint) from None

    return under_header(path.name, "line", rows(), columns)._replace(separator=separator)
