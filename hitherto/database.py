"""The public handle. It wires the layers together, and does none of their work."""

from __future__ import annotations

import os
from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal

from hitherto.dsl.declaring.conditions import compile_condition
from hitherto.errors import InvalidError, StoreError
from hitherto.extractors.instructions import chosen_instructions
from hitherto.extractors.proposals import GATE
from hitherto.graph.access import Access
from hitherto.graph.rights import Limits, Rights
from hitherto.graph.transactions import registry
from hitherto.handle.base import FilePath
from hitherto.handle.calls import Calls
from hitherto.handle.connection import Connection
from hitherto.memory.context import MemoryContext
from hitherto.memory.indexing import store_indexes
from hitherto.ontology.claims.content import checked_importance
from hitherto.providers.embedders import Embedder, chosen_embedder
from hitherto.providers.llm import LLM, chosen_model
from hitherto.store.locations import location_of
from hitherto.store.port import Settings

if TYPE_CHECKING:
    from hitherto.aio import AsyncDatabase
    from hitherto.tools.toolbox import Tools


def open(
    path: FilePath | None = None,
    *,
    timezone: str | None = None,
    strict: bool | None = None,
    read_only: bool = False,
    llm: LLM | str | Literal[False] | None = None,
    embedder: Embedder | str | Literal[False] | None = None,
    gate: int = GATE,
    instructions: str | None = None,
    background: bool = False,
    max_rows: int = Limits().rows,
    max_seconds: float = Limits().seconds,
) -> Database:
    """Open a store, creating it if need be, and return a handle on it.

    Args:
        path: a directory, or a `postgresql://` URL. With none, the store is a new one in memory.
        timezone: the IANA zone of calendar periods. It is fixed at creation, and UTC by default.
        strict: refuse statements that have no predicate. A store created so stays so.
        read_only: refuse writes. Any number of processes may read a directory that none writes.
        llm: the model that extracts and answers. By default, `HITHERTO_MODEL` if it is set.
        embedder: a function from texts to vectors, a model's name, or False for none. By default,
            `HITHERTO_EMBEDDER`, or else the local model if the `[local]` extra is installed.
        gate: the least importance, of 10, that an extracted statement needs to enter the graph.
        instructions: your own guidance for the model that extracts. By default,
            `HITHERTO_INSTRUCTIONS`.
        background: extract what any space has left pending, for as long as the store is open.
        max_rows: the most rows that one query may return.
        max_seconds: the longest that one query may take.
    """
    models = (
        chosen_model(llm),
        chosen_embedder(embedder),
        checked_importance(gate),
        chosen_instructions(instructions),
    )
    if path is not None and not (isinstance(path, str | os.PathLike) and os.fspath(path)):
        raise InvalidError(
            "the path of a store must name a directory", "leave it out for a store in memory"
        )
    are_numbers = isinstance(max_rows, int) and isinstance(max_seconds, int | float)
    if not (are_numbers and min(max_rows, max_seconds) > 0):
        raise InvalidError("`max_rows` and `max_seconds` must be numbers above 0")
    if background and read_only:
        raise InvalidError("`background` writes, so it cannot go with `read_only`")
    location = None if path is None else location_of(path)
    graph = registry.acquire(location, Settings(timezone or "UTC", bool(strict)), read_only)
    graph.indexer, graph.compile_condition = store_indexes, compile_condition
    settings = graph.store.settings
    rights = Rights(
        strict=settings.strict or bool(strict),
        read_only=read_only,
        limits=Limits(max_rows, max_seconds),
    )
    memory = MemoryContext(Access(graph, rights), *models)
    database = Database(connection := Connection(rights, memory, partial(registry.release, graph)))
    if timezone not in (None, settings.timezone) or (strict is False and settings.strict):
        database.close()
        kind = "strict " if settings.strict else ""
        created = f"this {kind}store was created with the time zone {settings.timezone}"
        raise StoreError(f"{created}, and cannot be opened otherwise")
    if background:
        connection.take_up_pending()
    return database


class Database(Calls):
    """A handle on a store, seen from one space. Get one from `open` or `connect`.

    It is safe to share between threads. Use it in a `with` block, or call `close`.
    """

    @cached_property
    def aio(self) -> AsyncDatabase:
        """The same calls, for `asyncio` code."""
        from hitherto.aio import AsyncDatabase

        return AsyncDatabase(self)

    def tools(self, *, read_only: bool = False, erase: bool = False) -> Tools:
        """Return the store as tools for an agent.

        The tools of a handle from `space` reach its spaces and no others.

        Args:
            read_only: leave out the tools that write.
            erase: let the tool `write` erase for good.
        """
        from hitherto.tools.toolbox import Tools

        return Tools(self, read_only, erase)
