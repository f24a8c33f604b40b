"""`hitherto playbook`: reading and editing the lessons."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from hitherto.cli import options, output
from hitherto.cli.opening import opened
from hitherto.cli.output import Format
from hitherto.errors import counted
from hitherto.exchange.destination import replacing

app = options.command_group("playbook", "Read, edit, compare, roll back and export lessons.")

_Topic = Annotated[str | None, typer.Option(metavar="NAME", help="The class of question.")]


@app.command()
def show(
    store: options.StoreName,
    topic: _Topic = None,
    known_at: options.KnownAt = None,
    format: options.Output = Format.table,
    space: options.Space = None,
) -> None:
    """List the lessons, with how often each helped and harmed.

    \b
    Example:
      hitherto playbook show team.hitherto
    """
    _read(store, space, "playbook", topic, format, known_at=known_at)


@app.command()
def diff(
    store: options.StoreName,
    since: Annotated[str, typer.Argument(metavar="FROM", help="The earlier time.")],
    until: Annotated[str | None, typer.Argument(metavar="[TO]", help="[default: now]")] = None,
    topic: _Topic = None,
    format: options.Output = Format.table,
    space: options.Space = None,
) -> None:
    """Show how the lessons differ between two times.

    \b
    Example:
      hitherto playbook diff team.hitherto "7 days ago"
    """
    _read(store, space, "lessons", topic, format, learned_after=since, known_at=until)


@app.command()
def teach(
    store: options.StoreName,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The lesson.")],
    topic: _Topic = None,
    phase: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="strategy, tools, evaluation, answer or judge."),
    ] = None,
    id: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="The lesson to reword.")
    ] = None,
    space: options.Space = None,
) -> None:
    """Add a lesson or reword one, and print its id.

    \b
    Example:
      hitherto playbook teach team.hitherto "Give the dates of each job."
    """
    with opened(store, space) as db:
        output.text(db.teach(text, topic or "general", phase, id=id))  # type: ignore[arg-type]


@app.command()
def drop(
    store: options.StoreName,
    id: Annotated[str, typer.Argument(metavar="ID", help="The lesson.")],
    space: options.Space = None,
) -> None:
    """Take a lesson out.

    \b
    Example:
      hitherto playbook drop team.hitherto l3f9a
    """
    with opened(store, space, existing=True) as db:
        db.drop_lesson(id)


@app.command()
def roll_back(
    store: options.StoreName,
    to: Annotated[str, typer.Argument(metavar="TO", help="The time.")],
    topic: _Topic = None,
    space: options.Space = None,
) -> None:
    """Make the lessons as they were at a time.

    \b
    Example:
      hitherto playbook roll-back team.hitherto yesterday
    """
    with opened(store, space, existing=True) as db:
        output.note(f"changed {counted(db.roll_back_playbook(to, topic), 'lesson')}")


@app.command()
def export(
    store: options.StoreName,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="[default: standard output]")
    ] = None,
    topic: _Topic = None,
    known_at: options.KnownAt = None,
    space: options.Space = None,
) -> None:
    """Write the lessons as an agent's skill file.

    \b
    Example:
      hitherto playbook export team.hitherto SKILL.md
    """
    with opened(store, space, read_only=True) as db:
        text = db.skill(topic, known_at=known_at)
    if file is None:
        output.text(text.rstrip())
        return
    with replacing(file) as stream:
        stream.write(text.encode())


def _read(
    store: str, space: str | None, verb: str, topic: str | None, format: Format, **times: Any
) -> None:
    """Run the query `playbook` or `lessons` under time clauses, and print its rows."""
    times = options.times(times)
    query = verb + (" $topic" if topic else "") + options.clauses(times)
    with opened(store, space, read_only=True) as db:
        output.show(db.query(query, topic=topic, **times), format)
