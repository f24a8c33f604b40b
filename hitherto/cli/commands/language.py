"""The commands that run the language."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from hitherto import files
from hitherto.cli import options, output
from hitherto.cli.commands.at_the_prompt import run_at_the_prompt
from hitherto.cli.opening import exists, opened, short_name
from hitherto.cli.output import Format
from hitherto.handle.base import connection_of
from hitherto.ontology.time.clauses import When


def repl(
    store: Annotated[
        str | None, typer.Argument(metavar="[DB]", help="The store; with none, one in memory.")
    ] = None,
    space: options.Space = None,
    reads: options.Reads = None,
    own_ontology: options.OwnOntology = False,
    read_only: options.ReadOnly = False,
    format: options.Output = Format.table,
    timezone: options.Timezone = None,
    strict: options.Strict = False,
    max_rows: options.MaxRows = None,
    max_seconds: options.MaxSeconds = None,
) -> None:
    """Ask and write at a prompt, or from a pipe.

    \b
    Example:
      hitherto repl team.hitherto
    """
    from hitherto.cli.repl.loop import start

    with opened(
        store,
        space,
        reads,
        long_running=True,
        own_ontology=own_ontology,
        read_only=read_only,
        timezone=timezone,
        strict=strict,
        max_rows=max_rows,
        max_seconds=max_seconds,
    ) as db:
        if not start(db, short_name(store), run_at_the_prompt, format):
            raise typer.Exit(1)


def query(
    store: options.StoreName,
    text: Annotated[str, typer.Argument(metavar="QUERY", help="A read, in the language.")],
    format: options.Output = Format.table,
    param: options.Parameters = None,
    space: options.Space = None,
    reads: options.Reads = None,
    max_rows: options.MaxRows = None,
    max_seconds: options.MaxSeconds = None,
) -> None:
    """Answer one query.

    \b
    Example:
      hitherto query team.hitherto 'find works_at($who, ?e) as-of 2023' -p who=Dana
    """
    from hitherto.dsl.parser import parse

    values = options.parameters(param)
    with opened(
        store, space, reads, read_only=True, max_rows=max_rows, max_seconds=max_seconds
    ) as db:
        commands = parse(text)
        rows = db.query(output.for_reading(text, commands, format), **values)
    output.show(rows, format, bars=[command.verb for command in commands] == ["timeline"])


def run(
    store: options.StoreName,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A script, or - for standard input.")
    ],
    format: options.Output = Format.table,
    param: options.Parameters = None,
    space: options.Space = None,
    reads: options.Reads = None,
    own_ontology: options.OwnOntology = False,
    timezone: options.Timezone = None,
    strict: options.Strict = False,
    encoding: options.Encoding = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List what it would change, and write nothing.")
    ] = False,
) -> None:
    """Run a script as one transaction, and print its last result.

    \b
    Examples:
      hitherto run team.hitherto examples/team.hto
      hitherto run team.hitherto new-rules.hto --dry-run
    """
    from hitherto.dsl.parser import parse

    values = options.parameters(param)
    piped = str(file) == "-"
    data = sys.stdin.buffer.read(files.MAX_BYTES) if piped else files.read_bytes(file)
    script = files.decode("standard input" if piped else file.name, data, encoding)
    with output.progress("running") as progress:
        commands = parse(script)
        if reading := not any(command.writes for command in commands):
            script = output.for_reading(script, commands, format)
        with opened(
            None if dry_run and not exists(store) else store,
            space,
            reads,
            own_ontology=own_ontology,
            read_only=reading,
            timezone=timezone,
            strict=strict,
        ) as db:
            if dry_run:
                rows = connection_of(db).dry_run(script, values, progress=progress)
            else:
                rows = connection_of(db).run(script, values, When(), progress=progress)
    output.show(rows, format)
