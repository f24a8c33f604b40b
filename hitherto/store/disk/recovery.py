"""Finding out what a generation's files still hold, and which of them to go on from.

Nothing here changes a generation: what it reads goes into another index.
"""

from __future__ import annotations

import logging
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from hitherto.errors import StoreError
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import Version
from hitherto.store.disk.delta import Commit
from hitherto.store.disk.graph_file import GRAPH_FILE, GraphFile
from hitherto.store.disk.index.layout import LAYOUT, is_damage
from hitherto.store.disk.index.reader import IndexReader
from hitherto.store.disk.index.writer import INDEX_FILE, Index, connect, uri
from hitherto.store.disk.journal import Journal
from hitherto.store.disk.marker import Marker
from hitherto.store.kuzu import migrations
from hitherto.store.kuzu.cypher import probed_version
from hitherto.store.kuzu.resources import SCANNING_POOL
from hitherto.store.kuzu.tables import DERIVED
from hitherto.store.port import RowsByKey

if TYPE_CHECKING:
    from hitherto.store.kuzu.engine import Engine

log = logging.getLogger("hitherto.store")
_SALVAGE = (
    "nothing has been touched. Restore a backup, or copy what is left to a new store with "
    "`hitherto backup --salvage`"
)


class Survey:
    """How far each of a generation's copies has come, and how far the store had."""

    def __init__(self, folder: Path, accept_loss: bool = False) -> None:
        """With `accept_loss`, commits and claims that no copy has are done without."""
        self.folder = folder
        self.marked = Marker(folder).read()
        self.graph = GraphFile(folder, self.marked.graph if self.marked else None)
        self.journal = Journal(folder)
        self.index_version: int | None = None
        """None unless the index can be relied on."""
        self.was_closed = False
        self._accept_loss = accept_loss
        self._journaled = self.journal.sizes()
        self._seen = [self.marked.version if self.marked else 0, *self._journaled]
        with self.index() as reader:
            if reader and reader.db.execute("PRAGMA user_version").fetchall() == [(LAYOUT,)]:
                self._seen.append(version := reader.position().version)
                self.was_closed = reader.was_closed()
                self.index_version = version if self.was_closed or reader.is_intact() else None

    @property
    def is_at_rest(self) -> bool:
        """Whether it was closed with everything in the index, and in the graph or the journal."""
        agree = self.marked is not None and self.marked.version == self.index_version
        whole = agree and self.graph.written is not None and self.graph.path.is_file()
        is_twice = self._reach(self.graph.version) == max(self._seen) == self.index_version
        return whole and is_twice and self.was_closed and not self._index_has_log

    @cached_property
    def graph_version(self) -> int | None:
        """The graph's last commit. None if it is missing or damaged, or was left half written."""
        return self.graph.version if self.graph.seems_sound() else None

    @cached_property
    def graph_reach(self) -> int:
        """The graph's last commit, even if it is not the file that the marker knows; or else 0."""
        is_half_written = self.marked is not None and self.marked.graph is None
        if self.graph_version is None and not is_half_written:
            return probed_version(self.graph.path, read_only=True) or 0
        return self.graph_version or 0

    def after(self, version: int | None) -> Iterable[Commit] | None:
        """The commits that bring a copy up to date; None if the journal does not have them all."""
        if version is None:
            return None
        reached = self._reach(version)
        last = max(*self._seen, self.graph_reach)
        if self._accept_loss:
            last = max(map(self._reach, (self.index_version or 0, self.graph_reach)))
        return self.journal.commits(version, reached) if reached >= last else None

    def unflushed(self) -> int | None:
        """The size of the commits that the graph lacks; None if it cannot be given them."""
        return (
            None if self.after(self.graph_version) is None else self.size_after(self.graph.version)
        )

    def size_after(self, version: int) -> int:
        """The size of the journal's commits after one."""
        return sum(size for number, size in self._journaled.items() if number > version)

    def lost_commits(self, version: int) -> int:
        """How many commits are known to have followed a copy's last."""
        return max(0, max(self._seen) - version)

    def check_marker(self) -> None:
        """Refuse a generation that crashed and has lost its marker.

        That its logs agree proves nothing: both may have been cut at the same commit.
        """
        if not (self.marked or self.was_closed or self._accept_loss):
            message = f"{self.folder} has lost its marker, so its last writes may be missing"
            raise StoreError(message, _SALVAGE)

    @contextmanager
    def index(self) -> Iterator[IndexReader | None]:
        """A reader of the index that changes nothing, if it opens. Damage just ends the block."""
        path, db = self.folder / INDEX_FILE, None
        with suppress(sqlite3.Error):
            db = connect(uri(path, "mode=ro" if self._index_has_log else "mode=ro&immutable=1"))
        try:
            yield IndexReader(db) if db else None
        except sqlite3.Error as error:
            if not is_damage(error) and error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
                raise
        finally:
            if db:
                db.close()

    def restore_from_graph(self, target: Index, format: int) -> None:
        """Fill an empty index from the graph and the journal. Raises if they lack any commit."""
        with self._graph(format, target) as engine:
            position = engine.position()
            if format < migrations.current_format():
                self._check_old_index(position.last_seq)
                commits: Iterable[Commit] | None = []
            elif (commits := self.after(position.version)) is None:
                lost = self.lost_commits(self._reach(position.version))
                message = f"{self.folder} has lost its last {lost:,} writes: a log was cut short"
                raise StoreError(message, _SALVAGE)
            target.fill(self._rows(engine), position, self._accept_loss)
        target.apply(commits or ())

    @property
    def _index_has_log(self) -> bool:
        return (self.folder / f"{INDEX_FILE}-wal").exists()

    def _reach(self, version: int) -> int:
        """How far the journal brings a copy that is at a commit."""
        while version + 1 in self._journaled:
            version += 1
        return version

    @contextmanager
    def _graph(self, format: int, target: Index) -> Iterator[Engine]:
        """The graph, opened. One that needs Kùzu's recovery, or a migration, is copied first."""
        from hitherto.store.kuzu.engine import Engine

        if not self.graph.path.is_file():
            raise StoreError(f"the store has lost {self.graph.path}", "restore a backup")
        if format == migrations.current_format() and self.graph.is_sound():
            with Engine(self.graph.path, read_only=True, pool=SCANNING_POOL) as engine:
                yield engine
            return
        with TemporaryDirectory(dir=target.path and target.path.parent) as scratch:
            for file in self.folder.glob(f"{GRAPH_FILE}*"):
                shutil.copyfile(file, Path(scratch, file.name))
            copy = Path(scratch, GRAPH_FILE)
            if format > 1 and probed_version(copy, read_only=False) is None:
                message = f"{self.graph.path} cannot be read, and neither can its index"
                raise StoreError(message, "nothing has been touched. Restore a backup")
            with Engine(copy) as engine:
                migrations.migrate(engine, format)
                yield engine

    def _rows(self, engine: Engine) -> Iterator[RowsByKey]:
        """The graph's rows. A claim that is damaged there is taken from the index."""
        position = engine.position()
        for keys in position.key_ranges(Claim):
            found = {key: claim or self._spare(key) for key, claim in engine.claims(keys).items()}
            yield {key: claim for key, claim in found.items() if claim}
        for keys in position.key_ranges(Version):
            for table in DERIVED:  # format 1 kept rows that were never believed
                rows = engine.derived(table, keys)
                yield {key: row for key, row in rows.items() if row.learned_at < row.replaced_at}

    def _spare(self, key: int) -> Claim | None:
        with self.index() as reader:
            if reader and (claim := reader.between(Claim, range(key, key + 1)).get(key)):
                return claim
        if self._accept_loss:
            log.warning("claim %s is damaged in every copy, and is left out", f"{-key:,}")
            return None
        raise StoreError(
            f"claim {-key:,} is damaged in {self.folder}, and has no sound copy", _SALVAGE
        )

    def _check_old_index(self, last_seq: int) -> None:
        """Refuse a store of format 1 whose index has seen claims that its graph has lost.

        That index is no whole copy: it lacks the claims on statements.
        """
        with self.index() as reader:
            heads = reader.db.execute("SELECT seq FROM head").fetchall() if reader else []
            if lost := max([0, *(seq - last_seq for (seq,) in heads)]):
                if not self._accept_loss:
                    cause = f"its last {lost:,} claims: a log was cut short"
                    raise StoreError(f"{self.folder} has lost {cause}", _SALVAGE)
                log.warning("the last %s claims are in no copy, and are left out", f"{lost:,}")
