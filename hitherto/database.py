"""The public handle. It wires the layers together, and does none of their work."""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, Self, TypeVar, Unpack

from hitherto.dsl.interpreter import Interpreter
from hitherto.errors import ExtractionError, InvalidError, StoreError
from hitherto.extractors.accepting import Remembered
from hitherto.extractors.llm import LLM, chosen_model
from hitherto.extractors.proposals import message_of
from hitherto.extractors.tables.options import ImportReport, TableOptions
from hitherto.graph import upkeep
from hitherto.graph.access import Access
from hitherto.graph.collector import loading
from hitherto.graph.graph import Graph
from hitherto.graph.result import Rows
from hitherto.graph.scene import Limits
from hitherto.memory.recall import DEFAULT_HITS, Recalled, Recaller
from hitherto.memory.remembering import Rememberer
from hitherto.ontology.names import DEFAULT_SPACE, checked_name
from hitherto.ontology.period import Period
from hitherto.progress import Progress
from hitherto.store.port import Settings

if TYPE_CHECKING:
    from hitherto.aio import AsyncDatabase
    from hitherto.ontology.classes import Entity, Statement

S = TypeVar("S", bound="Statement")
Time = str | int | date | Period | None
Window = Time | tuple[Time, Time]
File = str | os.PathLike[str]


def open(
    path: File | None = None,
    *,
    timezone: str | None = None,
    strict: bool | None = None,
    read_only: bool = False,
    llm: LLM | str | Literal[False] | None = None,
    max_rows: int = Limits().rows,
    max_seconds: float = Limits().seconds,
) -> Database:
    """Open the store in a directory, creating it if need be; with no path, a new one in memory.

    Args:
        timezone: the IANA zone of calendar periods. It is fixed at creation, and UTC by default.
        strict: refuse statements that have no predicate. A store created so stays so.
        read_only: refuse writes. Any number of processes may read a store that none is writing.
        llm: the model that `remember` extracts with. By default, `HITHERTO_MODEL` if it is set.
        max_rows, max_seconds: what one query may return, and take.
    """
    model = chosen_model(llm)
    if path is not None and not (isinstance(path, str | os.PathLike) and os.fspath(path)):
        raise InvalidError(
            "the path of a store must name a directory", "leave it out for a store in memory"
        )
    if not (
        isinstance(max_rows, int)
        and isinstance(max_seconds, int | float)
        and min(max_rows, max_seconds) > 0
    ):
        raise InvalidError("`max_rows` and `max_seconds` must be numbers above 0")
    folder = None if path is None else Path(path).expanduser()
    graph = Graph.acquire(folder, Settings(timezone or "UTC", bool(strict)), read_only)
    settings = graph.store.settings
    access = Access(
        graph,
        (DEFAULT_SPACE,),
        settings.strict or bool(strict),
        read_only,
        Limits(max_rows, max_seconds),
    )
    database = Database(access, model, None)
    if timezone not in (None, settings.timezone) or (strict is False and settings.strict):
        database.close()
        kind = "strict " * settings.strict
        created = f"this {kind}store was created with the time zone {settings.timezone}"
        raise StoreError(f"{created}, and cannot be opened otherwise")
    return database


class Database:
    """A store, seen from one space. It is safe to share between threads. Get one from `open`."""

    def __init__(self, access: Access, llm: LLM | None, owner: Database | None) -> None:
        self._given = access
        self._llm = llm
        self._owner = owner
        self._recaller = Recaller.of(access.graph)
        self._release = weakref.finalize(self, access.graph.release if owner is None else _nothing)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the store. The handles that `space` made from this one close with it."""
        self._release()

    def space(self, name: str, reads: Sequence[str] = ()) -> Database:
        """A handle that writes to one space, and reads that and those in `reads`."""
        names = (name, *([reads] if isinstance(reads, str) else reads))
        spaces = tuple(dict.fromkeys(checked_name(name, "a space") for name in names))
        return Database(replace(self._access, spaces=spaces), self._llm, self._owner or self)

    @cached_property
    def aio(self) -> AsyncDatabase:
        """The same calls, for `asyncio` code."""
        from hitherto.aio import AsyncDatabase

        return AsyncDatabase(self)

    # The language

    def run(self, script: str, /, **parameters: object) -> Rows:
        """Run any statements as one transaction. Returns the last one's result."""
        return self._interpreter.run(script, parameters)

    def query(self, query: str, /, **parameters: object) -> Rows:
        """Like `run`, but it refuses writes."""
        return self._interpreter.query(query, parameters)

    @contextmanager
    def transaction(self) -> Iterator[Self]:
        """This thread's calls inside it are committed together, or not at all."""
        with loading(), self._access.writing():
            yield self

    def cypher(self, query: str, /, **parameters: object) -> Rows:
        """Read what is committed, in every space, straight from Kùzu."""
        access = self._access
        with access.graph.reading():
            return Rows(*access.graph.store.cypher(query, parameters, *access.limits))

    # Classes

    def define(self, *classes: type[Entity | Statement]) -> None:
        """Declare entity types and predicates from subclasses of `Entity`, `Fact` and `Event`."""
        from hitherto.dsl import typed

        with self._access.writing() as writer:
            typed.define(writer, *classes)

    def add(self, thing: Entity | Statement, /, **clauses: Any) -> str:
        """Assert a fact or an event, or add an entity. Returns its id.

        The clauses are those of `assert`: `valid_from`, `until`, `through`, `on`, `learned`,
        `source`, `because`, `id`, `status`, `confidence` and `importance`.
        """
        from hitherto.dsl import typed

        return self._access.write(lambda writer: typed.add(writer, thing, clauses))

    def find(self, cls: type[S], /, **roles_and_clauses: Any) -> list[S]:
        """The statements of a class with these fillers, under time clauses such as `as_of`."""
        from hitherto.dsl import typed

        return typed.find(self._access, cls, roles_and_clauses)

    # Files

    def import_table(self, table: object, /, **options: Unpack[TableOptions]) -> ImportReport:
        """Load a file, a data frame or rows of dicts as statements of one predicate."""
        from hitherto.extractors.tables.importing import import_table

        return import_table(self._access, table, options)

    def import_claims(self, path: File, /, progress: Progress | None = None) -> int:
        """Load a file that `export` wrote, with its history. Returns how many claims were new."""
        from hitherto.exchange.claims_file import import_claims

        space = self._given.space if self._owner else None
        return import_claims(self._access, Path(path), space, progress)

    def export(self, file: File | BinaryIO, /, format: str | None = None, **clauses: Any) -> int:
        """Write the claims, or the statements under time clauses. Returns how many.

        The format is `claims`, `csv`, `parquet`, `graphml` or `turtle`; by default, the file's.
        A handle from `open` writes the claims of the whole store; one from `space`, its own.
        """
        from hitherto.exchange.exporting import export_file

        spaces = self._given.spaces if self._owner else None
        return export_file(self._access, file, format, clauses, spaces)

    def check(self, repair: bool = False) -> list[str]:
        """How the graph and the index differ from the ledger. `repair` then rebuilds them."""
        return upkeep.check(self._access, repair)

    def backup(self, path: File, /) -> None:
        """Copy the whole store to a new directory."""
        upkeep.backup(self._access, Path(path).expanduser())

    # Memory

    def remember(
        self,
        text: str,
        *,
        speaker: str | None = None,
        at: Time = None,
        conversation: str | None = None,
        id: str | None = None,
        role: str = "user",
        extract: bool | None = None,
    ) -> Remembered:
        """Store a message, and extract statements from it if it is a user's or `extract` is set.

        If the model fails, this raises `ExtractionError`; the message is kept, for `flush`.
        """
        message = {"text": text, "speaker": speaker, "at": at, "conversation": conversation}
        [report] = self.remember_many([message | {"id": id, "role": role, "extract": extract}])
        if report.error:
            raise ExtractionError(report.error, "`flush()` tries again")
        return report

    def remember_many(self, messages: Iterable[Mapping[str, Any]]) -> list[Remembered]:
        """Each is a dict of `remember`'s arguments. A model's failure is in its report."""
        return self._rememberer.remember(messages)

    def pending(self) -> list[str]:
        """The ids of the messages that are stored but have yet to be extracted."""
        return [message_of(claim).id for claim in self._rememberer.pending()]

    def flush(self) -> list[Remembered]:
        """Try again to extract the pending messages."""
        return self._rememberer.flush()

    def recall(
        self,
        question: str,
        k: int = DEFAULT_HITS,
        *,
        max_tokens: int | None = None,
        only: Literal["statements", "messages"] | None = None,
        as_of: Time = None,
        valid_during: Window = None,
        known_at: Time = None,
        learned_after: Time = None,
        recorded_at: Time = None,
    ) -> Recalled:
        """The statements and messages that best answer a question, among those the times allow."""
        times = {"as_of": as_of, "valid_during": valid_during, "known_at": known_at}
        times |= {"learned_after": learned_after, "recorded_at": recorded_at}
        with self._access.viewing(times) as scene:
            return self._recaller.recall(scene, question, only, k, max_tokens)

    @property
    def _access(self) -> Access:
        if not (self._release.alive and (self._owner or self)._release.alive):
            raise StoreError("this handle is closed")
        return self._given

    @property
    def _interpreter(self) -> Interpreter:
        return Interpreter(self._access, self._recaller.rows)

    @property
    def _rememberer(self) -> Rememberer:
        from hitherto.extractors.llm_extractor import LLMExtractor
        from hitherto.extractors.offline import OfflineExtractor

        return Rememberer(
            self._access, LLMExtractor(self._llm) if self._llm else OfflineExtractor()
        )


def _nothing() -> None:
    pass
