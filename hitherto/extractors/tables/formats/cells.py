"""Parsing cells as text, booleans, numbers and dates.

A column is read as a whole, so one cell can decide the decimal mark or the order of day and month
for all. What the cells leave in doubt is refused, and never guessed.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date, tzinfo
from decimal import Decimal
from numbers import Real
from typing import Any

from hitherto.errors import Error, FileError, InvalidError, quoted
from hitherto.nlp.dates import written
from hitherto.ontology.claims.content import checked_number
from hitherto.ontology.names import checked_text
from hitherto.ontology.time.period import Period, parse_period

CellParser = Callable[[str], Any]

_NULLS = {"NULL", "N/A", "#N/A", "\\N"}
_BLANKS = set("null none nil n/a #n/a na nan nat \\n - -- \u2013 \u2014 ?".split())
STILL_OPEN = set("present now current ongoing open infinity +infinity".split())
_NO_DATE = _BLANKS | STILL_OPEN
_NO_DATE |= {"unknown", "tbd", "-infinity", "0000-00-00", "0000-00-00 00:00:00"}
# The last dates of databases and data frames, and the round ones that people use for "never".
_NO_END = re.compile(r"9\d{3}|[2-8]999|[3-8]000|8888|4712-12-31|2262-04-11")
_FAILED_FORMULAS = set("#REF! #VALUE! #DIV/0! #NAME? #NUM! #NULL! #SPILL! #CALC!".split())
_BOOLEANS = dict.fromkeys(("true", "t", "yes", "y", "1"), True)
_BOOLEANS |= dict.fromkeys(("false", "f", "no", "n", "0"), False)
_INVISIBLE = "\u200b\u200e\u200f\ufeff"
_MIDNIGHT = re.compile(r"T00:00(:00(\.0+)?)?$")
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}(\{other}\d{{2,3}})*\{other}\d{{3}})(\{mark}\d*)?(e[-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


class _NumberCell(str):
    """The text of a cell that its file stored as a number, so its decimal mark is a point."""

    __slots__ = ()


def as_text(cell: Any) -> str:
    """Any cell as the text that it shows, which is empty for a gap.

    A failed formula, or a cell that holds several values, is refused.
    """
    if isinstance(cell, str):
        if (text := cell.strip().strip(_INVISIBLE).strip()) in _FAILED_FORMULAS:
            raise InvalidError(f"a formula has failed with {text}", "mend it in the spreadsheet")
        return text
    if cell is None:
        return ""
    if isinstance(cell, date):
        return cell.isoformat().replace("+00:00", "Z") if cell == cell else ""  # not NaT
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, Real | Decimal):
        number = int(cell) if isinstance(cell, float) and cell.is_integer() else cell
        return _NumberCell(number) if cell == cell else ""  # not NaN
    if isinstance(cell, dict | list | tuple | bytes):
        raise InvalidError(f"{quoted(cell)} is not a single value")
    return str(cell)


def is_filled(cell: object) -> bool:
    """Whether a cell holds anything but None or white space."""
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def as_texts(cell: Any) -> list[str]:
    """The fillers of a `+` role: a list, or text divided by `;` or `|`."""
    several = not isinstance(cell, str | dict | bytes) and isinstance(cell, Iterable)
    parts = map(as_text, cell if several else re.split(r"[;|]", as_text(cell)))
    return [part for part in parts if part]


def text_reader(optional: bool) -> CellParser:
    """A parser of text cells, which takes `NULL` and the like for a gap only if `optional`.

    Where a filler is needed they are text, because someone may be called NULL.
    """
    return lambda text: None if optional and text in _NULLS else checked_text(text, "the cell")


def boolean_reader(text: str) -> bool | None:
    """A cell such as `true`, `no` or `1` as a boolean; or None for a blank such as `n/a`."""
    if text.lower() not in _BOOLEANS.keys() | _BLANKS:
        raise InvalidError(f"{quoted(text)} is not true or false")
    return _BOOLEANS.get(text.lower())


def number_reader(
    texts: Sequence[str], where: str, decimal: str | None, separator: str | None
) -> CellParser:
    """A parser for a column of numbers, whose distinct cells are `texts`.

    Without `decimal`, the decimal mark is the one that the cells allow. If they allow both, `1,234`
    is refused, and so is `1.234` in a file that is separated by semicolons.
    """
    if decimal is None:
        fits = {text: [m for m in _NUMBER if _number(text, m) is not None] for text in texts}
        sure = {marks[0]: text for text, marks in fits.items() if len(marks) == 1}
        unsure = [t for t, m in fits.items() if len(m) == 2 and _number(t, ".") != _number(t, ",")]
        if len(sure) == 2:
            message = f"{where} mixes decimal marks: {quoted(sure['.'])} and {quoted(sure[','])}"
            raise FileError(message)
        # Where a comma is the decimal mark, spreadsheets separate with semicolons.
        doubtful = [text for text in unsure if "," in text or separator == ";"]
        if doubtful and not sure:
            raise FileError(
                f"in {where}, the mark in {quoted(doubtful[0])} could be decimal or for thousands",
                "say which mark is decimal, with `--decimal .` or `--decimal ,`",
            )
        decimal = next(iter(sure), ".")

    def read(text: str) -> int | float | None:
        if text.lower() in _BLANKS:
            return None
        if (number := _number(text, decimal)) is None:
            raise InvalidError(f"{quoted(text)} is not a number")
        return checked_number(number, "the number")

    return read


def number_trait(text: str) -> object:
    """All that `number_reader` learns from a cell. One cell with each trait stands for a column."""
    point, comma = _number(text, "."), _number(text, ",")
    return point is None, comma is None, point == comma, "," in text


def date_trait(text: str) -> object:
    """All that a cell tells of a column of dates, as `number_trait` has it for numbers."""
    has_time = False
    for dayfirst in (True, False) if text.lower() not in _NO_DATE else ():
        with suppress(Error):
            literal = written.literal(text, dayfirst) or ""
            has_time = "T" in literal and not _MIDNIGHT.search(literal)
            break
    return text[:4].isdigit(), written.day_first(text), written.needs_order(text), has_time


def _number(text: str, mark: str) -> int | float | None:
    """The number that a text spells with this decimal mark, or None.

    Currency signs and marks for thousands are dropped, and `(5)` is negative.
    """
    if isinstance(text, _NumberCell):
        mark = "."
    text = re.sub(r"[$€£¥]|(?<=\d)[\s'\u2019](?=\d{3}\b)", "", text.lower())
    text = text.strip().replace("\u2212", "-")
    if text.startswith("(") and text.endswith(")"):
        text = f"-{text[1:-1]}"
    if len(text) > 100 or not _NUMBER[mark].fullmatch(text) or not re.match(r"[-+.,]*\d", text):
        return None
    text = text.replace("," if mark == "." else ".", "").replace(",", ".")
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def means_no_end(end: Period) -> bool:
    """Whether an end is `9999-12-31`, or another date that history tables use for "still true"."""
    return _NO_END.match(end.text) is not None


def date_order(texts: Iterable[str], where: str) -> bool | None:
    """Whether the day comes first; or None if no cell shows it. Cells that disagree are refused."""
    shown = {order: text for text in texts if (order := written.day_first(text)) is not None}
    if len(shown) == 2:
        first, second = quoted(shown[True]), quoted(shown[False])
        message = f"{where} has the day first in {first} and second in {second}"
        raise FileError(message, "mend one, or give `--dayfirst` or `--monthfirst`")
    return next(iter(shown), None)


def date_reader(
    texts: Sequence[str], where: str, dayfirst: bool | None, zone: tzinfo
) -> CellParser:
    """A parser for a column of dates, which takes only the cells in `texts`.

    Without `dayfirst`, a column that needs it is refused. If every time of day is midnight, the
    cells are whole days.
    """
    if dayfirst is None and (doubtful := next(filter(written.needs_order, texts), None)):
        message = f"in {where}, {quoted(doubtful)} could give the day or the month first"
        raise FileError(message, "give `--dayfirst` or `--monthfirst`")
    literals: dict[str, str | Error | None] = {}
    for text in texts:
        try:
            literals[text] = None if text.lower() in _NO_DATE else written.literal(text, dayfirst)
        except Error as error:
            literals[text] = error
    # Spreadsheets and data frames write days as their midnights.
    timed = [text for text in literals.values() if isinstance(text, str) and "T" in text]
    only_days = all(map(_MIDNIGHT.search, timed))

    def read(text: str) -> Period | None:
        literal = literals[text]
        if isinstance(literal, Error):
            raise literal
        if literal is None:
            return None
        return parse_period(_MIDNIGHT.sub("", literal) if only_days else literal, zone)

    return read
