"""Importing a file of RDF as one transaction: its ontology, and then its data."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from xxhash import xxh3_64_hexdigest

from hitherto.errors import Error, FileError, ForbiddenError, InvalidError, StoreError
from hitherto.exchange.rdf.classes import Classes
from hitherto.exchange.rdf.individuals import DIFFERENT, SAME, Individuals
from hitherto.exchange.rdf.loading import TripleLoader
from hitherto.exchange.rdf.own_export import OwnExport
from hitherto.exchange.rdf.parsing import parsed
from hitherto.exchange.rdf.properties import Properties, declared_properties, storage_by_iri
from hitherto.exchange.rdf.restoring import Restorer
from hitherto.exchange.rdf.triples import Triples
from hitherto.exchange.rdf.vocabulary import OWL, RDF, A, shortened
from hitherto.files import File, decode, path_of, read_bytes
from hitherto.graph.access import Access
from hitherto.graph.transactions.gc_tuning import Loading
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.claims.claim import Origin
from hitherto.ontology.names import checked_name
from hitherto.progress import Stage
from hitherto.results.rdf import RdfReport
from hitherto.spool import in_parts

T = TypeVar("T")
DeclareAll = Callable[[Writer, Sequence[Declare]], object]
"""Declares as the language does, which checks rules and conditions."""


def import_rdf(
    access: Access, file: File, encoding: str | None, dry_run: bool, declare_all: DeclareAll
) -> RdfReport:
    """Load a file of RDF, and report what it gave and what has no counterpart."""
    access.check_writes()
    path, report = path_of(file), RdfReport()
    text = decode(path.name, read_bytes(file), encoding)
    with Loading():
        digest = xxh3_64_hexdigest(text.encode(errors="replace"))
        triples = parsed(path.name, path.suffix, text, report)
        del text
        with access.dry_running(dry_run) as writer:
            try:
                _RdfImport(writer, triples, declare_all).run(checked_name(path.name), digest)
            except (StoreError, ForbiddenError):
                raise
            except Error as error:
                raise FileError(f"{path.name}: {error.message}", error.hint) from None
            report.notices[:] = dict.fromkeys((*writer.notices, *report.notices))
    report.unmapped = dict(sorted(report.unmapped.items(), key=lambda pair: (-pair[1], pair[0])))
    return report


class _RdfImport:
    """The steps of one import. Each takes the triples that it maps."""

    def __init__(self, writer: Writer, triples: Triples, declare_all: DeclareAll) -> None:
        self._writer, self._triples, self._declare_all = writer, triples, declare_all
        self._may_change = writer.rights.confined is None or writer.rights.own_ontology

    def run(self, source: str, digest: str) -> None:
        """Declare what the file does, write its data, and count what is left."""
        writer, triples = self._writer, self._triples
        own = OwnExport(triples, writer.tx.zone)
        classes = Classes(triples, writer.ontology, self._may_change)
        self._declare([*classes.declarations(), *self._lacking(own.declarations)])
        declared = declared_properties(triples)
        individuals = Individuals(triples, classes, declared, digest)
        for statement in own.statements:
            for node in (term for _, term in statement.fillers if isinstance(term, str)):
                individuals.include(node)
        individuals.settle_types(writer)
        properties = Properties(triples, classes, individuals, writer.ontology)
        new, amended = properties.declarations(declared)
        self._declare(new)
        self._amend(amended)
        self._write(own, individuals, source)
        for subject in triples.subjects():
            for other in triples.nodes(subject, OWL + "imports"):
                notice = f"it imports {shortened(other)}, which is not fetched; import that too"
                triples.report.notices.append(notice)
        triples.count_the_rest()

    def _lacking(self, declarations: Iterable[Declare]) -> list[Declare]:
        """Those of an export's predicates and rules that the store lacks, with the rules last."""
        ontology, lacking = self._writer.ontology, []
        for declared in sorted(declarations, key=lambda one: one.kind == "rule"):
            if (old := ontology.named(declared.name)) is None:
                lacking.append(declared)
            elif (
                new := ontology.in_ids(declared)
            ).label != old.declared.label or new.one != old.declared.one:
                notice = f"`{declared.name}` is already declared in another way, and stays so"
                self._triples.report.notices.append(notice)
        return lacking

    def _declare(self, declarations: Sequence[Declare]) -> None:
        report, has = self._triples.report, self._writer.ontology.has
        for declared in (one for one in declarations if not has(one)):
            field = {"entity": "types", "rule": "rules"}.get(declared.kind, "predicates")
            setattr(report, field, getattr(report, field) + 1)
        self._declare_all(self._writer, declarations)

    def _amend(self, declarations: Iterable[Declare]) -> None:
        """Add to the store's declarations, each as far as its statements and our rights allow."""
        for declared in declarations:
            try:
                with self._writer.tx.savepoint():
                    self._declare([declared])
            except (InvalidError, ForbiddenError) as error:
                triple = declared.iri or "", A, RDF + "Property"
                self._triples.count("changes to predicates that were refused", triple, error)

    def _write(self, own: OwnExport, individuals: Individuals, source: str) -> None:
        writer, triples = self._writer, self._triples
        loader = TripleLoader(writer, triples, individuals, writer.tx.stamp(None, Origin(source)))
        restorer, learned = Restorer(writer, triples, individuals), dict[str, int]()
        for statement in own.statements:
            first = restorer.learned(statement, first=True)
            for node in (str(term) for _, term in statement.fillers):
                learned[node] = min(first, learned.get(node, first))
        pairs, storage = individuals.pairs, storage_by_iri(writer.ontology)
        total = len(individuals.by_node) + len(own.statements) + sum(map(len, pairs.values()))
        with Stage("writing the entities and statements", total) as stage:

            def parts(items: Iterable[T]) -> Iterator[list[T]]:
                for part in in_parts(items):
                    yield part
                    writer.tx.stage()
                    stage.advance(len(part))

            for nodes in parts(individuals.by_node):
                loader.add_entities(nodes, learned, own.dated_names)
            for property in (SAME, DIFFERENT):
                for part in parts(pairs.pop(property, ())):
                    loader.join(property, part)
            for statements in parts(own.statements):
                restorer.write(statements)
            for statements in in_parts(own.statements):
                restorer.close_superseded(statements)
            restorer.link(own.links)
            for property in sorted(pairs):
                for part in parts(pairs.pop(property)):
                    loader.assert_all(property, storage[property], part)
