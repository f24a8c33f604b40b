"""Finding the names of erased entities in free text."""

from __future__ import annotations

import re

from msgspec import Struct
from msgspec.structs import astuple

from hitherto.ontology.names import name_key


class ErasedNames:
    """Finds the names of erased entities in free text, as whole words.

    A name does not count if a survivor has it too, or where it is part of a survivor's longer name.
    """

    def __init__(self, erased: set[str], surviving: set[str]) -> None:
        others = set(map(name_key, surviving))
        self._erased = set(map(name_key, erased)) - others
        longer = {other for other in others if any(name in other for name in self._erased)}
        names = sorted(self._erased | longer, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(_whole_word, names)))

    def is_one(self, name: str | None) -> bool:
        """Whether this is exactly an erased name, as names are compared."""
        return name is not None and name_key(name) in self._erased

    def anywhere_in(self, value: object) -> bool:
        """Whether an erased name is in any text within a record, however deep."""
        if isinstance(value, Struct | tuple) and self._erased:
            parts = astuple(value) if isinstance(value, Struct) else value
            return any(map(self.anywhere_in, parts))
        return isinstance(value, str) and self.found_in(value)

    def found_in(self, text: str | None) -> bool:
        """Whether an erased name is in a text."""
        if not text or not self._erased:
            return False
        return any(found[0] in self._erased for found in self._pattern.finditer(name_key(text)))


def _whole_word(name: str) -> str:
    """A pattern for a name as a whole word. Scripts without spaces have no edges to look for."""
    spaced = r"[0-9a-z\u00c0-\u052f]"
    before = f"(?<!{spaced})" if re.match(spaced, name[0]) else ""
    after = f"(?!{spaced})" if re.match(spaced, name[-1]) else ""
    return before + re.escape(name) + after
