"""Temporal knowledge graphs: what was true then, and what did we know then.

The names here are the whole public interface. Everything below this module may change.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hitherto.errors import (
    AmbiguousError,
    BusyError,
    Error,
    FileError,
    ForbiddenError,
    InvalidError,
    LimitError,
    ModelError,
    NotFoundError,
    OutcomeUnknownError,
    ParseError,
    ReadOnlyError,
    StoreError,
    StoreLockedError,
)

if TYPE_CHECKING:
    from hitherto.aio import AsyncDatabase
    from hitherto.database import Database, open
    from hitherto.nlp.dates.phrases import when
    from hitherto.ontology.claims.content import EntityRef
    from hitherto.ontology.schema.classes import Entity, Event, Fact
    from hitherto.ontology.time.period import Period
    from hitherto.providers.llm import LLM
    from hitherto.providers.remote_embedder import Embeddings
    from hitherto.providers.scripted import ScriptedLLM
    from hitherto.results.memory import (
        Answer,
        Hit,
        Ingested,
        Item,
        Learned,
        Note,
        Recalled,
        Remembered,
        Usage,
    )
    from hitherto.results.names import Candidate
    from hitherto.results.rdf import RdfReport
    from hitherto.results.rows import Row, Rows, StatementRef
    from hitherto.results.tables import BadRow, ImportReport
    from hitherto.server.client import connect
    from hitherto.tools.toolbox import Tools

__version__ = "0.1.0"
__all__ = [
    "LLM",
    "AmbiguousError",
    "Answer",
    "AsyncDatabase",
    "BadRow",
    "BusyError",
    "Candidate",
    "Database",
    "Embeddings",
    "Entity",
    "EntityRef",
    "Error",
    "Event",
    "Fact",
    "FileError",
    "ForbiddenError",
    "Hit",
    "ImportReport",
    "Ingested",
    "InvalidError",
    "Item",
    "Learned",
    "LimitError",
    "ModelError",
    "NotFoundError",
    "Note",
    "OutcomeUnknownError",
    "ParseError",
    "Period",
    "RdfReport",
    "ReadOnlyError",
    "Recalled",
    "Remembered",
    "Row",
    "Rows",
    "ScriptedLLM",
    "StatementRef",
    "StoreError",
    "StoreLockedError",
    "Tools",
    "Usage",
    "connect",
    "open",
    "when",
]

# Imported on first use, so that nobody waits for a library that they do not need.
_MODULES = {
    "database": "Database open",
    "aio": "AsyncDatabase",
    "tools.toolbox": "Tools",
    "ontology.schema.classes": "Entity Event Fact",
    "ontology.claims.content": "EntityRef",
    "ontology.time.period": "Period",
    "results.rows": "Row Rows StatementRef",
    "results.memory": "Answer Hit Ingested Item Learned Note Recalled Remembered Usage",
    "results.names": "Candidate",
    "results.rdf": "RdfReport",
    "results.tables": "BadRow ImportReport",
    "providers.llm": "LLM",
    "providers.remote_embedder": "Embeddings",
    "providers.scripted": "ScriptedLLM",
    "server.client": "connect",
    "nlp.dates.phrases": "when",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'hitherto' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"hitherto.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
