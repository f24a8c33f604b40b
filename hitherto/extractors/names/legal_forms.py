"""The legal form that ends a firm's name, such as "Ltd." or "Limited"."""

from __future__ import annotations

from hitherto.nlp.spelling import is_slip

_SHORT = frozenset(
    """inc corp co ltd llc llp lp plc gmbh ag kg kgaa sa sas sarl srl spa bv nv ab asa oy oyj
    pty pte pvt""".split()
)
_LONG = {
    "incorporated": "inc",
    "corporation": "corp",
    "company": "co",
    "limited": "ltd",
    "aktiengesellschaft": "ag",
}
_PHRASES = {
    ("public", "limited", "company"): "plc",
    ("limited", "liability", "company"): "llc",
    ("limited", "liability", "partnership"): "llp",
    ("limited", "partnership"): "lp",
    ("private", "limited"): "pvt ltd",
    ("private", "ltd"): "pvt ltd",
    ("proprietary", "limited"): "pty ltd",
}
LEGAL_FORMS = _SHORT.union(_LONG)


def split_legal_form(words: list[str], written: str) -> tuple[list[str], frozenset[str]]:
    """Returns the words before the legal form, and the form abbreviated: `{"co", "ltd"}`."""
    forms: set[str] = set()
    while (found := _last_form(words, written)) and words[: -found[0]] not in ([], ["the"]):
        words = words[: -found[0]]
        forms.update(found[1].split())
        if len(words) > 1 and words[-1] == "and":
            words = words[:-1]
    return words, frozenset(forms)


def _last_form(words: list[str], written: str) -> tuple[int, str] | None:
    """Returns how many words the form at the end takes, and its abbreviation."""
    for length in (3, 2):
        if form := _PHRASES.get(tuple(words[-length:])):
            return length, form
    last = words[-1] if words else ""
    if last in _SHORT:
        return None if last == "spa" and "Spa" in written else (1, last)
    for long, form in _LONG.items():
        if last[:2] == long[:2] and (last == long or is_slip(last, long)):
            return 1, form
    return None
