"""The folds of what stands alone: one entity's names, one link, the ontology."""

from __future__ import annotations

from collections.abc import Iterable

from hitherto.ontology.claims import (
    Add,
    Alias,
    Claim,
    Declare,
    Link,
    NamingAct,
    Rename,
    RetractSource,
    Unlink,
)
from hitherto.ontology.instants import FOREVER
from hitherto.ontology.names import name_key
from hitherto.ontology.rows import Changes, Declaration, Linkage, Naming
from hitherto.ontology.schema import Ontology, declaration_text


def fold_names(claims: Iterable[Claim], ontology: Ontology, changes: Changes) -> None:
    """Fold the claims on one entity, in fold order. Nothing applies before it is added."""
    history: list[Naming] = []
    name, type = "", None
    names: dict[str, str] = {}
    for claim in claims:
        act = claim.act
        if not isinstance(act, NamingAct) or not (name or isinstance(act, Add)):
            continue
        key = name_key(act.name)
        if isinstance(act, Rename) or not name:
            name = names[key] = act.name
        elif isinstance(act, Add | Alias):
            names.setdefault(key, act.name)
        elif key != name_key(name):
            names.pop(key, None)
        if isinstance(act, Add) and ontology.fits(act.type, type):
            type = act.type
        aliases = tuple([alias for alias in names.values() if alias != name])
        row = Naming(claim.space, claim.learned_at, FOREVER, act.entity, name, type, aliases)
        changes.advance(history, claim.learned_at, row)


def fold_link(claims: Iterable[Claim], changes: Changes) -> None:
    """Fold the claims on one link, with the retractions of their sources, in fold order."""
    history: list[Linkage] = []
    standing: list[Claim] = []
    for claim in claims:
        if isinstance(claim.act, RetractSource):
            standing = [kept for kept in standing if kept.origin.source != claim.act.source]
        elif isinstance(claim.act, Link | Unlink):
            standing.append(claim)
        row = None
        if standing and isinstance(link := standing[-1].act, Link):
            row = Linkage(claim.space, claim.learned_at, FOREVER, link.tail, link.kind, link.head)
        changes.advance(history, claim.learned_at, row)


def fold_declarations(claims: Iterable[Claim], changes: Changes) -> None:
    """The latest ontology applies at every time, so these fold as they arrived."""
    histories: dict[tuple[str, bool], list[Declaration]] = {}
    for claim in claims:
        if isinstance(act := claim.act, Declare):
            now = claim.recorded_at
            row = Declaration(claim.space, now, FOREVER, act.name, act.kind, declaration_text(act))
            changes.advance(histories.setdefault((act.name, act.kind == "entity"), []), now, row)
