"""The ids of a table's statements: no row takes the place of another by accident."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from msgspec.structs import astuple

from hitherto.errors import InvalidError, counted, listed, quoted
from hitherto.extractors.tables.table_writes import Assertion
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Assert
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import digest, written_id
from hitherto.ontology.schema.declarations import Ontology
from hitherto.ontology.time.instants import LATEST
from hitherto.results.tables import places
from hitherto.spool import ScratchMap, Spool, in_parts
from hitherto.store.lookups import VERSIONS
from hitherto.store.port import known_at


def stored_statements(writer: Writer, ids: Collection[str]) -> dict[str, Version]:
    """By id, the current versions of the statements that have any of these ids."""
    versions = writer.tx.fold_pending().rows(VERSIONS, writer.space, ids, known_at(LATEST))
    return {version.id: version for version in versions}


def check_predicate(ontology: Ontology, id: str, predicate: str, owner: str) -> None:
    """Refuse to give a statement the id of one of another predicate, its `owner`."""
    if owner != predicate:
        predicate, owner = map(ontology.predicate_name, (predicate, owner))
        other = f"a statement of `{owner}`" if owner else "a statement with a label of its own"
        raise InvalidError(
            f"{written_id('#', id)} is the id of {other}, which this row would replace",
            f"give these ids a prefix, as `--prefix id={predicate}` or `as #{predicate}:$id` does",
        )


def shared_ids(writes: Iterable[Assertion], unit: str) -> Iterator[str]:
    """A notice of the rows that correct one another, though nothing says that they should."""
    said = (
        (
            (write.id, write.stamp.learned),
            write.line,
            hash((write.draft, write.timing, write.qualities)),
        )
        for write in writes
        if write.id and "op" not in write.template.clauses
    )
    found = []
    for (id, _), group in groupby(Spool(in_parts(said), key=itemgetter(0)), itemgetter(0)):
        _, lines, sayings = zip(*group, strict=True)
        if len(set(sayings)) > 1:
            found.append((lines[0], f"{quoted(id)} ({places(unit, lines)})"))
    if shared := [text for _, text in sorted(found)]:
        yield (
            f"rows that differ share {counted(len(shared), 'id')}, so only the last of each "
            f"stands: {listed(shared, limit=5)}; `--keep-all` keeps them all"
        )


def kept_apart(writer: Writer, writes: list[Assertion], seen: ScratchMap) -> Iterator[Assertion]:
    """The writes, each with an id of its own: the file's id, its start, and a number if need be.

    So a later issue of a history table finds the same statements, whatever rows it has. A row keeps
    the bare id if it has no start, or if the statement with that id starts when the row does.
    `seen` counts the ids of the table's earlier parts.
    """
    stored = stored_statements(writer, {write.id for write in writes if write.id})
    for write in writes:
        if write.id:
            start, old = write.timing.start, stored.get(write.id)
            bare = start is None or (old is not None and old.validity.valid_from == start.text)
            id = write.id if bare else f"{write.id}~{start}"
            number = seen.increment(f"{write.stamp.learned} {id}")
            write = write._replace(id=id if number == 1 else f"{id}~{number}")
        yield write


class Occurrences:
    """Makes ids for `--keep-all`, so that rows which would fold into one statement stay apart.

    One goes to each further row of an event, and to each further end of a dated statement.
    """

    def __init__(self) -> None:
        self._seen, self._first_timings = ScratchMap(), ScratchMap()

    def numbered(self, body: Assert) -> str | None:
        """A new id for an assertion that would fold into an earlier row's; or else None."""
        if body.named or not (body.timing.start or body.content.kind == "event"):
            return None
        key = digest(astuple(body.content), astuple(body.timing))
        number = self._seen.increment(key) if body.content.kind == "event" else 1
        statement, timing = str(hash((body.content, body.timing.start))), hash(body.timing) | 1
        first = self._first_timings[statement] = self._first_timings[statement] or timing
        return f"s{key}-{number}" if number > 1 or first != timing else None
