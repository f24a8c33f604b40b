"""The port on disk: a journal, a SQLite index and a Kùzu graph, in a directory."""

from __future__ import annotations

import ctypes
import itertools
import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from weakref import WeakSet

import msgspec

from hitherto.errors import BusyError, Error, StoreError
from hitherto.ontology.fold.rows import Changes
from hitherto.store.disk.comparison import differences
from hitherto.store.disk.delta import Commit, Delta
from hitherto.store.disk.directory import Directory
from hitherto.store.disk.durability import check_room
from hitherto.store.disk.generation import Generation
from hitherto.store.disk.graph_file import GRAPH_FILE
from hitherto.store.disk.index import caches
from hitherto.store.disk.index.layout import is_damage
from hitherto.store.disk.index.reader import IndexReader
from hitherto.store.disk.index.writer import INDEX_FILE, Index
from hitherto.store.disk.recovery import Survey, log
from hitherto.store.disk.snapshot import DiskSnapshot, rebuilt
from hitherto.store.disk.staging import DiskStaging
from hitherto.store.disk.upkeep import Generations
from hitherto.store.kuzu.cypher import CypherWorker, CypherWorkers
from hitherto.store.kuzu.migrations import current_format
from hitherto.store.kuzu.resources import return_freed_memory
from hitherto.store.kuzu.tables import DUE
from hitherto.store.local.base import KeyCounter, LocalStore
from hitherto.store.local.locks import LockTable
from hitherto.store.port import Erasure, SearchIndexId, Settings, Staging, StoreSnapshot

FLUSH_AT = 4 * 2**20
"""The size of the journal's commits at which the graph is given them."""
LARGE_GRAPH = 256 * 2**20
"""A graph of this size takes seconds to check and write, so closing leaves it a short journal."""
INDEXED_EVERY = 4096
"""A space's search indexes are stored each time that it has been given this many more rows."""

_MOST_JOURNAL_FILES = 100
_MOST_UNKEPT = 16  # batches of vectors
_FAILURES = (OSError, RuntimeError, sqlite3.Error, msgspec.DecodeError, UnicodeError)


class DiskStore(LocalStore):
    """The `Store` of the port, on disk. A failure of its files or engines is a `StoreError`."""

    def __init__(
        self, path: Path, settings: Settings, read_only: bool = False, accept_loss: bool = False
    ) -> None:
        """Open or create the store at a path.

        `settings` are for a new store; one that exists keeps its own. With `accept_loss`, one that
        has lost writes is opened without them.
        """
        super().__init__(settings, read_only)
        self._path = path
        self._cypher = CypherWorkers()
        self._closed = False
        self._flusher: threading.Thread | None = None
        self._unkept: deque[Callable[[IndexReader], bool]] = deque()
        self._stagings: WeakSet[DiskStaging] = WeakSet()
        self._graph_copy: TemporaryDirectory[str] | None = None
        with self._failing("opened"):
            if read_only:
                self._recover_for_reading()
            self._open(accept_loss)

    @cached_property
    def _generations(self) -> Generations:
        """Set on opening. In a forked child that reads, it is opened again on first use."""
        with self._failing("opened"):
            self._open()
        return self._generations

    @property
    def index(self) -> Index:
        """The current index."""
        return self._generations.current.index

    @property
    def indexed_every(self) -> int | None:
        """`INDEXED_EVERY`; but a store that is only read can keep no search index."""
        return None if self.read_only else INDEXED_EVERY

    def snapshot(self) -> DiskSnapshot:
        """A snapshot of all that is committed."""
        return DiskSnapshot(self)

    def staging(self, snapshot: StoreSnapshot) -> DiskStaging:
        """A place on disk for the changes of the transaction that has this snapshot."""
        assert isinstance(snapshot, DiskSnapshot)
        with self._failing("written"):
            staging = DiskStaging(self._path, snapshot, self.keys.take, self.failure)
        self._stagings.add(staging)
        return staging

    def commit(self, changes: Changes, erasure: Erasure | None, staging: Staging | None) -> int:
        """Store the changes durably, or else those that are staged."""
        assert staging is None or isinstance(staging, DiskStaging)
        with self._failing("written"):
            index = self.index
            try:
                version = self._commit(changes, erasure, staging)
            except sqlite3.Error as error:
                if not is_damage(error):
                    raise
                self._generations.mend(index, error)
                if erasure:  # it was chosen by what that index found, and cannot be undone
                    raise rebuilt() from error
                version = self._commit(changes, erasure, staging)
        self._keep_waiting_vectors(wait=False)
        if staging:
            staging.close()
            return_freed_memory()
        if self._generations.current.unflushed > FLUSH_AT:
            self._flush_in_background()
        return version

    def keep_vectors(
        self, model: str, space: str, epoch: int, vectors: Mapping[int, bytes]
    ) -> None:
        """Keep embeddings in the index: now, or else after the commit that is under way."""
        if not self.read_only:
            self._unkept.append(lambda own: caches.keep_vectors(own, model, space, epoch, vectors))
            self._keep_waiting_vectors(wait=len(self._unkept) > _MOST_UNKEPT)

    def keep_arrays(
        self, index: SearchIndexId, segment: str, arrays: Mapping[str, bytes], wait: bool
    ) -> bool:
        """Keep arrays of a segment of a search index, and say whether that was done."""
        return self._keep(
            partial(caches.keep_arrays, index=index, segment=segment, arrays=arrays), wait
        )

    def keep_manifest(
        self, index: SearchIndexId, old: bytes | None, new: bytes, segments: Collection[str]
    ) -> bool:
        """Replace a search index's manifest if it is still `old`, and say whether it was."""
        return self._keep(
            lambda own: caches.keep_manifest(own, index, old, new, segments), wait=True
        )

    def cypher(
        self, query: str, parameters: Mapping[str, Any], max_rows: int, max_seconds: float
    ) -> tuple[list[str], list[list[Any]]]:
        """The columns and rows of a caller's query, once the graph is up to date."""
        with self._cypher.worker(query, max_seconds) as worker:
            upkeep = self._generations.upkeep
            if not upkeep.acquire(timeout=min(max_seconds, threading.TIMEOUT_MAX)):
                raise BusyError("the graph is being written", "try again")
            try:
                with self._failing("read with Cypher"):
                    self._open_graph(worker)
            finally:
                upkeep.release()
            return worker.read(query, parameters, max_rows, max_seconds)

    def compact(self) -> None:
        """Write a new generation, if anything has been erased from this one."""
        with self._generations.upkeep, self._failing("compacted"):
            if self._closed:
                raise RuntimeError("it has been closed")
            if self.index.position.residue:
                self._cypher.stop_idle()
                self._generations.compact()
            self._generations.directory.sweep()  # in case the last could not delete its old one

    def damage(self) -> list[str]:
        """In words, where the graph and the index fail their checksums, or differ."""
        with self._generations.upkeep, self._failing("checked"), ExitStack() as stack:
            is_damaged = self._generations.current.graph.is_damaged(read_again=True)
            flushes = not (is_damaged or self.read_only)
            if flushes:
                self._flush()
            with self._generations.committing:
                if flushes:
                    self._flush()  # what was committed during the first
                generation = self._generations.current
                reader = stack.enter_context(generation.index.reading())
                is_behind = not generation.is_flushed
            if is_behind and not is_damaged:
                log.warning("only the index is checked, until the store is opened to write")
                return differences(None, reader)
            return differences(generation.graph, reader)

    def repair(self) -> None:
        """Write a new generation, taking each claim from a copy in which it is sound."""
        with self._generations.upkeep, self._failing("repaired"):
            self._cypher.stop_idle()
            self._generations.repair()

    def backup(self, path: Path) -> bool:
        """Copy the latest commit to a new directory, with no byte of what has been erased."""
        with self._failing(f"copied to {path}"), _creating(path, self.settings) as folder:
            with self._generations.upkeep:
                copy = self._generations.current.copied_to(folder)
            _finish(copy)
        return True

    def make_writable(self) -> None:
        """Trade the shared lock for the exclusive one, if no other process is reading."""
        with self._failing("opened for writing"):
            self._cypher.stop_idle()
            reading = self._generations
            reading.directory.unlock()
            self.read_only = False
            try:
                self._open()
            except BaseException:
                self.read_only = True
                self._open()
                raise
            finally:
                reading.current.close()

    def mend(self, index: Index, error: Exception) -> None:
        """Replace an index that has proved damaged."""
        with self._failing("mended"):
            self._generations.mend(index, error)

    def abandon(self) -> None:
        """In a forked child, drop the lock, and see that no connection to SQLite is ever closed.

        Closing one, even as Python exits, would write to files that the parent is using.
        """
        self._cypher, self.locks = CypherWorkers(), LockTable()
        if generations := vars(self).pop("_generations", None):
            generations.directory.forget_lock()
            staged = [staging.connection() for staging in self._stagings]
            for connection in (*generations.current.index.connections(), *staged):
                ctypes.pythonapi.Py_IncRef(ctypes.py_object(connection))

    def close(self) -> None:
        """Bring the graph up to date, close the files, and release the directory's lock."""
        if "_generations" not in vars(self):
            return
        if self._flusher and self._flusher.is_alive():
            return_freed_memory()  # for a large flush, which is waited for
        with self._generations.upkeep, self._generations.committing, self._failing("closed"):
            try:
                self._cypher.stop_idle()
                if self._graph_copy:
                    self._graph_copy.cleanup()
                is_deleted = not self._generations.current.folder.exists()
                if not (self.read_only or self._closed or is_deleted):
                    self._keep_waiting_vectors(wait=True)
                    self._settle(closing=True)
                    with suppress(sqlite3.Error):  # it is then taken for a crash
                        self.index.mark(closed=True)
            finally:
                self._closed = True
                self._generations.current.close()
                self._generations.directory.unlock()

    def failure(self, verb: str, error: Exception) -> StoreError:
        """The error that says that the store "could not be" `verb`."""
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        return StoreError(f"the store at {self._path} could not be {verb}: {cause}")

    def _open(self, accept_loss: bool = False) -> None:
        with ExitStack() as failing:
            directory = Directory(self._path, self.read_only)
            failing.callback(directory.unlock)
            generations = Generations(directory, self.settings, self.read_only, accept_loss)
            failing.callback(lambda: generations.current.close())
            self._generations, self.settings = generations, generations.settings
            self.seqs = itertools.count(self.index.position.last_seq + 1)
            self.keys = KeyCounter(self.index.position.last_key)
            if not self.read_only:
                directory.delete_staged()
            if not self.read_only and self.index.position.residue == DUE:
                self._settle()
            failing.pop_all()
        current = generations.current
        if self.read_only or (current.graph_is_usable and current.unflushed <= FLUSH_AT):
            return
        if current.graph.is_damaged():  # it is left for now, for `check` to describe
            log.warning("%s is damaged, and will be written anew", current.graph.path)
        else:
            self._flush_in_background()

    def _recover_for_reading(self) -> None:
        """Recover or migrate the store if it needs that, by opening it once for writing.

        A reader that may not write makes do without.
        """
        directory = Directory(self._path, read_only=True)
        try:
            assert directory.manifest
            is_current = directory.manifest.format == current_format()
            if is_current and Survey(directory.current).is_at_rest:
                return
        finally:
            directory.unlock()
        with suppress(StoreError):
            DiskStore(self._path, self.settings).close()

    def _commit(
        self, changes: Changes, erasure: Erasure | None, staging: DiskStaging | None
    ) -> int:
        with self._generations.committing:
            generation = self._generations.current
            version = generation.index.position.version + 1
            if erasure and erasure.destroy:
                check_room(generation.folder, generation.size())  # for the compaction to come
            if staging:
                commit = staging.as_commit(version, erasure)
            else:
                delta = Delta.of(changes, generation.index.own, self.keys.take)
                commit = Commit.of(version, erasure, delta)
            generation.commit(commit)
            return version

    def _keep(self, write: Callable[[IndexReader], bool], wait: bool) -> bool:
        """Write to the index what can be made again, and so may fail, and say whether it did."""
        committing = self._generations.committing
        if self.read_only or not committing.acquire(blocking=wait):
            return False
        try:
            return not self._closed and self.index.keep(write)
        except sqlite3.Error as error:
            log.warning("a search index, or its vectors, could not be kept: %s", error)
            return False
        finally:
            committing.release()

    def _keep_waiting_vectors(self, wait: bool) -> None:
        """Keep the vectors that are waiting; during a commit, only if it may `wait`."""
        committing = self._generations.committing
        while self._unkept and committing.acquire(blocking=wait):
            try:
                with suppress(IndexError):
                    self._keep(self._unkept.popleft(), wait)
            finally:
                committing.release()

    def _open_graph(self, worker: CypherWorker) -> None:
        """Have a worker open the graph, with every commit so far."""
        generation = self._generations.current
        is_sound = generation.graph_is_usable and generation.graph.is_sound()
        if self.read_only and not is_sound:
            raise RuntimeError("its graph is behind or damaged, until it is opened to write")
        if self.read_only and not generation.is_flushed:
            worker.open_file(self._flushed_copy(), self.index.position.version)
            return
        if not (is_sound and generation.is_flushed):
            worker.close_graph()
            self._flush()
        graph = self._generations.current.graph
        worker.open_file(graph.path, graph.version)

    def _flushed_copy(self) -> Path:
        """For a reader, which cannot write the graph, a temporary copy that has every commit."""
        if self._graph_copy is None:
            folder = TemporaryDirectory(prefix="hitherto-")
            self._generations.current.copy_graph(Path(folder.name, GRAPH_FILE), self.index.position)
            self._graph_copy = folder
        return Path(self._graph_copy.name, GRAPH_FILE)

    def _flush(self) -> None:
        with self._generations.upkeep:
            if not self._generations.current.is_flushed:
                self._cypher.close_graphs()
            self._generations.flush()

    def _settle(self, closing: bool = False) -> None:
        """Finish a compaction that is due, or else flush. If that fails, it is left for later."""
        try:
            with self._generations.upkeep, self._failing("brought up to date"):
                if self._closed:
                    return
                if self.index.position.residue == DUE:
                    self.compact()
                if not (closing and self._can_wait()):
                    self._flush()
        except Error as error:
            log.warning("%s; no write is lost, and it will be tried again", error)

    def _can_wait(self) -> bool:
        """Whether the graph is large and the journal short, so a flush can be left for later."""
        current = self._generations.current
        is_short = (
            current.unflushed < FLUSH_AT and len(current.journal.files()) < _MOST_JOURNAL_FILES
        )
        is_usable = current.graph_is_usable and current.graph.seems_sound()
        return is_short and is_usable and current.graph.path.stat().st_size > LARGE_GRAPH

    def _flush_in_background(self) -> None:
        """Start a thread that flushes, unless one is running."""
        with self._generations.committing:
            if not (self._flusher and self._flusher.is_alive()):
                flusher = threading.Thread(target=self._settle, name="hitherto-flush")
                with suppress(RuntimeError):  # Python is exiting, and `close` will flush
                    flusher.start()
                    self._flusher = flusher

    @contextmanager
    def _failing(self, verb: str) -> Iterator[None]:
        """Turn a failure inside into a `StoreError`: the store "could not be" `verb`."""
        try:
            yield
        except _FAILURES as error:
            raise self.failure(verb, error) from error


def write_store(path: Path, settings: Settings, rows: Changes) -> None:
    """Make a new store of some rows. It appears only once it is whole."""
    try:
        with _creating(path, settings) as folder, closing(Index(folder / INDEX_FILE)) as index:
            index.apply([Commit.of(1, None, Delta.of(rows, index.own, KeyCounter().take))])
            _finish(Generation.around(folder, index))
    except _FAILURES as error:
        raise StoreError(f"the store could not be copied to {path}: {error}") from error


@contextmanager
def _creating(path: Path, settings: Settings) -> Iterator[Path]:
    """Gives the folder of a new store's first generation. The store exists once that is filled."""
    directory = Directory(path, read_only=False)
    try:
        if directory.manifest:
            raise StoreError(f"there is already a store at {path}", "name a new directory")
        with directory.building(settings) as folder:
            yield folder
            directory.switch()
    finally:
        directory.unlock()


def _finish(generation: Generation) -> None:
    with closing(generation):
        generation.index.mark(closed=True)
