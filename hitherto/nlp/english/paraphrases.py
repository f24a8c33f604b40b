"""Turns of phrase, put in the words and the order that a label would use."""

from __future__ import annotations

import re
from functools import lru_cache

from hitherto.nlp.english.relatives import NAME, TIE
from hitherto.nlp.spelling import is_given_name

_NO_TITLES = r"""student undergrad\w* freshman sophomore regular fan guest patient customer member
    client volunteer bit little lot mess pro natural expert disaster""".split()
_PARTS = {
    "NAME": NAME,
    "PERSON": f"(?:{NAME}|my {TIE})",
    "TITLE": rf"(?!(?:\w+ )*(?:{'|'.join(_NO_TITLES)})\b)(?:[\w-]+ ){{0,3}}[\w-]+",
    "HOME": "(?:flat|apartment|house|place|home|cottage|studio|village|town|suburb)",
    "STINT": "(?:job|contract|internship|time)",
    "TONGUE": "(?:native|first|mother) (?:language|tongue)",
    "AT": "(?:at|for|with)(?: the)?",
}
# Each line is a pattern, which may name the parts above, and what replaces it. `_` is a space.
_TABLE = r"""
^me and PERSON_                                          => I_
^(NAME) and I (?:got|are) (married|divorced)             => I \2 \1
^(NAME) and I (?:have )?(?:broken?|split) up             => I gave up \1
^I (?:have )?(?:broken?|split) up with (NAME)            => I gave up \1
^PERSON and I_                                           => I_
\b(?:am|is) (?:an?|the) (TITLE) AT (NAME)                => works at \2 as \1
\bwas (?:an?|the) (TITLE) AT (NAME)                      => worked at \2 as \1
\bha(?:ve|s) been (?:an?|the) (TITLE) AT (NAME)          => have worked at \2 as \1
\b(?:am|is) the ((?:\w+ )?(?:C[A-Z]O|manager)) of (NAME) => works at \2 as \1
_as (?:an? |the )?(TITLE) AT (NAME)                      => _at \2 as \1
\b(?:was |got |ha\w+ been )?promoted to (TITLE) AT (NAME) => started at \2 as \1
^my last day AT (NAME) (?:is|will be) (?:on )?           => I will leave \1 on_
^my last day AT (NAME) was (?:on )?                      => I left \1 on_
^(.+) (?:is|was) my last day AT (NAME)                   => I left \2 on \1
^(.+) (?:is|was) my first day AT (NAME)                  => I joined \2 on \1
^(?:my )?first day AT (NAME)(?: was)?                    => I joined \1
^my STINT AT (NAME) (?:ends|finishes|will end)           => I will leave \1
^my STINT AT (NAME) (?:ended|finished)                   => I left \1
^(NAME) (?:laid me off|fired me|let me go)               => I quit \1
^(NAME) hired me                                         => I joined \1
\b(?:have )?(?:accepted|took) (?:an?|the) (?:job )?offer (?:from|AT) => will join
\baccepted (?=(?:an?|the) (?:new )?(?:job|role|position)) => will take_
\b(?:ha\w+ been|am|is) (?:at|with) (NAME) (?=since |for \w+ (?:year|month)) => works at \1_
\b(?:am|is) no longer (?:at|with) (NAME)                 => left \1
\b(moved|relocated) from NAME to_                        => \1 to_
\b(in|into|to) (?:an?|my|the) (?:[\w-]+ ){0,3}HOME in (?=NAME) => \1_
^I am back in (NAME) for good                            => I moved to \1
\b(works?|working) (?:weekends|nights|evenings) (?=at|for) => \1_
^(?:my )?home is (?:in )?(NAME)                          => I live in \1
^(NAME) is (?:my )?home\b                                => I live in \1
\bha(?:ve|s) an? (?:severe |bad |mild )?([a-z]+(?: [a-z]+)?) allergy$ => is allergic to \1
\b(outgrown|outgrew) my ([a-z]+(?: [a-z]+)?) allergy$    => \1 my allergy to \2
\bspeak(.*) (?:a little|a bit of|some|basic|fluent)_     => speak\1_
^(NAME) is my TONGUE                                     => I speak \1
^my TONGUE is (NAME)                                     => I speak \1
^it is (.+?) (?:that |where )?(I (?:\w+ ){1,2}(?:to|at|in|for))\b => \2 \1
"""
_INTRODUCTION = re.compile(rf"(I am|[Mm]y name is|[Cc]all me) ({NAME})(?:$|,? and |, (?=an? ))")


def _rule(line: str) -> tuple[re.Pattern[str], str]:
    """The pattern and the replacement on one line of the table."""
    pattern, plain = (side.strip().replace("_", " ") for side in line.split("=>"))
    return re.compile(re.sub("|".join(_PARTS), lambda part: _PARTS[part[0]], pattern), re.I), plain


_RULES = list(map(_rule, _TABLE.strip().splitlines()))


@lru_cache(maxsize=16)  # a clause comes back after each step of tidying, most often unchanged
def paraphrased(clause: str) -> str:
    """A clause in the words and the order of a label. Its verb need not agree.

    "I am a nurse at Oakline" becomes "I works at Oakline as nurse".
    """
    for pattern, plain in _RULES:
        if pattern.search(clause):  # much quicker than a substitution that finds nothing
            clause = pattern.sub(plain, clause, 1)
    return clause


def introduction(clause: str) -> tuple[str | None, str]:
    """The name that the speaker gives, and the clause without it. "I am Dutch" gives none."""
    found = _INTRODUCTION.match(clause)
    if not found:
        return None, clause
    goes_on = found[0].endswith(", ")  # "I am Ana, a nurse"
    if found[1] == "I am" and not (goes_on or is_given_name(found[2].split()[0].lower())):
        return None, clause
    return found[2], ("I am " if goes_on else "") + clause[found.end() :]
