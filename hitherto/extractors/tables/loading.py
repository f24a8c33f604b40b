"""Making a table's writes: entities and their names first, and then statements."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar, cast

from msgspec.structs import replace

from hitherto.errors import Error, StoreError
from hitherto.extractors.tables import counting, keys, renaming, statement_ids
from hitherto.extractors.tables.new_edition import NewEdition, listed_predicates
from hitherto.extractors.tables.options import TableOptions
from hitherto.extractors.tables.table_writes import (
    Addition,
    Assertion,
    OtherWrite,
    TableWrite,
    mentions_in,
)
from hitherto.graph.access import Access
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing.templates import AddTemplate, AssertTemplate, Template, WriteTemplate
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Assert, Retract
from hitherto.ontology.claims.content import Mention
from hitherto.ontology.fold.beliefs import Effect
from hitherto.ontology.fold.rows import Naming
from hitherto.ontology.time.period import Period
from hitherto.progress import Progress, tracked
from hitherto.results.tables import BadRow, ImportReport
from hitherto.spool import ScratchMap, Spool

T = TypeVar("T")
W = TypeVar("W", bound=TableWrite)

_SAMPLE = 5


class ImportJob(NamedTuple):
    """An import's settings and templates, which stay the same if it has to start over."""

    access: Access
    options: TableOptions
    templates: list[Template]
    title: str
    default: Stamp
    snapshot: Period | None


class TableWrites(NamedTuple):
    """The writes of a table's rows, in the order in which they are made."""

    all: Spool[TableWrite]
    names: Spool[keys.RowName]
    """The names that they give to keyed entities. In a long table, they are in order of key."""
    left_out: Collection[int] = ()
    """The lines whose writes are not to be made."""

    def parts(self, kind: type[W] | tuple[type[W], ...]) -> Iterator[list[W]]:
        """The writes of some kinds, a part at a time."""
        for part in self.all.parts():
            yield [w for w in part if isinstance(w, kind) and w.line not in self.left_out]

    def names_by_id(self) -> Iterator[keys.RowNames]:
        """The names of keyed entities, some whole entities at a time."""
        is_whole = self.all.is_whole
        for part in self.names.parts() if is_whole else self.names.groups(attrgetter("id")):
            yield keys.by_id(name for name in part if name.line not in self.left_out)


class LoadAttempt:
    """One attempt at making a table's writes. If it finds `bad` rows, it must be rolled back."""

    def __init__(self, job: ImportJob, writer: Writer, report: ImportReport) -> None:
        self.bad: list[BadRow] = []
        self._job = job
        self._options = job.options
        self._writer = Writer(writer.tx, writer.rights)
        self._report = report
        self._used: dict[str, None] = {}
        self._first: list[Assert] = []
        self._owners: dict[str, str] = {}  # the predicate of each statement's id
        self._occurrences = statement_ids.Occurrences() if job.options.get("keep_all") else None
        self._key_notices = keys.KeyNotices(report.unit)
        self._ids_seen = ScratchMap()
        self._nameless = ScratchMap()
        """The mentions that lose a name which only repeats their key."""
        self._has_nameless = False
        self._tally = counting.Tally(self._writer, report)
        self._counted_to = writer.tx.last_seq
        self._effects: dict[int, Effect] = {}
        self._edition = job.snapshot and NewEdition(
            self._writer,
            listed_predicates(job.templates),
            job.snapshot,
            job.options.get("source") or "",
            job.default.origin.source,
        )

    def run(self, writes: TableWrites, whole: bool) -> None:
        """Make the writes, and count them in the report unless any turn out to be bad.

        `whole` says that no row has been left out, without which an edition is not published.
        """
        writer, report, job = self._writer, self._report, self._job
        with writer.tx.collecting_effects() as self._effects:
            for template in job.templates:
                if isinstance(template, WriteTemplate) and not template.columns:
                    template.run(writer, [], job.default)
            for row_names in self._apart(writes.names_by_id()):
                self._name_keyed_entities(row_names)
            report.notices += self._key_notices
            if self._options.get("fuzzy"):
                from hitherto.extractors.tables.fuzzy import match_names

                every = (
                    w for part in writes.parts((Assertion, Addition)) for w in self._bared(part)
                )
                progress = self._options.get("progress")
                report.notices += match_names(job.access, writer, every, job.default, progress)
            if any(isinstance(template, AddTemplate) for template in job.templates):
                for additions in self._apart(writes.parts(Addition)):
                    self._add_entities(self._bared(additions))
            self._write_statements(writes)
            if self.bad or (self._edition and not whole):
                return
            if self._edition:
                self._edition.publish(bool(self._options.get("force")), report)
        self._count()
        self._tally.finish()

    def _apart(self, parts: Iterable[T]) -> Iterator[T]:
        """The parts. Between two, what has been written is counted, and moved out of memory.

        An edition is compared with the store as a whole, and stays.
        """
        for number, part in enumerate(parts):
            if number and not self._edition:
                self._writer.tx.fold_pending()
                self._count()
                self._writer.binder.start_over()
                self._writer.tx.stage()
            yield part

    def _name_keyed_entities(self, row_names: keys.RowNames) -> None:
        """Rename what the rows rename, and note the names that only repeat a key."""
        writer, job, unit = self._writer, self._job, self._report.unit
        histories = renaming.histories(writer, row_names)
        renames_itself = any(
            isinstance(t, WriteTemplate) and t.verb == "rename" and t.columns for t in job.templates
        )
        if not self._options.get("force"):
            stored = {id: history[-1] for id, history in histories.items()}
            predicates = [t.predicate.id for t in job.templates if isinstance(t, AssertTemplate)]
            keys.check_file(row_names, job.title, unit)
            keys.check_store(writer, row_names, stored, predicates, job.title, bool(job.snapshot))
        self._key_notices.look_at(writer, row_names, histories)
        for id, own in row_names.items():
            history = histories.get(id, [])
            if renaming.has_one_name(own, history) or (renames_itself and _known_as(own, history)):
                continue
            named = [row_name for row_name in own if not row_name.nameless]
            if nameless := [_spelt(row_name.mention) for row_name in own if row_name.nameless]:
                self._has_nameless = True
                self._nameless.unseen(nameless)
            try:
                if named:
                    writer.binder.find(named[0].mention)  # refuses an entity of another type
                    renamer = renaming.Renamer(writer, id, history)
                    if self._edition:
                        renamer.follow_edition(named, self._edition.date, self._edition.next_naming)
                    else:
                        renamer.follow_rows(named)
            except StoreError:
                raise
            except Error as error:
                self.bad.append(BadRow(named[0].line, str(error)))
        writer.binder.forget()

    def _bared(self, writes: list[W]) -> list[W]:
        """The writes, less the names that only repeat a key."""
        if not self._has_nameless:
            return writes
        mentions = {mention for write in writes for mention in mentions_in(write)}
        bare = {m: replace(m, name=None) for m in mentions if self._nameless[_spelt(m)]}
        return [cast(W, _with_mentions(write, bare)) for write in writes]

    def _add_entities(self, additions: list[Addition]) -> None:
        """Add the entities of a script's `add`.

        They come first, so that a row may name an entity that a later row adds.
        """
        binder = self._writer.binder
        binder.expect({addition.entity for addition in additions})
        for line, stamp, entity, _ in additions:
            try:
                self._used[binder.bind([entity], stamp, implied=False)[0]] = None
            except StoreError:
                raise
            except Error as error:
                self.bad.append(BadRow(line, str(error)))

    def _write_statements(self, writes: TableWrites) -> None:
        """Make every write but the additions."""
        templates = (t for t in self._job.templates if isinstance(t, AssertTemplate))
        if any("id" in t.clauses for t in templates) and not (self._edition or self._occurrences):
            assertions = (write for part in writes.parts(Assertion) for write in part)
            self._report.notices += statement_ids.shared_ids(assertions, self._report.unit)
        progress, done, total = self._options.get("progress"), 0, len(writes.all)
        parts: Iterable[list[Any]] = writes.parts((Assertion, OtherWrite))
        for part in self._apart(parts):
            self._write_part(self._bared(part), progress and _within(progress, done, total))
            done += len(part)
        if progress:
            progress(total, total)

    def _write_part(self, writes: list[Assertion | OtherWrite], progress: Progress | None) -> None:
        """Make some writes. One that fails marks its row as bad."""
        if not self._edition:
            writes = self._with_ids_checked(writes)
        self._writer.binder.expect({m for write in writes for m in mentions_in(write)})
        for write in tracked(writes, progress):
            try:
                if isinstance(write, Assertion):
                    self._assert(write)
                else:
                    write.template.run(self._writer, write.values, write.stamp)
            except StoreError:
                raise
            except Error as error:
                place, error.place = error.place, None
                where = f"at line {place.line} of the script, " if place else ""
                self.bad.append(BadRow(write.line, f"{where}{error}"))

    def _with_ids_checked(
        self, writes: list[Assertion | OtherWrite]
    ) -> list[Assertion | OtherWrite]:
        """Keep apart the rows that share an id, if that is asked for, and note whose each id is."""
        writer, assertions = self._writer, [r for r in writes if isinstance(r, Assertion) and r.id]
        if self._options.get("keep_all"):
            assertions = list(statement_ids.kept_apart(writer, assertions, self._ids_seen))
            apart = iter(assertions)
            writes = [next(apart) if isinstance(r, Assertion) and r.id else r for r in writes]
        stored = statement_ids.stored_statements(writer, {r.id for r in assertions if r.id})
        self._owners = {id: version.content.predicate for id, version in stored.items()}
        return writes

    def _assert(self, write: Assertion) -> None:
        """Claim a row's assertion or retraction, or hand the assertion to the new edition."""
        writer, (_, stamp, op, id, draft, timing, qualities, _) = self._writer, write
        if id:
            owner = self._owners.setdefault(id, draft.predicate)
            statement_ids.check_predicate(writer.ontology, id, draft.predicate, owner)
        if op == "retract":
            # Kept even with nothing to retract yet: an earlier assertion may be loaded later.
            writer.append(Retract(id or ""), stamp)
            return
        body = writer.assertion(draft, stamp, timing, id, *qualities)
        is_listed = self._edition and draft.kind == "fact"
        if self._occurrences and not is_listed and (numbered := self._occurrences.numbered(body)):
            body = replace(body, id=numbered, named=True)
        for _, entity in body.content.entities:
            self._used[entity] = None
        if len(self._first) < _SAMPLE:
            self._first.append(body)
        if self._edition:
            self._edition.add(body, stamp.origin)
        else:
            writer.append(body, stamp)

    def _count(self) -> None:
        """Count what has been written since it last did, unless a row has turned out to be bad."""
        writer, report = self._writer, self._report
        if not self.bad:
            claims = writer.tx.added_claims(writer.space, self._counted_to)
            unshown = self._first[len(report.sample) :]
            report.sample += [
                counting.described(writer, body, self._job.snapshot) for body in unshown
            ]
            if self._edition:
                self._edition.count(claims, self._effects, report)
            self._tally.count_statements(claims, self._effects)
            self._tally.count_entities(claims, self._used)
        self._counted_to, self._used = writer.tx.last_seq, {}
        self._effects.clear()


def _within(progress: Progress, before: int, total: int) -> Progress:
    """The callback for one part of some work, which never reports the whole as done."""
    return lambda done, _: progress(min(before + done, total - 1), total) if total else None


def _spelt(mention: Mention) -> str:
    return repr((mention.id, mention.name, mention.type))


def _known_as(row_names: list[keys.RowName], history: list[Naming]) -> bool:
    """Whether the rows give only names that the entity has, or has had."""
    return bool(history) and all(r.name in history[-1].names for r in row_names)


def _with_mentions(write: TableWrite, others: Mapping[Mention, Mention]) -> TableWrite:
    """The write, with each mention that is a key of `others` replaced by its value there."""
    if isinstance(write, Addition):
        return write._replace(entity=others.get(write.entity, write.entity))
    if isinstance(write, Assertion):
        mentions = tuple([(role, others.get(m, m)) for role, m in write.draft.mentions])
        return write._replace(draft=replace(write.draft, mentions=mentions))
    return write
