"""`erase`: choosing the claims that survive. The store is then written anew from those alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec.structs import replace

from hitherto.errors import NotFoundError, quoted
from hitherto.graph.editions import outlive
from hitherto.graph.erased_names import ErasedNames
from hitherto.graph.fields import bound
from hitherto.graph.writer import Writer
from hitherto.ontology import claims as acts
from hitherto.ontology.claims import (
    NO_SPACE,
    Claim,
    Erased,
    Origin,
    edition_of,
    entities_in,
    fold_order,
    stem,
)
from hitherto.ontology.content import Mention
from hitherto.ontology.feeds import is_withdrawn, withdrawal_key
from hitherto.ontology.names import digest
from hitherto.ontology.records import (
    ANYTHING,
    Annotation,
    Lesson,
    Message,
    Passage,
    Record,
    Trace,
    origins_of,
)
from hitherto.ontology.validity import Timing
from hitherto.store.lookups import ALL, NAMINGS, SUPPORTS_BY_STEM


def erase(
    writer: Writer,
    entities: Sequence[Mention] = (),
    sources: Collection[str] = (),
    spaces: Collection[str] = (),
    dry_run: bool = False,
) -> Erased:
    """Entities and sources are those of the writer's space."""
    writer.rights.check_erases()
    for space in spaces:
        writer.rights.check_reaches(space)
    tx = writer.tx
    if sources and not dry_run:
        outlive(tx, writer.space, sources)
    ledger = list(tx.settled().ledger())
    for space in sorted({*spaces} - {claim.space for claim in ledger}):
        raise NotFoundError(f"there is nothing in the space {quoted(space)}")
    kept = [claim for claim in ledger if claim.space not in spaces]
    if entities or sources:
        own = [claim for claim in kept if claim.space == writer.space]
        survivors = _Erasure(writer, own, entities, sources).survivors()
        kept = [*(claim for claim in kept if claim.space != writer.space), *survivors]
    # What another space drew from these cannot be told item by item.
    touched = {*spaces, *([writer.space] if entities or sources else [])}
    drawn = {
        (c.space, c.act.id)
        for c in kept
        if isinstance(c.act, Trace | Lesson) and not touched.isdisjoint(c.act.reads)
    }
    kept = [
        c
        for c in kept
        if not (drawn and isinstance(c.act, Record) and (c.space, c.act.id) in drawn)
    ]
    counts = Erased(
        *(a - b for a, b in zip(_counts(writer, ledger), _counts(writer, kept), strict=True))
    )
    if not dry_run:
        tx.start_over(sorted(kept, key=lambda claim: claim.seq))
        tx.append(NO_SPACE, counts, tx.stamp())
        writer.binder.forget()
    return counts


def _counts(writer: Writer, claims: list[Claim]) -> tuple[int, int, int, int]:
    entities = {(c.space, c.act.entity) for c in claims if isinstance(c.act, acts.Add)}
    statements = {
        (space, statement)
        for space, asserted in _by_space(c for c in claims if isinstance(c.act, acts.Assert))
        for statement in _statements_of(writer, space, asserted).values()
    }
    messages = sum(isinstance(claim.act, Message) for claim in claims)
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
    said = [(c, c.act) for c in claims if isinstance(c.act, acts.StatementAct)]
    withdrawn = {withdrawal_key(c, act) for c, act in said if isinstance(act, acts.Withdraw)}
    ids = {c.seq: act.id for c, act in said if not is_withdrawn(c, act, withdrawn)}
    supports = writer.tx.settled().rows(SUPPORTS_BY_STEM, space, set(map(stem, ids.values())))
    supports.sort(key=lambda support: support.learned_at)
    return ids | {s.seq: s.statement for s in supports if s.statement and s.seq in ids}


class _Erasure:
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
        namings = writer.tx.settled().rows(NAMINGS, writer.space, [ALL] if entities else [])
        erased = {name for n in namings if n.id in self._entities for name in n.names}
        others = {name for n in namings if n.id not in self._entities for name in n.names}
        self._names = ErasedNames(erased, others)
        self._records = {c.seq: c.act for c in claims if isinstance(c.act, Record)}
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
        statement_of = _statements_of(self._writer, self._writer.space, self._claims)
        histories: dict[str, list[Claim]] = defaultdict(list)
        for claim in sorted(self._claims, key=fold_order):
            if claim.seq in statement_of:
                histories[statement_of[claim.seq]].append(claim)
        kept: list[Claim] = []
        gone: set[str] = set()
        tainted = {ANYTHING, *self._sources}
        tainted |= {c.origin.source for c in self._claims if self._names_them(c)}
        for id, history in histories.items():
            kept += (mended := list(self._mended(id, history)))
            ids = {id, *(c.act.id for c in history if isinstance(c.act, acts.StatementAct))}
            gone |= set() if mended else ids
            tainted |= set() if mended == history else ids
        notes = {
            r.id
            for r in self._records.values()
            if isinstance(r, Annotation) and not tainted.isdisjoint(r.gathers)
        }
        if not notes <= self._sources:  # a note made of erased statements is its own source
            self._sources |= notes
            return self.survivors()
        lost = self._lost_records(tainted)
        kept += [
            c
            for c in self._claims
            if c.seq not in statement_of and c.seq not in lost and self._keeps(c, gone)
        ]
        listed = {c.act.id for c in kept if isinstance(c.act, acts.Assert) and c.act.edition}
        kept = [c for c in kept if not isinstance(c.act, acts.Absent) or c.act.id in listed]
        said = {c.act.id for c in kept if isinstance(c.act, acts.Assert | acts.End)}
        kept = [c for c in kept if not isinstance(c.act, acts.Withdraw) or c.act.id in said]
        # An entity that only erased statements brought in goes with them.
        orphans = _in_use(self._claims) - _in_use(kept)
        return [
            self._scrubbed(claim) for claim in kept if orphans.isdisjoint(entities_in(claim.act))
        ]

    def _lost_records(self, tainted: set[str | None]) -> set[int]:
        """Those that name what is erased, or were drawn from it, or from one another."""
        lost: set[int] = set()
        found = {seq for seq, record in self._records.items() if self._names.anywhere_in(record)}
        while True:
            lost |= found
            tainted |= {
                r.id for seq in found if not isinstance(r := self._records[seq], Annotation)
            }
            found = {
                seq
                for seq, record in self._records.items()
                if seq not in lost and not tainted.isdisjoint((record.id, *_drawn_from(record)))
            }
            if not found:
                return lost

    def _names_them(self, claim: Claim) -> bool:
        if not self._entities.isdisjoint(entities_in(claim.act)):
            return True
        content = claim.act.content if isinstance(claim.act, acts.StatementAct) else None
        if not content:
            return False
        texts = (value for _, value in content.values if isinstance(value, str))
        return any(map(self._names.found_in, (content.label, *texts)))

    def _mended(self, id: str, history: list[Claim]) -> Iterator[Claim]:
        """What is left of one statement's claims, made to tell the rest of its story truly."""
        standing = damaged = corrected_away = False
        for claim in history:
            act = claim.act
            if claim.origin.source in self._sources:
                damaged = True
            elif self._names_them(claim):
                if (
                    standing
                    and not edition_of(act)
                    and (isinstance(act, acts.Correct) or getattr(act, "named", False))
                ):
                    yield replace(claim, act=acts.Retract(id), origin=Origin(claim.origin.source))
                    standing = False
                damaged, corrected_away = True, not standing
            elif standing or not damaged or edition_of(act):
                standing = standing or isinstance(act, acts.Assert)
                yield claim
            elif isinstance(act, acts.Assert):
                standing = True
                yield replace(claim, act=replace(act, id=id))  # later claims name it by this id
            elif isinstance(act, acts.Correct) and act.content and corrected_away:
                for restated in self._restated(id, claim):
                    standing = True
                    yield restated

    def _restated(self, id: str, correction: Claim) -> Iterator[Claim]:
        """A correction from an erased entity to another, as an assertion that stands alone."""
        assert isinstance(correction.act, acts.Correct) and correction.act.content
        scene = self._writer.scene(correction.learned_at)
        for version in scene.statements(id):
            validity = version.validity
            start, end = bound(scene, validity.valid_from), bound(scene, validity.valid_to)
            if validity.ended is None or validity.ended == "superseded":
                timing = Timing(start, None, "on" if validity.momentary and start else None)
            else:
                timing = Timing(start, end, validity.ended)
            content = replace(correction.act.content, status=version.content.status)
            act = acts.Assert(id, content, timing, True, version.confidence, version.importance)
            yield replace(correction, act=act)

    def _keeps(self, claim: Claim, gone: set[str]) -> bool:
        if self._names_them(claim):
            return False
        match act := claim.act:
            case acts.RetractSource(source):
                return source not in self._sources
            case acts.Link() | acts.Unlink() if act.tail in gone or act.head in gone:
                return False
        return (
            isinstance(act, acts.Add) or _automatic(act) or claim.origin.source not in self._sources
        )

    def _scrubbed(self, claim: Claim) -> Claim:
        source, row, quote, because = (getattr(claim.origin, f) for f in Origin.__struct_fields__)
        if source in self._sources:
            source = row = quote = because = None
        quote, because = (None if self._names.found_in(text) else text for text in (quote, because))
        act = claim.act
        if isinstance(act, acts.RetractSource):
            act = acts.RetractSource(self._pseudonym(act.source))
        elif isinstance(act, acts.Edition):
            act = replace(act, feed=self._pseudonym(act.feed))
        elif isinstance(act, acts.Assert | acts.Absent) and (edition := act.edition):
            act = replace(act, edition=replace(edition, feed=self._pseudonym(edition.feed)))
        return replace(
            claim, act=act, origin=Origin(source and self._pseudonym(source), row, quote, because)
        )

    def _pseudonym(self, source: str) -> str:
        hidden = self._names.found_in(source)
        return f"erased-{digest(source, self._writer.tx.now)}" if hidden else source


def _drawn_from(record: Record) -> tuple[str, ...]:
    """A passage goes with its conversation or document only when that is the source erased."""
    return () if isinstance(record, Passage) else origins_of(record)


def _automatic(act: acts.Act) -> bool:
    if isinstance(act, acts.Merge | acts.Suggest):
        return act.score is not None
    return isinstance(act, acts.Add) and act.implied


def _in_use(claims: Iterable[Claim]) -> set[str]:
    """The entities that someone has spoken of, and those that their spellings were matched to."""
    used: set[str] = set()
    matches = []
    for claim in claims:
        if not _automatic(claim.act):
            used.update(entities_in(claim.act))
        elif isinstance(claim.act, acts.Merge):
            matches.append(claim.act)
    return used | {match.into for match in matches if match.entity in used}
