"""A caller's own Cypher, kept to reading the graph."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, cast

import kuzu

from hitherto.errors import InvalidError, LimitError, ReadOnlyError
from hitherto.ontology.names import checked_text

_INERT = re.compile(
    r"""'(?:[^'\\]|\\.)*+' | "(?:[^"\\]|\\.)*+" | `[^`]*+` | //[^\r\n]*+ | /\*.*?(?:\*/|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_OPENING = re.compile(r"\s*(MATCH|OPTIONAL|UNWIND|WITH|RETURN|CALL)\b", re.IGNORECASE)
# A read-only transaction refuses writes, but not files, settings or a second statement.
_OUTSIDE = re.compile(
    r"LOAD\s+(FROM|WITH)\b | ;\s*\S"
    r"| (?<![.$A-Z_])CALL\b (?!\s*(show_tables|table_info|show_connection)\s*\()",
    re.VERBOSE | re.IGNORECASE,
)


def read(
    database: kuzu.Database,
    query: str,
    parameters: Mapping[str, Any],
    max_rows: int,
    max_seconds: float,
) -> tuple[list[str], list[list[Any]]]:
    """Run a caller's query, and return its columns and rows.

    It is refused if it would write, reach a file or a setting, or pass either limit.
    """
    words = _INERT.sub(" ", checked_text(query, "a Cypher query", 100_000))
    if not _OPENING.match(words) or _OUTSIDE.search(words):
        raise _refusal()
    with kuzu.Connection(database) as connection:
        connection.execute("BEGIN TRANSACTION READ ONLY")
        connection.set_query_timeout(max(1, int(max_seconds * 1000)))
        try:
            with cast(kuzu.QueryResult, connection.execute(query, dict(parameters))) as result:
                if result.get_num_tuples() > max_rows:
                    raise LimitError(f"the answer has more than {max_rows:,} rows", "add a LIMIT")
                return result.get_column_names(), cast("list[list[Any]]", result.get_all())
        except (RuntimeError, ValueError, TypeError) as error:
            if "read-only" in str(error):
                raise _refusal() from None
            if "Interrupted" in str(error):
                raise LimitError(f"the query ran for more than {max_seconds:g} seconds") from None
            raise InvalidError(f"Kùzu could not run the query: {error}") from None


def _refusal() -> ReadOnlyError:
    return ReadOnlyError("cypher() runs one query, which only reads the graph", "write with run()")
