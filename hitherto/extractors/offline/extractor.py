"""Extraction with no model: the declared labels, and everyday idioms, are the patterns."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from hitherto.extractors.offline import shorthand
from hitherto.extractors.offline.cleaning import plain, spelt_out
from hitherto.extractors.offline.label_matching import LabelMatch, match
from hitherto.extractors.offline.proposing import OWN, proposals_of
from hitherto.extractors.offline.subjects import Subjects, is_personal, subject_of
from hitherto.extractors.offline.table_rows import read_row
from hitherto.extractors.proposals import Briefing, Extraction, Proposal, ProposedChange
from hitherto.nlp.english import cues
from hitherto.nlp.english.clauses import Clause, clauses_of
from hitherto.nlp.english.idioms import CONTRARIES, misleads, wording_of
from hitherto.nlp.english.paraphrases import introduction
from hitherto.nlp.english.relatives import NAME, TIE, Relative, named_relatives
from hitherto.nlp.sentences import pieces
from hitherto.results.memory import Usage

_LONGEST_PIECE = 24_000
_LONGEST_CLAUSE = 400
_JOINS_A_SCHOOL = re.compile(
    r"(?:start|join)\w* (?:at )?(?:\w+ )*?(?:School|University|College|Academy)(?!.* as )"
)
_GOES_HOME = re.compile(r"\bleft .* (?:at \d\d?(?:[ap]m)?\b|(?:early|late)(?: today| yesterday|$))")
_NEW_RELATIVE = re.compile(rf"(?i)\b(?:have|had|got|adopted|rescued) an? (?:\S+ ){{0,2}}?({TIE})")
_HERE = re.compile(r"\b(?:(liv)|work)\w+ (t?here)\b")
_IN_PROGRESS = re.compile(r"\b(?:am|is|was) [a-z]+ing\b(?<!dating)")


class OfflineExtractor:
    """The `Extractor` that matches patterns, and calls no model."""

    name = "offline"

    def extract(self, briefing: Briefing, usage: Usage) -> list[tuple[Briefing, Extraction]]:
        """What the patterns find in each piece of the text. It adds nothing to `usage`."""
        parts = map(briefing.with_text, pieces(briefing.turn.text, _LONGEST_PIECE))
        return [(part, read(part)) for part in parts]


def read(briefing: Briefing) -> Extraction:
    """All that the patterns find in a text."""
    return _ClauseExtractor(briefing).read()


def restated(sentence: str, briefing: Briefing) -> Proposal | None:
    """A plain sentence as a proposal, if one declared predicate says all of it."""
    predicates = list(briefing.ontology.predicates.values())
    text, times = plain(sentence)
    found = match(text, predicates, False) if len(sentence) <= _LONGEST_CLAUSE else None
    if not found or found.rest:
        return None
    return next(proposals_of(found, Clause(sentence, sentence, 0), times, predicates, False), None)


class _ClauseExtractor:
    """Goes through one text clause by clause, keeping track of whom each is about."""

    def __init__(self, briefing: Briefing) -> None:
        self._briefing = briefing
        self._predicates = list(briefing.ontology.predicates.values())
        self._caseless = briefing.turn.text.replace("I", "").islower()
        self._about_work = bool(cues.WORK.search(briefing.turn.text))
        self._found = Extraction()
        self._subjects = Subjects(briefing.document, self._first_topic())

    def read(self) -> Extraction:
        """The proposals, changes and pairs of names in the text. Call it only once."""
        text, ontology = self._briefing.turn.text, self._briefing.ontology
        proposals = [p for line in text.splitlines() for p in read_row(line.strip(), ontology)]
        sentence = None
        for clause in (clause for clause in clauses_of(text) if not clause.quoted):
            if clause.sentence is not sentence:
                sentence, self._subjects.current = clause.sentence, None
            if not clause.doubt and len(clause.text) <= _LONGEST_CLAUSE:
                proposals += self._clause(clause)
            elif clause.doubt == "a question" and not self._briefing.document:
                # "Is tuna safe for my cat Pickles?" asks about tuna, and tells of a cat.
                relatives, _ = named_relatives(clause.text[:_LONGEST_CLAUSE])
                proposals += (p for r in relatives for p in self._tie(r, clause._replace(text="")))
        if self._briefing.preceding and not self._briefing.document:
            for first in clauses_of(text)[:1]:
                proposals += shorthand.joke(first, self._briefing, read)
        self._found.proposals = dict(enumerate(proposals, 1))
        return self._found

    def _first_topic(self) -> str | None:
        """The person whom a document's title names, or whom the speaker's last turn was about."""
        briefing = self._briefing
        if briefing.document:
            title = re.match(NAME, briefing.earlier[0].text) if briefing.earlier else None
            return title[0] if title and " " in title[0] and is_personal(title[0]) else None
        if not (briefing.preceding and re.search(r"(?i)\bs?he\b", briefing.turn.text)):
            return None
        before = _ClauseExtractor(replace(briefing.with_text(briefing.preceding), preceding=""))
        before.read()
        return before._subjects.topic

    def _clause(self, clause: Clause) -> list[Proposal]:
        """The proposals of one clause. Names and cancelled plans are recorded on the way."""
        name, text = introduction(spelt_out(clause.text))
        if self._briefing.document:
            return self._says(text, clause)
        if name:
            self._found.same.append(("I", name))
            self._subjects.current = "I"
        relatives, text = named_relatives(self._with_the_relative(text, clause))
        # A time in the clause is a tie's only if the clause says nothing else.
        own = clause._replace(text="") if subject_of(text) else clause
        ties = [proposal for relative in relatives for proposal in self._tie(relative, own)]
        said = self._says(text, clause)
        said = said or list(shorthand.correction(text, clause, self._briefing, read))
        if not said and cues.CALLS_OFF.search(clause.text):
            cancellation = ProposedChange(None, clause.sentence, "cancelled", clause=clause)
            self._found.changes.append(cancellation)
        if relatives:
            self._subjects.topic = relatives[0].name if len(relatives) == 1 else None
        return [*ties, *said]

    def _with_the_relative(self, text: str, clause: Clause) -> str:
        """Reword "her name is Biscuit" as "my dog's name is Biscuit", just after "we got a dog"."""
        before = self._briefing.turn.text[max(0, clause.start - _LONGEST_CLAUSE) : clause.start]
        named = re.match("(?i)(?:his|her|its)(?= name is )", text)
        ties = _NEW_RELATIVE.findall(before) if named else []
        return f"my {ties[0]}'s{text[named.end() :]}" if named and len(ties) == 1 else text

    def _tie(self, relative: Relative, clause: Clause) -> Iterator[Proposal]:
        """Propose that someone is the speaker's sister, manager or cat, and record their name."""
        name, tie = str(relative.name), relative.tie
        self._found.same.append((f"my {'new ' * relative.new}{tie}", name))
        if relative.saying and (declared := restated(relative.saying, self._briefing)):
            yield replace(declared, quote=clause.sentence, clause=clause)
        elif not self._briefing.strict:
            one = relative.one_at_a_time
            label = f"{{I}}'s {tie} is {{{name}}}" if one else f"{{{name}}} is {{I}}'s {tie}"
            yield Proposal(clause.sentence, label=label, clause=clause)

    def _says(self, text: str, clause: Clause) -> list[Proposal]:
        """The proposals for what a clause says, by the first label or shorthand that fits it."""
        briefing = self._briefing
        if briefing.turn.text.endswith(("before ", "after "), 0, clause.start):
            text = re.sub("^(leaving|quitting)", "left", text)
            text = re.sub(r"^(join|mov|start)ing\b", r"\1ed", text)
        if self._about_work:
            text = re.sub(rf"^I am (?:now )?(?:at|with) (?={NAME})", "I work at ", text)
        if _GOES_HOME.search(text):
            return []
        text, times = plain(self._with_the_place(text, clause))
        for whole in self._subjects.supplied(text):
            if found := self._declared(whole) or self._own(whole):
                subject, *others = (found.predicate.roles[name].type for name in found.fillers)
                if subject == "Person" and subject not in others:
                    self._subjects.take_as_a_person()
                return list(proposals_of(found, clause, times, self._predicates, self._caseless))
        if briefing.document:
            return []
        attributes = [] if briefing.strict else shorthand.attribute(text, clause)
        return [*attributes, *shorthand.bare_ending(text, clause, times, briefing)]

    def _with_the_place(self, text: str, clause: Clause) -> str:
        """Reword "living here" as "living in Oslo", where the text has just named one place."""
        if not (here := _HERE.search(text)):
            return text
        lead = "in" if here[1] else "at"
        before = self._briefing.turn.text[max(0, clause.start - _LONGEST_CLAUSE) : clause.start]
        places = set(re.findall(rf"\b{lead} {NAME}", before))
        return text.replace(here[2], places.pop(), 1) if len(places) == 1 else text

    def _declared(self, text: str) -> LabelMatch | None:
        """The declared predicate that a clause says, unless its idiom is used in another sense."""
        found = match(text, self._predicates, self._caseless)
        wording = found and wording_of(found.predicate)
        if found and wording in CONTRARIES and found.aspect == "held" and "used to" not in text:
            return None  # "I loved the film" ends no liking
        if found and misleads(text.removesuffix(found.rest), str(wording)):
            return None
        return None if wording == "works at" and _JOINS_A_SCHOOL.search(text) else found

    def _own(self, text: str) -> LabelMatch | None:
        """Match a lasting thing that is said of the speaker or a relative, with no predicate."""
        subject = self._subjects.current or ""
        named = any(subject == name for _, name in self._found.same)
        close = subject == "I" or subject.startswith("my ") or named
        briefing = self._briefing
        if briefing.strict or briefing.document or not close or _IN_PROGRESS.search(text):
            return None
        found = match(text, OWN, False)
        once = found and found.aspect in ("held", "planned") and "used to" not in text
        return None if once else found
