"""`conflicts`: pairs of facts that certainly break an exclusive rule."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from hitherto.graph.expressions import Cells
from hitherto.graph.intervals import Intervals
from hitherto.graph.matching import Matcher
from hitherto.graph.query import Pattern
from hitherto.graph.scene import Scene
from hitherto.ontology.rows import Version
from hitherto.ontology.schema import Predicate
from hitherto.ontology.validity import Truth

COLUMNS = ("id", "text", "other_id", "other_text", "certain")


def conflicts(scene: Scene) -> Iterator[Cells]:
    """The earlier fact comes first. Both must pass the time clauses."""
    for name in sorted(scene.ontology.predicates):
        if (predicate := scene.ontology.predicates[name]).one:
            for first, second in _pairs(scene, predicate):
                truth = min(scene.judge(first), scene.judge(second))
                if truth >= scene.when.least:
                    texts = first.id, scene.text(first), second.id, scene.text(second)
                    yield *texts, truth is Truth.CERTAINLY


def _pairs(scene: Scene, predicate: Predicate) -> Iterator[tuple[Version, Version]]:
    groups: dict[Hashable, list[tuple[Version, Hashable]]] = {}
    for version in Matcher(scene, Pattern(predicate.name), "actual").statements():
        per, one = predicate.sides((*scene.participants(version), *version.content.values))
        groups.setdefault((version.space, per), []).append((version, one))
    for group in groups.values():
        if len({one for _, one in group}) > 1:
            positions: Intervals[int] = Intervals()
            for position, (version, _) in enumerate(group):
                positions.add(version.validity, position)
            for position, (version, one) in enumerate(group):
                scene.check_time()
                for later in positions.near([version.validity]):
                    other, other_one = group[later]
                    rivals = later > position and other_one != one
                    if rivals and version.validity.overlaps(other.validity) is Truth.CERTAINLY:
                        yield version, other
