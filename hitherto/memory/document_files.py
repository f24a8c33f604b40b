"""Which stored document a file is: the one that was read from its place, or one that has moved.

Only a document whose own file is gone is ever taken for another file's.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from hitherto.extractors.texts.places import Presence
from hitherto.graph.ledger import Entry, latest
from hitherto.memory.documents import DocumentFile, chunks_of, location_of
from hitherto.memory.mind import Mind
from hitherto.memory.words import terms
from hitherto.ontology.records import Document

_ALIKE = 0.5  # the share that two editions have in common


def stored_places(mind: Mind) -> list[tuple[tuple[str, ...], str]]:
    """The digests of the folders, and the path, of each document that has text."""
    documents = (entry.record for entry in _stored(mind) if entry.record.pages)
    return [((*d.above, d.folder), d.path or d.id) for d in documents]


class StoredDocuments:
    """The documents of a space as they were when an ingest began."""

    def __init__(self, mind: Mind, presence: Mapping[str, str], listed: set[str]) -> None:
        """`listed` has the locations of the files that are being ingested."""
        self._mind = mind
        self._by_location: dict[str, Document] = {}
        self._fileless: dict[str, Entry[Document]] = {}
        self._by_text: dict[str, list[Document]] = defaultdict(list)
        self._by_name: dict[str, list[Document]] = defaultdict(list)
        self._left: dict[str, Document] = {}
        for entry in sorted(_stored(mind), key=lambda entry: bool(entry.record.pages)):
            document = entry.record
            self._by_location[where := location_of(document)] = document
            found = Presence.THERE if where in listed else presence.get(where)
            # The first release kept too little for its files to be looked for everywhere.
            untraceable = found is None and not document.path
            if document.pages and (untraceable or found in (Presence.LEFT, Presence.GONE)):
                self._fileless[document.id] = entry
                self._by_name[_name(document)].append(document)
                if not untraceable:
                    self._by_text[document.digest].append(document)
                if found == Presence.LEFT:
                    self._left[document.id] = document

    def at(self, file: DocumentFile) -> Document | None:
        """The document that was last read from the file's place."""
        found = (self._by_location.get(where) for where in file.locations)
        return max(filter(None, found), key=lambda document: bool(document.pages), default=None)

    def take_moved(self, file: DocumentFile) -> Document | None:
        """A document that has lost its file, and has this one's text."""
        candidates = [*self._namesakes(file), *self._by_text.get(file.digest, ())]
        same = (d for d in candidates if d.digest == file.digest and d.id in self._fileless)
        return self._take(next(same, None))

    def may_be_edited(self, file: DocumentFile) -> bool:
        """Whether there is any document that the file could be a moved and edited form of."""
        return bool(
            file.blocks and (self._namesakes(file) or (file.place.in_folder and self._left))
        )

    def take_edited(self, files: Sequence[DocumentFile]) -> dict[int, Document]:
        """By index, the document that each file most resembles, if it does so enough.

        Under the same path, they share half their words; under another, half their pairs of words.
        """
        stored: dict[str, _Wording] = {}
        scores = []
        for index, file in enumerate(files):
            ours = _Wording(block.text for block in file.blocks)
            namesakes = {document.id for document in self._namesakes(file)}
            for id in {*namesakes, *(self._left if file.place.in_folder else ())}:
                if id not in stored:
                    stored[id] = self._wording(self._fileless[id])
                theirs = stored[id]
                score = (
                    _share(ours.words, theirs.words)
                    if id in namesakes
                    else _share(ours.pairs, theirs.pairs)
                )
                if score >= _ALIKE:
                    scores.append((-score, index, id))
        found: dict[int, Document] = {}
        for _, index, id in sorted(scores):
            if index not in found and id in self._fileless:
                found[index] = self._fileless[id].record
                self._take(found[index])
        return found

    def left(self) -> list[Document]:
        """Those whose files are gone from the ingested folders, and were not found again."""
        return list(self._left.values())

    def _namesakes(self, file: DocumentFile) -> list[Document]:
        """Those without a file that had this one's path; or its name, where no path was kept."""
        named = self._by_name.get(file.path.name, ())
        return [d for d in named if d.id in self._fileless and d.path in ("", file.place.path)]

    def _take(self, document: Document | None) -> Document | None:
        if document:
            del self._fileless[document.id]
            self._left.pop(document.id, None)
        return document

    def _wording(self, entry: Entry[Document]) -> _Wording:
        with self._mind.own().scene() as scene:
            return _Wording(chunk.text for chunk, _ in chunks_of(scene.view, entry))


class _Wording:
    def __init__(self, texts: Iterable[str]) -> None:
        words = terms(" ".join(texts))
        self.words, self.pairs = set(map(hash, words)), set(map(hash, pairwise(words)))


def _share(ours: set[int], theirs: set[int]) -> float:
    common = len(ours & theirs)
    return common / max(1, len(ours) + len(theirs) - common)


def _name(document: Document) -> str:
    return (document.path or document.id).rpartition("/")[2]


def _stored(mind: Mind) -> Iterable[Entry[Document]]:
    with mind.own().scene() as scene:
        return latest(scene.view, scene.spaces, Document).values()
