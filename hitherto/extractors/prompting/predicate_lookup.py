"""Which declared predicate a model's verb means, where the text has the predicate's own name."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace

from hitherto.extractors.checks.words import squeezed
from hitherto.extractors.prompting.offering import slots_of
from hitherto.extractors.proposals import Briefing, Proposal
from hitherto.nlp.english.relevance import stems_of
from hitherto.nlp.english.verbs import third_person
from hitherto.nlp.sentences import SENTENCE_END
from hitherto.ontology.schema.predicate import Predicate

_BECAME = stems_of("became")
_AN_OBJECT = r"(?!(?:it|them|him|her|there|here|and|or|too)\b)\w"


def predicate_for(verb: str, object: str, briefing: Briefing) -> Predicate | None:
    """The predicate of that name, or the one that the text has in the verb's place.

    "Promotion" or "became" is `promoted_to`, if the text has "promoted to" and the object.
    """
    first, joint, rest = verb.lower().replace(" ", "_").partition("_")
    names = (verb, first + joint + rest, third_person(first) + joint + rest)
    for declared in filter(None, map(briefing.ontology.named, names)):
        if declared.id in briefing.ontology.predicates:
            return declared
    stems = stems_of(verb)
    named = _named_before(object, briefing.turn.text, briefing) if stems else []
    return next((p for p in named if stems in (stems_of(p.name), _BECAME)), None)


def with_intended_predicate(
    proposal: Proposal, others: Collection[Proposal], briefing: Briefing
) -> Proposal | None:
    """The proposal put right, if it joins one of a sentence's verbs to the object of another.

    "She was appointed envoy and promoted to major" does not say that she was appointed major.
    """
    given = briefing.predicate_of(proposal)
    if given is None or len(proposal.terms) != 2:
        return None
    subject, named = proposal.terms
    sentences = map(squeezed, SENTENCE_END.split(briefing.turn.text))
    text = "\n".join(sentence for sentence in sentences if squeezed(named) in sentence)
    if text.count(squeezed(named)) != 1 or not _is_followed(given, _AN_OBJECT, text):
        return None
    for meant in _named_before(named, text, briefing):
        slots = slots_of(meant)
        told = any(p.predicate == meant.id and named in p.terms for p in others)
        if slots.object and not (told or slots.subject.many or slots.object.many):
            fillers: dict[str, object] = {slots.subject.id: subject, slots.object.id: named}
            return replace(proposal, predicate=meant.id, fillers=fillers)
    return None


def _named_before(object: str, text: str, briefing: Briefing) -> list[Predicate]:
    """The predicates whose names a text has just before an object."""
    text, pattern = squeezed(text), f"(?:(?:the|an?) )?{re.escape(squeezed(object))}"
    predicates = briefing.ontology.predicates.values() if object else ()
    return [predicate for predicate in predicates if _is_followed(predicate, pattern, text)]


def _is_followed(predicate: Predicate, pattern: str, text: str) -> bool:
    """Whether a text has a predicate's name, as words, just before a pattern."""
    words = predicate.name.replace("_", " ").lower()
    return words in text and bool(re.search(rf"\b{re.escape(words)} {pattern}", text))
