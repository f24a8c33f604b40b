"""Writing what the index keeps for searches: vectors, and the arrays of search indexes.

None of it is in the journal or the graph, because all of it can be made again.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping

from hitherto.store.disk.durability import with_checksum
from hitherto.store.disk.index.reader import MANIFEST, IndexReader, json_array
from hitherto.store.port import SearchIndexId


def keep_vectors(
    own: IndexReader, model: str, space: str, epoch: int, vectors: Mapping[int, bytes]
) -> bool:
    """Keep embeddings in place of every other model's, unless the space's epoch has moved."""
    if not _is_at(own, space, epoch):
        return False
    if own.db.execute("SELECT name FROM vector_model").fetchall() != [(model,)]:
        own.db.execute("DELETE FROM vector")
        own.db.execute("DELETE FROM vector_model")
        own.db.execute("INSERT INTO vector_model VALUES (?)", (model,))
    cells = [(key, with_checksum(data)) for key, data in sorted(vectors.items())]
    own.db.executemany("REPLACE INTO vector VALUES (?, ?)", cells)
    return True


def keep_arrays(
    own: IndexReader, index: SearchIndexId, segment: str, arrays: Mapping[str, bytes]
) -> bool:
    """Keep arrays of a segment, unless the space's epoch has moved."""
    if not _is_at(own, index.space, index.epoch):
        return False
    start = index.space, index.kind, segment
    cells = [(*start, name, with_checksum(data)) for name, data in arrays.items()]
    own.db.executemany("REPLACE INTO search VALUES (?, ?, ?, ?, ?)", cells)
    return True


def keep_manifest(
    own: IndexReader, index: SearchIndexId, old: bytes | None, new: bytes, segments: Collection[str]
) -> bool:
    """Replace a manifest if it is still `old`, and drop the arrays of all but these segments."""
    if own.manifest(index) != old or not _is_at(own, index.space, index.epoch):
        return False
    query = "SELECT DISTINCT segment FROM search WHERE space = ? AND kind = ?"
    if {*segments} - {id for (id,) in own.db.execute(query, (index.space, index.kind))}:
        return False  # they went to a generation that has been replaced since
    own.db.execute(
        """DELETE FROM search
        WHERE space = ? AND kind = ? AND segment NOT IN (SELECT value FROM json_each(?))""",
        (index.space, index.kind, json_array(segments)),
    )
    segment, name = MANIFEST
    return keep_arrays(own, index, segment, {name: new})


def _is_at(own: IndexReader, space: str, epoch: int) -> bool:
    query = "SELECT epoch FROM head WHERE space = ?"
    return own.db.execute(query, (space,)).fetchall() == [(epoch,)]
