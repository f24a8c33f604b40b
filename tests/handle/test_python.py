"""The handle: classes, transactions, spaces, results, Cypher and asyncio."""

import asyncio
import enum
import re
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone

import pytest

import hitherto
from helpers import BOTH_WAYS, column, table


class Person(hitherto.Entity): ...


class Organization(hitherto.Entity): ...


class Company(Organization): ...


class WorksAt(hitherto.Fact, label="{person} works at {employer}", one="employer", per="person"):
    person: Person
    employer: Organization


class Dined(hitherto.Event, label="{guests} dined[ for {price}][, booked {booked}]"):
    guests: list[Person]
    price: float | None = None
    booked: date | None = None


def job(employer):
    return WorksAt(person=Person(name="Dana"), employer=Company(name=employer))


@BOTH_WAYS
def test_classes_in_and_typed_results_out(empty):
    empty.define(WorksAt)
    empty.add(job("Acme"), valid_from="2019", source="hr")
    id = empty.add(job("Globex"), valid_from=date(2023, 5, 1))
    [found] = empty.find(WorksAt, person="Dana", as_of="2023-04-01")
    assert isinstance(found, WorksAt) and isinstance(found.employer, Company)
    assert (found.employer.name, str(found.valid_to), found.sources) == (
        "Acme",
        "2023-05-01",
        ("hr",),
    )
    assert [f.id for f in empty.find(WorksAt, person=found.person, as_of=2024)] == [id]
    assert column(empty, "schema", "declaration")[-1] == (
        'fact works_at "{person:Person} works at {employer:Organization}" one employer per person'
    )


@BOTH_WAYS
def test_several_optional_and_dated_fields(empty):
    guests = [Person(name="Ann"), Person(name="Bo")]
    empty.add(Dined(guests=guests, booked=date(2024, 4, 1)), on="2024-05")
    [found] = empty.find(Dined, guests="Bo")
    assert (found.text, found.price, found.booked) == (
        "Ann and Bo dined, booked 2024-04-01",
        None,
        date(2024, 4, 1),
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda db: db.add(job("Acme"), valid_form="2019"), "did you mean `valid_from`"),
        (lambda db: db.add("Dana"), "cannot add a str"),
        (lambda db: db.define(dict), "not a subclass"),
        (lambda db: db.find(WorksAt, persn="Dana"), "did you mean `person`"),
        (lambda db: db.query("find * as-of $day", day=[2019]), "not a period"),
        (lambda db: db.query("about $who", who=5), "must be a name"),
        (lambda db: db.run(None), "must be text"),
        (lambda db: db.space(""), "cannot be empty"),
        (lambda db: hitherto.open(timezone="Mars/Olympus"), "not a time zone"),
    ],
)
@BOTH_WAYS
def test_wrong_calls(db, call, message):
    with pytest.raises(hitherto.InvalidError, match=message):
        call(db)


@BOTH_WAYS
def test_a_transaction_is_all_or_nothing(db):
    with pytest.raises(ZeroDivisionError), db.transaction():
        db.run('fact owns "{a} owns {b}"; assert owns("Dana", "a bike")')
        assert len(db.query("find owns()")) == 1
        raise ZeroDivisionError
    assert not db.query("find *")
    assert "owns" not in str(db.query("schema"))


@BOTH_WAYS
def test_a_failed_call_inside_a_transaction_leaves_the_rest(db):
    with db.transaction():
        db.run('assert likes("Dana", "tea")')
        with pytest.raises(hitherto.NotFoundError):
            db.run('assert likes("Dana", "gin"); retract #missing')
        db.run('assert likes("Dana", "chess")')
    assert column(db, "find likes(_, ?x)", "x") == ["chess", "tea"]
    assert len(set(column(db, "find *", "learned_at"))) == 1


@BOTH_WAYS
def test_spaces_stay_apart(db):
    alice, product = db.space("alice", reads=["product"]), db.space("product")
    product.run('assert works_at("Dana", "Acme") from 2019 as #job')
    alice.run('assert works_at("Dana", "Globex") from 2020')
    assert table(alice, 'find works_at("Dana", ?e) as-of 2021 return ?e, space') == [
        ("Acme", "product"),
        ("Globex", "alice"),
    ]
    assert column(product, "find works_at(_, ?e)", "e") == ["Acme"]
    assert not db.query("find *")
    assert not alice.query('find works_at(?p, "Acme"), works_at(?p, "Globex")')
    with pytest.raises(hitherto.NotFoundError):
        alice.run("retract #job")


def test_a_strict_store_stays_strict(path):
    hitherto.open(path, strict=True).close()
    with hitherto.open(path) as db, pytest.raises(hitherto.InvalidError, match="strict"):
        db.run('assert "{Dana} hums"')


def test_the_time_zone_is_the_stores(path, monkeypatch):
    with hitherto.open(path, timezone="Pacific/Auckland") as db:
        db.run('assert "{Dana} is in" from 2023-03-01 through 2023-03-01')
    monkeypatch.setenv("TZ", "America/Lima")
    with hitherto.open(path) as db:
        assert db.query("find *")[0].valid_from.start == datetime(2023, 2, 28, 11, tzinfo=UTC)
        assert db.query("find * as-of $t", t=datetime(2023, 3, 1, 23))
        assert not db.query("find * as-of $t", t=datetime(2023, 3, 1, 23, tzinfo=UTC))
    with pytest.raises(hitherto.StoreError, match="Pacific/Auckland"):
        hitherto.open(path, timezone="UTC")


def test_an_offset_survives_reopening_beside_a_naive_time(path):
    start = datetime(2023, 3, 1, 8, tzinfo=timezone(timedelta(hours=1)))
    with hitherto.open(path) as db:
        db.run('assert "{a} is on" from $t', t=start)
    with hitherto.open(path) as db:
        db.run('assert "{b} is on" from $t', t=datetime(2023, 3, 1, 9))
        assert [row.valid_from.start.hour for row in db.query("find *")] == [7, 9]


@BOTH_WAYS
def test_odd_text_comes_back_intact(db):
    team = db.space('team "a"')
    team.run('assert works_at("Dana", $firm)', firm="O'Dell \\ Sons")
    assert table(team, "find works_at(_, ?e) return ?e, space") == [("O'Dell \\ Sons", 'team "a"')]


@BOTH_WAYS
def test_results(db):
    db.run('assert works_at("Dana", $name) from 2019', name="<b>\x1b[2J")
    rows = db.query("find works_at(?p, ?e) return ?p, ?e, ?p.type, valid_from")
    assert rows.columns == ["p", "e", "p.type", "valid_from"]
    assert (rows[0].p.name, rows[0]["p.type"]) == ("Dana", "Person")
    assert rows.to_pandas().to_dict("records") == rows.to_dicts()
    assert "\x1b" not in repr(rows) + rows._repr_html_()
    assert "&lt;b&gt;" in rows._repr_html_()
    assert db.query("about $who", who=rows[0].e)


@BOTH_WAYS
@pytest.mark.embedded
def test_cypher_sees_the_bipartite_graph(db):
    db.run('assert met(["Ann", "Bo"], "Oslo") as #m; correct #m on 2020')
    query = """MATCH (s:Statement)-[p:PARTICIPANT]->(e:Entity) WHERE s.current AND s.id = $id
        RETURN p.role AS role, e.name AS name ORDER BY p.position"""
    assert list(map(tuple, db.cypher(query, id="m"))) == [
        ("people", "Ann"),
        ("people", "Bo"),
        ("place", "Oslo"),
    ]


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (n:Claim) DELETE n",
        "MATCH (n:Claim) SET n.op = 'x'",
        "DROP TABLE Link",
        "RETURN 1; DROP TABLE Link",
        "COPY (MATCH (n:Claim) RETURN n.op) TO 'claims.csv'",
        "WITH 1 AS x LOAD/**/FROM 'claims.csv' RETURN *",
        "CALL threads=1",
    ],
)
@BOTH_WAYS
@pytest.mark.embedded
def test_cypher_only_reads(db, query, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(hitherto.ReadOnlyError):
        db.cypher(query)
    assert db.cypher("MATCH (n:Claim {op: 'declare'}) RETURN count(*) AS n")[0].n == 6


@BOTH_WAYS
def test_asyncio(db):
    async def work():
        await asyncio.gather(*(db.aio.run('assert likes("Dana", $x)', x=str(n)) for n in range(5)))
        with pytest.raises(KeyError):
            async with db.aio.transaction():
                await db.aio.run('assert likes("Dana", "gin")')
                assert len(await db.aio.query("find *")) == 6
                raise KeyError
        return await db.aio.query("find *")

    assert len(asyncio.run(work())) == 5


def test_aio_has_every_call():
    calls = {name for name in dir(hitherto.Database) if not name.startswith("_")} - {"aio"}
    with hitherto.open() as db:
        assert calls - {"tools"} <= set(dir(db.aio))


@BOTH_WAYS
def test_a_closed_handle_says_so(db):
    space = db.space("a")
    db.close()
    with pytest.raises(hitherto.StoreError, match="closed"):
        space.query("find *")


def test_a_query_imports_nothing_heavy():
    script = """import sys, hitherto
hitherto.open().query("find *")
print(*{"openai", "pyarrow", "pydantic", "numpy", "pandas"} & sys.modules.keys())"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


@BOTH_WAYS
def test_rows_convert_and_compare(db):
    db.run('assert likes("Bo", "tea"); assert likes("Bo", "gin")')
    query = "find likes(?p, ?x) return ?p, ?x"
    rows = db.query(query)
    assert dict(rows[0]) == {**rows[0]} == {"p": rows[0].p, "x": rows[0].x}
    assert rows == db.query(query) and len({rows, db.query(query)}) == 1
    assert rows == hitherto.Rows(["p", "x"], map(list, rows), ["a notice"])
    for other in (rows[::-1], rows[:1], db.query(f"{query} as y"), [*rows]):
        assert rows != other
    assert db.query("find likes(_, ?keys) return ?keys")[0].keys.name == "gin"


@BOTH_WAYS
def test_every_type_that_a_call_returns_is_exported(db):
    db.run('assert likes("Bo", "tea")')
    recalled, [row] = db.recall("tea"), db.query("find likes(?p, _) as ?s")
    report = db.import_table([{"person": "Cy", "thing": ""}], predicate="likes", skip_bad=True)
    found = [recalled, recalled.hits[0], row.p, row.s, report, report.bad[0], db.resolve("Bo")[0]]
    found += [db.remember("Hi."), db.note("Hm."), db.ask("Bo?").usage, db.tools(), db.aio]
    for value in found:
        assert type(value) is getattr(hitherto, type(value).__name__)
    for name in (name for name in dir(hitherto.Database) if name[0] != "_"):
        returns = getattr(getattr(hitherto.Database, name), "__annotations__", {}).get("return", "")
        assert {*re.findall(r"[A-Z]\w+", returns)} <= {
            *hitherto.__all__,
            "None",
            "Self",
            "S",
            "Iterator",
        }


TICKETS = """fact ticket "{id:text} is {status:text}, {certain:boolean}"
assert ticket("T1", "open", false) as #t"""


@BOTH_WAYS
@pytest.mark.parametrize(
    ("name", "own", "built_in"),
    [("id", "T1", "t"), ("status", "open", "actual"), ("certain", False, True)],
)
def test_a_name_that_hides_a_built_in_field(empty, name, own, built_in):
    assert f"the role `{name}` of `ticket` hides" in " ".join(empty.run(TICKETS).notices)
    find = f"find ticket({name}: ?{name})"
    for query in (find, f"{find} return ?{name}"):
        [notice] = (rows := empty.query(query)).notices
        assert rows[0][name] == own and notice.startswith(f"?{name} hides the built-in")
    both = empty.query(f"{find} {re.search('`(return .*)`', notice)[1]}")
    assert ([*both[0]], both.notices) == ([own, built_in], [])
    [notice] = empty.query(f"find ticket() where {name} = $own", own=own).notices
    assert "not the role" in notice and empty.query(f"find ticket() return {name}").notices == [
        notice
    ]
    assert empty.query(f"find ticket({name}: ?x) where ?x = $own", own=own).notices == []


def test_a_table_whose_role_hides_a_built_in_field(empty):
    report = empty.import_table([{"a": "x", "id": "y"}], predicate="p", label="{a} has {id}")
    assert "the role `id` of `p` hides" in report.notices[0]


@BOTH_WAYS
def test_a_class_whose_roles_hide_built_in_fields(empty, caplog):
    class Ticket(hitherto.Fact, label="{id} is {status}"):
        id: str
        status: str

    empty.define(Ticket)
    empty.add(Ticket(id="T1", status="open"), id="t", status="planned")
    assert empty.find(Ticket, status="open") == []
    [found] = empty.find(Ticket, status="open", statement_status="planned")
    assert (found.id, found.status) == ("T1", "open")
    assert (found.statement_id, found.statement_status) == ("t", "planned")
    assert [record.message[:17] for record in caplog.records] == [
        "the role `id` of ",
        "the role `status`",
    ]


@BOTH_WAYS
def test_an_enum_or_an_entity_given_as_text_is_its_value(empty):
    state = enum.Enum("State", {"OPEN": "open"}, type=str).OPEN
    rows = [{"a": "x", "t": state}, {"a": "y", "t": hitherto.Entity(name="Dana")}]
    empty.import_table(rows, predicate="p", label="{a} has {t:text}")
    empty.run('assert p("z", $t)', t=state)
    assert sorted(column(empty, "find *")) == ["x has open", "y has Dana", "z has open"]
