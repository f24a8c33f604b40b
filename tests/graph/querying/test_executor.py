"""The executor's plans, limits and notices."""

import pytest

import hitherto
from helpers import column


@pytest.fixture
def crowd(path):
    with hitherto.open(path) as db:
        rows = [{"x": f"p{number}", "y": f"q{number % 10}"} for number in range(300)]
        db.import_table(rows, predicate="at", label="{x} is at {y}")
    return path


def test_a_cross_join_stops_with_advice(crowd):
    with hitherto.open(crowd, max_rows=1000) as db:
        with pytest.raises(hitherto.LimitError, match=r"(?s)1,000 rows.*join the patterns"):
            db.query("find at(?a, _), at(?b, _), at(?c, _), at(?d, _)")
        assert len(db.query("find at(?a, _), at(?b, _), at(?c, _), at(?d, _) limit 5")) == 5


def test_a_query_that_keeps_no_rows_still_stops(crowd):
    with (
        hitherto.open(crowd, max_seconds=0.2) as db,
        pytest.raises(hitherto.LimitError, match="seconds"),
    ):
        db.query("find at(?a, _), at(?b, _), at(?c, _), at(?d, _) return count(*)")


def test_the_plan_starts_from_the_most_selective_pattern(crowd):
    with hitherto.open(crowd) as db:
        steps = column(db, 'explain find at(?other, ?y), at("p7", ?y) as-of 2020', "detail")
    assert "from the statements of p7" in steps[2]
    assert "joined on ?y" in steps[3]
    assert steps[4].endswith("2020-12-31T23:59:59.999999Z")


def test_notices(db):
    db.run(
        """assert works_at("Dana Scully", "Acme") from 2020
        add Person "Bo" as @b1; add Person "Bo" as @b2"""
    )
    assert 'did you mean "Dana Scully"?' in db.query('about "Dana Sculy"').notices[0]
    assert "more than one entity" in db.query('about "Bo"').notices[0]
    assert "uncertain" in db.query("find * as-of 2020-06 return count(*)").notices[0]
    assert db.query("find * as-of 2021 return count(*)").notices == []


def test_recorded_at_ignores_what_was_backdated_since(db):
    db.run('assert works_at("Dana", "Acme") from 2010 learned 2011')
    [then] = column(db, "find * return recorded_at", "recorded_at")
    db.run('assert works_at("Dana", "Globex") from 2012 learned 2013')
    assert column(db, "find works_at(_, ?e) as-of 2015 recorded-at $then", "e", then=then) == [
        "Acme"
    ]
    assert column(db, "find works_at(_, ?e) as-of 2015 known-at $then", "e", then=then) == [
        "Globex"
    ]
