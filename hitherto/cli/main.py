"""The `hitherto` command. It exits with 0, with 1 for a failure, or with 2 for a wrong call."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable
from typing import Annotated

import typer

import hitherto
from hitherto.cli import asking, moving, output, upkeep

app = typer.Typer(
    name="hitherto",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
command: Callable[..., None]
for command in (asking.demo, asking.repl, asking.query, asking.run, asking.recall):
    app.command()(command)
app.command("import")(moving.import_)
for command in (moving.export, upkeep.check, upkeep.backup):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"hitherto {hitherto.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Temporal knowledge graphs: what was true then, and what did we know then.

    Start with `hitherto demo`.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="hitherto")
    except (hitherto.Error, OSError) as error:
        output.failure(error)
        sys.exit(1)
