"""Series, and one source's view, over a store whose names, merges and claims change."""

from collections import Counter
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

import hitherto
from helpers import table
from naive import NAMES

ONTOLOGY = """
fact works "{x} works at {y}" one y per x
rule peer "{a} is a peer of {b}" if works(?a, ?c), works(?b, ?c) where ?a != ?b
"""
SOURCES = ("one", "two")
names, years = st.sampled_from(NAMES), st.integers(2000, 2004)
calls = st.builds("works(@{}, @{})".format, names, names)
claims = st.one_of(
    st.builds("assert {} from {}".format, calls, years),
    st.builds("assert {} from {} until {}".format, calls, years, st.integers(2005, 2006)),
    st.builds("assert {}".format, calls),
)
changes = st.one_of(
    claims,
    claims,
    st.builds("end {} on {}".format, calls, st.integers(2005, 2006)),
    st.builds("retract {}".format, calls),
    st.builds("merge @{} into @{}".format, names, names),
    st.builds("unmerge @{}".format, names),
    st.builds('rename @{} to "{}" on {}'.format, names, st.sampled_from(["Al", "Zed"]), years),
)
QUERIES = [
    "find works(?p, ?c) {} return {} ?p, text, certain",
    'find works("Zed", ?c) {} return {} ?c',
    "find works(?p, ?c), not works(?c, ?p) where ?p < ?c {} return {} ?p, ?c.id, certain",
    "find works(?p), optional (works(_, ?p) as ?w anytime) {} return {} ?p, ?w.id, certain",
    "find works(?p) continuous {} return {} ?p, valid_from, certain",
    "find works+(?p, ?c) {} return {} ?p, ?c, certain",
    "find peer(?p, ?q) {} return {} text, valid_to, certain",
    "find works(?p, _) {} return {} count(?p), count(distinct ?p) as people",
    "entities {} return {} name",
]


def store(fresh_space, steps):
    """A space with each step learned in a year of its own. Those that are refused are left out."""
    db = fresh_space()
    db.run(ONTOLOGY + "".join(f'add "{name}" as @{name} learned 2009;' for name in NAMES))
    for year, step in steps:
        with suppress(hitherto.NotFoundError, hitherto.AmbiguousError, hitherto.InvalidError):
            db.run(f"{step} learned {year}")
    return db


@given(st.lists(changes, min_size=4, max_size=12), st.sampled_from(QUERIES))
def test_a_series_answers_as_each_period_would_alone(fresh_space, steps, query):
    db = store(fresh_space, enumerate(steps, 2010))
    for clause, first, last in (
        ("as-of", 1999, 2007),
        ("valid-during", 2003, 2006),
        ("known-at", 2009, 2022),
    ):
        alone = [
            (str(year), *row)
            for year in range(first, last + 1)
            for row in table(db, query.format(f"{clause} {year}", ""))
        ]
        series = query.format(f"{clause} each year {first}..{last}", "period,")
        assert Counter(table(db, series)) == Counter(alone)


@given(st.lists(st.tuples(claims, st.sampled_from(SOURCES)), min_size=3, max_size=10), names)
def test_one_source_answers_as_a_store_of_its_claims_alone(fresh_space, said, name):
    steps = [
        (year, f'{claim} source "{source}"') for year, (claim, source) in enumerate(said, 2010)
    ]
    merge = 2015, "merge @Cy into @Bo"
    both = store(fresh_space, sorted([*steps, merge]))
    alone = store(fresh_space, sorted([*(step for step in steps if '"one"' in step[1]), merge]))
    for question in (
        "works()",
        f"works(@{name})",
        "works(?a, ?b), works(?b, ?a) together",
        "peer()",
    ):
        for clause in ("", "as-of 2005", "known-at 2013"):
            fields = "?a, ?b" if "?a" in question else "text, valid_from, valid_to, ended"
            query = f"find {question} {clause} return {fields}, certain"
            assert Counter(table(both, f'{query} source "one"')) == Counter(table(alone, query))
