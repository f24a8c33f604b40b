"""Opening writers and views under a handle's rights, with dry runs and receipts."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from msgspec.structs import replace

from hitherto.errors import InvalidError, ReadOnlyError
from hitherto.graph.reading.records import entries
from hitherto.graph.reading.view import View
from hitherto.graph.rights import Limits, Rights
from hitherto.graph.transactions.group_commit import write_in_group
from hitherto.graph.transactions.open_store import Graph
from hitherto.graph.transactions.past import as_recorded
from hitherto.graph.transactions.snapshot import Snapshot
from hitherto.graph.transactions.transaction import Transaction
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.records import Receipt
from hitherto.ontology.time.clauses import When

T = TypeVar("T")


class DuplicateRequest(Exception):
    """Raised for a request that was carried out before: the ledger has its receipt."""


class _RollBack(Exception):
    """Raised to undo a dry run."""


@dataclass(frozen=True)
class Access:
    """A graph together with one handle's rights to it. It opens that handle's writers and views."""

    graph: Graph
    rights: Rights
    receipt: str | None = None
    """Kept with what it writes, so that a request that is sent again is not done again."""

    @property
    def spaces(self) -> tuple[str, ...]:
        """The spaces that it reads."""
        return self.rights.spaces

    @property
    def space(self) -> str:
        """The space that it writes to, which is the first of those that it reads."""
        return self.spaces[0]

    @property
    def strict(self) -> bool:
        """Whether every fact and event that it writes needs a declared predicate."""
        return self.rights.strict

    def own(self) -> Access:
        """A copy that reads only the space that it writes, for work that must use no other."""
        return self.only(self.space)

    def only(self, space: str) -> Access:
        """A copy that has just one of its spaces, and cannot write unless that is the first."""
        read_only = self.rights.read_only or space != self.space
        return Access(self.graph, replace(self.rights, spaces=(space,), read_only=read_only))

    def unlimited(self) -> Access:
        """A copy with no limit on rows or time, for work that is meant to read everything."""
        return Access(self.graph, replace(self.rights, limits=Limits(sys.maxsize - 1, math.inf)))

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        """A writer in a transaction, which commits when the block ends without an error.

        Inside another transaction, it is a savepoint.
        """
        receipt = None if self.graph.in_transaction else self.receipt
        with self._writable().writing(self.space) as transaction:
            yield self._writer(transaction, receipt)

    def write(self, work: Callable[[Writer], T], alone: bool = False) -> T:
        """Call `work` with a writer, and return its result once that is committed.

        Unlike `writing`, it may start over, and unless `alone` it may share a commit with other
        threads, and run on one of them.
        """
        receipt = None if self.graph.in_transaction else self.receipt
        return write_in_group(
            self._writable(), self.space, lambda tx: work(self._writer(tx, receipt)), alone
        )

    @contextmanager
    def dry_running(self, dry_run: bool = True) -> Iterator[Writer]:
        """A writer, as from `writing`; but after a dry run, all that it wrote is rolled back."""
        with suppress(_RollBack), self.writing() as writer:
            yield writer
            if dry_run:
                raise _RollBack

    def reading(self) -> AbstractContextManager[Snapshot]:
        """A snapshot of its spaces. In a transaction, what it reads of its own then stays true."""
        return self.graph.reading(self.spaces, to_write=not self.rights.read_only)

    @contextmanager
    def viewing(self, clauses: Mapping[str, Any]) -> Iterator[View]:
        """A view of the store under time clauses, which are given as the fields of `When`."""
        with self.reading() as snapshot:
            yield self.view(snapshot, When(**clauses))

    def view(self, snapshot: Snapshot, when: When) -> View:
        """A view of a snapshot. Under `recorded-at`, its spaces are folded again as they stood."""
        view = View(snapshot, self.spaces, when, self.rights.limits)
        if when.recorded_at:
            return view.of(
                as_recorded(self.graph, snapshot, when.recorded_at.last, view.check_time)
            )
        return view

    def whole_store(self, done: str) -> Graph:
        """The graph, for work on every space. `done` names the work in errors, as "copied".

        It is refused to a confined handle, and inside a transaction.
        """
        self.rights.check_unconfined(f"having a store {done}")
        if self.graph.in_transaction:
            raise InvalidError(f"a store cannot be {done} inside a transaction")
        self.graph.check_open()
        return self.graph

    def check_writes(self) -> None:
        """Refuse to write, if the handle may not."""
        if self.rights.read_only:
            raise ReadOnlyError("this handle is read-only, so it cannot write")

    def _writer(self, transaction: Transaction, receipt: str | None) -> Writer:
        """A writer that has recorded the receipt. Raises `DuplicateRequest` if it was there."""
        writer = Writer(transaction, self.rights)
        if receipt:
            if entries(transaction.overlay, [self.space], Receipt, [receipt]):
                raise DuplicateRequest
            writer.append(Receipt(receipt), transaction.stamp())
        return writer

    def _writable(self) -> Graph:
        self.check_writes()
        return self.graph
