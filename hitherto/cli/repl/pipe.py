"""The REPL on a pipe: a statement runs once the next line shows that it is whole."""

from __future__ import annotations

import re
from collections import deque
from typing import BinaryIO

from hitherto.cli import output
from hitherto.cli.output import Format
from hitherto.cli.repl.shell import Shell, is_directive, statement_in
from hitherto.dsl.parser import MAX_SCRIPT, expected
from hitherto.dsl.syntax import VERBS
from hitherto.files import decode
from hitherto.results.rows import Rows

_FIRST_WORD = re.compile(r"\s*([a-z][\w-]*)", re.IGNORECASE)


class Pipe:
    """Feeds a shell from a stream, looking one line ahead to find where each entry ends."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._ahead: deque[str] = deque()
        self._taken = 0

    def run(self, shell: Shell) -> bool:
        """Give the shell each entry, even after a failure. Returns whether all of them worked."""
        worked = True
        while not shell.finished and self._peek():
            line = self._taken + 1
            worked &= shell.enter(self._entry(), self, line)
        return worked

    def confirm(self, question: str) -> bool:
        """Take a yes or no from the next line that is not blank. Any other line means no."""
        while self._peek().isspace():
            self._take()
        if self._peek().strip().lower() in ("y", "yes", "n", "no"):
            return self._take().strip().lower() in ("y", "yes")
        output.notices([f"{question} To go ahead, put `yes` on the next line."])
        return False

    def show(self, rows: Rows, format: Format, bars: bool) -> None:
        """Print rows as a command does, with no paging."""
        output.show(rows, format, bars)

    def clear_history(self) -> None:
        """Do nothing, since a pipe keeps no history."""

    def show_timing(self, text: str) -> None:
        """Do nothing, since timings are only shown at a terminal."""

    def _entry(self) -> str:
        """Take the lines of the next statement or directive."""
        lines = [self._take()]
        if lines[0].isspace() or (statement := statement_in(lines[0])) is None:
            return lines[0]
        opening, lines[0] = lines[0].removesuffix(statement), statement
        while not lines[-1].rstrip().endswith(";") and self._continues(lines):
            lines.append(self._take())
        return opening + "".join(lines)

    def _continues(self, lines: list[str]) -> bool:
        """Whether the next line belongs to the statement that these lines begin."""
        following = self._peek()
        if not following.strip():
            return bool(following) and "$END" not in (expected("".join(lines)) or {"$END"})
        if is_directive(following) and not expected("".join([*lines, following])):
            return False  # even if the statement is wrong, or what follows would run elsewhere
        word = _FIRST_WORD.match(following)
        if word is None or lines[-1].rstrip().endswith((",", "(")):
            return True
        first, allowed = word[1].lower(), expected("".join(lines))
        return first not in VERBS and (first in allowed or "$END" not in allowed)

    def _peek(self) -> str:
        """The next line, which stays to be taken. It is empty at the end of the stream."""
        if not self._ahead:  # the stream knows no line that ends in CR alone
            lines = self._stream.readline(MAX_SCRIPT).splitlines(keepends=True) or [b""]
            self._ahead += (decode("standard input", line) for line in lines)
        return self._ahead[0]

    def _take(self) -> str:
        self._peek()
        self._taken += 1
        return self._ahead.popleft()
