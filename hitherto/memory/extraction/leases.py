"""Leasing pending passages, so that only one worker pays a model to extract each."""

from __future__ import annotations

import secrets
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from hitherto.errors import StoreError
from hitherto.graph.access import Access
from hitherto.graph.reading.records import Entry
from hitherto.ontology.claims.records import Passage

LEASE_SECONDS = 15.0
"""For how long after a worker has died its passages are still its own."""


class Lease:
    """One worker's hold on some of a space's passages. It is renewed until the block ends."""

    def __init__(self, access: Access) -> None:
        self._store, self._space = access.graph.store, access.space
        self._holder = secrets.randbits(63)
        self._is_over = threading.Event()
        self._renewer = threading.Thread(target=self._renew, name="hitherto-lease", daemon=True)

    def __enter__(self) -> Self:
        self._renewer.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_over.set()
        self._renewer.join()
        with suppress(StoreError):  # it then runs out by itself
            self._store.lease(self._space, self._holder, (), 0)

    def take(self, passages: Sequence[Entry[Passage]]) -> list[Entry[Passage]]:
        """Lease those of some passages that no other worker has, and return them in order."""
        seqs = [passage.claim.seq for passage in passages]
        free = self._store.lease(self._space, self._holder, seqs, LEASE_SECONDS)
        return [passage for passage in passages if passage.claim.seq in free]

    def _renew(self) -> None:
        while not self._is_over.wait(LEASE_SECONDS / 3):
            with suppress(StoreError):
                self.take(())
