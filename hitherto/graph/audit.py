"""How knowledge came to be what it is: `history`, `changes` and `why`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from hitherto.graph.expressions import Cells
from hitherto.graph.fields import bound, statement_cells
from hitherto.graph.matching import Matcher
from hitherto.graph.query import STATEMENT_COLUMNS, Pattern, StatementId
from hitherto.graph.refold import Refolder
from hitherto.graph.scene import Scene
from hitherto.graph.stories import Stories
from hitherto.graph.units import Units
from hitherto.ontology import claims
from hitherto.ontology.claims import Claim
from hitherto.ontology.content import Mention
from hitherto.ontology.fold import Fold
from hitherto.ontology.instants import BEGINNING, FOREVER
from hitherto.ontology.names import written_id
from hitherto.ontology.period import instant_period
from hitherto.ontology.rows import Changes, Version
from hitherto.ontology.statement import Statement
from hitherto.ontology.validity import Timing, Validity
from hitherto.store.lookups import VERSIONS
from hitherto.store.port import Filter

HISTORY_COLUMNS = (*STATEMENT_COLUMNS, "replaced_at", "certain")
NAME_COLUMNS = ("name", "valid_from", "valid_to")
CHANGE_COLUMNS = ("change", *STATEMENT_COLUMNS, "certain", "was_text", "was_from", "was_to")
WHY_COLUMNS = ("claim", "id", "text", "learned_at", "source", "row", "quote", "because", "skipped")


def history(scene: Scene, target: StatementId | Pattern) -> Iterator[Cells]:
    cells = statement_cells(scene)
    for version in _versions(scene, target):
        if _in_range(scene, version.learned_at) and scene.judge(version) >= scene.when.least:
            *shown, certain = cells(version)
            replaced = version.replaced_at <= scene.when.known
            yield *shown, instant_period(version.replaced_at) if replaced else None, certain


def names(scene: Scene, entity: Mention) -> Iterator[Cells]:
    """An entity's names that pass the validity clauses, oldest first."""
    for found in scene.resolve(entity):
        for naming in scene.entities[found.space].owners(Mention(id=found.id)):
            start = None
            for name, end in (*naming.former, (naming.name, None)):
                first, after = start.first if start else BEGINNING, end.first if end else FOREVER
                held = Validity(None, None, None, first, first, after, after)
                if scene.when.judge(held, event=False):
                    yield name, start, end
                start = end


def changes(scene: Scene, pattern: Pattern) -> Iterator[Cells]:
    """A retraction shows the version that it took back, and when."""
    matcher = Matcher(scene, pattern, status=None)
    first, last = scene.when.learned_range
    # A version that began or ended in the range, with the one before it, overlaps the range.
    where = Filter(learned_by=last, replaced_after=first - 1, predicate=pattern.predicate)
    versions = matcher.read(matcher.best(), where)
    if pattern.predicate is not None:  # a correction may have moved a statement in or out
        ids = {(version.space, version.id) for version in versions}
        versions = [
            version
            for space in scene.spaces
            for version in scene.view.rows(
                VERSIONS, space, [id for s, id in ids if s == space], replace(where, predicate=None)
            )
        ]
    starting = {(v.space, v.id, v.learned_at): v for v in versions}
    stopping = {(v.space, v.id, v.replaced_at): v for v in versions}
    moments = [key for key in starting.keys() | stopping.keys() if _in_range(scene, key[2])]
    scene.prefetch([starting.get(key) or stopping[key] for key in moments])
    cells, least = statement_cells(scene), scene.when.least
    for key in sorted(moments, key=lambda key: (key[2], key[1], key[0])):
        scene.check_time()
        new, old = starting.get(key), stopping.get(key)
        if any(truth >= least for v in (new, old) if v for _, _, truth in matcher.match(v)):
            shown = new or replace(stopping[key], learned_at=key[2])
            yield new.change if new else "retracted", *cells(shown), *_before(scene, old)


def why(scene: Scene, target: StatementId | Pattern) -> Iterator[Cells]:
    """Folds the statement's unit again, because only the fold knows what it skipped, and why."""
    latest = {(version.space, version.id): version for version in _versions(scene, target)}
    for (space, id), version in latest.items():
        refolder = Refolder(scene.view, space)
        units = Units(scene.ontology, refolder.merges.families)
        units.widen(scene.view, space, [id])
        bearing = refolder.bearing_on(list(units.claims.values()))
        known = [claim for claim in bearing if claim.learned_at <= scene.when.known]
        fold = Fold(space, scene.ontology, refolder.merges)
        fold.feed(known, units.unit_of, Changes())
        own = {s.seq for s in units.supports if id in (s.statement, s.id)}
        sources = {claim.origin.source for claim in known if claim.seq in own}
        statement = fold.beliefs.statements.get(id)
        bounding = [c for c in known if statement and _bounds_start(c, statement)][-1:]
        for claim in known:
            outcome = fold.beliefs.outcomes.get(claim.seq)
            retracts = isinstance(claim.act, claims.RetractSource) and claim.act.source in sources
            shown = (claim.seq in own or retracts) and not isinstance(claim.act, claims.Withdraw)
            if statement and claims.edition_of(claim.act):  # a row may have had other facts
                shown, outcome = outcome is statement or claim in bounding, None
            if shown and _in_range(scene, claim.learned_at):
                yield _claim_row(scene, id, claim, outcome)
        if version.replaced_at > scene.when.known:
            yield from _consequences(scene, version, fold.beliefs.statements[id])


def _bounds_start(claim: Claim, statement: Statement) -> bool:
    """Whether the claim says that the edition before a fact's first one lacks its row."""
    act, spell = claim.act, statement.spell
    if not isinstance(act, claims.Absent) or spell is None:
        return False
    return (act.id, act.edition.date) == (spell.row, spell.before)


def _versions(scene: Scene, target: StatementId | Pattern) -> list[Version]:
    """Every version known of the statements named, oldest first."""
    if isinstance(target, StatementId):
        versions = scene.statements(target.id, ever=True)
        if not versions:
            scene.notice(f"no statement {written_id('#', target.id)} is known")
        return versions
    matcher = Matcher(scene, target, status=None, timely=False)
    where = Filter(learned_by=scene.when.known, predicate=target.predicate)
    ids = {v.id for v in matcher.read(matcher.best(), where) if any(matcher.match(v))}
    versions = list({v: None for id in sorted(ids) for v in scene.statements(id, ever=True)})
    return sorted(versions, key=lambda version: version.learned_at)


def _in_range(scene: Scene, learned_at: int) -> bool:
    first, last = scene.when.learned_range
    return first <= learned_at <= last


def _before(scene: Scene, old: Version | None) -> Cells:
    if old is None:
        return None, None, None
    return (
        scene.text(old),
        bound(scene, old.validity.valid_from),
        bound(scene, old.validity.valid_to),
    )


def _claim_row(scene: Scene, id: str, claim: Claim, outcome: Statement | str | None) -> Cells:
    origin = claim.origin
    return (
        *(claim.op.replace("_", " "), id, _said(scene, claim), instant_period(claim.learned_at)),
        *(origin.source, origin.row, origin.quote, origin.because),
        outcome if isinstance(outcome, str) else None,
    )


def _said(scene: Scene, claim: Claim) -> str | None:
    act = claim.act
    parts: list[Any] = []
    if isinstance(act, claims.Assert | claims.Correct) and act.content:
        parts.append(scene.ontology.render(act.content, scene.entities[claim.space].name))
    match act:
        case claims.Assert():
            parts += [str(act.timing), act.edition and f"(in the edition of {act.edition.date})"]
        case claims.Absent():
            parts.append(f"(not in the edition of {act.edition.date})")
        case claims.Correct():
            parts.append("from null" if act.start is None else "")
            parts += [str(Timing(act.start or None, act.end, act.ending or None))]
            parts.append("until null" if act.ending is None else "")
            values = {name: getattr(act, name) for name in ("status", "confidence", "importance")}
            parts += [f"{name} {value}" for name, value in values.items() if value is not None]
        case claims.End():
            parts.append(f"until {act.on or 'unknown'}")
        case claims.RetractSource():
            parts.append(act.source)
    return " ".join(filter(None, parts)) or None


def _consequences(scene: Scene, version: Version, statement: Statement) -> Iterator[Cells]:
    """What closed the statement, and its links."""
    found = []
    if statement.successor:
        successors = scene.statements(statement.successor.id)
        found += [
            ("closed by", s, version.learned_at) for s in successors if s.space == version.space
        ]
    for link, tail, head in Stories(scene).links(version):
        outward = tail == version or link.kind == "similar"
        other = head if tail == version else tail
        found.append((link.kind if outward else f"{link.kind} this", other, link.learned_at))
    for relation, other, learned_at in sorted(found, key=lambda f: (f[2], f[0], f[1].id)):
        text = f"{scene.text(other)} {other.validity}".rstrip()
        yield relation, other.id, text, instant_period(learned_at), None, None, None, None, None
