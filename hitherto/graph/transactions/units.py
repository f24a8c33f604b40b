"""Finding the claims that must be folded together."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import cast

from msgspec.structs import replace

from hitherto.ontology.claims.bodies import Assert, Correct, StatementBody, stem
from hitherto.ontology.claims.claim import Claim
from hitherto.ontology.fold.rows import Support
from hitherto.ontology.schema.declarations import Ontology
from hitherto.store.lookups import SUPPORTS_BY_STEM, SUPPORTS_BY_UNIT, VERSIONS
from hitherto.store.port import Prefetch, Reader

_BEHIND_A_SUPPORT = Claim, SUPPORTS_BY_STEM, VERSIONS
_FEW = 200  # terms; more are a batch of their own


class JoinedUnits:
    """The units that ids join into one."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}

    def top(self, unit: str) -> str:
        """The unit that stands for all those that are joined to this one."""
        parents = self._parents
        while unit in parents:
            parents[unit] = parents.get(parents[unit], parents[unit])
            unit = parents[unit]
        return unit

    def join_all(self, units: Sequence[str]) -> None:
        """Join some units."""
        for unit in units[1:]:
            if (own := self.top(unit)) != (first := self.top(units[0])):
                self._parents[own] = first


class Units:
    """Claims on statements, with their units. An id that spans units joins them into one."""

    def __init__(self, ontology: Ontology, families: Mapping[str, str]) -> None:
        self._ontology = ontology
        self._families = families
        self.claims: dict[int, Claim] = {}
        """As they are folded."""
        self.stored: dict[int, Claim] = {}
        """As the ledger has them, before any adoption."""
        self.unit_of: dict[int, str] = {}
        self.stem_of: dict[int, str] = {}
        self.supports: set[Support] = set()
        """Those stored for the claims that `widen` has reached."""

    def add(self, claims: Collection[Claim]) -> None:
        """Add claims on statements, and work out each one's unit and its id's stem."""
        self.stored.update((claim.seq, claim) for claim in claims)
        for claim in as_adopted(claims, self._ontology):
            body = cast(StatementBody, claim.body)
            self.claims[claim.seq] = claim
            self.stem_of[claim.seq] = stem(body.id)
            if body.content:
                self.unit_of[claim.seq] = self._ontology.unit(body.content, self._families)

    def widen(self, reader: Reader, space: str, ids: Iterable[str] = ()) -> None:
        """Add every stored claim that shares a unit or an id with these, and so on outwards."""
        units, stems = _each(self.unit_of.values()), {*self.stem_of.values(), *map(stem, ids)}
        seen_units: set[str] = set()
        seen_stems: set[str] = set()
        while units or stems:
            seen_units |= units
            seen_stems |= stems
            if len(units) + len(stems) <= _FEW:
                wanted = Prefetch(
                    {SUPPORTS_BY_UNIT: units, SUPPORTS_BY_STEM: stems, VERSIONS: stems},
                    _BEHIND_A_SUPPORT,
                )
                reader.prefetch(space, wanted)
            found = reader.rows(SUPPORTS_BY_UNIT, space, units)
            found += reader.rows(SUPPORTS_BY_STEM, space, stems)
            self.supports.update(found)
            new = {support.seq for support in found if support.seq not in self.claims}
            self.add(reader.claims(space, new))
            # A support's unit is where the claim was filed; a merge or a rule may have moved it.
            units = _each([*(s.unit for s in found), *map(self.unit_of.get, new)]) - seen_units
            stems = {stem(id) for s in found for id in (s.id, s.statement) if id} - seen_stems

    def groups(self) -> Iterable[list[Claim]]:
        """The claims, split so that no group can affect another."""
        home: dict[str, str] = {}
        joined = JoinedUnits()
        for seq, unit in self.unit_of.items():
            if " " in unit:
                joined.join_all([unit, *unit.split()])
            if (other := home.setdefault(self.stem_of[seq], unit)) != unit:
                joined.join_all([unit, other])
        groups: dict[str, list[Claim]] = {}
        for seq, claim in self.claims.items():
            id = self.stem_of[seq]
            groups.setdefault(joined.top(home[id]) if id in home else f"#{id}", []).append(claim)
        return groups.values()


def as_adopted(claims: Iterable[Claim], ontology: Ontology) -> Iterable[Claim]:
    """Some claims as they are folded: one whose own label has been adopted has that predicate."""

    def adopted(claim: Claim) -> Claim:
        body = claim.body
        if not (isinstance(body, Assert | Correct) and body.content):
            return claim
        content = ontology.adopted(body.content)
        return (
            claim
            if content is body.content
            else replace(claim, body=replace(body, content=content))
        )

    return map(adopted, claims) if ontology.adoptions else claims


def _each(units: Iterable[str | None]) -> set[str]:
    """The keys of some claims' units. A claim may be in two."""
    return set(" ".join(filter(None, units)).split())
