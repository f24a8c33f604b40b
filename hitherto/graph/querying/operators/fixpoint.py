"""Working out the facts of rules: only those that are asked for, and each derivation once.

A rule has a table for each role by which it is asked. The entities that are asked about go through
the operator trees of its derivations. A pattern of a rule in the same recursion asks in its turn,
and takes up that table's new facts on each later run, until no table gains anything.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from hitherto.graph.query_tree import RULE_TIME, Cells, Group, Rule
from hitherto.graph.querying.operators.base import Batch, Operator, Subtree, in_pieces
from hitherto.graph.querying.operators.layout import Layout
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.content import Content, EntityRef, Kind
from hitherto.ontology.fold.spells import Spell, derived, merged, runs, shared, spells
from hitherto.ontology.time.validity import Truth

PlanDerivation = Callable[["Fixpoint", Group, str | None], tuple[Subtree, Layout]]
"""Plans a derivation whose input rows have an entity for one role, or else nothing."""


class _Derivation(NamedTuple):
    """A planned derivation, with where its rows have what a fact is made of."""

    subtree: Subtree
    fillers: Sequence[int | None]
    bounding: Sequence[int]
    """The statements that bound the fact's time."""
    premises: Sequence[int]


class RuleTable(Operator):
    """The facts of one rule that have been derived so far for the entities of one role."""

    name = "fixpoint"

    def __init__(self, view: View, rule: Rule, role: str | None) -> None:
        """With no role, it is for all of the rule's facts."""
        self.log: list[Spell] = []
        """Each stretch of time that a fact has gained, in the order in which that was found."""
        self.has_work = False
        self._view = view
        self._rule = rule
        self._role = role
        self._roles = list(rule.predicate.roles.values())
        self._derivations: list[_Derivation] = []
        self._asked: set[EntityRef | None] = set()
        self._waiting: Batch = []
        self._facts: dict[EntityRef | None, dict[Cells, list[Spell]]] = {}
        self._seen: set[Spell] = set()

    def plan(self, plan: Callable[[Group], tuple[Subtree, Layout]]) -> None:
        """Plan the derivations."""
        is_last = self._role == self._roles[-1].id
        for group in (is_last and self._rule.backwards) or self._rule.derivations:
            subtree, layout = plan(group)
            fillers = [layout.slots.get(role.id) for role in self._roles]
            premises = [layout.slots[name] for name in _in_written_order(group, layout)]
            bounding = layout.holding_together(RULE_TIME)
            self._derivations.append(_Derivation(subtree, fillers, bounding, premises))
        self.children = [derivation.subtree.root for derivation in self._derivations]

    def describe(self) -> str:
        """Its rule, and the role that it starts from."""
        start = f"for each `{self._role}` that is asked about" if self._role else "for all"
        again = ", again and again until nothing is new" if self._rule.recursion else ""
        return f"derive `{self._rule.name}` {start}{again}"

    def ask(self, entities: Iterable[EntityRef | None]) -> None:
        """Have the next run derive the facts of some entities; with no role, ask about None."""
        for entity in entities:
            if entity not in self._asked:
                self._asked.add(entity)
                self._waiting.append((Truth.CERTAINLY, entity)[: 2 if self._role else 1])
                self.has_work = True

    def batches(self) -> Iterator[Batch]:
        """Run each derivation once, and give a row for each stretch that a fact has gained."""
        waiting, self._waiting, self.has_work = self._waiting, [], False
        for derivation in self._derivations:
            for batch in derivation.subtree.run(waiting):
                start = len(self.log)
                for fillers, found in self._derived(derivation, batch).items():
                    self._add(fillers, found)
                self._view.check_size(len(self.log) + len(self._seen))
                yield [(Truth.CERTAINLY, spell) for spell in self.log[start:]]

    def facts(self, entities: Iterable[EntityRef | None]) -> Iterator[Any]:
        """The unbroken spells of the facts of some entities."""
        for entity in entities:
            for stretches in self._facts.get(entity, {}).values():
                yield from spells(stretches) if len(stretches) > 1 else stretches

    def _derived(self, derivation: _Derivation, batch: Batch) -> dict[Cells, list[Spell]]:
        """By their fillers, the spells that some rows of a derivation give."""
        found: dict[Cells, list[Spell]] = {}
        label = self._rule.predicate.label
        for rows in in_pieces(self._view, batch):
            for row in rows:
                fillers = tuple(
                    [None if slot is None else row[slot] for slot in derivation.fillers]
                )
                premises = [row[slot] for slot in derivation.premises if row[slot] is not None]
                if (fact := self._fact(fillers, premises)) is None:
                    continue
                bounding = [row[slot] for slot in derivation.bounding if row[slot] is not None]
                for validity, truth in shared(bounding):
                    stretch = validity, truth if truth <= row[0] else Truth.POSSIBLY
                    found.setdefault(fillers, []).append(
                        derived(*fact, stretch, premises, label, bounding)
                    )
        return found

    def _fact(self, fillers: Cells, premises: list[Any]) -> tuple[str, Content] | None:
        """The space and the content of a fact; or None, if a filler does not fit its role."""
        entities, values, spaces = [], [], set()
        fits = self._view.ontology.fits
        for role, filler in zip(self._roles, fillers, strict=True):
            if filler is None:
                if not role.optional:
                    return None
            elif not isinstance(filler, EntityRef):
                values.append((role.id, filler))
            elif filler.type is None or fits(filler.type, role.type):
                entities.append((role.id, filler.id))
                spaces.add(filler.space)
            else:
                return None
        name = self._rule.name
        if len(spaces) > 1:
            shown = self._view.ontology.predicate_name(name)
            self._view.notice(f"`{shown}` derives no fact that would join entities of two spaces")
            return None
        kind: Kind = premises[0].content.kind if self._rule.is_chain else "fact"
        space = spaces.pop() if spaces else self._view.spaces[0]
        return space, Content(name, tuple(entities), tuple(values), kind)

    def _add(self, fillers: Cells, found: list[Spell]) -> None:
        """Join new spells of a fact to its old ones, and log those that say something new."""
        owner = fillers[self._position] if self._role else None
        facts = self._facts.setdefault(owner, {})
        if (old := facts.get(fillers)) is None and len(found) == 1:
            facts[fillers] = found
            self.log += found
            return
        self._seen.update(old := old or [])
        if not (new := [spell for spell in dict.fromkeys(found) if spell not in self._seen]):
            return
        self._seen.update(new)
        facts[fillers] = _coalesced([*old, *new])
        known = set(old)
        self.log += [spell for spell in facts[fillers] if spell not in known]

    @property
    def _position(self) -> int:
        return list(self._rule.predicate.roles).index(self._role or "")


class Fixpoint:
    """The tables of one rule, or of the rules of one recursion."""

    def __init__(self, view: View, rules: Mapping[str, Rule], plan: PlanDerivation) -> None:
        self.rules = rules
        self._view = view
        self._plan = plan
        self._tables: dict[tuple[str, str | None], RuleTable] = {}

    def table(self, name: str, role: str | None) -> RuleTable:
        """The table of a rule for a role, which is planned when it is first wanted."""
        if (name, role) not in self._tables:
            table = self._tables[name, role] = RuleTable(self._view, self.rules[name], role)
            table.plan(lambda group: self._plan(self, group, role))
        return self._tables[name, role]

    def facts(self, name: str, role: str | None, entities: Sequence[EntityRef | None]) -> list[Any]:
        """The spells of all of a rule's facts that have any of some entities in a role."""
        wanted = self.table(name, role)
        wanted.ask(entities)
        is_recursive, has_gained = bool(self.rules[name].recursion), False
        while has_gained or any(table.has_work for table in self._tables.values()):
            gains = [sum(map(len, table.batches())) for table in list(self._tables.values())]
            has_gained = is_recursive and any(gains)
        return list(wanted.facts(entities))


def _in_written_order(group: Group, layout: Layout) -> list[str]:
    """The names of a derivation's statements, as its patterns come."""
    return [name for name in group.types if name in layout.statements]


def _coalesced(stretches: list[Spell]) -> list[Spell]:
    """The same time in fewer spells: the sure ones that surely meet are joined, and the others."""
    found: list[Spell] = []
    for least in (Truth.CERTAINLY, Truth.POSSIBLY):
        is_sure = least is Truth.CERTAINLY
        for run in runs([s for s in stretches if is_sure != bool(s.doubts)], least):
            whole = merged(run) if len(run) > 1 else run[0]
            # One that covers all the others is kept, so that its derivation stays the one to show.
            if widest := [spell for spell in run if spell.validity == whole.validity]:
                found.append(widest[0])
            else:
                found.append(whole if is_sure else merged(run, [(whole.validity, least)]))
    return found
