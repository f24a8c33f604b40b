"""Connections that break, servers that restart, and forks."""

import itertools
import threading
from contextlib import closing
from functools import partial

import pytest

import hitherto
from helpers import WORK, column, python
from hitherto.store.postgres.client import connections
from postgres_server import pgbouncer_program, postgres_server, url_at
from relay import Relay
from soak_postgres import WAYS, soak
from workload import embed_many

pytestmark = pytest.mark.postgres

LIKE = 'assert likes("Ann", "tea")'


@pytest.fixture
def relay(postgres):
    with closing(Relay(postgres.port)) as relay:
        yield relay


@pytest.fixture
def relayed(relay):
    with hitherto.open(url_at(relay.port) + "&reconnect_seconds=1") as db:
        db.run(WORK)
        yield db


@pytest.mark.parametrize("how", ["before", "after", "held"])
@pytest.mark.parametrize("request_", [b"_begin(", b"_insert(", b"COMMIT\0"])
def test_a_write_that_is_cut_off_is_done_once(relay, relayed, request_, how):
    relayed.run('assert likes("Bo", "gin")')
    relay.cut_at(request_, how)
    relayed.run(LIKE)
    assert relay.has_cut and len(relayed.query('why likes("Ann")')) == 1


@pytest.mark.parametrize(("how", "is_done"), [("before", False), ("held", False), ("after", True)])
def test_a_transaction_is_told_what_became_of_its_commit(relay, relayed, how, is_done):
    try:
        with relayed.transaction():
            relayed.run(LIKE)
            relay.cut_at(b"COMMIT\0", how)
    except hitherto.BusyError as error:
        assert not is_done and "is undone" in str(error)
    else:
        assert is_done
    assert relay.has_cut and len(relayed.query("find likes()")) == is_done
    relayed.run('assert likes("Bo", "gin")')


def each_cut(relay):
    """Numbers, with each of which the connection breaks one round trip later, until it does not."""
    for number in itertools.count():
        yield number, partial(relay.cut_at, b"", "after", number)
        if not relay.has_cut:
            relay.spare()
            return


def test_a_message_is_remembered_once_wherever_it_is_cut_off(relay, relayed):
    for number, cut in each_cut(relay):
        space = relayed.space(str(number))
        cut()
        report = space.remember("I work at Acme.", speaker="Dana")
        if relay.has_cut:
            assert [statement.text for statement in report.statements] == ["Dana works at Acme"]
            assert len(space.recall("Acme", only="messages").hits) == 1 and not space.pending()
    assert number > 8


def test_an_erasure_is_never_said_to_have_failed_once_it_is_committed(relay, relayed):
    for number, cut in each_cut(relay):
        relayed.run('assert likes("Ann", "tea") as #seed')
        cut()
        relayed.run(f'assert likes("Bo", "{number}"); erase #seed')
        if relay.has_cut:
            assert len(relayed.query(f'why likes("Bo", "{number}")')) == 1
    assert number > 8


def test_a_message_whose_server_goes_during_extraction_is_said_to_be_stored(relay):
    model = hitherto.ScriptedLLM(extract=lambda _: relay.close() or {"statements": []})
    with hitherto.open(url_at(relay.port) + "&reconnect_seconds=1", llm=model) as db:
        [report] = db.remember_many([{"text": "I like tea."}])
    assert report.pending and "is stored but not extracted: could not connect" in report.error


def test_a_server_that_only_reads_refuses_a_write_at_once(postgres, relay):
    postgres.sql("CREATE DATABASE frozen OWNER app")
    with hitherto.open(url := url_at(relay.port, database="frozen")) as db:
        db.run(WORK + LIKE)
    postgres.sql("ALTER DATABASE frozen SET default_transaction_read_only = on")
    with hitherto.open(url, embedder=lambda texts: [[1, 2]] * len(texts)) as db:
        before = relay.round_trips
        with pytest.raises(hitherto.StoreError, match="only reads.*name the primary"):
            db.run(LIKE)
        assert db.recall("tea").hits and relay.round_trips - before < 100


def test_everyday_calls_need_one_connection_at_a_time(url, monkeypatch):
    """Or else a pooler whose connections were all held by such calls would hang."""
    take, depths = connections._Turns.take, []

    def counted(turns, thread, writes):
        depths.append(sum(own[thread] for own in turns._sessions.values()))
        take(turns, thread, writes)

    monkeypatch.setattr(connections._Turns, "take", counted)
    with hitherto.open(url, embedder=embed_many) as db:
        db.run(WORK + LIKE)
        own = db.space("own", reads=["default"])
        for number in range(60):
            own.remember(f"I work at Firm{number} Labs.", speaker=f"Guest{number}")
            own.recall("Where does Guest1 work?", trace=not number % 20)
        own.note("Tea is served at five.")
        own.resolve("Guest2")
        db.run('erase "Ann"')
        own.run('erase "Guest3" deferred')
        assert own.recall("Where does Guest1 work?").hits
    assert set(depths) == {0}


def test_a_transaction_that_has_lost_its_connection_commits_nothing(relay, relayed):
    relayed.run('assert likes("Bo", "gin")')
    with pytest.raises(hitherto.BusyError, match="was lost"), relayed.transaction():
        relayed.run(LIKE)
        relay.cut_at(b"_read(", "before")
        with pytest.raises(hitherto.BusyError):
            relayed.run('assert likes("Cy", "rum")')
    assert column(relayed, "find likes()") == ["Bo likes gin"]


def test_a_commit_whose_server_stays_away_is_said_to_be_unknown(relay, relayed):
    relay.cut_at(b"COMMIT\0", "after")
    relay.on_cut = relay.close
    with pytest.raises(hitherto.OutcomeUnknownError, match="either done whole or not at all"):
        relayed.run(LIKE)
    with pytest.raises(hitherto.StoreError, match="could not connect"):
        relayed.query("find *")


def test_a_read_that_is_cut_off_can_be_made_again(relay, relayed):
    relayed.run(LIKE)
    relay.cut_at(b"_read(", "before")
    with pytest.raises(hitherto.BusyError, match="was lost"):
        relayed.query('about "Ann"')
    assert column(relayed, 'about "Ann"') == ["Ann likes tea"]


def test_a_handle_waits_for_a_server_that_restarts():
    with postgres_server(fsync="off") as server, hitherto.open(server.url()) as db:
        db.run(WORK + LIKE)
        for end in (server.stop, server.kill):
            end()
            (later := threading.Timer(0.5, server.start)).start()
            db.run('assert likes("Bo", $thing)', thing=end.__name__)
            later.join()
        assert len(db.recall("likes").hits) == 3 and db.check() == []


def test_a_process_forgets_what_a_restored_backup_has_undone(postgres, tmp_path):
    with hitherto.open(url := postgres.url("restored")) as db:
        db.remember("I like tea.", speaker="Ann")
        db.backup(tmp_path / "backup")
        with hitherto.open(tmp_path / "backup") as backup:
            [(epoch,)] = postgres.sql("SELECT epoch FROM restored._head WHERE space = 'default'")
            db.remember("I like quinces.", speaker="Ann")
            assert "quinces" in db.recall("What does Ann like?").context
            postgres.sql("DROP SCHEMA restored CASCADE")
            with pytest.raises(hitherto.StoreError, match="has been dropped"):
                db.query("find *")
            backup.backup(url + "&application_name=restore")
        postgres.sql(f"UPDATE restored._head SET epoch = {epoch}")  # as `pg_restore` would leave it
        context = db.recall("What does Ann like?").context
        assert "tea" in context and "quinces" not in context


def test_a_handle_works_on_both_sides_of_a_fork(url):
    script = """
import asyncio
model = hitherto.ScriptedLLM(extract={"statements": []})
db = hitherto.open(sys.argv[1], llm=model)
def work(name):
    for number in range(10):
        db.run('assert "{Ann} is here" as $id', id=f"{name}{number}")
    asyncio.run(db.aio.remember(f"Hello from {name}.", wait=False))
    db.flush()
work("early")
children = []
for name in "abc":
    children.append(os.fork())
    if not children[-1]:
        work(name)
        sys.exit()
work("parent")
print(*(os.waitpid(child, 0)[1] for child in children), len(db.query("find *")), db.pending())"""
    assert python(script, url).split(maxsplit=4) == ["0", "0", "0", "50", "[]\n"]


def test_a_child_keeps_no_lock_of_its_parents(url):
    script = """
db = hitherto.open(sys.argv[1])
with db.transaction():
    db.run('assert "{Ann} is here"')
    if os.fork():
        os._exit(0)
    db.run('assert "{Bo} is here"')
    print(*db.query("find * return text")[0], flush=True)
    os._exit(0)"""
    assert python(script, url) == "Bo is here\n"


@pytest.mark.parametrize("way", WAYS)
def test_nothing_acknowledged_is_lost_among_kills(way):
    if way == "pgbouncer" and not pgbouncer_program():
        pytest.skip("PgBouncer is not installed")
    counts, faults = soak(way, seconds=9, crashes=2)
    assert not faults and counts["done"] > 20
