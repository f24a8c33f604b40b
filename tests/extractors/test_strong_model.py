"""What reaches the graph when the replies are right.

The texts are invented. The replies are scripted and model-labelled: a language model wrote each
from the recorded prompt alone. So this tests the code behind a model, and scores no model.
"""

import hitherto
from helpers import column, table
from models import changed, replying, said

ONTOLOGY = """
fact works_at "{person:Person} works at {employer:Company}[ as {title:text}]"
  one employer per person
fact lives_in "{person:Person} lives in {place:Place}" one place per person
fact reports_to "{person:Person} reports to {manager:Person}" one manager per person
fact weighs "{person:Person} weighs {kg:number} kg" one kg per person
fact chairs "{person:Person} chairs {body:Company}" one person per body
fact owns "{owner} owns {thing}" one owner per thing
fact married_to "{person:Person} is married to {spouse:Person}" one spouse per person
fact sibling_of "{person:Person} is a sibling of {sibling:Person}"
fact likes "{person:Person} likes {thing}"
fact dislikes "{person:Person} dislikes {thing}"
fact allergic_to "{person:Person} is allergic to {allergen}"
event met "{people:Person+} met[ in {place:Place}]"
"""
CONVERSATION = [
    ("2025-01-06", "Maren", "Quick background: six years now as a hydrologist at Veldwater.",
     said("I", "works_at", "Veldwater", more=["title: hydrologist"], start="2019")),
    ("2025-01-07", "Maren", "Home's been Utrecht ever since autumn 2020.",
     said("I", "lives_in", "Utrecht", start="since autumn 2020")),
    ("2025-01-08", "Maren", "Everything I do gets signed off by Joost Brandsma, who runs my team.",
     said("I", "reports_to", "Joost Brandsma")),
    ("2025-01-10", "Maren", "The scales said 71 kg this morning.", said("I", "weighs", "71 kg")),
    ("2025-01-12", "Maren", "My sister has a flat in Ghent, so I visit a lot.",
     said("my sister", "lives_in", "Ghent")),
    ("2025-01-13", "Idris", "Ha, my sister is out in Lima.", said("my sister", "lives_in", "Lima")),
    ("2025-01-20", "Maren", "Bouldering is the best part of my week.",
     said("I", "likes", "bouldering")),
    ("2025-01-22", "Maren", "For the form: I react badly to ibuprofen.",
     said("I", "allergic_to", "ibuprofen", importance=9)),
    ("2025-01-23", "Maren", "Ugh, I misspoke yesterday. It's naproxen.",
     said("I", "allergic_to", "naproxen", importance=9),
     changed("ibuprofen", "I misspoke yesterday", "mistaken")),
    ("2025-02-02", "Maren", "Would Oslo suit me? Sometimes I wish I worked at Fjellkraft."),
    ("2025-02-10", "Maren", "My sister Saskia turns 40 on June 12.",
     said("I", "sibling_of", "Saskia"),
     said("Saskia", "turns", "40", start="on June 12", status="planned")),
    ("2025-02-10", "Maren", "Sorry, I meant July 12.",
     said("Saskia", "turns", "40", start="July 12", status="planned"),
     changed("turns 40", "I meant July 12", "mistaken")),
    ("2025-02-20", "Maren", "Booked it! Two weeks in Namibia from August 4.",
     said("I", "travels to", "Namibia", start="August 4", status="planned")),
    ("2025-02-27", "Idris", "I am pescatarian, so pick the restaurant with that in mind.",
     said("I", "am", "pescatarian")),
    ("2025-03-03", "Maren", "They've made me team lead at Veldwater as of today.",
     said("I", "works_at", "Veldwater", more=["title: team lead"], start="today")),
    ("2025-03-05", "Maren", "Ran into Idris in Delft yesterday, small world.",
     said("I", "met", "Idris", more=["place: Delft"], start="yesterday", status="happened")),
    ("2025-03-12", "Maren", "I do a few hours a week for Rijnlab on top of the day job.",
     said("I", "works_at", "Rijnlab", status="alongside")),
    ("2025-03-20", "Maren", "lol ok, thanks"),
    ("2025-03-28", "Maren", "Reorg: Anouk Vos is who I answer to from here on.",
     said("I", "reports_to", "Anouk Vos")),
    ("2025-04-06", "Maren", "Down to 66!", said("I", "weighs", "66")),
    ("2025-04-15", "Maren", "Vos lives in Leiden, so we share a train.",
     said("Anouk Vos", "lives_in", "Leiden")),
    ("2025-04-22", "Maren", "After that fall I never want to see a bouldering wall again.",
     said("I", "dislikes", "bouldering"), changed("likes bouldering", "never want to see")),
    ("2025-05-02", "Idris", "Ich wohne seit dem 10. April in München.",
     said("I", "lives_in", "Munich", start="2025-04-10")),
    ("2025-05-12", "Maren", "Signed with Deltaris. Day one is June 16.",
     said("I", "works_at", "Deltaris", start="June 16", status="planned")),
    ("2025-05-20", "Maren", "Which makes May 30 my last day here.",
     changed("works at Veldwater", "May 30 my last day", when="May 30")),
    ("2025-06-01", "Maren", "No leave in the new job, so the trip is off.",
     changed("Namibia", "the trip is off", "cancelled")),
    ("2025-06-25", "Maren", "Work at Deltaris is great so far.",
     said("I", "works_at", "Deltaris"), changed("Deltaris", "Work at Deltaris", "happened")),
    ("2025-07-08", "Maren", "Swapped Utrecht for Rotterdam last week, the commute was killing me.",
     said("I", "lives_in", "Rotterdam", start="last week"),
     changed("lives in Utrecht", "Swapped Utrecht", when="last week")),
    ("2025-07-20", "Maren", "Sas, as we call Saskia, tied the knot with Piet Okoro on Saturday.",
     said("Saskia", "married_to", "Piet Okoro", start="on Saturday")),
    ("2025-08-05", "Maren", "I wrapped up the Rijnlab work at the end of July.",
     changed("Rijnlab", "wrapped up the Rijnlab work", when="the end of July")),
]  # fmt: skip
SAME = {"Sas, as": [{"name": "Sas", "other": "Saskia"}]}
CONVERSATION_HOLDS = [
    ("Anouk Vos lives in Leiden", None, None),
    ("Idris is pescatarian", None, None),
    ("Idris lives in Munich", "2025-04-10", None),
    ("Idris's sister lives in Lima", None, None),
    ("Maren also works at Rijnlab", None, "2025-07-16..2025-07-31"),
    ("Maren and Idris met in Delft", "2025-03-04", "2025-03-04"),
    ("Maren dislikes bouldering", "2025-01-20..2025-04-22", None),
    ("Maren is a sibling of Saskia", None, None),
    ("Maren is allergic to naproxen", None, None),
    ("Maren likes bouldering", None, None),
    ("Maren lives in Rotterdam", "2025-W27", None),
    ("Maren lives in Utrecht", "2020-09..2020-11", "2025-W27"),
    ("Maren reports to Anouk Vos", None, None),
    ("Maren reports to Joost Brandsma", None, None),
    ("Maren travels to Namibia (cancelled)", "2025-08-04", "2025-08-04"),
    ("Maren weighs 66 kg", None, None),
    ("Maren weighs 71 kg", None, None),
    ("Maren works at Deltaris", "2025-06-16", None),
    ("Maren works at Veldwater as hydrologist", "2019", "2025-03-03"),
    ("Maren works at Veldwater as team lead", "2025-03-03", "2025-05-30"),
    ("Saskia is married to Piet Okoro", "2025-07-19", None),
    ("Saskia lives in Ghent", None, None),
    ("Saskia turns 40 (planned)", "2025-07-12", "2025-07-12"),
]

BIOGRAPHY = """# Odile Ferrant

Odile Ferrant grew up in Nancy. In 1994 she joined Marne Optics as a lens designer. Seven years
later she left for Halden Glass Ltd., and the same year she moved to Bergen.

## Later life

Ferrant married Tor Eide in May 2004. They divorced six years later. She became chair of Halden
Glass Limited in 2012, succeeding Per Solheim, who had held the post since 1998. She did not, as is
often claimed, work at Zeiss. Since 2019 she has lived in Nancy again.
"""
BIOGRAPHY_REPLIES = [
    replying(
        said("Odile Ferrant", "grew up in", "Nancy", status="happened"),
        said("Odile Ferrant", "works_at", "Marne Optics", more=["title: lens designer"],
             start="In 1994", end="2001", status="ended"),
        said("Odile Ferrant", "works_at", "Halden Glass Ltd.", start="2001"),
        said("Odile Ferrant", "lives_in", "Bergen", start="the same year"),
    ),
    replying(
        said("Ferrant", "married_to", "Tor Eide", start="in May 2004", end="six years later",
             status="ended"),
        said("Odile Ferrant", "chairs", "Halden Glass Limited", start="in 2012"),
        said("Per Solheim", "chairs", "Halden Glass Limited", start="since 1998", end="2012",
             status="ended"),
        said("Odile Ferrant", "works_at", "Zeiss", status="denied"),
        said("Odile Ferrant", "lives_in", "Nancy", start="Since 2019"),
    ),
]  # fmt: skip
BIOGRAPHY_HOLDS = [
    ("Odile Ferrant chairs Halden Glass Ltd.", "2012", None),
    ("Odile Ferrant grew up in Nancy", None, None),
    ("Odile Ferrant is married to Tor Eide", "2004-05", "2010"),
    ("Odile Ferrant lives in Bergen", "2001", "2019"),
    ("Odile Ferrant lives in Nancy", "2019", None),
    ("Odile Ferrant works at Halden Glass Ltd.", "2001", None),
    ("Odile Ferrant works at Marne Optics as lens designer", "1994", "2001"),
    ("Odile Ferrant works at Zeiss (negated)", None, None),
    ("Per Solheim chairs Halden Glass Ltd.", "1998", "2012"),
]

SHIP = """# The Grey Petrel

The Grey Petrel is a steam trawler. Aldous Fisheries took delivery of her on 3 March 1931, and kept
her for eight years. The Admiralty bought her on 28 August 1939. Two days later Nils Harker, her
skipper, met Edith Rowe in Hull.

## After the war

She was sold to Brandt Salvage in 1946, and passed to the Humber Ship Trust in June 1987. Rowe
chaired the trust from 1985-92. A sale to Coastline Cruises, announced for 2003, fell through.
"""
SHIP_REPLIES = [
    replying(
        said("Grey Petrel", "is", "a steam trawler"),
        said("Aldous Fisheries", "owns", "Grey Petrel", start="on 3 March 1931", end="1939",
             status="ended"),
        said("Admiralty", "owns", "Grey Petrel", start="on 28 August 1939"),
        said("Nils Harker", "met", "Edith Rowe", more=["place: Hull"], start="Two days later",
             status="happened"),
    ),
    replying(
        said("Brandt Salvage", "owns", "Grey Petrel", start="in 1946", end="June 1987",
             status="ended"),
        said("Humber Ship Trust", "owns", "Grey Petrel", start="in June 1987"),
        said("Rowe", "chairs", "Humber Ship Trust", start="1985", end="1992", status="ended"),
        said("Coastline Cruises", "owns", "Grey Petrel", start="2003", status="cancelled"),
    ),
]  # fmt: skip
SHIP_HOLDS = [
    ("Admiralty owns Grey Petrel", "1939-08-28", "1946"),
    ("Aldous Fisheries owns Grey Petrel", "1931-03-03", "1939"),
    ("Brandt Salvage owns Grey Petrel", "1946", "1987-06"),
    ("Coastline Cruises owns Grey Petrel (cancelled)", "2003", None),
    ("Edith Rowe chairs Humber Ship Trust", "1985", "1992"),
    ("Grey Petrel is a steam trawler", None, None),
    ("Humber Ship Trust owns Grey Petrel", "1987-06", None),
    ("Nils Harker and Edith Rowe met in Hull", "1939-08-30", "1939-08-30"),
]


def rows(db):
    return sorted(table(db, "find * status any return text, valid_from, valid_to"), key=str)


def test_a_conversation(opening):
    replies = [replying(*items, same=SAME.get(text[:7], [])) for _, _, text, *items in CONVERSATION]
    db = opening(llm=hitherto.ScriptedLLM(*replies))
    db.run(ONTOLOGY)
    reports = [
        db.remember(text, speaker=speaker, at=f"{day}T12:00", conversation="chat")
        for day, speaker, text, *_ in CONVERSATION
    ]
    assert len(reports) == 30
    assert [reason for report in reports for reason in report.dropped] == []
    assert rows(db) == sorted(CONVERSATION_HOLDS, key=str)
    assert sorted(column(db, 'about "Maren" as-of 2025-09-01 where kind = "fact"')) == [
        "Maren dislikes bouldering",
        "Maren is a sibling of Saskia",
        "Maren is allergic to naproxen",
        "Maren lives in Rotterdam",
        "Maren reports to Anouk Vos",
        "Maren weighs 66 kg",
        "Maren works at Deltaris",
    ]
    assert column(db, "find works_at() as-of 2025-06-05") == []
    assert column(db, "find reports_to() as-of 2024") == ["Maren reports to Joost Brandsma"]
    assert column(db, 'find married_to("Sas")') == ["Saskia is married to Piet Okoro"]
    assert column(db, 'find lives_in(_, "München")') == ["Idris lives in Munich"]


def ingested(opening, tmp_path, text, replies):
    db = opening(llm=hitherto.ScriptedLLM(extract=replies, summarise={"summary": ""}))
    db.run(ONTOLOGY)
    (tmp_path / "article.md").write_text(text, encoding="utf-8")
    assert db.ingest(tmp_path / "article.md").dropped == []
    return db


def test_a_biography(opening, tmp_path):
    db = ingested(opening, tmp_path, BIOGRAPHY, BIOGRAPHY_REPLIES)
    assert rows(db) == sorted(BIOGRAPHY_HOLDS, key=str)


def test_the_history_of_a_ship(opening, tmp_path):
    db = ingested(opening, tmp_path, SHIP, SHIP_REPLIES)
    assert rows(db) == sorted(SHIP_HOLDS, key=str)
    assert column(db, "find owns() as-of 1942") == ["Admiralty owns Grey Petrel"]
