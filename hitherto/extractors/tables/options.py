"""How a table maps to statements, and what came of importing it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Required, TypedDict

from hitherto.errors import InvalidError, listed, suggestion
from hitherto.progress import Progress

DATE_COLUMNS = ("valid_from", "until", "through", "on", "learned")
COLUMNS = (*DATE_COLUMNS, "id", "op", "source")


class TableOptions(TypedDict, total=False):
    """Those in `COLUMNS` name a column. `docs/tables.md` describes each."""

    predicate: Required[str]
    label: str | None
    key: Mapping[str, str] | None
    valid_from: str | None
    until: str | None
    through: str | None
    on: str | None
    learned: str | None
    id: str | None
    op: str | None
    source: str | None
    snapshot: object
    force: bool
    fuzzy: bool
    skip_bad: bool
    dry_run: bool
    dayfirst: bool
    monthfirst: bool
    decimal: Literal[".", ","] | None
    sheet: str | None
    encoding: str | None
    progress: Progress | None


class BadRow(NamedTuple):
    line: int
    """Its line in a text file; otherwise its row or item, from 1."""
    cause: str


@dataclass
class ImportReport:
    rows: int = 0
    """How many were imported, or would be in a dry run."""
    bad: list[BadRow] = field(default_factory=list)
    unit: str = "row"
    """What a bad row's number counts: `line`, `row` or `item`."""
    ended: int = 0
    """How many facts a snapshot ended."""
    sample: list[str] = field(default_factory=list)
    """The first few statements, as they read."""
    notices: list[str] = field(default_factory=list)


def check_options(options: TableOptions) -> None:
    known = TableOptions.__annotations__
    for name in options.keys() - known.keys():
        raise InvalidError(f"a table has no option `{name}`", suggestion(name, known))
    if not options.get("predicate"):
        raise InvalidError("a table needs a `predicate`, which its rows become statements of")
    for name in ("predicate", "label", *COLUMNS):
        if not isinstance(options.get(name), str | None):
            raise InvalidError(f"`{name}` must be text")
    if not isinstance(options.get("key"), Mapping | None):
        raise InvalidError("`key` must map roles to columns")
    if options.get("decimal") not in (None, ".", ","):
        raise InvalidError("`decimal` must be a point or a comma")
    exclusive = [("until", "through", "on"), ("valid_from", "on"), ("dayfirst", "monthfirst")]
    exclusive += [("snapshot", name) for name in (*DATE_COLUMNS, "op", "source")]
    for group in exclusive:
        given = [f"`{name.removeprefix('valid_')}`" for name in group if options.get(name)]
        if len(given) > 1:
            raise InvalidError(f"{listed(given)} cannot be given together")
    if options.get("op") and not options.get("id"):
        raise InvalidError("`op` needs `id`, to say which statement a row corrects or retracts")
