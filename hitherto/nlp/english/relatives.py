"""People and pets who are known by their tie to someone: "my sister", "my new manager Jo"."""

from __future__ import annotations

import re
from typing import NamedTuple

from hitherto.nlp.dates.written import MONTH_NUMBERS, WEEKDAYS

_CAPITALISED = r"(?!I\b)[A-ZÀ-ÖØ-ÞĀ-ſ][\w-]*(?:'(?!s\b)\w+)?"  # noqa: RUF001
_NOT_A_TIME = f"(?!(?i:{'|'.join(WEEKDAYS)})\\b|(?i:{'|'.join(MONTH_NUMBERS)}) \\d)"
_JOINT = "(?:'s(?= [A-Z]))? (?:(?:&|of|de|van|von|da) )?"
_TITLE = r"(?:(?:Dr|Mrs?|Ms|St)\.? )?"
NAME = f"(?-i:{_NOT_A_TIME}{_TITLE}{_CAPITALISED}(?:{_JOINT}{_CAPITALISED}){{0,4}})"
"""A pattern for a proper name."""

_SAME_AS = {"mom": "mother", "mum": "mother", "dad": "father", "hubby": "husband", "sis": "sister"}
_SAME_AS |= {"neighbor": "neighbour", "boss": "manager", "puppy": "dog", "kitten": "cat"}
SPOUSES = ("wife", "husband", "spouse")
PETS = """dog cat rabbit bunny parrot budgie horse pony hamster turtle tortoise bird fish goldfish
    snake gecko ferret pet retriever terrier labrador beagle poodle collie spaniel pug corgi husky
    greyhound dachshund tabby""".split()
_SAYINGS = {
    **dict.fromkeys(SPOUSES, "I am married to {}"),
    **dict.fromkeys(("son", "daughter", "child", "kid", "baby"), "I am a parent of {}"),
    **dict.fromkeys(("mother", "father"), "{} is a parent of me"),
    **dict.fromkeys(("sister", "brother", "sibling", "twin"), "I am a sibling of {}"),
    **dict.fromkeys(PETS, "I have a pet named {}"),
    "manager": "I report to {}",
}
_ONE_AT_A_TIME = (
    *SPOUSES,
    *"""manager partner girlfriend boyfriend fiancé fiancée fiance fiancee doctor dentist therapist
    landlord landlady supervisor advisor coach""".split(),
)
_OTHERS = """friend colleague coworker neighbour cousin aunt uncle niece nephew grandmother
    grandfather grandma grandpa grandson granddaughter roommate flatmate teacher ex-wife
    ex-husband""".split()
_TIES = "|".join(
    sorted({*_SAYINGS, *_ONE_AT_A_TIME, *_OTHERS, *_SAME_AS}, key=lambda t: (-len(t), t))
)
_DISTINGUISHING = "other|older|younger|elder|eldest|oldest|youngest|little|big|best|twin|step|half"
_PLAIN = r"new|dear|lovely|own|golden|black|rescue|\d+-year-old"
TIE = rf"(?:(?:{_DISTINGUISHING}|{_PLAIN}) )*(?:{_TIES})(?![\w-])"
"""A pattern for a tie, such as "younger sister"."""

_OWNED = re.compile(
    rf"(?:(?P<owner>my|our|.+?['\u2019]s?) )?(?P<tie>{TIE})(?:,? (?P<name>{NAME}))?", re.I
)
_TIE, _NAME = f"(?P<tie>{TIE})", f"(?P<name>{NAME})"
_MINE = rf"\b(?:my|our) {_TIE}"
_GIVEN_TO = "".join(
    f"(?<!{verb} )" for verb in "gave give told tell showed bought sent fed".split()
)
# `within` marks those that stand inside a clause, and `doubtful` one that may give an adjective.
_NAMINGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        f"{_MINE}(?:'s name is|'s called| is now| is called| is named) {_NAME}",
        f"{_MINE} is {_NAME}(?P<doubtful>)",
        f"{_NAME} is (?:now )?{_MINE}(?!')",
        rf"{_GIVEN_TO}{_MINE}(?:,? (?:named |called )?| \(){_NAME}[,)]?(?P<within>)",
        f"^{_NAME}, {_MINE},(?P<within>)",
        rf"\b(?:I|we) (?:have|had|got|have got|adopted|rescued) an? (?:[a-z\d-]+ ){{0,3}}?{_TIE}"
        f"(?:,? (?:named|called|(?:his|her|its) name is)|,) {_NAME}",
    )
]
_SEVERAL = re.compile(
    rf"(?:I have \w+|my(?: \w+)?) (?P<ties>children|(?:{_TIES})s)(?:,|:| are)? (?:named |called )?"
    rf"(?P<names>{NAME}(?:, {NAME})*,? and {NAME})"
)
# What follows "my wife is" may be an adjective with a capital.
_ADJECTIVE = re.compile(
    r"\w+(?:ish|ese)|\w{3,}(?:[ic]an|ic|aqi|eli|ani)"
    "|French|Dutch|Greek|Swiss|Thai|Czech|German|Welsh|Muslim|Hindu|Buddhist|OK"
)


class Relative(NamedTuple):
    """A person or a pet, known by their tie to someone, and perhaps by name."""

    owner: str | None
    """None for the speaker."""
    tie: str
    """With any word that tells it from another: "younger sister"."""
    name: str | None = None
    new: bool = False
    """The text calls it new, so it is not the one that was spoken of before."""

    @property
    def kind(self) -> str:
        """The last word of the tie: "sister" for "younger sister"."""
        return self.tie.split()[-1]

    @property
    def one_at_a_time(self) -> bool:
        """Whether one has only one of this kind at a time, as with a spouse or a manager."""
        return self.kind in _ONE_AT_A_TIME

    @property
    def saying(self) -> str | None:
        """The tie in the words that a label would use, where there are such."""
        return _SAYINGS[self.kind].format(self.name) if self.kind in _SAYINGS else None


def relative_of(words: str) -> Relative | None:
    """What "my sister", "sister", "my sister Anjali" or "Ruth's husband" stands for."""
    found = _OWNED.fullmatch(words.strip())
    if found is None or (not found["owner"] and found["name"]):
        return None  # "Sister Sledge"
    owner = re.sub(r"['\u2019]s?$", "", found["owner"] or "my")
    speakers = ("my", "our", "i", "speaker", "the speaker")
    return _relative(None if owner.lower() in speakers else owner, found["tie"], found["name"])


def named_relatives(clause: str) -> tuple[list[Relative], str]:
    """The speaker's relatives that a clause names, and what is left of it with only their names."""
    found: list[Relative] = []

    def take(naming: re.Match[str]) -> str:
        if "doubtful" in naming.groupdict() and _ADJECTIVE.fullmatch(naming["name"]):
            return naming[0]
        found.append(_relative(None, naming["tie"], naming["name"]))
        return naming["name"] if "within" in naming.groupdict() else ""

    if several := _SEVERAL.fullmatch(clause):
        tie = {"children": "child"}.get(several["ties"], several["ties"].removesuffix("s"))
        names = re.split(",? and |, ", several["names"])
        return [_relative(None, tie, name) for name in names], ""
    for pattern in _NAMINGS:
        clause = pattern.sub(take, clause)
    return found, clause


def _relative(owner: str | None, tie: str, name: str | None) -> Relative:
    """A relative whose tie is in its usual word ("mother" for "mum"), without "dear" or "new"."""
    words = tie.lower().split()
    kept = [_SAME_AS.get(word, word) for word in words if not re.fullmatch(_PLAIN, word)]
    return Relative(owner, " ".join(kept), name, "new" in words)
