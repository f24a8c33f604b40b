"""A transaction: a workspace over the store, with the locks of the spaces that it writes."""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import tzinfo
from enum import IntEnum
from itertools import takewhile
from typing import Any, NamedTuple

from msgspec.structs import replace

from hitherto.errors import InvalidError, StoreError
from hitherto.graph.transactions.clock import clock_notices, now_after
from hitherto.graph.transactions.refold import Refolder
from hitherto.graph.transactions.snapshot import NO_ONTOLOGY, Epochs, OntologyCache, Snapshot
from hitherto.graph.transactions.workspace import Workspace
from hitherto.interrupts import uninterrupted
from hitherto.ontology.claims.bodies import ClaimBody
from hitherto.ontology.claims.claim import NO_ORIGIN, NO_SPACE, Claim, Origin
from hitherto.ontology.fold.rows import Changes, Declaration
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.predicate import Predicate
from hitherto.ontology.time.instants import BEGINNING
from hitherto.ontology.time.period import to_period
from hitherto.store.lookups import ALL, DECLARATIONS
from hitherto.store.overlay import Overlay
from hitherto.store.port import Erasure, Reader, Staging, StoreTransaction

STAGED_FROM = 60_000
"""The rows from which a transaction moves its changes out of memory."""

WAS_COMMITTED = "the write had been committed, and stands"
"""The note on a `KeyboardInterrupt` that came too late to undo one."""

_WARM_SPACES = 32


class Compaction(IntEnum):
    """Why the store is compacted after a commit."""

    NONE = 0
    AFTER_ERASURE = 1
    ASKED = 2


class RoleCondition(NamedTuple):
    """The `where` of a predicate, ready to be tested."""

    breach: Callable[[Sequence[tuple[str, Any]]], str | None]
    """Says in words how a statement's fillers, by role, break it; or gives None if they do not."""
    tests_entities: bool
    """If it does not, it needs only the fillers that are values."""


ConditionCompiler = Callable[[Predicate, Snapshot], RoleCondition]


class Stamp(NamedTuple):
    """When a write is learned, and where it comes from."""

    learned: int
    origin: Origin = NO_ORIGIN


class WriteCaches:
    """What transactions keep for the next ones. Each thing is stamped, and checked before use."""

    def __init__(self) -> None:
        self.ontologies = OntologyCache()
        self._refolders: dict[str, tuple[object, Refolder]] = {}

    def take_refolder(self, space: str, state: object) -> Refolder | None:
        """Take a space's refolder, if it was kept at this state of the space."""
        kept, refolder = self._refolders.pop(space, (None, None))
        return refolder if kept == state else None

    def keep_refolder(self, space: str, state: object, refolder: Refolder) -> None:
        """Keep a space's refolder. If too many are kept, the longest unused is dropped."""
        self._refolders[space] = state, refolder
        for oldest in list(self._refolders)[:-_WARM_SPACES]:
            self._refolders.pop(oldest, None)


class Transaction(Workspace):
    """Uncommitted claims over a store. `Graph.writing` makes one and commits it.

    It locks each space before writing there. Its claims are recorded at `now`, which moves on only
    if a space that it locks later has been written since.
    """

    def __init__(
        self, locks: StoreTransaction, caches: WriteCaches, zone: tzinfo, space: str
    ) -> None:
        """Wait for the lock of a first space."""
        locks.lock(space)
        self.stored = locks.snapshot
        super().__init__(self.stored, lambda name: caches.ontologies.declared_in(self.stored, name))
        self.zone = zone
        self.now = BEGINNING
        self.last_seq = 0
        """The sequence number of the last claim that it has added."""
        self.appended = 0
        """How many claims it has added, including any that a savepoint has undone."""
        self.erasure: Erasure | None = None
        """What its commit must see to, if it removes claims."""
        self.compaction = Compaction.NONE
        self.rewritten: set[str] = set()
        """The spaces that it has removed claims from."""
        self.tell: Callable[[str], None] = logging.getLogger("hitherto.store").warning
        """Takes a notice that arises after its commit."""
        self.compile_condition: ConditionCompiler | None = None
        self._may_stage = True
        self._conditions: dict[tuple[Predicate, Ontology], RoleCondition] = {}
        self._locks, self._caches = locks, caches
        self._clock = locks.now()
        self._locked = {space}
        self._has_all = False
        self._levels = [self.overlay]
        """Its overlay, and that of each savepoint that is open."""
        self._staging: Staging | None = None
        self._savepoints: dict[Overlay, int] = {}
        self._staged_rows = self._staged_to = 0
        self._is_broken = False
        self._moved_on([space])

    def lock(self, space: str) -> None:
        """Wait to be a space's only writer, unless it is already."""
        if not self._has_all and space not in self._locked:
            self._locks.lock(space)
            self._locked.add(space)
            self._moved_on([space])

    def lock_all(self) -> None:
        """Wait to be the only writer of the whole store, unless it is already."""
        if not self._has_all:
            self._locks.lock_all()
            self._has_all = True
            self._moved_on(self.stored.spaces())

    def lock_to_erase(self, space: str) -> None:
        """Lock a space, and wait for those who are writing elsewhere what they read in it."""
        self.lock(space)
        self._locks.lock_erasure(space, exclusive=True)
        self._moved_on([])

    def erased_since(self, epochs: Epochs) -> bool:
        """Whether anything has been erased from some spaces. Until it ends, nothing more can be."""
        for space in epochs.keys() - self._locked:
            self._locks.lock_erasure(space, exclusive=False)
            self._moved_on([])
        return any(0 != epoch != self.stored.head(space).epoch for space, epoch in epochs.items())

    def stamp(self, learned: object = None, origin: Origin = NO_ORIGIN) -> Stamp:
        """The stamp for a write, learned now unless `learned` is given, and never later.

        A calendar period means its first instant.
        """
        if learned is None:
            return Stamp(self.now, origin)
        period = to_period(learned, self.zone, self.now)
        if period.first > self.now:
            message = f"nothing can be learned in the future, and {period} is still to come"
            raise InvalidError(message)
        return Stamp(period.first, origin)

    def later_stamp(self, origin: Origin = NO_ORIGIN) -> Stamp:
        """The stamp for a write that is learned now, and after all that it has written so far."""
        self.now += 1
        return Stamp(self.now, origin)

    def append(self, space: str, body: ClaimBody, stamp: Stamp) -> Claim:
        """Add a claim that has been checked, to a space that is locked."""
        self.last_seq, self.appended = self._locks.next_seq(), self.appended + 1
        claim = Claim(self.last_seq, space, stamp.learned, self.now, body, stamp.origin)
        self.restore(claim)
        return claim

    def copy(self, claim: Claim) -> None:
        """Add another store's claim, with its own `recorded`, to a space that is locked."""
        self.last_seq, self.appended = self._locks.next_seq(), self.appended + 1
        self.restore(replace(claim, seq=self.last_seq))

    def rewrite(self, changes: Changes, items: Collection[tuple[str, str]] = ()) -> None:
        """Apply changes that remove or replace claims, with the rows that those fold to.

        `items` are the spaces and ids whose vectors must go.
        """
        self.fold_pending()
        self.overlay.apply(changes)
        for space in {row.space for rows in (changes.removed, changes.added) for row in rows}:
            self.refolders.pop(space, None)
            self.rewritten.add(space)
        for space in {row.space for row in changes.removed if isinstance(row, Declaration)}:
            if not self.overlay.rows(DECLARATIONS, space, [ALL]):
                self._redeclared[space], self._ontologies = NO_ONTOLOGY, {}
        self.erasure = Erasure((self.erasure or Erasure()).items.union(items))

    def snapshot(self, spaces: Sequence[str], reader: Reader | None = None) -> Snapshot:
        """A snapshot that has everything written so far, or as much as a reader of it has."""
        ontologies = {space: self.ontology(space) for space in spaces}
        reader = reader or self.fold_pending()
        return Snapshot(reader, ontologies, self.zone, self.now, self.stored, self.now)

    def condition(
        self, predicate: Predicate, space: str, ontology: Ontology
    ) -> RoleCondition | None:
        """The condition of one of an ontology's predicates, for a space; None if it has none."""
        if not predicate.declared.where:
            return None
        if (key := (predicate, ontology)) not in self._conditions:
            assert self.compile_condition
            snapshot = self.snapshot([space], self.overlay)._replace(ontologies={space: ontology})
            self._conditions[key] = self.compile_condition(predicate, snapshot)
        return self._conditions[key]

    def clock_notices(self, space: str) -> list[str]:
        """The notice that something in a space was recorded in the future, if it was."""
        latest = max(self.stored.head(name).recorded_at for name in (NO_SPACE, space))
        return clock_notices(latest, self._clock)

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Undo what is written inside the block if it fails, and keep what came before."""
        before, level = (self.erasure, self.compaction), None
        try:
            with super().savepoint():
                self._levels.append(level := self.overlay)
                yield
        except BaseException:
            self.erasure, self.compaction = before
            if self._staging and level in self._savepoints:
                self._staging.roll_back(self._savepoints[level])
            raise
        finally:
            if level:
                self._savepoints.pop(level, None)
                del self._levels[self._levels.index(level) :]
        self.stage()

    @contextmanager
    def trial(self) -> Iterator[Callable[[], tuple[Snapshot, Snapshot, Changes]]]:
        """A savepoint whose changes stay in memory, so that they can be looked at.

        It gives a function that returns the changed spaces before and after, and the changes.
        """
        outer, redeclared = self.fold_pending(), dict(self._redeclared)

        def declared(space: str) -> Ontology:
            return redeclared.get(space) or self._declared_in_base(space)

        def outcome() -> tuple[Snapshot, Snapshot, Changes]:
            self.fold_pending()
            changes = self.overlay.changes
            touched = {row.space for rows in (changes.added, changes.removed) for row in rows}
            after = self.snapshot(sorted({NO_SPACE, *touched}))
            was = {space: declared(NO_SPACE).with_own(declared(space)) for space in touched}
            before = after._replace(reader=outer, ontologies=was | {NO_SPACE: declared(NO_SPACE)})
            return before, after, changes

        self._may_stage = False
        try:
            with self.savepoint():
                yield outcome
        finally:
            self._may_stage = True

    def stage(self) -> None:
        """Move what has been written out of memory, if there is much and the store has a place.

        Long work calls this between its parts. No reading may be under way.
        """
        self.fold_pending()
        if not self._may_stage or sum(level.size for level in self._levels) < STAGED_FROM:
            return
        if (staging := self._locks.staging()) is None:
            return
        self._staging, self._staged_to = staging, self.last_seq
        with uninterrupted():
            for level in self._levels:
                if level is not self._levels[0] and level not in self._savepoints:
                    self._savepoints[level] = staging.savepoint()
                self._is_broken = True
                staging.add(level.changes)
                self._is_broken = False
                self._staged_rows += level.size
                level.clear()
                self._levels[0].base = staging

    def added_claims(self, space: str, after: int = 0) -> list[Claim]:
        """Its own claims in a space after a sequence number, in order of arrival."""
        if self._staging is None or after >= self._staged_to:
            return self.overlay.added_claims(space, after)
        after = max(after, self.stored.head(space).last_seq)
        newest = self.overlay.ledger(space, newest_first=True)
        return list(takewhile(lambda claim: claim.seq > after, newest))[::-1]

    def commit(self) -> dict[str, tuple[int, int]]:
        """Fold what is pending, and store it all.

        Returns, for each space written, the rows that it had, and the most that it can have gained.
        """
        if self._is_broken:
            raise StoreError("a part of this transaction could not be written", "none of it was")
        self.fold_pending()
        changes = self.overlay.changes
        states = {space: self._state(space) for space in self.refolders}
        gained = self._staged_rows + self.overlay.size
        grown = {space: (self.stored.head(space).rows, gained) for space in self._written}
        if gained:
            erasure = self.erasure and Erasure(self.erasure.items, bool(self.compaction))
            try:
                version = self._locks.commit(changes, erasure)
            except KeyboardInterrupt as interrupt:
                if any(self._locks.snapshot.head(s).version != states[s][0] for s in states):
                    interrupt.add_note(WAS_COMMITTED)
                raise
            states = {space: (version, *state[1:]) for space, state in states.items()}
        for space, refolder in self.refolders.items():
            self._caches.keep_refolder(space, states[space], refolder)
        return grown

    def _state(self, space: str) -> tuple[int, Ontology, Ontology]:
        """All that a space's refolder depends on: its version and its ontologies."""
        return self.stored.head(space).version, self.declared_in(NO_SPACE), self.declared_in(space)

    def _moved_on(self, locked: Sequence[str]) -> None:
        """Take in that the store's snapshot is of a later commit, and that spaces are locked."""
        self._ontologies = {}
        for space in (NO_SPACE, *locked):
            self.now = max(
                self.now, now_after(self.stored.head(space).recorded_at + 1, self._clock)
            )
        for space in () if self._has_all else locked:
            if refolder := self._caches.take_refolder(space, self._state(space)):
                self.refolders[space] = refolder
