"""Joining a model's proposals with what the offline extractor reads in the same text.

The patterns match whole clauses, so they are the surer of tense and denial where they match. The
model is the surer of which predicate an idiom means, and of everything else.
"""

from __future__ import annotations

from dataclasses import replace

from hitherto.errors import quoted
from hitherto.extractors.checks.grounding import grounded
from hitherto.extractors.checks.words import has_phrase, is_named, is_named_apart, share_named
from hitherto.extractors.offline.extractor import read
from hitherto.extractors.proposals import Briefing, Extraction, Proposal
from hitherto.nlp.english.idioms import CONTRARIES, IDIOMS, wording_of
from hitherto.nlp.english.relatives import relative_of
from hitherto.nlp.english.relevance import relevance, stems_of

_UNLINKED = 1000  # added proposals are numbered from here, beyond any that a link could name


def checked(found: Extraction, briefing: Briefing, *, complete: bool) -> Extraction:
    """A model's proposals, checked against the text and joined with the offline extractor's.

    With `complete`, they gain the clauses that the model missed. Without, what it left out was left
    out on purpose, and the patterns only put its tenses and times right.
    """
    offline = read(briefing)
    model = grounded(found, offline, briefing)
    proposals, dropped = dict(model.proposals), list(model.dropped)
    for number, matched in offline.proposals.items():
        dropped += _add_or_join(matched, _UNLINKED + number, proposals, briefing, complete)
    cancels = model.changes or any(p.status == "cancelled" for p in proposals.values())
    relatives = filter(None, (relative_of(term) for p in proposals.values() for term in p.terms))
    named = [(f"my {r.tie}", r.name) for r in relatives if r.name and not r.owner]
    same = list(dict.fromkeys([*offline.same, *named, *model.same]))
    changes = model.changes if cancels or not complete else offline.changes
    combined = Extraction(proposals, changes, model.links, same, dropped)
    return _with_corrections(combined, briefing)


def _add_or_join(
    matched: Proposal,
    number: int,
    proposals: dict[int, Proposal],
    briefing: Briefing,
    complete: bool,
) -> list[str]:
    """Add an offline proposal to the model's, or join it to one that says the same.

    Returns a reason for each declared predicate of the model's that it displaced.
    """
    model = {n: p for n, p in proposals.items() if n < _UNLINKED and p.sentence == matched.sentence}
    twins = {n: p for n, p in model.items() if _has_the_terms(p, matched, briefing)}
    same = [
        n for n, p in twins.items() if p.predicate == matched.predicate and not matched.mistaken
    ]
    if same:
        twin = proposals[same[0]]
        importance = max(twin.importance, matched.importance) if complete else twin.importance
        proposals[same[0]] = _joined(replace(twin, importance=importance), matched)
    if not complete:
        return []
    rivals = [n for n, p in twins.items() if n not in same and _gives_way(p, matched, briefing)]
    details = [n for n, p in model.items() if n not in twins and _is_a_detail(p, matched)]
    for displaced in (*rivals, *details):
        del proposals[displaced]
    # A label of its own is added only for a clause that the model passed over.
    passed_over = matched.predicate or all(p.position != matched.position for p in model.values())
    if not same and (rivals or (passed_over and not twins)):
        proposals[rivals[0] if rivals else number] = matched
    return [
        f"{quoted(matched.said)}: it does not say `{briefing.name_of(model[n])}`"
        for n in rivals
        if model[n].predicate
    ]


def _has_the_terms(model: Proposal, matched: Proposal, briefing: Briefing) -> bool:
    """Whether two proposals from one sentence have the same subject and object."""
    ours, theirs = briefing.others(matched.terms[:2]), "; ".join([*model.terms, model.label or ""])
    if not ours:
        return model.position == matched.position
    speaks = [len(briefing.others(p.terms[:2])) < len(p.terms[:2]) for p in (model, matched)]
    return speaks[0] >= speaks[1] and all(
        is_named_apart(theirs, term) or any(share_named(term, t) == 1 for t in model.terms)
        for term in ours
    )


def _gives_way(model: Proposal, matched: Proposal, briefing: Briefing) -> bool:
    """Whether the offline proposal replaces one of the model's that has another predicate."""
    ours, theirs = briefing.predicate_of(matched), briefing.predicate_of(model)
    if matched.only_ends or model.corrects or model.alongside:
        return False
    if ours is None:  # "I consult for Initech" is no job that closes another, but teaching is
        forced = theirs and theirs.one and wording_of(theirs) in IDIOMS
        return bool(forced) and "teaches" not in str(matched.label)
    word_for_word = share_named(matched.said, wording_of(ours)) == 1
    if theirs is None:  # it gives way unless it is an event, or takes an idiom in another sense
        own = briefing.wording(model)
        echoes = not stems_of(own) or is_named(matched.said, own)
        akin = relevance(own, [stems_of(ours.label.words)])[0] > 0
        happened = (model.kind, model.status) == ("event", "actual")
        return (word_for_word or echoes or akin) and not happened
    if CONTRARIES.get(wording_of(ours)) == wording_of(theirs):
        return model.status == matched.status == "actual" and not model.over
    return word_for_word and len(model.terms) <= len(matched.terms)


def _is_a_detail(model: Proposal, matched: Proposal) -> bool:
    """Whether a label of its own only says an optional role, as "is a nurse" does of a job."""
    told = any(share_named(model.label or "", detail) == 1 for detail in matched.terms[2:])
    return told and model.position == matched.position


def _joined(model: Proposal, matched: Proposal) -> Proposal:
    """The model's proposal, with the times, status and further roles that the patterns found."""
    if model.corrects or model.mistaken or model.status == "hypothetical":
        return model
    # A small model may give a start as an end, or an end as a start.
    start, end = (
        None if given and other and has_phrase(other, given) else given
        for given, other in ((model.start, matched.end), (model.end, matched.start))
    )
    return replace(
        model,
        fillers=matched.fillers | model.fillers,
        start=matched.start or start,
        end=matched.end or end,
        over=matched.over or (model.over and bool(end)),
        status=matched.status,
        kind=matched.kind,
        replaced_by=matched.replaced_by,
        clause=matched.clause,
    )


def _with_corrections(found: Extraction, briefing: Briefing) -> Extraction:
    """Turn a retraction into a correction, where just one proposal takes the statement's place."""
    proposals, changes = dict(found.proposals), []
    for change in found.changes:
        wrong = briefing.known[change.known - 1] if change.known else None
        replacements = [
            number
            for number, p in proposals.items()
            if wrong
            and (p.predicate or "") == wrong.predicate
            and p.status in ("actual", "planned")
            and not (p.mistaken or p.corrects)
        ]
        if change.how == "mistaken" and len(replacements) == 1:
            proposals[replacements[0]] = replace(proposals[replacements[0]], corrects=change.known)
            proposals = {number: p for number, p in proposals.items() if not p.mistaken}
        else:
            changes.append(change)
    return replace(found, proposals=proposals, changes=changes)
