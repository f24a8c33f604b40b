"""The calls on the graph: the language, classes, names and files."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self, TypeVar, Unpack

from hitherto.extractors.tables.options import TableOptions
from hitherto.graph.transactions.gc_tuning import loading
from hitherto.graph.upkeep.backup import backup
from hitherto.graph.upkeep.checking import check
from hitherto.handle.base import FilePath, Handle, Time
from hitherto.handle.connection import served
from hitherto.progress import Progress
from hitherto.results.names import Candidate
from hitherto.results.rows import Rows
from hitherto.results.tables import ImportReport

if TYPE_CHECKING:
    from hitherto.ontology.schema.classes import Entity, StatementModel

S = TypeVar("S", bound="StatementModel")


class GraphCalls(Handle):
    @served
    def run(self, script: str, /, **parameters: object) -> Rows:
        """Run any statements as one transaction. Returns the last one's result."""
        return self._connection.interpreter.run(script, parameters)

    @served
    def query(self, query: str, /, **parameters: object) -> Rows:
        """Like `run`, but it refuses writes."""
        return self._connection.interpreter.query(query, parameters)

    @contextmanager
    def transaction(self) -> Iterator[Self]:
        """This thread's calls inside it are committed together, or not at all."""
        with loading(), self._connection.access.writing():
            yield self

    @served
    def cypher(self, query: str, /, **parameters: object) -> Rows:
        """Read what is committed, in every space, straight from Kùzu."""
        self._connection.rights.check_unconfined("Cypher")
        graph = self._connection.access.graph
        with graph.reading():
            limits = self._connection.rights.limits
            return Rows(*graph.store.cypher(query, parameters, limits.rows, limits.seconds))

    def define(self, *classes: type[Entity | StatementModel]) -> None:
        """Declare entity types and predicates from subclasses of `Entity`, `Fact` and `Event`."""
        from hitherto.dsl.instances import warn_of_hidden_fields
        from hitherto.ontology.schema.classes import declarations

        self._connection.declare([declared for cls in classes for declared in declarations(cls)])
        for cls in classes:
            warn_of_hidden_fields(cls)

    def add(self, thing: Entity | StatementModel, /, **clauses: Any) -> str:
        """Assert a fact or an event, or add an entity. Returns its id.

        The clauses are those of `assert`: `valid_from`, `until`, `through`, `on`, `learned`,
        `source`, `because`, `id`, `status`, `confidence` and `importance`.
        """
        from hitherto.dsl.instances import taken_apart

        return self._connection.add(*taken_apart(thing), clauses)

    def find(self, cls: type[S], /, **roles_and_clauses: Any) -> list[S]:
        """The statements of a class with these fillers, under time clauses such as `as_of`."""
        from hitherto.dsl.instances import instances, question

        found = self._connection.find(*question(cls, roles_and_clauses))
        return list(instances(cls, found, self._connection.settings().timezone))

    @served
    def resolve(
        self, name: str, type: str | None = None, *, beside: Sequence[str] = (), at: Time = None
    ) -> list[Candidate]:
        """The entities that a name may mean, best first. It writes nothing.

        `beside` names the others in its statement, and `at` is its time: they tell namesakes apart.
        """
        from hitherto.extractors.names.review import resolve

        return resolve(self._connection.access, name, type, beside, at)

    @served
    def sweep(self, *, dry_run: bool = False, progress: Progress | None = None) -> Rows:
        """Suggest the merges that have become likely. `matches` lists them."""
        from hitherto.extractors.names.review import sweep

        return sweep(self._connection.access, dry_run, progress)

    def import_table(self, table: object, /, **options: Unpack[TableOptions]) -> ImportReport:
        """Load a file, a data frame or rows of dicts as one predicate, or through a row script."""
        from hitherto.extractors.tables.formats.table_reader import records_of

        source = Path(table) if isinstance(table, str | os.PathLike) else records_of(table)
        return self._connection.import_table(source, **options)

    def import_claims(
        self, path: FilePath, /, *, dry_run: bool = False, progress: Progress | None = None
    ) -> int:
        """Load a file that `export` wrote, with its history. Returns how many claims were new."""
        return self._connection.import_claims(Path(path), dry_run, progress=progress)

    def export(
        self, file: FilePath | BinaryIO, /, format: str | None = None, **clauses: Any
    ) -> int:
        """Write the claims, or the statements under time clauses. Returns how many.

        The format is `claims`, `csv`, `parquet`, `graphml` or `turtle`; by default, the file's.
        A handle from `open` writes the claims of the whole store; one from `space`, its own.
        """
        from hitherto.exchange.exporting import export_file

        times = self._connection.clauses(**clauses)
        return export_file(self._connection.access, file, format, times)

    @served
    def check(self, repair: bool = False) -> list[str]:
        """How the graph and the index differ from the ledger. `repair` then rebuilds them."""
        return check(self._connection.access, repair)

    def backup(self, path: FilePath, /) -> None:
        """Copy the whole store to a new directory."""
        backup(self._connection.access, Path(path).expanduser())
