"""The executor's plans, limits and notices."""

import pytest

import hitherto
from helpers import column, table
from hitherto.graph.reading.patterns import Matcher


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
    assert "from the statements of p7" in steps[2]
    assert "joined on ?y" in steps[3]
    assert steps[4].endswith("2020-12-31T23:59:59.999999Z")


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


@pytest.mark.parametrize(
    ("query", "notice"),
    [
        ('find seat(_, ?d) where ?d = "1"', '`d = "1"` compares a number with text'),
        ('find seat(_, ?d) where ?d in ["1"]', "write a number without quotes"),
        ("find seat(?o) where ?o != 1", "write text in quotes"),
        ("find seat(_, ?d) where ?d > null", "never true"),
        ('find seat("senator")', '"senator" does not match "Senator"'),
        ('find seat(?o) where ?o = "SENATOR"', "compared by case"),
        ('about "Ann" where kind = "Fact"', "compared by case"),
        ('find seat() where status = "planned"', "write `status planned`"),
        ('find seat(who: ?p) where ?p = "Anne"', 'did you mean "Ann"?'),
        ('find seat() source "hr"', 'no statement has the source "hr"'),
        ("find seat() as-of each year 2020..2021 return count(*)", "adds up several periods"),
        ("find seat(?o), optional seat(?o, ?d), seat(_, ?d)", "put them in one group"),
        ("find seat() as ?s, (seat() as-of ?s.valid_from)", "coarser than a day"),
        ("find seat() return min(valid_from) as m having m < 2010-06", "only may meet"),
        ("find seat(?o) as-of 2010-06 return ?o", "1 of these rows is uncertain"),
        ('find seat(?o) where ?o like "Sen*"', "as they are"),
        ('conflicts where kind = "overlaps"', "rule, dates and overlap"),
        ("find seat() as-of each year 2020..2021 return year(period), count(*)", None),
        ("find seat() as-of each month 2020 return year(period), count(*)", "several periods"),
        ('find seat("Senator", ?d) where ?d = 1 or ?d = null', None),
    ],
)
def test_a_likely_slip_gets_a_notice(empty, query, notice):
    empty.run('fact seat "{office:text} {district:number} {who}"')
    empty.run('assert seat("Senator", 1, "Ann") from 2010')
    notices = empty.query(query).notices
    assert notices == [] if notice is None else notice in "\n".join(notices)


@pytest.fixture
def line():
    with hitherto.open(max_rows=2000, max_seconds=30) as db:
        rows = [{"a": f"n{n}", "b": f"n{n + 1}"} for n in range(1500)]
        db.import_table(rows, predicate="next", label="{a} precedes {b}")
        db.run('rule far "{a} is far from {b}" if next(?a, ?b) if far(?a, ?m), far(?m, ?b)')
        yield db


@pytest.mark.parametrize(
    "recursion",
    ["far(?a, ?m), far(?m, ?b)", "far(?a, ?m), next(?m, ?b)", "next(?a, ?m), far(?m, ?b)"],
)
def test_a_recursion_derives_only_from_the_entity_that_is_named(line, recursion):
    line.run(f'rule far "{{a}} is far from {{b}}" if next(?a, ?b) if {recursion}')
    assert table(line, 'find far("n0", ?b) return count(*)') == [(1500,)]
    assert table(line, 'find far(?a, "n1500") return count(*)') == [(1500,)]
    assert len(line.query('why far("n0", "n1500")')) == 1500
    with pytest.raises(hitherto.LimitError, match=r"(?s)2,000 rows.*name an entity"):
        line.query("find far(?a, ?b) return count(*)")


def test_a_runaway_series_stops_with_advice(line):
    with pytest.raises(hitherto.LimitError, match=r"(?s)2,000 rows.*a longer unit"):
        line.query("find next(?a) as-of each month 2030..2040")
    with pytest.raises(hitherto.LimitError, match="100,000 periods"):
        line.query("find next(?a) as-of each day 1000..2000")


def test_rules_that_rest_on_too_many_are_refused(line):
    def rules(count, body):
        below = ["next", *(f"r{n}" for n in range(count))]
        return "\n".join(f'rule r{n} "{{a}} r {{b}}" if {body(below[n])}' for n in range(count))

    with pytest.raises(hitherto.LimitError, match="40 deep"):
        line.run(rules(41, lambda name: f"{name}(?a, ?b)"))
    line.run(rules(30, lambda name: f"{name}(?a, ?b)" + ", optional next(?b)" * 30))
    with pytest.raises(hitherto.LimitError, match="too many patterns"):
        line.query('find r29("n0", ?b)')


def test_a_series_reads_the_store_once(crowd, monkeypatch):
    reads, read = [], Matcher.read
    monkeypatch.setattr(Matcher, "read", lambda *own: reads.append(own) or read(*own))
    with hitherto.open(crowd) as db:
        for clause in ("as-of", "valid-during", "known-at"):
            assert (
                len(
                    db.query(f"find at(?p) {clause} each month 2030..2049 return period, count(?p)")
                )
                == 240
            )
    assert len(reads) == 3


def test_a_long_series_is_answered_in_parts(empty):
    empty.run('assert "{Ann} rests" from 2001-01-01 until 2019-01-01')
    days = column(empty, "find * as-of each day 2000..2020 return period", "period")
    assert (len(days), days[0], days[-1]) == (6574, "2001-01-01", "2018-12-31")


def test_explain_draws_the_tree(line):
    query = (
        'explain find far("n0", ?b) or next(?b), optional next(?b, ?c), not next(?c) where ?b != ?c'
    )
    steps = {step.lstrip("│├└ ") for step in column(line, query, "step")}
    assert steps >= {"scan", "join", "anti-join", "left join", "union", "filter", "fixpoint"}


def test_a_rule_survives_reopening_and_a_claims_file(path, tmp_path):
    with hitherto.open(path) as db:
        db.run('fact a "{x} a {y}"; assert a("p", "q"); rule b "{x} b" if a(_, ?x) description "d"')
        db.export(tmp_path / "claims.jsonl")
    with hitherto.open(path) as db, hitherto.open() as copy, hitherto.open() as declared:
        copy.import_claims(tmp_path / "claims.jsonl")
        assert column(db, "find b()") == column(copy, "find b()") == ["q b"]
        declared.run("\n".join(column(db, "schema", "declaration")))
        assert declared.query("schema") == db.query("schema")
        assert db.check() == []


def test_a_spaces_own_rules_beside_the_shared_ones(empty):
    empty.run(
        """fact p "{c} p"; rule a "{c} a" if p(?c); rule k "{c} k" if p(?c)
        rule b "{c} b" if p(?c), not a(?c)"""
    )
    empty.space("own", own_ontology=True).run('rule a "{c} a" if k(?c)')
    with pytest.raises(hitherto.InvalidError, match='space "own", recursion through `not`'):
        empty.run('rule k "{c} k" if b(?c)')
    [notice] = empty.space("default", reads=["own"]).query("find a(?c)").notices
    assert notice == '`a` means something else in the space "own"'
