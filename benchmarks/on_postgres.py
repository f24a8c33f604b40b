"""A store in PostgreSQL, on a throwaway server on loopback that has its default settings.

`speed` is beside the embedded store and hand-written psycopg. `trips` counts round trips.
`spaces` recalls in spaces that the process has and has not seen. `workers` writes from several.
"""

from __future__ import annotations

import argparse
import itertools
import multiprocessing
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from threading import Barrier
from typing import Any

import adapter_hitherto
import adapter_psycopg
import hitherto
from postgres_server import PostgresServer, postgres_server, url_at
from relay import Relay
from report import print_table, seconds
from workload import Truth, embed_many, generate, names

Table = list[dict[str, object]]

_SAID = (
    "I work at {} Labs.",
    "I live in {} Falls.",
    "I like {}.",
    "We talked about {} for a while, and then went for a walk by the river.",
    "Can you remind me what {} said about the budget?",
)
_QUESTIONS = "Where does Dana work?", "What does Dana like?", "Who talked about the budget?"
_SAMPLED = 39  # spaces of each size
_SPAWN = multiprocessing.get_context("spawn")


def speed(server: PostgresServer, size: int) -> Table:
    """Loads one after another; then each kind of call, with the systems taking turns."""
    work = generate(size)
    truth = Truth(work.facts)
    with tempfile.TemporaryDirectory() as scratch:
        systems: dict[str, Any] = {
            "embedded": adapter_hitherto.Adapter(Path(scratch)),
            "PostgreSQL": adapter_hitherto.Adapter(server.url("speed")),
            "hand-written psycopg": adapter_psycopg.Adapter(server.url().partition("?")[0]),
        }
        rows: dict[str, dict[str, object]] = {name: {"system": name} for name in systems}
        for name, system in systems.items():
            rows[name]["load, facts/s"] = size / seconds(partial(system.load, work.facts))
            if name == "embedded":  # so that Kùzu is not still being written during the others
                system.close()
                systems[name] = adapter_hitherto.Adapter(Path(scratch))
        server.sql("VACUUM ANALYZE")
        rows["PostgreSQL"]["MB"] = _bytes_of(server, "speed") / 1e6

        def check_answer(system: Any, q: Any) -> None:
            if sorted(system.lookup(q.person, q.date)) != truth.lookup(q.person, q.date):
                raise SystemExit(f"a wrong answer for {q}")

        first_asked = list({q.person: q for q in work.lookups}.values())
        calls: list[tuple[str, list[Any], Callable[[Any, Any], object]]] = [
            ("look-up, ms", first_asked, lambda system, q: system.lookup(q.person, q.date)),
            ("asked again, ms", first_asked[:10] * 100, lambda s, q: s.lookup(q.person, q.date)),
            ("search, ms", work.searches, lambda system, q: system.search(q.text, q.date)),
            ("write, ms", work.writes, lambda system, fact: system.write(fact)),
        ]
        for heading, items, call in calls:
            able = {
                n: s for n, s in systems.items() if hasattr(s, "search") or "search" not in heading
            }
            for name, taken in _in_turns(able, items, call).items():
                rows[name][heading] = taken
            if heading.startswith("look-up"):  # before the writes change the answers
                for system, q in itertools.product(systems.values(), first_asked[:200]):
                    check_answer(system, q)
        for system in systems.values():
            system.close()
    return list(rows.values())


def _in_turns(
    systems: dict[str, Any], items: list[Any], call: Callable[[Any, Any], object]
) -> dict[str, float]:
    """Each system's median, in milliseconds. They take turns of fifty calls."""
    times: dict[str, list[float]] = {name: [] for name in systems}
    for start, name in itertools.product(range(0, len(items), 50), systems):
        times[name] += [seconds(partial(call, systems[name], i)) for i in items[start : start + 50]]
    return {name: 1000 * statistics.median(own) for name, own in times.items()}


def trips(server: PostgresServer, size: int) -> Table:
    """The round trips of each call, on rows that the process has not read before."""
    work, table = generate(min(size, 50_000)), Table()
    with closing(Relay(server.port)) as relay:
        system = adapter_hitherto.Adapter(url := url_at(relay.port))
        system.load(work.facts)
        db = hitherto.open(url, llm=False, embedder=embed_many)

        def count(name: str, call: Callable[[Any], object], items: Any) -> None:
            counts = [relay.round_trips_of(partial(call, item)) for item in items]
            table.append(
                {"call": name, "median": statistics.median_low(counts), "most": max(counts)}
            )

        count("look-up", lambda q: system.lookup(q.person, q.date), work.lookups[:200])
        count("recall, of facts", lambda q: system.search(q.text, q.date), work.searches)
        _fill(chat := db.space("chat", own_ontology=True), 200, random.Random(0))
        questions = [f"{question} {n}" for n in range(20) for question in _QUESTIONS]
        count("recall, of a chat", chat.recall, questions)
        count("write", system.write, work.writes)
        job = "assert works_at($who, $firm) from 2024"
        count(
            "write that closes a fact", lambda f: db.run(job, who=f.person, firm="N"), work.writes
        )
        count("write of new entities", lambda n: db.run(job, who=f"p{n}", firm=f"f{n}"), range(200))
        count("recall, after a new message", chat.recall, _after_messages(chat, questions))
        for rows in (100, 1000, 10_000):
            space = db.space(f"join {rows}")
            for predicate in ("works_at", "lives_in"):
                cells = [{"person": f"p{n}", "object": f"{predicate} {n}"} for n in range(rows)]
                space.import_table(cells, predicate=predicate)
            count(
                f"join of {rows:,} rows", space.query, ["find works_at(?p, ?c), lives_in(?p, ?t)"]
            )
        db.close()
        system.close()
    return table


def _after_messages(chat: hitherto.Database, questions: list[str]) -> Iterator[str]:
    """The questions, each given once another message has been remembered."""
    for number, question in enumerate(questions):
        chat.remember(_SAID[number % len(_SAID)].format(f"Thing{number}"), speaker="Dana")
        yield question


def spaces(server: PostgresServer, size: int) -> Table:
    """Among `size` / 10 spaces, a process's first recall in a space, beside its next two."""
    url, sizes, table = server.url("spaces"), (10, 100, 1000), Table()
    plan = [(f"{n} {k}", n) for n in sizes for k in range(_SAMPLED if n < 1000 else 9)]
    stored = {}
    with hitherto.open(url) as db:
        db.run("use starter")
    for messages in sizes:
        before = _bytes_of(server, "spaces")
        own = [one for one in plan if one[1] == messages]
        _in_processes(2, _fill_spaces, url, own)
        stored[messages] = (_bytes_of(server, "spaces") - before) / len(own)
    _in_processes(2, _fill_spaces, url, [(f"other {n}", 3) for n in range(size // 10 - len(plan))])
    server.sql("VACUUM ANALYZE")
    with hitherto.open(url, llm=False, embedder=embed_many) as db:
        for number, question in itertools.product(range(30), _QUESTIONS):
            db.space(f"other {number}").recall(question)
        for messages in sizes:
            handles = [db.space(name) for name, count in plan if count == messages]
            times = []
            for number, handle in enumerate(handles):
                first, other = (_QUESTIONS[(number + n) % len(_QUESTIONS)] for n in (0, 1))
                times.append([seconds(partial(handle.recall, q)) for q in (first, other, other)])
            medians = (1000 * statistics.median(column) for column in zip(*times, strict=True))
            row = dict(
                zip(("first, ms", "another question", "the same again"), medians, strict=True)
            )
            costs = _turn_costs(server, handles) | {"KB a space": stored[messages] / 1000}
            table.append({"messages": messages, **row, **costs})
    return table


def _turn_costs(server: PostgresServer, handles: list[hitherto.Database]) -> dict[str, object]:
    """The CPU time of a turn of a chat, which is a `remember` and a `recall`, on either side."""
    own, theirs, turns = time.process_time(), server.cpu_seconds(), 0
    for number, handle in itertools.product(range(len(_SAID)), handles):
        handle.remember(_SAID[number].format(f"Thing{number}"), speaker="Dana")
        handle.recall(_QUESTIONS[(turns := turns + 1) % len(_QUESTIONS)])
    return {
        "a turn's CPU, ms": 1000 * (time.process_time() - own) / turns,
        "and the server's": 1000 * (server.cpu_seconds() - theirs) / turns,
    }


def workers(server: PostgresServer, size: int) -> Table:
    """Writes a second from several processes, to spaces of their own or to one."""
    with hitherto.open(url := server.url()) as db:
        db.run("use starter")
    table = Table()
    for count in (1, 2, 8):
        row: dict[str, object] = {"processes": count}
        for heading, own in (("own spaces, writes/s", range(count)), ("one space", [0] * count)):
            jobs = [f"{heading} {count} {number}" for number in own]
            with _SPAWN.Manager() as manager:
                write = partial(_write_for_a_while, manager.Barrier(count))
                row[heading] = sum(_in_processes(count, write, url, jobs))
        table.append(row)
    return table


def _write_for_a_while(ready: Barrier, url: str, space: list[str], span: float = 4) -> float:
    with hitherto.open(url, embedder=False) as db:
        own, count = db.space(space[0]), 0
        own.run('assert likes("Dana", "tea")')
        ready.wait()
        start = time.monotonic()
        while time.monotonic() < start + span:
            own.run('assert likes($who, "tea")', who=f"{os.getpid()} {(count := count + 1)}")
    return count / span


def _in_processes(count: int, work: Callable[..., Any], url: str, items: list[Any]) -> list[Any]:
    with ProcessPoolExecutor(count, _SPAWN) as processes:
        return list(processes.map(work, [url] * count, [items[n::count] for n in range(count)]))


def _fill_spaces(url: str, plan: list[tuple[str, int]]) -> None:
    with hitherto.open(url, llm=False, embedder=embed_many) as db:
        for name, messages in plan:
            _fill(db.space(name), messages, random.Random(name))


def _fill(space: hitherto.Database, messages: int, chance: random.Random) -> None:
    """Remember messages ten at a time, three in five of them with a fact; and embed them."""
    texts = [_SAID[n % len(_SAID)].format(name) for n, name in enumerate(names(chance, messages))]
    for start in range(0, messages, 10):
        said = texts[start : start + 10]
        space.remember_many(
            [{"text": t, "speaker": "Dana", "conversation": f"c{start}"} for t in said]
        )
    space.embed()


def _bytes_of(server: PostgresServer, schema: str) -> int:
    query = f"""SELECT sum(pg_total_relation_size(oid)) FROM pg_class
        WHERE relnamespace = '{schema}'::regnamespace AND relkind = 'r'"""
    return int(server.sql(query)[0][0])


PARTS = {part.__name__: part for part in (speed, trips, spaces, workers)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--size", type=int, default=100_000, help="facts")
    parser.add_argument("--pgvector", action="store_true", help="create the extension first")
    arguments = parser.parse_args()
    for name in arguments.parts:
        print(name, file=sys.stderr)
        with postgres_server() as server:
            if arguments.pgvector:
                server.sql("CREATE EXTENSION vector")
            print_table(PARTS[name](server, arguments.size))
            print(f"PostgreSQL {server.sql('SHOW server_version')[0][0]}\n")


if __name__ == "__main__":
    main()
