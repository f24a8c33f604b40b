"""The executor against nested loops over a list of tuples."""

from collections import Counter
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hitherto
from helpers import column, table

NAMES = ("Ann", "Bo", "Cy")
VARIABLES = ("?a", "?b", "?c")
FOREVER = 9999


def moment(year):
    return f"{year}-01-01T00:00Z"


@st.composite
def facts(draw):
    start = draw(st.integers(2000, 2005))
    end = draw(st.one_of(st.integers(start + 1, 2007), st.just(FOREVER)))
    names = st.sampled_from(NAMES)
    return draw(st.sampled_from(["knows", "owes"])), draw(names), draw(names), start, end


terms = st.sampled_from([*VARIABLES, *VARIABLES, "_", *NAMES])
patterns = st.tuples(st.sampled_from(["knows", "owes"]), terms, terms)
years = st.integers(1999, 2008)
clauses = st.one_of(
    st.none(),
    st.tuples(st.just("as-of"), years, st.just(0)),
    st.tuples(st.sampled_from(["valid-during", "valid-throughout"]), years, st.integers(0, 3)),
)


def timely(clause, start, end):
    if clause is None:
        return True
    name, first, length = clause
    held = [start <= year < end for year in range(first, first + length + 1)]
    return all(held) if name == "valid-throughout" else any(held)


def unify(pattern, fact, bound):
    bound = dict(bound)
    for term, value in zip(pattern, fact, strict=False):
        if term != "_" and value != (bound.setdefault(term, value) if term[0] == "?" else term):
            return None
    return bound


def naive(stored, wanted, negated, clause, together):
    stored = [fact for fact in stored if timely(clause, *fact[3:])]
    for chosen in product(stored, repeat=len(wanted)):
        bound = {}
        for pattern, fact in zip(wanted, chosen, strict=True):
            bound = None if bound is None else unify(pattern, fact, bound)

        def coincide(facts):
            start, end = max(fact[3] for fact in facts), min(fact[4] for fact in facts)
            return not together or (start < end and timely(clause, start, end))

        if bound is not None and coincide(chosen):
            matches = [f for f in stored if negated and unify(negated, f, bound) is not None]
            if not any(coincide([*chosen, fact]) for fact in matches):
                yield bound


def spelt(pattern):
    return f"{pattern[0]}({', '.join(f'{t!r}' if t in NAMES else t for t in pattern[1:])})"


@settings(max_examples=3 * settings().max_examples)
@given(
    st.lists(facts(), min_size=4, max_size=14),
    st.lists(patterns, min_size=1, max_size=3),
    st.one_of(st.none(), patterns),
    clauses,
    st.booleans(),
    st.sampled_from([None, "<", "!=", "="]),
)
def test_joins(fresh_space, stored, wanted, negated, clause, together, comparison):
    db = fresh_space()
    script = 'fact knows "{x} knows {y}"; fact owes "{x} owes {y}"'
    for number, (*call, start, end) in enumerate(stored):
        until = f"until {moment(end)}" * (end != FOREVER)
        script += f"\nassert {spelt(call)} from {moment(start)} {until} as #s{number}"
    db.run(script)

    variables = sorted({term for pattern in wanted for term in pattern if term[0] == "?"})
    query = (
        f"find {', '.join([*map(spelt, wanted), *([f'not {spelt(negated)}'] if negated else [])])}"
    )
    query += " together" * together
    if clause:
        query += f" {clause[0]} {moment(clause[1])}"
        query += f"..{moment(clause[1] + clause[2])}" * (clause[0] != "as-of")
    expected = [
        tuple(b[v] for v in variables) for b in naive(stored, wanted, negated, clause, together)
    ]
    if comparison and len(variables) > 1:
        query += f" where {variables[0]} {comparison} {variables[1]}"
        test = {"<": str.__lt__, "!=": str.__ne__, "=": str.__eq__}[comparison]
        expected = [row for row in expected if test(row[0], row[1])]

    rows = table(db, f"{query} return {', '.join([*variables, 'certain'])}")
    assert sorted(rows) == sorted((*row, True) for row in expected)
    if variables:
        counted = table(
            db,
            f"{query} return {variables[0]}, count(*) as n order by n desc, {variables[0]} limit 2",
        )
        counts = Counter(row[0] for row in expected)
        assert counted == sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:2]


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
    assert "from the statements of p7" in steps[1]
    assert "joined on ?y" in steps[2]
    assert steps[3].endswith("2020-12-31T23:59:59.999999Z")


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
