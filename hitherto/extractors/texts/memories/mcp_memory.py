"""The entities and relations of the reference MCP memory server: its file, or its `read_graph`."""

from __future__ import annotations

from typing import Any

from hitherto.extractors.texts.chats.json_values import expect
from hitherto.extractors.texts.memories.exported import (
    ExportedEntity,
    ExportedNote,
    ExportedRelation,
    Memories,
    type_for,
    words_in,
)
from hitherto.extractors.texts.parts import SkipReason
from hitherto.ontology.claims.content import Mention
from hitherto.ontology.names import checked_name, checked_text, digest


def is_entity(record: dict[str, Any]) -> bool:
    """Whether an object is one of the server's entities."""
    return "name" in record and "observations" in record and "entityType" in record


def is_relation(record: dict[str, Any]) -> bool:
    """Whether an object is one of the server's relations."""
    return "relationType" in record and "from" in record


class McpGraph:
    """Reads the records of one file, whose name is their source. Give it the entities first."""

    def __init__(self, found: Memories, source: str) -> None:
        self._found, self._source = found, source
        self._entities: dict[str, Mention] = {}

    def read_entity(self, place: str, entity: dict[str, Any]) -> None:
        """Add an entity, with a note for each observation."""
        found, name = self._found, checked_name(entity["name"], "its `name`")
        type = type_for(checked_text(entity["entityType"] or "", "its `entityType`"))
        observations = expect(list, entity["observations"] or [], "its `observations`")
        metadata = _other_fields(entity, "name", "entityType", "observations")
        mention = self._entities[name] = Mention(name, None, type)
        found.entities.append(ExportedEntity(place, mention))
        for number, text in enumerate(observations, 1):
            with found.part(own := f"{place}, observation {number}", SkipReason.ODD_RECORD):
                if checked_text(text, "it").strip():
                    found.notes.append(ExportedNote(own, mention, text, self._source, metadata))
                else:
                    found.skip(SkipReason.EMPTY)

    def read_relation(self, place: str, relation: dict[str, Any]) -> None:
        """Add a relation. An end that the file does not list is an entity with no type."""
        keys = "from", "relationType", "to"
        source, name, target = (checked_name(relation[key], f"its `{key}`") for key in keys)
        first, second = (self._entities.get(end) or Mention(end) for end in (source, target))
        self._found.add_relation(
            ExportedRelation(place, f"s{digest(source, name, target)}", name, (first, second)),
            " ".join([source, *words_in(name), target]),
            self._source,
            _other_fields(relation, *keys),
        )


def _other_fields(record: dict[str, Any], *used: str) -> dict[str, Any]:
    """The fields that a fork of the server has added."""
    return {key: value for key, value in record.items() if key not in ("type", *used)}
