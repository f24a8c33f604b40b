"""Linking a name to an entity: take a match, or make a new entity and suggest any near ones."""

from __future__ import annotations

from contextlib import suppress

from hitherto.errors import AmbiguousError
from hitherto.extractors.names.index import NAMES, NameIndex
from hitherto.extractors.names.resolver import EXACT, NameContext, Resolver
from hitherto.graph.search.indexes import SearchIndex, SearchIndexes
from hitherto.graph.transactions.open_store import Graph
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing import identity
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Add, Suggest
from hitherto.ontology.claims.claim import Origin
from hitherto.ontology.claims.content import Mention
from hitherto.ontology.names import digest, name_key
from hitherto.ontology.time.instants import LATEST
from hitherto.results.names import Candidate
from hitherto.store.lookups import NAMINGS
from hitherto.store.port import known_at

_SUGGESTIONS = 3


class EntityLinker:
    """Links names to entities within one transaction, and writes the merges and suggestions."""

    def __init__(self, graph: Graph, writer: Writer) -> None:
        self._writer = writer
        self._fresh = NameIndex(SearchIndex([]))
        self._fresh_ids: set[str] = set()
        self._indexes = SearchIndexes.of(graph, NAMES)
        self._seen = 0

    def catch_up(self) -> None:
        """Index the entities that the transaction has added so far.

        Do not call it inside a savepoint, which may undo them.
        """
        space, reader = self._writer.space, self._writer.tx.fold_entities(self._writer.space)
        tx = self._writer.tx
        claims, self._seen = tx.added_claims(space, self._seen), tx.last_seq
        ids = {claim.body.entity for claim in claims if isinstance(claim.body, Add)}
        ids -= {naming.id for naming in tx.stored.rows(NAMINGS, space, ids)}
        namings = reader.rows(NAMINGS, space, ids - self._fresh_ids, known_at(LATEST))
        self._fresh_ids |= {naming.id for naming in namings}
        self._fresh = self._fresh.including(sorted(namings, key=lambda naming: naming.id))

    def candidates(
        self, mention: Mention, context: NameContext, besides: str | None = None
    ) -> list[Candidate]:
        """The entities that a mention may mean, best first. `besides` is one to leave out."""
        tx, space = self._writer.tx, self._writer.space
        reader = tx.fold_pending() if any(context) else tx.fold_entities(space)
        snapshot = tx.snapshot([space], reader)
        stored = NameIndex(self._indexes.at(tx.stored, [space]))
        return Resolver(snapshot, space, [stored, self._fresh]).candidates(
            mention, context, besides
        )

    def entity_for(
        self, mention: Mention, context: NameContext, stamp: Stamp
    ) -> tuple[Mention, Candidate | None]:
        """The mention to write, and the entity that it was taken for if that needed deciding.

        An accepted spelling is an entity of its own, merged in, so that `unmerge` undoes it.
        """
        binder = self._writer.binder
        namesakes = True
        with suppress(AmbiguousError):
            if binder.find(mention):
                return mention, None
            namesakes = False
        # Namesakes that nothing tells apart share one stand-in, until someone does.
        stand_in = f"e{digest(name_key(mention.name or ''), mention.type, 'undecided')}"
        found = self.candidates(mention, context, stand_in)
        best = found[0] if found and found[0].accepted else None
        if best and best.reason.startswith(EXACT.reason):
            return Mention(None, best.entity.id, mention.type), best
        if namesakes and binder.find(Mention(id=stand_in)):
            return Mention(None, stand_in, mention.type), None
        source = Stamp(stamp.learned, Origin(stamp.origin.source))
        new = Mention(mention.name, stand_in if namesakes else None, mention.type)
        own = Mention(id=binder.create(new, source))
        if best:
            reasoned = because(source, best.reason)
            identity.merge(self._writer, own, Mention(id=best.entity.id), reasoned, best.score)
        for candidate in () if best else found[:_SUGGESTIONS]:
            self.suggest(str(own.id), candidate, source)
        return Mention(None, own.id, mention.type), best

    def suggest(self, id: str, candidate: Candidate, stamp: Stamp) -> None:
        """Suggest merging an entity with a candidate. It is learned no earlier than either is."""
        space = self._writer.space
        history = self._writer.tx.fold_entities(space).rows(NAMINGS, space, [candidate.entity.id])
        learned = max(stamp.learned, min(naming.learned_at for naming in history))
        body = Suggest(id, candidate.entity.id, candidate.score)
        self._writer.append(body, because(stamp._replace(learned=learned), candidate.reason))


def because(stamp: Stamp, reason: str) -> Stamp:
    """A stamp with the same time and source, and with a reason in place of any quote."""
    return Stamp(stamp.learned, Origin(stamp.origin.source, because=reason))
