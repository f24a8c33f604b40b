"""The commands on a large store, each in a new process: time, peak memory and disk."""

from __future__ import annotations

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from report import disk_mb, print_table

_LABEL = "{person:Person} works at {employer:Company}"


def command(*arguments: object, script: str = "") -> tuple[float, float]:
    """Seconds from the start of the process, and its peak resident megabytes."""
    started = time.perf_counter()
    line = [sys.executable, "-m", "hitherto", *map(str, arguments)]
    process = subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    assert process.stdin
    with process.stdin:
        process.stdin.write(script.encode())
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    return time.perf_counter() - started, usage.ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def measure(size: int, folder: Path, upkeep: bool) -> list[dict[str, object]]:
    file, store = folder / "jobs.csv", folder / "store"
    with file.open("w", newline="") as text:
        table = csv.writer(text)
        table.writerow(["person", "employer", "start", "end"])
        for n in range(size):
            year = 1990 + 6 * (n % 5)
            start = f"{year}-{n % 12 + 1:02d}-{n % 28 + 1:02d}"
            table.writerow([f"Person {n // 5}", f"Firm {n * 7919 % (size // 50)}", start, year + 5])
    mapping = "--predicate", "works_at", "--label", _LABEL, "--from", "start", "--until", "end"
    question = 'find works_at("Person 77", ?employer) as-of 2004'
    steps = {"import": command("import", store, file, *mapping)}
    disk = disk_mb(store)
    steps["query"] = sorted(command("query", store, question) for _ in range(5))[2]
    steps["one write"] = command("run", store, "-", script='assert works_at("Bo", "Firm 1")')
    if upkeep:
        steps["backup"] = command("backup", store, folder / "copy")
        steps["check"] = command("check", store)
        steps["erase"] = command("run", store, "-", script='erase "Person 77"')
    return [
        {"statements": size, "command": name, "seconds": time, "peak MB": peak}
        | ({"disk MB": disk} if name == "import" else {})
        for name, (time, peak) in steps.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--quick", action="store_true", help="leave out backup, check and erase")
    arguments = parser.parse_args()
    rows = []
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            rows += measure(size, Path(folder), not arguments.quick)
    print_table(rows)


if __name__ == "__main__":
    main()
