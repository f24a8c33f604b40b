"""The fields at the top of a Markdown file, in YAML or TOML. They are kept as they are written."""

from __future__ import annotations

import re
from typing import NamedTuple

_FENCED = re.compile(
    r"\A(?:---[ \t]*\n(.*?\n)(?:---|\.\.\.)|\+\+\+[ \t]*\n(.*?\n)\+\+\+)[ \t]*$", re.S | re.M
)
_FIELD = re.compile(r"""["']?\w[\w .-]{0,80}["']? ?(?::(?!/)|=)|\[[\w.-]+\]$""")
_HEADING = re.compile(r"\s*#.*\n\n")
_TITLE = re.compile(
    r"""^title ?[:=] *(?:"([^"\\\n]+)"|'([^'\n]+)'|(\w[^#\n]*))(?: +#.*)?\n(?![ \t])""", re.M | re.I
)


class FrontMatter(NamedTuple):
    """The text of a Markdown file's front matter, and the title that it gives."""

    text: str = ""
    title: str | None = None
    """If it is a plain text on one line."""


def split(text: str) -> tuple[FrontMatter, str]:
    """Split a file into its front matter and the rest.

    Prose between two rules stays in the rest.
    """
    found = _FENCED.match(text)
    inner = (found[1] or found[2]) if found else ""
    first = next((line for line in inner.splitlines() if line.partition("#")[0].strip()), "")
    if not found or _HEADING.match(inner) or not _FIELD.match(first):
        return FrontMatter(), text
    titled = _TITLE.search(f"\n{inner}".partition("\n[")[0] + "\n")  # above TOML's tables
    title = "".join(titled.groups("")).strip() if titled else None
    return FrontMatter(inner.strip(), title), text[found.end() :]
