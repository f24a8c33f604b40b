"""A transaction: claims appended to an overlay, and folded when something needs to read them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import tzinfo
from typing import NamedTuple

from hitherto.errors import InvalidError
from hitherto.graph.transactions.refold import Refolder
from hitherto.ontology.claims.bodies import ClaimBody, Declare, StatementBody
from hitherto.ontology.claims.claim import NO_ORIGIN, NO_SPACE, Claim, Origin
from hitherto.ontology.fold.beliefs import Effect
from hitherto.ontology.fold.rows import Changes
from hitherto.ontology.fold.small_folds import fold_declarations
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.time.period import to_period
from hitherto.store.lookups import ALL, CLAIMS, DECLARATIONS, ONTOLOGY
from hitherto.store.overlay import Overlay
from hitherto.store.port import Reader


class Stamp(NamedTuple):
    """When a write is learned, and where it comes from."""

    learned: int
    origin: Origin = NO_ORIGIN


class Snapshot(NamedTuple):
    """A state of the store that stays whole for as long as it is being read."""

    reader: Reader
    ontology: Ontology
    zone: tzinfo
    now: int


class Transaction:
    """Uncommitted claims over a store, with the rows that they fold to.

    All of its claims are recorded at `now`, and each space is folded apart, by its own `Refolder`.
    `Graph.writing` makes one and commits it.
    """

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
        self._pending: dict[str, Refolder] = {}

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

    def append(self, space: str, body: ClaimBody, stamp: Stamp) -> Claim:
        """Add a claim that has been checked."""
        claim = Claim(self._seq + 1, space, stamp.learned, self.now, body, stamp.origin)
        self.restore(claim)
        return claim

    def restore(self, claim: Claim) -> None:
        """Add a claim as it stands, with its own sequence number and `recorded`."""
        if claim.space != NO_SPACE:
            self._refolder(claim.space).note(claim)
        self._seq = max(self._seq, claim.seq)
        self.overlay.append(claim)
        if isinstance(claim.body, Declare):
            self._declare(claim.body)

    def fold_entities(self, space: str) -> Reader:
        """A reader whose names and merges are up to date, though its statements may not be."""
        if refolder := self._pending.get(space):
            refolder.fold_entities(self.overlay, self.ontology)
        return self.overlay

    def fold_pending(self) -> Reader:
        """Fold every claim written so far, and return a reader that sees the result."""
        while self._pending:
            self._pending.popitem()[1].fold_pending(self.overlay, self.ontology, self._effects)
        return self.overlay

    @contextmanager
    def collecting_effects(self) -> Iterator[dict[int, Effect]]:
        """Collect the effect of each claim that is written inside, by its sequence number."""
        self.fold_pending()
        self._effects = {}
        try:
            yield self._effects
            self.fold_pending()
        finally:
            self._effects = None

    def snapshot(self) -> Snapshot:
        """A snapshot that has everything written so far."""
        return Snapshot(self.fold_pending(), self.ontology, self.zone, self.now)

    def last_id(self, space: str) -> str:
        """The id of the statement that the last claim folded into. Raises if it was skipped."""
        self.fold_pending()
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
        """Undo what is written inside the block if it fails, and keep what came before."""
        self.fold_pending()
        outer, ontology, seq = self.overlay, self.ontology, self._seq
        inner = self.overlay = Overlay(outer)
        try:
            yield
            self.fold_pending()
        except BaseException:
            self.overlay, self.ontology, self._seq = outer, ontology, seq
            self._forget()
            raise
        if self.overlay is inner:
            outer.apply(inner.changes)
            self.overlay = outer

    def _forget(self) -> None:
        self.refolders.clear()
        self._pending.clear()

    def _refolder(self, space: str) -> Refolder:
        """A space's refolder, which is marked as pending and as the most recently used."""
        if space not in self._pending:
            if space not in self.refolders:
                self.refolders[space] = Refolder(self.overlay, space)
            self._pending[space] = self.refolders[space] = self.refolders.pop(space)
        return self._pending[space]

    def _declare(self, declared: Declare) -> None:
        """Apply a declaration. If it changes a rule, the predicate's claims are folded again."""
        old = None if declared.kind == "entity" else self.ontology.predicates.get(declared.name)
        self.ontology = self.ontology.with_declared(declared)
        changes = Changes()
        fold_declarations(_declarations(self.overlay), changes)
        changes.remove_all(self.overlay.rows(DECLARATIONS, NO_SPACE, [ALL]))
        self.overlay.apply(changes)
        if old and (old.one, old.per) != (frozenset(declared.one), frozenset(declared.per)):
            for claim in self.overlay.ledger():
                content = claim.body.content if isinstance(claim.body, StatementBody) else None
                if content and content.predicate == declared.name:
                    refolder = self._refolder(claim.space)
                    refolder.cool()
                    refolder.note(claim)


def replayed(claims: Iterable[Claim], zone: tzinfo, now: int) -> Transaction:
    """A whole store in memory, folded from these claims alone."""
    replay = Transaction(None, Ontology(), {}, zone, now)
    replay.start_over(claims)
    replay.fold_pending()
    return replay


def read_ontology(reader: Reader) -> Ontology:
    """The ontology that a store's declarations add up to."""
    return Ontology(c.body for c in _declarations(reader) if isinstance(c.body, Declare))


def _declarations(reader: Reader) -> list[Claim]:
    return sorted(reader.rows(CLAIMS, NO_SPACE, [ONTOLOGY]), key=lambda claim: claim.seq)
