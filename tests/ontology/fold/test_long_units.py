"""The short cuts through a dated history give the rows that folding all of it does."""

from contextlib import suppress
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hitherto
from helpers import WORK, column
from hitherto.graph.transactions import refold
from hitherto.ontology.fold.fold import Fold

numbers = st.integers(0, 24)
starts = st.one_of(
    numbers.map(lambda n: f"{2000 + n // 4}-{1 + 3 * (n % 4):02}"),
    st.integers(2000, 2006).map(str),
)
learned = numbers.map(lambda n: f"learned {date(2003, 1, 1) + timedelta(40 * n)}")
jobs = st.builds('works_at("Ann", "{}") from {}'.format, st.sampled_from("ABC"), starts)
extras = st.sampled_from([*[""] * 8, "until 2007", "until unknown", "status planned"])
ends = st.sampled_from(["", "until 2007", "until 2008", "until unknown"])
assertions = st.builds("assert {} {} {}".format, jobs, extras, learned)
changes = st.builds(
    "{} {}".format,
    st.sampled_from(["end $id", "end $id on 2007", "retract $id", "correct $id importance 9"]),
    learned,
)


@settings(max_examples=3 * settings().max_examples)
@given(st.lists(st.builds("assert {} {} {}".format, jobs, ends, learned), min_size=2, max_size=4))
def test_assertions_that_stand_alone_have_the_rows_of_a_fold(scripts):
    with pytest.MonkeyPatch.context() as patch, hitherto.open() as db:
        with suppress(hitherto.InvalidError):
            db.run(WORK + "\n".join(scripts))
        patch.setattr(refold, "stand_alone", lambda _: False)
        assert db.check() == []


@settings(max_examples=5 * settings().max_examples)
@given(st.lists(st.tuples(st.one_of(*[assertions] * 5, changes), numbers), min_size=6, max_size=25))
@pytest.mark.slow
def test_the_rows_are_those_of_a_fresh_fold(scripts):
    with pytest.MonkeyPatch.context() as patch, hitherto.open() as db:
        patch.setattr(refold, "VERY_LONG", 2)
        patch.setattr(refold, "_LONG", 1000)
        db.run(WORK)
        for script, number in scripts:
            ids = sorted(column(db, "find * status any", "id")) or ["none"]
            with suppress(hitherto.InvalidError, hitherto.NotFoundError):
                db.run(script.replace("$id", f"#{ids[number % len(ids)]}"))
            assert db.check() == []


def job(number):
    return {
        "person": "Ann",
        "employer": f"f{number % 7}",
        "day": date(1950, 1, 1) + timedelta(2 * number),
    }


@pytest.mark.parametrize("number", [-5, 100.5, 400])
def test_few_claims_are_folded_again(path, monkeypatch, number):
    with hitherto.open(path) as db:
        db.run(WORK)
        db.import_table(map(job, range(300)), predicate="works_at", valid_from="day", learned="day")
    fed, feed = [], Fold.feed
    with hitherto.open(path) as db:
        with monkeypatch.context() as patch:
            patch.setattr(Fold, "feed", lambda *given: fed.extend(given[1]) or feed(*given))
            for one in (number, number + 2):
                db.run("assert works_at($person, $employer) from $day learned $day", **job(one))
        assert 2 <= len(fed) < 12 and db.check() == []
