"""The typed calls of the Python API: `define`, `add` and `find`, on plain values.

Like the language, they end in the one writer and the one executor.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from hitherto.dsl.declaring.declarations import declare_all
from hitherto.dsl.reads.rules import Rules
from hitherto.dsl.terms import Terms
from hitherto.errors import InvalidError, suggestion
from hitherto.graph.access import Access
from hitherto.graph.expression_tree import STATEMENT_COLUMNS, Shape
from hitherto.graph.query_tree import Context, Find, Group, Pattern, Term
from hitherto.graph.querying.finding import Plan
from hitherto.graph.reading.fields import statement_field
from hitherto.graph.reading.view import View
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing import identity
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.claims.claim import Origin
from hitherto.ontology.claims.content import QUALITIES, Mention, checked_status
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import checked_name, checked_text
from hitherto.ontology.schema.fillers import fill, to_mention
from hitherto.ontology.schema.predicate import Predicate
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.period import ALWAYS, Period, to_period
from hitherto.ontology.time.validity import Timing, Truth

Found = tuple[list[tuple[str, Any]], dict[str, Any]]
"""A statement's fillers by role, and its columns."""

_OPTIONS = (
    *("valid_from", "until", "through", "on", "learned", "source", "because", "id"),
    *QUALITIES,
)
_COLUMNS = (*STATEMENT_COLUMNS, "status", "confidence", "importance", "sources")


def add_entity(
    writer: Writer, declarations: Iterable[Declare], entity: object, options: Mapping[str, Any]
) -> str:
    """Declare an entity's types, add the entity, and return its id."""
    stamp = _stamp(writer, _given(options, ("learned", "source")))
    declare_all(writer, declarations)
    return identity.add(writer, to_mention(entity), stamp).id


def add_statement(
    writer: Writer,
    declarations: Sequence[Declare],
    fillers: Mapping[str, object],
    types: Iterable[Declare],
    options: Mapping[str, Any],
) -> str:
    """Assert a fact or an event, and return the id of its statement.

    The last of `declarations` is the predicate's, and they are declared only if the store lacks it.
    Of the fillers' `types`, those that the store lacks are declared.
    """
    tx, given = writer.tx, _given(options, _OPTIONS)
    stamp, name = _stamp(writer, given), declarations[-1].name
    if not writer.ontology.named(name):
        declare_all(writer, declarations)
    declare_all(writer, [type for type in types if not writer.ontology.has(type)])
    draft = writer.ontology.predicate(name).draft(fillers, tx.zone, tx.now)
    qualities: dict[str, Any] = {
        name: check(given[name]) for name, check in QUALITIES.items() if name in given
    }
    id = checked_name(given["id"], "id") if "id" in given else None
    writer.assert_(draft, stamp, _timing(writer, given), id, **qualities)
    return writer.last_id()


def _given(options: Mapping[str, Any], allowed: Sequence[str]) -> dict[str, Any]:
    """The options that are not None. One that is not allowed is refused."""
    for name in options.keys() - set(allowed):
        hint = suggestion(name, allowed, f"it takes {', '.join(allowed)}")
        raise InvalidError(f"`add` has no option `{name}` for this", hint)
    return {name: value for name, value in options.items() if value is not None}


def _stamp(writer: Writer, given: Mapping[str, Any]) -> Stamp:
    source = checked_name(given["source"], "source") if "source" in given else None
    because = checked_text(given["because"], "because") if "because" in given else None
    return writer.tx.stamp(given.get("learned"), Origin(source, because=because))


def _timing(writer: Writer, given: Mapping[str, Any]) -> Timing:
    """The timing that the options of `add` give. Those that clash are refused."""

    def period(name: str) -> Period:
        return to_period(given[name], writer.tx.zone, writer.tx.now)

    endings = [name for name in ("on", "until", "through") if name in given]
    if len(endings) > 1 or ("on" in given and "valid_from" in given):
        raise InvalidError("give one of `until` and `through`; or `on`, alone")
    if "on" in given:
        return Timing(period("on"), None, "on")
    start = None
    if "valid_from" in given:
        start = ALWAYS if given["valid_from"] == "always" else period("valid_from")
    if given.get("until") == "unknown":
        return Timing(start, None, "unknown")
    if "through" in given:
        return Timing(start, period("through"), "through")
    return Timing(start, period("until"), "until") if endings else Timing(start)


def find(
    access: Access,
    name: str,
    roles: Mapping[str, Any],
    when: When,
    status: object,
    types: Sequence[str],
) -> list[Found]:
    """The fillers and the columns of each statement of a predicate that has these fillers.

    A role that is None matches anything, as does the status "any". The roles, and the entities'
    `types`, come back under the names that the caller has for them.
    """
    with access.reading() as snapshot:
        predicate = snapshot.ontology.readable(name)
        view = access.view(snapshot, when)
        arguments: list[tuple[str | None, Term]] = [
            (predicate.role(role).id, term)
            for role, given in roles.items()
            for term in fill(predicate.role(role), given, snapshot.zone, snapshot.now)
        ]
        wanted = None if status == "any" else checked_status(status)
        pattern = Pattern(predicate.id, tuple(arguments), context=Context(wanted))
        rules = {}
        if predicate.id in snapshot.ontology.rules:
            terms = Terms("", {}, snapshot.zone, snapshot.now)
            rules = Rules(terms, snapshot.ontology).compiled([predicate.id])
        plan = Plan(view, Find(Group((pattern,)), rules=rules), Shape())
        rows = [row for batch in plan.batches() for row in batch]
        view.check_size(len(rows))
        columns = {name: statement_field(view, name) for name in _COLUMNS}
        fillers = _CallersFillers(view, predicate, roles, arguments, types)
        return [
            (
                fillers.of(version),
                {name: read(version) for name, read in columns.items()}
                | {"certain": truth == Truth.CERTAINLY},
            )
            for truth, version in rows
        ]


class _CallersFillers:
    """Gives statements' fillers as a class has them: by its names, and the way round it asked."""

    def __init__(
        self,
        view: View,
        predicate: Predicate,
        roles: Iterable[str],
        arguments: Iterable[tuple[str | None, Term]],
        types: Iterable[str],
    ) -> None:
        self._view, self._predicate = view, predicate
        self._roles = {predicate.role(name).id: name for name in roles}
        self._types = {view.ontology.type_name(view.ontology.type_id(name)): name for name in types}
        self._asked = {
            role: view.resolve(term)
            for role, term in arguments
            if isinstance(term, Mention) and role in (predicate.pair or ())
        }

    def of(self, version: Version) -> list[tuple[str, Any]]:
        """A statement's distinct fillers, each with its role."""
        entities = self._view.participants(version)
        if any(entity not in self._asked.get(role, [entity]) for role, entity in entities):
            entities = self._predicate.turned(entities)
        fillers = [(r, replace(e, type=self._types.get(e.type, e.type))) for r, e in entities]
        return [
            (self._roles.get(role, role), filler)
            for role, filler in dict.fromkeys((*fillers, *version.content.values))
        ]
