"""What the offline extractor knows of English beyond grammar, by the words of a label."""

from __future__ import annotations

import re
from typing import Literal

from hitherto.extractors.names.spelling import is_given_name
from hitherto.ontology.schema import Predicate

Aspect = Literal["holds", "began", "held", "stopped", "denied", "planned", "happened"]

_WORK: dict[Aspect, str] = {
    "holds": "works? (?:at|for)|(?:am|is|are) employed (?:at|by)",
    "held": "worked (?:at|for)|was employed (?:at|by)",
    "began": "joined|started at|got a job at",
    "stopped": "left|quit|resigned from|retired from",
}
SYNONYMS: dict[str, dict[Aspect, str]] = {
    "works at": _WORK,
    "works for": _WORK,
    "lives in": {
        "holds": "(?:am|is|are) based in",
        "began": "(?:moved|relocated)(?: back)? to|settled in",
        "stopped": "moved (?:out of|away from)",
    },
    "studies at": {
        "holds": "attends?",
        "held": "attended|was educated at",
        "stopped": "graduated from",
    },
    "likes": {"holds": "loves?|enjoys?"},
    "dislikes": {"holds": "hates?|can not stand"},
    "is married to": {"began": "married|got married to", "stopped": "divorced"},
}
CONTRARIES = {"likes": "dislikes", "dislikes": "likes"}
IMPORTANCE = {
    "is allergic to": 9,
    "is married to": 7,
    "is a parent of": 7,
    "works at": 6,
    "lives in": 6,
}

_NAME = r"[A-Z][\w'-]*(?: [A-Z&][\w'-]*){0,4}"
_INTRODUCTION = re.compile(
    rf"(I am|[Mm]y name(?: is|'s)|[Cc]all me) ({_NAME})(?:$|,? and |, (?=an? ))"
)
_PARAPHRASES = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (
            rf"^(.+?) (?:am|is) an? ([a-z]+(?: [a-z]+){{0,2}}) at ({_NAME})(?: in {_NAME})?$",
            r"\1 works at \3 as \2",
        ),
        (
            rf"^(.+?) (works?) as an? ([a-z]+(?: [a-z]+){{0,2}}) (?:at|for) ({_NAME})$",
            r"\1 \2 at \4 as \3",
        ),
        (rf"^[Mm]y (?:wife|husband)(?: is|'s name is) ({_NAME})$", r"I am married to \1"),
        (rf"^[Mm]y (?:son|daughter)(?: is|'s name is) ({_NAME})$", r"I am a parent of \1"),
        (
            rf"^[Mm]y (?:mother|father|mum|mom|dad)(?: is|'s name is) ({_NAME})$",
            r"\1 is a parent of me",
        ),
        (rf"^[Mm]y (?:sister|brother)(?: is|'s name is) ({_NAME})$", r"I am a sibling of \1"),
        (r" (has|have) an? (?:dog|cat|rabbit|parrot|horse) (?:named|called) ", r" \1 a pet named "),
        (r" (?:has|have) an? (\w+) allergy$", r" is allergic to \1"),
    )
]


def wording_of(predicate: Predicate) -> str:
    """The first words of its label, such as "works at"."""
    return next((p.strip() for p in predicate.label.parts[0].pieces if isinstance(p, str)), "")


def introduction(clause: str) -> tuple[str | None, str]:
    """The name that the speaker gives, and the clause without it. "I am Dutch" gives none."""
    found = _INTRODUCTION.match(clause)
    if not found or (
        found[1] == "I am"
        and not is_given_name(found[2].split()[0].lower())
        and not found[0].endswith(", ")
    ):
        return None, clause
    return found[2], ("I am " if found[0].endswith(", ") else "") + clause[found.end() :]


def plainly(clause: str) -> str:
    """A common turn of phrase in the words that a label would use; or nothing."""
    return next(
        (pattern.sub(plain, clause) for pattern, plain in _PARAPHRASES if pattern.search(clause)),
        "",
    )
