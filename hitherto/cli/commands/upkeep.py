"""The commands that look after a store as a whole."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from hitherto.cli import options, output
from hitherto.cli.opening import opened

_AnySpace = Annotated[str | None, typer.Option("--space", hidden=True)]


def check(
    store: options.StorePath,
    repair: Annotated[
        bool, typer.Option("--repair", help="Rebuild the graph and the index from the ledger.")
    ] = False,
    _space: _AnySpace = None,
) -> None:
    """Fold the ledger again, and compare it with the graph and the index, in every space.

    \b
    Example:
      hitherto check team.hitherto
    """
    with output.progress("checking"), opened(store, read_only=not repair, existing=True) as db:
        problems = db.check(repair=repair)
    output.text("\n".join(problems))
    if problems and not repair:
        output.failure("the store does not match its ledger; `--repair` rebuilds it")
        raise typer.Exit(1)
    output.note("rebuilt from the ledger" if repair else "the store matches its ledger")


def backup(
    store: options.StorePath,
    destination: Annotated[Path, typer.Argument(metavar="DEST", help="A new directory.")],
    _space: _AnySpace = None,
) -> None:
    """Copy a whole store. The copy is a store too, and appears only once it is whole.

    \b
    Example:
      hitherto backup team.hitherto team-copy.hitherto
    """
    with output.progress("copying"), opened(store, read_only=True) as db:
        db.backup(destination)
    output.note(f"copied to {destination}")
