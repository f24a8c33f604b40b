"""Importing a table: one transaction, whose rows go through the one writer."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import nullcontext, suppress

from hitherto.errors import Error, FileError, InvalidError, LimitError, quoted
from hitherto.extractors.tables import flags, keys
from hitherto.extractors.tables.columns import ColumnReader, EmptyCell
from hitherto.extractors.tables.formats import cells
from hitherto.extractors.tables.formats.table import Table
from hitherto.extractors.tables.formats.table_reader import read_table
from hitherto.extractors.tables.loading import ImportJob, LoadAttempt, TableWrites
from hitherto.extractors.tables.options import TableOptions, check_options
from hitherto.extractors.tables.table_writes import (
    OPS,
    Assertion,
    TableWrite,
    TableWriteBuilder,
    columns_read,
)
from hitherto.graph.access import Access
from hitherto.graph.transactions.gc_tuning import Loading
from hitherto.graph.writing.templates import AssertTemplate, ScriptCompiler, Template, WriteTemplate
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.claim import Origin
from hitherto.ontology.names import checked_name
from hitherto.ontology.time.period import to_period
from hitherto.progress import Stage
from hitherto.results.tables import BadRow, ImportReport, add_count, places
from hitherto.spool import Spool

_MAX_EDITION_ROWS = 5_000_000
"""An edition is held in memory, to be compared with the ones on either side."""


class _BadRows(Exception):
    """Rolls back an attempt that wrote parts of rows which then turned out to be bad."""


def import_table(
    access: Access, given: object, options: TableOptions, compile_script: ScriptCompiler
) -> ImportReport:
    """Load a file, or rows of dicts, as the flags or a row script describe, and report on it.

    One bad row refuses the whole table, unless `skip_bad` is given and it is not an edition.
    """
    check_options(options)
    notices: list[str] = []
    if options.get("snapshot") == "":
        notices.append("the date of the snapshot is empty, so the file is loaded as a plain table")
    with Loading(), access.dry_running(bool(options.get("dry_run"))) as writer:
        templates: list[Template]
        if (script := options.get("script")) is not None:
            templates = compile_script(script, writer)
            table = _table(given, columns_read(templates), options)
        else:
            template = flags.template_of(writer, options, notices)
            table = _table(
                given,
                [*columns_read([template]), *flags.former_columns(template, options)],
                options,
            )
            templates = [flags.fitted(template, table, options, notices)]
        job = _job(access, writer, table, templates, options)
        date_columns = columns_read(templates, only_dates=True)
        columns = ColumnReader(table, options, writer.tx.zone, date_columns)
        writes, bad, gaps = _read(job, writer, columns)
        notices += [*writer.notices, *table.notices, *columns.notices()]
        report = _write(job, writer, table, writes, bad, gaps, notices)
        bad_lines = {row.line for row in report.bad}
        report.rows = len(table.rows) - len(bad_lines)
        for part in gaps.parts():
            skipped = [gap for gap in part if gap.line not in bad_lines]
            add_count(
                report, "skipped", skipped, lambda one: f"{table.unit} {one.line}: {one.cause}"
            )
    return report


def _table(given: object, columns: list[str], options: TableOptions) -> Table:
    return read_table(given, columns, options.get("sheet"), options.get("encoding"))


def _job(
    access: Access, writer: Writer, table: Table, templates: list[Template], options: TableOptions
) -> ImportJob:
    """Gather an import's settings, with the time and the source that its rows have by default."""
    tx, source, date = writer.tx, table.name, None
    if options.get("snapshot"):
        date = to_period(options["snapshot"], tx.zone, tx.now)
        if len(table.rows) > _MAX_EDITION_ROWS:
            message = f"a snapshot may have {_MAX_EDITION_ROWS:,} rows, not {len(table.rows):,}"
            raise LimitError(message, "divide it among several feeds, with `--source`")
        if (feed := options.get("source")) and checked_name(feed, "a feed's name") != feed:
            message = f"a feed's name cannot start or end with a space, as {quoted(feed)} does"
            raise InvalidError(message)
        names = [t.predicate.id for t in templates if isinstance(t, AssertTemplate)]
        source = feed or source or f"snapshot of {names[0] if names else 'names'}"
    return ImportJob(access, options, templates, table.title, tx.stamp(date, Origin(source)), date)


def _read(
    job: ImportJob, writer: Writer, columns: ColumnReader
) -> tuple[TableWrites, list[BadRow], Spool[BadRow]]:
    """The writes of the good rows; the bad rows; and the gaps: writes skipped for an empty cell."""
    rows, scripted = columns.table.rows, bool(job.options.get("script"))
    per_row = [t for t in job.templates if not isinstance(t, WriteTemplate) or t.columns]
    is_sorted = any(
        isinstance(t, AssertTemplate) and t.clauses.keys() & {"learned", "op"} for t in per_row
    )

    def name_order(name: keys.RowName) -> tuple[object, ...]:
        in_time = (name.stamp.learned, name.corrects) if is_sorted else ()
        return in_time if rows.is_whole else (name.id, *in_time)

    writes = TableWrites(
        Spool(key=_claim_order if is_sorted else None, shared=per_row), Spool(key=name_order)
    )
    bad: list[BadRow] = []
    gaps: Spool[BadRow] = Spool()
    with Stage("checking the rows", len(rows)) as stage:
        for part in rows.parts() if rows else [[]]:
            columns.move_to(part)
            builder = TableWriteBuilder(columns, writer.tx, job.default, scripted)
            made, own_bad, own_gaps = _read_part(columns, map(builder.of, per_row), scripted)
            writes.all.add(made)
            writes.names.add(keys.row_names_in(made))
            gaps.add(own_gaps)
            bad += own_bad
            stage.advance(len(part))
    columns.move_to([])
    return writes, bad, gaps


def _read_part(
    columns: ColumnReader, by_template: Iterable[list[TableWrite | Error]], scripted: bool
) -> tuple[list[TableWrite], list[BadRow], list[BadRow]]:
    """The writes, bad rows and gaps of one part. With flags, a row that lacks a cell is bad."""
    width = len(columns.table.header)
    writes: list[TableWrite] = []
    bad: list[BadRow] = []
    gaps: list[BadRow] = []
    for (line, row), *made in zip(columns.rows, *by_template, strict=True):
        errors = [one for one in made if isinstance(one, Error)]
        if len(row) > width and any(map(cells.is_filled, row[width:])):
            hint = "put a cell that holds the separator in quotes"
            bad.append(BadRow(line, f"it has {len(row)} cells and the header {width}; {hint}"))
        elif not errors:
            writes += made
        elif wrong := [e for e in errors if not (scripted and isinstance(e, EmptyCell))]:
            bad.append(BadRow(line, str(wrong[0])))
        else:
            writes += [one for one in made if not isinstance(one, Error)]
            gaps += [BadRow(line, str(error)) for error in errors]
    return writes, bad, gaps


def _claim_order(write: TableWrite) -> tuple[int, int]:
    """The key that sorts writes by when they are learned, and then by `op`.

    So a row that corrects or retracts a statement may stand above the row that asserts it.
    """
    return write.stamp.learned, OPS.index(write.op) if isinstance(write, Assertion) else 0


def _write(
    job: ImportJob,
    writer: Writer,
    table: Table,
    writes: TableWrites,
    bad: list[BadRow],
    gaps: Spool[BadRow],
    notices: list[str],
) -> ImportReport:
    """Make the writes, and return the report.

    A row is written whole or not at all, so the load starts over without any that fail.
    """
    skipping = job.options.get("skip_bad") and not job.snapshot
    while True:
        report = ImportReport(bad=sorted(bad), unit=table.unit, notices=list(notices))
        with suppress(_BadRows), writer.tx.savepoint() if skipping else nullcontext():
            attempt = LoadAttempt(job, writer, report)
            attempt.run(writes, whole=not bad)
            causes = dict(reversed([*bad, *_with_gaps(attempt.bad, gaps)]))
            bad = sorted(map(BadRow._make, causes.items()))
            if bad and not skipping:
                raise _refusal(job, table, bad)
            if attempt.bad:
                raise _BadRows
            return report
        writes = writes._replace(left_out=causes.keys())


def _with_gaps(bad: list[BadRow], gaps: Iterable[BadRow]) -> list[BadRow]:
    """The bad rows, each also naming a skipped write of its row, which may be why it failed."""
    lines = {line for line, _ in bad}
    skipped = dict(reversed([gap for gap in gaps if gap.line in lines])) if bad else {}
    return [
        BadRow(line, f"{cause} (another write of the row was skipped: {skipped[line]})")
        if line in skipped
        else BadRow(line, cause)
        for line, cause in bad
    ]


def _refusal(job: ImportJob, table: Table, bad: list[BadRow]) -> FileError:
    """The error that refuses a whole table. It gives the cause of the first bad row."""
    also = f" (also bad: {places(table.unit, (row.line for row in bad[1:]))})" if bad[1:] else ""
    hint = "nothing was imported, and `--skip-bad` would load the other rows"
    if job.snapshot:
        hint = "nothing was imported: a snapshot that skipped a row would end its fact"
    return FileError(f"{table.title}, {table.unit} {bad[0].line}: {bad[0].cause}{also}", hint)
