"""Opening the store that a command names, whichever process holds it."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

import hitherto
from hitherto.cli import output
from hitherto.handle.base import connection_of, narrowed
from hitherto.ontology.names import DEFAULT_SPACE
from hitherto.store.locations import location_of
from hitherto.store.opening import store_exists


@contextmanager
def opened(
    store: str | None,
    space: str | None = None,
    reads: list[str] | None = None,
    existing: bool = False,
    long_running: bool = False,
    own_ontology: bool = False,
    **settings: Any,
) -> Iterator[hitherto.Database]:
    """Open a command's store in its space; with no store, a new one in memory.

    A directory that this creates is removed again unless something is written to it. `existing`
    refuses to create a store. `long_running` marks a command that runs for long, and so must let
    others attach. `settings` are those of `open`, and any that is None keeps its default.
    """
    location = None if store is None else location_of(store)
    path = location if isinstance(location, Path) else None
    missing = [folder for folder in (path, *path.parents) if not folder.exists()] if path else []
    if existing and (missing if path else store is not None and not exists(store)):
        raise hitherto.StoreError(f"there is no store at {location}")
    settings["strict"] = settings.get("strict") or None
    settings = {name: value for name, value in settings.items() if value is not None}
    with ExitStack() as stack:
        if path and missing:
            stack.callback(_remove_if_unused, path, missing)
        with output.progress("opening"):  # which may migrate or recover
            if path:
                db = _handle(stack, path, long_running, settings)
            else:
                db = stack.enter_context(hitherto.open(store, **settings))
        if missing and long_running:
            output.notices([f"there is no store at {path} yet; the first write will create it"])
        if space is not None or reads:
            db = db.space(DEFAULT_SPACE if space is None else space, reads or ())
        if own_ontology:
            db = narrowed(db, replace(connection_of(db).rights, own_ontology=True))
        with _if_interrupted(""):
            yield db
        with _if_interrupted("the work had been done, and the store was being closed"):
            stack.close()


def exists(store: str) -> bool:
    """Whether there is anything yet at the place that a command names."""
    return store_exists(location_of(store))


def short_name(store: str | None) -> str:
    """A word for a store, to show in a prompt."""
    if store is None:
        return "memory"
    location = location_of(store)
    return location.stem if isinstance(location, Path) else "postgresql"


@contextmanager
def _if_interrupted(notice: str) -> Iterator[None]:
    """On a Ctrl-C, print what it was too late to undo."""
    try:
        yield
    except KeyboardInterrupt as interrupt:
        output.notices(filter(None, getattr(interrupt, "__notes__", [notice])))
        raise


def _handle(
    stack: ExitStack, path: Path, long_running: bool, settings: dict[str, Any]
) -> hitherto.Database:
    """Open a directory directly if it is free for a quick read; otherwise share it."""
    if settings.get("read_only") and not long_running:
        # One quick read need not wait for the import below.
        with suppress(hitherto.StoreLockedError):
            return stack.enter_context(hitherto.open(path, **settings))
    from hitherto.server.sharing import shared

    return stack.enter_context(shared(path, long_running, **settings))


def _remove_if_unused(path: Path, missing: list[Path]) -> None:
    """Remove a store whose ledger is empty, and the folders that were made for it.

    The store is held meanwhile, so that it is never taken from under a command that had attached.
    """
    with suppress(hitherto.Error, OSError):
        if not path.exists():
            return
        with hitherto.open(path) as db:
            with connection_of(db).access.reading() as snapshot:
                if snapshot.reader.spaces():
                    return
            for entry in path.iterdir():
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        for folder in missing:
            folder.rmdir()
