"""Values as SQL. Reads carry only numbers and names; the text of rows goes as parameters."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

import msgspec
from psycopg import sql

_json = msgspec.json.Encoder().encode


@lru_cache(maxsize=4096)
def text(value: str) -> str:
    """A name, such as a space's, as a literal."""
    return sql.quote(value)


def texts(values: Iterable[str]) -> str:
    """Some names as a literal array."""
    return f"ARRAY[{', '.join(map(text, values))}]::text[]"


def array(values: Iterable[int | None]) -> str:
    """Some whole numbers as PostgreSQL reads an array, for a parameter."""
    return f"{{{_json(list(values))[1:-1].decode()}}}"


def numbers(values: Iterable[int]) -> str:
    """Some whole numbers as a literal array."""
    return f"'{array(values)}'"


def number(value: int | None) -> str:
    """A whole number, or null, as a literal."""
    return "NULL" if value is None else f"{value:d}"
