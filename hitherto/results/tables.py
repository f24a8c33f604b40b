"""What came of an import."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, TypeVar

from hitherto.errors import listed

T = TypeVar("T")
STATEMENT_COUNTS = ("new", "repeated", "corrected", "ended", "retracted", "skipped")
ENTITY_COUNTS = ("made", "matched", "renamed")
_SAMPLES = 3


class BadRow(NamedTuple):
    """A row of a table that could not be loaded, and why."""

    line: int
    """Its line in a text file; otherwise its row or item, from 1."""
    cause: str
    """What is wrong with it, in words."""


@dataclass
class ImportReport:
    """What `import_table` did, or would do in a dry run."""

    rows: int = 0
    """How many rows were loaded."""
    bad: list[BadRow] = field(default_factory=list)
    """The rows that `skip_bad` left out."""
    unit: str = "row"
    """What a bad row's number counts: `line`, `row` or `item`."""
    ended: int = 0
    """How many facts were ended: by a row's end, by an edition, or by an exclusive rule."""
    sample: list[str] = field(default_factory=list)
    """The first few statements, as they read."""
    notices: list[str] = field(default_factory=list)
    """Warnings, such as that rows share an id."""
    new: int = 0
    """How many statements were new."""
    repeated: int = 0
    """How many statements said what the store, or an earlier row, already did."""
    corrected: int = 0
    """How many statements were corrected."""
    retracted: int = 0
    """How many statements were retracted."""
    skipped: int = 0
    """How many statements lacked a cell that they need, or had nothing to apply to."""
    made: int = 0
    """How many entities were new."""
    matched: int = 0
    """How many entities the store already had."""
    renamed: int = 0
    """How many entities were given another name."""
    samples: dict[str, list[str]] = field(default_factory=dict)
    """By the name of each count that is not zero, the first few things that it counts."""


def add_count(
    report: ImportReport, kind: str, things: Collection[T], describe: Callable[[T], str]
) -> None:
    """Add some things to the report's count named `kind`, and the first few to its samples."""
    if things:
        setattr(report, kind, getattr(report, kind) + len(things))
        samples = report.samples.setdefault(kind, [])
        samples += map(describe, islice(things, _SAMPLES - len(samples)))


def places(unit: str, numbers: Iterable[int]) -> str:
    """Some numbered places in words: `line 2`, or `lines 2, 5 and 9`."""
    found = list(map(str, dict.fromkeys(numbers)))
    return f"{unit}{'s' * (len(found) > 1)} {listed(found, limit=5)}"
