"""Giving metadata to a message, a note or a document."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from hitherto.graph.reading.records import stored_metadata
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.metadata import NO_METADATA, checked_metadata
from hitherto.ontology.claims.records import Metadata


def _metadata_of(writer: Writer, id: str) -> str:
    """The stored metadata of the message, the note or the document with this id."""
    return stored_metadata(writer.tx.overlay, writer.space, [id]).get(id, NO_METADATA)


def set_metadata(writer: Writer, id: str, metadata: str, stamp: Stamp) -> bool:
    """Give checked metadata to a message, a note or a document. Returns whether that changed it."""
    if is_other := metadata != _metadata_of(writer, id):
        writer.append(Metadata(id, metadata), Stamp(stamp.learned))
    return is_other


def add_metadata(writer: Writer, id: str, fields: Mapping[str, Any], stamp: Stamp) -> bool:
    """As `set_metadata`, but the keys that are not among these fields keep their values."""
    whole = checked_metadata(json.loads(_metadata_of(writer, id)) | dict(fields))
    return set_metadata(writer, id, whole, stamp)
