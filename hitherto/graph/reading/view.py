"""What one question can see: a snapshot, through some spaces and some time clauses."""

from __future__ import annotations

import copy
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain, groupby
from operator import attrgetter
from typing import Any, cast

from msgspec.structs import replace

from hitherto.cancellation import check_wanted
from hitherto.errors import LimitError, listed, quoted
from hitherto.fair_share import give_way
from hitherto.graph.reading.entities import Entities, described, mentioned
from hitherto.graph.rights import Limits
from hitherto.graph.transactions.snapshot import Snapshot
from hitherto.ontology.claims.bodies import stem
from hitherto.ontology.claims.content import EntityRef, Mention
from hitherto.ontology.fold.rows import R, Support, Version
from hitherto.ontology.fold.spells import Spell, judged
from hitherto.ontology.names import written, written_id
from hitherto.ontology.schema.label import Label
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.instants import BEGINNING, FOREVER, LATEST
from hitherto.ontology.time.validity import Truth
from hitherto.store.lookups import ALL, SUPPORTS_BY_STEM, VERSIONS, Lookup
from hitherto.store.port import Filter, Prefetch, Reader, known_at

_MOST_NOTICES = 50
_TEXTS_AT_ONCE = 1000
_WORDING = attrgetter("space", "content.predicate", "content.label")
_ADVICE = "join the patterns on a shared variable, name an entity, or add a time clause or `limit`"


class View:
    """The store as one question sees it: through some spaces, and under some time clauses.

    It also collects the question's notices, and holds its limits. Its time runs from when it is
    made.
    """

    def __init__(
        self, snapshot: Snapshot, spaces: Sequence[str], when: When, limits: Limits | None = None
    ) -> None:
        self.snapshot = snapshot
        self.reader, self.zone, self.now = snapshot.reader, snapshot.zone, snapshot.now
        self.ontology = snapshot.ontology
        """What the question's own words mean. A statement is read by its space's `ontologies`."""
        self.ontologies = snapshot.ontologies
        self.spaces = spaces
        self.when = when
        self.limits = limits or Limits()
        self.notices: dict[str, None] = dict.fromkeys(snapshot.notices)
        self.entities = self._entities(Entities)
        self.advice = _ADVICE
        """What to tell a user whose question is past a limit."""
        self.start_clock()
        self._supports: dict[tuple[str, str], list[Support]] = {}
        self._unsupported: list[Version] = []
        """The statements of a query's rows, until the supports of any are read."""
        self._texts: dict[int, str] = {}
        self._worded: list[Version] = []
        """Texts by the identity of their statements; and those, so that no other takes it over."""

    def of(self, snapshot: Snapshot) -> View:
        """The same view of another snapshot, with the time that is left."""
        view = View(snapshot, self.spaces, self.when, self.limits)
        view._deadline = self._deadline
        return view

    def at(self, when: When) -> View:
        """The same view under other time clauses, with their names and the time that is left."""
        view = View(self.snapshot, self.spaces, when, self.limits)
        view._deadline, view.advice = self._deadline, self.advice
        return view

    def narrowed(self, when: When, reader: Reader | None = None) -> View:
        """The view for a part of the question, which has other clauses, or another reader.

        It has the same `known-at`, and shares this one's entities and notices.
        """
        view = copy.copy(self)
        view.when, view.reader = when, reader or self.reader
        view._supports, view._unsupported = {}, []  # noqa: SLF001
        return view

    def with_entities(self, kind: type[Entities]) -> View:
        """The same view, which looks its entities up, and names them, by another class."""
        view = copy.copy(self)
        view.entities = self._entities(kind)
        return view

    def _entities(self, kind: type[Entities]) -> dict[str, Entities]:
        known, at = self.when.known, self.when.as_of.last if self.when.as_of else LATEST
        return {s: kind(self.reader, s, self.ontologies[s], known, at) for s in self.spaces}

    @property
    def present(self) -> int:
        """Now, or the earlier instant as of which the question is asked."""
        recorded = self.when.recorded_at
        return min(self.now, self.when.known, recorded.last if recorded else self.now)

    def notice(self, text: str) -> None:
        """Add a remark to show beside the result, unless it is there already."""
        if len(self.notices) < _MOST_NOTICES:
            self.notices[text] = None
        else:
            self.notices["there are more notices than these"] = None

    def with_other_roles(self, predicate: str | None) -> set[str]:
        """The spaces whose own predicate of this name has other roles than the question's.

        Each space that gives it another label, or other derivations, gets a notice.
        """
        if len(self.ontologies) == 1:
            return set()
        meant, apart = self.ontology.named(predicate or ""), set()
        for space, ontology in self.ontologies.items():
            own = ontology.named(predicate or "")
            if meant and own and own.declared.derivations != meant.declared.derivations:
                self.notice(f"`{meant.name}` means something else in the space {quoted(space)}")
            elif meant and own and own.declared.label != meant.declared.label:
                label = quoted(ontology.in_names(own.declared).label or "")
                text = f"`{meant.name}` is declared in another way in the space {quoted(space)}"
                if any(a != b for a, b in zip(own.roles, meant.roles, strict=False)):
                    apart.add(space)
                    label += "; a pattern that gives roles leaves its statements out"
                self.notice(f"{text}, as {label}")
        return apart

    def start_clock(self) -> None:
        """Give the question all of its time, from now."""
        self._deadline = time.monotonic() + self.limits.seconds

    def check_time(self) -> None:
        """Raise `LimitError` if the question is out of time. A long one gives way to others.

        It also stops a question that has been cancelled.
        """
        give_way()
        check_wanted()
        if time.monotonic() > self._deadline:
            message = f"the query ran for more than {self.limits.seconds:g} seconds"
            raise LimitError(message, self.advice)

    def check_size(self, rows: int) -> None:
        """Raise `LimitError` if this many rows are more than the limit."""
        if rows > self.limits.rows:
            raise LimitError(f"the query gives more than {self.limits.rows:,} rows", self.advice)

    def pages(self, lookup: Lookup[R], space: str) -> Iterator[list[R]]:
        """All of a space's rows of one kind, believed or not, while there is time."""
        for page in self.reader.pages(lookup, space, ALL):
            self.check_time()
            yield list(page.values())

    def scan(self, lookup: Lookup[R], *spaces: str) -> Iterator[R]:
        """The rows of `pages`, one by one, from some spaces in turn."""
        return chain.from_iterable(page for space in spaces for page in self.pages(lookup, space))

    def filter(self, predicate: str | None = None, timely: bool = True) -> Filter:
        """A filter for the versions believed; if `timely`, those near the validity clauses.

        It is only a first cut: `judge` decides.
        """
        start_by, reach_after = FOREVER, BEGINNING
        for start, end, _ in self.when.spans if timely else ():
            start_by, reach_after = min(start_by, start), max(reach_after, end)
        return Filter(*self.when.learned_range, self.when.known, predicate, start_by, reach_after)

    def judge(self, version: Version) -> Truth:
        """How surely a version meets the validity clauses."""
        return judged(self.when, version)

    def time_test(self) -> Callable[[Version], bool]:
        """A test of whether a version is believed, and meets the validity clauses surely enough."""
        believed, least = self.filter().keeps, self.when.least
        return lambda version: believed(version) and self.judge(version) >= least

    def resolve(self, mention: Mention) -> list[EntityRef]:
        """The entities that a name in a question may mean, with a notice unless it is one."""
        fits = self.ontology.fits
        found = [ref for entities in self.entities.values() for ref in entities.find(mention)]
        if len(found) == 1 and mention.type in (None, found[0].type):
            return found
        fitting = [r for r in found if fits(r.type, mention.type) or fits(mention.type, r.type)]
        if len(fitting) > len({ref.space for ref in fitting}):
            names = listed(map(described, fitting), limit=10)
            self.notice(f"{mentioned(mention)} names more than one entity, and matches {names}")
        elif found and not fitting:
            self.notice(
                f"{described(found[0])} is not of the type {self.ontology.type_name(mention.type)}"
            )
        elif not found:
            self.notice_unknown(mention)
        return found

    def notice_unknown(self, mention: Mention, suggest: bool = True) -> None:
        """Give the notice for a name that leads to no entity, with the nearest names."""
        name = mention.name if suggest else None
        near = [n for own in self.entities.values() for n in own.nearest(name)] if name else []
        then = f" was known at {self.when.known_at}" if self.when.known_at else " is known"
        hint = f"; did you mean {listed(map(written, near), 'or')}?" if near else ""
        self.notice(f"no entity {mentioned(mention)}{then}{hint}")

    def statements(self, id: str, ever: bool = False) -> list[Version]:
        """The version believed of the statement with this id, in each space; or all versions."""
        where = Filter(learned_by=self.when.known) if ever else known_at(self.when.known)
        found = []
        for space in self.spaces:
            versions = self.reader.rows(VERSIONS, space, [id], where)
            if not versions or ever:
                versions = self.reader.rows(VERSIONS, space, [self.canonical_id(space, id)], where)
            found += sorted(versions, key=lambda version: version.learned_at)
        return found

    def canonical_id(self, space: str, id: str) -> str:
        """The id of the statement that an id leads to.

        A generated id goes on naming whichever statement its claim folds into.
        """
        where = Filter(learned_by=self.when.known)
        supports = self.reader.rows(SUPPORTS_BY_STEM, space, [stem(id)], where)
        live = [s for s in supports if s.statement and s.replaced_at > self.when.known]
        if any(support.statement == id for support in live):
            return id
        own = [(s.learned_at, -s.seq, s.statement) for s in supports if s.id == id and s.statement]
        return max(own)[2] if own else id

    def supports(self, version: Version) -> list[Support]:
        """The supports of the claims that stand behind a version, oldest first."""
        if (key := (version.space, stem(version.id))) not in self._supports:
            if self._unsupported:
                self.expect_supports(self._unsupported)
                self._unsupported = []
            found = self.reader.rows(SUPPORTS_BY_STEM, key[0], key[1:])
        else:
            found = self._supports[key]
        at = min(self.when.known, version.replaced_at - 1)
        own = [s for s in found if s.statement == version.id and s.learned_at <= at < s.replaced_at]
        return sorted(own, key=lambda support: (support.learned_at, support.seq))

    def expect_supports(
        self, versions: Sequence[Version], then: Sequence[Lookup[Any]] = ()
    ) -> None:
        """Tell the store that some statements' supports will be read, and then other lookups."""
        for space in self.spaces:
            stems = {stem(version.id) for version in versions if version.space == space}
            self.reader.prefetch(space, Prefetch({SUPPORTS_BY_STEM: stems}, then))

    def prefetch_supports(self, versions: Sequence[Version]) -> None:
        """Read the supports of many statements at once, in place of those last read so."""
        self._supports = {(version.space, stem(version.id)): [] for version in versions}
        for space in self.spaces:
            stems = [id for own, id in self._supports if own == space]
            for support in self.reader.rows(SUPPORTS_BY_STEM, space, stems):
                self._supports.get((space, stem(support.statement or "")), []).append(support)

    def sources(self, version: Version) -> tuple[str, ...]:
        """The distinct sources of the claims behind a version, oldest first."""
        return tuple(dict.fromkeys(s.source for s in self.supports(version) if s.source))

    def prefetch(self, versions: Sequence[Version], keep: bool = False) -> None:
        """Read the participants of many statements at once; with `keep`, never to read again."""
        if keep:
            self._unsupported += versions
        for space, entities in self.entities.items():
            entities.keeps_all |= keep
            own = versions if len(self.spaces) == 1 else [v for v in versions if v.space == space]
            entities.load([id for version in own for _, id in version.content.entities])

    def participants(self, version: Version) -> list[tuple[str, EntityRef]]:
        """Each role of a statement that an entity fills, with that entity as merged."""
        ref = self.entities[version.space].ref
        return [(role, ref(id)) for role, id in version.content.entities]

    def text(self, version: Version) -> str:
        """A statement's sentence with its entities' names, and its status if not `actual`."""
        return self._label(version).text(version.content, self.entities[version.space].name)

    def texts(self, versions: Sequence[Version], keep: bool = False) -> list[str]:
        """The text of each of many statements; with `keep`, never to be worked out again."""
        if self._texts and None not in (kept := list(map(self._texts.get, map(id, versions)))):
            return cast(list[str], kept)
        texts: list[str] = []
        for start in range(0, len(versions), _TEXTS_AT_ONCE):
            self.check_time()
            for _, same in groupby(versions[start : start + _TEXTS_AT_ONCE], _WORDING):
                run = list(same)
                names_of = self.entities[run[0].space].names
                texts += self._label(run[0]).texts([one.content for one in run], names_of)
        if keep:
            self._worded += versions
            self._texts.update(zip(map(id, versions), texts, strict=True))
        return texts

    def _label(self, version: Version) -> Label:
        if isinstance(version, Spell) and version.wording:
            return version.wording
        return self.ontologies[version.space].label_of(version.content)

    def fillers(self, version: Version) -> frozenset[tuple[str, Hashable]]:
        """A statement's roles with their fillers, as merged. A symmetric pair is unordered."""
        content = version.content
        fillers = *self.participants(version), *content.values
        return self.ontologies[version.space].unordered(content.predicate, fillers)

    def content_key(self, version: Version) -> Hashable:
        """A key that is equal for statements that say the same, once merges are applied."""
        content = version.content
        return (
            version.space,
            content.predicate,
            content.label,
            content.status,
            self.fillers(version),
        )

    def plain_text(self, version: Version) -> str:
        """A statement's text without its status."""
        return self.text(replace(version, content=replace(version.content, status="actual")))

    def described(self, version: Version) -> str:
        """A statement in a message, with the id that singles it out."""
        said = f"{written_id('#', version.id)} {quoted(self.text(version), 120)}"
        return f"{said} {version.validity}".rstrip()
