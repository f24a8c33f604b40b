"""Data goes to standard output. Progress, notices and errors go to standard error."""

from __future__ import annotations

import codecs
import json
import logging
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import typer

from hitherto.errors import Error, counted
from hitherto.exchange.destination import replacing
from hitherto.progress import Progress, Stage
from hitherto.progress import log as stages
from hitherto.results.rows import Rows, printable, text_lines
from hitherto.store.locations import without_passwords

if TYPE_CHECKING:
    from rich.progress import Progress as Display
    from rich.progress import TaskID

    from hitherto.dsl.syntax import Command
    from hitherto.results.memory import Usage

_DRAWN = 500
"""Longer tables are printed plainly, because fitting them to the terminal is slow."""
_NOT_ASCII = re.compile(r"[^ -~]")


class Format(StrEnum):
    """The ways in which rows can be printed."""

    table = "table"
    json = "json"
    jsonl = "jsonl"
    csv = "csv"


def for_reading(script: str, commands: Sequence[Command], format: Format) -> str:
    """The query to run for a person, given its commands. In a table, `schema` shows its counts.

    Programs get the one column that they always have, and do not wait for the counting.
    """
    from hitherto.dsl.printer import printed

    match commands:
        case [only] if only.verb == "schema" and format is Format.table:
            if "return" not in only.clauses:
                return f"{printed(only)} return declaration, statements"
    return script


def show(rows: Rows, format: Format = Format.table, bars: bool = False) -> None:
    """Print rows in a format, and then their notices. `bars` draws a timeline at a terminal."""
    if format is Format.table and rows.columns and sys.stdout.isatty():
        from hitherto.cli.drawing import Drawing

        drawing = Drawing(rows, bars)
        if len(rows) <= _DRAWN:
            drawing.print()
        else:
            _write(rows, format, sys.stdout)
        drawing.print_chart()
    else:
        _write(rows, format, sys.stdout)
    if format is Format.table and rows.columns and not rows:
        note("no rows")
    notices(rows.notices)
    sys.stdout.flush()


def save(rows: Rows, format: Format, path: Path) -> None:
    """Write rows to a file in UTF-8. Any old one stays until the new is whole."""
    with replacing(path) as file:
        _write(rows, format, codecs.getwriter("utf-8")(file, "backslashreplace"))


def _write(rows: Rows, format: Format, file: TextIO | codecs.StreamWriter) -> None:
    if format is Format.json:
        file.write("[" + ",\n ".join(map(_json, rows.to_dicts())) + "]\n")
    elif format is Format.jsonl:
        file.writelines(f"{_json(row)}\n" for row in rows.to_dicts())
    elif format is Format.csv and rows.columns:
        from hitherto.exchange.tabular import write_rows

        write_rows(file, [rows.columns, *rows])
    elif rows.columns:
        file.writelines(f"{line}\n" for line in text_lines(rows))


def text(text: str) -> None:
    """Print text to standard output, with control characters escaped; nothing if it is empty."""
    if text:
        print(_printable(text))


def note(text: str) -> None:
    """Print a dim remark to standard error."""
    _tell(text, dim=True)


def summary(text: str, usage: Usage) -> None:
    """Print a command's closing note, with the model's calls and tokens if there were any."""
    if usage.calls:
        text += f"; {counted(usage.calls, 'call')}, {counted(usage.tokens, 'token')}"
    note(text)


def notices(texts: Iterable[str]) -> None:
    """Print each notice to standard error, in yellow."""
    for text in texts:
        _tell(f"notice: {text}", fg="yellow")


def failure(error: Error | OSError | str) -> None:
    """Print an error to standard error, in red."""
    _tell(without_passwords(f"error: {error}"), fg="red")


@contextmanager
def progress(doing: str, shown: bool = True) -> Iterator[Progress | None]:
    """Show a progress bar, and give the callback that moves it; or None, if not at a terminal.

    The bar keeps moving once it is full, while the work is committed. Each long stage of the work
    gets a bar of its own. Inside another, this shows nothing more.
    """
    if stages.handlers or not (shown and sys.stderr.isatty()):
        yield None
        return
    from rich import progress as bars
    from rich.console import Console

    columns = "{task.description}", bars.BarColumn(), bars.TaskProgressColumn()
    with bars.Progress(
        *columns,
        bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("reading", total=None)

        def report(done: int, total: int) -> None:
            nonlocal task
            bar.update(task, description=doing, completed=done, total=total)
            if done == total:
                bar.remove_task(task)
                task = bar.add_task("finishing", total=None)

        with _showing_stages(bar):
            yield report


@contextmanager
def _showing_stages(bar: Display) -> Iterator[None]:
    """Add a bar to a display for each `Stage` that is logged, until it is over."""
    tasks: dict[Stage, TaskID] = {}

    from rich.markup import escape

    class Drawer(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            stage: Stage = vars(record)["stage"]
            if stage not in tasks:
                tasks[stage] = bar.add_task(escape(stage.label), total=stage.total or None)
            label = escape(stage.label if stage.total else f"{stage.label} ({stage.done:,})")
            bar.update(tasks[stage], description=label, completed=stage.done)
            if stage.is_over:
                bar.remove_task(tasks.pop(stage))

    level = stages.level
    stages.addHandler(drawer := Drawer())
    stages.setLevel(logging.INFO)
    try:
        yield
    finally:
        stages.removeHandler(drawer)
        stages.setLevel(level)


def _tell(text: str, fg: str | None = None, dim: bool = False) -> None:
    sys.stdout.flush()
    typer.secho(_printable(text), err=True, fg=fg, dim=dim)


def _printable(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def _json(row: object) -> str:
    """A row as JSON. Text in any script stays readable; what would steer a terminal is escaped."""
    text = json.dumps(row, ensure_ascii=False)
    if text.isprintable():
        return text
    return _NOT_ASCII.sub(lambda c: c[0] if c[0].isprintable() else json.dumps(c[0])[1:-1], text)
