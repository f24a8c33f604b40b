"""Importing a table: one transaction, whose rows go through the one writer."""

from __future__ import annotations

from contextlib import nullcontext, suppress

from hitherto.errors import Error, FileError, InvalidError, quoted
from hitherto.extractors.tables import flags
from hitherto.extractors.tables.columns import ColumnReader, EmptyCell
from hitherto.extractors.tables.formats import cells
from hitherto.extractors.tables.formats.table import Table
from hitherto.extractors.tables.formats.table_reader import read_table
from hitherto.extractors.tables.loading import ImportJob, LoadAttempt
from hitherto.extractors.tables.options import TableOptions, check_options
from hitherto.extractors.tables.table_writes import (
    OPS,
    Assertion,
    TableWrite,
    TableWriteBuilder,
    columns_read,
)
from hitherto.graph.access import Access
from hitherto.graph.transactions.gc_tuning import loading
from hitherto.graph.writing.templates import AssertTemplate, ScriptCompiler, Template, WriteTemplate
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.claim import Origin
from hitherto.ontology.names import checked_name
from hitherto.ontology.time.period import to_period
from hitherto.results.tables import BadRow, ImportReport, add_count, places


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
    with loading(), access.dry_running(bool(options.get("dry_run"))) as writer:
        templates: list[Template]
        if (script := options.get("script")) is not None:
            templates = compile_script(script, writer)
            table = _table(given, templates, options)
        else:
            template = flags.template_of(writer, options, notices)
            table = _table(given, [template], options)
            templates = [flags.fitted(template, table, options, notices)]
        job = _job(access, writer, table, templates, options)
        date_columns = columns_read(templates, only_dates=True)
        columns = ColumnReader(table, options, writer.tx.zone, date_columns)
        builder = TableWriteBuilder(columns, writer.tx, job.default, bool(script))
        writes, bad, gaps = _read(job, builder, table)
        notices += [*writer.notices, *table.notices, *columns.notices()]
        report = _write(job, writer, table, writes, bad, gaps, notices)
        bad_lines = {row.line for row in report.bad}
        report.rows = len(table.rows) - len(bad_lines)
        skipped = [gap for gap in gaps if gap.line not in bad_lines]
        add_count(report, "skipped", skipped, lambda gap: f"{table.unit} {gap.line}: {gap.cause}")
    return report


def _table(given: object, templates: list[Template], options: TableOptions) -> Table:
    return read_table(given, columns_read(templates), options.get("sheet"), options.get("encoding"))


def _job(
    access: Access, writer: Writer, table: Table, templates: list[Template], options: TableOptions
) -> ImportJob:
    """Gather an import's settings, with the time and the source that its rows have by default."""
    tx, source, date = writer.tx, table.name, None
    if options.get("snapshot"):
        date = to_period(options["snapshot"], tx.zone, tx.now)
        if (feed := options.get("source")) and checked_name(feed, "a feed's name") != feed:
            message = f"a feed's name cannot start or end with a space, as {quoted(feed)} does"
            raise InvalidError(message)
        names = [t.predicate.name for t in templates if isinstance(t, AssertTemplate)]
        source = feed or source or f"snapshot of {names[0] if names else 'names'}"
    return ImportJob(access, options, templates, table.title, tx.stamp(date, Origin(source)), date)


def _read(
    job: ImportJob, builder: TableWriteBuilder, table: Table
) -> tuple[list[TableWrite], list[BadRow], list[BadRow]]:
    """The writes of the good rows; the bad rows; and the gaps: writes skipped for an empty cell.

    Only a script may have gaps. With flags, a row that lacks a cell is bad.
    """
    scripted, width = bool(job.options.get("script")), len(table.header)
    per_row = [t for t in job.templates if not isinstance(t, WriteTemplate) or t.columns]
    writes: list[TableWrite] = []
    bad: list[BadRow] = []
    gaps: list[BadRow] = []
    for (line, row), *made in zip(table.rows, *map(builder.of, per_row), strict=True):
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
    if any(isinstance(t, AssertTemplate) and t.clauses.keys() & {"learned", "op"} for t in per_row):
        writes.sort(key=_claim_order)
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
    writes: list[TableWrite],
    bad: list[BadRow],
    gaps: list[BadRow],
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
        writes = [write for write in writes if write.line not in causes]


def _with_gaps(bad: list[BadRow], gaps: list[BadRow]) -> list[BadRow]:
    """The bad rows, each also naming a skipped write of its row, which may be why it failed."""
    skipped = dict(reversed(gaps)) if bad else {}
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
