"""The ontology: entity types, and predicates whose labels are their schemas."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from msgspec.structs import replace

from hitherto.errors import InvalidError, listed, quoted, suggestion
from hitherto.ontology.claims.bodies import Adopt, Declare, Drop, OntologyBody, RenameDeclared
from hitherto.ontology.claims.content import VALUE_TYPES, Content, Draft, Mention
from hitherto.ontology.names import checked_identifier, checked_iri, checked_text, digest, written
from hitherto.ontology.schema.adoption import AdoptedLabel, read_as
from hitherto.ontology.schema.label import Label, Role, own_label, parse_label, with_roles
from hitherto.ontology.schema.predicate import Predicate
from hitherto.ontology.schema.renames import PREDICATES, TYPES, Renames, Scope

T = TypeVar("T")

LONGEST_DESCRIPTION = 500


class Ontology:
    """A set of declarations. It never changes: `with_change` gives a new one.

    Its mappings go by id. Its methods take any name that a thing has had.
    """

    def __init__(self, changes: Iterable[OntologyBody] = ()) -> None:
        self.types: dict[str, Declare] = {}
        self.predicates: dict[str, Predicate] = {}
        self.rules: dict[str, Predicate] = {}
        """The predicates whose facts are derived. They are not among `predicates`."""
        self.renames = Renames()
        self.adoptions: tuple[Adopt, ...] = ()
        self._parents: dict[str, str | None] = {}
        """Those of dropped types too, which entities may once have had."""
        self._over: tuple[Ontology, Ontology] | None = None
        """The last ontology that it was put on top of, and the result."""
        for change in changes:
            self._take(change)

    def with_change(self, change: OntologyBody) -> Ontology:
        """A copy with one more change. A declaration replaces any earlier one of the same thing."""
        result: Ontology = self._copy()
        result._take(change)
        return result

    def with_own(self, own: Ontology) -> Ontology:
        """This ontology with a space's own on top. Where both have a name, the own one wins."""
        if not (own._parents or own.predicates or own.rules or own.renames or own.adoptions):
            return self
        if (over := own._over) and over[0] is self:
            return over[1]
        result: Ontology = self._copy()
        result.types |= own.types
        result._parents = own._parents | self._parents | {id: own._parents[id] for id in own.types}
        result.adoptions = own.adoptions
        for predicate in own.all_predicates():
            result._put(predicate)
        if self.renames or own.renames:
            ids = {(TYPES, id) for id in own.types}
            ids |= {(PREDICATES, predicate.id) for predicate in own.all_predicates()}
            result.renames = self.renames.with_own(own.renames, ids)
            result._name(result.all_predicates())
        own._over = self, result
        return result

    def has(self, declared: Declare) -> bool:
        """Whether the type or the predicate of this name is declared, in any way."""
        if declared.kind == "entity":
            return self.has_type(declared.name)
        return self.named(declared.name) is not None

    def has_type(self, name: str | None) -> bool:
        """Whether an entity type has or had this name."""
        return self.type_id(name) in self.types

    def has_cycle(self) -> bool:
        """Whether a type is its own ancestor, which only `with_own` can bring about."""
        try:
            TopologicalSorter({id: [parent] for id, parent in self._parents.items()}).prepare()
        except CycleError:
            return True
        return False

    def all_predicates(self) -> list[Predicate]:
        """The stored predicates, and then the derived ones."""
        return [*self.predicates.values(), *self.rules.values()]

    def named(self, name: str) -> Predicate | None:
        """The predicate that has or had this name, stored or derived, if there is one."""
        id = self.renames.id_of(PREDICATES, name)
        return self.predicates.get(id) or self.rules.get(id)

    def predicate(self, name: str) -> Predicate:
        """The stored predicate with this name. A rule, or an unknown name, is refused."""
        if (predicate := self.readable(name)).id in self.rules:
            message = f"`{name}` is a rule, so its facts are derived, and never stored"
            raise InvalidError(message, f"`why {name}(…)` gives the statements that they rest on")
        return predicate

    def readable(self, name: str) -> Predicate:
        """The stored or derived predicate with this name. An unknown one gets a suggestion."""
        if (predicate := self.named(name)) is None:
            declare = f'declare it first: fact {name} "{{subject}} … {{object}}"'
            hint = suggestion(name, [one.name for one in self.all_predicates()], declare)
            if self.has_type(name):
                hint = f"it is a type: write `entities {name}`, or `where ?x is {name}`"
            raise InvalidError(f"there is no predicate `{name}`", hint)
        return predicate

    def type(self, name: str) -> str:
        """The id of an entity type. One that is not declared is refused, with a suggestion."""
        if not self.has_type(name):
            names = sorted(self.renames.name_of(TYPES, id) for id in self.types)
            types = f"the types are {listed(names, limit=10) or 'none'}"
            raise InvalidError(f"there is no type `{name}`", suggestion(name, names, types))
        return self.renames.id_of(TYPES, name)

    def type_id(self, name: str | None) -> str | None:
        """The id that a type's name leads to, whether or not it is declared."""
        return name and self.renames.id_of(TYPES, name)

    def type_name(self, id: str | None) -> str | None:
        """What the type with this id is called now."""
        return id and self.renames.name_of(TYPES, id)

    def predicate_name(self, id: str) -> str:
        """What the predicate with this id is called now."""
        return self.renames.name_of(PREDICATES, id)

    def role_name(self, predicate: str, id: str) -> str:
        """What a role of a stored statement is called now. In an own label, it is a number."""
        declared = self.predicates.get(predicate)
        return declared.roles[id].name if declared else id

    def fits(self, type: str | None, wanted: str | None) -> bool:
        """Whether an entity of one type may stand where another is wanted. None wants any."""
        if type != wanted and self.renames:
            type, wanted = self.type_id(type), self.type_id(wanted)
        while type is not None and type != wanted:
            type = self._parents.get(type)
        return type == wanted

    def lineage(self, type: str | None) -> list[str]:
        """The ids of a type and of its ancestors, the nearest first."""
        ids, type = [], self.type_id(type)
        while type is not None:
            ids.append(type)
            type = self._parents.get(type)
        return ids

    def in_ids(self, declared: Declare) -> Declare:
        """A declaration with ids for its names, apart from those in its rules and condition."""
        if not self.renames:
            return declared
        known = None if declared.kind == "entity" else self.named(declared.name)
        role_id = known.role_id if known else lambda name: name
        return _respelled(declared, self.renames.id_of, role_id)

    def in_names(self, declared: Declare) -> Declare:
        """One of its declarations with the current names for its ids, as `in_ids` in reverse."""
        if not self.renames:
            return declared
        predicate = self.predicates.get(declared.name) or self.rules.get(declared.name)
        roles = predicate.roles if predicate else {}
        return _respelled(declared, self.renames.name_of, lambda id: roles[id].name)

    def additions(self, declared: Declare) -> list[Declare]:
        """The declarations to store for one in ids: the types that it first names, then itself.

        There are none if it changes nothing. It keeps a parent, description or IRI left out.
        """
        named: list[str | None]
        if declared.kind == "entity":
            named, old = [declared.parent], self.types.get(declared.name)
            declared = replace(declared, parent=declared.parent or (old and old.parent))
        else:
            named = [role.type for role in Predicate(declared, self.renames).roles.values()]
            old = known.declared if (known := self.named(declared.name)) else None
        for field in ("description", "iri"):
            given = getattr(declared, field)
            kept = getattr(old, field) if old and given is None else given
            declared = replace(declared, **{field: kept or None})
        if old and replace(declared, tenant=old.tenant) == old:
            return []
        new = (t for t in dict.fromkeys(named) if t and t not in self.types)
        return [*(Declare(type, "entity") for type in new if type not in VALUE_TYPES), declared]

    def is_refolded_by(self, declared: Declare) -> bool:
        """Whether a declaration in ids changes which facts repeat or close others."""
        if declared.kind == "entity" or (old := self.predicates.get(declared.name)) is None:
            return False
        new = Predicate(declared)
        return (old.one, old.per, old.pair) != (new.one, new.per, new.pair)

    def declarations(self) -> Iterator[Declare]:
        """Every declaration, in ids: the types, the stored predicates and the rules, by name."""
        yield from sorted(self.types.values(), key=lambda one: self.type_name(one.name) or "")
        for predicates in (self.predicates, self.rules):
            yield from (p.declared for p in sorted(predicates.values(), key=lambda p: p.name))

    def render(self, content: Content, name_of: Callable[[str], str]) -> str:
        """The label with the names filled in, and the status if it is not `actual`."""
        return self.label_of(content).text(content, name_of)

    def label_of(self, content: Content) -> Label:
        """The label of a stored statement: its predicate's, or else its own."""
        declared = self.predicates.get(content.predicate)
        return declared.label if declared else own_label(content.label)

    def unordered(
        self, predicate: str, fillers: Sequence[tuple[str, T]]
    ) -> frozenset[tuple[str, T]]:
        """A statement's fillers as a set, which is the same for a symmetric pair either way."""
        declared = self.predicates.get(predicate)
        return frozenset(declared.unordered(fillers) if declared else fillers)

    def unit(self, content: Content, families: Mapping[str, str]) -> str:
        """The key of the content's unit: the claims that can repeat or close one another.

        A unit is folded together. Under a two-sided rule, the content is in the unit of each of
        its pair, and a space divides their keys. `families` maps each entity that was ever merged
        to the one that stands for its family, as in `Merges`.
        """
        declared = self.predicates.get(content.predicate)
        per = declared.per if declared else None

        def key(entities: Iterable[tuple[str, str]]) -> str:
            kin = {(role, families.get(id, id)) for role, id in entities if not per or role in per}
            fixed = [(role, repr(v)) for role, v in content.values if not per or role in per]
            return digest(content.predicate, content.label, sorted(kin), sorted(fixed))

        if declared is None or declared.pair is None:
            return key(content.entities)
        if declared.is_two_sided:
            return " ".join(sorted({key(content.entities), key(declared.turned(content.entities))}))
        return key(declared.unordered(content.entities))

    def adopted(self, content: Content) -> Content:
        """Stored content as that of the predicate which has adopted its label, if one has."""
        if (read := self._adoption_of(content)) is None:
            return content
        entities = tuple({(read.roles[number], id): None for number, id in content.entities})
        return Content(read.predicate, entities, read.values, content.kind, content.status)

    def adopted_draft(self, draft: Draft) -> Draft:
        """A draft as one of the predicate that has adopted its label, if one has."""
        if (read := self._adoption_of(draft)) is None:
            return draft
        predicate, mentions = self.predicate(read.predicate), list[tuple[str, Mention]]()
        for number, mention in draft.mentions:
            role = predicate.role(read.roles[number])
            if self.fits(role.type, mention.type):
                mention = replace(mention, type=role.type)
            elif not self.fits(mention.type, role.type):
                message = (
                    f"`{predicate.name}` has adopted this wording, and needs a {role.type_name}"
                )
                raise InvalidError(f"{message} where this has the {mention.type} {quoted(mention)}")
            mentions.append((role.id, mention))
        shape = Content(predicate.id, tuple((r, "") for r, _ in mentions), read.values, draft.kind)
        for problem in predicate.misfits(shape):
            raise InvalidError(f"`{predicate.name}` has adopted this wording, but {problem}")
        return Draft(predicate.id, tuple(mentions), read.values, draft.kind)

    def _adoption_of(self, said: Content | Draft) -> AdoptedLabel | None:
        """What an own label says, by the first adoption that has its wording."""
        for adoption in self.adoptions if said.label else ():
            if adoption.kind == said.kind and (read := read_as(adoption, said.label)):
                return read
        return None

    def _copy(self) -> Ontology:
        result: Ontology = copy.copy(self)
        result.types, result._parents = dict(self.types), dict(self._parents)
        result.predicates, result.rules = dict(self.predicates), dict(self.rules)
        result._over = None
        return result

    def _put(self, predicate: Predicate) -> None:
        is_rule = predicate.declared.kind == "rule"
        (self.predicates if is_rule else self.rules).pop(predicate.id, None)
        (self.rules if is_rule else self.predicates)[predicate.id] = predicate

    def _name(self, predicates: Iterable[Predicate]) -> None:
        """Give some of its predicates, and their roles, the names that they have now."""
        for predicate in predicates:
            self._put(Predicate(predicate.declared, self.renames))

    def _take(self, change: OntologyBody) -> None:
        """Check a change and make it in place."""
        match change:
            case Declare():
                self._declare(change)
            case RenameDeclared():
                _checked_name(change.name, change.kind)
                self.renames = self.renames.with_renamed(change)
                self._name(
                    one
                    for one in self.all_predicates()
                    if one.id in (change.id, change.of)
                    or any(role.type == change.id for role in one.label.roles)
                )
            case Drop(kind="type"):
                self.types.pop(change.id, None)
                self.renames = self.renames.without(TYPES, change.id)
            case Drop():
                self.predicates.pop(change.id, None)
                self.rules.pop(change.id, None)
                self.renames = self.renames.without(PREDICATES, change.id)
                self.renames = self.renames.with_roles_only(change.id, ())
                self.adoptions = tuple(a for a in self.adoptions if a.predicate != change.id)
            case Adopt():
                parse_label(change.label)
                self.adoptions += (change,)

    def _declare(self, declared: Declare) -> None:
        checked_text(declared.description or "", "a description", LONGEST_DESCRIPTION)
        if declared.iri:
            checked_iri(declared.iri)
        if declared.kind != "entity":
            predicate = Predicate(declared, self.renames)
            self.renames = self.renames.with_roles_only(predicate.id, predicate.roles)
            self._put(predicate)
            return
        id, parent = declared.name, declared.parent
        for type in filter(None, (id, parent)):
            _checked_name(type, "type")
        if parent and self.fits(parent, id):
            cycle = f"{self.type_name(id)} is {self.type_name(parent)}"
            raise InvalidError(f"`{cycle}` would make a cycle of types")
        self.types[id], self._parents[id] = declared, parent


def _checked_name(name: str, kind: str) -> None:
    checked_identifier(name, "an entity type" if kind == "type" else f"a {kind}")
    if kind == "type" and name in VALUE_TYPES:
        raise InvalidError(f"`{name}` is a type of value, so it cannot be an entity type")


def _respelled(
    declared: Declare, spell: Callable[[Scope, str], str], spell_role: Callable[[str], str]
) -> Declare:
    """A declaration with its own name, and those of its types and roles, spelt otherwise."""
    if declared.kind == "entity":
        parent = declared.parent and spell(TYPES, declared.parent)
        return replace(declared, name=spell(TYPES, declared.name), parent=parent)

    def respelled(role: Role) -> Role:
        return replace(role, id=spell_role(role.id), type=role.type and spell(TYPES, role.type))

    return replace(
        declared,
        name=spell(PREDICATES, declared.name),
        label=with_roles(declared.label or "", respelled),
        one=tuple(map(spell_role, declared.one)),
        per=tuple(map(spell_role, declared.per)),
    )


def declaration_text(change: OntologyBody) -> str:
    """A declaration as the language writes it; or any other change, in words like those."""
    match change:
        case RenameDeclared():
            of = f" of {change.of}" if change.of else ""
            return f"rename {change.kind} {change.id}{of} to {change.name}"
        case Drop():
            return f"drop {change.kind} {change.id}"
        case Adopt():
            return f"adopt {change.predicate} {written(change.label)}"
    words = [change.kind, change.name]
    words += ["is", change.parent] if change.parent else []
    words += [] if change.label is None else [written(change.label)]
    words += ["symmetric"] if change.symmetric else []
    words += ["one", ", ".join(change.one), "per", ", ".join(change.per)] if change.one else []
    words += ["where", change.where] if change.where else []
    words += change.derivations
    words += ["description", written(change.description)] if change.description else []
    words += ["iri", written(change.iri)] if change.iri else []
    return " ".join(words)
