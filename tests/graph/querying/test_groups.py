"""Joins, groups, `not`, `optional`, `or` and series, against nested loops over instants."""

from collections import Counter
from itertools import count, product
from typing import NamedTuple

from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import table
from naive import (
    CERTAINLY,
    NO,
    Date,
    clauses,
    facts,
    load,
    overlap,
    patterns,
    spelt,
    spelt_clause,
    timely,
    truth,
    unify,
)

ANYTIME = "anytime"
YEARS = range(1999, 2007)


class Group(NamedTuple):
    """Each part is a pattern, or `("not", group)`, `("optional", group)` or `("or", a, b)`."""

    parts: tuple
    clause: object = None
    together: bool = False
    comparison: str | None = None
    """Between the first two variables of its first pattern."""

    @property
    def compared(self):
        first = self.parts[0]
        is_pair = len(first) == 3 and all(term[0] == "?" for term in first[1:])
        return first[1:] if self.comparison and is_pair else None

    def text(self, is_query=False):
        parts = [
            " or ".join(side.text() for side in part[1:])
            if part[0] == "or"
            else f"{part[0]} {part[1].text()}"
            if isinstance(part[1], Group)
            else spelt(part)
            for part in self.parts
        ]
        words = [", ".join(parts), "together" * self.together]
        if self.clause:
            words.append(self.clause if self.clause == ANYTIME else spelt_clause(self.clause))
        if self.compared:
            words.append(f"where {f' {self.comparison} '.join(self.compared)}")
        return " ".join(words) if is_query else f"({' '.join(words)})"

    def variables(self):
        found = set()
        for part in self.parts:
            if isinstance(part[1], str):
                found |= {term for term in part[1:] if term[0] == "?"}
            elif part[0] != "not":
                found |= {name for inner in part[1:] for name in inner.variables()}
        return found


def groups(depth):
    parts = st.lists(patterns, min_size=1, max_size=2 if depth < 2 else 3)
    if depth:
        inner = groups(depth - 1)
        others = st.tuples(st.sampled_from(["not", "optional"]), inner)
        either = st.lists(st.tuples(st.just("or"), groups(0), groups(0)), max_size=1)
        lists = st.tuples(parts, either, st.lists(others, max_size=2))
        parts = lists.map(lambda three: [part for own in three for part in own])
    own_time = st.one_of(st.none(), st.none(), st.just(ANYTIME), clauses)
    comparisons = st.sampled_from([None, None, "<", "!=", "="])
    return st.builds(Group, parts.map(tuple), own_time, st.booleans(), comparisons)


class Row(NamedTuple):
    bound: dict
    sure: int
    held: tuple
    """The facts that it has matched, each with the number of the `together` that it is under."""


def naive(stored, group, row, clause=None, together=None, numbers=None):
    """The rows that extend one by a group: its patterns, its `or`, its `optional`s, its `not`s."""
    numbers = numbers or count(1)
    clause = None if group.clause == ANYTIME else group.clause or clause
    together = together or (next(numbers) if group.together else None)

    def inside(inner, row):
        return naive(stored, inner, row._replace(sure=CERTAINLY), clause, together, numbers)

    def extended(part, row):
        if isinstance(part[1], str):
            for number, fact in enumerate(stored):
                if (bound := unify(part, fact.call, row.bound)) is not None:
                    others = [n for n, own in row.held if together and own == together]
                    overlaps = [overlap(fact, stored[n]) for n in others if n != number]
                    sure = min([row.sure, timely(clause, fact), *overlaps])
                    yield Row(bound, sure, (*row.held, (number, together)))
            return
        found = [one for inner in part[1:] for one in inside(inner, row)]
        nulls = {name: None for inner in part[1:] for name in inner.variables()}
        if part[0] != "not":
            yield from (Row(nulls | one.bound, min(row.sure, one.sure), one.held) for one in found)
        if part[0] != "or":
            sure = min(row.sure, CERTAINLY - max([NO, *(one.sure for one in found)]))
            yield Row((nulls if part[0] == "optional" else {}) | row.bound, sure, row.held)

    rows = [row]
    for part in sorted(group.parts, key=lambda part: {"optional": 1, "not": 2}.get(part[0], 0)):
        rows = [one for row in rows for one in extended(part, row) if one.sure]
    if group.compared:
        test = {"<": str.__lt__, "!=": str.__ne__, "=": str.__eq__}[group.comparison]
        rows = [row for row in rows if test(*map(row.bound.get, group.compared))]
    return rows


def expected(stored, group, clause):
    names = sorted(group.variables())
    rows = naive(stored, group, Row({}, CERTAINLY, ()), clause)
    return Counter((*map(row.bound.get, names), row.sure == CERTAINLY) for row in rows)


some_facts = st.lists(facts(), min_size=3, max_size=9)


@settings(max_examples=4 * settings().max_examples)
@given(some_facts, groups(2))
def test_groups(fresh_space, stored, group):
    load(db := fresh_space(), stored)
    names, rows = sorted(group.variables()), expected(stored, group, None)
    query, shape = f"find {group.text(True)}", f"return {', '.join([*names, 'certain'])}"
    assert Counter(table(db, f"{query} {shape}")) == rows
    certain = {row: number for row, number in rows.items() if row[-1]}
    assert Counter(table(db, f"{query} certainly {shape}")) == certain


@settings(max_examples=2 * settings().max_examples)
@given(some_facts, groups(1), st.sampled_from(["as-of", "valid-during"]))
def test_series(fresh_space, stored, group, name):
    load(db := fresh_space(), stored)
    group = group._replace(clause=None)
    query = f"find {group.text(True)} {name} each year {YEARS[0]}..{YEARS[-1]}"
    by_year = {y: expected(stored, group, (name, [Date(y, False)] * 2)) for y in YEARS}
    rows = {(str(year), *row): n for year, own in by_year.items() for row, n in own.items()}
    columns = ", ".join(["period", *sorted(group.variables()), "certain"])
    assert Counter(table(db, f"{query} return {columns}")) == rows
    certain = {row: number for row, number in rows.items() if row[-1]}
    assert Counter(table(db, f"{query} certainly return {columns}")) == certain


@given(some_facts, st.sampled_from(["as-of", "valid-during"]))
def test_an_aggregate_counts_the_same_content_once_under_as_of(fresh_space, stored, name):
    load(db := fresh_space(), stored)
    counts = []
    for year in YEARS:
        held = [fact.call for fact in stored if timely((name, [Date(year, False)] * 2), fact)]
        knows = [call for call in (set(held) if name == "as-of" else held) if call[0] == "knows"]
        counts.append((str(year), len(knows)))
        assert table(db, f"find knows(?a) {name} {year} return count(?a)") == [(len(knows),)]
    series = f"find knows(?a) {name} each year {YEARS[0]}..{YEARS[-1]} return period, count(*)"
    assert table(db, series) == counts


@given(some_facts, st.sampled_from(["as-of", "valid-during", "valid-throughout"]), st.booleans())
def test_a_group_on_a_rows_own_date(fresh_space, stored, name, negated):
    load(db := fresh_space(), stored)
    rows = Counter()
    for number, first in ((n, fact) for n, fact in enumerate(stored) if fact.call[0] == "knows"):
        debts = (fact for fact in stored if fact.call[:2] == ("owes", first.call[1]))
        found = [timely((name, [first.start] * 2), fact) for fact in debts]
        for sure in filter(None, [CERTAINLY - max(found, default=NO)] if negated else found):
            rows[f"s{number}", sure == CERTAINLY] += 1
    group = f"{'not' * negated} (owes(?a) {name} ?k.valid_from)"
    assert Counter(table(db, f"find knows(?a) as ?k, {group} return ?k.id, certain")) == rows


@given(some_facts, st.sampled_from(["before", "after", "during"]))
def test_a_negated_group_that_relates_statements(fresh_space, stored, relation):
    load(db := fresh_space(), stored)
    holds = {
        "before": lambda a, b: a[1] <= b[0],
        "after": lambda a, b: b[1] <= a[0],
        "during": lambda a, b: b[0] <= a[0] and a[1] <= b[1],
    }[relation]

    def related(a, b):
        first, second = (b, a) if relation == "after" else (a, b)
        if relation != "during" and first.end == second.start and second.end != first.start:
            return CERTAINLY  # a handover
        return truth(holds(*two) for two in product(a.choices, b.choices))

    rows = []
    for number, fact in enumerate(stored):
        others = (other for n, other in enumerate(stored) if n != number)
        found = [related(other, fact) for other in others]
        if sure := CERTAINLY - max(found):
            rows.append((f"s{number}", sure == CERTAINLY))
    query = f"find * as ?t, not (* as ?u where ?u != ?t and ?u {relation} ?t) return ?t.id, certain"
    assert sorted(table(db, query)) == rows


@given(some_facts, clauses)
def test_what_statements_share(fresh_space, stored, clause):
    stored = [
        fact._replace(start=fact.start._replace(precise=True), end=fact.end._replace(precise=True))
        for fact in stored
        if fact.end and fact.start.year < fact.end.year
    ]
    load(db := fresh_space(), stored)
    first, last = (date.year for date in clause[1])
    rows = []
    for (m, a), (n, b) in product(enumerate(stored), repeat=2):
        years = set(range(first, last + 1))
        years &= set(range(a.start.year, a.end.year)) & set(range(b.start.year, b.end.year))
        if years:
            days = sum(365 + (year % 4 == 0) for year in years)
            rows.append((f"s{m}", f"s{n}", min(years), max(years) + 1, days))
    query = f"find * as ?a, * as ?b together valid-during {first}..{last}"
    shape = "return ?a.id, ?b.id, year(shared_from), year(shared_to), shared_days"
    assert sorted(table(db, f"{query} {shape}")) == rows
