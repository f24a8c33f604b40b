"""The calls on the graph: the language, classes, names and files."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self, TypeVar, Unpack

from hitherto.dsl import typed
from hitherto.extractors.tables.options import TableOptions
from hitherto.files import checked_file
from hitherto.graph.transactions.gc_tuning import loading
from hitherto.graph.upkeep.backup import backup
from hitherto.graph.upkeep.checking import check
from hitherto.handle.base import FilePath, Handle, Time, served
from hitherto.ontology.claims.bodies import Declare
from hitherto.progress import Progress
from hitherto.results.rows import Rows
from hitherto.results.tables import ImportReport
from hitherto.store.port import Settings

if TYPE_CHECKING:
    from hitherto.ontology.schema.classes import Entity, StatementModel
    from hitherto.results.names import Candidate

S = TypeVar("S", bound="StatementModel")


class GraphCalls(Handle):
    @served
    def run(self, script: str, /, **parameters: object) -> Rows:
        """Run any statements as one transaction. Returns the last one's result."""
        return self._interpreter.run(script, parameters)

    @served
    def query(self, query: str, /, **parameters: object) -> Rows:
        """Like `run`, but it refuses writes."""
        return self._interpreter.query(query, parameters)

    @contextmanager
    def transaction(self) -> Iterator[Self]:
        """This thread's calls inside it are committed together, or not at all."""
        with loading(), self._access.writing():
            yield self

    @served
    def cypher(self, query: str, /, **parameters: object) -> Rows:
        """Read what is committed, in every space, straight from Kùzu."""
        self._rights.check_unconfined("Cypher")
        graph = self._access.graph
        with graph.reading():
            return Rows(*graph.store.cypher(query, parameters, *self._rights.limits))

    def define(self, *classes: type[Entity | StatementModel]) -> None:
        """Declare entity types and predicates from subclasses of `Entity`, `Fact` and `Event`."""
        from hitherto.ontology.schema.classes import declarations

        self._declare([declared for cls in classes for declared in declarations(cls)])

    def add(self, thing: Entity | StatementModel, /, **clauses: Any) -> str:
        """Assert a fact or an event, or add an entity. Returns its id.

        The clauses are those of `assert`: `valid_from`, `until`, `through`, `on`, `learned`,
        `source`, `because`, `id`, `status`, `confidence` and `importance`.
        """
        from hitherto.dsl.instances import taken_apart

        return self._add(*taken_apart(thing), clauses)

    def find(self, cls: type[S], /, **roles_and_clauses: Any) -> list[S]:
        """The statements of a class with these fillers, under time clauses such as `as_of`."""
        from hitherto.dsl.instances import instances, question

        found = self._find(*question(cls, roles_and_clauses))
        return list(instances(cls, found, self._settings().timezone))

    @served
    def resolve(
        self, name: str, type: str | None = None, *, beside: Sequence[str] = (), at: Time = None
    ) -> list[Candidate]:
        """The entities that a name may mean, best first. It writes nothing.

        `beside` names the others in its statement, and `at` is its time: they tell namesakes apart.
        """
        from hitherto.extractors.names.review import resolve

        return resolve(self._access, name, type, beside, at)

    @served
    def sweep(self, *, dry_run: bool = False, progress: Progress | None = None) -> Rows:
        """Suggest the merges that have become likely. `matches` lists them."""
        from hitherto.extractors.names.review import sweep

        return sweep(self._access, dry_run, progress)

    def import_table(self, table: object, /, **options: Unpack[TableOptions]) -> ImportReport:
        """Load a file, a data frame or rows of dicts as one predicate, or through a row script."""
        from hitherto.extractors.tables.formats.reading import records_of

        return self._import_table(
            Path(table) if isinstance(table, str | os.PathLike) else records_of(table), **options
        )

    def import_claims(
        self, path: FilePath, /, *, dry_run: bool = False, progress: Progress | None = None
    ) -> int:
        """Load a file that `export` wrote, with its history. Returns how many claims were new."""
        return self._import_claims(Path(path), dry_run, progress=progress)

    def export(
        self, file: FilePath | BinaryIO, /, format: str | None = None, **clauses: Any
    ) -> int:
        """Write the claims, or the statements under time clauses. Returns how many.

        The format is `claims`, `csv`, `parquet`, `graphml` or `turtle`; by default, the file's.
        A handle from `open` writes the claims of the whole store; one from `space`, its own.
        """
        from hitherto.exchange.exporting import export_file

        return export_file(self._access, file, format, self._clauses(**clauses))

    @served
    def check(self, repair: bool = False) -> list[str]:
        """How the graph and the index differ from the ledger. `repair` then rebuilds them."""
        return check(self._access, repair)

    def backup(self, path: FilePath, /) -> None:
        """Copy the whole store to a new directory."""
        backup(self._access, Path(path).expanduser())

    @served
    def _settings(self) -> Settings:
        return self._access.graph.store.settings

    @served
    def _declare(self, declarations: Sequence[Declare]) -> None:
        self._access.write(lambda writer: typed.declare(writer, declarations))

    @served
    def _add(
        self,
        declarations: Sequence[Declare],
        content: Any,
        types: Sequence[Declare],
        clauses: Mapping[str, Any],
    ) -> str:
        if isinstance(content, Mapping):
            return self._access.write(
                lambda w: typed.add_statement(w, declarations, content, types, clauses)
            )
        return self._access.write(
            lambda writer: typed.add_entity(writer, declarations, content, clauses)
        )

    @served
    def _find(
        self, predicate: str, roles: Mapping[str, Any], clauses: Mapping[str, Any]
    ) -> list[typed.Found]:
        times = dict(clauses)
        status = times.pop("status", None) or "actual"
        return typed.find(self._access, predicate, roles, self._when(**times), status)

    @served
    def _import_table(self, table: object, /, **options: Unpack[TableOptions]) -> ImportReport:
        from hitherto.dsl.row_scripts import compile_script
        from hitherto.extractors.tables.importing import import_table

        return import_table(self._access, table, options, compile_script)

    @served
    def _import_claims(self, file: object, dry_run: bool, progress: Progress | None = None) -> int:
        from hitherto.exchange.claims_file import import_claims

        space = None if self._rights.whole else self._access.space
        return import_claims(self._access, checked_file(file), space, dry_run, progress)

    @served
    def _exported(self, format: str, clauses: Mapping[str, Any]) -> tuple[bytes, int]:
        count = self.export(stream := BytesIO(), format, **clauses)
        return stream.getvalue(), count
