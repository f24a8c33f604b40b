"""Finding another memory system's records in a JSON file, and the reader for each."""

from __future__ import annotations

from typing import Any

from hitherto.errors import FileError, quoted
from hitherto.extractors.texts.chats.accounts import Accounts
from hitherto.extractors.texts.chats.json_chats import is_chat
from hitherto.extractors.texts.chats.json_values import expect
from hitherto.extractors.texts.json_search import JsonSearch
from hitherto.extractors.texts.memories import graphiti, mcp_memory, mem0
from hitherto.extractors.texts.memories.exported import Memories
from hitherto.extractors.texts.parts import SkipReason

_FORMS = (mem0.fits, graphiti.fits, mcp_memory.is_entity, mcp_memory.is_relation)


def read(name: str, values: list[Any], accounts: Accounts) -> Memories | None:
    """The records among a file's JSON values; or None if it has none, or has a chat as well."""
    search = _RecordSearch()
    records = search.found_in(values)
    if values == [{"results": []}]:
        search.found.notice("it has no memories")
        return search.found
    if search.met_chat or all(isinstance(record, FileError) for record in records):
        return None
    found = search.found
    graph = mcp_memory.McpGraph(found, name)
    numbered = sorted(enumerate(records, 1), key=lambda pair: _is_relation(pair[1]))
    for number, record in numbered:
        place = f"{name}, record {number}{_title(record)}"
        with found.part(place, SkipReason.ODD_RECORD):
            if mem0.fits(expect(dict, record)):
                mem0.read(found, record, accounts)
            elif graphiti.fits(record):
                graphiti.read(found, place, record, accounts)
            elif mcp_memory.is_entity(record):
                graph.read_entity(place, record)
            elif mcp_memory.is_relation(record):
                graph.read_relation(place, record)
            else:
                has = f"its fields are {quoted(', '.join(record), 120)}"
                raise FileError(f"it is not in the form that the others have: {has}")
    return found


class _RecordSearch(JsonSearch):
    """Looks through JSON for records, and counts the objects in lists that have none.

    Whatever stands in a list beside a record is taken for one too.
    """

    def __init__(self) -> None:
        self.found = Memories()
        self.met_chat = False

    def is_wanted(self, value: Any) -> bool:
        return _is_record(value)

    def at_a_glance(self, value: list[Any] | dict[str, Any]) -> list[Any] | None:
        if isinstance(value, list) and any(map(_is_record, value)):
            return value
        if is_chat(value):
            self.met_chat = True
            return []
        if isinstance(value, dict):
            mem0.check_page(self.found, value)
        return None

    def in_list(self, items: list[Any], found: list[list[Any]]) -> list[list[Any]]:
        others = (item for item, some in zip(items, found, strict=True) if not some)
        self.found.skip(SkipReason.OTHER_MEMORY, sum(isinstance(item, dict) for item in others))
        return found


def _is_record(value: Any) -> bool:
    return isinstance(value, dict) and any(fits(value) for fits in _FORMS)


def _is_relation(value: Any) -> bool:
    return isinstance(value, dict) and mcp_memory.is_relation(value)


def _title(record: Any) -> str:
    fields = record if isinstance(record, dict) else {}
    title = fields.get("id") or fields.get("uuid") or fields.get("name")
    return f" ({quoted(title)})" if title else ""
