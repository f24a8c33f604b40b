"""`continuous`: statements that overlap or hand over become one tenure."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from hitherto.graph.reading.patterns import PatternMatch
from hitherto.graph.reading.view import View, chronological
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.validity import Truth, Validity


def tenures(view: View, matches: Iterable[PatternMatch], gap: int) -> list[PatternMatch]:
    """Join the matches that give the same variables, and only then apply the validity clauses."""
    groups: dict[tuple[Any, ...], list[Version]] = {}
    for values, version, _ in matches:
        groups.setdefault((version.space, *values), []).append(version)
    found: list[PatternMatch] = []
    for key, versions in groups.items():
        view.check_time()
        for run in _runs(versions, gap, Truth.POSSIBLY):
            tenure = _joined(run)
            if truth := view.judge(tenure):
                # A condition is certain only if it needs none of the seams that may be gaps.
                surest = max(view.judge(_joined(part)) for part in _runs(run, gap, Truth.CERTAINLY))
                found.append((key[1:], tenure, max(Truth.POSSIBLY, min(truth, surest))))
    return sorted(found, key=lambda match: chronological(match[1].validity))


def _runs(versions: list[Version], gap: int, least: Truth) -> Iterator[list[Version]]:
    """Split versions, in order of start, wherever they meet less surely than `least`."""
    first, *rest = sorted(versions, key=lambda v: (v.validity.start_min, v.validity.start_max))
    run, reach = [first], first.validity
    for version in rest:
        if _meets(reach, version.validity, gap) >= least:
            run.append(version)
            reach = max(reach, version.validity, key=_end)
        else:
            yield run
            run, reach = [version], version.validity
    yield run


def _meets(earlier: Validity, later: Validity, gap: int) -> Truth:
    """Whether the later one starts within `gap` of the earlier one's end.

    Bounds of one precision are taken at their word: `until 2014`, `from 2014` is a handover.
    """
    in_step = later.start_min <= earlier.end_min + gap and (
        later.start_max <= earlier.end_max + gap or earlier.ended == "through"
    )
    return Truth.of(later.start_min <= earlier.end_max + gap, in_step)


def _joined(run: list[Version]) -> Version:
    """One version that spans a whole run, learned when the last of the run was."""
    if len(run) == 1:
        return run[0]
    parts = [version.validity for version in run]
    opening, closing = min(parts, key=chronological), max(parts, key=_end)
    start = min(part.start_min for part in parts), min(part.start_max for part in parts)
    end = max(part.end_min for part in parts), closing.end_max
    ended = "until" if closing.momentary and closing.valid_to else closing.ended
    validity = Validity.between(start, end, opening.valid_from, closing.valid_to, ended)
    return replace(run[0], validity=validity, learned_at=max(v.learned_at for v in run))


def _end(validity: Validity) -> tuple[int, int]:
    return validity.end_max, validity.end_min
