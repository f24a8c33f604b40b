"""Graphiti's nodes, edges and episodes, as `model_dump(mode="json")` gives them."""

from __future__ import annotations

import re
from datetime import UTC, datetime
from typing import Any

from hitherto.extractors.texts.chats.accounts import Accounts
from hitherto.extractors.texts.chats.json_values import expect
from hitherto.extractors.texts.memories.exported import (
    ExportedEntity,
    ExportedEpisode,
    ExportedNote,
    ExportedRelation,
    Memories,
    time_in,
    type_for,
)
from hitherto.extractors.texts.parts import SkipReason
from hitherto.ontology.claims.content import Mention
from hitherto.ontology.claims.metadata import as_json
from hitherto.ontology.names import checked_name, checked_text

DIALOGUE = "dialogue"
"""The role of an episode that holds several turns, from which nothing is extracted."""

_ENDS = ("source_node_uuid", "target_node_uuid")
_EDGE_TIMES = ("created_at", "valid_at", "invalid_at", "expired_at")
# "Dana: ", or with a role, "Dana (user): ".
_TURN = re.compile(r"^(\w[\w.'@-]{0,60}(?: [\w.'-]{1,30}){0,2}) ?(?:\((\w{1,20})\))?: ", re.M)
_ASSISTANTS = ("assistant", "system", "tool")


def fits(record: dict[str, Any]) -> bool:
    """Whether an object is one of Graphiti's nodes or edges, of any kind."""
    return "uuid" in record and (_ENDS[0] in record or {"group_id", "name"} <= record.keys())


def read(found: Memories, place: str, record: dict[str, Any], accounts: Accounts) -> None:
    """Add an edge, an episode or an entity. Records of other kinds are counted."""
    id = checked_name(record["uuid"], "its `uuid`")
    group = checked_name(record["group_id"], "its `group_id`") if record.get("group_id") else None
    if _ENDS[0] in record and ("fact" in record or "name" in record):
        _read_edge(found, place, record, id, group)
    elif _ENDS[0] in record:
        found.skip(SkipReason.STRUCTURE)
    elif "content" in record or "source_description" in record:
        _read_episode(found, record, id, group, accounts)
    elif "summary" in record and "attributes" not in record and "Entity" not in _labels(record):
        found.skip(SkipReason.COMMUNITY)
    else:
        _read_entity(found, place, record, id, group)
    found.owners.update([("group", group)] if group else [])


def _read_edge(
    found: Memories, place: str, edge: dict[str, Any], id: str, group: str | None
) -> None:
    """Add an edge as a relation, with its `fact` as the sentence."""
    source, target = (Mention(id=checked_name(edge[key], f"its `{key}`")) for key in _ENDS)
    created, valid, invalid, expired = (_time(edge, key) for key in _EDGE_TIMES)
    name, episodes = checked_name(edge["name"], "its `name`"), _ids(edge, "episodes")
    relation = ExportedRelation(
        place, id, name, (source, target), created, valid, invalid, expired, episodes
    )
    used = ("uuid", "fact", "episodes", *_ENDS, *_EDGE_TIMES)
    metadata = found.metadata_from(edge, used, "attributes")
    found.add_relation(relation, checked_text(edge["fact"], "its `fact`"), group, metadata)


def _read_episode(
    found: Memories, episode: dict[str, Any], id: str, group: str | None, accounts: Accounts
) -> None:
    """Add an episode as a message, in its group's conversation."""
    text = checked_text(episode["content"], "its `content`")
    added, edges = _time(episode, "created_at"), _ids(episode, "entity_edges")
    used = ("uuid", "content", "valid_at", "entity_edges")
    metadata = found.metadata_from(episode, used, "episode_metadata")
    at = _time(episode, "valid_at") or added
    speaker, role, text = _turn_in(text, episode.get("source", "message") == "message")
    account = speaker and f"graphiti:{group or ''}/{speaker}"
    speaker = account and accounts.name(account, speaker, found.notices)
    fields = {"text": text, "speaker": speaker, "role": role, "at": at, "conversation": group}
    found.add_with_id(id, fields | {"metadata": metadata}, account)
    found.episodes[id] = ExportedEpisode(added, edges)


def _turn_in(content: str, is_message: bool) -> tuple[str | None, str, str]:
    """An episode's speaker, role and text. Several turns stay whole, and have no one speaker."""
    turns = list(_TURN.finditer(content)) if is_message else []
    if not turns:
        return "Author", "user", content
    if len(turns) > 1 or turns[0].start():
        return None, DIALOGUE, content
    speaker, role = turns[0].groups()
    role = "assistant" if (role or speaker).lower() in _ASSISTANTS else "user"
    return speaker, role, content[turns[0].end() :]


def _read_entity(
    found: Memories, place: str, node: dict[str, Any], id: str, group: str | None
) -> None:
    """Add an entity, with a note for its summary and one for its attributes and further labels."""
    first, *others = [label for label in _labels(node) if label != "Entity"] or [""]
    mention = Mention(checked_name(node["name"], "its `name`"), id, type_for(first))
    summary = checked_text(node.get("summary") or "", "its `summary`")
    used = ("uuid", "name", "labels", "summary", "created_at")
    metadata = found.metadata_from(node, used, "attributes")
    own = {k: v for k, v in metadata.items() if k not in ("group_id", "labels") and v is not None}
    own |= {"labels": [first, *others]} if others else {}
    details = "; ".join(f"{k} is {v if isinstance(v, str) else as_json(v)}" for k, v in own.items())
    found.entities.append(ExportedEntity(place, mention, _time(node, "created_at")))
    for text in filter(str.strip, (summary, details)):
        found.notes.append(ExportedNote(place, Mention(id=id), text, group, metadata | own))


def _labels(node: dict[str, Any]) -> tuple[str, ...]:
    return _ids(node, "labels")


def _ids(record: dict[str, Any], key: str) -> tuple[str, ...]:
    """The distinct names in the list under a key."""
    given = expect(list, record.get(key) or [], f"its `{key}`")
    return tuple(dict.fromkeys(checked_name(id, f"each of its `{key}`") for id in given))


def _time(record: dict[str, Any], key: str) -> datetime | None:
    """The time under a key. Graphiti keeps all in UTC, though on Kùzu it does not say so."""
    time = time_in(record, key)
    return time.replace(tzinfo=UTC) if time else None
