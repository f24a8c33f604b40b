"""When a proposal holds. Code reads the text's own words, and a model's date only fills a gap."""

from __future__ import annotations

import re
from typing import Literal

from hitherto.errors import InvalidError, quoted
from hitherto.extractors.checks.words import has_phrase
from hitherto.extractors.dates.expressions import Span, Tense
from hitherto.extractors.dates.languages import in_english
from hitherto.extractors.dates.narrative import Narrative, TimePhrase, time_phrases
from hitherto.extractors.dates.sentences import tense_before
from hitherto.extractors.english import cues
from hitherto.extractors.proposals import Proposal, Reading
from hitherto.ontology.instants import BEGINNING
from hitherto.ontology.period import Period
from hitherto.ontology.validity import Timing

Bound = Literal["start", "end"]

_NO_DATE = re.compile(
    r"(?:as of |right |for )?now|currently|these days|nowadays|recently|just|always|still|ongoing"
    r"|(?:not )?any ?more|no longer|(?:in the )?past|used to|previously|current|forever|never",
    re.IGNORECASE,
)
_LENGTH = re.compile(
    r"(?:for )?(?:[\w-]+ ){1,4}(?:day|week|month|year|decade)s?(?: now)?", re.IGNORECASE
)
# Words from which a model may work out a date that code cannot.
_TO_WORK_OUT = re.compile(
    r"\b(?:after|before|later|earlier|ago|since|until|when|aged?|birthday|anniversary|following|same"
    r"|(?:day|week|month|year|decade|season|term|semester)s?|spring|summer|autumn|fall|winter)\b|\d",
    re.IGNORECASE,
)
_LEANS = re.compile(r"\b(?:after|before|later|earlier|aged?|following)\b", re.IGNORECASE)
_PERFECT = re.compile(r"\bha(?:ve|s)\b|['\u2019](?:ve|s been)\b|\bbeen\b", re.IGNORECASE)


class Dating:
    """The dates of what is proposed from one piece of text."""

    def __init__(self, narrative: Narrative, reading: Reading, notices: list[str]) -> None:
        self._narrative = narrative
        self._text = reading.turn.text
        self._before = "\n".join(
            turn.text for turn in reading.earlier[-1:] if turn.speaker == reading.turn.speaker
        )
        self._english = cues.is_english(self._text)
        self._notices = notices

    def timing(self, proposal: Proposal, event: bool, confirmed: int = BEGINNING) -> Timing:
        """Its time clauses. `confirmed` is when the fact that it ends was last said to hold."""
        self._check_order(proposal)
        implied = self._implied(proposal, event)
        first = self._span(proposal, "start", implied)
        last = self._span(proposal, "end", implied)
        start, end = first.start, last.end or last.start
        if first.end != start and not end:
            end = first.end
        if last.start and last.end and last.start != last.end:
            start = start or last.start
        if start and not end:
            end = self._lasted(proposal, start)
        if (start and start == end and not first == last == Span(start, start)) or (
            start and start == end and not event
        ):
            start, end = (
                (None, end)
                if proposal.over and not cues.BEGINS.search(proposal.said)
                else (start, None)
            )
        if end and end.last < confirmed:
            end = self._not_before(proposal, implied, end, confirmed)
        if end and not (event and end == start):
            return Timing(start, end, "until")
        if event:
            return Timing(start, None, "on" if start else None)
        return Timing(start, None, "unknown" if proposal.over else None)

    def value(self, wording: str, proposal: Proposal) -> Period | None:
        """A date that fills a role."""
        span = self._read(wording, proposal, tense_before(wording, proposal.said))
        return span.period if span and all(span) else None

    def _check_order(self, proposal: Proposal) -> None:
        years = [
            re.fullmatch(r"(\d{4})(?:-\d\d){0,2}", w or "") for w in (proposal.start, proposal.end)
        ]
        if years[0] and years[1] and years[0][1] > years[1][1]:
            raise InvalidError(
                f"`from {proposal.start} until {proposal.end}` ends before it starts"
            )

    def _phrases(self, text: str) -> tuple[TimePhrase, ...]:
        return time_phrases(text if self._english else in_english(text))

    def _implied(self, proposal: Proposal, event: bool) -> dict[Bound, str]:
        """The bounds that its own clause gives, where there is no doubt which time is which."""
        said = proposal.said
        phrases = [
            p
            for p in self._phrases(said)
            if not any(_overlap(p.wording, t) for t in proposal.terms)
        ]
        when = {phrase.kind: phrase.wording for phrase in phrases}
        if len(when) < len(phrases) or (proposal.status == "negated" and not proposal.over):
            return {}
        found: dict[Bound, str | None] = {
            "start": when.get("start") or when.get("range"),
            "end": when.get("end") or when.get("range"),
        }
        begins, stops = cues.BEGINS.search(said), cues.STOPS.search(said)
        if proposal.over and stops and not begins:
            found = {
                "start": when.get("range"),
                "end": found["end"] or when.get("point") or when.get("start"),
            }
        elif event or proposal.status == "planned" or (begins and not stops) or not self._english:
            found["end" if proposal.over and not begins else "start"] = found[
                "end" if proposal.over and not begins else "start"
            ] or when.get("point")
        if not proposal.over and _PERFECT.search(said):
            found["start"] = found["start"] or when.get("length")
        return {bound: wording for bound, wording in found.items() if wording}

    def _span(self, proposal: Proposal, bound: Bound, implied: dict[Bound, str]) -> Span:
        given = proposal.start if bound == "start" else proposal.end
        wording = self._wording(proposal, bound, given, implied)
        if wording is None:
            return Span(None, None)
        span = self._read(wording, proposal, self._tense(proposal, bound, wording))
        if span is None and _LENGTH.fullmatch(wording):
            began = bound == "start" and not proposal.over and self._narrative.counted(wording)
            span = Span(began, None) if began else None
            if span is None and (bound == "end" or proposal.over):
                return Span(None, None)  # it is counted from the start, if there is one
        if span is None and given and given != wording:
            span = self._read(given, proposal, None)
        if span is None:
            self._notice(f"could not tell when {quoted(wording)} is")
        return span or Span(None, None)

    def _wording(
        self, proposal: Proposal, bound: Bound, given: str | None, implied: dict[Bound, str]
    ) -> str | None:
        """The words to read a bound from: the text's, wherever they can be told."""
        other: Bound = "end" if bound == "start" else "start"
        if given is None or _NO_DATE.fullmatch(given):
            return implied.get(bound)
        sentence = proposal.clause.sentence if proposal.clause else self._text
        phrases = [*self._phrases(proposal.said), *self._phrases(sentence)]
        dated = self._read(given, proposal, self._tense(proposal, bound, given))
        for phrase in phrases if has_phrase(sentence, given) else ():
            if has_phrase(phrase.wording, given) or has_phrase(given, phrase.wording):
                if implied.get(other) == phrase.wording and phrase.kind != "range":
                    return implied.get(bound)  # the model took it for the wrong bound
                whole = dated and (phrase.kind == "range" or len(given) > len(phrase.wording))
                return given if whole and implied.get(bound) != phrase.wording else phrase.wording
        if has_phrase(sentence, given):
            return given
        unread = proposal.said
        for phrase in phrases:
            unread = unread.replace(phrase.wording, "")
        if bound in implied and not _LEANS.search(unread):
            return implied[bound]
        if has_phrase(self._text, given) or dated is None:
            return given
        if self._narrative.now not in range(*_reach(dated)) and (
            not self._english or _TO_WORK_OUT.search(unread)
        ):
            return given
        for phrase in phrases:
            own = self._read(phrase.wording, proposal, self._tense(proposal, bound, phrase.wording))
            if phrase.kind == "length" or (own and _meet(own, dated)):
                return (
                    None
                    if implied.get(other) == phrase.wording
                    else given
                    if phrase.kind in ("length", "range")
                    else phrase.wording
                )
        if self._narrative.now not in range(*_reach(dated)):
            self._notice(f"left out the date {quoted(given)}, which the text does not give")
        return None

    def _tense(self, proposal: Proposal, bound: Bound, wording: str) -> Tense:
        if proposal.status == "planned":
            return "future"
        tense = tense_before(wording, proposal.said) if self._english else None
        if bound == "end" and not proposal.over and tense is None:
            return "future"
        return tense or ("past" if bound == "start" else None)

    def _read(self, wording: str, proposal: Proposal, tense: Tense) -> Span | None:
        start = proposal.clause.start if proposal.clause else 0
        position = self._text.lower().find(wording.lower(), start)
        before = self._text[: position if position >= 0 else start]
        return self._narrative.span(wording, tense, f"{self._before}\n{before}")

    def _lasted(self, proposal: Proposal, start: Period) -> Period | None:
        """The end of what is said to have lasted, or to be going to last, for a length of time."""
        lengths = [p.wording for p in self._phrases(proposal.said) if p.kind == "length"]
        if proposal.end and _LENGTH.fullmatch(proposal.end):
            lengths = [proposal.end]
        elif not proposal.over:
            return None
        return self._narrative.counted(lengths[0], start) if len(lengths) == 1 else None

    def _not_before(
        self, proposal: Proposal, implied: dict[Bound, str], end: Period, confirmed: int
    ) -> Period | None:
        """An end that words such as "in May" would put before the fact was last said to hold."""
        wording = self._wording(proposal, "end", proposal.end, implied) or ""
        coming = self._read(wording, proposal, "future")
        later = coming and (coming.end or coming.start)
        if (
            later == end
            and self._read(wording, proposal, "past") == coming
            and re.search(r"\d{4}|later", wording)
        ):
            return end  # a date in full puts right what was said before
        if later and later.last >= confirmed and self._tense(proposal, "end", wording) != "past":
            return later
        self._notice(f"left out the end {quoted(wording)}, which is before the fact last held")
        return None

    def _notice(self, text: str) -> None:
        if text not in self._notices:
            self._notices.append(text)


def _overlap(wording: str, term: str) -> bool:
    """Whether a time is, or is part of, one of a statement's own terms."""
    return any(c.isdigit() for c in term) and (
        has_phrase(wording, term) or has_phrase(term, wording)
    )


def _reach(span: Span) -> tuple[int, int]:
    sides = list(filter(None, span))
    return sides[0].first, sides[-1].last + 1


def _meet(a: Span, b: Span) -> bool:
    return _reach(a)[0] < _reach(b)[1] and _reach(b)[0] < _reach(a)[1]
