"""Validities as sets of instants: what some have in common, what they add up to, and their gaps.

A bound that is worked out from several is shown as the one of them whose range contains it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import tzinfo
from operator import attrgetter
from typing import TypeVar

from hitherto.ontology.time.instants import BEGINNING, FOREVER
from hitherto.ontology.time.period import ALWAYS, Period, boundary_text
from hitherto.ontology.time.validity import Ended, Truth, Validity

T = TypeVar("T")

_ALL_TIME = Validity(ALWAYS.text, None, None, BEGINNING, BEGINNING, FOREVER, FOREVER)
_LATEST_START = attrgetter("start_max", "start_min")
_EARLIEST_START = attrgetter("start_min", "start_max")
_EARLIEST_END = attrgetter("end_min", "end_max")
_LATEST_END = attrgetter("end_max", "end_min")
_DIGIT = re.compile(r"\d")


def chronological(validity: Validity) -> int:
    """The sort key for a statement's start: as written, or else the latest that it can be."""
    return validity.start_min if validity.valid_from else validity.start_max


def of_window(window: Period, zone: tzinfo) -> Validity:
    """The validity of what holds at just the instants of a period, which may be open."""
    start, end = window.first, window.last + 1
    valid_from = ALWAYS.text if start == BEGINNING else boundary_text(start, zone)
    if end == FOREVER:
        return Validity(valid_from, None, None, start, start, end, end)
    return Validity(valid_from, boundary_text(end, zone), "until", start, start, end, end)


def common(validities: Sequence[Validity]) -> Validity:
    """When some validities all hold, given that they may. Of none, that is always."""
    if len(validities) < 2:
        return validities[0] if validities else _ALL_TIME
    opening, closing = max(validities, key=_LATEST_START), min(validities, key=_EARLIEST_END)
    start = max([one.start_min for one in validities]), opening.start_max
    end = closing.end_min, min([one.end_max for one in validities])
    if moments := [one for one in validities if one.momentary]:
        narrowest = min(moments, key=lambda moment: moment.start_max - moment.start_min)
        return Validity.moment((start[0], end[1] - 1), narrowest.valid_from)
    return Validity.between(start, end, opening.valid_from, closing.valid_to, closing.ended)


def joined(validities: Sequence[Validity]) -> Validity:
    """The validity from the first start of some to their last end."""
    if len(set(validities)) == 1:
        return validities[0]
    opening, closing = min(validities, key=chronological), max(validities, key=_LATEST_END)
    start = min(one.start_min for one in validities), min(one.start_max for one in validities)
    end = max(one.end_min for one in validities), closing.end_max
    ended = "until" if closing.momentary and closing.valid_to else closing.ended
    return Validity.between(start, end, opening.valid_from, closing.valid_to, ended)


def widened(whole: Validity, sure: Validity) -> Validity:
    """The validity of what holds throughout `sure`, and perhaps as far out as `whole`."""
    if whole == sure:
        return whole
    valid_from = _range_text(whole.valid_from, sure.valid_from)
    valid_to = _range_text(sure.valid_to, whole.valid_to)
    ended: Ended | None = whole.ended
    if sure.valid_to != whole.valid_to:
        ended = "until" if valid_to else "unknown"
    start, end = (whole.start_min, sure.start_max), (sure.end_min, whole.end_max)
    return Validity.between(start, end, valid_from, valid_to, ended)


def runs(
    items: Iterable[T], validity_of: Callable[[T], Validity], least: Truth, gap: int = 0
) -> list[list[T]]:
    """Split items, in order of start, wherever their validities meet less surely than `least`.

    Those that are no more than `gap` apart meet.
    """
    start = _LATEST_START if least is Truth.CERTAINLY else _EARLIEST_START
    found: list[list[T]] = []
    reach: list[Validity] = []  # of the last run, those that end latest, at best and at worst
    for item in sorted(items, key=lambda item: start(validity_of(item))):
        validity = validity_of(item)
        if any(_meets(earlier, validity, gap) >= least for earlier in reach):
            found[-1].append(item)
            reach = [max(*reach, validity, key=key) for key in (_LATEST_END, _EARLIEST_END)]
        else:
            found.append([item])
            reach = [validity]
    return found


def unbroken(validities: Iterable[Validity], least: Truth, gap: int = 0) -> list[Validity]:
    """The validity of each of the `runs` of some."""
    return [joined(run) for run in runs(validities, lambda one: one, least, gap)]


def gaps(validities: Iterable[Validity], least: Truth, zone: tzinfo) -> Iterator[Validity]:
    """The times before, between and after the `runs` of some validities."""
    earlier: Validity | None = None
    for later in (*unbroken(validities, least), None):
        gap = between(earlier, later, zone)
        if gap.start_min < gap.end_max:
            yield gap
        earlier = joined([earlier, later]) if earlier and later else later


def between(earlier: Validity | None, later: Validity | None, zone: tzinfo) -> Validity:
    """The time from the end of one validity to the start of another. None leaves a side open."""
    start, valid_from = (BEGINNING, BEGINNING), _ALL_TIME.valid_from
    if earlier:
        start, valid_from = (earlier.end_min, earlier.end_max), earlier.valid_to
        if earlier.ended == "through":
            valid_from = boundary_text(earlier.end_min, zone)
    if later is None:
        return Validity(valid_from, None, None, *start, FOREVER, FOREVER)
    ended: Ended = "until" if later.valid_from else "superseded"
    return Validity(valid_from, later.valid_from, ended, *start, later.start_min, later.start_max)


def _meets(earlier: Validity, later: Validity, gap: int) -> Truth:
    """Whether the later one starts within `gap` of the earlier one's end.

    Bounds of one precision are taken at their word: `until 2014`, `from 2014` is a handover.
    """
    if later.start_max <= earlier.end_min + gap:
        return Truth.CERTAINLY
    at_their_word = later.start_min <= earlier.end_min + gap and (
        earlier.hands_over_to(later)
        or (earlier.ended == "through" and later.valid_from is not None)
        or (gap > 0 and _have_one_precision(earlier.valid_to, later.valid_from))
    )
    return Truth.of(later.start_min <= earlier.end_max + gap, at_their_word)


def _have_one_precision(a: str | None, b: str | None) -> bool:
    return bool(a and b and ".." not in a and _DIGIT.sub("0", a) == _DIGIT.sub("0", b))


def _range_text(earliest: str | None, latest: str | None) -> str | None:
    """A bound that lies from one written bound to another. It is unknown if either is."""
    if earliest == latest:
        return earliest
    if earliest is None or latest is None or earliest == ALWAYS.text:
        return None
    return f"{earliest.partition('..')[0]}..{latest.rpartition('..')[2]}"
