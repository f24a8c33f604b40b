"""Writes: each verb, from the syntax tree to the writer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, cast

from msgspec.structs import astuple

from hitherto.dsl.declaring.changes import run_change
from hitherto.dsl.declaring.declarations import run_declaration
from hitherto.dsl.syntax import DECLARATIONS, ONTOLOGY_CHANGES, Command, Node
from hitherto.dsl.terms import Terms
from hitherto.graph.expression_tree import STATEMENT_COLUMNS
from hitherto.graph.reading.fields import statement_cells
from hitherto.graph.transactions.transaction import Compaction, Stamp
from hitherto.graph.writing import identity, linking
from hitherto.graph.writing.writer import Target, Writer
from hitherto.ontology.claims.bodies import Correct, Erased, LinkKind
from hitherto.ontology.claims.claim import Origin
from hitherto.ontology.claims.content import QUALITIES, EntityRef, Mention
from hitherto.ontology.time.period import ALWAYS, Period
from hitherto.ontology.time.validity import Timing
from hitherto.results.rows import Rows

Outcome = Callable[[], Rows]
"""A write's result is worked out only if it is the last of its script."""

_ENDINGS = ("on", "until", "through")


class Write:
    """One command that writes, with the time and the origin of its claims."""

    def __init__(
        self,
        command: Command,
        terms: Terms,
        writer: Writer,
        default: Stamp | None = None,
        script: Sequence[Command] = (),
    ) -> None:
        """`default` gives the time and the origin, as far as the command's clauses do not.

        `script` has the commands that it is among, whose rules one of its own may use.
        """
        self._script = script
        default = default or writer.tx.stamp()
        self._command = command
        self._operands = command.operands
        self._terms = terms
        self._writer = writer
        source, because = self._given("source"), self._given("because")
        origin = Origin(
            terms.name(source, "a source") if source else default.origin.source,
            default.origin.row,
            because=terms.text(because, "a reason") if because else None,
        )
        learned = self._given("learned")
        self._stamp = Stamp(default.learned, origin)
        if learned:
            with terms.at(learned):
                self._stamp = writer.tx.stamp(terms.period(learned), origin)

    def run(self) -> Outcome:
        """Make the write, and return the function that gives its result."""
        writer, terms, stamp, operands = self._writer, self._terms, self._stamp, self._operands
        match verb := self._command.verb:
            case _ if verb in DECLARATIONS:
                run_declaration(writer, self._command, terms, stamp, self._script)
            case _ if verb in ONTOLOGY_CHANGES:
                rows = run_change(writer, self._command, terms, stamp)
                return lambda: rows
            case "assert":
                draft = terms.draft(operands[0], writer.ontology)
                timing = Timing(**self._timing())
                writer.assert_(draft, stamp, timing, self._as("statement_id"), **self._qualities())
                return self._statement
            case "correct":
                self._correct()
                return self._statement
            case "end":
                on = self._given("on")
                writer.end(self._target(operands[0]), bound(on, terms) if on else None, stamp)
                return self._statement
            case "retract":
                gone = writer.retract(self._target(operands[0]), stamp)
                return lambda: Rows(("id", "text"), [(v.id, writer.view().text(v)) for v in gone])
            case "retract_source":
                writer.retract_source(terms.name(operands[0], "a source"), stamp)
            case "link" | "unlink":
                tail, kind, head = operands
                change = linking.link if verb == "link" else linking.unlink
                link_kind = cast(LinkKind, kind.text)
                change(writer, self._target(tail), link_kind, self._target(head), stamp)
            case "erase" | "erase_source" | "erase_space":
                return self._erase()
            case "compact":
                writer.rights.check_erases()
                writer.tx.compaction = Compaction.ASKED
            case "use_starter":
                writer.declare_starter(stamp)
            case _:
                entity = self._change_entity(verb)
                return lambda: Rows(("id", "name", "type"), [(entity.id, entity.name, entity.type)])
        return Rows

    def _correct(self) -> None:
        changes = self._timing() | self._qualities()
        to = self._given("to")
        if not changes and not to:
            hint = "say what is right with `to`, `from`, `until`, `through`, `on` or `status`"
            raise self._terms.error(self._command, "this corrects nothing", hint)
        draft = self._terms.draft(to, self._writer.ontology) if to else None
        target = self._target(self._operands[0])
        self._writer.correct(target, Correct("", **changes), draft, self._stamp)

    def _change_entity(self, verb: str) -> EntityRef:
        """Run a verb that adds or changes entities, and return the entity to show."""
        writer, terms, stamp = self._writer, self._terms, self._stamp
        first, last = self._operands[0], self._operands[-1]
        match verb:
            case "add":
                type = first.text if first.kind == "name" else None
                mention = Mention(terms.name(last), self._as("entity_id"), type)
                return identity.add(writer, mention, stamp)
            case "alias":
                return identity.alias(writer, terms.name(first), terms.mention(last), stamp)
            case "unalias":
                owner = terms.mention(last) if last is not first else None
                return identity.unalias(writer, terms.name(first), owner, stamp)
            case "rename":
                on = bound(node, terms) if (node := self._given("on")) else None
                return identity.rename(writer, terms.mention(first), terms.name(last), stamp, on)
            case "retype":
                return identity.retype(writer, terms.mention(first), last.text, stamp)
            case "merge" | "distinguish":
                change = identity.merge if verb == "merge" else identity.distinguish
                return change(writer, terms.mention(first), terms.mention(last), stamp)
        return identity.unmerge(writer, terms.mention(first), stamp)

    def _erase(self) -> Outcome:
        # Imported late, so that no other command waits for it.
        from hitherto.graph.upkeep.erasure.erasing import Eraser
        from hitherto.graph.upkeep.erasure.report import ErasedItem

        terms, operands, clauses = self._terms, self._operands, self._command.clauses
        eraser = Eraser(
            self._writer, "dry_run" in clauses, "deferred" in clauses, "list" in clauses
        )
        if self._command.verb == "erase_space":
            report = eraser.spaces(list(map(terms.name, operands)))
        elif self._command.verb == "erase_source":
            report = eraser.sources(list(map(terms.name, operands)))
        elif operands[0].kind == "statement_id":
            report = eraser.items(list(map(terms.id, operands)))
        else:
            report = eraser.entities(list(map(terms.mention, operands)))
        notices = ["a dry run: nothing was erased"] if eraser.dry_run else []
        if eraser.listing:
            return lambda: Rows(
                ErasedItem._fields, list(map(tuple, report.items.values())), notices
            )
        self._writer.notices += report.notices()
        return lambda: Rows(Erased.__struct_fields__, [astuple(report.counts)], notices)

    def _timing(self) -> dict[str, Any]:
        """The fields of a `Timing` that the clauses give."""
        check_timing(self._command, self._terms)
        fields: dict[str, Any] = {}
        if start := self._given("from") or self._given("on"):
            fields["start"] = bound(start, self._terms)
        for ending in _ENDINGS:
            if node := self._given(ending):
                end = bound(node, self._terms)
                fields["ending"] = "unknown" if node.kind == "unknown" else end and ending
                fields["end"] = None if ending == "on" else end
        return fields

    def _qualities(self) -> dict[str, Any]:
        found = {}
        for name, checked in QUALITIES.items():
            if node := self._given(name):
                with self._terms.at(node):
                    found[name] = checked(self._terms.value(node))
        return found

    def _as(self, kind: str) -> str | None:
        """The id that the `as` clause gives, if there is one."""
        node = id_clause(self._command, self._terms, kind)
        return self._terms.id(node) if node else None

    def _target(self, node: Node) -> Target:
        return self._terms.target(node, self._writer.ontology)

    def _given(self, clause: str) -> Node | None:
        """What follows a clause's keyword, if the command has that clause."""
        node = self._command.clauses.get(clause)
        return node.children[0] if node else None

    def _statement(self) -> Rows:
        """The result that shows the statement that the last claim folded into."""
        id, view = self._writer.last_id(), self._writer.view()
        rows = [statement_cells(view)(version)[:-1] for version in view.statements(id)]
        return Rows(STATEMENT_COLUMNS, rows)


def check_timing(command: Command, terms: Terms) -> None:
    """Refuse two ends, or a start beside `on`."""
    clauses = command.clauses
    endings = [clauses[name] for name in _ENDINGS if name in clauses]
    clashing = [*endings, clauses["from"]] if "on" in clauses and "from" in clauses else endings
    if len(clashing) > 1:
        message = f"`{clashing[0].kind}` and `{clashing[1].kind}` cannot both be given"
        raise terms.error(clashing[1], message)


def bound(node: Node, terms: Terms) -> Period | None:
    """The period that follows `from`, `until`, `through` or `on`, if one does."""
    if node.kind in ("null", "unknown") or (node.kind == "parameter" and terms.value(node) is None):
        return None
    return ALWAYS if node.kind == "always" else terms.period(node)


def id_clause(command: Command, terms: Terms, kind: str) -> Node | None:
    """What follows `as`, which must be an id of this kind, or a parameter."""
    node = clause.children[0] if (clause := command.clauses.get("as")) else None
    if node and node.kind not in (kind, "parameter"):
        raise terms.error(node, "an entity's id starts with `@`, and a statement's with `#`")
    return node
