"""Whether a proposal holds, has ended, is planned or is denied, where its clause plainly says."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from hitherto.errors import InvalidError
from hitherto.extractors.checks.words import has_phrase
from hitherto.extractors.proposals import Briefing, Proposal
from hitherto.nlp.dates.narrative import is_time, time_phrases
from hitherto.nlp.dates.phrases import tense_of
from hitherto.nlp.english import cues
from hitherto.nlp.english.relevance import stems_of

_LOOKS_AHEAD = re.compile(
    r"\b(?:plan|book|offer|next|soon|upcoming|start|begin|schedul|sign|accept|appoint|due|intend"
    r"|expect|propos|announc|agree|decid|\w+ing\b|to [a-z])",
    re.IGNORECASE,
)
_MAY_DENY = re.compile(r"\b(?:no|nor|neither|den\w+|without|free|wrong|false|hate\w*)\b", re.I)
_IS_OFF = re.compile(r"cancel|\boff\b|withdr|fell|rescind", re.IGNORECASE)
_ANY_MORE = re.compile(r"no longer|any ?more", re.IGNORECASE)
_FOR_GOOD = re.compile(r"\b(?:born|died|founded)\b")
_BETWEEN = frozenset("a an the at in to really actually been even currently".split())


def corrected_by_clause(proposal: Proposal, briefing: Briefing) -> Proposal:
    """The proposal with the status that its clause gives, where a small model has slipped.

    A denial that the text does not make raises `InvalidError`.
    """
    proposal = _as_a_beginning(_without_times_as_roles(proposal, briefing), briefing)
    if not cues.is_english(briefing.turn.text):
        return proposal
    said, sentence = proposal.said, proposal.sentence
    ends = any(cue.search(sentence) for cue in (cues.NEGATION, cues.STOPS, cues.CALLS_OFF))
    if proposal.status == "negated" and not (ends or _MAY_DENY.search(sentence)):
        raise InvalidError("the message does not deny this")
    if proposal.over:
        in_the_present = not (proposal.end or time_phrases(said) or tense_of(said) == "past")
        return replace(proposal, over=False) if in_the_present and not ends else proposal
    if proposal.status in ("actual", "planned") and _is_denied(proposal, briefing):
        stopped = _ANY_MORE.search(said)
        return replace(proposal, over=True) if stopped else replace(proposal, status="negated")
    called_off = cues.CALLS_OFF.search(said) and _IS_OFF.search(said)
    if proposal.status in ("actual", "planned") and called_off:
        label_says_so = _IS_OFF.search(proposal.label or "")
        return proposal if label_says_so else replace(proposal, status="cancelled")
    ahead = cues.INTENDS.search(sentence) or _LOOKS_AHEAD.search(sentence) or time_phrases(sentence)
    if proposal.status == "planned" and not (
        ahead or (proposal.start and is_time(f"on {proposal.start}"))
    ):
        return replace(proposal, status="actual", kind="fact")
    return proposal


def ended_if_past(proposal: Proposal, others: Sequence[Proposal], briefing: Briefing) -> Proposal:
    """The proposal as ended, if it is an exclusive fact that a document puts in the undated past.

    It would otherwise be today's, and close all the dated ones. One that tells of a beginning
    stands, unless the story goes on to another.
    """
    predicate, said = briefing.predicate_of(proposal), proposal.said
    if not (briefing.document and predicate and predicate.one and proposal.status == "actual"):
        return proposal
    past = tense_of(said) == "past" and not cues.PERFECT.search(said)
    for_good = tense_of(predicate.label.words) == "past" or _FOR_GOOD.search(said)
    if proposal.start or time_phrases(said) or not past or for_good:
        return proposal
    followed = any(p.predicate == predicate.id and p.position > proposal.position for p in others)
    return replace(proposal, over=True) if followed or not cues.BEGINS.search(said) else proposal


def _without_times_as_roles(proposal: Proposal, briefing: Briefing) -> Proposal:
    """The proposal without optional roles that hold only a time: "since 2021" is no job title."""
    predicate = briefing.predicate_of(proposal)
    times = {
        name
        for name, role in (predicate.roles.items() if predicate else ())
        if role.optional and role.type != "date" and is_time(str(proposal.fillers.get(name)))
    }
    return replace(proposal, fillers={n: f for n, f in proposal.fillers.items() if n not in times})


def _as_a_beginning(proposal: Proposal, briefing: Briefing) -> Proposal:
    """The proposal as a start, where it was marked as over but its clause tells of a beginning.

    "Moved to Lyon in May" is in the past, but living there need not be.
    """
    start, end = proposal.start, proposal.end
    begins = cues.BEGINS.search(proposal.said) and not cues.STOPS.search(proposal.sentence)
    if not (proposal.over and begins) or (start and end and start != end):
        return proposal
    if end and not has_phrase(proposal.said, end) and len(time_phrases(briefing.turn.text)) > 1:
        return proposal  # the end is from elsewhere in the text
    return replace(proposal, over=False, start=start or end, end=None)


def _is_denied(proposal: Proposal, briefing: Briefing) -> bool:
    """Whether "not" stands just before its object, or before the words of its label."""
    wording, terms = briefing.wording(proposal), briefing.others(proposal.terms)
    if cues.NEGATION.search(" ".join((wording, *terms))) or wording.strip() == "dislikes":
        return False
    own = stems_of(" ".join((wording, *terms[-1:])))
    for negation in cues.NEGATION.finditer(proposal.said):
        following = re.findall(r"[\w-]+", proposal.said[negation.end() :])[:3]
        governed = next((word for word in following if word.lower() not in _BETWEEN), "")
        if stems_of(governed) & own:
            return True
    return False
