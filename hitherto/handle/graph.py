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
        """Run a script, undo it, and return a row for each thing that it would change.

        Each keyword argument is the value of the `$parameter` of that name.
        """
        return self._connection.dry_run(script, parameters)

    @contextmanager
    def transaction(self) -> Iterator[Self]:
        """Open a transaction: this thread's calls inside it are committed together, or not at all.

        Use it in a `with` block. The calls see one another's writes. One that fails undoes only
        itself, and an exception that leaves the block undoes them all.
        """
        with self._connection.access.writing():
            yield self

    @served
    def cypher(self, query: str, /, **parameters: object) -> Rows:
        """Run a Cypher query that only reads, and return its rows.

        Each keyword argument is the value of the `$parameter` of that name. The query runs on Kùzu,
        in a process of its own. It sees every space, and only what is committed. A client that is
        bound to spaces is refused. A store in PostgreSQL has SQL views instead.
        """
        self._connection.rights.check_unconfined("Cypher")
        graph, limits = self._connection.access.graph, self._connection.rights.limits
        graph.check_open()
        return Rows(*graph.store.cypher(query, parameters, limits.rows, limits.seconds))

    def define(self, *classes: type[Entity | StatementModel]) -> None:
        """Declare entity types and predicates from subclasses of `Entity`, `Fact` and `Event`.

        The entity types that a class's fields name are declared with it.
        """
        from hitherto.dsl.instances import warn_of_hidden_fields
        from hitherto.ontology.schema.classes import declarations

        declared = [one for cls in classes for one in declarations(cls)]
        for notice in self._connection.declare(declared) or ():
            logging.getLogger("hitherto").warning(notice)
        for cls in classes:
            warn_of_hidden_fields(cls)

    def add(self, thing: Entity | StatementModel, /, **clauses: Any) -> str:
        """Assert an instance of a `Fact` or an `Event`, or add an `Entity`, and return its id.

        The keyword arguments are the clauses of `assert`. An entity takes only `learned` and
        `source`.

        Args:
            valid_from: when a fact began to hold.
            until: when it stopped.
            through: the last period in which it held, in place of `until`.
            on: when an event happened.
            learned: when it became known. By default, now.
            source: where it came from.
            because: the reason for it.
            id: the statement's id. Other content with the same id corrects it.
            status: `actual`, `planned`, `cancelled`, `hypothetical` or `negated`.
            confidence: from 0 to 1.
            importance: from 1 to 10.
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

        Args:
            type: keep only the entities that fit this entity type.
            beside: the names of the other entities in the name's statement, to tell namesakes
                apart.
            at: the time of that statement, for the same purpose.
        """
        from hitherto.extractors.names.review import resolve

        return resolve(self._connection.access, name, type, beside, at)

    @served
    def sweep(self, *, dry_run: bool = False, progress: Progress | None = None) -> Rows:
        """Look for entities that are likely to be one, and return a row for each new pair.

        Nothing is merged. Each pair is stored as a suggestion, which the query `matches` lists.

        Args:
            dry_run: return the same rows, and write nothing.
            progress: a function that is called with how much is done, and the total.
        """
        from hitherto.extractors.names.review import sweep

        return sweep(self._connection.access, dry_run, progress)

    def import_table(self, table: object, /, **options: Unpack[TableOptions]) -> ImportReport:
        """Load a table from a file, a data frame or rows of dicts, and report what changed.

        Each row becomes a statement of one `predicate`, or is given to a `script` of writes.

        Args:
            predicate: what the rows state. Each role is filled from the column of its name.
            label: the predicate's label, which declares it if it is new.
            script: writes to run for each row, in place of a `predicate`. `$name` is the cell of
                that column.
            column: by role, its column, where their names differ.
            key: by role, the column that has its entities' ids.
            prefix: by role, or for `id`, a prefix to put on those ids.
            valid_from: the column of when each fact began to hold.
            until: the column of when it stopped.
            through: the column of the last period in which it held, in place of `until`.
            on: the column of when each row happened, which makes events.
            learned: the column of when each row became known.
            id: the column of the statements' ids.
            op: the column that says `assert`, `correct` or `retract`. It needs `id`.
            source: the column of each row's source, which is otherwise the file's name. With
                `snapshot`, the name of the feed.
            snapshot: a date. The table is then an edition of a feed, which lists all that held
                then.
            force: go on though the load would end most of a feed, or its keys seem to clash.
            keep_all: keep each row that shares an id, or repeats an event.
            fuzzy: match names that are spelt otherwise to the entities in the store.
            skip_bad: list the bad rows and load the rest. Otherwise one stops everything.
            dry_run: make the report, and write nothing.
            dayfirst: read 03/04/2019 as 3 April.
            monthfirst: read it as March 4.
            century: the first of the hundred years that a two-digit year can mean, such as 1950.
            decimal: the decimal mark, `"."` or `","`.
            sheet: the name of a spreadsheet's sheet.
            encoding: the text encoding, where the file does not tell it.
            progress: a function that is called with how much is done, and the total.
        """
        from hitherto.extractors.tables.formats.table_reader import dicts_of

        source = Path(table) if isinstance(table, str | os.PathLike) else dicts_of(table)
        return self._connection.import_table(source, **options)

    def import_claims(
        self, path: FilePath, /, *, dry_run: bool = False, progress: Progress | None = None
    ) -> int:
        """Load a claims file from `export`, with its history. Returns how many claims were new.

        A handle from `open` loads it as a whole store; one from `space`, into that space.

        Args:
            dry_run: count the new claims, and write nothing.
            progress: a function that is called with how much is done, and the total.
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

        Args:
            source: the source of what it claims. By default, the file's name.
            base: the base of relative IRIs. By default, the file's own `file:` IRI.
            encoding: the text encoding, where the file does not tell it.
            dry_run: make the report, and write nothing.
        """
        base = base or Path(path).resolve().as_uri()
        return self._connection.import_rdf(
            Path(path), source=source, base=base, encoding=encoding, dry_run=dry_run
        )

    def export(
        self, file: FilePath | BinaryIO, /, format: str | None = None, **clauses: Any
    ) -> int:
        """Write the claims, or the statements under time clauses, to a file. Returns how many.

        A handle from `open` writes the claims of the whole store; one from `space`, those of its
        spaces.

        Args:
            file: a path, or a binary file that is open for writing.
            format: `claims`, `csv`, `parquet`, `graphml`, `turtle`, or `markdown` for the schema
                alone. By default it follows the file's suffix, and is `claims` if there is none.
            clauses: time clauses, such as `as_of`, as for `recall`. The format `claims` takes none.
        """
        from hitherto.exchange.exporting import export_file

        times = self._connection.clauses(**clauses)
        return export_file(self._connection.access, file, format, times, in_current_names)

    @served
    def check(self, repair: bool = False, *, mend_clock: bool = False) -> list[str]:
        """Check the whole store against its ledger of claims, and return each fault in words.

        The list is empty for a sound store. It has what was found before any repair.

        Args:
            repair: rebuild all else from the claims.
            mend_clock: bring back to the present what was recorded while the clock was far ahead.
        """
        return check(self._connection.access, repair, mend_clock)

    def compact(self) -> None:
        """Destroy the bytes of all that `erase … deferred` has erased, in every space."""
        self.run("compact")

    def backup(self, path: FilePath, /) -> None:
        """Copy the whole store, with its history, to a new one. It may be in use meanwhile.

        Args:
            path: a directory or a `postgresql://` URL, where there is no store yet.
        """
        from hitherto.graph.upkeep.copying import copy_store

        destination = location_of(path)
        copy_store(self._connection.access.whole_store("copied"), destination)
