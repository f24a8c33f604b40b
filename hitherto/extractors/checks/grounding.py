"""Holding a model's proposals against the text: what it does not say is dropped or put right."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from hitherto.errors import InvalidError, quoted
from hitherto.extractors.checks.words import has_phrase, share_named, squeezed
from hitherto.extractors.dates.narrative import time_phrases
from hitherto.extractors.dates.sentences import tense_of
from hitherto.extractors.english import cues
from hitherto.extractors.english.clauses import Clause, clauses_of
from hitherto.extractors.english.idioms import wording_of
from hitherto.extractors.english.relatives import named_relatives
from hitherto.extractors.english.relevance import relevance, stems_of
from hitherto.extractors.proposals import SELF, Change, Extraction, Known, Proposal, Reading

_AHEAD = re.compile(
    r"\b(?:plan|book|offer|next|soon|upcoming|start|begin|schedul|sign|accept|appoint|due|intend|expect|propos|announc|agree|decid|\w+ing\b|to [a-z])",
    re.IGNORECASE,
)
_NAMED = 0.5  # a text names a term if it has this share of its words


def grounded(found: Extraction, reading: Reading) -> Extraction:
    """Each proposal that is kept has its clause. What is not kept is in `dropped`, with why."""
    text = _Text(reading)
    kept = replace(found, proposals={}, changes=[], dropped=list(found.dropped))
    for number, proposal in found.proposals.items():
        try:
            kept.proposals[number] = text.checked(proposal)
        except InvalidError as error:
            kept.dropped.append(f"{quoted(proposal)}: {error}")
    kept.proposals = {
        n: text.in_its_story(p, kept.proposals.values()) for n, p in kept.proposals.items()
    }
    for change in found.changes:
        try:
            kept.changes.append(text.checked_change(change, list(kept.proposals.values())))
            assert change.known
            known = reading.known[change.known - 1]
            for number, proposal in list(kept.proposals.items()):
                if change.how != "happened" and text.repeats(proposal, known):
                    kept.dropped.append(
                        f"{quoted(kept.proposals.pop(number))}: it repeats what has changed"
                    )
        except InvalidError as error:
            kept.dropped.append(f"{quoted(change.quote)}: {error}")
    return kept


class _Text:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._text = reading.turn.text
        self._clauses = clauses_of(self._text)
        self._english = cues.is_english(self._text)

    def checked(self, proposal: Proposal) -> Proposal:
        if proposal.corrects is not None:
            self._known(proposal.corrects)
        terms = self._terms(proposal.terms)
        clause = self._clause(proposal.quote, terms, self._wording(proposal))
        if (
            clause.doubt
            and proposal.status != "hypothetical"
            and not self._presupposed(terms, clause)
        ):
            raise InvalidError(f"the message has it only as {clause.doubt}")
        located = replace(proposal, clause=clause)
        self._check_news(located, terms)
        located = self._as_beginning(located)
        if self._english:
            located = self._with_standing(located, terms)
        return replace(located, quote=proposal.quote or clause.sentence)

    def checked_change(self, change: Change, proposals: list[Proposal]) -> Change:
        assert change.known is not None
        known = self._known(change.known)
        terms = self._terms(known.terms[1:])
        clause = self._clause(change.quote, terms, known.text)
        if clause.doubt:
            raise InvalidError(f"the message has it only as {clause.doubt}")
        change = change._replace(clause=clause)
        if change.how == "happened":
            if not (known.planned and self._tells_of(known)):
                raise InvalidError(f"the message does not say that {quoted(known.text)} came true")
        elif self._english:
            self._check_change(known, clause, proposals)
        doubts = cues.CORRECTS.search(self._text) or re.search(
            r"(?i)\bnever\b|wrong|mistak|\bnot\b", self._text
        )
        if change.how == "mistaken" and self._english and not doubts:
            return change._replace(how="ended")
        return change

    def in_its_story(self, proposal: Proposal, others: Iterable[Proposal]) -> Proposal:
        """In a document, an exclusive fact that is undated and in the past tense is not today's.

        It would otherwise close all the dated ones. If it tells of a beginning, it stands unless
        the story goes on to another.
        """
        predicate = self._reading.ontology.predicates.get(proposal.predicate or "")
        if not (self._reading.document and predicate and predicate.one and proposal.clause):
            return proposal
        said, position = proposal.said, proposal.clause.start
        if (
            proposal.start
            or time_phrases(said)
            or tense_of(said) != "past"
            or cues.PERFECT.search(said)
        ):
            return proposal
        followed = any(
            p.predicate == proposal.predicate and p.clause and p.clause.start > position
            for p in others
        )
        lasting = tense_of(predicate.label.words) == "past" or re.search(
            r"\bborn\b|\bdied\b|founded", said
        )
        over = not lasting and (followed or not cues.BEGINS.search(said))
        return replace(proposal, over=proposal.over or (over and proposal.status == "actual"))

    def repeats(self, proposal: Proposal, known: Known) -> bool:
        """Whether a proposal says again that a known statement holds, and adds no time."""
        same = (proposal.predicate or "") == known.predicate and not (
            proposal.over or proposal.corrects
        )
        words = [*self._terms(proposal.terms), self._wording(proposal), proposal.start or ""]
        standing = proposal.status in ("actual", "planned")
        return (
            same
            and standing
            and all(
                stems_of(w) <= stems_of(known.text)
                for w in words
                if w != self._wording(proposal) or not proposal.predicate
            )
        )

    def _known(self, number: int) -> Known:
        if not 1 <= number <= len(self._reading.known):
            raise InvalidError(f"it refers to the known statement {number}, which was not shown")
        return self._reading.known[number - 1]

    def _terms(self, terms: tuple[str, ...] | list[str]) -> list[str]:
        """Without the speaker, who needs no naming."""
        speaker = (*SELF, self._reading.turn.speaker.lower())
        return [term for term in terms if term.lower() not in speaker]

    def _wording(self, proposal: Proposal) -> str:
        predicate = self._reading.ontology.predicates.get(proposal.predicate or "")
        return (
            predicate.label.words if predicate else re.sub(r"\{[^{}]*\}", "", proposal.label or "")
        )

    def _clause(self, quote: str | None, terms: list[str], wording: str) -> Clause:
        """The clause, within the quote if there is one, that has most of a statement's words."""
        clauses = self._clauses
        if quote is not None:
            if not (quote.strip() and squeezed(quote) in squeezed(self._text)):
                raise InvalidError("the message does not say this")
            words = squeezed(quote).strip(".!?, ")
            clauses = (
                tuple(
                    c
                    for c in clauses
                    if words in squeezed(c.sentence) or squeezed(c.text).strip(".!?, ") in words
                )
                or clauses
            )
        by_words = relevance(wording, [stems_of(clause.text) for clause in clauses])

        def fit(clause: Clause, words: float) -> tuple[float, bool]:
            named = [
                max(share_named(clause.text, t) - 0.2, has_phrase(clause.text, t)) for t in terms
            ]
            quoted = share_named(clause.text, quote) if quote else 0
            return sum(named) + sum(named[1:] or named) + min(
                words, 1
            ) + 2 * quoted, not clause.doubt

        return max(zip(clauses, by_words, strict=True), key=lambda pair: fit(*pair))[0]

    def _presupposed(self, terms: list[str], clause: Clause) -> bool:
        """ "Is tuna safe for my cat Pickles?" asks about tuna, and tells of a cat."""
        relatives, _ = named_relatives(clause.text)
        return (
            clause.doubt == "a question"
            and len(terms) == 1
            and any(r.name == terms[0] for r in relatives)
        )

    def _check_news(self, proposal: Proposal, terms: list[str]) -> None:
        """A small model repeats what it is shown, which would bring an ended fact back."""
        reading = self._reading
        absent = [term for term in terms if share_named(self._text, term) < _NAMED]
        if not absent or proposal.corrects or cues.CORRECTS.search(self._text):
            return
        alike = [
            known
            for known in reading.known
            if known.predicate == (proposal.predicate or "")
            and all(has_phrase(known.text, t) for t in terms)
        ]
        if alike and terms[-1] in absent:
            if proposal.over or proposal.status in ("cancelled", "negated"):
                assert proposal.clause
                self._check_change(alike[0], proposal.clause, [])
            elif not (alike[0].planned and self._tells_of(alike[0])):
                raise InvalidError("it repeats what is known, and the message does not say it")
        elif absent == terms and any(
            share_named(shown, terms[-1]) >= _NAMED for shown in reading.shown()
        ):
            last = reading.earlier[-1] if reading.earlier else None
            answers = last and last.speaker != reading.turn.speaker and "?" in last.text
            if self._english and not (
                answers or reading.document or cues.REFERS_BACK.search(proposal.said)
            ):
                raise InvalidError("it is from an earlier turn, and the message does not say it")

    def _tells_of(self, plan: Known) -> bool:
        """Whether a message that does not name a plan could be saying that it came true, or moved."""
        told = (
            cues.BEGINS.search(self._text)
            or cues.REFERS_BACK.search(self._text)
            or self._bears_on(plan, self._text)
        )
        return bool(told or not self._english) and not cues.CALLS_OFF.search(self._text)

    def _bears_on(self, known: Known, text: str) -> bool:
        return relevance(text, [stems_of(known.text) - stems_of(self._reading.turn.speaker)])[0] > 0

    def _with_standing(self, proposal: Proposal, terms: list[str]) -> Proposal:
        """With the status that its clause gives it, where the model's plainly differs."""
        assert proposal.clause
        said, sentence = proposal.said, proposal.clause.sentence
        if proposal.status in ("actual", "planned") and not proposal.over:
            if self._denies(proposal, terms):
                stopped = re.search(r"(?i)no longer|any ?more", said)
                return (
                    replace(proposal, over=True) if stopped else replace(proposal, status="negated")
                )
            if cues.CALLS_OFF.search(said) and re.search(
                r"(?i)cancel|off\b|withdr|fell|rescind", said
            ):
                return (
                    proposal
                    if cues.CALLS_OFF.search(proposal.label or "")
                    else replace(proposal, status="cancelled")
                )
        if proposal.status == "negated" and not (
            cues.NEGATION.search(sentence)
            or cues.STOPS.search(sentence)
            or re.search(
                r"(?i)\b(?:no|nor|neither|den\w+|without|free|wrong|false|hate\w*)\b", sentence
            )
        ):
            raise InvalidError("the message does not deny this")
        if proposal.status == "planned" and not (
            cues.INTENDS.search(sentence) or _AHEAD.search(sentence) or time_phrases(sentence)
        ):
            return replace(proposal, status="actual", kind="fact")
        if proposal.over and not proposal.end and not self._could_be_over(said, sentence):
            return replace(proposal, over=False)
        return proposal

    def _could_be_over(self, said: str, sentence: str) -> bool:
        """Nothing ends in the present tense, with no time and no word for ending."""
        return tense_of(said) == "past" or bool(
            cues.STOPS.search(sentence)
            or cues.NEGATION.search(sentence)
            or cues.CALLS_OFF.search(sentence)
            or time_phrases(said)
        )

    def _as_beginning(self, proposal: Proposal) -> Proposal:
        """ "Moved to Lyon in May" is in the past, but a small model wrongly says that its fact is."""
        begins = cues.BEGINS.search(proposal.said) and not cues.STOPS.search(proposal.sentence)
        if not (proposal.over and begins) or (
            proposal.start and proposal.end and proposal.start != proposal.end
        ):
            return proposal
        if (
            proposal.end
            and self._english
            and not has_phrase(proposal.said, proposal.end)
            and len(time_phrases(self._text)) > 1
        ):
            return proposal  # the end is from elsewhere in the text
        return replace(proposal, over=False, start=proposal.start or proposal.end, end=None)

    def _denies(self, proposal: Proposal, terms: list[str]) -> bool:
        """Whether "not" stands just before its object, or before the words of its label."""
        wording = self._wording(proposal)
        predicate = self._reading.ontology.predicates.get(proposal.predicate or "")
        if cues.NEGATION.search(f"{wording} {' '.join(terms)}") or (
            predicate and wording_of(predicate) == "dislikes"
        ):
            return False
        for negation in cues.NEGATION.finditer(proposal.said):
            following = re.findall(r"[\w-]+", proposal.said[negation.end() :])[:3]
            if following[:1] in (["only"], ["just"], ["wait"], ["believe"]):
                continue
            words = [
                w
                for w in following
                if w.lower()
                not in (
                    "a",
                    "an",
                    "the",
                    "at",
                    "in",
                    "to",
                    "really",
                    "actually",
                    "been",
                    "even",
                    "currently",
                )
            ][:1]
            if stems_of(" ".join(words)) & stems_of(f"{wording} {' '.join(terms[-1:])}"):
                return True
        return False

    def _check_change(self, known: Known, clause: Clause, proposals: list[Proposal]) -> None:
        """A small model ends what it is shown. Something in the sentence must bear that out."""
        sentence = clause.sentence
        named = any(share_named(sentence, term) >= _NAMED for term in self._terms(known.terms[1:]))
        here = [p for p in proposals if p.clause and p.clause.sentence == sentence]
        rival = any((p.predicate or "") == known.predicate for p in here if p.predicate)
        changed = any(
            cue.search(sentence)
            for cue in (
                cues.STOPS,
                cues.CALLS_OFF,
                cues.NEGATION,
                cues.CHANGES,
                cues.CORRECTS,
                cues.BEGINS,
            )
        )
        related = named or self._bears_on(known, sentence)
        if cues.ADDS.search(sentence) and not named:
            raise InvalidError(f"it adds to {quoted(known.text)}, and does not end it")
        if not changed and any(self.repeats(p, known) for p in here):
            raise InvalidError(f"the message says that {quoted(known.text)} still holds")
        if not (rival or (related and (changed or not here)) or (changed and not here)):
            raise InvalidError(f"the message does not say that {quoted(known.text)} has changed")
