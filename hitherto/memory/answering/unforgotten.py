"""Reading the graph as if its forgotten statements were not there, as `ask`'s queries must."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from hitherto.graph.access import Access
from hitherto.graph.reading.view import View
from hitherto.graph.transactions.snapshot import Snapshot
from hitherto.memory.forgetting import forgotten
from hitherto.ontology.fold.rows import R, StoredRow, Support, Version
from hitherto.ontology.time.clauses import When
from hitherto.store.lookups import Lookup
from hitherto.store.overlay import Overlay
from hitherto.store.port import EVER, Filter, Head, Reader


@dataclass(frozen=True)
class UnforgottenAccess(Access):
    """Access whose views lack what is forgotten. A query's own `known-at` does not undo that."""

    forgotten: frozenset[str] = frozenset()

    @staticmethod
    def of(access: Access, when: When) -> UnforgottenAccess:
        """The same access, without what was forgotten by a question's time clauses."""
        with access.reading() as snapshot:
            ids = frozenset(forgotten(access.view(snapshot, when)))
        return UnforgottenAccess(access.graph, access.rights, forgotten=ids)

    def view(self, snapshot: Snapshot, when: When) -> View:
        """A view of a snapshot, without the forgotten statements."""
        view = super().view(snapshot, when)
        if not self.forgotten:
            return view
        return view.of(view.snapshot._replace(reader=_ReaderWithout(view.reader, self.forgotten)))


class _ReaderWithout(Overlay):
    """Reads all of another reader's rows but those of some statements."""

    def __init__(self, base: Reader, ids: Collection[str]) -> None:
        super().__init__(base)
        self._ids = ids

    def rows(
        self, lookup: Lookup[R], space: str, terms: Collection[str], where: Filter = EVER
    ) -> list[R]:
        return list(filter(self._is_shown, super().rows(lookup, space, terms, where)))

    def pages(
        self, lookup: Lookup[R], space: str, term: str, since: Head | None = None
    ) -> Iterator[dict[int, R]]:
        for page in super().pages(lookup, space, term, since):
            yield {key: row for key, row in page.items() if self._is_shown(row)}

    def _is_shown(self, row: StoredRow) -> bool:
        if isinstance(row, Support):
            return (row.statement or row.id) not in self._ids
        return not (isinstance(row, Version) and row.id in self._ids)
