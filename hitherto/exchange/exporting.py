"""Choosing a format, and writing a store out in it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO

from hitherto.errors import InvalidError, listed, quoted, suggestion
from hitherto.exchange.claims_file import write_claims
from hitherto.exchange.destination import replacing
from hitherto.exchange.exported_graph import ExportedGraph
from hitherto.exchange.graphml import write_graphml
from hitherto.exchange.markdown import write_markdown
from hitherto.exchange.rdf.turtle import write_turtle
from hitherto.exchange.tabular import write_csv, write_parquet
from hitherto.graph.access import Access
from hitherto.graph.query_tree import Respell

_WRITERS = {
    "csv": write_csv,
    "parquet": write_parquet,
    "graphml": write_graphml,
    "turtle": write_turtle,
}
_FORMATS = ("claims", *_WRITERS, "markdown")
_SPELLINGS = {
    "jsonl": "claims",
    "ndjson": "claims",
    "ttl": "turtle",
    "rdf": "turtle",
    "pq": "parquet",
    "md": "markdown",
}


def export_file(
    access: Access,
    file: str | os.PathLike[str] | BinaryIO,
    format: str | None,
    clauses: Mapping[str, Any],
    spell: Respell,
) -> int:
    """Write to a path or a stream, and return how many claims, statements or declarations went.

    A file at the path is replaced only once the new one is whole.
    """
    opened = replacing(Path(file)) if isinstance(file, str | os.PathLike) else nullcontext(file)
    format = chosen_format(format, file, clauses)
    with opened as stream:
        if format == "claims":
            return write_claims(access, stream, None if access.rights.whole else access.spaces)
        with access.unlimited().viewing(clauses) as view:
            if format == "markdown":
                return write_markdown(view, spell, stream)
            exported = ExportedGraph(view, spell)
            _WRITERS[format](exported, stream)
            return len(exported)


def chosen_format(given: str | None, file: object, clauses: Mapping[str, Any]) -> str:
    """The format to write: the one given, or else the path's suffix, or else `claims`.

    An unknown format is refused, and so are time clauses with `claims`.
    """
    suffix = Path(file).suffix[1:] if isinstance(file, str | os.PathLike) else None
    given = given or suffix or "claims"
    format = _SPELLINGS.get(given.lower(), given.lower())
    if format not in _FORMATS:
        hint = suggestion(format, _FORMATS, f"give the format as {listed(_FORMATS, 'or')}")
        raise InvalidError(f"there is no format {quoted(given)}", hint)
    if format == "claims" and any(clauses.values()):
        hint = f"time clauses go with {listed(_FORMATS[1:], 'or')}"
        raise InvalidError("a claims file holds the whole history", hint)
    return format
