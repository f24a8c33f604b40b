"""Entity resolution: the precision and recall of accepted matches, beside RapidFuzz alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from rapidfuzz import fuzz, process, utils

from hitherto import database
from hitherto.errors import FileError
from hitherto.evaluation.data import columns_of, share
from hitherto.progress import Progress, tracked
from hitherto.results.rows import Rows

_COLUMNS = ("task", "asked", "accepted", "precision", "recall", "wratio_precision", "wratio_recall")


class _NamesTask(NamedTuple):
    """The entities to store, all of one type, and the names to resolve against them."""

    name: str
    type: str
    known: dict[str, str]
    """Names by id."""
    asked: list[tuple[str, str | None]]
    """Each name, and the id that it means if any."""


def evaluate(paths: Sequence[Path], progress: Progress | None) -> Rows:
    """Score each task in the paths, with a row of means for a folder that has several."""
    rows: list[tuple[Any, ...]] = []
    for path in paths:
        own = [_scored(task, progress) for task in _tasks(path)]
        rows += own
        if len(own) > 1:
            sums = [sum(row[n] for row in own) for n in (1, 2)]
            means = [round(fmean(row[n] or 0 for row in own), 4) for n in range(3, 7)]
            rows.append((f"mean of {path.name}", *sums, *means))
    return Rows(_COLUMNS, rows)


def _tasks(path: Path) -> Iterator[_NamesTask]:
    """Read a path's tasks: a folder of AutoFJ's, a table of variants, or a table of names.

    In a table of names, those that repeat are asked for, and no match is right.
    """
    if path.is_dir():
        if not (lefts := sorted(path.rglob("left.csv"))):
            raise FileError(f"{path} has no left.csv, right.csv and gt.csv, nor folders of them")
        for left in lefts:
            matches = columns_of(left.with_name("gt.csv"), ("id_l", "id_r"))
            truth = {right_id: left_id for left_id, right_id in matches}
            right = columns_of(left.with_name("right.csv"), ("id", "title"))
            asked = [(title, truth.get(id)) for id, title in right]
            known = {id: title for id, title in columns_of(left, ("id", "title")) if title}
            yield _NamesTask(left.parent.name, "Thing", known, asked)
        return
    try:
        variants = columns_of(path, ("canonical", "variant"))
    except FileError:
        names = [name for (name,) in columns_of(path, ("name",))]
        known = {str(n): name for n, name in enumerate(names)}
        asked = [(name, None) for name, count in Counter(names).items() if count > 1]
    else:
        known = {name: name for name, _ in variants}
        asked = [(variant, name) for name, variant in variants]
    yield _NamesTask(path.name, "Person", known, asked)


def _scored(task: _NamesTask, progress: Progress | None) -> tuple[Any, ...]:
    """Resolve a task's names in a new store and with RapidFuzz alone, and score both."""
    with database.open(llm=False, embedder=False) as db:
        rows = [{"id": id, "name": name} for id, name in task.known.items()]
        db.import_table(
            rows, predicate="listed", label=f"{{name:{task.type}}} is listed", key={"name": "id"}
        )
        ours = [
            next((c.entity.id for c in db.resolve(name, task.type) if c.accepted), None)
            for name, _ in tracked(task.asked, progress)
        ]
    plain = {id: utils.default_process(name) for id, name in task.known.items()}
    nearest = (
        process.extractOne(utils.default_process(name), plain, scorer=fuzz.WRatio, score_cutoff=90)
        for name, _ in task.asked
    )
    theirs = [found and found[2] for found in nearest]

    def measures(accepted: Sequence[str | None]) -> tuple[float | None, float | None]:
        right = sum(
            id is not None and id == truth
            for id, (_, truth) in zip(accepted, task.asked, strict=True)
        )
        answerable = sum(truth is not None for _, truth in task.asked)
        return share(right, sum(id is not None for id in accepted)), share(right, answerable)

    matched = sum(id is not None for id in ours)
    return task.name, len(task.asked), matched, *measures(ours), *measures(theirs)
