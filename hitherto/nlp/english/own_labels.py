"""Labels of their own, for what no predicate says: making them, and making them read well."""

from __future__ import annotations

import re

from hitherto.nlp.english.relatives import NAME, TIE, relative_of
from hitherto.nlp.english.verbs import ANY_VERB, agreeing

_ENTITY = re.compile(
    rf"\b(?:[Mm]y {TIE}(?:,? {NAME})?|{NAME}(?: of the {NAME})*(?:'s {TIE})?|I\b|me\b)"
)
_MINOR_WORDS = frozenset("a an the and or of in on at to for from with by".split())
_ADVERB = "(?:also|still|now|never|always|often|usually|really|just|no longer|currently)"
_AFTER_SPEAKER = re.compile(rf"(\{{I(?::\w+)?\}} (?:{_ADVERB} )?)([a-z']+)")
_NO_VERBS = ("and", "or", "too", "as", "at", "in", "to", "with")
_CONTRACTED = {"'m": " am", "'ve": " have", "'ll": " will"}
_ATTRIBUTE = re.compile(r"\{1\}'s ([\w -]+?) (?:is|are) |\{1\} (weighs|earns|is aged) ")


def label_of(subject: str, words: str, tail: str) -> str:
    """A label from a subject, a verb and what follows that, in which names are put in braces."""
    if _is_a_title(tail):
        tail = f"{{{tail}}}"
    elif "{" not in tail:
        tail = _ENTITY.sub(r"{\g<0>}", tail.replace("}", "}}"))
    owned = re.fullmatch(r"(?:[Mm]y|[Oo]ur|(I|.+?)'s) ([a-z][\w -]*)", subject)
    if owned and not relative_of(subject):
        head = f"{{{owned[1] or 'I'}}}'s {owned[2]}"  # "my phone plan" is no entity
    else:
        head = f"{{{subject.strip('{}')}}}"
    return " ".join(filter(None, (head, words, tail)))


def _is_a_title(text: str) -> bool:
    """Whether it is one name, as "A Year in Leeds" and "Salt and Iron: A Life" are."""
    marked = re.fullmatch(r"(?:(?:The|An?) |[A-Z][^{}:]*: )[^{}]+", text)
    return bool(marked) and all(not w.islower() or w in _MINOR_WORDS for w in text.split())


def in_third_person(label: str, text: str) -> str:
    """A label that reads as a sentence once the speaker's name stands for "I".

    A word is taken for a verb only if it is a common one, or follows "I" in the text.
    """
    label = re.sub(r"^I\b(?=[ '])|^\{(?:i|[Ww]e)\}", "{I}", label.strip().replace("\u2019", "'"))
    label = re.sub(r"^(?:My|\{[Mm]y\}) ", "{I}'s ", label)
    label = re.sub(r"(?<=\{I\})'(?:m|ve|ll)\b", lambda short: _CONTRACTED[short[0]], label)

    def agreed(found: re.Match[str]) -> str:
        word = found[2]
        follows_i = re.search(rf"\b(?:I|[Ww]e) (?:\w+ )?{re.escape(word)}\b", text)
        verb = re.fullmatch(ANY_VERB, word) or (follows_i and word not in _NO_VERBS)
        return found[1] + (agreeing(word) if verb else word)

    parts = re.split(r"(\{[^{}]*\})", _AFTER_SPEAKER.sub(agreed, label))
    return "".join(p if p[:1] == "{" else re.sub(r"\b(?:my|our)\b", "their", p) for p in parts)


def attribute_of(template: str) -> str | None:
    """The attribute that a stored label gives, if it has one value at a time, as "manager" has."""
    found = _ATTRIBUTE.match(template)
    name = found and (found[1] or found[2]).removeprefix("new ").removeprefix("current ")
    relative = relative_of(name) if name else None
    return None if relative and not relative.one_at_a_time else name
