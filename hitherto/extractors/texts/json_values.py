"""JSON from a user's file, with failures put into words."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hitherto.errors import Error, FileError

_SPACE = re.compile(r"[\s\ufeff]*")


def values_in(name: str, text: str) -> list[Any]:
    """One value, or one on each line."""
    decoder, values, end = json.JSONDecoder(), [], 0
    try:
        while (space := _SPACE.match(text, end)) and space.end() < len(text):
            value, end = decoder.raw_decode(text, space.end())
            values.append(value)
    except json.JSONDecodeError as error:
        raise FileError(f"{name}, line {error.lineno}: this is not JSON ({error.msg})") from None
    except (RecursionError, ValueError):
        raise FileError(f"{name} is nested too deeply, or holds too long a number") from None
    return values


@contextmanager
def shaped_as(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except KeyError as error:
        raise FileError(f"{name} is not {kind}: something in it lacks {error}") from None
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError, OSError) as error:
        raise FileError(f"{name} is not {kind}: {error}") from None
