"""Rules and chains, against deriving every fact afresh at each instant."""

from itertools import groupby, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import column, table
from naive import (
    CERTAINLY,
    FOREVER,
    NAMES,
    NO,
    PER_YEAR,
    POSSIBLY,
    Date,
    Fact,
    facts,
    load,
    spelt,
    truth,
    unify,
)

YEARS = range(1999, 2007)
TRANSITIVE = [("near", "?a", "?c"), ("near", "?c", "?b")], []
ASKED = [("?a", "?b"), ("Ann", "?b"), ("?a", "Bo"), ("Cy", "Ann")]


@st.composite
def derivations(draw, usable, negatable):
    """Patterns that bind ?a and ?b, and perhaps one that is negated."""
    names = st.sampled_from(usable)
    shapes = [["?a ?b"], ["?b ?a"], ["?a ?c", "?c ?b"], ["?a ?b", "?b _"], ["?c ?a", "?c ?b"]]
    wanted = [(draw(names), *pair.split()) for pair in draw(st.sampled_from(shapes))]
    terms = st.sampled_from(["?a", "?b", "_", "Ann"])
    return wanted, draw(st.lists(st.tuples(st.sampled_from(negatable), terms, terms), max_size=1))


STORED = ["knows", "owes"]
programs = st.fixed_dictionaries(
    {
        "near": st.tuples(
            derivations(STORED, STORED),
            st.one_of(st.just(TRANSITIVE), derivations([*STORED, "near", "kin"], STORED)),
        ),
        "kin": st.tuples(derivations([*STORED, "near"], STORED)),
        "far": st.tuples(
            derivations([*STORED, "near"], ["near", "kin"]),
            derivations(["far", "kin", "owes"], ["near", "knows"]),
        ),
    }
)
lasting = facts().filter(lambda fact: fact.end is None or fact.start.year < fact.end.year)
some_facts = st.lists(lasting, min_size=3, max_size=9)


def precise(fact):
    return Fact(fact.call, Date(fact.start.year, True), fact.end and Date(fact.end.year, True))


def declare(db, program):
    def text(wanted, negated):
        return ", ".join([*map(spelt, wanted), *(f"not {spelt(one)}" for one in negated)])

    rules = (
        f'rule {name} "{{a}} is {name} {{b}}" {" ".join(f"if {text(*one)}" for one in own)}'
        for name, own in program.items()
    )
    db.run("\n".join(rules))


def closed(program, held):
    """The truth of every fact at an instant, given that of the stored ones, by trying them all."""
    known = dict(held)
    for stratum in (["near", "kin"], ["far"]):
        before = None
        while before != known:
            before = dict(known)
            for name, values in product(stratum, product(NAMES, repeat=3)):
                bound = dict(zip(["?a", "?b", "?c"], values, strict=True))

                def sure(pattern, bound=bound):
                    fitting = (t for c, t in known.items() if unify(pattern, c, bound) is not None)
                    return max(fitting, default=NO)

                for wanted, negated in program.get(name, ()):
                    own = min([*map(sure, wanted), *(CERTAINLY - sure(one) for one in negated)])
                    if own > known.get(fact := (name, *values[:2]), NO):
                        known[fact] = own
    return known


def held_at(stored, instant, choices=lambda fact: fact.choices):
    held = {}
    for fact in stored:
        sure = truth(start <= instant < end for start, end in choices(fact))
        held[fact.call] = max(sure, held.get(fact.call, NO))
    return {call: sure for call, sure in held.items() if sure}


def asked_of(db, name, terms, clause):
    """The truth that a query gives to each fact that it could match."""
    names = [term for term in terms if term[0] == "?"]
    rows = table(
        db, f"find {spelt((name, *terms))} {clause} return {', '.join([*names, 'certain'])}"
    )
    found = {}
    for *values, certain in rows:
        bound = dict(zip(names, values, strict=True))
        fact = name.rstrip("+"), *(bound.get(term, term) for term in terms)
        assert fact not in found
        found[fact] = 1 + certain
    return found


def calls(name, terms):
    every = ((name, *pair) for pair in product(NAMES, repeat=2))
    return [call for call in every if unify((name, *terms), call, {}) is not None]


@settings(max_examples=2 * settings().max_examples)
@given(some_facts, programs, st.sampled_from(["near", "kin", "far"]), st.sampled_from(ASKED))
@pytest.mark.slow
def test_spells_are_the_instants_at_which_a_fact_follows(fresh_space, stored, program, name, terms):
    load(db := fresh_space(), stored := list(map(precise, stored)))
    declare(db, program)
    known = {year: closed(program, held_at(stored, year * PER_YEAR)) for year in YEARS}
    spells = []
    for call in calls(name, terms):
        for holds, run in groupby(YEARS, lambda year, call=call: call in known[year]):
            years = list(run)
            end = None if years[-1] == YEARS[-1] else years[-1] + 1
            spells += [(f"{call[1]} is {name} {call[2]}", years[0], end, True)] * holds
    shape = "return text, year(valid_from), year(valid_to), certain order by text, valid_from"
    assert table(db, f"find {spelt((name, *terms))} {shape}") == spells


@given(some_facts, programs, st.sampled_from(ASKED))
@pytest.mark.slow
def test_a_derived_fact_is_as_sure_as_its_dates_allow(fresh_space, stored, program, terms):
    """It is between judging each statement alone, and taking equal dates for one instant."""
    load(db := fresh_space(), stored)
    declare(db, program)

    def at(offset):
        def instant(date):
            return date.instants[0 if date.precise else offset] if date else FOREVER

        return lambda fact: [(instant(fact.start), instant(fact.end))]

    for year in {date.year for fact in stored for date in fact[1:] if date and not date.precise}:
        instant = year * PER_YEAR + 1
        alone = closed(program, held_at(stored, instant))
        worlds = [closed(program, held_at(stored, instant, at(n))) for n in (0, PER_YEAR - 1)]
        for name in program:
            found = asked_of(db, name, terms, f"as-of {year}-05-05T00:00Z")
            for call in calls(name, terms):
                if (sure := found.get(call, NO)) == POSSIBLY:
                    assert alone.get(call) == POSSIBLY
                else:
                    assert {world.get(call, NO) for world in worlds} == {sure}


@given(some_facts, st.sampled_from(ASKED), st.one_of(st.none(), st.sampled_from(YEARS)))
def test_a_chain_holds_at_one_instant(fresh_space, stored, terms, year):
    load(db := fresh_space(), stored := list(map(precise, stored)))
    program = {"near": [([("knows", "?a", "?b")], []), TRANSITIVE]}
    known = [
        closed(program, held_at(stored, one * PER_YEAR)) for one in ([year] if year else YEARS)
    ]
    pairs = {
        ("knows", *c[1:]): CERTAINLY for c in calls("near", terms) if any(c in k for k in known)
    }
    assert asked_of(db, "knows+", terms, f"as-of {year}" if year else "") == pairs


@given(some_facts, programs, st.sampled_from(YEARS))
def test_why_lists_statements_from_which_a_fact_follows(fresh_space, stored, program, year):
    load(db := fresh_space(), stored := list(map(precise, stored)))
    program = {name: [(wanted, []) for wanted, _ in own] for name, own in program.items()}
    declare(db, program)
    for call in asked_of(db, "far", ("Ann", "?b"), f"as-of {year}"):
        listed = [stored[int(id[1:])] for id in column(db, f"why {spelt(call)} as-of {year}", "id")]
        assert all(held_at([fact], year * PER_YEAR) for fact in listed)
        assert call in closed(program, held_at(listed, year * PER_YEAR))
