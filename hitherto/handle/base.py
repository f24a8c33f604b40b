"""What every handle has: rights, a lifetime, and calls that can cross to another process."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from typing import Any, Self, TypeVar

from msgspec import structs

from hitherto.dsl.interpreter import Interpreter
from hitherto.errors import StoreError
from hitherto.graph.access import Access
from hitherto.graph.rights import Rights
from hitherto.memory.context import MemoryContext, ModelChoice
from hitherto.nlp.dates.time_clauses import ClauseReader
from hitherto.ontology.names import several
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.period import Period
from hitherto.results.rows import Rows

F = TypeVar("F", bound=Callable[..., Any])
Time = str | int | date | Period | None
Window = Time | tuple[Time, Time]
FilePath = str | os.PathLike[str]

SERVED: set[str] = set()
"""The calls that need the store itself. All that they take and give can be sent."""


def served(method: F) -> F:
    SERVED.add(method.__name__)
    return method


class Handle:
    def __init__(
        self, rights: Rights, memory: MemoryContext | None, release: Callable[[], None]
    ) -> None:
        self._rights = rights
        self._own_memory = memory
        self._owner: Self | None = None
        self._closed = False
        self._release = weakref.finalize(self, release)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the store. The handles that `space` made from this one close with it."""
        self._closed = True
        if self._owner is None:
            self._release()

    def space(self, name: str, reads: Sequence[str] = ()) -> Self:
        """A handle that writes to one space, and reads that and those in `reads`."""
        names = (name, *several(reads))
        return self._within(structs.replace(self._rights, spaces=names, whole=False))

    def _within(
        self, rights: Rights, receipt: str | None = None, model: ModelChoice | None = None
    ) -> Self:
        """A handle that may do no more than this one. `model` is one to use instead."""
        self._check_open()
        other = object.__new__(type(self))
        other._rights, other._owner, other._closed = rights.within(self._rights), self._root, False
        other._own_memory = memory = self._own_memory
        if memory:
            access = Access(memory.access.graph, other._rights, receipt)
            other._own_memory = replace(memory, access=access, **model._asdict() if model else {})
        return other

    @property
    def _root(self) -> Self:
        return self._owner or self

    @property
    def _memory(self) -> MemoryContext:
        self._check_open()
        assert self._own_memory, "a call that needs the store must be `served`"
        return self._own_memory

    @property
    def _access(self) -> Access:
        return self._memory.access

    @property
    def _interpreter(self) -> Interpreter:
        return Interpreter(self._access, self._answer_verb)

    def _answer_verb(self, *request: Any) -> Rows:
        from hitherto.memory.record_queries import answer_verb

        return answer_verb(self._memory, *request)

    @served
    def _when(self, **clauses: Any) -> When:
        with self._access.graph.reading() as snapshot:
            return ClauseReader(snapshot.zone, snapshot.now).when(**clauses)

    def _clauses(self, **clauses: Any) -> dict[str, Any]:
        """The time clauses by name, with their periods read."""
        return structs.asdict(self._when(**clauses))

    def _check_open(self) -> None:
        if self._closed or self._root._closed:
            raise StoreError("this handle is closed")
