"""The arguments that commands share, and opening the store that they name."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

import hitherto
from hitherto.cli.output import Format
from hitherto.ontology.names import DEFAULT_SPACE

Store = Annotated[Path, typer.Argument(metavar="DB", help="The store: a directory.")]
Space = Annotated[str | None, typer.Option(metavar="NAME", help="The space to work in.")]
Reads = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Another space to read. May be repeated.")
]
Output = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print.")]
Parameters = Annotated[
    list[str] | None,
    typer.Option(
        "--param",
        "-p",
        metavar="NAME=VALUE",
        help="A value for $NAME: JSON if it reads as JSON, else text. May be repeated.",
    ),
]
Timezone = Annotated[
    str | None, typer.Option(metavar="ZONE", help="The time zone of a new store.  [default: UTC]")
]
Strict = Annotated[bool, typer.Option("--strict", help="Refuse statements with no predicate.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The file's encoding.  [default: UTF-8]")
]
MaxRows = Annotated[int | None, typer.Option(min=1, metavar="N", help="The most rows to allow.")]
MaxSeconds = Annotated[
    float | None, typer.Option(min=0.001, metavar="N", help="The longest a query may run.")
]
AsOf = Annotated[str | None, typer.Option(metavar="PERIOD", help="What held at its close.")]
ValidDuring = Annotated[str | None, typer.Option(metavar="A..B", help="What held within it.")]
KnownAt = Annotated[str | None, typer.Option(metavar="PERIOD", help="As known at its close.")]
LearnedAfter = Annotated[str | None, typer.Option(metavar="PERIOD", help="What is new since.")]
RecordedAt = Annotated[str | None, typer.Option(metavar="PERIOD", help="As stored at its close.")]


def pairs(given: list[str] | None, flag: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in given or ():
        name, equals, value = pair.partition("=")
        if not (name and equals) or name in found:
            problem = f"{name} is given twice" if name in found else f"{pair!r} is not NAME=VALUE"
            raise typer.BadParameter(problem, param_hint=flag)
        found[name] = value
    return found


def parameters(given: list[str] | None) -> dict[str, object]:
    found: dict[str, object] = {}
    for name, text in pairs(given, "-p").items():
        try:
            value = msgspec.json.decode(text)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            value = text
        found[name.removeprefix("$")] = value
    return found


@contextmanager
def opened(
    path: Path | None,
    space: str | None = None,
    reads: list[str] | None = None,
    existing: bool = False,
    **settings: Any,
) -> Iterator[hitherto.Database]:
    """A store that this creates is removed again unless something is written to it."""
    path = path and path.expanduser()
    missing = [folder for folder in (path, *path.parents) if not folder.exists()] if path else []
    if existing and missing:
        raise hitherto.StoreError(f"there is no store at {path}")
    settings["strict"] = settings.get("strict") or None
    db = hitherto.open(
        path, **{name: value for name, value in settings.items() if value is not None}
    )
    try:
        yield (
            db
            if space is None and not reads
            else db.space(DEFAULT_SPACE if space is None else space, reads or ())
        )
    finally:
        unused = not db._access.graph.store.head.seq
        db.close()
        if missing and unused:
            shutil.rmtree(missing[0])
            with suppress(OSError):
                for parent in missing[1:]:
                    parent.rmdir()
