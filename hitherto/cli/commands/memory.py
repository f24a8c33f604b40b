"""The commands that put text into memory, and recall it."""

from __future__ import annotations

import logging
import secrets
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from hitherto.cli import options, output
from hitherto.cli.commands.managing import tell_of
from hitherto.cli.opening import exists, opened
from hitherto.cli.output import Format
from hitherto.errors import Error, counted
from hitherto.files import decode
from hitherto.handle.base import connection_of
from hitherto.ontology.time.clauses import When
from hitherto.results.rows import printable

_LISTED = 20
_TURNS = 12  # messages of the conversation that the model sees again


def ingest(
    store: options.StoreName,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Chats, documents, or folders of them.")
    ],
    at: Annotated[
        str | None, typer.Option(metavar="PERIOD", help="When what has no time was learned.")
    ] = None,
    metadata: options.Metadata = None,
    extract: Annotated[bool, typer.Option(help="Draw statements from the text.")] = True,
    dry_run: options.DryRun = False,
    dayfirst: options.DayFirst = False,
    monthfirst: options.MonthFirst = False,
    encoding: options.Encoding = None,
    space: options.Space = None,
    timezone: Annotated[
        str | None,
        typer.Option(
            metavar="ZONE",
            help="The zone of a chat's clock times, and of a new store.  [default: the store's]",
        ),
    ] = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="Retire documents whose files have left the folder.")
    ] = False,
    strict: options.Strict = False,
) -> None:
    """Store text, Markdown, HTML, PDF and chats, and extract their statements.

    \b
    Example:
      hitherto ingest team.hitherto handbook.pdf chat.txt --dry-run
    """
    order = options.day_order(dayfirst, monthfirst)
    own = options.json_object(metadata, "--metadata")
    is_new = not exists(store)
    target = None if dry_run and is_new else store
    with (
        output.progress("ingesting") as progress,
        opened(
            target,
            space,
            read_only=bool(dry_run and target),
            timezone=timezone if is_new else None,
            strict=strict,
        ) as db,
    ):
        report = db.ingest(
            *files,
            at=at,
            metadata=own,
            extract=extract,
            encoding=encoding,
            dayfirst=order,
            timezone=timezone,
            prune=prune,
            dry_run=dry_run,
            progress=progress,
        )
    if dry_run:
        output.text("\n".join(printable(statement.text) for statement in report.statements))
    for notices in (report.notices, [f"dropped from {text}" for text in report.dropped]):
        output.notices(_abridged(notices))
    for failure in (*(f"skipped {text}" for text in report.skipped), *_abridged(report.errors)):
        output.failure(failure)
    for title, counts in (("documents", report.documents), ("passed over", report.passed_over)):
        if counts:
            output.note(f"{title}: {', '.join(f'{name} ({n:,})' for name, n in counts.items())}")
    stored = f"{counted(report.messages, 'message')} and {counted(report.chunks, 'chunk')}"
    found = counted(len(report.statements), "statement")
    summary = f"{'would store' if dry_run else 'stored'} {stored}, with {found}"
    if report.pending:
        summary += f"; {len(report.pending):,} pending: run it again to finish"
    output.summary(summary, report.usage)
    if report.skipped or report.errors:
        raise typer.Exit(1)


def flush(
    store: options.StoreName,
    again: Annotated[
        bool, typer.Option("--again", help="Also what is set aside, or no model has seen.")
    ] = False,
    space: options.Space = None,
) -> None:
    """Extract the messages and chunks that are pending.

    \b
    Example:
      hitherto flush team.hitherto
    """
    with output.progress("extracting") as progress, opened(store, space, existing=True) as db:
        reports = db.flush(again=again, progress=progress)
    output.notices(
        _abridged([f"dropped from {r.id}: {text}" for r in reports for text in r.dropped])
    )
    errors = [report.error for report in reports if report.error]
    for error in _abridged(errors):
        output.failure(error)
    found = counted(sum(len(report.statements) for report in reports), "statement")
    output.note(f"extracted {len(reports) - len(errors):,} of {len(reports):,}, with {found}")
    if errors:
        raise typer.Exit(1)


def note(
    store: options.StoreName,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What to keep.")],
    tag: Annotated[list[str] | None, typer.Option(metavar="NAME", help="May be repeated.")] = None,
    metadata: options.Metadata = None,
    space: options.Space = None,
) -> None:
    """Keep a note, and print its id.

    \b
    Example:
      hitherto note team.hitherto "Dana prefers short answers." --tag style
    """
    own = options.json_object(metadata, "--metadata")
    with opened(store, space) as db:
        kept = db.note(text, tags=tag or (), metadata=own)
    output.text(kept.id)
    output.notices([*kept.notices, *(f"linked to {id}" for id in kept.links)])


def recall(
    store: options.StoreName,
    question: Annotated[str, typer.Argument(metavar="TEXT", help="Any words.")],
    limit: Annotated[int, typer.Option("--limit", "-k", min=0, help="The most hits.")] = 10,
    only: Annotated[
        str | None, typer.Option(metavar="KIND", help="statements, messages, notes or chunks.")
    ] = None,
    where: options.Where = None,
    conversation: options.Conversation = None,
    asked_by: options.AskedBy = None,
    why: Annotated[bool, typer.Option("--why", help="Show what each score is made of.")] = False,
    context: Annotated[bool, typer.Option("--context", help="Print text for a prompt.")] = False,
    max_tokens: Annotated[int | None, typer.Option(min=0, help="The context's budget.")] = None,
    as_of: options.AsOf = None,
    valid_during: options.ValidDuring = None,
    known_at: options.KnownAt = None,
    learned_after: options.LearnedAfter = None,
    recorded_at: options.RecordedAt = None,
    format: options.Output = Format.table,
    space: options.Space = None,
    reads: options.Reads = None,
) -> None:
    """Rank the statements, messages, notes and chunks that bear on a question.

    \b
    Example:
      hitherto recall team.hitherto "who employs Dana?" --known-at 2023-04
    """
    times, narrowing = options.times(locals()), options.narrowing(locals())
    with (
        output.progress("embedding") as progress,
        opened(store, space, reads, read_only=True) as db,
    ):
        if context or max_tokens is not None:
            given = {"only": only, "max_tokens": max_tokens, **times, **narrowing}
            found = db.recall(question, limit, **given)
            rows = None
        else:
            query = (
                f"recall $question{options.clauses(times)} limit $k"
                + (" only $only" if only else "")
                + (" return id, text, score, why" if why else "")
            )
            values = {"question": question, "k": limit, "only": only, **times}
            rows = connection_of(db).run(
                query, values, When(), progress=progress, narrowing=narrowing
            )
    if rows is None:
        output.text(found.context)
        output.notices(found.notices)
    else:
        output.show(rows, format)


def chat(
    store: options.StoreName,
    speaker: Annotated[str | None, typer.Option(metavar="NAME", help="Who you are.")] = None,
    conversation: Annotated[
        str | None, typer.Option(metavar="ID", help="[default: a new one]")
    ] = None,
    telemetry: Annotated[bool, typer.Option("--telemetry", help="Log each step, as JSON.")] = False,
    space: options.Space = None,
    reads: options.Reads = None,
) -> None:
    """Talk to a model that remembers; with none, see what it would be given.

    \b
    Example:
      hitherto chat team.hitherto --speaker Dana
    """
    if telemetry:
        logging.getLogger("hitherto.telemetry").addHandler(logging.StreamHandler())
        logging.getLogger("hitherto.telemetry").setLevel(logging.INFO)
    conversation, failed = conversation or f"chat-{secrets.token_hex(4)}", False
    earlier: list[dict[str, str]] = []
    with opened(store, space, reads, long_running=True) as db:
        for text in filter(None, map(str.strip, _input_lines())):
            try:
                turn = connection_of(db).respond(
                    text, speaker, conversation, earlier[-_TURNS:], f"t{secrets.token_hex(6)}"
                )
            except Error as error:
                output.failure(error)
                failed = True
                continue
            tell_of(turn.remembered)
            if turn.reply is None:
                output.text(turn.recalled.context)
                output.note(
                    "no model is set, so that is only what was recalled; HITHERTO_MODEL names one"
                )
            else:
                output.text(turn.reply)
                earlier.append({"role": "user", "content": text})
                earlier.append({"role": "assistant", "content": turn.reply})
    if failed and not sys.stdin.isatty():
        raise typer.Exit(1)


def _input_lines() -> Iterator[str]:
    """The user's lines: from a prompt at a terminal, or else from standard input."""
    if not sys.stdin.isatty():
        yield from (decode("standard input", line) for line in sys.stdin.buffer)
        return
    from prompt_toolkit import PromptSession

    editor: PromptSession[str] = PromptSession("you> ")
    output.note("Ctrl-D leaves.")
    while True:
        try:
            yield editor.prompt()
        except (EOFError, KeyboardInterrupt):
            return


def _abridged(texts: list[str]) -> list[str]:
    """The first few texts, and then a count of the rest."""
    more = len(texts) - _LISTED
    return [*texts[:_LISTED], f"and {more:,} more"] if more > 0 else texts
