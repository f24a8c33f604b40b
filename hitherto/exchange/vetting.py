"""Checking claims that come ready-made from a file, which anyone may have edited."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import asdict

from hitherto.errors import InvalidError, quoted
from hitherto.graph.transaction import Transaction
from hitherto.ontology import claims as acts
from hitherto.ontology.claims import NO_SPACE, Claim, entities_in
from hitherto.ontology.content import QUALITIES, Content, checked_number
from hitherto.ontology.instants import BEGINNING, DAY
from hitherto.ontology.names import checked_name, checked_text
from hitherto.ontology.period import Period, parse_bound
from hitherto.store.lookups import NAMINGS

_NAMES = ("id", "entity", "into", "name", "tail", "head", "other", "source", "speaker")


class Vetting:
    """Refuses what the writer would never have written. Give it a file's claims in order."""

    def __init__(self, tx: Transaction, strict: bool) -> None:
        self._tx = tx
        self._strict = strict
        self._recorded = BEGINNING
        self._entities: set[tuple[str, str]] = set()

    def check(self, claim: Claim) -> None:
        act = claim.act
        if not max(claim.learned_at, self._recorded) <= claim.recorded_at <= self._tx.now:
            raise InvalidError("its times are out of order, or in the future")
        self._recorded = claim.recorded_at
        if isinstance(act, acts.Declare | acts.Erased) != (claim.space == NO_SPACE):
            raise InvalidError(f"`{claim.op}` cannot be in the space {quoted(claim.space)}")
        if claim.space != NO_SPACE:
            checked_name(claim.space, "a space")
        for name, value in (*_fields(act), *_fields(claim.origin)):
            self._check_field(name, value)
        if isinstance(act, acts.Add):
            self._entities.add((claim.space, act.entity))
        for entity in entities_in(act):
            if (claim.space, entity) not in self._entities and not self._stored(claim, entity):
                raise InvalidError(f"no earlier line adds the entity {quoted(entity)}")
        if isinstance(act, acts.StatementAct) and act.content:
            self._check_content(act.content)
        edition = act if isinstance(act, acts.Edition) else acts.edition_of(act)
        if edition and edition.date.first != claim.learned_at:
            raise InvalidError("it is not learned at the start of its edition's date")
        if isinstance(act, acts.Assert) and edition and act.timing.ending:
            raise InvalidError("a row of an edition has no end")
        if isinstance(act, acts.Assert) and not act.timing.can_hold(claim.learned_at):
            raise InvalidError(f"`{act.timing}` ends before it starts")

    def _stored(self, claim: Claim, entity: str) -> bool:
        return bool(self._tx.entities(claim.space).rows(NAMINGS, claim.space, [entity]))

    def _check_content(self, content: Content) -> None:
        if content.predicate:
            for problem in self._tx.ontology.predicate(content.predicate).misfits(content):
                raise InvalidError(f"it does not fit `{content.predicate}`: {problem}")
        elif self._strict and content.kind != "note":
            raise InvalidError("it has no predicate, and this store is strict")

    def _check_field(self, name: str, value: object) -> None:
        if name in QUALITIES:
            QUALITIES[name](value)
        elif isinstance(value, str):
            (checked_name if name in _NAMES else checked_text)(value, f"its `{name}`")
        elif isinstance(value, int | float) and not isinstance(value, bool):
            checked_number(value, f"its `{name}`")
        elif isinstance(value, Period):
            # The rules of a time zone get amended, so the stored instants need only be near.
            meant = parse_bound(value.text, self._tx.zone)
            drift = max(abs(meant.first - value.first), abs(meant.last - value.last))
            if drift > DAY or value.first > value.last:
                raise InvalidError(f"the instants given for {value} are not its own")


def _fields(struct: Struct) -> Iterator[tuple[str, object]]:
    for name, value in asdict(struct).items():
        if isinstance(value, Struct) and not isinstance(value, Period):
            yield from _fields(value)
        elif name == "values":
            yield from (("value", item) for _, item in value)
        elif value is not None:
            yield name, value
