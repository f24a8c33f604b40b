"""Resolution on demand: one name, or a sweep of them all."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hitherto.extractors.names.index import NAMES, NameIndex
from hitherto.extractors.names.likeness import ACCEPT, PART
from hitherto.extractors.names.linker import EntityLinker
from hitherto.extractors.names.resolver import EXACT, NameContext, Resolver
from hitherto.graph.access import Access
from hitherto.graph.querying import merge_suggestions
from hitherto.graph.reading.view import View
from hitherto.graph.search.indexes import SearchIndex, SearchIndexes
from hitherto.graph.transactions.snapshot import Snapshot
from hitherto.ontology.claims.content import EntityRef, Mention
from hitherto.ontology.names import checked_name, several
from hitherto.ontology.schema.fillers import to_mention
from hitherto.ontology.time.period import to_period
from hitherto.progress import Progress, tracked
from hitherto.results.names import Candidate
from hitherto.results.rows import Rows


def resolve(
    access: Access, name: str, type: str | None, beside: Sequence[object], at: object
) -> list[Candidate]:
    """The entities that a name may mean, best first. Nothing is written."""
    name = checked_name(name)
    mention = Mention(name, None, None if type is None else checked_name(type, "a type"))
    others = list(map(to_mention, several(beside)))

    def context(snapshot: Snapshot) -> NameContext:
        period = None if at is None else to_period(at, snapshot.zone, snapshot.now)
        return NameContext(others, at=period)

    if access.graph.in_transaction:
        with access.reading() as snapshot, access.writing() as writer:
            (linker := EntityLinker(access.graph, writer)).catch_up()
            return linker.candidates(mention, context(snapshot))
    indexes = SearchIndexes.of(access.graph, NAMES)
    with indexes.reading(access, [access.space]) as snapshot:
        index = NameIndex(indexes.at(snapshot.stored, [access.space]))
        return Resolver(snapshot, access.space, [index]).candidates(mention, context(snapshot))


def sweep(access: Access, dry_run: bool, progress: Progress | None) -> Rows:
    """Suggest the merges that the names, or the neighbours gained since, now speak for."""
    with access.unlimited().own().viewing({}) as view:
        found = list(_pairs(view, progress))
    if found and not dry_run:
        with access.writing() as writer:
            linker = EntityLinker(access.graph, writer)
            for entity, other in found:
                if all(writer.binder.find(Mention(id=id)) for id in (entity.id, other.entity.id)):
                    linker.suggest(entity.id, other, writer.tx.stamp())
    cells = [(e.id, e.name, c.entity.id, c.entity.name, c.score, c.reason) for e, c in found]
    return Rows(("id", "name", "other_id", "other_name", "score", "reason"), cells)


def _pairs(view: View, progress: Progress | None) -> Iterator[tuple[EntityRef, Candidate]]:
    """Each pair of entities that is likely one, unless it is already suggested or kept apart."""
    [(space, entities)] = view.entities.items()
    index = NameIndex(SearchIndex.of_reader(NAMES, view.reader, [space]))
    resolver = Resolver(view.snapshot, space, [index])
    seen = merge_suggestions.kept_apart(view, space)
    seen |= {
        frozenset((entities.ref(row[0]).id, row[2])) for row in merge_suggestions.matches(view)
    }
    namings = sorted(entities.all(), key=lambda naming: (len(naming.name), naming.id))
    for naming in tracked(namings, progress):
        entity = entities.ref(naming.id)
        mention = Mention(naming.name, None, entity.type)
        for other in resolver.candidates(mention, NameContext(), entity.id):
            pair = frozenset((entity.id, other.entity.id))
            if pair in seen:
                continue
            own = resolver.neighbours(entity)
            shared = sorted(map(entities.name, own & resolver.neighbours(other.entity)))
            # Namesakes were added as two on purpose, and two in one statement are two.
            likely = other.reason != EXACT.reason and other.entity.id not in own
            if likely and (other.score >= ACCEPT or (shared and other.score >= PART.score)):
                seen.add(pair)
                why = f"; shared neighbours: {len(shared)}" if shared else ""
                yield entity, replace(other, reason=other.reason + why)
