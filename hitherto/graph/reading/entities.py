"""A space's entities as they were known at one instant: their names, and who counts as whom."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, filterfalse, islice
from operator import attrgetter
from typing import Any, cast

from hitherto.ontology.claims.content import EntityRef, Mention
from hitherto.ontology.fold.rows import Naming
from hitherto.ontology.names import name_key, written, written_id
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.time.instants import BEGINNING, LATEST
from hitherto.store.lookups import ALL, MERGERS, NAMINGS, NAMINGS_BY_NAME, Lookup
from hitherto.store.port import Prefetch, Reader, known_at

_MOST_COMPARED = 200_000
_MOST_CACHED = 100_000
_MANY = 20_000
_MOST_SEARCHED = 8000
_NAME = attrgetter("name")
_WORD = re.compile(r"\w+")


class Entities:
    """Looks up one space's entities as they were known at an instant.

    It caches what it has read, so it must not be used after a write to its reader.
    """

    def __init__(
        self, reader: Reader, space: str, ontology: Ontology, known: int = LATEST, at: int = LATEST
    ) -> None:
        """Read as known at `known`. Each entity goes by the name that it had at `at`."""
        self._at = at
        self._type_name = ontology.type_name if ontology.renames else None
        self._reader = reader
        self._space = space
        self._where = known_at(known)
        self._namings: dict[str, Naming] = {}
        self._refs: dict[str, EntityRef] = {}
        self._sought: set[Mention] = set()
        self._any_merged = reader.count(MERGERS, space, ALL, None, cap=1) > 0
        self.keeps_all = False
        """Whether it holds on to every entity that it has read, as a query's rows do anyway."""

    def all(self) -> list[Naming]:
        """The naming of every entity, merged or not."""
        return self._keep(self._reader.rows(NAMINGS, self._space, [ALL], self._where))

    def pages(self) -> Iterator[list[Naming]]:
        """The naming of every entity, merged or not, a page at a time."""
        for page in self._reader.pages(NAMINGS, self._space, ALL):
            yield list(filter(self._where.keeps, page.values()))

    def owners(self, mention: Mention) -> list[Naming]:
        """The entities that have this id or name as their own, merged or not."""
        self._sought.add(mention)
        if mention.id is not None:
            return self._keep(self._reader.rows(NAMINGS, self._space, [mention.id], self._where))
        terms = [name_key(mention.name or "")]
        found = self._reader.rows(NAMINGS_BY_NAME, self._space, terms, self._where)
        return self._keep(sorted(found, key=attrgetter("id")))

    def find(self, mention: Mention) -> list[EntityRef]:
        """The distinct entities that this id or name leads to."""
        return list({self.ref(owner.id): None for owner in self.owners(mention)})

    def named_in(self, text: str) -> list[EntityRef]:
        """The entities whose names, of up to five words, stand in the start of a text."""
        plain = name_key(text[:_MOST_SEARCHED])
        words = list(_WORD.finditer(plain))
        terms = {
            plain[w.start() : last.end()] for n, w in enumerate(words) for last in words[n : n + 5]
        }
        self._reader.prefetch(self._space, Prefetch({NAMINGS_BY_NAME: terms}, [NAMINGS]))
        found = self._keep(self._reader.rows(NAMINGS_BY_NAME, self._space, terms, self._where))
        self.load(ids := sorted(naming.id for naming in found))
        return list(dict.fromkeys(map(self.ref, ids)))

    def ref(self, id: str) -> EntityRef:
        """The entity that this one counts as."""
        if id not in self._refs:
            if id in self._namings and not self._any_merged:
                self._refs[id] = self.own_ref(self._namings[id])
            else:
                self.load([id])
        return self._refs[id]

    def refs(self, ids: Sequence[str | None]) -> list[EntityRef | None]:
        """The entities that some count as. None stays None."""
        refs = list(map(cast("dict[Any, EntityRef]", self._refs).get, ids))
        if all(refs) or refs.count(None) == ids.count(None):
            return refs
        self.load(filter(None, ids))
        return list(map(cast("dict[Any, EntityRef]", self._refs).get, ids))

    def names(self, ids: Sequence[str]) -> list[str]:
        """The names of the entities that some count as."""
        return list(map(_NAME, self.refs(ids)))

    def names_of(self, id: str) -> list[str]:
        """All the names of an entity, and of those that are merged with it."""
        owners = (own for member in self.members([id]) for own in self.owners(Mention(id=member)))
        return [name for naming in owners for name in naming.names]

    def refs_of(self, namings: list[Naming]) -> list[EntityRef]:
        """The entities that some count as, whose namings have been read already."""
        self._refs, self._namings = {}, {}
        self.load(naming.id for naming in self._keep(namings))
        return [self._refs[naming.id] for naming in namings]

    def name(self, id: str) -> str:
        """The name of the entity that this one counts as."""
        return (self._refs.get(id) or self.ref(id)).name

    def load(self, ids: Iterable[str]) -> None:
        """Read many entities at once, ahead of `ref`."""
        if len(self._refs) > _MOST_CACHED and not self.keeps_all:
            self._refs, self._namings = {}, {}
        refs, namings = self._refs, self._namings
        if not (roots := {id: id for id in filterfalse(refs.__contains__, ids)}):
            return
        if self._any_merged:
            roots.update(self._mergers(list(roots)))
        if unread := list(filterfalse(namings.__contains__, roots.values())):
            terms = [ALL] if len(unread) > _MANY and self._has_few_more(len(unread)) else unread
            self._keep(self._reader.rows(NAMINGS, self._space, terms, self._where))
        for id, root in roots.items():
            naming = namings.get(root)
            refs[id] = self.own_ref(naming) if naming else EntityRef(root, root, None, self._space)

    def _has_few_more(self, count: int) -> bool:
        """Whether the space has so few entities besides these that reading all is quicker."""
        most = count * 3 // 2
        return self._reader.count(NAMINGS, self._space, ALL, None, most) < most

    def own_ref(self, naming: Naming) -> EntityRef:
        """An entity under its own name and type, even if it is merged."""
        name = naming.name_at(self._at) if naming.former else naming.name
        type = self._type_name(naming.type) if self._type_name else naming.type
        return EntityRef(naming.id, name, type, self._space)

    def last_renamed(self) -> int:
        """The latest date, by the one that it reads names at, of a name that it has read."""
        dates = (until.first for naming in self._namings.values() for _, until in naming.former)
        return max((date for date in dates if date <= self._at), default=BEGINNING)

    def last_revised(self) -> int:
        """When a change was last learned to the names, types or merges of what it has read."""
        reader, space = self._reader, self._space
        sought = naming_terms(self._sought)
        ids = {*self._refs, *self._namings, *sought[NAMINGS]}
        ids |= {row.id for row in reader.rows(NAMINGS_BY_NAME, space, sought[NAMINGS_BY_NAME])}
        changes = [row.replaced_at for row in reader.rows(NAMINGS, space, ids)]
        for merger in reader.rows(MERGERS, space, ids) if self._any_merged else ():
            changes += merger.learned_at, merger.replaced_at
        return max((at for at in changes if at <= self._where.learned_by), default=BEGINNING)

    def members(self, roots: Collection[str]) -> list[str]:
        """The entities that count as these, themselves included."""
        return [*roots, *(dict(self._mergers(roots)) if self._any_merged else ())]

    def nearest(self, name: str) -> list[str]:
        """The names that a misspelt one most resembles."""
        from rapidfuzz import fuzz, process

        compared = islice(chain.from_iterable(self.pages()), _MOST_COMPARED)
        names = sorted({name for naming in compared for name in naming.names})
        found = process.extract(
            name, names, scorer=fuzz.WRatio, processor=name_key, score_cutoff=72, limit=3
        )
        return [name for name, _, _ in found]

    def _mergers(self, ids: Collection[str]) -> list[tuple[str, str]]:
        """Each merged entity with its root, where either of the two is among these ids."""
        rows = self._reader.rows(MERGERS, self._space, ids, self._where)
        return [(row.entity, row.root) for row in rows]

    def _keep(self, namings: list[Naming]) -> list[Naming]:
        """Cache the namings, and return them."""
        for naming in namings:
            self._namings[naming.id] = naming
        return namings


def naming_terms(mentions: Collection[Mention]) -> dict[Lookup[Any], Collection[str]]:
    """By lookup, the terms under which some mentions' entities are found."""
    return {
        NAMINGS: [mention.id for mention in mentions if mention.id is not None],
        NAMINGS_BY_NAME: [name_key(m.name or "") for m in mentions if m.id is None],
    }


def described(entity: EntityRef) -> str:
    """An entity in a message, with the id that singles it out."""
    kind = f"{entity.type} " if entity.type else ""
    return f"{written_id('@', entity.id)} ({kind}{written(entity.name)})"


def mentioned(mention: Mention) -> str:
    """A mention as a message shows it: its id if it has one, or else its name in quotes."""
    return written(mention.name or "") if mention.id is None else written_id("@", mention.id)
