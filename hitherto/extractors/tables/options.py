"""The options of a table's import, and the rules for which of them go together."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Literal, TypedDict

from hitherto.errors import InvalidError, listed, quoted, suggestion
from hitherto.progress import Progress

COLUMNS = ("valid_from", "until", "through", "on", "learned", "id", "op", "source")
"""The options that name a column. With `snapshot`, `source` names a feed instead."""
_BY_ROLE = ("column", "key", "prefix")


class TableOptions(TypedDict, total=False):
    """The keyword arguments of `import_table`. `docs/reference/tables.md` describes each."""

    script: str | None
    predicate: str
    label: str | None
    column: Mapping[str, str] | None
    key: Mapping[str, str] | None
    prefix: Mapping[str, str] | None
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
    keep_all: bool
    fuzzy: bool
    skip_bad: bool
    dry_run: bool
    dayfirst: bool
    monthfirst: bool
    century: int | None
    decimal: Literal[".", ","] | None
    sheet: str | None
    encoding: str | None
    progress: Progress | None


def check_options(options: TableOptions) -> None:
    """Refuse options that are unknown, malformed, or at odds with one another."""
    known = TableOptions.__annotations__
    for name in options.keys() - known.keys():
        raise InvalidError(f"a table has no option `{name}`", suggestion(name, known))
    if not options.get("predicate") and options.get("script") is None:
        message = "a table needs a `predicate`, which its rows become statements of, or a `script`"
        raise InvalidError(message)
    _check_values(options)
    said_by_a_script = ["predicate", "label", *_BY_ROLE, *COLUMNS]
    if options.get("snapshot"):
        said_by_a_script.remove("source")
    exclusive = [("until", "through", "on"), ("valid_from", "on"), ("dayfirst", "monthfirst")]
    exclusive += [("snapshot", name) for name in ("until", "through", "on", "learned", "op")]
    exclusive += [("keep_all", "op"), *(("script", name) for name in said_by_a_script)]
    for group in exclusive:
        given = [f"`{name.removeprefix('valid_')}`" for name in group if options.get(name)]
        if len(given) > 1:
            raise InvalidError(f"{listed(given)} cannot be given together")
    if options.get("op") and not options.get("id"):
        raise InvalidError("`op` needs `id`, to say which statement a row corrects or retracts")


def _check_values(options: TableOptions) -> None:
    for name in ("script", "predicate", "label", *COLUMNS):
        if not isinstance(options.get(name), str | None):
            raise InvalidError(f"`{name}` must be text")
    for name in _BY_ROLE:
        given = options.get(name) or {}
        if not isinstance(given, Mapping) or not all(isinstance(v, str) for v in given.values()):
            what = "prefixes" if name == "prefix" else "columns"
            raise InvalidError(f"`{name}` must map roles to {what}")
    for prefix in (options.get("prefix") or {}).values():
        if not re.fullmatch(r"\w+(-\w+)*:?", prefix):
            raise InvalidError(f"{quoted(prefix)} cannot be a prefix", "use letters and digits")
    if options.get("decimal") not in (None, ".", ","):
        raise InvalidError("`decimal` must be a point or a comma")
    if options.get("century") is not None and options["century"] not in range(1000, 9900):
        message = "`century` must be the first of the hundred years that two digits can mean"
        raise InvalidError(message, "give 1900, 2000, or one such as 1950")
