"""The process that `soak.py` hurts: it writes for ever, and reports each acknowledged step."""

from __future__ import annotations

import faulthandler
import itertools
import os
import random
import signal
import threading
from contextlib import suppress
from pathlib import Path

import hitherto
from hitherto import spool
from hitherto.graph.transactions import transaction
from hitherto.store.disk import backend, flushing
from hitherto.store.disk.index import layout

ROWS = {"write": 3, "import": 400, "reopen": 3, "erase": 3, "defer": 3, "repair": 3, "other": 3}
"""Each kind of step, and how many statements it writes. `other` is a second tenant's thread."""
_SCRIPT = "assert part($b, 0); assert part($b, 1); assert part($b, 2)"


class SoakWriter:
    def __init__(self, path: Path, log: Path, round: int, kind: str) -> None:
        self._path, self._round, self._kind = path, round, kind
        self._log = os.open(log, os.O_WRONLY | os.O_APPEND)
        self._db = hitherto.open(path, embedder=False)
        self._db.run('fact part "{batch} has part {number:number}"')
        self._in_step = False

    def report(self, line: str) -> None:
        os.write(self._log, f"{line}\n".encode())

    def run(self, forks: bool) -> None:
        signal.signal(signal.SIGINT, self._interrupt)
        if self._kind != "reopen":
            threading.Thread(target=self._write_elsewhere, daemon=True).start()
        self.report("ready")
        for step in itertools.count():
            try:
                self._in_step = True
                self._step(step)
                self._in_step = False
                self.report("stepped")
            except KeyboardInterrupt:
                self.report("interrupted")
            if forks and step % 5 == 0:
                self._fork()

    def _interrupt(self, *_: object) -> None:
        """Ctrl-C, once for each step that it strikes."""
        if self._in_step:
            self._in_step = False
            raise KeyboardInterrupt

    def _step(self, step: int) -> None:
        kind, batch = self._kind, f"{self._kind} {self._round}.{step}"
        if kind == "reopen":
            self._db.close()
            self._db = hitherto.open(self._path, embedder=False)
        db = self._db
        if kind == "import":
            rows = [{"batch": batch, "number": number} for number in range(ROWS[kind])]
            db.import_table(rows, predicate="part")
        else:
            db.run(_SCRIPT, b=batch)
        self.report(f"wrote {batch}")
        if kind == "repair":
            assert (problems := db.check(repair=True)) == [], problems
        if kind in ("erase", "defer"):
            secret = f"secret {self._round}.{step}!"
            db.run('assert "{Keeper} knows" source $secret', secret=secret)
            db.run(f"erase source $secret {'deferred' * (kind == 'defer')}", secret=secret)
            self.report(f"{'hid' if kind == 'defer' else 'erased'} {secret}")

    def _write_elsewhere(self) -> None:
        other, rest = self._db.space("other"), threading.Event()
        for step in itertools.count():
            other.run(_SCRIPT, b=(batch := f"other {self._round}.{step}"))
            self.report(f"wrote {batch}")
            rest.wait(0.01)

    def _fork(self) -> None:
        """Fork a child that tries the handle and the path, and then closes the handle and exits."""
        if os.fork():
            self.report("forked")
            return
        with suppress(hitherto.StoreError):
            self._db.run(_SCRIPT, b="child")
            self.report("failed: a forked child wrote")
        with suppress(hitherto.StoreError):
            hitherto.open(self._path)
            self.report("failed: a forked child opened the store")
        self._db.close()
        raise SystemExit


def _lower_thresholds(chance: random.Random) -> None:
    """Have many rounds end while Kùzu is being written, and half take a large store's paths."""
    backend.FLUSH_AT = chance.choice([2**12, 2**16, 2**22])
    if chance.random() < 0.5:
        spool.PART, transaction.STAGED_FROM, layout.ALL_PACKED_FROM = 100, 200, 400
        backend.INDEXED_EVERY = 128
        backend.LARGE_GRAPH = chance.choice([0, backend.LARGE_GRAPH])
        flushing.APART = chance.choice([2**16, flushing.APART])


def write_forever(path: Path, log: Path, round: int, kind: str, forks: bool, seed: float) -> None:
    faulthandler.register(signal.SIGUSR1)
    _lower_thresholds(random.Random(seed))
    threading.excepthook = lambda failure: writer.report(f"failed: {failure.exc_value!r}")
    writer = SoakWriter(path, log, round, kind)
    writer.run(forks)
