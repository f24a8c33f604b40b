"""A transaction: claims appended to an overlay, and folded when something needs to read them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import tzinfo
from typing import NamedTuple

from hitherto.errors import InvalidError
from hitherto.graph.refold import Refolder
from hitherto.ontology.beliefs import Effect
from hitherto.ontology.claims import NO_ORIGIN, NO_SPACE, Act, Claim, Declare, Origin, StatementAct
from hitherto.ontology.period import to_period
from hitherto.ontology.rows import Changes
from hitherto.ontology.schema import Ontology
from hitherto.ontology.small_folds import fold_declarations
from hitherto.store.lookups import ALL, CLAIMS, DECLARATIONS, ONTOLOGY
from hitherto.store.overlay import Overlay
from hitherto.store.port import Reader


class Stamp(NamedTuple):
    """When a write is learned, and where it comes from."""

    learned: int
    origin: Origin = NO_ORIGIN


class Snapshot(NamedTuple):
    """A state of the store that stays whole for as long as it is being read."""

    view: Reader
    ontology: Ontology
    zone: tzinfo
    now: int


class Transaction:
    def __init__(
        self,
        base: Reader | None,
        ontology: Ontology,
        refolders: dict[str, Refolder],
        zone: tzinfo,
        now: int,
    ) -> None:
        self.ontology = ontology
        self.refolders = refolders
        self.zone = zone
        self.now = now
        self.overlay = Overlay(base)
        self._effects: dict[int, Effect] | None = None
        self._seq = self.overlay.head.seq
        self._unsettled: dict[str, Refolder] = {}

    def stamp(self, learned: object = None, origin: Origin = NO_ORIGIN) -> Stamp:
        """`learned` is now unless given. A calendar period means its first instant."""
        if learned is None:
            return Stamp(self.now, origin)
        period = to_period(learned, self.zone, self.now)
        if period.first > self.now:
            raise InvalidError(
                f"nothing can be learned in the future, and {period} is still to come"
            )
        return Stamp(period.first, origin)

    def append(self, space: str, act: Act, stamp: Stamp) -> Claim:
        """Add a claim that has been checked."""
        claim = Claim(self._seq + 1, space, stamp.learned, self.now, act, stamp.origin)
        self.restore(claim)
        return claim

    def restore(self, claim: Claim) -> None:
        """Add a claim as it stands, with its own sequence number and `recorded`."""
        if claim.space != NO_SPACE:
            self._refolder(claim.space).note(claim)
        self._seq = max(self._seq, claim.seq)
        self.overlay.append(claim)
        if isinstance(claim.act, Declare):
            self._declare(claim.act)

    def entities(self, space: str) -> Reader:
        """A view whose names and merges are up to date, though its statements may not be."""
        if refolder := self._unsettled.get(space):
            refolder.settle_entities(self.overlay, self.ontology)
        return self.overlay

    def settled(self) -> Reader:
        """A view with everything written so far."""
        while self._unsettled:
            self._unsettled.popitem()[1].settle(self.overlay, self.ontology, self._effects)
        return self.overlay

    @contextmanager
    def watching(self) -> Iterator[dict[int, Effect]]:
        """Collects what the claims that are written inside do, as `Refolder.settle` gives it."""
        self.settled()
        self._effects = {}
        try:
            yield self._effects
            self.settled()
        finally:
            self._effects = None

    def snapshot(self) -> Snapshot:
        return Snapshot(self.settled(), self.ontology, self.zone, self.now)

    def last_id(self, space: str) -> str:
        """The statement that the last claim folded into. Raises if the fold had to skip it."""
        self.settled()
        id, skipped = self.refolders[space].outcome
        if skipped:
            raise InvalidError(skipped)
        return id

    def start_over(self, claims: Iterable[Claim]) -> None:
        """Make these claims, in order of arrival, the whole ledger."""
        self.overlay, self.ontology = Overlay(), Ontology()
        self._forget()
        for claim in claims:
            self.restore(claim)

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """What is written inside is undone if it fails; what came before stays."""
        self.settled()
        outer, ontology, seq = self.overlay, self.ontology, self._seq
        inner = self.overlay = Overlay(outer)
        try:
            yield
            self.settled()
        except BaseException:
            self.overlay, self.ontology, self._seq = outer, ontology, seq
            self._forget()
            raise
        if self.overlay is inner:
            outer.apply(inner.changes)
            self.overlay = outer

    def _forget(self) -> None:
        self.refolders.clear()
        self._unsettled.clear()

    def _refolder(self, space: str) -> Refolder:
        if space not in self._unsettled:
            if space not in self.refolders:
                self.refolders[space] = Refolder(self.overlay, space)
            self._unsettled[space] = self.refolders[space] = self.refolders.pop(space)
        return self._unsettled[space]

    def _declare(self, declared: Declare) -> None:
        old = None if declared.kind == "entity" else self.ontology.predicates.get(declared.name)
        self.ontology = self.ontology.with_declared(declared)
        changes = Changes()
        fold_declarations(_declarations(self.overlay), changes)
        changes.remove_all(self.overlay.rows(DECLARATIONS, NO_SPACE, [ALL]))
        self.overlay.apply(changes)
        if old and (old.one, old.per) != (frozenset(declared.one), frozenset(declared.per)):
            for claim in self.overlay.ledger():
                content = claim.act.content if isinstance(claim.act, StatementAct) else None
                if content and content.predicate == declared.name:
                    refolder = self._refolder(claim.space)
                    refolder.cool()
                    refolder.note(claim)


def replayed(claims: Iterable[Claim], zone: tzinfo, now: int) -> Transaction:
    """A whole store in memory, folded from these claims alone."""
    replay = Transaction(None, Ontology(), {}, zone, now)
    replay.start_over(claims)
    replay.settled()
    return replay


def read_ontology(view: Reader) -> Ontology:
    return Ontology(c.act for c in _declarations(view) if isinstance(c.act, Declare))


def _declarations(view: Reader) -> list[Claim]:
    return sorted(view.rows(CLAIMS, NO_SPACE, [ONTOLOGY]), key=lambda claim: claim.seq)
