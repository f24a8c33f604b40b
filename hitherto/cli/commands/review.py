"""`hitherto review`: deciding the merges that resolution has only suggested."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

import hitherto
from hitherto.cli import options, output
from hitherto.cli.opening import opened
from hitherto.errors import counted
from hitherto.ontology.names import written
from hitherto.results.rows import printable

_EVIDENCE = 5
_SUGGESTED = 'matches where status = "suggested"'
_DECISIONS = {"y": "merge @$one into @$other", "n": "distinguish @$one from @$other"}


def review(
    store: options.StoreName,
    sweep: Annotated[
        bool, typer.Option(help="First look for more that have become likely.")
    ] = True,
    space: options.Space = None,
) -> None:
    """Walk through the suggested merges, with their evidence. Each decision is stored at once.

    \b
    Example:
      hitherto review team.hitherto
    """
    with opened(store, space, existing=True, long_running=True) as db:
        with output.progress("sweeping", shown=sweep) as progress:
            if sweep:
                db.sweep(progress=progress)
        seen: set[tuple[str, str]] = set()
        while left := [row for row in db.query(_SUGGESTED) if (row.id, row.other_id) not in seen]:
            match = left[0]
            seen.add((match.id, match.other_id))
            reason = printable(match.reason or "")
            output.text(f"\n{len(left):,} left. Score {match.score:.2f}: {reason}")
            _show(db, match.id, match.name)
            _show(db, match.other_id, match.other_name)
            typer.echo("Are they one? [y]es, [n]o, [s]kip, [q]uit: ", nl=False, err=True)
            if (answer := (sys.stdin.readline() or "q").strip().lower()[:1]) == "q":
                break
            if answer in _DECISIONS:
                script = f'{_DECISIONS[answer]} because "reviewed"'
                db.run(script, one=match.id, other=match.other_id)
        output.note(f"\n{counted(len(db.query(_SUGGESTED)), 'suggestion')} left")


def _show(db: hitherto.Database, id: str, name: str) -> None:
    """Print an entity's name, and the first few statements of its timeline."""
    output.text(f"  {written(name)}")
    for row in db.query("timeline @$id limit $most", id=id, most=_EVIDENCE):
        dated = row.valid_from or row.valid_to
        span = f" ({row.valid_from or '?'} to {row.valid_to or '…'})" if dated else ""
        output.text(f"      {printable(row.text)}{span}")
