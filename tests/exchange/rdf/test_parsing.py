"""Files of RDF that are broken, are too large, or point at others."""

import socket

import pytest

import hitherto
from hitherto.exchange.rdf import parsing
from hitherto.exchange.rdf.owl import classes

RDF = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://example.org/"'


def xml(body, doctype=""):
    return f'<?xml version="1.0"?>\n{doctype}\n<rdf:RDF {RDF}>\n{body}\n</rdf:RDF>\n'


def said(text):
    return f'<rdf:Description rdf:about="urn:x"><e:says>{text}</e:says></rdf:Description>'


@pytest.fixture
def load(empty, tmp_path):
    def load(name, text, **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return empty.import_rdf(tmp_path / name, **options)

    return load


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.ttl", "<urn:a> <urn:p> 1 .\n\n<urn:a> e:p 2 .", "line 3: .*prefix e:"),
        ("a.ttl", '<urn:a> <urn:p> 1 .\n<urn:a> <urn:p> "open .\n', "line 2"),
        ("a.nt", "<urn:a> <urn:p> <urn:b> .\r\n<urn:a b> <urn:p> <urn:b> .", "line 2"),
        ("a.rdf", xml(said("a") + "\n<e:A></e:B>"), "line 5: this is not XML: mismatched tag"),
        ("a.rdf", xml(said("a") + '\n\n<e:A rdf:about="urn:a b"/>\n' + said("b")), "line 6"),
        ("a.rdf", xml(said("a") + "\n<f:A/>\n" + said("b")), "line 5"),
        ("a.owl", '<?xml version="1.0"?><Ontology ontologyIRI="urn:o"/>', "OWL/XML"),
        ("a.jsonld", '{"@id": "urn:a",\n"urn:p": 1,\n}', "line 3: this is not JSON"),
        ("a.jsonld", '[{"@id": "urn:a", "urn:p": 1},\n{"@id": 5},\n{"@id": "urn:b"}]', "line 2"),
        ("a.jsonld", '{"name": "Ann"}', "no triples: keys that the @context does not define"),
        ("a.owl", "Prefix: : <urn:a#>\nOntology: <urn:a>", "Manchester"),
        ("a.xml", '<?xml version="1.0"?><note to="Bo"/>', "not RDF/XML"),
        ("a.ttl", "# nothing\n", "no triples"),
        ("a.txt", "<urn:a> <urn:p> 1 .", "must end in .ttl"),
        ("a.ttl", b'<urn:a> <urn:p> 1 .\n<urn:a> <urn:p> "\xe9" .', "line 2"),
    ],
)
def test_a_broken_file_names_its_line_and_writes_nothing(empty, load, name, text, message):
    with pytest.raises(hitherto.FileError, match=message):
        load(name, text)
    assert not empty.query("schema") and not empty.query("entities")


@pytest.fixture
def listener():
    """The URL of a port that nothing may connect to."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}/x"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonld", '{\n"@context": "URL",\n"@id": "urn:a", "name": "A"}'),
        ("a.jsonld", '{\n"@context": {"@import": "URL"},\n"@id": "urn:a", "name": "A"}'),
        ("a.rdf", xml(said("&x;"), '<!DOCTYPE rdf:RDF [<!ENTITY x SYSTEM "URL">]>')),
        ("a.rdf", xml(said("x"), '<!DOCTYPE rdf:RDF [<!ENTITY % x SYSTEM "URL"> %x;]>')),
    ],
)
def test_a_file_that_needs_another_is_refused(load, listener, name, text):
    with pytest.raises(hitherto.FileError, match="line 2: .*nothing is fetched"):
        load(name, text.replace("URL", listener))


def test_imports_and_a_dtd_are_not_fetched(load, listener):
    imports = f"<urn:o> <http://www.w3.org/2002/07/owl#imports> <{listener}> ."
    assert load("a.ttl", imports).unmapped == {"owl:imports": 1}
    assert load("a.rdf", xml(said("x"), f'<!DOCTYPE rdf:RDF SYSTEM "{listener}">')).new == 1


def test_xml_has_entities_of_its_own_and_any_declared_encoding(empty, load):
    doctype = """<!DOCTYPE rdf:RDF [<!ENTITY a "Tø"><!ENTITY b 'nsberg'>]>"""
    text = xml(said("&a;&b;"), doctype).replace('"1.0"', '"1.0" encoding="UTF-16"')
    load("a.rdf", text.encode("utf-16"), encoding="utf-16")
    assert empty.query("find says(?a, ?b) return ?b").to_dicts() == [{"b": "Tønsberg"}]


def test_a_bad_iri_in_json_ld_is_not_dropped_in_silence(load):
    report = load("a.jsonld", '{"@id": "urn:a b", "urn:p": 1, "name": "A", "@type": "Person"}')
    assert report.new == 1
    assert report.unmapped == {
        "keys that the @context does not define": 1,
        "types that the @context does not define": 1,
    }


_DOUBLING = "".join(f'<!ENTITY e{n + 1} "&e{n};&e{n};">' for n in range(40))
_SUBCLASS = "<urn:c{}> <http://www.w3.org/2000/01/rdf-schema#subClassOf> <urn:c{}> .\n"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.rdf", xml(said("&e40;"), f'<!DOCTYPE r [<!ENTITY e0 "a">{_DOUBLING}]>'), "XML entity"),
        ("a.jsonld", "[" * 100_000 + "]" * 100_000, "nested more than"),
        ("a.jsonld", '{"urn:p":' * 400 + "1" + "}" * 400, "nested more than"),
        ("a.rdf", xml("<e:A><e:p>" * 5000 + "</e:p></e:A>" * 5000), "line 4: this is nested"),
        ("a.ttl", '<a> <p> "#", ' + "<<( <a> <p> # )>>\n" * 100_000, "line 201: this is nested"),
        ("a.nt", "".join(_SUBCLASS.format(n, n + 1) for n in range(150)), "100 deep"),
        ("a.nt", "".join(_SUBCLASS.format(n, 0) for n in range(300)), "200 classes"),
        ("a.ttl", "".join(f"<urn:a> <urn:p> {n} ." for n in range(600)), "500 triples"),
    ],
    ids=["entities", "arrays", "objects", "elements", "quoted", "depth", "classes", "triples"],
)
def test_limits(load, monkeypatch, name, text, message):
    monkeypatch.setattr(parsing, "MAX_TRIPLES", 500)
    monkeypatch.setattr(classes, "MAX_DECLARATIONS", 200)
    with pytest.raises((hitherto.LimitError, hitherto.FileError), match=message):
        load(name, text)
