"""Which stored document a file is: the one that was read from its place, or one that has moved.

A file in a folder is only ever taken for a document whose own file is gone. A file that is given
alone is known by its name, wherever it is.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise

from hitherto.extractors.texts.places import Presence
from hitherto.graph.reading.records import Entry, latest
from hitherto.memory.context import MemoryContext
from hitherto.memory.ingest.documents import DocumentFile, chunks_of, location_of
from hitherto.nlp.search_terms import terms
from hitherto.ontology.claims.records import Document

_ALIKE = 0.5  # the share that two editions have in common


def stored_places(memory: MemoryContext) -> list[tuple[tuple[str, ...], str]]:
    """The digests of the folders, and the path, of each document that has text."""
    documents = (entry.record for entry in _stored(memory) if entry.record.pages)
    return [((*d.above, d.folder), d.path or d.id) for d in documents]


class StoredDocuments:
    """Matches files to the documents of a space, as those were when an ingest began.

    A document that is taken for one moved file cannot be taken for another.
    """

    def __init__(
        self, memory: MemoryContext, presence: Mapping[str, str], listed: set[str], prune: bool
    ) -> None:
        """`listed` has the locations of the files that are being ingested."""
        self._memory, self._prune = memory, prune
        self._by_location: dict[str, Document] = {}
        self._free: dict[str, Entry[Document]] = {}
        """The documents that a file from another place may be taken for."""
        self._with_files: set[str] = set()
        self._by_text: dict[str, list[Document]] = defaultdict(list)
        self._by_name: dict[str, list[Document]] = defaultdict(list)
        self._left: dict[str, Document] = {}
        self._remaining_roots: set[str] = set()
        """The folders of earlier ingests in which some document's file may still be."""
        self._sizes: Counter[str] = Counter()
        self._found: dict[str, list[DocumentFile]] = defaultdict(list)
        """By ingested folder: how many documents it had, and their files found somewhere else."""
        for entry in sorted(_stored(memory), key=lambda entry: bool(entry.record.pages)):
            document = entry.record
            self._by_location[where := location_of(document)] = document
            found = Presence.THERE if where in listed else presence.get(where)
            # The first release kept too little for its files to be looked for everywhere.
            untraceable = found is None and not document.path
            if not document.pages:
                continue
            if where not in listed:
                self._free[document.id] = entry
                self._by_name[_name(document)].append(document)
            if found in (Presence.LEFT, Presence.GONE):
                self._by_text[document.digest].append(document)
            elif not untraceable:
                self._with_files.add(document.id)
            if found == Presence.LEFT:
                self._left[document.id] = document
            self._sizes[_root(document)] += 1
            if found != Presence.GONE:
                self._remaining_roots.add(_root(document))

    def at(self, file: DocumentFile) -> Document | None:
        """The document that was last read from the file's place."""
        found = (self._by_location.get(where) for where in file.locations)
        return max(filter(None, found), key=lambda document: bool(document.pages), default=None)

    def take_moved(self, file: DocumentFile) -> Document | None:
        """Take for this file a document that has lost its own file and has the same text."""
        candidates = [*self._namesakes(file), *self._by_text.get(file.digest, ())]
        same = (d for d in candidates if d.digest == file.digest and d.id in self._free)
        if document := next(same, None):
            self._take(document, file)
        return document

    def may_be_edited(self, file: DocumentFile) -> bool:
        """Whether there is any document that the file could be a moved and edited form of."""
        return bool(self._namesakes(file) or self._under_any_name(file))

    def take_edited(self, files: Sequence[DocumentFile]) -> dict[int, Document]:
        """Take for each file the document that it most resembles, and return those by index.

        Under the same name, they must share half their words; under another, half their pairs of
        words. In a folder that has moved, the same path is enough.
        """
        stored: dict[str, _Wording] = {}
        scores = []
        for index, file in enumerate(files):
            ours = _Wording(block.text for block in file.blocks)
            namesakes = {document.id for document in self._namesakes(file)}
            for id in {*namesakes, *self._under_any_name(file)}:
                if id not in stored:
                    stored[id] = self._wording(self._free[id])
                theirs = stored[id]
                if id in namesakes:
                    score = _share(ours.words, theirs.words)
                else:
                    score = _share(ours.pairs, theirs.pairs)
                if score >= _ALIKE:
                    scores.append((-score, index, id))
        found: dict[int, Document] = {}
        for _, index, id in sorted(scores):
            if index not in found and id in self._free:
                found[index] = self._free[id].record
                self._take(found[index], files[index])
        for index, file in enumerate(files):
            for document in self._namesakes(file):
                if index not in found and self._has_moved(_root(document)):
                    found[index] = document
                    self._take(document, file)
        return found

    def left(self) -> list[Document]:
        """The documents whose files are gone from the ingested folders and not found again."""
        return list(self._left.values())

    def left_in_moving(self) -> list[tuple[Document, DocumentFile]]:
        """The documents that a moved folder no longer has, each with a file that it does have."""
        free = (entry.record for entry in self._free.values())
        return [(d, self._found[_root(d)][0]) for d in free if self._has_moved(_root(d))]

    def _has_moved(self, root: str) -> bool:
        """Whether over half of a folder's documents have been found somewhere else."""
        return 2 * len(self._found[root]) > self._sizes[root]

    def _namesakes(self, file: DocumentFile) -> list[Document]:
        """The free documents of the file's name that had its path or none, or left its folder."""
        return [
            document
            for document in self._by_name.get(file.path.name, ())
            if document.id in self._free
            and (document.path in ("", file.place.path) or document.id in self._left)
            and not (file.place.in_folder and document.id in self._with_files)
        ]

    def _under_any_name(self, file: DocumentFile) -> Collection[str]:
        """The ids of the documents that the file may be an edited form of, under another name.

        There are none unless what is gone is to be retired anyway: an inbox's letters are often
        alike.
        """
        return self._left if self._prune and file.place.in_folder and file.blocks else ()

    def _take(self, document: Document, file: DocumentFile) -> None:
        del self._free[document.id]
        self._left.pop(document.id, None)
        in_place = file.place.in_folder and document.path == file.place.path
        if in_place and _root(document) not in self._remaining_roots:
            self._found[_root(document)].append(file)

    def _wording(self, entry: Entry[Document]) -> _Wording:
        with self._memory.own().view() as view:
            return _Wording(chunk.text for chunk, _ in chunks_of(view.reader, entry))


class _Wording:
    """The words of a text and its pairs of adjacent words, as hashes."""

    def __init__(self, texts: Iterable[str]) -> None:
        words = terms(" ".join(texts))
        self.words, self.pairs = set(map(hash, words)), set(map(hash, pairwise(words)))


def _share(ours: set[int], theirs: set[int]) -> float:
    """The Jaccard similarity of two sets."""
    common = len(ours & theirs)
    return common / max(1, len(ours) + len(theirs) - common)


def _name(document: Document) -> str:
    return (document.path or document.id).rpartition("/")[2]


def _root(document: Document) -> str:
    """The digest of the ingested folder that a document's path is under."""
    return (*document.above, document.folder)[-1 - document.path.count("/") :][0]


def _stored(memory: MemoryContext) -> Iterable[Entry[Document]]:
    with memory.own().view() as view:
        return latest(view.reader, view.spaces, Document).values()
