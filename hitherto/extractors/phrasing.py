"""The ways of saying a declared label in English, as patterns for the offline extractor."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from hitherto.extractors.idioms import SYNONYMS, Aspect
from hitherto.ontology.label import Part, Role, parse_label

_WORD = r"[^\s,;:!?()\"“”]+"
_PHRASE = rf"{_WORD}(?: {_WORD}){{0,7}}?"
_LIST = rf"{_PHRASE}(?:, {_PHRASE}){{0,20}}?"
_BE = "(?:am|is|are)"
_HAVE = "(?:has|have)"
_ADVERB = "(?:(?:also|now|still|currently|really|just|recently|always|actually) )?"

_IRREGULAR = {
    "has": "had",
    "leads": "led",
    "runs": "ran",
    "speaks": "spoke",
    "teaches": "taught",
    "holds": "held",
}


class Phrasing(NamedTuple):
    aspect: Aspect
    pattern: re.Pattern[str]
    paraphrase: bool
    """It is a synonym, which says less surely that the label is meant."""


class Phrasings(NamedTuple):
    cue: re.Pattern[str]
    """Found in any clause that one of them matches, and much quicker to look for."""
    all: list[Phrasing]


@lru_cache(maxsize=1024)
def phrasings(label: str, kind: str) -> Phrasings:
    """Each pattern matches a whole clause, with a group for each role."""
    first, *others = parse_label(label).parts
    match first.pieces:
        case (Role() as subject, str(words), *pieces) if words.startswith(" ") and words.strip():
            rest = (" " if words.endswith(" ") else "") + _pattern([Part(tuple(pieces)), *others])
            forms = [(*form, False) for form in _forms(words.strip(), kind)]
            synonyms = SYNONYMS.get(words.strip(), {}) if kind == "fact" else {}
            for aspect, synonym in synonyms.items():
                forms.append((aspect, f"(?:{_HAVE} {_ADVERB})?(?:{synonym})", True))
            opening = f"{_role(subject)} {_ADVERB}"
            return Phrasings(
                re.compile(f" (?:{'|'.join(form for _, form, _ in forms)})", re.I),
                [
                    Phrasing(aspect, re.compile(f"{opening}(?:{form}){rest}", re.I), paraphrase)
                    for aspect, form, paraphrase in forms
                ],
            )
    pattern = re.compile(_pattern([first, *others]), re.I)
    aspect = "holds" if kind == "fact" else "happened"
    return Phrasings(re.compile(""), [Phrasing(aspect, pattern, False)])


def _forms(words: str, kind: str) -> Iterator[tuple[Aspect, str]]:
    verb, space, rest = words.partition(" ")
    rest = re.escape(space + rest)
    if kind == "event":
        yield "happened", f"(?:{_HAVE} {_ADVERB})?{re.escape(words)}"
    elif verb in ("is", "are"):
        yield "stopped", f"{_BE} no longer{rest}"
        yield "denied", f"(?:{_BE} not|{_HAVE} never been|was never){rest}"
        yield "holds", f"(?:{_BE}|{_HAVE} {_ADVERB}been) {_ADVERB}{rest[2:]}".rstrip()
        yield "held", f"(?:was|were|used to be){rest}"
        yield "began", f"became{rest}"
        yield "planned", f"will be{rest}"
    elif verb.endswith("s"):
        base = (
            "have"
            if verb == "has"
            else re.sub(r"(?<=[cs]h|ss)es$|s$", "", re.sub("ies$", "y", verb))
        )
        stem, base = re.escape(base.removesuffix("e")), re.escape(base)
        present = f"(?:{re.escape(verb)}|{base})"
        past = _IRREGULAR.get(verb) or f"{stem[:-1]}[{stem[-1]}i]{stem[-1]}?ed"
        going = f"{stem}{stem[-1]}?ing"
        yield "stopped", f"(?:no longer {present}|{_BE} no longer {going}|stopped {going}){rest}"
        yield "denied", f"(?:(?:do|does) not {base}|(?:{_HAVE} )?never {past}){rest}"
        yield (
            "holds",
            f"(?:{present}|(?:{_BE}|{_HAVE} been) {_ADVERB}{going}|{_HAVE} {_ADVERB}{past}){rest}",
        )
        yield "held", f"(?:{past}|used to {base}){rest}"
        yield "began", f"(?:started|began) (?:{going}|to {base}){rest}"
        yield "planned", f"(?:will|{_BE} going to) {base}{rest}"
    else:
        yield "holds", re.escape(words)


def _pattern(parts: list[Part]) -> str:
    text = ""
    for part in parts:
        pieces = "".join(re.escape(p) if isinstance(p, str) else _role(p) for p in part.pieces)
        text += f"(?:{pieces})?" if part.optional else pieces
    return text.removesuffix(r"\.")


def _role(role: Role) -> str:
    if role.type == "number":
        return rf"(?P<{role.name}>-?\d{{1,15}}(?:,\d{{3}})*(?:\.\d+)?)"
    return f"(?P<{role.name}>{_LIST if role.many else _PHRASE})"
