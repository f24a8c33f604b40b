"""Telling what becomes of believed statements when a change of ontology has them folded again."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from hitherto.errors import InvalidError, counted
from hitherto.graph.reading.view import View
from hitherto.graph.transactions.transaction import Transaction
from hitherto.graph.writing.stored_fit import StoredStatements
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.clauses import When


class Refolding:
    """Remembers a predicate's statements before a change, to compare them with those after it."""

    def __init__(
        self,
        tx: Transaction,
        spaces: Iterable[str],
        predicate: str,
        joining: Sequence[Version] = (),
    ) -> None:
        """`joining` are the statements that the change gives to the predicate."""
        self._tx, self._predicate = tx, predicate
        self._before = {
            space: [*StoredStatements(tx, space).believed(predicate), *joining] for space in spaces
        }
        self.reopened = 0
        """How many facts that had been superseded are open."""
        self.repeated = 0
        """How many statements have become repeats of others."""

    def compare(self) -> None:
        """Count what has changed. If a statement is lost, the change is refused."""
        for space, before in self._before.items():
            stored = StoredStatements(self._tx, space)
            after = {version.id: version for version in stored.believed(self._predicate)}
            view = View(self._tx.snapshot([space]), [space], When())
            for old in before:
                if new := after.get(old.id):
                    self.reopened += old.validity.ended == "superseded" and not new.validity.ended
                elif view.statements(old.id):
                    self.repeated += 1
                else:
                    raise InvalidError(
                        f"the statement {stored.described(old.id, old.content)} would be lost: "
                        "it would be the same statement as one that was retracted after it",
                        "`erase` the retracted one, which `changes` lists",
                    )

    def notices(self) -> list[str]:
        """The notice that some statements have become repeats, if any have."""
        if not self.repeated:
            return []
        joined = counted(self.repeated, "statement")
        return [f"{joined} said the same as another, and became one with it; either id finds it"]
