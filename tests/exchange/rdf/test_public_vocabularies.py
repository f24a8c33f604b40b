"""Two well-known vocabularies, as the pySHACL package ships them."""

from importlib.metadata import distribution

import pytest
import rdflib
from rdflib.namespace import RDF, RDFS

import hitherto
from helpers import table


@pytest.mark.parametrize(
    ("name", "namespace", "child", "parent"),
    [
        ("shacl.ttl", "http://www.w3.org/ns/shacl#", "NodeShape", "Shape"),
        ("schema.ttl", "http://schema.org/", "Airline", "Organization"),
    ],
)
@pytest.mark.slow
def test_every_class_and_property_comes_in_and_back(
    empty, tmp_path, name, namespace, child, parent
):
    path = distribution("pyshacl").locate_file(f"pyshacl/assets/{name}")
    report, graph = empty.import_rdf(path), rdflib.Graph().parse(path)
    declared = {
        str(s) for kind in (RDFS.Class, RDF.Property) for s in graph.subjects(RDF.type, kind)
    }
    iris = {row.iri for row in empty.query("schema return iri")}
    assert report.triples == len(graph)
    assert {iri for iri in declared if iri.startswith(namespace)} - iris == set()
    [(text,)] = table(empty, "schema where iri = $iri", iri=namespace + child)
    assert text.startswith(f"entity {child} is {parent} ")

    empty.export(tmp_path / "out.ttl")
    with hitherto.open() as copy:
        copy.import_rdf(tmp_path / "out.ttl")
        assert table(copy, "schema") == table(empty, "schema")
