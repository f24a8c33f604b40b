"""A time clause may be given in words, wherever it is given as text."""

import io
from datetime import UTC, datetime

import httpx
import pytest

import hitherto
from helpers import BOTH_WAYS, WORK, column, served
from hitherto.handle.base import connection_of
from hitherto.ontology.time.clauses import TIME_CLAUSES

JOBS = """assert works_at("Dana", "Acme") from 2019 learned 2019
assert works_at("Dana", "Globex") from today"""


@pytest.mark.parametrize("name", TIME_CLAUSES)
@pytest.mark.parametrize(
    "words",
    ["last month", "Last Friday", "March 2023", "two years ago", "summer 2021", "15/4/2023"],
)
def test_it_means_what_when_reads(opening, name, words):
    db = opening(timezone="Asia/Tokyo")
    assert getattr(connection_of(db).when(**{name: words}), name) == hitherto.when(
        words, timezone="Asia/Tokyo"
    )


@BOTH_WAYS
def test_from_python_the_language_and_the_tools(db):
    db.run(JOBS.replace("today", "$today"), today="today")
    for query in ('find * as-of "last month"', "find * as-of $p", "find * valid-during 2020..$p"):
        assert column(db, query, p="last month") == ["Dana works at Acme"]
    assert len(db.query("find * valid-during $w", w="last year..next year")) == 2
    assert len(db.query("find * valid-during $w", w="since March 2020")) == 2
    assert len(db.recall("Dana", as_of="last month").hits) == 1
    assert len(db.ask("Dana", known_at="last month").citations) == 1
    assert db.export(io.BytesIO(), "csv", as_of="last month") == 1
    assert "Globex" not in db.tools().call("recall", {"question": "Dana", "as_of": "last month"})


def test_from_a_class(empty):
    class Likes(hitherto.Fact, label="{person} likes {thing}"):
        person: hitherto.Entity
        thing: hitherto.Entity

    empty.define(Likes)
    empty.run('assert likes("Bo", "tea") from 2019 until 2021')
    assert empty.find(Likes, as_of="March 2020") and not empty.find(Likes, as_of="last month")


def test_from_a_command_and_http(cli):
    with hitherto.open("s") as db:
        db.run(WORK + JOBS.replace("today", "$today"), today="today")
        with served(db) as url:
            reply = httpx.post(
                f"{url}/api/recall", json={"question": "Dana", "as_of": "last month"}
            )
    printed = cli("recall s Dana --as-of 'last month'").out
    assert all("Acme" in text and "Globex" not in text for text in (printed, reply.text))


def test_what_was_known_on_a_weekday_is_in_the_past(empty):
    for day in ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"):
        assert connection_of(empty).when(known_at=day).known_at.start <= datetime.now(UTC)


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ("03/04/2023", "2023-03-04 or 2023-04-03"),
        ("since March", "open at one end"),
        ("2023-02-30", "28 days"),
        ("2023-13", "12 months"),
        ("23", "four digits"),
        ("not last month", "not a period"),
        ("a while back", "not a period"),
        ("", "not a period"),
    ],
)
def test_what_is_ambiguous_is_refused(empty, words, told):
    with pytest.raises(hitherto.InvalidError, match=told):
        empty.recall("Dana", as_of=words)
    with pytest.raises(hitherto.InvalidError, match=told):
        empty.query("find * known-at $p", p=words)
