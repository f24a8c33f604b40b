"""The ways of saying a label in English, as patterns for the offline extractor."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from hitherto.nlp.english.idioms import IDIOMS, Idioms
from hitherto.nlp.english.verbs import base_of, conjugated
from hitherto.ontology.schema.label import Part, Role, parse_label

Aspect = Literal["holds", "began", "held", "stopped", "will stop", "denied", "planned", "happened"]
_Forms = Iterator[tuple[Aspect, str]]

_WORD = r"[^\s,;:!?()\"“”]+"
_PHRASE = rf"{_WORD}(?: {_WORD}){{0,7}}?"
_LIST = rf"{_PHRASE}(?:, {_PHRASE}){{0,20}}?"
_BE = "(?:am|is|are)"
_HAVE = "(?:has|have)"
_WILL = f"(?:will|{_BE} (?:going|about|due|set|planning) to|plans? to)"
_compiling = threading.Lock()


class _Phrasing(NamedTuple):
    """One way of saying a label: a pattern for a clause, and the aspect that it gives."""

    aspect: Aspect
    pattern: re.Pattern[str]
    paraphrase: bool
    """It is an idiom, which says less surely that the label is meant."""


class _Phrasings:
    """The patterns of one label. Each matches a whole clause, with a group for each role."""

    def __init__(self, label: str, kind: str) -> None:
        first, *others = parse_label(label).parts
        self._forms: list[tuple[Aspect, str, bool]]
        match first.pieces:
            case (Role() as subject, str(words), *pieces) if words[0] == " " and words.strip():
                self._opening = f"{_role(subject)} "
                self._rest = " " * words.endswith(" ") + _pattern([Part(tuple(pieces)), *others])
                idioms = IDIOMS.get(words.strip(), Idioms()) if kind == "fact" else Idioms()
                self._forms = [(*form, False) for form in _of_label(words.strip(), kind)]
                self._forms += [(*form, True) for form in _of_idioms(idioms)]
            case _:
                self._opening, self._rest = "", ""
                aspect: Aspect = "holds" if kind == "fact" else "happened"
                self._forms = [(aspect, _pattern([first, *others]), False)]
        self._cue = f" (?:{'|'.join(form for _, form, _ in self._forms)})" if self._opening else ""

    def fitting(self, clause: str) -> Iterator[_Phrasing]:
        """The phrasings whose verb a clause has, and so which are worth trying on it."""
        for aspect, form, paraphrase in self._forms if _compiled(self._cue).search(clause) else ():
            if not self._opening or _compiled(f" (?:{form})").search(clause):
                pattern = _compiled(f"{self._opening}(?:{form}){self._rest}")
                yield _Phrasing(aspect, pattern, paraphrase)


phrasings = lru_cache(maxsize=4096)(_Phrasings)


@lru_cache(maxsize=1 << 14)
def _compiled(pattern: str) -> re.Pattern[str]:
    with _compiling:  # threads that start together then find it in `re`'s own cache
        return re.compile(pattern, re.IGNORECASE)


def _of_label(words: str, kind: str) -> _Forms:
    """The forms of a label's own words, each with its aspect."""
    verb, space, rest = words.partition(" ")
    if kind == "event":
        yield "happened", f"(?:{_HAVE} )?{re.escape(words)}"
    elif verb == "are" or (verb.endswith("s") and verb != "was"):
        yield from _holding(base_of(verb), re.escape(space + rest))
    else:
        yield "holds", re.escape(words)


def _of_idioms(idioms: Idioms) -> _Forms:
    """The forms of a label's idioms, each with its aspect."""
    for idiom in idioms.holding:
        yield from _holding(*_verb_and_rest(idiom))
    for idiom in idioms.beginning:
        done, coming = _changing(*_verb_and_rest(idiom))
        yield from (("began", done), ("planned", coming))
    for idiom in idioms.stopping:
        done, coming = _changing(*_verb_and_rest(idiom))
        yield from (("stopped", done), ("will stop", coming))


def _verb_and_rest(idiom: str) -> tuple[str, str]:
    verb = re.split(r"\W", idiom)[0]
    return verb, idiom.removeprefix(verb)


def _holding(base: str, rest: str) -> _Forms:
    """The forms of a verb for a state, such as "live in"."""
    if base == "can":
        yield "holds", f"can{rest}"
    elif base == "be":
        yield "stopped", f"{_BE} no longer{rest}"
        yield "denied", f"(?:{_BE} not|{_HAVE} never been|was never){rest}"
        yield "holds", f"(?:{_BE}|{_HAVE} been){rest}"
        yield "held", f"(?:was|were|used to be){rest}"
        yield "began", f"(?:became|{_HAVE} become){rest}"
        yield "planned", f"{_WILL} be{rest}"
    else:
        base, present, past, ing = conjugated(base)
        gave_up = f"(?:{_HAVE} )?(?:stopped|quit|gave up|given up|finished)"
        yield "stopped", f"(?:no longer {present}|{_BE} no longer {ing}|{gave_up} {ing}){rest}"
        negated = f"(?:do|does) not {base}|{_BE} not {ing}|(?:{_HAVE} )?never {past}"
        yield "denied", f"(?:{negated}){rest}"
        yield "holds", f"(?:{present}|(?:{_BE}|{_HAVE} been) {ing}|{_HAVE} {past}){rest}"
        yield "held", f"(?:{past}|used to {base}|(?:was|were) {ing}){rest}"
        yield "began", f"(?:{_HAVE} )?(?:started|began|begun) (?:{ing}|to {base}){rest}"
        yield "planned", f"(?:{_WILL} (?:{base}|be {ing}|start {ing})|starts? {ing}){rest}"


def _changing(base: str, rest: str) -> tuple[str, str]:
    """The forms of a verb for a change, such as "move to": once done, and while to come."""
    if base == "be":
        return f"(?:{_BE}|was|were|{_HAVE} been){rest}", f"(?:{_WILL} be|{_BE} being){rest}"
    base, present, past, ing = conjugated(base)
    done = f"(?:{_HAVE} )?{past}{rest}"
    return done, f"(?:{_WILL} (?:{base}|be {ing})|{_BE} {ing}|{present}){rest}"


def _pattern(parts: list[Part]) -> str:
    """The pattern for some parts of a label, with a group for each role."""
    text = ""
    for part in parts:
        pieces = "".join(re.escape(p) if isinstance(p, str) else _role(p) for p in part.pieces)
        text += f"(?:{pieces})?" if part.optional else pieces
    return text.removesuffix(r"\.")


def _role(role: Role) -> str:
    if role.type == "number":
        return rf"(?P<{role.id}>-?\d{{1,15}}(?:,\d{{3}})*(?:\.\d+)?)"
    return f"(?P<{role.id}>{_LIST if role.many else _PHRASE})"
