"""Remembering with no model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hitherto
from helpers import ROOT, column, table

AT = "2024-06-15"


@pytest.fixture(scope="module")
def starter():
    with hitherto.open() as db:
        yield db


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dana has worked at Acme since 2019.", [("Dana works at Acme", "2019", None)]),
        ("I work at Acme.", [("Kim works at Acme", None, None)]),
        ("I moved to Paris last March.", [("Kim lives in Paris", "2024-03", None)]),
        ("Bo lived in Rome from 2010 to 2014.", [("Bo lives in Rome", "2010", "until")]),
        ("Bo used to live in Rome.", [("Bo lives in Rome", None, "unknown")]),
        (
            "I speak Dutch and Greek.",
            [("Kim speaks Dutch", None, None), ("Kim speaks Greek", None, None)],
        ),
        ("My wife is Ana.", [("Kim is married to Ana", None, None)]),
        ("Does Dana work at Acme?", []),
        ("If Dana works at Acme, tell me.", []),
        ("Dana does not work at Acme.", []),
        ("Dana will work at Acme.", []),
        ("She works at Acme.", []),
        ("I like that.", []),
        ("Dana arbeitet bei Acme.", []),
    ],
)
def test_it_says_nothing_sooner_than_guess(starter, text, expected):
    db = starter.space(text)
    db.remember(text, speaker="Kim", at=AT)
    assert sorted(table(db, "find * return text, valid_from, ended")) == expected


def test_declared_labels_are_the_patterns(empty):
    empty.run('fact owns "{owner:Person} owns {shares:number} shares of {firm:Company}"')
    empty.remember("Bo owns 1,200 shares of Acme. Bo likes tea.")
    assert column(empty, "find *") == ["Bo owns 1200 shares of Acme"]


def test_a_dislike_ends_a_liking_in_one_transaction(empty):
    empty.remember("I enjoy jogging.", speaker="Mira", at="2024-03-01")
    empty.remember("I can't stand jogging.", speaker="Mira", at="2024-08-01")
    assert column(empty, "find * as-of 2024-09") == ["Mira dislikes jogging"]
    assert column(empty, "find * as-of 2024-04 known-at 2024-07") == ["Mira likes jogging"]
    assert len(set(column(empty, "find * return recorded_at", "recorded_at"))) == 1


@pytest.mark.parametrize("order", [1, -1])
def test_the_later_message_wins_whichever_comes_first(empty, order):
    for place, year in [("Bergen", 2024), ("Porto", 2019)][::order]:
        empty.remember(f"Tomas lives in {place}.", at=year)
    assert column(empty, "find * as-of now") == ["Tomas lives in Bergen"]


def test_chatter_and_echoes_add_nothing(empty):
    for text in ("ok thanks", "heartbeat 200", "Mira is allergic to cashews"):
        empty.remember(text)
    before = table(empty, "find * return text, confidence, sources")
    for _ in range(5):
        empty.remember(empty.recall("Mira").context, role="assistant")
        empty.remember("Mira is allergic to cashews", role="assistant")
    assert table(empty, "find * return text, confidence, sources") == before
    assert len(before) == 1


def test_someone_who_gives_their_name_keeps_what_they_said(empty):
    empty.remember("I like tea.")
    empty.remember("My name is Alex and I live in Oslo.")
    assert sorted(column(empty, 'about "Alex"')) == ["Alex likes tea", "Alex lives in Oslo"]


WORDS = "I Dana works at lives in likes Acme not since 2019 until last March and , . { } \0 ' 青"


@given(st.text() | st.lists(st.sampled_from(WORDS.split(" ")), max_size=12).map(" ".join))
def test_any_text_is_stored(starter, text):
    assert not starter.space("any").remember(text).pending


@pytest.mark.parametrize(
    ("message", "error", "cause"),
    [
        ({"text": "x" * 1_000_001}, hitherto.LimitError, "limit"),
        ({"text": b"\xff"}, hitherto.InvalidError, "must be text"),
        ({"text": "a", "speeker": "Bo"}, hitherto.InvalidError, "did you mean `speaker`"),
        ({"text": "a", "at": "2999"}, hitherto.InvalidError, "future"),
        ({"text": "other", "id": "first"}, hitherto.InvalidError, "already has the id"),
    ],
)
def test_a_bad_message_stores_none_of_its_batch(empty, message, error, cause):
    with pytest.raises(error, match=f"message 2: .*{cause}"):
        empty.remember_many([{"text": "Dana likes tea.", "id": "first"}, message])
    assert not empty.recall("tea").hits


def story(db, turns):
    """What is believed after some turns, two months apart from 15 February 2024."""
    for number, text in enumerate(turns.split(" | "), 1):
        db.remember(text, speaker="Kim", at=f"2024-{2 * number:02d}-15T12:00", conversation="chat")
    rows = table(db, "find * status any return text, valid_from, valid_to, ended")
    return sorted(
        " ".join(filter(None, [text, start and f"from {start}", ended and f"until {end or '?'}"]))
        for text, start, end, ended in rows
    )


STORIES = [
    block.strip().splitlines()
    for block in (ROOT / "tests/everyday.txt").read_text(encoding="utf-8").split("\n\n")[1:]
]


@pytest.mark.parametrize("lines", STORIES, ids=lambda lines: lines[0][:60])
def test_everyday_sentences(starter, lines):
    turns, *expected = lines
    assert story(starter.space(turns), turns) == sorted(line.strip() for line in expected)


def test_relative_dates_are_read_on_the_speakers_clock(empty):
    empty.remember("I moved to Oslo yesterday.", speaker="Ana", at="2024-06-05T07:30+09:00")
    empty.remember("I moved to Rome yesterday.", speaker="Bo", at="2024-06-04T21:30-08:00")
    assert sorted(column(empty, "find * return valid_from", "valid_from")) == [
        "2024-06-03",
        "2024-06-04",
    ]


def test_two_speakers_are_two_people(empty):
    for speaker, place in [("Jon Smithson", "Bergen"), ("John Smithson", "Porto")]:
        empty.remember(f"I live in {place}.", speaker=speaker, conversation="team")
    assert len(empty.query("find * as-of now certainly")) == 2


def test_a_strict_store_gets_no_label_of_its_own(opening):
    report = opening(strict=True).remember("I'm vegetarian, and my manager is Sam. I live in Oslo.")
    assert (list(map(str, report.statements)), report.dropped) == (["User lives in Oslo"], [])


@pytest.mark.parametrize("has_model", [False, True])
def test_only_with_no_model_does_the_notice_blame_the_wording(has_model):
    with hitherto.open(llm=has_model and hitherto.ScriptedLLM(extract={"statements": []})) as db:
        db.run('fact works_at "{person:Person} works at {employer:Company}"')
        [notice] = db.remember("Acme employs Dana.").notices
    assert "no predicate fits" in notice
    assert ("name a chat model" in notice) is not has_model
