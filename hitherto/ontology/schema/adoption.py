"""Reading a statement's own label as the wording of a predicate that has adopted it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from hitherto.errors import InvalidError
from hitherto.ontology.claims.bodies import Adopt
from hitherto.ontology.claims.content import Value, checked_number
from hitherto.ontology.schema.label import Label, Role, parse_label
from hitherto.ontology.time.instants import find_zone
from hitherto.ontology.time.period import parse_period

_ENTITY = r"\{\d+\}"
_ENTITIES = rf"{_ENTITY}(?:(?:,?\s+and|,)\s+{_ENTITY})*"
_VALUES = {
    "number": r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?",
    "boolean": "true|false",
    "date": r"-?[0-9]{4}(?:s|(?:-[qw]?[0-9]{1,2}){0,2})",
}
_END = r"\.?\Z"


class AdoptedLabel(NamedTuple):
    """What a label of a statement's own says, in the terms of a predicate."""

    predicate: str
    roles: dict[str, str]
    """By the number of each of the label's entities, its role."""
    values: tuple[tuple[str, Value], ...]


@lru_cache(maxsize=16384)
def read_as(adoption: Adopt, label: str) -> AdoptedLabel | None:
    """A label in the terms of an adoption's predicate; None unless it has that wording.

    Case, spacing and a full stop do not count. A role for a value takes what stands in its place.
    """
    roles, pattern = _pattern(adoption.label)
    if (found := pattern.fullmatch(label)) is None:
        return None
    entities: dict[str, str] = {}
    values = []
    for role, text in zip(roles, found.groups(), strict=True):
        if text is not None and role.takes_value:
            try:
                values.append((role.id, _value(role, text, adoption.timezone)))
            except InvalidError:  # such as a thirteenth month
                return None
        elif text is not None:
            entities |= dict.fromkeys(re.findall(r"\d+", text), role.id)
    return AdoptedLabel(adoption.predicate, entities, tuple(values))


def plain_wording(label: str) -> str:
    """A label of its own, without the case, spacing and full stop that adoption does not mind."""
    return " ".join(label.lower().removesuffix(".").split())


def is_same_wording(adoption: Adopt, other: Adopt) -> bool:
    """Whether two adoptions take just the same statements."""
    patterns = {_pattern(one.label)[1].pattern.lower() for one in (adoption, other)}
    return adoption.kind == other.kind and len(patterns) == 1


def _value(role: Role, text: str, timezone: str) -> Value:
    match role.type:
        case "number":
            return checked_number(float(text) if "." in text else int(text), role.id)
        case "boolean":
            return text.lower() == "true"
        case "date":
            return parse_period(text, find_zone(timezone))
    return text.strip()


@lru_cache(maxsize=256)
def _pattern(declared: str) -> tuple[list[Role], re.Pattern[str]]:
    """A declared label's roles, and the pattern of its wording, which has a group for each."""
    label = parse_label(declared.strip().removesuffix("."))
    return label.roles, re.compile("".join(_parts(label)) + _END, re.IGNORECASE)


def _parts(label: Label) -> Iterator[str]:
    """The pattern for each part. A text stops at the next words, so that none backtracks far."""
    pieces = [piece for part in label.parts for piece in part.pieces]
    following = iter([*pieces[1:], None])
    for part in label.parts:
        pattern = ""
        for piece, after in zip(part.pieces, following, strict=False):
            if isinstance(piece, str):
                pattern += _words(piece)
            elif piece.type == "text":
                stop = f"{_words(after)}|{_END}" if isinstance(after, str) else _END
                pattern += rf"((?:(?!{stop})[^{{}}])++)"
            else:
                pattern += (
                    f"({_VALUES.get(piece.type or '', _ENTITIES if piece.many else _ENTITY)})"
                )
        yield f"(?:{pattern})?+" if part.optional else pattern


def _words(text: str) -> str:
    """The pattern for some words as an own label has them, with its braces doubled."""
    doubled = text.replace("{", "{{").replace("}", "}}")
    return r"\s++".join(map(re.escape, re.split(r"\s+", doubled)))
