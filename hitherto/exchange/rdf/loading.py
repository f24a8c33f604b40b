"""Writing a file's individuals as entities, and the triples between them as statements."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from hitherto.errors import AmbiguousError, InvalidError, LimitError
from hitherto.exchange.rdf.individuals import DIFFERENT, SAME, Individuals
from hitherto.exchange.rdf.literals import value_of, value_type
from hitherto.exchange.rdf.properties import Storage
from hitherto.exchange.rdf.triples import Triples
from hitherto.exchange.rdf.vocabulary import RdfLiteral, RdfTerm
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing import identity
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Add, Alias, Rename
from hitherto.ontology.claims.content import Draft, Mention
from hitherto.ontology.names import name_key
from hitherto.ontology.schema.label import Role
from hitherto.ontology.time.instants import LATEST
from hitherto.ontology.time.period import Period
from hitherto.store.lookups import NAMINGS
from hitherto.store.port import known_at

_REFUSED = InvalidError, AmbiguousError, LimitError


class TripleLoader:
    """Writes entities, merges and undated facts, a part at a time. What cannot be is counted."""

    def __init__(
        self, writer: Writer, triples: Triples, individuals: Individuals, stamp: Stamp
    ) -> None:
        self._writer, self._triples, self._individuals = writer, triples, individuals
        self._stamp = stamp

    def add_entities(
        self,
        nodes: Sequence[str],
        learned: Mapping[str, int],
        dated_names: Mapping[str, list[tuple[str, Period | None]]],
    ) -> None:
        """Add the entities that are new, and give the others the names and the type they lack.

        `learned` has when some of them were first known, and `dated_names` the names of some.
        """
        writer, by_node = self._writer, self._individuals.by_node
        reader, ids = writer.tx.fold_entities(writer.space), [by_node[node].id for node in nodes]
        stored = {n.id: n for n in reader.rows(NAMINGS, writer.space, ids, known_at(LATEST))}
        for node in nodes:
            (id, names, is_named), type = by_node[node], self._individuals.type_of(node)
            stamp = self._stamp._replace(learned=learned.get(node, self._stamp.learned))
            if old := stored.get(id):
                known, names = list(old.names), names if is_named else []
                if not writer.ontology.fits(old.type, type):
                    writer.append(Add(id, old.name, type, implied=True), stamp)
                if is_named and old.name == self._individuals.stand_in_name(node) != names[0]:
                    writer.append(Rename(id, names[0]), stamp)
                    known.append(names[0])
            else:
                (first, _), *later = dated_names.get(node, [(names[0], None)])
                known = [first, *(name for name, _ in later)]
                writer.append(Add(id, first, type), stamp)
                for name, on in later:
                    writer.append(Rename(id, name, on), stamp)
                self._triples.report.entities += 1
            keys = set(map(name_key, known))
            for name in (name for name in names if name_key(name) not in keys):
                writer.append(Alias(id, name), stamp)
        writer.binder.start_over()

    def join(self, property: str, pairs: Sequence[tuple[str, RdfTerm]]) -> None:
        """Merge the entities that are the same, or distinguish those that are different."""
        writer, by_node = self._writer, self._individuals.by_node
        for subject, object in pairs:
            nodes = sorted([subject, str(object)], key=lambda node: not by_node[node].is_named)
            staying, leaving = map(self._individuals.mention, nodes)
            entities = writer.binder.entities()
            roots = [entities.ref(mention.id or "") for mention in (staying, leaving)]
            try:
                if property == DIFFERENT:
                    identity.distinguish(writer, staying, leaving, self._stamp)
                elif roots[0] != roots[1]:
                    identity.merge(writer, leaving, staying, self._stamp)
                    self._triples.report.merges += 1
            except InvalidError as error:
                kind = "merges" if property == SAME else "differences"
                self._triples.count(f"{kind} that were refused", (subject, property, object), error)

    def assert_all(
        self, property: str, storage: Storage, pairs: Sequence[tuple[str, RdfTerm]]
    ) -> None:
        """Assert a fact for each of some of a property's triples."""
        writer, tx, report = self._writer, self._writer.tx, self._triples.report
        drafts: dict[tuple[str, RdfTerm], Draft] = {}
        unfit = f"triples that do not fit `{storage.predicate.name}`"
        for subject, object in pairs:
            try:
                fillers = {
                    storage.subject: self._individuals.mention(subject),
                    storage.object: self._filler(storage.predicate.roles[storage.object], object),
                }
                drafts[subject, object] = storage.predicate.draft(fillers, tx.zone, tx.now)
            except _REFUSED as error:
                self._triples.count(unfit, (subject, property, object), error)
        writer.binder.expect({mention for one in drafts.values() for _, mention in one.mentions})
        written = []
        with tx.collecting_effects() as effects:
            for (subject, object), draft in drafts.items():
                try:
                    writer.assert_(draft, self._stamp)
                    written.append(tx.last_seq)
                except _REFUSED as error:
                    self._triples.count(unfit, (subject, property, object), error)
                else:
                    if isinstance(object, RdfLiteral) and object.language:
                        self._triples.count("the languages of texts", (subject, property, object))
        repeated = sum(seq in effects and effects[seq].kind != "new" for seq in written)
        report.new, report.repeated = (
            report.new + len(written) - repeated,
            report.repeated + repeated,
        )
        report.entities += len(writer.binder.made)
        writer.binder.start_over()

    def _filler(self, role: Role, term: RdfTerm) -> object:
        """An object as a role's filler. Where that takes an entity, text is the entity's name."""
        if isinstance(term, str):
            return self._individuals.mention(term)
        if role.takes_value:
            return value_of(term, role.type or "", self._writer.tx.zone)
        if (type := value_type([term.datatype])) != "text":
            raise InvalidError(f"`{role.name}` takes an entity, not a {type}")
        return Mention(term.text)
