"""Claims held in memory, and folded when something needs to read them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from hitherto.errors import InvalidError
from hitherto.fair_share import give_way
from hitherto.graph.transactions.refold import Refolder
from hitherto.graph.transactions.snapshot import NO_ONTOLOGY, declarations
from hitherto.interrupts import uninterrupted
from hitherto.ontology.claims.bodies import Adopt, Declare, OntologyBody, StatementBody
from hitherto.ontology.claims.claim import NO_SPACE, Claim
from hitherto.ontology.fold.beliefs import Effect
from hitherto.ontology.fold.rows import Changes
from hitherto.ontology.fold.small_folds import fold_declarations
from hitherto.ontology.schema.declarations import Ontology
from hitherto.store.lookups import ALL, DECLARATIONS
from hitherto.store.overlay import Overlay
from hitherto.store.port import Reader

Declared = Callable[[str], Ontology]
"""Gives what one space, or `NO_SPACE`, has declared."""


class Workspace:
    """Claims over a base, with the rows that they fold to. Each space has its own `Refolder`."""

    def __init__(
        self, base: Reader | None, declared: Declared, tick: Callable[[], None] = give_way
    ) -> None:
        """`declared` is of the base. `tick` is called often, and may raise to stop the work."""
        self.overlay = Overlay(base)
        self.refolders: dict[str, Refolder] = {}
        self._tick = tick
        self._declared_in_base = declared
        self._redeclared: dict[str, Ontology] = {}
        self._ontologies: dict[str, Ontology] = {}
        self._effects: dict[int, Effect] | None = None
        self._pending: dict[str, Refolder] = {}
        self._written: set[str] = set()
        self._declaring: set[str] = set()
        """The spaces whose rows of declarations are behind their claims."""

    def declared_in(self, space: str) -> Ontology:
        """What one space has declared for itself; or, for `NO_SPACE`, the shared ontology."""
        return self._redeclared.get(space) or self._declared_in_base(space)

    def ontology(self, space: str) -> Ontology:
        """A space's ontology: the shared one, with its own on top."""
        if (ontology := self._ontologies.get(space)) is None:
            ontology = self.declared_in(NO_SPACE).with_own(self.declared_in(space))
            self._ontologies[space] = ontology
        return ontology

    def restore(self, claim: Claim) -> None:
        """Add a claim as it stands, with its own sequence number and `recorded`."""
        self._tick()
        if claim.space != NO_SPACE:
            self._refolder(claim.space).note(claim)
        self.overlay.append(claim)
        if isinstance(claim.body, OntologyBody):
            self._change_ontology(claim.space, claim.body)

    def fold_entities(self, space: str) -> Reader:
        """A reader whose names and merges are up to date, though its statements may not be."""
        if refolder := self._pending.get(space):
            refolder.fold_entities(self.overlay, self.ontology(space))
        return self.overlay

    def fold_pending(self) -> Reader:
        """Fold every claim written so far, and return a reader that sees the result."""
        while self._pending:
            space, refolder = self._pending.popitem()
            refolder.fold_pending(self.overlay, self.ontology(space), self._tick, self._effects)
        while self._declaring:
            home, changes = self._declaring.pop(), Changes()
            fold_declarations(declarations(self.overlay, home), changes)
            changes.remove_all(self.overlay.rows(DECLARATIONS, home, [ALL]))
            self.overlay.apply(changes)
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

    def last_id(self, space: str) -> str:
        """The id of the statement that the last claim folded into. Raises if it was skipped."""
        self.fold_pending()
        id, skipped = self.refolders[space].outcome
        if skipped:
            raise InvalidError(skipped)
        return id

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Undo what is written inside the block if it fails, and keep what came before."""
        self.fold_pending()
        outer, redeclared = self.overlay, dict(self._redeclared)
        inner = self.overlay = Overlay(outer)
        try:
            yield
            self.fold_pending()
        except BaseException:
            self.overlay, self._redeclared, self._ontologies = outer, redeclared, {}
            self.refolders.clear()
            self._pending.clear()
            self._declaring.clear()
            raise
        with uninterrupted():
            outer.apply(inner.changes)
            self.overlay = outer

    def _refolder(self, space: str) -> Refolder:
        """A space's refolder, which is marked as pending."""
        if space not in self._pending:
            if space not in self.refolders:
                self.refolders[space] = Refolder(self.overlay, space)
            self._pending[space] = self.refolders[space]
            self._written.add(space)
        return self._pending[space]

    def _change_ontology(self, home: str, change: OntologyBody) -> None:
        """Apply a change. If it changes how a predicate's claims fold, they are folded again."""
        before = self.ontology(home)
        self._redeclared[home] = self.declared_in(home).with_change(change)
        self._ontologies = {}
        self._declaring.add(home)
        if isinstance(change, Adopt):
            self._refold(home, change.predicate)
        elif isinstance(change, Declare) and before.is_refolded_by(change):
            for space in self.overlay.spaces() if home == NO_SPACE else [home]:
                self._refold(space, change.name)

    def _refold(self, space: str, predicate: str) -> None:
        adopted = self.ontology(space).adopted
        for claim in self.overlay.ledger(space):
            content = claim.body.content if isinstance(claim.body, StatementBody) else None
            if content and adopted(content).predicate == predicate:
                refolder = self._refolder(space)
                refolder.cool()
                refolder.note(claim)


def replayed(
    claims: Iterable[Claim],
    declared: Declared = lambda _: NO_ONTOLOGY,
    tick: Callable[[], None] = give_way,
) -> Workspace:
    """The fold of these claims alone, on top of what is `declared`."""
    replay = Workspace(None, declared, tick)
    for claim in claims:
        replay.restore(claim)
    replay.fold_pending()
    return replay
