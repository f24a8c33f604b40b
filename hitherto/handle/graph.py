"""The calls on the graph: the language, classes, names and files."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self, TypeVar, Unpack

from hitherto.dsl.spelling import in_current_names
from hitherto.extractors.tables.options import TableOptions
from hitherto.graph.upkeep.checking import check
from hitherto.handle.base import FilePath, Handle, Time
from hitherto.handle.connection import served
from hitherto.progress import Progress
from hitherto.results.names import Candidate
from hitherto.results.rdf import RdfReport
from hitherto.results.rows import Rows
from hitherto.results.tables import ImportReport
from hitherto.store.locations import location_of

if TYPE_CHECKING:
    from hitherto.ontology.schema.classes import Entity, StatementModel

S = TypeVar("S", bound="StatementModel")


class GraphCalls(Handle):
    """The calls of `Database` that read and write the graph, and import, export and check it."""

    @served
    def run(self, script: str, /, **parameters: object) -> Rows:
        """Run a script as one transaction, and return the result of its last statement.

        Each keyword argument is the value of the `$parameter` of that name.
        """
        return self._connection.interpreter.run(script, parameters)

    @served
    def query(self, query: str, /, **parameters: object) -> Rows:
        """Run a script that only reads, and return its last result. A write is refused.

        Each keyword argument is the value of the `$parameter` of that name.
        """
        return self._connection.interpreter.query(query, parameters)

    def dry_run(self, script: str, /, **parameters: object) -> Rows:
        """Run a script, undo it, and return a row for each thing that it would change."""
        return self._connection.dry_run(script, parameters)

    @contextmanager
    def transaction(self) -> Iterator[Self]:
        """Open a transaction: this thread's calls inside it are committed together, or not at all.

        They see one another's writes. A call that fails inside it undoes only itself.
        """
        with self._connection.access.writing():
            yield self

    @served
    def cypher(self, query: str, /, **parameters: object) -> Rows:
        """Run a Cypher query that only reads, on Kùzu, in a process of its own.

        It sees every space, and only what is committed. A client that is bound to spaces is
        refused. A store in PostgreSQL has SQL views instead.
        """
        self._connection.rights.check_unconfined("Cypher")
        graph, limits = self._connection.access.graph, self._connection.rights.limits
        graph.check_open()
        return Rows(*graph.store.cypher(query, parameters, limits.rows, limits.seconds))

    def define(self, *classes: type[Entity | StatementModel]) -> None:
        """Declare entity types and predicates from subclasses of `Entity`, `Fact` and `Event`."""
        from hitherto.dsl.instances import warn_of_hidden_fields
        from hitherto.ontology.schema.classes import declarations

        declared = [one for cls in classes for one in declarations(cls)]
        for notice in self._connection.declare(declared) or ():
            logging.getLogger("hitherto").warning(notice)
        for cls in classes:
            warn_of_hidden_fields(cls)

    def add(self, thing: Entity | StatementModel, /, **clauses: Any) -> str:
        """Assert a fact or an event, or add an entity. Returns its id.

        The clauses are those of `assert`: `valid_from`, `until`, `through`, `on`, `learned`,
        `source`, `because`, `id`, `status`, `confidence` and `importance`.
        """
        from hitherto.dsl.instances import split_instance

        return self._connection.add(*split_instance(thing), clauses)

    def find(self, cls: type[S], /, **roles_and_clauses: Any) -> list[S]:
        """Return the statements of a `Fact` or `Event` class, as instances of that class.

        Each keyword argument is a role with the filler that it must have, a time clause such as
        `as_of`, `certainly`, or a `status`, which is `actual` by default.
        """
        from hitherto.dsl.instances import find_arguments, instances, type_names

        found = self._connection.find(*find_arguments(cls, roles_and_clauses), type_names(cls))
        return list(instances(cls, found, self._connection.settings().timezone))

    @served
    def resolve(
        self, name: str, type: str | None = None, *, beside: Sequence[str] = (), at: Time = None
    ) -> list[Candidate]:
        """Return the entities that a name may mean, best first. It writes nothing.

        `type` keeps those that fit an entity type. `beside` names the other entities of the name's
        statement, and `at` is its time: these two tell namesakes apart.
        """
        from hitherto.extractors.names.review import resolve

        return resolve(self._connection.access, name, type, beside, at)

    @served
    def sweep(self, *, dry_run: bool = False, progress: Progress | None = None) -> Rows:
        """Look for entities that are likely to be one, and return a row for each new pair.

        Nothing is merged. Each pair is stored as a suggestion, which the query `matches` lists.
        """
        from hitherto.extractors.names.review import sweep

        return sweep(self._connection.access, dry_run, progress)

    def import_table(self, table: object, /, **options: Unpack[TableOptions]) -> ImportReport:
        """Load a table from a file, a data frame or rows of dicts, and report what changed.

        Each row becomes a statement of one `predicate`, or is given to a `script` of writes.
        `docs/reference/tables.md` describes the options.
        """
        from hitherto.extractors.tables.formats.table_reader import dicts_of

        source = Path(table) if isinstance(table, str | os.PathLike) else dicts_of(table)
        return self._connection.import_table(source, **options)

    def import_claims(
        self, path: FilePath, /, *, dry_run: bool = False, progress: Progress | None = None
    ) -> int:
        """Load a claims file from `export`, with its history. Returns how many claims were new.

        A handle from `open` loads it as a whole store; one from `space`, into that space.
        """
        return self._connection.import_claims(Path(path), dry_run, progress=progress)

    def import_rdf(
        self,
        path: FilePath,
        /,
        *,
        source: str | None = None,
        base: str | None = None,
        encoding: str | None = None,
        dry_run: bool = False,
    ) -> RdfReport:
        """Load an ontology or data from Turtle, N-Triples, RDF/XML or JSON-LD, and report on it.

        The file's suffix gives its syntax. It needs the `rdf` extra, and fetches nothing.
        Its `source` is by default its name, and the `base` of relative IRIs its own `file:` IRI.
        """
        base = base or Path(path).resolve().as_uri()
        return self._connection.import_rdf(
            Path(path), source=source, base=base, encoding=encoding, dry_run=dry_run
        )

    def export(
        self, file: FilePath | BinaryIO, /, format: str | None = None, **clauses: Any
    ) -> int:
        """Write the claims, or the statements under time clauses, to a file. Returns how many.

        The format is `claims`, `csv`, `parquet`, `graphml`, `turtle`, or `markdown` for the schema
        alone. By default it follows the file's suffix, and is `claims` if there is none. A handle
        from `open` writes the claims of the whole store; one from `space`, those of its spaces.
        """
        from hitherto.exchange.exporting import export_file

        times = self._connection.clauses(**clauses)
        return export_file(self._connection.access, file, format, times, in_current_names)

    @served
    def check(self, repair: bool = False, *, mend_clock: bool = False) -> list[str]:
        """Compare the graph and the index with the ledger, and return the differences in words.

        The list is empty for a sound store. `repair` then rebuilds both from the ledger.
        `mend_clock` brings back to the present what was recorded while the clock was far ahead.
        """
        return check(self._connection.access, repair, mend_clock)

    def compact(self) -> None:
        """Destroy the bytes of all that `erase … deferred` has erased, in every space."""
        self.run("compact")

    def backup(self, path: FilePath, /) -> None:
        """Copy the whole store to a new one: a directory, or a `postgresql://` URL."""
        from hitherto.graph.upkeep.copying import copy_store

        destination = location_of(path)
        copy_store(self._connection.access.whole_store("copied"), destination)
