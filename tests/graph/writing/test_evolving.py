"""What follows a change of ontology. The language's own cases are in `cases/ontology.cases`."""

import io
import logging

import networkx
import pandas
import pytest

import hitherto
from helpers import BOTH_WAYS, column, served, table
from hitherto.graph.transactions import refold
from models import said, says

RENAMES = """rename fact works_at to employed_by; rename role employer of employed_by to firm
rename entity Company to Firm"""


class Person(hitherto.Entity): ...


class Company(hitherto.Entity): ...


class WorksAt(hitherto.Fact, label="{person} works at {employer}", one="employer", per="person"):
    person: Person
    employer: Company


class Knows(hitherto.Fact, label="{a} knows {b}", symmetric=True, where="?a != ?b"):
    a: Person
    b: Person


@pytest.fixture
def renamed(db):
    db.run('assert works_at("Dana", "Acme") from 2019 learned 2020 as #job\n' + RENAMES)
    return db


def test_a_rename_folds_no_statement(db, monkeypatch):
    db.run('assert works_at("Dana", "Acme")')
    monkeypatch.setattr(refold.Units, "add", None)
    db.run(RENAMES)
    assert column(db, "find *", "text") == ["Dana works at Acme"]


def test_a_generated_id_is_the_same_under_any_name(renamed, opening):
    script = 'assert {}("Bo", "Acme") from 2001 learned 2002'
    other = opening()
    other.run('fact works_at "{person:Person} works at {employer:Company}"')
    ids = (
        db.run(script.format(name))[0].id
        for db, name in ((renamed, "employed_by"), (other, "works_at"))
    )
    assert len(set(ids)) == 1


@BOTH_WAYS
def test_classes_go_on_working(renamed):
    schema = table(renamed, "schema")
    renamed.define(WorksAt)
    renamed.add(WorksAt(person=Person(name="Dana"), employer=Company(name="B")), valid_from="2023")
    [found] = renamed.find(WorksAt, employer="Acme")
    assert (type(found.employer), str(found.valid_to)) == (Company, "2023")
    assert table(renamed, "schema") == schema


@BOTH_WAYS
def test_a_class_is_symmetric_and_has_a_condition(empty):
    ann, bo = Person(name="Ann"), Person(name="Bo")
    assert empty.add(Knows(a=ann, b=bo)) == empty.add(Knows(a=bo, b=ann))
    assert [(one.a.name, one.b.name) for one in empty.find(Knows, a="Bo")] == [("Bo", "Ann")]
    with pytest.raises(hitherto.InvalidError, match=r"\?a != \?b"):
        empty.add(Knows(a=ann, b=ann))


@pytest.mark.parametrize(
    ("heading", "options"),
    [
        ("employer", {"predicate": "works_at"}),
        ("employer", {"predicate": "employed_by"}),
        ("firm", {"predicate": "works_at"}),
        ("at", {"predicate": "works_at", "column": {"employer": "at"}}),
        ("at", {"script": "add Company $at; assert works_at(person: $person, employer: $at)"}),
    ],
)
def test_tables_go_on_loading(renamed, heading, options):
    assert renamed.import_table([{"person": "Bo", heading: "Globex"}], **options).new == 1
    found = table(renamed, 'find employed_by("Bo", firm: ?f) return ?f, ?f.type')
    assert found == [("Globex", "Firm")]


def test_a_feed_goes_on_under_either_name(db):
    rows = [{"person": "Bo", "employer": "Acme"}, {"person": "Cy", "employer": "Acme"}]
    db.import_table(rows, predicate="works_at", snapshot="2020-01-01", source="hr")
    db.run(RENAMES)
    db.import_table(rows[:1], predicate="employed_by", snapshot="2021-01-01", source="hr")
    assert column(db, "find works_at() as-of 2022") == ["Bo works at Acme"]
    assert len(db.query("find *")) == 2


@pytest.mark.parametrize("clauses", [("", "symmetric"), ("symmetric", ""), ("symmetric",) * 2])
@pytest.mark.parametrize("options", [{}, {"id": "id"}])
def test_a_feed_goes_on_through_a_change_of_symmetry(empty, clauses, options):
    rows = [{"a": f"A{n}", "b": f"B{n}", "id": f"r{n}"} for n in range(8)]
    for year, clause in enumerate(clauses, 2020):
        empty.run(f'fact knows "{{a}} knows {{b}}" {clause}')
        report = empty.import_table(rows, predicate="knows", snapshot=str(year), **options)
        rows = [row | {"a": row["b"], "b": row["a"]} for row in rows] if all(clauses) else rows
    assert (report.new, report.ended, report.repeated) == (0, 0, 8)
    assert table(empty, "find * return count(*), count(valid_to)") == [(8, 0)]


def test_a_table_with_two_names_of_a_role_is_refused(renamed):
    rows = [{"person": "Bo", "employer": "Globex", "firm": "yes"}]
    with pytest.raises(hitherto.InvalidError, match="--column firm=employer"):
        renamed.import_table(rows, predicate="works_at")
    assert renamed.import_table(rows, predicate="works_at", column={"firm": "employer"}).new == 1


def test_what_comes_apart_and_roles_that_move_are_noticed(empty):
    empty.run("""fact knows "{a} knows {b}" symmetric
        assert knows("A", "B") from 2010; assert knows("B", "A") from 2010; retract knows("A", "B")
        assert knows("C", "D") from 1990; assert knows("D", "C") from 1990 until 1995""")
    moved, lost, parted = empty.run('fact knows "{b} is known to {a}"').notices
    assert "as in knows(b, a), not knows(a, b)" in moved and "1 fact reopens" in lost
    assert "brings back 2 statements" in parted


def test_a_row_that_breaks_a_condition_is_a_bad_row(empty):
    empty.run('fact owns "{owner} owns {share:number}%" where ?share <= 100')
    rows = [{"owner": "A", "share": 50}, {"owner": "B", "share": 150}]
    report = empty.import_table(rows, predicate="owns", skip_bad=True)
    assert (report.new, len(report.bad)) == (1, 1) and "?share <= 100" in str(report.bad[0])
    assert column(empty, "entities", "name") == ["A"]


@pytest.mark.parametrize("name", ["works_at", "employed_by"])
def test_a_model_is_shown_the_new_names_and_may_use_either(opening, name):
    llm = hitherto.ScriptedLLM(extract=says(said("Dana", name, "Globex")))
    db = opening(llm=llm)
    db.run('fact works_at "{person:Person} works at {employer:Company}"\n' + RENAMES)
    db.remember("Dana is now with Globex.")
    prompt = str(llm.requests[-1].messages)
    assert "employed_by" in prompt and "Firm" in prompt and "Company" not in prompt
    assert column(db, "find employed_by()") == ["Dana works at Globex"]


def test_extraction_follows_a_rename_an_adoption_and_a_condition(renamed):
    renamed.run("""fact drives "{who:Person} drives a {car}" where ?car.name != "Trabant"
        adopt drives""")
    renamed.remember("I joined Globex in 2023. I drive a Volvo.", speaker="Dana")
    assert table(renamed, "find * as-of now return predicate, text order by predicate") == [
        ("drives", "Dana drives a Volvo"),
        ("employed_by", "Dana works at Globex"),
    ]
    [dropped] = renamed.remember("I drive a Trabant.", speaker="Bo").dropped
    assert "does not fit `drives`" in str(dropped)


def test_exports_have_the_new_names(renamed):
    renamed.export(file := io.BytesIO(), "csv")
    [row] = pandas.read_csv(io.BytesIO(file.getvalue())).to_dict("records")
    assert (row["predicate"], row["firm"]) == ("employed_by", "Acme")
    renamed.export(file := io.BytesIO(), "graphml")
    graph = networkx.read_graphml(io.BytesIO(file.getvalue()))
    assert {role for *_, role in graph.edges(data="role")} == {"person", "firm"}
    assert {type for _, type in graph.nodes(data="type")} >= {"Firm"}


def test_the_starters_marriages_and_siblings_are_symmetric(empty):
    empty.remember("I am married to Bo. My sister Mia lives in Leeds.", speaker="Ann")
    empty.remember("I am married to Ann.", speaker="Bo")
    assert len(empty.query("find married_to()")) == 1
    for first, second in (("Ann", "Mia"), ("Mia", "Ann")):
        assert empty.query("find sibling_of($a, $b)", a=first, b=second)


def test_a_lost_rule_is_noticed_with_the_facts_that_reopen(db, caplog):
    class Free(hitherto.Fact, label="{person} works at {employer}", predicate="works_at"):
        person: Person
        employer: Company

    for space in ("a", "b"):
        db.space(space).run("""assert works_at("Bo", "A") from 2001
            assert works_at("Bo", "B") from 2002""")
    with caplog.at_level(logging.WARNING, "hitherto"):
        db.define(Free)
    assert caplog.messages == [
        "`works_at` has lost the rule `one employer per person`, and 2 facts reopen"
    ]


def test_a_drop_minds_every_space(db):
    db.space("a").run('assert likes("Ann", "tea")')
    with pytest.raises(hitherto.InvalidError, match="Ann likes tea"):
        db.run("drop fact likes")
    db.run('erase space "a"; drop fact likes')


def test_a_tenant_renames_for_itself_and_cannot_drop_what_is_shared(db):
    own = db.space("a", own_ontology=True)
    own.run('assert likes("Ann", "tea"); rename fact likes to enjoys')
    db.run('assert likes("Bo", "gin")')
    assert column(own, "find * return predicate", "predicate") == ["enjoys"]
    assert column(db, "find * return predicate", "predicate") == ["likes"]
    with pytest.raises(hitherto.InvalidError, match="shared by every space"):
        own.run("drop event met")


@pytest.mark.parametrize("script", ["rename fact likes to enjoys", "drop fact likes"])
def test_a_confined_token_cannot_change_what_is_shared(db, tmp_path, script):
    (tokens := tmp_path / "tokens.toml").write_text('[a]\ntoken="t"\nspaces=["a"]')
    with served(db, tokens) as url, hitherto.connect(url, token="t") as client:
        with pytest.raises(hitherto.ForbiddenError):
            client.space("a").run(script)
        with pytest.raises(hitherto.ForbiddenError):
            client.space("a").dry_run(script)


@pytest.mark.parametrize("how", ["run", "dry_run"])
def test_a_new_rule_says_that_stored_facts_break_it(empty, how):
    empty.run(
        """fact job "{p} works at {c}"
        assert job("Kim", "Acme") from 2010 until 2020 assert job("Kim", "Globex") from 2015"""
    )
    notices = getattr(empty, how)('fact job "{p} works at {c}" one c per p').notices
    assert notices[0].startswith('stored facts break `one c per p`, as "Kim works at Acme" and')
