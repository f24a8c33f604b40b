"""A table's rows as checked records, ready to be claimed. Each distinct cell is read once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import tzinfo
from itertools import repeat
from typing import Any, NamedTuple

from hitherto.errors import Error, InvalidError, quoted
from hitherto.extractors.tables import cells
from hitherto.extractors.tables.options import DATE_COLUMNS, BadRow, TableOptions
from hitherto.extractors.tables.reading import Table
from hitherto.ontology.content import Draft, Mention
from hitherto.ontology.label import Role, check_filler_count
from hitherto.ontology.names import checked_name
from hitherto.ontology.period import Period
from hitherto.ontology.schema import Predicate
from hitherto.ontology.validity import Timing

OPS = ("assert", "correct", "retract")

Column = list[Any]
"""For each row a value, or the `Error` that says why there is none."""


class Record(NamedTuple):
    line: int
    op: str
    id: str | None
    learned: Period | None
    source: str | None
    draft: Draft | None
    """None for a retraction, whose other cells are not read."""
    timing: Timing


class Records:
    def __init__(
        self, table: Table, predicate: Predicate, options: TableOptions, zone: tzinfo
    ) -> None:
        self._table = table
        self._predicate = predicate
        self._options = options
        self._zone = zone
        self.notices: list[str] = []
        self._read_texts: dict[tuple[int, bool], Column] = {}
        named = [options.get(name) for name in DATE_COLUMNS]
        named += [role.name for role in predicate.roles.values() if role.type == "date"]
        self._date_columns = [
            n for n in named if isinstance(n, str) and table.position(n) is not None
        ]

    def __iter__(self) -> Iterator[Record | BadRow]:
        predicate, options, width = self._predicate, self._options, len(self._table.header)
        roles = list(predicate.roles.values())
        mentions = _side_by_side([self._fillers(role) for role in roles if not role.takes_value])
        values = _side_by_side([self._fillers(role) for role in roles if role.takes_value])
        columns = (
            self._read(options.get("op"), _op, required=True),
            self._read(options.get("id"), _name("an id")),
            self._dates(options.get("learned"), required=True),
            self._read(options.get("source"), _name("a source")),
        )
        rows = zip(self._table.rows, *columns, self._timings(), mentions, values, strict=False)
        for (line, row), op, id, learned, source, timing, entities, fixed in rows:
            read = (
                (op, id, learned, source)
                if op == "retract"
                else (op, id, learned, source, timing, entities, fixed)
            )
            problems = [cell for cell in read if isinstance(cell, Error)]
            if len(row) > width and any(map(cells.as_text, row[width:])):
                hint = "put a cell that holds the separator in quotes"
                yield BadRow(line, f"it has {len(row)} cells and the header {width}; {hint}")
            elif problems:
                yield BadRow(line, str(problems[0]))
            elif op in OPS[1:] and not id:
                yield BadRow(line, f"a `{op}` row needs an id")
            elif op == "retract":
                yield Record(line, op, id, learned, source, None, Timing())
            else:
                draft = Draft(predicate.name, entities, fixed, predicate.kind)
                yield Record(line, op or "assert", id, learned, source, draft, timing)

    def _fillers(self, role: Role) -> Column:
        """For each row, the role's (name, filler) pairs."""
        key = (self._options.get("key") or {}).get(role.name)
        if role.optional and self._table.position(role.name) is None:
            self.notices.append(f"there is no column `{role.name}`, so that role is left empty")
            return [()] * len(self._table.rows)
        found = self._texts(role.name, role.many)
        if key is not None:
            found = [
                _paired(*pair) for pair in zip(found, self._texts(key, role.many), strict=True)
            ]
        read = self._reader(role, keyed=key is not None)

        def pairs(texts: Any) -> tuple[tuple[str, Any], ...]:
            if role.many:
                check_filler_count(len(texts))
            fillers = (
                dict.fromkeys(map(read, texts)) if role.many else [read(texts) if texts else None]
            )
            pairs = tuple([(role.name, filler) for filler in fillers if filler is not None])
            if not pairs and not role.optional:
                raise InvalidError("it is empty")
            return pairs

        return _each_distinct(role.name, found, pairs)

    def _reader(self, role: Role, keyed: bool) -> Callable[[Any], Any]:
        text, optional_text = cells.text_reader(role.optional), cells.text_reader(True)
        if role.type == "number":
            distinct, where = self._distinct(role.name, role.many), self._where(role.name)
            return cells.number_reader(
                distinct, where, self._options.get("decimal"), self._table.separator
            )
        if role.type == "date":
            return self._date_reader(role.name, role.many)
        if role.takes_value:
            return text if role.type == "text" else cells.boolean_reader

        def mention(given: Any) -> Mention | None:
            name, id = given if keyed else (given, "")
            name, id = text(name) or None, (id and optional_text(id)) or None
            if name is None and id is None:
                return None
            return Mention(name and checked_name(name), id and checked_name(id, "an id"), role.type)

        return mention

    def _timings(self) -> Iterator[Timing | Error]:
        options = self._options
        starts = self._dates(options.get("valid_from") or options.get("on"))
        column = options.get("until") or options.get("through")
        texts = self._texts(column) if column else repeat("")
        for start, end, text in zip(starts, self._dates(column), texts, strict=False):
            if isinstance(start, Error) or isinstance(end, Error):
                yield start if isinstance(start, Error) else end
            elif end:
                yield Timing(start, end, "until" if options.get("until") else "through")
            elif start and options.get("on"):
                yield Timing(start, None, "on")
            else:
                yield Timing(start, None, "unknown" if text and text.lower() == "unknown" else None)

    def _dates(self, column: str | None, required: bool = False) -> Column:
        return self._read(column, self._date_reader(column) if column else str, required)

    def _date_reader(self, column: str, many: bool = False) -> cells.Reader:
        options, texts = self._options, self._distinct(column, many)
        dayfirst = True if options.get("dayfirst") else False if options.get("monthfirst") else None
        if dayfirst is None and not all(text[:4].isdigit() for text in texts):
            dayfirst = cells.date_order(texts, self._where(column))
            if dayfirst is None:  # the file's other dates were written by the same hand
                others = [
                    text for other in self._date_columns for text in self._distinct(other, True)
                ]
                dayfirst = cells.date_order(others, self._table.title)
        return cells.date_reader(texts, self._where(column), dayfirst, self._zone)

    def _read(self, column: str | None, read: cells.Reader, required: bool = False) -> Column:
        def value(text: str) -> Any:
            found = read(text) if text else None
            if found is None and required:
                raise InvalidError("it is empty")
            return found

        if column is None:
            return [None] * len(self._table.rows)
        return _each_distinct(column, self._texts(column), value)

    def _texts(self, column: str, many: bool = False) -> Column:
        if (position := self._table.position(column)) is None:
            if self._table.header or self._table.rows:
                raise self._table.missing(column)
            return []
        if (position, many) not in self._read_texts:
            found = [row[position] if position < len(row) else None for _, row in self._table.rows]
            self._read_texts[position, many] = [_text(column, cell, many) for cell in found]
        return self._read_texts[position, many]

    def _distinct(self, column: str, many: bool) -> list[str]:
        found = [
            cell for cell in dict.fromkeys(self._texts(column, many)) if not isinstance(cell, Error)
        ]
        return [text for cell in found for text in (cell if many else [cell]) if text]

    def _where(self, column: str) -> str:
        return f"the column {quoted(column)} of {self._table.title}"


def _text(column: str, cell: Any, many: bool) -> Any:
    try:
        return tuple(cells.as_texts(cell)) if many else cells.as_text(cell)
    except Error as error:
        return _in_column(column, error)


def _each_distinct(column: str, found: Column, read: Callable[[Any], Any]) -> Column:
    values = dict.fromkeys(found)
    for cell in values:
        try:
            values[cell] = cell if isinstance(cell, Error) else read(cell)
        except Error as error:
            values[cell] = _in_column(column, error)
    return [values[cell] for cell in found]


def _in_column(column: str, error: Error) -> Error:
    return InvalidError(f"in the column {quoted(column)}, {error.message}", error.hint)


def _paired(names: Any, ids: Any) -> Any:
    if isinstance(names, Error) or isinstance(ids, Error):
        return names if isinstance(names, Error) else ids
    if isinstance(names, str):
        return names, ids
    if len(names) != len(ids):
        return InvalidError(f"it has {len(names)} names and {len(ids)} ids for them")
    return tuple(zip(names, ids, strict=True))


def _side_by_side(columns: Sequence[Column]) -> Iterable[Any]:
    """Each row's pairs from several roles, joined; or the first of their errors."""
    joined: Iterable[Any] = columns[0] if columns else repeat(())
    for column in columns[1:]:
        joined = [
            a if isinstance(a, Error) else b if isinstance(b, Error) else a + b
            for a, b in zip(joined, column, strict=True)
        ]
    return joined


def _name(what: str) -> cells.Reader:
    return lambda text: cells.text_reader(True)(text) and checked_name(text, what)


def _op(text: str) -> str:
    if text.lower() not in OPS:
        raise InvalidError(f"{quoted(text)} is not assert, correct or retract")
    return text.lower()
