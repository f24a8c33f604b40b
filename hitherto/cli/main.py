"""The `hitherto` command. It exits with 0, with 1 for a failure, or with 2 for a wrong call."""

from __future__ import annotations

import io
import logging
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import hitherto
from hitherto.cli import output
from hitherto.cli.commands import (
    answering,
    evaluate,
    import_export,
    language,
    lifecycle,
    managing,
    memory,
    playbook,
    review,
    serving,
    tour,
    upkeep,
)
from hitherto.store.locations import without_passwords


class _Commands(TyperGroup):
    """Keeps passwords out of the errors for a wrong call, which quote its arguments."""

    def invoke(self, context: Any) -> Any:
        try:
            return super().invoke(context)
        except Exception as error:
            if isinstance(message := getattr(error, "message", None), str):
                vars(error)["message"] = without_passwords(message)
            raise


app = typer.Typer(
    name="hitherto",
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
_COMMANDS: list[Callable[..., None]] = [
    *(tour.demo, language.repl, language.query, language.run),
    *(import_export.import_, import_export.export),
    *(memory.ingest, memory.flush, memory.note, memory.recall, memory.chat, review.review),
    *(managing.remember, managing.revise, managing.get, managing.messages),
    *(managing.spaces, managing.profile),
    *(answering.ask, answering.feedback, answering.learn),
    *(serving.serve, serving.mcp, upkeep.check, upkeep.compact, upkeep.embed),
    *(upkeep.backup, upkeep.copy),
]
for _command in _COMMANDS:
    app.command(_command.__name__.rstrip("_"))(_command)
for _group in (lifecycle, playbook, evaluate):
    app.add_typer(_group.app)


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
    """Run the command line, with UTF-8 output. A known failure is printed without a traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    logging.getLogger("psycopg").addHandler(logging.NullHandler())  # its failures are ours to word
    try:
        app(prog_name="hitherto")
    except (hitherto.Error, OSError) as error:
        output.failure(error)
        sys.exit(1)
