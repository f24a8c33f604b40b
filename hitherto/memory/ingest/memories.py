"""Storing what other memory systems have exported. The files of one ingest make one graph."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from hitherto.errors import counted, listed, quoted
from hitherto.extractors.texts.memories.exported import ExportedNote, Memories
from hitherto.extractors.texts.memories.graphiti import DIALOGUE
from hitherto.extractors.texts.parts import ChatMessage, SkipReason
from hitherto.graph.transactions.gc_tuning import Loading
from hitherto.memory.context import MemoryContext
from hitherto.memory.ingest.chats import ChatOptions
from hitherto.memory.ingest.relations import GraphStoring
from hitherto.results.memory import Remembered
from hitherto.store.lookups import VERSIONS

_NAMED = 5  # of the things that one notice is about


class MemoryFiles:
    """The exported files of one ingest. Their entities are stored first, and then the rest."""

    def __init__(self, memory: MemoryContext, options: ChatOptions, files: list[Memories]) -> None:
        self._memory, self._options = memory, options
        self._episodes = {id: one for found in files for id, one in found.episodes.items()}
        self._has_relations = any(r.ends[0].id for found in files for r in found.relations)
        ids = {relation.sentence_id for found in files for relation in found.relations}
        messages = (message for found in files for message in found.messages)
        self._sentences = {m.fields["text"].strip() for m in messages if m.ids[0] in ids}

    def store_entities(self, found: Memories) -> None:
        """Store a file's entities. Notices and refusals are added to `found`."""
        if not found.entities:
            return
        done = self._write(lambda storing: storing.add_entities(found.entities))
        for place, error in done.refused:
            found.refuse(place, error, SkipReason.ODD_RECORD)
        if done.namesakes:
            names = _some(done.namesakes)
            found.notice(f"namesakes are kept apart: {names}; `merge` any that are one")
        if done.joined:
            found.notice(f"names are taken for entities that are stored: {_some(done.joined)}")

    def store_statements(self, found: Memories) -> Remembered:
        """Store a file's relations and notes, and report on them as extraction would."""
        found.notes = list(self._new_notes(found))
        if not (found.relations or found.notes):
            return Remembered("")
        done = self._write(lambda storing: storing.add_statements(found, self._episodes))
        found.skip(SkipReason.STORED_STATEMENT, done.unchanged)
        for place, error in done.refused:
            found.refuse(place, error, SkipReason.ODD_RECORD)
        found.skip(SkipReason.NO_STATEMENT, len(done.dropped))
        dropped = [f"{place[place.find(', record ') + 2 :]}: {why}" for place, why in done.dropped]
        if done.redrawn:
            episodes = counted(done.redrawn, "episode")
            found.notice(f"its edges take the place of what was extracted from {episodes}")
        if done.closed:
            found.notice(f"a `one … per …` rule ends what it has as open: {_some(done.closed)}")
        return Remembered("", statements=done.statements, dropped=dropped)

    def prepare_messages(self, found: Memories) -> None:
        """Put a file's messages in order of time, and keep episodes from being extracted twice."""
        found.messages.sort(key=_time_of)
        if found.episodes:
            drawn = self._drawn_on(found)
            for message in found.messages:
                if message.ids[0] in drawn:
                    message.fields["extract"] = False
                elif message.fields["role"] == DIALOGUE:
                    found.notice("nothing is extracted from an episode that holds several turns")

    def _drawn_on(self, found: Memories) -> set[str]:
        """The ids of a file's episodes whose relations come with them, or are stored."""
        if self._has_relations:
            return {*found.episodes}
        ids = {id for episode in found.episodes.values() for id in episode.relations}
        with self._memory.view() as view:
            stored = {v.id for v in view.reader.rows(VERSIONS, self._memory.access.space, ids)}
        return {id for id, one in found.episodes.items() if not stored.isdisjoint(one.relations)}

    def _new_notes(self, found: Memories) -> Iterator[ExportedNote]:
        """A file's notes, without their lines that are a relation's sentence.

        Graphiti's summaries list those that have ended too, and a note would have them hold.
        """
        for note in found.notes:
            lines = note.text.split("\n")
            own = [line for line in lines if line.strip() not in self._sentences]
            found.skip(SkipReason.REPEATED_LINE, len(lines) - len(own))
            if text := "\n".join(own).strip():
                yield note._replace(text=text)

    def _write(self, work: Callable[[GraphStoring], GraphStoring]) -> GraphStoring:
        at, metadata = self._options.at, self._options.metadata
        with Loading():
            return self._memory.access.write(lambda w: work(GraphStoring(w, at, metadata)))


def owners_notices(files: list[Memories]) -> Iterator[str]:
    """A notice if some files hold several users, and one if they hold several groups."""
    owners = sorted({owner for found in files for owner in found.owners})
    for kind in ("user", "group"):
        if len(ids := [id for own, id in owners if own == kind]) > 1:
            yield (
                f"{counted(len(ids), kind)} now share one space: {_some(ids)}; recall with `where` "
                f"on `{kind}_id`, or ingest a file for each with `--space`"
            )


def _some(names: list[str]) -> str:
    return listed(map(quoted, names), limit=_NAMED)


def _time_of(message: ChatMessage) -> datetime:
    """A sort key: a message's time, whatever its zone. One with none goes last."""
    at: datetime = message.fields["at"] or datetime.max
    return at.replace(tzinfo=UTC)
