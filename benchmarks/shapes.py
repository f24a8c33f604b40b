"""Shapes of data that are hard for a graph, each at two sizes ten times apart."""

from __future__ import annotations

import random
import statistics
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from functools import partial
from itertools import pairwise
from pathlib import Path

import hitherto
from report import print_table, seconds

Timings = Iterator[tuple[str, float]]
_ONTOLOGY = """
fact works_at "{person} works at {employer}" one employer per person
fact lives_in "{person} lives in {place}"
fact knows "{person} knows {other}"
"""


def typical(work: Callable[[int], object], times: int = 9) -> float:
    return statistics.median(seconds(partial(work, n)) for n in range(times))


def hub(db: hitherto.Database, size: int) -> Timings:
    db.import_table(
        ({"person": f"p{n}", "employer": "Hub"} for n in range(size)), predicate="works_at"
    )
    one = 'find works_at($who, "Hub")'
    yield "one statement of a hub", typical(lambda n: db.query(one, who=f"p{n}"))
    yield "a write to a hub", typical(lambda n: db.run('assert works_at($who, "Hub")', who=f"q{n}"))


def one_key(db: hitherto.Database, size: int) -> Timings:
    def job(n: int) -> dict[str, object]:
        day = date(1950, 1, 1) + timedelta(n)
        return {"person": "Ann", "employer": f"f{n % 97}", "day": day}

    rows = list(map(job, range(size)))
    write = "assert works_at($person, $employer) from $day learned $day"
    load = partial(db.import_table, rows, predicate="works_at", valid_from="day", learned="day")
    yield "loading claims on one key", seconds(load)
    yield "a newest claim on that key", typical(lambda n: db.run(write, **job(size + n)))
    yield "a look-up on that key", typical(lambda _: db.query('about "Ann" as-of 1951'))
    yield "a first backdated claim on that key", seconds(lambda: db.run(write, **job(-1)))
    yield "one before all the others", typical(lambda n: db.run(write, **job(-2 - n)))
    amid = [job(size // 2 + 9 * n) | {"employer": "new"} for n in range(9)]
    yield "one amid them", typical(lambda n: db.run(write, **amid[n]))
    undated = 'assert works_at("Ann", "old") learned 1950'
    yield "one with no date, which replays the key", seconds(lambda: db.run(undated))


def joins(db: hitherto.Database, size: int) -> Timings:
    draw = random.Random(0).randrange
    for predicate, role, prefix in (
        ("works_at", "employer", "f"),
        ("lives_in", "place", "c"),
        ("knows", "other", "p"),
    ):
        rows = [
            {"person": f"p{n // 2}", role: f"{prefix}{draw(size // 2)}", "a": a, "b": a + 9}
            for n in range(size)
            for a in [1990 + draw(20)]
        ]
        db.import_table(rows, predicate=predicate, valid_from="a", until="b")
    anchored = "find lives_in(?o, ?c), works_at(?o, ?f), knows($who, ?o) together"
    yield (
        "three patterns `together`, from one entity",
        typical(lambda n: db.query(anchored, who=f"p{n}")),
    )
    chain = ["p0", "a", "b", "c", "d", "e", "far"]
    db.import_table([{"person": a, "other": b} for a, b in pairwise(chain)], predicate="knows")
    yield "a six-hop `path`", typical(lambda _: db.query('path "p0" to "far"'))


def spaces(db: hitherto.Database, size: int) -> Timings:
    def write(n: int) -> None:
        db.space(f"user {n}").run('assert works_at("Me", $firm)', firm=f"f{n}")

    yield "a write to each of many spaces", seconds(lambda: list(map(write, range(size))))
    yield "a look-up in one space", typical(lambda n: db.space(f"user {n}").query('about "Me"'))


def threads(db: hitherto.Database, size: int) -> Timings:
    def write(thread: int) -> None:
        for n in range(800 // size):
            db.run('assert knows($who, "Bo")', who=f"p{thread}.{n}")

    def run() -> None:
        with ThreadPoolExecutor(size) as pool:
            list(pool.map(write, range(size)))

    yield "800 synced writes, by this many threads", seconds(run)


def main() -> None:
    rows: dict[str, dict[str, object]] = {}
    sizes = {hub: 100_000, one_key: 10_000, joins: 100_000, spaces: 5000, threads: 10}
    for shape, size in sizes.items():
        for heading, count in (("ms, at a tenth", size // 10), ("ms", size)):
            with tempfile.TemporaryDirectory() as folder, hitherto.open(Path(folder, "s")) as db:
                db.run(_ONTOLOGY)
                for name, time in shape(db, count):
                    rows.setdefault(name, {"shape": name, "size": size})[heading] = 1000 * time
    print_table(list(rows.values()))


if __name__ == "__main__":
    main()
