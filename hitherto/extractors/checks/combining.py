"""Joining a model's proposals with what the offline extractor reads in the same text."""

from __future__ import annotations

from dataclasses import replace

from hitherto.errors import quoted
from hitherto.extractors.checks.grounding import grounded
from hitherto.extractors.checks.words import has_phrase, share_named
from hitherto.extractors.english.idioms import CONTRARIES, IDIOMS, wording_of
from hitherto.extractors.offline import extractor as offline_extractor
from hitherto.extractors.proposals import SELF, Extraction, Proposal, Reading


def checked(found: Extraction, reading: Reading) -> Extraction:
    """What a model proposed, held against the text, and with the clauses that it missed."""
    both = _combined(grounded(found, reading), offline_extractor.read(reading), reading)
    return _with_corrections(both, reading)


def _with_corrections(found: Extraction, reading: Reading) -> Extraction:
    """A mistaken statement is corrected, and not retracted, if one proposal takes its place."""
    proposals, changes = dict(found.proposals), []
    for change in found.changes:
        wrong = (
            reading.known[change.known - 1] if change.known and change.how == "mistaken" else None
        )
        heirs = [
            number
            for number, p in proposals.items()
            if wrong
            and (p.predicate or "") == wrong.predicate
            and p.status in ("actual", "planned")
            and not (p.mistaken or p.corrects)
        ]
        if len(heirs) == 1:
            proposals[heirs[0]] = replace(proposals[heirs[0]], corrects=change.known)
            proposals = {number: p for number, p in proposals.items() if not p.mistaken}
        else:
            changes.append(change)
    return replace(found, proposals=proposals, changes=changes)


def _combined(model: Extraction, offline: Extraction, reading: Reading) -> Extraction:
    """The patterns match whole clauses, so they are the surer of tense and denial where they match.

    The model is the surer of which predicate an idiom means, and of everything else.
    """
    proposals, dropped = dict(model.proposals), list(model.dropped)
    unused = max(proposals, default=0) + 1000  # a link may name a number that was dropped
    for number, read in offline.proposals.items():
        twins = {
            n: p
            for n, p in model.proposals.items()
            if n in proposals and _same_terms(p, read, reading)
        }
        same = [n for n, p in twins.items() if p.predicate == read.predicate]
        rivals = [n for n, p in twins.items() if n not in same and _gives_way(p, read, reading)]
        if same and not read.mistaken:
            proposals[same[0]] = _joined(proposals[same[0]], read)
        elif rivals or not (twins or _covered(read, model)):
            proposals[rivals[0] if rivals else unused + number] = read
        for n, own in model.proposals.items():
            if n in proposals and n not in twins and _is_detail_of(own, read):
                del proposals[n]
        for n in rivals:
            if same or n != rivals[0]:
                del proposals[n]
            if model.proposals[n].predicate:
                said = f"{model.proposals[n].predicate}, but it says {read.predicate}"
                dropped.append(f"{quoted(read.said)}: the model read it as {said}")
    changes = model.changes or offline.changes
    same_names = list(dict.fromkeys([*offline.same, *model.same]))
    return Extraction(proposals, changes, model.connections, same_names, dropped)


def _same_terms(model: Proposal, read: Proposal, reading: Reading) -> bool:
    """Whether they are from one sentence, and about the same thing."""
    if not (model.clause and read.clause and model.clause.sentence == read.clause.sentence):
        return False
    speaker = (*SELF, reading.turn.speaker.lower())
    theirs = " ".join([*model.terms, model.label or ""])
    ours = [term for term in read.terms[:2] if term.lower() not in speaker]
    if not ours:
        return model.clause.start == read.clause.start
    spoken = any(term.lower() in speaker for term in model.terms[:2])
    named = [
        share_named(theirs, term) >= 0.5 or any(share_named(term, t) == 1 for t in model.terms)
        for term in ours
    ]
    return all(named) and (spoken or len(ours) == len(read.terms[:2]))


def _gives_way(model: Proposal, read: Proposal, reading: Reading) -> bool:
    """Whether the offline reading replaces one of the model's that has another predicate."""
    predicates = reading.ontology.predicates
    if read.only_ends or model.corrects or model.alongside:
        return False
    if read.predicate is None:  # "I consult for Initech" is no job that closes another
        forced = predicates.get(model.predicate or "")
        return bool(
            forced and forced.one and wording_of(forced) in IDIOMS
        ) and "teaches" not in str(read.label)
    if model.predicate is None:
        return model.kind != "event" or model.status != "actual"
    ours, theirs = (predicates.get(p.predicate or "") for p in (read, model))
    assert ours
    if theirs and CONTRARIES.get(wording_of(ours)) == wording_of(theirs):
        return model.status == "actual" and not model.over and read.status == "actual"
    return share_named(read.said, wording_of(ours)) == 1 and len(model.terms) <= len(read.terms)


def _is_detail_of(model: Proposal, read: Proposal) -> bool:
    """Whether a label of its own only says an optional role, as "is a nurse" does of a job."""
    if model.predicate or not (
        model.clause and read.clause and model.clause.start == read.clause.start
    ):
        return False
    return any(share_named(model.label or "", detail) == 1 for detail in read.terms[2:])


def _covered(read: Proposal, model: Extraction) -> bool:
    """A label of its own is added only for a clause that the model passed over."""
    clauses = (p.clause.start for p in model.proposals.values() if p.clause)
    return read.predicate is None and read.clause is not None and read.clause.start in clauses


def _joined(model: Proposal, read: Proposal) -> Proposal:
    if model.corrects or model.mistaken or model.status == "hypothetical":
        return model
    # A small model may give a start as an end, or an end as a start.
    start, end = (
        None if given and other and has_phrase(other, given) else given
        for given, other in ((model.start, read.end), (model.end, read.start))
    )
    return replace(
        model,
        fillers=read.fillers | model.fillers
        if read.terms[:1] == model.terms[:1] or len(read.terms) > len(model.terms)
        else model.fillers,
        start=read.start or start,
        end=read.end or end,
        over=read.over or (model.over and bool(end)),
        status=read.status,
        importance=max(model.importance, read.importance)
        if 1 <= model.importance <= 10
        else model.importance,
        clause=read.clause,
    )
