"""What one handle may do with a graph: the space that it writes, and those that it reads."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from msgspec.structs import replace

from hitherto.errors import ReadOnlyError
from hitherto.graph.graph import Graph
from hitherto.graph.ledger import entries
from hitherto.graph.rights import Rights
from hitherto.graph.scene import Limits, Scene
from hitherto.graph.transaction import Snapshot, Transaction
from hitherto.graph.writer import Writer
from hitherto.ontology.clauses import When
from hitherto.ontology.records import Receipt

T = TypeVar("T")


class Repeated(Exception):
    """The ledger already has the receipt."""


class _DryRun(Exception):
    pass


@dataclass(frozen=True)
class Access:
    graph: Graph
    rights: Rights
    receipt: str | None = None
    """Kept with what it writes, so that a request that is sent again is not done again."""

    @property
    def spaces(self) -> tuple[str, ...]:
        return self.rights.spaces

    @property
    def space(self) -> str:
        """The one written to."""
        return self.spaces[0]

    @property
    def strict(self) -> bool:
        return self.rights.strict

    def own(self) -> Access:
        """For work on the space that it writes, which must not draw on those it only reads."""
        return Access(self.graph, replace(self.rights, spaces=(self.space,)))

    def unlimited(self) -> Access:
        """For work that is meant to read everything."""
        return Access(self.graph, replace(self.rights, limits=Limits(sys.maxsize - 1, math.inf)))

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        receipt = None if self.graph.in_transaction else self.receipt
        with self._writable().writing() as transaction:
            yield self._writer(transaction, receipt)

    def write(self, work: Callable[[Writer], T]) -> T:
        """Like `writing`; but it may share a commit with other threads, and run on one of them."""
        receipt = None if self.graph.in_transaction else self.receipt
        return self._writable().batcher.do(lambda tx: work(self._writer(tx, receipt)))

    @contextmanager
    def trying(self, dry_run: bool = True) -> Iterator[Writer]:
        """Like `writing`; but after a dry run, all of it is rolled back."""
        with suppress(_DryRun), self.writing() as writer:
            yield writer
            if dry_run:
                raise _DryRun

    @contextmanager
    def viewing(self, clauses: Mapping[str, Any]) -> Iterator[Scene]:
        """A scene for time clauses whose periods have been read, named as in `When`."""
        with self.graph.reading() as snapshot:
            yield self.scene(snapshot, When(**clauses))

    def scene(self, snapshot: Snapshot, when: When) -> Scene:
        if when.recorded_at:
            snapshot = self.graph.as_recorded(snapshot, when.recorded_at.last)
        return Scene(snapshot, self.spaces, when, self.rights.limits)

    def _writer(self, transaction: Transaction, receipt: str | None) -> Writer:
        writer = Writer(transaction, self.rights)
        if receipt:
            if entries(transaction.overlay, [self.space], Receipt, [receipt]):
                raise Repeated
            writer.append(Receipt(receipt), transaction.stamp())
        return writer

    def _writable(self) -> Graph:
        if self.rights.read_only:
            raise ReadOnlyError("this handle is read-only, so it cannot write")
        return self.graph
