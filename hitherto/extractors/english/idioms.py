"""Other ways of saying what everyday labels say, by the words of the label."""

from __future__ import annotations

import re
from typing import NamedTuple

from hitherto.extractors.english.relatives import NAME, PETS, TIE
from hitherto.extractors.names.spelling import is_given_name
from hitherto.ontology.schema import Predicate


class Idioms(NamedTuple):
    """Each is a verb in its base form, and then a pattern for the words that follow it."""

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
IDIOMS = {
    **dict.fromkeys(("works at", "works for", "is employed by", "is employed at"), _WORK),
    **dict.fromkeys(("lives in", "resides in"), _LIVE),
    "studies at": Idioms(
        (
            *("attend", "be (?:educated|enrolled) at", r"study (?:[A-Za-z]+ ){1,3}at"),
            *(r"be an? (?:\w+ ){0,2}(?:student|undergrad\w*|freshman|sophomore) at",),
            *(
                r"do (?:a|my) (?:PhD|master's|masters|degree|MBA) (?:in \w+ )?at",
                "go to (?:school|college|university) at",
            ),
        ),
        (
            r"transfer to(?= .*(?:University|College))",
            "enrol (?:at|in)",
            "enroll (?:at|in)",
            r"start (?:a|my) (?:PhD|master's|degree|MBA|studies) at",
        ),
        ("graduate from", "drop out of"),
    ),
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
CONTRARIES = {"likes": "dislikes", "dislikes": "likes"}
IMPORTANCE = {
    "is allergic to": 9,
    "is married to": 7,
    "is a parent of": 7,
    "works at": 6,
    "lives in": 6,
}
OWN_LABELS = [
    *(
        f"{{who}} {words} {{what:Name}}"
        for words in """consults for, freelances for, volunteers at, volunteers for, volunteers with,
        teaches at, reports to, plays for, belongs to, is a member of, is from, is engaged to,
        is dating, supports, leads, manages""".replace("\n        ", " ").split(", ")
    ),
    *(
        f"{{who}} {words} {{what:Phrase}}"
        for words in "drives owns plays teaches coaches collects studies".split()
    ),
    "{who} weighs {what:Amount}",
    "{who} works as {what:Phrase}",
    "{who} is {what:Trait}",
    "{who} grew up in {what:Name}",
    "{who} was born in {what:Name}",
]
"""What people often say of themselves, for where no predicate says it. The types say what fits."""
TRAIT = re.compile(
    r"(?:an? )?(?:vegetarian|vegan|pescatarian|diabetic|coeliac|celiac|asthmatic|pregnant|left-handed"
    r"|colou?r.?blind|(?:lactose|gluten).intolerant|teetotal|retired)"
    r"|an? (?!\w+er than)(?:[a-z]+ ){0,2}(?:nurse|doctor|chef|cook|pilot|architect|accountant|consultant|student"
    r"|analyst|mechanic|vet|surgeon|paramedic|professor|manager|teacher|lawyer|designer|developer"
    r"|programmer|writer|editor|photographer|researcher|farmer|plumber|carpenter|baker|driver|officer"
    r"|firefighter|\w+(?:ist|ician|arian|ineer))"
)

_TITLE = r"(?!(?:\w+ )*(?:student|undergrad\w*|freshman|sophomore|regular|fan|guest|patient|customer|member|client|volunteer|bit|little|lot|mess|pro|natural|expert|disaster)\b)((?:[\w-]+ ){0,3}[\w-]+)"
_HOME = "(?:flat|apartment|house|place|home|cottage|studio|village|town|suburb)"
_AT = rf"(?:at|for|with) (?=(?:the )?{NAME})"
_PARAPHRASES = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in (
        (rf"^me and (?:{NAME}|my {TIE}) ", "I "),
        (
            rf"^(?:{NAME}|my {TIE}) and I (?!got (?:married|divorced)|are (?:married|divorced))",
            "I ",
        ),
        (rf"^({NAME}) and I (?:got|are) (married|divorced)", r"I \2 \1"),
        (
            rf"\b(am|is|was|have been|has been) (?:an?|the) {_TITLE} {_AT}((?:the )?{NAME})",
            lambda m: f"{_WORKS[m[1].lower()]} at {m[3]} as {m[2]}",
        ),
        (rf" as (?:an? |the )?{_TITLE} {_AT}((?:the )?{NAME})", r" at \2 as \1"),
        (
            rf"\b(?:was |got |have been |has been )?promoted to {_TITLE} {_AT}({NAME})",
            r"started at \2 as \1",
        ),
        (rf"^my last day (?:at|with) ({NAME}) (?:is|will be) (?:on )?", r"I will leave \1 on "),
        (rf"^my last day (?:at|with) ({NAME}) was (?:on )?", r"I left \1 on "),
        (
            rf"^my (?:job|contract|internship|time) (?:at|with) ({NAME}) (?:ends|finishes|will end)",
            r"I will leave \1",
        ),
        (
            rf"^my (?:job|contract|internship|time) (?:at|with) ({NAME}) (?:ended|finished)",
            r"I left \1",
        ),
        (
            rf"^(.+) (?:is|was) my (first|last) day (?:at|with) ({NAME})",
            lambda m: f"I {'joined' if m[2] == 'first' else 'left'} {m[3]} on {m[1]}",
        ),
        (rf"^(?:my )?first day (?:at|with) ({NAME})(?: was)?", r"I joined \1"),
        (rf"^({NAME}) (?:laid me off|fired me|let me go)", r"I quit \1"),
        (
            r"\b(?:have )?(?:accepted|signed|took) (?:an?|the) (?:job )?(?:offer|contract) (?:from|at|with)",
            "will join",
        ),
        (r"\baccepted (?=(?:an?|the) (?:new )?(?:job|role|position) )", "will take "),
        (r"\bspeak(.*) (?:a little|a bit of|some|basic|fluent) ", r"speak\1 "),
        (rf"^({NAME}) hired me", r"I joined \1"),
        (
            rf"\b(have been|has been|am|is) (?:at|with) ({NAME}) (?=since |for \w+ (?:year|month))",
            r"works at \2 ",
        ),
        (rf"\b(?:am|is) no longer (?:at|with) ({NAME})", r"left \1"),
        (rf"\b(moved|relocated) from {NAME} to ", r"\1 to "),
        (rf"\b(in|into|to) (?:an?|my|the) (?:[\w-]+ ){{0,3}}{_HOME} in (?={NAME})", r"\1 "),
        (
            rf"\b(am|is) the ((?:\w+ )?(?:C[A-Z]O|president|director|manager)) of ({NAME})",
            lambda m: f"{_WORKS[m[1].lower()]} at {m[3]} as {m[2]}",
        ),
        (r"\b(outgrown|outgrew) my ([a-z]+(?: [a-z]+)?) allergy$", r"\1 my allergy to \2"),
        (rf"^(?:my )?home is (?:in )?({NAME})", r"I live in \1"),
        (rf"^({NAME}) is (?:my )?home\b", r"I live in \1"),
        (
            r"\b(have|has) an? (?:(?:severe|bad|mild|serious) )?([a-z]+(?: [a-z]+)?) allergy\b(?! to)",
            r"is allergic to \2",
        ),
        (rf"^({NAME}) is my (?:native|first|mother) (?:language|tongue)", r"I speak \1"),
        (rf"^my (?:native|first|mother) (?:language|tongue) is ({NAME})", r"I speak \1"),
        (r"^it is (.+?) (?:that |where )?(I (?:\w+ ){1,2}(?:to|at|in|for))\b", r"\2 \1"),
    )
]
_WORKS = {"am": "work", "is": "works", "was": "worked"} | dict.fromkeys(
    ("have been", "has been"), "have worked"
)
_INTRODUCTION = re.compile(rf"(I am|[Mm]y name is|[Cc]all me) ({NAME})(?:$|,? and |, (?=an? ))")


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
    """A clause with its turns of phrase put in the words and the order that a label would use."""
    for pattern, plain in _PARAPHRASES:
        clause = pattern.sub(plain, clause, 1)
    return clause
