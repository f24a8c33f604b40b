"""Finding a store in its schema, and creating it there.

To change the format, bring an older store up to date in `open_schema`, under the same lock.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any, NamedTuple

import psycopg

from hitherto.errors import StoreError
from hitherto.ontology.time.instants import FOREVER
from hitherto.store import lookups
from hitherto.store.hashing import TEXT_BITS, hashed
from hitherto.store.locations import PostgresUrl
from hitherto.store.port import Settings
from hitherto.store.postgres import layout
from hitherto.store.postgres.client.connections import BEGIN_WRITING, connect
from hitherto.store.postgres.client.failures import cause_of, failure
from hitherto.store.postgres.client.url import UrlOptions, options_of
from hitherto.store.postgres.vectors import vector_sql

FORMAT = 2
"""The format that this release writes. It has the same number in every engine."""
_OLDEST_SERVER = 15
SPACE, KEPT = "space", "kept"
"""With a space's name, the locks for writing it, and for keeping its vectors and indexes."""
WRITERS = ("writers",)
"""The lock that every writer shares, and that one takes alone to have the whole store."""

_SCRIPTS = "tables", "reading", "writing", "keeping", "views"
_BY_INDEX = (
    "SET plan_cache_mode = force_generic_plan SET jit = off "
    "SET enable_seqscan = off SET enable_bitmapscan = off"
)
_FIND = """SELECT c.oid IS NOT NULL FROM pg_namespace n
    LEFT JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = '_store' WHERE n.nspname = $1"""
_PGVECTOR = """SELECT e.extnamespace::regnamespace::text FROM pg_extension e
    JOIN pg_type t ON t.typnamespace = e.extnamespace AND t.typname = 'halfvec'
    WHERE e.extname = 'vector' AND has_schema_privilege(e.extnamespace, 'USAGE')"""
_TAKEN = (
    psycopg.errors.DuplicateTable,
    psycopg.errors.DuplicateFunction,
    psycopg.errors.DuplicateObject,
)


class StoreFacts(NamedTuple):
    """What was fixed when a store was created."""

    settings: Settings
    uses_pgvector: bool

    @property
    def digest(self) -> int:
        """A number by which a process tells that a store has been made anew, with other facts."""
        return hashed(f"{self.settings.timezone} {self.settings.strict} {self.uses_pgvector}")


def lock_name(schema: str, *parts: str) -> int:
    """The number of one of a store's advisory locks."""
    return hashed("\0".join(("hitherto", schema, *parts)))


def exists(url: PostgresUrl) -> bool:
    """Whether a URL's schema has a store in it."""
    with _connected(options := options_of(url)) as connection:
        return connection.execute(_FIND, [options.schema]).fetchall() == [(True,)]


def open_schema(options: UrlOptions, settings: Settings, may_create: bool) -> StoreFacts:
    """Read a store's settings, after creating it if need be. A newer format is refused."""
    with _connected(options) as connection:
        if connection.execute(_FIND, [options.schema]).fetchall() != [(True,)]:
            if not may_create:
                raise StoreError(f"there is no store at {options.shown}")
            _create(connection, options, settings)
        query = f'SELECT to_jsonb(s) FROM "{options.schema}"._store s'
        found = [row for (row,) in connection.execute(query)]
    if len(found) != 1 or not isinstance(found[0].get("format"), int):
        raise StoreError(f"the table `_store` in {options.shown} is not that of a whole store")
    if (stored := found[0])["format"] > FORMAT:
        message = f"the store at {options.shown} has format {stored['format']}, newer than {FORMAT}"
        raise StoreError(message, "upgrade Hitherto to open it")
    return StoreFacts(Settings(stored["timezone"], stored["strict"]), stored["uses_pgvector"])


@contextmanager
def _connected(options: UrlOptions) -> Iterator[psycopg.Connection[Any]]:
    """A connection to a server that can hold a store."""
    connection = connect(options)
    try:
        if (version := connection.info.server_version // 10_000) < _OLDEST_SERVER:
            message = f"the server at {options.shown} is PostgreSQL {version}"
            raise StoreError(message, f"Hitherto needs {_OLDEST_SERVER} or later")
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            message = f"the database at {options.shown} has the encoding {encoding}"
            raise StoreError(message, "create one with ENCODING 'UTF8'")
        yield connection
    except _TAKEN as error:
        message = f"no store can be created at {options.shown}: {cause_of(error)}"
        raise StoreError(message, "name an empty schema, with `?schema=NAME`") from None
    except psycopg.Error as error:
        raise failure(options.shown, error, connection.closed) from None
    finally:
        connection.close()


def _create(connection: psycopg.Connection[Any], options: UrlOptions, settings: Settings) -> None:
    """Create a store in one transaction, unless another process does so first."""
    schema = f'"{options.schema}"'
    connection.execute(
        f"{BEGIN_WRITING}; SELECT pg_advisory_xact_lock({lock_name(options.schema)})"
    )
    if (found := connection.execute(_FIND, [options.schema]).fetchall()) != [(True,)]:
        if not found:
            connection.execute(f"CREATE SCHEMA {schema}")
        [pgvector] = connection.execute(_PGVECTOR).fetchone() or [None]
        folder, names = files(__package__) / "sql", _names(schema) | vector_sql(pgvector)
        names["digest"] = StoreFacts(settings, pgvector is not None).digest
        for script in _SCRIPTS:
            connection.execute((folder / f"{script}.sql").read_text("utf-8").format_map(names))
        row = FORMAT, settings.timezone, settings.strict, pgvector is not None
        connection.execute(f"INSERT INTO {schema}._store VALUES ($1, $2, $3, $4)", row)
    connection.execute("COMMIT")


def _names(schema: str) -> dict[str, object]:
    """What stands for each name in braces in the scripts."""
    kinds = {code: layout.KINDS[kind] for code, kind in layout.KIND_BY_CODE.items()}
    by_code = ",".join(str(kinds.get(code, "NULL")) for code in range(1, max(kinds) + 1))
    return {
        **{kind.__name__: number for kind, number in layout.KINDS.items()},
        "schema": schema,
        "by_index": _BY_INDEX,
        "block": layout.BLOCK,
        "code_bits": layout.CODE_BITS,
        "code_mask": layout.CODE_MASK,
        "by_key": layout.BY_KEY,
        "by_entity": lookups.VERSIONS_BY_ENTITY.code,
        "kind_by_code": f"'{{{by_code}}}'::smallint[]",
        "last_facet": layout.LAST_FACET,
        "declared_mark": layout.MARKS[lookups.ONTOLOGY],
        "forever": FOREVER,
        "vector_bits": TEXT_BITS,
    }
