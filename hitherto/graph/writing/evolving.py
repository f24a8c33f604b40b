"""Renaming and dropping what is declared, and adopting statements that have labels of their own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from hitherto.errors import InvalidError, counted, quoted
from hitherto.graph.reading.entities import described
from hitherto.graph.transactions.transaction import Stamp, Transaction
from hitherto.graph.writing.refolding import Refolding
from hitherto.graph.writing.stored_fit import StoredStatements
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Adopt, Drop, Edition, RenameDeclared
from hitherto.ontology.claims.claim import NO_SPACE
from hitherto.ontology.claims.content import EntityRef, Mention
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.schema.adoption import is_same_wording, read_as
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.schema.renames import PREDICATES, TYPES, Scope
from hitherto.store.lookups import CLAIMS, EDITIONS


def rename(writer: Writer, change: RenameDeclared, stamp: Stamp) -> None:
    """Rename a type, a predicate or a role. It reads no statement, and waits for no other space."""
    scope, id = (
        (TYPES, change.id) if change.kind == "type" else (PREDICATES, change.of or change.id)
    )
    is_own = writer.rights.own_ontology or _declares(writer.tx.declared_in(writer.space), scope, id)
    if writer.ontology.renames.name_of((change.kind, change.of), change.id) == change.name:
        return
    if not is_own:
        writer.rights.check_unconfined("renaming what is declared")
        writer.tx.lock(NO_SPACE)
        check_rename(writer.tx.ontology(NO_SPACE), change)
    check_rename(writer.ontology, change)
    writer.tx.append(writer.space if is_own else NO_SPACE, change, stamp)
    writer.binder.forget()


def check_rename(ontology: Ontology, change: RenameDeclared) -> None:
    """Refuse to rename what is not declared, or to take a name that something else has or had."""
    if change.kind == "type":
        id = ontology.type(change.id)
        holder = ontology.type(change.name) if ontology.has_type(change.name) else id
        other = ontology.type_name(holder)
    elif change.kind == "predicate":
        predicate = ontology.named(change.name) or ontology.readable(change.id)
        id, holder, other = ontology.readable(change.id).id, predicate.id, predicate.name
    else:
        predicate = ontology.readable(change.of)
        role = predicate.role_named(change.name) or predicate.role(change.id)
        id, holder, other = predicate.role(change.id).id, role.id, role.name
    if (id, holder) != (change.id, change.id):
        was = f"`{other}` was called that, and an old name goes on working"
        hint = "choose another name" if other == change.name else f"{was}; choose another"
        raise InvalidError(f"there is already a {change.kind} `{change.name}`", hint)
    ontology.with_change(change)


def drop(writer: Writer, change: Drop, stamp: Stamp) -> None:
    """Take a type or a predicate out of the ontology, unless anything uses it."""
    scope = TYPES if change.kind == "type" else PREDICATES
    home = writer.space
    if not _declares(writer.tx.declared_in(home), scope, change.id):
        if writer.rights.own_ontology:
            name = writer.ontology.renames.name_of(scope, change.id)
            raise InvalidError(f"`{name}` is shared by every space, so one space cannot drop it")
        writer.rights.check_unconfined("dropping what is declared")
        home = NO_SPACE
    for space in check_drop(writer.tx, home, change):
        own = writer.tx.declared_in(space)
        if space == home or own.renames or own.adoptions:  # these may speak of it
            writer.tx.append(space, change, stamp)
    writer.binder.forget()


def check_drop(tx: Transaction, home: str, change: Drop) -> list[str]:
    """Refuse to drop what anything uses, naming one such thing. Returns the spaces that lose it."""
    scope, spaces = TYPES if change.kind == "type" else PREDICATES, [home]
    if home == NO_SPACE:
        tx.lock_all()
        others = (space for space in tx.overlay.spaces() if space != NO_SPACE)
        spaces += (s for s in others if not _declares(tx.declared_in(s), scope, change.id))
    for space in spaces:
        uses = _uses_of_type if change.kind == "type" else _uses_of_predicate
        for user, hint in uses(tx, space, change.id):
            name = tx.ontology(space).renames.name_of(scope, change.id)
            where = f" in the space {quoted(space)}" * (space != home and len(spaces) > 2)
            raise InvalidError(f"`{name}` cannot be dropped, since {user}{where} uses it", hint)
    return spaces


def adopt(writer: Writer, change: Adopt, stamp: Stamp) -> Counter[str]:
    """Have a predicate adopt the statements of the writer's space that have its wording.

    Returns how many there were of each label. An entity takes the type of its role, if that is
    narrower than its own.
    """
    tx, old = writer.tx, writer.ontology
    if change in old.adoptions:
        return Counter()
    new, stored = old.with_change(change), StoredStatements(tx, writer.space)
    _check_wording_is_free(old, change)
    worded = [one for one in stored.believed("") if read_as(change, one.content.label)]
    adopted = [one for one in worded if one.content.kind == change.kind]
    types = _narrowed_types(new, stored, adopted)
    misfits = stored.misfits(new, adopted, lambda one: replace(one, type=types.get(one, one.type)))
    name = old.predicate_name(change.predicate)
    stored.refuse(misfits, f"`{name}`", "`retype`, `correct` or `retract` what does not fit")
    refolding = Refolding(tx, [writer.space], change.predicate, adopted)
    writer.binder.bind([Mention(id=entity.id, type=type) for entity, type in types.items()], stamp)
    tx.append(writer.space, change, stamp)
    refolding.compare(makes_repeats=True)
    writer.notices += refolding.notices()
    other = "event" if change.kind == "fact" else "fact"
    if left := sum(one.content.kind == other for one in worded):
        writer.notices.append(
            f"`{name}` is declared with `{change.kind}`, so it leaves {counted(left, other)} with "
            "the same wording"
        )
    elif not adopted:
        writer.notices.append(f"no statement has the wording of `{name}` yet; `labels` lists them")
    return Counter(one.content.label for one in adopted)


def _check_wording_is_free(ontology: Ontology, change: Adopt) -> None:
    """Refuse a wording that another predicate has adopted, since that one would go on taking it."""
    for other in ontology.adoptions:
        if other.predicate != change.predicate and is_same_wording(other, change):
            name = ontology.predicate_name(other.predicate)
            raise InvalidError(f"`{name}` has adopted this wording already")


def _narrowed_types(
    ontology: Ontology, stored: StoredStatements, adopted: list[Version]
) -> dict[EntityRef, str | None]:
    """The narrower type that each entity of some statements takes from its roles, if any."""
    types: dict[EntityRef, str | None] = {}
    stored.entities.load(id for version in adopted for _, id in version.content.entities)
    for version in sorted(adopted, key=lambda version: (version.learned_at, version.id)):
        content = ontology.adopted(version.content)
        for role, id in content.entities:
            entity = stored.entities.ref(id)
            wanted = ontology.predicates[content.predicate].roles[role].type
            if not ontology.fits(own := types.get(entity, entity.type), wanted):
                types |= {entity: wanted} if ontology.fits(wanted, own) else {}
    return types


def _declares(ontology: Ontology, scope: Scope, id: str) -> bool:
    if scope == TYPES:
        return id in ontology.types
    return id in ontology.predicates or id in ontology.rules


def _uses_of_type(tx: Transaction, space: str, id: str) -> Iterator[tuple[str, str]]:
    """Each thing that uses a type, in words, with what to do about it."""
    ontology = tx.ontology(space)
    for type in ontology.types.values():
        if type.parent == id:
            yield f"the type {ontology.type_name(type.name)}", "drop it, or give it another parent"
    for one in ontology.all_predicates():
        if id in (*one.declared.tests, *(role.type for role in one.roles.values())):
            yield f"the declaration of `{one.name}`", "drop that, or declare it without the type"
    entities = StoredStatements(tx, space).entities
    for page in entities.pages():
        for naming in page:
            if naming.type == id:
                yield f"the entity {described(entities.own_ref(naming))}", "`retype` it"


def _uses_of_predicate(tx: Transaction, space: str, id: str) -> Iterator[tuple[str, str]]:
    """Each thing that uses a predicate, in words, with what to do about it."""
    for rule in tx.ontology(space).rules.values():
        if rule.id != id and id in rule.declared.uses:
            yield f"the rule `{rule.name}`", "drop that, or declare it otherwise"
    if id in tx.ontology(space).rules:
        return
    stored = StoredStatements(tx, space)
    hint = "even a retracted statement is kept for `known-at`; only `erase` destroys one"
    for version in sorted(stored.believed(id), key=lambda version: version.id):
        yield f"the statement {stored.described(version.id, version.content)}", hint
    for statement, content in stored.ever_said(id):
        yield f"the history of the statement {stored.described(statement, content)}", hint
    for claim in tx.overlay.rows(CLAIMS, space, [EDITIONS]):
        if isinstance(edition := claim.body, Edition) and edition.predicate == id:
            yield f"the snapshot of {edition.date}", "`erase source` destroys one"
