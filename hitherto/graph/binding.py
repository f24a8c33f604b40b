"""Binding the names in a write to entity ids. It never guesses."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

from hitherto.errors import AmbiguousError, InvalidError, NotFoundError, listed, quoted
from hitherto.graph.entities import Entities, described, mentioned
from hitherto.graph.transaction import Stamp, Transaction
from hitherto.ontology.claims import Add, Origin
from hitherto.ontology.content import Mention
from hitherto.ontology.instants import LATEST
from hitherto.ontology.names import digest, name_key, written
from hitherto.ontology.rows import Naming
from hitherto.store.lookups import NAMINGS


class Binder:
    """Names mean what they mean now, even in a backdated write."""

    def __init__(self, transaction: Transaction, space: str) -> None:
        self._tx = transaction
        self._space = space
        self._bound: dict[Mention, tuple[str, int]] = {}  # the id, and since when it is known
        self._names_bound: set[str] = set()

    def entities(self, known: int = LATEST) -> Entities:
        return Entities(self._tx.entities(self._space), self._space, known)

    def forget(self) -> None:
        """Call this after any other change to names, types or merges."""
        self._bound, self._names_bound = {}, set()

    def bind(self, mentions: Sequence[Mention], stamp: Stamp, implied: bool = True) -> list[str]:
        """Their ids, creating what is new. If one is refused, nothing has been created."""
        bound = [self._bound.get(mention) for mention in mentions]
        ids = [known[0] for known in bound if known and known[1] <= stamp.learned]
        if len(ids) == len(mentions):
            return ids
        owners = {m: self.find(m) for m, known in zip(mentions, bound, strict=True) if not known}
        for mention, owner in owners.items():
            if owner is None and mention.name is None:
                raise self._unknown(mention)
        return [self._bind(mention, stamp, implied) for mention in mentions]

    def find(self, mention: Mention) -> Naming | None:
        """The one entity that has this name or id as its own, and can have this type."""
        entities, fits = self.entities(), self._tx.ontology.fits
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
                raise InvalidError(f"{described(owners[0][1])} is not of the type {mention.type}")
            return None
        return min(fitting, key=lambda pair: pair[0].id != pair[1].id)[0]

    def existing(self, mention: Mention) -> Naming:
        if owner := self.find(mention):
            return owner
        raise self._unknown(mention)

    def ensure(self, id: str, type: str | None, stamp: Stamp, name: str | None = None) -> None:
        """See that an entity is known at `learned`, as this type and under this name."""
        history = self._tx.entities(self._space).rows(NAMINGS, self._space, [id])
        history.sort(key=lambda naming: naming.learned_at)
        then = next(naming for naming in history if stamp.learned < naming.replaced_at)
        unborn = stamp.learned < then.learned_at
        narrows = type != then.type and self._tx.ontology.fits(type, then.type)
        new_name = name is not None and name_key(name) not in map(name_key, then.names)
        if unborn or narrows or new_name:
            spelling = name if name and new_name else then.name
            self._add(Add(id, spelling, type if narrows else then.type, implied=True), stamp)

    def create(self, mention: Mention, stamp: Stamp, implied: bool = True) -> str:
        """A new entity, even if another has its name."""
        assert mention.name is not None
        id = mention.id or self._fresh_id(mention.name, mention.type)
        self._add(Add(id, mention.name, mention.type, implied), stamp)
        return id

    def _bind(self, mention: Mention, stamp: Stamp, implied: bool) -> str:
        known = self._bound.get(mention)
        if known and known[1] <= stamp.learned:
            return known[0]
        if (owner := self.find(mention)) is None:
            id = self.create(mention, stamp, implied)
        else:
            id = owner.id
            self.ensure(id, mention.type, stamp, mention.name if mention.id else None)
            root = self.entities().ref(id)
            if root.id != id and not self._tx.ontology.fits(root.type, mention.type):
                self.ensure(root.id, mention.type, stamp)
        self._bound[mention] = id, stamp.learned
        if mention.id is None:
            self._names_bound.add(name_key(mention.name or ""))
        return id

    def _add(self, act: Add, stamp: Stamp) -> None:
        if name_key(act.name) in self._names_bound:
            self.forget()
        self._tx.append(self._space, act, Stamp(stamp.learned, Origin(stamp.origin.source)))

    def _fresh_id(self, name: str, type: str | None) -> str:
        """It comes from the name, so that the same data gives the same ids in any store."""
        view = self._tx.entities(self._space)
        ids = (f"e{digest(name_key(name), type, attempt)}" for attempt in count())
        return next(id for id in ids if not view.rows(NAMINGS, self._space, [id]))

    def _unknown(self, mention: Mention) -> NotFoundError:
        near = self.entities().nearest(mention.name) if mention.name else []
        hint = f"did you mean {listed(map(written, near), 'or')}?" if near else None
        return NotFoundError(f"there is no {mention.type or 'entity'} {mentioned(mention)}", hint)
