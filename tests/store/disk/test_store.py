"""A store on disk: its directory, its index, its upkeep, and what it survives."""

import json
import shutil
import sqlite3
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import pytest

import hitherto
import soak
from helpers import WORK, column, file, fingerprint, python, stored_bytes, table
from hitherto.handle.base import connection_of
from hitherto.store.disk.directory import Directory
from hitherto.store.disk.index.writer import Index
from hitherto.store.kuzu import migrations
from hitherto.store.kuzu.engine import Engine
from samples import STORES, assert_opens_whole, assert_same_answers, unpacked

SAMPLES = sorted(STORES.glob("format-*.tar.xz"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda p: file(p, "*.json").write_text('{"format": 999}'), "newer"),
        (lambda p: (f := file(p, "*.json")).write_text(f.read_text().replace("U", "T")), "damaged"),
        (lambda p: file(p, "*.json").write_text("{"), "damaged"),
        (lambda p: file(p, "*.json").unlink(), "lost its hitherto.json"),
        (lambda p: [file(p, name).unlink() for name in ("*.kuzu", "*.sqlite")], "a backup"),
        (
            lambda p: [file(p, n).write_bytes(b"junk" * 999) for n in ("*.kuzu", "*.sqlite")],
            "opened",
        ),
        (lambda p: (shutil.rmtree(p), p.mkdir(), (p / "thesis.tex").touch()), "not a Hitherto"),
        (lambda p: (shutil.rmtree(p), p.write_text("notes")), "is a file"),
    ],
)
@pytest.mark.parametrize("read_only", [False, True])
def test_what_cannot_be_opened_is_left_untouched(stored, spoil, message, read_only):
    spoil(stored)
    before = fingerprint(stored.parent)
    with pytest.raises(hitherto.StoreError, match=message):
        hitherto.open(stored, read_only=read_only)
    assert fingerprint(stored.parent) == before


def scribble(index):
    data = index.read_bytes()
    index.write_bytes(data[:8192] + b"\xff" * (len(data) - 8192))


@pytest.mark.parametrize("spoil", [Path.unlink, lambda f: f.write_bytes(b"junk" * 999), scribble])
@pytest.mark.parametrize("read_only", [False, True])
def test_a_lost_or_damaged_index_is_rebuilt(stored, spoil, read_only):
    spoil(file(stored, "*.sqlite"))
    with hitherto.open(stored, read_only=read_only) as db:
        assert column(db, 'about "Dana"') == ["Dana works at Acme"]
        assert db.check() == []


@pytest.mark.parametrize("read_only", [False, True])
def test_a_stale_index_catches_up(stored, read_only):
    old = file(stored, "*.sqlite").read_bytes()
    with hitherto.open(stored) as db:
        db.run('assert works_at("Dana", "Globex") from 2023')
        db.run('assert works_at("Dana", "Initech") from 2021 learned 2022')
    file(stored, "*.sqlite").write_bytes(old)
    with hitherto.open(stored, read_only=read_only) as db:
        assert column(db, 'timeline "Dana"', "valid_to") == ["2021", "2023", None]
        assert db.check() == []


@pytest.mark.parametrize("failing", ["changing", "commit"])
@pytest.mark.parametrize("error", [TypeError("a bug"), sqlite3.OperationalError("disk is full")])
def test_a_failure_that_is_no_damage_rebuilds_nothing_and_stores_nothing(
    stored, monkeypatch, failing, error
):
    with hitherto.open(stored) as db:
        with monkeypatch.context() as patch, pytest.raises((TypeError, hitherto.StoreError)):
            patch.setattr(Index, failing, Mock(side_effect=error))
            db.run("end #job on 2020")
        assert not any(log.read_bytes() for log in stored.rglob("*.log"))
        db.run("end #job on 2021")
        assert (column(db, "find *", "valid_to"), db.check()) == (["2021"], [])
    assert file(stored, "generation-*").name == "generation-1"


def test_check_finds_damage_and_repairs_it(stored):
    with closing(Engine(file(stored, "*.kuzu"))) as engine:
        engine.alter("MATCH (s:Statement) SET s.importance = 9")
        engine.alter("MATCH ()-[p:PARTICIPANT {position: 0}]->() DELETE p")
    with hitherto.open(stored) as db:
        assert [problem.split()[1] for problem in db.check(repair=True)] == ["table", "participant"]
        assert (db.check(), column(db, "find * return importance", "importance")) == ([], [5])


@pytest.mark.parametrize("on_disk", [True, False])
def test_backup(path, tmp_path, on_disk):
    with hitherto.open(path if on_disk else None, timezone="Asia/Tokyo") as db:
        db.run(WORK + 'assert likes("Dana", "tea")')
        db.backup(tmp_path / "copy")
        db.run('assert likes("Dana", "gin")')
        with pytest.raises(hitherto.StoreError):
            db.backup(tmp_path / "copy")
    with hitherto.open(tmp_path / "copy", timezone="Asia/Tokyo") as copy:
        assert (column(copy, "find *"), copy.check()) == (["Dana likes tea"], [])


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_a_store_of_each_format_opens_whole(sample, tmp_path):
    with hitherto.open(unpacked(sample, tmp_path)) as db:
        assert_opens_whole(db, tmp_path)


def test_a_released_store_is_read_where_it_cannot_be_upgraded(tmp_path):
    path = unpacked(SAMPLES[0], tmp_path)
    before, other_reader = fingerprint(path), Directory(path, read_only=True)
    with hitherto.open(path, read_only=True) as db:
        assert_same_answers(db, tmp_path)
        db.backup(tmp_path / "copy")
    other_reader.unlock()
    assert fingerprint(path) == before
    with hitherto.open(tmp_path / "copy") as db:
        assert db.query("find *") and db.check() == []


def test_the_current_format_has_a_sample():
    assert SAMPLES[-1].name == f"format-{migrations.current_format()}.tar.xz"


@pytest.mark.parametrize("read_only", [False, True])
def test_migrations_run_in_order_and_only_whole(stored, monkeypatch, read_only):
    def first(engine):
        engine.alter("ALTER TABLE Naming ADD colour STRING DEFAULT 'Red'")

    def second(engine):
        engine.alter("MATCH (n:Naming {name: 'Acme'}) SET n.name = n.colour")

    before, earlier = fingerprint(stored), migrations.MIGRATIONS
    monkeypatch.setattr(migrations, "MIGRATIONS", [*earlier, first, first])
    with pytest.raises(hitherto.StoreError):
        hitherto.open(stored, read_only=read_only)
    assert fingerprint(stored) == before
    monkeypatch.setattr(migrations, "MIGRATIONS", [*earlier, first, second])
    with hitherto.open(stored, read_only=read_only) as db:
        assert column(db, "find *") == ["Dana works at Red"]
    assert json.loads(file(stored, "*.json").read_text())["format"] == len(earlier) + 3


@pytest.mark.parametrize(
    "erasure", ['erase "Quillfern"', 'erase source "diary"', 'erase space "default"']
)
def test_erase_leaves_no_bytes(path, erasure):
    with hitherto.open(path) as db:
        db.run(WORK + 'assert likes("Quillfern", "tea") source "diary" because "Quillfern said so"')
        db.space("other").run('assert likes("Mira", "oboe")')
        assert b"uillfern" in stored_bytes(path)
        db.run(erasure)
        assert b"uillfern" not in stored_bytes(path)
        assert column(db.space("other"), "find *") == ["Mira likes oboe"]
        assert db.check() == []


@pytest.mark.slow
def test_killed_at_random_moments(tmp_path):
    assert soak.soak(tmp_path, rounds=3)["rounds"] == 3


@pytest.mark.parametrize("script", ["assert likes($name, $name)", "import", 'erase "Acme"'])
def test_a_full_disk(stored, script):
    out = python(
        """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
db = hitherto.open(sys.argv[1])
rows = [{"person": f"p{n}", "thing": "tea"} for n in range(999)]
resource.setrlimit(resource.RLIMIT_FSIZE, (200, resource.RLIM_INFINITY))
try:
    if sys.argv[2] == "import":
        db.import_table(rows, predicate="likes")
    else:
        db.run(sys.argv[2], name="x")
except hitherto.StoreError as error:
    print(error)
resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
db.run('assert likes("Dana", "tea")')
db.close()
""",
        stored,
        script,
    )
    assert "could not be" in out
    with hitherto.open(stored) as db:
        assert (column(db, "find *"), db.check()) == (["Dana works at Acme", "Dana likes tea"], [])


def test_a_read_only_folder(stored):
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(stored, Path(folder, "store"))
        for entry in (Path(folder), copy, *copy.rglob("*")):
            entry.chmod(0o555)
        out = python(
            """
import os
hitherto.open(sys.argv[1], read_only=True).query("find *")
if os.geteuid() == 0:
    os.setuid(65534)
print(len(hitherto.open(sys.argv[1], read_only=True).query("find *")))
try:
    hitherto.open(sys.argv[1])
except hitherto.StoreError as error:
    print(error)
""",
            copy,
        )
    assert out.startswith("1\n") and "Permission denied" in out


def test_readers_share_a_store_and_keep_writers_out(stored):
    script = """
print(len(hitherto.open(sys.argv[1], read_only=True).query("find *")))
try:
    hitherto.open(sys.argv[1])
except hitherto.StoreLockedError:
    print("locked")"""
    with hitherto.open(stored, read_only=True) as db:
        assert python(script, stored).split() == ["1", "locked"]
        with pytest.raises(hitherto.ReadOnlyError):
            db.run("retract #job")


def test_two_handles_on_one_path(stored):
    (link := stored.with_name("link")).symlink_to(stored)
    with hitherto.open(stored, read_only=True) as reader, hitherto.open(link) as writer:
        with hitherto.open(stored) as other:
            other.run('assert likes("Dana", "tea")')
        writer.run('assert likes("Dana", "gin")')
        assert len(reader.query("find *")) == 3
    with hitherto.open(stored) as db:
        assert len(db.query("find *")) == 3


def test_threads_keep_to_their_spaces_and_share_commits(stored):
    def write(colour, first):
        space = db.space(colour)
        for number in range(first, first + 50):
            space.run("assert likes($colour, $number)", colour=colour, number=str(number))
            if not number % 20:
                with pytest.raises(hitherto.NotFoundError):
                    space.run('assert likes("Intruder", "x"); retract #missing')

    colours = ["red", "blue"]
    with hitherto.open(stored) as db, ThreadPoolExecutor(8) as pool:
        list(pool.map(write, colours * 4, sorted([0, 50, 100, 150] * 2)))
        for colour in colours:
            counts = "find likes(?p) return ?p, count(*), count(distinct learned_at)"
            assert table(db.space(colour), counts) == [(colour, 200, 200)]
        assert connection_of(db).access.graph.store.index.position.version < 400
        assert db.check() == []


def test_readers_see_whole_transactions_only(stored):
    done = threading.Event()

    def read():
        seen = set()
        while not done.is_set():
            seen.add(len(db.query("find likes()")))
        return seen

    with hitherto.open(stored) as db, ThreadPoolExecutor(2) as pool:
        readers = [pool.submit(read), pool.submit(read)]
        try:
            for number in range(10):
                with db.transaction():
                    db.run('assert likes("Ann", $thing)', thing=str(number))
                    db.run('assert likes("Bo", $thing)', thing=str(number))
        finally:
            done.set()
        assert {count % 2 for reader in readers for count in reader.result()} == {0}
