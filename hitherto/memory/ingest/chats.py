"""Storing the messages of a chat from a file, each at most once."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any, NamedTuple

from msgspec.structs import replace

from hitherto.errors import FileError, InvalidError, LimitError, counted
from hitherto.extractors.texts.parts import Chat, ChatMessage, SkipReason
from hitherto.graph.reading.records import Entry, entries
from hitherto.graph.transactions.gc_tuning import Loading
from hitherto.graph.writing.writer import Writer
from hitherto.memory.context import MemoryContext
from hitherto.memory.ingest.chat_identity import Identified, identify_timed, identify_untimed
from hitherto.memory.ingest.conversations import Conversations, StoredMessage
from hitherto.memory.metadata import add_metadata
from hitherto.memory.remembering import extract_stored, store_message, store_version
from hitherto.ontology.claims.records import Message
from hitherto.ontology.time.instants import DAY, to_datetime
from hitherto.ontology.time.period import instant_period, to_period
from hitherto.progress import Progress
from hitherto.results.memory import Remembered

_ELSEWHERE = timezone(timedelta(hours=1))


class ChatOptions(NamedTuple):
    """The options of an ingest that bear on chats."""

    at: object
    extract: bool
    wait: bool
    zone: tzinfo | None
    """The zone of the chat's clock times, if it was given."""
    metadata: Mapping[str, Any]
    """For every message, on top of any that it has of its own."""


def stored_accounts(memory: MemoryContext) -> Iterator[tuple[str, str]]:
    """The account and the speaker of each stored message that has both."""
    with memory.own().view() as view:
        found = entries(view.reader, view.spaces, Message)
    for message, _ in sorted(found, key=lambda entry: entry.claim.seq):
        if message.account and message.speaker:
            yield message.account, message.speaker


def store(
    memory: MemoryContext,
    chat: Chat,
    folder: str,
    conversations: Conversations,
    options: ChatOptions,
    progress: Progress,
) -> tuple[int, list[Remembered]]:
    """Store and extract a chat's messages. Returns how many were new, and a report for each.

    Notices and refusals are added to `chat`. `folder` is the one that its file is in.
    """
    started = time.perf_counter()
    with Loading():
        done = memory.access.write(lambda w: _Storing(w, options).run(chat, folder, conversations))
    conversations.add(done.new)
    chat.skip(SkipReason.STORED, len(done.stored) - len(done.new) - done.replaced)
    chat.notices += done.notices
    for place, error in done.refused:
        chat.refuse(place, error)
    if done.assumed_zone:
        chat.notices.append(
            f"its times have no zone, and are taken as {done.assumed_zone}, the store's; "
            "`--timezone` gives another"
        )
    if done.edited:
        changed = counted(done.edited, "stored message")
        chat.notices.append(f"the text of {changed} has changed, and both forms are kept")
    if done.replaced:
        later = counted(done.replaced, "stored message")
        chat.notices.append(f"a later text has taken the place of {later}")
    if done.retagged:
        changed = counted(done.retagged, "stored message")
        chat.notices.append(f"the metadata of {changed} has changed")
    if done.at_other_times:
        chat.notices.append(
            f"the store has {counted(done.at_other_times, 'message')} of it from another time "
            "zone; to move them, `erase source` the conversation and ingest it again"
        )
    pairs = [(entry, None) for entry in dict.fromkeys(done.stored)]
    return len(done.new), extract_stored(memory, pairs, options.wait, None, progress, started)


class _Storing:
    """Stores one chat in one transaction, and keeps what came of its messages."""

    def __init__(self, writer: Writer, options: ChatOptions) -> None:
        self._writer, self._options = writer, options
        self.stored: list[Entry[Message]] = []
        self.refused: list[tuple[str, Exception]] = []
        self.new: list[Entry[Message]] = []
        self.notices: list[str] = []
        self.at_other_times = self.retagged = self.edited = self.replaced = 0
        self.assumed_zone: tzinfo | None = None
        self._known: dict[str, Entry[Message]] = {}
        self._firsts: dict[str, Message] = {}
        """The stored messages as they were before any `revise`."""

    def run(self, chat: Chat, folder: str, conversations: Conversations) -> _Storing:
        """Decide which conversation each message is in, and store the new ones. Returns itself."""
        writer = self._writer
        if not all(message.fields.get("at") for message in chat.messages):
            writer.tx.stamp(self._options.at)  # if that is wrong, it is no one message's fault
        by_name: dict[str, list[ChatMessage]] = defaultdict(list)
        for message in chat.messages:
            by_name[str(message.fields["conversation"])].append(message)
        messages, stored = [], conversations.seen_by(writer)
        for name, own in by_name.items():
            found = Identified(own)
            if name in chat.without_id and all(message.fields.get("at") for message in own):
                said, in_parts = [*map(self._said, own)], name in chat.in_parts
                found = identify_timed(stored, name, folder, own, said, in_parts)
            elif name in chat.without_id:
                found = identify_untimed(stored, name, folder, own)
            messages += found.messages
            self.notices += filter(None, [found.notice])
        if not chat.without_id:  # the file's own order, which may run across conversations
            messages = chat.messages
        forms = [*messages, *(message.edit for message in messages if message.edit)]
        ids = {id for message in forms for id in message.ids}
        for entry in entries(writer.tx.overlay, [writer.space], Message, ids):
            self._known[entry.record.id] = entry
            self._firsts.setdefault(entry.record.id, entry.record)
        for message in messages:
            try:
                self._store(message)
            except (InvalidError, LimitError) as error:
                self.refused.append((message.place, error))
        return self

    def _said(self, message: ChatMessage) -> StoredMessage:
        """A message's text and instant, to compare with those that are stored."""
        tx, at = self._writer.tx, message.fields["at"]
        try:
            instant = to_period(at, self._options.zone or tx.zone, tx.now).first
        except InvalidError:  # it is refused when its turn comes
            instant = tx.now
        return StoredMessage(message.fields["text"], instant)

    def _store(self, message: ChatMessage) -> None:
        """Store a message, unless one of its ids is stored already."""
        options, tx = self._options, self._writer.tx
        at = message.fields.get("at")
        instant = self._from_clock(at)
        metadata = {**message.fields.get("metadata", {}), **options.metadata}
        if old := next((self._known[id] for id in message.ids if id in self._known), None):
            first, text = self._firsts.get(old.record.id, old.record), message.fields["text"]
            if message.is_dated_edit and first.account == message.account:
                if text != old.record.text:
                    self._store_edit(message, old, metadata)
                    return
            elif message.edit and (first.text, first.account) != (text, message.account):
                is_new = message.edit.ids[0] not in self._known
                self._store(message.edit)
                self.edited += is_new
                return
            self.at_other_times += bool(options.zone) and instant not in (None, old.learned_at)
            if metadata:
                self.retagged += add_metadata(self._writer, old.record.id, metadata, tx.stamp())
            self.stored.append(old)
            return
        if instant is not None and options.zone:
            at = (to_datetime(instant) or datetime.min).astimezone(options.zone)
        elif instant is not None:
            self.assumed_zone = tx.zone
            if tx.now < instant <= tx.now + DAY:  # then all the others would be wrong too
                raise FileError(
                    f"{message.place}: {at} is still to come in {tx.zone}",
                    "give the chat's zone, like `--timezone Asia/Tokyo`",
                )
        fields: dict[str, Any] = message.fields | {"id": message.ids[0], "at": at or options.at}
        fields["metadata"] = metadata
        if not options.extract:
            fields["extract"] = False
        entry = self._known[message.ids[0]] = store_message(self._writer, fields, message.account)
        self.stored.append(entry)
        self.new.append(entry)

    def _store_edit(self, new: ChatMessage, old: Entry[Message], metadata: dict[str, Any]) -> None:
        """Store another text for a message as its next version, unless that is the older."""
        writer, fields = self._writer, new.fields
        instant = self._from_clock(fields["at"])
        stamp = writer.tx.stamp(fields["at"] if instant is None else instant_period(instant))
        if stamp.learned > old.learned_at:
            self.retagged += add_metadata(writer, old.record.id, metadata, writer.tx.stamp())
            extract = fields["extract"] and self._options.extract
            message = replace(
                old.record, text=fields["text"], extract=extract, said_at=stamp.learned
            )
            old = self._known[message.id] = store_version(writer, message, stamp)
            self.replaced += 1
        self.stored.append(old)

    def _from_clock(self, at: object) -> int | None:
        """The instant of a time that has no zone of its own; None for any other."""
        tx = self._writer.tx
        if at is None or (isinstance(at, datetime) and at.tzinfo):
            return None
        if not isinstance(at, datetime):
            here, there = (to_period(at, zone, tx.now) for zone in (UTC, _ELSEWHERE))
            if here.first == there.first:
                return None
        return to_period(at, self._options.zone or tx.zone, tx.now).first
