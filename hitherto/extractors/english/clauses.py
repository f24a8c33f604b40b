"""A text as clauses, each marked if it only asks, wishes, guesses or reports."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from hitherto.extractors.english.cues import any_of
from hitherto.extractors.english.verbs import ANY_VERB
from hitherto.extractors.sentences import SENTENCE_END

_SUBJECT = r"(?:[Ii]|[Ww]e|he|she|they|it|my|our)\b"
_ADVERB = "(?:now|then|also|later|still|just|recently|finally|currently|no longer|these days)"
_VERB = rf"(?:{ANY_VERB}|[a-z]{{2,}}[^e]ed)\b"
_BREAKS = (
    rf"; | ?\u2014 ?| [-\u2013] (?!\d)|: (?={_SUBJECT})",
    ",? (?:but|because|although|though|whereas) ",
    f",? (?:and|so|where|while|when|then|after|before) (?=(?:{_ADVERB},? )?{_SUBJECT})",
    rf"(?:,? and|, then|, so|,) (?=(?:{_ADVERB} )?{_VERB})(?!(?:named|called)\b)",
    ",? (?:before|after) (?=(?:joining|moving|leaving|starting|quitting) )",
    rf",? and (?={_ADVERB} |in \d{{4}}\b)",
    r", (?:and|so|who|which) (?=\w+ \w+ )",
    r", (?=(?:[Ii]|we)\b)",
)
_BREAK = re.compile("|".join(_BREAKS))
# A few words with no verb are no clause: "Elena and I", "In 2019, I", "My sister, Anjali, is".
_INCOMPLETE = re.compile(
    rf"(?!.*\b(?:{_VERB}|[a-z]+ing\b|\w+['\u2019](?:m|ve|re|ll|t)\b))(?:\S+ ){{0,6}}\S*", re.I
)
_ASKS = re.compile(
    r"(?:and |so |but )?(?:am|is|are|was|were|do|does|did|have|has|can|could|should|shall|would"
    r"|will|what|where|when|who|why|how|which|any)\b",
    re.IGNORECASE,
)
_TELLS_BY_ASKING = any_of(
    """(?:did|have) I (?:tell|told|mention), (?:did|do) you (?:know|hear), can you believe,
    guess what"""
)
_DOUBTS = {
    "a wish or a guess": any_of(
        r"""(?:^|(?<=\x2c ))(?:what )?(?:if|unless), whether, maybe, perhaps, probably, suppose,
        imagine, pretend, wish, hop(?:e|ing), might, (?:thinking|dream\w*) (?:of|about),
        considering,
        (?:wants?|wanna|love|like) to (?:move|live|work|join|start|get|learn|study|be),
        (?:I|we)(?: would| could|'d(?! been)), some ?day, one day I,
        I (?:think|guess|doubt|dreamt|dreamed), not sure"""
    ),
    "hearsay": any_of(
        r"""(?<!\bI )(?:thinks?|thought|assume[sd]?), believes, claims, insists, people say,
        as a joke, lied, keeps saying, rumou?r\w*, supposedly, allegedly, untrue, not true,
        is false, I heard"""
    ),
}
_JOKE = any_of("(?:just|only|I'?m|I am|I was) (?:kidding|joking), jk")
_LONGEST_SENTENCE = 1000


class Clause(NamedTuple):
    text: str
    sentence: str
    start: int
    """Where it starts in the whole text."""
    doubt: str | None = None
    """What it is, if it is no statement, such as "a question" or "hearsay"."""


@lru_cache(maxsize=8)
def clauses_of(text: str) -> tuple[Clause, ...]:
    found: list[Clause] = []
    for start, sentence in _parts(SENTENCE_END, text):
        own = [clause._replace(start=start + clause.start) for clause in _clauses(sentence)]
        if joke := _JOKE.search(sentence):
            taken_back = found[-1].sentence if found and joke.start() < 8 else None
            found = [c._replace(doubt="a joke") if c.sentence is taken_back else c for c in found]
            own = [c._replace(doubt="a joke") if c.start < start + joke.start() else c for c in own]
        found += own
    return tuple(found)


def _clauses(sentence: str) -> Iterator[Clause]:
    """A doubt lasts to the end of its sentence, or until a "but"."""
    spans: list[tuple[int, int]] = []
    whole = [(0, sentence)] if len(sentence) > _LONGEST_SENTENCE else _parts(_BREAK, sentence)
    for start, part in whole:
        joined = sentence[spans[-1][1] : start].strip() if spans else ""
        if joined in (",", "and") and _INCOMPLETE.fullmatch(sentence[slice(*spans[-1])]):
            spans[-1] = spans[-1][0], start + len(part)
        else:
            spans.append((start, start + len(part)))
    question = bool(re.search(r"[?\uff1f]\W*$", sentence)) and not _TELLS_BY_ASKING.search(sentence)
    doubt, end = None, 0
    for start, stop in spans:
        text = sentence[start:stop]
        if re.search(r"but|though|[;\u2014]", sentence[end:start]):
            doubt = None
        if question and (_ASKS.match(text) or stop == spans[-1][1]):
            doubt = "a question"
        doubt = doubt or next((name for name, cue in _DOUBTS.items() if cue.search(text)), None)
        yield Clause(text, sentence, start, doubt)
        end = stop


def _parts(separator: re.Pattern[str], text: str) -> Iterator[tuple[int, str]]:
    """The stripped parts between separators, each with its position."""
    start = 0
    for stop, following in (*(found.span() for found in separator.finditer(text)), (len(text), 0)):
        if part := text[start:stop].strip():
            yield text.index(part, start), part
        start = following
