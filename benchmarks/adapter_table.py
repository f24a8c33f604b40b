"""Hitherto again, loading the facts as one plain CSV file: no rule, and no search index."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import adapter_hitherto
from workload import Fact


class Adapter(adapter_hitherto.Adapter):
    known_at = "today"

    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        self._file = directory.with_name("facts.csv")

    def prepare(self, facts: Sequence[Fact]) -> None:
        with self._file.open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["person", "verb", "object", "start", "end"])
            for f in facts:
                verb = f.sentence[len(f.person) : -len(f.object) - 1].strip()
                table.writerow(
                    [f.person, verb, f.object, *map(_literal, (f.valid_from, f.valid_to))]
                )

    def load(self, facts: Sequence[Fact]) -> None:
        label = "{person:Person} {verb:text} {object}."
        self._db.import_table(
            self._file, predicate="fact", label=label, valid_from="start", until="end"
        )


def _literal(moment: datetime | None) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ") if moment else ""
