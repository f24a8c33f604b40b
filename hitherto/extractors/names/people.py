"""How alike two people's names are. The surnames must agree, and no given name may disagree."""

from __future__ import annotations

from hitherto.extractors.names.likeness import CONFLICT, DOUBTED, PART, UNLIKE, Likeness
from hitherto.extractors.names.parsing import Name
from hitherto.nlp.spelling import full_forms, is_slip

_GENDERS = {"mr": "m", "sir": "m", "mrs": "f", "ms": "f", "miss": "f", "dame": "f"}


def compare_people(a: Name, b: Name) -> Likeness:
    """How alike two names are, taking both as people's."""
    x, y = sorted((a.personal, b.personal), key=len)
    genders = {_GENDERS.get(a.title), _GENDERS.get(b.title)} - {None}
    if not x or len(genders) > 1:
        return UNLIKE
    if "".join(x) == "".join(y):
        titled = len(x) == 1 and (a.title, a.numbers) != (b.title, b.numbers)
        return PART if titled else Likeness(1.0, "the same words")
    if len(x) == 1:
        nickname = x[0] in full_forms(y[0]) or y[0] in full_forms(x[0])
        return PART if x[0] in (y[0], y[-1]) or nickname else UNLIKE
    if sorted(x) == sorted(y):
        return Likeness(0.9, "the same words in another order")
    slip = is_slip(x[-1], y[-1], surname=True)
    if x[-1] != y[-1] and not slip:
        if len(y) > len(x) and x == y[: len(x)]:
            return Likeness(DOUBTED, "one has a further surname")
        return PART if x[0] == y[0] and (y[-1][0] == x[-1] or x[-1][0] == y[-1]) else UNLIKE
    given = _given_names(x[:-1], y[:-1], (*a.qualifiers, *b.qualifiers))
    if slip:
        return given._replace(score=given.score * 0.93, reason="a slip in the surname")
    return given


def _given_names(x: tuple[str, ...], y: tuple[str, ...], qualifiers: tuple[str, ...]) -> Likeness:
    """How alike the given names of two people with one surname are. `x` has no more than `y`."""
    first = _given_name(x[0], y[0])
    if first.score:
        middles = [max((_given_name(m, n).score for n in y[1:]), default=1) for m in x[1:]]
        if not all(middles):
            return Likeness(0.6, "another middle name", conflict=True)
        return first if x[0] != y[0] else Likeness(0.97, "a middle name or initial")
    if len(x) == 1 and len(x[0]) > 1:
        if x[0] in qualifiers or y[0] in qualifiers:
            return Likeness(0.92, "a nickname")
        if any(len(middle) > 1 and _given_name(x[0], middle).score for middle in y[1:]):
            return Likeness(0.88 if len(y[0]) == 1 else DOUBTED, "known by a middle name")
    return CONFLICT


def _given_name(a: str, b: str) -> Likeness:
    short, long = sorted((a, b), key=len)
    if a == b:
        return Likeness(1.0, "")
    if len(short) == 1:
        initials = {long[0], *(full[0] for full in full_forms(long))}
        return Likeness(0.87, "an initial") if short in initials else UNLIKE
    if a in full_forms(b) or b in full_forms(a):
        return Likeness(0.92, "a nickname")
    if is_slip(a, b):
        return Likeness(0.92, "a slip in the given name")
    prefix = len(short) > 2 and long.startswith(short)
    if prefix and len(long) > len(short) + 3:
        return Likeness(0.85, "a short form")
    if prefix or (a[0] == b[0] and full_forms(a) & full_forms(b)):
        return Likeness(DOUBTED, "perhaps a nickname")
    return UNLIKE
