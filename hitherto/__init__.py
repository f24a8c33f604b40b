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
    from hitherto.nlp.dates.phrases import when
    from hitherto.ontology.schema.classes import Entity, Event, Fact
    from hitherto.ontology.time.period import Period
    from hitherto.providers.llm import LLM
    from hitherto.providers.remote_embedder import Embeddings
    from hitherto.providers.scripted import ScriptedLLM
    from hitherto.results.rows import Row, Rows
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
    **dict.fromkeys(("Entity", "Event", "Fact"), "ontology.schema.classes"),
    **dict.fromkeys(("Row", "Rows"), "results.rows"),
    "LLM": "providers.llm",
    "Embeddings": "providers.remote_embedder",
    "ScriptedLLM": "providers.scripted",
    "connect": "server.client",
    "when": "nlp.dates.phrases",
    "Period": "ontology.time.period",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'hitherto' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"hitherto.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
