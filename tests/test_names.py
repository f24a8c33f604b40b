"""Entity resolution."""

import numpy as np
import pytest

import hitherto
from helpers import column, table
from models import own, says


@pytest.fixture(scope="module")
def known():
    people = "Robert Quillan; Ingrid Sævik; Martin Oduya Jr.; Theodora Vance; Jon Snow; Jon Snow"
    things = "Harbor Lights Brewing Company; International Bureau of Tides; Apollo 11; Dock 14"
    with hitherto.open() as db:
        db.run("entity Person; entity Thing")
        for type, names in (("Person", people), ("Thing", things)):
            for number, name in enumerate(names.split("; ")):
                db.run(f"add {type} $name as @{type}{number}", name=name)
        yield db


@pytest.mark.parametrize(
    ("name", "type", "accepted"),
    [
        ("robert quillan", "Person", "Robert Quillan"),
        ("Bob Quillan", "Person", "Robert Quillan"),
        ("Quillan, Robert", "Person", "Robert Quillan"),
        ("Dr. Robert J. Quillan", "Person", "Robert Quillan"),
        ("Ingrid Saevik", "Person", "Ingrid Sævik"),
        ("Theodora Vacne", "Person", "Theodora Vance"),
        ("Harbor Lights Brewing Co.", "Thing", "Harbor Lights Brewing Company"),
        ("Harbour Lights Brewing", "Thing", "Harbor Lights Brewing Company"),
        ("Robert Quillan", "Thing", None),
        ("Roberta Quillan", "Person", None),
        ("Martin Oduya Sr.", "Person", None),
        ("Apollo 12", "Thing", None),
        ("Dock 15", "Thing", None),
        ("Jon Snow", "Person", None),
        ("Vance", "Person", None),
    ],
)
def test_what_is_accepted(known, name, type, accepted):
    found = [c.entity.name for c in known.resolve(name, type) if c.accepted]
    assert found == [accepted] * bool(accepted)


def test_an_acronym_is_a_candidate(known):
    assert known.resolve("IBT", "Thing")[0].entity.name == "International Bureau of Tides"


def test_neighbours_and_dates_tell_namesakes_apart(db):
    db.run("""add Person "Jon Snow" as @old; add Person "Jon Snow" as @new
        assert works_at(@old, "Mint") from 1850 until 1860
        assert works_at(@new, "Acme") from 2019""")
    for context, id in (({"beside": ["Mint"]}, "old"), ({"at": 2020}, "new")):
        best = db.resolve("Jon Snow", "Person", **context)[0]
        assert (best.entity.id, best.accepted) == (id, True)


def test_a_match_can_be_seen_and_undone_for_good(db):
    db.run('assert works_at("Dana Whitfield", "Acme") learned 2020')
    [notice] = db.remember("Dana Whitfeild likes tea.").notices
    assert 'to be "Dana Whitfield"' in notice
    assert table(db, "matches return name, other_name, status") == [
        ("Dana Whitfeild", "Dana Whitfield", "accepted")
    ]
    db.run('unmerge "Dana Whitfeild"')
    db.remember("Dana Whitfeild likes gin.")
    assert len(db.query('about "Dana Whitfield"')) == 1
    assert not db.sweep()


def test_a_doubtful_name_is_new_with_a_suggestion_to_review(cli):
    with hitherto.open("s") as db:
        db.remember("Theodora Vance works at Acme.")
        db.remember("Vance lives in Oslo.")
        assert table(db, "matches return name, status") == [("Vance", "suggested")]
    result = cli("review s", "y\n")
    assert "Vance lives in Oslo" in result.out and "0 suggestions left" in result.err
    assert cli("query s 'about \"Theodora Vance\" return count(*)'").out.split()[-1] == "2"


def test_a_sweep_finds_what_structured_writes_left_apart(db):
    db.run('assert works_at("Robert Quillan", "Acme"); assert likes("Bob Quillan", "tea")')
    assert len(db.sweep(dry_run=True)) == 1 and not db.query("matches")
    db.sweep()
    assert column(db, "matches", "status") == ["suggested"]
    db.run('distinguish "Bob Quillan" from "Robert Quillan"')
    assert not db.sweep()


def test_a_fuzzy_import(db):
    rows = [
        {"person": name, "thing": thing}
        for name, thing in [("Robert Quillan", "tea"), ("Bob Quillan", "gin")]
    ]
    db.import_table(rows, predicate="likes", fuzzy=True)
    assert len(db.query('about "Robert Quillan"')) == 2


def entities_after(opening, labels):
    llm = hitherto.ScriptedLLM(*(says(own(label[1:3], label)) for label in labels))
    db = opening(
        llm=llm, embedder=lambda texts: np.random.default_rng().normal(size=(len(texts), 8))
    )
    for label in labels:
        assert db.remember(label.replace("{", "").replace("}", "")).statements
    assert not db.query('matches where status = "accepted"')
    return sorted(row[0] for row in db.cypher("MATCH (e:Entity) RETURN e.name"))


def test_one_name_is_one_entity_whatever_its_vectors(opening):
    assert entities_after(opening, ["{QRB} funds the pier", "{QRB} hired {Tomas}"]) == [
        "QRB",
        "Tomas",
    ]


def test_numbers_keep_things_apart(opening):
    names = ["Dock 14", "Dock 15", "Valve K207", "Valve K208"]
    assert entities_after(opening, [f"{{{name}}} is fine" for name in names]) == names
