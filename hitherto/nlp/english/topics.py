"""The things of which a person has one at a time, and the English for a change in each.

Patterns are matched on a clause in lower case, in which `NAME` stands for a proper name and `VALUE`
for one that the earlier statement gave.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from hitherto.nlp.search_terms import terms

PHRASE_END = (
    r"(?= *$| (?:at|in|on|for|to|from|with|as|and|is|was|has|this|last|next|a|after|since|now"
    r"|today|yesterday|recently|again|already|too|here|there|these|instead|starts?|started|\d+)\b)"
)
"""Follows the last word of a noun phrase: it matches after "job" but not in "job board"."""

_ALONE = r"(?= *$| (?:lol|today|yesterday|recently|last|this|and|after|(?:[io]n )?(?:TIME|\d+))\b)"
_PLACE = (
    r"(?:NAME|the (?:NAME|city|coast|country(?:side)?|suburbs)"
    rf"|(?!(?:the|a|an|my|our|another|tears|next|tomorrow|TIME)\b)[^\W\d]+{_ALONE})"
)


class Topic:
    """Something that a person has one of at a time, such as a job, with the words for it."""

    def __init__(self, asks: str, states: str, nouns: str, changes: Mapping[str, str]) -> None:
        """Each of `changes` is a pattern, under the words by which its messages are looked up."""
        self.nouns = frozenset(terms(nouns))
        """What one has a new one of, or gives up."""
        self.words = self.nouns | frozenset(terms(asks))
        """Those by which a question or a message touches on it."""
        self.states = re.compile(rf"\b(?:{states})\b")
        """How it is said to stand."""
        self.changes = re.compile(rf"\b(?:{'|'.join(changes.values())})\b")
        self.change_words = frozenset(terms(" ".join(changes)))


TOPICS = (
    Topic(
        "work employed employs clock earn payroll living",
        r"work(?:s|ing)? (?:now )?(?:for|as|at) "
        r"(?:NAME|VALUE|an?(?! (?:few|while|bit|change))|myself)"
        r"|(?<=where i )work|employ(?:s|ed)|(?:job|employer) is (?:at |with )?(?:NAME|VALUE)"
        r"|(?<=where i )clock in|clock(?:s|ing)? in at (?:NAME|VALUE)|on the payroll",
        "job gig employer role career workplace",
        {
            "laid": r"laid (?:me |us )?off",
            "fired sacked": rf"(?:fired|sacked)(?: me| us| from| by|{_ALONE})",
            "let": r"let (?:me|us) go *$|(?:got|was|been) let go",
            "redundant unemployed jobless": r"made (?:me )?redundant|unemployed|jobless",
            "quit resigned retired": rf"(?:quit|resigned|retired){_ALONE}"
            r"|resign(?:ed|ing) (?:from|as)",
            "notice": r"(?:handed|gave|put|turned) (?:in )?(?:my|his|her) (?:\w+ weeks? )?notice",
            "hired": r"hired (?:me|by|at|as)",
            "joined": rf"join(?:ed|ing) NAME(?: as|{_ALONE})",
            "started": r"start(?:ed|ing)? (?:work |working )?(?:at|for) NAME",
            "first": r"first (?:day|week) at NAME",
            "last": r"last day at (?:VALUE|work)",
            "offer": r"(?:accepted|signed|took) (?:an|the|their) offer",
            "job position": r"(?:got|took|landed|accepted) (?:a|the) (?:job|position)"
            r" (?:at|with|as)|(?:left|lost) (?:my|his|her) job|between jobs",
            "freelance": r"(?:went|gone|going) freelance",
        },
    ),
    Topic(
        "live based reside city town",
        r"(?:liv(?:e|es|ing)|resid(?:e|es|ing)|based) (?:now )?(?:in|at|near)|(?<=where i )live"
        r"|(?<=where we )live|(?:home|address) is|is (?:my |our )?home|call \w+ home",
        "home house flat apartment address",
        {
            "moved": rf"mov(?:ed|ing) (?:(?:back |over |up |down |out )?to {_PLACE}|house|abroad"
            rf"|in with|from VALUE|(?:away|out){_ALONE})|(?<!so )(?<!was )moved{_ALONE}",
            "relocated emigrated": r"relocat(?:ed|ing)|emigrat(?:ed|ing)",
            "settled": r"settl(?:ed|ing) (?:down )?(?:in|into) NAME",
            "bought": r"bought an? (?:house|home|flat|apartment|place) in NAME",
            "place": r"(?<=our )new place|(?<=my )new place",
            "packed": r"packed up(?: \w+)? and \w+ (?:to|for) NAME",
            "good permanently": r"(?:\w+ (?:back )?to|in|left) (?:NAME|VALUE)"
            r" (?:for good|permanently)",
        },
    ),
    Topic(
        "married marry dating single",
        r"(?:married|engaged) to|dating|(?:wife|husband|spouse|partner|(?:girl|boy)friend) is NAME",
        "wife husband spouse girlfriend boyfriend marriage",
        {
            "divorced": r"divorced|(?:got|getting|filed for) (?:a )?divorce",
            "separated split": rf"(?:separated|split up)(?: with VALUE| from VALUE|{_ALONE})",
            "broke": rf"broke up(?: with|{_ALONE})",
            "single widowed": r"single (?:again|now)|widowed",
            "remarried": r"remarried",
        },
    ),
    Topic(
        "study student attend",
        r"stud(?:y|ies|ying) at|(?:student|enrolled) at",
        "school university college",
        {
            "graduated": r"graduated",
            "dropped": rf"dropped out{_ALONE}",
            "transferred": r"transferred to NAME",
        },
    ),
    Topic(
        "drive",
        r"driv(?:e|es|ing) an?|car is (?:an? )?(?:NAME|VALUE)",
        "car",
        {"traded": r"traded (?:it|VALUE) in for"},
    ),
    Topic(
        "vegetarian vegan pescatarian eat",
        r"vegetarian|vegan|pescatarian",
        "diet",
        {
            "meat": r"(?:started eating|back (?:to eating|on)) meat|eat(?:ing)? meat (?:again|now)",
            "vegan vegetarian": r"(?:went|gone|turned) (?:vegan|vegetarian)",
        },
    ),
)
