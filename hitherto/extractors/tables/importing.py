"""Importing a table: one transaction, whose rows go through the one writer."""

from __future__ import annotations

from itertools import islice

from hitherto.errors import Error, FileError, InvalidError, listed
from hitherto.extractors.tables import snapshots
from hitherto.extractors.tables.options import (
    COLUMNS,
    BadRow,
    ImportReport,
    TableOptions,
    check_options,
)
from hitherto.extractors.tables.reading import Table, read_table
from hitherto.extractors.tables.records import OPS, Record, Records
from hitherto.graph.access import Access
from hitherto.graph.collector import loading
from hitherto.graph.transaction import Stamp
from hitherto.graph.writer import Writer
from hitherto.ontology.claims import Assert, Declare, Origin, Retract
from hitherto.ontology.schema import Predicate
from hitherto.progress import tracked

_SAMPLE = 5


def import_table(access: Access, given: object, options: TableOptions) -> ImportReport:
    check_options(options)
    report = ImportReport()
    with loading(), access.trying(bool(options.get("dry_run"))) as writer:
        predicate = _predicate(writer, options, report)
        columns = [*predicate.roles, *(options.get("key") or {}).values()]
        columns += [column for name in COLUMNS if isinstance(column := options.get(name), str)]
        table = read_table(given, columns, options.get("sheet"), options.get("encoding"))
        report.unit = table.unit
        _load(access, writer, table, predicate, options, report)
    return report


def _predicate(writer: Writer, options: TableOptions, report: ImportReport) -> Predicate:
    name, label = options["predicate"], options.get("label")
    old = writer.tx.ontology.predicates.get(name)
    if label is not None:
        declared = Declare(name, "event" if options.get("on") else "fact", label=label)
        if old is None:
            writer.declare(declared, writer.tx.stamp())
        elif Predicate(declared).roles != old.roles:
            message = f"`{name}` is already declared with other roles: {old.declared.label}"
            raise InvalidError(message, "leave the label out, or declare the predicate anew")
        elif label != old.declared.label:
            report.notices.append(f"`{name}` is already declared, and keeps its wording")
    elif old is None and not writer.tx.ontology.predicates:
        raise InvalidError(f"there is no predicate `{name}`", "give a `label` to declare it")
    predicate = writer.tx.ontology.predicate(name)
    if predicate.kind == "fact" and options.get("on"):
        raise InvalidError(f"`{name}` is a fact, and only an event happens `on` a date")
    if predicate.kind == "event" and options.get("snapshot"):
        raise InvalidError(f"`{name}` is an event, and a snapshot lists facts")
    for role in map(predicate.role, options.get("key") or {}):
        if role.takes_value:
            raise InvalidError(f"`{role.name}` takes a {role.type} value, so it has no key")
    return predicate


def _load(
    access: Access,
    writer: Writer,
    table: Table,
    predicate: Predicate,
    options: TableOptions,
    report: ImportReport,
) -> None:
    source = table.name or (f"snapshot of {predicate.name}" if options.get("snapshot") else None)
    default = writer.tx.stamp(options.get("snapshot"), Origin(source))
    reader = Records(table, predicate, options, writer.tx.zone)
    records: list[Record] = []
    for item in reader:
        report.bad.append(item) if isinstance(item, BadRow) else records.append(item)
    report.notices += reader.notices
    # Rows may come in any order, so it is the same claims in the same order whatever it was.
    if options.get("learned") or options.get("op"):
        records.sort(key=lambda r: (r.learned.first if r.learned else 0, OPS.index(r.op)))
    if options.get("fuzzy"):
        from hitherto.extractors.tables.fuzzy import match_names

        report.notices += match_names(access, writer, records, default, options.get("progress"))
    writer.binder.expect({m for r in records if r.draft for _, m in r.draft.mentions})
    first_seq = writer.tx.overlay.head.seq
    for record in tracked(records, options.get("progress")):
        try:
            _claim(writer, record, default)
            report.rows += 1
        except Error as error:
            report.bad.append(BadRow(record.line, str(error)))
    report.bad.sort()
    _refuse_bad(table, options, report.bad)
    if options.get("snapshot"):
        report.ended = snapshots.reconcile(
            writer, predicate.name, default, bool(options.get("force"))
        )
    name = writer.binder.entities().name
    asserted = (c.act for c in writer.tx.overlay.ledger(first_seq) if isinstance(c.act, Assert))
    for act in islice(asserted, _SAMPLE):
        report.sample.append(
            f"{writer.tx.ontology.render(act.content, name)} {act.timing}".rstrip()
        )


def _claim(writer: Writer, record: Record, default: Stamp) -> None:
    origin = Origin(record.source or default.origin.source, record.line)
    stamp = (
        writer.tx.stamp(record.learned, origin)
        if record.learned
        else Stamp(default.learned, origin)
    )
    if record.draft:
        writer.assert_(record.draft, stamp, record.timing, record.id)
    else:
        # Kept even with nothing to retract yet: an earlier assertion may be loaded later.
        writer.append(Retract(record.id or ""), stamp)


def _refuse_bad(table: Table, options: TableOptions, bad: list[BadRow]) -> None:
    if bad and (options.get("snapshot") or not options.get("skip_bad")):
        others = listed((str(row.line) for row in bad[1:]), limit=5)
        also = f" (also bad: {table.unit}{'s' * (len(bad) > 2)} {others})" if others else ""
        hint = "nothing was imported, and `--skip-bad` would load the other rows"
        if options.get("snapshot"):
            hint = "nothing was imported: a snapshot that skipped a row would end its fact"
        raise FileError(f"{table.title}, {table.unit} {bad[0].line}: {bad[0].cause}{also}", hint)
