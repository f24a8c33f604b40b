"""One generation of a store: the Kùzu database, and the index that is a copy of it."""

from __future__ import annotations

import errno
import os
import shutil
import sys
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from hitherto.ontology.fold.rows import Changes, StoredRow, Version
from hitherto.store.kuzu import tables
from hitherto.store.kuzu.delta import Delta, paged
from hitherto.store.kuzu.engine import Engine
from hitherto.store.kuzu.index import DAMAGE, Index, RowsByKey
from hitherto.store.kuzu.tables import DERIVED, TABLES
from hitherto.store.port import Head

T = TypeVar("T")
GRAPH_FILE = "graph.kuzu"
INDEX_FILE = "index.sqlite"
_RESERVE = 32 * 2**20  # for a checkpoint, which copies megabytes of each table's key index


class Generation:
    """A Kùzu database and its index, kept in step. With no folder, both are in memory.

    Kùzu only ever gains rows. One that a refold takes back is left there, void: replaced at the
    instant it was learned, so believed at no time. The next generation leaves it out.
    """

    def __init__(self, folder: Path | None, read_only: bool = False, create: bool = False) -> None:
        self._folder = folder
        self._index_path = folder / INDEX_FILE if folder else None
        self._read_only = read_only
        self._rebuild_lock = threading.Lock()
        if create:
            self._check_room(0)
        self.engine = Engine(folder / GRAPH_FILE if folder else None, read_only, create)
        try:
            self.index = Index.create(self._index_path) if create else self._opened_index()
        except BaseException:
            self.engine.close()
            raise

    @staticmethod
    def closed_cleanly(folder: Path) -> bool:
        """Whether a generation was closed with a readable index, and no log left to replay."""
        if {file.name for file in folder.iterdir()} != {GRAPH_FILE, INDEX_FILE}:
            return False
        if index := Index.open(folder / INDEX_FILE, read_only=True):
            index.close()
        return index is not None

    def close(self) -> None:
        """Close Kùzu, and then the index even if that fails."""
        try:
            self.engine.close()
        finally:
            self.index.close()

    def indexed(self, read: Callable[..., T], *arguments: object) -> T:
        """Call a function of the index. If the index proves damaged, rebuild it and call again."""
        index = self.index
        try:
            return read(index, *arguments)
        except DAMAGE:
            with self._rebuild_lock:
                if self.index is index:
                    index.close()
                    self.index = self._built_index()
            return read(self.index, *arguments)

    def commit(self, changes: Changes, head: Head) -> None:
        """Write the changes to Kùzu and to the index.

        Kùzu commits first, and that decides: if the index then fails, it is only stale.
        """
        delta = self.indexed(Delta, changes, head)
        self._check_room(delta.size)
        try:
            with self.index.writing(head, delta.last_key):
                if delta.bulk:  # Kùzu needs no interpreter while it copies, so the two overlap
                    with ThreadPoolExecutor(1) as thread:
                        writing = thread.submit(delta.write_graph, self.engine)
                        delta.write_index(self.index)
                    writing.result()
                else:
                    delta.write_graph(self.engine)
                    delta.write_index(self.index)
        except BaseException as error:
            self.engine.recover()
            if self.engine.head() != head:
                raise
            self._reopen_index()  # the write is stored, whatever was raised
            if not isinstance(error, Exception):
                raise

    def copy(self, folder: Path) -> None:
        """Copy the files of the graph and the index into another folder."""
        assert self._folder
        if not self._read_only:
            self.engine.checkpoint()
        for file in self._folder.glob(f"{GRAPH_FILE}*"):
            shutil.copyfile(file, folder / file.name)
        self.index.copy(folder / INDEX_FILE)

    def discrepancies(self, expected: Collection[StoredRow]) -> Iterator[str]:
        """How the graph and the index differ from the rows that the ledger folds to."""
        stored = list(self._changed(after=0))
        live = list(map(_live, stored))
        surplus = Counter(row for rows in live for row in rows.values())
        surplus.subtract(iter(expected))
        wrong = Counter((TABLES[type(row)].name, n > 0) for row, n in surplus.items() if n)
        for (table, extra), count in sorted(wrong.items()):
            kind = "rows that the ledger does not give" if extra else "rows missing"
            yield f"the table {table} has {kind}: {count:,}"
        versions = {
            k: row for rows in stored for k, row in rows.items() if isinstance(row, Version)
        }
        edges = tables.participant_cells(list(versions), list(versions.values()))
        if Counter(edges) != Counter(self.engine.participants()):
            yield "the participant edges do not match their statements"
        try:
            sound = self.index.holds_exactly(live)
        except DAMAGE:
            sound = False
        if not sound:
            yield "the index does not match the graph"

    def _check_room(self, size: int) -> None:
        """Raise unless the disk, and the limit on a file's size, leave room for a write.

        Kùzu can abort the whole process when a write fails, so it must never try in vain.
        """
        if self._folder is None:
            return
        if shutil.disk_usage(self._folder).free < size + _RESERVE:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if sys.platform != "win32":
            import resource

            limit = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
            sizes = (file.stat().st_size for file in self._folder.glob(f"{GRAPH_FILE}*"))
            if limit >= 0 and limit < size + _RESERVE + sum(sizes):
                raise OSError(errno.EFBIG, os.strerror(errno.EFBIG))

    def _reopen_index(self) -> None:
        """Open the index again after a failed write to it, or else build one in memory."""
        self.index.close()
        try:
            self.index = self._opened_index()
        except (OSError, *DAMAGE):  # the disk may be full
            self.index = self._caught_up(Index.create(None))

    def _opened_index(self) -> Index:
        """The stored index, caught up if it is stale. One that cannot be used is built anew."""
        index = Index.open(self._index_path, self._read_only) if self._index_path else None
        if index is None:
            return self._built_index()
        seen = self.engine.claims([index.head.seq])
        ours = index.head in (Head(), *(Head(claim.seq, claim.recorded_at) for claim in seen))
        try:
            if ours and index.head == self.engine.head():
                return index
            if ours and not self._read_only:
                return self._caught_up(index)
        except DAMAGE:
            pass
        index.close()
        return self._built_index()

    def _built_index(self) -> Index:
        """A new index of the whole graph. For a read-only store it is in memory."""
        return self._caught_up(Index.create(None if self._read_only else self._index_path))

    def _caught_up(self, index: Index) -> Index:
        """Bring an index up to Kùzu's head, and return it."""
        with index.writing(self.engine.head(), self.engine.last_key()):
            for rows in self._changed(index.head.seq):
                index.delete({key: row for key, row in rows.items() if 0 < key <= index.last_key})
                index.insert(_live(rows))
        return index

    def _changed(self, after: int) -> Iterator[RowsByKey]:
        """What the commits after a sequence number wrote, void rows too, a page at a time."""
        claims = ((-c.seq, c) for c in self.engine.ledger(after, self.engine.head().seq))
        for rows in (claims, *(self.engine.scan(table, after) for table in DERIVED)):
            yield from paged(rows)


def _live(rows: RowsByKey) -> RowsByKey:
    """The rows that are not void."""
    return {key: row for key, row in rows.items() if row.learned_at < row.replaced_at}
