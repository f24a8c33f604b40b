"""The tools of the loop. None can see past the time clauses of the question, or its filter."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from hitherto.errors import Error, InvalidError, listed, quoted
from hitherto.graph.reading.records import entries, latest
from hitherto.memory.answering.evidence import Evidence
from hitherto.memory.answering.query_tool import run_query
from hitherto.memory.context import MemoryContext
from hitherto.memory.ingest.documents import chunks_of
from hitherto.memory.recall.filters import ItemFilter
from hitherto.memory.recall.ranking import By, Ranked, Ranking
from hitherto.ontology.claims.records import Chunk, Document
from hitherto.ontology.names import several
from hitherto.ontology.time.clauses import When

Tool = Callable[[str], object]
"""A tool that the caller adds. Its name and its docstring tell the model what it is for."""

_HITS = 6
_ROWS = 20
_BUILT_IN = {
    "recall": "Ranked search over everything. The input is a question.",
    "words": "Full-text search, for exact names and terms.",
    "meaning": "Vector search, for paraphrases.",
    "query": """Exact look-ups, joins and counts. Each line is an example:
find works_at("Dana", ?employer) as-of 2023-04
find works_at(?p, "Acme") valid-during 2020..2022 return count(?p)
find works_at(?p, "Acme") as-of each year 2020..2024 return period, count(?p)
find works_at(?p, ?c) return ?p, ?c order by valid_from desc limit 1 per ?p
timeline "Dana\"""",
    "page": (
        "The whole page that a chunk is on. The input is its number, then "
        "`next` or `previous` to turn the page."
    ),
}


class SearchScope(NamedTuple):
    """What all the searches for one question share: what they may see, and who "I" is."""

    memory: MemoryContext
    when: When
    within: ItemFilter
    asked_by: str | None


class Toolbox:
    """The built-in tools and the caller's, for one question. What they find joins the evidence."""

    def __init__(self, scope: SearchScope, evidence: Evidence, added: Sequence[Tool]) -> None:
        memory, when = scope.memory, scope.when
        self._scope, self._evidence = scope, evidence
        self.notices: dict[str, None] = {}
        self.descriptions = dict(_BUILT_IN)
        self._tools: dict[str, Callable[[str], list[int]]] = {
            "recall": self.search,
            "words": partial(self.search, by="words"),
            "meaning": partial(self.search, by="meaning"),
            "query": partial(run_query, memory, when, evidence),
            "page": self._page,
        }
        if memory.embedder is None:
            del self._tools["meaning"], self.descriptions["meaning"]
        if scope.within:  # a query reads the whole graph
            del self._tools["query"], self.descriptions["query"]
        for tool in several(added):
            if not callable(tool) or (name := getattr(tool, "__name__", "")) in ("", *self._tools):
                raise InvalidError(
                    "each tool must be a function with a name of its "
                    f"own, and {quoted(tool)} is not"
                )
            self._tools[name] = partial(self._call_added, name, tool)
            self.descriptions[name] = inspect.getdoc(tool) or ""

    def use(self, name: str, input: str) -> list[int]:
        """Call a tool, and return the numbers of what it found. Errors are worded for a model."""
        if name not in self._tools:
            hint = f"use {listed(self._tools, 'or')}"
            raise InvalidError(f"there is no tool {quoted(name)}", hint)
        return self._tools[name](input)

    def search(self, text: str, by: By = None, k: int = _HITS) -> list[int]:
        """Recall the best `k` items for a text, and return their numbers in the evidence."""
        memory, when, within, asked_by = self._scope
        ranking = Ranking(memory, when, text, by=by, within=within, asked_by=asked_by)
        ranking.prepare()
        with ranking.opened() as (view, index):
            found = self._evidence.add(view, ranking.ranked(view, index, k))
        self.notices |= dict.fromkeys(ranking.notices)
        return found

    def _page(self, input: str) -> list[int]:
        """Add the chunks of the page that a shown chunk is on, or of the next or previous page."""
        number, _, turn = input.strip("[] ").partition(" ")
        is_number = number.isdecimal() and len(number) < 9
        hit = self._evidence.hits.get(int(number)) if is_number else None
        if hit is None or hit.kind != "chunk":
            raise InvalidError(f"{quoted(number)} is not the number of a chunk that you were shown")
        with self._scope.memory.view(self._scope.when) as view:
            found, known = [], view.when.known
            for chunk, claim in entries(view.reader, view.spaces, Chunk, [hit.id]):
                editions = latest(view.reader, [claim.space], Document, [chunk.document], known)
                page = chunk.page + {"next": 1, "previous": -1}.get(turn, 0)
                found += chunks_of(view.reader, editions[chunk.document], page)
            items = [Ranked(entry.claim, 0, {}, None) for entry in found[:_ROWS]]
            return self._evidence.add(view, items)

    def _call_added(self, name: str, tool: Tool, input: str) -> list[int]:
        try:
            text = str(tool(input))
        except Exception as error:  # a caller's function may raise anything
            raise Error(f"the tool failed: {error}") from error
        text = text.encode(errors="replace").decode()
        return [self._evidence.add_result(f"{name}: {input}", text)]
