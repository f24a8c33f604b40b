"""Reading the periods of time clauses, whether they are literals or words such as "last month"."""

from __future__ import annotations

from datetime import tzinfo
from typing import NamedTuple

from hitherto.errors import InvalidError, quoted, suggestion
from hitherto.ontology.time.clauses import TIME_CLAUSES, WINDOW_CLAUSES, When
from hitherto.ontology.time.instants import BEGINNING, LATEST
from hitherto.ontology.time.period import Period, is_literal, to_period, window


class ClauseReader(NamedTuple):
    """Reads the periods of time clauses from what a caller may give, words included."""

    zone: tzinfo
    now: int

    @staticmethod
    def needs_now(value: object) -> bool:
        """Whether a clause's value may be relative to the present, as `today` is."""
        return isinstance(value, tuple | list) or (isinstance(value, str) and not is_literal(value))

    def when(self, certainly: bool = False, **clauses: object) -> When:
        """The time clauses, from values named as the fields of `When` are. None leaves one out."""
        for name in clauses.keys() - set(TIME_CLAUSES):
            raise InvalidError(f"there is no time clause `{name}`", suggestion(name, TIME_CLAUSES))
        periods = {
            name: self.period(name, value) for name, value in clauses.items() if value is not None
        }
        return When(**periods, certainly=certainly)

    def period(self, clause: str, value: object) -> Period:
        """The period of one clause. A window may be a range, as `"A..B"` or a pair."""
        if clause in WINDOW_CLAUSES:
            if isinstance(value, str) and ".." in value:
                value = [side.strip() or None for side in value.split("..", 1)]
            if isinstance(value, tuple | list) and len(value) == 2:
                return window(*(None if s is None else self._single(clause, s) for s in value))
        return self._single(clause, value)

    def _single(self, clause: str, value: object) -> Period:
        try:
            return to_period(value, self.zone, self.now)
        except InvalidError:
            if not isinstance(value, str) or is_literal(value):
                raise
            from hitherto.nlp.dates.expressions import resolve

            # Nothing is learned in the future, so there "March" is the latest, not the nearest.
            past = clause not in ("as_of", *WINDOW_CLAUSES)
            if (span := resolve(value, self.now, self.zone, "past" if past else None)) is None:
                raise
        found = span.period
        if clause not in WINDOW_CLAUSES and (found.first == BEGINNING or found.last == LATEST):
            message = f"{quoted(value)} is open at one end, so it names no one time"
            raise InvalidError(message, "name one period, such as 2023-04 or last month")
        return found
