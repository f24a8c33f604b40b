"""A clause as people type it, put into the plain words that patterns are matched against."""

from __future__ import annotations

import re

from hitherto.nlp.dates.narrative import TimePhrase, time_phrases
from hitherto.nlp.english.cues import any_of
from hitherto.nlp.english.paraphrases import paraphrased

_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]|[:;]-?[()DP](?!\w)|[*_]{2}", ""),
        (r"\s+", " "),
        (r"\bi\b", "I"),
        (r"\b[Ii]m\b", "I'm"),
        (r"\b([Dd]o|[Dd]oes|[Cc]a)nt\b", r"\1n't"),
        (r"\b([Cc]an)(?:'t|not)\b", r"\1 not"),
        (r"\bwon't\b", "will not"),
        (r"n't\b", " not"),
        (r"'m\b", " am"),
        (r"'re\b", " are"),
        (r"'ve\b", " have"),
        (r"'ll\b", " will"),
        (r"\bgonna\b", "going to"),
        (r"'s(?= been )", " has"),
        (r"(?i)\b(it|he|she|that|name)'s\b", r"\1 is"),
        (r"'s(?= (?:an?|now|allergic|based|married|[a-z]+ing (?:in|at|to|for)) )", " is"),
        (r"\b[Ww]e (?:both |all )?are\b", "I am"),
        (r"\b[Ww]e(?: both| all)?\b", "I"),
        (r"\b(?:Our|our|My)\b", "my"),
        (r"\b(have|has) got\b(?! married| divorced)", r"\1"),
    )
]
_OPENERS = any_of(
    r"""actually, also, and, but, by the way, btw, fyi, now, oh, ok, okay, so, well, yes, yeah,
    yep, no(?! longer), nope, hey, hi, hello, honestly, anyway, sorry, plus, then, sadly,
    unfortunately, luckily, finally, currently, these days, nowadays, originally, personally,
    just so you know, for the record, to be honest, tbh, guess what,
    (?:big|good|bad|great|exciting|quick|small|life) (?:news|update), update, news, correction,
    my (?:mistake|bad), scratch that, oops, wait, (?:it )?turns out, I meant(?: to say)?(?= I\b),
    (?:please )?(?:remember|note)(?: that)?, as of now, did I (?:tell you|mention)(?: that)?,
    I found out(?: that)?, at the moment, right now, just, a+nd, so+, a+h, u[hm], hmm+, ugh, omg,
    lol, haha, wow, yay, nah, alright, basically, heads up, fun fact, plot twist, reminder, ps,
    fwiw, for (?:context|reference|background|what it is worth), as you know, (?:as|like) I said,
    (?:can|could|would|will) you(?= (?:please )?(?:remember|note) that)"""
)
_OPENER = re.compile(f"^(?:{_OPENERS.pattern}[,:!]? )+", re.IGNORECASE)
# "Long story short, I…" only opens a clause, but "In the game, I…" says where it holds.
_ASIDE = re.compile(
    r"(?!(?:in|on|at|as|for|from|with|when|once|until|before|after|during|according"
    r"|sometimes|occasionally|otherwise)\b)"
    r"(?:[a-z]+ ){0,3}[a-z]+, (?=I [a-z])",
    re.IGNORECASE,
)
_FILLERS = any_of(
    r"""right now, for now, now, currently, really, just, recently, always, actually, also, still,
    finally, officially, absolutely, totally, truly, honestly, already, happily, mostly, fluently,
    severely, deathly, mildly, highly, very much, so much, very, super, quite, kind of, kinda,
    a lot, these days, nowadays, at the moment, again, as well, too, though, instead, later, then,
    originally, (?:full|part).time, remotely, for good, after all, any ?(?:more|longer), there$,
    since(?= [a-z]+ed\b), so far, at all, by the way, btw, fyi, tbh, lol, haha, for a while,
    on the side,
    (?:on|at) (?:the )?weekends, in my (?:spare|free) time"""
)
_FILLER = re.compile(f" {_FILLERS.pattern}(?!-)")  # in lower case: "Super Mario" is a name


def spelt_out(clause: str) -> str:
    """A clause with contractions spelt out, and no emoji, opening words or closing punctuation."""
    clause = clause.replace("\u2019", "'")
    for pattern, replacement in _SPELLINGS:
        clause = pattern.sub(replacement, clause)
    clause = _OPENER.sub("", clause.strip(' .!?,:"\u2026'))
    aside = _ASIDE.match(clause)
    return clause[aside.end() :] if aside and not time_phrases(aside[0]) else clause


def plain(clause: str) -> tuple[str, tuple[TimePhrase, ...]]:
    """A spelt-out clause in a label's words and without its times; and those times."""
    clause = paraphrased(clause if time_phrases(clause) else _without_fillers(paraphrased(clause)))
    times = time_phrases(clause)
    for phrase in times:
        clause = re.sub(rf"(?:\b(?:back|on|early|as of) )?{re.escape(phrase.wording)}", "", clause)
    return paraphrased(_without_fillers(clause.replace(" ,", ","))), times


def _without_fillers(clause: str) -> str:
    """A clause without "now", "really" and the like, which add nothing to who does what."""
    return " ".join(_FILLER.sub("", _OPENER.sub("", clause.strip(" ,"))).split()).strip(" ,")
