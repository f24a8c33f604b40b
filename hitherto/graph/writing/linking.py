"""Writing links, and the rule that each kind must keep."""

from __future__ import annotations

from hitherto.errors import InvalidError, NotFoundError
from hitherto.graph.reading.links import LinkReader
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing.writer import Target, Writer
from hitherto.ontology.claims.bodies import Link, LinkKind, Unlink
from hitherto.ontology.claims.content import KINDS
from hitherto.ontology.fold.rows import Version
from hitherto.store.port import Filter

_ACYCLIC = ("contains", "clarifies", "extends", "precedes")
_A = {"fact": "a fact", "event": "an event", "note": "a note"}


def link(writer: Writer, tail: Target, kind: LinkKind, head: Target, stamp: Stamp) -> None:
    """Link one statement to another, unless that breaks the kind's rule or makes a cycle."""
    first, second = (writer.targets(target, stamp)[0] for target in (tail, head))
    if problem := _broken_rule(first, kind, second) or _cycle(writer, first, kind, second, stamp):
        view = writer.view()
        link = f"{view.described(first)} {kind} {view.described(second)}"
        raise InvalidError(f"cannot link {link}: {problem}")
    ids = sorted((first.id, second.id)) if kind == "similar" else (first.id, second.id)
    writer.append(Link(ids[0], kind, ids[1]), stamp)


def unlink(writer: Writer, tail: Target, kind: LinkKind, head: Target, stamp: Stamp) -> None:
    """Remove a link between two statements. Raises if there is none."""
    first, second = (writer.targets(target, stamp)[0] for target in (tail, head))
    view = writer.view(stamp.learned)
    ends = [(first, second), (second, first)] if kind == "similar" else [(first, second)]
    found = LinkReader(view).links(first)
    links = [row for row, a, b in found if row.kind == kind and (a, b) in ends]
    if not links:
        link = f"{view.described(first)} {kind} {view.described(second)}"
        raise NotFoundError(f"there is no link {link}")
    for row in links:
        writer.append(Unlink(row.tail, kind, row.head), stamp)


def _broken_rule(tail: Version, kind: LinkKind, head: Version) -> str | None:
    """Why these two statements cannot have a link of this kind, or None if they can."""
    kinds = tail.content.kind, head.content.kind
    if tail.id == head.id:
        return "a link from a statement to itself would be a cycle"
    if kind == "contains" and KINDS.index(kinds[0]) < KINDS.index(kinds[1]):
        return f"{_A[kinds[0]]} cannot contain {_A[kinds[1]]}"
    if kind in ("causes", "prevents") and kinds[0] == "note":
        return f"only a fact or an event {kind} anything"
    if kind == "precedes" and "fact" in kinds:
        return "`precedes` joins events and notes, not facts"
    if kind == "precedes" and "note" not in kinds and not tail.validity.before(head.validity):
        return "their dates certainly say otherwise"
    return None


def _cycle(
    writer: Writer, tail: Version, kind: LinkKind, head: Version, stamp: Stamp
) -> str | None:
    """The problem in words if the link would close a cycle that its kind forbids, or else None.

    A backdated link must not close a cycle with those that were learned after it, either.
    """
    if kind not in _ACYCLIC:
        return None
    for known in {stamp.learned, writer.tx.now}:
        view = writer.view(known)
        links = LinkReader(view, Filter(replaced_after=stamp.learned))
        ends = [*view.statements(tail.id), *view.statements(head.id)]
        # Looking behind the tail first spares a walk down a chain that is built from its end.
        entered = len(ends) == 2 and links.neighbours(ends[0], kind, forwards=False)
        if entered and ends[0] in links.reachable(ends[1], kind):
            return "that would make a cycle"
    return None
