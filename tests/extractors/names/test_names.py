"""Entity resolution."""

from itertools import cycle, product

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


def merges(db, *names, type="Company"):
    """Imports the names in order, and returns those that were taken for an earlier one."""
    for name in names:
        label = f"{{name:{type}}} is listed" if type else "{name} is listed"
        db.import_table([{"name": name}], predicate="listed", label=label, fuzzy=True)
    return column(db, 'matches where status = "accepted"', "name")


TWO_THINGS = """
prednisone | prednisolone
hydroxyzine | hydralazine
citalopram | escitalopram
prednisone sodium phosphate | prednisolone sodium phosphate
sodium chlorate | sodium chlorite
sodium hydrogen sulfate | sodium hydrogen sulfite
dimethyl ether | diethyl ether
cysteine | cystine
cysteine hydrochloride | cystine hydrochloride
butabarbital sodium | butobarbital sodium
benzine | benzyne
Hepatitis B vaccine | Hepatitis A vaccine
Interferon beta-1a | Interferon beta-1b
Vitamin D | Vitamin
EUR/USD | USD/EUR
EURUSD | EURAUD
EURUSD | USD/EUR
EUR/USD spot exchange rate | USD/EUR spot exchange rate
London to Paris | Paris to London
London-Paris night train | Paris-London night train
Flights from London to Paris | Flights to London from Paris
Arsenal v Chelsea | Chelsea v Arsenal
GOOG | GOOGL
BRK.A | BRK.B
AAPL stock | APPL stock
Oak Inc. (Class A) | Oak Inc. (Class C)
SKU-12-34 | SKU-34-12
Release 1.2 | Release 2.1
10.0.0.1 | 10.0.1.1
Division One | Division Two
anna@oak.example | ana@oak.example
anna.berg@oak.example | annaberg@oak.example
anna@oak.example | anna@oak.example.org
Anna Berg <anna@oak.example> | Anna Berg <ana@oak.example>
@marianne | @mariane
anna_berg | annaberg
oakmill.example | oak-mill.example
Austria | Australia
Bank of Austria | Bank of Australia
Bank of Niger | Bank of Nigeria
Colombia | Columbia
Dominica | Dominican
Stafford General Hospital | Stamford General Hospital
York | University of York
Supreme Court | Supreme Court of Canada
Crown | Crown of Italy
Avon-Dale to Leeds | Leeds to Avondale
Ferry of Leeds-York | York Leeds Ferry
Chief of Naval Staff | Vice Chief of Naval Staff
Harbour Tales | More Harbour Tales
Grand Cross | Commander Grand Cross
Air Chief Marshal | Air Marshal
station commander | station commander in Stockholm
New York | New York Times
Mercy Medical Center (Ohio) | Mercy Medical Center (Iowa)
KV Inc. | Kestrel Ventures
KV Group | Kestrel Ventures Group
The KV Group | The Kestrel Ventures Group
Lowe's | Loews Corporation
Calder Capital Partners | Cadler Capital Partners
Canon Inc. | Cannon Inc.
Pinemill Ltd. | Pinemill GmbH
Pinemill | Pinemill Spa
"""

ONE_THING = """
Pinemill Ltd. | Pinemill Limited
Pinemill Corp | Pinemill Corporation
Pinemill, Inc. | Pinemill Incorporated
Pinemill Co. | The Pinemill Company
Pinemill & Co. | Pinemill and Company
Pinemill Co., Ltd. | Pinemill Company Limited
Pinemill PLC | Pinemill Public Limited Company
Pinemill L.L.C. | Pinemill LLC
Pinemill Pvt. Ltd. | Pinemill Private Limited
Pinemill Corporation | Pinemill Corporaton
Pinemill Ltd. | Pinemill
Pinemill S.p.A. | Pinemill
3M Company | 3M
Oakmill.com, Inc. | Oakmill.com
Pinemill | Pine Mill
Northwind Traders | Northwind Tradres
International Bureau of Tides | IBT
University of Oxford | Oxford University
Bank of Avon-Dale | Avondale Bank
carphenazine | carfenazine
EUR/USD | EURUSD
BRK.B | BRK-B
SB-242084 | SB 242,084
Division One | Division 1
"""


def both_ways(lines):
    pairs = [line.split(" | ") for line in lines.strip().splitlines()]
    return pairs + [pair[::-1] for pair in pairs]


@pytest.mark.parametrize(("first", "second"), both_ways(TWO_THINGS))
def test_lookalikes_stay_apart(first, second):
    with hitherto.open(embedder=False) as db:
        assert merges(db, first, second) == []


@pytest.mark.parametrize(("first", "second"), both_ways(ONE_THING))
def test_spellings_of_one_thing_are_merged(first, second):
    with hitherto.open(embedder=False) as db:
        assert merges(db, first, second) == [second]


@pytest.mark.parametrize("type", ["Person", None])
def test_addresses_are_not_spelt_like_people(db, type):
    assert merges(db, "anna.berg@oak.example", "ana.berg@oak.example", type=type) == []


@pytest.fixture(scope="module")
def listed():
    """Enough firms that "Energy" and "Financial" are common words."""
    stems = [
        "".join(letters) for letters in product("BDFGKLMN", "aeiou", ["sk", "mph"], ["a", "or"])
    ]
    trades = ["Energy", "Financial", "Foods", "Motors", "Rail", "Paper", "Steel", "Glass"]
    names = [f"{stem} {trade}" for stem, trade in zip(stems, cycle(trades))]
    names += ["Quillan Energy", "Red Wharf Brewing", "Black Wharf Brewing", "Pinemill Ltd."]
    names += ["Ampicillin/sulbactam", "Tern Valley Orchards (Kent)"]
    with hitherto.open(embedder=False) as db:
        rows = [{"name": name} for name in names]
        db.import_table(rows, predicate="listed", label="{name:Company} is listed")
        yield db


@pytest.mark.parametrize(
    ("name", "accepted"),
    [
        ("Pinemill Limited", "Pinemill Ltd."),
        ("Tern Valley Orchards", "Tern Valley Orchards (Kent)"),
        ("Quillan Financial", None),
        ("Wharf Brewing", None),
        ("Green Wharf Brewing", None),
        ("Sulbactam", None),
    ],
)
def test_what_is_accepted_among_many(listed, name, accepted):
    found = [c.entity.name for c in listed.resolve(name, "Company") if c.accepted]
    assert found == [accepted] * bool(accepted)


def test_a_lookalike_is_suggested(db):
    merges(db, "Lowe's", "Loews Corporation")
    assert table(db, "matches return name, status") == [("Loews Corporation", "suggested")]


@pytest.mark.parametrize(
    ("type", "names"),
    [
        ("Company", ["Pinemill Ltd.", "Pinemill", "Pinemill GmbH"]),
        ("Person", ["John Roe", "J. Roe", "Jane Roe"]),
        ("Place", ["Grand Hotel (Oslo)", "Grand Hotel", "Grand Hotel (Rome)"]),
    ],
)
def test_a_short_name_does_not_join_two_entities(db, type, names):
    assert merges(db, *names, type=type) == [names[1]]


def test_a_legal_form_picks_among_firms_of_one_name(db):
    merges(db, "Pinemill Ltd.", "Pinemill GmbH")
    assert [c.entity.name for c in db.resolve("Pinemill Limited") if c.accepted] == [
        "Pinemill Ltd."
    ]
    assert not any(c.accepted for c in db.resolve("Pinemill"))


def entities_after(opening, labels):
    llm = hitherto.ScriptedLLM(*(says(own(label[1:3], label)) for label in labels))
    db = opening(
        llm=llm, embedder=lambda texts: np.random.default_rng().normal(size=(len(texts), 8))
    )
    for label in labels:
        assert db.remember(label.replace("{", "").replace("}", "")).statements
    assert not db.query('matches where status = "accepted"')
    return sorted(row[0] for row in db.cypher("MATCH (e:Entity) RETURN e.name"))


@pytest.mark.embedded
def test_one_name_is_one_entity_whatever_its_vectors(opening):
    assert entities_after(opening, ["{QRB} funds the pier", "{QRB} hired {Tomas}"]) == [
        "QRB",
        "Tomas",
    ]


@pytest.mark.embedded
def test_numbers_keep_things_apart(opening):
    names = ["Dock 14", "Dock 15", "Valve K207", "Valve K208"]
    assert entities_after(opening, [f"{{{name}}} is fine" for name in names]) == names
