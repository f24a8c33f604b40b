"""Keeping what can be made again: vectors, the arrays of search indexes, and leases."""

from __future__ import annotations

import logging
from base64 import b64encode
from collections.abc import Collection, Mapping

from hitherto.errors import StoreError
from hitherto.store.port import SearchIndexId
from hitherto.store.postgres.client.connections import BEGIN_WRITING, Connections
from hitherto.store.postgres.client.literals import numbers, text, texts
from hitherto.store.postgres.schema import KEPT, SPACE, WRITERS, StoreFacts, lock_name
from hitherto.store.postgres.vectors import vector_text

_log = logging.getLogger("hitherto.store")

_BEGIN = f"{BEGIN_WRITING}; SET LOCAL synchronous_commit = off"


class Keeper:
    """The port's calls that keep things. Each is one round trip, and a transaction of its own."""

    connections: Connections
    read_only: bool
    facts: StoreFacts

    def keep_vectors(
        self, model: str, space: str, epoch: int, vectors: Mapping[int, bytes]
    ) -> None:
        """Keep embeddings in place of the space's others of another model, if it is at an epoch."""
        lines = b"\n".join(vector_text(one, self.facts.uses_pgvector) for one in vectors.values())
        arguments = f"{text(model)}, {numbers(vectors)}, '{lines.decode()}'"
        self._keep(space, epoch, "_keep_vectors", arguments, wait=True)

    def keep_arrays(
        self, index: SearchIndexId, segment: str, arrays: Mapping[str, bytes], wait: bool
    ) -> bool:
        """Keep arrays of a segment of a search index, and say whether that was done."""
        lines = b"\n".join(map(b64encode, arrays.values())).decode()
        arguments = f"{text(index.kind)}, {text(segment)}, {texts(arrays)}, '{lines}'"
        return self._keep(index.space, index.epoch, "_keep_arrays", arguments, wait)

    def keep_manifest(
        self, index: SearchIndexId, old: bytes | None, new: bytes, segments: Collection[str]
    ) -> bool:
        """Replace a search index's manifest if it is still `old`, and say whether it was.

        That is done between the space's writers, who read its arrays with no snapshot.
        """
        was, now = ("NULL" if m is None else f"'{b64encode(m).decode()}'" for m in (old, new))
        arguments = f"{text(index.kind)}, {was}, {now}, {texts(segments)}"
        name = self.connections.options.schema
        locks = numbers([lock_name(name, SPACE, index.space), lock_name(name, *WRITERS)])
        first = f"{self.connections.schema}._between_writers({locks})"
        return self._keep(index.space, index.epoch, "_keep_manifest", arguments, True, first)

    def lease(self, space: str, holder: int, seqs: Collection[int], seconds: float) -> set[int]:
        """Lease those of some claims that nobody else has, and renew or end the holder's lease."""
        name = lock_name(self.connections.options.schema, "leases", space)
        sought = f"{name}, {text(space)}, {holder:d}, {numbers(seqs)}, {seconds:f}"
        query = f"{_BEGIN}; SELECT {self.connections.schema}._take_lease({sought}); COMMIT"
        [[(free,)]] = self.connections.once(query)
        return set(free)

    def _keep(
        self, space: str, epoch: int, function: str, arguments: str, wait: bool, first: str = "true"
    ) -> bool:
        """Call a function if `first` holds and a space is at an epoch. A failure is only logged."""
        if self.read_only:
            return False
        schema, name = (
            self.connections.schema,
            lock_name(self.connections.options.schema, KEPT, space),
        )
        may_keep = f"{schema}._may_keep({name}, {wait}, {text(space)}, {epoch:d})"
        keep = f"{schema}.{function}({text(space)}, {arguments})"
        try:
            query = f"{_BEGIN}; SELECT CASE WHEN {first} AND {may_keep} THEN {keep} END; COMMIT"
            [[(is_kept,)]] = self.connections.once(query)
        except StoreError as error:
            _log.warning("a search index, or its vectors, could not be kept: %s", error)
            return False
        return bool(is_kept)
