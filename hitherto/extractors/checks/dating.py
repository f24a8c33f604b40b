"""Working out when a proposal holds. The text's words come first; a model's date fills a gap."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Literal

from hitherto.errors import InvalidError, quoted
from hitherto.extractors.checks.words import has_phrase, is_named
from hitherto.extractors.proposals import Briefing, Proposal
from hitherto.nlp.dates.expressions import DateSpan, Tense
from hitherto.nlp.dates.languages import in_english
from hitherto.nlp.dates.narrative import Narrative, TimePhrase, time_phrases
from hitherto.nlp.dates.phrases import tense_before
from hitherto.nlp.english import cues
from hitherto.nlp.english.clauses import Clause, clauses_of
from hitherto.ontology.time.instants import BEGINNING
from hitherto.ontology.time.period import Period
from hitherto.ontology.time.validity import Timing

_Bound = Literal["start", "end"]

_NO_DATE = re.compile(
    r"(?:as of |right |for )?now|currently|these days|nowadays|recently|just|always|still|ongoing"
    r"|(?:not )?any ?more|no longer|(?:in the )?past|(?:I )?used to|previously"
    r"|current|forever|never",
    re.IGNORECASE,
)
_LENGTH = re.compile(r"(?:for )?(?:[\w-]+ ){1,4}(?:day|week|month|year|decade)s?(?: now)?", re.I)
_OFFSET = re.compile(r"\b(?:after|before|later|earlier|aged?|following)\b", re.IGNORECASE)
_SPEAKS_OF_TIME = re.compile(
    rf"{_OFFSET.pattern}|\b(?:ago|since|until|when|birthday|anniversary|same|spring|summer|autumn|fall"
    r"|winter|(?:day|week|month|year|decade|season|term|semester)s?)\b|\d",
    re.IGNORECASE,
)
_NEXT_IN_THE_STORY = re.compile(r"\b(?:subsequently|thereafter|afterwards?|later|then)\b", re.I)
_NO_SPAN = DateSpan(None, None)


class Dating:
    """Dates the proposals of one piece of text. A date that it leaves out goes to `notices`."""

    def __init__(self, narrative: Narrative, briefing: Briefing, notices: list[str]) -> None:
        self._narrative = narrative
        self._briefing = briefing
        self._text = briefing.turn.text
        self._english = cues.is_english(self._text)
        self._notices = notices

    def timing(self, proposal: Proposal, event: bool, confirmed: int = BEGINNING) -> Timing:
        """A proposal's start and end.

        `confirmed` is when the fact that it ends was last said to hold.
        """
        proposal = self._in_order(proposal)
        own = self._own_words(proposal, event)
        first, last = self._span(proposal, "start", own), self._span(proposal, "end", own)
        start, end = first.start, last.end or last.start
        if first.end != start:  # the start was worded as a whole range
            end = end or first.end
        said = proposal.said
        if start and start == end and proposal.over and not (event or cues.BEGINS.search(said)):
            start = None if cues.STOPS.search(said) else start
        elif start == end:
            end = None
        end = end or (start and self._after_length(proposal, start))
        if end and end.last < confirmed:
            end = self._not_before(proposal, own, end, confirmed)
        if end:
            return Timing(start, end, "until")
        if event:
            return Timing(start, None, "on" if start else None)
        start = start or self._in_sequence(proposal)
        return Timing(start, None, "unknown" if proposal.over else None)

    def value(self, wording: str, proposal: Proposal) -> Period | None:
        """The period that some words give for a role of type `date`; None if it has an open end."""
        span = self._read(wording, proposal, tense_before(wording, proposal.said))
        return span.period if span and all(span) else None

    def _in_order(self, proposal: Proposal) -> Proposal:
        """The proposal, checked not to end in a year before its start.

        Such an end is an error, unless it is another sentence's date, which is left out.
        """
        start, end = (
            re.fullmatch(r"(\d{4})(?:-\d\d){0,2}", w or "") for w in (proposal.start, proposal.end)
        )
        if not (start and end and start[1] > end[1]):
            return proposal
        if has_phrase(proposal.sentence, end[1]) or not self._is_borrowed(end[0]):
            raise InvalidError(f"`from {start[0]} until {end[0]}` ends before it starts")
        self._leave_out_borrowed("end", end[0])
        return replace(proposal, end=None)

    def _leave_out_borrowed(self, bound: _Bound, date: str) -> None:
        self._notice(f"left out the {bound} {quoted(date)}, which is the date of something else")

    def _phrases(self, text: str) -> tuple[TimePhrase, ...]:
        return time_phrases(text if self._english else in_english(text))

    def _own_words(self, proposal: Proposal, event: bool) -> dict[_Bound, str]:
        """The bounds that its own clause gives, where there is no doubt which time is which."""
        said, sentence = proposal.said, proposal.sentence
        phrases = [p for p in self._phrases(said) if not _is_a_term(p.wording, proposal)]
        if not phrases and len(others := self._phrases(sentence)) == 1:
            phrases = [p for p in others if sentence.startswith(p.wording)]  # "In 1934 …, and …"
        when = {phrase.kind: phrase.wording for phrase in phrases}
        doubtful = len(when) < len(phrases) or {"range", "point"} <= when.keys()
        if doubtful or proposal.status == "negated":
            return {}
        start, end, point = when.get("start"), when.get("end"), when.get("point")
        begins, stops = cues.BEGINS.search(said), cues.STOPS.search(said)
        if proposal.over and not begins and (stops or not self._english):
            start, end = None, end or point or start
        elif event or proposal.status == "planned" or (begins and not stops) or not self._english:
            start = start or point
        if not proposal.over and cues.PERFECT.search(said):
            start = start or when.get("length")
        found: dict[_Bound, str | None] = {"start": start, "end": end}
        return {bound: words for bound, own in found.items() if (words := own or when.get("range"))}

    def _span(self, proposal: Proposal, bound: _Bound, own: dict[_Bound, str]) -> DateSpan:
        """The dates that a proposal gives for one bound. Both sides are None if it gives none."""
        if (wording := self._wording(proposal, bound, own)) is None:
            return _NO_SPAN
        span = self._read(wording, proposal, self._tense(proposal, bound, wording))
        if span is None and _LENGTH.fullmatch(wording):
            if bound == "end" or proposal.over:
                return _NO_SPAN  # it is counted from the start, if there is one
            span = DateSpan(began, None) if (began := self._narrative.counted(wording)) else None
        given = _given(proposal, bound)
        span = span or (self._read(given, proposal, None) if given else None)
        if span is None:
            self._notice(f"could not tell when {quoted(wording)} is")
        return span or _NO_SPAN

    def _wording(self, proposal: Proposal, bound: _Bound, own: dict[_Bound, str]) -> str | None:
        """The words to read a bound from: the text's, wherever they can be told."""
        given, sentence = _given(proposal, bound), proposal.sentence or self._text
        if given is None:
            return own.get(bound)
        phrases = [*self._phrases(proposal.said), *self._phrases(sentence)]
        dated = self._read(given, proposal, self._tense(proposal, bound, given))
        for phrase in phrases:
            if phrase.kind == "range" and _names_both_bounds(phrase, proposal):
                return phrase.wording
            if self._is_the_same(phrase, given, dated, proposal, bound):
                if phrase.kind == "range" or (
                    dated and len(given) > len(phrase.wording) and has_phrase(sentence, given)
                ):
                    return given
                for_the_other = phrase.wording == own.get("end" if bound == "start" else "start")
                return own.get(bound) if for_the_other else phrase.wording
        if has_phrase(sentence, given):
            return given
        if bound in own and not _OFFSET.search(_without(phrases, proposal.said)):
            return own[bound]
        if dated and (
            (bound == "end" and not proposal.over and self._is_borrowed(given))
            or (bound == "start" and proposal.over and self._is_from_further_on(given, proposal))
        ):
            self._leave_out_borrowed(bound, given)
            return None
        if has_phrase(self._text, given) or dated is None:
            return given
        return self._worked_out(given, dated, _without(phrases, sentence), phrases)

    def _is_borrowed(self, end: str) -> bool:
        """Whether an end is a date of other clauses, in none of which anything ends."""
        clauses = self._clauses_with(end)
        return bool(clauses) and not any(cues.STOPS.search(clause.text) for clause in clauses)

    def _is_from_further_on(self, start: str, proposal: Proposal) -> bool:
        """Whether a sentence that dates an ending was given a later sentence's date as a start."""
        if not (proposal.end and has_phrase(proposal.sentence, proposal.end)):
            return False
        clauses = self._clauses_with(start)
        related = any(
            clause.start < proposal.position
            or cues.BEGINS.search(clause.sentence)
            or cues.POINTS_BACK.search(clause.sentence)
            or any(is_named(clause.sentence, term) for term in proposal.terms[1:])
            for clause in clauses
        )
        return bool(clauses) and not related

    def _clauses_with(self, date: str) -> list[Clause]:
        """The clauses that give a date. Only English ones can be judged, so others give none."""
        if not self._english:
            return []
        return [clause for clause in clauses_of(self._text) if has_phrase(clause.text, date)]

    def _is_the_same(
        self,
        phrase: TimePhrase,
        given: str,
        dated: DateSpan | None,
        proposal: Proposal,
        bound: _Bound,
    ) -> bool:
        """Whether a time that a model gives is one of the sentence's, in its words or as a date."""
        if has_phrase(phrase.wording, given) or has_phrase(given, phrase.wording):
            return True
        read = self._read(phrase.wording, proposal, self._tense(proposal, bound, phrase.wording))
        return bool(dated and read and phrase.kind != "range" and _meet(read, dated))

    def _worked_out(
        self, given: str, dated: DateSpan, unread: str, phrases: list[TimePhrase]
    ) -> str | None:
        """A date that is not in the text, if the text has words to work it out from; or None."""
        now = self._narrative.now
        # A small model gives the message's own date for anything.
        today = _meet(dated, DateSpan(Period(now, now, ""), None)) and not _OFFSET.search(unread)
        lengths = any(phrase.kind == "length" for phrase in phrases)
        spans = (
            self._narrative.span(phrase.wording, None, self._text.partition(phrase.wording)[0])
            for phrase in self._phrases(self._text)
        )
        told = any(span and _meet(span, dated) for span in spans)
        if not today and (told or lengths or not self._english or _SPEAKS_OF_TIME.search(unread)):
            return given
        self._notice(f"left out the date {quoted(given)}, which the text does not give")
        return None

    def _tense(self, proposal: Proposal, bound: _Bound, wording: str) -> Tense:
        """The tense in which to read a time: its clause's, or else the one usual for the bound."""
        if proposal.status == "planned":
            return "future"
        clauses = (proposal.said, *(clause.text for clause in clauses_of(proposal.sentence)))
        clause = next((text for text in clauses if has_phrase(text, wording)), proposal.said)
        if tense := tense_before(wording, clause) if self._english else None:
            return tense
        return "past" if bound == "start" else None if proposal.over else "future"

    def _read(self, wording: str, proposal: Proposal, tense: Tense) -> DateSpan | None:
        """The dates that some words mean, given the text that comes before them."""
        text, words, start = self._text.lower(), wording.lower(), proposal.position
        places = (text.find(words, start), text.rfind(words, 0, start), start)
        return self._narrative.span(wording, tense, self._before(next(p for p in places if p >= 0)))

    def _before(self, position: int) -> str:
        """All that the writer wrote before a position in the text."""
        return f"{self._briefing.preceding}\n{self._text[:position]}"

    def _after_length(self, proposal: Proposal, start: Period) -> Period | None:
        """The end of what is said to have lasted, or to be going to last, for a length of time."""
        if proposal.end and _LENGTH.fullmatch(proposal.end):
            return self._narrative.counted(proposal.end, start)
        lengths = [p.wording for p in self._phrases(proposal.said) if p.kind == "length"]
        if proposal.over and len(lengths) == 1:
            return self._narrative.counted(lengths[0], start)
        return None

    def _in_sequence(self, proposal: Proposal) -> Period | None:
        """The start of what a document says came "later": between the dates on either side."""
        clause = proposal.clause
        if not (clause and self._briefing.document and _NEXT_IN_THE_STORY.search(clause.text)):
            return None
        if cues.STOPS.search(clause.text) or self._phrases(clause.text):
            return None
        return self._narrative.between(self._before(clause.start), self._text[clause.start :])

    def _not_before(
        self, proposal: Proposal, own: dict[_Bound, str], end: Period, confirmed: int
    ) -> Period | None:
        """What to use for an end that is before the fact was last said to hold.

        It is the next occurrence of a date such as "in May", or None. A date in full stands.
        """
        wording = self._wording(proposal, "end", own) or ""
        if re.search(r"\d{4}|later", wording):
            return end  # a date in full puts right what was said before
        coming = self._read(wording, proposal, "future")
        later = coming and (coming.end or coming.start)
        if later and later.last >= confirmed and self._tense(proposal, "end", wording) != "past":
            return later
        self._notice(f"left out the end {quoted(wording)}, which is before the fact last held")
        return None

    def _notice(self, text: str) -> None:
        if text not in self._notices:
            self._notices.append(text)


def _given(proposal: Proposal, bound: _Bound) -> str | None:
    """The proposal's words for a bound, unless they are no date.

    "Now" says that a fact holds, and not that it has just begun.
    """
    wording = proposal.start if bound == "start" else proposal.end
    return None if wording is None or _NO_DATE.fullmatch(wording) else wording


def _names_both_bounds(phrase: TimePhrase, proposal: Proposal) -> bool:
    bounds = (proposal.start, proposal.end)
    return all(words and has_phrase(phrase.wording, words) for words in bounds)


def _without(phrases: list[TimePhrase], text: str) -> str:
    for phrase in phrases:
        text = text.replace(phrase.wording, "")
    return text


def _is_a_term(wording: str, proposal: Proposal) -> bool:
    """Whether a time is one of a statement's own values, or part of one of its names."""
    numbered = (term for term in proposal.terms if re.search(r"\d{4}|[a-z]{3} \d|\d [A-Z]", term))
    return any(has_phrase(wording, term) or has_phrase(term, wording) for term in numbered)


def _meet(a: DateSpan, b: DateSpan) -> bool:
    """Whether the periods that two spans name overlap. An open side does not count."""
    ours, theirs = list(filter(None, a)), list(filter(None, b))
    return ours[0].first <= theirs[-1].last and theirs[0].first <= ours[-1].last
