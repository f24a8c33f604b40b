"""Starting the REPL."""

from __future__ import annotations

import sys

from hitherto.cli.output import Format
from hitherto.cli.repl.pipe import Pipe
from hitherto.cli.repl.shell import Commands, Shell
from hitherto.database import Database


def start(db: Database, name: str, commands: Commands, format: Format = Format.table) -> bool:
    """Run the REPL at a terminal or on a pipe. Returns False if a piped entry failed."""
    shell = Shell(db, name, commands, format)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return Pipe(sys.stdin.buffer).run(shell)
    from hitherto.cli.repl.terminal import Terminal

    Terminal(shell).run()
    return True
