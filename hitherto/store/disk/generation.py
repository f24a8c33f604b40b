"""One generation of a store: its journal, index and graph, kept in step."""

from __future__ import annotations

import shutil
import threading
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from hitherto.interrupts import uninterrupted
from hitherto.store.disk.delta import Commit
from hitherto.store.disk.durability import check_room, sync
from hitherto.store.disk.graph_file import GraphFile
from hitherto.store.disk.index.writer import INDEX_FILE, Index
from hitherto.store.disk.journal import Journal
from hitherto.store.disk.marker import Marked, Marker
from hitherto.store.kuzu.tables import Position

_GRAPH_COPY = "copy.kuzu"
_GROWTH = 3  # the most bytes that the graph takes for each that a commit has


class GraphUnusable(RuntimeError):
    """The graph cannot be brought up to date, and must be written anew from the index."""


class Generation:
    """A journal, an index and a Kùzu graph, which between them hold every commit twice.

    A commit goes to the journal and the index. The graph gets it later, with others, and the
    journal then lets go of it. Kùzu is open only for that.
    """

    def __init__(
        self, graph: GraphFile, index: Index, unflushed: int | None, read_only: bool = False
    ) -> None:
        """`unflushed` is the size of the commits that the graph lacks; None if it is unusable."""
        self.folder = folder = graph.path.parent
        self.graph = graph
        self.index = index
        self.journal = Journal(folder)
        self.unflushed = unflushed or 0
        """The bytes of the commits that the journal holds for the graph."""
        self.graph_is_usable = unflushed is not None
        self._marker = Marker(folder)
        self._marked_graph = graph.written if self.graph_is_usable else None
        if not read_only:
            index.mark(closed=False)
            self._mark(durably=True)

    @staticmethod
    def around(folder: Path, index: Index) -> Generation:
        """A new generation of an index that is filled. Its graph is written from that."""
        from hitherto.store.disk.flushing import write_graph

        growth = 2 * sum(file.stat().st_size for file in folder.iterdir())
        check_room(folder, growth)
        graph = GraphFile(folder)
        write_graph(graph.path, index.own, growth)
        graph.note_written(index.position.version)
        return Generation(graph, index, 0)

    def copied_to(self, folder: Path) -> Generation:
        """A copy at the latest commit, with no erased byte. It must not be flushed meanwhile."""
        with ExitStack() as failing:
            index = failing.enter_context(closing(self.index.copy(folder / INDEX_FILE)))
            if self.index.position.residue or not (self.graph_is_usable and self.graph.is_sound()):
                copy = Generation.around(folder, index)
            else:
                graph = GraphFile(folder)
                self.copy_graph(graph.path, index.position)
                graph.note_written(index.position.version)
                copy = Generation(graph, index, 0)
            failing.pop_all()
        return copy

    def copy_graph(self, path: Path, position: Position) -> None:
        """Write a copy of the graph, which is sound, with the commits up to a position."""
        check_room(path.parent, self.graph.path.stat().st_size)
        shutil.copyfile(self.graph.path, path)
        if position.version != self.graph.version:
            self._write(path, position, self.unflushed)

    @property
    def is_flushed(self) -> bool:
        """Whether the graph is usable, and has every commit."""
        return self.graph_is_usable and self.graph.version == self.index.position.version

    def size(self) -> int:
        """The bytes of its index and its graph, once that has every commit."""
        files = self.graph.path, self.index.path
        return self.unflushed + sum(file.stat().st_size for file in files if file and file.exists())

    def commit(self, commit: Commit) -> None:
        """Store a commit durably, or raise and store none of it. One thread commits at a time."""
        check_room(self.folder, _GROWTH * (commit.size + self.unflushed))
        with self.index.changing(commit), uninterrupted():
            try:
                self.journal.append(commit)
                self.index.commit()
            except BaseException:
                self.journal.undo()
                raise
            self.journal.confirm()
            self.unflushed += commit.size
            with suppress(OSError):  # the commit stands, and the marker may lag
                self._mark()

    def flush(self, committing: threading.RLock) -> None:
        """Give the graph the commits that it lacks. One thread flushes at a time.

        Commits go on meanwhile, but for the moments in which it takes their lock.
        """
        with committing:
            position, size, files = self.index.position, self.unflushed, self.journal.seal()
        is_sound = (
            self.graph.seems_sound
            if position.version == self.graph.version
            else self.graph.is_sound
        )
        self.graph_is_usable = self.graph_is_usable and is_sound()
        if not self.graph_is_usable:
            raise GraphUnusable
        if position.version == self.graph.version:
            _delete(files)
            return
        self._check_room(self.graph.path, size)
        self.index.sync()  # while the graph is written, the index is the one whole copy
        with uninterrupted():
            with committing:
                self._marked_graph = None
                self._mark(durably=True)
            self.graph_is_usable = False
            self._update_graph(position, size)
            with committing:
                self.graph_is_usable, self._marked_graph = True, self.graph.written
                self._mark(durably=True)
                self.unflushed -= size
            _delete(files)

    def close(self) -> None:
        """Close its files."""
        try:
            self.journal.close()
            self._marker.close()
        finally:
            self.index.close()

    def _update_graph(self, position: Position, size: int) -> None:
        """Update the graph's file. If Cypher is reading it, an updated copy takes its place."""
        from hitherto.store.disk.flushing import is_in_use

        try:
            if is_in_use(path := self.graph.path):
                self.copy_graph(path := self.folder / _GRAPH_COPY, position)
            else:
                self._write(path, position, size)
            sync(path)
            path.replace(self.graph.path)
            sync(self.folder)
            self.graph.note_written(position.version)
        except (RuntimeError, OSError) as error:
            raise GraphUnusable(str(error)) from error

    def _write(self, path: Path, position: Position, size: int) -> None:
        """Give the graph, or a copy of it, the commits up to a position, which have a size."""
        from hitherto.store.disk.flushing import Flush

        growth = self._check_room(path, size)
        Flush(path, self.folder, self.graph.version, position, size, growth).run()

    def _check_room(self, path: Path, size: int) -> int:
        """How much a graph's file may grow by commits of a size. Raises unless it has the room."""
        growth = _GROWTH * size + path.stat().st_size // 8  # a checkpoint copies the keys' pages
        check_room(path.parent, growth, path.stat().st_size)
        return growth

    def _mark(self, durably: bool = False) -> None:
        self._marker.write(Marked(self.index.position.version, self._marked_graph), durably)


def _delete(files: Iterable[Path]) -> None:
    for file in files:
        file.unlink(missing_ok=True)
