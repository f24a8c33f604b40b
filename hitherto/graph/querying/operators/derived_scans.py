"""The scans of a rule and of a chain, and the join by which a recursion feeds on itself."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from hitherto.graph.query_tree import Cells, Pattern, Var
from hitherto.graph.querying.operators.base import Batch, Execution, Operator, gathered
from hitherto.graph.querying.operators.fixpoint import Fixpoint, RuleTable
from hitherto.graph.querying.operators.joins import Join, Table
from hitherto.graph.querying.operators.layout import Layout
from hitherto.graph.querying.operators.scans import Scan
from hitherto.graph.reading.patterns import COUNT_CAP
from hitherto.ontology.claims.content import EntityRef
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.fold.spells import merged, stretches
from hitherto.ontology.time.validity import Truth

_FROM_ONE_ENTITY = 100  # a guess at how many facts a rule derives for one


class RuleScan(Scan):
    """Gives the matches of a pattern among the facts that a rule derives."""

    def __init__(self, execution: Execution, pattern: Pattern, fixpoint: Fixpoint) -> None:
        super().__init__(execution, pattern)
        self._fixpoint = fixpoint
        self._rule = fixpoint.rules[pattern.predicate or ""]
        roles = self._rule.predicate.roles
        # An optional role may be left empty, which a derivation that was given it could not do.
        self._roles = {
            term.name: role
            for role, term in reversed(pattern.arguments)
            if isinstance(term, Var) and term.type == "entity" and not roles[role or ""].optional
        }
        own = [(r, p) for p, r in self._matcher.probes.items() if not roles[r or ""].optional]
        self._role, self._entities = own[0] if own else (None, None)

    def size(self) -> float:
        """A guess, since nothing is stored to count."""
        return COUNT_CAP + 1 if self._role is None else _FROM_ONE_ENTITY

    def cheapest(self, columns: Mapping[str, list[EntityRef]]) -> str | None:
        """The name with the fewest entities; or None, if the pattern names one of its own."""
        names = [name for name in columns if name in self._roles and self._role is None]
        return min(names, key=lambda name: len(columns[name]), default=None)

    def table(self, name: str | None) -> RuleTable:
        """The table that has the matches for a variable's entities, or else all of them."""
        role = self._role if name is None else self._roles[name]
        return self._fixpoint.table(self.pattern.predicate or "", role)

    def starting_name(self) -> str | None:
        """The first variable that it is joined on and could derive facts from."""
        return self.cheapest({name: [] for name in self.joined_on})

    def own_entities(self) -> Sequence[EntityRef | None]:
        """What to ask the table about, for all of the pattern's matches."""
        return [None] if self._entities is None else self._entities

    def among(self, versions: Sequence[Version]) -> Iterator[Batch]:
        """The matches among some of the rule's spells."""
        return self._matches(list(versions), is_ordered=False)

    def shown_children(self, seen: set[object]) -> Sequence[Operator]:
        """The rule's own tree, the first time that it comes."""
        if (table := self.table(self.starting_name())) in seen:
            return ()
        seen.add(table)
        return [table]

    def _start(self) -> str:
        if self._entities is None:
            return "all that can be derived"
        return f"derived from {' or '.join(map(str, self._entities)) or 'nobody'}"

    def _read(self) -> list[Version]:
        return self._facts(self._role, self.own_entities())

    def _read_for(self, name: str, entities: tuple[EntityRef, ...]) -> list[Version]:
        return self._facts(self._roles.get(name), entities if name in self._roles else [None])

    def _facts(self, role: str | None, entities: Sequence[EntityRef | None]) -> list[Version]:
        view, name = self.execution.view, self.pattern.predicate or ""
        found: list[Version] = self._fixpoint.facts(name, role, entities)
        if view.when.learned_after or view.when.learned_before:
            found = [one for one in found if view.when.believed(one.learned_at, one.replaced_at)]
        is_as_of = self.pattern.context.is_as_of and not self._rule.is_chain
        if is_as_of and any(one.validity.momentary for one in found):
            view.notice(
                f"some facts of `{self._rule.predicate.name}` rest on an event, and so hold for "
                "only an instant; `valid-during` finds them"
            )
        return found


class ChainScan(RuleScan):
    """Gives one row for each pair of entities that any chain of statements joins."""

    def _facts(self, role: str | None, entities: Sequence[EntityRef | None]) -> list[Version]:
        view = self.execution.view
        pairs: dict[object, list[Version]] = {}
        for spell in filter(view.judge, super()._facts(role, entities)):
            pairs.setdefault((spell.space, spell.content.entities), []).append(spell)
        return [own[0] if len(own) == 1 else self._pair(own) for own in pairs.values()]

    def _pair(self, spells: list[Version]) -> Version:
        """A pair that holds in several spells, with those of their stretches that are timely."""
        when, is_event = self.execution.view.when, spells[0].content.kind == "event"
        timely = (
            (validity, min(truth, when.judge(validity, is_event)))
            for spell in spells
            for validity, truth in stretches(spell)
        )
        return merged(spells, [stretch for stretch in timely if stretch[1] is not Truth.NO])


class RecursiveJoin(Join):
    """Joins rows with a rule that is still being worked out.

    It keeps its rows. Each run gives the old ones with the facts that are new, and the new ones
    with all the facts so far.
    """

    def __init__(
        self, child: Operator, scan: RuleScan, layout: Layout, beside: Sequence[int]
    ) -> None:
        super().__init__(child, scan, layout, beside, None)
        self._rule_scan = scan
        self._column = scan.starting_name()
        self._rows: Table = {}
        self._held = 0
        self._logged = 0

    def describe(self) -> str:
        """What it hashes, and that its matches come as they are derived."""
        return f"{super().describe()}; with each fact as it is derived"

    def batches(self) -> Iterator[Batch]:
        """The joined rows that no earlier run has given."""
        return gathered(self._new_rows(), may_stop=False)

    def _new_rows(self) -> Iterator[Batch]:
        scan, table = self._rule_scan, self._rule_scan.table(self._column)
        news, self._logged = table.log[self._logged :], len(table.log)
        fresh: Table = {}
        self._file(fresh, scan.among(news))
        waiting: list[Cells] = [row for key in fresh for row in self._rows.get(key, ())]
        yield from self._joined(waiting, fresh)
        for key, matches in fresh.items():
            self._table.setdefault(key, []).extend(matches)
        for batch in self.children[0].batches():
            table.ask(self._unread(batch, self._column) if self._column else scan.own_entities())
            self._held += len(batch)
            self._execution.view.check_size(self._held)
            for row in batch:
                self._rows.setdefault(self._key(row), []).append(row)
            yield from self._joined(batch, self._table)
