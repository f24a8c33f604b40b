"""What a question says about what it is looking for."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import tzinfo

from hitherto.nlp.dates.phrases import tense_of, times_in
from hitherto.nlp.search_terms import terms
from hitherto.ontology.time.instants import BEGINNING, DAY, LATEST, calendar_date
from hitherto.ontology.time.period import Period

_ASKS_WHEN = re.compile(r"\b(when|how long|(what|which) (year|month|day|date))\b", re.IGNORECASE)
_ASKS_WHY = re.compile(r"\b(why|reasons?|how come|what (made|led|caused))\b", re.IGNORECASE)
_IN_THE_PRESENT = re.compile(
    r"\W*((who|what|where)'s|(\w+ ){0,2}(is|are|am|does|do))\b", re.IGNORECASE
)
_FORMERLY = re.compile(
    r"\b(used to|former(ly)?|previous(ly)?|before|earlier|history|ever)\b", re.IGNORECASE
)
_ASKER = re.compile(
    r"\b(?P<order>(?:tell|show|give|remind|let) me)\b"
    r"|(?<![\w.-])(?P<word>I|me|myself|my|mine)(?:['\u2019](?P<verb>m|ve|ll|d))?(?![\w-]|\.\w)",
    re.IGNORECASE,
)
_SPELT_OUT = {"": "", "m": " is", "ve": " has", "ll": " will", "d": " would"}


def with_name(question: str, asker: str) -> str:
    """A question with the asker's name for each "I", "me" and "my". "Tell me" stays as it is."""

    def named(found: re.Match[str]) -> str:
        if found["order"]:
            return found[0]
        owns = found["word"].lower() in ("my", "mine")
        return asker + "'s" * owns + _SPELT_OUT[(found["verb"] or "").lower()]

    return _ASKER.sub(named, question)


@dataclass(frozen=True)
class QuestionCues:
    """A question's search terms, the periods that it names, and the kind of thing that it asks."""

    words: list[str]
    periods: list[Period]
    asks_when: bool
    asks_why: bool
    about_the_past: bool

    @staticmethod
    def read(text: str, now: int, zone: tzinfo) -> QuestionCues:
        """Find the cues in a question. Phrases such as "last May" are counted from `now`."""
        periods = [span.period for _, span in times_in(text, now, zone)]
        # "Where is Dana based?" has a participle, and no past tense.
        past_tense = tense_of(text) == "past" and not _IN_THE_PRESENT.match(text)
        past = past_tense or any(p.last < now for p in periods) or _FORMERLY.search(text)
        asks_when, asks_why = (bool(asks.search(text)) for asks in (_ASKS_WHEN, _ASKS_WHY))
        return QuestionCues(sorted(set(terms(text))), periods, asks_when, asks_why, bool(past))

    @property
    def years(self) -> list[tuple[int, int]]:
        """The first and last year of each period."""
        return [(_year(period.first), _year(period.last)) for period in self.periods]


def _year(instant: int) -> int:
    open_sides = {BEGINNING: -9999, LATEST: 9999}
    return open_sides.get(instant) or calendar_date(instant // DAY)[0]
