"""Our own Turtle comes back."""

import pytest

import hitherto
from helpers import ROOT, table

STATEMENTS = """find * return id, text, kind, predicate, status, valid_from, valid_to, ended,
    confidence, importance order by id"""
HISTORY = """
entity Company is Organization description "A firm."
fact paid "{who:Person} paid {amount:number} on {day:date}[ for {what:text}][: {late:boolean}]"
  where ?amount != 0
fact married "{a:Person} is married to {b:Person}" symmetric one b per a
rule colleague "{a:Person} works with {b:Person}" if works_at(?a, ?c), works_at(?b, ?c)
assert works_at("Dana", "Acme") from 2019 learned 2020 source "hr" as #acme
assert works_at("Dana", "Acme") from 2019 learned 2021 source "a b/c"
assert works_at("Dana", "Globex") from 2023-03 learned 2023-03-20 as #globex
correct #globex from 2023-05-01T09:00+02:00 learned 2023-06
assert works_at("Bo", "Acme") learned 2018; end works_at("Bo", "Acme") on 2020-Q3 learned 2021
assert works_at("Cy", "Acme") learned 2015; assert works_at("Cy", "Initech") learned 2017
assert works_at("Di", "Acme") from 2010 through 2012-06 confidence 0.5 importance 9
assert likes("Di", "tea") from always until 1990; assert likes("Di", "gin") from 2001 until unknown
assert married("Dana", "Bo") from 2000; assert married("Cy", "Bo") from 2010
assert met(["Dana", "D. Two", "Bo"], "Oslo") on 2024-Q2 as #met
assert works_at("Ed", "Acme") from 1990; assert works_at("Ed", "Globex") until 2010
assert met(["Cy", "Bo"]) from 2020-01-01 until 2020-01-04
assert paid("Dana", 5, 2020-01, "{x} \\"y\\"\\n", true); assert paid("Dana", -0.5, -0043)
assert "{Dana} hums {{softly}} to {Bo} and {Dana}" status planned
assert event "{Bo} fell" on 2001-02-03
add Person "Kim" as @k1; add Person "Kim" as @k2; assert likes(@k1, @k2)
alias "Dee" for "Dana"; rename "Globex" to "Globex Corp" on 2024-01
merge "D. Two" into "Di"; link #met causes #globex
rename fact likes to enjoys; rename role employer of works_at to firm
"""


@pytest.fixture
def both(db, tmp_path):
    """A store, and a new one that has imported its export."""
    db.run(HISTORY)
    db.export(tmp_path / "all.ttl")
    with hitherto.open() as copy:
        assert copy.import_rdf(tmp_path / "all.ttl").unmapped == {}
        yield db, copy


def test_it_has_the_same_answers(both):
    for query in (
        "schema",
        "entities return id, name, type",
        'find * source "a b/c" return id',
        'about "D. Two" return id',
        STATEMENTS,
        "find * as ?a, * as ?b, ?a causes ?b return ?a.id, ?b.id",
        "find colleague(?a, ?b)",
        "find works_at(person: ?p, firm: ?f) return ?p.id, ?f.id",
        "find paid(?who, ?amount, ?day, ?what, ?late) return ?amount, ?day, ?what, ?late",
        *(
            f"find * as-of {day} return text, certain"
            for day in (1980, 2016, "2020-08", 2023, 2025)
        ),
    ):
        assert table(both[1], query) == table(both[0], query), query


def test_a_rule_that_closed_a_fact_still_does(both):
    for db in both:
        db.run("retract #globex")
        assert table(db, 'find works_at("Dana") return valid_to') == [(None,)]


def test_importing_it_again_changes_nothing(both, tmp_path):
    for db in both:
        before = table(db, "changes")
        report = db.import_rdf(tmp_path / "all.ttl")
        assert (report.new, report.corrected, report.entities, report.unmapped) == (0, 0, 0, {})
        assert table(db, "changes") == before


def test_a_later_export_corrects_the_copy(both, tmp_path):
    db, copy = both
    db.run("""end #globex on 2025; rename "Cy" to "Cyrus"; rename "Bo" to "Bob" on 2001
        rename fact works_at to job; rename role person of job to who; rename entity Person to Human
        assert job("Flo", "Acme")""")
    db.export(tmp_path / "later.ttl")
    report = copy.import_rdf(tmp_path / "later.ttl")
    assert (report.new, report.corrected, report.unmapped) == (1, 1, {})
    assert table(copy, "schema") == table(db, "schema")
    assert table(copy, STATEMENTS) == table(db, STATEMENTS)


def test_an_earlier_export_undoes_nothing(both, tmp_path):
    db, _ = both
    db.run('end #globex on 2025; retract #met; rename "Cy" to "Cyrus"')
    before = table(db, STATEMENTS)
    report = db.import_rdf(tmp_path / "all.ttl")
    assert report.unmapped["statements that are no newer than those with their ids"] == 2
    assert (report.new, report.corrected, table(db, STATEMENTS)) == (0, 0, before)


@pytest.mark.parametrize(
    ("change", "counted"),
    [
        ('unmerge "D. Two"', "statements that are no newer than those with their ids"),
        ("unlink #met causes #globex", "links that cannot be made"),
        ('retract source "a b/c"', "other sources of statements that the store has"),
        (
            'fact works_at "{person:Person} works at {firm:Company}"',
            "facts that the store's rules close otherwise",
        ),
    ],
)
def test_nor_does_it_undo_what_changed_no_statement(both, tmp_path, change, counted):
    db, _ = both
    db.run(change)
    queries = STATEMENTS, "find * return sources", "find ?a causes ?b"
    before = [table(db, query) for query in queries]
    assert counted in db.import_rdf(tmp_path / "all.ttl").unmapped
    assert [table(db, query) for query in queries] == before


@pytest.mark.parametrize(
    ("ours", "message"),
    [
        ('add Person "Bob" as @p1', 'its "Ann" has the id p1, which is "Bob" here'),
        ('fact w "{p} works at {c}"; assert w("Bob", "Z") as #j1 learned 2001', "j1 has the id of"),
        ('fact w "{p} walks to {c}"', "`w` is worded otherwise"),
    ],
)
def test_another_stores_ids_and_names_replace_none_of_ours(empty, tmp_path, ours, message):
    with hitherto.open() as other:
        other.run('fact w "{p} works at {c}"; add Person "Ann" as @p1; assert w(@p1, "A") as #j1')
        other.export(tmp_path / "other.ttl")
    empty.run(ours)
    with pytest.raises(hitherto.FileError, match=message):
        empty.import_rdf(tmp_path / "other.ttl")


def test_a_fact_whose_successor_is_left_out_keeps_its_end(db, tmp_path):
    db.run(HISTORY)
    db.export(tmp_path / "then.ttl", as_of="2022")
    with hitherto.open() as copy:
        copy.import_rdf(tmp_path / "then.ttl")
        query = 'find works_at("Dana", "Acme") return valid_from, valid_to'
        assert table(copy, query) == table(db, query)


def test_what_was_remembered_comes_back(empty, tmp_path):
    empty.remember("I work at Initech.", speaker="Bo", id="m1")
    empty.note("Bo likes short answers.")
    empty.export(tmp_path / "all.ttl")
    with hitherto.open() as copy:
        assert copy.import_rdf(tmp_path / "all.ttl").unmapped == {}
        assert table(copy, STATEMENTS) == table(empty, STATEMENTS)


def test_an_export_of_two_spaces_is_refused(db, tmp_path):
    db.space("other").run('assert likes("Bo", "tea")')
    db.run('assert likes("Bo", "gin")')
    db.space("default", reads=["other"]).export(tmp_path / "two.ttl")
    with pytest.raises(hitherto.FileError, match="export each by itself"):
        db.import_rdf(tmp_path / "two.ttl")


def test_an_export_of_the_first_release(empty):
    report = empty.import_rdf(ROOT / "tests/stores/format-1.ttl")
    assert report.unmapped == {}
    assert table(empty, "find * return text, valid_from, valid_to, ended order by text") == [
        ("Bo paid 5.5 on 2020-01", None, None, None),
        ("Dana and Bo met in Oslo", "2024-Q2", "2024-Q2", None),
        ("Dana hums to Bo", "2020", "2021", "through"),
        ("Dana works at Acme", "2019", "2023-03", "until"),  # since it has no rules
        ("Dana works at Globex", "2023-03", None, None),
    ]
