"""The port's snapshot: a transaction at REPEATABLE READ, with the heads that it has read."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Protocol

import msgspec

from hitherto.errors import StoreError
from hitherto.ontology.claims.claim import NO_SPACE, Claim
from hitherto.ontology.fold.rows import R
from hitherto.store.hashing import KEYS_PER_ITEM, vector_keys
from hitherto.store.lookups import CLAIMS, ONTOLOGY, Lookup
from hitherto.store.port import EVER, Aborted, Filter, Head, SearchIndexId
from hitherto.store.postgres import layout
from hitherto.store.postgres.cache import SpaceCache, SpaceCaches
from hitherto.store.postgres.client.connections import Connections, Result, Session
from hitherto.store.postgres.client.failures import gone
from hitherto.store.postgres.client.literals import numbers, text, texts
from hitherto.store.postgres.reader import PostgresReads
from hitherto.store.postgres.schema import StoreFacts
from hitherto.store.postgres.vectors import vector_from

BEGIN_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

_decode_claims = msgspec.json.Decoder(list[Claim]).decode


class SharedParts(Protocol):
    """What the snapshots and transactions of a store share."""

    connections: Connections
    caches: SpaceCaches
    facts: StoreFacts
    lineage: object


class HeadsRequest:
    """A statement that asks for some spaces' heads, and what its answer means."""

    def __init__(self, store: SharedParts, spaces: Sequence[str]) -> None:
        self._store = store
        self._known = {space: store.caches.get(space) for space in spaces}
        versions = numbers(cache.head.version if cache else 0 for cache in self._known.values())
        headings = numbers(layout.headings(CLAIMS, s, [ONTOLOGY])[0] for s in self._known)
        sought = f"{texts(self._known)}, {versions}, {headings}"
        self.call = f"{store.connections.schema}._heads({sought})"
        self.query = f"SELECT * FROM {self.call}"

    def caches(self, found: Result) -> dict[str, SpaceCache]:
        """By space, a cache at its head: the one that the process had, if that is still true."""
        caches = {}
        for (space, old), row in zip(self._known.items(), found, strict=True):
            digest, self._store.lineage, declared, marks, indexed_at, *fields = row
            if digest != self._store.facts.digest:
                raise gone(self._store.connections.options.shown, "it has other settings now")
            head = Head() if marks is None else Head(*fields)
            if old and (old.head, old.indexed_at) == (head, indexed_at or 0):
                caches[space] = old
                continue
            is_same = old and old.head.version == head.version
            declarations = old.declarations if old and is_same else _claims(declared or "")
            new = caches[space] = SpaceCache(head, marks or 0, indexed_at or 0, declarations)
            if old and old.indexed_at == new.indexed_at:
                new.manifests = old.manifests
        return caches

    def snapshot(self, session: Session, found: Result) -> PostgresSnapshot:
        """A snapshot on the session that gave an answer. If there can be none, that is closed."""
        try:
            return PostgresSnapshot(self._store, session, self.caches(found))
        except BaseException:
            session.close()
            raise


class PostgresSnapshot(PostgresReads):
    """The port's `StoreSnapshot`."""

    def __init__(self, store: SharedParts, session: Session, caches: dict[str, SpaceCache]) -> None:
        """`caches` are of the heads that have been read on the session already."""
        self._store, self.session, self._caches = store, session, caches
        self._heads: dict[str, Head] = {}

    @staticmethod
    def begin(store: SharedParts) -> PostgresSnapshot:
        """A snapshot of all that is committed."""
        request = HeadsRequest(store, [NO_SPACE])
        session, [heads] = store.connections.start(f"{BEGIN_READING}; {request.query}")
        return request.snapshot(session, heads)

    def source(self, space: str) -> tuple[Session, SpaceCache]:
        """Its session, and a space's cache."""
        if (cache := self._caches.get(space)) is None:
            request = HeadsRequest(self._store, [space])
            cache = request.caches(self.session.all(request.query))[space]
            self._caches[space] = cache
        return self.session, cache

    def head(self, space: str) -> Head:
        """How far a space had come."""
        return self._heads.get(space) or self._at_head(space).head

    def marks(self, space: str) -> int:
        """The marks of a space's head."""
        return self._at_head(space).marks

    def spaces(self) -> list[str]:
        """The spaces that have claims, in order."""
        query = f"SELECT space, {', '.join(Head._fields)} FROM {self.session.schema}._head"
        self._heads = {space: Head(*head) for space, *head in self.session.all(query)}
        return sorted(self._heads)

    def keyed(
        self, lookup: Lookup[R], space: str, terms: Collection[str], where: Filter = EVER
    ) -> dict[int, R]:
        """By key, the rows filed under any of the terms. Declarations came with the head."""
        if lookup is CLAIMS and where is EVER and len(terms) == 1 and ONTOLOGY in terms:
            declarations = self._at_head(space).declarations or ()
            return {-claim.seq: claim for claim in declarations}  # type: ignore[misc]
        return super().keyed(lookup, space, terms, where)

    def vectors(self, model: str, space: str, keys: Collection[int]) -> dict[int, bytes]:
        """Those of a model's embeddings that are kept under these keys."""
        session, sought = self._keeping(space), f"{text(space)}, {text(model)}, {numbers(keys)}"
        found = session.all(f"SELECT * FROM {session.schema}._vectors({sought})")
        return {key: vector_from(data, self._store.facts.uses_pgvector) for key, data in found}

    def all_vectors(self, space: str, items: Collection[str]) -> dict[str, dict[int, bytes]]:
        """By model and key, every embedding that is kept of the items with these ids."""
        session = self._keeping(space)
        firsts = numbers(vector_keys(space, id).start for id in items)
        sought = f"{text(space)}, {firsts}, {KEYS_PER_ITEM}"
        found: dict[str, dict[int, bytes]] = {}
        query = f"SELECT * FROM {session.schema}._vectors_of_items({sought})"
        for model, key, data in session.all(query):
            found.setdefault(model, {})[key] = vector_from(data, self._store.facts.uses_pgvector)
        return found

    def manifest(self, index: SearchIndexId) -> bytes | None:
        """The list of a search index's segments that was last kept, if one was."""
        if not (cache := self._at_head(index.space)).indexed_at:
            return None
        if index.kind not in cache.manifests:
            cache.manifests[index.kind] = self.arrays(index, "", [""]).get("")
        return cache.manifests[index.kind]

    def arrays(
        self, index: SearchIndexId, segment: str, names: Collection[str]
    ) -> dict[str, bytes]:
        """Those of a segment's arrays that are kept."""
        session = self._keeping(index.space)
        query = f"""SELECT name, body FROM {session.schema}._search
            WHERE space = {text(index.space)} AND kind = {text(index.kind)}
            AND segment = {text(segment)} AND name = ANY ({texts(names)})"""
        return dict(session.all(query))

    def close(self) -> None:
        """End its transaction, and leave what it has read for later ones."""
        self.session.close()
        self._leave_caches()

    def _at_head(self, space: str) -> SpaceCache:
        """The cache that has a space's head, and what came with that."""
        return self.source(space)[1]

    def _keeping(self, space: str) -> Session:
        """The session on which what is kept beside a space's rows is read."""
        return self.session

    def _leave_caches(self) -> None:
        caches, self._caches = self._caches, {}
        self._store.caches.keep(caches)


class LockedSnapshot(PostgresSnapshot):
    """What is committed, as a writer's transaction sees it.

    That runs at READ COMMITTED, where only the spaces that it has locked stay still. Others are
    read in a snapshot on a second connection; and so are all, once it has written rows of its own.
    """

    def __init__(self, store: SharedParts, session: Session) -> None:
        super().__init__(store, session, {})
        self.locked: set[str] = set()
        self.has_all = self.has_written = False
        self._aside: PostgresSnapshot | None = None

    def move_on(self, caches: dict[str, SpaceCache], locked: str | None) -> None:
        """Become a snapshot of the latest commit, given the heads that came with a lock."""
        self._close_aside()
        # What comes now with the head of a space that it held already may have its own rows in it.
        held = {space: cache for space, cache in self._caches.items() if self.holds(space)}
        self._heads = {space: cache.head for space, cache in caches.items()}
        self._caches = {space: caches[space] for space in (NO_SPACE, locked or NO_SPACE)} | held
        if locked is not None:
            self.locked.add(locked)

    def holds(self, space: str) -> bool:
        """Whether its transaction has locked a space."""
        return self.has_all or space in self.locked

    def source(self, space: str) -> tuple[Session, SpaceCache]:
        """The session on which a space's committed rows are read, and its cache there."""
        if self.holds(space) and not self.has_written:
            return super().source(space)
        if not (self.holds(space) or self._fits_ontology()):
            raise Aborted("the ontology has changed since this transaction began", "try again")
        return self.aside().source(space)

    def spaces(self) -> list[str]:
        """The spaces that have claims, in order. Heads move only at the commit."""
        return super().spaces() if self.has_all else self.aside().spaces()

    def aside(self) -> PostgresSnapshot:
        """The snapshot on the second connection, which is taken when it is first needed."""
        self._aside = self._aside or PostgresSnapshot.begin(self._store)
        return self._aside

    def close(self) -> None:
        """Let go of the second connection. The first belongs to the transaction."""
        self._close_aside()
        self._leave_caches()

    def _at_head(self, space: str) -> SpaceCache:
        return self._caches.get(space) or self.source(space)[1]

    def _keeping(self, space: str) -> Session:
        return self.session if self.holds(space) else self.source(space)[0]

    def _fits_ontology(self) -> bool:
        """Whether the second snapshot has the shared ontology that came with the last lock."""
        theirs = self.aside().source(NO_SPACE)[1].declarations or ()
        return len(theirs) == len(self._at_head(NO_SPACE).declarations or ())

    def _close_aside(self) -> None:
        if self._aside:
            self._aside.close()
            self._aside = None


def _claims(bodies: str) -> list[Claim]:
    try:
        return _decode_claims(f"[{bodies}]")
    except msgspec.DecodeError as error:
        raise StoreError(f"a stored declaration is damaged: {error}", "restore a backup") from None
