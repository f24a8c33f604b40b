"""Facts with imprecise dates, and what holds of them, found by enumerating instants."""

from functools import cache
from itertools import product
from typing import NamedTuple

from hypothesis import strategies as st

NAMES = ("Ann", "Bo", "Cy")
VARIABLES = ("?a", "?b", "?c")
NO, POSSIBLY, CERTAINLY = range(3)
ONTOLOGY = 'fact knows "{x} knows {y}"; fact owes "{x} owes {y}"'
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

    def written(self, id):
        until = f"until {self.end}" if self.end else ""
        return f"assert {spelt(self.call)} from {self.start} {until} as #{id}"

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
clauses = st.tuples(
    st.sampled_from(["as-of", "valid-during", "valid-throughout"]),
    st.lists(dates(1999, 2006), min_size=2, max_size=2).map(
        lambda two: sorted(two, key=lambda date: date.year)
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


def spelt(pattern):
    return f"{pattern[0]}({', '.join(f'{t!r}' if t in NAMES else t for t in pattern[1:])})"


def spelt_clause(clause):
    name, (first, last) = clause
    return f"{name} {last}" if name == "as-of" else f"{name} {first}..{last}"


def load(db, stored):
    db.run("\n".join([ONTOLOGY, *(fact.written(f"s{n}") for n, fact in enumerate(stored))]))
