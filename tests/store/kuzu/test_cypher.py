"""A caller's Cypher cannot end the process, outrun its limits, or hold anyone up."""

import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import hitherto
from helpers import WORK
from hitherto.store.kuzu import cypher

COUNT = "MATCH (s:Statement) RETURN count(*) AS n"
ENDLESS = "UNWIND range(1, 99999) AS a UNWIND range(1, 99999) AS b RETURN sum(a % (b + 1))"


@pytest.fixture(params=["memory", "disk"])
def db(request, stored):
    with hitherto.open(stored if request.param == "disk" else None, max_seconds=2) as db:
        db.run(WORK + 'assert works_at("Dana", "Acme") from 2019 as #job')
        yield db


def workers():
    return [
        child for child in psutil.Process().children() if "cypher_worker" in str(child.cmdline())
    ]


@pytest.mark.slow
def test_queries_that_crash_kuzu_are_errors(db):
    for query in (
        "MATCH (s:Statement) RETURN to_timestamp(s.replaced_at / 1000000)",
        'RETURN date("9999-12-31") + 1',
        f"RETURN {'(' * 3000}1{')' * 3000}",
    ):
        with pytest.raises((hitherto.InvalidError, hitherto.LimitError)):
            db.cypher(query)
    assert db.cypher(COUNT)[0].n == 1


@pytest.mark.slow
def test_the_limits_of_time_and_memory(stored, monkeypatch):
    with (
        hitherto.open(stored, max_seconds=0.3) as db,
        pytest.raises(hitherto.LimitError, match="0.3 s"),
    ):
        db.cypher(ENDLESS)
    monkeypatch.setattr(cypher, "MOST_MEMORY", 2**27)
    with hitherto.open(stored) as db, pytest.raises(hitherto.LimitError, match="memory"):
        db.cypher("RETURN size(range(1, 200000000))")


def test_it_sees_each_write_and_nothing_that_is_erased(db):
    names = "MATCH (:Statement)-[:PARTICIPANT]->(e:Entity) RETURN e.name AS name ORDER BY name"
    assert [row.name for row in db.cypher(names)] == ["Acme", "Dana"]
    db.run('assert likes("Ann", "tea")')
    assert len(db.cypher(names)) == 4
    db.run('erase "Dana" deferred')
    assert [row.name for row in db.cypher(names)] == ["Ann", "tea"]
    everything = db.cypher("MATCH (n) RETURN n")
    assert "Dana" not in str(everything.to_dicts()) and db.check() == []


def test_a_running_query_holds_up_no_write_erasure_or_other_query(stored):
    with hitherto.open(stored) as db, ThreadPoolExecutor(1) as pool:
        db.cypher(COUNT)
        running = pool.submit(db.cypher, ENDLESS)
        busy = workers()[-1]
        while busy.cpu_percent(0.05) < 20:
            time.sleep(0.01)
        db.run('assert likes("Ann", "tea")')
        assert db.cypher(COUNT)[0].n == 2
        db.run('erase "Dana"')
        assert (db.cypher(COUNT)[0].n, running.done()) == (1, False)
        busy.kill()
    assert not workers()


def test_a_parameter_with_no_value_is_an_error_and_not_a_dropped_condition(db):
    with pytest.raises(hitherto.InvalidError, match=r"no value is given for `\$name`"):
        db.cypher("MATCH (e:Entity) WHERE e.name = $name RETURN e.name", nam="Dana")
    assert db.cypher("RETURN '$5' AS price")[0].price == "$5"
