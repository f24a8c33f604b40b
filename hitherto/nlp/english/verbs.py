"""The forms of an English verb, and telling a verb from other words."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

# The past, and then the participle where that differs.
_IRREGULAR = {
    base: forms
    for base, *forms in map(
        str.split,
        """have had, lead led, run ran run, speak spoke spoken, teach taught, hold held, leave
        left, quit quit, get got gotten, take took taken, begin began begun, become became become,
        buy bought, sell sold, go went gone, drive drove driven, ride rode ridden, wear wore worn,
        grow grew grown, outgrow outgrew outgrown, come came come, write wrote written, make made,
        meet met, win won, lose lost, keep kept, build built, give gave given, eat ate eaten, drink
        drank drunk, split split, break broke broken, fall fell fallen, find found, pay
        paid""".split(","),
    )
}
_COMMON = """live die visit travel work move join start study like love enjoy hate dislike prefer
    own play adopt marry graduate retire resign consult freelance volunteer coach manage report
    weigh switch relocate settle attend stop finish use rent""".split()


class Verb(NamedTuple):
    """The forms of a verb, each as a pattern."""

    base: str
    present: str
    past: str
    """The simple past or the participle."""
    ing: str


@lru_cache(maxsize=1024)
def conjugated(base: str) -> Verb:
    """The forms of a verb, from its base. A last letter is matched both single and doubled."""
    stem = re.escape(base.removesuffix("e"))
    last = re.escape(base.removesuffix("e")[-1:])
    regular = f"{stem[: -len(last)]}(?:{last}|i){last}?ed"
    past = "|".join(_IRREGULAR.get(base, [regular]))
    present = f"(?:{re.escape(base)}|{re.escape(third_person(base))})"
    return Verb(re.escape(base), present, f"(?:{past})", f"{stem}{last}?ing")


def third_person(base: str) -> str:
    """The form of a verb that follows "she": "teaches" for "teach"."""
    if base in ("be", "am", "are", "have"):
        return "has" if base == "have" else "is"
    if re.search("[^aeiou]y$", base):
        return f"{base[:-1]}ies"
    return f"{base}es" if re.search("(s|x|z|ch|sh|o)$", base) else f"{base}s"


def base_of(third: str) -> str:
    """The base of a verb in the third person: "teach" for "teaches"."""
    if third in ("is", "are", "has"):
        return "have" if third == "has" else "be"
    return re.sub(r"(?<=[cs]h|ss)es$|(?<=[xo])es$|s$", "", re.sub("ies$", "y", third))


def is_past(word: str) -> bool:
    """Whether a word looks like a verb's past tense or past participle."""
    irregular = word in ("was", "were", "did") or any(word in past for past in _IRREGULAR.values())
    return irregular or bool(re.fullmatch(r"[a-z]{2,}[^e]ed", word))


def agreeing(verb: str) -> str:
    """A verb that followed "I", as it follows a name: "am" as "is", and "play" as "plays"."""
    if verb in ("do", "don't"):
        return verb.replace("do", "does")
    fixed = "can can't cannot will won't would could should might must may".split()
    already = verb.endswith("s") and not verb.endswith("ss")
    if is_past(verb) or verb in fixed or already or not (verb.isalpha() and verb.isascii()):
        return verb
    return third_person(verb)


ANY_VERB = "(?:{}|am|is|are|was|were|been|do|does|did|can|will|used)".format(
    "|".join(form for base in (*_IRREGULAR, *_COMMON) for form in conjugated(base)[1:3])
)
"""A pattern for the finite forms of everyday verbs."""
