"""Files and data frames, as numbered rows under a header."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from hitherto.errors import Error, FileError, LimitError, listed, quoted, suggestion
from hitherto.extras import require
from hitherto.files import Upload, decode, read_bytes
from hitherto.ontology.names import name_key

MAX_ROWS = 5_000_000
_HEADER_WITHIN = 50
_SEPARATORS = ",;\t|"
_SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

T = TypeVar("T")
Numbered = tuple[int, Sequence[Any]]


class Table(NamedTuple):
    name: str | None
    unit: str
    """What its numbers count: lines of a text file, or rows."""
    header: list[str]
    rows: list[Numbered]
    separator: str | None = None

    def position(self, column: str) -> int | None:
        """An exact name wins. Otherwise case, spaces, hyphens and underscores do not matter."""
        found = [i for i, name in enumerate(self.header) if name == column]
        found = found or [i for i, name in enumerate(self.header) if _key(name) == _key(column)]
        if len(found) > 1:
            raise FileError(f"{self.title} has {len(found)} columns named {quoted(column)}")
        return found[0] if found else None

    def missing(self, column: str) -> FileError:
        names = [name for name in self.header if name]
        hint = suggestion(column, names, f"it has {listed(map(quoted, names), limit=20) or 'none'}")
        return FileError(f"{self.title} has no column {quoted(column)}", hint)

    @property
    def title(self) -> str:
        return self.name or "the table"


def read_table(
    given: object, columns: Collection[str], sheet: str | None, encoding: str | None
) -> Table:
    """The header is the first row that names most of `columns`, so a title may stand above it."""
    if not isinstance(given, Path | Upload):
        return _from_records(None, "row", enumerate(records_of(given), 1))
    path, data = Path(str(given)), read_bytes(given)
    suffix = path.suffix.lower()
    if suffix in _SPREADSHEETS:
        return _decoded(path, "a spreadsheet", lambda: _spreadsheet(path, data, columns, sheet))
    if suffix in (".parquet", ".pq"):
        records = _decoded(path, "Parquet", lambda: _parquet(data))
        return _from_records(path.name, "row", enumerate(records, 1))
    text = decode(path.name, data, encoding)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return _json(path, text)
    return _delimited(path, text, columns)


def _key(name: str) -> str:
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", name_key(name))


def _decoded(path: Path, kind: str, read: Callable[[], T]) -> T:
    try:
        return read()
    except Error:
        raise
    except Exception as error:  # each reader has failures of its own, with no common base
        raise FileError(f"{path.name} cannot be read as {kind}: {error}") from None


def _header_score(cells: Iterable[Any], columns: Collection[str]) -> int:
    return len({_key(str(cell)) for cell in cells} & set(map(_key, columns)))


def _under_header(
    name: str, unit: str, rows: Iterable[Numbered], columns: Collection[str]
) -> Table:
    filled = _limited(row for row in rows if any(map(_filled, row[1])))
    if not filled:
        raise FileError(f"{name} is empty")
    scores = [_header_score(cells, columns) for _, cells in filled[:_HEADER_WITHIN]]
    first = scores.index(max(scores))
    header = filled[first][1]
    # Some exports repeat the header on each page.
    body = [row for row in filled[first + 1 :] if row[1] != header]
    return Table(name, unit, [str(cell).strip() for cell in header], body)


def _filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def _limited(rows: Iterable[Numbered]) -> list[Numbered]:
    kept = list(islice(rows, MAX_ROWS + 1))
    if len(kept) > MAX_ROWS:
        raise LimitError(f"the table has more than {MAX_ROWS:,} rows", "import it in parts")
    return kept


def _delimited(path: Path, text: str, columns: Collection[str]) -> Table:
    """The separator is the one that makes a header of the columns wanted."""
    opening = text[:100_000].splitlines()[: 2 * _HEADER_WITHIN]

    def fit(separator: str) -> tuple[int, int]:
        rows = [[cell.strip('" ') for cell in line.split(separator)] for line in opening]
        return max(((_header_score(row, columns), len(row)) for row in rows), default=(0, 0))

    separator = max(_SEPARATORS, key=fit)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )

    def rows() -> Iterator[Numbered]:
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            hint = 'check its quotes: one inside a quoted cell is written twice, as ""'
            raise FileError(
                f"{path.name}, line {line}: this row cannot be read ({error})", hint
            ) from None

    return _under_header(path.name, "line", rows(), columns)._replace(separator=separator)


def _spreadsheet(path: Path, data: bytes, columns: Collection[str], sheet: str | None) -> Table:
    book = require("python_calamine", "files").load_workbook(io.BytesIO(data))
    if sheet is not None and sheet not in book.sheet_names:
        raise FileError(
            f"{path.name} has no sheet {quoted(sheet)}", f"it has {listed(book.sheet_names)}"
        )
    names = book.sheet_names if sheet is None else [sheet]
    sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in names}
    scores = {
        name: max((_header_score(row, columns) for row in rows[:_HEADER_WITHIN]), default=-1)
        for name, rows in sheets.items()
    }
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) > 1 and scores[best[0]] > 0:
        message = f"the sheets {listed(map(quoted, best))} of {path.name} all have these columns"
        raise FileError(message, "choose one with `--sheet`")
    return _under_header(path.name, "row", enumerate(sheets[best[0]], 1), columns)


def _parquet(data: bytes) -> list[dict[str, Any]]:
    from pyarrow import parquet

    return list(parquet.ParquetFile(io.BytesIO(data)).read(use_threads=False).to_pylist())


def _json(path: Path, text: str) -> Table:
    """One array of objects, an object that holds one, or objects one after another."""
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
        raise FileError(
            f"{path.name}, line {error.lineno}: this is not JSON ({error.msg})"
        ) from None
    except (RecursionError, ValueError):
        raise LimitError(f"{path.name}, line {line}: a value is too deep or too long") from None
    if len(values) == 1:
        whole = values[0][1]
        arrays = [
            v
            for v in (whole.values() if isinstance(whole, dict) else [whole])
            if isinstance(v, list)
        ]
        tables = [
            array
            for array in arrays
            if array is whole or any(isinstance(v, dict) for v in array[:1])
        ]
        if len(tables) == 1:
            return _from_records(path.name, "item", enumerate(tables[0], 1))
    if not values:
        raise FileError(f"{path.name} is empty")
    return _from_records(path.name, "line", values)


def records_of(given: Any) -> Iterable[Any]:
    if hasattr(given, "iloc") and hasattr(
        given, "columns"
    ):  # pandas, whose gaps come in many types
        frame = given.reset_index() if any(given.index.names) else given
        return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))
    for method in ("to_pylist", "to_dicts"):  # Arrow; Polars, and an answer of our own
        if hasattr(given, method):
            return list(getattr(given, method)())
    if isinstance(given, Mapping | bytes | str) or not isinstance(given, Iterable):
        raise FileError("a table is a path, a data frame, or rows that are dicts")
    return given


def _from_records(name: str | None, unit: str, records: Iterable[tuple[int, Any]]) -> Table:
    positions: dict[str, int] = {}
    header: list[str] = []
    seen: dict[Any, int] = {}

    def rows() -> Iterator[Numbered]:
        for number, record in records:
            if not isinstance(record, dict | Mapping):
                raise FileError(
                    f"{name or 'the table'}, {unit} {number}: a row must map columns to values"
                )
            for column in (
                [] if record.keys() <= seen.keys() else [c for c in record if c not in seen]
            ):
                # Another spelling of a column is that column, unless one row has both.
                twin = positions.get(_key(str(column)))
                if twin is None or header[twin] in record:
                    twin = positions[_key(str(column))] = len(header)
                    header.append(str(column))
                seen[column] = twin
            cells: list[Any] = [None] * len(header)
            for column, value in record.items():
                cells[seen[column]] = value
            if any(map(_filled, cells)):
                yield number, cells

    return Table(name, unit, header, _limited(rows()))
