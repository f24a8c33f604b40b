"""A long run of reads and writes: the process's memory and the store's size along the way."""

from __future__ import annotations

import argparse
import os
import random
import tempfile
from pathlib import Path

import hitherto
from report import disk_mb, print_table


def resident_mb() -> float:
    """Linux only: other systems report just the peak."""
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--operations", type=int, default=1_000_000)
    parser.add_argument("--writes", type=float, default=0.05, help="their share of the operations")
    arguments = parser.parse_args()
    chance, writes = random.Random(0), 0
    rows: list[dict[str, object]] = []
    with tempfile.TemporaryDirectory() as folder, hitherto.open(Path(folder, "store")) as db:
        db.run('fact works_at "{person} works at {employer}" one employer per person')
        people = [f"p{n}" for n in range(10_000)]
        db.import_table([{"person": p, "employer": "f0"} for p in people], predicate="works_at")
        for done in range(1, arguments.operations + 1):
            who = chance.choice(people)
            if chance.random() < arguments.writes:
                db.run("assert works_at($who, $firm)", who=who, firm=f"f{chance.randrange(100)}")
                writes += 1
            else:
                db.query("find works_at($who, ?firm) as-of now", who=who)
            if not done % (arguments.operations // 10):
                sizes = {"resident MB": resident_mb(), "disk MB": disk_mb(Path(folder))}
                rows.append({"operations": done, "writes": writes, **sizes})
    print_table(rows)


if __name__ == "__main__":
    main()
