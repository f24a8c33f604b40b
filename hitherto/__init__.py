"""Temporal knowledge graphs: what was true then, and what did we know then.

The names here are the whole public interface. Everything below this module may change.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hitherto.errors import (
    AmbiguousError,
    Error,
    FileError,
    ForbiddenError,
    InvalidError,
    LimitError,
    ModelError,
    NotFoundError,
    ParseError,
    ReadOnlyError,
    StoreError,
    StoreLockedError,
)

if TYPE_CHECKING:
    from hitherto.database import Database, open
    from hitherto.extractors.dates.sentences import when
    from hitherto.extractors.llm import LLM
    from hitherto.extractors.scripted import ScriptedLLM
    from hitherto.graph.result import Row, Rows
    from hitherto.memory.remote_model import Embeddings
    from hitherto.ontology.classes import Entity, Event, Fact
    from hitherto.ontology.period import Period
    from hitherto.server.client import connect

__version__ = "0.1.0"
__all__ = [
    "LLM",
    "AmbiguousError",
    "Database",
    "Embeddings",
    "Entity",
    "Error",
    "Event",
    "Fact",
    "FileError",
    "ForbiddenError",
    "InvalidError",
    "LimitError",
    "ModelError",
    "NotFoundError",
    "ParseError",
    "Period",
    "ReadOnlyError",
    "Row",
    "Rows",
    "ScriptedLLM",
    "StoreError",
    "StoreLockedError",
    "connect",
    "open",
    "when",
]

# Imported on first use, so that nobody waits for a library that they do not need.
_HOMES = {
    **dict.fromkeys(("Database", "open"), "database"),
    **dict.fromkeys(("Entity", "Event", "Fact"), "ontology.classes"),
    **dict.fromkeys(("Row", "Rows"), "graph.result"),
    "LLM": "extractors.llm",
    "Embeddings": "memory.remote_model",
    "ScriptedLLM": "extractors.scripted",
    "connect": "server.client",
    "when": "extractors.dates.sentences",
    "Period": "ontology.period",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'hitherto' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"hitherto.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
