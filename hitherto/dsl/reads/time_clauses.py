"""The time clauses of a read, and its series."""

from __future__ import annotations

from hitherto.dsl.reads.group_clauses import check_anytime
from hitherto.dsl.syntax import Command, Node
from hitherto.dsl.terms import Terms
from hitherto.errors import InvalidError, LimitError, listed
from hitherto.graph.query_tree import Series
from hitherto.ontology.time.clauses import TIME_CLAUSES, When
from hitherto.ontology.time.instants import BEGINNING, DAY, LATEST
from hitherto.ontology.time.period import Period, each, instant_period, window

_MAX_PERIODS = 100_000
UNITS = {"year": 365.25, "quarter": 91.3125, "month": 30.4375, "week": 7, "day": 1}
"""The units of a series, each with its days."""


def when_of(command: Command, terms: Terms) -> tuple[When, Series | None]:
    """The time clauses of a read, and its series, if any. That clause has the whole window."""
    check_anytime(command.clauses, terms)
    periods, series = {}, None
    for name, clause in command.clauses.items():
        if name not in TIME_CLAUSES:
            continue
        [given] = clause.children
        if given.kind != "each":
            periods[name] = terms.clause(name, given)
        elif series is None:
            series = Series(name, _periods(given, terms))
            periods[name] = window(series.periods[0], series.periods[-1])
        else:
            raise terms.error(given, "a query may have one series", "fix the other clause's period")
    return When(**periods, certainly="certainly" in command.clauses), series


def _periods(node: Node, terms: Terms) -> tuple[Period, ...]:
    """Each unit that a window reaches. One with no end goes on until now."""
    given, within = node.children[0], terms.clause("valid_during", node.children[1])
    if (unit := given.text.removesuffix("s")) not in UNITS:
        raise terms.error(given, f"a series has no unit `{unit}`", f"use {listed(UNITS, 'or')}")
    with terms.at(node):
        if within.first == BEGINNING:
            raise InvalidError("a series needs a first period", "write a window such as 2000..2020")
        if within.last == LATEST:
            within = window(within, instant_period(max(within.first, terms.now)))
        if (count := (within.last - within.first) / DAY / UNITS[unit]) > _MAX_PERIODS:
            message = f"a series may have {_MAX_PERIODS:,} periods, and this has about {count:,.0f}"
            raise LimitError(message, "use a longer unit or a shorter window")
        return tuple(each(unit, within, terms.zone))
