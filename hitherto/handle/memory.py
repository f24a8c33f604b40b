"""The calls on memory: remembering, recalling, notes and the lifecycle."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from hitherto.handle.base import FilePath, Handle, Time, Window
from hitherto.handle.connection import served
from hitherto.ontology.claims.content import DEFAULT_IMPORTANCE
from hitherto.progress import Progress
from hitherto.results.memory import (
    DEFAULT_HITS,
    Ingested,
    Note,
    Recalled,
    Remembered,
    extracted_or_raise,
)
from hitherto.results.rows import Rows


class MemoryCalls(Handle):
    """The calls of `Database` that store text, recall it, and tidy what is recalled."""

    def remember(
        self,
        text: str,
        *,
        speaker: str | None = None,
        at: Time = None,
        conversation: str | None = None,
        id: str | None = None,
        role: str = "user",
        metadata: Mapping[str, Any] | None = None,
        extract: bool | None = None,
        statements: Sequence[Mapping[str, Any]] | None = None,
        wait: bool = True,
        trace_id: str | None = None,
    ) -> Remembered:
        """Store a message word for word, extract its statements into the graph, and report on it.

        If the model fails, this raises `ModelError`. The message is kept, and `flush` tries again.

        Args:
            speaker: who said it, and so who "I" is.
            at: when it was said. By default, now.
            conversation: the id of the conversation that it is part of.
            id: the message's id. The same message with the same id is stored only once.
            role: the speaker's part in the conversation, such as `user` or `assistant`.
            metadata: a small JSON object of your own, which its statements inherit.
            extract: whether to extract statements. By default, only if its `role` is `user`.
            statements: your own statements of it, in place of an extractor's. They are checked
                against the text as a model's would be.
            wait: if False, return once it is stored, and extract in the background.
            trace_id: an id of yours, for the telemetry log.
        """
        message: dict[str, Any] = {"text": text, "speaker": speaker, "at": at, "id": id}
        message |= {"conversation": conversation, "role": role, "extract": extract}
        optional = {"metadata": metadata, "statements": statements}
        message |= {name: value for name, value in optional.items() if value is not None}
        [report] = self.remember_many([message], wait=wait, trace_id=trace_id)
        return extracted_or_raise(report)

    @served
    def remember_many(
        self,
        messages: Iterable[Mapping[str, Any]],
        *,
        wait: bool = True,
        trace_id: str | None = None,
        progress: Progress | None = None,
    ) -> list[Remembered]:
        """Store and extract several messages, and return a report on each.

        All are stored, or none. A model's failure is not raised, but is the `error` of that
        message's report.

        Args:
            messages: for each, a dict of the arguments of `remember`, from `text` to `statements`.
            wait, trace_id: as for `remember`.
            progress: a function that is called with how much is done, and the total.
        """
        from hitherto.memory.remembering import remember

        return remember(self._connection.memory, messages, wait, trace_id, progress)

    def ingest(
        self,
        *files: FilePath,
        at: Time = None,
        metadata: Mapping[str, Any] | None = None,
        extract: bool = True,
        wait: bool = True,
        encoding: str | None = None,
        dayfirst: bool | None = None,
        timezone: str | None = None,
        prune: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> Ingested:
        """Store chats and documents, or folders of them, extract their statements, and report.

        A file that cannot be read is listed in the report's `skipped`. `FileError` is raised only
        if none can be.

        Args:
            at: the time of whatever has none of its own.
            metadata: a small JSON object of your own, for each message and document.
            extract: if False, store the text and draw no statements from it.
            wait: if False, return once the text is stored, and extract in the background.
            encoding: the text encoding, where the file does not tell it.
            dayfirst: whether 03/04 in a chat is 3 April, or else March 4.
            timezone: the IANA zone of a chat's clock times. By default, the store's.
            prune: retire the documents whose files are gone from these folders.
            dry_run: report what would be stored, and write nothing.
            progress: a function that is called with how much is done, and the total.
        """
        from hitherto.extractors.texts.file_reader import for_sending
        from hitherto.extractors.texts.folders import list_files

        options: dict[str, Any] = {"at": at, "extract": extract, "wait": wait, "prune": prune}
        options |= {"encoding": encoding, "dayfirst": dayfirst, "timezone": timezone}
        options |= {"metadata": metadata}
        found, listing = list_files(files, self._connection.document_places())
        sent = found if self._connection.is_local else list(map(for_sending, found))
        return self._connection.ingest(sent, listing, dry_run=dry_run, progress=progress, **options)

    @served
    def pending(self) -> list[str]:
        """Return the ids of the messages and chunks that are stored but not yet extracted."""
        from hitherto.memory.extraction.queue import pending

        return [entry.record.id for entry in pending(self._connection.memory)]

    @served
    def set_aside(self) -> dict[str, str]:
        """Return the messages and chunks that the model kept failing on, as a cause for each id.

        They are no longer pending. `flush(again=True)` tries them again.
        """
        from hitherto.memory.extraction.queue import set_aside

        return set_aside(self._connection.memory)

    @served
    def flush(self, *, again: bool = False, progress: Progress | None = None) -> list[Remembered]:
        """Extract the messages and chunks that are pending, and return a report on each.

        Args:
            again: also take what is set aside, or was extracted with no model. It needs a model.
            progress: a function that is called with how much is done, and the total.
        """
        from hitherto.memory.extraction.queue import flush

        return flush(self._connection.memory, again, progress)

    @served
    def recall(
        self,
        question: str,
        k: int = DEFAULT_HITS,
        *,
        max_tokens: int | None = None,
        only: Literal["statements", "messages", "notes", "chunks"] | None = None,
        where: Mapping[str, Any] | None = None,
        conversation: str | None = None,
        asked_by: str | None = None,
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
        with_ids: bool = False,
    ) -> Recalled:
        """Return the statements, messages, notes and chunks that best answer a question.

        Only what the filters and the time clauses allow is ranked. The result has the hits, and a
        `context` for a prompt. A time is a literal such as `2023-04`, words such as `last month`, a
        year, a `date`, a `datetime` or a `Period`. A window is a time, or a pair of them.

        Args:
            k: the most hits to return.
            max_tokens: the most tokens that the context may take, by an estimate.
            only: the one kind of item to search.
            where: the metadata that an item must have. A list stands for any of its values.
            conversation: keep only its messages, and the statements drawn from them.
            asked_by: who "I" is in the question.
            as_of: keep only what held at this time, or had happened by then.
            valid_during: keep only what held at some instant of this window.
            valid_throughout: keep only what held at every instant of this window.
            known_at: use only what was known at this time.
            learned_after: keep only what was learned after this time.
            learned_before: keep only what was learned before this time.
            recorded_at: use only what had been written by this time, whenever it was learned.
            certainly: leave out what only possibly meets the time clauses.
            trace: keep a trace of what is shown, which counts as a use for `decay`.
            trace_id: the id of that trace, and of the line in the telemetry log.
            session_id: an id of yours, for the telemetry log.
            with_ids: show each statement's and note's id in the context, for a model to `forget`.
        """
        from hitherto.memory.recall.filters import ItemFilter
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
        memory, within = self._connection.memory, ItemFilter.of(where, conversation)
        ranking = Ranking(memory, when, question, only, within=within, asked_by=asked_by)
        return recall(ranking, k, max_tokens, trace, trace_id, session_id, with_ids)

    @served
    def embed(self, *, progress: Progress | None = None) -> int:
        """Embed now what the next recall would have to. Returns how many texts that was.

        Args:
            progress: a function that is called with how much is done, and the total.
        """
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
        metadata: Mapping[str, Any] | None = None,
    ) -> Note:
        """Store a note in free text, link it as `similar` to those nearest to it, and return it.

        Only `revise` changes its text. A model, if there is one, fills in what you leave out, and
        may change the keywords, tags and context of the linked notes. The same text with no `id` is
        the same note again, and updates it with the keywords, tags and so on that you give.

        Args:
            tags: its topics. One that is another spelling of a tag in use becomes that one.
            keywords: further words by which it is found.
            context: a line on what the note is about.
            significance: why it matters.
            emotions: the feelings in it.
            reflection: what may be learned from it.
            importance: from 1 to 10.
            id: its id. By default, one is generated.
            at: when it was learned. By default, now.
            metadata: a small JSON object of your own.
        """
        from hitherto.memory.notes.writing import note

        given = {"tags": tags, "keywords": keywords, "context": context, "emotions": emotions}
        given |= {"significance": significance, "reflection": reflection}
        return note(self._connection.memory, text, id, at, importance, given, metadata)

    @served
    def roll_back_note(self, id: str, version: int | None = None) -> None:
        """Restore a note's keywords, tags and context to a version: by default, the one before.

        Versions count from 1, and the query `notes #id` lists them.
        """
        from hitherto.memory.notes.writing import roll_back

        roll_back(self._connection.memory, id, version)

    @served
    def decay(self, half_life: float = 90, *, dry_run: bool = False) -> Rows:
        """Lower the rank in recall of what is old and unused. Returns a row for each change.

        Args:
            half_life: the days in which an item's strength halves. Importance and use both slow
                that, and an importance of 8 or more stops it.
            dry_run: return the same rows, and write nothing.
        """
        from hitherto.memory.lifecycle import decay

        return decay(self._connection.memory, half_life, dry_run)

    @served
    def forget(
        self,
        *ids: str,
        below: float | None = None,
        with_statements: bool = False,
        dry_run: bool = False,
    ) -> Rows:
        """Take the items with these ids out of recall, and return a row for each.

        Nothing is destroyed: `find` still sees them, and `restore` brings them back.

        Args:
            below: also take every item whose strength has decayed below this number.
            with_statements: also take each statement that is drawn only from such messages or
                chunks.
            dry_run: return the same rows, and write nothing.
        """
        from hitherto.memory.forgetting import forget

        return forget(self._connection.memory, ids, below, with_statements, dry_run)

    @served
    def restore(self, *ids: str, dry_run: bool = False) -> Rows:
        """Bring these ids back to recall at full strength, and return a row for each.

        With no ids, it restores all that is forgotten.

        Args:
            dry_run: return the same rows, and write nothing.
        """
        from hitherto.memory.forgetting import restore

        return restore(self._connection.memory, ids, dry_run)

    @served
    def consolidate(self, *, dry_run: bool = False) -> Rows:
        """Gather repeats and related statements under new notes. Returns a row for each note.

        Args:
            dry_run: return the same rows, and write nothing.
        """
        from hitherto.memory.notes.tidying import consolidate

        return consolidate(self._connection.memory, dry_run)

    @served
    def merge_notes(self, *, dry_run: bool = False) -> Rows:
        """Forget each note that says nothing beyond another. Returns a row for each such pair.

        The note that is kept takes the other's tags.

        Args:
            dry_run: return the same rows, and write nothing.
        """
        from hitherto.memory.notes.tidying import merge_notes

        return merge_notes(self._connection.memory, dry_run)

    @served
    def prune_notes(self, days: float = 180, *, dry_run: bool = False) -> Rows:
        """Forget the notes older than `days` that are unimportant, unlinked and never shown.

        Returns a row for each. A note counts as shown only if a trace shows it.

        Args:
            dry_run: return the same rows, and write nothing.
        """
        from hitherto.memory.notes.tidying import prune_notes

        return prune_notes(self._connection.memory, days, dry_run)
