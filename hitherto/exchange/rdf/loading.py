"""Writing a file's individuals as entities, and the triples between them as statements."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence

from hitherto.errors import AmbiguousError, InvalidError, LimitError, counted
from hitherto.exchange.rdf.literals import is_kept_whole, value_of, value_type
from hitherto.exchange.rdf.owl.individuals import Individuals
from hitherto.exchange.rdf.owl.properties import Storage
from hitherto.exchange.rdf.triples import Triple, Triples
from hitherto.exchange.rdf.vocabulary import DIFFERENT, SAME, RdfTerm
from hitherto.graph.querying.merge_suggestions import kept_apart
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing import identity
from hitherto.graph.writing.editions import latest_retractions
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Add, Alias, Assert, Rename
from hitherto.ontology.claims.content import Draft, Mention
from hitherto.ontology.names import checked_name, digest, name_key, written
from hitherto.ontology.schema.label import Role
from hitherto.ontology.time.instants import FOREVER, LATEST
from hitherto.ontology.time.period import Period
from hitherto.store.lookups import NAMINGS, SUPPORTS_BY_SOURCE, VERSIONS
from hitherto.store.port import known_at

_Fact = tuple[str, frozenset[tuple[str, str | None]], Hashable]
"""A predicate, with the ids of its entities by role, and its values."""
_REFUSED = InvalidError, AmbiguousError, LimitError


class TripleLoader:
    """Writes entities, merges and undated facts, a part at a time. What cannot be is counted."""

    def __init__(
        self, writer: Writer, triples: Triples, individuals: Individuals, stamp: Stamp
    ) -> None:
        self._writer, self._triples, self._individuals = writer, triples, individuals
        self._stamp = stamp
        self._said_before = _said_by(writer, stamp.origin.source or "")
        """By fact, whether it still holds."""
        self._said_again: set[_Fact] = set()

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
                later = dated_names.get(node, [])[1:]
                if (
                    is_named
                    and not later
                    and old.name in (self._individuals.stand_in_name(node), *names[1:])
                ):
                    later = [(names[0], None)]
                later = [(name, on) for name, on in later if name not in old.names]
            else:
                (first, _), *later = dated_names.get(node, [(names[0], None)])
                known = [first]
                writer.append(Add(id, first, type), stamp)
                self._triples.report.entities += 1
            for name, on in later:
                writer.append(Rename(id, name, on), self._stamp if old else stamp)
                known.append(name)
            keys = set(map(name_key, known))
            for name in (name for name in names if name_key(name) not in keys):
                writer.append(Alias(id, name), stamp)
        writer.binder.start_over()

    def join(self, property: str, pairs: Sequence[tuple[str, RdfTerm]]) -> None:
        """Merge the entities that are the same, or distinguish those that are different."""
        writer, by_node = self._writer, self._individuals.by_node
        apart = kept_apart(writer.view(), writer.space)
        for subject, object in pairs:
            nodes = sorted([subject, str(object)], key=lambda node: not by_node[node].is_named)
            staying, leaving = map(self._individuals.mention, nodes)
            entities = writer.binder.entities()
            roots = [entities.ref(mention.id or "") for mention in (staying, leaving)]
            is_apart = roots[0] != roots[1] and frozenset(root.id for root in roots) in apart
            try:
                if property == DIFFERENT and not is_apart:
                    identity.distinguish(writer, staying, leaving, self._stamp)
                elif property == SAME and is_apart:
                    raise InvalidError("they have been unmerged or distinguished")
                elif property == SAME and roots[0] != roots[1]:
                    identity.merge(writer, leaving, staying, self._stamp)
                    self._triples.report.merges += 1
            except InvalidError as error:
                kind = "merges" if property == SAME else "differences"
                self._triples.count(f"{kind} that were refused", (subject, property, object), error)

    def assert_all(
        self, property: str, storage: Storage, pairs: Sequence[tuple[str, RdfTerm]]
    ) -> None:
        """Assert a fact for each of some of a property's triples, unless its source has already."""
        writer, tx, report = self._writer, self._writer.tx, self._triples.report
        drafts: dict[tuple[str, RdfTerm], Draft] = {}
        unfit = f"triples that do not fit `{storage.predicate.name}`"
        for subject, object in pairs:
            try:
                fillers = {
                    storage.subject: self._individuals.mention(subject),
                    storage.object: self._filler(
                        storage.predicate.roles[storage.object], (subject, property, object)
                    ),
                }
                draft = storage.predicate.draft(fillers, tx.zone, tx.now)
            except _REFUSED as error:
                self._triples.count(unfit, (subject, property, object), error)
                continue
            entities = frozenset((role, mention.id) for role, mention in draft.mentions)
            if (fact := (draft.predicate, entities, draft.values)) in self._said_before:
                self._said_again.add(fact)
                report.repeated += 1
            else:
                drafts[subject, object] = draft
        writer.binder.expect({mention for one in drafts.values() for _, mention in one.mentions})
        seqs = []
        with tx.collecting_effects() as effects:
            for (subject, object), draft in drafts.items():
                try:
                    writer.assert_(draft, self._stamp)
                    seqs.append(tx.last_seq)
                except _REFUSED as error:
                    self._triples.count(unfit, (subject, property, object), error)
        repeated = sum(seq in effects and effects[seq].kind != "new" for seq in seqs)
        report.new += len(seqs) - repeated
        report.repeated += repeated
        begun = (effects[seq] for seq in seqs if seq in effects and effects[seq].kind == "new")
        report.closed += len(
            {old.id for one in begun if one.statement for old in one.statement.predecessors or ()}
        )
        report.entities += len(writer.binder.made)
        writer.binder.start_over()

    def notices(self) -> list[str]:
        """The notices of how what its source said before differs from the file."""
        source = written(self._stamp.origin.source or "")
        gone = len(self._said_before) - len(self._said_again)
        over = sum(not self._said_before[fact] for fact in self._said_again)
        return [
            f"the source {source} had given {counted(count, 'fact')} {what}; to have just what "
            f"the file says, `retract source {source}` and import it again"
            for count, what in (
                (gone, "that this file lacks, and nothing is retracted"),
                (over, "since ended or retracted, and nothing is asserted twice"),
            )
            if count
        ]

    def _filler(self, role: Role, triple: Triple) -> object:
        """An object as a role's filler, counting what is lost of a literal.

        Where the role takes an entity, a text is one of its own, which no name leads to.
        """
        triples, (_, property, term) = self._triples, triple
        if isinstance(term, str):
            return self._individuals.mention(term)
        if role.takes_value:
            value = value_of(term, role.type or "", self._writer.tx.zone)
            if not is_kept_whole(term, value):
                triples.count("the datatypes, or the last digits, of literals", triple)
            triples.count_language(triple)
            return value
        if (type := value_type([term.datatype])) != "text":
            raise InvalidError(f"`{role.name}` takes an entity, not a {type}")
        mention = Mention(checked_name(term.text), f"t{digest(property, term.text)}")
        triples.count("texts that became entities", triple)
        return mention


def _said_by(writer: Writer, source: str) -> dict[_Fact, bool]:
    """The facts that a source has asserted since it was last retracted, and whether each holds."""
    reader, space = writer.tx.fold_pending(), writer.space
    retraction = latest_retractions(writer.tx, space).get(source)
    said: dict[_Fact, bool] = {}
    for page in reader.pages(SUPPORTS_BY_SOURCE, space, source):
        ids = {
            support.seq: support.statement
            for support in page.values()
            if support.replaced_at == FOREVER and not (retraction and support.seq < retraction.seq)
        }
        believed = reader.rows(VERSIONS, space, {*filter(None, ids.values())}, known_at(LATEST))
        holding = {version.id for version in believed if not version.validity.ended}
        for claim in reader.claims(space, ids):
            if isinstance(claim.body, Assert):
                content = claim.body.content
                fact = content.predicate, frozenset(content.entities), content.values
                said[fact] = said.get(fact, False) or ids[claim.seq] in holding
    return said
