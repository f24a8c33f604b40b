"""The statements of the graph that a proposal may repeat, change or replace."""

from __future__ import annotations

from collections.abc import Collection, Hashable

from hitherto.graph.reading.view import View
from hitherto.nlp.english.idioms import CONTRARIES, wording_of
from hitherto.nlp.english.own_labels import attribute_of
from hitherto.ontology.claims.content import Content, Draft, Mention, Value
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.period import Period, parse_bound
from hitherto.ontology.time.spans import chronological
from hitherto.store.lookups import VERSIONS_BY_ENTITY
from hitherto.store.port import Filter

Fillers = frozenset[tuple[str, Hashable]]

_MANY = 1000


class HeldStatements:
    """Looks up what was believed when a text was learned. It must not outlive a write."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.zone = view.zone
        [(self._space, self.entities)] = view.entities.items()
        self._now = view.when.known

    def latest(self, id: str) -> Version:
        """The believed version of the statement with this id, which must have one."""
        return self._view.statements(id)[0]

    def text(self, version: Version) -> str:
        """A statement's label, with its names filled in."""
        return self._view.text(version)

    def names(self, version: Version) -> list[str]:
        """The names of a statement's entities."""
        return [entity.name for _, entity in self._view.participants(version)]

    def start_of(self, version: Version) -> Period | None:
        """The period in which a statement starts, if it has a dated start."""
        start = version.validity.valid_from
        return parse_bound(start, self.zone) if start else None

    def could_end(self, version: Version, on: Period | None) -> bool:
        """Whether a period is given, and reaches past the statement's earliest possible start."""
        return on is not None and on.last > version.validity.start_min

    def holds(self, version: Version) -> bool:
        """Whether it is an actual fact that has not ended, though it may not have begun."""
        content = version.content
        return (content.kind, content.status) == ("fact", "actual") and self.is_open(version)

    def is_open(self, version: Version) -> bool:
        """Whether a statement's end may be still to come."""
        return version.validity.end_max > self._now

    def is_plan(self, version: Version) -> bool:
        """Whether a statement is planned, or is actual and has certainly not begun."""
        status, to_come = version.content.status, version.validity.start_min > self._now
        return status == "planned" or (status == "actual" and to_come)

    def confirmed(self, version: Version) -> int:
        """When a statement was last said."""
        return max((s.learned_at for s in self._view.supports(version)), default=version.learned_at)

    def fillers(self, said: Content | Draft) -> Fillers:
        """A statement's fillers by role, as they are compared. A symmetric pair is unordered."""
        return self._view.ontology.unordered(said.predicate, self._fillers(said))

    def _fillers(self, said: Content | Draft) -> list[tuple[str, Hashable]]:
        """A statement's roles with their fillers: entities as merged, and text in lower case."""
        values = ((role, _plain(value)) for role, value in said.values)
        return [*self._participants(said), *values]

    def alike(self, draft: Draft) -> list[Version]:
        """The statements that say what a draft does, but for optional roles.

        They may have any status, and the earliest comes first.
        """
        predicate = self._view.ontology.predicates.get(draft.predicate)
        roles = predicate.roles if predicate else {}
        optional = {name for name, role in roles.items() if role.optional}

        def core(said: Content | Draft) -> object:
            required = {filler for filler in self.fillers(said) if filler[0] not in optional}
            return said.label.lower().replace(" also ", " "), required

        ids = [id for role, id in self._participants(draft) if role not in optional]
        return [v for v in self.about(ids, draft.predicate) if core(v.content) == core(draft)]

    def rivals(self, draft: Draft) -> list[Version]:
        """The actual facts that conflict with a draft, by a rule or as the same attribute."""
        participants = self._participants(draft)
        predicate = self._view.ontology.predicates.get(draft.predicate)
        if predicate and predicate.one:
            sides = predicate.sides(self._fillers(draft))
            ways = [participants, predicate.turned(participants)][: len(sides)]
            owners = ([id for role, id in way if role in predicate.per] for way in ways)
            facts = {fact: None for ids in owners for fact in self.about(ids, draft.predicate)}
            found = [
                fact
                for fact in sorted(facts, key=_in_order)
                for per, one in predicate.sides(self._fillers(fact.content)).items()
                if sides.get(per, one) != one
            ]
        elif attribute := attribute_of(draft.label):
            found = [
                v
                for v in self.about([participants[0][1]], "")
                if attribute_of(v.content.label) == attribute
                and self._participants(v.content)[0] == participants[0]
                and (v.content.label, self.fillers(v.content)) != (draft.label, self.fillers(draft))
            ]
        else:
            found = []
        return [version for version in dict.fromkeys(found) if version.content.status == "actual"]

    def worded_alike(self, draft: Draft) -> list[Version]:
        """The statements that are worded as a draft is, and share an entity in the same role.

        They have its predicate, or a label of their own that starts as its label does.
        """
        own = set(self._participants(draft))
        return [
            version
            for _, id in sorted(own)
            for version in self.about([id], draft.predicate)
            if version.content.label.split()[:2] == draft.label.split()[:2]
            and not own.isdisjoint(self._participants(version.content))
        ]

    def with_own_labels(self, draft: Draft) -> list[Version]:
        """The facts with labels of their own that hold between entities of a draft's."""
        ids = {id for _, id in self._participants(draft)}
        return [
            version
            for version in self.about(sorted(ids), "")
            if self.holds(version) and {id for _, id in self._participants(version.content)} <= ids
        ]

    def contraries(self, draft: Draft) -> list[Version]:
        """The statements that say a draft's opposite: a liking, for a dislike of the same thing."""
        predicates = self._view.ontology.predicates
        contrary = draft.predicate and CONTRARIES.get(wording_of(predicates[draft.predicate]))
        ids = [id for _, id in self._participants(draft)]
        return [
            version
            for name, predicate in (predicates.items() if contrary else ())
            if wording_of(predicate) == contrary
            for version in self.about(ids, name)
            if [id for _, id in self._participants(version.content)] == ids
            and [_plain(v) for _, v in version.content.values]
            == [_plain(v) for _, v in draft.values]
        ]

    def joining(self, names: Collection[str], predicate: str | None) -> list[Version]:
        """The facts between just two names, whatever their types, whose end is not yet known.

        Those that hold are preferred, and then those of a predicate. One name needs the predicate.
        """
        found = [
            version
            for version in self._between(names, predicate)
            if self.is_open(version) or (len(names) > 1 and version.validity.ended != "until")
        ]
        found = [version for version in found if self.is_open(version)] or found
        return [version for version in found if version.content.predicate == predicate] or found

    def lately_ended(self, names: Collection[str], predicate: str | None) -> list[Version]:
        """The facts between two names that were told first, and ended since. The latest is last."""
        ended = (
            version
            for version in self._between(names, predicate)
            if version.validity.ended
            and any(s.learned_at < version.learned_at for s in self._view.supports(version))
        )
        return sorted(ended, key=lambda version: version.learned_at)

    def _between(self, names: Collection[str], predicate: str | None) -> list[Version]:
        """The actual facts that join just two entities, among which each name has a match."""
        meant = [{ref.id for ref in self.entities.find(Mention(name))} for name in names]
        if not meant or (len(meant) == 1 and predicate is None):
            return []
        return [
            version
            for id in sorted(meant[-1])
            for version in self.about([id], None if len(meant) > 1 else predicate)
            if (version.content.kind, version.content.status) == ("fact", "actual")
            and len(own := {id for _, id in self._participants(version.content)}) == 2
            and all(own & ids for ids in meant)
        ]

    def about(self, ids: Collection[str], predicate: str | None = None) -> list[Version]:
        """The statements of whichever of these entities has the fewest, the earliest first.

        They include all that join the entities.
        """
        if not ids:
            return []
        reader, space = self._view.reader, self._space
        families = [self.entities.members([id]) for id in ids]
        sizes = [
            sum(reader.count(VERSIONS_BY_ENTITY, space, id, predicate, _MANY) for id in f)
            for f in families
        ]
        where = Filter(learned_by=self._now, replaced_after=self._now, predicate=predicate)
        found = reader.rows(VERSIONS_BY_ENTITY, space, families[sizes.index(min(sizes))], where)
        self._view.prefetch(found)
        return sorted(found, key=_in_order)

    def _participants(self, said: Content | Draft) -> list[tuple[str, str]]:
        """A statement's roles that entities fill, with the ids as merged."""
        if isinstance(said, Content):
            return [(role, self.entities.ref(id).id) for role, id in said.entities]
        return [(role, self.entities.ref(str(mention.id)).id) for role, mention in said.mentions]


def _in_order(version: Version) -> tuple[int, str]:
    return chronological(version.validity), version.id


def _plain(value: Value) -> Value:
    return value.casefold() if isinstance(value, str) else value
