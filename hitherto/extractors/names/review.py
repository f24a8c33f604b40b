"""Resolution on demand: one name, or a sweep of them all."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hitherto.extractors.names.index import NameIndex
from hitherto.extractors.names.likeness import ACCEPT, PART
from hitherto.extractors.names.resolver import EXACT, Candidate, Context, Resolver
from hitherto.extractors.names.settling import Settler
from hitherto.graph import matches
from hitherto.graph.access import Access
from hitherto.graph.mirrors import Mirrors
from hitherto.graph.result import Rows
from hitherto.graph.scene import Scene
from hitherto.ontology.content import EntityRef, Mention
from hitherto.ontology.names import checked_name, several
from hitherto.ontology.period import to_period
from hitherto.ontology.schema import to_mention
from hitherto.progress import Progress, tracked


def resolve(
    access: Access, name: str, type: str | None, beside: Sequence[object], at: object
) -> list[Candidate]:
    mention = Mention(
        checked_name(name), None, None if type is None else checked_name(type, "a type")
    )
    others = list(map(to_mention, several(beside)))
    with access.graph.reading() as snapshot:
        context = Context(
            others, at=None if at is None else to_period(at, snapshot.zone, snapshot.now)
        )
        if access.graph.in_transaction:
            with access.writing() as writer:
                (settler := Settler(access.graph, writer)).catch_up()
                return settler.candidates(mention, context)
        with Mirrors.of(access.graph, NameIndex).committed([access.space]) as index:
            return Resolver(snapshot, access.space, [index]).candidates(mention, context)


def sweep(access: Access, dry_run: bool, progress: Progress | None) -> Rows:
    """Suggest the merges that the names, or the neighbours gained since, now speak for."""
    with access.unlimited().own().viewing({}) as scene:
        found = list(_pairs(scene, progress))
    if found and not dry_run:
        with access.writing() as writer:
            settler = Settler(access.graph, writer)
            for entity, other in found:
                if all(writer.binder.find(Mention(id=id)) for id in (entity.id, other.entity.id)):
                    settler.suggest(entity.id, other, writer.tx.stamp())
    cells = [(e.id, e.name, c.entity.id, c.entity.name, c.score, c.reason) for e, c in found]
    return Rows(("id", "name", "other_id", "other_name", "score", "reason"), cells)


def _pairs(scene: Scene, progress: Progress | None) -> Iterator[tuple[EntityRef, Candidate]]:
    [(space, entities)] = scene.entities.items()
    resolver = Resolver(scene.snapshot, space, [NameIndex(scene.view, [space])])
    seen = matches.kept_apart(scene, space)
    seen |= {frozenset((entities.ref(row[0]).id, row[2])) for row in matches.matches(scene)}
    namings = sorted(entities.all(), key=lambda naming: (len(naming.name), naming.id))
    for naming in tracked(namings, progress):
        entity = entities.ref(naming.id)
        for other in resolver.candidates(
            Mention(naming.name, None, entity.type), Context(), entity.id
        ):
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
