"""The fields at the top of a Markdown file, in YAML or TOML. They are kept as text."""

from __future__ import annotations

import re

_FENCED = re.compile(
    r"\A(?:---[ \t]*\n(.*?\n)(?:---|\.\.\.)|\+\+\+[ \t]*\n(.*?\n)\+\+\+)[ \t]*$", re.S | re.M
)
_FIELD = re.compile(r"""["']?(\w[\w .-]{0,80}?)["']? ?(?::(?!/)|=)\s*(.*)""")
_HEADING = re.compile(r"\s*#.*\n\n")
_BLOCK_SCALAR = re.compile(r"[|>][+-]?")


def split(text: str) -> tuple[list[tuple[str, str]], str]:
    """The names and values of the fields, and the rest of the text.

    Prose between two rules is not front matter, and stays in the text.
    """
    found = _FENCED.match(text)
    if not found or _HEADING.match(found[1] or found[2]):
        return [], text
    fields: list[tuple[str, list[str]]] = []
    for line in (found[1] or found[2]).splitlines():
        if field := _FIELD.fullmatch(line):
            fields.append((field[1], [] if _BLOCK_SCALAR.fullmatch(field[2]) else [field[2]]))
        elif fields and line.startswith((" ", "\t", "-", "[", "]")):
            fields[-1][1].append(line.strip())
        elif line.strip() and not line.startswith("#"):
            return [], text
    if not fields:
        return [], text
    values = ((name, _value(lines)) for name, lines in fields)
    return [(name, value) for name, value in values if value], text[found.end() :]


def _value(lines: list[str]) -> str:
    lines = [line.strip() for line in lines if line.strip()]
    if all(line.startswith("- ") for line in lines):
        return ", ".join(_unquoted(line[2:]) for line in lines)
    value = " ".join(lines)
    if value.startswith("[") and value.endswith("]") and value.count("[") == 1:
        return ", ".join(filter(None, map(_unquoted, value[1:-1].split(","))))
    return _unquoted(value)


def _unquoted(value: str) -> str:
    return value.strip("\"' ")
