"""Hitherto beside its peers, on the same seeded facts. Every answer is checked.

Each system runs in a process of its own. An adapter has `load`, `write`, `lookup`, `search` and
`close`; it may have `prepare`, which is not timed, and `lookup_known_at`.
"""

from __future__ import annotations

import argparse
import importlib
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from report import disk_mb, peak_mb, print_table, seconds
from workload import Lookup, Truth, generate

SYSTEMS = ("floor", "memvara", "hitherto", "table", "mem0", "graphiti")
LARGEST = {"graphiti": 5000, "mem0": 20_000}
"""Graphiti loads very slowly, and local Qdrant advises against more."""
_LEAST_SAMPLES = 10


def measure(name: str, size: int, budget: float) -> dict[str, object]:
    work = generate(size)
    truth = Truth(work.facts)
    row: dict[str, object] = {"system": name, "facts": size}

    def sample(heading: str, call: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        """The first call is a warm-up."""
        answers, times, deadline = [], [], time.perf_counter() + budget
        for item in items:
            started = time.perf_counter()
            answers.append((item, call(item)))
            times.append(time.perf_counter() - started)
            if len(times) > _LEAST_SAMPLES and started > deadline:
                break
        row[heading] = 1000 * statistics.median(times[1:])
        return answers

    with tempfile.TemporaryDirectory() as scratch:
        (store := Path(scratch, "store")).mkdir()
        system = importlib.import_module(f"adapter_{name}").Adapter(store)
        if hasattr(system, "prepare"):
            system.prepare(work.facts)
        row["load, facts/s"] = size / seconds(lambda: system.load(work.facts))
        found = sample("look-up, ms", lambda q: system.lookup(q.person, q.date), work.lookups)
        if look_up := getattr(system, "lookup_known_at", None):
            questions = [
                Lookup(f.person, f.valid_from) for f in work.facts[:: max(1, size // 5000)]
            ]
            found += sample("with known-at, ms", lambda q: look_up(q.person, q.date), questions)
        right = all(sorted(answer) == truth.lookup(q.person, q.date) for q, answer in found)
        found = sample("search, ms", lambda q: system.search(q.text, q.date), work.searches)
        right &= all(truth.valid_on(hit, q.date) for q, hits in found for hit in hits)
        row["found"] = f"{sum(q.answer in hits for q, hits in found) / len(found):.0%}"
        written = [fact for fact, _ in sample("write, ms", system.write, work.writes)]
        right &= written[-1].sentence in system.lookup(written[-1].person, written[-1].valid_from)
        system.close()
        row |= {"peak MB": peak_mb(), "disk MB": disk_mb(store)}
    return row | {"answers": "right" if right else "WRONG"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000])
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    parser.add_argument("--budget", type=float, default=10, help="seconds for each operation")
    arguments = parser.parse_args()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads stall on a busy machine
    rows = []
    for size in arguments.sizes:
        for name in arguments.systems:
            print(f"{name} at {size:,}", file=sys.stderr)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                facts = min(size, LARGEST.get(name, size))
                rows.append(process.submit(measure, name, facts, arguments.budget).result())
    print_table(rows)
    return int(any(row["answers"] != "right" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
