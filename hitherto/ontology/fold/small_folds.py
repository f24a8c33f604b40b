"""The folds of what stands alone: one entity's names, one link, the ontology."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from hitherto.ontology.claims.bodies import (
    Add,
    Adopt,
    Alias,
    Declare,
    Drop,
    Link,
    NamingBody,
    Rename,
    RenameDeclared,
    RetractSource,
    Retype,
    Unlink,
)
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import Changes, Declaration, Linkage, Naming
from hitherto.ontology.names import name_key
from hitherto.ontology.schema.declarations import Ontology, declaration_text
from hitherto.ontology.time.instants import FOREVER
from hitherto.ontology.time.period import Period


def fold_names(claims: Iterable[Claim], ontology: Ontology, changes: Changes) -> None:
    """Fold the claims on one entity, in fold order. Nothing applies before it is added."""
    history: list[Naming] = []
    name, type = "", None
    former: tuple[tuple[str, Period], ...] = ()
    timeline = _NameTimeline()
    names: dict[str, str] = {}
    for claim in claims:
        body = claim.body
        if not isinstance(body, NamingBody) or not (name or isinstance(body, Add)):
            continue
        if isinstance(body, Retype):
            type = body.type
        elif isinstance(body, Rename) or not name:
            names[name_key(body.name)] = body.name
            born = history[0].learned_at if history else claim.learned_at
            dated = isinstance(body, Rename) and not (body.by_edition and claim.learned_at == born)
            timeline.rename(body.name, body.on if isinstance(body, Rename) and dated else None)
            name, former = timeline.names()
            names[name_key(name)] = name
        elif isinstance(body, Add | Alias):
            names.setdefault(name_key(body.name), body.name)
        elif (key := name_key(body.name)) != name_key(name):
            names.pop(key, None)
        if isinstance(body, Add) and ontology.fits(body.type, type):
            type = body.type
        aliases = tuple([alias for alias in names.values() if alias != name])
        now = claim.learned_at
        row = Naming(claim.space, now, FOREVER, body.entity, name, type, aliases, former)
        changes.advance(history, now, row)


class _NameTimeline:
    """An entity's first name, and those that it took on later dates."""

    def __init__(self) -> None:
        self._first = ""
        self._changes: dict[int, tuple[Period, str]] = {}

    def rename(self, name: str, on: Period | None) -> None:
        """Take a new name from a date on. With no date, correct the latest name throughout."""
        if on:
            self._changes[on.first] = on, name
            return
        _, former = self.names()
        if not former:
            self._first, self._changes = name, {}
            return
        since = former[-1][1]
        self._changes = {at: change for at, change in self._changes.items() if at < since.first}
        self._changes[since.first] = since, name

    def names(self) -> tuple[str, tuple[tuple[str, Period], ...]]:
        """The latest name, and the former ones as a `Naming` has them."""
        name, former = self._first, []
        for _, (on, new) in sorted(self._changes.items()):
            if new != name:
                former.append((name, on))
                name = new
        return name, tuple(former)


def fold_link(claims: Iterable[Claim], changes: Changes) -> None:
    """Fold the claims on one link, with the retractions of their sources, in fold order."""
    history: list[Linkage] = []
    live: list[Claim] = []
    for claim in claims:
        if isinstance(claim.body, RetractSource):
            live = [kept for kept in live if kept.origin.source != claim.body.source]
        elif isinstance(claim.body, Link | Unlink):
            live.append(claim)
        row = None
        if live and isinstance(link := live[-1].body, Link):
            row = Linkage(claim.space, claim.learned_at, FOREVER, link.tail, link.kind, link.head)
        changes.advance(history, claim.learned_at, row)


def fold_declarations(claims: Iterable[Claim], changes: Changes) -> None:
    """Fold the changes to an ontology in order of arrival, since the latest applies at every time.

    A type or a predicate has a row for its declaration, for each rename and for each adoption.
    """
    histories: dict[tuple[bool, str], dict[str, list[Declaration]]] = defaultdict(dict)
    for claim in claims:
        match body := claim.body:
            case Drop():
                for history in histories[body.kind == "type", body.id].values():
                    changes.advance(history, claim.recorded_at, None)
                continue
            case Declare():
                is_type, id, kind, line = body.kind == "entity", body.name, str(body.kind), ""
            case RenameDeclared():
                is_type, id, kind = body.kind == "type", body.of or body.id, "rename"
                line = f"{body.kind} {body.id}"
            case Adopt():
                is_type, id, kind, line = False, body.predicate, "adopt", body.label
            case _:
                continue
        row = Declaration(claim.space, claim.recorded_at, FOREVER, id, kind, declaration_text(body))
        changes.advance(histories[is_type, id].setdefault(line, []), claim.recorded_at, row)
