"""The results of queries, as rows with named columns, and their cells as text or JSON."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from html import escape
from itertools import repeat
from typing import TYPE_CHECKING, Any, overload

from msgspec import Struct

from hitherto.extras import require
from hitherto.ontology.claims.content import EntityRef
from hitherto.ontology.time.period import Period

if TYPE_CHECKING:
    import pandas

_PERIODS = ("valid_from", "valid_to")  # even where every cell is empty
_SHOWN = 50
_WIDEST = 120  # a longer cell pushes its own row out, and no other


class StatementRef(Struct, frozen=True, gc=False):
    """A statement in a result. `str()` gives its text."""

    id: str
    text: str

    def __str__(self) -> str:
        return self.text


class JsonObject(dict[str, Any]):
    """A cell that holds metadata. Unlike a plain dict it can be grouped by, and reads as JSON."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self))

    def __str__(self) -> str:
        return json.dumps(self, ensure_ascii=False, sort_keys=True)


class Row:
    """One row of a query's result.

    Read a cell as `row.name`, `row["name"]` or `row[0]`. `dict(row)` gives all the cells by name,
    and iterating gives them in order.
    """

    __slots__ = ("_cells", "_columns")

    def __init__(self, columns: dict[str, int], cells: Sequence[Any]) -> None:
        self._columns = columns
        self._cells = cells

    def __getattr__(self, name: str) -> Any:
        if name in Row.__slots__ or name not in self._columns:
            raise AttributeError(f"the row has no column {name!r}")
        return self._cells[self._columns[name]]

    @property
    def keys(self) -> Any:
        """The method that `dict(row)` calls. If a column has this name, it is that cell."""
        return self["keys"] if "keys" in self._columns else self._columns.keys

    def __getitem__(self, column: str | int) -> Any:
        return self._cells[self._columns[column] if isinstance(column, str) else column]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._cells)

    def __len__(self) -> int:
        return len(self._cells)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Row) and (self._columns, [*self]) == (other._columns, [*other])

    def __hash__(self) -> int:
        return hash(tuple(self._cells))

    def __dir__(self) -> list[str]:
        return list(self._columns)

    def __repr__(self) -> str:
        return f"Row({', '.join(f'{name}={plain(self[name])!r}' for name in self._columns)})"


class Rows(Sequence[Row]):
    """The result of a query: a sequence of `Row`, which prints as a table.

    `columns` has the names of the columns, in order. `notices` has any warnings about the result. A
    slice is a `Rows` too.
    """

    def __init__(
        self,
        columns: Iterable[str] = (),
        cells: Iterable[Sequence[Any]] = (),
        notices: Iterable[str] = (),
    ) -> None:
        self.columns = list(columns)
        self.notices = list(notices)
        self._cells = list(cells)
        self._positions = {name: position for position, name in enumerate(self.columns)}

    def __len__(self) -> int:
        return len(self._cells)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> Rows: ...
    def __getitem__(self, index: int | slice) -> Row | Rows:
        if isinstance(index, slice):
            return Rows(self.columns, self._cells[index], self.notices)
        return Row(self._positions, self._cells[index])

    def __iter__(self) -> Iterator[Row]:
        return map(Row, repeat(self._positions), self._cells)

    def __eq__(self, other: object) -> bool:
        """Equal results have the same columns, and the same rows in order. Notices may differ."""
        return isinstance(other, Rows) and (self.columns, [*self]) == (other.columns, [*other])

    def __hash__(self) -> int:
        return hash((*self.columns, len(self)))

    def to_dicts(self) -> list[dict[str, Any]]:
        """Return each row as a dict of plain JSON values.

        An entity becomes its name, a statement its text, and a period its literal.
        """
        return [dict(zip(self.columns, map(plain, row), strict=True)) for row in self._cells]

    def to_pandas(self, *, typed: bool = False) -> pandas.DataFrame:
        """Return a pandas data frame of the values that `to_dicts` gives.

        With `typed`, a column `c` of entities or statements is followed by their ids as `c.id`, and
        one of periods by their bounds as the timestamps `c.start` and `c.end`.
        """
        library = require("pandas", "pandas")
        rows = [list(map(plain, row)) for row in self._cells]
        frame: pandas.DataFrame = library.DataFrame(rows, columns=self.columns)
        for position, name in reversed(list(enumerate(self.columns))) if typed else ():
            extras = _typed(name, [row[position] for row in self._cells])
            for extra, (cells, dtype) in reversed(extras.items()):
                if extra not in self.columns:
                    frame.insert(position + 1, extra, library.Series(cells, dtype=dtype))
        return frame

    def __repr__(self) -> str:
        return "\n".join([*text_lines(self[:_SHOWN]), *self._footnotes()])

    def _repr_html_(self) -> str:
        head = "".join(f"<th>{escape(name)}</th>" for name in self.columns)
        body = "".join(
            f"<tr>{''.join(f'<td>{escape(shown(cell))}</td>' for cell in row)}</tr>"
            for row in self._cells[:_SHOWN]
        )
        notes = "".join(f"<p>{escape(note)}</p>" for note in self._footnotes())
        return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{notes}"

    def _footnotes(self) -> list[str]:
        cut = [f"(the first {_SHOWN} of {len(self):,} rows)"] if len(self) > _SHOWN else []
        return [*([] if self else ["(no rows)"]), *cut, *map(printable, self.notices)]


def text_lines(result: Rows) -> Iterator[str]:
    """A query's result as plain lines, with a header and aligned columns."""
    rows = [result.columns, *(list(map(shown, row)) for row in result)]
    widths = [min(max(map(len, column)), _WIDEST) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows if row)


def _typed(name: str, cells: list[Any]) -> dict[str, tuple[list[Any], str | None]]:
    """The columns that go beside one in a typed data frame, each with its dtype."""
    if any(isinstance(cell, EntityRef | StatementRef) for cell in cells):
        return {f"{name}.id": ([cell and cell.id for cell in cells], None)}
    return {n: (own, "datetime64[us, UTC]") for n, own in timestamps(name, cells).items()}


def timestamps(name: str, cells: Sequence[Any]) -> dict[str, list[datetime | None]]:
    """The `.start` and exclusive `.end` columns for a column of periods; none for any other."""
    types = set(map(type, cells)) - {type(None)}
    if types != {Period} and (types or name not in _PERIODS):
        return {}
    return {
        f"{name}.start": [cell and cell.start for cell in cells],
        f"{name}.end": [cell and cell.end for cell in cells],
    }


def plain(value: Any) -> Any:
    """A cell as a JSON value. An entity, a statement or a period becomes its text."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    return str(value)


def shown(value: Any) -> str:
    """A cell as one line of text."""
    if isinstance(value, list | tuple):
        return ", ".join(map(shown, value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else printable(str(value))


_CONTROLS = (*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A))
_ESCAPES = {
    code: ascii(chr(code))[1:-1] for code in (*_CONTROLS, *range(0xD800, 0xE000), 0xFFFE, 0xFFFF)
}


def printable(text: str) -> str:
    """Escape the characters that would steer a terminal, reorder a line or fail to encode."""
    return text if text.isprintable() else text.translate(_ESCAPES)
