"""Which passages of a batch may be with the model together, and making those calls."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextvars import copy_context
from typing import TypeVar

from hitherto.graph.reading.records import Entry
from hitherto.memory.extraction.pending import Sequel, sequels_of
from hitherto.nlp.english.cues import FIRST_PERSON
from hitherto.nlp.search_terms import terms
from hitherto.ontology.claims.records import Chunk, Message, Passage, speaker_of

T = TypeVar("T")

SEARCHED = 24_000
"""The characters of a passage in which its names are looked for."""
_CHECK_EVERY = 0.2  # seconds


def in_turn(
    waiting: Iterable[Entry[Passage]], leased: set[Entry[Passage]]
) -> Iterator[Entry[Passage]]:
    """The leased passages, but for those that follow one which another worker has."""
    elsewhere: set[Sequel] = set()
    for passage in waiting:
        if passage in leased and elsewhere.isdisjoint(sequels_of(passage.record)):
            yield passage
        else:
            elsewhere |= sequels_of(passage.record)


def subjects_of(passage: Passage) -> set[object]:
    """Guess what a passage may share with others: its conversation or document, and its names."""
    names = re.findall(r"\b[^\Wa-z]\w+", passage.text[:SEARCHED])
    found: set[object] = {passage.id, *terms(" ".join(names))}
    if isinstance(passage, Chunk):
        found.add((passage.document,))
    elif passage.speaker or FIRST_PERSON.search(passage.text):
        found.update(terms(speaker_of(passage)))
    if isinstance(passage, Message) and passage.conversation:
        found.add((passage.conversation,))
    return found


def started(call: Callable[[], T]) -> Future[T]:
    """Start a call on a thread that Python does not wait for at exit, as it would for a pool's."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=[run], daemon=True).start()
    return future


def result_of(future: Future[T], check: Callable[[], None]) -> T:
    """Wait for a call's result. `check` is called meanwhile, and may raise to give up."""
    while not wait([future], _CHECK_EVERY).done:
        check()
    return future.result()
