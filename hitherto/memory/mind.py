"""What a handle's memory works with."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from hitherto.extractors.llm import LLM
from hitherto.graph.access import Access
from hitherto.graph.scene import Scene
from hitherto.memory.embedders import Embedder
from hitherto.ontology.clauses import When


class ModelChoice(NamedTuple):
    """The model of a command that works through another process, and its instructions."""

    llm: LLM | None
    instructions: str


@dataclass(frozen=True)
class Mind:
    access: Access
    llm: LLM | None
    embedder: Embedder | None
    gate: int
    instructions: str = ""
    """The user's own, for extraction."""

    @property
    def model(self) -> LLM | None:
        """The model, if this thread may call it: none is called under the write lock."""
        return None if self.access.graph.in_transaction else self.llm

    def own(self) -> Mind:
        return replace(self, access=self.access.own())

    @contextmanager
    def scene(self, when: When | None = None) -> Iterator[Scene]:
        with self.access.graph.reading() as snapshot:
            yield self.access.scene(snapshot, when or When())
