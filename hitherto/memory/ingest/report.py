"""The report of an ingest, and the words in which it tells what became of each file."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from hitherto.errors import FileError, listed, quoted
from hitherto.extractors.texts.parts import SkipReason
from hitherto.memory.ingest.documents import DocumentFile, DocumentUpdate, location_of
from hitherto.results.memory import Ingested, Remembered

_NAMED = 10  # of the files that are passed over for one cause


class ReportBuilder:
    """Gathers what became of each file of an ingest into an `Ingested` report."""

    def __init__(self, unread: Mapping[str, list[str]]) -> None:
        self.report = Ingested()
        self.passed_over: Counter[str] = Counter()
        self.unread = defaultdict(list, {cause: [*paths] for cause, paths in unread.items()})
        """By cause, the paths of the files that are passed over."""
        self.any_read = False
        self._documents: Counter[str] = Counter()

    def notice(self, name: str, texts: Iterable[str]) -> None:
        """Add notices about a file, each with its name in front."""
        self.report.notices += (f"{name}: {text}" for text in texts)

    def skipped(self, name: str, text: str) -> None:
        """Report what could not be read. The text starts with the file's path, unless it has it."""
        own = name.rpartition("/")[2]
        text = name + text.removeprefix(own) if text.startswith(own) else text
        self.report.skipped.append(text if name in text else f"{name}: {text}")

    def stored(self, file: DocumentFile, stored: DocumentUpdate) -> None:
        """Count a file that was read as a document: new, changed, moved, emptied or unchanged."""
        outcomes, notice = _outcomes(stored, file)
        self.any_read = True
        self._documents.update(outcomes)
        self.passed_over[SkipReason.UNCHANGED] += not outcomes
        if not stored.old or stored.old.edition != stored.new.edition:
            self.report.chunks += len(stored.chunks)
        self.notice(file.place.path, [notice] if notice else [])

    def left(self, path: str, retired: bool, copy: str | None) -> None:
        """Report a document whose file is gone from the folder. `copy` is a file with its text."""
        self.any_read = True
        self._documents["retired" if retired else "kept"] += 1
        gone = f"the file is gone and {copy} has its text" if copy else "the file is gone"
        kept = "but the document is kept; `--prune` retires it"
        self.notice(path, [f"{gone}, {'so the document is retired' if retired else kept}"])

    def retired(self, path: str, notices: Iterable[str]) -> None:
        """Count a document as retired, with the notices that say why."""
        self._documents["retired"] += 1
        self.notice(path, notices)

    def extracted(self, name: str, parts: list[Remembered]) -> None:
        """Add what extraction made of a file's messages or chunks."""
        report = self.report
        for part in parts:
            report.statements += part.statements
            report.dropped += (f"{name}: {text}" for text in part.dropped)
            self.notice(name, part.notices)
            if part.pending:
                report.pending.append(part.id)
            if part.error:
                report.errors.append(f"{name}: {part.error}")
            report.usage.add(part.usage)

    def finished(self) -> Ingested:
        """The whole report. Raises if nothing at all could be read."""
        report, unread = self.report, []
        for cause, paths in self.unread.items():
            self.passed_over[cause] += len(paths)
            if cause != SkipReason.HIDDEN_FILE:
                unread.append(f"{cause} are passed over: {listed(paths, limit=_NAMED)}")
        if not self.any_read:
            nothing = "there is no chat or document to ingest"
            raise FileError("\n".join(report.skipped) or "; ".join([nothing, *unread]))
        report.notices += unread
        report.documents = dict(self._documents)
        report.passed_over = {str(c): n for c, n in self.passed_over.most_common() if n}
        return report


def _outcomes(stored: DocumentUpdate, file: DocumentFile) -> tuple[list[str], str | None]:
    """What became of a document, and the notice that says so."""
    old, new, _ = stored
    if old is None:
        taken = f"it is stored as {quoted(new.id)}, since another document has its path as an id"
        return ["new"], taken if new.id != file.place.path else None
    was = old.path or old.id
    moved = location_of(old) not in file.locations
    source = f"{was} in another folder" if was == new.path else was
    if old.edition == new.edition and moved:
        return ["moved"], f"it has moved from {source}, and is still the document {quoted(new.id)}"
    if old.edition == new.edition:
        return [], None if file.place.in_folder else "it is already stored"
    if not new.pages:
        return ["emptied"], "it is empty now, so its text and statements are no longer current"
    edition = f"edition {new.edition} of {quoted(new.id)}"
    if moved:
        taken = f"it is taken for {source}, moved and edited: {edition}"
        apart = "; two files of one name are kept apart if they are ingested together"
        return ["moved", "changed"], taken + ("" if file.place.in_folder else apart)
    changed = "it has changed" if old.path else "it has changed or is read more fully now"
    return ["changed"], f"{changed}, and is {edition}"
