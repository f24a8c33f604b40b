"""Destroying erased bytes, and finding and mending what was changed by hand."""

import pytest

import hitherto
from helpers import WORK, column
from hitherto.store.postgres import backend, compaction
from postgres_server import postgres_server

pytestmark = pytest.mark.postgres


@pytest.fixture(scope="module")
def alone():
    """A server on which no other test's transaction keeps old rows alive."""
    with postgres_server(fsync="off") as server:
        yield server


def is_in_tables(server, text):
    server.sql("CHECKPOINT")
    files = (file for file in (server.data / "base").rglob("*") if file.is_file())
    return any(text.encode() in file.read_bytes() for file in files)


def remembered(server, name):
    db = hitherto.open(server.url(), embedder=lambda texts: [[1, 2]] * len(texts))
    for number in range(40):
        db.remember(f"I like tea {number}.", speaker=name if number % 2 else "Dana")
    db.recall("tea")
    server.sql("ANALYZE")
    assert is_in_tables(server, name)
    return db


def test_an_erasure_leaves_no_byte_in_a_small_stores_tables(alone):
    with remembered(alone, "Zebulon") as db:
        assert not db.run('erase "Zebulon"').notices
        assert not is_in_tables(alone, "Zebulon") and db.recall("tea").hits and db.check() == []


def test_a_large_store_is_told_that_compact_is_due(alone, monkeypatch, caplog):
    monkeypatch.setattr(compaction, "QUICK_BYTES", 1000)
    with remembered(alone, "Yevgenia") as db:
        assert "its bytes stay until `compact`" in db.run('erase "Yevgenia"').notices[0]
        with db.transaction():
            db.run('erase "Dana"')
        assert "its bytes stay until `compact`" in caplog.text
        assert is_in_tables(alone, "Yevgenia")
        db.compact()
        assert not is_in_tables(alone, "Yevgenia")


def test_bytes_that_an_older_transaction_can_see_are_not_said_to_be_gone(alone, monkeypatch):
    monkeypatch.setattr(backend, "_PATIENCE", 0.2)
    monkeypatch.setattr(backend, "_PATIENCE_AFTER_ERASURE", 0.2)
    with remembered(alone, "Xanthippe") as db:
        with alone.connect() as other:
            other.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
            assert "an older transaction" in db.run('erase "Xanthippe"').notices[0]
            with pytest.raises(hitherto.BusyError, match="an older transaction"):
                db.compact()
        db.compact()
        assert not is_in_tables(alone, "Xanthippe")


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        ("DELETE FROM {}._filing WHERE facet > 0", "not filed as they should be"),
        ("UPDATE {}._row SET replaced_at = 0 WHERE kind = 1", "whose columns are wrong: 2"),
        (
            "UPDATE {}._row SET body = 'x' WHERE kind = 3",
            "that cannot be read, or have been changed: 3",
        ),
        ("UPDATE {}._row SET body = replace(body, 'Acme', 'Ajax') WHERE kind = 3", "does not give"),
        ("DELETE FROM {}._row WHERE kind = 2", "not filed as they should be"),
        ("DELETE FROM {}._head WHERE space = 'default'", "does not match its rows"),
    ],
)
def test_check_finds_and_repair_mends(postgres, url, harm, words):
    with hitherto.open(url) as db:
        db.run(WORK + 'assert works_at("Dana", "Acme"); assert likes("Dana", "tea")')
    postgres.sql(harm.format(url.rpartition("=")[2]))
    with hitherto.open(url) as db:
        assert words in "\n".join(db.check())
        assert words in "\n".join(db.check(repair=True))
        assert db.check() == []
        assert sorted(column(db, 'about "Dana"')) == ["Dana likes tea", "Dana works at Acme"]


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        ("UPDATE {}._row SET body = 'x'", "cannot be read"),
        ("UPDATE {}._row SET body = replace(body, '500', '900')", "have been changed: 1"),
        ("DELETE FROM {}._row", "has lost claims: 1"),
    ],
)
def test_a_damaged_claim_is_found_and_never_taken_for_the_truth(postgres, url, harm, words):
    with hitherto.open(url) as db:
        db.remember("It costs 500 euros.")
        postgres.sql(harm.format(url.rpartition("=")[2]) + " WHERE body LIKE '%euros%'")
        with pytest.raises(hitherto.StoreError, match="restore a backup"):
            db.check(repair=True)
        assert words in "\n".join(db.check())


def test_the_clock_is_the_servers_and_can_be_mended(postgres, url):
    def set_clock(years):
        now = f"(extract(epoch FROM clock_timestamp() + interval '{years} years') * 1e6)::bigint"
        name = f"{url.rpartition('=')[2]}._clock()"
        postgres.sql(f"CREATE OR REPLACE FUNCTION {name} RETURNS bigint RETURN {now}")

    with hitherto.open(url) as db:
        set_clock(10)
        db.run(WORK + 'assert likes("Ann", "tea")')
        set_clock(0)
        assert "--mend-clock" in db.query("find *").notices[0]
        assert db.check(mend_clock=True) and db.check() == []
        assert column(db, "find * known-at now") == ["Ann likes tea"]


def test_an_erased_spaces_name_is_in_no_file(alone):
    with remembered(alone, "Wilhelmina") as db:
        for number in range(20):
            db.space("user-7351").remember(f"Remark {number}.")
        alone.sql("ANALYZE")
        db.run('erase space "user-7351"')
        assert not is_in_tables(alone, "user-7351")
