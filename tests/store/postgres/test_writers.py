"""Many writers. Two URLs that differ share nothing in a process, so each stands for another."""

import itertools
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial

import pytest

import hitherto
from helpers import HITHERTO, WORK, column, table
from hitherto.graph.access import DuplicateRequest
from hitherto.graph.transactions import transaction
from hitherto.handle.base import connection_of, narrowed
from postgres_server import url_at
from relay import Relay
from workload import embed_many

SOON = 20


@pytest.fixture
def process(url):
    """Gives a handle that shares only the database with the others."""
    numbers = itertools.count()
    with ExitStack() as stack:

        def process(options="", **settings):
            own = f"{url}&application_name={next(numbers)}{options}"
            return stack.enter_context(hitherto.open(own, **settings))

        process().run(WORK)
        yield process


def at_once(*calls):
    with ThreadPoolExecutor(len(calls)) as threads:
        return [future.result(SOON) for future in [threads.submit(call) for call in calls]]


def test_rules_merges_and_both_clocks_follow_whoever_wrote(process):
    one, other = process(), process()
    one.run('assert works_at("Dana", "Acme") from 2019 learned 2020')
    before = other.recall("Dana").recorded_at
    other.run('assert works_at("D. Lee", "Globex") from 2023 learned 2024')
    one.run('merge "D. Lee" into "Dana" learned 2025')
    other.run('assert works_at("Dana", "Initech") from 2024')
    query = 'find works_at("Dana", ?e) {} return ?e, valid_to order by valid_from'
    for db in (one, other):
        assert table(db, query.format("")) == [
            ("Acme", "2023"),
            ("Globex", "2024"),
            ("Initech", None),
        ]
        assert table(db, query.format("known-at 2024")) == [("Acme", None)]
        assert table(db, query.format("recorded-at $t"), t=before) == [("Acme", None)]
    one.run('fact likes "{person:Person} likes {thing}" one thing per person')
    other.run('assert likes("Ann", "tea") from 2001; assert likes("Ann", "gin") from 2002')
    assert column(one, "find likes() as-of 2003") == ["Ann likes gin"] and one.check() == []


def test_racing_writers_make_one_entity_and_one_succession(process):
    def write(db, years):
        for year in years:
            db.run('assert works_at("Dana", $firm) from $year', firm=f"F{year}", year=year)

    at_once(*(partial(write, process(), range(1900 + n, 1960, 4)) for n in range(4)))
    rows = table(db := process(), "find works_at(?p, _) return ?p.id, valid_from, valid_to")
    assert rows == [
        (rows[0][0], str(y), str(y + 1) if y < 1959 else None) for y in range(1900, 1960)
    ]
    assert db.check() == []


def test_recall_has_the_others_writes_and_erasures_at_once(process):
    one, other = (process(embedder=embed_many) for _ in range(2))
    for number in range(40):
        one, other = other, one
        one.remember(f"I like word{number}x.", speaker=f"Guest{number}")
        assert f"word{number}x" in other.recall(f"word{number}x").hits[0].text
        if number % 9 == 8:
            one.run("erase $who deferred", who=f"Guest{number}")
            assert f"word{number}x" not in other.recall(f"word{number}x").context
    fresh = process(embedder=embed_many)
    assert one.recall("word7x").hits == other.recall("word7x").hits == fresh.recall("word7x").hits


def test_a_receipt_holds_in_every_process(process):
    def write(db):
        narrowed(db, connection_of(db).rights, "receipt").run('assert likes("Ann", "tea")')

    write(process())
    with pytest.raises(DuplicateRequest):
        write(process())


def test_an_open_transaction_stops_only_its_own_spaces_writers(process):
    one, other = process(), process("&pool_size=2")
    with ThreadPoolExecutor(12) as threads:
        with one.transaction():
            one.run('assert likes("Ann", "tea")')
            waiting = [threads.submit(other.run, f'assert likes("Bo", "{n}")') for n in range(12)]
            other.space("elsewhere").run('assert likes("Cy", "rum")')
            assert not other.query("find *") and not any(future.done() for future in waiting)
        assert all(future.result(SOON) for future in waiting)
    assert len(one.query("find *")) == 13


def test_a_transaction_reads_another_space_as_one_state(process):
    one, other = process().space("a", reads=["b"]), process().space("b")
    other.run('assert likes("Bo", "gin")')
    with one.transaction():
        assert len(one.query("find *")) == 1
        other.run('assert likes("Cy", "rum"); fact late "{x} is late"')
        assert not one.query('about "Cy"')
        with pytest.raises(hitherto.InvalidError, match="late"):
            one.run('assert late("Ann")')


def test_a_transaction_never_reads_a_statement_whose_declaration_it_lacks(process):
    one, other = process().space("a", reads=["b"]), process().space("b")
    with pytest.raises(hitherto.BusyError, match="the ontology has changed"), one.transaction():
        other.run('fact late "{x} is late"; assert late("Bo")')
        one.query("find *")


def test_a_deadlock_between_spaces_is_retried(process):
    barrier, tries = threading.Barrier(2), []

    def write(db, first, second):
        def work(writer):
            tries.append(first)
            if len(tries) <= 2:
                barrier.wait(SOON)
            db.space(second).run('assert likes("Ann", $s)', s=first)

        connection_of(db.space(first)).access.write(work)

    one, other = process(), process()
    at_once(lambda: write(one, "a", "b"), lambda: write(other, "b", "a"))
    assert len(tries) == 3 and len(one.space("a", reads=["b"]).query("find *")) == 2


def test_a_lock_outlasts_the_undoing_of_staged_rows(process, monkeypatch):
    monkeypatch.setattr(transaction, "STAGED_FROM", 1)
    one, other = process(), process()
    threads = ThreadPoolExecutor()
    with one.transaction():
        with pytest.raises(ZeroDivisionError), one.transaction():
            one.run('assert likes("Ann", "tea")')
            one.space("b").run('assert likes("Ann", "gin")')
            raise ZeroDivisionError
        late = threads.submit(other.space("b").run, 'assert likes("Bo", "rum")')
        with pytest.raises(TimeoutError):
            late.result(0.3)
        one.space("b").run('assert likes("Cy", "ale")')
    assert late.result(SOON) and len(one.space("b", reads=["default"]).query("find *")) == 2


def test_two_servers_share_a_store(url):
    with ExitStack() as stack:
        clients = []
        for _ in range(2):
            line = [*HITHERTO, "serve", url, "--port", "0"]
            server = stack.enter_context(subprocess.Popen(line, stderr=subprocess.PIPE, text=True))
            stack.callback(server.terminate)
            said = server.stderr.readline()
            assert said.startswith("serving postgresql://app@127.0.0.1")
            clients.append(stack.enter_context(hitherto.connect(said.split()[-1])).space("dana"))
        one, other = clients
        one.remember("I work at Acme.", speaker="Dana", at="2020-01-01")
        other.remember("I joined Globex in March 2023.", speaker="Dana", at="2023-04-01")
        assert column(one, 'about "Dana" as-of now') == ["Dana works at Globex"]
        with one.transaction():
            one.run('erase "Acme" deferred')
            assert "Acme" in other.recall("Where did Dana work?").context
        assert "Acme" not in other.recall("Where did Dana work?").context


def test_round_trips(postgres):
    with (
        closing(Relay(postgres.port)) as relay,
        hitherto.open(url_at(relay.port), embedder=embed_many) as db,
    ):
        db.run(WORK)
        joins = []
        for size in (1200, 4000):
            space = db.space(str(size))
            for predicate, role in (("works_at", "employer"), ("likes", "thing")):
                rows = [{"person": f"p{n}", role: f"{role} {n}"} for n in range(size)]
                space.import_table(rows, predicate=predicate)
            space.run('merge "p1" into "p2"')
            join = "find works_at(?p, ?e) as ?s, likes(?p, ?t) return ?e, ?t, ?s.sources"
            joins.append(relay.round_trips_of(lambda space=space, join=join: space.query(join)))
        assert joins[1] == joins[0]
        space.recall("ready")
        assert relay.round_trips_of(lambda: space.recall("Where does p9 work?")) <= 10
        for who in ("p7", "p1"):
            assert relay.round_trips_of(lambda who=who: space.query("about $p", p=who)) <= 3
            write = f'assert works_at("{who}", "Globex") from 2020'
            assert relay.round_trips_of(lambda write=write: space.run(write)) <= 8
