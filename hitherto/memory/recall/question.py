"""What a question says about what it is looking for."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import tzinfo

from hitherto.extractors.dates.sentences import tense_of, times_in
from hitherto.memory.words import terms
from hitherto.ontology.instants import BEGINNING, DAY, LATEST, calendar_date
from hitherto.ontology.period import Period

_ASKS_WHEN = re.compile(r"\b(when|how long|(what|which) (year|month|day|date))\b", re.IGNORECASE)
_FORMERLY = re.compile(
    r"\b(used to|former(ly)?|previous(ly)?|before|earlier|history|ever)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Question:
    words: list[str]
    periods: list[Period]
    asks_when: bool
    about_the_past: bool

    @staticmethod
    def read(text: str, now: int, zone: tzinfo) -> Question:
        periods = [span.period for _, span in times_in(text, now, zone)]
        past = (
            any(p.last < now for p in periods) or tense_of(text) == "past" or _FORMERLY.search(text)
        )
        return Question(
            sorted(set(terms(text))), periods, bool(_ASKS_WHEN.search(text)), bool(past)
        )

    @property
    def years(self) -> list[tuple[int, int]]:
        """The first and last year of each period."""
        return [(_year(period.first), _year(period.last)) for period in self.periods]


def _year(instant: int) -> int:
    open_sides = {BEGINNING: -9999, LATEST: 9999}
    return open_sides.get(instant) or calendar_date(instant // DAY)[0]
