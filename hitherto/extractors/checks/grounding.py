"""Checking a model's proposals against the text: what it does not say is dropped or put right."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from hitherto.errors import InvalidError, quoted
from hitherto.extractors.checks import status
from hitherto.extractors.checks.values import is_miscopied
from hitherto.extractors.checks.words import (
    has_phrase,
    is_named,
    is_named_apart,
    share_named,
    squeezed,
)
from hitherto.extractors.proposals import (
    Briefing,
    Extraction,
    KnownStatement,
    Proposal,
    ProposedChange,
)
from hitherto.nlp.english import cues
from hitherto.nlp.english.clauses import Clause, clauses_of
from hitherto.nlp.english.relevance import relevance, stems_of

_CHANGE_CUES = (cues.STOPS, cues.CALLS_OFF, cues.NEGATION, cues.CHANGES, cues.CORRECTS, cues.BEGINS)
_SMALL_TALK = stems_of(
    "haha lol ok okay thanks thank hi hello hey bye great good nice cool yes yeah"
)
_OWNS_A_MISTAKE = re.compile(r"\bnever\b|\bnot\b|wrong|mistak", re.IGNORECASE)


def grounded(found: Extraction, offline: Extraction, briefing: Briefing) -> Extraction:
    """The proposals and changes that the text bears out, each with the clause that says it.

    The others are in `dropped`, with why. `offline` is what the patterns find in the same text.
    """
    source = _SourceText(briefing)
    proposals: dict[int, Proposal] = {}
    changes, dropped = [], list(found.dropped)
    for number, proposal in found.proposals.items():
        try:
            proposals[number] = source.checked(proposal)
        except InvalidError as error:
            dropped.append(f"{quoted(proposal)}: {error}")
    for number, proposal in list(proposals.items()):
        if whole := source.name_around(proposal, list(proposals.values())):
            del proposals[number]
            dropped.append(f"{quoted(proposal)}: its object is only a part of {quoted(whole)}")
    for change in found.changes:
        try:
            known = source.known(change.known or 0)
            said = [*proposals.values(), *offline.proposals.values()]
            changes.append(source.checked_change(change, known, said))
        except InvalidError as error:
            dropped.append(f"{quoted(change.quote)}: {error}")
            continue
        for number in [n for n, p in proposals.items() if source.repeats(p, known)]:
            if change.how != "happened":
                dropped.append(f"{quoted(proposals.pop(number))}: it repeats what has changed")
    told = list(proposals.values())
    proposals = {n: status.ended_if_past(p, told, briefing) for n, p in proposals.items()}
    return replace(found, proposals=proposals, changes=changes, dropped=dropped)


class _SourceText:
    """The text that proposals are checked against. A check that fails raises `InvalidError`."""

    def __init__(self, briefing: Briefing) -> None:
        self._briefing = briefing
        self._text = briefing.turn.text
        self._clauses = clauses_of(self._text)
        self._english = cues.is_english(self._text)

    def checked(self, proposal: Proposal) -> Proposal:
        """The proposal with its clause, and with the status that the clause gives it."""
        if proposal.corrects is not None:
            self.known(proposal.corrects)
        terms = self._briefing.others(proposal.terms)
        subject = self._briefing.others(proposal.terms[:1])
        objects = self._briefing.others(proposal.terms[1:])
        details = [*subject, *filter(None, (proposal.start, proposal.end))]
        details = details[:1] if objects else details
        clause = self._clause(proposal.quote, objects, details, self._briefing.wording(proposal))
        if clause.doubt and proposal.status != "hypothetical":
            raise InvalidError(f"the message has it only as {clause.doubt}")
        if clause.quoted and not subject and not self._briefing.document:
            raise InvalidError("the message has it only in someone else's words")
        located = replace(proposal, clause=clause)
        self._check_numbers(proposal)
        self._check_that_it_is_said(located, terms)
        located = status.corrected_by_clause(located, self._briefing)
        return replace(located, quote=proposal.quote or clause.sentence)

    def checked_change(
        self, change: ProposedChange, known: KnownStatement, said: Sequence[Proposal]
    ) -> ProposedChange:
        """The change with its clause. A mistake that the text does not admit is an ending."""
        clause = self._clause(change.quote, self._briefing.others(known.terms[1:]), [], known.text)
        if clause.doubt:
            raise InvalidError(f"the message has it only as {clause.doubt}")
        if change.how == "happened" and not self._could_fulfil(known):
            raise InvalidError(f"the message does not say that {quoted(known.text)} came true")
        if change.how != "happened" and self._english:
            self._check_ending(known, clause, [p for p in said if p.sentence == clause.sentence])
        owned = cues.CORRECTS.search(self._text) or _OWNS_A_MISTAKE.search(self._text)
        how = "ended" if change.how == "mistaken" and self._english and not owned else change.how
        return change._replace(how=how, clause=clause)

    def known(self, number: int) -> KnownStatement:
        """The statement that the model was shown under this number."""
        if not 1 <= number <= len(self._briefing.known):
            raise InvalidError(f"it refers to the known statement {number}, which was not shown")
        return self._briefing.known[number - 1]

    def repeats(self, proposal: Proposal, known: KnownStatement) -> bool:
        """Whether a proposal says that a known statement stands, and adds nothing to it."""
        if proposal.status not in ("actual", "planned") or proposal.over or proposal.corrects:
            return False
        words = (*self._briefing.others(proposal.terms), proposal.label or "", proposal.start or "")
        same = (proposal.predicate or "") == known.predicate
        return same and stems_of(" ".join(words)) <= stems_of(known.text)

    def name_around(self, proposal: Proposal, others: Sequence[Proposal]) -> str | None:
        """The longer name that is the only place in the text of an exclusive fact's object.

        Whoever wrote "A History of Leeds" need not live there, unless the sentence says so.
        """
        predicate = self._briefing.predicate_of(proposal)
        if not (predicate and predicate.one and self._english and len(proposal.terms) > 1):
            return None
        if relevance(proposal.sentence, [stems_of(f"{predicate.name} {predicate.label.words}")])[0]:
            return None
        object, text = squeezed(proposal.terms[1]), squeezed(self._text)
        for name in (name for other in others for name in other.terms):
            within = has_phrase(name, f"of {object}") and has_phrase(text, name)
            if within and not has_phrase(text.replace(squeezed(name), ""), object):
                return name
        return None

    def _clause(
        self, quote: str | None, objects: list[str], details: list[str], wording: str
    ) -> Clause:
        """The clause, within the quote if there is one, that has most of a statement's words.

        Its objects count double, since a subject or a time is often in another clause.
        """
        clauses = self._clauses
        if quote is not None:
            if not (quote.strip() and squeezed(quote) in squeezed(self._text)):
                raise InvalidError("the message does not say this")
            words = squeezed(quote).strip(".!?, ")
            touched = (
                c
                for c in clauses
                if words in squeezed(c.sentence) or squeezed(c.text).strip(".!?, ") in words
            )
            clauses = tuple(touched) or clauses
        by_wording = relevance(wording, [stems_of(clause.text) for clause in clauses])

        def fit(clause: Clause, worded: float) -> tuple[float, bool]:
            named = [
                max(share_named(clause.text, term) - 0.2, has_phrase(clause.text, term))
                for term in (*objects, *objects, *details)
            ]
            in_quote = share_named(clause.text, quote) if quote else 0
            return sum(named) + min(worded, 1) + 2 * in_quote, not (clause.doubt or clause.quoted)

        return max(zip(clauses, by_wording, strict=True), key=lambda pair: fit(*pair))[0]

    def _check_numbers(self, proposal: Proposal) -> None:
        """Refuse a proposal that has a number which the text does not give."""
        predicate = self._briefing.predicate_of(proposal)
        for name, role in predicate.roles.items() if predicate else ():
            given = str(proposal.fillers.get(name, ""))
            if role.type in ("number", "text") and is_miscopied(given, self._text):
                raise InvalidError(f"the message does not give the number {quoted(given)}")

    def _check_that_it_is_said(self, proposal: Proposal, terms: list[str]) -> None:
        """Refuse a proposal that is copied from the known statements or from earlier text.

        A small model copies what it is shown, which could bring an ended fact back.
        """
        briefing = self._briefing
        absent = [term for term in terms if not is_named(self._text, term)]
        if not terms or proposal.corrects or cues.CORRECTS.search(self._text):
            return
        unsaid = not is_named_apart(self._text, terms[-1])
        copied = [
            known
            for known in briefing.known
            if known.predicate == (proposal.predicate or "")
            and unsaid
            and all(has_phrase(known.text, term) for term in terms)
        ]
        if copied and (proposal.over or proposal.status in ("cancelled", "negated")):
            dated = proposal.end and has_phrase(self._text, proposal.end)
            told = (
                _tells_of_change(proposal.sentence)
                or self._shares_a_word(copied[0], self._text)
                or (dated and re.search(r"\b(?:it|them)\b(?<!^it)", proposal.said))
            )
            if self._english and (not told or cues.ADDS.search(proposal.sentence)):
                raise InvalidError(f"the message does not say that {quoted(copied[0].text)} ended")
        elif copied and not self._could_fulfil(copied[0]):
            raise InvalidError("it repeats what is known, and the message does not say it")
        elif not copied and absent == terms and is_named("\n".join(briefing.shown()), terms[-1]):
            last = briefing.earlier[-1] if briefing.earlier else briefing.turn
            answers = last.speaker != briefing.turn.speaker and "?" in last.text
            refers = briefing.document or cues.REFERS_BACK.search(proposal.said)
            if self._english and not (answers or refers):
                raise InvalidError("it is from an earlier turn, and the message does not say it")
        if briefing.document and self._english and self._is_carried_over(proposal, terms, absent):
            raise InvalidError("it is from the text before, and this part does not say it")

    def _is_carried_over(self, proposal: Proposal, terms: list[str], absent: list[str]) -> bool:
        """Whether a document's statement has its objects only from the piece before this one."""
        objects = terms[1:]
        before = "\n".join(turn.text for turn in self._briefing.earlier[1:])
        taken = objects and all(term in absent and is_named(before, term) for term in objects)
        ends = proposal.over and _tells_of_change(self._text)
        return bool(taken) and not (ends or cues.POINTS_BACK.search(self._text))

    def _check_ending(
        self, known: KnownStatement, clause: Clause, said: Sequence[Proposal]
    ) -> None:
        """Refuse an ending whose sentence is plainly about something else."""
        sentence, changes = clause.sentence, _tells_of_change(clause.sentence)
        named = any(is_named(sentence, term) for term in self._briefing.others(known.terms[1:]))
        if cues.ADDS.search(sentence) and not named:
            raise InvalidError(f"it adds to {quoted(known.text)}, and does not end it")
        if not changes and any(self.repeats(proposal, known) for proposal in said):
            raise InvalidError(f"the message says that {quoted(known.text)} still holds")
        rival = any(proposal.predicate == known.predicate for proposal in said)
        related = named or rival or (changes and self._shares_a_word(known, sentence))
        if not related and (said or stems_of(sentence) <= _SMALL_TALK):
            raise InvalidError(f"the message does not say that {quoted(known.text)} has changed")

    def _could_fulfil(self, known: KnownStatement) -> bool:
        """Whether the message could be saying that a plan came true, or has moved."""
        text = self._text
        told = (
            cues.BEGINS.search(text)
            or cues.REFERS_BACK.search(text)
            or self._shares_a_word(known, text)
        )
        return known.planned and bool(told or not self._english) and not cues.CALLS_OFF.search(text)

    def _shares_a_word(self, known: KnownStatement, text: str) -> bool:
        """Whether a text has one of a statement's words, or a kindred one, besides the speaker."""
        stems = stems_of(known.text) - stems_of(self._briefing.turn.speaker)
        return relevance(text, [stems])[0] > 0


def _tells_of_change(sentence: str) -> bool:
    return any(cue.search(sentence) for cue in _CHANGE_CUES)
