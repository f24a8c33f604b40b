"""The `query` tool: a query's rows as evidence, with what is uncertain in them told."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from hitherto.dsl.interpreter import Interpreter
from hitherto.errors import InvalidError
from hitherto.graph.hidden_fields import has_certainty
from hitherto.graph.reading.links import with_status
from hitherto.graph.reading.records import has_claims
from hitherto.graph.reading.view import View
from hitherto.memory.answering.evidence import Evidence
from hitherto.memory.answering.unforgotten import UnforgottenAccess
from hitherto.memory.context import MemoryContext
from hitherto.memory.recall.index.opening import opened_index
from hitherto.memory.recall.overtaking import Overtaken, Overtaking
from hitherto.memory.recall.ranking import Ranked
from hitherto.memory.recall.visible_items import VisibleItems
from hitherto.memory.record_queries import answer_verb
from hitherto.ontology.claims.content import STATUSES
from hitherto.ontology.claims.records import Message
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.time.clauses import When
from hitherto.results.rows import Row, Rows, plain
from hitherto.store.lookups import record_term

_ROWS = 20
_LISTING_TEXTS = ("messages", "notes", "chunks", "traces", "trace")
_STATUS = re.compile(rf"(.*) \(({'|'.join(STATUSES)})\)", re.DOTALL)


def run_query(memory: MemoryContext, when: When, evidence: Evidence, text: str) -> list[int]:
    """Run a read-only query, add its rows to the evidence, and return their numbers.

    Rows that are statements become items of their own. If any row does not, the result is also
    added as one table.
    """
    rows = _rows(memory, when, text)
    if not rows and rows.notices:
        raise InvalidError("; ".join(rows.notices))
    statements = (
        rows[:_ROWS] if {"id", "text"} <= {*rows.columns} and has_certainty(rows) else Rows()
    )
    with memory.view(when) as view:
        versions = [
            v for row in statements for v in view.statements(row.id) if _is_row(view, v, row)
        ]
    overtaken = _overtaken(memory, when, versions)
    with memory.view(when) as view:
        items = [Ranked(version, 0, {}, None, overtaken.get(version, ())) for version in versions]
        found = evidence.add(view, items, {row.id for row in statements if not row.certain})
    if len(versions) < len(rows):
        found.append(evidence.add_result(text, _caveat(memory, when, text, rows) + _table(rows)))
    return found


def _rows(memory: MemoryContext, when: When, text: str) -> Rows:
    """A query's rows, which hold nothing that is forgotten, and name no other space."""
    access = UnforgottenAccess.of(memory.access, when)

    def answer(verb: str, *request: Any) -> Rows:
        if verb == "spaces" or (access.forgotten and verb in _LISTING_TEXTS):
            raise InvalidError(f"`{verb}` cannot be used here", "search with `recall`")
        return answer_verb(memory, verb, *request)

    return Interpreter(access, answer, when, forced=True).query(text, {})


def _is_row(view: View, version: Version, row: Row) -> bool:
    """Whether a row shows this version of its statement.

    A query with a `known-at` of its own may give an older version than the question's.
    """
    same_time = "learned_at" not in dir(row) or row.learned_at.first == version.learned_at
    return bool(same_time and row.text == view.text(version))


def _overtaken(memory: MemoryContext, when: When, versions: Sequence[Version]) -> Overtaken:
    """The later messages that may have overtaken these statements.

    A store with no messages is spared the building of recall's index.
    """
    with memory.view(when) as view:
        term, spaces = record_term(Message), {version.space for version in versions}
        if not any(has_claims(view.reader, space, term) for space in spaces):
            return {}
    with opened_index(memory.access, when) as (view, index):
        return Overtaking(view, VisibleItems(index, view, ())).among(versions)


def _caveat(memory: MemoryContext, when: When, text: str, rows: Rows) -> str:
    """A warning to put before a table whose rows rest on imprecise dates; or else "".

    A count, or a row without its `certain` column, would hide that.
    """
    certain = _rows(memory, replace(when, certainly=True), text)
    if when.certainly or certain.to_dicts() == rows.to_dicts():
        return ""
    doubt = "Uncertain: some of this only may hold, because dates are imprecise."
    table = _table(certain, _ROWS // 4)
    return f"{doubt}\nWithout what is uncertain: {table}\nWith it: "


def _table(rows: Rows, most: int = _ROWS) -> str:
    cells = ([_spelt_out(cell) for cell in row] for row in rows[:most])
    return f"{len(rows)} rows\n{Rows(rows.columns, cells, rows.notices)!r}"


def _spelt_out(cell: Any) -> Any:
    """A cell with a trailing status, such as "(negated)", put in words for the model."""
    found = _STATUS.fullmatch(text) if isinstance(text := plain(cell), str) else None
    return with_status(found[1], found[2]) if found else cell
