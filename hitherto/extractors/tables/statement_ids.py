"""The ids of a table's statements: no row takes the place of another by accident."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from msgspec.structs import astuple

from hitherto.errors import InvalidError, counted, listed, quoted
from hitherto.extractors.tables.table_writes import Assertion
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Assert
from hitherto.ontology.fold.rows import Version
from hitherto.ontology.names import digest, written_id
from hitherto.ontology.time.instants import LATEST
from hitherto.ontology.time.validity import Timing
from hitherto.results.tables import places
from hitherto.store.lookups import VERSIONS
from hitherto.store.port import known_at


def stored_statements(writer: Writer, ids: Collection[str]) -> dict[str, Version]:
    """By id, the current versions of the statements that have any of these ids."""
    versions = writer.tx.fold_pending().rows(VERSIONS, writer.space, ids, known_at(LATEST))
    return {version.id: version for version in versions}


def check_predicate(id: str, predicate: str, owner: str) -> None:
    """Refuse to give a statement the id of one of another predicate, its `owner`."""
    if owner != predicate:
        other = f"a statement of `{owner}`" if owner else "a statement with a label of its own"
        raise InvalidError(
            f"{written_id('#', id)} is the id of {other}, which this row would replace",
            f"give these ids a prefix, as `--prefix id={predicate}` or `as #{predicate}:$id` does",
        )


def shared_ids(writes: list[Assertion], unit: str) -> Iterator[str]:
    """A notice of the rows that correct one another, though nothing says that they should."""
    groups: dict[tuple[str, int], list[Assertion]] = defaultdict(list)
    for write in writes:
        if write.id and "op" not in write.template.clauses:
            groups[write.id, write.stamp.learned].append(write)
    shared = [
        f"{quoted(id)} ({places(unit, (write.line for write in group))})"
        for (id, _), group in groups.items()
        if len(group) > 1 and len({(r.draft, r.timing, r.qualities) for r in group}) > 1
    ]
    if shared:
        yield (
            f"rows that differ share {counted(len(shared), 'id')}, so only the last of each "
            f"stands: {listed(shared, limit=5)}; `--keep-all` keeps them all"
        )


def kept_apart(writer: Writer, writes: list[Assertion]) -> Iterator[Assertion]:
    """The writes, each with an id of its own: the file's id, its start, and a number if need be.

    So a later issue of a history table finds the same statements, whatever rows it has. A row keeps
    the bare id if it has no start, or if the statement with that id starts when the row does.
    """
    stored = stored_statements(writer, {write.id for write in writes if write.id})
    seen: Counter[tuple[str, int]] = Counter()
    for write in writes:
        if write.id:
            start, old = write.timing.start, stored.get(write.id)
            bare = start is None or (old is not None and old.validity.valid_from == start.text)
            id = write.id if bare else f"{write.id}~{start}"
            seen[key := (id, write.stamp.learned)] += 1
            write = write._replace(id=id if seen[key] == 1 else f"{id}~{seen[key]}")
        yield write


class Occurrences:
    """Makes ids for `--keep-all`, so that rows which would fold into one statement stay apart.

    One goes to each further row of an event, and to each further end of a dated statement.
    """

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()
        self._first_timings: dict[object, Timing] = {}

    def numbered(self, body: Assert) -> str | None:
        """A new id for an assertion that would fold into an earlier row's; or else None."""
        if body.named or not (body.timing.start or body.content.kind == "event"):
            return None
        self._seen[key := digest(astuple(body.content), astuple(body.timing))] += 1
        number = self._seen[key] if body.content.kind == "event" else 1
        first = self._first_timings.setdefault((body.content, body.timing.start), body.timing)
        return f"s{key}-{number}" if number > 1 or first != body.timing else None
