"""Other ways of saying what everyday labels say, by the words of the label."""

from __future__ import annotations

import re
from typing import NamedTuple

from hitherto.nlp.english.relatives import PETS
from hitherto.ontology.schema.predicate import Predicate


class Idioms(NamedTuple):
    """The other ways to say that a label holds, begins or stops.

    Each is a verb in its base form, and then a pattern for the words that follow it.
    """

    holding: tuple[str, ...] = ()
    beginning: tuple[str, ...] = ()
    stopping: tuple[str, ...] = ()


_JOB = "(?:a|an|my|the) (?:new )?(?:job|role|position|gig|internship)"
_WORK = Idioms(
    ("work (?:at|for)", "be employed (?:at|by)", f"have {_JOB} (?:at|with)"),
    (
        *("join", "rejoin", f"start (?:(?:{_JOB}|work) )?(?:at|with)", "be hired (?:at|by)"),
        *(f"{verb} {_JOB} (?:at|with)" for verb in ("get", "take", "land", "begin", "find")),
        *("get hired (?:at|by)", "switch jobs to", "change jobs to"),
    ),
    (
        *(f"{verb}(?: {_JOB} (?:at|with))?" for verb in ("leave", "quit")),
        *("resign from", "retire from", "finish (?:up )?at", f"lose {_JOB} (?:at|with)"),
        *(f"{verb} (?:laid off|fired|let go|sacked) (?:from|by|at)" for verb in ("be", "get")),
    ),
)
_LIVE = Idioms(
    ("live in", "be (?:based|located|settled) in", "reside in"),
    ("move (?:back |over |house )?to", "relocate (?:back )?to", "settle in(?:to)?", "emigrate to"),
    ("move (?:out of|away from)",),
)
_DEGREE = r"(?:a|my) (?:PhD|master'?s|degree|MBA|studies) (?:in \w+ )?at"
_STUDY = Idioms(
    (
        *("attend", "be (?:educated|enrolled) at", "study (?:[A-Za-z]+ ){1,3}at", f"do {_DEGREE}"),
        r"be an? (?:\w+ ){0,2}(?:student|undergrad\w*|freshman|sophomore) at",
        "go to (?:school|college|university) at",
    ),
    ("transfer to(?= .*(?:University|College))", "enrol (?:at|in)", f"start {_DEGREE}"),
    ("graduate from", "drop out of"),
)
IDIOMS = {
    **dict.fromkeys(("works at", "works for", "is employed by", "is employed at"), _WORK),
    **dict.fromkeys(("lives in", "resides in"), _LIVE),
    "studies at": _STUDY,
    "likes": Idioms(
        (
            "love",
            "enjoy",
            "be (?:into|fond of|keen on|crazy about|obsessed with)",
            r"be a (?:\w+ )?fan of",
        ),
        stopping=("go off", "fall out of love with"),
    ),
    "dislikes": Idioms(("hate", "detest", "loathe", "despise", "can not (?:stand|bear)")),
    "is married to": Idioms(
        (), ("marry", "get married to"), ("divorce", "get divorced from", "be divorced from")
    ),
    "speaks": Idioms(
        (
            "speak (?:fluent|some|basic|good|decent|native|conversational|a (?:little|bit of))",
            "be (?:fluent|conversational|proficient|bilingual) in",
        )
    ),
    "is allergic to": Idioms(
        (r"have an? (?:\w+ )?allergy to",), ("develop an allergy to",), ("outgrow my allergy to",)
    ),
    **dict.fromkeys(("drives", "owns"), Idioms(stopping=("sell",))),
    "has a pet named": Idioms((rf"have an? (?:{'|'.join(PETS)}) (?:named|called)",)),
}
SOFTWARE = """linux ubuntu debian windows mac macos android iphone ios chrome firefox gmail outlook
    slack teams notion jira git github gitlab vim neovim emacs postgres postgresql mysql sqlite
    mongodb redis aws azure gcp docker kubernetes python rust typescript react spotify""".split()
"""What people "move to" without moving house."""
_DEPARTMENTS = "Sales Marketing Engineering Finance Legal Product Design Support HR IT".split()
_SOCIETIES = r"""\w*Gym Fitness CrossFit Club Choir Orchestra Band Society Church Party Union
    League Team Facebook Instagram Twitter TikTok LinkedIn Discord Reddit Tinder Zoom""".split()
_POINTED_AT = """first second third last other latter former option one idea suggestion answer
    version draft approach plan sound look way""".split()
_MISLEADING = {
    "lives in": rf"mov\w+ (?:\w+ )?to (?:{'|'.join((*SOFTWARE, *_DEPARTMENTS))})$",
    "works at": rf"join\w* (?:\S+ )*?(?:{'|'.join(_SOCIETIES)})$",
    "studies at": r"\b(?:Starbucks|Caf[eé]|Coffee|Library)$",
    **dict.fromkeys(("likes", "dislikes"), rf"\bthe (?:\w+ )?(?-i:{'|'.join(_POINTED_AT)})\b"),
}
CONTRARIES = {"likes": "dislikes", "dislikes": "likes"}
IMPORTANCE = {
    "is allergic to": 9,
    "is married to": 7,
    "is a parent of": 7,
    "works at": 6,
    "lives in": 6,
}
_SAID_OF_ONESELF = {
    "Name": """consults for, freelances for, volunteers at, volunteers for, volunteers with,
        teaches at, reports to, plays for, belongs to, is a member of, is from, is engaged to,
        is dating, supports, leads, manages, grew up in, was born in""",
    "Phrase": "drives, owns, plays, teaches, coaches, collects, studies, works as",
    "Amount": "weighs",
    "Trait": "is",
}
OWN_LABELS = [
    f"{{who}} {words.strip()} {{what:{type}}}"
    for type, wordings in _SAID_OF_ONESELF.items()
    for words in wordings.split(",")
]
"""What people often say of themselves, for where no predicate says it. The types say what fits."""
_CONDITIONS = """vegetarian vegan pescatarian diabetic coeliac celiac asthmatic pregnant left-handed
    colou?r.?blind (?:lactose|gluten).intolerant teetotal retired""".split()
_TRADES = r"""nurse doctor chef cook pilot architect accountant consultant student analyst mechanic
    vet surgeon paramedic professor manager teacher lawyer designer developer programmer writer
    editor photographer researcher farmer plumber carpenter baker driver officer firefighter
    \w+(?:ist|ician|arian|ineer)""".split()
TRAIT = re.compile(
    f"(?:an? )?(?:{'|'.join(_CONDITIONS)})|an? (?:[a-z]+ ){{0,2}}(?:{'|'.join(_TRADES)})"
)


def misleads(clause: str, wording: str) -> bool:
    """Whether a clause has a label's idiom but means something else, as "moved to Linux" does."""
    pattern = _MISLEADING.get(wording)
    return bool(pattern and re.search(pattern, clause, re.IGNORECASE))


def wording_of(predicate: Predicate) -> str:
    """The first words of a predicate's label, such as "works at"."""
    return next((p.strip() for p in predicate.label.parts[0].pieces if isinstance(p, str)), "")
