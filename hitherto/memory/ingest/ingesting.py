"""Ingesting files. One that cannot be read is named and skipped, and the others go on."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from hitherto.errors import Error, FileError, ReadOnlyError, StoreError, listed
from hitherto.extractors.texts.chats import exports
from hitherto.extractors.texts.chats.accounts import Accounts
from hitherto.extractors.texts.chats.json_chats import NoChatError
from hitherto.extractors.texts.file_reader import FileReader
from hitherto.extractors.texts.memories.exported import Memories
from hitherto.extractors.texts.parts import Chat, DocumentText, SkipReason
from hitherto.extractors.texts.places import FileListing, FilePlace
from hitherto.files import File, checked_file, path_of
from hitherto.graph.access import Access
from hitherto.graph.reading.ledger import ledgers
from hitherto.graph.transactions import registry
from hitherto.instruments import measured
from hitherto.memory.context import MemoryContext
from hitherto.memory.extraction import queue
from hitherto.memory.ingest import chats, documents
from hitherto.memory.ingest.conversations import Conversations
from hitherto.memory.ingest.document_files import StoredDocuments
from hitherto.memory.ingest.documents import DocumentFile
from hitherto.memory.ingest.memories import MemoryFiles, owners_notices
from hitherto.memory.ingest.report import ReportBuilder
from hitherto.ontology.claims.claim import NO_SPACE
from hitherto.ontology.claims.metadata import checked_metadata
from hitherto.ontology.claims.records import Document
from hitherto.ontology.names import checked_name
from hitherto.ontology.time.instants import find_zone
from hitherto.progress import Progress
from hitherto.results.memory import Ingested

_STEPS = 1000  # of progress, for each file


class IngestOptions(NamedTuple):
    """The arguments of `ingest` that say how files are read and stored."""

    at: object = None
    extract: bool = True
    wait: bool = True
    encoding: str | None = None
    dayfirst: bool | None = None
    timezone: str | None = None
    prune: bool = False
    metadata: Mapping[str, Any] | None = None


@measured("ingest")
def ingest(
    memory: MemoryContext,
    given: Iterable[object],
    options: IngestOptions,
    dry_run: bool,
    progress: Progress | None,
    listing: FileListing | None = None,
) -> Ingested:
    """Store files as chats or documents, extract them, and report what became of each.

    A file that cannot be read is an error only if no file can. A dry run works on a copy in memory.
    """
    files = [f.absolute() if isinstance(f, Path) else f for f in map(checked_file, given)]
    if dry_run:
        with _scratch(memory) as copy:
            return ingest(copy, files, options._replace(wait=True), False, progress, listing)
    return _Ingesting(
        memory, files, listing or FileListing.from_paths(files), options, progress
    ).run()


class _Ingesting:
    """One ingest of some files."""

    def __init__(
        self,
        memory: MemoryContext,
        files: list[File],
        listing: FileListing,
        options: IngestOptions,
        progress: Progress | None,
    ) -> None:
        self._memory, self._options, self._progress = memory, options, progress
        self._files = list(zip(files, listing.places, strict=True))
        self._presence = listing.presence
        self._builder = ReportBuilder(listing.unread)
        accounts = Accounts(partial(chats.stored_accounts, memory))
        self._reader = FileReader(options.encoding, options.dayfirst, accounts)
        given = options.timezone
        zone = None if given is None else find_zone(checked_name(given, "a time zone"))
        self._metadata: dict[str, Any] = json.loads(checked_metadata(options.metadata))
        self._chat_options = chats.ChatOptions(
            options.at, options.extract, options.wait, zone, self._metadata
        )
        self._conversations = Conversations()
        self._undecided: list[DocumentFile] = []
        self._memories: list[tuple[str, Memories]] = []
        """The exports of other memory systems, by name. They wait until all are read."""
        self._texts: dict[str, str] = {}
        """By digest, the path of a file that has that text."""
        self._done = 0

    def run(self) -> Ingested:
        """Take each file, then those that may be moved and edited, then the documents left over."""
        folders = exports.unzipped({path_of(file) for file, _ in self._files})
        unzipped: dict[PurePath | None, list[File]] = defaultdict(list)
        for file, _ in self._files:
            unzipped[folders.get(path_of(file))].append(file)
        for file, place in self._files:
            if (folder := folders.get(path_of(file))) is None:
                with self._step(place.path):
                    self._take_file(file, place)
            elif members := unzipped.pop(folder, None):
                with self._step(folder.name, len(members)):
                    chat = self._reader.read_unzipped(folder, members)
                    self._take_chat(folder.name, folder.name, chat)
        self._take_memories()
        # Only now is it known which documents no file has unchanged.
        self._done -= len(self._undecided)
        edited = self._stored.take_edited(self._undecided) if self._undecided else {}
        for index, document in enumerate(self._undecided):
            with self._step(document.place.path):
                self._take_document(document, edited.get(index) or self._stored.at(document))
        if self._presence:
            for left in self._stored.left():
                self._take_left(left)
            for left, neighbour in self._stored.left_in_moving():
                self._take_left(documents.move_with_folder(self._memory, left, neighbour))
        return self._builder.finished()

    @cached_property
    def _stored(self) -> StoredDocuments:
        places = (documents.locations(path_of(file), place) for file, place in self._files)
        given = {one for two in places for one in two}
        return StoredDocuments(self._memory, self._presence, given, self._options.prune)

    @contextmanager
    def _step(self, name: str, files: int = 1) -> Iterator[None]:
        """Count some files as done. An error skips them, unless it is the store's own."""
        try:
            yield
        except (StoreError, ReadOnlyError):
            raise
        except Error as error:
            self._builder.skipped(name, str(error))
            self._builder.passed_over[SkipReason.UNREADABLE] += files
        self._done += files
        self._advance(0, 1)

    def _advance(self, done: int, total: int) -> None:
        """Report progress, with `done` of `total` as the share of the current file."""
        if self._progress:
            steps = self._done * _STEPS + done * _STEPS // max(total, 1)
            self._progress(steps, len(self._files) * _STEPS)

    def _take_file(self, file: File, place: FilePlace) -> None:
        """Read a file and store it, or put it off if it may be a moved and edited document."""
        try:
            found = self._reader.read(file)
        except NoChatError:
            if not place.in_folder:
                raise
            self._builder.unread[SkipReason.NO_CHAT].append(place.path)
            return
        if isinstance(found, Chat):
            if isinstance(found, Memories):
                self._memories.append((place.path, found))
                self._done -= 1
            else:
                folder = place.path.rpartition("/")[0] or path_of(file).parent.name
                self._take_chat(place.path, folder, found)
            self._retire_replaced(DocumentFile(path_of(file), place, DocumentText(None, [])))
            return
        self._builder.notice(place.path, found.notices)
        self._builder.passed_over.update(found.passed_over)
        document = DocumentFile(path_of(file), place, found)
        known = self._stored.at(document)
        if not (known and known.pages):
            if moved := self._stored.take_moved(document):
                known = moved
            elif self._stored.may_be_edited(document):
                self._undecided.append(document)
                return
        self._take_document(document, known)

    def _take_document(self, document: DocumentFile, known: Document | None) -> None:
        """Store a document. An empty file is stored only if it empties a known document."""
        place = document.place
        if document.blocks or (known and known.pages):
            self._store(document, known)
        elif known or place.in_folder:
            self._builder.unread[SkipReason.EMPTY_FILE].append(place.path)
            self._builder.any_read |= bool(known)
        else:
            raise FileError(f"{place.path} has no text")

    def _take_chat(self, name: str, folder: str, chat: Chat) -> None:
        """Store and extract a chat's messages, and add what came of them to the report."""
        if not (chat.messages or chat.passed_over.total() or isinstance(chat, Memories)):
            raise FileError(f"{name} has no text")
        builder = self._builder
        new, parts = chats.store(
            self._memory, chat, folder, self._conversations, self._chat_options, self._advance
        )
        builder.any_read |= bool(parts) or not chat.odd
        builder.report.messages += new
        builder.passed_over.update(chat.passed_over)
        for text in chat.odd:
            builder.skipped(name, text)
        builder.notice(name, chat.notices)
        builder.extracted(name, parts)

    def _take_memories(self) -> None:
        """Store other memory systems' exports: every file's entities, and then all else."""
        exported = [found for _, found in self._memories]
        files, ready = MemoryFiles(self._memory, self._chat_options, exported), []
        for name, found in self._memories:
            with self._step(name, 0):
                files.store_entities(found)
                ready.append((name, found))
        self._done += len(exported) - len(ready)
        for name, found in ready:
            with self._step(name):
                self._builder.extracted(name, [written := files.store_statements(found)])
                self._builder.any_read |= bool(found.entities or written.statements)
                files.prepare_messages(found)
                self._take_chat(name, "", found)
        names = listed((name for name, found in ready if found.owners), limit=3)
        self._builder.notice(names, owners_notices(exported))

    def _retire_replaced(self, file: DocumentFile) -> None:
        """Retire the document that was read from this place, since the file is a chat now."""
        if (known := self._stored.at(file)) and known.pages:
            notices = ["it is a chat now, so the document that it was is retired"]
            documents.retire(self._memory, known, self._options.at, notices)
            self._builder.retired(file.place.path, notices)

    def _store(self, file: DocumentFile, known: Document | None) -> None:
        """Store a document, extract its chunks, and add both to the report."""
        options, builder, name = self._options, self._builder, file.place.path
        notices: list[str] = []
        stored = documents.store(
            self._memory, file, known, options.at, options.extract, builder.report.usage, notices
        )
        if self._metadata:
            documents.tag(self._memory, stored, self._metadata, notices)
        self._texts[file.digest] = name
        builder.stored(file, stored)
        builder.notice(name, notices)
        parts = queue.extract(self._memory, stored.chunks, options.wait, self._advance)
        builder.extracted(name, parts)

    def _take_left(self, document: Document) -> None:
        """Report a document whose file is gone. It is retired if pruning, or if a copy was read."""
        notices: list[str] = []
        path, copy = document.path or document.id, self._texts.get(document.digest)
        if retired := bool(copy or self._options.prune):
            documents.retire(self._memory, document, self._options.at, notices)
        self._builder.left(path, retired, copy)
        self._builder.notice(path, notices)


@contextmanager
def _scratch(memory: MemoryContext) -> Iterator[MemoryContext]:
    """Yield a copy of the space in memory, for a dry run.

    A transaction would not do, since no model is called inside one.
    """
    copy = registry.acquire(None, memory.access.graph.store.settings, read_only=False)
    try:
        with memory.view() as view, copy.writing(memory.access.space) as transaction:
            transaction.lock_all()
            for claim in ledgers(view.reader, (NO_SPACE, memory.access.space)):
                transaction.copy(claim)
        yield replace(memory, access=Access(copy, memory.access.rights.writable()))
    finally:
        registry.release(copy)
