"""What one handle may do with a graph: the space that it writes, and those that it reads."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from hitherto.errors import ReadOnlyError
from hitherto.graph.graph import Graph
from hitherto.graph.scene import Limits, Scene
from hitherto.graph.transaction import Snapshot
from hitherto.graph.writer import Writer
from hitherto.ontology.clauses import When

T = TypeVar("T")


class _DryRun(Exception):
    pass


@dataclass(frozen=True)
class Access:
    graph: Graph
    spaces: tuple[str, ...]
    """The first is the one written to."""
    strict: bool
    read_only: bool
    limits: Limits

    @property
    def space(self) -> str:
        return self.spaces[0]

    def unlimited(self) -> Access:
        """For work that is meant to read everything."""
        return replace(self, limits=Limits(sys.maxsize - 1, math.inf))

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        with self._writable().writing() as transaction:
            yield Writer(transaction, self.space, self.strict)

    def write(self, work: Callable[[Writer], T]) -> T:
        """Like `writing`; but it may share a commit with other threads, and run on one of them."""
        return self._writable().batcher.do(lambda tx: work(Writer(tx, self.space, self.strict)))

    @contextmanager
    def trying(self, dry_run: bool = True) -> Iterator[Writer]:
        """Like `writing`; but after a dry run, all of it is rolled back."""
        with suppress(_DryRun), self.writing() as writer:
            yield writer
            if dry_run:
                raise _DryRun

    @contextmanager
    def viewing(self, clauses: Mapping[str, Any]) -> Iterator[Scene]:
        """A scene for time clauses that a caller gave as Python values."""
        with self.graph.reading() as snapshot:
            yield self.scene(snapshot, When.read(snapshot.zone, snapshot.now, **clauses))

    def scene(self, snapshot: Snapshot, when: When) -> Scene:
        if when.recorded_at:
            snapshot = self.graph.as_recorded(snapshot, when.recorded_at.last)
        return Scene(snapshot, self.spaces, when, self.limits)

    def _writable(self) -> Graph:
        if self.read_only:
            raise ReadOnlyError("the store was opened read-only, so it cannot be written")
        return self.graph
