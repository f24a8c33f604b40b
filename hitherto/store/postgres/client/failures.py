"""PostgreSQL's errors, as sentences."""

from __future__ import annotations

import re

import psycopg
from psycopg import errors

from hitherto.errors import BusyError, StoreError
from hitherto.store.port import Aborted, deadlock

_MISSING = errors.InvalidSchemaName, errors.UndefinedTable, errors.UndefinedFunction
_AGAIN = "any write that was under way is undone; try again"
_HINTS = {
    "password authentication failed": "check the user and the password",
    "no password supplied": "give it in the URL, in PGPASSWORD or in ~/.pgpass",
    "Connection refused": "is the server running, at that host and port?",
    'database "': "Hitherto makes its own schema, but not the database",
}


class ConnectionLost(Aborted):
    """The connection broke, so its transaction is over."""


class NotPrimary(StoreError):
    """The server refuses writes. After a failover, a new connection may reach one that does not."""


class StoreGone(StoreError):
    """The store that was opened is no longer in its schema."""


def gone(url: str, cause: str) -> StoreGone:
    """The error for a store that has been dropped, replaced or upgraded since it was opened."""
    return StoreGone(f"the store at {url} has been dropped or replaced: {cause}", "open it again")


def cause_of(error: psycopg.Error) -> str:
    """What the server or libpq said, in one line. Neither ever quotes a password."""
    if error.diag.message_primary:
        return error.diag.message_primary
    said = re.findall(r"FATAL: +(.*)", str(error)) or str(error).splitlines() or ["no reason given"]
    return re.sub(r"^.*failed: +", "", said[0].strip())


def unreachable(url: str, error: psycopg.Error) -> StoreError:
    """The error for a connection that could not be made."""
    cause = cause_of(error)
    hint = next((hint for words, hint in _HINTS.items() if words in cause), None)
    return StoreError(f"could not connect to {url}: {cause}", hint)


def failure(url: str, error: psycopg.Error, is_broken: bool) -> StoreError:
    """The error for a statement that failed. Nothing that its transaction wrote is kept."""
    cause = cause_of(error)
    if is_broken:
        return ConnectionLost(f"the connection to {url} was lost: {cause}", _AGAIN)
    if isinstance(error, errors.ReadOnlySqlTransaction):
        return NotPrimary(f"the server at {url} only reads: {cause}", "name the primary")
    if isinstance(error, errors.DeadlockDetected):
        return deadlock()
    if isinstance(error, errors.LockNotAvailable | errors.QueryCanceled):
        return BusyError(f"the server at {url} stopped a call: {cause}", _AGAIN)
    if isinstance(error, errors.InsufficientPrivilege):
        hint = "the manual's page on PostgreSQL lists the rights that are needed"
        return StoreError(f"this role may not do that in {url}: {cause}", hint)
    if isinstance(error, _MISSING):
        return gone(url, cause)
    if isinstance(error, errors.InFailedSqlTransaction):
        return StoreError("an earlier call has ended this transaction", "none of it was written")
    return StoreError(f"the server at {url} refused a call: {cause}")
