"""What one handle may do with a graph: the space that it writes, and those that it reads."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from msgspec.structs import replace

from hitherto.errors import InvalidError, ReadOnlyError
from hitherto.graph.reading.records import entries
from hitherto.graph.reading.view import View
from hitherto.graph.rights import Limits, Rights
from hitherto.graph.transactions.group_commit import write_in_group
from hitherto.graph.transactions.open_store import Graph
from hitherto.graph.transactions.transaction import Snapshot, Transaction
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.records import Receipt
from hitherto.ontology.time.clauses import When

T = TypeVar("T")


class Repeated(Exception):
    """The ledger already has the receipt."""


class _RollBack(Exception):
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
        return write_in_group(self._writable(), lambda tx: work(self._writer(tx, receipt)))

    @contextmanager
    def trying(self, dry_run: bool = True) -> Iterator[Writer]:
        """Like `writing`; but after a dry run, all of it is rolled back."""
        with suppress(_RollBack), self.writing() as writer:
            yield writer
            if dry_run:
                raise _RollBack

    @contextmanager
    def viewing(self, clauses: Mapping[str, Any]) -> Iterator[View]:
        """A scene for time clauses whose periods have been read, named as in `When`."""
        with self.graph.reading() as snapshot:
            yield self.view(snapshot, When(**clauses))

    def view(self, snapshot: Snapshot, when: When) -> View:
        if when.recorded_at:
            snapshot = self.graph.as_recorded(snapshot, when.recorded_at.last)
        return View(snapshot, self.spaces, when, self.rights.limits)

    def whole_store(self, done: str) -> Graph:
        """The graph, for work on every space that needs a lock of its own. `done` is for errors."""
        self.rights.check_unconfined(f"having a store {done}")
        if self.graph.in_transaction:
            raise InvalidError(f"a store cannot be {done} inside a transaction")
        return self.graph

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
