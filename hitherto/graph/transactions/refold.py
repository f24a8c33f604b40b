"""Keeping one space's derived rows in step with its claims: what a claim touches is refolded."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import cast

from hitherto.graph.transactions.units import Units, as_adopted
from hitherto.ontology.claims import bodies
from hitherto.ontology.claims.bodies import edition_of, entities_in, stem
from hitherto.ontology.claims.claim import Claim, fold_order
from hitherto.ontology.fold.beliefs import Effect
from hitherto.ontology.fold.fold import Fold, fold_alone, stand_alone
from hitherto.ontology.fold.long_units import LongUnit
from hitherto.ontology.fold.merges import Merges
from hitherto.ontology.fold.rows import Changes, StoredRow, Support, Version
from hitherto.ontology.fold.small_folds import fold_link, fold_names
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.time.instants import BEGINNING
from hitherto.store import lookups
from hitherto.store.lookups import CLAIMS, about
from hitherto.store.overlay import Overlay
from hitherto.store.port import Reader

_LONG = 8  # a unit with fewer claims is quick to replay
VERY_LONG = 200
"""A unit with this many claims is worth searching for the few that a new one bears on."""
_WARM_FOLDS = 32


class Refolder:
    """Notes one space's new claims, and folds again whatever they touch.

    It lives between transactions, and is thrown away when one is rolled back. The folds of recent
    writes are kept in memory, or "warm", so that a newest claim costs the same however long its
    unit's history is. A backdated claim replays its unit from the ledger; or, if that is a
    `LongUnit`, only the statements that it can change.
    """

    def __init__(self, reader: Reader, space: str) -> None:
        self.space = space
        self.merges = Merges()
        self.outcome: tuple[str, str | None] = "", None
        """The id of the statement that the last claim folded into; or why it was skipped."""
        self._last = 0
        self._effects: dict[int, Effect] | None = None
        self._retractions: dict[str, list[Claim]] = defaultdict(list)
        self._warm_from = BEGINNING  # when the last merge or retraction of a source was learned
        self._warm: dict[str, Fold] = {}
        self._keys_of: dict[Fold, set[str]] = {}  # the longest unused first
        self._long: dict[str, LongUnit] = {}  # by unit; none of them has a warm fold
        self._names: dict[str, list[Claim]] = {}
        self._merging: list[Claim] = []
        self._statements: list[Claim] = []
        self._links: set[str] = set()
        self._sources: set[str] = set()
        self._entities: set[str] = set()
        terms = (lookups.MERGES, lookups.RETRACTIONS)
        for claim in sorted(reader.rows(CLAIMS, space, terms), key=lambda claim: claim.seq):
            self.note(claim)
        self.merges.extend(self._merging, Changes())
        self._merging, self._sources = [], set()

    def note(self, claim: Claim) -> None:
        """Remember that a claim has yet to be folded, or must be folded again."""
        body = claim.body
        if isinstance(body, bodies.StatementBody):
            self._statements.append(claim)
            self._last = claim.seq
        elif isinstance(body, bodies.NamingBody):
            self._names.setdefault(body.entity, []).append(claim)
        elif isinstance(body, bodies.Link | bodies.Unlink):
            self._links.add(about("link", body.tail, body.kind, body.head))
        elif isinstance(body, bodies.Merge | bodies.Unmerge | bodies.RetractSource):
            if isinstance(body, bodies.RetractSource):
                self._retractions[body.source].append(claim)
                self._sources.add(body.source)
            else:
                self._merging.append(claim)
            self._warm_from = max(self._warm_from, claim.learned_at)
            self.cool()

    def cool(self) -> None:
        """Drop every warm fold, so that each unit is next replayed from the ledger."""
        self._warm, self._keys_of, self._long = {}, {}, {}

    def fold_entities(self, overlay: Overlay, ontology: Ontology) -> None:
        """Fold the noted claims on names and merges, and leave those on statements for later."""
        if not self._names and not self._merging:
            return
        changes = Changes()
        self._entities |= self.merges.extend(self._merging, changes)
        old = overlay.rows(lookups.NAMINGS, self.space, self._names)
        terms = {about("entity", naming.id) for naming in old}
        stored = overlay.rows(CLAIMS, self.space, terms) if terms else []
        for claim in stored:
            self._names[entities_in(claim.body)[0]].append(claim)
        for claims in self._names.values():
            fold_names(sorted(set(claims), key=fold_order), ontology, changes)
        changes.remove_all(old)
        self._names, self._merging = {}, []
        overlay.apply(changes)

    def fold_pending(
        self,
        overlay: Overlay,
        ontology: Ontology,
        tick: Callable[[], None],
        effects: dict[int, Effect] | None = None,
    ) -> None:
        """Fold all that has been noted, and apply the changes to the overlay.

        `tick` is called before each unit. `effects` gains what each claim did, by its sequence
        number, except for an assertion that nothing else bears on, which is simply new.
        """
        self.fold_entities(overlay, ontology)
        self._effects = effects
        changes = Changes()
        if self._statements or self._sources or self._entities:
            self._fold_statements(overlay, ontology, changes, tick)
        if self._links or self._sources:
            self._fold_links(overlay, changes)
        self._statements, self._links, self._sources, self._entities = [], set(), set(), set()
        self._effects = None
        overlay.apply(changes)

    def bearing_on(self, claims: list[Claim]) -> list[Claim]:
        """The claims, with the merges and the retractions of sources that reach them, in order."""
        if len(claims) == 1 and not self._retractions and not self.merges.families:
            return claims
        bearing: set[Claim] = set()
        if self._retractions:
            for source in {claim.origin.source or "" for claim in claims}:
                bearing.update(self._retractions.get(source, ()))
        if self.merges.families:
            for entity in {entity for claim in claims for entity in entities_in(claim.body)}:
                bearing.update(self.merges.claims_moving(entity))
        return sorted([*claims, *bearing], key=fold_order)

    def _fold_statements(
        self, overlay: Overlay, ontology: Ontology, changes: Changes, tick: Callable[[], None]
    ) -> None:
        """Fold the units that the noted claims touch, in place of their stored rows."""
        units = Units(ontology, self.merges.families)
        self._statements = list(as_adopted(self._statements, ontology))
        units.add(self._statements)
        if self._warm and self._feed_warm_folds(overlay, units, changes):
            return
        is_one = len(self._statements) == 1 and not (self._entities or self._sources)
        may_narrow = is_one and self._effects is None
        if may_narrow and self._fold_in_known_unit(overlay, ontology, units, changes):
            return
        units.widen(
            overlay,
            self.space,
            statements_touching(overlay, self.space, self._entities, self._sources),
        )
        if may_narrow and self._fold_in_new_unit(overlay, ontology, units, changes):
            return
        for unit in self._long.keys() & units.unit_of.values() if self._long else ():
            del self._long[unit]
        for group in units.groups():
            tick()
            claims = self.bearing_on(group)
            if self._warm:
                self._cool(_keys(group, units))
            if len(claims) < _LONG and stand_alone(claims):
                for claim in claims:
                    body = cast(bodies.Assert, claim.body)
                    for row in fold_alone(claim, body, units.unit_of[claim.seq]):
                        changes.added[row] = None
                    if claim.seq == self._last:
                        self.outcome = body.id, None
                continue
            fold = Fold(self.space, ontology, self.merges)
            self._feed(fold, claims, units, changes)
            if len(group) >= _LONG:
                self._keep_warm(fold, _keys(group, units))
        changes.remove_all(units.supports)
        stored = {support.statement for support in units.supports if support.statement}
        changes.remove_all(overlay.rows(lookups.VERSIONS, self.space, stored))
        listed = {s.id for s in units.supports if edition_of(units.claims[s.seq].body)}
        changes.remove_all(overlay.rows(lookups.LISTINGS, self.space, listed))

    def _fold_in_known_unit(
        self, reader: Reader, ontology: Ontology, units: Units, changes: Changes
    ) -> bool:
        """Fold the one new claim into a long unit in memory, and say whether that was done."""
        [claim], body = self._statements, cast(bodies.StatementBody, self._statements[0].body)
        homes = (unit for unit, long in self._long.items() if body.id in long)
        if (
            unit := units.unit_of.get(claim.seq) or next(homes, None)
        ) not in self._long or not unit:
            return False
        if body.content and reader.rows(lookups.SUPPORTS_BY_STEM, self.space, [stem(body.id)]):
            return False
        return self._fold_narrowly(reader, ontology, unit, self._long.pop(unit), changes)

    def _fold_in_new_unit(
        self, reader: Reader, ontology: Ontology, units: Units, changes: Changes
    ) -> bool:
        """As `_fold_in_known_unit`, for a unit that has just been read, if it is long enough."""
        [claim], names = self._statements, set(units.unit_of.values())
        old = [other for other in units.claims.values() if other is not claim]
        if len(old) < VERY_LONG or len(names) != 1 or len(units.supports) != len(old):
            return False
        statements = {support.seq: support.statement or "" for support in units.supports}
        if claim.seq in statements or len(self.bearing_on(old)) > len(old):
            return False
        own = units.stem_of[claim.seq]
        if claim.seq in units.unit_of and any(units.stem_of[other.seq] == own for other in old):
            return False
        if (long := LongUnit.of(ontology, old, statements)) is None:
            return False
        self._cool(names)
        self._long.pop(unit := names.pop(), None)
        return self._fold_narrowly(reader, ontology, unit, long, changes)

    def _fold_narrowly(
        self, reader: Reader, ontology: Ontology, unit: str, long: LongUnit, changes: Changes
    ) -> bool:
        """Fold again the statements that the one new claim can change, if those can be told."""
        if len(self.bearing_on(self._statements)) > 1 or not (
            replay := long.add(*self._statements)
        ):
            return False
        units, rows = Units(ontology, self.merges.families), Changes()
        units.add(replay.claims)
        self._feed(Fold(self.space, ontology, self.merges), replay.claims, units, rows)
        seqs = {claim.seq for claims in replay.changed.values() for claim in claims}

        def is_changed(row: StoredRow) -> bool:
            return (
                row.seq in seqs
                if isinstance(row, Support)
                else cast(Version, row).id in replay.changed
            )

        changes.added |= dict.fromkeys(filter(is_changed, rows.added))
        stems = {units.stem_of[seq] for seq in seqs}
        changes.remove_all(
            filter(is_changed, reader.rows(lookups.SUPPORTS_BY_STEM, self.space, stems))
        )
        changes.remove_all(reader.rows(lookups.VERSIONS, self.space, replay.changed))
        self._long = dict([*self._long.items(), (unit, long)][-_WARM_FOLDS:])
        return True

    def _feed_warm_folds(self, reader: Reader, units: Units, changes: Changes) -> bool:
        """Feed the new claims to warm folds, if each comes after all that its fold has seen.

        Returns whether it did. If it did not, nothing has been fed.
        """
        plan: list[tuple[Fold, list[Claim], list[str]]] = []
        for group in units.groups():
            keys = _keys(group, units)
            folds = {self._warm[key] for key in keys if key in self._warm}
            if len(folds) != 1:
                return False
            [fold] = folds
            group.sort(key=fold_order)
            fresh = [key for key in keys if key not in self._warm]
            if (
                group[0].learned_at < max(fold.now, self._warm_from)
                or any(fold is other for other, _, _ in plan)
                or any(key[0] != "#" for key in fresh)
                or reader.rows(lookups.SUPPORTS_BY_STEM, self.space, [key[1:] for key in fresh])
            ):
                return False
            plan.append((fold, group, fresh))
        for fold, group, fresh in plan:
            self._feed(fold, group, units, changes)
            self._keep_warm(fold, fresh)
        return True

    def _feed(self, fold: Fold, claims: list[Claim], units: Units, changes: Changes) -> None:
        """Feed claims to a fold, and note their effects and the last claim's outcome."""
        fold.feed(claims, units.unit_of, changes)
        if self._effects is not None and self._statements:
            for claim in claims:
                if claim.seq in units.claims and claim.seq >= self._statements[0].seq:
                    self._effects[claim.seq] = fold.beliefs.effect(claim.seq)
        if outcome := fold.beliefs.outcomes.get(self._last):
            self.outcome = ("", outcome) if isinstance(outcome, str) else (outcome.id, None)

    def _keep_warm(self, fold: Fold, keys: Collection[str]) -> None:
        """Keep a fold under these keys. If too many are kept, the longest unused is dropped."""
        self._warm.update(dict.fromkeys(keys, fold))
        self._keys_of[fold] = self._keys_of.pop(fold, set())
        self._keys_of[fold].update(keys)
        if len(self._keys_of) > _WARM_FOLDS:
            self._cool(next(iter(self._keys_of.values())))

    def _cool(self, keys: Collection[str]) -> None:
        """Drop the warm folds that have any of these keys."""
        for fold in {self._warm[key] for key in keys if key in self._warm}:
            for key in self._keys_of.pop(fold):
                del self._warm[key]

    def _fold_links(self, reader: Reader, changes: Changes) -> None:
        """Fold again each link that has a new claim, or a claim from a newly retracted source."""
        sourced = [about("link source", source) for source in self._sources]
        for claim in reader.rows(CLAIMS, self.space, sourced):
            self.note(claim)
        by_link: dict[tuple[str, str, str], list[Claim]] = defaultdict(list)
        for claim in reader.rows(CLAIMS, self.space, self._links):
            link = claim.body
            assert isinstance(link, bodies.Link | bodies.Unlink)
            by_link[link.tail, link.kind, link.head].append(claim)
        for claims in by_link.values():
            fold_link(self.bearing_on(claims), changes)
        stored = reader.rows(lookups.LINKAGES, self.space, {head for _, _, head in by_link})
        changes.remove_all(row for row in stored if (row.tail, row.kind, row.head) in by_link)


def statements_touching(
    reader: Reader, space: str, entities: Collection[str], sources: Collection[str]
) -> set[str]:
    """The ids of the statements that have a claim on any of some entities, or from some sources."""
    if not sources and not entities:
        return set()
    supports = reader.rows(lookups.SUPPORTS_BY_SOURCE, space, sources)
    supports += reader.rows(lookups.SUPPORTS_BY_UNSEEN, space, entities)
    versions = reader.rows(lookups.VERSIONS_BY_ENTITY, space, entities)
    return {support.id for support in supports} | {version.id for version in versions}


def _keys(claims: Collection[Claim], units: Units) -> set[str]:
    """The units of some claims, and their ids marked with `#`."""
    keys = {f"#{units.stem_of[claim.seq]}" for claim in claims}
    return keys | {unit for claim in claims for unit in units.unit_of.get(claim.seq, "").split()}
