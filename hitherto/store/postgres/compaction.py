"""Destroying the bytes of deleted rows, by having PostgreSQL write each table anew.

That stops every read and write of the store while it runs. `VACUUM` would stop nobody, but leaves
the bytes in its pages' free space. `CLUSTER` is used because it can run inside a transaction.
"""

from __future__ import annotations

import time

from hitherto.errors import BusyError, StoreError
from hitherto.store.postgres.client.connections import BEGIN_WRITING, Connections

QUICK_BYTES = 64 * 2**20
"""An erasure compacts a store whose tables are no larger, which takes about a second."""

# Every transaction reads the heads first, so locking in this order cannot deadlock.
_TABLES = "_head", "_row", "_filing", "_revision", "_search", "_vector", "_lease"
_LOOK_AGAIN = 0.05
# A row is kept while any of these may yet see it: another transaction, a standby, or this one.
_IS_SEEN = """SELECT EXISTS (SELECT FROM (
        SELECT unnest(ARRAY[backend_xmin, backend_xid]) FROM pg_stat_activity
        WHERE (datname = current_database() OR datname IS NULL)
        AND backend_type IS DISTINCT FROM 'autovacuum worker'
        UNION ALL SELECT xmin FROM pg_replication_slots
        UNION ALL SELECT transaction FROM pg_prepared_xacts
    ) held (id) WHERE age(id) >= age('{}'::xid8::xid))"""


def size_of(connections: Connections) -> int:
    """The bytes of a store's tables and indexes."""
    sizes = (f"pg_total_relation_size('{connections.schema}.{table}')" for table in _TABLES)
    [[(size,)]] = connections.once(f"SELECT {' + '.join(sizes)}")
    return int(size)


def compact(connections: Connections, seconds: float) -> None:
    """Write the tables anew. Raises `BusyError` if others stand in the way for so many seconds."""
    deadline, schema = time.monotonic() + seconds, connections.schema
    [[(newest, is_owner)]] = connections.once(
        f"""SELECT pg_current_xact_id()::text, pg_has_role(relowner, 'USAGE') FROM pg_class
        WHERE oid = '{schema}._row'::regclass"""
    )
    if not is_owner:
        raise StoreError("only the role that owns the store can compact it")
    while connections.once(_IS_SEEN.format(int(newest))) == [[(True,)]]:
        if time.monotonic() > deadline:
            message = "an older transaction, or a standby, can still see the rows that were erased"
            raise BusyError(message, "try again once it has ended")
        time.sleep(_LOOK_AGAIN)
    locks = f"LOCK {', '.join(f'{schema}.{table}' for table in _TABLES)}"
    rewrites = "; ".join(f"CLUSTER {schema}.{table} USING {table}_pkey" for table in _TABLES)
    limits = "SET LOCAL lock_timeout = '500ms'; SET LOCAL statement_timeout = 0"
    while True:
        try:
            connections.once(f"{BEGIN_WRITING}; {limits}; {locks}; {rewrites}; COMMIT")
            return
        except BusyError:  # so that those who were waiting behind it get their turn
            if time.monotonic() > deadline:
                message = "a long read or write is using the store, so it cannot be compacted"
                raise BusyError(message, "try again once it has ended") from None
            time.sleep(10 * _LOOK_AGAIN)
