"""The executor against nested loops over a list of tuples."""

from collections import Counter
from functools import cache
from itertools import product
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hitherto
from helpers import column, table

NAMES = ("Ann", "Bo", "Cy")
VARIABLES = ("?a", "?b", "?c")
NO, POSSIBLY, CERTAINLY = range(3)
PER_YEAR, FOREVER = 4, 99_999  # four instants stand for all of a year's


class Date(NamedTuple):
    """A whole year, or only its first instant."""

    year: int
    precise: bool

    def __str__(self):
        return f"{self.year}-01-01T00:00Z" if self.precise else str(self.year)

    @property
    def instants(self):
        return range(self.year * PER_YEAR, self.year * PER_YEAR + (1 if self.precise else PER_YEAR))


def dates(first, last):
    return st.builds(Date, st.integers(first, last), st.booleans())


class Fact(NamedTuple):
    call: tuple[str, str, str]
    start: Date
    end: Date | None

    @property
    def choices(self):
        """Every start and end that its dates allow."""
        ends = self.end.instants if self.end else [FOREVER]
        return [(start, end) for start in self.start.instants for end in ends if start < end]


@st.composite
def facts(draw):
    names = st.sampled_from(NAMES)
    call = draw(st.sampled_from(["knows", "owes"])), draw(names), draw(names)
    start = draw(dates(2000, 2004))
    fact = Fact(call, start, draw(st.one_of(dates(start.year, 2005), st.none())))
    return fact if fact.choices else fact._replace(end=None)


terms = st.sampled_from([*VARIABLES, *VARIABLES, "_", *NAMES])
patterns = st.tuples(st.sampled_from(["knows", "owes"]), terms, terms)
clauses = st.one_of(
    st.none(),
    st.tuples(
        st.sampled_from(["as-of", "valid-during", "valid-throughout"]),
        st.lists(dates(1999, 2006), min_size=2, max_size=2).map(
            lambda two: sorted(two, key=lambda date: date.year)
        ),
    ),
)


def truth(outcomes):
    outcomes = list(outcomes)
    return any(outcomes) + all(outcomes)


def timely(clause, fact):
    if clause is None:
        return CERTAINLY
    name, (first, last) = clause
    window = range(first.instants[0], last.instants[-1] + 1)
    window = window[-1:] if name == "as-of" else window
    held = any if name == "valid-during" else all
    return truth(held(start <= t < end for t in window) for start, end in fact.choices)


@cache
def overlap(a, b):
    if a.end == b.start or b.end == a.start:  # a handover
        return NO
    return truth(s < f and t < e for (s, e), (t, f) in product(a.choices, b.choices))


def unify(pattern, fact, bound):
    bound = dict(bound)
    for term, value in zip(pattern, fact, strict=False):
        if term != "_" and value != (bound.setdefault(term, value) if term[0] == "?" else term):
            return None
    return bound


def naive(stored, wanted, negated, clause, together):
    """The variables of each row that is at least possible, and whether it is certain."""
    judged = [timely(clause, fact) for fact in stored]

    def held(number, others):
        overlaps = [overlap(stored[number], stored[n]) for n in others if together and n != number]
        return min([judged[number], *overlaps])

    for chosen in product(range(len(stored)), repeat=len(wanted)):
        bound = {}
        for pattern, number in zip(wanted, chosen, strict=True):
            bound = None if bound is None else unify(pattern, stored[number].call, bound)
        if bound is not None:
            against = [
                held(number, chosen)
                for number, fact in enumerate(stored)
                if negated and unify(negated, fact.call, bound) is not None
            ]
            sure = min([CERTAINLY - max(against, default=NO), *(held(n, chosen) for n in chosen)])
            if sure != NO:
                yield bound, sure == CERTAINLY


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
    for number, (call, start, end) in enumerate(stored):
        until = f"until {end}" * bool(end)
        script += f"\nassert {spelt(call)} from {start} {until} as #s{number}"
    db.run(script)

    variables = sorted({term for pattern in wanted for term in pattern if term[0] == "?"})
    query = (
        f"find {', '.join([*map(spelt, wanted), *([f'not {spelt(negated)}'] if negated else [])])}"
    )
    query += " together" * together
    if clause:
        name, (first, last) = clause
        query += f" {name} {last}" if name == "as-of" else f" {name} {first}..{last}"
    expected = [
        (*(bound[variable] for variable in variables), certain)
        for bound, certain in naive(stored, wanted, negated, clause, together)
    ]
    if comparison and len(variables) > 1:
        query += f" where {variables[0]} {comparison} {variables[1]}"
        test = {"<": str.__lt__, "!=": str.__ne__, "=": str.__eq__}[comparison]
        expected = [row for row in expected if test(row[0], row[1])]

    shape = f"return {', '.join([*variables, 'certain'])}"
    assert sorted(table(db, f"{query} {shape}")) == sorted(expected)
    assert sorted(table(db, f"{query} certainly {shape}")) == sorted(r for r in expected if r[-1])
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
