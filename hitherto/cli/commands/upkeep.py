"""The commands that look after a store as a whole."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from hitherto.cli import options, output
from hitherto.cli.opening import opened
from hitherto.errors import InvalidError, counted
from hitherto.store.locations import location_of

_AnySpace = Annotated[str | None, typer.Option("--space", hidden=True)]


def check(
    store: options.StoreName,
    repair: Annotated[
        bool, typer.Option("--repair", help="Rebuild the graph and the index from the ledger.")
    ] = False,
    mend_clock: Annotated[
        bool, typer.Option("--mend-clock", help="Bring back what was recorded in the future.")
    ] = False,
    _space: _AnySpace = None,
) -> None:
    """Fold the ledger again, and compare it with the graph and the index, in every space.

    \b
    Example:
      hitherto check team.hitherto
    """
    mends = repair or mend_clock
    with output.progress("checking"), opened(store, read_only=not mends, existing=True) as db:
        problems = db.check(repair=repair, mend_clock=mend_clock)
        left = db.check() if mends and problems else problems
    output.text("\n".join(problems))
    if left:
        output.failure("the store is not sound; `--repair` rebuilds it from its ledger")
        raise typer.Exit(1)
    output.note("rebuilt from the ledger" if repair else "the store matches its ledger")


def compact(store: options.StoreName, _space: _AnySpace = None) -> None:
    """Destroy the bytes of all that `erase … deferred` has erased, in every space.

    \b
    Example:
      hitherto compact team.hitherto
    """
    with output.progress("compacting"), opened(store, existing=True) as db:
        db.compact()
    output.note("no erased byte is left")


def embed(store: options.StoreName, space: options.Space = None) -> None:
    """Embed whatever has no vector yet, and store the vectors, so that `recall` need not.

    \b
    Example:
      hitherto embed team.hitherto
    """
    from hitherto.providers.embedders import chosen_embedder

    with output.progress("embedding") as progress, opened(store, space, existing=True) as db:
        count = db.embed(progress=progress)
    if not count and chosen_embedder(None) is None:  # the store's holder may have had one
        hint = "install the `local` extra, or set HITHERTO_EMBEDDER to a model"
        raise InvalidError("there is no embedder", hint)
    output.note(f"embedded {counted(count, 'text')}")


def backup(
    store: options.StoreName,
    destination: Annotated[str, typer.Argument(metavar="DEST", help="A new directory.")],
    salvage: Annotated[
        bool, typer.Option("--salvage", help="Copy what is left of a store that has lost writes.")
    ] = False,
    _space: _AnySpace = None,
) -> None:
    """Copy a whole store. The copy is a store too, and appears only once it is whole.

    \b
    Example:
      hitherto backup team.hitherto team-copy.hitherto
    """
    with output.progress("copying"):
        if salvage:
            from hitherto.graph.upkeep.salvage import salvage_store

            source, folder = location_of(store), location_of(destination)
            if not (isinstance(source, Path) and isinstance(folder, Path)):
                raise InvalidError("`--salvage` is from one directory to another")
            salvage_store(source, folder)
        else:
            with opened(store, read_only=True) as db:
                db.backup(destination)
    output.note(f"copied {'what was left ' * salvage}to {location_of(destination)}")


def copy(
    source: Annotated[str, typer.Argument(metavar="FROM", help="A directory, or a URL.")],
    destination: Annotated[str, typer.Argument(metavar="TO", help="Where there is no store yet.")],
) -> None:
    """Copy a whole store, with its history, into or out of PostgreSQL, and check the copy.

    \b
    Example:
      hitherto copy team.hitherto postgresql://app@localhost/memory
    """
    shown = location_of(destination)
    with output.progress("copying"):
        with opened(source, read_only=True) as db:
            db.backup(destination)
        with opened(destination, read_only=True) as db:
            problems = db.check()
    if problems:
        output.text("\n".join(problems))
        output.failure(f"the copy at {shown} is not sound; run `hitherto check` on the original")
        raise typer.Exit(1)
    output.note(f"copied to {shown}, and checked")
