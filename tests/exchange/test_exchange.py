"""The ways out, read back by other people's readers."""

import csv
import io

import networkx
import pandas
import pytest
import rdflib

import hitherto
from helpers import table

NASTY = '=1+1 <a href="x">&\x1b[2J'


@pytest.fixture
def full(db):
    db.run(
        """
        fact paid "{who:Person} paid {amount:number} on {day:date}[ {text:text}]"
        assert works_at("Dana", "Acme") from 2019 learned 2020 source "hr" as #acme
        assert works_at("Dana", "Globex") from 2023-03 learned 2023-03-20 as #globex
        correct #globex from 2023-05-01T09:00+02:00 learned 2023-06
        assert met(["Dana", "D. Two"], "Oslo") on 2024-Q2 as #met
        assert paid("Dana", 5, 2020-01-02, "x"); assert paid("Dana", -0.5, -0043)
        assert likes("Dana", $nasty) from always
        assert "{Dana} hums" status planned
        merge "D. Two" into "Dana"; link #met causes #globex
        """,
        nasty=NASTY,
    )
    db.space("other").remember("I work at Initech.", speaker="Bo", id="m1")
    return db


def exported(db, format, **clauses):
    file = io.BytesIO()
    db.export(file, format, **clauses)
    return io.BytesIO(file.getvalue())


def test_claims_carry_the_whole_history(full, tmp_path):
    count = full.export(tmp_path / "all.jsonl")
    with hitherto.open() as copy:
        assert copy.import_claims(tmp_path / "all.jsonl") == count
        for query in ("changes", "why #globex", "schema", "find * return id, recorded_at, story"):
            assert table(copy, query) == table(full, query)
        assert copy.space("other").recall("Initech") == full.space("other").recall("Initech")
        assert copy.import_claims(tmp_path / "all.jsonl") == 0


def test_one_space_moves_into_a_store_that_has_others(full, tmp_path):
    full.space("other").export(tmp_path / "other.jsonl")
    assert "Dana" not in (tmp_path / "other.jsonl").read_text()
    full.space("third").import_claims(tmp_path / "other.jsonl")
    assert table(full.space("third"), "find * return text") == [("Bo works at Initech",)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('{"claims":', '{"claims":1', "not whole"),
        ('"format":2', '"format":99', "newer"),
        ('"timezone":"UTC"', '"timezone":"Europe/Oslo"', "time zone"),
        ('"op":"merge"', '"op":"marge"', r"line \d+: not a claim"),
        ('"predicate":"met"', '"predicate":"meet"', "no predicate `meet`"),
        ('["amount",5]', '["amount","5"]', "does not fit"),
        ('"employer","e', '"employer","x', "no earlier line adds"),
        ('"2019"]', '"1999"]', "not its own"),
        ('"learned":"2020', '"learned":"9020', "future"),
        ('"id":"acme"', '"id":""', "cannot be empty"),
    ],
)
def test_a_damaged_claims_file_is_refused_whole(full, tmp_path, old, new, message):
    text = exported(full, "claims").read().decode()
    assert old in text
    (tmp_path / "bad.jsonl").write_text(text.replace(old, new), encoding="utf-8")
    with hitherto.open() as copy:
        with pytest.raises(hitherto.FileError, match=message):
            copy.import_claims(tmp_path / "bad.jsonl")
        assert not copy.query("schema")


def test_csv_is_safe_for_a_spreadsheet(full):
    rows = list(csv.DictReader(io.TextIOWrapper(exported(full, "csv"), "utf-8")))
    assert {row["thing"] for row in rows} == {"", '\'=1+1 <a href="x">&\\x1b[2J'}
    assert {row["amount"] for row in rows} == {"", "5", "-0.5"}
    assert "x" in {row["role.text"] for row in rows}


def test_parquet_at_a_time(full):
    frame = pandas.read_parquet(exported(full, "parquet", as_of="2023-04", known_at="2023-04"))
    assert frame[["id", "employer", "valid_from"]].values.tolist() == [
        ["globex", "Globex", "2023-03"]
    ]
    whole = pandas.read_parquet(exported(full, "parquet"))
    assert NASTY in set(whole.thing) and set(whole.amount.dropna()) == {5, -0.5}


def test_parquet_and_pandas_have_ids_and_timestamps(db):
    db.run("""add Person "Bo" as @a; add Person "Bo" as @b
        assert likes(@a, "tea") from 2019-03; assert likes(@b, "tea") from -0044""")
    answer = db.query(
        "find likes(?person) return ?person, valid_from, valid_to order by ?person.id"
    )
    parquet = pandas.read_parquet(exported(db, "parquet")).sort_values("person.id")
    for frame in (answer.to_pandas(typed=True), parquet):
        assert list(frame["person.id"]) == ["a", "b"]
        assert list(frame["valid_from"]) == ["2019-03", "-0044"]
        assert list(frame["valid_from.end"].dropna()) == [pandas.Timestamp("2019-04", tz="UTC")]
        assert frame["valid_to.start"].dt.year.isna().all()


@pytest.mark.parametrize("number", [1234567.89, 0.1 + 0.2, 1e-300, -2.5e300])
def test_turtle_keeps_every_digit(empty, number):
    empty.run('fact has "{who} has {n:number}"; assert has("Bo", $n)', n=number)
    graph = rdflib.Graph().parse(exported(empty, "turtle"), format="turtle")
    assert [row.n.value for row in graph.query("SELECT ?n { ?s role:has.n ?n }")] == [number]


def test_graphml(full):
    graph = networkx.read_graphml(exported(full, "graphml"))
    met = graph["statement:default:met"]
    assert {graph.nodes[node]["label"] for node in met} == {"Dana", "Oslo", "Dana works at Globex"}
    assert graph.nodes["statement:default:acme"]["ended"] == "superseded"


def test_turtle(full):
    graph = rdflib.Graph().parse(exported(full, "turtle"), format="turtle")
    query = """SELECT ?name ?year ?source WHERE {
        ?job a predicate:works_at ; role:works_at.employer/rdfs:label ?name ;
            time:hasTime/time:hasBeginning/time:inXSDgYear ?year ;
            prov:wasDerivedFrom/rdfs:label ?source .
        role:works_at.employer a owl:ObjectProperty ; rdfs:range type:Company }"""
    assert [tuple(map(str, row)) for row in graph.query(query)] == [("Acme", "2019", "hr")]
    assert rdflib.Literal(NASTY) in set(graph.objects())


@pytest.mark.parametrize("format", ["claims", "csv", "parquet", "graphml", "turtle"])
def test_an_empty_store(empty, format):
    assert empty.export(io.BytesIO(), format) == 0


def test_a_failed_export_leaves_the_old_file(full, tmp_path):
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(hitherto.InvalidError):
        full.export(tmp_path / "out.csv", as_of="2023-02-30")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_an_export_never_replaces_a_file_of_a_store(full, tmp_path):
    store = tmp_path / "team"
    with hitherto.open(store) as team:
        team.run('assert "{Bo} is in"')
    own = {file: file.read_bytes() for file in store.rglob("*") if file.is_file()}
    assert len(own) > 3
    for file in own:
        with pytest.raises(hitherto.FileError, match="it is part of a store"):
            full.export(file, "claims")
    assert {file: file.read_bytes() for file in own} == own
    for allowed in (store / "all.jsonl", tmp_path / "hitherto.json"):
        assert full.export(allowed, "claims") == full.export(allowed, "claims") > 0
