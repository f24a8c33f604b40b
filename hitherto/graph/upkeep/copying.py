"""Copying a whole store, with its history, to a new one in either engine."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from hitherto import spool
from hitherto.errors import StoreError, quoted
from hitherto.graph.reading.ledger import all_rows, item_ids, ledgers
from hitherto.graph.transactions import registry
from hitherto.graph.transactions.gc_tuning import Loading
from hitherto.graph.transactions.open_store import Graph
from hitherto.ontology.claims.claim import NO_SPACE, Claim
from hitherto.ontology.fold.rows import StoredRow, Support
from hitherto.progress import Stage
from hitherto.spool import in_parts
from hitherto.store.locations import Location
from hitherto.store.port import StoreSnapshot


def copy_store(source: Graph, destination: Location) -> None:
    """Copy a store as it is now. From one directory to another, its files are copied.

    Otherwise its claims are folded again there, and every row is then compared with the source's.
    """
    if isinstance(destination, Path) and source.store.backup(destination):
        return
    with unfinished(destination) as location, source.committed() as rows, Loading():
        target = registry.acquire(location, source.store.settings, read_only=False)
        try:
            target.indexer = source.indexer
            _copy_claims(source, rows, target)
            _compare(rows, target)
        finally:
            registry.release(target)


@contextmanager
def unfinished(destination: Location) -> Iterator[Location]:
    """Where to make a new store. A directory appears at its place only once it is whole."""
    if not isinstance(path := destination, Path):
        yield destination
        return
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        message = f"there is already a store, or something else, at {path}"
        raise StoreError(message, "name a new directory")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as scratch:
            yield Path(scratch, "store")
            Path(scratch, "store").replace(path)
    except OSError as error:
        raise StoreError(f"the store could not be copied to {path}: {error.strerror}") from error


def _copy_claims(source: Graph, rows: StoreSnapshot, target: Graph) -> None:
    """Write every claim, with the time that it was recorded, in one transaction."""
    with target.writing(NO_SPACE) as tx, Stage("copying the claims", 0) as stage:
        if not tx.stored.spaces():  # so that a store in use is refused without stopping it
            tx.lock_all()
        if tx.stored.spaces() or target.store.settings != source.store.settings:
            message = f"there is already a store at {target.location}"
            raise StoreError(message, "name another schema, with `?schema=NAME`")
        for count, claim in enumerate(ledgers(rows, rows.spaces()), 1):
            tx.copy(claim)
            stage.advance(1)
            if not count % spool.PART:
                tx.stage()


def _compare(rows: StoreSnapshot, target: Graph) -> None:
    """Check that a copy has each space's rows, and give it their vectors."""
    spaces = rows.spaces()
    with target.committed() as copied, Stage("comparing the spaces", len(spaces)) as stage:
        for space in spaces:
            epoch, balance = copied.head(space).epoch, 0
            for part in in_parts(all_rows(rows, space)):
                balance += sum(map(_digest, part))
                ids = {id for row in part for id in item_ids(row)}
                for model, vectors in rows.all_vectors(space, ids).items():
                    target.store.keep_vectors(model, space, epoch, vectors)
            if balance != sum(map(_digest, all_rows(copied, space))):
                message = f"the copy of the space {quoted(space)} differs, so do not use the copy"
                raise StoreError(message, "run `hitherto check` on the original")
            stage.advance(1)


def _digest(row: StoredRow) -> int:
    """A hash of a row, apart from the `seq`, which each store gives for itself."""
    return hash(replace(row, seq=0) if isinstance(row, Claim | Support) else row)
