"""What has been overtaken: a fact that has ended, or a message whose statements have changed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from hitherto.graph.scene import Scene
from hitherto.ontology.claims import Claim
from hitherto.ontology.records import Message
from hitherto.ontology.rows import Support, Version
from hitherto.store.lookups import SUPPORTS_BY_SOURCE
from hitherto.store.port import Filter


def is_over(fact: Any, end_max: Any, scene: Scene) -> Any:
    """For one statement, or for columns of them."""
    return fact & (end_max <= scene.present)


def changed_since(scene: Scene, id: str, learned: int) -> str | None:
    """`corrected`, `ended` or `retracted`, if a statement has been since an instant."""
    versions = scene.statements(id, ever=True)
    if versions and versions[-1].replaced_at <= scene.when.known:
        return "retracted" if versions[-1].replaced_at > learned else None
    later = [version.change for version in versions[1:] if version.learned_at > learned]
    return next((change for change in ("corrected", "ended") if change in later), None)


def outdated(
    scene: Scene, rows: Sequence[Version | Claim]
) -> dict[Version | Claim, Literal["some", "all"]]:
    """The messages of which statements have since been corrected, closed or retracted."""
    found: dict[Version | Claim, Literal["some", "all"]] = {}
    for space in scene.spaces:
        said = {
            r.act.id: r
            for r in rows
            if isinstance(r, Claim) and isinstance(r.act, Message) and r.space == space
        }
        supports: dict[str, list[Support]] = {}
        for support in scene.view.rows(
            SUPPORTS_BY_SOURCE, space, said, Filter(learned_by=scene.when.known)
        ):
            supports.setdefault(support.source or "", []).append(support)
        for id, own in supports.items():
            statements = {support.statement or support.id for support in own}
            changed = [
                changed_since(scene, statement, said[id].learned_at) for statement in statements
            ]
            if any(changed):
                found[said[id]] = "all" if all(changed) else "some"
    return found
