"""The commands that move data into and out of a store."""

from __future__ import annotations

import re
import sys
from collections.abc import Collection
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from hitherto.cli import options, output
from hitherto.cli.opening import exists, opened
from hitherto.errors import FileError, InvalidError, counted
from hitherto.files import decode, read_bytes
from hitherto.results.rdf import RdfReport
from hitherto.results.rows import printable
from hitherto.results.tables import ENTITY_COUNTS, STATEMENT_COUNTS, ImportReport

if TYPE_CHECKING:
    from hitherto.database import Database

_WIDEST = 200
_PACKED = ".gz", ".bz2", ".xz", ".zst", ".zip"
_JSON_LD = re.compile(rb'"@(?:context|id)"')


def _column(help: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar="COLUMN", help=help)


def _opened(
    context: typer.Context, *arguments: Any, **settings: Any
) -> AbstractContextManager[Database]:
    """The store that a command names; or, in the REPL, the one that is open."""
    return nullcontext(context.obj) if context.obj else opened(*arguments, **settings)


def import_(
    context: typer.Context,
    store: options.StoreName,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table, RDF or a claims file.")],
    script: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Writes to run for each row.")
    ] = None,
    predicate: Annotated[str | None, typer.Option(metavar="NAME", help="What rows state.")] = None,
    label: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Declares it. Its roles name the columns.")
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="ROLE=COLUMN", help="The column of a role.")
    ] = None,
    key: Annotated[
        list[str] | None, typer.Option(metavar="ROLE=COLUMN", help="The ids of a role's entities.")
    ] = None,
    prefix: Annotated[
        list[str] | None, typer.Option(metavar="ROLE=PREFIX", help="Put before its keys, or `id`.")
    ] = None,
    valid_from: Annotated[str | None, _column("When it started.", "--from")] = None,
    until: Annotated[str | None, _column("When it ended.")] = None,
    through: Annotated[str | None, _column("The last period in which it held.")] = None,
    on: Annotated[str | None, _column("When it happened: makes an event.")] = None,
    learned: Annotated[str | None, _column("When it came to be known.")] = None,
    id: Annotated[str | None, _column("The statement's id.")] = None,
    op: Annotated[str | None, _column("assert, correct or retract.")] = None,
    source: Annotated[
        str | None, _column("Where it came from; with --snapshot or for RDF, a name.")
    ] = None,
    snapshot: Annotated[
        str | None, typer.Option(metavar="DATE", help="The file is all that holds on this date.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Let it end, or rename, over half.")
    ] = False,
    keep_all: Annotated[
        bool, typer.Option("--keep-all", help="Keep each row that shares an id, or an event.")
    ] = False,
    fuzzy: Annotated[bool, typer.Option("--fuzzy", help="Match names spelt otherwise.")] = False,
    skip_bad: Annotated[bool, typer.Option("--skip-bad", help="List bad rows, and go on.")] = False,
    dry_run: options.DryRun = False,
    dayfirst: options.DayFirst = False,
    monthfirst: options.MonthFirst = False,
    century: Annotated[
        int | None, typer.Option(metavar="YEAR", help="The first year that two digits can mean.")
    ] = None,
    decimal: Annotated[str | None, typer.Option(metavar=".|,", help="The decimal mark.")] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="A workbook's sheet.")] = None,
    base: Annotated[
        str | None, typer.Option(metavar="IRI", help="For RDF's relative IRIs.")
    ] = None,
    encoding: options.Encoding = None,
    space: options.Space = None,
    timezone: options.Timezone = None,
    strict: options.Strict = False,
    own_ontology: options.OwnOntology = False,
) -> None:
    """Load a table (CSV, TSV, JSON, JSON Lines, Excel, Parquet), RDF, or a claims file.

    RDF is Turtle, N-Triples, RDF/XML or JSON-LD: an OWL ontology, data, or both.

    \b
    Examples:
      hitherto import index.hitherto members.csv --script members.hto --snapshot 2024-03-29
      hitherto import team.hitherto jobs.csv --predicate works_at \\
        --label "{person:Person} works at {employer:Company}" --from start --until end
      hitherto import people.hitherto foaf.ttl
    """
    from hitherto.extractors.tables.options import TableOptions, check_options

    arguments = dict(locals())
    for name in ("column", "key", "prefix"):
        arguments[name] = options.pairs(arguments[name], f"--{name}")
    given = {name: value for name in TableOptions.__annotations__ if (value := arguments.get(name))}
    if script:
        given["script"] = decode(script.name, read_bytes(script))
    target = None if context.obj or (dry_run and not exists(store)) else store
    settings = {"own_ontology": own_ontology, "timezone": timezone, "strict": strict}
    if _is_rdf(file, given):
        with output.progress("importing"), _opened(context, target, space, **settings) as db:
            report = db.import_rdf(
                file, source=source, base=base, encoding=encoding, dry_run=dry_run
            )
        _report_rdf(report, dry_run)
        return
    if base:
        raise typer.BadParameter(f"it is for RDF, and {file.name} is not", param_hint="--base")
    if not given.keys() - {"dry_run"}:
        _import_claims(context, target, file, space, dry_run)
        return
    table = cast(TableOptions, given)
    try:
        check_options(table)
    except InvalidError as error:
        raise typer.BadParameter(str(error)) from None
    with (
        ExitStack() as at_the_end,  # even if closing, which can take minutes, is interrupted
        output.progress("importing") as table["progress"],
        _opened(context, target, space, **settings) as db,
    ):
        at_the_end.callback(_report, file, db.import_table(file, **table), dry_run)


def _is_rdf(file: Path, flags: Collection[str]) -> bool:
    """Whether a file is RDF, by its suffix. A `.json` is, if it has the keys of JSON-LD."""
    from hitherto.exchange.claims_file import header_of
    from hitherto.exchange.rdf.parsing import SYNTAXES

    others = sorted(set(flags) - {"dry_run", "encoding", "source"})
    if file.suffix.lower() in _PACKED and Path(file.stem).suffix.lower() in SYNTAXES and not others:
        raise FileError(f"{file.name} is compressed", "unpack it first")
    if file.suffix.lower() not in SYNTAXES or {"predicate", "script"} & {*others}:
        return False
    if file.suffix.lower() == ".json":
        return not (others or header_of(file)) and bool(_JSON_LD.search(read_bytes(file)))
    if others:
        flag = "--" + others[0].removeprefix("valid_").replace("_", "-")
        raise typer.BadParameter(f"it is for a table, and {file.name} is RDF", param_hint=flag)
    return True


def _report_rdf(report: RdfReport, dry_run: bool) -> None:
    """Print what a file of RDF gave, and each kind of thing that has no counterpart."""
    output.notices(report.notices)
    output.note(f"{'would import' if dry_run else 'imported'} {counted(report.triples, 'triple')}")
    for title, kinds in (
        ("new", ("types", "predicates", "rules", "entities", "merges")),
        ("statements", ("new", "repeated", "corrected", "closed")),
    ):
        if counts := {kind: count for kind in kinds if (count := getattr(report, kind))}:
            output.note(f"{title}: {', '.join(f'{kind} {n:,}' for kind, n in counts.items())}")
    if report.unmapped:
        output.note("no counterpart, so left out or cut down:")
    for kind, count in report.unmapped.items():
        output.note(f"  {count:>7,}  {printable(kind)}")
        output.note(f"           such as {printable(report.samples[kind])[:_WIDEST]}")


def _import_claims(
    context: typer.Context, store: str | None, file: Path, space: str | None, dry_run: bool
) -> None:
    """Load a claims file. A new store takes its time zone and strictness from the file's header."""
    from hitherto.exchange.claims_file import header_of

    if (header := header_of(file)) is None:
        problem = f"a table needs it or --script, and {file.name} is not a claims file"
        raise typer.BadParameter(problem, param_hint="--predicate")
    new = store is None or not exists(store)
    settings: dict[str, Any] = {"timezone": header.timezone, "strict": header.strict} if new else {}
    with output.progress("importing") as progress, _opened(context, store, space, **settings) as db:
        count = db.import_claims(file, dry_run=dry_run, progress=progress)
    output.note(f"{'would import' if dry_run else 'imported'} {counted(count, 'claim')}")


def _report(file: Path, report: ImportReport, dry_run: bool) -> None:
    """Print an import's notices, bad rows and counts, with a few samples of each count."""
    if dry_run:
        output.text("\n".join(line.replace("\n", " ") for line in report.sample))
    output.notices(report.notices)
    output.notices(f"skipped {file.name}, {report.unit} {n}: {cause}" for n, cause in report.bad)
    skipped = f"; {counted(len(report.bad), 'bad row')} skipped" if report.bad else ""
    verb = "would import" if dry_run else "imported"
    output.note(f"{verb} {counted(report.rows, 'row')}{skipped}")
    for noun, kinds in (("statements", STATEMENT_COUNTS), ("entities", ENTITY_COUNTS)):
        if counts := {kind: count for kind in kinds if (count := getattr(report, kind))}:
            output.note(f"{noun}: {', '.join(f'{n:,} {kind}' for kind, n in counts.items())}")
        for kind in counts:
            for number, sample in enumerate(report.samples[kind]):
                output.note(f"  {'' if number else kind:<9}  {printable(sample)[:_WIDEST]}")


def export(
    context: typer.Context,
    store: options.StoreName,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="[default: standard output]")
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="claims, csv, parquet, graphml, turtle, or markdown for the ontology.  "
            "[default: the file's, or claims]",
        ),
    ] = None,
    as_of: options.AsOf = None,
    valid_during: options.ValidDuring = None,
    known_at: options.KnownAt = None,
    learned_after: options.LearnedAfter = None,
    recorded_at: options.RecordedAt = None,
    space: options.Space = None,
    reads: options.Reads = None,
) -> None:
    """Write the whole history as claims, or the graph at a time in another format.

    \b
    Examples:
      hitherto export team.hitherto > team.jsonl
      hitherto export team.hitherto team.ttl --as-of 2023 --known-at 2024-06
      hitherto export team.hitherto ontology.md
    """
    from hitherto.exchange.exporting import chosen_format

    times = options.times(locals())
    file = None if str(file) == "-" else file
    try:
        format = chosen_format(format, file, times)
    except InvalidError as error:
        raise typer.BadParameter(str(error), param_hint="--format") from None
    at_terminal = file is None and sys.stdout.isatty()
    if at_terminal and format not in ("csv", "markdown"):
        raise typer.BadParameter("name a file, or redirect the output", param_hint="FILE")
    with (
        output.progress("exporting", shown=not at_terminal),
        _opened(context, store, space, reads, read_only=True) as db,
    ):
        count = db.export(file or sys.stdout.buffer, format, **times)
    noun = {"claims": "claim", "markdown": "declaration"}.get(format, "statement")
    output.note(f"exported {counted(count, noun)}")
