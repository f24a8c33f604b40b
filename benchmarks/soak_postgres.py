"""Eight processes write to one store in PostgreSQL, while they and the server are killed.

Each logs what it starts, and what it is told. Afterwards the ledger is read through SQL. A write
that was acknowledged must be there once, and a refused one not at all. No write may be half there.
"""

from __future__ import annotations

import argparse
import itertools
import logging
import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import hitherto
from hitherto import spool
from hitherto.graph.transactions import transaction
from postgres_server import PostgresServer, pgbouncer_before, postgres_server, standby_of, url_at
from report import print_table

WAYS = "direct", "pgbouncer", "promotion"
_WORKERS = 8
_ONTOLOGY = """
fact part "{batch} has part {number:number}"
fact lives "{person:Person} lives in {city:City}" one city per person
fact tally "{counter} stands at {number:number}" one number per counter
"""
_PARTS = {"script": 3, "move": 1, "count": 1, "both": 2, "import": 120, "erase": 0, "recall": 0}
"""Each kind of step, and how many assertions it leaves with its id as their source."""
_WEIGHTS = 8, 6, 3, 1, 1, 1, 2


class SoakWorker:
    """A forked process, which goes on with its parent's handle."""

    def __init__(self, db: hitherto.Database, log: Path, number: int) -> None:
        self._own, self._shared = db.space(f"own {number % _WORKERS}"), db.space("shared")
        self._other = db.space(f"own {(number + 1) % _WORKERS}")
        self._log, self._number = os.open(log, os.O_WRONLY | os.O_APPEND), number
        self._chance = random.Random(number)

    def run(self) -> None:
        spool.PART, transaction.STAGED_FROM = 50, 100  # so that an import is staged
        for step in itertools.count():
            [kind] = self._chance.choices(list(_PARTS), _WEIGHTS)
            os.write(self._log, f"{(id := f'{kind}-{self._number}-{step}')} started\n".encode())
            try:
                getattr(self, f"_{kind}")(id)
                told = "done"
            except hitherto.OutcomeUnknownError:
                told = "unknown"
            except hitherto.StoreError:
                told = "refused"
            except Exception as error:
                told = f"failed: {error!r}"
            os.write(self._log, f"{id} {told}\n".encode())

    def _script(self, id: str) -> None:
        script = "; ".join(f"assert part($id, {n}) source $id" for n in range(_PARTS["script"]))
        self._chance.choice([self._own, self._shared]).run(script, id=id)

    def _move(self, id: str) -> None:
        person, year = f"Person {self._chance.randrange(50)}", self._chance.randrange(1000, 2000)
        self._shared.run("assert lives($p, $id) from $y source $id", p=person, y=year, id=id)

    def _count(self, id: str) -> None:
        with self._shared.transaction():
            found = self._shared.query('find tally("steps", ?n) as-of now certainly return max(?n)')
            number = (found[0][0] or 0) + 1
            self._shared.run('assert tally("steps", $n) from now source $id', n=number, id=id)

    def _both(self, id: str) -> None:
        first, second = self._chance.sample([self._other, self._shared], 2)
        with first.transaction():
            for space in (first, second):
                space.run("assert part($id, 0) source $id", id=id)

    def _import(self, id: str) -> None:
        rows = [{"batch": id, "number": number} for number in range(_PARTS["import"])]
        self._own.import_table(rows, predicate="part", source="batch")

    def _erase(self, id: str) -> None:
        self._own.run("assert part($id, 0) source $id; erase source $id deferred", id=id)

    def _recall(self, id: str) -> None:
        word = "".join(self._chance.choices("bcdfghjklmnpqrtvwxz", k=12))
        self._shared.remember(f"The code word is {word}.", extract=False)
        assert word in self._shared.recall(word).context


@contextmanager
def _servers(way: str) -> Iterator[tuple[str, Callable[[float], None], list[PostgresServer]]]:
    """A store's URL, a way to crash its server, and a list whose last server is the primary."""
    with ExitStack() as stack:
        servers = [stack.enter_context(postgres_server())]
        ports = [servers[0].port]
        if way == "pgbouncer":
            ports = [stack.enter_context(pgbouncer_before(servers[0]))]
        if way == "promotion":
            ports.append((standby := stack.enter_context(standby_of(servers[0]))).port)

        def crash(share_done: float) -> None:
            servers[-1].kill()
            if way == "promotion" and len(servers) == 1 and share_done >= 0.5:
                standby.promote()
                servers.append(standby)
            else:
                servers[-1].start()

        yield url_at(*ports, schema="soak"), crash, servers


def soak(way: str, seconds: float, crashes: int) -> tuple[dict[str, object], list[str]]:
    """The counts of a run, and what is wrong after it."""
    chance, numbers = random.Random(0), itertools.count()
    with _servers(way) as (url, crash, servers), tempfile.NamedTemporaryFile() as log:
        with hitherto.open(url, llm=False, embedder=False) as db:
            db.run(_ONTOLOGY)

            def started() -> multiprocessing.process.BaseProcess:
                worker = SoakWorker(db, Path(log.name), next(numbers))
                process = multiprocessing.get_context("fork").Process(target=worker.run)
                process.start()
                return process

            workers = [started() for _ in range(_WORKERS)]
            try:
                for number in range(crashes + 1):
                    until = time.monotonic() + seconds / (crashes + 1)
                    while time.monotonic() < until:
                        time.sleep(chance.uniform(0.1, 0.5))
                        workers.pop(chance.randrange(_WORKERS)).kill()
                        workers.append(started())
                    if number < crashes:
                        crash((number + 1) / crashes)
            finally:
                for worker in workers:
                    worker.kill()
                    worker.join()
            told = dict(line.split(" ", 1) for line in Path(log.name).read_text().splitlines())
            faults = [*_faults(told, servers[-1]), *db.check()]
        kills = {"workers killed": next(numbers) - _WORKERS, "server killed": crashes}
        outcomes = Counter(told.values())
        counts = {name: outcomes[name] for name in ("done", "refused", "unknown")}
        return {"way": way, **kills, **counts, "faults": len(faults)}, faults


def _faults(told: dict[str, str], server: PostgresServer) -> Iterator[str]:
    query = "SELECT origin ->> 'source', count(*) FROM soak.claim WHERE op = 'assert' GROUP BY 1"
    stored: dict[str, int] = dict(server.sql(query))
    for id, outcome in told.items():
        whole = _PARTS[id.partition("-")[0]]
        allowed = {"done": [whole], "refused": [0], "started": [0, whole], "unknown": [0, whole]}
        if stored.get(id, 0) not in allowed.get(outcome, ()):
            yield f"{id} was {outcome}, and has {stored.get(id, 0)} assertions of {whole}"
    query = """SELECT DISTINCT version, value::int FROM soak.statement_value
        JOIN soak.statement s USING (space, version) WHERE s.current AND predicate = 'tally'"""
    tallies = sorted(number for _, number in server.sql(query))
    if tallies != list(range(1, 1 + sum(id.startswith("count") for id in stored))):
        yield f"two writers counted from the same number: {tallies}"
    query = """WITH homes AS MATERIALIZED (SELECT entity, valid_from, certainly_valid
            FROM soak.statement s JOIN soak.participant USING (space, version)
            WHERE s.current AND predicate = 'lives' AND role = 'person')
        SELECT count(*) FROM homes a JOIN homes b USING (entity)
        WHERE a.valid_from < b.valid_from AND a.certainly_valid && b.certainly_valid"""
    if (overlaps := server.sql(query)[0][0]) != 0:
        yield f"{overlaps} pairs of exclusive facts overlap"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--seconds", type=float, default=120, help="for each way")
    parser.add_argument("--crashes", type=int, default=15, help="of the server, in each")
    arguments = parser.parse_args()
    logging.disable()
    results = [soak(way, arguments.seconds, arguments.crashes) for way in arguments.ways]
    print_table([counts for counts, _ in results])
    faults = [fault for _, own in results for fault in own]
    print(*faults[:50], sep="\n", file=sys.stderr)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
