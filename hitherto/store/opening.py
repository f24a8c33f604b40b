"""Choosing the engine for a store."""

from __future__ import annotations

from hitherto.extras import require
from hitherto.store.locations import Location, PostgresUrl
from hitherto.store.port import Settings, Store


def open_store(location: Location | None, settings: Settings, read_only: bool) -> Store:
    """Open or create the store in a directory or a database; with neither, make one in memory."""
    if location is None:
        from hitherto.store.in_memory import MemoryStore

        return MemoryStore(settings)
    if isinstance(location, PostgresUrl):
        require("psycopg", "postgres")
        require("psycopg_pool", "postgres")
        from hitherto.store.postgres.backend import PostgresStore

        return PostgresStore(location, settings, read_only)
    from hitherto.store.disk.backend import DiskStore

    return DiskStore(location, settings, read_only)


def store_exists(location: Location) -> bool:
    """Whether a location has anything in it. Nothing is created."""
    if not isinstance(location, PostgresUrl):
        return location.is_file() or any(location.glob("*"))
    require("psycopg", "postgres")
    from hitherto.store.postgres.schema import exists

    return exists(location)
