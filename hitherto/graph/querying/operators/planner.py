"""Planning a group: the most selective pattern first, and each condition as early as it can go."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import partial

from hitherto.graph.expression_tree import (
    CERTAIN,
    PERIOD,
    Constant,
    Expression,
    Field,
    Operation,
    StatementId,
    fields_in,
)
from hitherto.graph.query_tree import (
    RULE_TIME,
    Context,
    Either,
    Group,
    LinkPattern,
    Pattern,
    Rule,
    always_bound,
)
from hitherto.graph.querying.expressions.compiler import Compiler
from hitherto.graph.querying.operators.base import Execution, Input, Operator, Subtree, Union, Where
from hitherto.graph.querying.operators.derived_scans import ChainScan, RecursiveJoin, RuleScan
from hitherto.graph.querying.operators.fixpoint import Fixpoint
from hitherto.graph.querying.operators.joins import Join, Settled
from hitherto.graph.querying.operators.layout import Layout
from hitherto.graph.querying.operators.link_joins import LinkJoin
from hitherto.graph.querying.operators.outer_joins import (
    AntiJoin,
    LeftJoin,
    Unmatched,
    UnmatchedInTime,
)
from hitherto.graph.querying.operators.scans import Scan
from hitherto.graph.querying.operators.truths import Truths
from hitherto.graph.reading.one_source import SourceReader
from hitherto.graph.reading.patterns import COUNT_CAP
from hitherto.graph.reading.view import View
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.clauses import When
from hitherto.store.lookups import ALL, LINKAGES

_Required = Pattern | LinkPattern | Either

_ROWS_ABOVE = "each row of the first input above"
_RULE_ADVICE = "narrow the rule's derivations, or name an entity in its pattern, or the chain's"


class Derivations:
    """What the trees of one question share: its rules' facts, and its sources' statements."""

    def __init__(self, view: View, rules: Mapping[str, Rule]) -> None:
        self.rules = rules
        self._view = view
        self._sources: dict[str, SourceReader] = {}
        self._fixpoints: dict[Hashable, Fixpoint] = {}

    def view(self, when: When, source: str | None) -> View:
        """The question's view under other clauses, and perhaps of one source alone."""
        if source is None and when is self._view.when:
            return self._view
        if source is not None and source not in self._sources:
            self._sources[source] = SourceReader(self._view, source)
        return self._view.narrowed(when, None if source is None else self._sources[source])

    def fixpoint(self, name: str, source: str | None, near: int | None) -> Fixpoint:
        """The fixpoint of a rule, from all that is known, or only from what is `near`."""
        names = self.rules[name].recursion or frozenset([name])
        if (key := (names, source, near)) not in self._fixpoints:
            view = self._view.narrowed(When(known_at=self._view.when.known_at))
            view.advice = _RULE_ADVICE
            rules = {name: self.rules[name] for name in names}
            plan = partial(self._plan, Execution(view, Truths(near=near)), source)
            self._fixpoints[key] = Fixpoint(view, rules, plan)
        return self._fixpoints[key]

    def _plan(
        self,
        execution: Execution,
        source: str | None,
        fixpoint: Fixpoint,
        group: Group,
        role: str | None,
    ) -> tuple[Subtree, Layout]:
        layout, input = Layout(), Input(f"each `{role}` that is asked about" if role else "one row")
        if role:
            layout.add(role)
        planner = Planner(execution, self, source=source, fixpoint=fixpoint)
        return Subtree(input, planner.plan(group, input, layout)), layout


class Planner:
    """Builds the operator tree of a query's group, or of a derivation of a rule.

    What is required comes first, then what is `optional`, and last what is negated.
    """

    def __init__(
        self,
        execution: Execution,
        derivations: Derivations,
        subject: Sequence[str] = (),
        source: str | None = None,
        fixpoint: Fixpoint | None = None,
    ) -> None:
        """In a derivation, `source` is the one that is asked about, and `fixpoint` its own."""
        self.twins: dict[Version, Hashable] | None = None
        """If it is given a dict, its scans put there the facts that say the same as another."""
        self._execution = execution
        self._derivations = derivations
        self._subject = subject
        self._source = source
        self._fixpoint = fixpoint
        self._scans: dict[int, Scan] = {}
        self._settled: Settled | None = None
        self._apart: Collection[int] = ()
        """In a rule, the slots of the statements outside the `not` that is being planned."""

    def plan(self, group: Group, tree: Operator | None, layout: Layout) -> Operator:
        """The tree that extends the rows of another, if any, by a group. The layout grows too."""
        conditions, waiting = list(group.conditions), list(group.required)
        pinned = _pinned(conditions) if conditions else {}
        while waiting:
            part = waiting[0] if len(waiting) == 1 else self._next(waiting, layout, pinned)
            waiting = [other for other in waiting if other is not part]
            tree = self._joined(tree, part, layout, pinned)
            if conditions:
                tree = self._filtered(tree, conditions, layout, self._ready(layout, waiting))
        tree = tree or self._one_row()
        for optional in group.optional:
            tree = self._left_joined(tree, optional, layout)
            tree = self._filtered(tree, conditions, layout, self._ready(layout, ()))
        for excluded in group.excluded:
            tree = self._anti_joined(tree, excluded, layout)
        return self._filtered(tree, conditions, layout, None)

    def scan(self, pattern: Pattern) -> Scan:
        """The scan of a pattern, be it of stored statements, of a rule or of a chain."""
        if id(pattern) not in self._scans:
            execution = self._execution_in(pattern.context)
            if (rule := self._derivations.rules.get(pattern.predicate or "")) is None:
                scan = Scan(execution, pattern)
            elif self._fixpoint and pattern.predicate in self._fixpoint.rules:
                scan = RuleScan(execution, pattern, self._fixpoint)
            else:
                near = self._near(pattern.context, execution.view.when) if rule.is_chain else None
                source = pattern.context.source or self._source
                fixpoint = self._derivations.fixpoint(pattern.predicate or "", source, near)
                scan = (ChainScan if rule.is_chain else RuleScan)(execution, pattern, fixpoint)
            scan.twins = self.twins
            self._scans[id(pattern)] = scan
        return self._scans[id(pattern)]

    def _execution_in(self, context: Context) -> Execution:
        """The execution, with the view that a pattern's own clauses and source give."""
        view, source = self._execution.view, context.source or self._source
        if context.validity is None and source is None:
            return self._execution
        when = view.when if context.validity is None else view.when.with_validity(context.validity)
        own = self._derivations.view(when, source)
        return self._execution._replace(view=own)

    @staticmethod
    def _near(context: Context, when: When) -> int | None:
        """The instant at which a chain's links must hold, if that is all that is asked."""
        is_alone = context.together is None and len(when.spans) == 1
        return when.as_of.last if is_alone and when.as_of else None

    def _one_row(self) -> Input:
        return Input("one row", [(self._execution.truths.always,)])

    def _next(self, waiting: list[_Required], layout: Layout, pinned: Collection[str]) -> _Required:
        """The cheapest part that joins on to the rows so far; any that multiplies them comes later.

        An `or` waits for the parts that bind what not all of its sides do.
        """

        def rank(part: _Required) -> tuple[bool, bool, float]:
            others = {name for other in waiting if other is not part for name in other.types}
            needs = (
                Group((part,)).names() - always_bound(part) if isinstance(part, Either) else set()
            )
            is_early = bool(needs & others - layout.slots.keys())
            is_apart = layout.slots.keys().isdisjoint(part.types)
            return is_early, is_apart, self._cost(part, layout.slots, pinned)

        return min(waiting, key=rank)

    def _cost(self, part: _Required, bound: Collection[str], pinned: Collection[str]) -> float:
        """Roughly how many rows a part gives for each row, once some names are bound."""
        if isinstance(part, Either):
            costs = ([self._cost(p, bound, pinned) for p in b.required] for b in part.branches)
            return sum(min(own, default=0) for own in costs)
        shared = [name for name in part.types if name in bound]
        if isinstance(part, Pattern):
            # A recursion that is asked for everything starts from the table that it is filling.
            is_own = not bound and self._fixpoint and part.predicate in self._fixpoint.rules
            size = 0 if part.alias in shared or is_own else self.scan(part).size()
            return size / COUNT_CAP if shared else size
        is_fixed = any(isinstance(end, StatementId) for end in (part.tail, part.head))
        if shared or is_fixed or any(name in pinned for name in part.types):
            return 1
        view = self._execution.view
        return sum(view.reader.count(LINKAGES, s, ALL, None, COUNT_CAP) for s in view.spaces)

    def _joined(
        self, tree: Operator | None, part: _Required, layout: Layout, pinned: Mapping[str, str]
    ) -> Operator:
        if isinstance(part, Either):
            return self._union(tree or self._one_row(), part, layout)
        together = part.context.together
        beside = [slot for slot in layout.holding_together(together) if slot not in self._apart]
        if isinstance(part, LinkPattern):
            execution = self._execution_in(part.context)
            tree = LinkJoin(execution, tree or self._one_row(), part, layout, beside, pinned)
        else:
            scan = self.scan(part)
            execution = scan.execution
            if tree is None:
                tree = scan
            elif self._fixpoint and part.predicate in self._fixpoint.rules:
                assert isinstance(scan, RuleScan)
                tree = RecursiveJoin(tree, scan, layout, beside)
            else:
                tree = Join(tree, scan, layout, beside, self._settled)
        for name, type in part.types.items():
            if type == "statement":
                layout.add_statement(name, execution.view, together)
            else:
                layout.add(name)
        return tree

    def _union(self, tree: Operator, either: Either, layout: Layout) -> Operator:
        planned = []
        for branch in either.branches:
            own, input = layout.copy(), Input(_ROWS_ABOVE)
            planned.append((Subtree(input, self.plan(branch, input, own)), own))
        for _, own in planned:
            layout.extend(own)
        return Union(tree, [(one, [0, *map(own.slots.get, layout.slots)]) for one, own in planned])

    def _anti_joined(self, tree: Operator, group: Group, layout: Layout) -> Operator:
        subtree, _, unmatched = self._subtree(group, layout, is_negated=True)
        return AntiJoin(tree, subtree, unmatched)

    def _left_joined(self, tree: Operator, group: Group, layout: Layout) -> Operator:
        subtree, own, unmatched = self._subtree(group, layout, is_negated=False)
        width = layout.width
        layout.extend(own)
        new = [own.slots[name] for name, slot in layout.slots.items() if slot >= width]
        return LeftJoin(self._execution, tree, subtree, unmatched, new)

    def _subtree(
        self, group: Group, layout: Layout, is_negated: bool
    ) -> tuple[Subtree, Layout, Unmatched]:
        """Plan the group of a `not` or an `optional`. In a rule, rows gain the time without it."""
        own, input, position = layout.copy(), Input(_ROWS_ABOVE), layout.width
        own.add(f"#position {position}")
        outer = self._settled, self._apart, self.twins
        unmatched = Unmatched(self._execution, position)
        self._settled = unmatched.is_settled if is_negated else None
        if self._fixpoint and any(p.context.together == RULE_TIME for p in group.patterns()):
            self._settled, self._apart = None, layout.holding_together(RULE_TIME)
            unmatched = UnmatchedInTime(self._execution, position, self._apart)
        self.twins = None if is_negated else self.twins
        subtree = Subtree(input, self.plan(group, input, own))
        if isinstance(unmatched, UnmatchedInTime):
            unmatched.bounding = [n for n in own.holding_together(RULE_TIME) if n > position]
            layout.add_statement(f"#absence {id(group)}", self._execution.view, RULE_TIME)
        self._settled, self._apart, self.twins = outer
        return subtree, own, unmatched

    def _ready(self, layout: Layout, waiting: Sequence[_Required]) -> set[str]:
        """The names whose values are final. A date may yet be narrowed by another pattern."""
        dates = {name for part in waiting for name, type in part.types.items() if type == "date"}
        return layout.slots.keys() - dates

    def _filtered(
        self, tree: Operator, conditions: list[Expression], layout: Layout, ready: set[str] | None
    ) -> Operator:
        """Add a filter for each condition whose names are `ready`, and take it off the list.

        With None, all go. A condition on `certain` waits until then, and comes last.
        """
        for condition in sorted(conditions, key=lambda one: CERTAIN in fields_in(one)):
            if ready is None or all(self._is_ready(f, ready) for f in fields_in(condition)):
                conditions.remove(condition)
                scope = layout.scope(self._execution.truths, self._subject)
                test = Compiler(self._execution.view, scope).condition(condition)
                tree = Where(self._execution, tree, condition, test)
        return tree

    def _is_ready(self, field: Field, ready: set[str]) -> bool:
        owners = [field.variable] if field.variable else self._subject
        return field == PERIOD or (field != CERTAIN and ready.issuperset(owners))


def _pinned(conditions: list[Expression]) -> dict[str, str]:
    """By variable, the id of the statement that a condition sets it equal to."""
    pinned = {}
    for condition in conditions:
        match condition:
            case Operation("=", (Field(str(variable), None), Constant(StatementId(id)))):
                pinned[variable] = id
    return pinned
