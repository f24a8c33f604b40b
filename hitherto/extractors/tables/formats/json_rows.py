"""Reading JSON as numbered rows: an array of objects, an object that holds one, or JSON Lines."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from hitherto.errors import FileError, LimitError
from hitherto.files import MAX_BYTES

_SPACE = re.compile(r"\s*")


def json_rows(name: str, parts: Iterable[list[str]]) -> tuple[str, Iterable[tuple[int, Any]]]:
    """What the rows' numbers count, and the rows, from a file's lines. One array is read whole."""
    values = _values(name, parts)
    if not (first := list(islice(values, 2))):
        raise FileError(f"{name} is empty")
    if len(first) == 1:
        whole = first[0][1]
        tables = [whole] if isinstance(whole, list) else []
        if isinstance(whole, dict):
            arrays = [value for value in whole.values() if isinstance(value, list)]
            tables = [array for array in arrays if array and isinstance(array[0], dict)]
        if len(tables) == 1:
            return "item", enumerate(tables[0], 1)
    return "line", chain(first, values)


def _values(name: str, parts: Iterable[list[str]]) -> Iterator[tuple[int, Any]]:
    """Each of a run of JSON values, with the line on which it starts."""
    decoder, line, text, wanted = json.JSONDecoder(), 1, "", 0
    for part in chain(parts, [None]):
        text += "".join(part or ())
        if len(text) > MAX_BYTES:
            message = f"{name}, line {line}: this value is over the limit of {MAX_BYTES >> 30} GiB"
            raise LimitError(message, "write it as JSON Lines, with an object to a line")
        if part and len(text) < wanted:
            continue
        start = end = wanted = 0
        while (following := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            line, start = line + text.count("\n", start, following), following
            try:
                value, end = decoder.raw_decode(text, start)
            except json.JSONDecodeError as error:
                if part and not text[error.pos :].strip():  # it goes on in the next part
                    end, wanted = start, 2 * (len(text) - start)
                    break
                at = line + text.count("\n", start, error.pos)
                raise FileError(f"{name}, line {at}: this is not JSON ({error.msg})") from None
            except (RecursionError, ValueError):
                raise LimitError(f"{name}, line {line}: a value is too deep or too long") from None
            yield line, value
        line, text = line + text.count("\n", start, end), text[end:]
