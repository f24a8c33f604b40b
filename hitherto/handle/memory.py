"""The calls on memory: remembering, recalling, notes and the lifecycle."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from hitherto.errors import ModelError
from hitherto.handle.base import FilePath, Handle, Time, Window
from hitherto.handle.connection import served
from hitherto.ontology.claims.content import DEFAULT_IMPORTANCE
from hitherto.progress import Progress
from hitherto.results.memory import DEFAULT_HITS, Ingested, Note, Recalled, Remembered
from hitherto.results.rows import Rows


class MemoryCalls(Handle):
    def remember(
        self,
        text: str,
        *,
        speaker: str | None = None,
        at: Time = None,
        conversation: str | None = None,
        id: str | None = None,
        role: str = "user",
        extract: bool | None = None,
        statements: Sequence[Mapping[str, Any]] | None = None,
        wait: bool = True,
        trace_id: str | None = None,
    ) -> Remembered:
        """Store a message, and extract statements from it if it is a user's or `extract` is set.

        `statements` are the caller's own reading of it, which is checked as a model's would be.
        If the model fails, this raises `ModelError`; the message is kept, for `flush`.
        """
        message: dict[str, Any] = {"text": text, "speaker": speaker, "at": at, "id": id}
        message |= {"conversation": conversation, "role": role, "extract": extract}
        if statements is not None:
            message["statements"] = statements
        [report] = self.remember_many([message], wait=wait, trace_id=trace_id)
        if report.error:
            again = "" if report.pending else "again=True"
            raise ModelError(report.error, f"`flush({again})` tries again")
        return report

    @served
    def remember_many(
        self,
        messages: Iterable[Mapping[str, Any]],
        *,
        wait: bool = True,
        trace_id: str | None = None,
        progress: Progress | None = None,
    ) -> list[Remembered]:
        """Each is a dict of `remember`'s arguments. A model's failure is in its report."""
        from hitherto.memory.remembering import remember

        return remember(self._connection.memory, messages, wait, trace_id, progress)

    def ingest(
        self,
        *files: FilePath,
        at: Time = None,
        extract: bool = True,
        wait: bool = True,
        encoding: str | None = None,
        dayfirst: bool | None = None,
        timezone: str | None = None,
        prune: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> Ingested:
        """Store chats and documents, or folders of them.

        Args:
            at: dates what has no time of its own.
            timezone: the IANA zone of a chat's clock times. By default, the store's.
            prune: retire the documents whose files are gone from these folders.
        """
        from hitherto.extractors.texts.file_reader import for_sending
        from hitherto.extractors.texts.folders import list_files

        options = {"at": at, "extract": extract, "wait": wait, "prune": prune}
        options |= {"encoding": encoding, "dayfirst": dayfirst, "timezone": timezone}
        found, listing = list_files(files, self._connection.document_places())
        sent = found if self._connection.is_local else list(map(for_sending, found))
        return self._connection.ingest(sent, listing, dry_run=dry_run, progress=progress, **options)

    @served
    def pending(self) -> list[str]:
        """The ids of the messages and chunks that are stored but have yet to be extracted."""
        from hitherto.memory.queue import pending

        return [entry.record.id for entry in pending(self._connection.memory)]

    @served
    def set_aside(self) -> dict[str, str]:
        """By id, why the model kept failing on each message or chunk that is no longer pending."""
        from hitherto.memory.queue import set_aside

        return set_aside(self._connection.memory)

    @served
    def flush(self, *, again: bool = False, progress: Progress | None = None) -> list[Remembered]:
        """Extract all that is pending; with `again`, also what no model has yet extracted."""
        from hitherto.memory.queue import flush

        return flush(self._connection.memory, again, progress)

    @served
    def recall(
        self,
        question: str,
        k: int = DEFAULT_HITS,
        *,
        max_tokens: int | None = None,
        only: Literal["statements", "messages", "notes", "chunks"] | None = None,
        as_of: Time = None,
        valid_during: Window = None,
        valid_throughout: Window = None,
        known_at: Time = None,
        learned_after: Time = None,
        learned_before: Time = None,
        recorded_at: Time = None,
        certainly: bool = False,
        trace: bool = False,
        trace_id: str | None = None,
        session_id: str | None = None,
    ) -> Recalled:
        """What best answers a question, within the time clauses. `trace` keeps what is shown."""
        from hitherto.memory.recall.ranking import Ranking
        from hitherto.memory.recall.recalling import recall

        when = self._connection.when(
            as_of=as_of,
            valid_during=valid_during,
            valid_throughout=valid_throughout,
            known_at=known_at,
            learned_after=learned_after,
            learned_before=learned_before,
            recorded_at=recorded_at,
            certainly=certainly,
        )
        ranking = Ranking(self._connection.memory, when, question, only)
        return recall(ranking, k, max_tokens, trace, trace_id, session_id)

    @served
    def embed(self, *, progress: Progress | None = None) -> int:
        """Embed now what the next recall would have to. Returns how many texts that was."""
        from hitherto.memory.recall.ranking import embed_all

        return embed_all(self._connection.memory, progress)

    @served
    def note(
        self,
        text: str,
        *,
        tags: Sequence[str] = (),
        keywords: Sequence[str] = (),
        context: str = "",
        significance: str = "",
        emotions: Sequence[str] = (),
        reflection: str = "",
        importance: int = DEFAULT_IMPORTANCE,
        id: str | None = None,
        at: Time = None,
    ) -> Note:
        """Keep a memory in free text, linked to the notes near it, which a model may evolve."""
        from hitherto.memory.notes.writing import note

        given = {"tags": tags, "keywords": keywords, "context": context, "emotions": emotions}
        given |= {"significance": significance, "reflection": reflection}
        return note(self._connection.memory, text, id, at, importance, given)

    @served
    def roll_back_note(self, id: str, version: int | None = None) -> None:
        """Restore a note's keywords, tags and context: by default, to the version before."""
        from hitherto.memory.notes.writing import roll_back

        roll_back(self._connection.memory, id, version)

    @served
    def decay(self, half_life: float = 90, *, dry_run: bool = False) -> Rows:
        """Lower the rank of what is old, unimportant and unused. The half-life is in days."""
        from hitherto.memory.lifecycle import decay

        return decay(self._connection.memory, half_life, dry_run)

    @served
    def forget(self, *ids: str, below: float | None = None, dry_run: bool = False) -> Rows:
        """Take out of recall these, and all that has decayed `below` a strength."""
        from hitherto.memory.lifecycle import forget

        return forget(self._connection.memory, ids, below, dry_run)

    @served
    def restore(self, *ids: str, dry_run: bool = False) -> Rows:
        """Bring these back to recall at full strength; with no ids, all that is forgotten."""
        from hitherto.memory.lifecycle import restore

        return restore(self._connection.memory, ids, dry_run)

    @served
    def consolidate(self, *, dry_run: bool = False) -> Rows:
        """Gather repeats and related statements under notes that contain them."""
        from hitherto.memory.notes.tidying import consolidate

        return consolidate(self._connection.memory, dry_run)

    @served
    def merge_notes(self, *, dry_run: bool = False) -> Rows:
        """Forget each note that says nothing beyond another, which takes its tags."""
        from hitherto.memory.notes.tidying import merge_notes

        return merge_notes(self._connection.memory, dry_run)

    @served
    def prune_notes(self, days: float = 180, *, dry_run: bool = False) -> Rows:
        """Forget the notes older than this that are unimportant, unlinked and never shown."""
        from hitherto.memory.notes.tidying import prune_notes

        return prune_notes(self._connection.memory, days, dry_run)
