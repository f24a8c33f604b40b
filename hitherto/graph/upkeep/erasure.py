"""`erase`: choosing the claims that survive. The store is then written anew from those alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec.structs import astuple, replace

from hitherto.errors import NotFoundError, quoted
from hitherto.graph.reading.fields import bound
from hitherto.graph.upkeep.erased_names import ErasedNames
from hitherto.graph.writing.editions import restate_neighbours
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims import bodies
from hitherto.ontology.claims.bodies import Erased, edition_of, entities_in, stem
from hitherto.ontology.claims.claim import NO_SPACE, Claim, Origin, fold_order
from hitherto.ontology.claims.content import Mention
from hitherto.ontology.claims.records import (
    ANYTHING,
    Annotation,
    Lesson,
    Message,
    Passage,
    Record,
    Trace,
    origins_of,
)
from hitherto.ontology.fold.feeds import is_withdrawn, withdrawal_key
from hitherto.ontology.names import digest
from hitherto.ontology.time.validity import Timing
from hitherto.store.lookups import ALL, NAMINGS, SUPPORTS_BY_STEM


def erase(
    writer: Writer,
    entities: Sequence[Mention] = (),
    sources: Collection[str] = (),
    spaces: Collection[str] = (),
    dry_run: bool = False,
) -> Erased:
    """Destroy entities, sources and spaces, with all that was drawn from them, and count it.

    Entities and sources are those of the writer's space. A dry run only counts.
    """
    writer.rights.check_erases()
    for space in spaces:
        writer.rights.check_reaches(space)
    tx = writer.tx
    if sources and not dry_run:
        restate_neighbours(tx, writer.space, sources)
    ledger = list(tx.fold_pending().ledger())
    for space in sorted({*spaces} - {claim.space for claim in ledger}):
        raise NotFoundError(f"there is nothing in the space {quoted(space)}")
    kept = [claim for claim in ledger if claim.space not in spaces]
    if entities or sources:
        own = [claim for claim in kept if claim.space == writer.space]
        survivors = _Erasure(writer, own, entities, sources).survivors()
        kept = [*(claim for claim in kept if claim.space != writer.space), *survivors]
    # Any trace or lesson that could read these spaces goes: what it drew from them is not known.
    touched = {*spaces, *([writer.space] if entities or sources else [])}
    drawn = {
        (c.space, c.body.id)
        for c in kept
        if isinstance(c.body, Trace | Lesson) and not touched.isdisjoint(c.body.reads)
    }
    if drawn:
        kept = [
            c for c in kept if not (isinstance(c.body, Record) and (c.space, c.body.id) in drawn)
        ]
    before, after = _counts(writer, ledger), _counts(writer, kept)
    counts = Erased(*(a - b for a, b in zip(before, after, strict=True)))
    if not dry_run:
        tx.start_over(sorted(kept, key=lambda claim: claim.seq))
        tx.append(NO_SPACE, counts, tx.stamp())
        writer.binder.forget()
    return counts


def _counts(writer: Writer, claims: list[Claim]) -> tuple[int, int, int, int]:
    """How many entities, statements, messages and claims there are in some claims."""
    entities = {(c.space, c.body.entity) for c in claims if isinstance(c.body, bodies.Add)}
    statements = {
        (space, statement)
        for space, asserted in _by_space(c for c in claims if isinstance(c.body, bodies.Assert))
        for statement in _statements_of(writer, space, asserted).values()
    }
    messages = sum(isinstance(claim.body, Message) for claim in claims)
    return len(entities), len(statements), messages, len(claims)


def _by_space(claims: Iterable[Claim]) -> Iterable[tuple[str, list[Claim]]]:
    spaces: dict[str, list[Claim]] = defaultdict(list)
    for claim in claims:
        spaces[claim.space].append(claim)
    return spaces.items()


def _statements_of(writer: Writer, space: str, claims: Iterable[Claim]) -> dict[int, str]:
    """By sequence number, the statement that each claim on one last stood behind, or named.

    What is withdrawn is part of no statement's story.
    """
    said = [(c, c.body) for c in claims if isinstance(c.body, bodies.StatementBody)]
    withdrawn = {withdrawal_key(c, body) for c, body in said if isinstance(body, bodies.Withdraw)}
    ids = {c.seq: body.id for c, body in said if not is_withdrawn(c, body, withdrawn)}
    supports = writer.tx.fold_pending().rows(SUPPORTS_BY_STEM, space, set(map(stem, ids.values())))
    supports.sort(key=lambda support: support.learned_at)
    return ids | {s.seq: s.statement for s in supports if s.statement and s.seq in ids}


class _Erasure:
    """Works out which claims of one space survive the erasure of some entities and sources."""

    def __init__(
        self,
        writer: Writer,
        claims: list[Claim],
        entities: Sequence[Mention],
        sources: Collection[str],
    ) -> None:
        self._writer = writer
        self._claims = claims
        known = writer.binder.entities()
        roots = {known.ref(writer.binder.existing(mention).id).id for mention in entities}
        self._entities = set(known.members(roots))
        namings = writer.tx.fold_pending().rows(NAMINGS, writer.space, [ALL] if entities else [])
        erased = {name for n in namings if n.id in self._entities for name in n.names}
        others = {name for n in namings if n.id not in self._entities for name in n.names}
        self._names = ErasedNames(erased, others)
        self._records = {c.seq: c.body for c in claims if isinstance(c.body, Record)}
        passages = [record for record in self._records.values() if isinstance(record, Passage)]
        cited = {c.origin.source for c in claims} | {r.id for r in self._records.values()}
        for source in sorted({*sources} - cited - {n for p in passages for n in origins_of(p)}):
            raise NotFoundError(f"nothing came from the source {quoted(source)}")
        self._sources: set[str | None] = {*sources}
        self._sources |= {
            passage.id
            for passage in passages
            if any(origin in sources for origin in origins_of(passage))
            or (isinstance(passage, Message) and self._names.is_one(passage.speaker))
        }

    def survivors(self) -> list[Claim]:
        """The claims that are kept, rewritten where they would still show what is erased."""
        statement_of = _statements_of(self._writer, self._writer.space, self._claims)
        histories: dict[str, list[Claim]] = defaultdict(list)
        for claim in sorted(self._claims, key=fold_order):
            if claim.seq in statement_of:
                histories[statement_of[claim.seq]].append(claim)
        kept: list[Claim] = []
        gone: set[str] = set()
        tainted = {ANYTHING, *self._sources}
        tainted |= {c.origin.source for c in self._claims if self._mentions_erased(c)}
        for id, history in histories.items():
            kept += (repaired := list(self._repaired(id, history)))
            ids = {id, *(c.body.id for c in history if isinstance(c.body, bodies.StatementBody))}
            gone |= set() if repaired else ids
            tainted |= set() if repaired == history else ids
        annotated = (r for r in self._records.values() if isinstance(r, Annotation))
        notes = {note.id for note in annotated if not tainted.isdisjoint(note.gathers)}
        if not notes <= self._sources:  # a note made of erased statements is its own source
            self._sources |= notes
            return self.survivors()
        lost = self._lost_records(tainted)
        others = (c for c in self._claims if c.seq not in statement_of and c.seq not in lost)
        kept += [claim for claim in others if self._keeps(claim, gone)]
        listed = {c.body.id for c in kept if isinstance(c.body, bodies.Assert) and c.body.edition}
        kept = [c for c in kept if not isinstance(c.body, bodies.Absent) or c.body.id in listed]
        said = {c.body.id for c in kept if isinstance(c.body, bodies.Assert | bodies.End)}
        kept = [c for c in kept if not isinstance(c.body, bodies.Withdraw) or c.body.id in said]
        # An entity that only erased statements brought in goes with them.
        orphans = _in_use(self._claims) - _in_use(kept)
        return [self._scrubbed(c) for c in kept if orphans.isdisjoint(entities_in(c.body))]

    def _lost_records(self, tainted: set[str | None]) -> set[int]:
        """The sequence numbers of the records that name what is erased, or were drawn from it.

        What was drawn from those is lost too.
        """
        lost: set[int] = set()
        found = {seq for seq, record in self._records.items() if self._names.anywhere_in(record)}
        while True:
            lost |= found
            records = (self._records[seq] for seq in found)
            tainted |= {record.id for record in records if not isinstance(record, Annotation)}
            found = {
                seq
                for seq, record in self._records.items()
                if seq not in lost and not tainted.isdisjoint((record.id, *_drawn_from(record)))
            }
            if not found:
                return lost

    def _mentions_erased(self, claim: Claim) -> bool:
        """Whether a claim has an erased entity, or its name in a label or a text value."""
        if not self._entities.isdisjoint(entities_in(claim.body)):
            return True
        content = claim.body.content if isinstance(claim.body, bodies.StatementBody) else None
        if not content:
            return False
        texts = (value for _, value in content.values if isinstance(value, str))
        return any(map(self._names.found_in, (content.label, *texts)))

    def _repaired(self, id: str, history: list[Claim]) -> Iterator[Claim]:
        """What is left of one statement's claims, made to tell the rest of its history truly."""
        asserted = damaged = corrected_away = False
        for claim in history:
            body = claim.body
            if claim.origin.source in self._sources:
                damaged = True
            elif self._mentions_erased(claim):
                corrects = isinstance(body, bodies.Correct) or getattr(body, "named", False)
                if asserted and corrects and not edition_of(body):
                    origin = Origin(claim.origin.source)
                    yield replace(claim, body=bodies.Retract(id), origin=origin)
                    asserted = False
                damaged, corrected_away = True, not asserted
            elif asserted or not damaged or edition_of(body):
                asserted = asserted or isinstance(body, bodies.Assert)
                yield claim
            elif isinstance(body, bodies.Assert):
                asserted = True
                yield replace(claim, body=replace(body, id=id))  # later claims name it by this id
            elif isinstance(body, bodies.Correct) and body.content and corrected_away:
                for restated in self._restated(id, claim):
                    asserted = True
                    yield restated

    def _restated(self, id: str, correction: Claim) -> Iterator[Claim]:
        """A correction from an erased entity to another, as an assertion that stands alone."""
        assert isinstance(correction.body, bodies.Correct) and correction.body.content
        view = self._writer.view(correction.learned_at)
        for version in view.statements(id):
            validity = version.validity
            start, end = bound(view, validity.valid_from), bound(view, validity.valid_to)
            if validity.ended is None or validity.ended == "superseded":
                timing = Timing(start, None, "on" if validity.momentary and start else None)
            else:
                timing = Timing(start, end, validity.ended)
            content = replace(correction.body.content, status=version.content.status)
            body = bodies.Assert(id, content, timing, True, version.confidence, version.importance)
            yield replace(correction, body=body)

    def _keeps(self, claim: Claim, gone: set[str]) -> bool:
        """Whether a claim outside any statement's history survives. `gone` has the lost ids."""
        if self._mentions_erased(claim):
            return False
        match body := claim.body:
            case bodies.RetractSource(source):
                return source not in self._sources
            case bodies.Link() | bodies.Unlink() if body.tail in gone or body.head in gone:
                return False
        sourced = claim.origin.source in self._sources
        return not sourced or isinstance(body, bodies.Add) or _automatic(body)

    def _scrubbed(self, claim: Claim) -> Claim:
        """A surviving claim, with erased sources and names taken out of its origin and feed."""
        source, row, quote, because = astuple(claim.origin)
        if source in self._sources:
            source = row = quote = because = None
        quote, because = (None if self._names.found_in(text) else text for text in (quote, because))
        body = claim.body
        if isinstance(body, bodies.RetractSource):
            body = bodies.RetractSource(self._pseudonym(body.source))
        elif isinstance(body, bodies.Edition):
            body = replace(body, feed=self._pseudonym(body.feed))
        elif isinstance(body, bodies.Assert | bodies.Absent) and (edition := body.edition):
            body = replace(body, edition=replace(edition, feed=self._pseudonym(edition.feed)))
        origin = Origin(source and self._pseudonym(source), row, quote, because)
        return replace(claim, body=body, origin=origin)

    def _pseudonym(self, source: str) -> str:
        """A source's or a feed's name, or a digest in its place if it has an erased name in it."""
        hidden = self._names.found_in(source)
        return f"erased-{digest(source, self._writer.tx.now)}" if hidden else source


def _drawn_from(record: Record) -> tuple[str, ...]:
    """The ids whose erasure takes a record with them.

    A passage has none: it goes with its conversation or document only when that is the source
    erased.
    """
    return () if isinstance(record, Passage) else origins_of(record)


def _automatic(body: bodies.ClaimBody) -> bool:
    """Whether nobody asked for a claim: it is a fuzzy match, or adds an implied entity."""
    if isinstance(body, bodies.Merge | bodies.Suggest):
        return body.score is not None
    return isinstance(body, bodies.Add) and body.implied


def _in_use(claims: Iterable[Claim]) -> set[str]:
    """The entities that someone has spoken of, and those that their spellings were matched to."""
    used: set[str] = set()
    matches = []
    for claim in claims:
        if not _automatic(claim.body):
            used.update(entities_in(claim.body))
        elif isinstance(claim.body, bodies.Merge):
            matches.append(claim.body)
    return used | {match.into for match in matches if match.entity in used}
