"""Files and data frames, as numbered rows under a header."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from hitherto.errors import FileError
from hitherto.extractors.tables.formats.cells import is_filled
from hitherto.extractors.tables.formats.delimited import read_delimited
from hitherto.extractors.tables.formats.json_rows import json_rows
from hitherto.extractors.tables.formats.spreadsheets import read_spreadsheet
from hitherto.extractors.tables.formats.table import (
    MAX_TABLE_BYTES,
    Numbered,
    Table,
    column_key,
    limited,
)
from hitherto.files import File, Upload, path_of, read_as, read_bytes, reading, text_lines
from hitherto.spool import Spool, in_parts

_BATCH = 10_000  # rows
_SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_table(
    given: object, columns: Collection[str], sheet: str | None, encoding: str | None
) -> Table:
    """Read a data frame, rows of dicts, or a file whose suffix says its format, as a table.

    In a spreadsheet or delimited text, the header is the first row that names most of `columns`.
    """
    if not isinstance(given, Path | Upload):
        return _from_dicts(None, "row", enumerate(dicts_of(given), 1))
    path = Path(str(given))
    suffix = path.suffix.lower()
    if suffix in _SPREADSHEETS:
        data = read_bytes(given)
        with read_as(path.name, "a spreadsheet"):
            return read_spreadsheet(path, data, columns, sheet)
    if suffix in (".parquet", ".pq"):
        return _from_dicts(path.name, "row", enumerate(_parquet(given), 1))
    lines = in_parts(text_lines(given, encoding, MAX_TABLE_BYTES), len)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return _from_dicts(path.name, *json_rows(path.name, lines))
    return read_delimited(path, Spool(lines), columns)


def _parquet(given: File) -> Iterator[dict[str, Any]]:
    from pyarrow import parquet

    with reading(given) as file, read_as(path_of(given).name, "Parquet"):
        for batch in parquet.ParquetFile(file).iter_batches(_BATCH, use_threads=False):
            yield from batch.to_pylist()


def dicts_of(given: Any) -> Iterable[Any]:
    """The rows of a pandas, Arrow or Polars frame, or of a query's `Rows`, as dicts.

    Any other iterable of rows is returned as it is.
    """
    if hasattr(given, "iloc") and hasattr(given, "columns"):  # pandas, whose gaps have many types
        frame = given.reset_index() if any(given.index.names) else given
        parts = (frame.iloc[start : start + _BATCH] for start in range(0, len(frame), _BATCH))
        return (
            r for p in parts for r in p.astype(object).where(p.notna(), None).to_dict("records")
        )
    for method in ("to_pylist", "to_dicts"):  # Arrow; Polars, and our own `Rows`
        if hasattr(given, method):
            return list(getattr(given, method)())
    if isinstance(given, Mapping | bytes | str) or not isinstance(given, Iterable):
        raise FileError("a table is a path, a data frame, or rows that are dicts")
    return given


def _from_dicts(name: str | None, unit: str, dicts: Iterable[tuple[int, Any]]) -> Table:
    """Make a table of numbered dicts. Its header has their keys, in order of appearance."""
    positions: dict[str, int] = {}
    header: list[str] = []
    seen: dict[Any, int] = {}

    def rows() -> Iterator[Numbered]:
        for number, row in dicts:
            if not isinstance(row, dict | Mapping):
                where = f"{name or 'the table'}, {unit} {number}"
                raise FileError(f"{where}: a row must map columns to values")
            unseen = [] if row.keys() <= seen.keys() else [c for c in row if c not in seen]
            for column in unseen:
                # Another spelling of a column is that column, unless one row has both.
                twin = positions.get(column_key(str(column)))
                if twin is None or header[twin] in row:
                    twin = positions[column_key(str(column))] = len(header)
                    header.append(str(column))
                seen[column] = twin
            cells: list[Any] = [None] * len(header)
            for column, value in row.items():
                cells[seen[column]] = value
            if any(map(is_filled, cells)):
                yield number, cells

    return Table(name, unit, header, limited(rows()))
