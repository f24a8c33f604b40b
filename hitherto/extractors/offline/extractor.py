"""Extraction with no model: the labels are the patterns. It says nothing sooner than guess."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from hitherto.extractors.dates.narrative import TimePhrase, time_phrases
from hitherto.extractors.english import cues
from hitherto.extractors.english.clauses import Clause, clauses_of
from hitherto.extractors.english.idioms import (
    CONTRARIES,
    IDIOMS,
    IMPORTANCE,
    OWN_LABELS,
    introduction,
    plainly,
    wording_of,
)
from hitherto.extractors.english.relatives import NAME, Relative, named_relatives, relative_of
from hitherto.extractors.english.wordings import label_of
from hitherto.extractors.llm import Usage
from hitherto.extractors.offline.matching import Match, filler, match
from hitherto.extractors.offline.rows import read_row
from hitherto.extractors.offline.tidying import spelt_out, subject_of, without_fillers
from hitherto.extractors.proposals import Change, Extraction, Proposal, Reading
from hitherto.extractors.sentences import pieces
from hitherto.ontology.claims import Declare
from hitherto.ontology.schema import Predicate

_LONGEST_PIECE = 24_000
_LONGEST_CLAUSE = 400
_OWN = [Predicate(Declare("own", "fact", label=label)) for label in OWN_LABELS]
_ATTRIBUTE = re.compile(
    rf"my (?:new |current )?((?:favou?rite )?[a-z]+(?: [a-z]+)?) is (an? )?({NAME}|\d\S*(?: [a-z]+)?|[a-z]+(?: [a-z]+)?)"
)
_PASSING = re.compile(
    r"(?:guess|point|question|problem|bad|day|name|time|turn|mind|heart|flight|goal)$"
)
_SAYS_I = re.compile(
    r"(?:[a-z]+ed|left|quit|got|began|took|have|been|no longer|never|do not|can not|love|hate)\b(?! the\b)"
)
_SAYS_I_AM = re.compile(r"(?:[a-z]+ing|allergic|based|married|fluent|not|no longer|an?)\b")
_MEANT = re.compile(
    r"(?:(?:I meant(?: to say)?|make that|[Ii]t is|that should be) |(?=.+ not ))(.+?)(?:,? not (.+))?"
)
_QUITS = re.compile(
    r"(?:I (?:have )?)?(?:(?:quit|left|lost) (?:my|the) job|quit|resigned|retired|(?:was|got|been) (?:laid off|fired))"
    r"|my last day(?: at work)? (?:is|was|will be)(?: on)?",
    re.IGNORECASE,
)
_DIED = re.compile(rf"({NAME}) (?:has )?(?:died|passed away)")
_GIVES_UP = re.compile(r"I (?:have )?(?:gave up|given up|am done with|stopped|quit) (.+)")
_SCHOOL = "(?:School|University|College|Academy)"
_JOB = re.compile(
    r"\b(?:jobs?|work\w*|join\w*|role|company|career|notice|last day|contract|quit\w*)\b", re.I
)


class OfflineExtractor:
    name = "offline"

    def extract(self, reading: Reading, usage: Usage) -> list[tuple[Reading, Extraction]]:
        parts = (
            replace(reading, turn=reading.turn._replace(text=text))
            for text in pieces(reading.turn.text, _LONGEST_PIECE)
        )
        return [(part, read(part)) for part in parts]


def read(reading: Reading) -> Extraction:
    """All that the patterns find in a text."""
    return _Reader(reading).read()


def restated(sentence: str, reading: Reading) -> Proposal | None:
    """A plain sentence in the terms of a declared predicate, if one says all of it."""
    found = match(without_fillers(plainly(sentence)), reading.ontology.predicates.values(), False)
    whole = found and not found.rest and _proposal(found, Clause(sentence, sentence, 0), ())
    return whole or None


class _Reader:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._predicates = list(reading.ontology.predicates.values())
        self._caseless = reading.turn.text.replace("I", "").islower()
        self._found = Extraction()
        self._subject: str | None = None
        """That of the clause before, in the same sentence."""
        self._topic: str | None = None
        """Whom "he" or "she" would mean."""

    def read(self) -> Extraction:
        reading = self._reading
        proposals = [
            p
            for line in reading.turn.text.splitlines()
            for p in read_row(line.strip(), reading.ontology)
        ]
        sentence = None
        for clause in clauses_of(reading.turn.text):
            if clause.sentence is not sentence:
                sentence, self._subject = clause.sentence, None
            if not clause.doubt and len(clause.text) <= _LONGEST_CLAUSE:
                proposals += self._clause(clause)
        self._found.proposals = dict(enumerate(proposals, 1))
        return self._found

    def _clause(self, clause: Clause) -> list[Proposal]:
        name, text = introduction(spelt_out(clause.text))
        if name:
            self._found.same.append(("I", name))
            self._subject = "I"
        relatives, text = named_relatives(text) if not self._reading.document else ([], text)
        ties = [
            proposal
            for relative in relatives
            # A time in the clause is the tie's only if the clause says nothing else.
            for proposal in self._tie(
                relative, clause._replace(text=str(relative.name)) if subject_of(text) else clause
            )
        ]
        said = self._says(text, clause)
        if not said and not self._reading.document:
            if cues.CALLS_OFF.search(clause.text):
                self._found.changes.append(
                    Change(None, clause.sentence, "cancelled", clause=clause)
                )
            elif meant := _MEANT.fullmatch(text):
                said = self._corrected(meant[1], meant[2], clause)
        if relatives and (self._subject == "I" or not text):
            self._topic = relatives[0].name if len(relatives) == 1 else None
        return [*ties, *said]

    def _tie(self, relative: Relative, clause: Clause) -> Iterator[Proposal]:
        assert relative.name
        self._found.same.append((f"my {'new ' * relative.new}{relative.tie}", relative.name))
        quoted = {"quote": clause.sentence, "clause": clause}
        if relative.saying and (declared := restated(relative.saying, self._reading)):
            yield replace(declared, **quoted)  # type: ignore[arg-type]
        elif not self._reading.strict:
            label = (
                f"{{I}}'s {relative.tie} is {{{relative.name}}}"
                if relative.one_at_a_time
                else f"{{{relative.name}}} is {{I}}'s {relative.tie}"
            )
            yield Proposal(label=label, **quoted)  # type: ignore[arg-type]

    def _says(self, text: str, clause: Clause) -> list[Proposal]:
        """What a clause says, once its times and fillers are out of the way."""
        if re.search(r"(?:before|after) $", self._reading.turn.text[: clause.start][-7:]):
            text = re.sub(
                r"^(join|mov|start)ing\b", r"\1ed", re.sub("^(leaving|quitting)", "left", text)
            )
        if _JOB.search(self._reading.turn.text):
            text = re.sub(rf"^I am (?:now )?(?:at|with) (?={NAME})", "I work at ", text)
        text = plainly(text if time_phrases(text) else without_fillers(text))
        times = time_phrases(text)
        for phrase in times:
            text = re.sub(
                rf"(?:\b(?:back|on|early|as of) )?{re.escape(phrase.wording)}", "", text
            ).replace(" ,", ",")
        text = plainly(without_fillers(re.sub(r" any ?(?:more|longer)\b", "", text)))
        for whole in self._with_subject(text):
            if found := self._match(whole):
                return list(self._with_the_rest(found, clause, times))
            if attribute := self._attribute(whole, clause):
                return [attribute]
        return list(self._bare_ending(text, clause, times))

    def _bare_ending(
        self, text: str, clause: Clause, times: tuple[TimePhrase, ...]
    ) -> Iterator[Proposal]:
        """ "I resigned" and "I've given up coffee" end a fact without saying it. The graph has it."""
        end = times[0].wording if len(times) == 1 else None
        ending = Proposal(clause.sentence, end=end, over=True, only_ends=True, clause=clause)
        if self._reading.document:
            return
        if _QUITS.fullmatch(text) and (end or "last day" not in text):
            jobs = (p for p in self._predicates if IDIOMS.get(wording_of(p)) is IDIOMS["works at"])
            yield from (
                replace(ending, predicate=p.name, fillers={next(iter(p.roles)): "I"}) for p in jobs
            )
        elif gone := _GIVES_UP.fullmatch(text):
            yield replace(ending, label=f"{{I}} gave up {{{re.sub('[{}]', '', gone[1])}}}")
        elif dead := _DIED.fullmatch(text):
            pets = (p for p in self._predicates if wording_of(p) == "has a pet named")
            yield from (
                replace(
                    ending,
                    predicate=p.name,
                    fillers=dict(zip(p.roles, ("I", dead[1]), strict=False)),
                )
                for p in pets
            )

    def _with_subject(self, text: str) -> Iterator[str]:
        """The clause as it is, with a name for "he" or "she", or with the subject that it omits."""
        subject, before = subject_of(text), self._subject
        if subject and subject.lower() in ("he", "she"):
            self._subject = self._topic = self._topic or self._earlier_topic()
            yield from [self._topic + text[len(subject) :]] if self._topic else []
            return
        lowered = text[:1].lower() + text[1:]
        omitted = _SAYS_I.match(lowered) or _SAYS_I_AM.match(lowered)
        if subject and not (omitted and " " not in subject and before is None):
            self._subject = subject
            self._topic = self._topic if subject == "I" else subject
        yield text
        if before and text[:1].islower():
            yield f"{before} {text}"
            yield f"{before} {'am' if before == 'I' else 'is'} {text}"
        elif omitted and not self._reading.document:
            self._subject = "I"
            yield from (f"I {verb}{lowered}" for verb in ("", "am ", "have "))

    def _earlier_topic(self) -> str | None:
        """The one person besides the speaker whom the turn before spoke of."""
        reading = self._reading
        if (
            reading.document
            or not reading.earlier
            or reading.earlier[-1].speaker != reading.turn.speaker
        ):
            return None
        before = _Reader(replace(reading, turn=reading.earlier[-1], earlier=()))
        before.read()
        return before._topic

    def _match(self, text: str) -> Match | None:
        if found := match(text, self._predicates, self._caseless):
            tasted = wording_of(found.predicate) in CONTRARIES and found.aspect == "held"
            pupil = (
                re.search(rf"(?:start|join)\w* (?:at )?(?:the )?(?:\w+ )*?{_SCHOOL}", text)
                and " as " not in text
            )
            if (tasted and "used to" not in text) or (
                pupil and wording_of(found.predicate) == "works at"
            ):
                return None  # "I loved the film", and "Mia started at Hillside School"
            return found
        if self._reading.strict or not (self._subject == "I" or self._is_relative(self._subject)):
            return None
        found = match(text, _OWN, False)
        passing = re.search(r"\b(?:am|is|was) [a-z]+ing\b(?<!dating)", text) or (
            found and found.aspect in ("held", "planned") and "used to" not in text
        )
        return None if passing else found

    def _is_relative(self, subject: str | None) -> bool:
        named = any(name == subject for _, name in self._found.same)
        return named or (subject or "").startswith("my ")

    def _attribute(self, text: str, clause: Clause) -> Proposal | None:
        """ "My phone plan is Basic", and "my favourite colour is green"."""
        found = _ATTRIBUTE.fullmatch(text)
        if not found or self._reading.strict or self._reading.document or _PASSING.search(found[1]):
            return None
        if (
            found[3].islower() and not found[3][0].isdigit() and not found[1].startswith("favo")
        ) or relative_of(found[1]):
            return None
        label = label_of(f"my {found[1]}", "is", (found[2] or "") + found[3])
        return Proposal(clause.sentence, label=label, clause=clause)

    def _with_the_rest(
        self, found: Match, clause: Clause, times: tuple[TimePhrase, ...]
    ) -> Iterator[Proposal]:
        """The match, and then the others of a list: "Dutch, Greek and Thai", "tea, not coffee"."""
        if first := _proposal(found, clause, times):
            if first.over and (heir := re.match(rf" for (?:the )?({NAME})", found.rest)):
                first = replace(first, replaced_by=heir[1])
            yield first
        name, last = [*found.fillers.items()][-1]
        role, subject = found.predicate.roles[name], next(iter(found.fillers.values()))
        for item in re.split(r",? and |, ", found.rest)[1:]:
            other = item.removeprefix("not ")
            value = filler(role, other, str(last)[0].isupper(), self._caseless)
            if second := match(f"{subject} {item}", self._predicates, self._caseless):
                yield from filter(None, [_proposal(second, clause, ())])
            elif not (value and re.match(",| and ", found.rest) and len(other.split()) < 3):
                break
            elif other != item or not (found.predicate.one or role.takes_value):
                aspect = found.aspect if other == item else "denied"
                listed = found._replace(fillers=found.fillers | {name: value}, aspect=aspect)
                yield from filter(None, [_proposal(listed, clause, times if other == item else ())])

    def _corrected(self, right: str, wrong: str | None, clause: Clause) -> list[Proposal]:
        """ "I meant Lyon" puts a word right in the speaker's last turn, which is then read again."""
        reading = self._reading
        turns = [turn for turn in reading.earlier if turn.speaker == reading.turn.speaker]
        if not turns or not cues.CORRECTS.search(reading.turn.text) or len(right.split()) > 4:
            return []
        before = replace(reading, turn=turns[-1], earlier=())
        old = list(read(before).proposals.values())
        if wrong is None and time_phrases(f"on {right}"):
            times = [phrase.wording for phrase in time_phrases(before.turn.text)]
            wrong = (
                re.sub("^(?:on|in|since|from|until) ", "", times[0]) if len(times) == 1 else None
            )
            right = re.sub("^(?:on|in|since|from|until) ", "", right)
        elif wrong is None and len(old) == 1 and len(old[0].terms) > 1:
            wrong = old[0].terms[1]
        if not wrong or wrong not in before.turn.text:
            return []
        text = before.turn.text.replace(wrong, right)
        new = list(read(replace(before, turn=before.turn._replace(text=text))).proposals.values())
        if len(new) != len(old):
            return []
        changed = (pair for pair in zip(old, new, strict=True) if wrong in pair[0].said)
        return [
            replace(
                proposal,
                quote=clause.sentence,
                clause=clause._replace(text=proposal.said),
                mistaken=mistaken,
            )
            for pair in changed
            for proposal, mistaken in zip(pair, (True, False), strict=True)
        ]


def _proposal(found: Match, clause: Clause, times: tuple[TimePhrase, ...]) -> Proposal | None:
    """A match with its times, each taken as the bound that its aspect makes it."""
    predicate, wording = found.predicate, wording_of(found.predicate)
    if predicate in _OWN:
        subject, other = map(str, found.fillers.values())
        said = Proposal(clause.sentence, label=label_of(subject, wording, other), clause=clause)
    else:
        said = Proposal(clause.sentence, predicate.name, found.fillers, clause=clause)
    when = {phrase.kind: phrase.wording for phrase in times}
    if len(when) < len(times):
        when = {}  # two times of a kind, and nothing says which is meant
    start, end, point = when.get("start") or when.get("range"), when.get("end"), when.get("point")
    said = replace(said, start=start, end=end, importance=IMPORTANCE.get(wording, said.importance))
    aspect = found.aspect
    if aspect == "denied" and re.search(r"\bany ?(?:more|longer)\b", clause.text):
        aspect = "stopped"
    match aspect:
        case "stopped" | "will stop":
            if aspect == "will stop" and not (point or start or end):
                return None
            # One can leave a town or a party as well as a job.
            unsure = bool(re.search("(?i)left|leav|sold", clause.text)) and not _JOB.search(
                clause.sentence
            )
            return replace(said, start=None, end=end or point or start, over=True, only_ends=unsure)
        case "denied":
            return replace(said, status="negated")
        case "planned":
            return replace(said, start=start or point, status="planned")
        case "held":  # "in 2019" is some time within the fact, and neither of its bounds
            return replace(said, end=end or (start and when.get("length")), over=True)
        case "holds":
            lasted = re.search(r"(?:ha(?:ve|s)|['\u2019](?:ve|s))\b|\b[Bb]een\b", clause.text)
            return replace(said, start=start or (when.get("length") if lasted else None))
    return replace(said, start=start or point)
