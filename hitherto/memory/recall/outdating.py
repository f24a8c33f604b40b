"""What is known to be out of date: a fact that has ended, or a message whose statements changed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from hitherto.graph.reading.records import said_at
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.claims.records import Message
from hitherto.ontology.fold.rows import Support, Version
from hitherto.store.lookups import SUPPORTS_BY_SOURCE
from hitherto.store.port import Filter


class Outdated(NamedTuple):
    """What has become of the statements that were drawn from a message."""

    changes: list[tuple[Version, str]]
    """Each statement that has changed, as the message left it, and how it has changed."""
    wholly: bool
    """Whether all of them have changed."""


def is_over(fact: Any, end_max: Any, view: View) -> Any:
    """Whether a statement is a fact that has certainly ended. It takes one, or columns of them."""
    return fact & (end_max <= view.present)


def _changed_since(view: View, id: str, learned: int) -> str | None:
    """How a statement has changed since an instant: `corrected`, `ended`, `retracted` or None."""
    versions = view.statements(id, ever=True)
    if versions and versions[-1].replaced_at <= view.when.known:
        return "retracted" if versions[-1].replaced_at > learned else None
    later = [version.change for version in versions[1:] if version.learned_at > learned]
    return next((change for change in ("corrected", "ended") if change in later), None)


def outdated(view: View, rows: Sequence[Version | Claim]) -> dict[Version | Claim, Outdated]:
    """The messages among the rows with statements since corrected, ended or retracted."""
    found: dict[Version | Claim, Outdated] = {}
    where = Filter(learned_by=view.when.known)
    for space in view.spaces:
        said = {
            r.body.id: r
            for r in rows
            if isinstance(r, Claim) and isinstance(r.body, Message) and r.space == space
        }
        supports: dict[str, list[Support]] = {}
        for support in view.reader.rows(SUPPORTS_BY_SOURCE, space, said, where):
            id = support.source or ""
            if not _is_of_earlier_text(support, said[id]):
                supports.setdefault(id, []).append(support)
        for id, own in supports.items():
            learned = said[id].learned_at
            own.sort(key=lambda support: support.seq)
            statements = dict.fromkeys(support.statement or support.id for support in own)
            changes = [
                (_as_it_stood(view, statement, learned), change)
                for statement in statements
                if (change := _changed_since_said(view, statement, said[id]))
            ]
            if changes:
                found[said[id]] = Outdated(changes, len(changes) == len(statements))
    return found


def _is_of_earlier_text(support: Support, claim: Claim) -> bool:
    assert isinstance(claim.body, Message)
    return claim.body.said_at is not None and support.learned_at < claim.learned_at


def _changed_since_said(view: View, id: str, message: Claim) -> str | None:
    """How a message's statement has changed. One from a revision may have ended before that."""
    change, said = _changed_since(view, id, message.learned_at), said_at(message)
    if change or said == message.learned_at:
        return change
    ends = (v.validity.end_max for v in view.statements(id) if v.content.kind == "fact")
    return "ended" if any(said < end <= view.present for end in ends) else None


def _as_it_stood(view: View, id: str, instant: int) -> Version:
    """The version of a statement that was believed at an instant; or else its first."""
    first, *later = view.statements(id, ever=True)
    return [first, *(version for version in later if version.learned_at <= instant)][-1]
