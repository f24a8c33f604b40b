"""Reading a table's columns as values, a whole column at a time.

A long table is read a part at a time, and yet one cell anywhere in a column can decide how all are
read. Each distinct cell of a part is read once. A cell that cannot be read gives an `Error` in
place of its value, so that only its own row is bad.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from datetime import tzinfo
from functools import lru_cache
from typing import Any

from hitherto.errors import Error, InvalidError, listed, quoted
from hitherto.extractors.tables.formats import cells
from hitherto.extractors.tables.formats.table import Numbered, Table
from hitherto.extractors.tables.options import TableOptions
from hitherto.graph.writing.templates import Column, Keyed, Slot
from hitherto.nlp.dates import written
from hitherto.ontology.claims.content import Mention
from hitherto.ontology.names import checked_name
from hitherto.ontology.schema.label import Role, check_filler_count
from hitherto.progress import Stage

_MOST_TRAITS = 2**16

Values = list[Any]
"""For each row a value, or the `Error` that says why there is none."""


class EmptyCell(InvalidError):
    """The error for an empty cell that a write needs.

    Under a script, only that write is skipped.
    """

    def __init__(self, *columns: str, fault: str = "is empty") -> None:
        names = listed(map(quoted, dict.fromkeys(columns)), "or")
        super().__init__(f"in the column {names}, it {fault}")


class ColumnReader:
    """Reads the columns of one table as fillers, dates or numbers, with one value for each row."""

    def __init__(
        self, table: Table, options: TableOptions, zone: tzinfo, date_columns: Sequence[str]
    ) -> None:
        """`date_columns` are all that hold dates: any may show whether the day comes first."""
        self.table = table
        self._endless: dict[str, None] = {}
        self._doubtful: dict[str, None] = {}
        self._keyless: dict[str, None] = {}
        self._options = options
        self._zone = zone
        self._date_columns = date_columns
        self._read_texts: dict[tuple[int, bool], Values] = {}
        self._telling: dict[object, list[str]] = {}
        self.rows: list[Numbered] = []
        """The part of the table that it reads."""

    def move_to(self, rows: list[Numbered]) -> None:
        """Go on to another part of the table."""
        self.rows, self._read_texts = rows, {}

    def notices(self) -> Iterator[str]:
        """Notices of the cells read so far that were not taken exactly as they are written."""
        for texts, how in (
            (self._endless, "to mean no end"),
            (self._doubtful, "without the `?`"),
            (self._keyless, "for any entity of that name, in rows that have no key"),
        ):
            if texts:
                yield f"took {listed(map(quoted, texts), limit=3)} {how}"

    def heading(self, column: str) -> str:
        """A column's name as the table spells it; or as given, if the table has no such column."""
        position = self.table.position(column)
        return column if position is None else self.table.header[position]

    def repeated(self, value: object) -> Values:
        """The same value for every row."""
        return [value] * len(self.rows)

    def fillers(self, role: Role, slot: Slot) -> Values:
        """For each row, the (role, filler) pairs that a slot gives, which may be none."""
        if not isinstance(slot, Column | Keyed):
            return self.repeated(((role.id, slot),))
        column = _column_of(slot)
        if isinstance(slot, Keyed):
            names, keys = (self._part(part, role.many) for part in (slot.name, slot.key))
            found = [_paired(*pair) for pair in zip(names, keys, strict=True)]
        else:
            found = self._texts(column, role.many)
        read = self._reader(role, slot)

        def pairs(texts: Any) -> tuple[tuple[str, Any], ...]:
            if role.many:
                check_filler_count(len(texts))
            fillers = dict.fromkeys(map(read, texts)) if role.many else [texts and read(texts)]
            return tuple([(role.id, filler) for filler in fillers if filler not in (None, "")])

        return _each_distinct(self.heading(column), found, pairs)

    def read(self, column: str, read: cells.CellParser) -> Values:
        """For each row, what a parser makes of its cell in a column; or None for an empty cell."""
        texts = self._texts(column)
        return _each_distinct(self.heading(column), texts, lambda t: read(t) if t else None)

    def dates(self, column: str) -> Values:
        """For each row, the period in a column; or None where the cell gives no date."""
        return self.read(column, self._date_reader(column))

    def ends(self, column: str, no_end: object = None) -> Values:
        """For each row, the end in a column: a period, "unknown", or None where the cell is blank.

        A cell such as `present` or `9999-12-31`, which says that there is no end, gives `no_end`.
        """
        read = self._date_reader(column)

        def end(text: str) -> object:
            if text.lower() == "unknown":
                return "unknown"
            if (date := read(text)) and cells.means_no_end(date):
                self._endless[text] = None
                return no_end
            return no_end if text.lower() in cells.STILL_OPEN else date

        return self.read(column, end)

    def numbers(self, column: str) -> Values:
        """For each row, the number in a column; or None where the cell is blank."""
        return self.read(column, self._number_reader(column))

    def _reader(self, role: Role, slot: Column | Keyed) -> Callable[[Any], Any]:
        """The function that turns a slot's text, or its name and key, into a filler of the role."""
        scripted, column = bool(self._options.get("script")), _column_of(slot)
        text, optional_text = cells.text_reader(role.optional or scripted), cells.text_reader(True)
        if role.type == "number":
            return self._number_reader(column, role.many)
        if role.type == "date":
            return self._date_reader(column, role.many)
        if role.takes_value:
            return text if role.type == "text" else cells.boolean_reader
        keyed = slot if isinstance(slot, Keyed) else None
        prefix = keyed.key.prefix if keyed and isinstance(keyed.key, Column) else ""
        needs_both = scripted and keyed is not None and keyed.name is not None

        def mention(given: Any) -> Mention | None:
            name, key = given if keyed else (given, "")
            name, key = text(name) or None, (key and optional_text(key)) or None
            if not (name and key if needs_both else name or key):
                return None
            if keyed and name and not key:
                self._keyless[name] = None
            id = key and checked_name(prefix + key, "an id")
            return Mention(name and checked_name(name), id, role.type)

        return mention

    def _number_reader(self, column: str, many: bool = False) -> cells.CellParser:
        texts, decimal = (
            self._distinct(column, many, cells.number_trait),
            self._options.get("decimal"),
        )
        return cells.number_reader(texts, self._where(column), decimal, self.table.separator)

    def _date_reader(self, column: str, many: bool = False) -> cells.CellParser:
        """A parser for a column's dates.

        The options say whether the day comes first; or else the column's own cells do; or else
        those of the table's other date columns.
        """
        options, in_full = self._options, self._dates_in_full(column, many)
        texts = list(in_full.values())
        dayfirst = True if options.get("dayfirst") else False if options.get("monthfirst") else None
        if dayfirst is None and not all(text[:4].isdigit() for text in texts):
            dayfirst = cells.date_order(texts, self._where(column))
            if dayfirst is None:  # the file's other dates were written by the same hand
                others = [
                    t for c in self._date_columns for t in self._dates_in_full(c, True).values()
                ]
                dayfirst = cells.date_order(others, self.table.title)
        read = cells.date_reader(texts, self._where(column), dayfirst, self._zone)
        return lambda text: read(in_full[text])

    def _dates_in_full(self, column: str, many: bool) -> dict[str, str]:
        """By distinct cell, its text without a final `?`, and with any century that is given."""
        return {
            text: self._in_full(text) for text in self._distinct(column, many, self._date_trait)
        }

    def _in_full(self, text: str) -> str:
        if text[-1] == "?" and text[-2:-1].isdigit():
            text, self._doubtful[text] = text[:-1], None
        century = self._options.get("century")
        return written.with_century(text, century) if century else text

    def _date_trait(self, text: str) -> object:
        return cells.date_trait(self._in_full(text))

    def _part(self, part: Column | str | None, many: bool) -> Values:
        """For each row, the text of a keyed slot's name or key, which may be a constant."""
        if isinstance(part, Column):
            return self._texts(part.name, many)
        return self.repeated(None if many else part or "")

    def _texts(self, column: str, many: bool = False) -> Values:
        """For each row, the text of its cell in a column; with `many`, a tuple of texts."""
        if (position := self.table.position(column)) is None:
            if self.table.header or self.table.rows:
                raise self.table.missing(column, bool(self._options.get("script")))
            return []
        if (position, many) not in self._read_texts:
            self._read_texts[position, many] = self._texts_in(self.rows, position, many)
        return self._read_texts[position, many]

    def _texts_in(self, rows: list[Numbered], position: int, many: bool) -> Values:
        heading = self.table.header[position]
        found = [row[position] if position < len(row) else None for _, row in rows]
        return [_text(heading, cell, many) for cell in found]

    def _distinct(self, column: str, many: bool, trait: Callable[[str], object]) -> list[str]:
        """The texts of the part's distinct cells in a column, but for the empty and the unreadable.

        Before them comes, from the whole of a longer table, the first text with each trait.
        """
        own = _distinct_texts(self._texts(column, many), many)
        if self.table.rows.is_whole or (position := self.table.position(column)) is None:
            return own
        if (key := (position, many, trait)) not in self._telling:
            first: dict[object, str] = {}
            trait_of = lru_cache(_MOST_TRAITS)(trait)
            with Stage(f"reading the column {quoted(column)}", len(self.table.rows)) as stage:
                for rows in self.table.rows.parts():
                    for text in _distinct_texts(self._texts_in(rows, position, many), many):
                        first.setdefault(trait_of(text), text)
                    stage.advance(len(rows))
            self._telling[key] = list(first.values())
        return [*self._telling[key], *own]

    def _where(self, column: str) -> str:
        return f"the column {quoted(self.heading(column))} of {self.table.title}"


def columns_in(slot: object) -> list[str]:
    """The names of the columns that a slot or a clause reads."""
    parts = (slot.name, slot.key) if isinstance(slot, Keyed) else (slot,)
    return [part.name for part in parts if isinstance(part, Column)]


def _column_of(slot: Column | Keyed) -> str:
    """The first column that a slot reads, which is the one that messages name."""
    return columns_in(slot)[0]


def in_column(column: str, error: Error) -> Error:
    """The same error, worded to say which column it is in."""
    return InvalidError(f"in the column {quoted(column)}, {error.message}", error.hint)


def _distinct_texts(texts: Values, many: bool) -> list[str]:
    found = [cell for cell in dict.fromkeys(texts) if not isinstance(cell, Error)]
    return [text for cell in found for text in (cell if many else [cell]) if text]


def _text(column: str, cell: Any, many: bool) -> Any:
    try:
        return tuple(cells.as_texts(cell)) if many else cells.as_text(cell)
    except Error as error:
        return in_column(column, error)


def _each_distinct(column: str, found: Values, read: Callable[[Any], Any]) -> Values:
    """For each cell, what `read` gives or the error that it raises. Equal cells are read once."""
    values = dict.fromkeys(found)
    for cell in values:
        try:
            values[cell] = cell if isinstance(cell, Error) else read(cell)
        except Error as error:
            values[cell] = in_column(column, error)
    return [values[cell] for cell in found]


def _paired(names: Any, ids: Any) -> Any:
    """A row's name with its id; or, for a role with many fillers, each name with its id."""
    if isinstance(names, Error) or isinstance(ids, Error):
        return names if isinstance(names, Error) else ids
    if isinstance(names, str):
        return names, ids
    if names is None:
        return tuple([("", id) for id in ids])
    if len(names) != len(ids):
        return InvalidError(f"it has {len(names)} names and {len(ids)} ids for them")
    return tuple(zip(names, ids, strict=True))
