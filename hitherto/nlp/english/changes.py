"""Whether a clause tells of a change to something that was stated before. It reads English.

A cue must govern the thing: "I quit Acme" is a change of job, and "I quit smoking at Acme" is not.
The words of the clause are replaced by their parts in the earlier statement (`SUBJECT`, `VALUE`,
`NOUN`, `VERB`), or by `NAME` or `TIME`, so that one set of patterns serves every statement.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from hitherto.nlp.dates.phrases import tense_of
from hitherto.nlp.dates.written import WEEKDAYS
from hitherto.nlp.english.idioms import SOFTWARE
from hitherto.nlp.english.topics import PHRASE_END, TOPICS, Topic
from hitherto.nlp.keywords import keywords_of
from hitherto.nlp.search_terms import terms
from hitherto.nlp.sentences import SENTENCE_END
from hitherto.ontology.time.period import MONTHS

Actor = Literal["speaker", "subject", "he or she", "anyone"]
"""Whose change it is. It is anyone's where the thing itself changes, as in "Acme closed"."""

_LONGEST = 2000  # characters of a message
_MOST_CACHED = 20_000
_CLAUSE_END = re.compile(r"[,;:()\u2014]| - | (?:but|because|(?:so|and)(?= (?:I|we|my)\b))\b")
_WORD = re.compile(r"'s\b|\w+")
_CONTRACTIONS = {"n't": " not", "'m": " am", "'ve": " have", "'re": " are", "'d": " would"}
_CONTRACTION = re.compile("|".join(_CONTRACTIONS))
_TIMES = frozenset(name.lower() for name in (*WEEKDAYS, *MONTHS))

_ENDED = "quit quitting stopped cancelled canceled sold ended ditched closed"
_PUT_DOWN = "left leaving dropped lost"
"""These end a thing only if no place follows, as one does in "I left the car at home"."""
_REPLACED = "switched changed replaced upgraded downgraded swapped traded migrated switching"
_NOWADAYS = "now|these days|nowadays|instead|currently|going forward"
REPLACING_WORDS = frozenset(terms(_REPLACED))
CUE_WORDS = frozenset(
    terms(
        f"""{_ENDED} {_PUT_DOWN} {_REPLACED} now days nowadays instead currently forward new
        different another former ex longer anymore more gave given done used moved rid over off
        expired eliminated died passed fell bankrupt shut"""
    )
)
"""A message that changes something outside the patterns of `TOPICS` has one of these."""

_GAP = r"(?:(?!(?:at|in|on|by|for|with|and|to|from|your|his|her|their)\b)\w+ )"
_THING = rf"{_GAP}{{0,3}}?(?:NOUN|VALUE)(?! (?:early|late|at \d)){PHRASE_END}"
# "I quit Acme", "I no longer drink coffee"
_ENDING = re.compile(
    rf"\b(?:(?:{'|'.join(_ENDED.split())}|g[ai]ven? up|done with|got rid of"
    rf"|moved (?:away from|out of|off|from)) (?:(?:\w+ing (?:at |for |in |to )?|(?!an? ))"
    rf"{_THING}|VERB)"
    rf"|(?:{'|'.join(_PUT_DOWN.split())}) (?!the NOUN){_THING}(?! (?:at|in|on) (?!VALUE|TIME|\d))"
    rf"|(?:{'|'.join(_REPLACED.split())}) (?:(?:away )?from )?{_THING}"
    r"|(?:no longer|(?<!am )(?<!get )used to) (?:\w+ ){0,3}?(?:VALUE|NOUN|VERB)"
    r"|(?:do |does )?not (?:\w+ ){0,3}?(?:VALUE|NOUN|VERB)(?: \w+){0,3} (?:any ?more|any longer)"
    r"|(?:former|ex) NOUN)\b"
)
# "Acme shut down", "The trip is off"
_ENDING_ITSELF = re.compile(
    r"\b(?:(?P<value>^(?:the )?VALUE)|NOUN)(?: to \w+)? (?:has |just |is |was |got |been |'s )*"
    r"(?:changed|ended|expired|eliminated|died|passed away|cancell?ed"
    r"|called off|fell through|went bankrupt"
    r"|shut down|closed down|(?<=is )(?:over|off) *$)"
)
# "My new manager", "I switched to the Plus plan"
_ARRIVAL = re.compile(
    rf"\b(?:(?:new|different|another) (?:NAME |NOUN )?NOUN(?! for| to){PHRASE_END}"
    rf"|(?:{'|'.join(_REPLACED.split())}|moved) (?:over )?to {_GAP}{{0,3}}?NOUN{PHRASE_END})"
)
# "I drink water", "My manager is Tom": a change only with a word such as "now"
_STATE = re.compile(
    r"\b(?:VERB (?!to\b)|NOUN (?:is|are) (?:now )?(?:an? |the )?(?:NAME|\d)"
    rf"|(?:the|an?) (?:NAME|\d+) NOUN{PHRASE_END})"
)
_ANY_REPLACEMENT = re.compile(
    rf"\b(?:{'|'.join(_REPLACED.split())}) (?:it |them |over )?(?:to|for|with)\b"
)
_LATELY = re.compile(rf"\b(?:(?<!right )(?<!for )(?:{_NOWADAYS}))\b")
# "I work at Acme now" names the same value, and so changes nothing
_AGREES = re.compile(r"\b(?:to|at|in|for|on|is|am|an?|new|VERB) (?:the )?VALUE\b")
_DOUBT = re.compile(
    r"\b(?:if|when|whether|unless|not|never|no|nearly|almost|might|may|maybe|could|would|should"
    r"|wish|want\w*|need\w*|hop(?:e|ing)|think(?:ing)? (?:of|about)|consider\w*|dream\w*|look\w*"
    r"|appl(?:y|ied|ying)|interview\w*|imagine|suppose|still)\b"
)
# What may stand between a cue and the person whom it is said of
_BEFORE_THE_VERB = re.compile(
    r"(?:\b(?:just|finally|recently|already|actually|officially|also|now|currently|so|well|oh|yes"
    r"|today|yesterday|last|this|week|month|year|TIME|am|is|are|was|were|be|been|has|have|had|got"
    r"|get|getting|start\w*|found|landed|took|accepted|bought|love|loving|an?|the|at|in|into|on"
    r"|to|ll|will|going|decided|moved|switched|NOUN|s)\b|[' ])*$"
)
_ACTORS: dict[str, Actor] = {
    **dict.fromkeys(("", "i", "we", "my", "our"), "speaker"),
    **dict.fromkeys(("he", "she", "his", "her"), "he or she"),
    "SUBJECT": "subject",
}


@dataclass(frozen=True)
class Remark:
    """A stretch of a message between two pauses, which may be less than a clause."""

    text: str
    sentence: str

    @cached_property
    def words(self) -> list[tuple[str, str]]:
        """Each word as written, with its search term. A stop word's term is empty."""
        text = self.text.replace("\u2019", "'")
        plain = _CONTRACTION.sub(lambda found: _CONTRACTIONS[found[0]], text)
        return [(word, "".join(terms(word))) for word in _WORD.findall(plain)]

    @property
    def names(self) -> frozenset[str]:
        """The terms of its proper names and numbers."""
        return frozenset(term for word, term in self.words[1:] if term and not word[0].islower())


def remarks_of(text: str) -> Iterator[Remark]:
    """The remarks of a message, leaving out its questions, which change nothing."""
    for sentence in map(str.strip, SENTENCE_END.split(text[:_LONGEST])):
        if not sentence.endswith("?"):
            parts = filter(None, map(str.strip, _CLAUSE_END.split(sentence)))
            yield from (Remark(part, sentence) for part in parts)


class ChangeCue(NamedTuple):
    """A sign that a remark tells of a change: whose it is, and whether it names the old value."""

    actor: Actor
    names_the_value: bool


@dataclass(frozen=True)
class StatedTerms:
    """What a statement or a remark says is so, as search terms."""

    subject: frozenset[str]
    values: frozenset[str]
    nouns: frozenset[str] = frozenset()
    verbs: frozenset[str] = frozenset()
    topics: tuple[Topic, ...] = ()
    exclusive: bool = True
    """Whether a new value would put an end to it, as a new job does and a new friend does not."""

    @staticmethod
    def of(
        remark: Remark, subject: frozenset[str], values: frozenset[str], exclusive: bool = True
    ) -> StatedTerms:
        """What a remark says of a subject: its topics, or failing those its own nouns and verbs."""
        plain = StatedTerms(subject, frozenset()).abstracted(remark)
        valued = StatedTerms(subject, values).abstracted(remark)
        topics = tuple(t for t in TOPICS if t.states.search(plain) or t.states.search(valued))
        if topics:
            nouns = frozenset(noun for topic in topics for noun in topic.nouns)
            return StatedTerms(subject, values, nouns, topics=topics)
        words = frozenset(keywords_of(remark.text)) - subject - values
        verbs = words & {
            term
            for (before, owner), (_, term) in pairwise(remark.words)
            if before.lower() in ("i", "we") or owner in subject
        }
        return StatedTerms(subject, values, words - verbs, verbs, (), exclusive)

    @staticmethod
    def said_in(remark: Remark, speaker: frozenset[str]) -> StatedTerms | None:
        """What a remark says is now so of its speaker, if it says anything of the kind."""
        opening = remark.words[0][0].lower() if remark.words else ""
        if opening not in ("i", "we", "my", "our") or tense_of(remark.text) == "future":
            return None
        return StatedTerms.of(remark, speaker, remark.names - speaker)

    @cached_property
    def words(self) -> frozenset[str]:
        """The terms by which a text touches on it."""
        kindred = {word for topic in self.topics for word in topic.words}
        return self.values | self.nouns | self.verbs | kindred

    @cached_property
    def change_words(self) -> frozenset[str]:
        """The terms of the phrases that tell of a change to it without naming it."""
        return frozenset(word for topic in self.topics for word in topic.change_words)

    def change_in(self, remark: Remark, near_in_meaning: bool = False) -> ChangeCue | None:
        """The change to this that a remark tells of, if it tells of one as a fact.

        If it is `near_in_meaning`, "I switched to …" will do without any of this one's words.
        """
        own = set(terms(remark.text))
        if not (
            own & self.change_words or (own & CUE_WORDS and (near_in_meaning or own & self.words))
        ):
            return None
        for text, found in self._cues(remark, near_in_meaning):
            before = text[: found.start()]
            if not _DOUBT.search(before) and (actor := _actor(before, found)):
                return ChangeCue(actor, "VALUE" in found[0])
        return None

    def _cues(self, remark: Remark, near_in_meaning: bool) -> Iterator[tuple[str, re.Match[str]]]:
        """Each match of a pattern for a change, with the abstracted text that it was found in."""
        text, plain = self.abstracted(remark), self.abstracted(remark, parts=False)
        tried = [(text, _ENDING), (text, _ENDING_ITSELF)]
        if self.exclusive:
            tried += [(plain, topic.changes) for topic in self.topics]
        if self.exclusive and not _AGREES.search(text):
            tried.append((text, _ARRIVAL))
            if _LATELY.search(plain):
                tried += [(text, _STATE), *((plain, topic.states) for topic in self.topics)]
            if near_in_meaning:
                tried.append((plain, _ANY_REPLACEMENT))
        for words, pattern in tried:
            for found in pattern.finditer(words):
                if not re.search(r"\b(?:to|in|into) VALUE", found[0]) or pattern is _ENDING:
                    yield words, found

    def abstracted(self, remark: Remark, parts: bool = True) -> str:
        """The remark in lower case, with placeholders for the subject, values, names and times.

        With `parts`, this one's nouns and verbs get placeholders too.
        """
        words: list[str] = []
        for place, (word, term) in enumerate(remark.words):
            if term in self.subject:
                word = "SUBJECT"
            elif term in self.values:
                word = "VALUE"
            elif parts and term in self.nouns:
                word = "NOUN"
            elif parts and term in self.verbs:
                word = "VERB"
            elif word[0].isupper() and word.lower() in _TIMES:
                word = "TIME"
            elif word.lower() in SOFTWARE and words[-2:] == ["moved", "to"]:
                word = "another"  # and no place
            else:
                word = "NAME" if place and term and word[0].isupper() else word.lower()
            if not (word.isupper() and words[-1:] == [word]):
                words.append(word)
        return " ".join(words)


class ChangeCache:
    """Caches the changes found in messages, since one recall after another asks for the same."""

    def __init__(self) -> None:
        self._found: dict[tuple[StatedTerms, str, bool], list[tuple[Remark, ChangeCue]]] = {}

    def changes_to(
        self, stated: StatedTerms, text: str, near_in_meaning: bool
    ) -> list[tuple[Remark, ChangeCue]]:
        """The remarks of a message that tell of a change to what was stated, each with its cue."""
        if (key := (stated, text, near_in_meaning)) not in self._found:
            if len(self._found) >= _MOST_CACHED:
                self._found.clear()
            self._found[key] = [
                (remark, change)
                for remark in remarks_of(text)
                if (change := stated.change_in(remark, near_in_meaning))
            ]
        return self._found[key]


def _actor(before: str, cue: re.Match[str]) -> Actor | None:
    """Who a cue is said of. One with nobody before it, as in "Got laid off", is the speaker's."""
    if cue.groupdict().get("value"):
        return "anyone"
    if re.search(r"\b(?:me|us)\b", cue[0]):
        return "speaker"
    words = _BEFORE_THE_VERB.sub("", before[-200:]).split() or [""]
    if words[-1] in ("and", "then"):  # it shares the subject of the verb before
        opening = words[0] if words[0] not in ("my", "our") else None
        return _ACTORS.get(opening or "?")
    return _ACTORS.get(words[-1])
