"""`schema` and `labels`: what is declared and what is not, with how many statements use each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from hitherto.errors import LimitError
from hitherto.graph.query_tree import Cells, Schema
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.schema.adoption import plain_wording
from hitherto.ontology.schema.declarations import Ontology, declaration_text
from hitherto.ontology.schema.renames import PREDICATES, TYPES
from hitherto.store.lookups import ALL, VERSIONS

SCHEMA_COLUMNS = ("declaration", "statements", "kind", "name", "former_names", "iri", "entities")
COUNTS = ("statements", "entities")
LABEL_COLUMNS = ("label", "count", "kind", "example")


class UseCounts(NamedTuple):
    """How much each declaration is used, by its id. A type counts its subtypes too."""

    predicates: Counter[str]
    """Statements."""
    types: Counter[str]
    """The statements that have an entity of the type."""
    entities: Counter[str]

    def of(self, declared: Declare) -> tuple[int | None, int | None]:
        """A declaration's statements and entities. A rule has neither, since nothing is stored."""
        if declared.kind == "entity":
            return self.types[declared.name], self.entities[declared.name]
        return None if declared.kind == "rule" else self.predicates[declared.name], None


class EntityCounts(NamedTuple):
    """The entities that are known in a space. Those that are merged count as one."""

    total: int
    by_type: Counter[str]
    """By each type's id, with its subtypes."""
    type_of: dict[str, str | None]
    """By each entity's id, the type of the one that it counts as."""


def count_entities(view: View, space: str) -> EntityCounts:
    """Count a space's entities, as they were known at the view's `known-at`."""
    entities, lineage = view.entities[space], view.ontologies[space].lineage
    type_of: dict[str, str | None] = {}
    own_types: Counter[str | None] = Counter()
    for namings in entities.pages():
        view.check_time()
        for naming, entity in zip(namings, entities.refs_of(namings), strict=True):
            type_of[naming.id] = entity.type
            if naming.id == entity.id:
                own_types[entity.type] += 1
    by_type: Counter[str] = Counter()
    for type, count in own_types.items():
        by_type.update(dict.fromkeys(lineage(type), count))
    return EntityCounts(own_types.total(), by_type, type_of)


def usage(view: View) -> UseCounts:
    """Count the statements, of any status, that pass a view's clauses; and its entities."""
    counts = UseCounts(Counter(), Counter(), Counter())
    for space in view.spaces:
        ontology, entities = view.ontologies[space], count_entities(view, space)
        counts.entities.update(entities.by_type)
        type_of = entities.type_of
        together: Counter[frozenset[str | None]] = Counter()
        for page in view.pages(VERSIONS, space):
            shown = [one.content for one in filter(view.time_test(), page)]
            counts.predicates.update(content.predicate for content in shown)
            together.update(frozenset([type_of.get(id) for _, id in c.entities]) for c in shown)
        for types, count in together.items():
            counts.types.update({id: count for type in types for id in ontology.lineage(type)})
    return counts


def schema(view: View, question: Schema, is_counted: bool) -> Iterator[Cells]:
    """A row for each declaration. Counting reads every statement, so it is done only if wanted."""
    ontology, counts = view.ontology, None
    try:
        counts = usage(view) if is_counted else None
    except LimitError:
        view.notice("there are too many statements to count in the time that a query has")
        view.start_clock()
    for declared in ontology.declarations():
        shown = question.spell(ontology, declared)
        statements, entities = counts.of(declared) if counts else (None, None)
        details = shown.kind, shown.name, former_names(ontology, declared), shown.iri, entities
        yield declaration_text(shown), statements, *details


def former_names(ontology: Ontology, declared: Declare) -> tuple[str, ...]:
    """The names of a type or a predicate, other than its current one, which go on working."""
    scope = TYPES if declared.kind == "entity" else PREDICATES
    current = ontology.renames.name_of(scope, declared.name)
    return tuple(n for n in ontology.renames.all_names(scope, declared.name) if n != current)


def labels(view: View) -> Iterator[Cells]:
    """A row for each wording that has no predicate, as it was first spelt, the commonest first."""
    groups: dict[tuple[str, str], list[Version]] = {}
    for space in view.spaces:
        versions = view.reader.rows(VERSIONS, space, [ALL], view.filter(""))
        view.check_time()
        for version in filter(view.time_test(), versions):
            if version.content.kind != "note":
                wording = plain_wording(version.content.label)
                groups.setdefault((wording, version.content.kind), []).append(version)
    keys = sorted(groups, key=lambda key: (-len(groups[key]), key))
    examples = [min(groups[key], key=lambda one: (one.learned_at, one.id)) for key in keys]
    view.prefetch(examples)
    for key, first, text in zip(keys, examples, view.texts(examples), strict=True):
        yield first.content.label, len(groups[key]), first.content.kind, text
