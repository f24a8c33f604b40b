"""`background=True`: finding what any space has left pending, and giving it to the queue."""

from __future__ import annotations

import logging
import threading
import time
from dataclasses import replace
from itertools import groupby

from msgspec import structs

from hitherto.graph.access import Access
from hitherto.graph.reading.records import Entry
from hitherto.memory.context import MemoryContext
from hitherto.memory.extraction import queue
from hitherto.memory.extraction.pending import pending_in, sequels_of, still_pending
from hitherto.ontology.claims.claim import NO_SPACE
from hitherto.ontology.claims.records import Passage
from hitherto.providers.llm import prepare
from hitherto.store.lookups import ALL, DECLARATIONS
from hitherto.store.port import Head

SWEEP_SECONDS = 10.0
"""How often a process looks for what others have left. With very many spaces, it is less often."""

_SHARE_OF_TIME = 50  # sweeping takes at most one part in so many

_log = logging.getLogger("hitherto.queue")


def take_up_pending(memory: MemoryContext) -> None:
    """Extract what is pending in every space, now and until the store is closed."""
    memory.access.check_writes()
    graph = memory.access.whole_store("extracted in the background")
    if memory.llm:
        prepare(memory.llm)  # so that a service's first user does not wait for it
    if graph.caches.setdefault(queue.TAKES_UP, sweeper := _Sweeper(memory)) is sweeper:
        graph.closers.append(sweeper.is_over.set)
        threading.Thread(target=sweeper.run, name="hitherto-sweep", daemon=True).start()


class _Sweeper:
    """Looks at each space that has been written since it last did, and only at what is new there.

    What was pending at the start is queued at once. What comes later is left to its writer until
    the next sweep.
    """

    def __init__(self, memory: MemoryContext) -> None:
        self.is_over = threading.Event()
        self._memory, self._graph = memory, memory.access.graph
        self._started = self._graph.store.now()
        self._seen: dict[str, Head] = {}
        self._young: dict[str, list[Entry[Passage]]] = {}

    def run(self) -> None:
        while not self.is_over.is_set():
            started = time.monotonic()
            try:
                self._sweep()
            except Exception as error:
                if not self._graph.refusal:
                    _log.warning("looking for what is pending failed: %s", error)
            self.is_over.wait(max(SWEEP_SECONDS, _SHARE_OF_TIME * (time.monotonic() - started)))

    def _sweep(self) -> None:
        with self._graph.committed() as stored:
            spaces = (space for space in stored.spaces() if space != NO_SPACE)
            changed = [s for s in spaces if s in self._young or stored.head(s) != self._seen.get(s)]
        for space in changed:
            self._take_up(space)

    def _take_up(self, space: str) -> None:
        with self._graph.committed() as stored:
            head, seen = stored.head(space), self._seen.get(space)
            since = seen if seen and seen.epoch == head.epoch else None
            found = pending_in(stored, space, since=since)
            due = still_pending(stored, self._young.pop(space, []))
            own_ontology = bool(stored.count(DECLARATIONS, space, ALL, None, 1))
        self._seen[space] = head
        due += (passage for passage in found if passage.claim.recorded_at <= self._started)
        if young := [passage for passage in found if passage.claim.recorded_at > self._started]:
            self._young[space] = young
        rights = structs.replace(
            self._memory.access.rights, spaces=(space,), whole=False, own_ontology=own_ontology
        )
        memory = replace(self._memory, access=Access(self._graph, rights))
        known = queue.queued(self._graph, space)
        for part in _apart([passage for passage in dict.fromkeys(due) if passage not in known]):
            queue.submit(memory, part)


def _apart(passages: list[Entry[Passage]]) -> list[list[Entry[Passage]]]:
    """Some passages in runs that each continue the same, so that one that fails delays few."""
    runs = groupby(sorted(passages, key=lambda p: p.claim.seq), lambda p: sequels_of(p.record))
    return [list(run) for _, run in runs]
