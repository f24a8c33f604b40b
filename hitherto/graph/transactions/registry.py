"""The stores that this process has open, one for each location, and what a fork does to them."""

from __future__ import annotations

import os
import threading
from collections import Counter
from pathlib import Path

from hitherto.errors import StoreLockedError
from hitherto.graph.transactions.open_store import Graph
from hitherto.ontology.time.instants import find_zone
from hitherto.store.locations import Location
from hitherto.store.opening import open_store
from hitherto.store.port import SHARING, Settings

_FORKED = "this process was forked from one that had the store open"

_lock = threading.RLock()
_holders: Counter[Graph] = Counter()
_by_location: dict[Location, Graph] = {}
_inherited: set[Path] = set()
"""The paths that the parent had open to write. SQLite's state for them here is the parent's."""


def acquire(location: Location | None, settings: Settings, read_only: bool) -> Graph:
    """Open a store, or join those who have it open. Each must `release` it."""
    find_zone(settings.timezone)
    real = location.resolve() if isinstance(location, Path) else location
    if real in _inherited:
        raise StoreLockedError(f"{_FORKED}, so it cannot open {real}. {SHARING}")
    with _lock:
        graph = _by_location.get(real) if real else None
        if graph is None or graph.refusal or graph.store.is_gone():
            graph = Graph(open_store(real, settings, read_only), real)
        elif graph.store.read_only and not read_only:
            graph.store.make_writable()
        if real:
            _by_location[real] = graph
        _holders[graph] += 1
        return graph


def release(graph: Graph) -> None:
    """Give up one hold on a store. The last holder to do so closes it."""
    if threading.current_thread().name.startswith("hitherto-"):
        # The collector has found a handle that was never closed, in the middle of the store's work.
        threading.Thread(target=release, args=[graph]).start()
        return
    with _lock:
        if graph not in _holders:
            return
        _holders[graph] -= 1
        if _holders[graph]:
            return
        try:
            graph.close()
        except KeyboardInterrupt:
            graph.close()  # so that one Ctrl-C cannot leave it locked
            raise
        finally:
            del _holders[graph]
            if graph.location and _by_location.get(graph.location) is graph:
                del _by_location[graph.location]


def _after_fork() -> None:
    """In a forked child, let go of the parent's stores.

    One in PostgreSQL connects anew, and an embedded one that nobody writes can be read.
    """
    global _lock
    _lock = threading.RLock()
    for graph in list(_holders):
        graph.store.abandon()
        graph.forget_caches()
        if graph.location is None:
            graph.write_refusal = f"{_FORKED}, so it has only a copy, to read. {SHARING}"
        elif isinstance(graph.location, Path) and not graph.store.read_only:
            graph.refusal = f"{_FORKED}, so it cannot use that handle. {SHARING}"
            _inherited.add(graph.location)
            del _holders[graph], _by_location[graph.location]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
