"""The parts of a name that must agree exactly: addresses, codes, numbers, letters, legal forms."""

from __future__ import annotations

from hitherto.extractors.names.likeness import DOUBTED, SUGGEST, Likeness
from hitherto.extractors.names.parsing import Name

_NO_LEGAL_FORM = 0.96


def checked(likeness: Likeness, a: Name, b: Name, personal: bool) -> Likeness:
    """Returns the likeness, lowered if the names' designators differ or only one name has any."""
    if _differ(a.numbers, b.numbers):
        return Likeness(0.0, "", conflict=bool(likeness.score))
    if likeness.score < SUGGEST:
        return likeness
    if a.addresses != b.addresses:
        return _doubted(likeness, "another address", _differ(a.addresses, b.addresses))
    if personal:
        same = _digits(a.personal) == _digits(b.personal)
        return likeness if same else _doubted(likeness, "another number")
    if _differ(a.legal_form, b.legal_form):
        return _doubted(likeness, "another legal form", conflict=True)
    if a.is_code and b.is_code and "".join(a.words) != "".join(b.words):
        return _doubted(likeness, "another code")
    if a.numbers != b.numbers or _digits(a.words) != _digits(b.words):
        return _doubted(likeness, "another number")
    if likeness.score < 1 and (a.letters - b.vocabulary or b.letters - a.vocabulary):
        return _doubted(likeness, "another letter")
    if a.legal_form != b.legal_form:
        reason = f"{likeness.reason}, but for the legal form"
        return likeness._replace(score=likeness.score * _NO_LEGAL_FORM, reason=reason)
    return likeness


def _differ(a: frozenset[str], b: frozenset[str]) -> bool:
    """Whether each has something that the other lacks."""
    return not (a <= b or b <= a)


def _digits(words: tuple[str, ...]) -> list[str]:
    return [word.lstrip("0") for word in words if word.isdigit()]


def _doubted(likeness: Likeness, why: str, conflict: bool = False) -> Likeness:
    reason = f"{likeness.reason}, {why}"
    return Likeness(likeness.score * DOUBTED, reason, conflict or likeness.conflict)
