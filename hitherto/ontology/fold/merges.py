"""The fold of merges: which entity counts as which, at each point of the fold order."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable

from hitherto.ontology.claims.bodies import Merge, Unmerge, entities_in
from hitherto.ontology.claims.claim import Claim, fold_order
from hitherto.ontology.fold.rows import Changes, Merger
from hitherto.ontology.time.instants import FOREVER


class Merges:
    """All the merges of one space.

    A family is the entities that any merge claim has ever joined, undone or not. Only within
    a family can statements come to repeat or close one another, so units are keyed by it.
    """

    def __init__(self) -> None:
        self.families: dict[str, str] = {}
        """For each member of a family, the member that stands for it."""
        self._claims: dict[str, list[Claim]] = {}
        self._moves: dict[str, list[tuple[Claim, str]]] = {}
        self._rows: dict[str, list[Merger]] = {}

    def root(self, entity: str, at: Claim) -> str:
        """The entity that this one counts as, once the claim `at` has been folded."""
        moves = self._moves.get(entity)
        if not moves:
            return entity
        position = bisect_right(moves, fold_order(at), key=lambda move: fold_order(move[0]))
        return moves[position - 1][1] if position else entity

    def claims_moving(self, entity: str) -> list[Claim]:
        """The merges and unmerges that have changed what an entity counts as, in fold order."""
        return [claim for claim, _ in self._moves.get(entity, ())]

    def extend(self, claims: Iterable[Claim], changes: Changes) -> set[str]:
        """Fold in merges and unmerges, given in order of arrival.

        Returns the entities whose statements must be folded again.
        """
        affected: set[str] = set()
        joined: set[str] = set()
        for claim in claims:
            entities = entities_in(claim.body)
            leaving, family = (self.families.setdefault(e, e) for e in (entities[0], entities[-1]))
            kin = self._claims.setdefault(family, [])
            if leaving != family:
                kin += (moved := self._claims.pop(leaving, []))
                members = _members(moved) | {entities[0]}
                self.families.update(dict.fromkeys(members, family))
                affected |= members
            kin.append(claim)
            joined.add(family)
        for family in joined & self._claims.keys():
            affected |= self._refold(self._claims[family], changes)
        return affected

    def _refold(self, claims: list[Claim], changes: Changes) -> set[str]:
        """Replay one family's claims. Returns the members whose history has changed."""
        before = {member: self._moves.pop(member, None) for member in _members(claims)}
        for member in before:
            changes.remove_all(self._rows.pop(member, ()))
        parents: dict[str, str] = {}
        children: dict[str, set[str]] = {member: set() for member in before}
        for claim in sorted(claims, key=fold_order):
            body = claim.body
            if isinstance(body, Merge):
                top, root = self.root(body.entity, claim), self.root(body.into, claim)
                if top == root:
                    continue
                parents[top] = body.into
                children[body.into].add(top)
            elif isinstance(body, Unmerge) and body.entity in parents:
                top = root = body.entity
                children[parents.pop(top)].remove(top)
            else:
                continue
            branch = [top]
            for member in branch:
                branch += children[member]
                self._move(member, root, claim, changes)
        return {member for member, moves in before.items() if self._moves.get(member) != moves}

    def _move(self, entity: str, root: str, claim: Claim, changes: Changes) -> None:
        """Make an entity count as `root` from this claim on."""
        self._moves.setdefault(entity, []).append((claim, root))
        now = claim.learned_at
        row = None if root == entity else Merger(claim.space, now, FOREVER, entity, root)
        changes.advance(self._rows.setdefault(entity, []), now, row)


def _members(claims: Iterable[Claim]) -> set[str]:
    return {entity for claim in claims for entity in entities_in(claim.body)}
