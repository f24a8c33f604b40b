"""Hitherto, through its public interface alone, with queries as text with parameters."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import ClassVar

import hitherto
from workload import PREDICATES, Fact, embed_many

_ONTOLOGY = """
fact works_at "{person:Person} works at {object:Company}." one object per person
fact lives_in "{person:Person} lives in {object:Place}." one object per person
fact member_of "{person:Person} is a member of {object:Club}."
"""


class Adapter:
    packages: ClassVar[tuple[str, ...]] = ("hitherto", "kuzu")
    known_at = "2025"

    def __init__(self, place: Path | str) -> None:
        """`place` is a directory to keep the store in, or a PostgreSQL URL."""
        store = place / "store" if isinstance(place, Path) else place
        self._db = hitherto.open(store, llm=False, embedder=embed_many)
        self._db.run(_ONTOLOGY)

    def load(self, facts: Sequence[Fact]) -> None:
        with self._db.transaction():
            for predicate in PREDICATES:
                self._import(facts, predicate)
        self._db.recall("ready")  # the search index and the vectors are made on first use

    def _import(self, facts: Sequence[Fact], predicate: str) -> None:
        rows = (
            {
                "person": fact.person,
                "object": fact.object,
                "start": fact.valid_from,
                "end": fact.valid_to,
                "learned": fact.learned_at,
            }
            for fact in facts
            if fact.predicate == predicate
        )
        self._db.import_table(
            rows, predicate=predicate, valid_from="start", until="end", learned="learned"
        )

    def write(self, fact: Fact) -> None:
        self._db.run(
            f"assert {fact.predicate}($person, $object) from $start until $end learned $learned",
            person=fact.person,
            object=fact.object,
            start=fact.valid_from,
            end=fact.valid_to,
            learned=fact.learned_at,
        )

    def lookup(self, person: str, date: datetime) -> list[str]:
        rows = self._db.query("about $who as-of $day return text", who=person, day=date)
        return [row.text for row in rows]

    def lookup_known_at(self, person: str, date: datetime) -> list[str]:
        query = "about $who as-of $day known-at $known return text"
        return [
            row.text for row in self._db.query(query, who=person, day=date, known=self.known_at)
        ]

    def search(self, text: str, date: datetime, k: int = 10) -> list[str]:
        return [hit.text for hit in self._db.recall(text, k, as_of=date).hits]

    def close(self) -> None:
        self._db.close()
