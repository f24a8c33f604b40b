"""The time rules against an oracle that tries every choice of instants, and shares no code."""

from itertools import combinations_with_replacement, product

from hypothesis import assume, given, settings
from hypothesis import strategies as st

import hitherto
from hitherto.ontology.time.validity import Truth, Validity

# A line of eight days, each with three instants: its first, its noon and its last.
DAYS = range(1, 9)
CLOCK = ("00:00:00", "12:00:00", "23:59:59.999999")
# Between any two of those lie others, except across midnight. Two stand for them all.
PER_DAY = 7
NAMED = (0, 3, 6)
LONG_AGO, NEVER = -1000, 1000


def instant(day, which):
    at = day * PER_DAY + NAMED[which]
    return f"2020-01-0{day}T{CLOCK[which]}Z", range(at, at + 1)


def whole_day(day):
    return f"2020-01-0{day}", range(day * PER_DAY, (day + 1) * PER_DAY)


instants = st.builds(instant, st.sampled_from(DAYS), st.integers(0, 2))
periods = st.one_of(st.builds(whole_day, st.sampled_from(DAYS)), instants)


@st.composite
def statements(draw):
    """A script, whether it is an event, and every (start, end) that it allows."""
    learned_text, [learned] = draw(instants)
    event = draw(st.booleans())
    form = draw(st.sampled_from(["open", "until", "through", "unknown", "on"][: 4 + event]))
    text, start = draw(st.one_of(periods, st.just((None, None))))
    by_then = [LONG_AGO, *range(learned + 1)]
    if form == "on" or (event and form == "open" and text is None):
        clauses = f"on {text}" if text else ""
        choices = [(at, at + 1) for at in start or by_then]
    else:
        clauses = f"from {text} " if text else ""
        end_text, end = draw(periods)
        clauses += {"open": "", "unknown": "until unknown"}.get(form, f"{form} {end_text}")
        ends = {"open": [NEVER], "until": end, "through": [end[-1] + 1], "unknown": by_then}[form]
        starts = [at for at in start if learned not in start or at <= learned] if start else by_then
        choices = [(a, b) for a, b in product(starts, ends) if a < b]
    return f"assert {'event' * event} $label {clauses} learned {learned_text}", event, choices


def verdict(outcomes):
    """None for no row; otherwise the row's `certain`."""
    outcomes = list(outcomes)
    return all(outcomes) if any(outcomes) else None


def answer(db, query):
    rows = db.query(query)
    assert len(rows) < 2
    certain = rows[0].certain if rows else None
    assert bool(db.query(f"{query} certainly")) == bool(certain)
    return certain


def written(db, script, label):
    db.run(script.replace("$label", f'"{{{label}}} is" as #{label}'))


@settings(max_examples=3 * settings().max_examples)
@given(statements(), st.lists(st.tuples(periods, periods), min_size=4, max_size=4))
def test_validity_clauses(fresh_space, statement, windows):
    script, event, choices = statement
    db = fresh_space()
    try:
        written(db, script, "a")
    except hitherto.InvalidError:
        assert not choices
        return
    assert choices
    for (first, a), (last, b) in windows:
        close = a[-1]
        expected = verdict(s <= close and (event or close < e) for s, e in choices)
        assert answer(db, f"find * as-of {first}") == expected
        if window := range(a[0], b[-1] + 1):
            for clause, quantifier in (("valid-during", any), ("valid-throughout", all)):
                expected = verdict(quantifier(s <= t < e for t in window) for s, e in choices)
                assert answer(db, f"find * {clause} {first}..{last}") == expected


RELATIONS = {
    "before": lambda a, b: a[1] <= b[0],
    "after": lambda a, b: b[1] <= a[0],
    "during": lambda a, b: b[0] <= a[0] and a[1] <= b[1],
    "overlaps": lambda a, b: a[0] < b[1] and b[0] < a[1],
}


@given(statements(), statements())
def test_relations(fresh_space, one, other):
    assume(0 < len(one[2]) * len(other[2]) < 100_000)
    db = fresh_space()
    written(db, one[0], "a")
    written(db, other[0], "b")
    a, b = (db.query("find * where id = $id", id=id)[0] for id in "ab")
    forwards, backwards = (
        x.ended == "until" and x.valid_to == y.valid_from and bool(y.ended or y.valid_to is None)
        for x, y in ((a, b), (b, a))
    )
    expected = {
        name: verdict(holds(x, y) for x, y in product(one[2], other[2]))
        for name, holds in RELATIONS.items()
    }
    if expected["overlaps"]:  # one was learned at the very instant at which the other may end
        forwards = backwards = False
    if forwards or backwards:  # a handover
        expected["overlaps"] = None
    if forwards != backwards:
        expected["before" if forwards else "after"] = True
    for name in RELATIONS:
        query = f"find * as ?a, * as ?b where ?a = #a and ?b = #b and ?a {name} ?b"
        assert answer(db, query) == expected[name], name


RANGES = list(combinations_with_replacement(range(4), 2))


def within(first, last):
    return range(first, last + 1)


def validities():
    """Each with every start and end that it allows."""
    for start in RANGES:
        yield Validity.moment(start, "then"), [(at, at + 1) for at in within(*start)]
        for end in RANGES:
            if choices := [(a, b) for a, b in product(within(*start), within(*end)) if a < b]:
                yield Validity.between(start, end, "a", "b", "until"), choices


def test_relations_at_every_boundary():
    for (a, own), (b, others) in product(validities(), repeat=2):
        for name, holds in RELATIONS.items():
            outcomes = [holds(x, y) for x, y in product(own, others)]
            assert getattr(a, name)(b) == Truth.of(any(outcomes), all(outcomes)), (a, name, b)
