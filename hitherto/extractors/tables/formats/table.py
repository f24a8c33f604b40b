"""A table: numbered rows under a header, and how its columns are found."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from hitherto.errors import FileError, LimitError, listed, quoted, suggestion
from hitherto.extractors.tables.formats.cells import is_filled
from hitherto.ontology.names import name_key
from hitherto.progress import Stage
from hitherto.spool import Spool, in_parts

_MAX_ROWS = 100_000_000
MAX_TABLE_BYTES = 2**36
HEADER_WITHIN = 50

Numbered = tuple[int, Sequence[Any]]


class Table(NamedTuple):
    """A header and the numbered rows under it. The cells are as their file gave them."""

    name: str | None
    unit: str
    """What its numbers count: lines of a text file, or rows."""
    header: list[str]
    rows: Spool[Numbered]
    separator: str | None = None
    notices: tuple[str, ...] = ()

    def position(self, column: str) -> int | None:
        """The index of a column, or None.

        An exact name wins; then one that differs only in case and spacing; then one that also
        differs in punctuation. Two that fit equally well are refused.
        """
        for key in (str, column_key, _letters):
            found = [i for i, name in enumerate(self.header) if key(name) == key(column) != ""]
            if len(found) > 1:
                raise FileError(f"{self.title} has {len(found)} columns named {quoted(column)}")
            if found:
                return found[0]
        return None

    def missing(self, column: str, as_parameter: bool = False) -> FileError:
        """The error for a column that the table lacks. A script's columns are shown as `$name`."""
        names = [name for name in self.header if name]
        if as_parameter:
            names = ["$" + "_".join(re.findall(r"\w+", name.lower())) for name in names]
        shown = listed(names if as_parameter else map(quoted, names), limit=20) or "none"
        wanted = f"${column}" if as_parameter else column
        hint = suggestion(wanted, names, f"it has {shown}")
        what = f"for {wanted}" if as_parameter else quoted(column)
        return FileError(f"{self.title} has no column {what}", hint)

    @property
    def title(self) -> str:
        """What messages call the table."""
        return self.name or "the table"


def column_key(name: str) -> str:
    """A key that is equal for names that differ only in case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", name_key(name))


def header_score(cells: Iterable[Any], columns: Collection[str]) -> int:
    """How many of the columns wanted a row names."""
    return len({_letters(str(cell)) for cell in cells} & set(map(_letters, columns)) - {""})


def under_header(name: str, unit: str, rows: Iterable[Numbered], columns: Collection[str]) -> Table:
    """Make a table of a file's rows, without the empty ones.

    The header is the first row that names most of `columns`, so that a title may stand above it.
    """
    filled = (row for row in rows if any(map(is_filled, row[1])))
    if not (opening := list(islice(filled, HEADER_WITHIN))):
        raise FileError(f"{name} is empty")
    scores = [header_score(cells, columns) for _, cells in opening]
    first = scores.index(max(scores))
    header = opening[first][1]
    # Some exports repeat the header on each page.
    below = (row for row in chain(opening[first + 1 :], filled) if row[1] != header)
    return Table(name, unit, [str(cell).strip() for cell in header], limited(below))


def limited(rows: Iterable[Numbered]) -> Spool[Numbered]:
    """The rows, set aside to be read a part at a time. More than `_MAX_ROWS` are refused."""
    kept: Spool[Numbered] = Spool()
    with Stage("reading the rows", 0) as stage:
        for part in in_parts(rows, _weight):
            kept.add(part)
            if len(kept) > _MAX_ROWS:
                raise LimitError(
                    f"the table has more than {_MAX_ROWS:,} rows", "import it in parts"
                )
            stage.advance(len(part))
    return kept


def _weight(row: Numbered) -> int:
    """About how many bytes of memory a row takes."""
    return sum([len(cell) + 60 if type(cell) is str else 40 for cell in row[1]])


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", name_key(name))
