"""Rewording a memory about someone as they would say it: "User likes tea" as "I like tea"."""

from __future__ import annotations

import re

from hitherto.nlp.english.relatives import NAME, TIE
from hitherto.nlp.english.verbs import ANY_VERB, base_of, is_past

_ADVERB = r"(?:(?:also|still|now|never|always|often|just|no longer|[a-z]{3,}ly) )"
_COMPOUNDS = """experience interfaces? research(?:ers?)? testing stor(?:y|ies) guides? manuals? base
    accounts? ids? names? feedback data groups? input journeys? profiles? settings""".split()
_USER = re.compile(
    r"(?:\b[Tt]he [Uu]ser|\bUser|(?<![^\n])user)(?![\w-])"
    rf"(?! (?:(?i:{'|'.join(_COMPOUNDS)})\b|[A-Z]))"
    rf"(?:(?P<owns>['\u2019]s)\b|(?P<gap> {_ADVERB}{{0,2}})(?P<verb>[a-z]+(?:n['\u2019]t)?)\b)?"
)
_MORE_VERBS = """wants needs plans hopes feels thinks believes avoids follows knows reads watches
    listens practi[cs]es cooks cycles commutes resides suffers learns earns tries""".split()
_VERB = rf"(?:{ANY_VERB}|{'|'.join(_MORE_VERBS)}|(?:does|is|has|was)n['\u2019]t)(?![\w'\u2019])"
_OPENING = r"(?:^|(?<=[.!?;] ))"
_NO_SUBJECT = re.compile(
    rf"{_OPENING}(?P<gap>(?i:{_ADVERB})?)(?P<verb>(?=\w+s(?:n.t)?\b)(?i:{_VERB})) "
    r"(?!(?:is|are|was|were|has|have) )",
    re.MULTILINE,
)
_KIN = "(?:grand)?(?:parents|kids|children)|siblings|brothers|sisters|sons|daughters"
_NO_OWNER = re.compile(
    rf"{_OPENING}(?=[A-Z])(?i:{TIE}|{_KIN}|name|birthday|favou?rite(?: [a-z]+){{1,2}}?)"
    rf"(?=['\u2019]s |(?: {NAME})? {_ADVERB}?{_VERB})",
    re.MULTILINE,
)
_PRESENT = {"is": "am", "was": "was", "isn't": "am not", "hasn't": "haven't", "doesn't": "don't"}
_NO_VERBS = ("as", "his", "this", "towards", "across", "plus")


def in_first_person(memory: str) -> str:
    """A memory with "I", "me" or "my" wherever it says "User", or leaves its subject out.

    "Likes tea" becomes "I like tea", and "Sister lives in Rome" becomes "My sister lives in Rome".
    """
    text = _NO_SUBJECT.sub(lambda m: f"I {m['gap'].lower()}{_after_i(m['verb'].lower())} ", memory)
    text = _NO_OWNER.sub(lambda found: f"My {found[0].lower()}", text)
    return _USER.sub(_pronoun, text)


def _pronoun(user: re.Match[str]) -> str:
    """What takes the place of one "User", and of the word after it."""
    before = user.string[max(0, user.start() - 2) : user.start()]
    opens = before in ("", ". ", "! ", "? ") or before.endswith("\n")
    if user["owns"]:
        return "My" if opens else "my"
    gap, word = user["gap"] or "", user["verb"] or ""
    is_verb = is_past(word) or word.endswith("s") or re.fullmatch(_VERB, word)
    if is_verb and word not in _NO_VERBS:
        return f"I{gap}{_after_i(word)}"
    return f"{'I' if opens else 'me'}{gap}{word}"


def _after_i(verb: str) -> str:
    """A verb that followed a name, as it follows "I"."""
    verb = verb.replace("\u2019", "'")
    return _PRESENT.get(verb) or (base_of(verb) if verb.endswith("s") else verb)
