"""A file's triples. Each part of an import takes those that it maps, and the rest are counted."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from hitherto.errors import Error
from hitherto.exchange.rdf.vocabulary import BUILT_IN, RDF, A, RdfLiteral, RdfTerm, shortened
from hitherto.results.rdf import RdfReport

Triple = tuple[str, str, RdfTerm]


class Triples:
    """Distinct triples, by subject and property."""

    def __init__(self, report: RdfReport) -> None:
        self.report = report
        self._about: dict[str, dict[str, list[RdfTerm]]] = {}

    def add(self, subject: str, property: str, object: RdfTerm) -> None:
        """Add a triple. Call `settle` after the last."""
        self._about.setdefault(subject, {}).setdefault(property, []).append(object)

    def settle(self) -> None:
        """Drop the triples that were given twice, and count the rest."""
        for properties in self._about.values():
            for objects in properties.values():
                if len(objects) > 1:
                    objects[:] = sorted(set(objects), key=_order)
                self.report.triples += len(objects)

    def subjects(self) -> list[str]:
        """Every subject, in an order that does not depend on the file's."""
        return sorted(self._about)

    def properties(self, subject: str) -> list[str]:
        """The properties that a subject still has triples for."""
        return sorted(self._about.get(subject, ()))

    def objects(self, subject: str, property: str) -> list[RdfTerm]:
        """The objects of a subject and a property. They are left where they are."""
        return self._about.get(subject, {}).get(property, [])

    def nodes(self, subject: str, property: str) -> list[str]:
        """Those of the `objects` that are not literals."""
        return [term for term in self.objects(subject, property) if isinstance(term, str)]

    def take(
        self, subject: str, property: str, wanted: Callable[[RdfTerm], object] | None = None
    ) -> list[RdfTerm]:
        """Remove the triples of a subject and a property, or those wanted, and give the objects."""
        properties = self._about.get(subject, {})
        objects = properties.pop(property, [])
        if wanted is None:
            return objects
        taken, left = list[RdfTerm](), list[RdfTerm]()
        for term in objects:
            (taken if wanted(term) else left).append(term)
        if left:
            properties[property] = left
        return taken

    def take_one(self, subject: str, property: str, object: RdfTerm) -> bool:
        """Remove one triple, and say whether it was there."""
        return bool(self.take(subject, property, lambda term: term == object))

    def take_nodes(self, subject: str, property: str) -> list[str]:
        """`take` those that are not literals."""
        taken = self.take(subject, property, lambda term: isinstance(term, str))
        return [term for term in taken if isinstance(term, str)]

    def take_texts(self, subject: str, property: str) -> list[str]:
        """`take` the literals, as text, the preferred first."""
        taken = self.take(subject, property, lambda term: isinstance(term, RdfLiteral))
        return [term.text for term in taken if isinstance(term, RdfLiteral)]

    def take_text(self, subject: str, property: str) -> str | None:
        """`take` the preferred literal alone, as text."""
        if literal := self._preferred(subject, property):
            self.take_one(subject, property, literal)
        return literal.text if literal else None

    def text(self, subject: str, property: str) -> str | None:
        """The preferred literal, as text. It is left where it is."""
        return literal.text if (literal := self._preferred(subject, property)) else None

    def take_all(self, subject: str) -> None:
        """Remove all that is said of a subject."""
        self._about.pop(subject, None)

    def members(self, head: str) -> list[RdfTerm]:
        """The members of an RDF list."""
        seen: dict[str, None] = {}
        while head not in seen and (rest := self.nodes(head, RDF + "rest")):
            seen[head], head = None, rest[0]
        return [term for cell in seen for term in self.objects(cell, RDF + "first")]

    def count(self, kind: str, triple: Triple, why: Error | None = None) -> None:
        """Count a triple, in the report, as one of a kind that has no counterpart."""
        self.report.unmapped[kind] = self.report.unmapped.get(kind, 0) + 1
        if kind not in self.report.samples:
            self.report.samples[kind] = " ".join(map(shortened, triple)) + (
                f": {why.message}" if why else ""
            )

    def count_language(self, triple: Triple) -> None:
        """Count a triple whose text is kept without its language, if it has one."""
        if isinstance(triple[2], RdfLiteral) and triple[2].language:
            self.count("the languages of texts", triple)

    def count_the_rest(self) -> None:
        """Count each triple that nothing has taken, by its property, or its built-in class."""
        for triple in self:
            _, property, object = triple
            is_built_in = property == A and isinstance(object, str) and object.startswith(BUILT_IN)
            self.count(shortened(object if is_built_in else property), triple)

    def _preferred(self, subject: str, property: str) -> RdfLiteral | None:
        objects = self.objects(subject, property)
        return next((term for term in objects if isinstance(term, RdfLiteral)), None)

    def __iter__(self) -> Iterator[Triple]:
        for subject in self.subjects():
            for property in self.properties(subject):
                yield from ((subject, property, term) for term in self._about[subject][property])


def _order(term: RdfTerm) -> tuple[int, RdfTerm]:
    """IRIs first; and then literals in English, in no language, and in any other."""
    if isinstance(term, str):
        return 0, term
    language = (term.language or "").partition("-")[0]
    return {"en": 1, "": 2}.get(language, 3), term._replace(language=term.language or "")
