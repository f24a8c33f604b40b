"""Dates as people and spreadsheets write them, respelt as literals of the same precision."""

from __future__ import annotations

import re

from hitherto.errors import InvalidError, quoted
from hitherto.ontology.time.instants import year_text
from hitherto.ontology.time.period import MONTHS

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTH_NUMBERS = {"sept": 9} | {
    name.lower()[:length]: number for number, name in enumerate(MONTHS, 1) for length in (3, 9)
}
_MONTH = rf"(?P<month>{'|'.join(sorted(MONTH_NUMBERS, key=len, reverse=True))})\.?"
_DAY = r"(?:the )?(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?"

_YEAR = r"(?P<year>\d{4})"
_GAP = r"(?:,? ?|[-/.]| of )"
_WEEKDAY = re.compile(rf"(?:{'|'.join([*WEEKDAYS, *(day[:3] for day in WEEKDAYS)])})\.?,? ")
_TIME = re.compile(
    r"""(?:t|,?\ (?:at\ )?) (?P<hour>\d{1,2}) : (?P<rest>\d\d (?::\d\d(?:\.\d+)?)?)
    \ ?(?P<half>[ap])?(?:\.?m\.?)? \ ?(?P<zone>z|utc|gmt)? (?P<offset>[-+]\d\d(?::?\d\d)?)? $""",
    re.VERBOSE,
)
_NUMERIC = re.compile(r"(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4})\.?")
_MASKED = re.compile(r"(-?[\d#]{1,4})-([\d#]{2})-([\d#]{2})")
_FORMS = [
    re.compile(form)
    for form in (
        rf"{_YEAR}[-/.] ?(?P<month>\d{{1,2}})(?:[-/.] ?(?P<day>\d{{1,2}})\.?)?",
        r"(?P<year>-\d{1,4}|\d{3})-(?P<month>\d\d)-(?P<day>\d\d)",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_YEAR}年(?:(?P<month>\d{{1,2}})月(?:(?P<day>\d{{1,2}})日)?)?",
        rf"(?P<month>\d{{1,2}})[-/.]{_YEAR}",
        rf"(?:{_DAY}{_GAP})?{_MONTH}{_GAP}{_YEAR}",
        rf"{_MONTH}{_GAP}{_DAY}(?:,? |[-/,]){_YEAR}",
        rf"{_YEAR}{_GAP}{_MONTH}(?:{_GAP}{_DAY})?",
        rf"q(?P<quarter>\d){_GAP}{_YEAR}",
        rf"{_YEAR}{_GAP}q(?P<quarter>\d)",
    )
]
_ISO = re.compile(r"-?\d{4}(-w\d\d)?|\d{3}0s|\d\dxx")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\dZ?)?", re.ASCII)
_SHORT_YEAR = re.compile(rf"(\d{{1,2}}[-/. ])?(\d{{1,2}}|{_MONTH})[-/. ](\d{{1,2}},? )?'?\d\d")


def day_first(text: str) -> bool | None:
    """Whether a date such as 13/04/2023 has the day first; None unless just one order fits."""
    numbers = _three_numbers(text)
    if numbers is None or (int(numbers[1]) > 12) == (int(numbers[2]) > 12):
        return None
    return int(numbers[1]) > 12


def needs_order(text: str) -> bool:
    """Whether a date such as 03/04/2023 can be read as two different days."""
    numbers = _three_numbers(text)
    return numbers is not None and len({int(n) for n in numbers.groups()[:2] if int(n) <= 12}) == 2


def literal(text: str, dayfirst: bool | None = None) -> str | None:
    """A written date as a literal, such as 2019-03-05; None if its whole year is masked by `#`.

    Text that has no date's form raises `InvalidError`. Whether the day exists is not checked here.
    """
    if _ISO_DAY.fullmatch(text):
        return text
    date, time = _split(text)
    if _ISO.fullmatch(date) and not time:
        return date
    if "#" in date and (masked := _MASKED.fullmatch(date)):
        return _unmasked(text, masked[1], masked[2])
    if numbers := _NUMERIC.fullmatch(date):
        if dayfirst is None and needs_order(text):
            raise InvalidError(f"{quoted(text)} could give the day or the month first")
        first = day_first(text) if dayfirst is None else dayfirst
        day, month = (numbers[1], numbers[2]) if first else (numbers[2], numbers[1])
        return f"{numbers[3]}-{int(month):02d}-{int(day):02d}{time}"
    for form in _FORMS:
        if found := form.fullmatch(date):
            return _joined(found.groupdict()) + time
    raise InvalidError(f"{quoted(text)} is not a date", _advice(date))


def with_century(text: str, first_year: int) -> str:
    """A date that ends in a two-digit year, with that year among the hundred from the first."""
    date, time = _split(text)
    if not _SHORT_YEAR.fullmatch(date) or re.fullmatch(r"\d+[-/. ]\d+", date):
        return text  # 3/17 may as well be a day
    year = first_year + (int(date[-2:]) - first_year) % 100
    return date[:-2].removesuffix("'") + f"{year}{time}"


def _three_numbers(text: str) -> re.Match[str] | None:
    return None if text[:4].isdigit() else _NUMERIC.fullmatch(_split(text)[0])


def _split(text: str) -> tuple[str, str]:
    """The date in lower case without its weekday, and any time of day as ISO 8601."""
    text = " ".join(text.lower().replace("\u2013", "-").replace("\u2212", "-").split())
    if weekday := _WEEKDAY.match(text):
        text = text[weekday.end() :]
    if not (time := _TIME.search(text)):
        return text, ""
    hour = int(time["hour"])
    if time["half"] and hour <= 12:
        hour = hour % 12 + 12 * (time["half"] == "p")
    zone = time["offset"] or ("Z" if time["zone"] else "")
    return text[: time.start()], f"T{hour:02d}:{time['rest']}{zone}"


def _joined(parts: dict[str, str | None]) -> str:
    """The literal for a year, with any quarter, month and day."""
    text = year_text(int(parts["year"] or 0))
    if quarter := parts.get("quarter"):
        return f"{text}-Q{quarter}"
    for part in filter(None, (parts.get("month"), parts.get("day"))):
        text += f"-{MONTH_NUMBERS.get(part) or int(part):02d}"
    return text


def _unmasked(text: str, year: str, month: str) -> str | None:
    """The literal for a date in which `#` is an unknown digit. Nothing after one is kept."""
    if "#" not in year:
        return _joined({"year": year, "month": None if "#" in month else month})
    if not year.strip("-#"):
        return None
    if re.fullmatch(r"\d{1,3}#|\d{1,2}##", year):
        return year.zfill(4).replace("##", "XX").replace("#", "0s")
    raise InvalidError(f"{quoted(text)} is too vague", "a date must give at least its century")


def _advice(date: str) -> str:
    """The hint to give for a text that is not a date."""
    if _SHORT_YEAR.fullmatch(date):
        return "its century cannot be told, so write the year with four digits, or give `--century`"
    if re.fullmatch(r"\d{5}(\.\d+)?", date):
        return "it looks like a spreadsheet's day number, so format the column as dates"
    return "write it like 2019, March 2019 or 2019-03-05"
