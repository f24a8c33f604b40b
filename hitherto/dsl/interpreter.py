"""Running a script: every statement in order, as one transaction."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from hitherto.dsl.parser import parse
from hitherto.dsl.printer import printed
from hitherto.dsl.reads.questions import question_of
from hitherto.dsl.reads.shapes import shape_of
from hitherto.dsl.reads.time_clauses import when_of
from hitherto.dsl.spelling import in_current_names
from hitherto.dsl.syntax import MEMORY_VERBS, Command, Node, keyword_text
from hitherto.dsl.terms import ErrorLocator, Terms
from hitherto.dsl.writes import Outcome, Write
from hitherto.errors import LimitError, ReadOnlyError
from hitherto.graph.access import Access
from hitherto.graph.expression_tree import Shape
from hitherto.graph.query_tree import Question, Series
from hitherto.graph.querying import dry_run
from hitherto.graph.querying.executor import execute, explain
from hitherto.graph.transactions.snapshot import Snapshot
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.time.clauses import When
from hitherto.progress import Progress, tracked
from hitherto.results.rows import Rows

MemoryVerbs = Callable[[str, When, str | None, str | None, Shape, Progress | None], Rows]
"""Runs one of `MEMORY_VERBS`, from its clauses, operand, `only` and shape."""
Reshape = Callable[[Question, Shape], Shape]


@dataclass(slots=True)
class Interpreter:
    """Runs scripts of the language against a store.

    A script's result is that of its last command.
    """

    access: Access
    memory: MemoryVerbs
    pinned: When = field(default_factory=When)
    """The time clauses of every read that gives none of its own for that clock."""
    forced: bool = False
    """The pinned clauses override a read's own."""
    progress: Progress | None = None
    after_removal: Callable[[Writer], None] | None = None
    """Is called in a script's transaction, if that has erased something or retracted a source."""
    reshape: Reshape | None = None
    """Gives another shape to the result of each read of the graph."""

    def query(self, script: str, parameters: Mapping[str, object]) -> Rows:
        """Run a script that only reads. One that has any write is refused before anything runs."""
        commands = parse(script)
        for command in commands:
            if command.writes:
                with ErrorLocator(script, command):
                    message = f"`{keyword_text(command.verb)}` writes, and a query only reads"
                    raise ReadOnlyError(message, "use `run`")
        return self._read(script, commands, parameters)

    def run(self, script: str, parameters: Mapping[str, object]) -> Rows:
        """Parse a script and run it. If it writes, all of it is one transaction."""
        return self.execute(script, parse(script), parameters)

    def execute(
        self, script: str, commands: Sequence[Command], parameters: Mapping[str, object]
    ) -> Rows:
        """Run commands that were parsed from the script."""
        if not any(command.writes for command in commands):
            return self._read(script, commands, parameters)
        work = partial(
            self._write, script, commands, parameters, not self.access.graph.in_transaction
        )
        return self.access.write(work, alone=any(command.compacts for command in commands))

    def dry_run(self, script: str, parameters: Mapping[str, object]) -> Rows:
        """Run a script, undo it, and list what it changed."""
        commands = parse(script)
        if not any(command.writes for command in commands):
            self._read(script, commands, parameters)
            return Rows(dry_run.COLUMNS, [], ["a dry run: this script only reads"])
        with self.access.dry_running() as writer, writer.tx.trial() as outcome:
            notices = self._write(script, commands, parameters, False, writer).notices
            rows = dry_run.changes_made(*outcome(), in_current_names)
        rows.notices[:0] = notices
        return rows

    def erasure_counts(self, script: str) -> dict[str, int]:
        """How much of each kind a script's erasures would remove. Its writes are rolled back."""
        totals: Counter[str] = Counter()
        with self.access.dry_running():
            for command in parse(script):
                if command.erases:
                    counting = replace(command, clauses={"dry_run": Node("dry_run")})
                    totals.update(self.execute(script, [counting], {}).to_dicts()[0])
                else:
                    self.execute(script, [command], {})
        return dict(totals)

    def _write(
        self,
        script: str,
        commands: Sequence[Command],
        parameters: Mapping[str, object],
        is_own_transaction: bool,
        writer: Writer,
    ) -> Rows:
        """Run a script inside one transaction, whose reads see its earlier writes."""
        outcome: Outcome = Rows
        terms = Terms(script, parameters, writer.tx.zone, writer.tx.now)
        for command in tracked(commands, self.progress):
            with terms.at(command):
                if command.writes:
                    outcome = Write(command, terms, writer, script=commands).run()
                else:
                    outcome = _ready(
                        self._prepare_read(command, terms, writer.tx.snapshot(self.access.spaces))()
                    )
        rows = outcome()
        if self.after_removal and any(c.erases or c.verb == "retract_source" for c in commands):
            self.after_removal(writer)
        rows.notices[:] = dict.fromkeys((*writer.notices, *rows.notices))
        if writer.tx.compaction and is_own_transaction:
            writer.tx.tell = rows.notices.append
        return rows

    def _read(
        self, script: str, commands: Sequence[Command], parameters: Mapping[str, object]
    ) -> Rows:
        """Run a script that only reads. Its reads of the graph share one snapshot."""
        outcome: Outcome = Rows
        with self.access.reading() as snapshot:
            terms = Terms(script, parameters, snapshot.zone, snapshot.now)
            for command in commands:
                with terms.at(command):
                    outcome = self._prepare_read(command, terms, snapshot)
        return outcome()

    def _prepare_read(self, command: Command, terms: Terms, snapshot: Snapshot) -> Outcome:
        """Prepare a read, and return the function that gives its rows.

        The graph is read at once. Memory is read later, once the snapshot is let go, because it may
        call a model.
        """
        when, series = self._when(command, terms)
        if command.verb in MEMORY_VERBS and not command.explain:
            only = command.clauses.get("only")
            kind = terms.name(only.children[0]).lower() if only else None
            given = [
                terms.id(n) if n.kind == "statement_id" else terms.text(n, "the text")
                for n in command.operands
            ]
            operand = given[0] if given else None
            shape = shape_of(command, terms, snapshot.ontology)
            return partial(self.memory, command.verb, when, operand, kind, shape, self.progress)
        view = self.access.view(snapshot, when)
        question, shape = question_of(command, terms, snapshot.ontology, when, series)
        try:
            if command.explain:
                text = printed(replace(command, explain=False))
                return _ready(explain(view, question, shape, series, text))
            shape = self.reshape(question, shape) if self.reshape else shape
            return _ready(execute(view, question, shape, series))
        except RecursionError:
            message = "this query's rules rest on one another through too many patterns"
            raise LimitError(message, "use fewer rules, or shorter derivations") from None

    def _when(self, command: Command, terms: Terms) -> tuple[When, Series | None]:
        """A read's time clauses, with those that are pinned, and its series."""
        when, series = when_of(command, terms)
        if series:
            clause = command.clauses[series.clause]
            if command.verb in MEMORY_VERBS:
                raise terms.error(clause, f"`{command.verb}` takes no series", "give it one period")
            if self.forced and getattr(self.pinned, series.clause):
                message = f"the question fixes `{keyword_text(series.clause)}`, so it has no series"
                raise terms.error(clause, message)
        if self.forced:
            return when.within(self.pinned), series
        is_timeless = "anytime" in command.clauses
        return when.under(self.pinned.with_validity(when) if is_timeless else self.pinned), series


def _ready(rows: Rows) -> Outcome:
    return lambda: rows
