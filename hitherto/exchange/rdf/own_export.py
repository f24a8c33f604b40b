"""Reading what our own Turtle export adds to plain OWL: predicates with roles, and statements."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, tzinfo
from typing import Any, NamedTuple

from hitherto.errors import Error, InvalidError, listed, quoted
from hitherto.exchange.rdf.triples import Triples
from hitherto.exchange.rdf.vocabulary import (
    COMMENT,
    ENTITY,
    LABEL,
    MODEL,
    PREDICATE,
    PROV,
    ROLE,
    SOURCE,
    STATEMENT,
    SUBCLASS,
    TIME,
    A,
    RdfTerm,
    shortened,
    space_and_id,
)
from hitherto.ontology.claims.bodies import LINK_KINDS, Declare, LinkKind
from hitherto.ontology.claims.content import KINDS, QUALITIES, Kind
from hitherto.ontology.names import checked_name
from hitherto.ontology.time.instants import BEGINNING
from hitherto.ontology.time.period import Period, parse_bound, parse_period
from hitherto.ontology.time.validity import Timing

_KINDS = {MODEL + kind.title(): kind for kind in (*KINDS, "rule")}


class OwnStatement(NamedTuple):
    """A statement as an export has it. Its entities are still nodes."""

    node: str
    id: str
    predicate: str
    """Its name; or "" for a label of its own, whose roles are numbers."""
    kind: Kind
    label: str | None
    text: str
    fillers: list[tuple[str, RdfTerm]]
    timing: Timing
    is_superseded: bool
    learned: int | None
    started_by: int | None
    """When it was first learned, if that is all that bounds its start."""
    qualities: dict[str, Any]
    sources: list[str]


class OwnExport:
    """Takes all of that out of a file's triples. A file from elsewhere has none of it."""

    def __init__(self, triples: Triples, zone: tzinfo) -> None:
        self._triples, self._zone = triples, zone
        self.declarations: list[Declare] = []
        self.statements: list[OwnStatement] = []
        self.links: list[tuple[str, LinkKind, str]] = []
        """With the statements' nodes."""
        self.dated_names: dict[str, list[tuple[str, Period | None]]] = {}
        """By node, an entity's names, each with the date from which it had it."""
        subjects = triples.subjects()
        self._check_one_space(subjects)
        if (theirs := triples.take_text(MODEL + "store", MODEL + "timezone")) not in (
            None,
            str(zone),
        ):
            notice = (
                f"its dates are of the time zone {theirs}, and are read in this store's, {zone}"
            )
            triples.report.notices.append(notice)
        for subject in subjects:
            try:
                self._take(subject)
            except Error as error:
                error.message = f"in {shortened(subject)}: {error.message}"
                raise
        self._take_restatements()

    def _check_one_space(self, subjects: list[str]) -> None:
        spaces = {
            space_and_id(subject, namespace)[0]
            for namespace in (ENTITY, STATEMENT)
            for subject in subjects
            if subject.startswith(namespace)
        }
        if len(spaces) > 1:
            names = listed(map(quoted, sorted(spaces)), limit=5)
            raise InvalidError(f"it holds the spaces {names}", "export each by itself")

    def _take(self, subject: str) -> None:
        triples = self._triples
        if subject.startswith(PREDICATE):
            self._take_declaration(subject)
        elif subject.startswith(STATEMENT):
            self._take_statement(subject)
        elif subject.startswith((MODEL, ROLE, SOURCE)):
            triples.take_all(subject)
        elif nodes := triples.take_nodes(subject, MODEL + "named"):
            names = [(checked_name(triples.take_text(n, LABEL)), self._period(n)) for n in nodes]
            names.sort(key=lambda name: name[1].first if name[1] else BEGINNING)
            self.dated_names[subject] = names

    def _take_declaration(self, node: str) -> None:
        triples = self._triples

        def text(name: str) -> str | None:
            return triples.take_text(node, MODEL + name)

        kinds = (_KINDS.get(kind) for kind in triples.take_nodes(node, SUBCLASS))
        kind: Any = next(filter(None, kinds), "note")
        if kind == "note":
            raise InvalidError("it is not a fact, an event or a rule")
        triples.take(node, A)
        one, per = (tuple((text(side) or "").split()) for side in ("one", "per"))
        self.declarations.append(
            Declare(
                node.removeprefix(PREDICATE),
                kind,
                label=triples.take_text(node, LABEL),
                one=one,
                per=per,
                description=triples.take_text(node, COMMENT),
                derivations=tuple(filter(None, (text("derivations") or "").split("\n"))),
                symmetric=text("symmetric") == "true",
                where=text("where"),
                iri=next(iter(triples.take_nodes(node, MODEL + "property")), None),
            )
        )

    def _take_statement(self, node: str) -> None:
        triples = self._triples
        if not (types := triples.take_nodes(node, A)):
            raise InvalidError("it has no type")
        kind: Any = _KINDS.get(types[0], "fact")
        fillers = [
            (property.removeprefix(ROLE).rpartition(".")[2], term)
            for property in triples.properties(node)
            if property.startswith(ROLE)
            for term in triples.take(node, property)
        ]
        unnumbered = triples.take_nodes(node, MODEL + "participant")
        ended = triples.take_text(node, MODEL + "ended")
        triples.take(node, MODEL + "certain")
        for link in LINK_KINDS:
            self.links += ((node, link, head) for head in triples.take_nodes(node, MODEL + link))
        sources = triples.take_nodes(node, PROV + "wasDerivedFrom")
        self.statements.append(
            OwnStatement(
                node=node,
                id=checked_name(space_and_id(node, STATEMENT)[1], "an id"),
                predicate=types[0].removeprefix(PREDICATE) if types[0] not in _KINDS else "",
                kind=kind if kind in KINDS else "fact",
                label=triples.take_text(node, MODEL + "label"),
                text=triples.take_text(node, LABEL) or "",
                fillers=fillers or [("", entity) for entity in unnumbered],
                timing=self._timing(node, ended),
                is_superseded=ended == "superseded",
                learned=self._instant(node, PROV + "generatedAtTime"),
                started_by=self._instant(node, MODEL + "startedBy"),
                qualities=dict(self._qualities(node)),
                sources=[checked_name(space_and_id(one, SOURCE)[1], "a source") for one in sources],
            )
        )

    def _timing(self, node: str, ended: str | None) -> Timing:
        """A statement's dates, as the clauses that would state them."""
        start = end = None
        for time in self._triples.take_nodes(node, TIME + "hasTime"):
            if TIME + "Instant" in self._triples.nodes(time, A):
                return Timing(self._period(time), None, "on")
            start, end = (
                next(map(self._period, self._triples.nodes(time, TIME + side)), None)
                for side in ("hasBeginning", "hasEnd")
            )
            self._triples.take_all(time)
        if end is None:
            return Timing(start, None, "unknown" if ended else None)
        return Timing(start, end, "through" if ended == "through" else "until")

    def _period(self, node: str) -> Period | None:
        text = self._triples.take_text(node, MODEL + "period")
        self._triples.take_all(node)
        return None if text is None else parse_bound(text, self._zone)

    def _instant(self, node: str, property: str) -> int | None:
        text = self._triples.take_text(node, property)
        return None if text is None else parse_period(text, UTC).first

    def _qualities(self, node: str) -> Iterator[tuple[str, Any]]:
        for name, checked in QUALITIES.items():
            given: object = self._triples.take_text(node, MODEL + name)
            with suppress(ValueError):
                given = given and float(str(given))
            if given is not None:
                yield name, checked(given)

    def _take_restatements(self) -> None:
        """Take what the export says again in plain OWL, of predicates that have IRIs."""
        plain = {one.name: one for one in self.declarations if one.iri and one.kind != "rule"}
        for iri in filter(None, (declared.iri for declared in self.declarations)):
            if not self._triples.objects(iri, MODEL + "name"):  # which a class of that IRI has
                self._triples.take_all(iri)
        said: dict[tuple[str, str], set[RdfTerm]] = {}
        for statement in self.statements:
            if own := plain.get(statement.predicate):
                for _, subject in statement.fillers:
                    objects = said.setdefault((str(subject), own.iri or ""), set())
                    objects.update(term for _, term in statement.fillers)
        for (subject, property), objects in said.items():
            self._triples.take(subject, property, objects.__contains__)
