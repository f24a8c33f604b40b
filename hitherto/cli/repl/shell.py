"""What the REPL does with each entry, whether it was typed or piped."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from msgspec import structs

from hitherto.cli import output
from hitherto.cli.output import Format
from hitherto.cli.repl.help import help_text
from hitherto.database import Database
from hitherto.dsl.parser import parse
from hitherto.dsl.syntax import READS
from hitherto.errors import Error, InvalidError, counted, listed
from hitherto.handle.base import connection_of
from hitherto.ontology.names import DEFAULT_SPACE
from hitherto.ontology.time.clauses import When
from hitherto.results.rows import Rows

PINS = {"as-of": "as_of", "known-at": "known_at"}
DIRECTIVES = ("help", "pin", "unpin", "space", "format", "import", "export", "exit", "quit")
_DIRECTIVE = re.compile(
    rf"\s*[.:\\]?({'|'.join((*DIRECTIVES, *PINS))}|\?)(?:\s+(.*?))?[\s;]*",
    re.IGNORECASE | re.DOTALL,
)
_PIN = re.compile(rf"({'|'.join(PINS)})\s+", re.IGNORECASE)
_ANSWER_TO_A_FILE = re.compile(
    rf"""("[^"]+"|'[^']+'|\S+)\s+((?:{"|".join((*READS, "explain"))})\b.*)""",
    re.IGNORECASE | re.DOTALL,
)
_FLAG = re.compile(r"--(as-of|valid-during|known-at|learned-after|recorded-at|format)\b")

Commands = Callable[[Database, str, str, When], None]
"""Runs a command of the command line on a store, from its name, its arguments and pinned times."""


class ShellIO(Protocol):
    """What a shell needs of the terminal, or of the pipe."""

    def confirm(self, question: str) -> bool:
        """Ask whether to go ahead with an erasure."""

    def show(self, rows: Rows, format: Format, bars: bool) -> None:
        """Print a result. `bars` asks for it to be drawn as a timeline."""

    def clear_history(self) -> None:
        """Forget what has been typed, at an erasure."""

    def show_timing(self, text: str) -> None:
        """Say how long an entry took."""


class Shell:
    """Runs the REPL's entries, and keeps its state: the space, the format and the pinned times."""

    def __init__(self, db: Database, name: str, commands: Commands, format: Format) -> None:
        self._commands = commands
        self.db = db
        self.finished = False
        self._name = name
        self._format = format
        self._pinned = When()

    @property
    def prompt(self) -> tuple[str, str]:
        """The two parts of the prompt: the store with its space, and the pinned clauses."""
        space = connection_of(self.db).rights.spaces[0]
        pins = "".join(f" {clause}" for clause, _ in self._pinned.explained())
        return self._name + (f"/{space}" if space != DEFAULT_SPACE else ""), pins

    def enter(self, text: str, io: ShellIO, line: int = 1) -> bool:
        """Run a script or a directive, print its result or error, and return whether it worked.

        `line` is the number of the text's first line, which an error's place counts from.
        """
        try:
            if directive := _DIRECTIVE.fullmatch(text):
                self._run_directive(directive[1].lower(), directive[2] or "")
            else:
                self._run(text, io)
        except OSError as error:
            output.failure(error)
            return False
        except Error as error:
            if error.place:
                error.place = error.place._replace(line=error.place.line + line - 1)
            output.failure(error)
            return False
        return True

    def _run(self, text: str, io: ShellIO) -> None:
        """Run a script. With a write, it is one transaction; otherwise each result is shown."""
        commands = parse(text)
        if (query := output.for_reading(text, commands, self._format)) != text:
            text, commands = query, parse(query)
        writes = any(command.writes for command in commands)
        erases = any(command.erases for command in commands)
        if erases:
            erased = connection_of(self.db).erasure_counts(text)
            counts = ", ".join(f"{name} {count:,}" for name, count in erased.items())
            if not io.confirm(f"This erases for good, from every point in time: {counts}."):
                raise Error("nothing was erased")
        for part in [None] if writes else range(len(commands)):
            started = time.perf_counter()
            if erases:  # first, since an erasure that is interrupted may stand
                io.clear_history()
            rows = connection_of(self.db).run(text, {}, self._pinned, part)
            took = f"{(time.perf_counter() - started) * 1000:,.0f} ms"
            bars = commands[-1 if part is None else part].verb == "timeline"
            io.show(rows, self._format, bars)
            if writes or rows:
                io.show_timing(f"{'done' if writes else counted(len(rows), 'row')} in {took}")

    def _run_directive(self, word: str, rest: str) -> None:
        """Run a directive. A bare `as-of` or `known-at` is taken as a `pin`."""
        if word in ("exit", "quit"):
            self.finished = True
        elif word in ("help", "?"):
            output.text(help_text(rest.lower()))
        elif word == "format":
            if rest.lower() not in list(Format):
                raise InvalidError(f"the formats are {listed(Format)}")
            self._format = Format(rest.lower())
        elif word == "space":
            self.db = self.db.space(rest.strip("\"'") or DEFAULT_SPACE)
        elif word == "export" and (found := _ANSWER_TO_A_FILE.fullmatch(rest)):
            self._export_answer(Path(found[1].strip("\"'")).expanduser(), found[2])
        elif word in ("import", "export"):
            self._commands(self.db, word, rest, self._pinned)
        elif word == "unpin":
            if rest and rest.lower() not in PINS:
                raise InvalidError("write `unpin`, `unpin as-of` or `unpin known-at`")
            self._pin({field: None for name, field in PINS.items() if rest.lower() in ("", name)})
        else:
            before, *parts = _PIN.split(rest if word == "pin" else f"{word} {rest}")
            if before or not parts:
                raise InvalidError("write `pin as-of PERIOD`, `pin known-at PERIOD`, or both")
            fields = [PINS[name.lower()] for name in parts[::2]]
            given = {
                field: text.strip(" \"'") for field, text in zip(fields, parts[1::2], strict=True)
            }
            when = connection_of(self.db).when(**given)
            self._pin({field: getattr(when, field) for field in fields})

    def _export_answer(self, file: Path, query: str) -> None:
        """Write the rows of a query to a file, in the format that its name gives."""
        if (suffix := file.suffix[1:].lower()) not in (formats := ("csv", "json", "jsonl")):
            names = listed((f".{name}" for name in formats), "or")
            raise InvalidError(f"the file for an answer must end in {names}")
        if [command.writes for command in parse(query)] != [False]:
            raise InvalidError("give `export` one query, which only reads")
        if flag := _FLAG.search(query):
            hint = "the file's name gives the format, and the query's clauses the times"
            raise InvalidError(f"`{flag[0]}` does not go with a query", hint)
        rows = connection_of(self.db).run(query, {}, self._pinned)
        output.save(rows, Format(suffix), file)
        output.notices(rows.notices)
        output.note(f"exported {counted(len(rows), 'row')}")

    def _pin(self, periods: dict[str, object]) -> None:
        self._pinned = structs.replace(self._pinned, **periods)


def statement_in(text: str) -> str | None:
    """What of an entry is in the language: all of it, the query of an `export`, or none."""
    if (directive := _DIRECTIVE.fullmatch(text)) is None:
        return text
    found = directive[1].lower() == "export" and _ANSWER_TO_A_FILE.fullmatch(directive[2] or "")
    return text[directive.start(2) + found.start(2) :] if found else None


def is_directive(text: str) -> bool:
    """Whether an entry is for the REPL itself, such as `help` or `pin`, and not in the language."""
    return _DIRECTIVE.fullmatch(text) is not None
