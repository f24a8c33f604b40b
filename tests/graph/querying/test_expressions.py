"""Comparisons of dates against their days, and the functions against Python's own."""

import re
import statistics
from datetime import date, timedelta
from fractions import Fraction
from itertools import product

from dateutil.relativedelta import relativedelta
from hypothesis import given
from hypothesis import strategies as st

from helpers import column, table
from naive import CERTAINLY, truth

DAYS = [date(2019, 12, 1) + timedelta(n) for n in range(14 * 31)]
PERIODS = {
    "2020": lambda day: day.year == 2020,
    "2020-Q1": lambda day: day.year == 2020 and day.month <= 3,
    "2020-01": lambda day: (day.year, day.month) == (2020, 1),
    "2020-03": lambda day: (day.year, day.month) == (2020, 3),
    "2020-W01": lambda day: day.isocalendar()[:2] == (2020, 1),
    "2020-W10": lambda day: day.isocalendar()[:2] == (2020, 10),
    **{str(one): one.__eq__ for one in (date(2020, 1, 1), date(2020, 3, 31), date(2021, 1, 1))},
}
INSTANTS = {
    text: [2 * n + half for n, day in enumerate(DAYS) if has(day) for half in (0, 1)]
    for text, has in PERIODS.items()
}
"""Two instants stand for all of a day's."""
SIGNS = {
    "=": lambda v, first, last: first <= v <= last,
    "!=": lambda v, first, last: not first <= v <= last,
    "<": lambda v, first, last: v < first,
    ">": lambda v, first, last: v > last,
    "<=": lambda v, first, last: v <= last,
    ">=": lambda v, first, last: v >= first,
}
MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
periods, signs = st.sampled_from(list(PERIODS)), st.sampled_from(list(SIGNS))


def dated(db):
    db.run('event on "{what:text} is on {day:date}"')
    db.run("\n".join(f'assert on("{text}", {text}) on {text}' for text in PERIODS))
    return db


def rows_of(truths):
    return sorted((*key, sure == CERTAINLY) for key, sure in truths.items() if sure)


@given(periods, signs)
def test_a_date_against_a_period(fresh_space, period, sign):
    db, ends = dated(fresh_space()), (INSTANTS[period][0], INSTANTS[period][-1])
    rows = rows_of({(t,): truth(SIGNS[sign](v, *ends) for v in own) for t, own in INSTANTS.items()})
    forms = [f"on(?t, ?d) where ?d {sign} {period}", f"on(?t) where valid_from {sign} {period}"]
    forms.append(f"on(?t, ?d) where {period} {MIRRORED.get(sign, sign)} ?d")
    forms += [f"on(?t, {period})", f"on(?t, ?d) where ?d in [{period}]"] * (sign == "=")
    for form in forms:
        assert sorted(table(db, f"find {form} return ?t, certain")) == rows, form


@given(signs)
def test_two_stored_dates(fresh_space, sign):
    db, truths = dated(fresh_space()), {}
    for a, b in product(PERIODS, repeat=2):
        ends = [INSTANTS[one][n] for one in (a, b) for n in (0, -1)]
        choices = [[v for v in ends if v in INSTANTS[one]] for one in (a, b)]
        pairs = [(0, 0)] if a == b else product(*choices)
        truths[a, b] = truth(SIGNS[sign](v, w, w) for v, w in pairs)
    query = f"find on(?a, ?d), on(?b, ?e) where ?d {sign} ?e return ?a, ?b, certain"
    assert sorted(table(db, query)) == rows_of(truths)
    if sign == "=":
        joined = table(db, "find on(?a, ?d), on(?b, ?d) return ?a, ?b, certain, ?d")
        assert sorted(row[:3] for row in joined) == rows_of(truths)
        assert all(d == min(a, b, key=lambda one: len(INSTANTS[one])) for a, b, _, d in joined)


def test_the_parts_of_a_date(fresh_space):
    query = "find on(?t, ?d) return ?t, year(?d), quarter(?d), month(?d), day(?d)"
    for text, *parts in table(dated(fresh_space()), query):
        days = [day for day in DAYS if PERIODS[text](day)]
        keys = [(d.year, (d.month + 2) // 3, d.month, d.day) for d in days]
        assert parts == [
            keys[0][n] if keys[0][: n + 1] == keys[-1][: n + 1] else None for n in range(4)
        ]


@given(st.dates(date(1900, 1, 1), date(2100, 1, 1)), st.integers(0, 3000))
def test_whole_days_and_years(fresh_space, start, days):
    end = start + timedelta(days)
    years = max(
        n for n in range(10) if (start.year + n, start.month, start.day) <= end.timetuple()[:3]
    )
    assert abs(years - relativedelta(end, start).years) <= ((start.month, start.day) == (2, 29))
    query = "find on() limit 1 return days($a, $b), years($a, $b), years($b, $a) as back"
    assert table(dated(fresh_space()), query, a=start, b=end) == [(days, years, -years)]


def applied(sign, a, b):
    if None in (a[1], b[1]) or (sign == "/" and not b[1]):
        return f"({a[0]} {sign} {b[0]})", None
    value = {"+": a[1].__add__, "-": a[1].__sub__, "*": a[1].__mul__, "/": a[1].__truediv__}[sign]
    return f"({a[0]} {sign} {b[0]})", value(b[1])


leaves = st.sampled_from([("null", None), *((str(n), Fraction(n)) for n in (-4, 0, 1, 2, 8))])
sums = st.recursive(
    leaves, lambda one: st.builds(applied, st.sampled_from("+-*/"), one, one), max_leaves=5
)


@given(sums)
def test_arithmetic(fresh_space, pair):
    [found] = column(dated(fresh_space()), f"find on() limit 1 return {pair[0]} as x", "x")
    assert found is None if pair[1] is None else abs(found - pair[1]) < 1e-9


@given(st.lists(st.one_of(st.none(), st.integers(-5, 5)), min_size=1, max_size=8))
def test_aggregates_skip_null(fresh_space, values):
    db = fresh_space()
    db.run('fact has "{key:number}[ has {value:number}]"')
    for key, value in enumerate(values):
        db.run("assert has($key, $value)", key=key, value=value)
    known = sorted(value for value in values if value is not None)
    query = "find has(_, ?v) return collect(?v), median(?v), count(?v), sum(coalesce(?v, 1))"
    total = sum(known) + values.count(None)
    assert table(db, query) == [
        (known, statistics.median(known) if known else None, len(known), total)
    ]
    firsts = "find has(?k, ?v) return ?k order by ?k desc limit 1 per ?v"
    last = {value: key for key, value in enumerate(values)}
    assert column(db, firsts, "k") == sorted(last.values(), reverse=True)


@given(st.text("aB.*[\n", max_size=5), st.text("Ab.*[%_", max_size=5))
def test_like(fresh_space, text, pattern):
    db = fresh_space()
    db.run('fact says "{what:text}"; assert says($text)', text=text)
    regex = "".join({"%": ".*", "_": "."}.get(mark, re.escape(mark)) for mark in pattern)
    matches = re.fullmatch(regex, text, re.IGNORECASE | re.DOTALL) is not None
    assert len(db.query("find says(?t) where ?t like $pattern", pattern=pattern)) == matches
