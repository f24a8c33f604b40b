"""Writing a graph's file: all of an index's rows, or some commits of a journal.

Many commits are written by a process of its own, so that the store's callers keep the interpreter.
That process runs this module.
"""

from __future__ import annotations

import gc
import os
import pickle
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from hitherto.errors import Error
from hitherto.ontology.fold.rows import Naming
from hitherto.progress import Stage
from hitherto.store.disk.delta import Delta
from hitherto.store.disk.index.reader import IndexReader
from hitherto.store.disk.journal import Journal
from hitherto.store.keyed_changes import RowsByType
from hitherto.store.kuzu import processes
from hitherto.store.kuzu.engine import Engine, GraphInUse
from hitherto.store.kuzu.tables import Position
from hitherto.store.kuzu.updates import EngineOpener, GraphUpdate, write_updates
from hitherto.store.lookups import LOOKUPS

_COMBINED = 10_000  # rows
APART = 16 * 2**20
"""The size of the commits from which they are written by another process."""
_HUGE, _POOL_IF_HUGE = 2**28, 320 * 2**20
"""Commits of this size get this much memory for Kùzu's pages, which would fill any amount.

More is no quicker. If it is too little, the graph is written anew with all that is allowed.
"""


class Flush(NamedTuple):
    """The job of giving a graph's file, which is at one commit, a journal's later ones."""

    graph: Path
    journal: Path
    after: int
    end: Position
    size: int
    """The bytes of those commits."""
    growth: int

    def run(self) -> None:
        """Do it. It fails with a `RuntimeError` or an `OSError`, leaving the file half written."""
        with Stage("writing the graph", self.size) as stage:
            (self._run_apart if self.size > APART else self.run_here)(stage.advance)

    def run_here(self, advance: Callable[[int], None]) -> None:
        """Do it in this process, and tell `advance` of the bytes that are done."""

        def deltas() -> Iterator[Delta]:
            for commit in Journal(self.journal).commits(self.after, self.end.version):
                for data in commit.encoded():
                    yield Delta.decoded(data)
                    advance(len(data))

        pool = _POOL_IF_HUGE if self.size > _HUGE else None
        opened = _opener(self.graph, self.growth, self.after, pool)
        write_updates(opened, _combined(deltas()), self.end)

    def _run_apart(self, advance: Callable[[int], None]) -> None:
        with processes.started(__name__) as process:
            assert process.stdin and process.stdout
            try:
                pickle.dump(tuple(self), process.stdin)
                process.stdin.flush()
                while isinstance(reply := pickle.load(process.stdout), int):
                    advance(reply)
            except (EOFError, pickle.UnpicklingError):
                reply = "the process that was writing it stopped"
            finally:
                process.kill()
        if reply:
            raise RuntimeError(reply)


def is_in_use(graph: Path) -> bool:
    """Whether another process has a graph's file open."""
    try:
        Engine(graph).close()
    except GraphInUse:
        return True
    return False


def write_graph(graph: Path, reader: IndexReader, growth: int) -> None:
    """Write a new graph's file, with all the rows of an index."""
    position = reader.position()
    kinds = [Naming, *(kind for kind in LOOKUPS if kind is not Naming)]  # edges need their entities

    def updates(stage: Stage) -> Iterator[GraphUpdate]:
        for kind in kinds:
            for page in reader.every(kind):
                yield GraphUpdate({kind: page})
                stage.advance(len(page))

    with Stage("writing the graph", position.claims + position.last_key) as stage:
        write_updates(_opener(graph, growth, at=0), updates(stage), position)


def _opener(graph: Path, growth: int, at: int, pool: int | None = None) -> EngineOpener:
    """Opens a graph for each step of a write, before the last of which it must be `at` a commit."""

    @contextmanager
    def opened() -> Iterator[Engine]:
        with Engine(graph, growth=growth, pool=pool) as engine:
            if engine.position().version != at:
                raise RuntimeError("it is not the graph that was last written")
            yield engine
            engine.alter("CHECKPOINT")  # closing would do it too, but hides a failure

    return opened


def _combined(deltas: Iterable[Delta]) -> Iterator[GraphUpdate]:
    """Updates that do what some deltas did. Small ones are joined, less what undoes itself."""
    deltas = iter(deltas)
    while True:
        inserted: RowsByType = defaultdict(dict)
        replaced: RowsByType = defaultdict(dict)
        deleted: dict[type, set[int]] = defaultdict(set)
        renamed: dict[str, Naming | None] = {}
        update = GraphUpdate(inserted, replaced, deleted, renamed)
        for delta in deltas:
            for kind, rows in delta.deleted.items():
                for key in rows:
                    replaced[kind].pop(key, None)
                    if inserted[kind].pop(key, None) is None:
                        deleted[kind].add(key)
            for kind, rows in delta.updated.items():
                for key, row in rows.items():
                    (inserted if key in inserted[kind] else replaced)[kind][key] = row
            for kind, rows in delta.inserted.items():
                inserted[kind].update(rows)
            renamed |= delta.renamed
            if update.count + sum(map(len, deleted.values())) > _COMBINED:
                yield update
                break
        else:
            yield update
            return


def main() -> None:
    """Do the flush that is on standard input. Replies are of progress, and then of any failure."""
    replies = processes.attach_to_parent()

    def reply(value: int | str | None) -> None:
        pickle.dump(value, replies)
        replies.flush()

    def end_with_input() -> None:
        """End the moment that the parent dies, so that its successor finds the graph free."""
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    gc.disable()  # rows have no cycles
    flush = Flush(*pickle.load(sys.stdin.buffer))
    threading.Thread(target=end_with_input, daemon=True).start()
    try:
        flush.run_here(reply)
    except (RuntimeError, OSError, Error) as error:
        reply(str(error) or type(error).__name__)
    else:
        reply(None)


if __name__ == "__main__":
    main()
