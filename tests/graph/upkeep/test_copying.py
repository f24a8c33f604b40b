"""`copy` moves a whole store, with its history, between any two kinds of place."""

import io

import pytest

import hitherto
from helpers import ROOT, served, table
from hitherto.graph.upkeep import copying


def embedder(texts):
    embedder.texts += texts
    return [[len(text), 1] for text in texts]


def fill(store):
    with hitherto.open(store, timezone="Europe/Oslo", embedder=embedder) as db:
        db.run((ROOT / "examples/team.hto").read_text(encoding="utf-8"))
        then = db.recall("Dana").recorded_at
        db.run('erase "Oslo" deferred; fact lives_in "{person:Person} lives in {place:Place}"')
        db.space("own", own_ontology=True).remember("I like tea.", speaker="Ann", at="2020-01-01")
    return then


def state(store, then):
    with hitherto.open(store, embedder=embedder) as db:
        db.embed()
        db.export(claims := io.BytesIO())
        return claims.getvalue(), table(db, "find * recorded-at $t", t=then), db.check()


def test_there_and_back(cli, new_store, path, tmp_path):
    embedder.name, embedder.texts = "lengths", []
    then, there, back = fill(path), new_store(), tmp_path / "back"
    before = state(path, then)
    embedder.texts = []
    assert "and checked" in cli(f"copy {path} {there}").err
    cli(f"copy {there} {back}")
    assert state(there, then) == state(back, then) == before
    assert set(embedder.texts) == {"ready"}, "the vectors came along"
    assert "there is already a store" in cli(f"copy {path} {there}", status=1).err
    assert "there is no store" in cli(f"copy {new_store()} {new_store()}", status=1).err
    assert state(there, then) == before


def test_a_served_store_is_copied(db, new_store):
    db.run('assert likes("Ann", "tea")')
    with served(db) as address, hitherto.connect(address) as client:
        client.backup(there := new_store())
    with hitherto.open(there) as copy:
        assert table(copy, "find *") == table(db, "find *")


def test_a_copy_that_differs_is_refused_and_leaves_no_directory(url, path, monkeypatch):
    monkeypatch.setattr(copying, "ledgers", lambda *given, all=copying.ledgers: [*all(*given)][:-1])
    with hitherto.open(url) as db:
        db.run('assert "{Ann} is here"')
        with pytest.raises(hitherto.StoreError, match="differs"):
            db.backup(path)
    assert not any(path.parent.iterdir())
