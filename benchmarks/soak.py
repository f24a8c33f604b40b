"""Kill a writer at random moments, and see that the store keeps its promises.

After each `kill -9` the store must open by itself, hold every acknowledged write, hold no part of
a transaction without the rest, keep no erased byte, and match its ledger.
"""

from __future__ import annotations

import argparse
import itertools
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import hitherto

ROWS = {"write": 3, "import": 400, "reopen": 3, "erase": 3}
"""Each kind of step, and how many statements it writes. Closing the store is a checkpoint."""
_KILLS_A_STORE = 10


def write_forever(path: Path, trial: str, kind: str) -> None:
    db = hitherto.open(path)
    db.run('fact part "{batch} has part {number:number}"')
    if kind == "import":
        import pyarrow  # noqa: F401  (or most kills would land in this import)
    print("ready", flush=True)
    for step in itertools.count():
        batch = f"{kind} {trial}.{step}"
        if kind == "import":
            rows = [{"batch": batch, "number": number} for number in range(ROWS[kind])]
            db.import_table(rows, predicate="part")
        else:
            db.run("assert part($b, 0); assert part($b, 1); assert part($b, 2)", b=batch)
        print("wrote", batch, flush=True)
        if kind == "reopen":
            db.close()
            db = hitherto.open(path)
        if kind == "erase":
            secret = f"secret {trial}.{step}!"
            db.run('assert "{Keeper} knows" source $secret', secret=secret)
            db.run("erase source $secret", secret=secret)
            print("erased", secret, flush=True)


def kill_once(path: Path, trial: int, kind: str, delay: float) -> list[str]:
    """Returns what was acknowledged."""
    line = [sys.executable, __file__, "--child", str(path), str(trial), kind]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout and child.stdout.readline() == "ready\n", "the writer did not start"
        time.sleep(delay)
        assert child.poll() is None, "the writer failed by itself"
        child.kill()
        return child.stdout.read().split("\n")[:-1]


def verify(path: Path, acknowledged: list[str], read_only: bool) -> None:
    with hitherto.open(path, read_only=read_only) as db:
        sizes = {row.b.name: row.n for row in db.query("find part(?b) return ?b, count(*) as n")}
        assert (problems := db.check()) == [], problems
    for batch, size in sizes.items():
        assert size == ROWS[batch.split()[0]], f"{batch} is half there"
    stored = b"".join(file.read_bytes() for file in path.rglob("*") if file.is_file())
    for verb, _, what in (line.partition(" ") for line in acknowledged):
        assert what in sizes if verb == "wrote" else what.encode() not in stored, f"{verb} {what}"


def soak(folder: Path, kills: int, seed: int = 0) -> Counter[str]:
    chance, path = random.Random(seed), folder / "store"
    acknowledged: list[str] = []
    counts: Counter[str] = Counter()
    for trial, kind in zip(range(kills), itertools.cycle(ROWS)):
        if not trial % _KILLS_A_STORE:
            shutil.rmtree(path, ignore_errors=True)
            acknowledged = []
        lines = kill_once(path, trial, kind, chance.uniform(0, 1.5 if kind == "erase" else 0.5))
        acknowledged += lines
        verify(path, acknowledged, read_only=chance.random() < 0.5)
        counts.update(["kills", *(line.split()[0] for line in lines)])
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        write_forever(Path(arguments.child[0]), *arguments.child[1:])
    with tempfile.TemporaryDirectory() as folder:
        counts = soak(Path(folder), arguments.kills, arguments.seed)
    print("{kills} kills; all {wrote:,} writes and {erased:,} erasures held".format_map(counts))


if __name__ == "__main__":
    main()
