"""A text as clauses, each marked if it only asks, wishes, guesses or reports."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from hitherto.nlp.english.cues import FIRST_PERSON, any_of
from hitherto.nlp.english.verbs import ANY_VERB
from hitherto.nlp.sentences import SENTENCE_END

_SUBJECT = r"(?:[Ii]|[Ww]e|he|she|they|it|my|our)\b"
_ADVERB = "(?:now|then|also|later|still|just|recently|finally|currently|no longer|these days)"
_VERB = rf"(?:{ANY_VERB}|[a-z]{{2,}}[^e]ed)\b"
_ASKING = (
    "am|is|are|was|were|do|does|did|have|has|can|could|should|shall|would|will"
    "|what|where|when|who|why|how|which|any"
)
_BREAKS = (
    rf"; | ?\u2014 ?| [-\u2013] (?!\d)|: (?={_SUBJECT})",
    ",? (?:but|because|although|though|whereas|given that) |, since (?=I\\b)",
    f",? (?:and|so|where|while|when|then|after|before) (?=(?:{_ADVERB},? )?{_SUBJECT})",
    rf"(?:,? and|, then|, so|,) (?=(?:{_ADVERB} )?{_VERB})(?!(?:named|called)\b)",
    ",? (?:before|after) (?=(?:joining|moving|leaving|starting|quitting) )",
    rf",? and (?={_ADVERB} |in \d{{4}}\b)",
    r", (?:and|so|who|which) (?=\w+ \w+ )",
    rf", (?=(?:{_ADVERB} |(?:it )?turns out )?(?:[Ii]|we)\b)",
    r", (?=my (?:\w+ ){1,2}(?:is|was)\b)",
    r", (?=(?:been )?(?:working|living|studying) (?:at|in|for|t?here) )",
    rf", (?=(?:{_ASKING}|(?:and )?you|[hw]bu)\b[^?]*\?)",
)
_BREAK = re.compile("|".join(_BREAKS))
# A few words with no verb are no clause: "Elena and I", "In 2019, I", "My sister, Anjali, is".
_INCOMPLETE = re.compile(
    rf"(?!.*\b(?:{_VERB}|[a-z]+ing\b|\w+['\u2019](?:m|ve|re|ll|t)\b))(?:\S+ ){{0,6}}\S*", re.I
)
_ASKS = re.compile(rf"(?:and |so |but )?(?:{_ASKING})\b", re.IGNORECASE)
_GIVES_A_REASON = re.compile("because|since|given that")
_TELLS_BY_ASKING = any_of(
    """(?:did|have) I (?:tell|told|mention), (?:did|do) you (?:know|hear), can you believe,
    guess what, (?:can|could|would|will) you (?:please )?(?:note|remember|record) that"""
)
_DOUBTS = {
    "a wish or a guess": any_of(
        r"""(?:^|(?<=\x2c ))(?:what )?(?:if|unless), whether, maybe, perhaps, probably, suppose,
        hopefully, ideally, hypothetically, theoretically, let'?s say, imagine, pretend, wish,
        hop(?:e|ing), might, (?:thinking|dream\w*) (?:of|about), considering,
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
_INNER_NAME = re.compile(r"(?<=\w )[A-Z][a-z]+")  # "Ann Hope" is no wish
JOKE = any_of("(?:just|only|I'?m|I am|I was) (?:kidding|joking), jk, april fool'?s")
_SARCASM = re.compile(r"[\U0001f644\U0001f643\U0001f612]|\s/s\b|\byeah,? right\b", re.IGNORECASE)
_PRAISE = any_of("love, loving, adore, enjoy, enjoying, like")
_QUOTATION = re.compile(
    r"""(?<!\w)"[^"]{1,2000}"|\u201c[^\u201d]{1,2000}\u201d|^>.*
    |\b(?<!\bI\ )(?:translate|example|wrote|writes|said|says|texted|replied|forwarded)\b
    [^.!?:\n]{0,40}:\s*[^\s"\u201c].*""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_LONGEST_SENTENCE = 1000


class Clause(NamedTuple):
    """One clause of a text, with its sentence, and whether it can be taken as a statement."""

    text: str
    sentence: str
    start: int
    """Where it starts in the whole text."""
    doubt: str | None = None
    """What it is, if it is no statement, such as "a question" or "hearsay"."""
    quoted: bool = False
    """They are someone else's words, in which "I" is not the speaker."""


@lru_cache(maxsize=8)
def clauses_of(text: str) -> tuple[Clause, ...]:
    """The clauses of a text, in order. "Just kidding" marks those just before it as a joke."""
    found: list[Clause] = []
    for start, sentence in _parts(SENTENCE_END, text):
        own = [clause._replace(start=start + clause.start) for clause in _clauses(sentence)]
        if joke := JOKE.search(sentence):
            taken_back = found[-1].sentence if found and joke.start() < 8 else None
            found = [c._replace(doubt="a joke") if c.sentence is taken_back else c for c in found]
            own = [c._replace(doubt="a joke") if c.start < start + joke.start() else c for c in own]
        found += own
    if _SARCASM.search(text):
        found = [c._replace(doubt="a joke") if _PRAISE.search(c.text) else c for c in found]
    return tuple(_with_quotations(found, text))


def _with_quotations(clauses: list[Clause], text: str) -> Iterator[Clause]:
    """The clauses, each marked as quoted if its last "I", or else its start, is in a quotation.

    A text that is all in quotes is no quotation.
    """
    whole = re.fullmatch(r'\s*["\u201c][^"\u201d]*["\u201d]\s*', text)
    spans = [] if whole else [found.span() for found in _QUOTATION.finditer(text)]
    starts = [start for start, _ in spans]
    for clause in clauses:
        speakers = [found.start() for found in FIRST_PERSON.finditer(clause.text)]
        position = clause.start + (speakers[-1] if speakers else 0)
        span = bisect(starts, position) - 1
        yield clause._replace(quoted=span >= 0 and position < spans[span][1])


def _clauses(sentence: str) -> Iterator[Clause]:
    """The clauses of one sentence. A doubt lasts to its end, or until a "but"."""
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
        joint, words = sentence[end:start], _INNER_NAME.sub("", text)
        if re.search(r"but|though|[;\u2014]", joint):
            doubt = None
        if doubt == "a question" and _GIVES_A_REASON.search(joint):
            doubt = None  # "Any recipes with no nuts, since I'm allergic?"
        elif question and (_ASKS.match(text) or stop == spans[-1][1]):
            doubt = "a question"
        doubt = doubt or next((name for name, cue in _DOUBTS.items() if cue.search(words)), None)
        yield Clause(text, sentence, start, doubt)
        end = stop


def _parts(separator: re.Pattern[str], text: str) -> Iterator[tuple[int, str]]:
    """The stripped parts between separators, each with its position."""
    start = 0
    for stop, following in (*(found.span() for found in separator.finditer(text)), (len(text), 0)):
        if part := text[start:stop].strip():
            yield text.index(part, start), part
        start = following
