"""Copying what is left of a store that is refused because it has lost writes."""

from __future__ import annotations

import shutil
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from hitherto.errors import StoreError
from hitherto.graph.access import Access
from hitherto.graph.rights import Rights
from hitherto.graph.transactions.open_store import Graph
from hitherto.graph.upkeep.checking import check
from hitherto.store.disk.backend import DiskStore
from hitherto.store.disk.directory import Directory
from hitherto.store.port import Settings


def salvage_store(source: Path, destination: Path) -> None:
    """Make a new store of the claims that are whole in another, which is left as it is."""
    if destination.exists():
        raise StoreError(f"there is already something at {destination}", "name a new directory")
    destination.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=destination.parent) as scratch:
        directory = Directory(source, read_only=True)
        try:
            copy = shutil.copytree(source, Path(scratch, "store"))
        finally:
            directory.unlock()
        try:
            with closing(Graph(DiskStore(copy, Settings(), accept_loss=True), copy)) as graph:
                check(Access(graph, Rights()), repair=True, mend_clock=False)
        except StoreError as error:
            cause = error.message.replace(str(copy), str(source))
            raise StoreError(f"nothing could be salvaged: {cause}", "restore a backup") from error
        copy.replace(destination)
