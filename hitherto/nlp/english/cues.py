"""Words that say how a clause bears on what is known: that it begins, stops, adds or corrects.

They are English, but for the commonest verbs of beginning and stopping in some other languages.
"""

from __future__ import annotations

import re


def any_of(words: str) -> re.Pattern[str]:
    """A pattern for any of some comma-separated ones as whole words, with either apostrophe."""
    choices = "|".join(" ".join(choice.split()) for choice in words.split(","))
    return re.compile(rf"\b(?:{choices})(?!\w)".replace("'", "['\u2019]"), re.IGNORECASE)


BEGINS = any_of(
    r"""(?:re)?join(?:ed|ing|s)?, bec[ao]mes?, start(?:ed|ing|s)?, beg[aiu]ns?,
    (?:mov|relocat|transferr?|emigrat|return|switch)(?:ed|e|es|ing) (?:\w+ )?to, settled, married,
    (?<!was )(?<!were )wed, appointed, elected, signed, hired, promoted, enrolled, enlisted,
    entered, acquired, bought, purchased, adopted, founded, sold to, took over, taken over,
    took up, put on, succeeded, assumed, named, renamed, commissioned, loaned, got a,
    first (?:day|week),
    (?:dé|em)ménagé\w*, commencé, rejoint, épousé, (?:um)?gezogen, angefangen, geheiratet,
    mud(?:é|ó|ado|amos|ei|ou), empe(?:cé|zó|zado), trasferit[oaie], iniziato, comecei, verhuisd,
    begonnen"""
)
STOPS = any_of(
    r"""left, leav(?:e|es|ing), quit(?:s|ting)?, resign\w*, retir(?:e|ed|es|ing), stopp(?:ed|ing),
    end(?:ed|s|ing), finish(?:ed|es|ing)?, expire[sd], last day, laid off, fired, let go, sacked,
    no longer, any ?more, used to, former(?:ly)?, previously, ex, divorc\w+, separated, split,
    broke up, sold, died, passed away, gave up, given up, graduat(?:e|ed|es|ing), dropped out,
    moved (?:out|away|from), taken off, stepp(?:ed|ing) down, until, till, outgr[eo]wn?,
    (?:gone|went|c[ao]me) off, done (?:with|at), (?:my|handed in) notice, released, dismissed,
    discharged, discontinued, quitté,
    démissionné, verlassen, gekündigt, ausgezogen, dej(?:é|ó|ado), lasciato, deixei, verlaten"""
)
LEAVES = any_of(
    """left, leav(?:e|ing), quit(?:ting)?, stopped, gave up, given up, sold, done with, died,
    passed away"""
)
"""These end whatever joins two entities: one can leave a firm, a town or a club."""
CHANGES = any_of(
    r"""now, nowadays, these days, new, instead, switch\w*, chang\w+, promot\w+, bec[ao]me,
    replac\w+, (?:down|up) to, from now on, full.time, moved, today"""
)
ADDS = any_of(
    r"""(?<=\w )also(?! \w+ed\b), on the side, side (?:job|gig|hustle|project), moonlight\w*,
    (?:second|weekend|evening|extra) (?:job|home|house), (?:on|at) (?:the )?weekends, in addition,
    as well"""
)
CORRECTS = any_of(
    r"""I meant, got (?:that|it|this) wrong, I was wrong, correction, misspoke,
    my (?:mistake|bad), typo, scratch that, mixed (?:that|it|them) up, mixed up, I was mistaken,
    was a mistake, oops, (?:sorry|actually)(?=[^.]*\x2c not \w)"""
)
CALLS_OFF = any_of(
    r"""(?:is|are|'s|'re) off(?! to), called (?:it |that )?off, cancell?(?:ed|ing), fell through,
    fallen through, withdr[ea]wn?, rescinded, scrapped, backed out, pulled out,
    turned (?:it|that|them|\w+ \w+|\w+) down, turned down, not happening, (?:is|are)n't happening,
    after all, decided (?:against|not to), changed (?:my|our) minds?"""
)
INTENDS = any_of(
    r"""will, \w+'ll, going to, gonna, plan(?:s|ning)? (?:to|on), about to, due to start"""
)
SIDELINE = any_of("also, consults?, freelances?, volunteers?")
"""In a label, these say that it is no one's main work."""
PERFECT = any_of(r"have, has, \w+'ve, been")
WORK = any_of(
    r"""jobs?, work\w*, join\w*, role, company, career, notice, last day, contract, quit\w*"""
)
NEVER = any_of("never")
NEGATION = any_of(r"not, never, no longer, \w+n't, cannot, dont, doesnt")
REFERS_BACK = any_of(
    """there, it, its, that, them, they, he, she, him, her, his, their, too, same, yes, yeah,
    yep"""
)
POINTS_BACK = re.compile(
    r"\b(?:there|it|them|him|(?<=[a-z] )her(?= ?[,.;]| in\b)|the (?:same|latter|former))\b"
    r"|\b(?:th(?:e|is|at)) (?!following|next|year)[a-z]+(?=[,.;]| (?:in|on|from|until|for)\b)"
)
"""Words that stand for the object of an earlier sentence, as "there" and "the club" do."""
HE_OR_SHE = any_of("he, she, his, her")
FIRST_PERSON = any_of("i, me, my, mine, myself, we, us, our")
RENAMES = any_of(
    r"""aka, a\.k\.a\.?, known as, (?:go|goes|went) by, n[ée]e, renamed, rebranded, nickname\w*,
    short for, same (?:person|one|company|place), (?:formerly|born) (?-i:[A-Z])\w*,
    (?:is|was|are|also|now|often) called, (?<=\x2c )called,
    (?:I|we|they|people|friends|everyone|everybody) (?:\w+ )?calls?, names? (?:is|was|to|for),
    (?:real|full|birth|maiden|married|pen|stage|brand|generic|new|old|former|other|the) name"""
)
"""These say that two names are one's. "Tom called Ann" and "Ann was born in Leeds" do not."""

_ENGLISH = any_of(
    r"""the, and, of, to, is, are, my, at, with, for, have, has, it, that, this, not,
    i(?= [a-z]{3}), i'\w+, he, she, they, from, \w{3}\w*ed, \w{3}\w*ing, now, you, our"""
)
_FOREIGN = any_of(
    r"""j'\w+, je, est, et, les?, une?, avec, chez, ich, und, ist, nicht, bin, bei, seit, el,
    los, las, y, con, desde, que, una, il, di, sono, non, eu, em, não, ik,
    het, een, jag, och, jeg, og"""
)


def is_english(text: str) -> bool:
    """Whether a text seems to be English, so that the lack of a cue means something.

    A short ASCII text with no foreign word counts as English.
    """
    english, foreign, words = len(_ENGLISH.findall(text)), len(_FOREIGN.findall(text)), text.split()
    if not foreign and len(words) < 12 and text.isascii():
        return True
    return english > foreign and english * 10 >= len(words)
