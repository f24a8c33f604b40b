"""Properties of the fold, over generated histories."""

import re
from collections import Counter
from datetime import date, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

import hitherto
from helpers import column, table
from hitherto.graph.upkeep.fresh_fold import refolded
from hitherto.handle.base import connection_of

PEOPLE, FIRMS = ("Ann", "Bo", "Cy"), ("Acme", "Globex", "Initech")
CAST = "".join(f'add Person "{name}" learned 1990\n' for name in PEOPLE)
CAST += "".join(f'add Company "{name}" learned 1990\n' for name in FIRMS)
CAST += """
assert works_at("Ann", "Acme") from 2019 as #p source "x" learned 1991
assert works_at("Bo", "Globex") as #q source "y" learned 1991
merge "Initech" into "Globex" learned 1992
"""
EVERYTHING = "find * status any return id, text, valid_from, valid_to, ended, learned_at, sources"

people, firms = st.sampled_from(PEOPLE), st.sampled_from(FIRMS)
dates = st.sampled_from(["2018", "2019", "2020", "2020-01", "2020-01-04", "2020-01-09", "2021"])
sources = st.sampled_from(["", 'source "x"', 'source "y"'])
ids = st.sampled_from(["#p", "#q", "#r"])


def text(template, *parts):
    return st.builds(template.format, *parts)


def maybe(strategy):
    return st.one_of(st.just(""), strategy)


calls = st.one_of(
    *[text('works_at("{}", "{}")', people, firms)] * 3, text('likes("{}", "{}")', people, firms)
)
ends = st.one_of(text("until {}", dates), text("through {}", dates), st.just("until unknown"))
assertions = text(
    "assert {} {} {} {} {}",
    *(calls, maybe(text("from {}", dates)), maybe(maybe(ends)), maybe(text("as {}", ids)), sources),
)
targets = st.one_of(ids, calls)
writes = st.one_of(
    *[assertions] * 4,
    text("correct {} {} {}", targets, st.one_of(text("from {}", dates), ends), sources),
    text("correct {} to {}", targets, calls),
    text("correct {} status {}", targets, st.sampled_from(["planned", "actual"])),
    text("end {} {} {}", targets, maybe(text("on {}", dates)), sources),
    text("retract {} {}", targets, sources),
    st.sampled_from(['retract source "x"', 'retract source "y"']),
    text('merge "{}" into "{}"', people, people),
    text('merge "{}" into "{}"', firms, firms),
    text('unmerge "{}"', st.one_of(people, firms)),
    text('alias "{0}y" for "{0}"', people),
    text("link {} clarifies {} {}", ids, ids, sources),
)


def day(number):
    return date(2020, 1, 1) + timedelta(number)


REFUSALS = {
    "assert": "ends before it starts",
    "correct": "would end before it starts|no statement|statements match",
    "end": "would end before it starts|no statement|statements match|has already ended",
    "retract": "no statement|statements match",
    "merge": "into itself",
    "unmerge": "is not merged",
    "link": "cycle|no statement",
}
"""All that a generated write may be refused for, by its verb. An `alias` is never refused."""
OVERRULED = "its source was retracted|and later asserted anew|no such statement at that time"
"""What else a write may be refused for, if it is learned before claims that are already there."""


def attempt(db, script, backdated=False):
    """Whether a write was accepted. A refusal for a reason that does not hold fails the test."""
    verb, *_, learned = script.split()
    try:
        db.run(script)
    except hitherto.Error as error:
        if backdated and re.search(OVERRULED, error.message):
            return False
        if re.search(r"until unknown +as #", script) and "would end before" in error.message:
            return False  # the statement keeps the time by which it was first known to have ended
        assert re.search(REFUSALS[verb], error.message), script
        if missing := re.match(r"there is no statement #(\w)", error.message):
            query = "find * status any known-at $day where id = $id"
            assert not db.query(query, day=f"{learned}T00:00Z", id=missing[1]), script
        assert verb != "assert" or is_backwards(script), script
        return False
    assert verb != "assert" or not is_backwards(script), script
    return True


def is_backwards(assertion):
    """Whether its end cannot come after its start. These dates sort as their texts do."""
    start = re.search(r"from (\S+)", assertion)
    end = re.search(r"(until|through) (\S+)", assertion)
    if not (start and end):
        return False
    first = (start[1] + "-01-01")[:10]
    if end[2] == "unknown":
        return first >= assertion.split()[-1]
    return first > (end[2] + "-12-31")[:10]


def dated(scripts):
    return [f"{script} learned {day(number)}" for number, script in enumerate(scripts)]


def loaded(db, scripts):
    with db.transaction():
        db.run(CAST)
        for script in scripts:
            attempt(db, script)
    return db


def answers(db, known=""):
    queries = [EVERYTHING, "changes", "conflicts", "find ?a clarifies ?b", 'about "Anny"']
    queries += [f"find * as-of {when}" for when in ("2019-06", day(2), day(6), "2022")]
    found = [table(db, f"{query} {known}") for query in queries]
    assert found[1], "every history has changes"
    return found


def test_every_kind_of_generated_write_is_often_accepted(fresh_space):
    """Otherwise the properties below would hold of stores in which nothing had happened."""
    tried, accepted = Counter(), Counter()

    @settings(max_examples=40, derandomize=True)
    @given(st.lists(writes, min_size=10, max_size=14))
    def count(scripts):
        db = fresh_space()
        with db.transaction():
            db.run(CAST)
            for script in dated(scripts):
                tried[verb := script.split()[0]] += 1
                accepted[verb] += attempt(db, script)

    count()
    assert (+accepted).keys() == {*REFUSALS, "alias"}
    assert accepted.total() > tried.total() / 2


@given(st.lists(assertions, min_size=2, max_size=10), st.randoms())
def test_the_order_of_loading_does_not_matter(fresh_space, scripts, random):
    scripts = dated(scripts)
    shuffled = random.sample(scripts, len(scripts))
    assert answers(loaded(fresh_space(), scripts)) == answers(loaded(fresh_space(), shuffled))


@given(st.lists(writes, min_size=5, max_size=14), st.randoms())
def test_claims_of_every_kind_fold_alike_in_any_order(fresh_space, scripts, random):
    """Names and patterns are bound when they are written, so it is the claims that are shuffled."""
    db, other = loaded(fresh_space(), dated(scripts)), fresh_space()
    batches = {}
    for claim in claims_of(db):
        batches.setdefault(claim.learned_at, []).append(claim)
    with connection_of(other).access.writing() as writer:
        entities, *others = batches.values()  # no write names an entity that is not there
        for batch in (entities, *random.sample(others, len(others))):
            for claim in batch:
                writer.append(
                    claim.body,
                    writer.tx.stamp()._replace(learned=claim.learned_at, origin=claim.origin),
                )
            writer.tx.fold_pending()
    assert answers(other) == answers(db)


@given(st.lists(writes, min_size=5, max_size=14), st.integers(0, 13))
def test_known_at_is_a_store_that_saw_no_more(fresh_space, scripts, last):
    scripts = dated(scripts)
    whole, early = loaded(fresh_space(), scripts), loaded(fresh_space(), scripts[: last + 1])
    assert answers(whole, f"known-at {day(last)}") == answers(early)


@given(st.lists(st.tuples(writes, st.integers(0, 9)), min_size=5, max_size=16))
def test_folding_step_by_step_equals_folding_afresh(fresh_space, steps):
    db = fresh_space()
    db.run(CAST)
    for script, learned in steps:
        attempt(db, f"{script} learned {day(learned)}", backdated=True)
    assert_folded_as_afresh(db)


@given(st.lists(assertions, min_size=2, max_size=8))
def test_loading_again_changes_nothing(fresh_space, scripts):
    db = loaded(fresh_space(), dated(scripts))
    query = "find * return id, text, valid_from, valid_to, ended"
    before = table(db, query)
    assert before and table(loaded(db, dated(scripts)), query) == before


def test_a_generated_id_depends_on_what_is_said_and_not_on_how(db):
    plain = db.space("a").run('assert likes("Ann", "tea") learned 2020')
    spelt_out = db.space("b").run('assert likes("Ann", "tea") learned 2020 status actual')
    assert plain[0].id == spelt_out[0].id


def test_ten_thousand_claims_on_one_unit(db):
    def job(number):
        return {
            "person": "Ann",
            "employer": f"Firm {number % 7}",
            "from": day(-number),
            "at": day(-number),
        }

    rows = [job(number) for number in range(20, 10_000)]
    db.import_table(rows, predicate="works_at", valid_from="from", learned="at")
    for number in (*range(19, 1, -1), 12_000, 1):
        db.run("assert works_at($person, $employer) from $from learned $at", **job(number))
    assert column(db, "find works_at(_, ?e) as-of 2020", "e") == ["Firm 1"]
    assert column(db, "find works_at(_, ?e) as-of $day", "e", day=day(-5000)) == ["Firm 2"]
    assert_folded_as_afresh(db)


def claims_of(db):
    access = connection_of(db).access
    with access.reading() as stored:
        return list(stored.reader.ledger(access.space))


def assert_folded_as_afresh(db):
    access = connection_of(db).access
    with access.reading() as stored:
        changes = refolded(stored.reader, access.space, stored.ontology)
    assert (changes.added, changes.removed) == ({}, {})
