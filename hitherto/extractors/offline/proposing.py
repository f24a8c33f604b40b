"""From a matched clause to proposals: its times as bounds, and the members of any list."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hitherto.extractors.offline.label_matching import LabelMatch, filler, match
from hitherto.extractors.proposals import Proposal
from hitherto.nlp.dates.narrative import TimePhrase
from hitherto.nlp.english import cues
from hitherto.nlp.english.clauses import Clause
from hitherto.nlp.english.idioms import IMPORTANCE, OWN_LABELS, wording_of
from hitherto.nlp.english.own_labels import label_of
from hitherto.nlp.english.relatives import NAME
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.schema.predicate import Predicate

OWN = [Predicate(Declare("own", "fact", label=label)) for label in OWN_LABELS]
"""They are matched as declared predicates are, and give labels of their own."""

_ANY_LONGER = re.compile(r"\bany ?(?:more|longer)\b")
_COULD_BE_ANYTHING = re.compile(r"\b(?:left|leav\w+|sold)\b", re.IGNORECASE)
_LIST = re.compile(r"(?:, [^,]+)*(?:,? and |,(?= not )).+")


def proposals_of(
    found: LabelMatch,
    clause: Clause,
    times: Sequence[TimePhrase],
    predicates: Sequence[Predicate],
    caseless: bool,
) -> Iterator[Proposal]:
    """The proposals for a match, and then for the rest of any list.

    A list may be "Dutch, Greek and Thai", or "tea, not coffee".
    """
    yield from _proposal(found, clause, times)
    name, last = [*found.fillers.items()][-1]
    role, subject = found.predicate.roles[name], next(iter(found.fillers.values()))
    for item in re.split(r",? and |, ", found.rest)[1:]:
        other = item.removeprefix("not ")
        value = filler(role, other, str(last)[0].isupper(), caseless)
        listed = found._replace(fillers=found.fillers | {name: value}, rest="")
        if second := match(f"{subject} {item}", predicates, caseless):
            yield from _proposal(second, clause, ())
        elif not (value and _LIST.fullmatch(found.rest) and len(other.split()) < 3):
            return
        elif other != item:
            yield from _proposal(listed._replace(aspect="denied"), clause, ())
        elif not (found.predicate.one or role.takes_value):
            yield from _proposal(listed, clause, times)


def _proposal(found: LabelMatch, clause: Clause, times: Sequence[TimePhrase]) -> Iterator[Proposal]:
    """The proposal for a match, with each time as the bound that its aspect makes it."""
    when = {phrase.kind: phrase.wording for phrase in times}
    if len(when) < len(times):
        when = {}  # two times of a kind, and nothing says which is meant
    start, end, point = when.get("start") or when.get("range"), when.get("end"), when.get("point")
    said = replace(_undated(found, clause), start=start, end=end)
    no_longer = found.aspect == "denied" and _ANY_LONGER.search(clause.text)
    match "stopped" if no_longer else found.aspect:
        case "will stop" if not (start or end or point):
            return
        case "stopped" | "will stop":
            # One can leave a town or a party as well as a job.
            about_work = cues.WORK.search(clause.sentence)
            unsure = _COULD_BE_ANYTHING.search(clause.text) and not about_work
            named = re.match(rf" for (?:the )?({NAME})", found.rest)
            successor = named[1] if named else None
            ending = replace(said, start=None, end=end or point or start, over=True)
            yield replace(ending, only_ends=bool(unsure), replaced_by=successor)
        case "denied":
            yield replace(said, status="negated")
        case "planned":
            yield replace(said, start=start or point, status="planned")
        case "held":  # "in 2019" is some time within the fact, and neither of its bounds
            yield replace(said, end=end or (start and when.get("length")), over=True)
        case "holds":
            length = when.get("length") if cues.PERFECT.search(clause.text) else None
            yield replace(said, start=start or length)
        case _:
            yield replace(said, start=start or point)


def _undated(found: LabelMatch, clause: Clause) -> Proposal:
    wording = wording_of(found.predicate)
    if found.predicate in OWN:
        subject, other = map(str, found.fillers.values())
        return Proposal(clause.sentence, label=label_of(subject, wording, other), clause=clause)
    said = Proposal(clause.sentence, found.predicate.id, found.fillers, clause=clause)
    return replace(said, importance=IMPORTANCE.get(wording, said.importance))
