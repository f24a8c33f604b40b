"""What a crash, a cut log or a damaged file costs: nothing, or a refusal that touches nothing."""

import itertools
import logging
import os
import shutil
import signal
import sqlite3
import sys
import threading
from contextlib import closing, suppress

import pytest

import hitherto
from helpers import column, file, fingerprint, python, stored_bytes, table
from hitherto.graph.transactions.open_store import Graph
from hitherto.store.disk import backend, generation
from hitherto.store.disk.directory import Directory
from hitherto.store.disk.index import writer
from hitherto.store.disk.index.layout import facet_range
from hitherto.store.kuzu.engine import Engine
from hitherto.store.lookups import SUPPORTS_BY_STEM, VERSIONS, VERSIONS_BY_ENTITY

WRITE_AND_CRASH = """
db = hitherto.open(sys.argv[1])
for number in range(20):
    db.run('assert likes("Dana", $thing)', thing=f"thing {number}")
os._exit(0)
"""


@pytest.fixture(scope="module")
def crashed_once(small_store, tmp_path_factory):
    path = shutil.copytree(small_store, tmp_path_factory.mktemp("crashed") / "store")
    python(WRITE_AND_CRASH, path)
    return path


@pytest.fixture
def crashed(crashed_once, path):
    return shutil.copytree(crashed_once, path)


def halve(file):
    os.truncate(file, file.stat().st_size // 2)


def flip(file, text=None):
    data = bytearray(file.read_bytes())
    data[data.index(text) if text else len(data) // 2] ^= 1
    file.write_bytes(data)


def assert_whole(path, statements, **settings):
    with hitherto.open(path, **settings) as db:
        assert (len(db.query("find *")), db.check()) == (statements, [])
        assert db.cypher("MATCH (s:Statement) RETURN count(*) AS n")[0].n == statements


def assert_refused(path, message):
    before = fingerprint(path)
    for read_only in (False, True):
        with pytest.raises(hitherto.StoreError, match=message):
            hitherto.open(path, read_only=read_only)
    assert fingerprint(path) == before


@pytest.mark.parametrize(
    ("name", "hurt"),
    [
        *(("*.log", hurt) for hurt in (halve, flip, os.unlink)),
        *(("*-wal", hurt) for hurt in (halve, os.unlink)),
        *((name, os.unlink) for name in ("*.kuzu", "*.sqlite")),
        ("*.kuzu", lambda graph: graph.write_bytes(b"junk" * 999)),
    ],
)
def test_any_one_copy_may_be_hurt_after_a_crash(crashed, name, hurt):
    hurt(file(crashed, name))
    if name == "*.kuzu":  # which is mended only once `check` has had its chance to describe it
        hitherto.open(crashed).close()
    assert_whole(crashed, 21)


@pytest.mark.parametrize("names", [["*.log", "*-wal"], ["*.log", "*-wal", "marker"], ["marker"]])
def test_lost_logs_are_refused(crashed, names):
    for name in names:
        file(crashed, name).unlink()
    assert_refused(crashed, "last (20 )?writes.*--salvage")


def test_salvage_copies_what_is_left(crashed, cli, tmp_path, caplog):
    halve(file(crashed, "*.log"))
    file(crashed, "*-wal").unlink()
    before = fingerprint(crashed)
    cli(f"backup --salvage {crashed} copy")
    assert fingerprint(crashed) == before
    with hitherto.open(tmp_path / "copy") as db:
        things = set(column(db, "find likes(_, ?thing)", "thing"))
        assert 5 < len(things) < 20 and things == {f"thing {n}" for n in range(len(things))}
        assert db.check() == [] and f"the last {20 - len(things)} writes" in caplog.text


@pytest.mark.parametrize("old_generation_is_back", [False, True])
def test_a_manifest_from_before_an_erasure_is_refused(stored, small_store, old_generation_is_back):
    with hitherto.open(stored) as db:
        db.run('assert likes("Ann", "tea"); erase "Dana"')
    shutil.copy(small_store / "hitherto.json", stored)
    if old_generation_is_back:
        shutil.copytree(small_store / "generation-1", stored / "generation-1")
    assert_refused(stored, "generation to 2")


def test_a_manifest_that_is_lost_during_a_compaction_costs_no_generation(stored):
    (stored / "hitherto.json").rename(stored / "hitherto.json.new")
    (new := stored / "hitherto.json.new").write_text(new.read_text().replace('n": 1', 'n": 2'))
    assert_refused(stored, "lost its hitherto.json")


def test_a_refusal_keeps_the_generation_that_a_crash_left_unfinished(crashed):
    shutil.copytree(crashed / "generation-1", crashed / "generation-2")
    manifest = (crashed / "hitherto.json").read_text()
    (crashed / "hitherto.json.new").write_text(manifest.replace('n": 1', 'n": 2'))
    for name in ("*.log", "*-wal"):
        next((crashed / "generation-1").glob(name)).unlink()
    assert_refused(crashed, "last 20 writes")


@pytest.mark.slow
@pytest.mark.parametrize("marker_is_lost", [False, True])
def test_an_old_index_and_marker_do_not_overwrite_a_newer_graph(
    stored, small_store, marker_is_lost
):
    with hitherto.open(stored) as db:
        db.run('assert likes("Ann", "tea")')
    for name in ("index.sqlite", "marker"):
        shutil.copy(file(small_store, name), file(stored, name))
    if marker_is_lost:
        file(stored, "marker").unlink()
    assert_whole(stored, 2)


@pytest.fixture
def with_a_message(stored):
    with hitherto.open(stored) as db:
        db.remember("The locker word is quillfern.", id="m1", extract=False)
    return stored


@pytest.mark.parametrize(("name", "copy"), [("*.kuzu", "graph"), ("*.sqlite", "index")])
def test_a_damaged_claim_is_named_and_repaired_from_its_other_copy(with_a_message, name, copy):
    flip(file(with_a_message, name), b"quillfern")
    with hitherto.open(with_a_message) as db:
        [problem] = db.check(repair=True)
        assert problem.startswith("claim 10 (`message`") and f"damaged in the {copy}" in problem
        assert (db.check(), db.recall("locker").hits[0].text[-10:]) == ([], "quillfern.")


def test_a_claim_that_is_damaged_in_both_copies_is_named_and_not_written_over(with_a_message):
    for name in ("*.kuzu", "*.sqlite"):
        flip(file(with_a_message, name), b"quillfern")
    with hitherto.open(with_a_message) as db:
        for call in (lambda: db.check(repair=True), lambda: db.recall("locker")):
            with pytest.raises(hitherto.StoreError, match="claim 10 is damaged"):
                call()
    assert file(with_a_message, "generation-*").name == "generation-1"


def test_salvage_leaves_out_a_claim_that_is_damaged_in_both_copies(with_a_message, cli, caplog):
    for name in ("*.kuzu", "*.sqlite"):
        flip(file(with_a_message, name), b"quillfern")
    cli(f"backup --salvage {with_a_message} copy")
    assert "claim 10 is damaged in every copy" in caplog.text
    assert_whole("copy", 1)


def fill_pages(graph):
    with graph.open("r+b") as opened:
        opened.seek(5 * 4096)
        opened.write(b"\xff" * (graph.stat().st_size - 5 * 4096))


@pytest.mark.slow
def test_a_graph_that_would_crash_kuzu_is_never_given_to_it(stored):
    fill_pages(file(stored, "*.kuzu"))
    with hitherto.open(stored, read_only=True) as db:
        assert db.check() == ["the graph's file is damaged"]
    hitherto.open(stored).close()
    assert_whole(stored, 1)
    with hitherto.open(stored) as db:
        fill_pages(file(stored, "*.kuzu"))
        db.run('assert likes("Ann", "tea")')
    assert_whole(stored, 2, read_only=True)
    fill_pages(file(stored, "*.kuzu"))
    file(stored, "*.sqlite").unlink()
    assert_refused(stored, "cannot be read, and neither can its index")


def test_damage_that_a_read_meets_is_mended_and_logged(with_a_message, caplog):
    flip(file(with_a_message, "*.sqlite"), b"quillfern")
    with hitherto.open(with_a_message) as db, caplog.at_level(logging.WARNING):
        assert db.recall("locker").hits[0].text.endswith("quillfern.")
    assert "rebuilding the index" in caplog.text


@pytest.mark.parametrize("read_only", [False, True])
def test_a_recall_goes_on_with_its_stored_index_when_it_meets_damage(small_parts, path, read_only):
    with hitherto.open(path, embedder=False) as db:
        rows = [{"who": f"Ann {n}"} for n in range(40)]
        db.import_table(rows, predicate="came", label="{who} came")
        db.remember("The locker word is quillfern.", id="m1", extract=False)
        db.import_table(rows, predicate="left", label="{who} left")
        db.import_table([{"who": "Zyxquor"}], predicate="left")
        hits = [db.recall(words).hits for words in ("Zyxquor", "quillfern")]
    for text, expected in zip(("Zyxquor", "quillfern"), hits, strict=True):
        copy = shutil.copytree(path, path.with_name(text))
        with closing(sqlite3.connect(file(copy, "*.sqlite"))) as index, index:
            hurt = "UPDATE row SET body = substr(body, 2) WHERE instr(body, ?)"
            assert index.execute(hurt, [text.encode()]).rowcount
        with hitherto.open(copy, embedder=False, read_only=read_only) as db:
            assert db.recall(text).hits == expected != []


@pytest.mark.parametrize("lookup", [VERSIONS, VERSIONS_BY_ENTITY, SUPPORTS_BY_STEM])
def test_an_erasure_that_a_damaged_index_would_leave_half_done_is_refused(path, lookup):
    with hitherto.open(path) as db:
        db.run('fact likes "{who} likes {what}"')
        db.run('assert likes("Quill", "tea"); assert likes("Bo", "tea")')
    with closing(sqlite3.connect(file(path, "*.sqlite"))) as index, index:
        hurt = "DELETE FROM filing WHERE facet BETWEEN ? AND ?"
        assert index.execute(hurt, facet_range(lookup, None)).rowcount
    with hitherto.open(path) as db:
        with pytest.raises(hitherto.StoreError, match="the index"):
            db.run('erase "Quill"')
        db.check(repair=True)
        assert column(db, "find *") == ["Bo likes tea", "Quill likes tea"]
        db.run('erase "Quill"')
    assert_whole(path, 1)


def test_rows_that_the_ledger_does_not_give_are_repaired(stored):
    with closing(Engine(file(stored, "*.kuzu"))) as engine:
        engine.alter("MATCH (s:Statement) SET s.importance = 9")
    file(stored, "*.sqlite").unlink()
    with hitherto.open(stored) as db:
        assert len(problems := db.check(repair=True)) == 2 and "`version`" in problems[0]
        assert (db.check(), table(db, "find * return importance")) == ([], [(5,)])


def test_the_journal_is_handed_to_kuzu_as_it_grows(stored, monkeypatch):
    monkeypatch.setattr(backend, "FLUSH_AT", 50_000)
    with hitherto.open(stored) as db:
        db.remember_many([{"text": f"note {n} " * 50, "extract": False} for n in range(200)])
        for thread in threading.enumerate():
            if thread.name == "hitherto-flush":
                thread.join()
        assert not [*stored.rglob("*.log"), *stored.rglob("*.wal")]
        assert b"note 199 " in file(stored, "*.kuzu").read_bytes()


@pytest.mark.parametrize("step", ["around", "close"])
def test_ctrl_c_in_an_erasure_leaves_the_handle_working_and_the_bytes_due(
    stored, monkeypatch, step
):
    def interrupted(*arguments):
        monkeypatch.undo()
        os.kill(os.getpid(), signal.SIGINT)
        return getattr(generation.Generation, step)(*arguments)

    with hitherto.open(stored) as db:
        monkeypatch.setattr(generation.Generation, step, interrupted)
        with pytest.raises(KeyboardInterrupt, match="the erasure stands"):
            db.run('erase "Dana"')
        db.run('assert likes("Ann", "tea")')
        assert (column(db, "find *"), db.check()) == (["Ann likes tea"], [])
    assert b"Dana" not in stored_bytes(stored)


def ctrl_c_at_call(number, calls):
    """A profiler that sends Ctrl-C at one of the calls that closing makes."""
    steps = {Graph.close.__code__, backend.DiskStore.close.__code__}

    def profile(frame, event, _):
        if event in ("call", "return") and frame.f_back.f_code in steps:
            calls.append(event)
            if len(calls) == number:
                signal.raise_signal(signal.SIGINT)

    return profile


def test_ctrl_c_at_any_step_of_closing_leaves_no_lock(stored):
    for number in itertools.count(1):
        db, calls = hitherto.open(stored), []
        assert column(db, "find *")
        with suppress(KeyboardInterrupt):
            sys.setprofile(ctrl_c_at_call(number, calls))
            try:
                db.close()
            finally:
                sys.setprofile(None)
        Directory(stored, read_only=False).unlock()
        if len(calls) < number:
            break
    assert number > 20


def test_an_erasure_goes_on_when_a_closing_reader_deletes_a_file_first(stored, monkeypatch):
    def raced(name, **where):
        unlink(name, **where)
        if name == "index.sqlite":
            unlink(name, **where)

    unlink = os.unlink
    monkeypatch.setattr(os, "unlink", raced)
    with hitherto.open(stored) as db:
        db.run('erase "Dana"')
        assert b"Dana" not in stored_bytes(stored)


def test_an_erasure_that_a_crash_cut_short_is_finished_on_opening(stored):
    script = """
from hitherto.store.disk.backend import DiskStore
DiskStore.compact = lambda _: os._exit(0)
hitherto.open(sys.argv[1]).run('erase "Dana"')"""
    python(script, stored)
    assert b"Dana" in stored_bytes(stored)
    with hitherto.open(stored):
        assert b"Dana" not in stored_bytes(stored)


@pytest.mark.slow
def test_sqlite_with_a_limit_of_999_variables(stored, monkeypatch):
    def limited(target, connect=writer.connect):
        (connection := connect(target)).setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
        return connection

    monkeypatch.setattr(writer, "connect", limited)
    with hitherto.open(stored) as db:
        db.import_table(
            [{"person": f"p{n}", "thing": "tea"} for n in range(1100)], predicate="likes"
        )
    file(stored, "*.sqlite").unlink()
    assert_whole(stored, 1101)


@pytest.mark.slow
def test_a_limit_on_address_space(stored):
    script = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30, 4 * 2**30))
with hitherto.open(sys.argv[1]) as db:
    db.run('assert likes("Ann", "tea")')
    print(db.cypher("MATCH (s:Statement) RETURN count(*) AS n")[0].n)
    os.environ["HITHERTO_KUZU_MEMORY"] = "8000"
    try:
        db.check(repair=True)
    except hitherto.StoreError as error:
        print(error)"""
    out = python(script, stored)
    assert out.startswith("2\n") and "lower HITHERTO_KUZU_MEMORY" in out


@pytest.mark.slow
def test_closed_stores_give_their_memory_back(stored):
    script = """
import psutil
def resident_after(names):
    stores = [hitherto.open(sys.argv[1] + name) for name in names]
    for db in stores:
        db.run('assert "{Ann} is here"')
    held = psutil.Process().memory_info().rss
    for db in stores:
        db.close()
    return held >> 20, psutil.Process().memory_info().rss >> 20
print(resident_after("a")[1], *resident_after("bcde"))"""
    first, held, closed = map(int, python(script, stored).split())
    assert max(held, closed) < first + 62


@pytest.mark.parametrize(
    "place",
    ["mysql://u:hunter2@h/db", "neo4j+s://u:hunter2@h", "host=h password=hunter2"],
)
def test_a_url_never_becomes_a_folder(place, cli, tmp_path):
    for call in (hitherto.open, hitherto.open().backup):
        with pytest.raises(hitherto.InvalidError, match="a store is a directory") as refusal:
            call(place)
        assert "hunter2" not in str(refusal.value)
    for command in ("run '{}' -", "query '{}' schema", "serve '{}' --port 0", "check '{}'"):
        assert "hunter2" not in cli(command.format(place), 'add "x"', status=1).err
    assert not list(tmp_path.iterdir())
