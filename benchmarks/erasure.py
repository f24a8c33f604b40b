"""What an erasure costs, in stores of two sizes, beside deleting and vacuuming in plain SQLite."""

from __future__ import annotations

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import hitherto
from report import median_ms, print_table, seconds

Timings = Iterator[tuple[str, float]]
_SIZES = 10_000, 100_000
_TRIES = range(5)


def jobs(size: int) -> list[dict[str, str]]:
    """Facts in which each person has four, and each source ten."""
    return [
        {"person": f"Person{n // 4}", "employer": f"Firm{n % 997}", "source": f"s{n // 10}"}
        for n in range(size)
    ]


def in_hitherto(folder: Path, size: int) -> Timings:
    with hitherto.open(folder / "store", embedder=False) as db:
        db.run('fact works_at "{person:Person} works at {employer:Company}"')
        db.import_table(jobs(size), predicate="works_at", source="source")
        db.space("small").import_table(jobs(100), predicate="works_at")
    with hitherto.open(folder / "store", embedder=False) as db:  # now that Kùzu has been written
        small = db.space("small")

        def erase(handle: hitherto.Database, script: str, name: str) -> None:
            assert handle.run(script, name=name)[0].statements

        by_source, by_name = "erase source $name deferred", "erase $name deferred"
        sources, people = [f"s{n + 100}" for n in _TRIES], [f"Person{n}" for n in _TRIES]
        yield "a source, deferred", median_ms(partial(erase, db, by_source), sources)
        yield "a person, deferred", median_ms(partial(erase, db, by_name), people)
        yield "the same, in a small space beside", median_ms(partial(erase, small, by_name), people)
        yield "`compact`", 1000 * seconds(db.compact)
        yield "a person, not deferred", median_ms(partial(erase, db, "erase $name"), ["Person9"])


def among_namesakes(folder: Path, size: int) -> Timings:
    """A short name that is a part of every other, as a common surname is."""
    with hitherto.open(folder / "namesakes", embedder=False) as db:
        names = ["Li", *(f"Li Name{n}" for n in range(size * 45 // 1000))]
        db.remember_many([{"text": f"I met {name}.", "extract": False} for name in names])
        db.import_table([{"who": name} for name in names], predicate="came", label="{who} came")
        erase = partial(db.run, 'erase "Li" deferred')
        yield '"Li" among 450 or 4,500 others of that name, deferred', 1000 * seconds(erase)


def in_sqlite(folder: Path, size: int) -> Timings:
    with closing(sqlite3.connect(folder / "plain.sqlite", isolation_level=None)) as db:
        db.executescript(
            "CREATE TABLE job (person, employer, source); CREATE INDEX who ON job (person); BEGIN"
        )
        db.executemany("INSERT INTO job VALUES (:person, :employer, :source)", jobs(size))
        db.execute("COMMIT")
        delete = partial(db.execute, "DELETE FROM job WHERE person = ?")
        yield "plain SQLite: a person's rows", median_ms(delete, [[f"Person{n}"] for n in _TRIES])
        yield "plain SQLite: `VACUUM`", 1000 * seconds(partial(db.execute, "VACUUM"))


def main() -> None:
    rows: dict[str, dict[str, object]] = {}
    for size in _SIZES:
        with tempfile.TemporaryDirectory() as folder:
            for timings in (in_hitherto, among_namesakes, in_sqlite):
                for name, ms in timings(Path(folder), size):
                    rows.setdefault(name, {"Erasing": name})[f"ms, among {size:,} facts"] = ms
    print_table(list(rows.values()))


if __name__ == "__main__":
    main()
