"""Importing a file of RDF as one transaction: its ontology, and then its data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from hitherto.errors import Error, FileError, ForbiddenError, InvalidError, StoreError
from hitherto.exchange.rdf.loading import TripleLoader
from hitherto.exchange.rdf.owl.amending import Amender
from hitherto.exchange.rdf.owl.classes import Classes
from hitherto.exchange.rdf.owl.individuals import Individuals
from hitherto.exchange.rdf.owl.predicates import PredicateMaker
from hitherto.exchange.rdf.owl.properties import Properties, declared_properties, storage_by_iri
from hitherto.exchange.rdf.own_export import OwnExport
from hitherto.exchange.rdf.parsing import parsed
from hitherto.exchange.rdf.renaming import follow_renames
from hitherto.exchange.rdf.restoring import Restorer
from hitherto.exchange.rdf.triples import Triples
from hitherto.exchange.rdf.vocabulary import DIFFERENT, OWL, SAME, shortened
from hitherto.files import File, decode, path_of, read_bytes
from hitherto.graph.access import Access
from hitherto.graph.transactions.gc_tuning import Loading
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.claims.claim import Origin
from hitherto.ontology.names import checked_name
from hitherto.ontology.schema.declarations import declaration_text
from hitherto.ontology.schema.label import parse_label
from hitherto.progress import Stage
from hitherto.results.rdf import RdfReport
from hitherto.spool import in_parts

T = TypeVar("T")
DeclareAll = Callable[[Writer, Sequence[Declare]], object]
"""Declares as the language does, which checks rules and conditions."""


def import_rdf(
    access: Access,
    file: File,
    declare_all: DeclareAll,
    *,
    source: str | None,
    base: str,
    encoding: str | None,
    dry_run: bool,
) -> RdfReport:
    """Load a file of RDF, and report what it gave and what has no counterpart."""
    access.check_writes()
    path, report = path_of(file), RdfReport()
    source = checked_name(path.name if source is None else source, "a source")
    text = decode(path.name, read_bytes(file), encoding)
    with Loading():
        triples = parsed(path.name, path.suffix, text, base, report)
        del text
        with access.dry_running(dry_run) as writer:
            try:
                _RdfImport(writer, triples, declare_all).run(source)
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

    def run(self, source: str) -> None:
        """Declare what the file does, write its data, and count what is left."""
        writer, triples = self._writer, self._triples
        follow_renames(writer, triples)
        own = OwnExport(triples, writer.tx.zone)
        classes = Classes(triples, writer.ontology, self._may_change)
        self._declare([*classes.declarations(), *self._lacking(own.declarations)])
        declared = declared_properties(triples, writer.ontology)
        individuals = Individuals(triples, classes, declared, source)
        for statement in own.statements:
            for node in (term for _, term in statement.fillers if isinstance(term, str)):
                individuals.include(node)
        individuals.settle_types(writer)
        self._declare_properties(
            Properties(triples, classes, individuals, writer.ontology), declared
        )
        self._write(own, individuals, source)
        for subject in triples.subjects():
            for other in triples.nodes(subject, OWL + "imports"):
                notice = f"it imports {shortened(other)}, which is not fetched; import that too"
                triples.report.notices.append(notice)
        triples.count_the_rest()

    def _lacking(self, declarations: Iterable[Declare]) -> list[Declare]:
        """Those of an export's predicates and rules that the store lacks, with the rules last.

        One that the store words otherwise refuses the file, since it may mean something else.
        """
        ontology, lacking = self._writer.ontology, []
        for declared in sorted(declarations, key=lambda one: one.kind == "rule"):
            if (old := ontology.named(declared.name)) is None:
                lacking.append(declared)
            elif parse_label(declared.label or "").words != old.label.words:
                hint = f"if they are one, first declare `{declaration_text(declared)}`"
                raise InvalidError(
                    f"its `{declared.name}` is worded otherwise than the store's", hint
                )
            elif _constraints(ontology.in_ids(declared)) != _constraints(old.declared):
                notice = f"`{declared.name}` is already declared in another way, and stays so"
                self._triples.report.notices.append(notice)
        return lacking

    def _declare(self, declarations: Sequence[Declare]) -> None:
        report, has = self._triples.report, self._writer.ontology.has
        kinds = Counter(declared.kind for declared in declarations if not has(declared))
        self._declare_all(self._writer, declarations)
        report.types += kinds["entity"]
        report.predicates += kinds["fact"] + kinds["event"]
        report.rules += kinds["rule"]

    def _declare_properties(self, properties: Properties, declared: set[str]) -> None:
        """Declare the properties that are new, and amend the predicates of the others."""
        writer, triples, new = self._writer, self._triples, list[Declare]()
        maker, stored = PredicateMaker(triples, writer.ontology), storage_by_iri(writer.ontology)
        for property in properties.take(declared):
            if storage := stored.get(property.iri):
                Amender(writer, triples, self._declare, property, storage).run(properties, maker)
            else:
                properties.widen(property)
                new += maker.declarations(property)
        self._declare(sorted(new, key=lambda one: one.kind == "rule"))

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
                restorer.check_entities(nodes)
                loader.add_entities(nodes, learned, own.dated_names)
            for property in (SAME, DIFFERENT):
                for part in parts(pairs.pop(property, ())):
                    loader.join(property, part)
            for statements in parts(own.statements):
                restorer.write(statements)
            for statements in in_parts(own.statements):
                restorer.settle_ends(statements)
            restorer.link(own.links)
            for property in sorted(pairs):
                for part in parts(pairs.pop(property)):
                    loader.assert_all(property, storage[property], part)
        triples.report.notices += loader.notices()


def _constraints(declared: Declare) -> object:
    return declared.label, declared.one, declared.per, declared.symmetric, bool(declared.where)
