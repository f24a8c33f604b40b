"""Reading a file of RDF, in any syntax, into triples. Nothing is ever fetched."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from hitherto.errors import FileError, InvalidError, LimitError, listed, quoted
from hitherto.exchange.rdf.screening import check_json, check_turtle, checked_xml
from hitherto.exchange.rdf.triples import Triples
from hitherto.exchange.rdf.vocabulary import OWN, RdfLiteral, RdfTerm, is_blank
from hitherto.extras import require
from hitherto.progress import Stage
from hitherto.results.rdf import RdfReport

MAX_TRIPLES = 10_000_000

SYNTAXES = {
    ".ttl": "TURTLE",
    ".turtle": "TURTLE",
    ".n3": "TURTLE",
    ".trig": "TRIG",
    ".nt": "N_TRIPLES",
    ".nq": "N_QUADS",
    ".jsonld": "JSON_LD",
    ".json": "JSON_LD",
    **dict.fromkeys((".rdf", ".rdfs", ".owl", ".xml"), "RDF_XML"),
}
"""By suffix, each as pyoxigraph names it. Those of RDF/XML are also given to files of Turtle."""

_UNDEFINED = OWN + "undefined:"
_QUOTED = "_:quoted"
_OPENS_AS_XML = re.compile(r"\s*<(?:[?!]|[\w:.-]+\s)")
_OTHER_OWL = re.compile(r"^(?:Prefix|Ontology)[:(]", re.MULTILINE)
_PLACE = re.compile(r"^Parser error [^:]*: | \(line \d+\)$")


def parsed(name: str, suffix: str, text: str, base: str, report: RdfReport) -> Triples:
    """The triples of a file's text. A broken one is refused, with its line."""
    if (syntax := SYNTAXES.get(suffix.lower())) is None:
        hint = f"its name must end in {listed(SYNTAXES, 'or')}"
        raise FileError(f"the syntax of {name} cannot be told from {quoted(suffix)}", hint)
    try:
        require("pyoxigraph", "rdf").NamedNode(base)
    except ValueError:
        raise InvalidError(f"the base {quoted(base)} is not an absolute IRI") from None
    if syntax == "RDF_XML" and not _OPENS_AS_XML.match(text):
        syntax = "TURTLE"
    if syntax == "RDF_XML":
        text = checked_xml(name, text)
    elif syntax == "JSON_LD":
        check_json(name, text)
    else:
        check_turtle(name, text)
    try:
        triples = _collected(name, _quads(syntax, text, base), report)
    except SyntaxError as error:
        raise _broken(name, syntax, text, base, error) from None
    if not report.triples:
        why = f": {listed(report.unmapped)}" if report.unmapped else ""
        raise FileError(f"{name} has no triples{why}")
    return triples


def _quads(syntax: str, text: str, base: str) -> Iterator[Any]:
    """What the library reads. Relative IRIs are resolved against `base`."""
    library = require("pyoxigraph", "rdf")
    if is_json := syntax == "JSON_LD":
        # JSON-LD drops what has no IRI, or a bad one. This gives it one, so that it is counted.
        text = f'{{"@context": {{"@vocab": "{_UNDEFINED}"}}, "@graph": {text}}}'
    format = getattr(library.RdfFormat, syntax)
    yield from library.parse(text, format, base_iri=base, lenient=is_json)


def _collected(name: str, quads: Iterator[Any], report: RdfReport) -> Triples:
    library, triples = require("pyoxigraph", "rdf"), Triples(report)
    known: dict[Any, str] = {}

    def node(given: Any) -> str:
        if (found := known.get(given)) is None:
            if isinstance(given, library.NamedNode):
                found = known[given] = given.value
            else:
                found = f"_:{len(known)}" if isinstance(given, library.BlankNode) else _QUOTED
                known[given] = found
        return found

    with Stage("reading the triples", 0) as stage:
        for quad in quads:
            subject, property, given = node(quad.subject), node(quad.predicate), quad.object
            object: RdfTerm
            if isinstance(given, library.Literal):
                object = RdfLiteral(given.value, node(given.datatype), given.language)
            else:
                object = node(given)
            if property.startswith(_UNDEFINED):
                key = property.removeprefix(_UNDEFINED)
                triples.count("keys that the @context does not define", (subject, key, object))
            elif isinstance(object, str) and object.startswith(_UNDEFINED):
                key = object.removeprefix(_UNDEFINED)
                triples.count("types that the @context does not define", (subject, property, key))
            elif object == _QUOTED or is_blank(property):
                triples.count("quoted triples", (subject, property, object))
            else:
                triples.add(subject, property, object)
            if isinstance(quad.graph_name, library.NamedNode):
                triples.count("names of graphs", (subject, property, object))
            stage.advance(1)
            if stage.done > MAX_TRIPLES:
                raise LimitError(f"{name} has more than {MAX_TRIPLES:,} triples", "split it")
    triples.settle()
    return triples


def _broken(name: str, syntax: str, text: str, base: str, error: SyntaxError) -> FileError:
    """The library's error in our words, with its line."""
    problem, hint = _PLACE.sub("", str(error)), None
    if "LoadDocumentCallback" in problem:
        problem = "its @context is in another file, and nothing is fetched"
        hint = 'put the context itself there; {"@vocab": "https://schema.org/"} does for schema.org'
    if _OTHER_OWL.search(text, 0, 10_000):
        hint = "OWL's Manchester and functional syntaxes are not RDF; save it as Turtle"
    line = error.lineno or _line_of(syntax, text, base, str(error))
    return FileError(f"{name}, line {line}: {quoted(problem, 300)[1:-1]}", hint)


def _line_of(syntax: str, text: str, base: str, problem: str) -> int:
    """The line of an error that has none: how far the library gets when fed a line at a time."""
    library, lines = require("pyoxigraph", "rdf"), _ByLine(text.encode())
    format = getattr(library.RdfFormat, "STREAMING_JSON_LD" if syntax == "JSON_LD" else syntax)
    quads = iter(library.parse(lines, format, base_iri=base))
    with suppress(StopIteration):
        while True:
            try:
                next(quads)
            except SyntaxError as error:
                if str(error) == problem or lines.tell() == lines.size:
                    break
    return lines.getvalue().count(b"\n", 0, max(lines.tell() - 1, 0)) + 1


class _ByLine(io.BytesIO):
    """Bytes of which no read goes past the end of a line."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.size = len(data)

    def read(self, size: int | None = -1) -> bytes:
        return self.readline(size)
