"""Looking through nested JSON for the values of some form, such as conversations."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

from hitherto.errors import FileError

_DEEPEST = 5


class JsonSearch(ABC):
    """Walks lists and objects. A subclass says what is wanted, and what becomes of the rest."""

    def found_in(self, value: Any, depth: int = _DEEPEST) -> list[Any]:
        """What is wanted in a value, down to `depth` levels, and the errors of broken lines."""
        if isinstance(value, FileError) or self.is_wanted(value):
            return [value]
        if not (isinstance(value, list | dict) and depth):
            return []
        if (whole := self.at_a_glance(value)) is not None:
            return whole
        inners = value.values() if isinstance(value, dict) else value
        found = [self.found_in(inner, depth - 1) for inner in inners]
        if isinstance(value, list):
            found = self.in_list(value, found)
        return [one for some in found for one in some]

    @abstractmethod
    def is_wanted(self, value: Any) -> bool:
        """Whether a value is one of those looked for."""

    def at_a_glance(self, value: list[Any] | dict[str, Any]) -> list[Any] | None:
        """All that a list or an object gives; or None, if its parts must be searched."""
        return None

    @abstractmethod
    def in_list(self, items: list[Any], found: list[list[Any]]) -> list[list[Any]]:
        """What each of a list's items gives, from what was `found` in each."""
