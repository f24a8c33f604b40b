"""What a prompt is told of each item: its status, what has changed, why, and what is uncertain."""

import pytest

import hitherto
from helpers import BOTH_WAYS, WORK, column
from hitherto.handle.base import connection_of, narrowed
from hitherto.memory.context import ModelChoice
from models import bag_of_words, shown

WORDS_ALONE = "Ranked by words alone"


def evidence(db, query, **clauses):
    """The lines that a model is shown for a query."""
    llm = hitherto.ScriptedLLM(
        classify={"topic": "jobs", "hard": True},
        strategy={"calls": [{"tool": "query", "input": query}]},
        evaluation={"keep": [], "enough": True},
    )
    asking = narrowed(db, connection_of(db).rights, model=ModelChoice(llm, ""))
    asking.ask("What of Dana?", max_steps=1, **clauses)
    return "\n".join(shown(llm.requests[2])["found"].values())


@pytest.mark.parametrize(
    ("status", "words"),
    [
        ("negated", "It is not true that"),
        ("cancelled", "It was cancelled, so it is not true that"),
        ("planned", "It is only planned, and not yet a fact, that"),
        ("hypothetical", "It is only supposed, and not a fact, that"),
    ],
)
def test_a_status_is_put_in_words_before_the_statement(db, status, words):
    db.run(f'assert likes("Bo", "gin") status {status} as #gin')
    said = f"{words} Bo likes gin"
    assert f'"{said}"' in db.recall("gin").context and said in db.ask("gin").text
    assert said in evidence(db, 'about "Bo"') and said in evidence(db, 'about "Bo" return text')
    db.run('assert "{Bo} has tastes" as #tastes; link #tastes contains #gin')
    assert f"[{said}]" in db.recall("gin").context
    assert f"Bo likes gin ({status})" in column(db, "find * status any")


def test_the_mark_says_which_of_a_messages_facts_changed(db):
    db.remember("Tea, gin and rum for me.", at=2020, id="m", extract=False)
    for drink in ("tea", "gin", "rum"):
        db.run(f'assert likes("Bo", "{drink}") as #{drink} source "m" learned 2020')
    db.run("end #gin learned 2021; retract #rum learned 2022")
    line = db.recall("tea", only="messages").context
    assert 'since ended: "Bo likes gin"; since retracted: "Bo likes rum"' in line
    assert "Bo likes tea" not in line
    assert 'rum"' not in db.recall("tea", only="messages", known_at=2021).context


REASONS = """
assert "{Billing} runs on {Mongo}" as #old learned 2020
assert "{Billing} runs on {Postgres}" as #new learned 2022 because "Mongo lost invoices"
end #old learned 2023 because "the licence lapsed"
assert likes("Bo", "tea") learned 2020
"""


@BOTH_WAYS
@pytest.mark.parametrize("indexed_before", [False, True])
def test_a_reason_is_searched_and_shown(db, indexed_before):
    if indexed_before:
        db.recall("anything")
    db.run(REASONS)
    assert [hit.id for hit in db.recall("invoices").hits] == ["new"]
    found = db.recall("Why did we switch?")
    assert {hit.id for hit in found.hits} == {"old", "new"}
    assert '(because "Mongo lost invoices"' in found.context
    assert 'ended because "the licence lapsed"' in found.context
    assert "licence" in db.ask("Why did we switch?").text
    assert not db.recall("licence", known_at=2022).hits
    then = db.recall("Why did Billing switch?", known_at=2022).context
    assert "invoices" in then and "licence" not in then


def test_a_reason_outlasts_the_process_but_not_its_erasure(path):
    with hitherto.open(path) as db:
        db.run(WORK + REASONS + 'assert likes("Bo", "tea") source "s" because "quillfern"')
        seen = db.recall("quillfern").recorded_at
        db.run('assert likes("Bo", "gin")')
    with hitherto.open(path) as db:
        assert "quillfern" in db.recall("quillfern", recorded_at=seen).context
        assert "quillfern" in db.recall("quillfern").context
        assert not db.space("other").recall("quillfern").hits
        db.run('erase source "s"')
        assert "quillfern" not in db.recall("tea quillfern").context


def test_a_reason_goes_with_its_source(db):
    db.run('assert likes("Bo", "tea") learned 2020')
    db.run('assert likes("Bo", "tea") source "gossip" because "it calms him" learned 2021')
    assert db.recall("calms").hits
    db.run('retract source "gossip" learned 2022')
    assert not db.recall("calms").hits and "calms" not in db.recall("tea").context
    assert db.recall("calms", known_at=2021).hits


@pytest.mark.parametrize("shape", ["", "return ?e", "return count(?e)"])
def test_ask_is_told_that_a_row_is_uncertain(db, shape):
    db.run('assert works_at("Dana", "Acme") from 2019')
    query = f'find works_at("Dana", ?e) as-of 2019-06 {shape}'
    assert "uncertain" in evidence(db, query).lower()
    assert "uncertain" not in evidence(db, query.replace("2019-06", "2020")).lower()


def test_asks_query_obeys_certainly_and_its_own_known_at(db):
    db.run('assert works_at("Dana", "Acme") from 2019 as #job learned 2020')
    db.run('assert likes("Dana", "tea") from 2010; correct #job from 2019-09 learned 2022')
    assert "tea" in (lines := evidence(db, "find * as-of 2019-09-15", certainly=True))
    assert "Acme" not in lines
    assert "2019-09" not in evidence(db, "find * known-at 2021")


def test_asks_query_is_told_what_may_be_out_of_date(db):
    db.run('assert works_at("Dana", "Acme") learned 2020')
    db.remember("Got laid off yesterday", speaker="Dana", extract=False)
    assert "may be out of date" in evidence(db, 'find works_at("Dana", ?e)')


@pytest.mark.parametrize("embedder", [False, lambda texts: 1 / 0, bag_of_words])
def test_the_context_says_when_it_was_ranked_by_words_alone(opening, embedder):
    db = opening(embedder=embedder)
    db.run(f'{WORK}assert likes("Bo", "tea")')
    for question in ("tea", "beverages"):
        assert (WORDS_ALONE in db.recall(question).context) == (embedder is not bag_of_words)


def test_with_no_hits_it_says_so_within_the_budget(empty):
    assert empty.recall("tea").context.startswith(f"Nothing was found. {WORDS_ALONE}")
    assert empty.recall("tea", max_tokens=5).context == ""
