"""Words that say how a clause bears on what is known: that it begins, stops, adds or corrects.

They are English, but for the commonest verbs of beginning and stopping in some other languages.
"""

from __future__ import annotations

import re


def _any_of(words: str) -> re.Pattern[str]:
    """Finds any of some patterns as whole words, with either kind of apostrophe."""
    choices = "|".join(" ".join(choice.split()) for choice in words.split(","))
    return re.compile(rf"\b(?:{choices})(?!\w)".replace("'", "['\u2019]"), re.IGNORECASE)


BEGINS = _any_of(
    """(?:re)?join(?:ed|ing|s)?, bec[ao]mes?, start(?:ed|ing|s)?, beg[aiu]ns?,
    (?:mov|relocat|transferr?|emigrat|return|switch)(?:ed|e|es|ing) (?:\\w+ )?to, settled, married,
    (?<!was )(?<!were )wed, appointed, elected, signed, hired, promoted, enrolled, enlisted, entered,
    acquired, bought, purchased, adopted, founded, sold to, took over, taken over, took up, put on,
    succeeded, assumed, named, renamed, commissioned, loaned, got a,
    (?:dé|em)ménagé\\w*, commencé, rejoint, épousé, (?:um)?gezogen, angefangen, geheiratet,
    mud(?:é|ó|ado|amos|ei|ou), empe(?:cé|zó|zado), trasferit[oaie], iniziato, comecei, verhuisd, begonnen"""
)
STOPS = _any_of(
    """left, leav(?:e|es|ing), quit(?:s|ting)?, resign\\w*, retir(?:e|ed|es|ing), stopp(?:ed|ing), end(?:ed|s|ing),
    finish(?:ed|es|ing), expire[sd], last day, laid off, fired, let go, sacked, no longer, any ?more,
    used to, former(?:ly)?, previously, ex, divorc\\w+, separated, split, broke up, sold, died, passed
    away, gave up, given up, graduat(?:e|ed|es|ing), dropped out, moved (?:out|away|from), taken off,
    stepp(?:ed|ing) down, until, till, outgr[eo]wn?, (?:gone|went) off, done (?:with|at), (?:my|handed in) notice, released, dismissed,
    quitté, démissionné, verlassen, gekündigt, ausgezogen, dej(?:é|ó|ado), lasciato, deixei, verlaten"""
)
LEAVES = _any_of(
    "left, leav(?:e|ing), quit(?:ting)?, stopped, gave up, given up, sold, done with, died, passed away"
)
"""These end whatever joins two entities: one can leave a firm, a town or a club."""
CHANGES = _any_of(
    """now, nowadays, these days, new, instead, switch\\w*, chang\\w+, promot\\w+, bec[ao]me, replac\\w+,
    (?:down|up) to, from now on, full.time, moved, today"""
)
ADDS = _any_of(
    """(?<=\\w )also(?! \\w+ed\\b), on the side, side (?:job|gig|hustle|project), moonlight\\w*,
    (?:second|weekend|evening|extra) (?:job|home|house), (?:on|at) (?:the )?weekends, in addition,
    as well"""
)
CORRECTS = _any_of(
    """I meant, got (?:that|it|this) wrong, I was wrong, correction, misspoke, my (?:mistake|bad), typo,
    scratch that, mixed (?:that|it|them) up, mixed up, I was mistaken, was a mistake, oops,
    (?:sorry|actually)(?=[^.]*\\x2c not \\w)"""
)
CALLS_OFF = _any_of(
    """(?:is|are|'s|'re) off(?! to), called (?:it |that )?off, cancell?(?:ed|ing), fell through, fallen through,
    withdr[ea]wn?, rescinded, scrapped, backed out, pulled out, turned (?:it|that|them|\\w+ \\w+|\\w+) down,
    turned down, not happening, (?:is|are)n't happening, after all, decided (?:against|not to),
    changed (?:my|our) minds?"""
)
INTENDS = _any_of(
    "will, \\w+'ll, going to, gonna, plan(?:s|ning)? (?:to|on), about to, due to start"
)
SIDELINE = _any_of("also, consults?, freelances?, volunteers?")
"""In a label, these say that it is no one's main work."""
PERFECT = _any_of("have, has, \\w+'ve, been")
WORK = _any_of(
    "jobs?, work\\w*, join\\w*, role, company, career, notice, last day, contract, quit\\w*"
)
NEVER = _any_of("never")
NEGATION = _any_of("not, never, no longer, \\w+n't, cannot, dont, doesnt")
REFERS_BACK = _any_of(
    "there, it, its, that, them, they, he, she, him, her, his, their, too, same, yes, yeah, yep"
)
FIRST_PERSON = _any_of("i, me, my, mine, myself, we, us, our")
RENAMES = _any_of(
    """aka, a\\.k\\.a\\.?, known as, go(?:es)? by, went by, calls?, called, n[ée]e, maiden name, formerly,
    renamed, nickname\\w*, same (?:person|one|company|place), name, short for, born"""
)

_ENGLISH = _any_of(
    """the, and, of, to, is, are, my, at, with, for, have, has, it, that, this, not, i(?= [a-z]{3}),
    i'\\w+, he, she, they, from, \\w{3}\\w*ed, \\w{3}\\w*ing, now, you, our"""
)


def is_english(text: str) -> bool:
    """Whether the cues can be trusted to be there if they are meant."""
    return len(_ENGLISH.findall(text)) * 10 >= len(text.split()) > 0
