"""Storing the entities, relations and notes that another memory system has exported."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from hitherto.errors import AmbiguousError, InvalidError, LimitError, NotFoundError, quoted
from hitherto.extractors.texts.memories.exported import (
    ExportedEntity,
    ExportedEpisode,
    ExportedNote,
    ExportedRelation,
    Memories,
    words_in,
)
from hitherto.graph.reading.records import latest
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing.writer import Writer
from hitherto.memory.metadata import add_metadata
from hitherto.memory.notes.writing import write_note
from hitherto.ontology.claims.bodies import Assert, Correct, End, RetractSource
from hitherto.ontology.claims.claim import Origin
from hitherto.ontology.claims.content import DEFAULT_IMPORTANCE, Content, Draft, Kind, Mention
from hitherto.ontology.claims.metadata import checked_metadata
from hitherto.ontology.claims.records import Annotation, Extracted
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import digest, name_key, written_id
from hitherto.ontology.schema.label import plain_text
from hitherto.ontology.time.instants import LATEST
from hitherto.ontology.time.period import Period, to_period
from hitherto.ontology.time.validity import Timing
from hitherto.results.rows import StatementRef
from hitherto.store.lookups import (
    CLAIMS,
    NAMINGS,
    NAMINGS_BY_NAME,
    RETRACTIONS,
    SUPPORTS_BY_STEM,
    VERSIONS,
)
from hitherto.store.port import known_at


class GraphStoring:
    """Stores a part of one file's graph in one transaction, and keeps what came of it.

    `at` is when that which has no time was learned, and `metadata` is for every note.
    """

    def __init__(self, writer: Writer, at: object, metadata: Mapping[str, Any]) -> None:
        self._writer, self._metadata = writer, metadata
        self._undated = writer.tx.stamp(at).learned
        self.refused: list[tuple[str, Exception]] = []
        self.dropped: list[tuple[str, Exception]] = []
        """The place and the fault of each relation that gives no statement."""
        self.namesakes: list[str] = []
        """The names of new entities that another entity has too."""
        self.joined: list[str] = []
        """The names, with no id, that were taken for an entity that is there already."""
        self.statements: list[StatementRef] = []
        self.closed: list[str] = []
        """The texts of the relations that an exclusive rule has ended."""
        self.unchanged = self.redrawn = 0
        self._written: list[str] = []
        self._ends: set[End] = set()

    def add_entities(self, entities: list[ExportedEntity]) -> GraphStoring:
        """Add entities by their ids, or else by their names. Returns itself."""
        writer, binder = self._writer, self._writer.binder
        for place, mention, learned in entities:
            with _attempt(place, self.refused):
                stamp, made = self._stamp(learned), len(binder.made)
                writer.declare_type(mention.type, stamp)
                binder.bind([mention], stamp, implied=False)
                if mention.id is None and len(binder.made) == made:
                    self.joined.append(str(mention))
        owners: dict[str, set[str]] = defaultdict(set)
        keys = {name_key(name) for name in binder.made.values()}
        for naming in writer.tx.fold_pending().rows(NAMINGS_BY_NAME, writer.space, keys):
            owners[name_key(naming.name)].add(naming.id)
        shared = (name for name in binder.made.values() if len(owners[name_key(name)]) > 1)
        self.namesakes = list(dict.fromkeys(shared))
        return self

    def add_statements(
        self, found: Memories, episodes: Mapping[str, ExportedEpisode]
    ) -> GraphStoring:
        """Add relations and notes, or what is new about those that are stored. Returns itself."""
        writer, reader = self._writer, self._writer.tx.fold_pending()
        notes = [(f"n{digest(n.about.id or n.about.name, n.text)}", n) for n in found.notes]
        ids = {*(relation.id for relation in found.relations), *(id for id, _ in notes)}
        versions: dict[str, list[Version]] = defaultdict(list)
        for version in reader.rows(VERSIONS, writer.space, ids):
            versions[version.id].append(version)
        cited = {(s.id, s.source) for s in reader.rows(SUPPORTS_BY_STEM, writer.space, ids)}
        ends = {end.id for relation in found.relations for end in relation.ends if end.id}
        lacking = ends - {naming.id for naming in reader.rows(NAMINGS, writer.space, ends)}
        usable = (r for r in found.relations if lacking.isdisjoint(end.id for end in r.ends))
        self._take_back_extraction({id for relation in usable for id in relation.episodes})
        for relation in found.relations:
            with _attempt(relation.place, self.dropped):
                for id in sorted(lacking.intersection(end.id for end in relation.ends)):
                    hint = "ingest the entity nodes with the edges"
                    raise NotFoundError(f"no entity has the id {written_id('@', id)}", hint)
                self._add_relation(relation, versions[relation.id], cited, episodes)
        seen: set[str] = set()
        for id, note in notes:
            with _attempt(note.place, self.refused):
                self._add_note(id, note, bool(versions[id]) or id in seen)
                seen.add(id)
        self._report_written()
        return self

    def _take_back_extraction(self, episodes: set[str]) -> None:
        """Take back what was extracted from episodes that came before their edges, once."""
        writer, reader = self._writer, self._writer.tx.overlay
        retractions = reader.rows(CLAIMS, writer.space, [RETRACTIONS])
        done = {claim.body.source for claim in retractions if isinstance(claim.body, RetractSource)}
        for id, extracted in latest(reader, [writer.space], Extracted, episodes - done).items():
            writer.append(RetractSource(id), Stamp(extracted.learned_at))
            self.redrawn += 1

    def _add_relation(
        self,
        relation: ExportedRelation,
        stored: list[Version],
        cited: set[tuple[str, str | None]],
        episodes: Mapping[str, ExportedEpisode],
    ) -> None:
        """Claim a relation from each source that it does not cite yet, and end it if that is news.

        Each claim says only what was known when it is learned, so `known-at` sees no later end.
        """
        writer, id = self._writer, relation.id
        learned = self._stamp(relation.learned).learned
        ended = max(learned, self._stamp(relation.end_learned or relation.learned).learned)
        whole = self._timing(relation)
        sources = {relation.sentence_id: learned}
        for episode in relation.episodes:
            added = episodes[episode].added if episode in episodes else None
            sources[episode] = max(learned, self._stamp(added).learned) if added else learned
        new = {source: at for source, at in sources.items() if (id, source) not in cited}
        end, is_over = End(id, whole.end), whole.ending in ("until", "unknown")
        ends = is_over and end not in self._ends and not _has_ended(stored, whole.end)
        starts = {version.validity.valid_from for version in stored}
        if stored and whole.start and whole.start.text not in starts:
            writer.append(
                Correct(id, start=whole.start), writer.tx.stamp(None, Origin(relation.sentence_id))
            )
            self._written.append(id)
        elif not (new or ends):
            self.unchanged += 1
            return
        if not whole.can_hold(ended):
            raise InvalidError(f"`{whole}` ends before it starts")
        if stored:
            content = min(stored, key=lambda version: version.learned_at).content
        else:
            content = self._content(relation, whole.ending == "on", Stamp(learned))
        if content.kind == "event" and whole.start and not whole.ending:
            whole = Timing(whole.start, None, "on")
        for source, at in new.items():
            timing = whole if at >= ended or whole.ending == "on" else Timing(whole.start)
            writer.append(Assert(id, content, timing, named=True), Stamp(at, Origin(source)))
            cited.add((id, source))
        if ends and new.get(relation.sentence_id) != ended:
            writer.append(end, Stamp(ended, Origin(relation.sentence_id)))
        self._ends.update([end] * ends)
        self._written.append(id)

    def _timing(self, relation: ExportedRelation) -> Timing:
        """When a relation held. One that ends as it starts happened at that instant."""
        tx = self._writer.tx
        times = relation.start, relation.end
        start, end = (to_period(time, tx.zone, tx.now) if time else None for time in times)
        if start and start == end:
            return Timing(start, None, "on")
        return Timing(start, end, "until" if end else "unknown" if relation.end_learned else None)

    def _content(self, relation: ExportedRelation, is_moment: bool, stamp: Stamp) -> Content:
        """A relation under the declared predicate of its name if it fits, or else its own label."""
        writer, words = self._writer, words_in(relation.name)
        first, second = (Mention(id=id) for id in writer.binder.bind(relation.ends, stamp))
        try:
            draft = self._declared("_".join(words), first, second)
            if is_moment and draft.kind != "event":
                raise InvalidError("it ends as it starts, which only an event can")
            return writer.assertion(draft, stamp).content
        except InvalidError:
            if writer.rights.strict:
                raise
        kind: Kind = "event" if is_moment else "fact"
        label = f"{{1}} {plain_text(' '.join(words))} {{2}}"
        draft = Draft("", (("1", first), ("2", second)), kind=kind, label=label)
        return writer.assertion(draft, stamp).content

    def _declared(self, name: str, *ends: Mention) -> Draft:
        """A draft of the predicate of this name, with the ends in its first roles for entities."""
        tx, ontology = self._writer.tx, self._writer.ontology
        if (predicate := ontology.named(name)) is None or predicate.id in ontology.rules:
            message = f"this store is strict, and has no predicate {quoted(name)}"
            raise InvalidError(message, "declare it, and ingest the file again")
        roles = [id for id, role in predicate.roles.items() if not role.takes_value]
        if len(roles) < len(ends):
            raise InvalidError(f"`{name}` has no roles for two entities")
        return predicate.draft(dict(zip(roles, ends, strict=False)), tx.zone, tx.now)

    def _add_note(self, id: str, note: ExportedNote, is_stored: bool) -> None:
        """Write a note about an entity, unless it is stored already, and give it its metadata."""
        writer, metadata = self._writer, {**note.metadata, **self._metadata}
        stamp = Stamp(self._undated, Origin(note.source))
        checked_metadata(metadata)
        if is_stored:
            self.unchanged += 1
        else:
            write_note(writer, note.text, Annotation(id), stamp, DEFAULT_IMPORTANCE, note.about)
            self._written.append(id)
        if metadata:
            add_metadata(writer, id, metadata, writer.tx.stamp() if is_stored else stamp)

    def _stamp(self, learned: datetime | None) -> Stamp:
        return self._writer.tx.stamp(learned) if learned else Stamp(self._undated)

    def _report_written(self) -> None:
        """Keep the text of each statement that was written, as it is now believed."""
        view = self._writer.view()
        found = view.reader.rows(VERSIONS, self._writer.space, self._written, known_at(LATEST))
        view.prefetch(found)
        by_id = {version.id: version for version in found}
        for version in filter(None, map(by_id.get, dict.fromkeys(self._written))):
            self.statements.append(StatementRef(version.id, text := view.text(version)))
            self.closed += [text] * (version.validity.ended == "superseded")


@contextmanager
def _attempt(place: str, faults: list[tuple[str, Exception]]) -> Iterator[None]:
    """A block that stores one record. If that is refused, the fault is kept and not raised."""
    try:
        yield
    except (AmbiguousError, InvalidError, LimitError, NotFoundError) as error:
        faults.append((place, error))


def _has_ended(versions: list[Version], end: Period | None) -> bool:
    """Whether a statement was ever given this end; or any end, if this one is unknown."""
    stated = [v.validity for v in versions if v.validity.ended not in (None, "superseded")]
    return any(end is None or validity.end_max == end.last for validity in stated)
