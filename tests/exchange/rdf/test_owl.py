"""Importing other people's ontologies and data."""

import io

import pytest
import rdflib
from rdflib.compare import isomorphic

import hitherto
from helpers import BOTH_WAYS, column, table

PREFIXES = """@prefix : <http://example.org/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
FIRMS = """
:Agent a owl:Class .
:Person a owl:Class ; rdfs:subClassOf :Agent ; rdfs:comment "A human being." .
:Company a owl:Class ; rdfs:subClassOf :Agent .
:worksFor a owl:ObjectProperty, owl:FunctionalProperty ; rdfs:label "works for"@en, "hos"@nb ;
    rdfs:domain :Person ; rdfs:range :Company .
:employs owl:inverseOf :worksFor .
:knows a owl:SymmetricProperty ; rdfs:domain :Person ; rdfs:range :Person .
:partOf a owl:TransitiveProperty ; rdfs:domain :Company ; rdfs:range :Company .
:born a owl:DatatypeProperty ; rdfs:domain :Person ; rdfs:range xsd:date .
:ann a :Person ; rdfs:label "Ann" ; :worksFor :acme ; :knows :bo ; :born "1990-02-03"^^xsd:date .
:bo rdfs:label "Bo" ; :knows :ann .
:acme rdfs:label "Acme" ; :partOf :globex ; :employs :bo ; :staff 12 .
:globex rdfs:label "Globex" ; :partOf :holding .
:holding rdfs:label "Holding" .
:acmeLtd owl:sameAs :acme ; :employs :cy .
"""


@pytest.fixture
def load(empty, tmp_path):
    def load(turtle, db=empty, name="in.ttl", **options):
        (tmp_path / name).write_text(PREFIXES + turtle, encoding="utf-8")
        return db.import_rdf(tmp_path / name, **options)

    return load


def exported(db):
    db.export(file := io.BytesIO(), "turtle")
    return rdflib.Graph().parse(data=file.getvalue(), format="turtle")


def pairs(db, predicate):
    return sorted(table(db, f"find {predicate}(?a, ?b) return ?a, ?b"))


@BOTH_WAYS
def test_classes_and_properties_become_declarations(empty, load):
    report = load(FIRMS)
    assert [text.partition(" iri ")[0] for text in column(empty, "schema", "declaration")] == [
        "entity Agent",
        "entity Company is Agent",
        'entity Person is Agent description "A human being."',
        'fact born "{subject:Person} born {object:date}"',
        'fact knows "{subject:Person} knows {object:Person}" symmetric',
        'fact partOf_directly "{subject:Company} part of {object:Company}"',
        'fact staff "{subject} staff {object:number}"',
        'fact worksFor "{subject:Person} works for {object:Company}" one object per subject',
        'rule employs "{subject:Company} employs {object:Person}" if worksFor(?object, ?subject)',
        'rule partOf "{subject:Company} part of {object:Company}" '
        "if partOf_directly(?subject, ?object) if partOf(?subject, ?via), partOf(?via, ?object)",
    ]
    assert (report.types, report.predicates, report.rules) == (3, 5, 2)
    assert report.unmapped == {"rdfs:label": 1}
    assert report.samples == {"rdfs:label": '<http://example.org/worksFor> rdfs:label "hos"@nb'}


def test_triples_become_statements_and_obey_their_properties(empty, load):
    report = load(FIRMS)
    assert (report.entities, report.merges, report.new, report.repeated) == (7, 1, 8, 1)
    assert pairs(empty, "employs") == [("Acme", "Ann"), ("Acme", "Bo"), ("Acme", "cy")]
    assert pairs(empty, "knows") == [("Ann", "Bo"), ("Bo", "Ann")]
    assert pairs(empty, "partOf") == [
        ("Acme", "Globex"),
        ("Acme", "Holding"),
        ("Globex", "Holding"),
    ]
    assert pairs(empty, "born") == [("Ann", "1990-02-03")]
    assert table(empty, 'entities where name = "Bo" return id, type') == [
        ("http://example.org/bo", "Person")
    ]
    assert table(empty, "find staff() return sources") == [(["in.ttl"],)]


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("a.nt", "nt"),
        ("a.rdf", "xml"),
        ("a.OWL", "pretty-xml"),
        ("a.owl", "ttl"),
        ("a.jsonld", "json-ld"),
    ],
)
def test_every_syntax_gives_the_same_store(empty, load, tmp_path, name, format):
    report = load(FIRMS)
    rdflib.Graph().parse(tmp_path / "in.ttl").serialize(tmp_path / name, format, encoding="utf-8")
    with hitherto.open() as other:
        assert other.import_rdf(tmp_path / name) == report
        for query in ("schema", "entities return id, name, type", "find * return text"):
            assert table(other, query) == table(empty, query)


def test_a_second_import_and_a_dry_run_change_nothing(empty, load):
    dry = load(FIRMS, dry_run=True)
    assert not empty.query("schema") and not empty.query("entities")
    assert load(FIRMS) == dry
    before = table(empty, "changes"), table(empty, "schema")
    again = load(FIRMS)
    assert (again.types, again.predicates, again.rules, again.entities, again.new) == (0,) * 5
    assert (table(empty, "changes"), table(empty, "schema")) == before


def test_data_finds_its_properties_by_iri_after_a_rename(empty, load):
    load(FIRMS)
    empty.run("""rename fact worksFor to works_at; rename role object of works_at to employer
        rename entity Company to Firm""")
    report = load(":initech a :Company ; :employs :di . :ed :worksFor :initech .", name="more.ttl")
    assert (report.types, report.predicates, report.new) == (0, 0, 2)
    assert column(empty, 'find works_at(?p, employer: "initech") return ?p', "p") == ["di", "ed"]


def test_iris_go_out_again(empty, load):
    load(FIRMS)
    empty.run("rename fact worksFor to works_at; rename entity Person to Human")
    expected = """
        :Person rdfs:subClassOf :Agent . :ann a :Person ; :worksFor :acme .
        :worksFor a owl:FunctionalProperty ; rdfs:domain :Person ; rdfs:range :Company .
        :employs owl:inverseOf :worksFor . :knows a owl:SymmetricProperty .
        :partOf a owl:TransitiveProperty . :acme owl:sameAs :acmeLtd ; :staff 12 ; :partOf :globex .
        :ann :born "1990-02-03"^^xsd:date ."""
    missing = rdflib.Graph().parse(data=PREFIXES + expected) - exported(empty)
    assert isomorphic(missing, rdflib.Graph()), missing.serialize()


def test_a_fact_that_has_ended_is_not_exported_as_a_plain_triple(empty, load):
    load(FIRMS)
    empty.run('end worksFor("Ann", "Acme") on 2020')
    query = "SELECT ?who { ?who <http://example.org/worksFor> ?firm }"
    assert {row.who.rpartition("/")[2] for row in exported(empty).query(query)} == {"bo", "cy"}


@pytest.mark.parametrize(
    ("turtle", "unmapped"),
    [
        (":A rdfs:subClassOf :B, :C .", {"second superclasses": 1}),
        (":A rdfs:subClassOf :B . :B rdfs:subClassOf :A .", {"second superclasses": 1}),
        (":A a owl:Class ; owl:disjointWith :B .", {"owl:disjointWith": 1}),
        (":p a owl:ObjectProperty ; rdfs:subPropertyOf :q .", {"rdfs:subPropertyOf": 1}),
        (":p a owl:ObjectProperty, owl:IrreflexiveProperty .", {"owl:IrreflexiveProperty": 1}),
        (":x a :A, :B .", {"second types of individuals": 1}),
        (':x :says "hei"@nb .', {"the languages of texts": 1}),
        (':n rdfs:range xsd:integer . :x :n "many", 2 .', {"triples that do not fit `n`": 1}),
        (':d rdfs:range xsd:date . :x :d "2023-02-30" .', {"triples that do not fit `d`": 1}),
        (":p rdfs:domain :A . :x a :B ; :p :y .", {"domains and ranges that were widened": 1}),
        (':x rdfs:label "Gift"@de .', {"the languages of texts": 1}),
        (':x :weighs "5"^^:kg .', {"the datatypes, or the last digits, of literals": 1}),
        (":x :n 0.12345678901234567890 .", {"the datatypes, or the last digits, of literals": 1}),
        (':x :at "2020-01-01T10:00:00Z"^^xsd:dateTime ; :n 1.50 .', {}),
        (
            ':A a owl:Class ; rdfs:label "Airline" .',
            {"labels and comments that declarations do not have": 1},
        ),
        (":x owl:sameAs :y ; owl:differentFrom :y .", {"differences that were refused": 1}),
        (
            ":x :p (:y) .",
            {"lists and OWL expressions as values": 1, "rdf:first": 1, "rdf:rest": 1},
        ),
        (
            ":A rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :p ; owl:cardinality 1 ] .",
            {"owl:Restriction": 1, "owl:cardinality": 1, "owl:onProperty": 1, "rdfs:subClassOf": 1},
        ),
    ],
)
def test_what_has_no_counterpart_is_counted_by_kind(load, turtle, unmapped):
    assert load(turtle).unmapped == unmapped


def test_a_text_in_place_of_an_entity_is_nobody_else(empty, load):
    empty.run('add "Jo"')
    report = load(""":paris rdfs:label "Paris" . :author rdfs:range :Person .
        :b1 :author "Paris", "Jo", "JO" . :b2 :author "Jo" .""")
    assert report.unmapped == {"texts that became entities": 4}
    assert sorted(column(empty, "entities Person", "name")) == ["JO", "Jo", "Paris"]
    assert len(empty.query("entities")) == 7


def test_relative_iris_belong_to_their_files(empty, load, tmp_path):
    for name in ("Ann", "Bo"):
        (tmp_path / name).mkdir()
        load(f'<#me> :name "{name}" .', name=f"{name}/card.ttl", source=name)
    load('<#me> :name "Cy" .', base="https://example.org/cy")
    assert table(empty, "find name(?who) return ?who.id, sources") == [
        (f"{tmp_path.resolve().as_uri()}/Ann/card.ttl#me", ["Ann"]),
        (f"{tmp_path.resolve().as_uri()}/Bo/card.ttl#me", ["Bo"]),
        ("https://example.org/cy#me", ["in.ttl"]),
    ]
    with pytest.raises(hitherto.InvalidError, match="not an absolute IRI"):
        load(":a :b :c .", base="here")


SPLITS = [
    (":h a owl:DatatypeProperty .", ":a :h 180 . :b :h 95 ."),
    (":h rdfs:range rdfs:Literal .", ":a :h 180 ."),
    (":t rdfs:domain :A . :w rdfs:domain :B . :by owl:inverseOf :w .", ":ann :t :x ; :w :y ."),
    (":Text a owl:Class . :cites a owl:ObjectProperty ; rdfs:range :Text .", ":e :cites :iliad ."),
    (":p rdfs:domain :A ; rdfs:range :B . :q owl:inverseOf :p .", ":a :p :b ."),
    (':P12 rdfs:label "is owned by" ; rdfs:comment "Wholly." ; rdfs:range :B .', ":a :P12 :b ."),
    (":eats rdfs:domain :Dog ; rdfs:range :Food .", ":a :eats :b . :b a :Cat ."),
    (":p a owl:SymmetricProperty ; rdfs:domain :A .", ":a :p :b . :c a :C ; :p :a ."),
    (":p a owl:TransitiveProperty ; rdfs:range :A .", ":a :p :b . :b :p :c . :d a :C . :c :p :d ."),
]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("parts", SPLITS)
def test_an_ontology_and_its_data_may_come_apart_in_either_order(empty, load, parts, order):
    def answers(db):
        names = db.query('schema where kind != "entity" return name')
        query = "find {}(?a, ?b) return text, ?a.type, ?b"
        return {
            (*map(str, row), type(row.b)) for (n,) in names for row in db.query(query.format(n))
        }

    with hitherto.open() as whole:
        load(" ".join(parts), whole)
        for number, part in enumerate(parts[::order]):
            load(part, name=f"{number}.ttl")
        assert answers(empty) == answers(whole) != set()
    assert empty.check() == []


def test_a_property_may_become_transitive_later(empty, load):
    load(":has owl:inverseOf :in . :a :in :b . :b :in :c .")
    [notice] = load(":has a owl:TransitiveProperty .", name="more.ttl").notices
    assert "its closure is `in_transitively`" in notice
    assert pairs(empty, "has") == [("b", "a"), ("c", "a"), ("c", "b")]
    assert "a in c" in column(empty, "find in_transitively() return text")


def test_an_inverse_of_an_inverse_is_not_turned_the_wrong_way(empty, load):
    load(":childOf owl:inverseOf :parentOf . :ann :parentOf :bo .")
    report = load(":hasChild owl:inverseOf :childOf . :cy :hasChild :di .", name="more.ttl")
    assert report.unmapped == {"owl:inverseOf": 1}
    assert (pairs(empty, "hasChild"), pairs(empty, "parentOf")) == ([("cy", "di")], [("ann", "bo")])


@pytest.mark.parametrize("inverses", [":p, :q", ":q, :p"])
def test_the_inverse_of_a_property_that_is_its_own_inverse_is_symmetric(empty, load, inverses):
    assert load(f":q owl:inverseOf {inverses} . :a :p :b .").unmapped == {}
    assert pairs(empty, "q") == [("a", "b"), ("b", "a")]


def test_a_value_that_returns_and_a_rule_that_comes_last_are_noticed(load):
    load(":a :p :x .")
    load(":a :p :y .")
    assert load(":p a owl:FunctionalProperty .", name="rule.ttl").notices == ["this closes 1 fact"]
    assert "1 fact since ended or retracted" in load(":a :p :x .").notices[1]


def test_a_declaration_of_ones_own_keeps_its_types_and_words(empty, load):
    empty.run('fact likes "{who:Person} is fond of {what}" iri "http://example.org/likes"')
    schema = table(empty, 'schema where kind = "fact"')
    report = load(':likes rdfs:label "likes" . :rex a :Dog ; :likes :ball .')
    assert table(empty, 'schema where kind = "fact"') == schema
    assert [*report.unmapped] == [
        "labels and comments that declarations do not have",
        "triples that do not fit `likes`",
    ]


def test_a_file_does_not_undo_what_was_decided_since(empty, load):
    load(FIRMS)
    empty.run("""unmerge @"http://example.org/acmeLtd"
        end worksFor("Ann", "Acme") on 2020; retract born()""")
    before = table(empty, "changes")
    assert load(FIRMS).unmapped["merges that were refused"] == 1
    assert table(empty, "changes") == before


def test_a_second_edition_keeps_its_blank_nodes_and_tells_what_it_lacks(empty, load):
    first = ':h a owl:FunctionalProperty . :a :at [ :city "Oslo" ], [ :city "Oslo" ] ; :h 1 .'
    load(first)
    second = ":z :at [] . " + first.replace(":h 1", ":h 2")
    report = load(second)
    assert (report.entities, report.new, report.closed) == (2, 2, 1)
    assert "had given 1 fact that this file lacks" in report.notices[0]
    empty.run('retract source "in.ttl"')
    assert (load(second).new, pairs(empty, "h")) == (6, [("a", 2)])


def test_two_values_of_a_functional_property_are_a_conflict(empty, load):
    load(":in a owl:FunctionalProperty . :x :in :oslo, :rome .")
    assert len(empty.query("conflicts")) == 1


def test_namesakes_stay_apart(empty, load):
    report = load("""@prefix b: <http://example.com/> .
        :x a :Person ; rdfs:label "Kim" ; :likes :tea . b:x a b:Person ; rdfs:label "Kim" ;
        b:likes :tea .""")
    assert table(empty, 'entities where name = "Kim" return type, id') == [
        ("Person", "http://example.com/x"),
        ("Person_2", "http://example.org/x"),
    ]
    assert "`likes` is taken, so <http://example.org/likes> is `likes_2`" in report.notices


def test_the_blank_nodes_of_two_files_stay_apart(empty, load):
    load('_:a :name "Ann" .')
    load('_:a :name "Bo" .')
    assert column(empty, "entities", "name") == ["Ann", "Bo"]


def test_labels_stay_text(empty, load):
    load(r""":p rdfs:label "a {b} [c] \"; drop fact q" ; rdfs:domain :A .
        :x rdfs:label "$x {y}" ; :p :y .""")
    assert column(empty, "find *") == ['$x {y} a {b} [c] "; drop fact q y']


def test_a_space_with_its_own_ontology_keeps_it_to_itself(empty, load):
    load(FIRMS, empty.space("mine", own_ontology=True))
    assert not empty.query("schema")
    assert len(empty.space("mine").query("find employs()")) == 3


def test_the_command_reports(cli, tmp_path):
    (tmp_path / "firms.ttl").write_text(PREFIXES + FIRMS + "<urn:o> owl:imports <urn:other> .")
    assert "would import" in cli("import db firms.ttl --dry-run").err
    assert not (tmp_path / "db").exists()
    report = cli("import db firms.ttl").err
    assert "new: types 3, predicates 5, rules 2, entities 7, merges 1" in report
    assert "it imports <urn:other>, which is not fetched" in report and "1  owl:imports" in report
    assert "unpack it first" in cli("import db firms.ttl.gz", status=1).err
    assert "is for a table" in cli("import db firms.ttl --from start", status=2).err
