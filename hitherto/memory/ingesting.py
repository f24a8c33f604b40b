"""Files into memory. One that cannot be read is named and skipped, and the others go on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from hitherto.errors import Error, FileError, ReadOnlyError, StoreError
from hitherto.extractors.accepting import Remembered
from hitherto.extractors.llm import Usage
from hitherto.extractors.texts.parts import Text
from hitherto.extractors.texts.reading import read
from hitherto.files import File, checked_file, path_of
from hitherto.graph.access import Access
from hitherto.graph.graph import Graph
from hitherto.graph.ledger import entries
from hitherto.graph.result import StatementRef
from hitherto.memory import documents, queue
from hitherto.memory.mind import Mind
from hitherto.memory.remembering import remember
from hitherto.ontology.claims import NO_SPACE
from hitherto.ontology.records import Message
from hitherto.progress import Progress

_STEPS = 1000  # of progress, for each file


@dataclass
class Ingested:
    """What came of some files. Each text in its lists names its file."""

    messages: int = 0
    chunks: int = 0
    """Both count only what is new."""
    statements: list[StatementRef] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """Why each file that was left out could not be read."""
    pending: list[str] = field(default_factory=list)
    """The ids of what is stored but has yet to be extracted."""
    errors: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)


class Options(NamedTuple):
    at: object = None
    extract: bool = True
    wait: bool = True
    encoding: str | None = None
    dayfirst: bool | None = None


def ingest(
    mind: Mind, given: Iterable[object], options: Options, dry_run: bool, progress: Progress | None
) -> Ingested:
    """Raises only if no file at all can be read."""
    files, report = list(map(checked_file, given)), Ingested()
    if dry_run:
        with _scratch(mind) as copy:
            return ingest(copy, files, options._replace(wait=True), False, progress)
    for number, file in enumerate(files):

        def within(done: int, total: int, before: int = number * _STEPS) -> None:
            if progress:
                progress(before + done * _STEPS // max(total, 1), len(files) * _STEPS)

        name = path_of(file).name
        try:
            _take(report, name, _stored(mind, file, options, report, within))
        except (StoreError, ReadOnlyError):
            raise
        except Error as error:
            report.skipped.append(str(error) if name in error.message else f"{name}: {error}")
        within(1, 1)
    if len(report.skipped) == len(files):
        raise FileError("\n".join(report.skipped) or "there is no chat or document to ingest")
    return report


def _stored(
    mind: Mind, file: File, options: Options, report: Ingested, progress: Progress
) -> list[Remembered]:
    path = path_of(file.absolute() if isinstance(file, Path) else file)
    found = read(file, options.encoding, options.dayfirst)
    if not (found.blocks if isinstance(found, Text) else found):
        raise FileError(f"{path.name} has no text")
    if isinstance(found, Text):
        notices = list(found.notices)
        chunks, new = documents.store(
            mind, path, found, options.at, options.extract, report.usage, notices
        )
        report.chunks += len(chunks) * new
        report.notices += (
            f"{path.name}: {notice}" for notice in (notices if new else ["it is already stored"])
        )
        return queue.extract(mind, chunks, options.wait, progress)
    with mind.own().scene() as scene:
        ids = {message["id"] for message in found}
        stored = len(entries(scene.view, scene.spaces, Message, ids))
    for message in found:
        message["at"] = message.get("at") or options.at
        message["extract"] = None if options.extract else False
    reports = remember(mind, found, options.wait, progress=progress)
    report.messages += len(ids) - stored
    return reports


def _take(report: Ingested, name: str, parts: list[Remembered]) -> None:
    for part in parts:
        report.statements += part.statements
        report.dropped += (f"{name}: {text}" for text in part.dropped)
        report.notices += (f"{name}: {text}" for text in part.notices)
        if part.pending:
            report.pending.append(part.id)
        if part.error:
            report.errors.append(f"{name}: {part.error}")
        report.usage.add(part.usage)


@contextmanager
def _scratch(mind: Mind) -> Iterator[Mind]:
    """A copy of the space in memory. A transaction would not do: no model is called inside one."""
    copy = Graph.acquire(None, mind.access.graph.store.settings, read_only=False)
    try:
        with mind.scene() as scene, copy.writing() as transaction:
            transaction.start_over(
                c for c in scene.view.ledger() if c.space in (NO_SPACE, mind.access.space)
            )
        yield replace(mind, access=Access(copy, mind.access.rights.writable()))
    finally:
        copy.release()
