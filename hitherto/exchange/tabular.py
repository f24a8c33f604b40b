"""Statements as a table, one to a row: CSV for spreadsheets, and Parquet."""

from __future__ import annotations

import codecs
import csv
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

from hitherto.exchange.exported_graph import FIELDS, ExportedGraph
from hitherto.ontology.fold.rows import Version
from hitherto.results.rows import plain, printable, timestamps
from hitherto.spool import Spool

if TYPE_CHECKING:
    from _typeshed import SupportsWrite

_FORMULA_OPENINGS = ("=", "+", "-", "@")


def write_rows(file: SupportsWrite[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write rows as CSV in which no text can act as a formula, or steer a terminal."""
    csv.writer(file, lineterminator="\n").writerows(map(_cell, row) for row in rows)


def write_csv(exported: ExportedGraph, file: BinaryIO) -> None:
    """Write the statements as CSV in UTF-8, under a header."""
    names: dict[str, None] = dict.fromkeys(FIELDS)
    parts: Spool[dict[str, list[Any]]] = Spool()
    for versions in exported.statements():
        parts.add(
            [part := {name: plain(cells) for name, cells in _columns(exported, versions).items()}]
        )
        names |= dict.fromkeys(part)
    text = codecs.getwriter("utf-8")(file)
    write_rows(text, [list(names)])
    for part in parts:
        write_rows(text, zip(*_filled_out(part, names), strict=True))


def write_parquet(exported: ExportedGraph, file: BinaryIO) -> None:
    """Write the statements as Parquet, with further columns that give times as timestamps."""
    import pyarrow
    from pyarrow import parquet

    types: dict[str, set[type]] = {name: set() for name in FIELDS}
    examples: dict[str, dict[object, Any]] = defaultdict(dict)  # a cell of each kind
    parts: Spool[dict[str, list[Any]]] = Spool()
    for versions in exported.statements():
        parts.add([part := _columns(exported, versions)])
        for name, cells in part.items():
            types.setdefault(name, set()).update(type(c) for c in plain(cells) if c is not None)
            examples[name] |= {_kind(cell): cell for cell in cells}

    def batch(part: dict[str, list[Any]], schema: Any) -> Any:
        arrays: dict[str, list[Any]] = {}
        stamps: dict[str, list[Any]] = {}
        for name, values in zip(types, _filled_out(part, types), strict=True):
            whole = timestamps(name, [*values, *examples[name].values()])
            stamps |= {extra: instants[: len(values)] for extra, instants in whole.items()}
            arrays[name] = _alike(plain(values), types[name])
        return pyarrow.table(arrays | stamps, schema)

    fields = []
    for name, own in types.items():
        cells = _alike(plain(list(examples[name].values())), own)
        fields.append((name, pyarrow.array(cells).type if own else pyarrow.string()))
    for name in types:
        extras = timestamps(name, list(examples[name].values()))
        fields += [(extra, pyarrow.timestamp("us", "UTC")) for extra in extras]
    with parquet.ParquetWriter(file, schema := pyarrow.schema(fields)) as writer:
        for part in parts:
            writer.write_table(batch(part, schema))


def _kind(cell: Any) -> object:
    """What of a cell decides the type of its column."""
    return frozenset(map(type, cell)) if isinstance(cell, list | tuple) else type(cell)


def _alike(cells: list[Any], types: set[type]) -> list[Any]:
    """Some plain cells of a column that has these types, as values of one type."""
    if types == {int, float}:
        return [cell and float(cell) for cell in cells]
    if len(types) > 1:  # two predicates use one role's name differently
        return [None if cell is None else _text(cell) for cell in cells]
    return cells


def _filled_out(part: dict[str, list[Any]], names: Iterable[str]) -> list[list[Any]]:
    """Some columns of a part of the table. Those that it lacks are empty."""
    return [part.get(name) or [None] * len(part["id"]) for name in names]


def _columns(exported: ExportedGraph, versions: list[Version]) -> dict[str, list[Any]]:
    """Some statements' own columns, and then one for each role, with the ids of its entities."""
    size, ontologies = len(versions), exported.view.ontologies
    columns: dict[str, list[Any]] = defaultdict(lambda: [None] * size)
    columns.update((name, [None] * size) for name in FIELDS)
    for number, version in enumerate(versions):
        for name, value in exported.fields(version).items():
            columns[name][number] = value
        declared = ontologies[version.space].predicates.get(version.content.predicate)
        fillers = [(role, "", value) for role, value in exported.values(version)]
        for role, entity in dict.fromkeys(exported.participants(version)):
            fillers += [(role, "", entity.name), (role, ".id", entity.id)]
        for role, suffix, value in fillers:
            name = "participants" if not declared else f"role.{role}" if role in FIELDS else role
            cells = columns[name + suffix]
            many = not declared or declared.role(role).many
            cells[number] = [*(cells[number] or ()), value] if many else value
    return dict(columns)


def _cell(value: Any) -> Any:
    """A value made safe for a spreadsheet: text that starts like a formula gets a `'` first."""
    if value is None or type(value) in (int, float):
        return value
    text = "\n".join(map(printable, _text(value).replace("\r\n", "\n").split("\n")))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_OPENINGS) else text


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "; ".join(map(_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
