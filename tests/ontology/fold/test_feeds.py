"""Where a feed meets other claims, and the ids that are stored for its rows."""

from datetime import UTC

import pytest
from msgspec.structs import replace

from helpers import table
from hitherto.ontology.claims.bodies import Edition
from hitherto.ontology.claims.content import Content
from hitherto.ontology.fold.feeds import between, first_id, row_id
from hitherto.ontology.time.period import parse_period

FACTS = "find * return valid_from, valid_to, ended"


def period(text):
    return parse_period(text, UTC)


def edition(db, date, *things, **options):
    rows = [{"person": "Ann", "thing": thing, "id": "row"} for thing in things]
    db.import_table(rows, predicate="likes", snapshot=date, force=True, **options)


def test_a_rows_id_depends_on_its_feed_and_on_all_that_it_says():
    own = Edition("p", period("2020"), "feed")
    content = Content("p", (("x", "e1"),), (("n", 1),))
    changes = {"predicate": "q", "status": "planned", "entities": (), "values": (("n", 2),)}
    ids = {row_id(own, replace(content, **{name: new}), None) for name, new in changes.items()}
    ids |= {row_id(own, content, None), row_id(replace(own, feed=""), content, None)}
    assert len(ids) == 6
    assert row_id(replace(own, date=period("2021")), content, None) == row_id(own, content, None)
    assert first_id(row_id(own, content, "C1~2020")) == "C1~2020"


def test_a_change_lies_from_the_instant_after_one_edition_to_the_start_of_the_next():
    earlier, later = period("2020-01-10"), period("2020-01-20")
    assert (found := between(earlier, later)).text == "2020-01-11..2020-01-20"
    assert (found.first, found.last) == (earlier.last + 1, later.first)
    assert between(period("2020-01-10T09:00Z"), later).text == "2020-01-10T09:00Z..2020-01-20"


@pytest.mark.parametrize(
    ("clauses", "count"),
    [("from 2010", 1), ("from 2010 until 2030", 2), ("from 2025", 2)],
)
def test_a_feed_takes_over_only_a_fact_that_is_open_and_has_begun(db, clauses, count):
    db.run(f'assert likes("Ann", "tea") {clauses} learned 2011')
    edition(db, "2020-01-10", "tea")
    assert len(table(db, FACTS)) == count


def test_a_fact_that_a_feed_took_over_ends_between_editions_and_keeps_its_start(db):
    db.run('assert likes("Ann", "tea") from 2010 learned 2011')
    edition(db, "2020-01-10", "tea")
    edition(db, "2020-01-20", "gin")
    assert table(db, FACTS)[0] == ("2010", "2020-01-11..2020-01-20", "until")


def test_an_older_undated_fact_is_not_dated_by_the_edition_that_lacked_it(db):
    db.run('assert likes("Ann", "tea") learned 2011')
    edition(db, "2020-01-10", "gin")
    edition(db, "2020-01-20", "gin", "tea")
    assert table(db, 'find likes(_, "tea") return valid_from') == [(None,)]


def test_a_row_that_has_another_facts_id_ends_it_and_keeps_its_start(db):
    db.run('assert likes("Ann", "tea") from 2010 as #row learned 2011')
    edition(db, "2020-01-10", "gin", id="id")
    assert table(db, "history #row return valid_from, ended") == [
        ("2010", None),
        ("2010", "unknown"),
    ]
    assert table(db, 'changes likes(_, "tea") return change') == [("asserted",), ("ended",)]


def test_an_edition_corrects_the_confidence_and_importance_of_a_row(db):
    script = "assert likes($person, $thing) confidence $c importance $i"
    for date, confidence, importance in (("2020-01-10", 0.5, 3), ("2020-01-20", 0.25, 7)):
        row = {"person": "Ann", "thing": "tea", "c": confidence, "i": importance}
        db.import_table([row], script=script, snapshot=date)
    assert table(db, "find * return confidence, importance") == [(0.25, 7)]
