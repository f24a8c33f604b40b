"""Opening a store's current generation, and putting a new one in its place.

A generation is never mended where it stands. Recovery, migration, repair and compaction each write
the next one from the best copy, and the old one is deleted only once that is whole.
"""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from hitherto.errors import counted
from hitherto.interrupts import uninterrupted
from hitherto.store.disk.directory import Directory
from hitherto.store.disk.durability import check_room
from hitherto.store.disk.generation import Generation, GraphUnusable
from hitherto.store.disk.index.layout import is_damage
from hitherto.store.disk.index.writer import INDEX_FILE, Index
from hitherto.store.disk.recovery import Survey, log
from hitherto.store.kuzu.migrations import current_format
from hitherto.store.lookups import LOOKUPS
from hitherto.store.port import Settings

_Filler = Callable[[Path], Index]
"""Writes a new index, with all of the rows, to a path."""


class Generations:
    """A directory's current generation, and the ways to replace it.

    Whoever flushes or replaces it holds `upkeep`, and whoever commits holds `committing`. Take
    them in that order.
    """

    def __init__(
        self, directory: Directory, settings: Settings, read_only: bool, accept_loss: bool = False
    ) -> None:
        """Open the current generation, after creating, migrating or recovering it if need be."""
        self.directory = directory
        self.upkeep, self.committing = threading.RLock(), threading.RLock()
        self._read_only = read_only
        self._accept_loss = accept_loss
        self._open: Generation | None = None
        manifest = directory.manifest
        self.settings = Settings(manifest.timezone, manifest.strict) if manifest else settings
        if manifest is None:
            self._replace(Index)
        elif manifest.format < current_format():
            self._migrate(manifest.format)
        else:
            self._resume(survey := Survey(directory.current, accept_loss))
            if accept_loss and (lost := survey.lost_commits(self.current.index.position.version)):
                log.warning("the last %s are in no copy, and are left out", counted(lost, "write"))

    @property
    def current(self) -> Generation:
        """The generation that is in use."""
        assert self._open
        return self._open

    def flush(self) -> None:
        """Bring the graph up to date. One that is unusable is written anew from the index."""
        with self.upkeep:
            try:
                self.current.flush(self.committing)
            except GraphUnusable as error:
                cause = f" ({error})" if error.args else ""
                log.warning("writing %s anew from its index%s", self.current.graph.path, cause)
                self.compact()

    def compact(self) -> None:
        """Write the rows as a new generation, which has no byte of any that were removed."""

        def copied(path: Path) -> Index:
            check_room(path.parent, self.current.size())
            return self.current.index.copy(path)

        self._replace_from_either(copied)

    def repair(self) -> None:
        """Write a new generation in which every row is filed afresh, from a copy that is sound."""

        def refiled(path: Path) -> Index:
            with self.current.index.reading() as reader:
                pages = (page for kind in LOOKUPS for page in reader.every(kind))
                return _filled(path, lambda index: index.fill(pages, reader.position()))

        self._replace_from_either(refiled)

    def mend(self, index: Index, error: Exception) -> None:
        """Replace an index that has proved damaged, from the graph and the journal."""
        with self.upkeep, self.committing:
            if self.current.index is index:
                log.warning("rebuilding the index in %s: %s", self.current.folder, error)
                self._restore(Survey(self.current.folder, self._accept_loss), current_format())
                if self._read_only:
                    log.warning("a reader cannot store that, so run `hitherto check --repair`")

    def _resume(self, survey: Survey) -> None:
        """Go on from the index if that can be brought up to date, and else from the graph."""
        folder = survey.folder
        if self._read_only and survey.is_at_rest:
            index = Index(folder / INDEX_FILE, read_only=True)
            unflushed = survey.size_after(survey.graph.version)
            self._open = Generation(survey.graph, index, unflushed, read_only=True)
            return
        survey.check_marker()
        if (missed := survey.after(survey.index_version)) is None:
            self._restore(survey, current_format())
            log.warning("the index in %s was missing, old or damaged, and is rebuilt", folder)
            if not survey.graph.is_sound():
                log.warning("the graph may be damaged too, so run `hitherto check --repair`")
            return
        with ExitStack() as failing:
            index = Index(None if self._read_only else folder / INDEX_FILE)
            failing.callback(index.close)
            if self._read_only:
                with survey.index() as reader:
                    assert reader
                    index.load(reader)
            index.apply(missed)
            self._open = Generation(survey.graph, index, survey.unflushed(), self._read_only)
            failing.pop_all()
        if not self._read_only:
            self.directory.sweep()

    def _migrate(self, format: int) -> None:
        """Upgrade the store. A reader that may not write has the upgrade only in memory."""
        self._restore(Survey(self.directory.current, self._accept_loss), format)
        if not (self._read_only or self._accept_loss):
            message = "the store at %s is upgraded to format %d, which earlier releases cannot open"
            log.warning(message, self.directory.path, current_format())

    def _restore(self, survey: Survey, format: int) -> None:
        """Go on from the graph and the journal. A reader keeps the new index in memory."""

        def restored(path: Path | None) -> Index:
            return _filled(path, lambda index: survey.restore_from_graph(index, format))

        if self._read_only:
            old = self._open
            self._open = Generation(
                survey.graph, restored(None), survey.unflushed(), read_only=True
            )
            if old:
                old.close()
            return
        if self.directory.has_unfinished:
            restored(None).close()  # building discards that, and if this fails it is the best copy
        self._replace(restored)

    def _replace_from_either(self, from_index: _Filler) -> None:
        """Replace the generation from its index; or from its graph, if the index is damaged."""
        with self.upkeep:
            try:
                self._replace(from_index)
            except sqlite3.Error as error:
                if not is_damage(error):
                    raise
                self.mend(self.current.index, error)
                if self.current.index.position.residue:
                    self._replace(from_index)

    def _replace(self, fill: _Filler) -> None:
        """Write the next generation, and make it current. Commits wait only for the switch."""
        old = self._open
        with self.directory.building(self.settings) as folder, ExitStack() as failing:
            index = failing.enter_context(closing(fill(folder / INDEX_FILE)))
            new = failing.enter_context(closing(Generation.around(folder, index)))
            _catch_up(new, old)
            with uninterrupted():
                with self.committing:
                    _catch_up(new, old)
                    try:
                        self.directory.switch()
                    finally:
                        if self.directory.current == folder:
                            failing.pop_all()
                            self._open = new
                if old:
                    old.close()
                self.directory.sweep()


def _filled(path: Path | None, fill: Callable[[Index], None]) -> Index:
    """A new index, once a function has filled it."""
    with ExitStack() as failing:
        fill(index := failing.enter_context(closing(Index(path))))
        failing.pop_all()
    return index


def _catch_up(new: Generation, old: Generation | None) -> None:
    """Give a new generation the commits that the old one has had since it was copied."""
    if old:
        for commit in old.journal.commits(new.index.position.version, old.index.position.version):
            new.commit(commit)
