"""Reading the files of an evaluation, and the counts that evaluations share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from hitherto.errors import FileError
from hitherto.extractors.tables.formats.cells import as_text
from hitherto.extractors.tables.formats.table_reader import read_table
from hitherto.extractors.texts.chats.json_values import values_in
from hitherto.files import decode, read_bytes
from hitherto.providers.llm import chosen_model
from hitherto.results.memory import Ingested, Remembered

T = TypeVar("T")
COSTS = ("dropped", "failed", "calls", "tokens")
"""What every evaluation of extraction counts beside its scores."""


class Objects:
    """The JSON objects of a file, which holds them in an array or one on each line."""

    def __init__(self, path: Path) -> None:
        self.name = path.name
        values = values_in(path.name, decode(path.name, read_bytes(path)))
        found = values[0] if len(values) == 1 and isinstance(values[0], list) else values
        if not found or not all(isinstance(value, dict) for value in found):
            raise FileError(f"{path.name} must hold JSON objects: in an array, or one on each line")
        self.items: list[dict[str, Any]] = found

    def structs(self, kind: type[T]) -> list[T]:
        """Convert each object to a struct. One that does not fit raises `FileError`."""
        converted = []
        for number, item in enumerate(self.items, 1):
            try:
                converted.append(msgspec.convert(item, kind))
            except msgspec.ValidationError as error:
                raise FileError(f"{self.name}, object {number}: {error}") from None
        return converted


def columns_of(path: Path, names: Sequence[str]) -> list[tuple[str, ...]]:
    """Read the named columns of a table, as a tuple of text for each row."""
    table = read_table(path, names, None, None)
    positions = [table.position(name) for name in names]
    if None in positions:
        raise table.missing(names[positions.index(None)])
    rows = (dict(enumerate(cells)) for _, cells in table.rows)
    return [tuple(as_text(row.get(p or 0)) for p in positions) for row in rows]


def extractor_name() -> str:
    """The name of the model that the environment chooses, or `offline` if there is none."""
    return model.model if (model := chosen_model(None)) else "offline"


def count_costs(counts: Counter[str], report: Remembered | Ingested) -> None:
    """Add a report's dropped proposals, failures, calls and tokens to the counts."""
    failed = len(report.errors) if isinstance(report, Ingested) else int(bool(report.error))
    counts.update(dropped=len(report.dropped), failed=failed)
    counts.update(calls=report.usage.calls, tokens=report.usage.tokens)


def share(part: float, whole: float) -> float | None:
    """A ratio to four decimal places, or None if the whole is zero."""
    return round(part / whole, 4) if whole else None
