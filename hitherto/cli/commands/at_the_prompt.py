"""`import` and `export` in the REPL: the same commands, on the store that it has open."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import typer

from hitherto.cli.commands.import_export import export, import_
from hitherto.errors import InvalidError
from hitherto.ontology.time.clauses import When

if TYPE_CHECKING:
    from hitherto.database import Database

_COMMANDS: dict[str, Callable[..., None]] = {"import": import_, "export": export}
_OF_FORMAT = "Invalid value for --format: "  # which its file's name may have given
_SETTLED = ("store", "space", "reads", "timezone", "strict", "own_ontology")
"""The arguments that were settled when the REPL was started."""


def run_at_the_prompt(db: Database, name: str, arguments: str, pinned: When) -> None:
    """Run `import` or `export` with arguments as a shell would split them, under pinned times."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(name)(_COMMANDS[name])
    command: Any = typer.main.get_command(app)
    command.params = [one for one in command.params if one.name not in _SETTLED]
    command.help = command.help.partition("\n")[0]
    arguments = re.sub(r"(^|\s)--\s[^\"']*$", "", arguments)  # a comment
    try:
        words = shlex.split(arguments.replace("\\", "\\\\") if os.name == "nt" else arguments)
    except ValueError:
        raise InvalidError("a quote is not closed") from None
    has_window = any(word.startswith("--valid-during") for word in words)
    pins = {"as_of": None if has_window else pinned.as_of, "known_at": pinned.known_at}
    defaults = {clause: str(period) for clause, period in pins.items() if period}
    try:
        words = list(map(os.path.expanduser, words))
        command.main(words, name, standalone_mode=False, obj=db, default_map=defaults)
    except typer.Abort:
        raise KeyboardInterrupt from None
    except Exception as error:
        if (message := getattr(error, "format_message", None)) is None:
            raise
        hint = f"`{name} --help` lists its flags"
        if name == "export":
            hint += ", and `export FILE find …` writes an answer"
            hint += "; the pinned times apply until `unpin`" * bool(defaults)
        raise InvalidError(message().removeprefix(_OF_FORMAT).rstrip("."), hint) from None
