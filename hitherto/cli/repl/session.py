"""What the REPL does with each entry, whether it was typed or piped."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from msgspec import structs

from hitherto.cli import output
from hitherto.cli.output import Format, counted
from hitherto.cli.repl.help import help_text
from hitherto.database import Database
from hitherto.dsl.parser import parse
from hitherto.dsl.syntax import Command, Node
from hitherto.errors import Error, InvalidError, listed
from hitherto.graph.result import Rows
from hitherto.ontology.clauses import When
from hitherto.ontology.names import DEFAULT_SPACE

PINS = {"as-of": "as_of", "known-at": "known_at"}
DIRECTIVES = ("help", "pin", "unpin", "space", "format", "exit", "quit")
_DIRECTIVE = re.compile(
    rf"\s*[.:\\]?({'|'.join((*DIRECTIVES, *PINS))}|\?)(?:\s+(.*?))?[\s;]*",
    re.IGNORECASE | re.DOTALL,
)
_PIN = re.compile(rf"({'|'.join(PINS)})\s+", re.IGNORECASE)


class Front(Protocol):
    """The terminal, or the pipe."""

    def confirm(self, question: str) -> bool: ...

    def show(self, rows: Rows, format: Format, bars: bool) -> None: ...

    def erased(self) -> None: ...

    def timed(self, text: str) -> None: ...


class Session:
    def __init__(self, db: Database, name: str, format: Format) -> None:
        self.db = db
        self.over = False
        self._name = name
        self._format = format
        self._pinned = When()

    @property
    def prompt(self) -> tuple[str, str]:
        """The store with its space, and the pinned clauses."""
        space = self.db._access.space
        pins = "".join(f" {clause}" for clause, _ in self._pinned.explained())
        return self._name + f"/{space}" * (space != DEFAULT_SPACE), pins

    def enter(self, text: str, front: Front, line: int = 1) -> bool:
        """Returns whether it worked. `line` is the number of the text's first."""
        try:
            if directive := _DIRECTIVE.fullmatch(text):
                self._direct(directive[1].lower(), directive[2] or "")
            else:
                self._run(text, front)
        except Error as error:
            if error.place:
                error.place = error.place._replace(line=error.place.line + line - 1)
            output.failure(error)
            return False
        return True

    def _run(self, text: str, front: Front) -> None:
        """An entry with a write is one transaction. In any other, each answer is shown."""
        commands = parse(text)
        interpreter = replace(self.db._interpreter, pinned=self._pinned)
        writes = any(command.writes for command in commands)
        erases = any(map(_erases, commands))
        if erases and not front.confirm(self._what_goes(text, commands)):
            raise Error("nothing was erased")
        for batch in [commands] if writes else [(command,) for command in commands]:
            started = time.perf_counter()
            rows = interpreter.execute(text, batch, {})
            took = f"{(time.perf_counter() - started) * 1000:,.0f} ms"
            if erases:
                front.erased()
            front.show(rows, self._format, batch[-1].verb == "timeline")
            if writes or rows:
                front.timed(f"{'done' if writes else counted(len(rows), 'row')} in {took}")

    def _what_goes(self, text: str, commands: Sequence[Command]) -> str:
        dry = {"dry_run": Node("dry_run")}
        totals: dict[str, int] = {}
        with self.db._access.trying():
            for command in commands:
                rehearsal = replace(command, clauses=dry) if _erases(command) else command
                rows = self.db._interpreter.execute(text, [rehearsal], {})
                for name, count in rows.to_dicts()[0].items() if _erases(command) else ():
                    totals[name] = totals.get(name, 0) + count
        counts = ", ".join(f"{name} {count:,}" for name, count in totals.items())
        return f"This erases for good, from every point in time: {counts}."

    def _direct(self, word: str, rest: str) -> None:
        if word in ("exit", "quit"):
            self.over = True
        elif word in ("help", "?"):
            output.text(help_text(rest.lower()))
        elif word == "format":
            if rest.lower() not in list(Format):
                raise InvalidError(f"the formats are {listed(Format)}")
            self._format = Format(rest.lower())
        elif word == "space":
            self.db = self.db.space(rest.strip("\"'") or DEFAULT_SPACE)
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
            with self.db._access.viewing(given) as scene:
                self._pin({field: getattr(scene.when, field) for field in fields})

    def _pin(self, periods: dict[str, object]) -> None:
        self._pinned = structs.replace(self._pinned, **periods)


def is_directive(text: str) -> bool:
    return _DIRECTIVE.fullmatch(text) is not None


def _erases(command: Command) -> bool:
    return command.verb.startswith("erase") and "dry_run" not in command.clauses
