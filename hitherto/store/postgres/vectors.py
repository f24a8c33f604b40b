"""Embeddings in the column that holds them: pgvector's `halfvec`, or else bytes.

A vector's components are signed bytes, which either holds exactly.
"""

from __future__ import annotations

from base64 import b64encode

import msgspec
import numpy as np

_HEADER = 4  # bytes before the components of a `halfvec`


def vector_text(vector: bytes, uses_pgvector: bool) -> bytes:
    """A vector as the one line that the server is sent."""
    if uses_pgvector:
        return msgspec.json.encode(np.frombuffer(vector, np.int8).tolist())
    return b64encode(vector)


def vector_from(data: bytes, uses_pgvector: bool) -> bytes:
    """The vector in what the server sends."""
    return (
        np.frombuffer(data, ">f2", offset=_HEADER).astype(np.int8).tobytes()
        if uses_pgvector
        else data
    )


def vector_sql(extension_schema: str | None) -> dict[str, str]:
    """The column's type, and how it is written and read, given pgvector's schema if it is there."""
    if extension_schema is None:
        return {
            "vector_type": "bytea",
            "vector_in": "decode(u.body, 'base64')",
            "vector_out": "byteasend",
        }
    return {
        "vector_type": f"{extension_schema}.halfvec",
        "vector_in": f"u.body::{extension_schema}.halfvec",
        "vector_out": f"{extension_schema}.halfvec_send",
    }
