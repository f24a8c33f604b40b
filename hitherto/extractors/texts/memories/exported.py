"""What another memory system has exported: messages, entities, notes and relations."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from hitherto.errors import FileError, quoted
from hitherto.extractors.texts.chats.json_values import expect
from hitherto.extractors.texts.parts import Chat, SkipReason, from_epoch
from hitherto.ontology.claims.content import Mention
from hitherto.ontology.claims.records import MEMORY

_WORD_BREAK = re.compile(r"[\s_]+|(?<=[a-z])(?=[A-Z])")


class ExportedEntity(NamedTuple):
    """An entity, with when it was learned if the export says."""

    place: str
    mention: Mention
    learned: datetime | None = None


class ExportedNote(NamedTuple):
    """A text about an entity. It has no date."""

    place: str
    about: Mention
    text: str
    source: str | None
    metadata: Mapping[str, Any]


class ExportedRelation(NamedTuple):
    """A named relation between two entities, with whatever times the export gives."""

    place: str
    id: str
    name: str
    ends: tuple[Mention, Mention]
    learned: datetime | None = None
    start: datetime | None = None
    end: datetime | None = None
    end_learned: datetime | None = None
    episodes: tuple[str, ...] = ()

    @property
    def sentence_id(self) -> str:
        """The id of the message that says it in words, and that holds its metadata."""
        return f"{self.id}-text"


class ExportedEpisode(NamedTuple):
    """Of a message, when the other system took it in, and the relations that it drew from it."""

    added: datetime | None
    relations: tuple[str, ...]


@dataclass
class Memories(Chat):
    """The records of one exported file, collected as it is read."""

    entities: list[ExportedEntity] = field(default_factory=list)
    notes: list[ExportedNote] = field(default_factory=list)
    relations: list[ExportedRelation] = field(default_factory=list)
    episodes: dict[str, ExportedEpisode] = field(default_factory=dict)
    """By the id of its message."""
    owners: set[tuple[str, str]] = field(default_factory=set)
    """Whose its records are: each is `user` or `group`, and an id."""

    def add_relation(
        self,
        relation: ExportedRelation,
        sentence: str,
        source: str | None,
        metadata: Mapping[str, Any],
    ) -> None:
        """Add a relation, and its sentence as a message from which nothing is extracted."""
        fields: dict[str, Any] = {"text": sentence, "at": relation.learned, "conversation": source}
        fields |= {"role": MEMORY, "extract": False, "metadata": metadata}
        self.add_with_id(relation.sentence_id, fields)
        self.relations.append(relation)

    def metadata_from(
        self, record: Mapping[str, Any], used: tuple[str, ...], users_own: str
    ) -> dict[str, Any]:
        """A record's metadata: its fields that are not `used`, and those inside `users_own`.

        An inner key that would hide a field gets `users_own` in front. Vectors are only counted.
        """
        inner = expect(dict, record.get(users_own) or {}, f"its `{users_own}`")
        rest = (key for key in record if key not in (*used, users_own))
        kept = {key: record[key] for key in rest if record[key] not in (None, [])}
        for key, value in inner.items():
            kept[key if kept.get(key, value) == value else f"{users_own}_{key}"] = value
        vectors = [k for k, v in kept.items() if k.endswith("embedding") and isinstance(v, list)]
        self.skip(SkipReason.VECTOR, len(vectors))
        return {key: value for key, value in kept.items() if key not in vectors}


def time_in(record: Mapping[str, Any], key: str) -> datetime | None:
    """The time under a key, from ISO 8601 or seconds since 1970. One with an offset is in UTC.

    The offset is dropped since it is a server's, and says nothing of the speaker's clock.
    """
    value = record.get(key)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return from_epoch(value)
    try:
        time = datetime.fromisoformat(str(value)) if value else None
        return time.astimezone(UTC) if time and time.tzinfo else time
    except (ValueError, OverflowError):
        raise FileError(f"its `{key}`, {quoted(value)}, is not a time in ISO 8601") from None


def words_in(name: str) -> list[str]:
    """The words of a name such as `WORKS_AT`, `worksAt` or `works at`, in lower case."""
    return [word.lower() for word in _WORD_BREAK.split(name) if word]


def type_for(name: str) -> str | None:
    """A name as that of an entity type: `job title` as `JobTitle`. None if it has no letters."""
    type = "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", name))
    return f"_{type}" if type[:1].isdigit() else type or None
