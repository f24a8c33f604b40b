"""Hurt a writer and its files at random, and see that the store keeps its promises.

Each round ends in `kill -9`. Before that the writer may fork, or get Ctrl-C, after which it must
work on. After it, its logs, graph, marker and manifest may be cut, damaged, deleted or put back
as they were. The store must then hold every acknowledged write, no part of a transaction without
the rest, and no erased byte; match its ledger; and find its writes by search. Only if files were
hurt may it refuse to open, and then it must touch nothing.
"""

from __future__ import annotations

import argparse
import logging
import multiprocessing
import os
import random
import shutil
import signal
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from pathlib import Path

import portalocker

import hitherto
from soak_writer import ROWS, write_forever

_ROUNDS_A_STORE = 6
_PATIENCE = 40
_HURT = ("*.log", "*-wal", "*-shm", "*.wal", "*.shadow", "*.kuzu", "marker", "hitherto.json*")
_PRELOADED = [
    "soak_writer",
    "hitherto.database",
    "hitherto.store.kuzu.updates",
    "pyarrow",
    "pandas",
    # Python's own import lock does not survive every Ctrl-C, so the steps must import nothing.
    "hitherto.dsl.row_scripts",
    "hitherto.extractors.names.index",
    "hitherto.extractors.tables.formats.table_reader",
    "hitherto.extractors.tables.importing",
    "hitherto.graph.upkeep.erasure.erasing",
    "hitherto.memory.forgetting",
    "hitherto.memory.recall.index.segments",
    "importlib.readers",
]


class Soak:
    def __init__(self, folder: Path, seed: int) -> None:
        self.counts: Counter[str] = Counter()
        self._path, self._log = folder / "store", folder / "log"
        self._chance = random.Random(seed)
        self._acknowledged: list[str] = []
        self._manifests: list[bytes] = []
        self._processes = multiprocessing.get_context("forkserver")
        self._processes.set_forkserver_preload(_PRELOADED)

    def round(self, number: int) -> None:
        chance = self._chance
        if not number % _ROUNDS_A_STORE:
            shutil.rmtree(self._path, ignore_errors=True)
            self._acknowledged, self._manifests = [], []
        lines = self._kill(
            number, chance.choice(list(ROWS)[:-1]), ("kill", "fork", "ctrl-c")[number % 3]
        )
        assert not (failures := [line for line in lines if line.startswith("failed")]), failures
        self._acknowledged += lines
        self.counts.update(["rounds", *(line.split()[0] for line in lines)])
        self._manifests.append((self._path / "hitherto.json").read_bytes())
        if chance.random() < 0.5:
            self._hurt_and_verify()
        else:
            self._verify()

    def _kill(self, number: int, kind: str, trouble: str) -> list[str]:
        """Run a writer for a moment, kill it, and return what it reported."""
        chance = self._chance
        self._log.write_bytes(b"")
        arguments = self._path, self._log, number, kind, trouble == "fork", chance.random()
        writer = self._processes.Process(target=write_forever, args=arguments)
        writer.start()
        assert writer.pid
        try:
            self._wait(writer, lambda lines: "ready" in lines)
            longest = 0.8 if kind in ("erase", "repair") else 0.3
            for _ in range(chance.randint(1, 3) if trouble == "ctrl-c" else 0):
                time.sleep(chance.uniform(0, longest / 2))
                os.kill(writer.pid, signal.SIGINT)
            if trouble != "kill":
                steps = self._lines().count("stepped")
                self._wait(writer, lambda lines: lines.count("stepped") > steps)
            time.sleep(chance.uniform(0, longest))
            assert writer.is_alive(), "the writer failed by itself"
        finally:
            writer.kill()
            writer.join()
        self._wait_for_lock()
        return self._lines()

    def _wait_for_lock(self) -> None:
        """Allow a child that was forked just before the kill a moment to let go of the lock."""
        with portalocker.Lock(self._path / "hitherto.lock", timeout=2, check_interval=0.005):
            pass

    def _wait(self, writer: BaseProcess, reported: Callable[[list[str]], bool]) -> None:
        deadline = time.monotonic() + _PATIENCE
        while not reported(self._lines()):
            assert writer.is_alive(), "the writer failed by itself"
            if time.monotonic() > deadline and writer.pid:
                os.kill(writer.pid, signal.SIGUSR1)  # which has it print where it is
                time.sleep(1)
                raise AssertionError("the writer hangs")
            time.sleep(0.005)

    def _lines(self) -> list[str]:
        return self._log.read_text().split("\n")[:-1]

    def _hurt_and_verify(self) -> None:
        """Hurt some files. If the store then refuses to open, put them right, and it must."""
        files = sorted(file for pattern in _HURT for file in self._path.rglob(pattern))
        count = min(len(files), self._chance.choice([1, 1, 2, 3, 9]))
        sound = {file: file.read_bytes() for file in self._chance.sample(files, count)}
        for file, data in sound.items():
            self._hurt(file, data)
        before = self._files()
        self.counts["hurt"] += 1
        try:
            hitherto.open(self._path, read_only=self._chance.random() < 0.3).close()
            hitherto.open(self._path).close()  # which rebuilds a damaged graph
        except hitherto.StoreError:
            assert self._files() == before, "a refusal touched the store"
            self.counts["refused"] += 1
            for file, data in sound.items():
                file.write_bytes(data)
        self._verify()

    def _hurt(self, file: Path, data: bytes) -> None:
        place = self._chance.randrange(len(data) or 1)
        flipped = bytes(byte ^ 1 << self._chance.randrange(8) for byte in data[place : place + 1])
        ways = [None, b"", data[:place], data[:place] + flipped + data[place + 1 :]]
        ways.append(data[:place] + bytes(len(data) - place))
        ways += self._manifests[:1] * 3 if file.name == "hitherto.json" else []
        if (hurt := self._chance.choice(ways)) is None:
            file.unlink()
        else:
            file.write_bytes(hurt)

    def _files(self) -> dict[Path, bytes]:
        """The store's files, but for SQLite's scratch memory, which any reader writes."""
        files = (file for file in self._path.rglob("*") if file.is_file())
        return {file: file.read_bytes() for file in files if not file.name.endswith("-shm")}

    def _verify(self) -> None:
        query = "find part(?b) return ?b, count(*) as n"
        read_only = self._chance.random() < 0.5
        with hitherto.open(self._path, read_only=read_only, embedder=False) as db:
            both = db.space("default", reads=["other"])
            sizes = {row.b.name: row.n for row in both.query(query)}
            known = db.query("find * return sources")
            assert (problems := db.check()) == [], problems
            for batch in self._chance.sample(sorted(sizes), min(3, len(sizes))):
                hits = both.recall(batch, k=50).hits
                assert any(hit.text.startswith(f"{batch} has") for hit in hits), (
                    f"{batch} is missed"
                )
        for batch, size in sizes.items():
            assert size == ROWS[batch.split()[0]], f"{batch} is half there"
        sources = {source for row in known for source in row.sources}
        stored = b"".join(self._files().values())
        for verb, _, what in (line.partition(" ") for line in self._acknowledged):
            assert verb != "wrote" or what in sizes, f"{what} is lost"
            assert verb not in ("erased", "hid") or what not in sources, f"{what} is back"
            assert verb != "erased" or what.encode() not in stored, f"{what} is on disk"


def soak(folder: Path, rounds: int, seed: int = 0, progress: bool = False) -> Counter[str]:
    one = Soak(folder, seed)
    for number in range(rounds):
        one.round(number)
        if progress and number % 50 == 49:
            print(f"{number + 1} rounds", flush=True)
    return one.counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", "--kills", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.getLogger("hitherto.store").setLevel(logging.ERROR)
    folder = Path(tempfile.mkdtemp())
    print(f"in {folder}, which is kept if a round fails", flush=True)
    counts = soak(folder, arguments.rounds, arguments.seed, progress=True)
    shutil.rmtree(folder)
    print(
        "{rounds:,} kills, after {forked:,} forks and {interrupted:,} interrupts; files were hurt "
        "{hurt:,} times, and {refused:,} of those were refused; all {wrote:,} writes, {erased:,} "
        "erasures and {hid:,} deferred ones held".format_map(counts)
    )


if __name__ == "__main__":
    main()
