"""What one space does costs no other: no wait, no lost cache and no replay."""

import asyncio
import gc
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

import pytest

import hitherto
from helpers import WORK, column, served, table
from hitherto.graph.transactions import past
from hitherto.handle.base import connection_of
from hitherto.memory.recall.index import segments
from hitherto.store.local import locks
from hitherto.store.port import Aborted

SOON = 30  # seconds, for what would otherwise wait for ever


@pytest.fixture(params=["memory", "disk"])
def db(request, path):
    embedded = []

    def embedder(texts):
        embedded.extend(texts)
        return [[len(text), 1.0] for text in texts]

    with hitherto.open(path if request.param == "disk" else None, embedder=embedder) as db:
        db.run(WORK)
        db.embedded = embedded
        yield db


@pytest.fixture
def pool():
    with ThreadPoolExecutor(20) as pool:
        yield pool


@contextmanager
def held(pool, block):
    """Has another thread stay inside a `with` block."""
    inside, leave = threading.Event(), threading.Event()

    def stay():
        with block():
            inside.set()
            leave.wait()

    staying = pool.submit(stay)
    try:
        assert inside.wait(SOON), staying.result(0)
        yield
    finally:
        leave.set()
        staying.result(SOON)


def writing(space):
    @contextmanager
    def block():
        with space.transaction():
            space.run('assert likes("Holder", "locks")')
            yield

    return block


def test_an_open_transaction_holds_up_only_its_own_writers(db, pool):
    a, b = db.space("a"), db.space("b")
    with held(pool, writing(a)):
        own = pool.submit(a.run, 'assert likes("Ann", "tea")')
        others = 'entity Robot; assert likes("Bo", "gin"); assert likes("Cy", "rum"); erase "Cy"'
        pool.submit(b.run, others).result(SOON)
        assert (column(a, "find *"), column(b, "find *")) == ([], ["Bo likes gin"])
        assert not a.recall("locks").hits and not own.done()
    own.result(SOON)
    assert len(a.query("find *")) == 2 and db.check() == []


def test_a_slow_read_holds_up_nobody_and_stays_whole(db, pool):
    db.space("a").run('assert likes("Ann", "tea")')
    with connection_of(db.space("a")).access.viewing({}) as view:
        pool.submit(db.space("a").run, 'assert likes("Bo", "gin"); erase "Ann"').result(SOON)
        assert pool.submit(column, db.space("a"), "find *").result(SOON) == ["Bo likes gin"]
        assert [naming.name for naming in view.entities["a"].all()].count("Ann") == 1


def test_a_change_of_rule_waits_for_every_writer_and_refolds_what_they_wrote(db, pool):
    a = db.space("a")
    a.run('assert likes("Holder", "tea") from 2001')
    with held(pool, writing(a)):
        change = pool.submit(
            db.run, 'fact likes "{person:Person} likes {thing}" one thing per person'
        )
        assert not wait([change], 0.2).done
    change.result(SOON)
    assert column(a, "find likes(_, ?t) as-of now", "t") == ["locks"] and db.check() == []


def test_what_a_transaction_has_read_stays_true(db, pool):
    def count_up(_):
        with db.space(threading.current_thread().name).transaction():
            count = len(db.space("shared").query("find *"))
            db.space("shared").run('assert likes("Ann", $n)', n=str(count))

    list(pool.map(count_up, range(30)))
    assert len(db.space("shared").query("find *")) == 30


def test_of_two_transactions_that_deadlock_one_is_told_to_try_again(db, pool):
    both = threading.Barrier(2)

    def write(first, second):
        with db.space(first).transaction():
            both.wait()
            db.space(second).run("assert likes($who, $who)", who=first)

    futures = pool.submit(write, "a", "b"), pool.submit(write, "b", "a")
    assert {type(future.exception(SOON)) for future in futures} == {type(None), Aborted}
    assert len(db.space("a", reads=["b"]).query("find *")) == 1


def test_a_server_turns_away_excess_writers_and_serves_the_rest(db, pool, monkeypatch):
    monkeypatch.setattr(locks, "STALLED", 0.2)
    with served(db) as url, hitherto.connect(url) as client, ThreadPoolExecutor(210) as many:
        with client.transaction():
            futures = [
                many.submit(client.run, 'assert likes("A", $n)', n=str(n)) for n in range(210)
            ]
            while sum(future.done() for future in futures) < 210 - locks.MOST_WAITING:
                assert not pool.submit(client.query, "find *").result(SOON)
            client.run('assert likes("Holder", "locks")')
        refused = [future for future in futures if future.exception(SOON)]
        assert {type(future.exception()) for future in refused} == {hitherto.BusyError}
        assert len(client.query("find *")) == 211 - len(refused) == 1 + locks.MOST_WAITING


def test_waiting_tasks_leave_threads_for_readers_and_for_the_application(db):
    async def main():
        entered, leave = asyncio.Event(), asyncio.Event()

        async def hold():
            async with db.aio.transaction():
                entered.set()
                await leave.wait()

        holder = asyncio.create_task(hold())
        await entered.wait()
        writers = [db.aio.run('assert likes("Ann", $n)', n=str(n)) for n in range(210)]
        everyone = asyncio.gather(holder, *writers)
        await asyncio.sleep(0.05)
        assert not await db.aio.query("find *") and await asyncio.to_thread(int) == 0
        await db.aio.space("b").run('assert likes("Bo", "gin")')
        leave.set()
        await everyone

    asyncio.run(asyncio.wait_for(main(), SOON))
    assert len(db.query("find *")) == 210


def test_a_task_that_outlives_its_transaction_is_told_so(db):
    async def main():
        ended = asyncio.Event()

        async def late():
            await ended.wait()
            await db.aio.run('assert likes("Ann", "tea")')

        async with db.aio.transaction():
            task = asyncio.create_task(late())
        ended.set()
        await task

    with pytest.raises(hitherto.StoreError, match="transaction that has ended"):
        asyncio.run(main())
    assert not db.query("find *")


@pytest.mark.parametrize(
    "change",
    [
        lambda a: a.run('erase source "m1"'),
        lambda a: a.run('erase space "a" deferred; compact'),
        lambda a: a.prune_traces("9999"),
        lambda a: a.run('entity Robot; fact owns "{a} owns {b}"'),
    ],
)
def test_no_other_index_is_rebuilt_and_nothing_is_embedded_again(db, change, monkeypatch):
    a, b = db.space("a"), db.space("b")
    for space in (a, b):
        space.remember_many([{"text": "I like tea.", "id": "m1"}, {"text": "I like gin."}])
        space.recall("drinks", trace=True)
    change(a)
    db.embedded.clear()
    a.recall("drinks")
    monkeypatch.setattr(segments, "_records", None)
    assert b.recall("tea").hits and set(db.embedded) == {"drinks", "tea"}


def test_a_changed_label_is_embedded_anew(db):
    db.space("a").run('assert likes("Ann", "tea")')
    db.space("a").recall("drinks")
    db.run('fact likes "{person:Person} adores {thing}"')
    assert db.space("a").recall("adores").hits and "Ann adores tea" in db.embedded


def test_recorded_at_replays_one_space_within_the_deadline(db, monkeypatch):
    a, b = db.space("a"), db.space("b")
    b.run('assert likes("Bo", "gin")')
    a.run('assert likes("Ann", "tea")')
    then = a.recall("tea").recorded_at
    a.run('assert likes("Ann", "rum")')
    replayed, replay = [], past.replayed
    monkeypatch.setattr(
        past, "replayed", lambda c, **k: replay(replayed.extend(c) or replayed, **k)
    )
    assert table(a, "find likes(_, ?t) recorded-at $t return ?t", t=then) == [("tea",)]
    assert {claim.space for claim in replayed} == {"", "a"}


def test_a_replay_counts_against_the_time_limit():
    with hitherto.open(max_seconds=1e-9) as db, pytest.raises(hitherto.LimitError):
        db.run('assert "{Ann} is here"')
        db.query("schema recorded-at 2020")


def test_the_collector_is_left_alone_round_the_users_code(db, monkeypatch):
    monkeypatch.setattr(gc, "set_threshold", None)
    with db.transaction():
        assert db.remember("I like tea.", speaker="Ann").statements
