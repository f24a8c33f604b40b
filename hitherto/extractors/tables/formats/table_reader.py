"""Files and data frames, as numbered rows under a header."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from hitherto.errors import FileError, LimitError
from hitherto.extractors.tables.formats.cells import is_filled
from hitherto.extractors.tables.formats.delimited import read_delimited
from hitherto.extractors.tables.formats.spreadsheets import read_spreadsheet
from hitherto.extractors.tables.formats.table import Numbered, Table, column_key, limited
from hitherto.files import Upload, decode, read_as, read_bytes

_SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_table(
    given: object, columns: Collection[str], sheet: str | None, encoding: str | None
) -> Table:
    """Read a data frame, rows of dicts, or a file whose suffix says its format, as a table.

    In a spreadsheet or delimited text, the header is the first row that names most of `columns`.
    """
    if not isinstance(given, Path | Upload):
        return _from_dicts(None, "row", enumerate(dicts_of(given), 1))
    path, data = Path(str(given)), read_bytes(given)
    suffix = path.suffix.lower()
    if suffix in _SPREADSHEETS:
        with read_as(path.name, "a spreadsheet"):
            return read_spreadsheet(path, data, columns, sheet)
    if suffix in (".parquet", ".pq"):
        with read_as(path.name, "Parquet"):
            dicts = _parquet(data)
        return _from_dicts(path.name, "row", enumerate(dicts, 1))
    text = decode(path.name, data, encoding)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return _json(path, text)
    return read_delimited(path, text, columns)


def _parquet(data: bytes) -> list[dict[str, Any]]:
    from pyarrow import parquet

    return list(parquet.ParquetFile(io.BytesIO(data)).read(use_threads=False).to_pylist())


def _json(path: Path, text: str) -> Table:
    """Read as a table one array of objects, an object that holds one, or a run of objects."""
    decoder, space = json.JSONDecoder(), re.compile(r"\s*")
    values: list[tuple[int, Any]] = []
    start = end = 0
    line = 1
    try:
        while (following := space.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            line += text.count("\n", start, following)
            start = following
            value, end = decoder.raw_decode(text, start)
            values.append((line, value))
    except json.JSONDecodeError as error:
        message = f"{path.name}, line {error.lineno}: this is not JSON ({error.msg})"
        raise FileError(message) from None
    except (RecursionError, ValueError):
        raise LimitError(f"{path.name}, line {line}: a value is too deep or too long") from None
    if len(values) == 1:
        whole = values[0][1]
        tables = [whole] if isinstance(whole, list) else []
        if isinstance(whole, dict):
            arrays = [value for value in whole.values() if isinstance(value, list)]
            tables = [array for array in arrays if array and isinstance(array[0], dict)]
        if len(tables) == 1:
            return _from_dicts(path.name, "item", enumerate(tables[0], 1))
    if not values:
        raise FileError(f"{path.name} is empty")
    return _from_dicts(path.name, "line", values)


def dicts_of(given: Any) -> Iterable[Any]:
    """The rows of a pandas, Arrow or Polars frame, or of a query's `Rows`, as dicts.

    Any other iterable of rows is returned as it is.
    """
    if hasattr(given, "iloc") and hasattr(given, "columns"):  # pandas, whose gaps have many types
        frame = given.reset_index() if any(given.index.names) else given
        return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))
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
