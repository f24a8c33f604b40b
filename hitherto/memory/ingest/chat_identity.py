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
from hitherto.memory.ingest.conversations import Conversations, StoredMessage
from hitherto.ontology.names import digest
from hitherto.ontology.time.instants import HOUR

_MANY = 5  # shared messages, which outweigh a speaker's other name


class Identified(NamedTuple):
    """A chat's messages, placed in the conversation that it was found to be."""

    messages: list[ChatMessage]
    """Under the stored conversation's name, and with the ids of those that it already has."""
    notice: str | None = None


def identify_untimed(
    stored: Conversations, name: str, folder: str, messages: list[ChatMessage]
) -> Identified:
    """Decide which conversation a chat with no times is.

    It is a stored one of its name, if one of the two has all the other's messages or they share
    over half; or one from a file of the same name that it carries on. Otherwise it is new.
    """
    namesakes, free = _namesakes(stored, name, folder)
    best, most, lacked = None, 0.0, 0
    for other in (other for other in namesakes if other not in stored.taken):
        theirs = {message.id for message, _ in stored.messages(other)}
        ours = {_moved(message, other).ids[0] for message in messages}
        share = len(ours & theirs) / len(ours | theirs)
        if share > most and (share > 0.5 or ours <= theirs or theirs <= ours):
            best, most, lacked = other, share, len(theirs - ours)
    if (lacked or not best) and (earlier := _carried_on(stored, name, messages)):
        stored.taken.add(earlier)
        moved = [_moved(message, earlier) for message in messages]
        for index, (old, _) in enumerate(stored.messages(earlier)):
            moved[index] = moved[index]._replace(ids=[old.id])
        return Identified(moved)
    stored.taken.add(chosen := best or free)
    notice = None if best else _set_apart(name, free)
    if lacked:
        missing = counted(lacked, "message")
        notice = f"it is taken for the conversation {quoted(best)}, though it lacks {missing}"
    return Identified([_moved(message, chosen) for message in messages], notice)


def identify_timed(
    stored: Conversations,
    name: str,
    folder: str,
    messages: list[ChatMessage],
    said: Sequence[StoredMessage],
    in_parts: bool,
) -> Identified:
    """Decide which conversation a chat with times is.

    It is the stored one that it agrees with; or else the one of its name, unless that has other
    messages from the same time. `said` has each message's text and instant.
    """
    namesakes, free = _namesakes(stored, name, folder)
    for other in namesakes:
        if (comparison := _Comparison(stored, other, messages, said)).agrees():
            return Identified(comparison.messages)
    if not (in_parts and namesakes) and (renamed := _renamed(stored, messages, said)):
        comparison = _Comparison(stored, renamed, messages, said)
        shared = counted(len(messages) - len(comparison.new), "message")
        notice = f"{name} is taken for the conversation {quoted(renamed)}: they share {shared}"
        return Identified(comparison.messages, notice)
    if not namesakes:
        return Identified(messages)
    comparison = _Comparison(stored, name, messages, said)
    if repeated := comparison.at_other_times():
        notice = (
            f"{quoted(name)} already has {counted(repeated, 'message')} of it at other dates or "
            "times; if those are wrong, `erase source` the conversation and ingest it again"
        )
    elif not in_parts and all(comparison.meanwhile()):
        return Identified([_moved(message, free) for message in messages], _set_apart(name, free))
    elif in_parts and comparison.shares_a_speaker():
        return Identified(comparison.messages)
    else:
        notice = (
            f"it is added to the conversation {quoted(name)}, for its name alone; "
            "to keep two chats apart, give them different names"
        )
    return Identified(comparison.messages, notice)


class _Comparison:
    """Compares a chat with times to a stored conversation: what they share, and what is new."""

    def __init__(
        self,
        stored: Conversations,
        name: str,
        messages: list[ChatMessage],
        said: Sequence[StoredMessage],
    ) -> None:
        self._stored = stored.messages(name)
        self.messages = [_moved(message, name) for message in messages]
        self.new: list[StoredMessage] = []
        ids = {id for message in self.messages for id in message.ids}
        known = {e.record.id: StoredMessage.of(e) for e in self._stored if e.record.id in ids}
        self._shared = set(known.values())
        others: dict[StoredMessage, list[str]] = defaultdict(list)
        for entry in reversed(self._stored):
            if entry.record.id not in known:
                others[StoredMessage.of(entry)].append(entry.record.id)
        for index, message in enumerate(self.messages):
            if not known.keys().isdisjoint(message.ids):
                continue
            if others.get(said[index]):  # only its speaker's name, or its file's, has changed
                self.messages[index] = message._replace(ids=[others[said[index]].pop()])
                self._shared.add(said[index])
            else:
                self.new.append(said[index])
        self._unmatched = [one for one, left in others.items() if left]

    def agrees(self) -> bool:
        """Whether they share over half of what was said while both went on, or nothing is new."""
        differing = set().union(*self.meanwhile()) - self._shared
        return not self.new or len(self._shared) > len(differing)

    def meanwhile(self) -> list[set[StoredMessage]]:
        """The messages of the chat, and of the stored one, from the time that both cover."""
        chats = [{*self._shared, *self.new}, {*self._shared, *self._unmatched}]
        first = max(min(one.at for one in chat) for chat in chats)
        last = min(max(one.at for one in chat) for chat in chats)
        return [{one for one in chat if first <= one.at <= last} for chat in chats]

    def at_other_times(self) -> int:
        """How many new messages are stored on another day or at another hour, if most are."""
        past_the_hour = {(one.text, one.at % HOUR) for one in self._unmatched}
        repeated = sum((one.text, one.at % HOUR) in past_the_hour for one in self.new)
        return repeated if 2 * repeated > len(self.new) else 0

    def shares_a_speaker(self) -> bool:
        """Whether anyone speaks in both."""
        speakers = {message.fields.get("speaker") for message in self.messages}
        return any(message.speaker in speakers for message, _ in self._stored)

    def is_a_dialogue(self) -> bool:
        """Whether what they share is more than one person may have sent to several chats."""
        shared = [entry.record for entry in self._stored if StoredMessage.of(entry) in self._shared]
        names = {message.fields.get("speaker") for message in self.messages}
        voices = {(message.speaker, message.role) for message in shared}
        if len(voices) == 1:
            alone = len(names | {message.speaker for message, _ in self._stored}) == 1
            return alone and len(shared) >= _MANY
        return len(shared) >= _MANY or all(speaker in names for speaker, _ in voices)


def _renamed(
    stored: Conversations, messages: list[ChatMessage], said: Sequence[StoredMessage]
) -> str | None:
    """The stored conversation, under any name, with which the chat agrees and shares a dialogue."""
    having = stored.having()
    names = Counter(name for one in dict.fromkeys(said) for name in sorted(having.get(one, ())))
    for name, _ in names.most_common(_MANY):
        comparison = _Comparison(stored, name, messages, said)
        if comparison.agrees() and comparison.is_a_dialogue():
            return name
    return None


def _carried_on(stored: Conversations, name: str, messages: list[ChatMessage]) -> str | None:
    """The longest conversation from a file of the same name that is the start of this one."""
    by_length, texts = stored.from_file(name), tuple(m.fields["text"] for m in messages)
    lengths = (n for n in by_length if min(2, len(texts)) <= n <= len(texts))
    for length in sorted(lengths, reverse=True):
        for other in by_length[length].get(texts[:length], ()):
            if other not in stored.taken:
                return other
    return None


def _namesakes(stored: Conversations, name: str, folder: str) -> tuple[list[str], str]:
    """The stored conversations that a chat of this name may be, and a name for one more."""
    names: Iterable[str] = chain([name, f"{folder}/{name}"], (f"{n}/{name}" for n in count(2)))
    found = []
    for other in names:
        if not stored.messages(other):
            break
        found.append(other)
    return found, other


def _set_apart(name: str, free: str) -> str | None:
    """The notice that a chat is stored under another name than its own, if it is."""
    if free == name:
        return None
    return f"it is stored as {quoted(free)}, since {quoted(name)} is another chat"


def _moved(message: ChatMessage, conversation: str) -> ChatMessage:
    """The message in a conversation of another name, where it has an id of its own."""
    if message.fields["conversation"] == conversation:
        return message
    id = f"m{digest(message.ids[0], conversation)}"
    return message._replace(fields=message.fields | {"conversation": conversation}, ids=[id])
