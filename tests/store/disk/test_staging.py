"""Transactions that are too large for memory, and graphs that are too large to write at once."""

from contextlib import suppress
from threading import Thread

import pytest

import hitherto
from helpers import column, file, fingerprint, python, stored_bytes
from hitherto.graph.transactions import transaction
from hitherto.store.disk import backend, flushing, staging
from hitherto.store.kuzu import updates

pytestmark = pytest.mark.usefixtures("small_parts")

EDGES = "MATCH (s:Statement)-[:PARTICIPANT]->(e:Entity) WHERE s.current RETURN count(*) AS n"


def load(db, name, count=10, **options):
    rows = [{"person": f"{name} {n}", "thing": "tea"} for n in range(count)]
    return db.import_table(rows, predicate="likes", **options)


def staged(path):
    return list(path.glob("staging-*"))


def test_nobody_sees_what_is_staged_and_other_spaces_write_meanwhile(stored):
    def meanwhile():
        load(db.space("other"), "Bo")
        db.space("other").run('erase "Bo 1"')
        seen.extend(column(db, "find *"))

    with hitherto.open(stored) as db:
        with db.transaction():
            load(db, "Ann")
            db.run("end #job on 2020")
            assert staged(stored) and len(db.query("find *")) == 11
            seen = []
            (thread := Thread(target=meanwhile)).start()
            thread.join()
        assert seen == ["Dana works at Acme"] and not staged(stored)
        assert column(db, "find works_at(_, _)", "valid_to") == ["2020"]
        assert (len(db.query("find *")), db.check(), db.cypher(EDGES)[0].n) == (11, [], 40)


def test_a_call_that_fails_in_a_transaction_undoes_only_what_it_staged(stored):
    with hitherto.open(stored) as db:
        with db.transaction():
            load(db, "Ann")
            load(db, "Quillfern", dry_run=True)
            with suppress(ZeroDivisionError), db.transaction():
                load(db, "Quillfern")
                db.run('retract #job; retract likes("Ann 3", "tea")')
                raise ZeroDivisionError
            load(db, "Bo")
        assert (len(db.query("find *")), db.check()) == (21, [])
        assert b"Quillfern" not in stored_bytes(stored)


def test_a_failure_to_stage_stores_nothing_even_if_it_is_caught(stored, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    with hitherto.open(stored) as db:
        with pytest.raises(hitherto.StoreError, match="none of it"), db.transaction():
            load(db, "Ann")
            with (
                monkeypatch.context() as patch,
                pytest.raises(hitherto.StoreError, match="No space"),
            ):
                patch.setattr(staging, "write_all", full)
                load(db, "Bo")
        assert (len(db.query("find *")), db.check(), staged(stored)) == (1, [], [])


KILLED = """
from hitherto import spool
from hitherto.graph.transactions import transaction
from hitherto.store.disk import backend, generation, journal, staging
from hitherto.store.disk.index import writer
spool.PART, transaction.STAGED_FROM = 30, 4
{step} = lambda *_, **__: os._exit(0)
rows = [{{"person": f"Quillfern {{n}}", "thing": "tea"}} for n in range(100)]
hitherto.open(sys.argv[1]).import_table(rows, predicate="likes")
"""


@pytest.mark.parametrize(
    ("step", "is_stored"),
    [
        ("staging.DiskStaging.as_commit", False),
        ("journal.Journal.append", False),
        ("writer.Index.commit", True),
        ("backend.DiskStore._keep_waiting_vectors", True),
    ],
)
def test_a_killed_import_is_all_or_nothing(stored, step, is_stored):
    python(KILLED.format(step=step), stored)
    assert staged(stored) and b"Quillfern" in stored_bytes(stored)
    with hitherto.open(stored) as db:
        assert (len(db.query("find *")), db.check()) == (1 + 100 * is_stored, [])
        assert not staged(stored) and (b"Quillfern" in stored_bytes(stored)) == is_stored


def test_a_staged_commit_is_in_the_journal_when_the_index_is_lost(stored):
    python(KILLED.format(step="backend.DiskStore._keep_waiting_vectors"), stored)
    for name in ("*.sqlite", "*-wal"):
        file(stored, name).unlink()
    with hitherto.open(stored) as db:
        assert (len(db.query("find *")), db.check()) == (101, [])


@pytest.mark.slow
@pytest.mark.parametrize("is_apart", [False, True])
def test_a_graph_is_written_in_batches(stored, monkeypatch, caplog, is_apart):
    monkeypatch.setattr(transaction, "STAGED_FROM", 300)
    for module, name, value in (
        (flushing, "APART", 0 if is_apart else 2**30),
        (flushing, "_COMBINED", 100),
        (updates, "_LEAST_BATCH", 700),
        (updates, "_ONE_TRANSACTION", 600),
    ):
        monkeypatch.setattr(module, name, value)
    with hitherto.open(stored) as db:
        jobs = [
            {"person": f"p{n % 90}", "employer": f"f{n % 7}", "on": 2000 - n} for n in range(270)
        ]
        for part in (jobs[:180], jobs[180:]):
            db.import_table(part, predicate="works_at", valid_from="on", learned="on")
        assert (db.check(), db.cypher(EDGES)[0].n) == ([], 542)
    assert not caplog.text


def test_closing_leaves_a_large_graph_a_short_journal(stored, monkeypatch, tmp_path):
    monkeypatch.setattr(backend, "LARGE_GRAPH", 0)
    graph = file(stored, "*.kuzu").read_bytes()
    for name in ("Ann", "Bo"):
        with hitherto.open(stored) as db:
            load(db, name, 1)
    assert file(stored, "*.kuzu").read_bytes() == graph
    before = fingerprint(stored)
    with hitherto.open(stored, read_only=True) as db:
        assert (db.cypher(EDGES)[0].n, db.check()) == (6, [])
        db.backup(tmp_path / "copy")
    assert fingerprint(stored) == before
    file(stored, "*.sqlite").unlink()
    for path in (stored, tmp_path / "copy"):
        with hitherto.open(path) as db:
            assert (db.cypher(EDGES)[0].n, db.check()) == (6, [])


def test_long_texts_reach_the_graph_in_batches_of_a_bounded_size(path, monkeypatch):
    monkeypatch.setattr(updates, "_HEAVIEST_BATCH", 50_000)
    monkeypatch.setattr(flushing, "_COMBINED", 1)
    sizes, steps = [], updates._Batch.steps
    monkeypatch.setattr(updates._Batch, "steps", lambda b: sizes.append(b.size) or steps(b))
    with hitherto.open(path, embedder=False) as db:
        for n in range(20):
            db.run('assert "{Ann} said so" because $why', why=f"{n} " + "long " * 2000)
        assert db.check() == []
    assert max(sizes) < 70_000 < 200_000 < sum(sizes)
