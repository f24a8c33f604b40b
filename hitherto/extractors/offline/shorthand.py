"""What people say in a few words, where no label is spelt out: "I resigned", "I meant Lyon"."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from hitherto.extractors.proposals import Briefing, Extraction, Proposal
from hitherto.nlp.dates.narrative import TimePhrase, time_phrases
from hitherto.nlp.english import cues
from hitherto.nlp.english.clauses import JOKE, Clause
from hitherto.nlp.english.idioms import IDIOMS, wording_of
from hitherto.nlp.english.own_labels import label_of
from hitherto.nlp.english.relatives import NAME, relative_of

_Read = Callable[[Briefing], Extraction]

_ATTRIBUTE = re.compile(
    r"my (?:new |current )?(?P<name>(?P<favourite>favou?rite )?[a-z]+(?: [a-z]+)?) is "
    rf"(?P<value>(?:an? )?(?:{NAME}|\d\S*(?: [a-z]+)?|(?(favourite)[a-z]+(?: [a-z]+)?|(?!))))"
)
_PASSING = (
    "guess point question problem bad day name time turn mind heart flight train goal".split()
)
_QUITS = re.compile(
    r"(?:I (?:have )?)?(?:(?:quit|left|lost) (?:my|the) job|quit|resigned|retired"
    r"|(?:was|got|been) (?:laid off|fired))(?: after .+)?"
    r"|my last day(?: at work)? (?:is|was|will be)(?: on)?",
    re.IGNORECASE,
)
_GRADUATES = re.compile(r"(?:I (?:have )?)?(?:graduated|dropped out)", re.IGNORECASE)
_GIVES_UP = re.compile(r"I (?:have )?(?:gave up|given up|am done with|stopped|quit) ([^{}]+)")
_DIED = re.compile(rf"({NAME}) (?:has )?(?:died|passed away)")
_MEANT = re.compile(
    r"(?:(?:I meant(?: to say)?|make that|[Ii]t is|that should be) |(?=.+ not ))"
    r"((?:\S+ ){0,3}?\S+?)(?:,? not (.+))?"
)
_LEAD = re.compile("^(?:on|in|since|from|until) ")


def attribute(text: str, clause: Clause) -> Iterator[Proposal]:
    """The proposal for an attribute: "my phone plan is Basic", "my favourite colour is green"."""
    found = _ATTRIBUTE.fullmatch(text)
    if found and found["name"].split()[-1] not in _PASSING and not relative_of(found["name"]):
        label = label_of(f"my {found['name']}", "is", found["value"])
        yield Proposal(clause.sentence, label=label, clause=clause)


def bare_ending(
    text: str, clause: Clause, times: Sequence[TimePhrase], briefing: Briefing
) -> Iterator[Proposal]:
    """The endings in "I resigned" or "I've given up coffee". Only the graph can tell of what."""
    end = times[0].wording if len(times) == 1 else None
    ending = Proposal(clause.sentence, end=end, over=True, only_ends=True, clause=clause)

    def of(wording: str, *terms: str) -> Iterator[Proposal]:
        for predicate in briefing.ontology.predicates.values():
            if IDIOMS.get(wording_of(predicate)) is IDIOMS[wording]:
                fillers: dict[str, object] = dict(zip(predicate.roles, terms, strict=False))
                yield replace(ending, predicate=predicate.id, fillers=fillers)

    if _QUITS.fullmatch(text) and (end or "last day" not in text):
        yield from of("works at", "I")
    elif _GRADUATES.fullmatch(text):
        yield from of("studies at", "I")
    elif gone := _GIVES_UP.fullmatch(text):
        yield replace(ending, label=f"{{I}} gave up {{{gone[1]}}}")
    elif dead := _DIED.fullmatch(text):
        yield from of("has a pet named", "I", dead[1])


def correction(text: str, clause: Clause, briefing: Briefing, read: _Read) -> Iterator[Proposal]:
    """The proposals for a correction such as "I meant Lyon": the mistaken, then the right.

    The word is put right in the speaker's last turn, which is then `read` again.
    """
    meant = _MEANT.fullmatch(text)
    if not (meant and briefing.preceding and cues.CORRECTS.search(briefing.turn.text)):
        return
    right, wrong, old = meant[1], meant[2], _proposals(briefing.preceding, briefing, read)
    if wrong is None and time_phrases(f"on {right}"):
        times = time_phrases(briefing.preceding)
        right, wrong = _LEAD.sub("", right), len(times) == 1 and _LEAD.sub("", times[0].wording)
    elif wrong is None and len(old) == 1 and len(old[0].terms) > 1:
        wrong = old[0].terms[1]
    new = _proposals(briefing.preceding.replace(wrong, right), briefing, read) if wrong else []
    for before, after in zip(old, new, strict=True) if len(new) == len(old) else ():
        if before.said != after.said:
            yield _said_in(clause, replace(before, mistaken=True))
            yield _said_in(clause, after)


def joke(clause: Clause, briefing: Briefing, read: _Read) -> Iterator[Proposal]:
    """The speaker's last turn as mistaken proposals, if this one opens with "just kidding"."""
    owned = JOKE.search(clause.text)
    if owned and clause.start + owned.start() < len("haha, ok, "):
        for proposal in reversed(_proposals(briefing.preceding, briefing, read)):
            yield _said_in(clause, replace(proposal, mistaken=True))


def _proposals(turn: str, briefing: Briefing, read: _Read) -> list[Proposal]:
    """What an earlier turn says when it is read alone."""
    again = replace(briefing.with_text(turn), earlier=(), preceding="")
    return list(read(again).proposals.values())


def _said_in(clause: Clause, proposal: Proposal) -> Proposal:
    """A proposal of an earlier turn, with a clause of this one as its quote."""
    return replace(proposal, quote=clause.sentence, clause=clause._replace(text=proposal.said))
