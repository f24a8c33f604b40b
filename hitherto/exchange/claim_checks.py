"""Checking claims that come ready-made from a file, which anyone may have edited."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import asdict

from hitherto.errors import InvalidError, quoted
from hitherto.graph.transactions.transaction import Transaction
from hitherto.graph.writing.evolving import check_drop, check_rename
from hitherto.graph.writing.stored_fit import StoredStatements
from hitherto.ontology.claims import bodies
from hitherto.ontology.claims.bodies import entities_in
from hitherto.ontology.claims.claim import NO_SPACE, Claim
from hitherto.ontology.claims.content import QUALITIES, Content, checked_number
from hitherto.ontology.claims.metadata import check_stored
from hitherto.ontology.claims.records import Metadata
from hitherto.ontology.names import checked_name, checked_text
from hitherto.ontology.schema.label import parse_label
from hitherto.ontology.time.instants import BEGINNING, DAY, find_zone
from hitherto.ontology.time.period import Period, parse_bound
from hitherto.store.lookups import NAMINGS

_MOST_REMEMBERED = 200_000  # entities
_NAMES = ("id", "entity", "into", "name", "tail", "head", "other", "source", "speaker")


class ClaimChecker:
    """Refuses what the writer would never have written. Give it a file's claims in order."""

    def __init__(self, tx: Transaction, strict: bool) -> None:
        self._tx = tx
        self._strict = strict
        self._recorded = BEGINNING
        self._entities: set[tuple[str, str]] = set()

    def check(self, claim: Claim, is_new: bool) -> None:
        """Refuse the next claim if its times, space, fields, entities or content are wrong.

        One that the store has already was checked then, against the ontology of that time.
        """
        body = claim.body
        if not max(claim.learned_at, self._recorded) <= claim.recorded_at <= self._tx.now:
            raise InvalidError("its times are out of order, or in the future")
        self._recorded = claim.recorded_at
        if not is_new:
            return
        is_anywhere = isinstance(body, bodies.Declare | bodies.RenameDeclared | bodies.Drop)
        if not is_anywhere and isinstance(body, bodies.Erased) != (claim.space == NO_SPACE):
            raise InvalidError(f"`{claim.op}` cannot be in the space {quoted(claim.space)}")
        if claim.space != NO_SPACE:
            checked_name(claim.space, "a space")
        for name, value in (*_fields(body), *_fields(claim.origin)):
            self._check_field(name, value)
        if len(self._entities) > _MOST_REMEMBERED:
            self._entities.clear()
        for entity in entities_in(body):
            is_known = isinstance(body, bodies.Add) or (claim.space, entity) in self._entities
            if not (is_known or self._stored(claim, entity)):
                raise InvalidError(f"no earlier line adds the entity {quoted(entity)}")
            self._entities.add((claim.space, entity))
        if isinstance(body, bodies.StatementBody) and body.content:
            self._check_content(claim.space, body.content)
        if isinstance(body, Metadata):
            check_stored(body.json)
        self._check_declared(claim)
        edition = body if isinstance(body, bodies.Edition) else bodies.edition_of(body)
        if edition and edition.date.first != claim.learned_at:
            raise InvalidError("it is not learned at the start of its edition's date")
        if isinstance(body, bodies.Assert) and edition and body.timing.ending:
            raise InvalidError("a row of an edition has no end")
        if isinstance(body, bodies.Assert) and not body.timing.can_hold(claim.learned_at):
            raise InvalidError(f"`{body.timing}` ends before it starts")

    def check_conditions(self, space: str, file: str) -> None:
        """Refuse a whole file if a space now believes what breaks a predicate's condition."""
        ontology = self._tx.ontology(space)
        for predicate in ontology.predicates.values():
            if predicate.declared.where:
                stored = StoredStatements(self._tx, space)
                misfits = stored.misfits(ontology, stored.believed(predicate.id))
                stored.refuse(misfits, f"`{predicate.name}` after {file} is imported")

    def _check_declared(self, claim: Claim) -> None:
        """Refuse a claim that does not suit the ontology as it is here."""
        ontology = self._tx.ontology(claim.space)
        match body := claim.body:
            case bodies.Declare() if ontology.in_ids(body) != body:
                message = f"a name in its declaration of `{body.name}` is a later name of"
                raise InvalidError(f"{message} something else here", "import it into a new store")
            case bodies.RenameDeclared():
                check_rename(ontology, body)
            case bodies.Drop():
                check_drop(self._tx, claim.space, body)
            case bodies.Retype():
                ontology.type(body.type)
            case bodies.Adopt():
                find_zone(body.timezone)
                roles = {role.id for role in parse_label(body.label).roles}
                if not roles <= ontology.predicate(body.predicate).roles.keys():
                    raise InvalidError(f"its label does not have the roles of `{body.predicate}`")

    def _stored(self, claim: Claim, entity: str) -> bool:
        """Whether the store already has an entity, in the claim's space."""
        return bool(self._tx.fold_entities(claim.space).rows(NAMINGS, claim.space, [entity]))

    def _check_content(self, space: str, content: Content) -> None:
        if content.predicate:
            predicate = self._tx.ontology(space).predicate(content.predicate)
            if predicate.id != content.predicate:
                raise InvalidError(f"`{content.predicate}` is a later name of `{predicate.id}`")
            for problem in predicate.misfits(content):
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
    """The name and the value of every field that is set, in a struct and the structs inside it."""
    for name, value in asdict(struct).items():
        if isinstance(value, Struct) and not isinstance(value, Period):
            yield from _fields(value)
        elif name == "values":
            yield from (("value", item) for _, item in value)
        elif value is not None:
            yield name, value
