"""Templates filled in from a table's rows: the checked writes that each row makes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from hitherto.errors import Error, InvalidError, quoted
from hitherto.extractors.tables.columns import (
    ColumnReader,
    EmptyCell,
    Values,
    columns_in,
    in_column,
)
from hitherto.extractors.tables.formats import cells
from hitherto.graph.transactions.transaction import Stamp, Transaction
from hitherto.graph.writing.templates import (
    DATE_CLAUSES,
    AddTemplate,
    AssertTemplate,
    Clauses,
    Column,
    Slot,
    Template,
    WriteTemplate,
)
from hitherto.ontology.claims.claim import Origin
from hitherto.ontology.claims.content import (
    DEFAULT_CONFIDENCE,
    DEFAULT_IMPORTANCE,
    QUALITIES,
    Draft,
    Mention,
    Status,
)
from hitherto.ontology.names import checked_name
from hitherto.ontology.schema.label import Role
from hitherto.ontology.time.validity import UNDATED, Ending, Timing

OPS = ("assert", "correct", "retract")
_DEFAULTS = {"status": "actual", "confidence": DEFAULT_CONFIDENCE, "importance": DEFAULT_IMPORTANCE}


class Assertion(NamedTuple):
    """A statement that one row asserts, corrects or retracts, as its `op` says."""

    line: int
    stamp: Stamp
    op: str
    id: str | None
    draft: Draft
    """A retraction's has only its predicate, because its other cells are not read."""
    timing: Timing
    qualities: tuple[Status, float, int]
    """Its status, confidence and importance."""
    template: AssertTemplate


class Addition(NamedTuple):
    """An entity that one row adds."""

    line: int
    stamp: Stamp
    entity: Mention
    template: AddTemplate


class OtherWrite(NamedTuple):
    """Any other write of a script for one row, with a value for each of its template's columns."""

    line: int
    stamp: Stamp
    values: list[object]
    template: WriteTemplate


TableWrite = Assertion | Addition | OtherWrite


def mentions_in(write: TableWrite) -> list[Mention]:
    """The entities that an assertion or an addition names. Any other write gives none."""
    if isinstance(write, Assertion):
        return [mention for _, mention in write.draft.mentions]
    return [write.entity] if isinstance(write, Addition) else []


def columns_read(templates: Iterable[Template], only_dates: bool = False) -> list[str]:
    """The names of the columns that some templates read; or only of those read as dates."""
    found: list[tuple[object, bool]] = []
    for template in templates:
        if isinstance(template, WriteTemplate):
            found += [(column, role.type == "date") for column, role in template.columns]
            continue
        found += [(given, name in DATE_CLAUSES) for name, given in template.clauses.items()]
        if isinstance(template, AddTemplate):
            found.append((template.entity, False))
        else:
            for role, slots in template.slots.items():
                found += [(slot, template.predicate.roles[role].type == "date") for slot in slots]
    return [name for slot, dated in found if dated or not only_dates for name in columns_in(slot)]


class TableWriteBuilder:
    """Fills templates in from a part of a table, and gives a write or an error for each row."""

    def __init__(
        self, columns: ColumnReader, tx: Transaction, default: Stamp, scripted: bool
    ) -> None:
        """Flags insist on a cell for `learned`, which a script may go without."""
        self._columns = columns
        self._tx = tx
        self._default = default
        self._scripted = scripted
        self._lines = [line for line, _ in columns.rows]
        self._plain_stamps: Values | None = None

    def of(self, template: Template) -> list[TableWrite | Error]:
        """For each row, what the template makes of it, or why it makes nothing."""
        if isinstance(template, AssertTemplate):
            return list(self._assertions(template))
        if isinstance(template, AddTemplate):
            return list(self._additions(template))
        return list(self._other_writes(template))

    def _assertions(self, template: AssertTemplate) -> Iterator[Assertion | Error]:
        predicate, clauses = template.predicate, template.clauses
        filled = [
            (role.takes_value, self._fillers(role, template.slots.get(name, ())))
            for name, role in predicate.roles.items()
        ]
        mentions = self._joined([column for takes_value, column in filled if not takes_value])
        values = self._joined([column for takes_value, column in filled if takes_value])
        ops = self._required(self._clause(clauses, "op", _op), clauses.get("op"))
        ids = self._clause(clauses, "id", _name("an id", clauses.get("id")))
        columns = self._stamps(clauses), ops, ids, self._timings(clauses), self._qualities(clauses)
        for line, *read in zip(self._lines, *columns, mentions, values, strict=True):
            stamp, op, id, timing, qualities, entities, fixed = read
            if op == "retract":
                read, timing, entities, fixed = read[:3], UNDATED, (), ()
            if problems := [cell for cell in read if isinstance(cell, Error)]:
                yield _worst(problems)
            elif op in OPS[1:] and not id:
                yield InvalidError(f"a `{op}` row needs an id")
            else:
                draft = Draft(predicate.id, entities, fixed, predicate.kind)
                yield Assertion(line, stamp, op or "assert", id, draft, timing, qualities, template)

    def _additions(self, template: AddTemplate) -> Iterator[Addition | Error]:
        entities = self._fillers(Role("", template.type), [template.entity])
        stamps = self._stamps(template.clauses)
        for line, stamp, pairs in zip(self._lines, stamps, entities, strict=True):
            problems = [cell for cell in (stamp, pairs) if isinstance(cell, Error)]
            yield _worst(problems) if problems else Addition(line, stamp, pairs[0][1], template)

    def _other_writes(self, template: WriteTemplate) -> Iterator[OtherWrite | Error]:
        columns = [
            self._ends(column, template.verb)
            if position in template.ends
            else self._fillers(role, [column])
            for position, (column, role) in enumerate(template.columns)
        ]
        needed = [self._columns.heading(template.columns[at][0].name) for at in template.needed]
        for line, stamp, *read in zip(self._lines, self._stamps({}), *columns, strict=True):
            if problems := [cell for cell in read if isinstance(cell, Error)]:
                yield _worst(problems)
                continue
            fillers = [[filler for _, filler in pairs] for pairs in read]
            values = [own[0] if len(own) == 1 else own or None for own in fillers]
            if needed and all(values[at] is None for at in template.needed):
                yield EmptyCell(*needed)
            else:
                yield OtherWrite(line, stamp, values, template)

    def _ends(self, column: Column, verb: str) -> Values:
        """For each row, the end in a column, in the form of `_fillers`.

        For the verb `end`, a cell that says there is no end counts as empty: there is nothing to
        do.
        """
        nothing = EmptyCell(self._columns.heading(column.name), fault="gives no end")
        ends = self._columns.ends(column.name, nothing if verb == "end" else "null")
        return [end if isinstance(end, Error) else (("", end),) * bool(end) for end in ends]

    def _fillers(self, role: Role, slots: Sequence[Slot]) -> Values:
        """For each row, a role's (name, filler) pairs."""
        found = self._joined([self._columns.fillers(role, slot) for slot in slots])
        if len(slots) > 1:
            found = [x if isinstance(x, Error) else tuple(dict.fromkeys(x)) for x in found]
        return found if role.optional else self._required(found, slots[0])

    def _stamps(self, clauses: Clauses) -> Values:
        """For each row, the default stamp with what `learned`, `source` and `because` say."""
        default = self._default
        if not clauses.keys() & {"learned", "source", "because"}:
            if self._plain_stamps is None:
                learned, source = default.learned, default.origin.source
                self._plain_stamps = [Stamp(learned, Origin(source, n)) for n in self._lines]
            return self._plain_stamps
        times = self._date(clauses.get("learned"))
        if not self._scripted:
            times = self._required(times, clauses.get("learned"))
        sources = self._clause(clauses, "source", _name("a source"))
        reasons = self._clause(clauses, "because", cells.text_reader(True))
        return list(map(self._stamp, self._lines, times, sources, reasons))

    def _stamp(self, line: int, learned: Any, source: Any, because: Any) -> Stamp | Error:
        if problems := [cell for cell in (learned, source, because) if isinstance(cell, Error)]:
            return _worst(problems)
        default = self._default
        origin = Origin(source or default.origin.source, line, because=because)
        try:
            return self._tx.stamp(learned, origin) if learned else Stamp(default.learned, origin)
        except Error as error:
            return error

    def _timings(self, clauses: Clauses) -> Values:
        ending: Ending = "on" if "on" in clauses else "through" if "through" in clauses else "until"
        starts = self._date(clauses.get("from") or clauses.get("on"))
        last = clauses.get("until") or clauses.get("through")
        ends = self._columns.ends(last.name) if isinstance(last, Column) else self._date(last)

        def timing(start: Any, end: Any) -> Any:
            if isinstance(start, Error) or isinstance(end, Error):
                return start if isinstance(start, Error) else end
            if end == "unknown":
                return Timing(start, None, "unknown")
            if ending == "on":
                return Timing(start, None, "on" if start else None)
            return Timing(start, end, ending if end else None)

        return list(map(timing, starts, ends))

    def _qualities(self, clauses: Clauses) -> Values:
        """For each row, its status, confidence and importance."""
        if not clauses.keys() & QUALITIES:
            return self._columns.repeated(tuple(_DEFAULTS.values()))
        return self._joined([self._quality(name, clauses.get(name)) for name in _DEFAULTS])

    def _quality(self, name: str, given: object) -> Values:
        if not isinstance(given, Column):
            return self._columns.repeated((_DEFAULTS[name] if given is None else given,))

        def checked(cell: Any) -> Any:
            try:
                return (_DEFAULTS[name] if cell is None else QUALITIES[name](cell),)
            except Error as error:
                return in_column(self._columns.heading(given.name), error)

        read = self._columns.read(given.name, str) if name == "status" else None
        found = read or self._columns.numbers(given.name)
        return [cell if isinstance(cell, Error) else checked(cell) for cell in found]

    def _date(self, given: object) -> Values:
        if isinstance(given, Column):
            return self._columns.dates(given.name)
        return self._columns.repeated(given)

    def _clause(self, clauses: Clauses, name: str, read: cells.CellParser) -> Values:
        """For each row, the value of a clause: its column as `read` parses it, or its constant."""
        if isinstance(given := clauses.get(name), Column):
            return self._columns.read(given.name, read)
        return self._columns.repeated(given)

    def _required(self, found: Values, slot: object) -> Values:
        """The values, with an `EmptyCell` for each that a slot's columns leave empty."""
        if not (names := list(map(self._columns.heading, columns_in(slot)))):
            return found
        empty = EmptyCell(*names if self._scripted else names[:1])
        return [cell or empty for cell in found]

    def _joined(self, columns: Sequence[Values]) -> Values:
        """Each row's tuples from several columns, joined; or the worst of their errors."""
        joined = columns[0] if columns else self._columns.repeated(())
        for column in columns[1:]:
            joined = [
                a + b
                if type(a) is type(b) is tuple
                else _worst([x for x in (a, b) if isinstance(x, Error)])
                for a, b in zip(joined, column, strict=True)
            ]
        return joined


def _worst(problems: list[Error]) -> Error:
    """The error to report for a row: the first, but a wrong cell comes before an empty one."""
    return min(problems, key=lambda problem: isinstance(problem, EmptyCell))


def _name(what: str, given: object = None) -> cells.CellParser:
    """A parser of ids or sources, which puts the prefix of the column `given` before each."""
    prefix = given.prefix if isinstance(given, Column) else ""
    return lambda text: cells.text_reader(True)(text) and checked_name(prefix + text, what)


def _op(text: str) -> str:
    if text.lower() not in OPS:
        raise InvalidError(f"{quoted(text)} is not assert, correct or retract")
    return text.lower()
