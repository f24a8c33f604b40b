"""An ontology for each tenant, on top of the shared one, and who keeps the starter."""

import pytest
import rdflib

import hitherto
from helpers import BOTH_WAYS, column, served, stored_bytes

DIVORCING = 'fact divorcing "{person:Person} is divorcing {spouse:Spouse}"'


def schema(db):
    return " ".join(column(db, "schema", "declaration"))


@BOTH_WAYS
def test_what_a_tenant_declares_is_its_own_and_goes_with_its_space(db):
    own = db.space("a", own_ontology=True)
    own.run(DIVORCING + '; assert divorcing("Ann", "Bo"); assert likes("Ann", "tea")')
    assert "divorcing" in schema(db.space("a")) and "works_at" in schema(own)
    assert "ivorcing" not in schema(db) and "Spouse" not in schema(db.space("b"))
    assert column(db.space("b", reads=["a"]), "find divorcing()") == ["Ann is divorcing Bo"]
    assert db.check() == []
    assert "divorcing" not in str(db.run('erase space "a"; schema').to_dicts()) + schema(own)


def test_its_declarations_leave_no_byte_and_survive_a_claims_file(path, tmp_path):
    with hitherto.open(path) as db, hitherto.open() as copy:
        db.space("a", own_ontology=True).run(DIVORCING + '; assert divorcing("Ann", "Bo")')
        db.space("a").export(file := tmp_path / "claims.jsonl")
        db.run('erase space "a"')
        assert b"ivorcing" not in stored_bytes(path)
        for name in "xy":
            copy.space(name).import_claims(file)
        assert "divorcing" in schema(copy.space("y")) and not schema(copy) and copy.check() == []


def test_two_tenants_may_mean_different_things_by_one_name(db):
    a, b = (db.space(name, own_ontology=True) for name in "ab")
    for space in (a, b, db):
        space.run('assert likes("Ann", "tea") from 2001; assert likes("Ann", "gin") from 2002')
    a.run('fact likes "{person:Person} adores {thing}" one thing per person')
    a.run('fact rates "{who} rates {what}"; assert rates("Ann", "tea")')
    b.run('fact rates "the rate is {percent:number}"; assert rates(5)')
    db.run('fact rates "{bank} sets rates"')
    assert column(a, "find likes() as-of 2003") == ["Ann adores gin"]
    assert len(b.query("find likes() as-of 2003")) == len(db.query("find likes() as-of 2003")) == 2
    both = db.space("a", reads=["b"])
    assert set(column(both, "find rates()")) == {"Ann rates tea", "the rate is 5"}
    assert "`rates` is declared in another way" in both.query("find rates(?a, ?b)").notices[0]
    assert db.check() == []


def test_a_change_must_fit_what_each_space_has(db):
    own = db.space("a", own_ontology=True)
    own.run('entity Firm is Company; assert works_at("Ann", "Acme")')
    with pytest.raises(hitherto.InvalidError, match="would not fit"):
        own.run('fact works_at "{person:Person} works"')
    with pytest.raises(hitherto.InvalidError, match='cycle of types in the space "a"'):
        db.run("entity Company is Firm")


def test_a_tenants_shared_declaration_leaves_others_the_starter(empty):
    empty.space("a").tools().call("write", {"script": DIVORCING})
    assert "divorcing" in schema(empty.space("b"))
    mine = empty.space("a").remember("I live in Oslo.", speaker="Ann")
    assert "no predicate fits" in mine.notices[0] and "`use starter`" in mine.notices[0]
    assert not empty.space("b").remember("I live in Oslo.", speaker="Bo").notices
    assert column(empty.space("b"), "find lives_in()") == ["Bo lives in Oslo"]


def test_the_starter_beside_your_own(db):
    own = db.space("a", own_ontology=True)
    own.run("use starter")
    own.remember("I live in Oslo.", speaker="Ann")
    assert column(own, "find lives_in()") == ["Ann lives in Oslo"]
    assert "{employer:Company}" in schema(own) and "lives_in" not in schema(db)


def test_a_token_and_its_tools_keep_to_their_own_ontology(empty, tmp_path):
    (tokens := tmp_path / "t.toml").write_text('[a]\ntoken="t"\nspaces=["a"]\nown_ontology=true')
    with served(empty, tokens) as url, hitherto.connect(url, token="t") as client:
        client.space("a").run(DIVORCING)
        assert (
            client.tools().call("write", {"script": DIVORCING.replace(" is ", " was ")}) == "Done."
        )
    assert "was divorcing" in schema(empty.space("a")) and not schema(empty)


def test_the_flag_of_the_commands(cli):
    cli("run db - --space a --own-ontology", DIVORCING)
    assert "divorcing" in cli("query db schema --space a").out
    assert "divorcing" not in cli("query db schema").out


def test_reading_and_exporting_spaces_that_differ_on_a_predicate(empty, tmp_path):
    a, b = (empty.space(name, own_ontology=True) for name in "ab")
    a.run('fact owes "{x} owes {y}" one y per x; fact met "{p} met"; assert owes("A", "B")')
    b.run('fact owes "{y} owes {z} to {x}"; fact met "{p+} met"')
    b.run('assert owes("C", "tea", "D"); assert met(["C", "D"])')
    b.remember("C paid D, and owes nothing now.", extract=False)
    both = empty.space("a", reads=["b"])
    rows = both.query("find owes(?debtor, ?creditor) return ?debtor.name")
    assert [row[0] for row in rows] == ["A"] and "leaves its statements out" in rows.notices[0]
    assert "C owes tea to D" in both.recall("Who owes tea?").context
    for suffix in ("csv", "parquet", "ttl", "graphml"):
        assert both.export(tmp_path / f"all.{suffix}") == 3
    assert "C; D" in (tmp_path / "all.csv").read_text()
    properties = set(map(str, rdflib.Graph().parse(tmp_path / "all.ttl").predicates()))
    assert {"urn:hitherto:role:owes.x", "urn:hitherto:role:b:owes.x"} <= properties
