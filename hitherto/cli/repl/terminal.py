"""The REPL at a terminal: the line editor, its history, and paging."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

import typer
from prompt_toolkit import PromptSession, prompt
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import ThreadedCompleter
from prompt_toolkit.formatted_text import FormattedText
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from hitherto.cli import output
from hitherto.cli.drawing import Drawing
from hitherto.cli.output import Format
from hitherto.cli.repl.completion import Completions
from hitherto.cli.repl.highlighting import STYLE, Highlighter
from hitherto.cli.repl.shell import Shell, statement_in
from hitherto.dsl.parser import Incomplete, parse
from hitherto.errors import Error
from hitherto.results.rows import Rows, printable

_MARGIN = 3


class Terminal:
    """Feeds a shell from a line editor, and pages its results."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        default = Path(typer.get_app_dir("hitherto"), "history")
        self._history_file = Path(os.environ.get("HITHERTO_HISTORY") or default)
        self._editor = self._new_editor()

    def run(self) -> None:
        """Prompt for entries until `exit` or Ctrl-D. Ctrl-C cancels only the entry in hand."""
        output.note("`help` gives examples. Tab completes, and Ctrl-D leaves.")
        while not self._shell.finished:
            name, pins = map(printable, self._shell.prompt)
            try:
                text = self._editor.prompt([("class:store", name), ("class:pin", pins), ("", "> ")])
            except KeyboardInterrupt:
                continue
            except EOFError:
                return
            try:
                self._shell.enter(text, self)
            except KeyboardInterrupt as interrupt:
                output.note("\n" + "\n".join(getattr(interrupt, "__notes__", ["cancelled"])))

    def confirm(self, question: str) -> bool:
        """Ask a question at a prompt, and return whether the answer is yes."""
        output.notices([question])
        with suppress(EOFError):
            return prompt("Go ahead? (yes/no) ").strip().lower() in ("y", "yes")
        return False

    def show(self, rows: Rows, format: Format, bars: bool) -> None:
        """Print rows, a screen at a time if they are a table."""
        if format is not Format.table or not rows:
            output.show(rows, format)
            return
        drawing, start = Drawing(rows, bars), 0
        while start < len(rows):
            room = shutil.get_terminal_size().lines - _MARGIN
            size = max(1, room)
            while size > 1 and (height := drawing.height(start, start + size)) > room:
                size = max(1, min(size - 1, size * room // height))
            drawing.print(start, start := start + size)
            if start < len(rows) and not _more(start, len(rows)):
                break
        drawing.print_chart()
        output.notices(rows.notices)

    def clear_history(self) -> None:
        """Delete the history and its file, since what was typed may hold what was erased."""
        with suppress(OSError):
            self._history_file.unlink()
        self._editor = self._new_editor()

    def show_timing(self, text: str) -> None:
        """Print how long an entry took, as a dim remark."""
        output.note(text)

    def _new_editor(self) -> PromptSession[str]:
        return PromptSession(
            multiline=True,
            prompt_continuation=lambda width, *_: "… ".rjust(width),
            key_bindings=_keys(),
            completer=ThreadedCompleter(Completions(self._shell)),
            complete_while_typing=False,
            lexer=Highlighter(),
            style=STYLE,
            history=self._history(),
            auto_suggest=AutoSuggestFromHistory(),
        )

    def _history(self) -> History:
        """The history in its file, or only in memory if the file cannot be made."""
        try:
            self._history_file.parent.mkdir(parents=True, exist_ok=True)
            self._history_file.touch(0o600)
        except OSError:
            return InMemoryHistory()
        return FileHistory(self._history_file)


def _keys() -> KeyBindings:
    """The key bindings: Enter runs an entry once it is whole, and Alt-Enter starts a new line."""
    keys = KeyBindings()

    @keys.add("enter")
    def _enter(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif _unfinished(buffer.text):
            buffer.insert_text("\n")
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter")
    def _new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    return keys


def _unfinished(text: str) -> bool:
    """Whether a statement needs more lines. An empty line ends it, to show what it lacks.

    It, or `;`, also ends a rule, which could always have another `if`.
    """
    if (statement := statement_in(text)) is None or text.rstrip(" ").endswith("\n"):
        return False
    try:
        commands = parse(statement)
    except Error as error:
        return isinstance(error, Incomplete)
    return [command.verb for command in commands] == ["rule"] and not text.rstrip().endswith(";")


def _more(shown: int, total: int) -> bool:
    """Wait for a key between pages, and return whether to show the next."""
    keys = KeyBindings()
    keys.add("<any>")(lambda event: event.app.exit(result=event.data))
    keys.add("enter")(lambda event: event.app.exit(result=" "))
    message = FormattedText(
        [("reverse", f" {shown:,} of {total:,} rows: space for more, q to stop ")]
    )
    pager: PromptSession[str] = PromptSession(message, key_bindings=keys, erase_when_done=True)
    with suppress(EOFError):
        return pager.prompt() == " "
    return False
