"""`erase`: removing claims for good, from a space and from the traces of those that read it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from hitherto.errors import NotFoundError, quoted
from hitherto.graph.reading.ledger import all_rows, item_ids
from hitherto.graph.transactions.transaction import Compaction
from hitherto.graph.upkeep.erasure.report import ErasureReport
from hitherto.graph.upkeep.erasure.selection import Selection, passages_in, records_with
from hitherto.graph.upkeep.erasure.targets import targets_of
from hitherto.graph.upkeep.rewriting import Rewrites, rewritten
from hitherto.graph.writing.editions import restate_neighbours
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import stem
from hitherto.ontology.claims.claim import NO_SPACE, Claim
from hitherto.ontology.claims.content import Mention
from hitherto.ontology.claims.records import Document, Record
from hitherto.ontology.fold.rows import Changes, Naming, StoredRow
from hitherto.ontology.names import written_id
from hitherto.progress import Stage
from hitherto.spool import Spool, in_parts
from hitherto.store import lookups
from hitherto.store.lookups import CLAIMS, about
from hitherto.store.port import Reader


@dataclass
class Eraser:
    """One `erase`, within a writer's transaction. Each of its calls returns a report."""

    writer: Writer
    dry_run: bool = False
    deferred: bool = False
    """The bytes are left for a later `compact`."""
    listing: bool = False
    """The report has an item for each thing that goes."""

    def __post_init__(self) -> None:
        self.writer.rights.check_erases()
        self._tx, self._space = self.writer.tx, self.writer.space
        self._report = ErasureReport()

    def entities(self, mentions: Sequence[Mention]) -> ErasureReport:
        """Erase entities, or speakers, with all that names them or was drawn from them."""
        self._lock(self._space)
        for mention in mentions:
            if len(mentions) > 1 and not self.writer.binder.find(mention):
                self._select([mention])
        return self._apply(self._select(mentions))

    def sources(self, sources: Collection[str]) -> ErasureReport:
        """Erase all that came from some sources, which may be messages, documents and the like."""
        self._lock(self._space)
        for source in sorted(sources):
            if not _is_source(self._tx.fold_pending(), self._space, source):
                raise NotFoundError(f"nothing came from the source {quoted(source)}")
        if not self.dry_run:
            restate_neighbours(self._tx, self._space, sources)
        return self._apply(Selection(self.writer, targets_of(self.writer, ()), sources, ()))

    def items(self, ids: Collection[str]) -> ErasureReport:
        """Erase statements, messages, chunks, traces or lessons by id, with what came from them."""
        self._lock(self._space)
        view, statements, records = self.writer.view(), set(), set()
        for id in ids:
            if versions := view.statements(id, ever=True):
                statements.add(versions[0].id)
            elif records_with(view.reader, self._space, [id]):
                records.add(id)
            else:
                raise NotFoundError(f"nothing has the id {written_id('#', id)}")
        return self._apply(Selection(self.writer, targets_of(self.writer, ()), records, statements))

    def spaces(self, spaces: Collection[str]) -> ErasureReport:
        """Erase whole spaces, with their own declarations."""
        for space in sorted(spaces):
            self.writer.rights.check_reaches(space)
        for space in sorted(spaces):
            self._lock(space)
            if not any(self._tx.fold_pending().ledger(space, newest_first=True)):
                raise NotFoundError(f"there is nothing in the space {quoted(space)}")
        for space in sorted({*spaces}):
            reader = self._tx.fold_pending()
            self._report.count_all(self.writer, space)
            if self.listing:
                rewrites: Rewrites = dict.fromkeys(reader.ledger(space))
                self._report.list_erased(self.writer, space, rewrites, rewrites)
            if not self.dry_run:
                self._remove_all(Spool(in_parts(all_rows(reader, space))))
        return self._finish(spaces)

    def records(self, claims: Collection[Claim]) -> None:
        """Erase some records of the writer's space, and nothing that was drawn from them."""
        self._lock(self._space)
        self._remove_records(self._space, claims)
        self._finish(())

    def _lock(self, space: str) -> None:
        if not self.dry_run:
            self._tx.lock_to_erase(space)

    def _select(self, mentions: Sequence[Mention]) -> Selection:
        """The selection for some mentions. It is refused if they find nothing to erase."""
        selection = Selection(self.writer, targets_of(self.writer, mentions), (), ())
        doubts = selection.doubts()
        if not selection.rewrites and not (doubts and self.dry_run):
            try:
                self.writer.binder.existing(mentions[0])
            except NotFoundError as error:
                if doubts:
                    error.hint = "`erase … dry-run list` lists the texts that may mention it"
                raise
        return selection

    def _apply(self, selection: Selection) -> ErasureReport:
        self._describe(self._space, selection.claims, selection.rewrites)
        self._report.list_stranded(self.writer, selection.stranded)
        self._report.list_doubts(self.writer, selection.doubts())
        if not self.dry_run:
            self._remove(rewritten(self._tx, self._space, selection.rewrites))
        return self._finish([self._space])

    def _finish(self, spaces: Collection[str]) -> ErasureReport:
        """Erase the traces and lessons that could read some spaces, and record the counts.

        All of them go, because what each drew from those spaces is not known.
        """
        ids: dict[str, set[str]] = defaultdict(set)
        for claim in self._tx.fold_pending().rows(lookups.READERS, NO_SPACE, spaces):
            assert isinstance(claim.body, Record)
            if claim.space not in spaces:
                ids[claim.space].add(claim.body.id)
        for space in sorted(ids):
            self._lock(space)
            claims = records_with(self._tx.fold_pending(), space, ids[space])
            if self.listing:
                self._report.list_elsewhere(self.writer, space, claims)
            self._remove_records(space, claims)
        if not self.dry_run:
            self._tx.append(NO_SPACE, self._report.counts, self._tx.stamp())
            if not self.deferred:
                self._tx.compaction = max(self._tx.compaction, Compaction.AFTER_ERASURE)
            self.writer.binder.forget()
        return self._report

    def _remove_records(self, space: str, claims: Collection[Claim]) -> None:
        """Remove claims that no row is folded from."""
        self._report.count(self.writer, space, claims, dict.fromkeys(claims))
        if not self.dry_run:
            (changes := Changes()).remove_all(claims)
            self._remove(changes)

    def _describe(self, space: str, claims: Collection[Claim], rewrites: Rewrites) -> None:
        self._report.count(self.writer, space, claims, rewrites)
        if self.listing:
            self._report.list_erased(self.writer, space, claims, rewrites)

    def _remove_all(self, rows: Spool[StoredRow]) -> None:
        """Remove all of a space's rows, a part at a time."""
        with Stage("erasing", len(rows)) as stage:
            for part in rows.parts():
                (changes := Changes()).remove_all(part)
                self._tx.rewrite(changes, {(row.space, id) for row in part for id in item_ids(row)})
                self._tx.stage()
                stage.advance(len(part))

    def _remove(self, changes: Changes) -> None:
        self._tx.rewrite(changes, set(_embedded_from(self._tx.fold_pending(), changes)))


def _is_source(reader: Reader, space: str, source: str) -> bool:
    """Whether a claim has a source, or a record, a conversation or a document has it as its id."""
    return bool(
        reader.rows(lookups.SUPPORTS_BY_SOURCE, space, [source])
        or reader.rows(CLAIMS, space, [about("source", source)])
        or records_with(reader, space, [source])
        or passages_in(reader, space, [source])
    )


def _embedded_from(reader: Reader, changes: Changes) -> Iterator[tuple[str, str]]:
    """The spaces and ids of the items whose embedded texts had anything that is removed."""
    for row in changes.removed:
        ids, body = item_ids(row), row.body if isinstance(row, Claim) else None
        if isinstance(row, Naming):
            ids = {v.id for v in reader.rows(lookups.VERSIONS_BY_ENTITY, row.space, [row.id])}
        elif isinstance(body, Document):
            ids |= passages_in(reader, row.space, [body.id])
        yield from ((row.space, stem(id)) for id in ids)
