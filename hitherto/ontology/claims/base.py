"""The base class of every claim body, which fixes how bodies are written as JSON."""

from __future__ import annotations

from msgspec import Struct


class BaseBody(Struct, frozen=True, omit_defaults=True, gc=False, tag_field="op", tag=str.lower):
    """What a claim says. In JSON, the field `op` names its class.

    That JSON is the store's format. A field may be added with a default; none may be renamed,
    removed or given another meaning without a migration.
    """
