"""A year of daily editions of one feed, beside a history table kept by hand in SQLite; and a row
script beside the flags.
"""

from __future__ import annotations

import argparse
import csv
import random
import sqlite3
import statistics
import tempfile
from collections.abc import Iterator
from contextlib import closing
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import hitherto
from report import disk_mb, print_table, seconds

Rows = list[tuple[str, str, str]]

_ONTOLOGY = """fact member "{security:Security} is in the index"
fact in_sector "{security:Security} is in {sector}" """
_ADD = "add Security $security as @ticker:$symbol\n"
_STATEMENTS = {
    "member": "assert member(@ticker:$symbol)\n",
    "in_sector": "assert in_sector(@ticker:$symbol, $sector)\n",
}
_FLAGS: dict[str, Any] = {"key": {"security": "symbol"}, "prefix": {"security": "ticker"}}
_NEAR = 5  # the editions on either side that a time is the median of


def editions(size: int, count: int) -> Iterator[tuple[str, Rows]]:
    """Each day, one row in a hundred changes: half get another sector, and half are replaced."""
    chance = random.Random(0)
    rows = [(f"S{n}", f"Security {n}", f"Sector {n % 50}") for n in range(size)]
    for day in range(count):
        yield str(date(2020, 1, 1) + timedelta(day)), rows
        for turn, at in enumerate(chance.sample(range(size), size // 100)):
            symbol, name, sector = rows[at]
            if turn % 2:
                symbol, name = f"S{day}-{at}", f"Security {day}-{at}"
            rows[at] = symbol, name, f"Sector {(int(sector[7:]) + chance.randrange(1, 50)) % 50}"


def write(file: Path, rows: Rows) -> None:
    with file.open("w", newline="") as text:
        csv.writer(text).writerows([("symbol", "security", "sector"), *rows])


def load_by_hand(table: sqlite3.Connection, file: Path, day: str) -> None:
    with file.open(newline="") as text:
        rows = set(map(tuple, list(csv.reader(text))[1:]))
    held = set(table.execute("SELECT symbol, name, sector FROM history WHERE until IS NULL"))
    with table:
        query = "UPDATE history SET until = ? WHERE symbol = ? AND until IS NULL"
        table.executemany(query, [(day, symbol) for symbol, _, _ in held - rows])
        query = "INSERT INTO history VALUES (?, ?, ?, ?, NULL)"
        table.executemany(query, [(*row, day) for row in rows - held])


class Stores:
    """Hitherto's store and the peer's table, in one folder, and what each edition cost them."""

    def __init__(self, folder: Path, rule: str) -> None:
        self.store, self._peer = folder / "store", folder / "peer"
        self._file = folder / "edition.csv"
        self._peer.mkdir(parents=True)
        self.figures: list[dict[str, float]] = []
        with hitherto.open(self.store, embedder=False) as db:
            db.run(_ONTOLOGY + rule)
        with closing(sqlite3.connect(self._peer / "history.sqlite")) as table:
            table.executescript(
                """CREATE TABLE history (symbol, name, sector, since, until);
                CREATE INDEX open_rows ON history (symbol, name, sector) WHERE until IS NULL"""
            )

    def load(self, day: str, rows: Rows) -> None:
        """Each is opened for the edition, as a daily job would, so that no cache flatters it."""
        write(self._file, rows)
        script = _ADD + _STATEMENTS["in_sector"]
        with hitherto.open(self.store, embedder=False) as db:
            ours = seconds(partial(db.import_table, self._file, script=script, snapshot=day))
            claims = db.cypher("MATCH (c:Claim) RETURN count(*)")[0][0]
        with closing(sqlite3.connect(self._peer / "history.sqlite")) as table:
            theirs = seconds(partial(load_by_hand, table, self._file, day))
        self.figures.append(
            {
                "ms": 1000 * ours,
                "claims": claims,
                "disk MB": disk_mb(self.store),
                "SQLite, ms": 1000 * theirs,
                "SQLite, MB": disk_mb(self._peer),
            }
        )

    def at(self, number: int) -> dict[str, float]:
        """The sizes after an edition, and the median times of those around it."""
        near = self.figures[: number + _NEAR][-2 * _NEAR - 1 :]
        times = {name: statistics.median(f[name] for f in near) for name in ("ms", "SQLite, ms")}
        return self.figures[number - 1] | times


def year(folder: Path, size: int, count: int, rule: str) -> list[dict[str, object]]:
    """A machine's speed drifts, so a second store takes the first editions between the last."""
    old, young = Stores(folder / "old", rule), Stores(folder / "young", rule)
    first_editions, kept = editions(size, 10 + _NEAR), {}
    for number, (day, rows) in enumerate(editions(size, count)):
        old.load(day, rows)
        if count - number <= 10 + _NEAR:
            young.load(*next(first_editions))
        if number % 30 == 0:
            kept[day] = sorted((name, sector, True) for _, name, sector in rows)
    with hitherto.open(old.store, embedder=False) as db:
        for day, expected in kept.items():
            found = db.query("find in_sector(?s, ?c) as-of $day return ?s, ?c, certain", day=day)
            if sorted((row.s.name, row.c.name, row.certain) for row in found) != expected:
                raise SystemExit(f"the edition of {day} is not what holds on that day")
    results = {1: young.figures[0], 10: young.at(10), count: old.at(count)}
    return [{"rule": rule or "none", "edition": n, **figures} for n, figures in results.items()]


def script_and_flags(folder: Path, size: int) -> list[dict[str, object]]:
    """One file into a new store, three times each way."""
    write(file := folder / "wide.csv", next(editions(size, 1))[1])
    ways: dict[str, list[dict[str, Any]]] = {
        "flags, one predicate": [{"predicate": "in_sector", **_FLAGS}],
        "script, one predicate": [{"script": _ADD + _STATEMENTS["in_sector"]}],
        "flags, two passes": [{"predicate": name, **_FLAGS} for name in _STATEMENTS],
        "script, two predicates": [{"script": _ADD + "".join(_STATEMENTS.values())}],
    }
    rates: dict[str, list[float]] = {way: [] for way in ways}
    for _ in range(3):
        for way, passes in ways.items():
            with tempfile.TemporaryDirectory() as own, hitherto.open(own, embedder=False) as db:
                db.run(_ONTOLOGY)
                time = sum(seconds(partial(db.import_table, file, **each)) for each in passes)
                rates[way].append(db.query("find * return count(*)")[0][0] / time)
    return [{"load": way, "statements/s": statistics.median(own)} for way, own in rates.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--editions", type=int, default=365)
    parser.add_argument("--wide-rows", type=int, default=50_000)
    arguments = parser.parse_args()
    results = []
    for rule in ("", "one sector per security"):
        with tempfile.TemporaryDirectory() as folder:
            results += year(Path(folder), arguments.rows, arguments.editions, rule)
    print_table(results)
    with tempfile.TemporaryDirectory() as folder:
        print_table(script_and_flags(Path(folder), arguments.wide_rows))


if __name__ == "__main__":
    main()
