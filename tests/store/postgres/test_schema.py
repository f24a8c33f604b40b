"""A store in its schema: creating it, its format, the rights that it needs, and its views."""

import lzma
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from psycopg.types.range import Range

import hitherto
from helpers import ROOT, WORK, column
from hitherto.store.kuzu.migrations import current_format
from hitherto.store.postgres.schema import FORMAT
from postgres_server import PASSWORD, program
from samples import STORES, assert_opens_whole, unpacked

DUMPS = sorted(STORES.glob("format-*.sql.xz"))
TEAM = (ROOT / "examples/team.hto").read_text(encoding="utf-8")


def schema_of(url):
    return url.rpartition("=")[2]


def test_both_engines_write_one_format():
    assert current_format() == FORMAT


def test_the_current_format_has_a_sample():
    assert DUMPS[-1].name == f"format-{FORMAT}.sql.xz"


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.name)
def test_a_store_of_each_format_opens_whole(postgres, dump, tmp_path):
    name = dump.name.removesuffix(".sql.xz")
    postgres.sql(f'CREATE DATABASE "{name}" OWNER app')
    postgres.sql(lzma.decompress(dump.read_bytes()).decode(), name, user="app")
    unpacked(STORES / f"{name}.tar.xz", tmp_path)
    with hitherto.open(postgres.url("sample", name)) as db:
        assert_opens_whole(db, tmp_path)


def test_many_may_create_a_store_at_once(url):
    def write(number):
        with hitherto.open(f"{url}&application_name={number}") as db:
            db.run(WORK + 'assert likes("Ann", $n)', n=str(number))

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(write, range(8)))
    with hitherto.open(url) as db:
        assert (len(db.query("find likes()")), len(db.query("schema")), db.check()) == (8, 6, [])


def test_a_store_keeps_its_settings_and_one_too_new_is_untouched(postgres, url):
    hitherto.open(url, timezone="Europe/Oslo", strict=True).close()
    with pytest.raises(hitherto.StoreError, match="strict store was created with the time zone"):
        hitherto.open(url, timezone="UTC")
    postgres.sql(f"UPDATE {schema_of(url)}._store SET format = format + 1")
    with pytest.raises(hitherto.StoreError, match=f"has format {FORMAT + 1}, newer than"):
        hitherto.open(url)
    assert postgres.sql(f"SELECT format FROM {schema_of(url)}._store") == [(FORMAT + 1,)]


def test_a_store_that_is_made_anew_is_not_written_as_the_old_one(postgres, url):
    with hitherto.open(url) as old:
        postgres.sql(f"DROP SCHEMA {schema_of(url)} CASCADE")
        with hitherto.open(url, timezone="Asia/Tokyo") as new:
            new.run('assert "{Ann} is here"')
            for call in (old.query, old.run):
                with pytest.raises(hitherto.StoreError, match="dropped or replaced"):
                    call("find *" if call == old.query else 'add "Bo"')


def test_a_schema_that_has_one_of_our_names_is_left_as_it_is(postgres):
    postgres.sql("CREATE SCHEMA theirs; CREATE TABLE theirs.entity (id int)", user="app")
    with pytest.raises(hitherto.StoreError, match='"entity" already exists; name an empty schema'):
        hitherto.open(postgres.url("theirs"))
    assert postgres.sql("SELECT 1 FROM pg_tables WHERE schemaname = 'theirs'") == [(1,)]


def test_the_rights_that_the_manual_gives_are_enough(postgres):
    page = (ROOT / "docs/how-to/postgres.md").read_text(encoding="utf-8")
    for role in ("owner", "worker", "analyst"):
        postgres.sql(f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'")
    postgres.sql("CREATE SCHEMA hitherto AUTHORIZATION owner")
    owner, worker, analyst = (
        postgres.url("hitherto").replace("//app", f"//{role}")
        for role in ("owner", "worker", "analyst")
    )
    hitherto.open(owner).close()
    with pytest.raises(hitherto.StoreError, match="may not do that.*permission denied"):
        hitherto.open(worker)
    postgres.sql("".join(re.findall(r"^GRANT .*", page, re.MULTILINE)), user="owner")
    with hitherto.open(worker) as db:
        db.run(TEAM)
        assert "only the role that owns" in db.run('erase "Alex"').notices[0]
        with pytest.raises(hitherto.StoreError, match="the rest of the script was committed"):
            db.run('assert "{Ann} is here"; compact')
        assert db.check() == []
    with hitherto.open(analyst, read_only=True) as db:
        assert db.recall("Where does Dana work?").hits
    with hitherto.open(analyst) as db, pytest.raises(hitherto.StoreError, match="may not do that"):
        db.run('assert "{Ann} is here"')


def test_a_server_whose_defaults_are_others(postgres):
    postgres.sql("CREATE DATABASE odd OWNER app")
    for setting in (
        "default_transaction_isolation = serializable",
        "search_path = ''",
        "timezone = 'Asia/Kolkata'",
        "datestyle = german",
        "bytea_output = escape",
    ):
        postgres.sql(f"ALTER DATABASE odd SET {setting}")
    with hitherto.open(postgres.url(database="odd"), embedder=lambda t: [[1, -1]] * len(t)) as db:
        space = db.space("O'Dell \\ 100% $1 {x}; --")
        space.run(TEAM)
        assert space.recall("Where does Dana work?").hits and db.check() == []


def test_a_dump_restores_whole(postgres, url):
    with hitherto.open(url) as db:
        db.run(TEAM)
        before = column(db, "find *")
    postgres.sql("CREATE DATABASE restored OWNER app")
    address = url.partition("?")[0]
    dump = subprocess.check_output([program("pg_dump"), "-Fc", "-n", schema_of(url), address])
    restored = address.removesuffix("app") + "restored"
    subprocess.run([program("pg_restore"), "-e", "-d", restored], input=dump, check=True)
    with hitherto.open(postgres.url(schema_of(url), "restored")) as db:
        assert column(db, "find *") == before
        db.run('assert "{Ann} is here"')
        assert db.check() == []


def test_cypher_points_to_the_views(url):
    with hitherto.open(url) as db, pytest.raises(hitherto.InvalidError) as raised:
        db.cypher("RETURN 1")
    assert "for embedded stores" in str(raised.value)
    assert f"{schema_of(url)}.statement" in str(raised.value)


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def test_the_views_have_the_graph(postgres, url):
    def select(query):
        return postgres.sql(query.replace("FROM ", f"FROM {schema_of(url)}."))

    with hitherto.open(url) as db:
        db.run(WORK + 'fact born "{who} was born on {day:date} as {name:text}, at {kg:number}"')
        db.run(
            """assert works_at("Dana", "Acme") from 2019 as #a source "hr" learned 2020-01-01
            assert works_at("Dana", "Globex") from 2023-03 as #b learned 2023-04-01
            assert born("D.", 1990-05, $name, 3.5) from -9000 as #c
            assert likes("Ur", "flint") from -9000 until -8000 as #d
            merge "D." into "Dana"; link #a causes #b""",
            name="a\0b\\u0000",
        )
    last_of_2019, march = utc(2019, 12, 31, 23, 59, 59, 999999), utc(2023, 3, 1)
    assert select(
        "SELECT valid, certainly_valid, known FROM statement WHERE id = 'a' ORDER BY 3"
    ) == [
        (Range(utc(2019, 1, 1)), Range(last_of_2019), Range(utc(2020, 1, 1), utc(2023, 4, 1))),
        (
            Range(utc(2019, 1, 1), utc(2023, 3, 31, 23, 59, 59, 999999)),
            Range(last_of_2019, march),
            Range(utc(2023, 4, 1)),
        ),
    ]
    assert select("SELECT valid @> now() FROM statement WHERE id = 'c'") == [(True,)]
    assert select(
        "SELECT valid < tstzrange(now(), NULL) AND NOT isempty(valid) FROM statement WHERE id = 'd'"
    ) == [(True,)]
    assert select("SELECT role, value, period FROM statement_value ORDER BY position") == [
        ("day", "1990-05", Range(utc(1990, 5, 1), utc(1990, 6, 1))),
        ("name", "a\ufffdb\\u0000", None),
        ("kg", 3.5, None),
    ]
    ids = dict(select("SELECT name, id FROM entity WHERE current"))
    assert select(
        "SELECT role, entity FROM participant WHERE statement = 'b' ORDER BY position"
    ) == [
        ("person", ids["Dana"]),
        ("employer", ids["Globex"]),
    ]
    assert select("SELECT entity, root FROM merger") == [(ids["D."], ids["Dana"])]
    assert select("SELECT tail, kind, head FROM link") == [("a", "causes", "b")]
    assert select("SELECT statement FROM support WHERE source = 'hr'") == [("a",)]
    assert select("SELECT kind FROM declaration WHERE name = 'met'") == [("event",)]
    query = "SELECT learned_at, op, body ->> 'id' FROM claim WHERE origin ->> 'source' = 'hr'"
    assert (utc(2020, 1, 1), "assert", "a") in select(query)


def test_pgvector_holds_the_vectors_where_it_is_installed(postgres):
    if not postgres.sql("SELECT 1 FROM pg_extension WHERE extname = 'vector'", "vectors"):
        pytest.skip("pgvector is not installed")
    url = postgres.url(database="vectors")
    with hitherto.open(url, embedder=lambda texts: [[1, -("tea" in t)] for t in texts]) as db:
        db.remember("Some tea.", id="tea")
        db.remember("Some gin.", id="gin")
        db.embed()
    query = f"SELECT id, vector::text FROM {schema_of(url)}.embedding ORDER BY vector <=> '[1,-1]'"
    assert postgres.sql(query, "vectors") == [("tea", "[127,-127]"), ("gin", "[127,0]")]
