"""The commands on a large store, each in a new process: time, peak memory and disk.

Then look-ups and writes within one process, on the stores of every size in turn.
"""

import argparse
import csv
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

import psutil

import hitherto
from report import disk_mb, print_table, seconds

_LABEL = "{person:Person} works at {employer:Company}"
_QUESTION = "Where does Person 77 work?"
_OPEN = """import sys, hitherto
from workload import embed_many
db = hitherto.open(sys.argv[1], embedder=embed_many, read_only={})
"""
_EMBED = _OPEN.format(False) + "db.embed()"
_RECALL = (
    _OPEN.format(True)
    + f"""found = db.recall({_QUESTION!r}, as_of=2004)
assert "meaning" in found.ranked_by and found.hits[0].text.startswith("Person 77 works")"""
)
_RESOLVE = """import sys, hitherto
assert hitherto.open(sys.argv[1], read_only=True).resolve("Persn 77")[0].entity.name == "Person 77"
"""

Cost = tuple[float, float]
"""Seconds from a process's start, and the most megabytes that it and its children had at once."""


def python(*arguments: object, script: str = "") -> Cost:
    started, peak = time.perf_counter(), 0
    environment = os.environ | {"HITHERTO_EMBEDDER": "none"}
    line = [sys.executable, *map(str, arguments)]
    with psutil.Popen(
        line,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        env=environment,
        cwd=Path(__file__).parent,
    ) as process:
        with process.stdin:
            process.stdin.write(script.encode())
        family: list[psutil.Process] = [process]
        for look in range(sys.maxsize):
            if process.poll() is not None:
                break
            with suppress(psutil.Error):
                family = family if look % 50 else [process, *process.children()]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.02)
    if process.returncode:
        raise SystemExit(f"{arguments} failed")
    return time.perf_counter() - started, peak / 1e6


def command(*arguments: object, script: str = "") -> Cost:
    return python("-m", "hitherto", *arguments, script=script)


def jobs(size: int) -> Iterator[tuple[str, str, str, int]]:
    for n in range(size):
        year = 1990 + 6 * (n % 5)
        start = f"{year}-{n % 12 + 1:02d}-{n % 28 + 1:02d}"
        yield f"Person {n // 5}", f"Firm {n * 7919 % (size // 50)}", start, year + 5


def steps(size: int, folder: Path, upkeep: bool) -> Iterator[tuple[str, Cost]]:
    file, store = folder / "jobs.csv", folder / "store"
    with file.open("w", newline="") as text:
        csv.writer(text).writerows([("person", "employer", "start", "end")])
        csv.writer(text).writerows(jobs(size))
    mapping = "--predicate", "works_at", "--label", _LABEL, "--from", "start", "--until", "end"
    yield "import", command("import", store, file, *mapping)
    yield from quick_steps(store, with_vectors=False)
    yield "one write", command("run", store, "-", script='assert works_at("Bo", "Firm 1")')
    if upkeep:
        yield "export", command("export", store, folder / "claims.jsonl")
        yield "export as CSV", command("export", store, folder / "statements.csv")
        yield "backup", command("backup", store, folder / "copy")
        yield "check", command("check", store)
        yield "erase", command("run", store, "-", script='erase "Person 78"')
    yield "embed", python("-c", _EMBED, store)
    yield from quick_steps(store, with_vectors=True)


def quick_steps(store: Path, with_vectors: bool) -> Iterator[tuple[str, Cost]]:
    """The median of five runs of each, which take turns."""
    question = 'find works_at("Person 77", ?employer) as-of 2004'
    runs = {"query": partial(command, "query", store, question)}
    if with_vectors:
        runs["recall, with vectors"] = partial(python, "-c", _RECALL, store)
    else:
        runs["recall"] = partial(command, "recall", store, _QUESTION)
        runs["resolve"] = partial(python, "-c", _RESOLVE, store)
    rounds = [[run() for run in runs.values()] for _ in range(5)]
    for name, costs in zip(runs, zip(*rounds, strict=True), strict=True):
        yield name, sorted(costs)[2]


def within_a_process(folders: dict[int, Path]) -> list[dict[str, object]]:
    """The median look-up and write in each store, and in a plain SQLite table of the same rows."""
    times: dict[int, dict[str, list[float]]] = {size: {} for size in folders}
    draw = random.Random(0).randrange
    with ExitStack() as stack:
        stores = {
            size: stack.enter_context(hitherto.open(at / "store")) for size, at in folders.items()
        }
        peers = {
            size: stack.enter_context(closing(_plain(size, at))) for size, at in folders.items()
        }
        for turn in range(2000):
            for size, db in stores.items():
                who, peer = f"Person {100 + draw(size // 5 - 100)}", peers[size]
                calls: dict[str, Callable[[], object]] = {
                    "look-up, ms": partial(db.query, "about $who as-of 2004", who=who),
                    "write, ms": partial(
                        db.run, "assert works_at($who, $at)", who=who, at=f"Firm {turn}"
                    ),
                    "SQLite's look-up, ms": partial(peer.execute, _PLAIN_LOOKUP, [who]),
                    "SQLite's write, ms": partial(peer.execute, _PLAIN_WRITE, [who]),
                }
                for name, call in calls.items():
                    times[size].setdefault(name, []).append(seconds(call))
    return [
        {"statements": size}
        | {name: 1000 * statistics.median(own) for name, own in by_name.items()}
        for size, by_name in times.items()
    ]


_PLAIN_LOOKUP = "SELECT employer FROM job WHERE person = ? AND start < '2005' AND end > 2004"
_PLAIN_WRITE = "INSERT INTO job VALUES (?, 'Firm 1', NULL, NULL)"


def _plain(size: int, folder: Path) -> sqlite3.Connection:
    peer = sqlite3.connect(folder / "plain.sqlite", isolation_level=None)
    peer.executescript("CREATE TABLE job (person, employer, start, end); BEGIN")
    peer.executemany("INSERT INTO job VALUES (?, ?, ?, ?)", jobs(size))
    peer.executescript("CREATE INDEX by_person ON job (person); PRAGMA journal_mode = WAL")
    return peer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument(
        "--quick", action="store_true", help="leave out export, backup, check and erase"
    )
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the stores")
    arguments = parser.parse_args()
    rows: list[dict[str, object]] = []
    with tempfile.TemporaryDirectory() as scratch:
        folders = {size: Path(arguments.keep or scratch, str(size)) for size in arguments.sizes}
        for size, folder in folders.items():
            folder.mkdir(parents=True)
            for name, (taken, peak) in steps(size, folder, not arguments.quick):
                costs = {"seconds": taken, "peak MB": peak, "disk MB": disk_mb(folder / "store")}
                rows.append({"statements": size, "command": name, **costs})
                print(rows[-1], file=sys.stderr)
        print_table(rows)
        print_table(within_a_process(folders))


if __name__ == "__main__":
    main()
