"""The stored messages by conversation, for one ingest. Each is read when it is first needed."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hitherto.graph.reading.records import Entry, entries, entries_under
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.records import Message
from hitherto.store.lookups import about

_ByTexts = dict[tuple[str, ...], list[str]]


class StoredMessage(NamedTuple):
    """What was said and when, by which messages are compared whatever their ids and speakers."""

    text: str
    at: int

    @staticmethod
    def of(entry: Entry[Message]) -> StoredMessage:
        """The text and the time of a message in the ledger."""
        return StoredMessage(entry.record.text, entry.learned_at)


class Conversations:
    """A cache of the stored conversations, which lasts for one ingest."""

    def __init__(self) -> None:
        self.taken: set[str] = set()
        """The conversations that a chat with no times has already been matched to."""
        self._messages: dict[str, list[Entry[Message]]] = {}
        self._having: dict[StoredMessage, set[str]] | None = None
        self._by_file: dict[str, dict[int, _ByTexts]] = {}
        self._writer: Writer

    def seen_by(self, writer: Writer) -> Conversations:
        """Read through this writer's transaction from now on. Returns itself."""
        self._writer = writer
        return self

    def add(self, stored: Iterable[Entry[Message]]) -> None:
        """Take note of messages that have just been stored."""
        for entry in stored:
            name = entry.record.conversation
            if name and (name in self._messages or self._having is not None):
                self._messages.setdefault(name, []).append(entry)
                if self._having is not None:
                    self._having[StoredMessage.of(entry)].add(name)

    def messages(self, name: str) -> list[Entry[Message]]:
        """The stored messages of a conversation; none, if there is no such conversation."""
        if name not in self._messages and self._having is None:
            reader, space = self._writer.tx.overlay, self._writer.space
            self._messages[name] = entries_under(
                reader, [space], [about("conversation", name)], Message
            )
        return self._messages.get(name, [])

    def having(self) -> Mapping[StoredMessage, set[str]]:
        """The conversations in which each thing was said. The first call reads every message."""
        if self._having is None:
            self._messages, self._having = {}, defaultdict(set)
            self.add(entries(self._writer.tx.overlay, [self._writer.space], Message))
        return self._having

    def from_file(self, name: str) -> Mapping[int, _ByTexts]:
        """The conversations from a file of the same name as this one's, by length and by texts."""
        if (file := _file_of(name)) not in self._by_file:
            found = self._by_file[file] = defaultdict(lambda: defaultdict(list))
            if self.messages(file) or self.messages(f"{file}/1"):
                self.having()
                for other, own in self._messages.items():
                    if _file_of(other) == file:
                        found[len(own)][tuple(message.text for message, _ in own)].append(other)
        return self._by_file[file]


def _file_of(conversation: str) -> str:
    """The name of a conversation's file: its own name without a folder or a closing number."""
    return re.sub(r"/\d+$", "", conversation).rpartition("/")[2]
