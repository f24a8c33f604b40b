"""Which stored conversation a chat is, where its export gives it no id.

A name is not enough: two chats may both be `chat.json`, and one chat may come again as
`chat (1).zip`. So the messages decide.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import NamedTuple

from hitherto.errors import counted, quoted
from hitherto.extractors.texts.parts import ChatMessage
from hitherto.graph.ledger import Entry, entries, filed
from hitherto.graph.writer import Writer
from hitherto.ontology.instants import HOUR
from hitherto.ontology.names import digest
from hitherto.ontology.records import Message
from hitherto.store.lookups import about

_ENOUGH_FROM_ONE = 5  # shared messages; fewer may have been sent to several chats at once


class Said(NamedTuple):
    text: str
    at: int


class Identified(NamedTuple):
    messages: list[ChatMessage]
    """Under the stored conversation's name, and with the ids of those that it already has."""
    notice: str | None = None


class Conversations:
    """The stored messages by conversation, for one ingest. Each is read when it is first needed."""

    def __init__(self) -> None:
        self._messages: dict[str, list[Entry[Message]]] = {}
        self._having: dict[Said, set[str]] | None = None
        """Once all are read: the conversations in which each thing was said."""
        self._taken: set[str] = set()

    def add(self, stored: Iterable[Entry[Message]]) -> None:
        """Take note of messages that have just been stored."""
        for entry in stored:
            name = entry.record.conversation
            if name and (name in self._messages or self._having is not None):
                self._messages.setdefault(name, []).append(entry)
                if self._having is not None:
                    self._having[_said(entry)].add(name)

    def identify_untimed(
        self, writer: Writer, name: str, folder: str, messages: list[ChatMessage]
    ) -> Identified:
        """A chat with no times is a stored one of its name, if one of the two has all the other's
        messages or they share over half. Otherwise it gets its folder, or a number, in front.
        """
        best, most, differs = None, 0.0, 0
        for other in chain([name, f"{folder}/{name}"], (f"{n}/{name}" for n in count(2))):
            theirs = {message.id for message, _ in self._of(writer, other)}
            if not theirs:
                break
            if other in self._taken:
                continue
            ours = {_moved(message, other).ids[0] for message in messages}
            share = len(ours & theirs) / len(ours | theirs)
            if share > most and (share > 0.5 or ours <= theirs or theirs <= ours):
                best, most, differs = other, share, len(theirs - ours)
            if most == 1:
                break
        self._taken.add(chosen := best or other)
        notice = None
        if best and differs:
            lacked = counted(differs, "message")
            notice = f"it is taken for the conversation {quoted(best)}, though it lacks {lacked}"
        elif not best and other != name:
            notice = f"it is stored as {quoted(other)}, since {quoted(name)} is another chat"
        return Identified([_moved(message, chosen) for message in messages], notice)

    def identify_timed(
        self, writer: Writer, name: str, messages: list[ChatMessage], said: Sequence[Said]
    ) -> Identified:
        """A chat with times is the stored one of its name; or, if there is none, the one that it
        agrees with. `said` has the text and the instant of each message.
        """
        chosen = name if self._of(writer, name) else self._renamed(writer, messages, said) or name
        stored = self._of(writer, chosen)
        messages = [_moved(message, chosen) for message in messages]
        ids = {id for message in messages for id in message.ids}
        known = {message.id for message, _ in stored} & ids
        others: dict[Said, list[str]] = defaultdict(list)
        for entry in reversed(stored):
            if entry.record.id not in known:
                others[_said(entry)].append(entry.record.id)
        new = []
        for index, message in enumerate(messages):
            if known.isdisjoint(message.ids) and others.get(said[index]):
                # Only its speaker's name, or its file's, has changed.
                messages[index] = message._replace(ids=[others[said[index]].pop()])
            elif known.isdisjoint(message.ids):
                new.append(said[index])
        if chosen != name:
            shared = counted(len(messages) - len(new), "message")
            notice = f"{name} is taken for the conversation {quoted(chosen)}: they share {shared}"
            return Identified(messages, notice)
        unmatched = [one for one, ids in others.items() if ids]
        return Identified(messages, _doubt(name, new, unmatched, len(new) < len(messages)))

    def _renamed(
        self, writer: Writer, messages: list[ChatMessage], said: Sequence[Said]
    ) -> str | None:
        """The conversation with which a chat shares half of what was said while both went on."""
        having = self._read_all(writer)
        speakers = {
            one: message.fields.get("speaker") for one, message in zip(said, messages, strict=True)
        }
        names = Counter(name for one in speakers for name in sorted(having.get(one, ())))
        for name, shared in names.most_common():
            stored = self._messages[name]
            voices = {
                (entry.record.speaker, entry.record.role)
                for entry in stored
                if speakers.get(_said(entry), "") == entry.record.speaker
            }
            theirs = set(map(_said, stored))
            if (len(voices) > 1 or shared >= _ENOUGH_FROM_ONE) and 2 * shared >= len(
                set().union(*_meanwhile(speakers, theirs))
            ):
                return name
        return None

    def _of(self, writer: Writer, name: str) -> list[Entry[Message]]:
        if name not in self._messages and self._having is None:
            term = about("conversation", name)
            self._messages[name] = filed(writer.tx.overlay, [writer.space], [term], Message)
        return self._messages.get(name, [])

    def _read_all(self, writer: Writer) -> dict[Said, set[str]]:
        if self._having is None:
            self._messages, self._having = {}, defaultdict(set)
            self.add(entries(writer.tx.overlay, [writer.space], Message))
        return self._having


def _said(entry: Entry[Message]) -> Said:
    return Said(entry.record.text, entry.learned_at)


def _moved(message: ChatMessage, conversation: str) -> ChatMessage:
    """The message in a conversation of another name, where it has an id of its own."""
    if message.fields["conversation"] == conversation:
        return message
    id = f"m{digest(message.ids[0], conversation)}"
    return message._replace(fields=message.fields | {"conversation": conversation}, ids=[id])


def _meanwhile(ours: Iterable[Said], theirs: Iterable[Said]) -> list[set[Said]]:
    """What each of two chats has from the time that both cover."""
    chats = [set(ours), set(theirs)]
    first = max(min(one.at for one in chat) for chat in chats)
    last = min(max(one.at for one in chat) for chat in chats)
    return [{one for one in chat if first <= one.at <= last} for chat in chats]


def _doubt(name: str, new: list[Said], unmatched: list[Said], any_shared: bool) -> str | None:
    """Why a chat's new messages may not belong with the stored ones that it lacks."""
    if not (new and unmatched):
        return None
    past_the_hour = {(one.text, one.at % HOUR) for one in unmatched}
    repeated = sum((one.text, one.at % HOUR) in past_the_hour for one in new)
    if 2 * repeated > len(new):
        return (
            f"{quoted(name)} already has {counted(repeated, 'message')} of it at other dates or "
            "times; if those are wrong, `erase source` the conversation and ingest it again"
        )
    if not any_shared and all(_meanwhile(new, unmatched)):
        return (
            f"it is added to the conversation {quoted(name)}, which has other messages from the "
            "same time; to keep two chats apart, give them different names"
        )
    return None
