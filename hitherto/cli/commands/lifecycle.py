"""`hitherto tidy`: the lifecycle of memories."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from hitherto.cli import options, output
from hitherto.cli.opening import opened
from hitherto.cli.output import Format
from hitherto.errors import counted
from hitherto.results.rows import Rows

if TYPE_CHECKING:
    from hitherto.database import Database

app = options.command_group(
    "tidy", "Decay, forget, restore, consolidate, merge and prune memories."
)

_Ids = Annotated[
    list[str] | None,
    typer.Argument(metavar="[ID...]", help="Statements, notes, messages or chunks."),
]


@app.command()
def decay(
    store: options.StoreName,
    half_life: Annotated[
        float, typer.Option(metavar="DAYS", help="For what is of middling importance, and unused.")
    ] = 90,
    dry_run: options.DryRun = False,
    format: options.Output = Format.table,
    space: options.Space = None,
) -> None:
    """Lower the rank of what is old, unimportant and unused.

    \b
    Example:
      hitherto tidy decay team.hitherto --dry-run
    """
    _tidy(store, space, format, lambda db: db.decay(half_life, dry_run=dry_run))


@app.command()
def forget(
    store: options.StoreName,
    ids: _Ids = None,
    below: Annotated[
        float | None, typer.Option(metavar="STRENGTH", help="All that has decayed below this.")
    ] = None,
    with_statements: Annotated[
        bool, typer.Option("--with-statements", help="Also what is drawn only from those.")
    ] = False,
    dry_run: options.DryRun = False,
    format: options.Output = Format.table,
    space: options.Space = None,
) -> None:
    """Take things out of recall, until they are restored.

    \b
    Example:
      hitherto tidy forget team.hitherto --below 0.1
    """
    _tidy(
        store,
        space,
        format,
        lambda db: db.forget(
            *ids or (), below=below, with_statements=with_statements, dry_run=dry_run
        ),
    )


@app.command()
def restore(
    store: options.StoreName,
    ids: _Ids = None,
    dry_run: options.DryRun = False,
    format: options.Output = Format.table,
    space: options.Space = None,
) -> None:
    """Bring things back to recall; with no ids, all that is forgotten.

    \b
    Example:
      hitherto tidy restore team.hitherto
    """
    _tidy(store, space, format, lambda db: db.restore(*ids or (), dry_run=dry_run))


@app.command()
def consolidate(
    store: options.StoreName,
    dry_run: options.DryRun = False,
    format: options.Output = Format.table,
    space: options.Space = None,
) -> None:
    """Gather repeats and related statements under notes.

    \b
    Example:
      hitherto tidy consolidate team.hitherto
    """
    _tidy(store, space, format, lambda db: db.consolidate(dry_run=dry_run))


@app.command()
def merge_notes(
    store: options.StoreName,
    dry_run: options.DryRun = False,
    format: options.Output = Format.table,
    space: options.Space = None,
) -> None:
    """Forget each note that says nothing beyond another.

    \b
    Example:
      hitherto tidy merge-notes team.hitherto
    """
    _tidy(store, space, format, lambda db: db.merge_notes(dry_run=dry_run))


@app.command()
def prune_notes(
    store: options.StoreName,
    days: Annotated[float, typer.Option(min=0, help="How old they must be.")] = 180,
    dry_run: options.DryRun = False,
    format: options.Output = Format.table,
    space: options.Space = None,
) -> None:
    """Forget old notes that are unimportant, unlinked and never shown.

    \b
    Example:
      hitherto tidy prune-notes team.hitherto --days 365
    """
    _tidy(store, space, format, lambda db: db.prune_notes(days, dry_run=dry_run))


@app.command()
def roll_back_note(
    store: options.StoreName,
    id: Annotated[str, typer.Argument(metavar="ID", help="The note.")],
    version: Annotated[int | None, typer.Option(min=1, help="[default: the one before]")] = None,
    space: options.Space = None,
) -> None:
    """Undo a note's evolution.

    \b
    Example:
      hitherto tidy roll-back-note team.hitherto n3f9a
    """
    with opened(store, space, existing=True) as db:
        db.roll_back_note(id, version)
        output.show(db.query("notes $id", id=id))


@app.command()
def prune_traces(
    store: options.StoreName,
    before: Annotated[str, typer.Option(metavar="PERIOD", help="Those older than this.")],
    dry_run: options.DryRun = False,
    deferred: Annotated[
        bool, typer.Option("--deferred", help="Leave the bytes for `compact`.")
    ] = False,
    space: options.Space = None,
) -> None:
    """Erase old traces for good. Their lessons stay.

    \b
    Example:
      hitherto tidy prune-traces team.hitherto --before "90 days ago"
    """
    with output.progress("pruning"), opened(store, space, existing=True) as db:
        count = db.prune_traces(before, dry_run=dry_run, deferred=deferred)
    output.note(f"{'would erase' if dry_run else 'erased'} {counted(count, 'trace')}")


def _tidy(store: str, space: str | None, format: Format, work: Callable[[Database], Rows]) -> None:
    """Make one lifecycle call on an existing store, and print its rows."""
    with output.progress("tidying"), opened(store, space, existing=True) as db:
        rows = work(db)
    output.show(rows, format)
