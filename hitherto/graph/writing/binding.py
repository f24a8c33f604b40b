"""Binding the names in a write to entity ids. It never guesses."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import count

from msgspec.structs import replace

from hitherto.errors import AmbiguousError, InvalidError, NotFoundError, listed, quoted
from hitherto.graph.reading.entities import Entities, described, mentioned, naming_terms
from hitherto.graph.transactions.transaction import Stamp, Transaction
from hitherto.ontology.claims.bodies import Add
from hitherto.ontology.claims.claim import Origin
from hitherto.ontology.claims.content import EntityRef, Mention
from hitherto.ontology.fold.rows import Naming
from hitherto.ontology.names import digest, name_key, written
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.time.instants import LATEST
from hitherto.store.lookups import ALL, MERGERS, NAMINGS, NAMINGS_BY_NAME
from hitherto.store.port import Prefetch


class Binder:
    """Finds or creates the entities that one writer's mentions mean, and caches their ids.

    Names mean what they mean now, even in a backdated write.
    """

    def __init__(self, transaction: Transaction, space: str) -> None:
        self._tx = transaction
        self._space = space
        self._bound: dict[Mention, tuple[str, int]] = {}  # the id, and since when it is known
        self._named: dict[str, set[Mention]] = defaultdict(set)  # those bound by each name
        self._plain: dict[Mention, Add] = {}  # all that each needs, if it is not yet known
        self._awaited: set[str] = set()  # the ids among those that no entity has yet
        self.made: dict[str, str] = {}
        """The names of the entities that it has created, by id."""

    @property
    def _ontology(self) -> Ontology:
        return self._tx.ontology(self._space)

    def entities(self, known: int = LATEST) -> Entities:
        """The space's entities with all that has been written so far, as known at an instant."""
        return Entities(self._tx.fold_entities(self._space), self._space, self._ontology, known)

    def forget(self) -> None:
        """Drop the cached ids. Call this after any other change to names, types or merges."""
        self._bound, self._named, self._plain = {}, defaultdict(set), {}

    def start_over(self) -> None:
        """Drop all that it has kept, `made` too, as a long load does between its parts."""
        self.forget()
        self._awaited, self.made = set(), {}

    def expect(self, mentions: Collection[Mention]) -> None:
        """Look up at once all that a load will bind, so that most need no search of their own."""
        reader, space = self._tx.fold_entities(self._space), self._space
        self._plain = {}
        keys = {mention: name_key(mention.name or "") for mention in mentions}
        owners: dict[str, set[str]] = defaultdict(set)
        for naming in reader.rows(NAMINGS_BY_NAME, space, {keys[m] for m in keys if m.id is None}):
            for name in naming.names:
                owners[name_key(name)].add(naming.id)
        spellings = Counter(keys.values())
        ids = {
            mention: mention.id
            or min(owners[key], default="")
            or self._generated_id(key, mention.type)
            for mention, key in keys.items()
            if mention.id or (spellings[key] == 1 and len(owners[key]) < 2)
        }
        histories: dict[str, list[Naming]] = defaultdict(list)
        for naming in reader.rows(NAMINGS, space, set(ids.values())):
            histories[naming.id].append(naming)
        merged = {id for m in reader.rows(MERGERS, space, [ALL]) for id in (m.entity, m.root)}
        uses = Counter(ids.values())
        for mention, id in ids.items():
            if mention.id and id not in merged:
                self._expect_by_id(mention, histories[id])
            if mention.name is None or uses[id] > 1 or id in merged or len(histories[id]) > 1:
                continue
            if not histories[id]:
                self._awaited.add(id)
                self._plain[mention] = Add(id, mention.name, mention.type, implied=True)
            for only in histories[id]:
                same_name = name_key(only.name) == keys[mention]
                if same_name and self._ontology.fits(only.type, mention.type):
                    self._plain[mention] = Add(id, only.name, only.type, implied=True)
                    self._bound[mention] = id, only.learned_at

    def _expect_by_id(self, mention: Mention, history: list[Naming]) -> None:
        """Cache a mention with an id, as bound since its entity has had its type and its name."""
        key = mention.name and name_key(mention.name)
        for naming in sorted(history, key=lambda naming: -naming.learned_at):
            named = key is None or key in map(name_key, naming.names)
            if not named or not self._ontology.fits(naming.type, mention.type):
                break
            self._bound[mention] = naming.id, naming.learned_at

    def bind(self, mentions: Sequence[Mention], stamp: Stamp, implied: bool = True) -> list[str]:
        """The mentions' ids, creating what is new. If one is refused, nothing has been created."""
        bound, learned = self._bound, stamp.learned
        ids = [known[0] for m in mentions if (known := bound.get(m)) and known[1] <= learned]
        if len(ids) == len(mentions):
            return ids
        if unread := [m for m in mentions if m not in bound and m not in self._plain]:
            self._prefetch(unread)
        for mention in mentions:
            looked_up = mention in self._bound or mention in self._plain
            if not looked_up and self.find(mention) is None and mention.name is None:
                raise self._unknown(mention)
        return [self._bind(mention, stamp, implied) for mention in mentions]

    def find(self, mention: Mention) -> Naming | None:
        """The one entity that has this name or id as its own, and can have this type."""
        entities, fits = self.entities(), self._ontology.fits
        owners = [(owner, entities.ref(owner.id)) for owner in entities.owners(mention)]
        fitting = [(owner, root) for owner, root in owners if fits(root.type, mention.type)]
        fitting = fitting or [pair for pair in owners if fits(mention.type, pair[1].type)]
        roots = list(dict.fromkeys(root for _, root in fitting))
        if len(roots) > 1:
            names = listed(map(described, roots), limit=10)
            message = f"{quoted(mention.name)} names more than one entity: {names}"
            raise AmbiguousError(message, "give the id in place of the name")
        if not fitting:
            if owners and mention.id is not None:
                type = self._ontology.type_name(mention.type)
                message = f"{described(owners[0][1])} is not of the type {type}"
                hint = "if two kinds of thing have the same keys, give each a prefix"
                raise InvalidError(message, hint)
            return None
        return min(fitting, key=lambda pair: pair[0].id != pair[1].id)[0]

    def preview(self, mentions: Sequence[Mention]) -> list[EntityRef]:
        """The entities that `bind` would give, as merged and as typed. It writes nothing."""
        fits, ids = self._ontology.fits, list[str]()
        entities: dict[str, EntityRef] = {}
        for mention in mentions:
            if owner := self.find(mention):
                entity = self.entities().ref(owner.id)
            else:
                key = mention.id or f"\0{name_key(str(mention))}"
                entity = EntityRef(key, str(mention), None, self._space)
            entity = entities.get(entity.id, entity)
            if not (fits(entity.type, mention.type) or fits(mention.type, entity.type)):
                entity = EntityRef(f"\0{mention!r}", str(mention), None, self._space)  # a namesake
            if not fits(entity.type, mention.type):
                entity = replace(entity, type=self._ontology.type_name(mention.type))
            entities[entity.id] = entity
            ids.append(entity.id)
        return [entities[id] for id in ids]

    def existing(self, mention: Mention) -> Naming:
        """The entity that `find` gives. If there is none, raises with the nearest names."""
        if owner := self.find(mention):
            return owner
        raise self._unknown(mention)

    def ensure(self, id: str, type: str | None, stamp: Stamp, name: str | None = None) -> None:
        """See that an entity is known at `learned`, as this type and under this name."""
        history = self._tx.fold_entities(self._space).rows(NAMINGS, self._space, [id])
        history.sort(key=lambda naming: naming.learned_at)
        then = next(naming for naming in history if stamp.learned < naming.replaced_at)
        unborn = stamp.learned < then.learned_at
        type = self._ontology.type_id(type)
        narrows = type != then.type and self._ontology.fits(type, then.type)
        new_name = name is not None and name_key(name) not in map(name_key, then.names)
        if unborn or narrows or new_name:
            spelling = name if name and new_name else then.name
            self._add(Add(id, spelling, type if narrows else then.type, implied=True), stamp)

    def create(self, mention: Mention, stamp: Stamp, implied: bool = True) -> str:
        """Add a new entity, even if another has its name, and return its id."""
        assert mention.name is not None
        id = mention.id or self._fresh_id(mention.name, mention.type)
        self._add(Add(id, mention.name, mention.type, implied), stamp)
        self.made[id] = mention.name
        return id

    def _prefetch(self, mentions: list[Mention]) -> None:
        """Tell the store of the entities that some mentions may mean, or be created as."""
        terms = naming_terms(mentions)
        new = [self._generated_id(name_key(m.name or ""), m.type) for m in mentions if m.id is None]
        terms[NAMINGS] = terms[MERGERS] = [*terms[NAMINGS], *new]
        self._tx.overlay.prefetch(self._space, Prefetch(terms, [NAMINGS]))

    def _bind(self, mention: Mention, stamp: Stamp, implied: bool) -> str:
        """One mention's id, after writing whatever its entity needs to be known at the stamp."""
        known = self._bound.get(mention)
        if known and known[1] <= stamp.learned:
            return known[0]
        if plain := self._plain.get(mention):
            self._add(plain if implied else replace(plain, implied=False), stamp)
            id = plain.entity
            if id in self._awaited:
                self.made[id] = plain.name
        elif (owner := self.find(mention)) is None:
            id = self.create(mention, stamp, implied)
        else:
            id = owner.id
            self.ensure(id, mention.type, stamp, mention.name if mention.id else None)
            root = self.entities().ref(id)
            if root.id != id and not self._ontology.fits(root.type, mention.type):
                self.ensure(root.id, mention.type, stamp)
        self._bound[mention] = id, stamp.learned
        if mention.id is None:
            self._named[name_key(mention.name or "")].add(mention)
        return id

    def _add(self, body: Add, stamp: Stamp) -> None:
        """Write an `Add`, and drop the cached ids of the mentions that have its name."""
        for mention in self._named.pop(name_key(body.name), ()):  # it may now be ambiguous
            del self._bound[mention]
        if (type := self._ontology.type_id(body.type)) != body.type:
            body = replace(body, type=type)
        self._tx.append(self._space, body, Stamp(stamp.learned, Origin(stamp.origin.source)))

    def _fresh_id(self, name: str, type: str | None) -> str:
        reader = self._tx.fold_entities(self._space)
        ids = (self._generated_id(name_key(name), type, attempt) for attempt in count())
        return next(id for id in ids if not reader.rows(NAMINGS, self._space, [id]))

    def _unknown(self, mention: Mention) -> NotFoundError:
        near = self.entities().nearest(mention.name) if mention.name else []
        hint = f"did you mean {listed(map(written, near), 'or')}?" if near else None
        type = self._ontology.type_name(mention.type) or "entity"
        return NotFoundError(f"there is no {type} {mentioned(mention)}", hint)

    def _generated_id(self, key: str, type: str | None, attempt: int = 0) -> str:
        """An entity's id from its name and type, so the same data has the same ids anywhere."""
        return f"e{digest(key, self._ontology.type_id(type), attempt)}"
