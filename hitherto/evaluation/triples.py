"""Extraction to a given ontology, on sentences in the form of Text2KGBench."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Annotated, Any

import msgspec

from hitherto import database
from hitherto.errors import FileError
from hitherto.evaluation.data import COSTS, Objects, count_costs, extractor_name
from hitherto.ontology.names import written
from hitherto.progress import Progress, tracked
from hitherto.results.rows import Rows

_VALUE_TYPES = {"number": "number", "date": "date", "year": "date", "string": "text"}
_MEASURES = ("precision", "recall", "f1")


class _Relation(msgspec.Struct):
    label: Annotated[str, msgspec.Meta(pattern=r"[^\W_]")]
    range: str = ""


class _Triple(msgspec.Struct):
    sub: str
    rel: str
    obj: str | float


class _Sentence(msgspec.Struct):
    sent: str
    triples: list[_Triple]


class _TriplesTask(msgspec.Struct):
    relations: list[_Relation]
    sentences: list[_Sentence]


def evaluate(files: Sequence[Objects], limit: int | None, progress: Progress | None) -> Rows:
    """Score the triples extracted from each file's sentences, as means over the sentences.

    `limit` sentences are taken from each file, evenly spaced. As in the benchmark, only the
    relations that a sentence labels are scored.
    """
    rows: list[tuple[Any, ...]] = []
    for file in files:
        for task in file.structs(_TriplesTask):
            if not (sentences := [sentence for sentence in task.sentences if sentence.triples]):
                raise FileError(f"{file.name} has no sentence with triples")
            if limit:
                sentences = sentences[:: max(1, len(sentences) // limit)][:limit]
            counts: Counter[str] = Counter()
            scores = [_scores(task, one, counts) for one in tracked(sentences, progress)]
            means = (round(fmean(column), 4) for column in zip(*scores, strict=True))
            rows.append((file.name, len(scores), *means, *(counts[name] for name in COSTS)))
    if len(rows) > 1:
        _, sizes, *columns = zip(*rows, strict=True)
        means = (round(fmean(column), 4) for column in columns[: len(_MEASURES)])
        rows.append(("mean", sum(sizes), *means, *map(sum, columns[len(_MEASURES) :])))
    name = extractor_name()
    return Rows(
        ("extractor", "file", "sentences", *_MEASURES, *COSTS), [(name, *row) for row in rows]
    )


def _scores(
    task: _TriplesTask, sentence: _Sentence, counts: Counter[str]
) -> tuple[float, float, float]:
    """Extract one sentence in a new, strict store, and give the precision, recall and F1."""
    truth = {(_plain(t.sub), _predicate(t.rel), _plain(t.obj)) for t in sentence.triples}
    declared = {_predicate(relation.label): relation for relation in task.relations}
    with database.open(strict=True, embedder=False, gate=1) as db:
        db.run("\n".join(_declaration(name, relation) for name, relation in declared.items()))
        [report] = db.remember_many(
            [{"text": sentence.sent, "speaker": "Author", "at": "2020-01-01"}]
        )
        found = {
            (_plain(subject), name, _plain(object))
            for name in declared.keys() & {name for _, name, _ in truth}
            for subject, object in db.query(f"find {name}(?s, ?o) return ?s, ?o")
        }
    count_costs(counts, report)
    right = len(found & truth)
    return right / max(len(found), 1), right / len(truth), 2 * right / (len(found) + len(truth))


def _predicate(label: str) -> str:
    """A relation's label as a predicate's name: `birthPlace` as `birth_place`."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).lower())
    return re.sub(r"^(?=\d)", "_", "_".join(words))


def _declaration(name: str, relation: _Relation) -> str:
    """The declaration of a relation as a fact with a subject and an object."""
    type = _VALUE_TYPES.get(relation.range.lower())
    words = name.replace("_", " ").strip()
    label = f"the {words} of {{subject}} is {{object{f':{type}' if type else ''}}}"
    return f"fact {name} {written(label)}"


def _plain(term: object) -> str:
    """A name or a value without DBpedia's brackets and underscores, or a leading "the"."""
    text = re.sub(r"\([^)]*\)|\.0\b", "", unicodedata.normalize("NFKD", str(term)).lower())
    return "".join(re.findall(r"[a-z0-9]", text)).removeprefix("the")
