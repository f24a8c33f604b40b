"""The base of all that the ledger can say."""

from __future__ import annotations

from msgspec import Struct


class BaseBody(Struct, frozen=True, omit_defaults=True, gc=False, tag_field="op", tag=str.lower):
    """As JSON, the acts are the store's format. A field may be added with a default; none may be
    renamed, removed or given another meaning without a migration.
    """
