"""The writer. Scripts, Python, tables and extractors all write statements through it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from msgspec.structs import astuple, replace

from hitherto.errors import AmbiguousError, InvalidError, NotFoundError, listed, quoted
from hitherto.graph.expression_tree import StatementId
from hitherto.graph.hidden_fields import hidden_by_roles
from hitherto.graph.query_tree import Pattern
from hitherto.graph.reading.patterns import Matcher
from hitherto.graph.reading.records import sources_within
from hitherto.graph.reading.view import View
from hitherto.graph.rights import Rights
from hitherto.graph.transactions.transaction import Stamp, Transaction
from hitherto.graph.writing.binding import Binder
from hitherto.graph.writing.declaring import declare
from hitherto.graph.writing.editions import restate_neighbours
from hitherto.ontology.claims import bodies
from hitherto.ontology.claims.bodies import Assert, ClaimBody, Correct, Declare, End, Retract
from hitherto.ontology.claims.claim import NO_SPACE
from hitherto.ontology.claims.content import (
    DEFAULT_CONFIDENCE,
    DEFAULT_IMPORTANCE,
    KINDS,
    STATUSES,
    Content,
    Draft,
    Mention,
    Status,
)
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import digest, written_id
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.predicate import Predicate
from hitherto.ontology.schema.starter import starter_lacking, tenant_of
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.period import Period, instant_period
from hitherto.ontology.time.validity import UNDATED, Timing
from hitherto.store import lookups
from hitherto.store.lookups import about

Target = StatementId | Pattern

_SPELLINGS: dict[str, Any] = {word: word for word in (*KINDS, *STATUSES)}


class Writer:
    """Writes to one space, within one transaction."""

    def __init__(self, transaction: Transaction, rights: Rights) -> None:
        self.tx = transaction
        self.rights = rights
        self.space = rights.spaces[0]
        self.binder = Binder(transaction, self.space)
        self.notices: list[str] = transaction.clock_notices(self.space)
        """What a user should know of the clock, and of the declarations that it has been given."""

    def append(self, body: ClaimBody, stamp: Stamp) -> None:
        """Add a claim to the writer's space, with no further check."""
        self.tx.append(self.space, body, stamp)

    @property
    def ontology(self) -> Ontology:
        """Its space's ontology, as it stands."""
        return self.tx.ontology(self.space)

    def declare(self, declared: Declare, stamp: Stamp) -> None:
        """Declare a type or a predicate, for every space or for its own.

        A confined handle may add to the shared ontology, but not change it.
        """
        name, declared = declared.name, self.ontology.in_ids(declared)
        if self.rights.own_ontology or self.tx.declared_in(self.space).has(declared):
            self.notices += declare(self.tx, self.space, declared, stamp)
        elif self.ontology.additions(declared):
            self.tx.lock(NO_SPACE)
            declared = self.ontology.in_ids(declared)  # another writer may just have renamed
            if self.ontology.has(declared) and self.ontology.additions(declared):
                self.rights.check_unconfined(f"changing the declaration of `{name}`")
            if self.rights.confined is not None and declared.kind != "entity":
                declared = replace(declared, tenant=tenant_of(self.space))
            self.notices += declare(self.tx, NO_SPACE, declared, stamp)
        self.binder.forget()

    def notice_hidden_fields(self, predicate: str) -> None:
        """Give a notice for each of a predicate's roles that is named like a built-in field."""
        way = "in a query, bind `{0}: ?x` for the role, and write a bare `{0}` for the built-in"
        roles = (role.name for role in self.ontology.readable(predicate).roles.values())
        self.notices += hidden_by_roles(f"`{predicate}`", roles, way)

    def declare_starter(self, stamp: Stamp) -> None:
        """Declare those of the starter's predicates whose names are free."""
        for declared in starter_lacking(self.ontology):
            self.declare(declared, stamp)

    def declare_type(self, type: str | None, stamp: Stamp) -> None:
        """Declare an entity type, unless it is None or is declared already."""
        if type and not self.ontology.has_type(type):
            self.declare(Declare(type, "entity"), stamp)

    def view(self, known: int | None = None) -> View:
        """A view of its space with all that is written so far, as it was known at an instant."""
        when = When(known_at=None if known is None else instant_period(known))
        return View(self.tx.snapshot([self.space]), (self.space,), when)

    def assert_(
        self,
        draft: Draft,
        stamp: Stamp,
        timing: Timing = UNDATED,
        id: str | None = None,
        status: Status = "actual",
        confidence: float = DEFAULT_CONFIDENCE,
        importance: int = DEFAULT_IMPORTANCE,
    ) -> None:
        """Assert a statement. It is folded later, with others. If refused, it leaves nothing."""
        self.append(self.assertion(draft, stamp, timing, id, status, confidence, importance), stamp)

    def assertion(
        self,
        draft: Draft,
        stamp: Stamp,
        timing: Timing = UNDATED,
        id: str | None = None,
        status: Status = "actual",
        confidence: float = DEFAULT_CONFIDENCE,
        importance: int = DEFAULT_IMPORTANCE,
    ) -> Assert:
        """The checked body that `assert_` would claim. Only the entities it needs are written."""
        if timing.ending == "on" and draft.kind != "event":
            raise InvalidError("only an event happens `on` a date", "a fact holds `from` one")
        if not timing.can_hold(stamp.learned):
            raise InvalidError(f"`{timing}` ends before it starts")
        content = self._content(draft, status, stamp)
        # The same claim gets the same id in any store, whatever else was loaded before it.
        given = id or f"s{digest(astuple(content), astuple(timing), stamp.learned)}"
        # A default is left out of what is stored only if it is the very object, and not a copy.
        confidence = DEFAULT_CONFIDENCE if confidence == DEFAULT_CONFIDENCE else confidence
        return Assert(given, content, timing, id is not None, confidence, importance)

    def last_id(self) -> str:
        """The id of the statement that the last claim folded into. Raises if it was skipped."""
        return self.tx.last_id(self.space)

    def correct(self, target: Target, change: Correct, draft: Draft | None, stamp: Stamp) -> None:
        """Correct a statement. `change` takes its id from the target, its content from `draft`."""
        targets = self.targets(target, stamp)
        if draft and targets[0].content.kind == "note":
            raise InvalidError(
                "a note's content never changes by `correct`", "`revise` gives it another text"
            )
        content = draft and self._content(draft, "actual", stamp)
        self._amend([replace(change, id=old.id, content=content) for old in targets], stamp)

    def end(self, target: Target, on: Period | None, stamp: Stamp) -> None:
        """End a statement in a period, or at an unknown time. A pattern finds only open ones."""
        self._amend([End(old.id, on) for old in self.targets(target, stamp, only_open=True)], stamp)

    def retract(self, target: Target, stamp: Stamp) -> list[Version]:
        """Retract a statement, and return the versions that were taken back."""
        targets = self.targets(target, stamp)
        self._amend([Retract(old.id) for old in targets], stamp)
        return targets

    def retract_source(self, source: str, stamp: Stamp, with_parts: bool = True) -> None:
        """Take back what a source has claimed. Raises if it has claimed nothing.

        `with_parts`, a conversation stands for its messages too, and a document for its chunks.
        """
        reader = self.tx.fold_pending()
        editions = reader.rows(lookups.CLAIMS, self.space, [lookups.EDITIONS])
        cited = [
            name
            for name in (sources_within(reader, self.space, source) if with_parts else [source])
            if any(edition.origin.source == name for edition in editions)
            or reader.count(lookups.SUPPORTS_BY_SOURCE, self.space, name, None, 1)
            or reader.count(lookups.CLAIMS, self.space, about("link source", name), None, 1)
        ]
        if not cited:
            raise NotFoundError(f"no statement has the source {quoted(source)}")
        restate_neighbours(self.tx, self.space, cited)
        for name in cited:
            self.append(bodies.RetractSource(name), stamp)

    def targets(self, target: Target, stamp: Stamp, only_open: bool = False) -> list[Version]:
        """The statement that a write names, with its twins if a merge has given it any."""
        view = self.view(stamp.learned)
        then = "" if stamp.learned == self.tx.now else f" at {instant_period(stamp.learned)}"
        clock = next(iter(self.tx.clock_notices(self.space)), None)  # it may not be learned yet
        if isinstance(target, StatementId):
            if found := view.statements(target.id):
                return found
            raise NotFoundError(f"there is no statement {written_id('#', target.id)}{then}", clock)
        matches = Matcher(view, self._bound(target), status=None, exact=True).statements()
        found = [match for match in matches if not (only_open and match.validity.ended)]
        found = [match for match in found if match.content.status == "actual"] or found
        if matches and not found:
            message = f"every match has already ended: {_candidates(view, matches)}"
            raise NotFoundError(message, "to change an end, name its statement by id")
        if not found:
            raise NotFoundError(f"no statement matches{then}", clock)
        if len({_twin_key(view, match) for match in found}) > 1:
            message = f"{len(found)} statements match: {_candidates(view, found)}"
            raise AmbiguousError(message, "name one by its id")
        return found

    def _bound(self, pattern: Pattern) -> Pattern:
        """The pattern with each mention replaced by the id of the one entity that it names."""
        arguments = tuple(
            (role, Mention(id=self.binder.existing(term).id) if isinstance(term, Mention) else term)
            for role, term in pattern.arguments
        )
        return replace(pattern, arguments=arguments)

    def _amend(self, bodies: Sequence[ClaimBody], stamp: Stamp) -> None:
        """Write claims and fold each at once, so that one that the fold skips raises an error."""
        for body in bodies:
            self.append(body, stamp)
            self.last_id()

    def _content(self, draft: Draft, status: Status, stamp: Stamp) -> Content:
        """A draft's content, with its mentions bound to entities, which are created if new."""
        ontology = self.ontology
        draft = ontology.adopted_draft(draft) if ontology.adoptions else draft
        mentions = [mention for _, mention in draft.mentions]
        if (predicate := ontology.predicates.get(draft.predicate)) and predicate.declared.where:
            self._check_condition(predicate, draft)
        if not draft.predicate:
            if self.rights.strict and draft.kind != "note":
                message = "this store is strict, so every statement needs a declared predicate"
                raise InvalidError(message, "declare one with `fact` or `event`")
            for mention in mentions:
                self.declare_type(mention.type, stamp)
        ids = self.binder.bind(mentions, stamp)
        entities = tuple({(draft.mentions[n][0], id): None for n, id in enumerate(ids)})
        kind, status = _SPELLINGS[draft.kind], _SPELLINGS[status]
        return Content(draft.predicate, entities, draft.values, kind, status, draft.label)

    def _check_condition(self, predicate: Predicate, draft: Draft) -> None:
        """Refuse a draft that breaks its predicate's condition, before any entity is created."""
        condition = self.tx.condition(predicate, self.space, self.ontology)
        assert condition
        fillers: list[tuple[str, object]] = [*draft.values]
        if condition.tests_entities:
            entities = self.binder.preview([mention for _, mention in draft.mentions])
            fillers += zip((role for role, _ in draft.mentions), entities, strict=True)
        if breach := condition.breach(fillers):
            raise InvalidError(f"this does not fit `{predicate.name}`: {breach}")


def _twin_key(view: View, version: Version) -> object:
    """A key that is equal for statements that differ in nothing visible but their ids."""
    content, validity = version.content, version.validity
    bounds = validity.valid_from, validity.valid_to, validity.ended
    # Undated facts that have ended are told apart by when: Berlin, Paris, Berlin, Paris.
    return content.status, view.fillers(version), bounds, validity.end_max


def _candidates(view: View, versions: list[Version]) -> str:
    return listed(map(view.described, versions), limit=10)
