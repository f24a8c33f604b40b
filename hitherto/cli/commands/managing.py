"""The commands that store one message, and that get, list and revise what is remembered."""

from __future__ import annotations

from dataclasses import fields
from typing import Annotated

import typer

from hitherto.cli import options, output
from hitherto.cli.opening import opened
from hitherto.cli.output import Format
from hitherto.handle.base import connection_of
from hitherto.ontology.time.clauses import When
from hitherto.results.memory import Remembered
from hitherto.results.rows import JsonObject, Rows

_Id = Annotated[str, typer.Argument(metavar="ID", help="As `messages` and `recall` show it.")]


def remember(
    store: options.StoreName,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What was said.")],
    speaker: Annotated[str | None, typer.Option(metavar="NAME", help="Who said it.")] = None,
    at: Annotated[str | None, typer.Option(metavar="PERIOD", help="When.  [default: now]")] = None,
    conversation: options.Conversation = None,
    id: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="[default: a new one]")
    ] = None,
    metadata: options.Metadata = None,
    space: options.Space = None,
) -> None:
    """Store a message, extract its statements, and print its id.

    \b
    Example:
      hitherto remember team.hitherto "I live in Oslo." --speaker Dana --metadata app=web
    """
    own = options.json_object(metadata, "--metadata")
    with opened(store, space) as db:
        report = db.remember(
            text, speaker=speaker, at=at, conversation=conversation, id=id, metadata=own
        )
    output.text(report.id)
    tell_of(report)


def revise(
    store: options.StoreName,
    id: _Id,
    text: Annotated[str | None, typer.Argument(metavar="[TEXT]", help="The new text.")] = None,
    metadata: options.Metadata = None,
    space: options.Space = None,
) -> None:
    """Replace the text of a message or a note, and what was drawn from it; or its metadata.

    \b
    Example:
      hitherto revise team.hitherto m1 "I live in Bergen."
    """
    own = options.json_object(metadata, "--metadata")
    with opened(store, space, existing=True) as db:
        report = db.revise(id, text, metadata=own)
    output.text(report.id)
    tell_of(report)


def get(
    store: options.StoreName,
    id: _Id,
    known_at: options.KnownAt = None,
    format: options.Output = Format.table,
    space: options.Space = None,
    reads: options.Reads = None,
) -> None:
    """Show one message, note, statement, document or chunk.

    \b
    Example:
      hitherto get team.hitherto m1 --format json
    """
    with opened(store, space, reads, read_only=True) as db:
        item = db.get(id, known_at=known_at)
    cells = {field.name: getattr(item, field.name) for field in fields(item)}
    cells["metadata"] = JsonObject(item.metadata)
    if format is Format.table:
        output.show(Rows(("field", "value"), cells.items()))
    else:
        output.show(Rows(cells, [list(cells.values())]), format)


def messages(
    store: options.StoreName,
    where: options.Where = None,
    conversation: options.Conversation = None,
    limit: Annotated[int, typer.Option(min=0, help="The most to list.")] = 100,
    offset: Annotated[int, typer.Option(min=0, help="How many to pass over.")] = 0,
    known_at: options.KnownAt = None,
    format: options.Output = Format.table,
    space: options.Space = None,
    reads: options.Reads = None,
) -> None:
    """List a page of the messages, in the order in which they were said.

    \b
    Example:
      hitherto messages team.hitherto --where app=web --limit 20 --offset 40
    """
    times, narrowing = options.times(locals()), options.narrowing(locals())
    query = f"messages{options.clauses(times)} limit $limit offset $offset"
    values = {"limit": limit + 1, "offset": offset, **times}
    with opened(store, space, reads, read_only=True) as db:
        rows = connection_of(db).run(query, values, When(), narrowing=narrowing)
    output.show(rows[:limit], format)
    if len(rows) > limit:
        output.note(f"there are more: `--offset {offset + limit}` lists the next")


def spaces(store: options.StoreName, format: options.Output = Format.table) -> None:
    """List the spaces that hold anything.

    \b
    Example:
      hitherto spaces team.hitherto
    """
    with opened(store, read_only=True) as db:
        output.show(db.query("spaces"), format)


def profile(
    store: options.StoreName,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Whom it is about.")],
    limit: Annotated[int, typer.Option("--limit", "-k", min=0, help="The most items.")] = 50,
    max_tokens: Annotated[int, typer.Option(min=0, help="The budget.")] = 1000,
    where: options.Where = None,
    as_of: options.AsOf = None,
    known_at: options.KnownAt = None,
    space: options.Space = None,
    reads: options.Reads = None,
) -> None:
    """Print what holds about someone, as text for a prompt.

    \b
    Example:
      hitherto profile team.hitherto Dana --max-tokens 300
    """
    times, metadata = options.times(locals()), options.json_object(where, "--where")
    with opened(store, space, reads, read_only=True) as db:
        found = db.profile(name, limit, max_tokens=max_tokens, where=metadata, **times)
    output.text(found.context)
    output.notices(found.notices)


def tell_of(report: Remembered) -> None:
    """Print what was drawn from a message, and what was not, to standard error."""
    for statement in report.statements:
        output.note(f"remembered: {statement}")
    dropped = (f"dropped {reason}" for reason in report.dropped)
    output.notices(filter(None, [*report.notices, *dropped, report.error]))
