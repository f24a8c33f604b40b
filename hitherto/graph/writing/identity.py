"""Writes about entities themselves: adding, naming, retyping and merging them."""

from __future__ import annotations

from msgspec.structs import replace

from hitherto.errors import AmbiguousError, InvalidError, NotFoundError, listed, quoted, suggestion
from hitherto.graph.reading.entities import Entities, described, mentioned
from hitherto.graph.transactions.transaction import Stamp
from hitherto.graph.writing.stored_fit import StoredStatements
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims import bodies
from hitherto.ontology.claims.content import EntityRef, Mention
from hitherto.ontology.fold.rows import Naming
from hitherto.ontology.names import name_key
from hitherto.ontology.time.instants import LATEST
from hitherto.ontology.time.period import Period, instant_period


def add(writer: Writer, mention: Mention, stamp: Stamp) -> EntityRef:
    """Find or add an entity, and declare its type if that is new.

    With an id, it may be a namesake. Without, it is added only if the name finds nobody.
    """
    writer.declare_type(mention.type, stamp)
    [id] = writer.binder.bind([mention], stamp, implied=False)
    return writer.binder.entities().ref(id)


def alias(writer: Writer, name: str, entity: Mention, stamp: Stamp) -> EntityRef:
    """Give an entity one more name, and return the entity."""
    id = _known(writer, writer.binder.existing(entity).id, stamp)
    return _claim(writer, bodies.Alias(id, name), id, stamp)


def rename(
    writer: Writer, entity: Mention, name: str, stamp: Stamp, on: Period | None = None
) -> EntityRef:
    """Give an entity a new name, and return the entity.

    With `on`, the name changed on that date. Without, the latest name is corrected.
    """
    id = writer.binder.existing(entity).id
    id = _known(writer, writer.binder.entities(stamp.learned).ref(id).id, stamp)
    return _claim(writer, bodies.Rename(id, name, on), id, stamp)


def retype(writer: Writer, entity: Mention, type: str, stamp: Stamp) -> EntityRef:
    """Give an entity another type, with all that is merged into it, and return it.

    It is refused if a statement that is believed, when it is learned or later, would not fit.
    """
    if not writer.ontology.has_type(type):
        hint = suggestion(type, filter(None, map(writer.ontology.type_name, writer.ontology.types)))
        writer.notices.append("; ".join(filter(None, [f"the type {type} is new", hint])))
        writer.declare_type(type, stamp)
    id, stored = writer.binder.existing(entity).id, StoredStatements(writer.tx, writer.space)
    old, type = stored.entities.ref(id), writer.ontology.type(type)
    new = replace(old, type=writer.ontology.type_name(type))
    if new == old and stamp.learned == writer.tx.now:
        return old
    versions = stored.about([old.id], stamp.learned)
    misfits = stored.misfits(writer.ontology, versions, lambda one: new if one == old else one)
    stored.refuse(misfits, f"if {quoted(old.name)} had the type {new.type}")
    for member in sorted(set(stored.entities.members([old.id]))):
        writer.append(bodies.Retype(_known(writer, member, stamp), type), stamp)
    writer.binder.forget()
    return writer.binder.entities().ref(id)


def unalias(writer: Writer, name: str, entity: Mention | None, stamp: Stamp) -> EntityRef:
    """Take an alias away from the one entity that has it, or from `entity`, and return that."""
    entities = writer.binder.entities(stamp.learned)
    owners = entities.owners(Mention(name))
    if entity:
        root = entities.ref(writer.binder.existing(entity).id)
        owners = [owner for owner in owners if entities.ref(owner.id) == root]
    holders = [owner for owner in owners if name_key(owner.name) != name_key(name)]
    if owners and not holders:
        message = (
            f"{quoted(name)} is the name of {described(entities.own_ref(owners[0]))}, not an alias"
        )
        raise InvalidError(message, "`rename` or `unmerge` it")
    if not holders:
        raise NotFoundError(f"there is no alias {quoted(name)}")
    id = _only(entities, holders, quoted(name), "say which, with `for`").id
    return _claim(writer, bodies.Unalias(id, name), id, stamp)


def merge(
    writer: Writer, entity: Mention, into: Mention, stamp: Stamp, score: float | None = None
) -> EntityRef:
    """Make an entity count as another, and return that one. It takes the narrower type.

    Merging those that are already one does nothing. `score` is for a merge that no person asked
    for.
    """
    ids = [_known(writer, writer.binder.existing(m).id, stamp) for m in (entity, into)]
    if ids[0] == ids[1] and entity == into:
        raise InvalidError(f"{mentioned(entity)} cannot be merged into itself")
    then, now = writer.binder.entities(stamp.learned), writer.binder.entities()
    if then.ref(ids[0]) == then.ref(ids[1]):
        return now.ref(ids[1])
    leaving, staying = map(now.ref, ids)
    fits, roots = writer.ontology.fits, [leaving.id, staying.id]
    if not fits(staying.type, leaving.type):
        if not fits(leaving.type, staying.type):
            raise InvalidError(f"{described(leaving)} and {described(staying)} differ in type")
        _check_conditions(writer, roots, "this merge", replace(staying, type=leaving.type))
        writer.binder.ensure(staying.id, leaving.type, stamp)
    else:
        _check_conditions(writer, roots, "this merge", staying)
    return _claim(writer, bodies.Merge(then.ref(ids[0]).id, ids[1], score), ids[1], stamp)


def unmerge(writer: Writer, entity: Mention, stamp: Stamp) -> EntityRef:
    """Undo the merge of an entity into another, and return the entity that is freed."""
    entities = writer.binder.entities(stamp.learned)
    merged = [owner for owner in entities.owners(entity) if entities.ref(owner.id).id != owner.id]
    if not merged:
        writer.binder.existing(entity)
        then = "" if stamp.learned == writer.tx.now else f" at {instant_period(stamp.learned)}"
        message = f"{mentioned(entity)} is not merged into anything{then}"
        raise NotFoundError(message, "name the entity that was merged, not the one that took it in")
    id = _only(entities, merged, mentioned(entity), "give the id in place of the name").id
    root = entities.ref(id).id
    freed = _claim(writer, bodies.Unmerge(id), id, stamp)
    _check_conditions(writer, [id, root], "this unmerge")
    return freed


def distinguish(writer: Writer, entity: Mention, other: Mention, stamp: Stamp) -> EntityRef:
    """Claim that two entities are not one, and return the first. Merged ones are refused."""
    ids = [_known(writer, writer.binder.existing(m).id, stamp) for m in (entity, other)]
    if len({writer.binder.entities().ref(id) for id in ids}) == 1:
        message = f"{mentioned(entity)} and {mentioned(other)} are one entity"
        raise InvalidError(message, "`unmerge` them")
    return _claim(writer, bodies.Distinguish(*ids), ids[0], stamp)


def _check_conditions(
    writer: Writer, ids: list[str], change: str, merged: EntityRef | None = None
) -> None:
    """Refuse a change if a believed statement about some entities breaks its condition.

    With `merged`, they are taken to be that one entity.
    """
    predicates = writer.ontology.predicates
    if any(predicate.declared.where for predicate in predicates.values()):
        stored = StoredStatements(writer.tx, writer.space)
        versions = [
            version
            for version in stored.about(ids, LATEST)
            if (own := predicates.get(version.content.predicate)) and own.declared.where
        ]
        misfits = stored.misfits(
            writer.ontology, versions, lambda e: merged if merged and e.id in ids else e
        )
        stored.refuse(misfits, change)


def _known(writer: Writer, id: str, stamp: Stamp) -> str:
    """See that an entity is known when the stamp is learned, and return its id."""
    writer.binder.ensure(id, None, stamp)
    return id


def _only(entities: Entities, found: list[Naming], what: str, hint: str) -> Naming:
    if len(found) > 1:
        raise AmbiguousError(
            f"{what} fits {listed(map(described, map(entities.own_ref, found)), limit=10)}", hint
        )
    return found[0]


def _claim(writer: Writer, body: bodies.ClaimBody, id: str, stamp: Stamp) -> EntityRef:
    """Write a claim that changes names or merges, and return the entity as it then is."""
    writer.append(body, stamp)
    writer.binder.forget()
    return writer.binder.entities().ref(id)
