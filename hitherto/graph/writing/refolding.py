"""Telling what becomes of believed statements when a change of ontology has them folded again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from hitherto.errors import InvalidError, counted, listed
from hitherto.graph.reading.view import View
from hitherto.graph.transactions.transaction import Transaction
from hitherto.graph.writing.stored_fit import StoredStatements
from hitherto.ontology.claims.bodies import stem
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import written_id
from hitherto.ontology.time.clauses import When
from hitherto.store.lookups import SUPPORTS_BY_STEM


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
        """How many facts that had ended are open."""
        self._closed = 0
        self._repeated = 0
        self._parted = 0

    def compare(self, makes_repeats: bool) -> None:
        """Count what has changed. If a statement is lost, the change is refused.

        If the change `makes_repeats` of statements that were apart, one is also lost if it no
        longer says what it did, as when the other has been corrected.
        """
        for space, before in self._before.items():
            stored = StoredStatements(self._tx, space)
            after = {version.id: version for version in stored.believed(self._predicate)}
            view = View(self._tx.snapshot([space]), [space], When())
            joined: dict[Version, list[Version]] = defaultdict(list)
            for old in before:
                if (new := after.get(old.id) or next(iter(view.statements(old.id)), None)) is None:
                    raise _lost(stored, view, old)
                joined[new].append(old)
                self._repeated += new.id != old.id
                self.reopened += bool(old.validity.ended) and not new.validity.ended
                self._closed += not old.validity.ended and new.validity.ended == "superseded"
            for new, olds in joined.items() if makes_repeats else ():
                for old in (old for old in olds if not _still_says(view, new, old, olds)):
                    raise _lost(stored, view, old)
            self._parted += len(after.keys() - {version.id for version in joined})

    def notices(self) -> list[str]:
        """The notices of the statements that are closed, have become repeats, or cease to be."""
        joined, parted = (counted(count, "statement") for count in (self._repeated, self._parted))
        notices = {
            f"this closes {counted(self._closed, 'fact')}": self._closed,
            f"{joined} said the same as another, and became one with it, with the dates and "
            "sources of both; either id finds it": (self._repeated),
            f"this brings back {parted} that had been a repeat of another, without what was later "
            "done to that one, such as an `end` or a `retract`": self._parted,
        }
        return [notice for notice, count in notices.items() if count]


def _still_says(view: View, new: Version, old: Version, joined: list[Version]) -> bool:
    """Whether a statement has the content and the dates of one of those that are joined in it."""
    content = view.ontologies[old.space].adopted(old.content)
    if new.content != content and view.content_key(new) != view.content_key(
        replace(old, content=content)
    ):
        return False
    ends = {_stated_end(one) for one in joined} - {None} or {None}
    return old.validity.valid_from in (None, new.validity.valid_from) and ends == {_stated_end(new)}


def _stated_end(version: Version) -> str | None:
    return version.validity.valid_to if version.validity.ended in ("until", "through") else None


def _lost(stored: StoredStatements, view: View, old: Version) -> InvalidError:
    supports = view.reader.rows(SUPPORTS_BY_STEM, old.space, [stem(old.id)])
    ids = sorted({id for one in supports for id in (one.id, one.statement) if id} - {old.id})
    others = listed((written_id("#", id) for id in ids), limit=3) or "another"
    return InvalidError(
        f"the statement {stored.described(old.id, old.content)} would be lost: it would be the "
        f"same statement as {others}, which has been retracted or changed, or has another end",
        "`erase` one of them, and assert again what that should say",
    )
