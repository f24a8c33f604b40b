"""Whom a clause is about, where it says "she" or leaves its subject out."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hitherto.nlp.english.relatives import NAME, TIE
from hitherto.nlp.english.verbs import ANY_VERB
from hitherto.nlp.spelling import is_given_name

_SUBJECT = re.compile(
    rf"(?:my {TIE}|[Hh]e|[Ss]he|{NAME})(?= (?:{ANY_VERB}|[a-z]+(?:ed|s)|no longer|never)\b)|I\b"
)
# "Moved to Paris" and "Allergic to nuts" are of the speaker. "Speak Dutch" is not.
_OMITS_I = re.compile(
    r"(?:[a-z]+(?:ed|ing)|left|quit|got|began|took|grew|have|been|no longer|never|(?:do |can )?not"
    r"|love|hate|allergic|fluent|an?)\b(?! the\b)"
)


class Subjects:
    """Follows a text clause by clause, to supply the subjects that it leaves out."""

    def __init__(self, document: bool, topic: str | None) -> None:
        self.current: str | None = None
        """The subject of the latest clause in this sentence."""
        self.topic = topic
        """Whom "he" or "she" would mean, if only one person could be meant."""
        self._document = document

    def supplied(self, clause: str) -> Iterator[str]:
        """The clause with each subject that it may have, likeliest first. It updates `current`."""
        subject, before = subject_of(clause), self.current
        if subject and subject.lower() in ("he", "she"):
            self.current = self.topic
            yield from [self.topic + clause[len(subject) :]] if self.topic else []
            return
        lowered = clause[:1].lower() + clause[1:]
        omitted = not self._document and _OMITS_I.match(lowered)
        if subject and not (omitted and " " not in subject and before is None):
            self._turn_to(subject, clause)
        yield clause
        if before and clause[:1].islower():
            verbs = ("", "am " if before == "I" else "is ", "have ")
            yield from (f"{before} {verb}{clause}" for verb in verbs)
        elif omitted:
            self.current = "I"
            yield from (f"I {verb}{lowered}" for verb in ("", "am ", "have "))

    def take_as_a_person(self) -> None:
        """Make the current subject the topic, since its clause has shown that it is a person."""
        if self.current not in ("I", None, *(self.topic or "").split()):
            self.topic = self.current

    def _turn_to(self, subject: str, clause: str) -> None:
        """Take a new subject, and update whom "he" or "she" would mean."""
        self.current = subject
        same = self.topic is not None and subject in self.topic.split()
        if any(is_personal(name) for name in re.findall(NAME, clause[len(subject) :])):
            self.topic = None  # "Ana met Bo"
        elif subject != "I" and not same:
            self.topic = subject if subject.startswith("my ") or is_personal(subject) else None


def subject_of(clause: str) -> str | None:
    """The name, pronoun or relative that opens a clause as its subject, if one does."""
    found = _SUBJECT.match(clause)
    return found[0] if found else None


def is_personal(name: str) -> bool:
    """Whether a name starts with a title, or with a known given name."""
    first = name.split()[0].lower()
    return first.rstrip(".") in ("dr", "mr", "mrs", "ms") or is_given_name(first)
